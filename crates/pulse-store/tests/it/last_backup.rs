//! A backup that is the best that is left of its slot.

use std::fs;

use pulse_store::{KeepReason, Limits, StoreErrorKind};

use crate::fixture::{Folder, Progress, backup, game, kept, listed, number, read, save};
use crate::forge::make_too_new;

/// A folder in which save 1, the backup, is all that is left of slot `A`.
fn only_backup() -> Folder {
    let folder = Folder::saved_twice();
    fs::remove_file(folder.file("A.pulse")).unwrap();
    folder
}

#[test]
fn a_slot_with_only_its_backup_is_listed_as_missing() {
    let folder = only_backup();
    let slots = folder.slots();
    slots.write("B", &game(3)).unwrap();
    assert_eq!(listed(&slots), ["B", "A"]);
    let info = slots.info("a").unwrap().unwrap();
    assert_eq!(info.metadata().unwrap_err().kind(), StoreErrorKind::Missing);
    assert!(info.has_backup());
}

#[test]
fn continue_finds_a_slot_with_only_its_backup_until_a_later_save() {
    let folder = only_backup();
    let slots = folder.slots();
    let loaded = slots.read_or_recover(slots.latest().unwrap().unwrap()).unwrap().unwrap();
    assert_eq!(number(loaded.game()), 1);

    slots.write("B", &game(3)).unwrap();
    assert!(slots.read("B").unwrap().unwrap().metadata().sequence > Some(1));
    assert_eq!(slots.latest().unwrap().unwrap().as_str(), "B");
}

#[test]
fn a_slot_with_only_its_backup_holds_its_name_and_can_be_renamed_and_deleted() {
    let folder = only_backup();
    let slots = folder.slots();
    for number in [3, 4] {
        slots.write("B", &game(number)).unwrap();
        for name in ["A", "a"] {
            assert_eq!(slots.rename("B", name).unwrap_err().kind(), StoreErrorKind::AlreadyExists);
        }
    }
    slots.rename("A", "C").unwrap();
    assert_eq!((read(&slots, "C"), backup(&slots, "C")), (None, Some(1)));
    assert!(slots.delete("C").unwrap());
    assert_eq!(listed(&slots), ["B"]);
}

#[test]
fn a_backup_left_by_a_change_of_case_is_no_second_slot_and_does_not_outlive_a_delete() {
    let folder = Folder::saved_twice();
    // In two steps, because Wine ignores a rename that changes only the letter case.
    fs::rename(folder.file("A.pulse"), folder.file("moving")).unwrap();
    fs::rename(folder.file("moving"), folder.file("a.pulse")).unwrap();
    let slots = folder.slots();
    assert_eq!(listed(&slots), ["a"]);
    assert!(slots.delete("a").unwrap());
    assert_eq!(folder.files(), [".pulse-lock"]);
}

#[test]
fn a_game_that_takes_a_slot_with_only_its_backup_for_empty_does_not_destroy_it() {
    let folder = only_backup();
    let slots = folder.slots();
    assert_eq!(read(&slots, "A"), None);
    save(&slots, "A", 3..6);
    assert_eq!(kept(&slots, "A"), [(KeepReason::Playthrough, 1)]);
}

#[test]
fn a_backup_that_is_restored_to_its_missing_slot_leaves_no_kept_file() {
    let folder = only_backup();
    folder.slots().restore_backup("A").unwrap();
    assert_eq!(folder.files(), [".pulse-lock", "A.pulse", "A.pulse.bak"]);
}

#[test]
fn a_backup_that_this_build_cannot_read_is_kept_when_its_slot_is_lost() {
    let mut large = game(1);
    (0..200).for_each(|number| large.insert(&format!("{number}"), &Progress { number }).unwrap());
    for reason in [KeepReason::TooNew, KeepReason::OverLimit] {
        for missing in [false, true] {
            let folder = Folder::new();
            folder.slots().write("A", &large).unwrap();
            folder.continued().write("A", &game(2)).unwrap();
            match missing {
                true => fs::remove_file(folder.file("A.pulse")).unwrap(),
                false => drop(folder.edit("A.pulse", Vec::clear)),
            }
            if reason == KeepReason::TooNew {
                folder.edit("A.pulse.bak", make_too_new);
            }
            let intact = folder.bytes("A.pulse.bak");

            let slots = folder.slots().with_limits(Limits::default().with_max_bytes(500));
            (3..6).for_each(|number| drop(slots.write("A", &game(number)).unwrap()));
            let kept = slots.kept("A").unwrap();
            let file = kept.iter().find(|file| file.reason() == reason).unwrap();
            assert_eq!(folder.bytes(file.file_name()), intact);
        }
    }
}

#[test]
fn a_folder_in_the_place_of_a_backup_does_not_stop_a_save() {
    let folder = Folder::new();
    fs::create_dir_all(folder.file("A.pulse.bak")).unwrap();
    folder.slots().write("A", &game(1)).unwrap();
    assert_eq!(read(&folder.slots(), "A"), Some(1));
}
