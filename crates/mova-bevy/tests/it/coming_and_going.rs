//! Interactives, targets and riders that are despawned, and spawned again.

use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use mova_bevy::prelude::*;

use crate::game::{Game, REST};

#[test]
fn a_door_stays_saved_when_its_level_is_despawned() {
    let slots = Slots::in_memory();
    let mut before = Game::new();
    let old = before.door();
    before.press(old);
    before.run(50);
    before.save(&slots);
    before.world().despawn(old.actor);
    before.lift();
    before.run(1);
    before.save(&slots);

    let mut after = Game::new();
    let new = after.door();
    after.load(&slots);
    after.run(1);
    assert_eq!(after.interactives().state(new.actor, "Frame/Leaf"), Some("Open"));
}

#[test]
fn a_target_that_is_spawned_again_gets_its_pose_and_is_played() {
    let mut game = Game::new();
    let door = game.door();
    game.press(door);
    game.run(50);
    let open = game.transform(door.target);
    for _ in 0..2 {
        game.world().entity_mut(door.actor).despawn_related::<Children>();
        game.run(3);
        assert!(!game.has::<AwaitingPlay>(door.actor), "the target may be gone for good");
        let frame = game.part(door.actor, "Frame", Transform::IDENTITY);
        let leaf = game.part(frame, "Leaf", REST);
        game.run(1);
        assert_eq!(game.transform(leaf), open);
    }
    game.press(door);
    game.run(100);
    let leaf = game.interactives().targets(door.actor).next().unwrap();
    assert_eq!(game.transform(leaf), REST);
}

fn unloaded_halfway_up() -> Game {
    let mut game = Game::new();
    let lift = game.lift();
    let rider = game.cargo("cargo", 0.0);
    game.press(lift);
    game.run(50);
    game.world().despawn(lift.actor);
    game.world().despawn(rider);
    game.run(1);
    game
}

#[test]
fn a_rider_that_returns_first_rides_on_only_if_it_has_not_moved() {
    let far_away = Transform::from_xyz(50.0, 0.0, 0.0);
    for is_moved in [false, true] {
        let mut game = unloaded_halfway_up();
        let rider = game.cargo("cargo", 0.0);
        game.run(1);
        if is_moved {
            game.world().entity_mut(rider).insert(far_away);
        }
        game.lift();
        game.run(60);
        let top = Transform::from_xyz(0.0, 9.0, 0.0);
        assert_eq!(game.transform(rider), if is_moved { far_away } else { top });
    }
}

#[test]
fn a_rider_that_falls_while_the_scene_of_its_lift_loads_rides_on() {
    let mut game = unloaded_halfway_up();
    let rider = game.cargo("cargo", 0.0);
    let lift = game.lift();
    game.world().despawn(lift.target);
    game.run(2);
    game.world().entity_mut(rider).insert(Transform::from_xyz(0.0, 0.5, 0.0));
    game.run(2);
    game.part(lift.actor, "Part", Transform::IDENTITY);
    game.run(60);
    assert_eq!(game.transform(rider), Transform::from_xyz(0.0, 9.0, 0.0));
}
