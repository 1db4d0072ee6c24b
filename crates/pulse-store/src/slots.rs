//! [`Slots`]: how one is made and set up. Its calls wait for those of [`AsyncSlots`].

mod changing;
mod for_manager;
mod reading;
mod transfer;
mod waiting;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::SystemTime;
use std::{fmt, io};

use pulse_format::{Compression, Cores, Limits};

use crate::conflict::ConflictPolicy;
use crate::error::StoreError;
use crate::logic::{AsyncSlots, Settings};
use crate::name::SlotName;
use crate::platform::storage_for_game;
use crate::storage::{FolderStorage, MemoryStorage, Persistence, Storage};

/// The saves of one game, by name.
///
/// Clones are cheap and share the storage. Every call blocks until it is done, and can be made from
/// any thread. A browser cannot block, so there they go through [`in_background`](Self::in_background).
/// A name is any text: see [`SlotName`].
///
/// # Errors
///
/// These [kinds](crate::StoreErrorKind) are common to the calls, and each call names only its others.
///
/// | A call that | Can fail as |
/// | --- | --- |
/// | takes a name | `InvalidName` |
/// | touches the storage | `Io`, or `WouldBlock` if the storage [cannot block](Self::can_block) |
/// | reads a whole save | `Damaged`, `Foreign`, `TooNew`, `OverLimit`, `WrongKey` or `NotEncrypted` |
///
/// # Examples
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
pub struct Slots(AsyncSlots);

impl Slots {
    /// The slots in a folder, which is made if it is missing.
    ///
    /// # Errors
    ///
    /// If the folder cannot be made, and always in a browser.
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
    /// | A browser | the site's IndexedDB database `pulse/My Studio/My Game` |
    ///
    /// What a file name cannot hold, such as the colon in a title, is escaped as in a slot's name.
    ///
    /// # Errors
    ///
    /// If a name is blank or too long, the user has no home folder, or the folder cannot be made.
    pub fn for_game(studio: &str, title: &str) -> Result<Self, StoreError> {
        let fail = |error| StoreError::new("open the saves", None, error);
        let stem = |text: &str| {
            SlotName::new(text).map(|name| name.stem()).map_err(|_| {
                let reason = format!("the studio or title {text:?} is blank or too long");
                fail(io::Error::new(io::ErrorKind::InvalidInput, reason))
            })
        };
        storage_for_game(&stem(studio)?, &stem(title)?).map(Self::new).map_err(fail)
    }

    /// Slots that last until the last clone is dropped.
    pub fn in_memory() -> Self {
        Self::new(MemoryStorage::new())
    }

    /// The slots in any storage.
    pub fn new(storage: impl Storage) -> Self {
        Self(AsyncSlots::new(Box::new(storage)))
    }

    fn with(self, change: impl FnOnce(&mut Settings)) -> Self {
        Self(self.0.configured(change))
    }

    /// Sets how large and deep a save may be, for both reading and writing.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        self.with(|settings| settings.limits = limits)
    }

    /// Sets the cores on which large files are compressed and decompressed. A manager does that for
    /// each of its requests.
    #[doc(hidden)]
    #[must_use]
    pub fn with_cores(mut self, cores: Cores) -> Self {
        // Unlike a change of other settings, this leaves true what is known of the files.
        self.0.settings.cores = cores;
        self
    }

    /// Sets how new saves are compressed. Reading follows the file.
    #[must_use]
    pub fn with_compression(self, compression: Compression) -> Self {
        self.with(|settings| settings.compression = compression)
    }

    /// Sets where the time of a save comes from. The default is the system clock.
    #[must_use]
    pub fn with_clock(self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        self.with(|settings| settings.clock = Arc::new(clock))
    }

    /// Sets whether a write leaves the save before it as a backup, as it does by default. Without
    /// one a write is still atomic, but a file that is damaged later cannot be recovered.
    #[must_use]
    pub fn with_backups(self, has_backups: bool) -> Self {
        self.with(|settings| settings.has_backups = has_backups)
    }

    /// Sets how many files each slot keeps for each [`KeepReason`](crate::KeepReason). The default
    /// is four, and zero counts as one.
    #[must_use]
    pub fn with_kept_limit(self, files: usize) -> Self {
        self.with(|settings| settings.kept_limit = files.max(1))
    }

    /// Sets which side a load takes when two devices have both played on.
    #[must_use]
    pub fn with_conflict_policy(self, policy: ConflictPolicy) -> Self {
        self.with(|settings| settings.policy = policy)
    }

    /// Sets what other devices call this one in a conflict, in up to 100 letters. The default is
    /// the name of the operating system.
    #[must_use]
    pub fn with_device_name(self, name: &str) -> Self {
        self.with(|settings| settings.device.set_name(name))
    }

    /// Sets what tells this device from all others. The default is the machine's id together with
    /// the folder. A save holds only a hash of it.
    #[must_use]
    pub fn with_device_id(self, id: &str) -> Self {
        self.with(|settings| settings.device.set_id(id))
    }

    /// Encrypts every file that is written from now on, and reads what `encryption` accepts.
    #[cfg(feature = "encryption")]
    #[must_use]
    pub fn with_encryption(self, encryption: pulse_format::Encryption) -> Self {
        self.with(|settings| settings.sealing = crate::sealing::Sealing::Encrypted(encryption))
    }

    /// The slots of one player, with the settings of these. They are apart from these and from all
    /// others, and can have profiles and options of their own.
    ///
    /// The name is any text that is not blank, and letter case matters. This call touches no file.
    pub fn profile(&self, name: impl AsRef<str>) -> Result<Self, StoreError> {
        self.0.profile(name.as_ref()).map(Self)
    }

    /// The slots for settings and unlocks. Continue, the list and `delete_all` leave them alone.
    #[must_use]
    pub fn options(&self) -> Self {
        Self(self.0.options())
    }

    /// The names of the profiles that hold a file, sorted.
    pub fn profiles(&self) -> Result<Vec<String>, StoreError> {
        self.wait("profiles", self.0.profiles())
    }

    /// The same slots with calls that return futures.
    pub fn nonblocking(&self) -> &AsyncSlots {
        &self.0
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.0.settings.limits
    }

    /// The folder that holds the slots, unless they are in memory or some other storage.
    pub fn folder(&self) -> Option<&Path> {
        self.0.shared.storage.folder()
    }

    /// Whether the saves stay until somebody deletes them, which a browser may decline to promise.
    /// It does not touch the storage, so a menu can ask in each frame.
    pub fn persistence(&self) -> Persistence {
        self.0.shared.storage.persistence()
    }

    /// A number that rises whenever this value or a clone may have changed a slot. It does not touch
    /// the storage, so a menu can ask in each frame whether to [`list`](Self::list) again.
    pub fn change_count(&self) -> u64 {
        self.0.shared.changes.load(Ordering::Acquire)
    }
}

impl From<AsyncSlots> for Slots {
    fn from(slots: AsyncSlots) -> Self {
        Self(slots)
    }
}

impl fmt::Debug for Slots {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slots")
            .field("folder", &self.folder())
            .field("limits", self.limits())
            .field("compression", &self.0.settings.compression)
            .finish_non_exhaustive()
    }
}
