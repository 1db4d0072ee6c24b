//! What the runtime knows of a save manager's records.
//!
//! An actor whose [`Stage::record_id`] is its own id is *recorded*: its entry is saved in the
//! manager's record of it, and so comes and goes with that record.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    hash::Hash,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    sync::{Mutex, MutexGuard, PoisonError},
};

use pulse_format::SaveId;

use crate::{Pose, Runtime, Stage, actor::Actor};

#[derive(Debug)]
pub(crate) struct Records<N> {
    /// The recorded actors, in play or not.
    pub(crate) nodes: BTreeMap<SaveId, N>,
    /// The actors that began play with no record id since the manager last looked. A game may add
    /// the `Saveable` just after `begin_play`.
    pub(crate) undecided: BTreeSet<SaveId>,
    /// Whether a manager saves this runtime. A game can have records and still use the two calls.
    pub(crate) in_use: AtomicBool,
    /// The objects that each record says are carried. A save notes them, and can only read the world.
    cargo: Mutex<BTreeMap<SaveId, Vec<SaveId>>>,
    /// For an actor that has left the world, the objects whose ride is over. Its record was taken
    /// while it held them, and must not pull them back from wherever they have gone since.
    pub(crate) left_behind: BTreeMap<SaveId, Vec<SaveId>>,
}

impl<N> Default for Records<N> {
    fn default() -> Self {
        Self {
            nodes: BTreeMap::new(),
            undecided: BTreeSet::new(),
            in_use: AtomicBool::new(false),
            cargo: Mutex::default(),
            left_behind: BTreeMap::new(),
        }
    }
}

impl<N: Copy> Records<N> {
    pub(crate) fn is_in_use(&self) -> bool {
        self.in_use.load(Relaxed)
    }

    fn keeps(&self, id: SaveId) -> Option<N> {
        self.nodes.get(&id).copied().filter(|_| self.is_in_use())
    }

    pub(crate) fn cargo(&self) -> MutexGuard<'_, BTreeMap<SaveId, Vec<SaveId>>> {
        self.cargo.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn admit(&mut self, id: SaveId, node: N, is_recorded: bool) {
        if is_recorded {
            self.nodes.insert(id, node);
        } else {
            self.nodes.remove(&id);
            self.undecided.insert(id);
        }
    }

    pub(crate) fn retire(&mut self, actor: &Actor<N>, look: impl Fn(N) -> Option<(Pose, bool)>) {
        self.undecided.remove(&actor.id);
        self.left_behind.remove(&actor.id);
        self.left_behind.extend(self.left_by(actor, &look));
        if look(actor.node).is_none() {
            self.cargo().remove(&actor.id);
        }
    }

    pub(crate) fn forget(&mut self, id: SaveId) {
        self.nodes.remove(&id);
        self.cargo().remove(&id);
    }

    /// The addition to [`left_behind`](Self::left_behind) that `actor` calls for, if any.
    pub(crate) fn left_by(
        &self,
        actor: &Actor<N>,
        look: impl Fn(N) -> Option<(Pose, bool)>,
    ) -> Option<(SaveId, Vec<SaveId>)> {
        self.keeps(actor.id).filter(|_| look(actor.node).is_none())?;
        let mut objects = self.cargo().get(&actor.id)?.clone();
        for went_along in actor.carries.iter().filter(|carry| carry.node.and_then(&look).is_none())
        {
            objects.retain(|object| *object != went_along.object);
        }
        (!objects.is_empty()).then_some((actor.id, objects))
    }
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    /// Once a recorded actor is despawned, whether its state is kept is for the manager to say.
    pub(crate) fn yield_to_record(&mut self, stage: &impl Stage<Node = N>, id: SaveId) {
        if self.records.keeps(id).is_some_and(|node| stage.pose(node).is_none()) {
            self.records.nodes.remove(&id);
            self.waiting.remove(&id);
        }
    }
}
