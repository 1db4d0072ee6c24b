//! Where saves live: named slots that survive a crash, a power cut and a full disk.
//!
//! [`Slots`] writes a [`SaveGame`] atomically, keeps the one before as a backup, never overwrites a
//! file that it cannot read, and gives a save menu its list, its Continue button and its autosave
//! ring. It does not look inside records. The bytes go to a [`Storage`]: a folder, memory, or one
//! of your own.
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
//! let latest = slots.latest()?.expect("a slot was just written");
//! let loaded = slots.read_or_recover(&latest)?.expect("it is still there");
//! assert_eq!(loaded.game().get::<Progress>("progress")?.map(|p| p.chapter), Some(3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod layout;
mod name;
mod slots;
mod storage;

pub use error::{StoreError, StoreErrorKind};
pub use layout::{KeepReason, KeptFile};
pub use name::SlotName;
#[doc(hidden)]
pub use pulse_format::__private;
pub use pulse_format::{
    Compression, DataError, DataErrorKind, FileError, Limits, Metadata, SaveData, SaveGame, SaveId,
};
pub use slots::{PreparedSave, SlotInfo, SlotRead, SlotWritten, Slots};
pub use storage::{
    Condition, FolderStorage, MemoryStorage, Revision, Storage, StorageLock, WriteOptions,
};

/// The seam under [`FolderStorage`], for this crate's crash tests. Not a stable interface.
#[doc(hidden)]
pub mod __disk {
    pub use crate::storage::disk::{Disk, NewFile};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/slots.md")]
struct SlotsPage;
