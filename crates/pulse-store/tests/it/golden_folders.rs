//! The subfolders of `tests/golden`. Each is a save folder or a bucket with one kind of file in it.
//!
//! `browser` is the exception: it needs IndexedDB, so `cargo xtask web --check golden` reads it.

use std::fs;
use std::path::{Path, PathBuf};

use futures_lite::future::block_on;
use pulse_store::{ImportId, KeepReason, MemoryStorage, Slots, Storage, StoreErrorKind};

use crate::bucket::Bucket;
use crate::fixture::{backup, game, get, kept, latest, listed, number, put, read};

fn golden(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(path)
}

fn copy_into(storage: &impl Storage, folder: &Path) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        if path.is_dir() {
            copy_into(&storage.subfolder(name), &path);
        } else {
            put(storage, name, &fs::read(&path).unwrap());
        }
    }
}

fn storage(folder: &str) -> MemoryStorage {
    let storage = MemoryStorage::new();
    copy_into(&storage, &golden(folder));
    storage
}

/// The slots of the device that has written these files.
fn laptop(folder: &str) -> Slots {
    Slots::new(storage(folder)).with_device_id("laptop")
}

#[test]
fn kept_files_have_their_reasons() {
    let slots = laptop("kept");
    assert_eq!(kept(&slots, "A"), [(KeepReason::Playthrough, 1)]);
    assert_eq!(kept(&slots, "B"), [(KeepReason::Abandoned, 3)]);
    assert_eq!(kept(&slots, "C"), [(KeepReason::Unreadable, 5), (KeepReason::Conflict, 6)]);
}

#[test]
fn a_save_that_carries_on_an_old_lineage_keeps_nothing() {
    let slots = laptop("kept");
    assert_eq!(read(&slots, "B"), Some(4));
    assert!(slots.write("B", &game(7)).unwrap().all_kept().is_empty());
}

#[test]
fn the_files_of_deleted_playthroughs_stay_hidden() {
    let files = storage("deleted");
    assert!(get(&files, "Dead1.pulse").is_some() && get(&files, "Dead2.pulse").is_some());
    let slots = Slots::new(files);
    assert_eq!(listed(&slots), ["Alive"]);
    assert_eq!(latest(&slots), Some(1));
}

#[test]
fn profiles_and_options_are_found() {
    let slots = laptop("profiles");
    assert_eq!(slots.profiles().unwrap(), ["Player 2"]);
    assert_eq!(read(&slots.options(), "Settings"), Some(1));
    let profile = slots.profile("Player 2").unwrap();
    assert_eq!(read(&profile, "A"), Some(2));
    assert_eq!(read(&profile.options(), "Unlocks"), Some(3));
}

#[test]
fn an_import_is_known_by_its_note_and_by_its_save() {
    let id = ImportId::of("old.sav", b"gold=7");
    assert!(laptop("imported").has_imported(id).unwrap());

    let without_note = MemoryStorage::new();
    put(&without_note, "Old.pulse", &fs::read(golden("imported/Old.pulse")).unwrap());
    let slots = Slots::new(without_note);
    slots.import(id, "Old", game(8)).unwrap();
    assert_eq!(listed(&slots), ["Old"]);
    assert_eq!(read(&slots, "Old"), Some(7));
}

#[test]
fn a_parting_copy_is_put_into_its_slot() {
    let page = Bucket::default().in_a_page();
    copy_into(&page, &golden("parting"));
    let slots = Slots::new(page);
    let found = block_on(slots.nonblocking().read("Auto")).unwrap();
    assert_eq!(found.as_ref().map(number), Some(2));
    let earlier = block_on(slots.nonblocking().read_backup("Auto")).unwrap();
    assert_eq!(earlier.as_ref().map(number), Some(1));
}

#[test]
fn an_exported_file_is_imported() {
    let slots = Slots::in_memory();
    slots.import_file("B", fs::read(golden("exported/plain.pulse")).unwrap()).unwrap();
    assert_eq!(read(&slots, "B"), Some(3));
}

#[test]
fn encrypted_files_are_not_taken_for_damaged_ones() {
    let error = laptop("encrypted").read_latest().unwrap_err();
    assert_eq!(error.kind(), StoreErrorKind::WrongKey);
}

#[cfg(feature = "encryption")]
#[test]
fn encrypted_files_open_with_their_key() {
    let encryption = pulse_store::Encryption::new("5a".repeat(32).parse().unwrap());
    let slots = laptop("encrypted").with_encryption(encryption.refusing_plain());
    assert_eq!(read(&slots, "A"), Some(2));
    assert_eq!(backup(&slots, "A"), Some(1));
    slots.import_file("B", fs::read(golden("exported/encrypted.pulse")).unwrap()).unwrap();
    assert_eq!(read(&slots, "B"), Some(2));
}

#[test]
fn the_conflicted_copy_of_a_sync_is_a_side() {
    let slots = laptop("conflict");
    let [conflict] = &slots.conflicts().unwrap()[..] else { panic!("there is not one conflict") };
    let [ours, theirs] = conflict.sides() else { panic!("{conflict:?}") };
    assert_eq!((ours.device_name(), ours.is_this_device()), ("laptop", true));
    assert_eq!((theirs.device_name(), theirs.is_this_device()), ("desk", false));
    assert_eq!(latest(&slots), Some(3));
}

/// Without the ledger, the mark or the tombstones, a sync would delete nothing.
#[test]
fn a_sync_goes_on_from_its_ledger_and_follows_the_tombstones() {
    let slots = laptop("sync/laptop");
    let synced = slots.sync_with(&storage("sync/bucket")).unwrap();

    assert_eq!(synced.deleted_here(), ["DeletedOnDesk.pulse.1.refused", "DeletedOnDesk.pulse"]);
    // The ledger has the second only as an upload that got no answer.
    assert_eq!(synced.deleted_there(), ["DeletedOnLaptop.pulse", "Unanswered.pulse"]);
    assert_eq!(synced.downloaded(), ["Act 2%3A 城.pulse.bak", "Act 2%3A 城.pulse"]);
    assert!(synced.uploaded().is_empty() && synced.skipped().is_empty(), "{synced:?}");
    assert_eq!(read(&slots, "Act 2: 城"), Some(5));
    assert_eq!(backup(&slots, "Act 2: 城"), Some(1));
}
