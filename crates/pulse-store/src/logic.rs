//! [`AsyncSlots`], which holds all the logic of slots. [`Slots`] only waits for it.
//!
//! | File | Holds |
//! | --- | --- |
//! | `files` | reading one file, and surveying all |
//! | `read`, `latest`, `list` | a slot and its recovery; Continue; a menu and the ring |
//! | `prepare`, `write` | the two halves of a save |
//! | `protect` | the rule for what a write may destroy |
//! | `tidy` | what follows a write: conflicted copies, and the bound on kept files |
//! | `kept`, `manage`, `delete` | setting aside and restoring; copying and renaming; deleting |
//! | `rivals`, `sync` | two servers that hold one game; keeping a folder and a bucket alike |
//! | `transfer`, `parting` | a save as the player's file; a save as a page is closed |
//! | `profiles`, `reencrypt`, `import` | slots within slots; a change of key; saves from before Pulse |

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

use delete::DeletionLog;
pub use delete::Deletions;
use files::Checked;
pub use import::ImportId;
pub use kept::KeptInfo;
pub use list::SlotInfo;
pub use prepare::{Preparation, PreparedSave};
use pulse_format::{Compression, Limits, Seen};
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
    /// It holds only for the limits and the key in `settings`.
    checked: Arc<Mutex<Checked>>,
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
    /// These two are here so that profiles and options share them.
    pub(crate) background: Queue,
    pub(crate) all_changes: Arc<AtomicU64>,
}

/// What all clones have in common, whatever their settings.
pub(crate) struct Shared {
    pub(crate) storage: Box<dyn AnyStorage>,
    /// That of its subfolder, for a profile or the options.
    pub(crate) name: Option<String>,
    /// Held for the whole of a change, so that clones take turns on storage that has no lock.
    turn: async_lock::Mutex<()>,
    pub(crate) changes: AtomicU64,
    deletions: Mutex<DeletionLog>,
    pub(crate) recent: Mutex<Recent>,
    /// What the last survey found. A strict read goes by it, so that reading each slot in turn takes
    /// one survey and not one each.
    last_seen: Mutex<Option<Seen>>,
    /// The whole of that survey, for a save that has no time to take one.
    last_survey: Mutex<Option<Survey>>,
    has_finished_parting: AtomicBool,
    /// What was there at the last load, even one that found nothing.
    seen_at_last_load: Mutex<Option<Seen>>,
    last_opening: Mutex<Opening>,
    subfolders: Mutex<HashMap<String, Arc<Shared>>>,
}

/// What is known of a subfolder's files. It holds only for the settings of the slots that opened it.
#[derive(Default)]
struct Opening {
    /// Slots get a new one of these whenever their settings change.
    by: Weak<Mutex<Checked>>,
    checked: Arc<Mutex<Checked>>,
}

impl Shared {
    fn new(storage: Box<dyn AnyStorage>, name: Option<&str>) -> Arc<Self> {
        Arc::new(Self {
            storage,
            name: name.map(str::to_owned),
            turn: async_lock::Mutex::new(()),
            changes: AtomicU64::new(0),
            deletions: Mutex::default(),
            recent: Mutex::default(),
            last_seen: Mutex::default(),
            last_survey: Mutex::default(),
            has_finished_parting: AtomicBool::new(false),
            seen_at_last_load: Mutex::default(),
            last_opening: Mutex::default(),
            subfolders: Mutex::default(),
        })
    }
}

/// While this lives, no other writer changes the storage.
struct Turn<'a> {
    slots: &'a AsyncSlots,
    _among_processes: StorageLock,
    _among_clones: async_lock::MutexGuard<'a, ()>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        // Also after a change that has failed, since it may have been made in part.
        self.slots.shared.changes.fetch_add(1, Ordering::Release);
        self.slots.settings.all_changes.fetch_add(1, Ordering::Release);
    }
}

impl AsyncSlots {
    pub(crate) fn new(storage: Box<dyn AnyStorage>) -> Self {
        const DEFAULT_KEPT_LIMIT: usize = 4;
        let settings = Settings {
            clock: Arc::new(crate::platform::date),
            limits: Limits::default(),
            cores: pulse_format::Cores::ONE,
            compression: Compression::default(),
            sealing: Sealing::default(),
            device: match storage.is_remote() {
                true => Device::new_random(),
                false => Device::of(storage.folder()),
            },
            policy: ConflictPolicy::default(),
            has_backups: true,
            kept_limit: DEFAULT_KEPT_LIMIT,
            background: Queue::default(),
            all_changes: Arc::default(),
        };
        Self { shared: Shared::new(storage, None), settings, checked: Arc::default() }
    }

    pub(crate) fn configured(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        Self { checked: Arc::default(), ..self }
    }

    fn storage(&self) -> &dyn AnyStorage {
        &*self.shared.storage
    }

    async fn turn(&self) -> Result<Turn<'_>, Cause> {
        let _among_clones = self.shared.turn.lock().await;
        let _among_processes = self.storage().lock().await?;
        Ok(Turn { slots: self, _among_processes, _among_clones })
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
