//! The plugin and its systems.

use bevy_app::{App, Plugin, PostUpdate};
use bevy_asset::{AssetApp, AssetServer};
use bevy_camera::visibility::VisibilitySystems;
use bevy_ecs::{
    prelude::*,
    schedule::{InternedScheduleLabel, ScheduleLabel},
};
use bevy_time::Time;
use bevy_transform::TransformSystems;
use mova_interact::DefinitionLimits;
use mova_interact::Mova;

use crate::{
    DefinitionAsset, InteractiveEvent, Interactives, MovaWorldExt,
    asset::DefinitionLoader,
    interactive::{begin_awaiting, reload_changed},
    targets,
};

/// Plays every [`Interactive`](crate::Interactive) by the app's `Time`, so pausing `Time<Virtual>`
/// pauses them.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_asset::AssetPlugin, bevy_time::TimePlugin};
/// # use mova_bevy::prelude::*;
/// App::new().add_plugins((TimePlugin, AssetPlugin::default(), MovaPlugin::new(FixedUpdate)));
/// ```
///
/// # Panics
///
/// If it is added before `AssetPlugin`, which is one of Bevy's `DefaultPlugins`.
#[derive(Clone, Debug)]
pub struct MovaPlugin {
    schedule: InternedScheduleLabel,
    limits: DefinitionLimits,
}

impl MovaPlugin {
    /// Runs [`MovaSystems::Tick`] in `schedule`. The default is `PostUpdate`.
    pub fn new(schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern(), limits: DefinitionLimits::default() }
    }

    /// Sets the limits under which `.mova.ron` files are read.
    #[must_use]
    pub fn with_limits(self, limits: DefinitionLimits) -> Self {
        Self { limits, ..self }
    }
}

impl Default for MovaPlugin {
    fn default() -> Self {
        Self::new(PostUpdate)
    }
}

/// The systems of [`MovaPlugin`]. They run in this order, before transforms and visibility are
/// propagated.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MovaSystems {
    /// Begins play for the interactives that have become ready. It is always in `PostUpdate`, so
    /// that none is drawn without its saved state, even while the game is paused.
    Begin,
    /// Moves the running groups on, and sends their [`InteractiveEvent`]s.
    Tick,
}

impl Plugin for MovaPlugin {
    fn build(&self, app: &mut App) {
        assert!(
            app.world().contains_resource::<AssetServer>(),
            "`MovaPlugin` loads definitions as assets; add `DefaultPlugins` or `AssetPlugin` first"
        );
        let order = (MovaSystems::Begin, MovaSystems::Tick)
            .chain()
            .before(TransformSystems::Propagate)
            .before(VisibilitySystems::VisibilityPropagate);
        app.init_asset::<DefinitionAsset>()
            .register_asset_loader(DefinitionLoader { limits: self.limits })
            .init_resource::<Interactives>()
            .add_message::<InteractiveEvent>()
            .configure_sets(PostUpdate, order)
            // Outside the set, which may rest for longer than a message lasts.
            .add_systems(PostUpdate, reload_changed.before(MovaSystems::Begin))
            .add_systems(
                PostUpdate,
                (targets::find_again, begin_awaiting).chain().in_set(MovaSystems::Begin),
            )
            .add_systems(self.schedule, tick.in_set(MovaSystems::Tick));
        #[cfg(feature = "pulse")]
        app.configure_sets(
            self.schedule,
            MovaSystems::Tick.run_if(not(crate::pulse::is_restoring)),
        );
    }
}

fn tick(world: &mut World) {
    let Some(delta) = world.get_resource::<Time>().map(Time::delta) else { return };
    let events = world.mova().tick(delta);
    for event in events.into_iter().map(InteractiveEvent::new) {
        world.write_message(event.clone());
        world.trigger(event);
        world.flush();
    }
}
