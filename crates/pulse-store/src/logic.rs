//! [`AsyncSlots`], which holds all the logic of slots. [`Slots`] only waits for it.
//!
//! | File | Holds |
//! | --- | --- |
//! | `files`, `cache` | reading one file, and surveying all; what need not be read again |
//! | `read`, `latest`, `list` | a slot and its recovery; Continue; a menu and the ring |
//! | `prepare`, `write` | the two halves of a save |
//! | `protect` | the rule for what a write may destroy |
//! | `tidy` | what follows a write: conflicted copies, and the bound on kept files |
//! | `kept`, `manage`, `delete` | setting aside and restoring; copying and renaming; deleting |
//! | `rivals`, `sync` | two servers that hold one game; keeping a folder and a bucket alike |
//! | `transfer`, `parting` | a save as the player's file; a save as a page is closed |
//! | `profiles`, `reencrypt`, `import` | slots within slots; a change of key; saves from before Pulse |

mod cache;
mod delete;
mod files;
mod import;
mod kept;
mod latest;
mod list;
mod manage;
mod parting;
mod prepare;
mod profiles;
mod protect;
mod read;
#[cfg(feature = "encryption")]
mod reencrypt;
mod rivals;
mod sync;
mod tidy;
mod transfer;
mod write;

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::SystemTime;

use cache::FileCache;
use delete::DeletionLog;
pub use delete::Deletions;
pub use import::ImportId;
pub use kept::KeptInfo;
pub use list::SlotInfo;
pub use prepare::{Preparation, PreparedSave};
use pulse_format::{Compression, FileOptions, Limits, Seen};
pub use read::SlotRead;
pub use sync::Synced;
pub use transfer::ExportedFile;
pub use write::SlotWritten;

use crate::background::Queue;
use crate::conflict::{Conflict, ConflictPolicy};
use crate::device::Device;
use crate::error::{Cause, StoreError};
use crate::name::SlotName;
use crate::recent::Recent;
use crate::sealing::Sealing;
use crate::slots::Slots;
use crate::storage::{AnyStorage, StorageLock};
use crate::survey::Survey;

/// The calls of [`Slots`] as futures, for a storage that cannot block. It comes from
/// [`Slots::nonblocking`] and [`Slots::in_background`].
///
/// The futures are `Send` and need no particular runtime. They wait only where the storage does, so
/// on a folder they block as the plain calls do. To drop one half way is as safe as a crash.
///
/// ```
/// use pulse_store::{AsyncSlots, SaveGame, Slots, StoreError};
///
/// async fn checkpoint(slots: &AsyncSlots, game: &SaveGame) -> Result<(), StoreError> {
///     let name = slots.next_autosave("Auto", 3).await?;
///     slots.write(name.as_str(), game).await.map(drop)
/// }
///
/// let slots = Slots::in_memory();
/// futures_lite::future::block_on(checkpoint(slots.nonblocking(), &SaveGame::new()))?;
/// assert!(slots.read("Auto1")?.is_some());
/// # Ok::<(), StoreError>(())
/// ```
#[derive(Clone)]
pub struct AsyncSlots {
    pub(crate) shared: Arc<Shared>,
    pub(crate) settings: Settings,
    /// It is not in `shared`, because it holds only for the limits and the key in `settings`.
    cache: Arc<Mutex<FileCache>>,
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) clock: Arc<dyn Fn() -> SystemTime + Send + Sync>,
    pub(crate) limits: Limits,
    pub(crate) compression: Compression,
    pub(crate) sealing: Sealing,
    pub(crate) device: Device,
    pub(crate) policy: ConflictPolicy,
    pub(crate) has_backups: bool,
    pub(crate) kept_limit: usize,
    pub(crate) cores: pulse_format::Cores,
    /// It is among the settings so that profiles and options, which inherit those, share one queue.
    pub(crate) background: Queue,
    /// Counts the changes of these slots, their profiles and their options together.
    pub(crate) all_changes: Arc<AtomicU64>,
}

impl Settings {
    fn file_options(&self) -> FileOptions {
        FileOptions::default().with_limits(self.limits).with_compression(self.compression)
    }
}

