//! Saving: choosing what to capture, capturing it, and writing the file.

mod capture;
mod pass;
mod rows;
mod selection;
mod write;

pub(crate) use capture::Capture;
pub use pass::Sweep;
pub(crate) use pass::{Pass, call_hook, cannot_wait};
pub(crate) use rows::Rows;
pub(crate) use selection::Selection;
pub(crate) use write::{Destination, Gate, Writing, Written, add_sizes};
