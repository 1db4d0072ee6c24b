//! The [`Storage`] trait: named runs of bytes, replaced whole or not at all.

pub(crate) mod disk;
mod erased;
mod folder;
mod folder_lock;
mod memory;

use std::any::Any;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

pub(crate) use erased::AnyStorage;
pub use folder::FolderStorage;
pub use memory::MemoryStorage;

/// A set of named files that [`Slots`](crate::Slots) keeps its saves in: a folder, a bucket or a
/// browser's database.
///
/// Six methods are required. All but `subfolder` are written as `async fn`, so a storage that
/// cannot block need not. One that can, such as a disk, just does its work. Pulse brings no
/// runtime: the futures are polled by the thread that makes a blocking call, by a manager's worker,
/// or by the game's own executor.
///
/// Keys are valid file names on every platform. A key that is absent is never an error when reading
/// or deleting. Give an error that may pass, such as a timeout, a kind that
/// [says so](crate::StoreError::is_temporary). [`check_storage`](crate::check_storage) tests an
/// implementation.
///
/// ```
/// use pulse_store::{Condition, MemoryStorage, Storage, WriteOptions};
///
/// # futures_lite::future::block_on(async {
/// let storage = MemoryStorage::new();
/// let first = storage.write("key", b"one", WriteOptions::new()).await?.expect("no condition");
/// let unchanged = WriteOptions::new().with_condition(Condition::Unchanged(&first));
/// assert!(storage.write("key", b"two", unchanged).await?.is_some());
/// assert!(storage.write("key", b"three", unchanged).await?.is_none());
/// # Ok::<(), std::io::Error>(()) }).unwrap();
/// ```
pub trait Storage: Send + Sync + Sized + 'static {
    /// Every key, and the name of every subfolder that has a key in it or below it, in any order.
    /// Empty subfolders may be listed too.
    fn list(&self) -> impl Future<Output = io::Result<Vec<Listed>>> + Send;

    /// The whole content of `key`, and the revision that those very bytes belong to.
    fn read(
        &self,
        key: &str,
    ) -> impl Future<Output = io::Result<Option<(Vec<u8>, Revision)>>> + Send;

    /// The first `len` bytes of `key` (all of them, if it is shorter), and its full length.
    fn peek(
        &self,
        key: &str,
        len: usize,
    ) -> impl Future<Output = io::Result<Option<(Vec<u8>, u64)>>> + Send;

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
    ) -> impl Future<Output = io::Result<Option<Revision>>> + Send;

    /// Removes `key` for good.
    fn delete(&self, key: &str) -> impl Future<Output = io::Result<()>> + Send;

    /// A storage inside this one, with keys of its own. The name is valid as a key would be. This
    /// call makes nothing: the subfolder comes to be when something is written to it.
    #[must_use]
    fn subfolder(&self, name: &str) -> Self;

    /// Gives the content of `from` to the new key `to`, as safely as [`write`](Self::write) would.
    /// It fails with `AlreadyExists` if `to` is taken.
    fn copy(&self, from: &str, to: &str) -> impl Future<Output = io::Result<()>> + Send {
        async move {
            let (bytes, _) = self.read(from).await?.ok_or(io::ErrorKind::NotFound)?;
            let if_absent = WriteOptions::new().with_condition(Condition::Absent);
            let written = self.write(to, &bytes, if_absent).await?;
            written.map(drop).ok_or(io::ErrorKind::AlreadyExists.into())
        }
    }

    /// Moves the content of `from` to `to`, in place of any other. At every instant at least one
    /// of them holds it.
    ///
    /// Storage whose keys ignore letter case must override this, since the two can differ in case
    /// alone.
    fn rename(&self, from: &str, to: &str) -> impl Future<Output = io::Result<()>> + Send {
        async move {
            if from == to {
                return Ok(());
            }
            let (bytes, _) = self.read(from).await?.ok_or(io::ErrorKind::NotFound)?;
            self.write(to, &bytes, WriteOptions::new()).await?;
            self.delete(from).await
        }
    }

    /// Keeps all other callers of `lock` waiting until the result is dropped. Meanwhile, changes
    /// through this value go ahead.
    ///
    /// The default locks nothing. Conditional writes then still keep each slot whole, but two
    /// writers may give different slots the same place in the order of saves.
    fn lock(&self) -> impl Future<Output = io::Result<StorageLock>> + Send {
        async { Ok(StorageLock::new(())) }
    }

    /// The folder that holds the files, if there is one.
    fn folder(&self) -> Option<&Path> {
        None
    }

    /// Whether a thread can wait for this storage. If not, the blocking calls of
    /// [`Slots`](crate::Slots) fail before they touch it. By default it can, except in a browser.
    fn can_block(&self) -> bool {
        !crate::page::IS_BROWSER
    }

    /// Whether the program may be ended at any moment with no warning, as a hidden page may be.
    ///
    /// A save then begins with one [`write`](Self::write) that has no condition and no backup, and
    /// that no other call precedes. The next run finishes the save from that file. This needs an earlier
    /// load or save in the same run, which tells where the new save stands among the others, and does
    /// not apply to a conditional write.
    fn may_be_cut_off(&self) -> bool {
        false
    }

    /// Whether it is reached over a network, by several machines that have no lock between them.
    ///
    /// Each [`Slots`](crate::Slots) on it is then a device of its own. A save is refused if another has
    /// saved that game since it was loaded, and a call that meets a passing fault fails as a whole.
    fn is_remote(&self) -> bool {
        false
    }

    /// Whether the files stay until somebody deletes them.
    fn persistence(&self) -> Persistence {
        Persistence::Lasting
    }
}

/// Whether a storage keeps its files until somebody deletes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Persistence {
    /// It does.
    Lasting,
    /// They may go with no question, as when a browser runs short of disk space or has not seen the
    /// site for long. Offer the player a [download](crate::Slots::download).
    Evictable,
    /// The browser has not answered yet. It is asked at the first write.
    Unknown,
}

/// A key or a subfolder, as [`Storage::list`] gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    name: String,
    revision: Option<Revision>,
}

impl Listed {
    /// One of which only the name is known.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), revision: None }
    }

    /// Adds the revision that [`Storage::read`] would give. [`Slots`](crate::Slots) then reads the
    /// header of that content only once, which spares a network many requests.
    #[must_use]
    pub fn with_revision(self, revision: Revision) -> Self {
        Self { revision: Some(revision), ..self }
    }

    /// The key, or the name of the subfolder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The revision, if the storage has told it.
    pub fn revision(&self) -> Option<&Revision> {
        self.revision.as_ref()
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

    pub(crate) fn of_content(bytes: &[u8]) -> Self {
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

/// The result of [`Storage::lock`].
#[must_use = "the lock ends when this is dropped"]
pub struct StorageLock {
    _guard: Box<dyn Any + Send>,
}

impl StorageLock {
    /// A lock that ends by dropping `guard`.
    pub fn new(guard: impl Any + Send) -> Self {
        Self { _guard: Box::new(guard) }
    }
}

impl fmt::Debug for StorageLock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StorageLock").finish_non_exhaustive()
    }
}
