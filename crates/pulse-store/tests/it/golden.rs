//! The slots that lie directly in `tests/golden`. Its subfolders are read by `golden_folders.rs`.

use std::fs;

use pulse_store::{KeepReason, SaveGame, Slots};
use tempfile::TempDir;

/// Each name with its file, the last written first.
const SLOTS: [(&str, &str); 6] = [
    ("Slot1", "Slot1.pulse"),
    ("Act 2: 100%?", "Act 2%3A 100%25%3F.pulse"),
    ("a/b", "a%2Fb.pulse"),
    ("CON", "%43ON.pulse"),
    (".v1.2 ", "%2Ev1.2%20.pulse"),
    ("城🗝", "城%F0%9F%97%9D.pulse"),
];

/// Why each earlier save of `Slot1` was kept.
const KEPT: [(KeepReason, &str); 7] = [
    (KeepReason::Damaged, "Slot1.pulse.1.damaged"),
    (KeepReason::Foreign, "Slot1.pulse.2.foreign"),
    (KeepReason::TooNew, "Slot1.pulse.3.too-new"),
    (KeepReason::OverLimit, "Slot1.pulse.4.over-limit"),
    (KeepReason::Refused, "Slot1.pulse.5.refused"),
    (KeepReason::Migrated, "Slot1.pulse.6.migrated"),
    (KeepReason::Replaced, "Slot1.pulse.7.replaced"),
];

fn copy() -> (TempDir, Slots) {
    let folder = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden")).unwrap() {
        let entry = entry.unwrap();
        if entry.path().is_file() {
            fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
    }
    let slots = Slots::open(&folder).unwrap();
    (folder, slots)
}

fn label(game: Option<SaveGame>) -> String {
    game.unwrap().metadata().label.clone().unwrap()
}

#[test]
fn every_slot_is_listed_in_order_and_read_under_the_name_that_was_typed() {
    let (_folder, slots) = copy();
    let list = slots.list().unwrap();
    assert_eq!(Vec::from_iter(list.iter().map(|it| it.name().as_str())), SLOTS.map(|it| it.0));
    for (slot, (name, file)) in list.iter().zip(SLOTS) {
        assert_eq!(slot.name().file_name(), file);
        assert_eq!(label(slots.read(name).unwrap()), name);
    }
}

#[test]
fn the_backup_and_the_kept_files_are_found() {
    let (_folder, slots) = copy();
    assert_eq!(label(slots.read_backup("Slot1").unwrap()), "backup");
    let kept = slots.kept("Slot1").unwrap();
    assert_eq!(Vec::from_iter(kept.iter().map(|it| (it.reason(), it.file_name()))), KEPT);
    slots.restore_kept(&kept[5]).unwrap();
    assert_eq!(label(slots.read("Slot1").unwrap()), "migrated");
}

#[test]
fn a_new_save_comes_after_the_old_ones() {
    let (_folder, slots) = copy();
    slots.write("a/b", &SaveGame::new()).unwrap();
    assert_eq!(slots.read("a/b").unwrap().unwrap().metadata().sequence, Some(15));
    assert_eq!(label(slots.read_backup("a/b").unwrap()), "a/b");
}
