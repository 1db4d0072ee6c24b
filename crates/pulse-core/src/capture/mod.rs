//! From the objects that are in step with their records to new records. Nothing here knows storage.
//!
//! Every capture fills a [`Sheet`](sheet::Sheet). A save makes one through [`Capture`], a scope that
//! is left through [`capture_now`], and objects that are about to be despawned through [`Departing`].

mod ahead;
mod as_placed;
mod at_once;
mod audit;
mod before_rewind;
mod departing;
mod late;
mod save;
mod selection;
mod sheet;
mod unseen_changes;

pub(crate) use ahead::Ahead;
pub(crate) use as_placed::note_as_placed;
pub(crate) use at_once::{capture_now, note_leftovers};
pub(crate) use audit::{check_subsystems, is_unplaced, report_stalled_teardowns, report_unplaced};
pub(crate) use before_rewind::capture_before_rewind;
pub(crate) use departing::Departing;
pub(crate) use save::{Busy, Capture};
