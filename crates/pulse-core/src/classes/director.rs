//! How an engine takes part in a load: it builds the level, and has objects born with their state.

use pulse_format::SaveId;
use pulse_report::Operation;

use super::Decoded;
use crate::base::{Host, ModelResult};

/// Lets an engine build the level in the middle of a load or a new game. With one, those go in this
/// order:
///
/// 1. [`begin`](Self::begin), and the [static adapters](crate::StaticAdapter);
/// 2. [`build_level`](Self::build_level), over as many ticks as that takes;
/// 3. the adapters that have a record once more, if it took any, since the level may reset them;
/// 4. spawners, and then the state of objects and static models.
///
/// `pulse-bevy` has one, which changes the app's states.
pub trait LoadDirector: Send + Sync + 'static {
    /// The kind of world that it works on.
    type Host: Host;

    /// Whether it is going to build the level anew. A load is then not refused for an object that
    /// the present level has lost.
    fn rebuilds_level(&self, world: &<Self::Host as Host>::World, cue: Cue) -> bool;

    /// Runs when the load has passed its checks, and before anything has changed.
    fn begin(&self, world: &mut <Self::Host as Host>::World, cue: Cue);

    /// Runs in each tick until it is done. It has no timeout, and an error fails the load.
    fn build_level(&self, world: &mut <Self::Host as Host>::World, cue: Cue) -> ModelResult;

    /// Whether spawners are to be told the state of what they make, for which that is decoded twice.
    fn wants_births(&self, world: &<Self::Host as Host>::World) -> bool;

    /// Gives the state of the objects that a spawner is about to make, and `None` once it has.
    fn expect_births(&self, world: &mut <Self::Host as Host>::World, births: Option<Births>);
}

/// What a [`LoadDirector`] is told of a load.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Cue {
    /// A load, or a new game.
    pub operation: Operation,
    /// It is `false` in a blocking call, which runs no frames and goes on whatever the answer is.
    pub can_wait: bool,
}

/// The saved state of some objects that are about to be made. The load gives it to them all the same.
pub struct Births(pub(crate) Decoded);

impl Births {
    /// An object's part or model of this type. A part that refers to other objects is left out.
    pub fn take<T: 'static>(&mut self, id: SaveId) -> Option<T> {
        self.0.take_of_type(id)
    }
}

impl std::fmt::Debug for Births {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Births").field("objects", &self.0.records().len()).finish()
    }
}
