//! The bytes of a save file: a header, then sections in compressed chunks.

mod body;
mod budget;
mod compression;
mod error;
mod header;
mod metadata;
mod objects;
mod options;
mod packer;
mod planes;
mod section;

pub(crate) use body::{read, write};
pub use error::FileError;
pub use header::{FORMAT_VERSION, Header};
pub use metadata::Metadata;
pub use options::{Compression, FileOptions};
