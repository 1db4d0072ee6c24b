//! One test for each field of an actor's entry: the fault that the field prevents shows when it is
//! blanked, and not otherwise.

use mova_hecs::prelude::*;
use serde_json::{Value, json};

use crate::level::{Level, REST, at, door, lift};

/// `goes_right` is given a slot with the save of `level`, first whole, then without `field`.
#[track_caller]
fn check(field: &str, level: &mut Level, goes_right: impl Fn(&Slots) -> bool) {
    assert!(goes_right(&level.save()), "the fault shows although `{field}` was saved");

    let mut save = serde_json::to_value(level.stage().snapshot()).unwrap();
    for entry in save["actors"].as_object_mut().unwrap().values_mut() {
        assert_eq!(entry.as_object().unwrap().len(), 11);
        entry[field] = match entry[field] {
            _ if field == "presses" => json!({ "used": false, "cool_down": 0, "refused": [] }),
            Value::Array(_) => json!([]),
            _ => json!({}),
        };
    }
    let mut carrier = Level::placed(REST);
    carrier.stage().restore(serde_json::from_value(save).unwrap());
    assert!(!goes_right(&carrier.save()), "the fault does not show without `{field}`");
}

fn loaded(pose: Pose, definition: &Definition, slots: &Slots) -> Level {
    let mut level = Level::new(pose, definition);
    level.load(slots);
    level
}

fn door_after(millis: u64) -> Level {
    let mut level = Level::new(REST, &door());
    level.press_and_wait(millis);
    level
}

#[test]
fn components_keep_things_from_going_back_to_how_they_were_placed() {
    let open = door_after(1000).pose();
    check("components", &mut door_after(1000), |slots| loaded(REST, &door(), slots).pose() == open);
    check("components", &mut door_after(1000), |slots| loaded(REST, &door(), slots).is_lit());
}

#[test]
fn current_states_keep_logic_and_picture_in_agreement() {
    check("current_states", &mut door_after(1000), |slots| {
        loaded(REST, &door(), slots).state().as_deref() == Some("Open")
    });
}

#[test]
fn cycle_indices_keep_the_next_press_from_opening_an_open_door() {
    check("cycle_indices", &mut door_after(1000), |slots| {
        loaded(REST, &door(), slots).press_and_wait(200) == ["creak"]
    });
}

#[test]
fn cycle_groups_keep_a_step_from_a_patch_from_opening_an_open_door() {
    let groups = ["Unlock", "Open", "Close"];
    let all =
        groups.into_iter().fold(Definition::builder(), |all, it| all.group(it, Group::once()));
    let patched = all.cycle("Use", groups).build().unwrap();
    check("cycle_groups", &mut door_after(1000), |slots| {
        let mut level = loaded(REST, &patched, slots);
        let actor = level.actor;
        level.stage().runtime().next_group(actor, "Use") == Some("Close")
    });
}

#[test]
fn initial_states_keep_open_from_becoming_the_new_rest() {
    let open = door_after(1000).pose();
    check("initial_states", &mut door_after(1000), |slots| {
        // Another save system has put the leaf back before play begins.
        let mut level = loaded(open, &door(), slots);
        level.press_and_wait(1000);
        level.pose() == REST
    });
}

#[test]
fn running_groups_keep_the_fan_turning() {
    let fan = presets::fan("Part", [0.0, 100.0, 0.0], 1.0).build().unwrap();
    let mut before = Level::new(REST, &fan);
    before.wait(3000);
    check("running_groups", &mut before, |slots| {
        let mut level = loaded(REST, &fan, slots);
        let pose = level.pose();
        level.wait(100);
        level.pose() != pose
    });
}

#[test]
fn running_group_times_keep_a_half_open_door_from_starting_over() {
    check("running_group_times", &mut door_after(500), |slots| {
        let mut level = loaded(REST, &door(), slots);
        level.wait(100);
        level.pose() == door_after(600).pose()
    });
}

#[test]
fn a_group_that_has_lost_its_spin_keeps_its_time() {
    let spin = Action::spin("Part", [0.0, 90.0, 0.0]);
    let definition = (Definition::builder().target("Part").target("Lamp"))
        .group("Run", Group::once().with(spin).with(Action::show("Lamp")))
        .group("Halt", Group::once().with(Action::go_to("Part", ZERO)));
    let definition = definition.build().unwrap();
    let mut before = Level::new(REST, &definition);
    before.play("Run");
    before.wait(5000);
    before.play("Halt");
    let mut level = loaded(REST, &definition, &before.save());
    assert_eq!(level.stage().snapshot(), before.stage().snapshot());
}

#[test]
fn carried_objects_keep_the_crate_from_falling_through_the_lift() {
    let mut before = Level::new(Pose::IDENTITY, &lift());
    before.add_crate("cargo", at(0.0, 1.0), true);
    before.press_and_wait(1000);
    check("carried_objects", &mut before, |slots| {
        let mut level = Level::new(Pose::IDENTITY, &lift());
        // Its physics is off, as another save system would have found it mid-ride.
        let cargo = level.add_crate("cargo", at(0.0, 5.0), false);
        level.load(slots);
        level.wait(1000);
        level.pose_of(cargo) == at(0.0, 9.0) && level.is_simulating(cargo)
    });
}

#[test]
fn a_thousand_rounds_of_open_save_load_and_close_end_at_the_exact_rest_pose() {
    let door = door();
    let mut level = Level::new(REST, &door);
    for round in 0..1000 {
        level.press_and_wait(round * 7 % 1300);
        level = loaded(level.pose(), &door, &level.save());
        level.press_and_wait(1000);
    }
    assert_eq!((level.pose(), level.state().as_deref()), (REST, Some(ZERO)));
}

#[test]
fn saving_and_loading_a_thousand_times_changes_nothing() {
    let mut level = Level::new(Pose::IDENTITY, &lift());
    let cargo = level.add_crate("cargo", REST, true);
    level.press_and_wait(777);
    let first = (level.stage().snapshot(), level.pose(), level.pose_of(cargo));
    for _ in 0..1000 {
        let slots = level.save();
        level.load(&slots);
    }
    assert_eq!((level.stage().snapshot(), level.pose(), level.pose_of(cargo)), first);
}

#[test]
fn returns_keep_a_timed_door_from_staying_open() {
    let timed = crate::pressing::timed_door().build().unwrap();
    let mut level = Level::new(Pose::IDENTITY, &timed);
    level.press_and_wait(2000);
    check("returns", &mut level, |slots| {
        let mut level = loaded(Pose::IDENTITY, &timed, slots);
        level.wait(3000);
        level.pose() == Pose::IDENTITY
    });
}

#[test]
fn speeds_keep_a_slowed_door_slow() {
    let mut level = door_after(0);
    let actor = level.actor;
    level.stage().set_speed(actor, "Open", 0.5).unwrap();
    check("speeds", &mut level, |slots| loaded(REST, &door(), slots).wait(1500).is_empty());
}

#[test]
fn presses_keep_a_locked_door_locked() {
    let mut level = Level::new(REST, &door());
    let actor = level.actor;
    level.stage().set_locked(actor, true).unwrap();
    check("presses", &mut level, |slots| {
        let mut level = loaded(REST, &door(), slots);
        level.press_and_wait(1000);
        level.pose() == REST
    });
}
