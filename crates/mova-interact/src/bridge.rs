//! The engine-neutral half of putting interactives into a save manager's file. A game does not need
//! this module: it uses the plugin of its engine's crate.
//!
//! An actor whose [`Stage::record_id`] is its own id is saved as an [`Entry`] in the manager's record
//! of it, and so comes and goes with that record. All others share one [`Snapshot`].
//!
//! | When the manager | A bridge calls |
//! | --- | --- |
//! | saves objects | [`holders`], then [`save_entry`] for each |
//! | saves the game | [`save_unrecorded`] |
//! | is about to replace the game with a save | [`begin_load`] |
//! | is about to merge a save in | [`begin_merge`] |
//! | has given an object its pose and parent, in a load or later | [`load_entry`] |
//! | has applied all of a save, or merged one in | [`finish_load`] |
//!
//! A manager saves from a world that it can only read, so the calls that save take no [`Stage`]. They
//! take `look`, which gives a node's pose and visibility, or `None` if the node is gone.

use std::{
    collections::BTreeMap,
    fmt::Debug,
    hash::Hash,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    sync::{Mutex, MutexGuard, PoisonError},
};

use pulse_format::{SaveData, SaveId};
use serde::{Deserialize, Serialize};

use crate::{
    Pose, Runtime, Skipped, Snapshot, Stage, actor::Actor, control::with_runtime,
    snapshot::ActorEntry,
};

/// The key of the [`Snapshot`] in a save. The two calls use it too.
pub const KEY: &str = "mova.interactives";

/// The saved state of one interactive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "mova.Entry", version = 1)]
#[serde(transparent)]
pub struct Entry(ActorEntry);

/// The nodes that may have an [`Entry`]. Some may have been despawned.
pub fn holders<N: Copy>(runtime: &Runtime<N>) -> impl Iterator<Item = N> {
    runtime.records.nodes.values().copied()
}

/// The entry for the record `id`, also if it is still waiting for its actor to begin play.
pub fn save_entry<N: Copy + Eq + Hash + Debug>(
    runtime: &Runtime<N>,
    id: SaveId,
    look: impl Fn(N) -> Option<(Pose, bool)>,
) -> Option<Entry> {
    runtime.records.in_use.store(true, Relaxed);
    runtime.entry(id, look).inspect(|entry| runtime.records.note_riders(id, entry)).map(Entry)
}

/// All that belongs in no record.
pub fn save_unrecorded<N: Copy + Eq + Hash + Debug>(
    runtime: &Runtime<N>,
    look: impl Fn(N) -> Option<(Pose, bool)>,
) -> Snapshot {
    let records = &runtime.records;
    let mut snapshot = runtime.snapshot(&look, |id| !records.nodes.contains_key(id));
    snapshot.left_behind = records.left_behind.clone();
    // An actor that is back has a new entry, which knows better.
    snapshot.left_behind.retain(|id, _| records.nodes.get(id).copied().and_then(&look).is_none());
    // No tick may have run since a carrier was despawned.
    let ids = Vec::from_iter(records.riders().keys().copied());
    let carriers = ids.into_iter().filter_map(|id| runtime.actors.get(&runtime.actor(id)?));
    snapshot.left_behind.extend(carriers.filter_map(|actor| records.left_by(actor, &look)));
    snapshot
}

/// Stops every group and lets go of every object, so that nothing moves what the manager puts back.
pub fn begin_load(stage: &mut impl Stage) {
    with_runtime(stage, |runtime, stage| {
        runtime.records.incoming = Some(BTreeMap::new());
        runtime.records.riders().clear();
        for (_, node) in runtime.actors().collect::<Vec<_>>() {
            runtime.halt(stage, node);
        }
    });
}

/// Takes from `unrecorded` what the entries of a merge need to know before they are loaded.
pub fn begin_merge(stage: &mut impl Stage, unrecorded: &mut Snapshot) {
    stage.runtime_mut().records.left_behind.append(&mut unrecorded.left_behind);
}

/// Gives `node` the entry from its record `id`, and returns what no longer fits.
///
/// During a load the entry is held until [`finish_load`], so that all actors resume on one tick
/// however many the load takes.
pub fn load_entry<S: Stage>(
    stage: &mut S,
    node: S::Node,
    id: SaveId,
    Entry(mut entry): Entry,
) -> Vec<Skipped> {
    with_runtime(stage, |runtime, stage| {
        *runtime.records.in_use.get_mut() = true;
        runtime.living_actor(stage, id);
        runtime.records.nodes.insert(id, node);
        runtime.records.note_riders(id, &entry);
        if let Some(incoming) = &mut runtime.records.incoming {
            incoming.insert(id, entry);
            return Vec::new();
        }
        entry.leave_behind(runtime.records.left_behind.remove(&id));
        runtime.restore_one(stage, id, entry)
    })
}

