//! The bridge into a Pulse manager's saves. [`mova_interact::bridge`] has its logic.

use std::mem;

use hecs::{Entity, World};
use mova_interact::{Skipped, Snapshot, bridge};
use pulse_hecs::Hecs;
use pulse_hecs::pulse_core::{
    LoadContext, ManagerBuilder, ModelError, ModelResult, PartAdapter, Plugin, ProblemKind,
    SaveContext, SaveData, SaveModel, Step,
};
use serde::{Deserialize, Serialize};

use crate::{Body, HecsStage, runtime, stage::look};

/// Puts every interactive, and every saveable entity's [`Body`], into a manager's saves.
///
/// An actor that begins play under the id of its `Saveable` is saved in that object's record, and
/// comes and goes with its scope. The others are saved together.
///
/// ```
/// use mova_hecs::MovaSavePlugin;
/// use pulse_hecs::prelude::*;
///
/// let manager = SaveManager::<Hecs>::builder().plugin(MovaSavePlugin).build()?;
/// # Ok::<(), SaveError>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct MovaSavePlugin;

impl Plugin<Hecs> for MovaSavePlugin {
    fn register(self, builder: ManagerBuilder<Hecs>) -> ManagerBuilder<Hecs> {
        builder.part::<Body>().part_adapter(Entries).static_model::<Unrecorded>(bridge::KEY)
    }
}

struct Entries;

impl PartAdapter for Entries {
    type Host = Hecs;
    type Data = bridge::Entry;

    const AFTER_MODELS: bool = true;

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        if let Some(runtime) = runtime(world) {
            bridge::holders(&runtime).filter(|&node| world.contains(node)).for_each(visit);
        }
    }

    fn save(&self, cx: &mut SaveContext<Hecs>) -> Result<Option<Self::Data>, ModelError> {
        let (world, id) = (cx.world(), cx.id());
        Ok(runtime(world).and_then(|all| bridge::save_entry(&all, id, |node| look(world, node))))
    }

    fn load(
        &self,
        entry: Option<Self::Data>,
        cx: &mut LoadContext<Hecs>,
    ) -> Result<(), ModelError> {
        if let Some(entry) = entry {
            let (node, id) = (cx.object(), cx.id());
            with_stage(cx, |stage| bridge::load_entry(stage, node, id, entry));
        }
        Ok(())
    }
}

/// Stored as the two calls store it, so that a game can move from those to a manager.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Unrecorded(Snapshot);

impl SaveData for Unrecorded {
    const CLASS: &'static str = Snapshot::CLASS;
    const VERSION: u32 = Snapshot::VERSION;
}

impl SaveModel for Unrecorded {
    type Host = Hecs;

    // Ahead of the game's own hooks, so that they find every interactive in place.
    const PRIORITY: i32 = i32::MAX;

    fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
        let world = cx.world();
        let saved = runtime(world).map(|all| bridge::save_unrecorded(&all, |n| look(world, n)));
        self.0 = saved.unwrap_or_default();
        Ok(Step::Done)
    }

    fn before_load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
        if cx.replaces_game() {
            bridge::begin_load(&mut HecsStage::new(cx.world_mut()));
        } else {
            bridge::begin_merge(&mut HecsStage::new(cx.world_mut()), &mut self.0);
        }
        Ok(Step::Done)
    }

    fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }

    fn after_load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
        with_stage(cx, |stage| bridge::finish_load(stage, mem::take(&mut self.0)));
        Ok(Step::Done)
    }
}

/// Runs `restore`, and reports what it skipped.
fn with_stage(cx: &mut LoadContext<Hecs>, restore: impl FnOnce(&mut HecsStage) -> Vec<Skipped>) {
    for skipped in restore(&mut HecsStage::new(cx.world_mut())) {
        cx.report_problem(ProblemKind::Mismatch, skipped.to_string());
    }
}
