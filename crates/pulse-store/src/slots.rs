//! [`Slots`]: how one is made and set up. Its operations are in the modules below.

mod keep;
mod list;
mod manage;
mod read;
mod write;

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;
use std::{fmt, io};

use directories::ProjectDirs;
use pulse_format::{Compression, Limits};

pub use list::SlotInfo;
pub use read::SlotRead;
pub use write::{PreparedSave, SlotWritten};

use crate::error::{Cause, StoreError};
use crate::layout::{KeepReason, Layout};
use crate::name::SlotName;
use crate::storage::{FolderStorage, MemoryStorage, Revision, Storage};

/// The saves of one game, by name.
///
/// Clones are cheap and share the storage. Every call blocks until it is done, and can be made from
/// any thread. A name is any text: see [`SlotName`].
///
/// ```
/// use pulse_store::{SaveGame, Slots};
///
/// let slots = Slots::in_memory();
/// slots.write(slots.next_autosave("Autosave ", 3)?, &SaveGame::new())?;
/// assert_eq!(slots.list()?[0].name().as_str(), "Autosave 1");
/// assert!(slots.read("Quicksave")?.is_none());
/// # Ok::<(), pulse_store::StoreError>(())
/// ```
#[derive(Clone)]
pub struct Slots {
    storage: Arc<dyn Storage>,
    clock: Arc<dyn Fn() -> SystemTime + Send + Sync>,
    limits: Limits,
    compression: Compression,
    /// Held for the whole of a change, so that clones take turns on storage that has no lock.
    turn: Arc<Mutex<()>>,
    /// By key, a revision that was read or written within `limits`. It need not be checked again
    /// before it becomes the backup.
    sound: Arc<Mutex<HashMap<String, Revision>>>,
    /// Slots that are still to be set aside, however sound the next write finds them.
    to_keep: Arc<Mutex<HashMap<SlotName, KeepReason>>>,
    changes: Arc<AtomicU64>,
}

impl Slots {
    /// The slots in a folder, which is made if it is missing.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, StoreError> {
        let storage = FolderStorage::open(folder);
        storage.map(Self::new).map_err(|error| StoreError::new("open the saves", None, error))
    }

    /// The slots in the place where the platform keeps this game's data.
    ///
    /// | Platform | Folder for `("My Studio", "My Game")` |
    /// | --- | --- |
    /// | Linux | `$XDG_DATA_HOME/mygame/saves`, by default under `~/.local/share` |
    /// | macOS | `~/Library/Application Support/My-Studio.My-Game/saves` |
    /// | Windows | `%APPDATA%\My Studio\My Game\data\saves` |
    ///
    /// What a file name cannot hold, such as the colon in a title, is escaped as in a slot's name.
    pub fn for_game(studio: &str, title: &str) -> Result<Self, StoreError> {
        let fail = |kind, reason: String| {
            StoreError::new("find the save folder", None, io::Error::new(kind, reason))
        };
        let [studio, title] = [studio, title].map(|text| {
            SlotName::new(text).map(|name| name.stem()).map_err(|_| {
                let reason = format!("the studio or title {text:?} is blank or too long");
                fail(io::ErrorKind::InvalidInput, reason)
            })
        });
        let folders = ProjectDirs::from("", &studio?, &title?).ok_or_else(|| {
            let reason = "this user has no home folder; give a path to `Slots::open`";
            fail(io::ErrorKind::NotFound, reason.to_owned())
        })?;
        Self::open(folders.data_dir().join("saves"))
    }

    /// Slots that last until the last clone is dropped.
    pub fn in_memory() -> Self {
        Self::new(MemoryStorage::new())
    }

    /// The slots in any storage.
    pub fn new(storage: impl Storage) -> Self {
        Self {
            storage: Arc::new(storage),
            clock: Arc::new(SystemTime::now),
            limits: Limits::default(),
            compression: Compression::default(),
            turn: Arc::default(),
            sound: Arc::default(),
            to_keep: Arc::default(),
            changes: Arc::default(),
        }
    }

    /// Sets how large and deep a save may be, for both reading and writing.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, sound: Arc::default(), ..self }
    }

    /// Sets how new saves are compressed. Reading follows the file.
    #[must_use]
    pub fn with_compression(self, compression: Compression) -> Self {
        Self { compression, ..self }
    }

    /// Sets where the time of a save comes from. The default is the system clock.
    #[must_use]
    pub fn with_clock(self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        Self { clock: Arc::new(clock), ..self }
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The folder that holds the slots, unless they are in memory or some other storage.
    pub fn folder(&self) -> Option<&Path> {
        self.storage.folder()
    }

    /// A number that rises whenever this value or a clone may have changed a slot. It does not touch
    /// the storage, so a menu can ask in each frame whether to [`list`](Self::list) again.
    pub fn change_count(&self) -> u64 {
        self.changes.load(Ordering::Acquire)
    }

    fn layout(&self) -> io::Result<Layout> {
        self.storage.list().map(Layout::new)
    }

    /// Runs `change` while no other writer does, on the keys as they are by then.
    fn exclusively<T>(&self, change: impl FnOnce(Layout) -> Result<T, Cause>) -> Result<T, Cause> {
        let _turn = lock(&self.turn);
        let _lock = self.storage.lock()?;
        let result = change(self.layout()?);
        // A change that has failed may have been made in part.
        self.changes.fetch_add(1, Ordering::Release);
        result
    }
}

impl fmt::Debug for Slots {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slots")
            .field("folder", &self.folder())
            .field("limits", &self.limits)
            .field("compression", &self.compression)
            .finish_non_exhaustive()
    }
}

/// Checks the name, runs `operation`, and puts action and name into its error.
fn on_slot<T>(
    action: &'static str,
    name: &str,
    operation: impl FnOnce(&SlotName) -> Result<T, Cause>,
) -> Result<T, StoreError> {
    operation(&SlotName::new(name)?).map_err(|cause| StoreError::new(action, Some(name), cause))
}

/// A panic elsewhere leaves these values whole, and must not stop the game from saving.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
