//! The two calls and a manager on one slot, and a manager that lacks the plugin.

use mova_hecs::interact::DEFAULT_SLOT;
use mova_hecs::prelude::*;
use pulse_hecs::prelude::*;

use crate::level::{Level, REST, ajar, at, door};
use crate::manager::{build_cell, builder, cell};

fn without_the_plugin(slots: &Slots) -> SaveManager<Hecs> {
    SaveManager::builder().slots(slots.clone()).build().unwrap()
}

fn with_the_plugin(slots: &Slots) -> SaveManager<Hecs> {
    builder().slots(slots.clone()).build().unwrap()
}

/// A slot in which a manager has saved a door that is ajar, in the record of its object.
fn saved_by_a_manager() -> Slots {
    let slots = Slots::in_memory();
    let mut level = cell(REST, &door());
    level.press_and_wait(400);
    level.world.spawn((Saveable::named("player"), at(7.0, 0.0)));
    with_the_plugin(&slots).save_slot(&mut level.world, DEFAULT_SLOT).unwrap();
    slots
}

fn asks_for_the_plugin(report: &Report) -> bool {
    report.to_string().contains("add `MovaSavePlugin`")
}

#[test]
fn a_manager_without_the_plugin_keeps_what_the_two_calls_have_saved() {
    for clears_the_world in [false, true] {
        let mut level = ajar();
        let slots = level.save();
        if clears_the_world {
            level.world.clear();
        }
        let report = without_the_plugin(&slots).save_slot(&mut level.world, DEFAULT_SLOT).unwrap();
        assert_eq!(report.problems(), []);

        let mut level = Level::new(REST, &door());
        level.load(&slots);
        assert_eq!(level.pose(), ajar().pose());
    }
}

#[test]
fn the_first_save_says_what_to_add_if_nothing_saves_the_interactives() {
    let slots = Slots::in_memory();
    let save = |level: &mut Level| without_the_plugin(&slots).save_slot(&mut level.world, "a");
    assert!(asks_for_the_plugin(&save(&mut ajar()).unwrap()));
    assert!(!asks_for_the_plugin(&save(&mut Level::placed(REST)).unwrap()));

    let mut level = ajar();
    with_the_plugin(&slots).tick(&mut level.world);
    assert!(!asks_for_the_plugin(&save(&mut level).unwrap()), "another manager saves them");
}

#[test]
fn the_two_calls_load_what_a_manager_has_saved_in_records() {
    let mut level = Level::new(REST, &door());
    assert_eq!(level.load(&saved_by_a_manager()).restored(), 1);
    assert_eq!(level.pose(), ajar().pose());
}

#[test]
fn a_manager_loads_a_later_save_by_the_two_calls_and_all_that_it_saved_itself() {
    let slots = saved_by_a_manager();
    let mut later = Level::new(REST, &door());
    later.press_and_wait(700);
    save_interactive_game(&mut later.stage(), &slots, None).unwrap();

    // The cell is away during the load, so its door gets what its record holds.
    let mut level = Level::placed(REST);
    let player = level.world.spawn((Saveable::named("player"), Pose::IDENTITY));
    let mut manager = with_the_plugin(&slots);
    manager.load_slot(&mut level.world, DEFAULT_SLOT).unwrap();
    build_cell(&mut level, REST, &door());
    manager.enter_scope(&mut level.world, "cell");
    assert_eq!((level.pose(), level.pose_of(player)), (later.pose(), at(7.0, 0.0)));
}

#[test]
fn the_two_calls_keep_a_recorded_door_that_is_away_unless_they_have_begun_a_new_game() {
    for is_new_game in [false, true] {
        let slots = saved_by_a_manager();
        let mut level = Level::placed(REST);
        if is_new_game {
            level.stage().restore(Snapshot::default());
        } else {
            with_the_plugin(&slots).load_slot(&mut level.world, DEFAULT_SLOT).unwrap();
        }
        save_interactive_game(&mut level.stage(), &slots, None).unwrap();

        let mut level = cell(REST, &door());
        with_the_plugin(&slots).load_slot(&mut level.world, DEFAULT_SLOT).unwrap();
        assert_eq!(level.pose(), if is_new_game { REST } else { ajar().pose() });
    }
}