/// Restores `unrecorded` and the entries since [`begin_load`], and returns what no longer fits.
///
/// An actor that is in neither goes back to how it was placed. Without [`begin_load`] this is a merge,
/// which leaves such an actor alone.
pub fn finish_load(stage: &mut impl Stage, mut unrecorded: Snapshot) -> Vec<Skipped> {
    with_runtime(stage, |runtime, stage| {
        let Some(incoming) = runtime.records.incoming.take() else {
            let entries = unrecorded.actors.into_iter();
            return entries.flat_map(|(id, entry)| runtime.restore_one(stage, id, entry)).collect();
        };
        for (id, mut entry) in incoming {
            entry.leave_behind(unrecorded.left_behind.remove(&id));
            unrecorded.actors.insert(id, entry);
        }
        runtime.restore(stage, unrecorded).skipped().to_vec()
    })
}

/// What the runtime knows of a manager's records.
#[derive(Debug)]
pub(crate) struct Records<N> {
    /// The actors whose entry belongs in a record, in play or not.
    pub(crate) nodes: BTreeMap<SaveId, N>,
    /// Whether a bridge has been called. A game can have records and still use the two calls.
    in_use: AtomicBool,
    /// The entries of a load that is under way.
    incoming: Option<BTreeMap<SaveId, ActorEntry>>,
    /// The objects that each record says are carried. A save notes them, and can only read the world.
    riders: Mutex<BTreeMap<SaveId, Vec<SaveId>>>,
    /// For an actor that has left the world, the objects that did not leave with it. Its record was
    /// taken while it held them, and must not pull them back from wherever they have gone since.
    pub(crate) left_behind: BTreeMap<SaveId, Vec<SaveId>>,
}

impl<N> Default for Records<N> {
    fn default() -> Self {
        let (nodes, in_use, incoming, riders, left_behind) = Default::default();
        Self { nodes, in_use, incoming, riders, left_behind }
    }
}

impl<N: Copy> Records<N> {
    fn keeps(&self, id: SaveId) -> Option<N> {
        self.nodes.get(&id).copied().filter(|_| self.in_use.load(Relaxed))
    }

    fn riders(&self) -> MutexGuard<'_, BTreeMap<SaveId, Vec<SaveId>>> {
        self.riders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note_riders(&self, id: SaveId, entry: &ActorEntry) {
        match Vec::from_iter(entry.carried_objects.iter().map(|carried| carried.object)) {
            objects if objects.is_empty() => self.riders().remove(&id),
            objects => self.riders().insert(id, objects),
        };
    }

    pub(crate) fn retire(&mut self, actor: &Actor<N>, look: impl Fn(N) -> Option<(Pose, bool)>) {
        self.left_behind.remove(&actor.id);
        self.left_behind.extend(self.left_by(actor, &look));
        if look(actor.node).is_none() {
            self.riders().remove(&actor.id);
        }
    }

    /// The addition to [`left_behind`](Self::left_behind) that `actor` calls for, if any.
    fn left_by(
        &self,
        actor: &Actor<N>,
        look: impl Fn(N) -> Option<(Pose, bool)>,
    ) -> Option<(SaveId, Vec<SaveId>)> {
        self.keeps(actor.id).filter(|_| look(actor.node).is_none())?;
        let mut objects = self.riders().get(&actor.id)?.clone();
        for went_along in actor.carries.iter().filter(|carry| carry.node.and_then(&look).is_none())
        {
            objects.retain(|object| *object != went_along.object);
        }
        (!objects.is_empty()).then_some((actor.id, objects))
    }
}

impl ActorEntry {
    fn leave_behind(&mut self, objects: Option<Vec<SaveId>>) {
        if let Some(objects) = objects {
            self.carried_objects.retain(|carried| !objects.contains(&carried.object));
        }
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

    /// The actor in play under `id`. One that turns out to be despawned is retired.
    fn living_actor(&mut self, stage: &mut impl Stage<Node = N>, id: SaveId) -> Option<N> {
        if let Some(gone) = self.actor(id).filter(|&node| stage.pose(node).is_none()) {
            self.retire(stage, gone);
        }
        self.actor(id)
    }

    fn restore_one(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        id: SaveId,
        entry: ActorEntry,
    ) -> Vec<Skipped> {
        let Some(node) = self.living_actor(stage, id) else {
            self.waiting.insert(id, entry);
            return Vec::new();
        };
        self.halt(stage, node);
        let skipped = self.actors.get_mut(&node).map(|actor| {
            actor.rewind(stage);
            entry.apply(stage, actor)
        });
        self.changed(stage, node);
        skipped.unwrap_or_default()
    }

    fn halt(&mut self, stage: &mut impl Stage<Node = N>, node: N) {
        if let Some(actor) = self.actors.get_mut(&node) {
            actor.running.clear();
            self.holds.release_all(stage, actor);
            self.index(node);
        }
    }
}
