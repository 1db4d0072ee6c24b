//! The objects that a freshly built level has, and that this one has lost.
//!
//! No record says that: it is about one build of a level, and ends when that is taken down. A load
//! needs it to tell an object that has yet to appear from one that never will.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use pulse_format::{SaveId, Scope};

use super::Look;
use crate::base::{Label, Saveable};

/// What would make a lost object again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Maker {
    /// The level of a scope, or the one in no scope.
    Level(Option<Scope>),
    /// Whatever makes the object with this id, since it is an inner one of that.
    Owner(SaveId),
}

impl Maker {
    pub(crate) fn of(saveable: &Saveable) -> Self {
        saveable.owner().map_or_else(|| Self::Level(saveable.placement().home.clone()), Self::Owner)
    }
}

pub(crate) struct Loss {
    pub(crate) saveable: Saveable,
    /// If not, it has merely vanished outside any scope, and the game may yet bring it back.
    pub(crate) is_certain: bool,
    /// Whether its record lacks what was played last, and the game has not been told.
    pub(crate) is_uncaptured: bool,
    /// The label that it was made with, if play had given it another.
    pub(crate) first_label: Option<Label>,
    pub(crate) at: Look,
}

#[derive(Default)]
pub(crate) struct Lost {
    by_id: HashMap<SaveId, Loss>,
    by_maker: HashMap<Maker, HashSet<SaveId>>,
    /// The levels that a load has taken down, and that the game has failed to build again.
    unbuilt: BTreeSet<Option<Scope>>,
    /// When the game has last unloaded objects of a level or an owner that stayed itself.
    unloaded_at: HashMap<Maker, Look>,
}

impl Lost {
    #[inline]
    pub(crate) fn get(&self, id: SaveId) -> Option<&Loss> {
        self.by_id.get(&id)
    }

    /// In the order of their ids.
    pub(crate) fn ids(&self) -> Vec<SaveId> {
        let mut ids = Vec::from_iter(self.by_id.keys().copied());
        ids.sort_unstable();
        ids
    }

    pub(crate) fn insert(&mut self, loss: Loss) {
        let id = loss.saveable.id();
        self.remove(id);
        self.by_maker.entry(Maker::of(&loss.saveable)).or_default().insert(id);
        self.by_id.insert(id, loss);
    }

    #[inline]
    pub(crate) fn remove(&mut self, id: SaveId) {
        if !self.by_id.is_empty() {
            self.remove_from_lists(id);
        }
    }

    fn remove_from_lists(&mut self, id: SaveId) {
        let Some(loss) = self.by_id.remove(&id) else { return };
        let maker = Maker::of(&loss.saveable);
        if let Some(ids) = self.by_maker.get_mut(&maker) {
            ids.remove(&id);
            if ids.is_empty() {
                self.by_maker.remove(&maker);
            }
        }
    }

    /// Forgets what a level or an owner had lost, now that it has gone or is made again.
    pub(crate) fn clear_of(&mut self, maker: &Maker) {
        self.unloaded_at.remove(maker);
        for id in self.by_maker.remove(maker).into_iter().flatten() {
            self.by_id.remove(&id);
        }
    }

    /// Notes that the game is taking a level or an owner apart. That matters only if it has losses.
    pub(crate) fn note_unloaded(&mut self, maker: Maker, at: Look) {
        if self.by_maker.contains_key(&maker) {
            self.unloaded_at.insert(maker, at);
        }
    }

    /// Whether its level or owner has been taken apart since a loss, and so may be built again
    /// with all that it had lost.
    pub(crate) fn was_unloaded_since(&self, loss: &Loss) -> bool {
        self.unloaded_at.get(&Maker::of(&loss.saveable)).is_some_and(|at| *at >= loss.at)
    }

    /// Forgets what the level in no scope has lost from a look on.
    pub(crate) fn clear_unscoped_from(&mut self, first: Look) {
        let ids = self.by_maker.get(&Maker::Level(None)).into_iter().flatten().copied();
        for id in Vec::from_iter(ids.filter(|id| self.by_id[id].at >= first)) {
            self.remove(id);
        }
    }

    /// Notes that the game may be about to build a level again, with all that it had lost.
    pub(crate) fn make_uncertain(&mut self, maker: &Maker) {
        for id in self.by_maker.get(maker).into_iter().flatten() {
            if let Some(loss) = self.by_id.get_mut(id) {
                loss.is_certain = false;
            }
        }
    }

    pub(crate) fn unbuilt(&self) -> &BTreeSet<Option<Scope>> {
        &self.unbuilt
    }

    pub(crate) fn set_unbuilt(&mut self, level: Option<&Scope>, is_unbuilt: bool) {
        if is_unbuilt {
            self.unbuilt.insert(level.cloned());
        } else {
            self.unbuilt.remove(&level.cloned());
        }
    }

    pub(crate) fn clear(&mut self) {
        *self = Self::default();
    }
}
