//! Changes to a save as a whole, which are made as it is read and before any of it is decoded.
//!
//! Each has a name, and a save lists those that it has had. So each runs once for all of its records.
//! They run in the order in which the game has added them, and so a save that has missed some
//! releases ends up like one that went through them all.
//!
//! | File | Holds |
//! | --- | --- |
//! | `definition` | [`SavePatch`], as a game writes one |
//! | `object`, `statics` | what a patch sees |
//! | `history` | the redirects, discards and patches of a build, in order |
//! | `marks` | the list in a save |
//! | `run` | taking a save through them |
//! | `renaming` | what some redirects and discards make of each name |
//! | `references` | the ids inside values |
//! | `forgetting` | values that keep state by the ids of removed objects |
//! | `draft` | a record while it is being changed |
//! | `notes` | what a record lists beside the part classes that its build knew |
//! | `values` | reading and writing values |
//! | `forks` | parts that class migrations split or merge |

mod definition;
mod draft;
mod forgetting;
mod forks;
mod history;
mod marks;
mod notes;
mod object;
mod references;
mod renaming;
mod run;
mod statics;
mod values;

pub(crate) use definition::Trigger;
pub use definition::{PatchError, SavePatch};
pub use forgetting::Forget;
pub(crate) use forgetting::Forgetter;
pub use forks::PartClass;
pub(crate) use history::{Action, History, Stage, Step, stages};
pub use marks::PATCHES_KEY;
pub use notes::{LABEL, UNTOUCHED, label_entry, parse_untouched, untouched_entry};
pub use object::SavedObject;
pub use run::{PatchFailure, PatchTarget, Patched};
pub use statics::SavedStatics;
