//! The checks that every host must pass, on the world of an app that has the plugin.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use pulse_bevy::prelude::*;
use pulse_core::conformance::Rig;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Serialize, Deserialize, SaveData)]
#[component(immutable)]
#[save(class = "rig.Count")]
struct Count(u32);

#[derive(Component, Clone)]
#[component(storage = "SparseSet")]
struct Gold(u32);

#[derive(Component, Clone, Serialize, Deserialize, SaveData)]
#[save(class = "rig.Link")]
struct Link(Entity);

struct BevyRig;

impl Rig for BevyRig {
    type Host = Bevy;
    type Count = Count;
    type Gold = Gold;
    type Link = Link;

    fn world() -> World {
        let mut app = App::new();
        app.add_plugins(PulsePlugin::new(Slots::in_memory()));
        std::mem::take(app.world_mut())
    }

    fn spawn(world: &mut World, saveable: Option<pulse_core::Saveable>) -> Entity {
        match saveable {
            Some(saveable) => world.spawn((Saveable::from(saveable), Transform::IDENTITY)).id(),
            None => world.spawn(Transform::IDENTITY).id(),
        }
    }

    fn position(world: &World, object: Entity) -> f32 {
        world.get::<Transform>(object).unwrap().translation.x
    }

    fn set_position(world: &mut World, object: Entity, position: f32) {
        world.get_mut::<Transform>(object).unwrap().translation.x = position;
    }
}

pulse_core::conformance_tests!(BevyRig, Count, Gold, Link: Entity);

#[test]
fn a_game_that_depends_on_order_goes_on_as_it_would_have() {
    pulse_core::conformance::order::a_game_that_depends_on_order_goes_on_as_it_would_have::<BevyRig>(
    );
}
