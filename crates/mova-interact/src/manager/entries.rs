//! The part that holds the entry of a recorded actor.

use std::{fmt::Debug, hash::Hash, marker::PhantomData, mem, sync::atomic::Ordering::Relaxed};

use pulse_core::{Departed, Host, LoadContext, ModelError, PartAdapter, SaveContext};
use pulse_format::SaveId;

use super::{Engine, Object, World, last_known::LastKnown, report_skipped};
use crate::{
    Runtime, Skipped, Stage,
    control::with_runtime,
    snapshot::{ActorEntry, Entry},
};

pub(super) struct Entries<E> {
    last_known: LastKnown,
    engine: PhantomData<fn() -> E>,
}

impl<E> Entries<E> {
    pub(super) fn new() -> Self {
        Self { last_known: LastKnown::default(), engine: PhantomData }
    }
}

impl<E: Engine> PartAdapter for Entries<E> {
    type Host = E::Host;
    type Data = Entry;

    // A running group has the last word on the poses of its targets and of what it carries.
    const AFTER_MODELS: bool = true;

    // The end of a load resets the actors that it has brought no entry for.
    const LOADS_ALL_HOLDERS: bool = true;

    fn each_holder(&self, world: &World<E>, visit: &mut dyn FnMut(Object<E>)) {
        let Some(runtime) = E::runtime(world) else { return };
        for &node in runtime.records.nodes.values() {
            if E::Host::contains(world, node) {
                visit(node);
            }
        }
    }

    fn is_holder(&self, world: &World<E>, object: Object<E>) -> Option<bool> {
        let both = E::runtime(world).zip(E::Host::saveable(world, object));
        Some(both.is_some_and(|(runtime, saveable)| {
            runtime.records.nodes.get(&saveable.id()) == Some(&object)
        }))
    }

    fn save(&self, cx: &mut SaveContext<E::Host>) -> Result<Option<Entry>, ModelError> {
        let world = cx.world();
        let Some(runtime) = E::runtime(world) else { return Ok(None) };
        let entry = runtime.entry(cx.id(), |node| E::look(world, node));
        if let Some(entry) = &entry {
            runtime.note_record(cx.id(), entry);
        }
        Ok(entry.map(Entry))
    }

    fn load(&self, saved: Option<Entry>, cx: &mut LoadContext<E::Host>) -> Result<(), ModelError> {
        // The end of a load resets the actors that it has brought no entry for.
        let Some(Entry(mut entry)) = saved else { return Ok(()) };
        let node = cx.object();
        // A spawner makes its object anywhere, which says nothing of where that belongs.
        let is_placed = E::Host::saveable(cx.world(), node).is_some_and(|it| !it.needs_spawner());
        entry.follows_level = is_placed && cx.poses_follow_level();
        let id = cx.id();
        let skipped = with_runtime(&mut E::stage(cx.world_mut()), |runtime, stage| {
            runtime.load_entry(stage, node, id, entry)
        });
        report_skipped(cx, skipped);
        Ok(())
    }

    fn keep_up(&self, world: &mut World<E>, departed: &[Departed<E::Host>]) {
        if E::runtime(world).is_none() && !self.last_known.has_had_a_runtime() {
            return;
        }
        with_runtime(&mut E::stage(world), |runtime, stage| {
            runtime.records.in_use.store(true, Relaxed);
            runtime.record_newcomers(stage);
            self.last_known.follow(runtime, stage);
            for object in departed {
                runtime.note_departure(stage, object.id(), object.is_for_good());
            }
            runtime.watch_cargo(stage, true);
            runtime.signals.forget_recent();
        });
    }
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    /// Notes that the manager's record `id` holds this entry.
    fn note_record(&self, id: SaveId, entry: &ActorEntry) {
        self.records.in_use.store(true, Relaxed);
        let cargo = Vec::from_iter(entry.cargo());
        if cargo.is_empty() {
            self.records.cargo().remove(&id);
        } else {
            self.records.cargo().insert(id, cargo);
        }
    }

    fn load_entry(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        node: N,
        id: SaveId,
        mut entry: ActorEntry,
    ) -> Vec<Skipped> {
        self.records.in_use.store(true, Relaxed);
        self.living_actor(stage, id);
        self.stop_watching(stage, id);
        self.records.nodes.insert(id, node);
        self.note_record(id, &entry);
        if let Some(incoming) = &mut self.bridge.incoming {
            incoming.insert(id, entry);
            return Vec::new();
        }
        entry.leave_behind(&self.records.left_behind.remove(&id).unwrap_or_default());
        self.restore_one(stage, id, entry)
    }

    fn record_newcomers(&mut self, stage: &impl Stage<Node = N>) {
        for id in mem::take(&mut self.records.undecided) {
            if let Some(node) = self.actor(id).filter(|&node| stage.record_id(node) == Some(id)) {
                self.records.nodes.insert(id, node);
            }
        }
    }

    /// A tick visits only the actors that move, so it would never notice that an idle one has gone.
    fn note_departure(&mut self, stage: &mut impl Stage<Node = N>, id: SaveId, is_for_good: bool) {
        if self.living_actor(stage, id).is_some() {
            return;
        }
        self.yield_to_record(stage, id);
        if is_for_good {
            self.forget(stage, id);
            self.records.left_behind.remove(&id);
        }
    }
}
