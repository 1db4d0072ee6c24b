//! What a save menu does: list, continue, autosave, copy, rename and delete.

use std::fs;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use pulse_store::{KeepReason, Slots, StoreErrorKind};

use crate::bucket::Bucket;
use crate::fixture::{Folder, at, backup, game, listed, read, system_ignores_a_change_of_case};
use crate::forge::{self, Chunk};

/// Slots whose clock goes back an hour with every save.
fn with_backward_clock(slots: Slots, start: u64) -> Slots {
    let now = AtomicU64::new(start);
    slots.with_clock(move || at(now.fetch_sub(3600, Ordering::Relaxed)))
}

#[test]
fn the_list_gives_all_metadata_without_reading_bodies() {
    let storage = Bucket::default();
    let slots = Slots::new(storage.clone()).with_clock(|| at(1000));
    let mut save = game(1);
    for number in 0..3000 {
        save.insert(&format!("{number}"), &crate::fixture::Progress { number }).unwrap();
    }
    let metadata = save.metadata_mut();
    metadata.label = Some("At the bridge".into());
    metadata.play_time = Some(Duration::from_secs(90));
    metadata.game_version = Some("1.2.0".into());
    metadata.custom.insert("chapter".into(), "3".into());
    metadata.thumbnail = Some(vec![7; 9000]);
    let mut expected = metadata.clone();
    (expected.saved_at, expected.sequence) = (Some(at(1000)), Some(1));
    let size = slots.write("A", &save).unwrap().size();

    let before = storage.bytes_read();
    let list = slots.list().unwrap();
    assert!(storage.bytes_read() - before < 15_000 && size > 100_000);
    expected.lineage = list[0].metadata().unwrap().lineage.clone();
    assert_eq!(list[0].metadata().unwrap(), &expected);
    assert_eq!(slots.info("a").unwrap().unwrap().size(), Some(size));
    assert!(slots.info("B").unwrap().is_none());
}

#[test]
fn a_bad_file_is_listed_as_bad_and_hides_no_other() {
    let folder = Folder::saved_twice();
    let sound = folder.bytes("A.pulse");
    fs::write(folder.file("cut.pulse"), &sound[..sound.len() - 1]).unwrap();
    fs::write(folder.file("empty.pulse"), "").unwrap();
    fs::create_dir(folder.file("folder.pulse")).unwrap();
    fs::write(folder.file("other.pulse"), "from another program").unwrap();
    for ignored in ["notes.txt", "._A.pulse"] {
        fs::write(folder.file(ignored), "not a slot").unwrap();
    }

    let list = folder.slots().list().unwrap();
    let rows =
        list.iter().map(|slot| (slot.name().as_str(), slot.metadata().err().map(|e| e.kind())));
    assert_eq!(
        rows.collect::<Vec<_>>(),
        [
            ("A", None),
            ("cut", Some(StoreErrorKind::Damaged)),
            ("empty", Some(StoreErrorKind::Damaged)),
            ("folder", Some(StoreErrorKind::Io)),
            ("other", Some(StoreErrorKind::Foreign)),
        ]
    );
    assert!(list[0].has_backup() && !list[1].has_backup());
}

#[test]
fn the_latest_slot_is_the_last_one_committed_whatever_the_clock_says() {
    let slots = with_backward_clock(Slots::in_memory(), 1_000_000);
    assert_eq!(slots.latest().unwrap(), None);
    let early = slots.prepare("B", &game(1)).unwrap();
    slots.write("C", &game(2)).unwrap();
    slots.write("A", &game(3)).unwrap();
    assert_eq!(slots.latest().unwrap().unwrap().as_str(), "A");
    slots.commit(early).unwrap();
    assert_eq!(slots.latest().unwrap().unwrap().as_str(), "B");
    assert_eq!(listed(&slots), ["B", "A", "C"]);
}

#[test]
fn a_damaged_slot_is_still_the_latest_if_its_backup_is() {
    let folder = Folder::new();
    for name in ["Old", "A", "A"] {
        folder.slots().write(name, &game(1)).unwrap();
    }
    folder.edit("A.pulse", Vec::clear);
    assert_eq!(folder.slots().latest().unwrap().unwrap().as_str(), "A");
    fs::remove_file(folder.file("A.pulse.bak")).unwrap();
    assert_eq!(folder.slots().latest().unwrap().unwrap().as_str(), "Old");
}

