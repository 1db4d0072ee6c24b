//! The bridge into `pulse-bevy`'s saves. [`mova_interact::bridge`] has its logic.

use std::mem;

use bevy_app::{App, Plugin, PostUpdate};
use bevy_ecs::prelude::*;
use mova_interact::{Skipped, Snapshot, bridge};
use pulse_bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{BevyStage, Interactives, MovaSystems, MovaWorldExt, stage::look};

/// Puts every interactive into the saves of `PulsePlugin`. With the `avian` feature, it also saves
/// the velocities of saveable rigid bodies.
///
/// An [`Interactive`](crate::Interactive) that has the id of its `Saveable` is saved in that
/// entity's record, and comes and goes with its scope. The others are saved together.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_asset::AssetPlugin};
/// use mova_bevy::prelude::*;
/// use pulse_bevy::prelude::*;
///
/// # let mut app = App::new();
/// # app.add_plugins(AssetPlugin::default());
/// app.add_plugins((PulsePlugin::new(Slots::in_memory()), MovaPlugin::default(), MovaSavePlugin));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct MovaSavePlugin;

impl Plugin for MovaSavePlugin {
    fn build(&self, app: &mut App) {
        // `PlayBegan` can tell whether there is saved state only once Pulse has handed that over.
        let begin = MovaSystems::Begin.after(SaveSystems::Tick).run_if(not(is_loading));
        app.init_resource::<Interactives>()
            .init_resource::<Bridged>()
            .configure_sets(PostUpdate, begin)
            .configure_saves(|builder| {
                builder.part_adapter(Recorded).static_model::<Unrecorded>(bridge::KEY)
            });
        #[cfg(feature = "avian")]
        crate::velocity::register(app);
    }
}

/// Is there if the app has the [`MovaSavePlugin`].
#[derive(Resource, Default)]
pub(crate) struct Bridged;

/// A run condition: a load is under way that will change the interactives.
pub(crate) fn is_restoring(
    bridged: Option<Res<Bridged>>,
    progress: Option<Res<SaveProgress>>,
) -> bool {
    bridged.is_some() && is_loading(progress)
}

/// The interactives that Pulse has a record of.
struct Recorded;

impl PartAdapter for Recorded {
    type Host = Bevy;
    type Data = bridge::Entry;

    const AFTER_MODELS: bool = true;

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        let holders = bridge::holders(world.resource::<Interactives>());
        holders.filter(|&entity| world.get_entity(entity).is_ok()).for_each(visit);
    }

    fn save(&self, cx: &mut SaveContext<Bevy>) -> Result<Option<bridge::Entry>, ModelError> {
        Ok(bridge::save_entry(cx.world().resource::<Interactives>(), cx.id(), look(cx.world())))
    }

    fn load(
        &self,
        saved: Option<bridge::Entry>,
        cx: &mut LoadContext<Bevy>,
    ) -> Result<(), ModelError> {
        let Some(entry) = saved else { return Ok(()) };
        let (entity, id) = (cx.object(), cx.id());
        restore(cx, |stage| bridge::load_entry(stage, entity, id, entry));
        Ok(())
    }
}

/// All the others, under the class of the two calls, so that Pulse loads what those have saved.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Unrecorded(Snapshot);

impl SaveData for Unrecorded {
    const CLASS: &'static str = Snapshot::CLASS;
    const VERSION: u32 = Snapshot::VERSION;
}

impl SaveModel for Unrecorded {
    type Host = Bevy;

    // The game's own hooks come later, and find the interactives restored.
    const PRIORITY: i32 = i32::MAX;

    fn save(&mut self, cx: &mut SaveContext<Bevy>) -> ModelResult {
        self.0 = bridge::save_unrecorded(cx.world().resource::<Interactives>(), look(cx.world()));
        Ok(Step::Done)
    }

    fn before_load(&mut self, cx: &mut LoadContext<Bevy>) -> ModelResult {
        if cx.replaces_game() {
            bridge::begin_load(&mut cx.world_mut().mova());
        } else {
            bridge::begin_merge(&mut cx.world_mut().mova(), &mut self.0);
        }
        Ok(Step::Done)
    }

    fn load(&mut self, _: &mut LoadContext<Bevy>) -> ModelResult {
        Ok(Step::Done)
    }

    fn after_load(&mut self, cx: &mut LoadContext<Bevy>) -> ModelResult {
        restore(cx, |stage| bridge::finish_load(stage, mem::take(&mut self.0)));
        Ok(Step::Done)
    }
}

/// Runs `work`, and puts what it skipped in the load's report.
fn restore(cx: &mut LoadContext<Bevy>, work: impl FnOnce(&mut BevyStage<'_>) -> Vec<Skipped>) {
    let skipped = work(&mut cx.world_mut().mova());
    for piece in skipped {
        cx.report_problem(ProblemKind::Mismatch, piece.to_string());
    }
}
