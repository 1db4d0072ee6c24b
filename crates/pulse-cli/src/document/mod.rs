//! A save as a JSON document, and back. `docs/cli.md` describes the document.

mod lineage;
mod metadata;
mod number;
mod read;
mod read_value;
mod write;
mod write_value;

pub(crate) use lineage::id_text;
pub(crate) use metadata::metadata_entries;
pub(crate) use read::read;
pub(crate) use write::{placement_entries, write};
pub(crate) use write_value::plain;

const FORMAT: &str = "pulse-dump";
const VERSION: u32 = 1;
