//! What is deleted stays deleted, and nothing else goes with it.

use std::fs;
use std::io::ErrorKind;

use pulse_store::{KeepReason, PlaythroughId, Slots, StoreErrorKind};

use crate::bucket::{Bucket, Request};
use crate::fixture::{Folder, backup, game, get, kept, latest, listed, read, save};

/// Writes a playthrough to the slots `Run` and `Auto`, with backups and a kept file.
fn play_a_run(slots: &Slots) -> PlaythroughId {
    slots.begin_new_game();
    save(slots, "Run", [11, 12]);
    slots.keep("Run", KeepReason::Refused).unwrap();
    save(slots, "Auto", [13]);
    slots.write("Auto", &game(14)).unwrap().playthrough()
}

fn saves_in(folder: &Folder) -> Vec<String> {
    let is_a_save = |name: &String| !name.starts_with('.') && !name.starts_with("deleted-");
    folder.files().into_iter().filter(is_a_save).collect()
}

#[test]
fn a_delete_cancels_the_saves_to_its_slot_that_were_prepared_before_it() {
    let slots = Slots::in_memory();
    let [cancelled, other] = ["Run", "Other"].map(|name| slots.prepare(name, &game(1)).unwrap());
    assert!(!slots.clone().delete("run").unwrap());
    let later = slots.prepare("Run", &game(2)).unwrap();

    assert_eq!(slots.commit(cancelled).unwrap_err().kind(), StoreErrorKind::Deleted);
    assert!(listed(&slots).is_empty());
    slots.commit(other).unwrap();
    slots.commit(later).unwrap();
    assert_eq!(listed(&slots), ["Run", "Other"]);
}

#[test]
fn deleting_a_playthrough_removes_every_copy_of_it_and_no_other() {
    let folder = Folder::saved_twice();
    let slots = folder.slots();
    let id = play_a_run(&slots);
    slots.copy("Run", "Spare").unwrap();
    fs::write(folder.file("Run.pulse.conflict1"), folder.bytes("Run.pulse")).unwrap();
    slots.delete_playthrough(id).unwrap();
    assert_eq!(saves_in(&folder), ["A.pulse", "A.pulse.bak"]);
    assert_eq!(latest(&folder.slots()), Some(2));
}

#[test]
fn no_save_of_a_deleted_playthrough_is_written_by_any_process_but_a_new_game_is() {
    let folder = Folder::new();
    let slots = folder.slots();
    let id = play_a_run(&slots);
    let prepared = slots.prepare("Elsewhere", &game(15)).unwrap();
    let other_process = folder.continued();
    slots.delete_playthrough(id).unwrap();

    assert_eq!(slots.commit(prepared).unwrap_err().kind(), StoreErrorKind::Deleted);
    assert_eq!(other_process.write("Run", &game(15)).unwrap_err().kind(), StoreErrorKind::Deleted);
    assert_ne!(slots.write("Run", &game(1)).unwrap().playthrough(), id);
    assert_eq!(saves_in(&folder), ["Run.pulse"]);
}

#[test]
fn a_file_that_a_sync_brings_back_is_never_read_and_goes_at_the_next_write() {
    for file in ["Run.pulse", "Run.pulse.bak", "Run.pulse.1.refused"] {
        let folder = Folder::new();
        let id = play_a_run(&folder.slots());
        let bytes = folder.bytes(file);
        let already_running = folder.continued();
        folder.slots().delete_playthrough(id).unwrap();
        fs::write(folder.file(file), bytes).unwrap();

        for slots in [already_running, folder.slots()] {
            assert_eq!([read(&slots, "Run"), backup(&slots, "Run"), latest(&slots)], [None; 3]);
            assert!(slots.read_or_recover("Run").unwrap().is_none());
            assert!(listed(&slots).is_empty() && slots.info("Run").unwrap().is_none(), "{file}");
            assert!(slots.kept("Run").unwrap().is_empty() && slots.list_kept().unwrap().is_empty());
        }
        save(&folder.slots(), "New", [1]);
        assert_eq!(saves_in(&folder), ["New.pulse"]);
    }
}

#[test]
fn a_file_that_a_sync_brings_back_does_not_hold_its_name() {
    let folder = Folder::saved_twice();
    let id = play_a_run(&folder.slots());
    let bytes = folder.bytes("Run.pulse");
    folder.slots().delete_playthrough(id).unwrap();
    fs::write(folder.file("Run.pulse"), bytes).unwrap();
    folder.slots().rename("A", "Run").unwrap();
    assert_eq!(read(&folder.slots(), "Run"), Some(2));
}

#[test]
fn the_game_that_a_deleted_run_had_replaced_is_kept_and_does_not_pass_for_that_run() {
    let folder = Folder::saved_twice();
    let slots = folder.slots();
    let id = slots.write("A", &game(10)).unwrap().playthrough();
    slots.delete_playthrough(id).unwrap();
    assert_eq!(latest(&slots), None);
    assert_eq!(kept(&slots, "A"), [(KeepReason::Playthrough, 2)]);
}

#[test]
fn a_damaged_file_in_a_slot_of_the_run_goes_with_it() {
    let folder = Folder::new();
    let id = play_a_run(&folder.slots());
    folder.edit("Auto.pulse", |bytes| bytes[40] ^= 1);
    folder.slots().delete_playthrough(id).unwrap();
    assert!(saves_in(&folder).is_empty(), "{:?}", folder.files());
}

#[test]
fn a_storage_that_is_full_still_loses_the_files_of_the_run() {
    let bucket = Bucket::default();
    let slots = Slots::new(bucket.clone());
    let id = play_a_run(&slots);
    bucket.fail(|request, _| (request == Request::Write).then_some(ErrorKind::StorageFull));
    assert_eq!(slots.delete_playthrough(id).unwrap_err().kind(), StoreErrorKind::Io);
    assert_eq!((latest(&slots), get(&bucket, "Run.pulse.1.refused")), (None, None));
}

#[test]
fn deleting_all_takes_every_save_and_cancels_every_prepared_one_and_leaves_other_files() {
    let folder = Folder::saved_twice();
    let slots = folder.slots();
    play_a_run(&slots);
    fs::write(folder.file("notes.txt"), "not ours").unwrap();
    let prepared = slots.prepare("Elsewhere", &game(15)).unwrap();
    slots.delete_all().unwrap();
    assert_eq!(slots.commit(prepared).unwrap_err().kind(), StoreErrorKind::Deleted);
    assert_eq!(saves_in(&folder), ["notes.txt"]);
    save(&slots, "A", [1]);
    assert_eq!(latest(&slots), Some(1));
}

#[test]
fn a_game_without_backups_has_one_file_and_loses_the_backup_from_before() {
    let folder = Folder::saved_twice();
    let slots = folder.continued().with_backups(false);
    save(&slots, "A", 3..6);
    assert_eq!(saves_in(&folder), ["A.pulse"]);
    assert_eq!(latest(&slots), Some(5));
}
