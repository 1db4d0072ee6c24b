//! A backup that is the best that is left of its slot.

use std::fs;

use pulse_store::StoreErrorKind;

use crate::fixture::{Folder, backup, game, listed, number, read};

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
    assert_eq!(slots.read("B").unwrap().unwrap().metadata().sequence, Some(2));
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
    fs::rename(folder.file("A.pulse"), folder.file("a.pulse")).unwrap();
    let slots = folder.slots();
    assert_eq!(listed(&slots), ["a"]);
    assert!(slots.delete("a").unwrap());
    assert_eq!(folder.files(), [".pulse-lock"]);
}
