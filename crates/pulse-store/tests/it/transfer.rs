//! Saves that a player carries from one device to another as a file.

use futures_lite::future::block_on;
use pulse_store::{KeepReason, Limits, Slots, StoreErrorKind};

use crate::fixture::{Folder, damage_body, game, kept, latest, read, save};

#[test]
fn an_export_is_the_file_of_the_slot() {
    let folder = Folder::saved_twice();
    let file = folder.slots().export_file("a").unwrap();
    assert_eq!(file.file_name(), "A.pulse");
    assert_eq!(file.bytes(), folder.bytes("A.pulse"));

    folder.edit("A.pulse", damage_body);
    assert_eq!(folder.slots().export_file("A").unwrap_err().kind(), StoreErrorKind::Damaged);
    assert_eq!(folder.slots().export_file("B").unwrap_err().kind(), StoreErrorKind::Missing);
}

#[test]
fn an_import_becomes_the_latest_save_and_keeps_what_it_replaces() {
    let file = Folder::saved_twice().bytes("A.pulse");
    let slots = Slots::in_memory();
    save(&slots, "B", [11, 12, 13]);
    save(&slots, "C", [14]);
    slots.import_file("B", file).unwrap();
    assert_eq!(latest(&slots), Some(2));
    assert_eq!(kept(&slots, "B"), [(KeepReason::Replaced, 13)]);
    assert!(slots.conflicts().unwrap().is_empty());
}

#[test]
fn a_file_that_fails_a_check_changes_nothing() {
    let sound = Folder::saved_twice().bytes("A.pulse");
    let mut damaged = sound.clone();
    damage_body(&mut damaged);
    let folder = Folder::new();
    save(&folder.slots(), "A", [7]);
    let files = folder.files();
    let tight = folder.slots().with_limits(Limits::default().with_max_bytes(8));
    for (slots, bytes, kind) in [
        (folder.slots(), damaged, StoreErrorKind::Damaged),
        (folder.slots(), sound[..sound.len() / 2].to_vec(), StoreErrorKind::Damaged),
        (
            folder.slots(),
            b"<!doctype html><title>Not found</title>".to_vec(),
            StoreErrorKind::Foreign,
        ),
        (tight, sound, StoreErrorKind::OverLimit),
    ] {
        assert_eq!(slots.import_file("A", bytes).unwrap_err().kind(), kind);
        assert_eq!(folder.files(), files);
        assert_eq!(read(&folder.slots(), "A"), Some(7));
    }
}

#[test]
fn a_run_that_has_been_lost_does_not_come_back_from_a_file() {
    let slots = Slots::in_memory();
    let run = slots.write("Run", &game(1)).unwrap().playthrough();
    let file = slots.export_file("Run").unwrap();
    slots.delete_playthrough(run).unwrap();
    let error = slots.import_file("Run", file.into_bytes()).unwrap_err();
    assert_eq!(error.kind(), StoreErrorKind::Deleted);
}

#[test]
fn outside_a_browser_the_dialogs_name_the_calls_for_bytes() {
    let folder = Folder::saved_twice();
    let error = block_on(folder.slots().download("A").into_future()).unwrap_err();
    assert!(error.to_string().contains("`export_file`"), "{error}");
    let error = block_on(folder.slots().upload("A").into_future()).unwrap_err();
    assert!(error.to_string().contains("`import_file`"), "{error}");
}
