//! What a Pulse save is, and its bytes.
//!
//! A [`SaveGame`] holds values of [`SaveData`] types under keys, and the [`Records`] of a world's
//! objects. Values are written as compact postcard bytes, and their field and variant names are
//! stored once per class. So a save still loads after fields move, and it never loads wrong.
//!
//! ```
//! use pulse_format::{SaveData, SaveGame};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize, Deserialize, SaveData)]
//! #[save(class = "game.Options")]
//! struct Options {
//!     volume: f32,
//! }
//!
//! let mut game = SaveGame::new();
//! game.insert("options", &Options { volume: 0.8 })?;
//!
//! let copy = SaveGame::from_bytes(&game.to_bytes()?)?;
//! let options: Option<Options> = copy.get("options")?;
//! assert_eq!(options.map(|options| options.volume), Some(0.8));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This crate touches no file, clock or world.

extern crate self as pulse_format;

mod class;
mod codec;
mod cores;
mod ends;
mod error;
mod file;
mod game;
mod id;
mod keeping;
mod layout;
mod likeness;
mod limits;
mod linked;
mod list;
mod memory;
mod names;
mod payload;
mod records;
mod shape;
mod shape_node;
mod subsystem;
mod value;

#[doc(hidden)]
pub mod __codec;
#[doc(hidden)]
pub mod __private;

pub use class::{Class, SaveData, copy_of};
pub use codec::handles::HandleType;
pub use cores::Cores;
pub use error::{DataError, DataErrorKind};
pub use file::{
    Compression, FORMAT_VERSION, FileError, FileOptions, Header, Lineage, Metadata, PlaythroughId,
};
#[cfg(feature = "encryption")]
pub use file::{Encryption, Key, ParseKeyError};
pub use game::SaveGame;
pub use id::{ParseIdError, SaveId};
pub use layout::Layout;
pub use limits::Limits;
pub use list::List;
pub use names::{ClassName, Kind, Scope, Tag};
pub use payload::{Encoded, Payload};
pub use pulse_factory_macros::SaveData;
pub use records::{Origin, Placement, Record, Records, Role};
pub use shape::Shape;
pub use shape_node::ShapeNode;
pub use subsystem::{Subsystem, SubsystemUse};
pub use value::{Fields, Value};
// These are for Pulse's own crates, and may change in any release.
#[doc(hidden)]
pub use {
    class::LinkedClass,
    codec::{Decoder, copy::copy_by_serde},
    file::{Branch, Content, RandomId, Seen},
    game::Provenance,
    likeness::are_saved_alike,
    linked::linked,
    records::{Column, ColumnWriter, RecordsBuilder},
};
