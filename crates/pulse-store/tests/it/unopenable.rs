//! Files that cannot be opened, for a while or for good, and may well be sound.

use std::io::ErrorKind;
use std::path::Path;

use pulse_store::{FolderStorage, KeepReason, Slots, StoreErrorKind};

use crate::fixture::{backup, game, number, put, read};
use crate::simulated_disk::{Op, SimulatedDisk};

const SLOT: &str = "/saves/A.pulse";

/// Slots that have written saves 1 to `last` to slot `A`.
fn saved(last: u32) -> (SimulatedDisk, Slots) {
    let disk = SimulatedDisk::default();
    let slots = Slots::new(FolderStorage::open_on(disk.clone(), Path::new("/saves")).unwrap());
    (1..=last).for_each(|number| drop(slots.write("A", &game(number)).unwrap()));
    (disk, slots)
}

/// The sound saves that are set aside once every file opens and later saves have filled the slot.
fn kept_after_more_saves(disk: &SimulatedDisk, slots: &Slots) -> Vec<u32> {
    disk.release_files();
    (7..10).for_each(|number| drop(slots.write("A", &game(number)).unwrap()));
    let kept = slots.kept("A").unwrap();
    kept.iter().filter_map(|file| slots.read_kept(file).ok()?).map(|game| number(&game)).collect()
}

#[test]
fn a_slot_that_stops_opening_is_set_aside_and_saved_to() {
    let (disk, slots) = saved(2);
    disk.hold_file(SLOT);
    slots.write("A", &game(3)).unwrap();
    assert_eq!((backup(&slots, "A"), read(&slots, "A")), (Some(1), Some(3)));
    assert_eq!(kept_after_more_saves(&disk, &slots), [2]);
}

#[test]
fn a_slot_that_can_be_neither_opened_nor_linked_is_not_overwritten() {
    let (disk, slots) = saved(2);
    disk.hold_file(SLOT);
    disk.fail(|op, _| (op == Op::Link).then_some(ErrorKind::Unsupported));
    assert_eq!(slots.write("A", &game(3)).unwrap_err().kind(), StoreErrorKind::Io);
    disk.release_files();
    assert_eq!((read(&slots, "A"), backup(&slots, "A")), (Some(2), Some(1)));
}

#[test]
fn a_failed_final_sync_is_reported_and_not_taken_for_a_slot_that_does_not_open() {
    let (disk, slots) = saved(2);
    disk.fail(|op, _| (op == Op::SyncFolder).then_some(ErrorKind::Other));
    assert_eq!(slots.write("A", &game(3)).unwrap_err().kind(), StoreErrorKind::Io);
    assert_eq!((read(&slots, "A"), backup(&slots, "A")), (Some(3), Some(2)));
}

#[test]
fn keeping_the_backup_that_stood_in_leaves_the_slot_that_was_passed_over_protected() {
    let (disk, slots) = saved(2);
    disk.hold_file(SLOT);
    assert_eq!(number(slots.read_or_recover("A").unwrap().unwrap().game()), 1);
    slots.keep("A", KeepReason::Migrated).unwrap();
    assert_eq!(kept_after_more_saves(&disk, &slots), [1, 2]);
}

#[test]
fn a_slot_that_stops_opening_between_its_load_and_keep_is_still_kept() {
    let (disk, slots) = saved(2);
    assert_eq!(read(&slots, "A"), Some(2));
    disk.hold_file(SLOT);
    slots.keep("A", KeepReason::Migrated).unwrap();
    assert!(kept_after_more_saves(&disk, &slots).contains(&2));
}

#[test]
fn a_game_that_starts_afresh_because_a_slot_did_not_open_does_not_destroy_it() {
    let looks: [fn(&Slots) -> bool; 5] = [
        |slots| slots.read("A").is_err(),
        |slots| slots.read_or_recover("A").is_err(),
        |slots| slots.latest().unwrap().is_none(),
        |slots| slots.list().unwrap()[0].metadata().is_err(),
        |slots| slots.info("A").unwrap().unwrap().metadata().is_err(),
    ];
    for (index, finds_no_save) in looks.into_iter().enumerate() {
        let (disk, slots) = saved(1);
        disk.hold_file(SLOT);
        assert!(finds_no_save(&slots));
        assert_eq!(kept_after_more_saves(&disk, &slots), [1], "look {index}");
    }
}

#[test]
fn a_slot_that_was_not_read_because_the_folder_did_not_open_is_not_lost() {
    let (disk, slots) = saved(2);
    disk.fail(|op, _| (op == Op::List).then_some(ErrorKind::PermissionDenied));
    slots.read_or_recover("A").unwrap_err();
    disk.fail(|_, _| None);
    assert_eq!(kept_after_more_saves(&disk, &slots), [2]);
}

#[test]
fn the_backup_of_a_damaged_slot_is_not_lost_because_it_did_not_open() {
    let looks: [fn(&Slots) -> bool; 2] =
        [|slots| slots.read_or_recover("A").is_err(), |slots| slots.latest().unwrap().is_none()];
    for finds_no_save in looks {
        let (disk, slots) = saved(2);
        let storage = FolderStorage::open_on(disk.clone(), Path::new("/saves")).unwrap();
        put(&storage, "A.pulse", b"");
        disk.hold_file("/saves/A.pulse.bak");
        assert!(finds_no_save(&slots));
        assert_eq!(kept_after_more_saves(&disk, &slots), [1]);
    }
}

#[test]
fn a_write_to_another_slot_does_not_have_one_that_did_not_open_set_aside() {
    let (disk, slots) = saved(2);
    disk.hold_file(SLOT);
    slots.write("B", &game(3)).unwrap();
    assert_eq!(kept_after_more_saves(&disk, &slots), []);
}
