//! The [`Storage`] trait: named runs of bytes, replaced whole or not at all.

pub(crate) mod disk;
mod folder;
mod memory;

use std::any::Any;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

pub use folder::FolderStorage;
pub use memory::MemoryStorage;

/// A flat set of named files that [`Slots`](crate::Slots) keeps its saves in.
///
/// Five methods are required, and each is one or two requests to an object store. Keys are valid
/// file names on every platform. A key that is absent is never an error when reading or deleting.
///
/// Calls block, and may come from any thread.
///
/// ```
/// use pulse_store::{Condition, MemoryStorage, Storage, WriteOptions};
///
/// let storage = MemoryStorage::new();
/// let first = storage.write("key", b"one", WriteOptions::new())?.expect("it has no condition");
/// let unchanged = WriteOptions::new().with_condition(Condition::Unchanged(&first));
/// assert!(storage.write("key", b"two", unchanged)?.is_some());
/// assert!(storage.write("key", b"three", unchanged)?.is_none());
/// # Ok::<(), std::io::Error>(())
/// ```
pub trait Storage: Send + Sync + 'static {
    /// Every key, in any order.
    fn list(&self) -> io::Result<Vec<String>>;

    /// The whole content of `key`, and the revision that those very bytes belong to.
    fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Revision)>>;

    /// The first `len` bytes of `key` (all of them, if it is shorter), and its full length.
    fn peek(&self, key: &str, len: usize) -> io::Result<Option<(Vec<u8>, u64)>>;

    /// Replaces the content of `key`, and returns its new revision.
    ///
    /// An implementation must do all of the following.
    ///
    /// - Check the [condition](WriteOptions::condition) in one atomic step with the write. If it
    ///   does not hold, change nothing and return `None`.
    /// - If there is a [backup](WriteOptions::backup) key and `key` had content, give that content
    ///   to the backup key. [`Slots`](crate::Slots) makes backups in no other way.
    /// - Whenever the process or the machine stops, leave `key` with all of its old content or all
    ///   of `bytes`, and the backup key with all of its own old content or all of `key`'s.
    /// - Return a revision only once `bytes` would outlast such a stop. It is the revision that
    ///   [`read`](Self::read) then gives.
    /// - After an error, leave both keys as they were, unless all that failed was to confirm the
    ///   change. If `key` was replaced and only the backup failed, return the revision.
    fn write(
        &self,
        key: &str,
        bytes: &[u8],
        options: WriteOptions<'_>,
    ) -> io::Result<Option<Revision>>;

    /// Removes `key` for good.
    fn delete(&self, key: &str) -> io::Result<()>;

    /// Gives `to` the content of `from`, as safely as [`write`](Self::write) would.
    fn copy(&self, from: &str, to: &str) -> io::Result<()> {
        let (bytes, _) = self.read(from)?.ok_or(io::ErrorKind::NotFound)?;
        self.write(to, &bytes, WriteOptions::new()).map(drop)
    }

    /// Moves the content of `from` to `to`. At every instant at least one of them holds it.
    ///
    /// Storage whose keys ignore letter case must override this, since the two can differ in case
    /// alone.
    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        if from == to {
            return Ok(());
        }
        self.copy(from, to)?;
        self.delete(from)
    }

    /// Keeps other writers waiting until the result is dropped. The calling thread can still write.
    ///
    /// The default locks nothing. Conditional writes then still keep each slot whole, but two
    /// writers may give different slots the same place in the order of saves.
    fn lock(&self) -> io::Result<StorageLock> {
        Ok(StorageLock::new(()))
    }

    /// The folder that holds the files, if there is one.
    fn folder(&self) -> Option<&Path> {
        None
    }
}

/// Identifies one content of a key, as an HTTP entity tag does. Different bytes must have
/// different revisions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Revision(Arc<str>);

impl Revision {
    /// A revision from the storage's own tag.
    pub fn new(tag: &str) -> Self {
        Self(tag.into())
    }

    /// The tag that this was made from.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn of_content(bytes: &[u8]) -> Self {
        Self::of_hash(xxhash_rust::xxh3::xxh3_128(bytes))
    }

    fn of_hash(hash: u128) -> Self {
        Self::new(&format!("{hash:032x}"))
    }
}

/// What must be true of a key or slot for a write to go ahead.
///
/// The list is closed: storage that met a condition unknown to it could not honour it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Condition<'a> {
    /// Write whatever is there.
    #[default]
    Always,
    /// Write only if nothing is there.
    Absent,
    /// Write only if this revision is still there.
    Unchanged(&'a Revision),
}

impl Condition<'_> {
    /// Whether a write may replace `present`, which is `None` for an absent key.
    pub fn allows(self, present: Option<&Revision>) -> bool {
        match self {
            Self::Always => true,
            Self::Absent => present.is_none(),
            Self::Unchanged(expected) => present == Some(expected),
        }
    }
}

/// How [`Storage::write`] treats the content that it replaces.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions<'a> {
    condition: Condition<'a>,
    backup: Option<&'a str>,
}

impl<'a> WriteOptions<'a> {
    /// No condition and no backup.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the [`condition`](Self::condition).
    #[must_use]
    pub fn with_condition(self, condition: Condition<'a>) -> Self {
        Self { condition, ..self }
    }

    /// Sets the [`backup`](Self::backup) key.
    #[must_use]
    pub fn with_backup(self, key: &'a str) -> Self {
        Self { backup: Some(key), ..self }
    }

    /// What to check, in one atomic step with the write.
    pub fn condition(&self) -> Condition<'a> {
        self.condition
    }

    /// The key that receives the replaced content, if there was any. A write that does not go
    /// ahead leaves that key alone.
    pub fn backup(&self) -> Option<&'a str> {
        self.backup
    }
}

/// The result of [`Storage::lock`]. It stays on the thread that took it.
#[must_use = "the lock ends when this is dropped"]
pub struct StorageLock {
    _guard: Box<dyn Any>,
}

impl StorageLock {
    /// A lock that ends by dropping `guard`.
    pub fn new(guard: impl Any) -> Self {
        Self { _guard: Box::new(guard) }
    }
}

impl fmt::Debug for StorageLock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StorageLock").finish_non_exhaustive()
    }
}