#[test]
fn the_latest_slot_passes_over_one_that_is_too_new_only_if_its_header_shows_it() {
    let folder = Folder::new();
    let slots = folder.slots();
    for name in ["Old", "A"] {
        slots.write(name, &game(1)).unwrap();
    }
    let sound = folder.bytes("A.pulse");
    folder.edit("A.pulse", forge::make_too_new);
    assert_eq!(slots.latest().unwrap().unwrap().as_str(), "Old");

    let header_len = u32::from_le_bytes(sound[12..16].try_into().unwrap()) as usize;
    let unknown_compression = Chunk { method: 200, ..Chunk::stored(5, b"?") };
    let file = forge::file(&sound[32..header_len - 16], &[unknown_compression]);
    fs::write(folder.file("A.pulse"), file).unwrap();
    assert_eq!(slots.latest().unwrap().unwrap().as_str(), "A");
    assert_eq!(slots.read_or_recover("A").unwrap_err().kind(), StoreErrorKind::TooNew);
}

#[test]
fn the_autosave_ring_keeps_the_last_n_across_restarts_and_a_wrong_clock() {
    let folder = Folder::new();
    for number in 1..=8 {
        let slots = with_backward_clock(folder.slots(), 1_000_000 / u64::from(number));
        slots.write(slots.next_autosave("Auto", 3).unwrap(), &game(number)).unwrap();
    }
    let slots = folder.slots();
    assert_eq!(listed(&slots), ["Auto2", "Auto1", "Auto3"]);
    assert_eq!(["Auto1", "Auto2", "Auto3"].map(|name| read(&slots, name).unwrap()), [7, 8, 6]);
}

#[test]
fn the_ring_reuses_a_damaged_slot_first_and_passes_over_one_it_cannot_open() {
    let folder = Folder::new();
    let slots = folder.slots();
    fs::create_dir(folder.file("Auto1.pulse")).unwrap();
    for name in ["Auto2", "Auto3"] {
        slots.write(name, &game(1)).unwrap();
    }
    assert_eq!(slots.next_autosave("Auto", 3).unwrap().as_str(), "Auto2");
    folder.edit("Auto3.pulse", Vec::clear);
    assert_eq!(slots.next_autosave("Auto", 3).unwrap().as_str(), "Auto3");
}

fn on_each(check: impl Fn(Slots)) {
    let folder = Folder::new();
    for slots in [folder.slots(), Slots::new(Bucket::default())] {
        for (name, number) in [("A", 1), ("A", 2), ("B", 3)] {
            slots.write(name, &game(number)).unwrap();
        }
        check(slots);
    }
}

#[test]
fn a_copy_over_another_slot_leaves_that_one_as_the_backup() {
    on_each(|slots| {
        slots.copy("A", "B").unwrap();
        assert_eq!(
            [read(&slots, "A"), read(&slots, "B"), backup(&slots, "B")],
            [2, 2, 3].map(Some)
        );
        assert_eq!(slots.copy("C", "B").unwrap_err().kind(), StoreErrorKind::Missing);
        assert_eq!(slots.copy("A", "a").unwrap_err().kind(), StoreErrorKind::AlreadyExists);
    });
}

#[test]
fn a_rename_takes_backup_and_kept_files_along_and_replaces_no_slot() {
    on_each(|slots| {
        slots.keep("A", KeepReason::Migrated).unwrap();
        assert_eq!(slots.rename("A", "b").unwrap_err().kind(), StoreErrorKind::AlreadyExists);
        assert_eq!(slots.rename("C", "D").unwrap_err().kind(), StoreErrorKind::Missing);
        slots.rename("A", "castle").unwrap();
        slots.rename("castle", "Castle").unwrap();
        let keeps_case = slots.folder().is_some() && system_ignores_a_change_of_case();
        assert_eq!(listed(&slots), ["B", if keeps_case { "castle" } else { "Castle" }]);
        assert_eq!((read(&slots, "Castle"), backup(&slots, "Castle")), (Some(2), Some(1)));
        assert_eq!(["A", "Castle"].map(|name| slots.kept(name).unwrap().len()), [0, 1]);
        assert!(slots.read_or_recover("A").unwrap().is_none());
    });
}

#[test]
fn a_delete_takes_the_backup_and_leaves_kept_files() {
    on_each(|slots| {
        slots.keep("A", KeepReason::Refused).unwrap();
        assert_eq!([slots.delete("a").unwrap(), slots.delete("a").unwrap()], [true, false]);
        assert_eq!((listed(&slots), backup(&slots, "A")), (vec!["B".to_owned()], None));
        assert_eq!(slots.kept("A").unwrap().len(), 1);
    });
}
