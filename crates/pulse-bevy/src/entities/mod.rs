//! What an entity gets with no code of the game's: an id, and the saving of Bevy's own components.

mod clones;
mod disabled;
mod hierarchy;
mod names;
mod population;
mod saved_components;
mod scenes;
mod spawned;

use bevy_app::App;
use bevy_ecs::{
    entity_disabling::Disabled, prelude::*, query::Allow, schedule::ScheduleConfigs,
    system::ScheduleSystem,
};
use pulse_core::ManagerBuilder;

use crate::{Bevy, InnerSaveable, Loaded, is_loading, saveable::resolve_waiting};

pub(crate) use clones::clone_saveable;
pub(crate) use hierarchy::ancestors;
pub(crate) use population::Arrivals;
pub(crate) use saved_components::SavedComponents;
pub use scenes::SaveableScene;
pub(crate) use scenes::{check_scenery_again, identify_pieces_of};
pub use spawned::SpawnedSaveable;

/// These come before all that the game registers, so that its own parts are loaded over them.
pub(crate) fn add_built_ins(builder: ManagerBuilder<Bevy>) -> ManagerBuilder<Bevy> {
    builder
        .part_adapter(names::NamePart)
        .part_adapter(disabled::DisabledPart)
        .part_adapter(population::PopulationPart)
        .batch_spawner(spawned::KIND, |world, batch| Ok(spawned::spawn_all(world, batch)))
}

pub(crate) fn register(app: &mut App) {
    app.register_type::<InnerSaveable>()
        .register_type::<SaveableScene>()
        .register_type::<SpawnedSaveable>()
        .init_resource::<Arrivals>()
        .init_resource::<SavedComponents>()
        .init_resource::<scenes::Unchecked>()
        .add_observer(|_: On<Loaded>, mut commands: Commands| commands.queue(check_scenery_again));
}

/// The systems that have to run before the manager looks at the world.
pub(crate) fn identify() -> ScheduleConfigs<ScheduleSystem> {
    (
        spawned::identify_waiting,
        resolve_waiting,
        // A load sets scopes and parents in different frames, so they need not agree until it ends.
        spawned::follow_parents.run_if(has_any::<SpawnedSaveable>).run_if(not(is_loading)),
        population::count_arrivals,
        scenes::identify_pieces.run_if(has_any::<SaveableScene>),
        names::note_first_names,
    )
        .chain()
}

fn has_any<T: Component>(holders: Query<(), (With<T>, Allow<Disabled>)>) -> bool {
    !holders.is_empty()
}
