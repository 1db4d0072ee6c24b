//! Turning values into payloads and back.
//!
//! There are two writers: `shaped` for postcard's bytes, which traces a shape as it goes, and
//! `tagged` for the places that have no fixed shape. One reader, `read`, handles both, so the
//! rules for changed types stand in one place.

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
mod flat;
mod floats;
mod footprint;
pub(crate) mod handles;
pub(crate) mod hidden;
mod liberties;
pub(crate) mod notes;
pub(crate) mod number;
pub(crate) mod packed;
mod plain;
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
mod tagged;
mod tracer;
pub(crate) mod upgrade;
mod wire;
pub(crate) mod written;

pub use decoder::Decoder;
pub(crate) use decoder::from_value;
pub(crate) use dynamic::{read_value, to_value};
pub(crate) use encoder::Encoder;
pub(crate) use wire::{Input, put, put_varint};
