//! What the manager knows of the world as it is now. Nothing here reads or changes a record.

mod attachments;
mod departed;
mod entry;
mod fingerprint;
mod id_table;
mod links;
mod lost;
mod objects;
mod observe;
mod referrers;
mod scopes;
mod stamps;
mod unsettled;

pub(crate) use attachments::{Attachments, Rider};
pub use departed::Departed;
pub(crate) use entry::{Entry, Generation, Key, Look, Mark, Standing};
pub(crate) use links::Links;
pub(crate) use lost::{Loss, Lost, Maker};
pub(crate) use objects::{BATCH, Objects};
pub(crate) use observe::{Changes, Newcomer, Observer};
pub(crate) use referrers::{Referral, Referrers};
pub(crate) use scopes::{Presence, Scopes};
pub(crate) use stamps::Stamp;
pub(crate) use unsettled::Unsettled;

use pulse_format::SaveId;

use crate::base::Host;

/// The tables about one world. Each guards its own invariants, and none refers to another.
pub(crate) struct Live<H: Host> {
    pub(crate) objects: Objects<H>,
    pub(crate) scopes: Scopes,
    pub(crate) lost: Lost,
    pub(crate) links: Links<H>,
    pub(crate) attachments: Attachments,
    pub(crate) unsettled: Unsettled,
    /// Those that the part adapters have yet to be told of.
    pub(crate) departed: Vec<Departed<H>>,
    /// The objects that a level has just made, if any class follows the level.
    pub(crate) newly_placed: Vec<SaveId>,
    /// The placed objects with records that were missing from a scope which is in the world.
    pub(crate) awaited: Vec<SaveId>,
}

impl<H: Host> Live<H> {
    pub(crate) fn new() -> Self {
        Self {
            objects: Objects::new(),
            scopes: Scopes::default(),
            lost: Lost::default(),
            links: Links::new(),
            attachments: Attachments::default(),
            unsettled: Unsettled::default(),
            departed: Vec::new(),
            newly_placed: Vec::new(),
            awaited: Vec::new(),
        }
    }
}
