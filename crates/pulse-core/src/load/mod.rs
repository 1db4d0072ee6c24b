//! Loading: reading and decoding on the worker, planning, and then changing the world step by step.
//!
//! Objects that appear later get their records by the same steps.

mod apply;
mod arrival;
mod bind;
mod catalog;
mod commit;
mod decode;
mod decoded;
mod models;
mod originals;
mod parts;
mod plan;
mod populate;
mod read;
mod spawn;

pub(crate) use apply::Apply;
pub(crate) use catalog::{Catalog, Taker, Use};
pub(crate) use decode::{Decode, Decoder, Values, decode_as};
pub(crate) use originals::keep_if_refused;
pub(crate) use plan::Mode;
pub(crate) use read::{Loaded, Read, Reading, Source};
