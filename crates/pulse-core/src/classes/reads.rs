//! Declarations of what a hook reads, which let a save skip what has not changed.

use std::any::TypeId;
use std::fmt;

use super::SaveModel;
use crate::base::{Access, Host};

/// Visits the objects for which something has changed after a mark.
type Watcher<H> = fn(&<H as Host>::World, u64, &mut dyn FnMut(<H as Host>::Object));

/// All that a model or part reads from the world when it is saved.
///
/// In editor builds a save checks a model's declaration against a full capture, and reports a
/// difference.
///
/// ```
/// use pulse_hecs::prelude::*;
///
/// struct Chest;
///
/// let reads = Reads::<Hecs>::nothing().component::<Chest>().like::<ActorModel>();
/// ```
pub struct Reads<H: Host> {
    /// `None` once it includes a model that may read anything. Each is with its component, if any.
    watchers: Option<Vec<(Option<TypeId>, Watcher<H>)>>,
}

impl<H: Host> Reads<H> {
    /// A declaration to add to.
    pub fn nothing() -> Self {
        Self { watchers: Some(Vec::new()) }
    }

    /// Adds a component of the object itself.
    #[must_use]
    pub fn component<T: 'static>(self) -> Self
    where
        H: Access<T>,
    {
        self.with(Some(TypeId::of::<T>()), |world, since, visit| {
            H::each_changed(world, since, visit)
        })
    }

    /// Adds what another model reads, such as one that this model holds as a field.
    #[must_use]
    pub fn like<M: SaveModel<Host = H>>(self) -> Self {
        let both = self.watchers.zip(M::reads().and_then(|other| other.watchers));
        Self { watchers: both.map(|(own, other)| [own, other].concat()) }
    }

    /// Adds anything else. `watcher` gets the world and a [`Host::change_mark`], and visits each
    /// object that a change after the mark concerns.
    #[must_use]
    pub fn watching(self, watcher: Watcher<H>) -> Self {
        self.with(None, watcher)
    }

    fn with(mut self, component: Option<TypeId>, watcher: Watcher<H>) -> Self {
        if let Some(watchers) = &mut self.watchers {
            watchers.push((component, watcher));
        }
        self
    }

    /// What any of them reads, with each component once.
    pub(crate) fn union<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        let mut seen = foldhash::HashSet::default();
        let watchers = all.flat_map(|it| it.watchers.iter().flatten().copied());
        Self {
            watchers: Some(
                watchers.filter(|(it, _)| it.is_none_or(|it| seen.insert(it))).collect(),
            ),
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.watchers.is_some()
    }

    pub(crate) fn each_changed(
        &self,
        world: &H::World,
        since: u64,
        visit: &mut dyn FnMut(H::Object),
    ) {
        for (_, watcher) in self.watchers.iter().flatten() {
            watcher(world, since, visit);
        }
    }
}

impl<H: Host> fmt::Debug for Reads<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reads").finish_non_exhaustive()
    }
}
