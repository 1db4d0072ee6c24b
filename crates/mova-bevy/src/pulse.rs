//! The bridge into `pulse-bevy`'s saves. [`mova_interact::manager`] has its logic.

use std::ops::Deref;

use bevy_app::{App, Plugin, PostUpdate};
use bevy_ecs::prelude::*;
use mova_interact::{Pose, Runtime, Stage, manager};
use pulse_bevy::prelude::*;

use crate::{Interactives, MovaSystems, MovaWorldExt, stage};

/// Puts every interactive into the saves of `PulsePlugin`. With the `avian` feature, it also saves
/// the velocities of saveable rigid bodies, and gives avian their loaded poses.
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
            .configure_saves(manager::register::<OnBevy>);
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

struct OnBevy;

impl manager::Engine for OnBevy {
    type Host = Bevy;

    fn stage(world: &mut World) -> impl Stage<Node = Entity> {
        world.mova()
    }

    fn runtime(world: &World) -> Option<impl Deref<Target = Runtime<Entity>>> {
        world.get_resource::<Interactives>().map(Deref::deref)
    }

    fn look(world: &World, node: Entity) -> Option<(Pose, bool)> {
        stage::look(world, node)
    }
}