/// What all clones have in common, whatever their settings.
pub(crate) struct Shared {
    pub(crate) storage: Box<dyn AnyStorage>,
    /// That of its subfolder, for a profile or the options.
    pub(crate) name: Option<String>,
    /// Held for the whole of a change, so that clones take turns on storage that has no lock.
    write_lock: async_lock::Mutex<()>,
    pub(crate) changes: AtomicU64,
    deletions: Mutex<DeletionLog>,
    pub(crate) recent: Mutex<Recent>,
    /// The saves that the last survey found. A strict read goes by it, so that reading each slot in
    /// turn takes one survey and not one each.
    last_seen: Mutex<Option<Seen>>,
    /// For a save that has no time to take a survey. Unlike `last_seen`, it also has what a write has
    /// changed since it was taken.
    last_survey: Mutex<Option<Survey>>,
    has_finished_parting: AtomicBool,
    /// On a remote storage, the saves that were there at the last load, even one that found nothing.
    seen_at_last_load: Mutex<Option<Seen>>,
    last_cache: Mutex<SubfolderCache>,
    subfolders: Mutex<HashMap<String, Arc<Shared>>>,
}

/// A subfolder's cache, which is used again when slots with the same settings next open it.
#[derive(Default)]
struct SubfolderCache {
    /// The cache of the slots that opened it. That stands for their settings, since slots get a new
    /// cache whenever their settings change.
    parent: Weak<Mutex<FileCache>>,
    cache: Arc<Mutex<FileCache>>,
}

impl Shared {
    fn new(storage: Box<dyn AnyStorage>, name: Option<&str>) -> Arc<Self> {
        Arc::new(Self {
            storage,
            name: name.map(str::to_owned),
            write_lock: async_lock::Mutex::new(()),
            changes: AtomicU64::new(0),
            deletions: Mutex::default(),
            recent: Mutex::default(),
            last_seen: Mutex::default(),
            last_survey: Mutex::default(),
            has_finished_parting: AtomicBool::new(false),
            seen_at_last_load: Mutex::default(),
            last_cache: Mutex::default(),
            subfolders: Mutex::default(),
        })
    }
}

/// While this lives, no other writer changes the storage.
struct WriteLock<'a> {
    slots: &'a AsyncSlots,
    _among_processes: StorageLock,
    _among_clones: async_lock::MutexGuard<'a, ()>,
}

impl Drop for WriteLock<'_> {
    fn drop(&mut self) {
        // Also after a change that has failed, since it may have been made in part.
        self.slots.shared.changes.fetch_add(1, Ordering::Release);
        self.slots.settings.all_changes.fetch_add(1, Ordering::Release);
    }
}

impl AsyncSlots {
    pub(crate) fn new(storage: Box<dyn AnyStorage>) -> Self {
        const DEFAULT_KEPT_LIMIT: usize = 4;
        let device =
            if storage.is_remote() { Device::new_random() } else { Device::of(storage.folder()) };
        let settings = Settings {
            clock: Arc::new(crate::platform::date),
            limits: Limits::default(),
            cores: pulse_format::Cores::ONE,
            compression: Compression::default(),
            sealing: Sealing::default(),
            device,
            policy: ConflictPolicy::default(),
            has_backups: true,
            kept_limit: DEFAULT_KEPT_LIMIT,
            background: Queue::default(),
            all_changes: Arc::default(),
        };
        Self { shared: Shared::new(storage, None), settings, cache: Arc::default() }
    }

    pub(crate) fn configured(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        Self { cache: Arc::default(), ..self }
    }

    fn storage(&self) -> &dyn AnyStorage {
        &*self.shared.storage
    }

    async fn lock_for_writing(&self) -> Result<WriteLock<'_>, Cause> {
        let _among_clones = self.shared.write_lock.lock().await;
        let _among_processes = self.storage().lock().await?;
        Ok(WriteLock { slots: self, _among_processes, _among_clones })
    }

    fn conflicts_in(&self, survey: &Survey) -> Vec<Conflict> {
        survey.conflicts(self.settings.policy, self.settings.device.id)
    }
}

impl fmt::Debug for AsyncSlots {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AsyncSlots").field(&Slots::from(self.clone())).finish()
    }
}

/// Waits for an operation on a slot, and puts action and name into its error.
async fn on_slot<T>(
    action: &'static str,
    name: &SlotName,
    operation: impl Future<Output = Result<T, Cause>>,
) -> Result<T, StoreError> {
    operation.await.map_err(|cause| StoreError::new(action, Some(name.as_str()), cause))
}

/// The same for an operation on all slots.
async fn on_all<T>(
    action: &'static str,
    operation: impl Future<Output = Result<T, Cause>>,
) -> Result<T, StoreError> {
    operation.await.map_err(|cause| StoreError::new(action, None, cause))
}
