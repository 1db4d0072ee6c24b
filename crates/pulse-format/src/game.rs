//! A whole save, in memory.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::{
    Cores, DataError, Encoded, FileError, FileOptions, Limits, Metadata, Payload, Records,
    SaveData, file,
};

/// A save in memory: values under keys, the records of objects, other saves nested in it, and
/// [`Metadata`] for a menu. Cloning it copies no payload.
///
/// Values stay encoded until they are asked for, so a save carries along what this build has no
/// type for.
#[derive(Clone, Debug, Default)]
pub struct SaveGame {
    pub(crate) metadata: Metadata,
    pub(crate) values: BTreeMap<String, Encoded>,
    pub(crate) objects: Arc<Records>,
    pub(crate) nested: BTreeMap<String, SaveGame>,
    pub(crate) limits: Limits,
    provenance: Option<Arc<dyn Provenance>>,
}

/// What the store knows of where a save in memory came from. It is no part of the file.
pub trait Provenance: Any + Debug + Send + Sync + RefUnwindSafe {
    /// Notes that this build has not taken the save as it is, but has migrated or refused a value.
    fn note_mismatch(&self);
}

impl SaveGame {
    /// An empty save with the default [`Limits`].
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty save whose values and file are held to `limits`.
    pub fn with_limits(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    /// The limits that it was made or read with.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Stores a value under a key, in place of any other.
    ///
    /// # Errors
    ///
    /// If the value cannot be written, could not be read back, or is over the limits. The save is
    /// then as it was.
    pub fn insert<T: SaveData>(&mut self, key: &str, value: &T) -> Result<(), DataError> {
        self.insert_encoded(key, Encoded::new(value, &self.limits)?);
        Ok(())
    }

    /// Stores a value that is already encoded, such as one from another save.
    pub fn insert_encoded(&mut self, key: &str, value: Encoded) {
        self.values.insert(key.to_owned(), value);
    }

    /// The value under a key, or `None` if there is none.
    ///
    /// # Errors
    ///
    /// If what is stored does not match `T`, is malformed, or is over the limits. This runs no
    /// migrations, so an older version is an error too.
    pub fn get<T: SaveData>(&self, key: &str) -> Result<Option<T>, DataError> {
        let value = self.payload(key).map(|payload| payload.decode(&self.limits)).transpose();
        value.inspect_err(|_| self.note_mismatch())
    }

    /// The value under a key, still encoded.
    pub fn payload(&self, key: &str) -> Option<Payload<'_>> {
        self.values.get(key).map(Encoded::payload)
    }

    /// Takes out the value under a key.
    pub fn remove(&mut self, key: &str) -> Option<Encoded> {
        self.values.remove(key)
    }

    /// The keys of its values, sorted.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// The records of the world's objects.
    pub fn objects(&self) -> &Arc<Records> {
        &self.objects
    }

    /// Replaces the records of the world's objects.
    #[doc(hidden)]
    pub fn set_objects(&mut self, objects: impl Into<Arc<Records>>) {
        self.objects = objects.into();
    }

    /// Nests another save in this one, so that two managers can share a file. Nested saves have
    /// keys of their own, apart from those of values.
    pub fn insert_nested(&mut self, key: &str, game: SaveGame) {
        self.nested.insert(key.to_owned(), game);
    }

    /// The save nested under a key.
    pub fn nested(&self, key: &str) -> Option<&SaveGame> {
        self.nested.get(key)
    }

    /// Takes out the save nested under a key.
    pub fn remove_nested(&mut self, key: &str) -> Option<SaveGame> {
        self.nested.remove(key)
    }

    /// The keys of its nested saves, sorted.
    pub fn nested_keys(&self) -> impl ExactSizeIterator<Item = &str> {
        self.nested.keys().map(String::as_str)
    }

    /// What a menu shows of it.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// What a menu shows of it, to change that.
    pub fn metadata_mut(&mut self) -> &mut Metadata {
        &mut self.metadata
    }

    #[doc(hidden)]
    pub fn provenance(&self) -> Option<&dyn Provenance> {
        self.provenance.as_deref()
    }

    #[doc(hidden)]
    pub fn set_provenance(&mut self, provenance: impl Provenance) {
        self.provenance = Some(Arc::new(provenance));
    }

    /// See [`Provenance::note_mismatch`].
    #[doc(hidden)]
    pub fn note_mismatch(&self) {
        if let Some(provenance) = &self.provenance {
            provenance.note_mismatch();
        }
    }

    /// The bytes of its file, compressed with lz4.
    ///
    /// # Errors
    ///
    /// If the save is over its limits or does not fit in memory, or two of its objects have one id.
    pub fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        self.to_bytes_with(&FileOptions::default().with_limits(self.limits))
    }

    /// The bytes of its file.
    ///
    /// # Errors
    ///
    /// If a reader with the same limits would refuse the bytes, or they do not fit in memory.
    pub fn to_bytes_with(&self, options: &FileOptions) -> Result<Vec<u8>, FileError> {
        self.to_bytes_on(Cores::ONE, options)
    }

    /// The same, with the work spread over some cores.
    #[doc(hidden)]
    pub fn to_bytes_on(&self, cores: Cores, options: &FileOptions) -> Result<Vec<u8>, FileError> {
        file::write(self, options, cores)
    }

    /// Reads a file's bytes, checking every one of them, under the default [`Limits`].
    ///
    /// # Errors
    ///
    /// If the file is damaged, foreign, too new, encrypted or over a limit. [`FileError`] says
    /// which.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        Self::from_bytes_with(bytes, &Limits::default())
    }

    /// Reads a file's bytes, checking every one of them.
    ///
    /// # Errors
    ///
    /// As for [`from_bytes`](Self::from_bytes).
    pub fn from_bytes_with(bytes: &[u8], limits: &Limits) -> Result<Self, FileError> {
        Self::from_bytes_on(Cores::ONE, bytes, limits)
    }

    /// The same, with the work spread over some cores.
    #[doc(hidden)]
    pub fn from_bytes_on(cores: Cores, bytes: &[u8], limits: &Limits) -> Result<Self, FileError> {
        file::read(bytes, limits, cores)
    }
}
