//! A save as a JSON document, and back. `docs/cli.md` describes the document.

mod lineage;
mod metadata;
mod number;
mod read;
mod read_layout;
mod read_value;
mod write;
mod write_value;

pub(crate) use lineage::id_text;
pub(crate) use metadata::metadata_entries;
pub(crate) use read::read;
pub(crate) use read_layout::self_describing_layout;
pub(crate) use read_value::{ValueReader, any_content};
pub(crate) use write::{placement_entries, write};
pub(crate) use write_value::Notation;

const FORMAT: &str = "pulse-dump";
const VERSION: u32 = 1;
