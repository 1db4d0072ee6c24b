//! How much of the game a runtime knows, and who saves it.
//!
//! A runtime lives in its world, so clearing the world to change level drops it. The next one must
//! not pass its own few actors off as the whole game.

use std::{any::Any, collections::BTreeSet, fmt::Debug, hash::Hash};

use pulse_format::{SaveId, Subsystem, SubsystemUse};

use crate::{Runtime, Snapshot, in_save::KEY, snapshot::SavedSignal};

/// How a runtime came by what it knows.
#[derive(Debug)]
pub(crate) enum History {
    /// It began with its world, and has seen no load.
    New,
    /// It follows one that the game had saved, and lacks what that knew.
    Partial {
        /// The ids that must not come back from a save.
        forgotten: BTreeSet<SaveId>,
    },
    /// A load or a new game has replaced everything in it.
    Whole,
}

/// What lets a Pulse manager notice interactives that nothing saves, for an engine's crate to
/// register with [`subsystem!`](crate::subsystem!). `usage` finds the [`Runtime`] in the engine's
/// world, and gives its [`usage`](Runtime::usage).
pub const fn as_subsystem(usage: fn(&dyn Any) -> SubsystemUse) -> Subsystem {
    let advice = "the world has interactives, which this manager does not save; turn on Mova's \
                  feature `pulse` and add `MovaSavePlugin`, or call `save_interactive_game` first";
    Subsystem::new(KEY, usage, advice)
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    /// An empty runtime, for a world that has been cleared of one which [saved itself](Self::usage).
    ///
    /// Until a load or a new game, [`save_interactive_game`](crate::save_interactive_game) then keeps
    /// the slot's entries for the actors that this one has never seen.
    pub fn after_clearing() -> Self {
        let mut runtime = Self::new(History::Partial { forgotten: BTreeSet::new() });
        runtime.saves_itself = true;
        runtime
    }

    /// Whether the game has used the two calls or taken a snapshot, or else has interactives that no
    /// manager saves.
    pub fn usage(&self) -> SubsystemUse {
        let is_empty = self.nodes.is_empty() && self.waiting.is_empty();
        if self.saves_itself {
            SubsystemUse::SavesItself
        } else if is_empty || self.records.is_in_use() {
            SubsystemUse::Unused
        } else {
            SubsystemUse::Unsaved
        }
    }

    pub(crate) fn has_forgotten(&self, id: SaveId) -> bool {
        matches!(&self.history, History::Partial { forgotten } if forgotten.contains(&id))
    }

    pub(crate) fn forgotten(&self) -> BTreeSet<SaveId> {
        match &self.history {
            History::Partial { forgotten } => forgotten.clone(),
            _ => BTreeSet::new(),
        }
    }

    /// Takes over what an earlier runtime knew of the actors that this one has never seen.
    pub(crate) fn inherit(&mut self, mut earlier: Snapshot) {
        earlier.actors.retain(|id, _| self.actor(*id).is_none() && !self.has_forgotten(*id));
        // An actor that this runtime knows has had its signals, or they are on their way here.
        let is_known = |id| self.actor(id).is_some() || self.waiting.contains_key(&id);
        earlier.signals.retain(|signal| !is_known(signal.to) && !self.has_forgotten(signal.to));
        self.signals.add_saved(earlier.signals);
        earlier.interrupted_rides.retain(|_, carrier| !self.waiting.contains_key(carrier));
        self.add_saved_rides(earlier.interrupted_rides);
        for (id, entry) in earlier.actors {
            self.waiting.entry(id).or_insert(entry);
        }
    }
}

impl Snapshot {
    /// What [`Runtime::inherit`] does, for a save that has left its runtime behind.
    pub(crate) fn completed_from(mut self, earlier: Self, forgotten: &BTreeSet<SaveId>) -> Self {
        let mut signals = SavedSignal::not_among(earlier.signals, &self.signals);
        signals.retain(|it| !self.actors.contains_key(&it.to) && !forgotten.contains(&it.to));
        self.signals.extend(signals);
        for (object, carrier) in earlier.interrupted_rides {
            if !self.actors.contains_key(&carrier) {
                self.interrupted_rides.entry(object).or_insert(carrier);
            }
        }
        for (id, entry) in earlier.actors.into_iter().filter(|(id, _)| !forgotten.contains(id)) {
            self.actors.entry(id).or_insert(entry);
        }
        self
    }
}
