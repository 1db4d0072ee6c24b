//! Characters on platforms. The conformance suite has the basics, for every engine.

use hecs::Entity;
use mova_hecs::prelude::*;

use crate::level::{Level, assert_near, at, id, lift, millis};

fn player_id() -> SaveId {
    SaveId::from_name("player")
}

fn spawn_player(level: &mut Level, pose: Pose) -> Entity {
    level.world.spawn((pose, Volume::new([0.5; 3]), Rider::new(player_id())))
}

/// A save of a lift that is halfway up, with the player on it at a height of five.
fn saved_halfway() -> Slots {
    let mut level = Level::new(Pose::IDENTITY, &lift());
    spawn_player(&mut level, at(0.5, 1.0));
    level.press_and_wait(1000);
    level.save()
}

#[test]
fn a_player_under_its_own_gravity_rides_down_jumps_and_lands_on_the_lift_again() {
    let mut level = Level::new(at(0.0, 8.0), &lift());
    let player = spawn_player(&mut level, at(0.0, 9.0));
    level.press_and_wait(0);
    let (mut speed, mut frames_in_the_air) = (0.0, 0);
    for frame in 0..125 {
        let ground = level.pose().translation[1] + 1.0;
        let mut height = level.pose_of(player).translation[1];
        speed = if frame == 80 { 2.0 } else { speed - 30.0 * 0.016 };
        height = ground.max(height + speed * 0.016);
        if height == ground {
            speed = 0.0;
        } else {
            assert!(frame >= 80, "the lift has left the player behind in frame {frame}");
            frames_in_the_air += 1;
        }
        level.world.insert_one(player, at(0.0, height)).unwrap();
        level.wait(16);
    }
    assert!(frames_in_the_air > 10);
    assert_near(level.pose_of(player), at(0.0, 1.0));
}

#[test]
fn a_rider_may_stand_on_cargo_hover_or_have_another_up() {
    let mut level = Level::new(Pose::IDENTITY, &lift());
    level.add_crate("crate", at(0.0, 1.0), true);
    let mut spawn = |pose, rider: fn(Rider) -> Rider| {
        level.world.spawn((pose, Volume::new([0.1; 3]), rider(Rider::new(SaveId::random()))))
    };
    let riders = [
        spawn(at(0.0, 1.6), |rider| rider),
        spawn(at(0.8, 0.9), |rider| rider.with_reach(0.4)),
        spawn(at(1.1, 0.0), |rider| rider.with_up([1.0, 0.0, 0.0])),
        spawn(at(-0.8, 0.9), |rider| rider),
    ];
    level.press_and_wait(2000);
    assert_eq!(riders.map(|it| level.pose_of(it).translation[1]), [9.6, 8.9, 8.0, 0.9]);
}

#[test]
fn a_rider_that_spawns_after_the_load_is_put_on_the_lift_where_that_is_by_then() {
    let mut level = Level::new(Pose::IDENTITY, &lift());
    level.load(&saved_halfway());
    level.wait(500);
    let saved_again = level.save();
    level.load(&saved_again);
    level.wait(500);
    let player = spawn_player(&mut level, at(30.0, 1.0));
    level.wait(16);
    assert_near(level.pose_of(player), at(0.5, 9.0));
}

#[test]
fn a_rider_does_not_fall_while_its_lift_loads_and_is_let_go_if_that_never_ends() {
    for (frames, expected) in [(3, at(0.5, 5.0)), (60, at(0.5, -4.0))] {
        let mut level = Level::placed(Pose::IDENTITY);
        let player = spawn_player(&mut level, at(30.0, 1.0));
        level.load(&saved_halfway());
        level.stage().expect_play(id());
        for _ in 0..frames {
            level.wait(100);
            level.world.get::<&mut Pose>(player).unwrap().translation[1] -= 1.0;
        }
        level.begin(&lift());
        assert!((level.pose_of(player).translation[1] - expected.translation[1]).abs() < 2.5);
        assert_eq!(level.pose_of(player) == at(0.5, 5.0), frames == 3);
    }
}

#[test]
fn a_player_who_has_ridden_to_another_level_is_not_put_back() {
    let mut level = Level::placed(Pose::IDENTITY);
    let player = spawn_player(&mut level, at(30.0, 1.0));
    level.load(&saved_halfway());
    level.stage().tick(millis(16));
    level.begin(&lift());
    level.wait(16);
    assert_eq!(level.pose_of(player), at(30.0, 1.0));
}
