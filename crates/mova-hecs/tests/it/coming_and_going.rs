use mova_hecs::prelude::*;

use crate::level::{Level, REST, ajar, at, door, id, lift, spawn_actor};

#[test]
fn the_entry_of_an_actor_that_has_not_spawned_rides_on_through_saves() {
    let mut before = ajar();
    let mut elsewhere = Level::placed(REST);
    let report = elsewhere.load(&before.save());
    assert_eq!((report.restored(), report.total(), report.missing()), (0, 1, &[id()][..]));
    elsewhere.wait(5000);

    let mut level = Level::placed(REST);
    level.load(&elsewhere.save());
    assert_eq!(level.begin(&door()), Began::Restored(Vec::new()));
    assert_eq!(level.stage().snapshot(), before.stage().snapshot());
    assert_eq!(level.stage().runtime().waiting().len(), 0);
}

#[test]
fn nothing_of_one_save_outlives_the_load_of_another() {
    let slots = ajar().save();
    let mut level = Level::placed(REST);
    level.load(&slots);
    level.load(&Level::placed(REST).save());
    assert_eq!(level.begin(&door()), Began::Placed);
}

#[test]
fn an_actor_that_the_save_lacks_goes_back_to_how_it_was_placed() {
    let mut level = ajar();
    level.stage().restore(Snapshot::default());
    assert_eq!((level.pose(), level.is_lit(), level.running().len()), (REST, false, 0));
    assert_eq!(level.stage().snapshot(), Level::new(REST, &door()).stage().snapshot());
}

#[test]
fn a_fan_saved_at_a_standstill_does_not_start_by_itself() {
    let fan = presets::fan("Part", [0.0, 100.0, 0.0], 1.0).build().unwrap();
    let mut before = Level::new(REST, &fan);
    before.press_and_wait(1000);
    let mut level = Level::placed(REST);
    level.load(&before.save());
    level.begin(&fan);
    assert!(level.running().is_empty());
}

#[test]
fn a_lift_that_unloads_mid_ride_comes_back_with_its_crate() {
    let mut level = Level::new(Pose::IDENTITY, &lift());
    let cargo = level.add_crate("cargo", at(0.0, 1.0), true);
    level.press_and_wait(1000);
    despawn_recursive(&mut level.world, level.actor);
    despawn_recursive(&mut level.world, cargo);
    level.wait(5000);

    [level.actor, level.part, level.lamp] = spawn_actor(&mut level.world, Pose::IDENTITY);
    let cargo = level.add_crate("cargo", at(0.0, 1.0), true);
    level.begin(&lift());
    assert_eq!((level.pose_of(cargo), level.is_carried(cargo)), (at(0.0, 5.0), true));
}

#[test]
fn an_actor_out_of_play_stands_still_and_is_saved_until_it_is_forgotten() {
    let mut level = ajar();
    let (actor, pose) = (level.actor, level.pose());
    assert!(level.stage().end_play(actor));
    level.wait(5000);
    assert_eq!((level.pose(), level.stage().snapshot().ids().len()), (pose, 1));
    assert!(level.stage().forget(id()));
    assert_eq!(level.stage().snapshot(), Snapshot::default());
}

#[test]
fn a_changed_definition_takes_effect_without_moving_the_rest_pose() {
    let mut level = ajar();
    let shut = Group::once().with(Action::go_to("Part", ZERO));
    level.begin(&Definition::builder().target("Part").group("Shut", shut).build().unwrap());
    level.play("Shut");
    assert_eq!(level.pose(), REST);
}

#[test]
fn an_actor_that_is_out_of_play_during_a_new_game_returns_as_it_was_placed() {
    let mut level = ajar();
    let actor = level.actor;
    level.stage().end_play(actor);
    level.stage().restore(Snapshot::default());
    assert_eq!(level.begin(&door()), Began::Placed);
    assert_eq!(level.stage().snapshot(), Level::new(REST, &door()).stage().snapshot());
}
