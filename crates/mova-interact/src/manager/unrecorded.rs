//! The static model that holds the actors with no record, and that begins and ends a load.

use std::{collections::BTreeMap, fmt::Debug, hash::Hash, marker::PhantomData, mem};

use pulse_core::{LoadContext, ModelResult, SaveContext, SaveModel, Step};
use pulse_format::SaveData;
use serde::{Deserialize, Serialize};

use super::{Engine, report_skipped};
use crate::{
    Pose, Runtime, Skipped, Snapshot, Stage, control::with_runtime, signals::Signals, stage::look,
};

/// It is stored as the two calls store a snapshot, so that each loads what the other has saved.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub(super) struct Unrecorded<E> {
    snapshot: Snapshot,
    #[serde(skip)]
    engine: PhantomData<fn() -> E>,
}

impl<E> Default for Unrecorded<E> {
    fn default() -> Self {
        Self { snapshot: Snapshot::default(), engine: PhantomData }
    }
}

impl<E: Engine> SaveData for Unrecorded<E> {
    const CLASS: &'static str = Snapshot::CLASS;
    const VERSION: u32 = Snapshot::VERSION;
}

impl<E: Engine> SaveModel for Unrecorded<E> {
    type Host = E::Host;

    // The game's own hooks come later, and so find every interactive restored.
    const PRIORITY: i32 = i32::MAX;

    fn save(&mut self, cx: &mut SaveContext<E::Host>) -> ModelResult {
        let world = cx.world();
        self.snapshot = Snapshot::default();
        if let Some(runtime) = E::runtime(world) {
            self.snapshot = runtime.unrecorded(|node| E::look(world, node));
            runtime.bridge.copies.update(&self.snapshot);
        }
        Ok(Step::Done)
    }

    fn before_load(&mut self, cx: &mut LoadContext<E::Host>) -> ModelResult {
        let replaces_game = cx.replaces_game();
        with_runtime(&mut E::stage(cx.world_mut()), |runtime, stage| {
            if replaces_game {
                runtime.begin_load(stage);
            } else {
                // The entries of a merge are applied as they come, and need this by then.
                runtime.records.left_behind.append(&mut self.snapshot.left_behind);
            }
        });
        Ok(Step::Done)
    }

    fn load(&mut self, _: &mut LoadContext<E::Host>) -> ModelResult {
        Ok(Step::Done)
    }

    fn after_load(&mut self, cx: &mut LoadContext<E::Host>) -> ModelResult {
        let replaces_game = cx.replaces_game();
        let mut snapshot = mem::take(&mut self.snapshot);
        for entry in snapshot.actors.values_mut() {
            entry.follows_level = cx.poses_follow_level();
        }
        let skipped = with_runtime(&mut E::stage(cx.world_mut()), |runtime, stage| {
            runtime.finish_load(stage, snapshot, replaces_game)
        });
        report_skipped(cx, skipped);
        Ok(Step::Done)
    }
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    /// All that belongs in no record.
    pub(super) fn unrecorded(&self, look: impl Fn(N) -> Option<(Pose, bool)>) -> Snapshot {
        let records = &self.records;
        let mut snapshot = self.snapshot(&look, |id| !records.nodes.contains_key(id));
        snapshot.left_behind = records.left_behind.clone();
        // An actor that is back has a new entry, which knows better.
        snapshot
            .left_behind
            .retain(|id, _| records.nodes.get(id).copied().and_then(&look).is_none());
        // No tick may have run since a carrier was despawned.
        let ids = Vec::from_iter(records.cargo().keys().copied());
        let carriers = ids.into_iter().filter_map(|id| self.actors.get(&self.actor(id)?));
        snapshot.left_behind.extend(carriers.filter_map(|actor| records.left_by(actor, &look)));
        snapshot
    }

    /// Stops every group and lets go of every object, so that nothing moves what the manager puts back.
    fn begin_load(&mut self, stage: &mut impl Stage<Node = N>) {
        self.bridge.incoming = Some(BTreeMap::new());
        self.records.cargo().clear();
        self.signals = Signals::default();
        self.riders.replace(BTreeMap::new());
        for (_, node) in Vec::from_iter(self.actors()) {
            self.halt(stage, node);
        }
    }

    /// Restores `save` and the entries that were held back, and returns what no longer fits. An actor
    /// that is in neither goes back to how it was placed, unless this is a merge.
    fn finish_load(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        mut save: Snapshot,
        replaces_game: bool,
    ) -> Vec<Skipped> {
        for (id, entry) in self.bridge.incoming.take().unwrap_or_default() {
            save.add_recorded(id, entry);
        }
        let mut skipped = Vec::new();
        if replaces_game {
            skipped.extend_from_slice(self.restore(stage, save).skipped());
        } else {
            for (id, entry) in save.actors {
                skipped.extend(self.restore_one(stage, id, entry));
            }
            self.add_saved_rides(save.interrupted_rides);
            self.signals.add_saved(save.signals);
        }
        self.bridge.copies.update(&self.unrecorded(look(stage)));
        skipped
    }
}
