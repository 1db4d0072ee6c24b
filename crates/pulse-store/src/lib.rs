//! Where saves live: named slots that survive a crash, a power cut and a full disk.
//!
//! [`Slots`] writes a [`SaveGame`] atomically, keeps the one before as a backup, and never destroys
//! the last copy of progress that a new save does not carry on. It gives a save menu its list, its
//! Continue button and its autosave ring, and tells when two devices have both played on. The bytes
//! go to a [`Storage`]: a folder, a browser's database, memory, or one of your own.
//!
//! ```
//! use pulse_store::{SaveData, SaveGame, Slots};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize, Deserialize, SaveData)]
//! #[save(class = "game.Progress")]
//! struct Progress {
//!     chapter: u32,
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! let slots = Slots::open(&folder)?;
//! let mut game = SaveGame::new();
//! game.insert("progress", &Progress { chapter: 3 })?;
//! slots.write("Before the bridge", &game)?;
//!
//! let loaded = slots.read_latest()?.expect("a slot was just written");
//! assert_eq!(loaded.game().get::<Progress>("progress")?.map(|p| p.chapter), Some(3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod background;
mod conflict;
mod conformance;
mod device;
mod edition;
mod error;
mod layout;
mod logic;
mod name;
pub mod page;
mod platform;
mod playthrough;
mod recent;
mod sealing;
mod slots;
mod stamp;
mod storage;
mod survey;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use background::Background;
pub use conflict::{Conflict, ConflictPolicy, Side};
pub use conformance::{StorageFault, check_storage};
pub use error::{StoreError, StoreErrorKind};
pub use layout::{KeepReason, KeptFile};
pub use logic::{
    AsyncSlots, ExportedFile, KeptInfo, PreparedSave, SlotInfo, SlotRead, SlotWritten, Synced,
};
pub use name::SlotName;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub use platform::BrowserStorage;
#[doc(hidden)]
pub use pulse_format::__private;
pub use pulse_format::{
    Compression, DataError, DataErrorKind, FileError, Limits, Lineage, Metadata, PlaythroughId,
    SaveData, SaveGame, SaveId,
};
#[cfg(feature = "encryption")]
pub use pulse_format::{Encryption, Key, ParseKeyError};
pub use slots::Slots;
pub use storage::{
    Condition, FolderStorage, Listed, MemoryStorage, Persistence, Revision, Storage, StorageLock,
    WriteOptions,
};
// What Pulse's other crates need. It is not a stable interface.
#[doc(hidden)]
pub use {
    logic::{Deletions, ImportId, Preparation},
    playthrough::Playthrough,
};

/// A panic elsewhere leaves these values whole, and must not stop the game from saving.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The seam under [`FolderStorage`], for this crate's crash tests. Not a stable interface.
#[doc(hidden)]
pub mod __disk {
    pub use crate::storage::disk::{Disk, NewFile};
}

/// The clocks and the event loop, for Pulse's other crates. Not a stable interface.
#[doc(hidden)]
pub mod __platform {
    pub use crate::platform::{Instant, date, next_turn, spawn};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/slots.md")]
struct SlotsPage;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/storage.md")]
struct StoragePage;

#[cfg(all(doctest, feature = "encryption"))]
#[doc = include_str!("../../../docs/encryption.md")]
struct EncryptionPage;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/limits.md")]
struct LimitsManual;
