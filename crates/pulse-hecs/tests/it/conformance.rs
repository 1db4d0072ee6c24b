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

struct HecsRig<const KEEPS_JOURNAL: bool, const TRACKS_CHANGES: bool = false>;

impl<const KEEPS_JOURNAL: bool, const TRACKS_CHANGES: bool> Rig
    for HecsRig<KEEPS_JOURNAL, TRACKS_CHANGES>
{
    type Host = Hecs;
    type Count = Count;
    type Gold = Gold;
    type Link = Link;

    fn world() -> World {
        let mut world = World::new();
        if KEEPS_JOURNAL {
            pulse_hecs::keep_journal(&mut world);
        }
        if TRACKS_CHANGES {
            pulse_hecs::track_changes(&mut world);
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
        if TRACKS_CHANGES {
            pulse_hecs::note(world, object);
        }
    }
}

pulse_core::conformance_tests!(HecsRig<false>, Count, Gold, Link: Entity);

#[test]
fn random_play_with_a_journal_never_differs_from_a_simple_reference() {
    oracle::random_play_never_differs_from_a_simple_reference::<HecsRig<true>>();
}

#[test]
fn random_play_that_tracks_changes_never_differs_from_a_simple_reference() {
    oracle::random_play_never_differs_from_a_simple_reference::<HecsRig<true, true>>();
}

#[test]
fn a_game_that_depends_on_order_goes_on_as_it_would_have() {
    pulse_core::conformance::order::a_game_that_depends_on_order_goes_on_as_it_would_have::<
        HecsRig<false>,
    >();
}
