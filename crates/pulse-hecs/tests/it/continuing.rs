//! What the Continue button loads, and what it tells the player.

use std::path::Path;
use std::time::Duration;

use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::{ConflictPolicy, StoreError, StoreErrorKind};

use crate::player::{Run, damage, kinds_of_problem};

fn passed_over(finished: &Finished) -> Vec<StoreErrorKind> {
    finished.passed_over().iter().map(StoreError::kind).collect()
}

fn seven_autosaves_and_damage(folder: &Path) {
    let mut run = Run::in_folder(folder);
    for gold in 1..=7 {
        run.save(gold, Save::autosave("Auto", 3));
    }
    damage(folder.join("Auto1.pulse"));
}

#[test]
fn it_takes_the_newest_sound_autosave() {
    let folder = tempfile::tempdir().unwrap();
    seven_autosaves_and_damage(folder.path());

    let mut run = Run::in_folder(&folder);
    let finished = run.load(Load::latest());
    assert_eq!(run.gold(), 6);
    assert_eq!(passed_over(&finished), [StoreErrorKind::Damaged]);
    assert_eq!(kinds_of_problem(&finished), [ProblemKind::PassedOver]);
}

#[test]
fn strict_loads_let_the_game_ask_first() {
    let folder = tempfile::tempdir().unwrap();
    seven_autosaves_and_damage(folder.path());

    let mut run = Run::with(Slots::open(&folder).unwrap(), SaveManager::builder().strict_loads());
    for load in [Load::latest(), Load::slot("Auto1")] {
        let error = run.load(load).into_result().unwrap_err();
        assert_eq!(error.kind(), SaveErrorKind::Store(StoreErrorKind::Damaged));
        assert_eq!(run.gold(), 0);
    }
    run.load(Load::latest().or_recover()).into_result().unwrap();
    assert_eq!(run.gold(), 6);
}

#[test]
fn it_says_when_only_a_backup_is_left() {
    let folder = tempfile::tempdir().unwrap();
    let mut run = Run::in_folder(&folder);
    run.save(1, Save::slot("Slot1"));
    run.save(2, Save::slot("Slot1"));
    std::fs::remove_file(folder.path().join("Slot1.pulse")).unwrap();

    let finished = run.load(Load::latest());
    assert_eq!(run.gold(), 1);
    assert_eq!(passed_over(&finished), [StoreErrorKind::Missing]);
    assert_eq!(kinds_of_problem(&finished), [ProblemKind::Recovered]);
}

/// A header of format version 999, with its checksum.
fn from_a_later_release() -> Vec<u8> {
    let mut file = b"\x89PULSE\r\n".to_vec();
    file.extend(999u32.to_le_bytes());
    file.extend(48u32.to_le_bytes());
    file.extend(48u64.to_le_bytes());
    file.extend(0x6031_f9a7_70d7_ef14u64.to_le_bytes());
    file.resize(48, 0);
    file
}

#[test]
fn it_tells_of_a_save_from_a_later_release() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Beta.pulse"), from_a_later_release()).unwrap();
    let mut run = Run::in_folder(&folder);
    let error = run.load(Load::latest()).into_result().unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Store(StoreErrorKind::TooNew));

    run.save(5, Save::slot("Old"));
    let finished = run.load(Load::latest());
    assert_eq!(finished.report().slot(), Some("Old"));
    assert_eq!(passed_over(&finished), [StoreErrorKind::TooNew]);
}

#[test]
fn it_passes_over_a_save_of_one_object() {
    let slots = Slots::in_memory();
    let mut run = Run::on(slots.clone());
    let horse = Saveable::named("horse");
    let id = horse.id();
    run.world.spawn((horse, Pose::IDENTITY));
    run.save(900, Save::slot("Slot1"));
    run.save(900, Save::slot("Stable").only(id));

    let mut run = Run::on(slots);
    assert_eq!(kinds_of_problem(&run.load(Load::latest())), []);
    assert_eq!(run.gold(), 900);
}

fn copy_saves(from: &Path, to: &Path) {
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().extension().is_some_and(|extension| extension == "pulse") {
            std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// The desk has saved more often, and the laptop has been played longer. Both end up in `desk`.
fn play_on_two_devices(desk: &Path) {
    let laptop = tempfile::tempdir().unwrap();
    let mut at_desk = Run::in_folder(desk);
    at_desk.save(1, Save::slot("Slot1"));
    copy_saves(desk, laptop.path());
    at_desk.manager.add_play_time(Duration::from_secs(60));
    for gold in 10..15 {
        at_desk.save(gold, Save::slot("Slot1"));
    }

    let mut on_laptop = Run::on(Slots::open(&laptop).unwrap().with_device_name("Laptop"));
    on_laptop.load(Load::latest()).into_result().unwrap();
    on_laptop.manager.add_play_time(Duration::from_secs(3600));
    on_laptop.save(500, Save::slot("Slot1"));
    let renamed = desk.join("Slot1 (conflicted copy).pulse");
    std::fs::copy(laptop.path().join("Slot1.pulse"), renamed).unwrap();
}

#[test]
fn of_two_devices_it_takes_the_longer_play_and_keeps_the_other() {
    let folder = tempfile::tempdir().unwrap();
    play_on_two_devices(folder.path());

    let mut run = Run::in_folder(&folder);
    let finished = run.load(Load::latest());
    assert_eq!(run.gold(), 500);
    assert_eq!(kinds_of_problem(&finished), [ProblemKind::Conflict]);
    assert_eq!(finished.conflicts()[0].sides()[0].device_name(), "Laptop");

    for gold in 501..504 {
        run.save(gold, Save::slot("Slot1"));
    }
    assert!(run.slots.conflicts().unwrap().is_empty());
    assert!(run.gold_in_files("Slot1").contains(&14));
}

#[test]
fn a_game_can_have_the_player_choose_a_device() {
    let folder = tempfile::tempdir().unwrap();
    play_on_two_devices(folder.path());

    let mut run = Run::on(Slots::open(&folder).unwrap().with_conflict_policy(ConflictPolicy::Ask));
    let error = run.load(Load::latest()).into_result().unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Store(StoreErrorKind::Conflict));

    let conflicts = run.slots.conflicts().unwrap();
    let own = conflicts[0].sides().iter().find(|side| side.is_this_device()).unwrap();
    run.slots.resolve(own).unwrap();
    assert_eq!(kinds_of_problem(&run.load(Load::latest())), []);
    assert_eq!(run.gold(), 14);
}
