//! How the writers of one folder take turns.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use futures_lite::future::block_on;
use pulse_store::{FolderStorage, Slots, Storage};

use crate::fixture::{Folder, game, get, latest, listed, put, save};
use crate::simulated_disk::{Op, SimulatedDisk};

fn without_locks(disk: &SimulatedDisk) -> FolderStorage {
    disk.fail(|op, _| (op == Op::Lock).then_some(ErrorKind::Unsupported));
    FolderStorage::open_on(disk.clone(), Path::new("/saves")).unwrap()
}

#[test]
fn a_leftover_temporary_file_is_removed_but_not_while_its_writer_lives() {
    let folder = tempfile::tempdir().unwrap();
    let [ours, theirs] = [(); 2].map(|()| FolderStorage::open(folder.path()).unwrap());
    let temporary = folder.path().join(".pulse-0123456789abcdef.tmp");

    let lock = block_on(theirs.lock()).unwrap();
    fs::write(&temporary, "half a save").unwrap();
    thread::scope(|scope| {
        let waiting = scope.spawn(|| put(&ours, "a", b"ours"));
        for _ in 0..20 {
            put(&theirs, "a", b"theirs");
        }
        assert!(temporary.exists() && !waiting.is_finished());
        drop(lock);
    });
    assert!(!temporary.exists());
    assert_eq!(get(&ours, "a").unwrap(), b"ours");
}

#[test]
fn readers_and_the_writers_of_a_profile_do_not_wait_for_the_lock() {
    let folder = Folder::saved_twice();
    let _lock = block_on(FolderStorage::open(folder.file("")).unwrap().lock()).unwrap();
    let slots = folder.slots();
    assert_eq!((latest(&slots), listed(&slots)), (Some(2), vec!["A".to_owned()]));
    save(&slots.options(), "A", [3]);
    assert_eq!(latest(&slots.options()), Some(3));
}

#[test]
fn writers_of_different_slots_never_get_the_same_place_in_the_order() {
    let folder = Folder::new();
    let storage = FolderStorage::open(folder.file("")).unwrap();
    let writers = [folder.slots(), Slots::new(storage.clone()), Slots::new(storage)];
    thread::scope(|scope| {
        for (writer, slots) in writers.iter().enumerate() {
            scope.spawn(move || {
                for number in 0..5 {
                    slots.write(format!("{writer}-{number}"), &game(number)).unwrap();
                }
            });
        }
    });
    let list = folder.slots().list().unwrap();
    assert!(list.iter().rev().map(|slot| slot.metadata().unwrap().sequence.unwrap()).eq(1..=15));
}

#[test]
fn where_there_are_no_locks_a_writer_still_waits_and_takes_over_from_one_that_was_killed() {
    let disk = SimulatedDisk::default();
    let slots = Slots::new(without_locks(&disk));
    save(&slots, "A", [1, 2]);
    assert_eq!(disk.paused(), Duration::ZERO);

    let _lock = block_on(without_locks(&disk).lock()).unwrap();
    let disk = disk.after_kill();
    let slots = Slots::new(without_locks(&disk));
    save(&slots, "A", [3, 4]);
    // The simulated disk only adds up the pauses that it is asked for.
    assert_eq!((latest(&slots), disk.paused()), (Some(4), Duration::from_secs(30)));
}
