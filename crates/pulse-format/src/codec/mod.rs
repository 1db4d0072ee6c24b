//! Turning values into payloads and back.
//!
//! There are two writers: `shaped` for postcard's bytes, which traces a shape as it goes, and
//! `tagged` for the places that have no fixed shape. One reader, `read`, handles both, so the
//! rules for changed types stand in one place. Values that follow their shape exactly take the
//! short way of a `plan`, in both directions.

mod abridge;
pub(crate) mod assembler;
pub(crate) mod audit;
mod cells;
pub(crate) mod census;
pub(crate) mod copy;
mod cursor;
mod decoder;
mod depth;
mod dynamic;
mod encoder;
mod floats;
mod footprint;
pub(crate) mod handles;
pub(crate) mod hidden;
mod liberties;
pub(crate) mod notes;
pub(crate) mod number;
pub(crate) mod number_lists;
pub(crate) mod packed;
mod plain;
mod plan;
mod planned_read;
mod planned_write;
pub(crate) mod probe;
mod read;
mod read_compound;
mod read_converted;
mod read_list;
mod read_newtype;
mod read_variant;
mod repack;
mod shaped;
mod shelf;
pub(crate) mod signature;
mod skip;
mod source;
pub(crate) mod stored;
mod survey;
mod tagged;
mod tracer;
mod type_cache;
mod type_match;
pub(crate) mod upgrade;
mod wire;
mod write_list;
pub(crate) mod written;

pub use decoder::Decoder;
pub(crate) use decoder::from_value;
pub(crate) use dynamic::{read_value, to_value};
pub(crate) use encoder::Encoder;
pub(crate) use wire::{Input, put, put_varint};
