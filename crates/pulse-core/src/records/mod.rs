//! The last known record of every object, in the world or not, and the values of static models.
//!
//! The records are a stack of immutable layers, in which the newest entry for an id wins. So a save
//! takes its snapshot by copying a few pointers, and its worker merges the layers into one.

mod absent;
mod as_placed;
mod checkpoints;
mod delta;
mod difference;
mod layer;
mod merge;
mod order;
mod patch;
mod rewinding;
mod snapshot;
mod store;
mod succession;
mod table;

pub(crate) use absent::Absent;
pub(crate) use as_placed::{AsPlaced, Followed};
pub use checkpoints::{Checkpoint, Checkpoints};
pub(crate) use checkpoints::{Predecessor, Successor};
pub(crate) use merge::copy_record;
pub(crate) use order::Order;
pub(crate) use snapshot::{Extras, Merged, Snapshot, Unchecked};
pub(crate) use store::{Frozen, Known, RecordStore};
pub(crate) use table::{ReadBack, Table, in_row_order};
