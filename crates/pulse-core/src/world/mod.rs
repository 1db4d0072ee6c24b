//! What the manager knows of the live world: who is there, who has left, and how they are linked.

mod departure;
mod hierarchy;
mod id_table;
mod ledger;
mod references;
mod scan;
mod scopes;
mod stamps;
mod vanished;

pub(crate) use departure::Fate;
pub use hierarchy::Attachment;
pub(crate) use ledger::{BATCH, Entry, Handle, Ledger, Missing, Standing};
pub use references::VisitHandles;
pub(crate) use references::{Links, Relink, Relinker};
pub(crate) use scan::saveable_of;
pub(crate) use scopes::Presence;
pub(crate) use stamps::Stamp;
