//! `pulse-demo run`.

use std::fs;

use serde_json::Value;

use crate::program::{Saves, assert_same};

/// Plays each stretch in a process of its own, and compares the end with that of one process.
#[track_caller]
fn check_split(level: &str, stretches: &[u64]) {
    let (saves, total) = (Saves::new(), stretches.iter().sum::<u64>());
    let mut printed = String::new();
    for (number, ticks) in stretches.iter().enumerate() {
        let load = if number == 0 { "" } else { "--from-slot Slot1" };
        printed = saves.run(&format!("{level} --ticks {ticks} {load} --to-slot Slot1"));
    }
    let whole = saves.run(&format!("{level} --ticks {total}"));
    assert_same(&printed, &whole, &format!("{level}, split as {stretches:?}"));
}

fn objects(json: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(json).unwrap()["objects"].as_array().unwrap().clone()
}

#[test]
fn two_processes_print_the_same_bytes_as_one() {
    for stretches in [[137, 163], [0, 300], [300, 0], [0, 0], [1, 1]] {
        check_split("--seed 1", &stretches);
    }
}

#[test]
fn a_split_may_fall_where_a_cell_streams_or_the_lift_starts() {
    // The quarry comes at 9 and goes at 112, the forest at 129 and 232. The lift runs from 109 to 168.
    for tick in [9, 109, 112, 129, 168, 232] {
        for first in [tick - 1, tick] {
            check_split("--seed 2 --objects 8", &[first, 400 - first]);
        }
    }
}

#[test]
fn a_game_may_be_split_many_times_in_a_row() {
    check_split("--seed 3 --objects 8", &[108, 1, 0, 0, 1, 1, 1, 16, 1, 60, 3, 40, 17, 100, 500]);
    let mut dice = fastrand::Rng::with_seed(4);
    for seed in [0, dice.u64(..), u64::MAX] {
        let stretches = Vec::from_iter((0..8).map(|_| dice.u64(..250)));
        check_split(&format!("--seed {seed} --objects 12"), &stretches);
    }
}

#[test]
fn any_number_of_objects_is_built_and_saved() {
    let count = |options: &str| {
        let all = objects(&Saves::new().run(&format!("--seed 1 --ticks 0 {options}")));
        all.iter().filter(|it| it.get("villager").or(it.get("chest")).is_some()).count()
    };
    assert_eq!(count(""), 200);
    for number in [0, 1, 5000] {
        assert_eq!(count(&format!("--objects {number}")), number);
        check_split(&format!("--seed 1 --objects {number}"), &[12, 8]);
    }
}

#[test]
fn objects_are_printed_in_id_order_and_follow_the_seed() {
    let saves = Saves::new();
    let printed = objects(&saves.run("--seed 1 --ticks 137"));
    assert!(printed.is_sorted_by(|a, b| a["id"].as_str() < b["id"].as_str()));
    assert_ne!(printed, objects(&saves.run("--seed 2 --ticks 137")));
}

#[test]
fn a_missing_slot_is_an_error() {
    let error = Saves::new().fail(1, "--seed 1 --ticks 5 --from-slot Nowhere");
    assert!(error.contains("no slot") && error.contains("Nowhere"), "{error}");
}

#[test]
fn a_damaged_slot_is_an_error_though_it_has_a_backup() {
    let saves = Saves::new();
    saves.run("--seed 1 --ticks 5 --to-slot Slot1");
    saves.run("--seed 1 --ticks 5 --from-slot Slot1 --to-slot Slot1");
    let mut bytes = fs::read(saves.path("Slot1.pulse")).unwrap();
    bytes.truncate(bytes.len() / 2);
    fs::write(saves.path("Slot1.pulse"), &bytes).unwrap();

    let error = saves.fail(1, "--seed 1 --ticks 5 --from-slot Slot1 --to-slot Slot1");
    assert!(error.contains("Slot1") && error.contains("damaged"), "{error}");
    assert_eq!(fs::read(saves.path("Slot1.pulse")).unwrap(), bytes);
}

#[test]
fn another_programs_file_is_an_error() {
    let saves = Saves::new();
    fs::write(saves.path("Notes.pulse"), "Buy apples, bread and wool at the market.").unwrap();
    let error = saves.fail(1, "--seed 1 --ticks 5 --from-slot Notes");
    assert!(error.contains("not a Pulse"), "{error}");
}

#[test]
fn a_slot_that_cannot_be_written_is_an_error() {
    let saves = Saves::new();
    fs::create_dir_all(saves.path("Slot1.pulse/in the way")).unwrap();
    let error = saves.fail(1, "--seed 1 --ticks 5 --to-slot Slot1");
    assert!(error.contains("Slot1"), "{error}");
}

#[test]
fn a_wrong_call_names_the_option() {
    assert!(Saves::new().fail(2, "--seed 1").contains("--ticks"));
    assert!(Saves::new().fail(2, "--seed 1 --ticks 1 --objects many").contains("--objects"));
}
