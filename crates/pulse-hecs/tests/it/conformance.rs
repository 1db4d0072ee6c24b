//! The checks that every host must pass.

use hecs::{Entity, World};
use pulse_core::conformance::{Rig, oracle};
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize, SaveData)]
#[save(class = "rig.Count")]
struct Count(u32);

#[derive(Clone)]
struct Gold(u32);

#[derive(Clone, Serialize, Deserialize, SaveData)]
#[save(class = "rig.Link")]
struct Link(Entity);

struct HecsRig<const KEEPS_JOURNAL: bool>;

impl<const KEEPS_JOURNAL: bool> Rig for HecsRig<KEEPS_JOURNAL> {
    type Host = Hecs;
    type Count = Count;
    type Gold = Gold;
    type Link = Link;

    fn world() -> World {
        let mut world = World::new();
        if KEEPS_JOURNAL {
            pulse_hecs::keep_journal(&mut world);
        }
        world
    }

    fn spawn(world: &mut World, saveable: Option<Saveable>) -> Entity {
        let entity = match saveable {
            Some(saveable) => world.spawn((saveable, Pose::IDENTITY)),
            None => world.spawn((Pose::IDENTITY,)),
        };
        pulse_hecs::note(world, entity);
        entity
    }

    fn position(world: &World, object: Entity) -> f32 {
        world.get::<&Pose>(object).unwrap().translation[0]
    }

    fn set_position(world: &mut World, object: Entity, position: f32) {
        world.get::<&mut Pose>(object).unwrap().translation[0] = position;
    }
}

pulse_core::conformance_tests!(HecsRig<false>, Count, Gold, Link: Entity);

#[test]
fn random_play_with_a_journal_never_differs_from_a_simple_reference() {
    oracle::random_play_never_differs_from_a_simple_reference::<HecsRig<true>>();
}
