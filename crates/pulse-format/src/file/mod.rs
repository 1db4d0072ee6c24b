//! The bytes of a save file: a header, then sections in compressed chunks.

mod body;
mod budget;
mod compression;
#[cfg(feature = "encryption")]
mod encryption;
mod error;
mod header;
mod lineage;
mod metadata;
mod objects;
mod options;
mod packer;
mod planes;
mod section;

pub(crate) use body::{read, write};
#[cfg(feature = "encryption")]
pub use encryption::{Encryption, Key, ParseKeyError};
pub use error::FileError;
pub use header::{FORMAT_VERSION, Header};
pub use lineage::{Branch, Content, Lineage, PlaythroughId, RandomId, Seen};
pub use metadata::Metadata;
pub use options::{Compression, FileOptions};
