//! Writing: backups, conditions, two steps, limits and rivals.

use std::sync::Barrier;
use std::{fs, thread};

use pulse_store::{Condition, Limits, MemoryStorage, Slots, StoreErrorKind};

use crate::fixture::{Folder, backup, game, number, read};

#[test]
fn a_save_is_one_file_named_after_its_slot_and_a_missing_slot_is_not_an_error() {
    let folder = Folder::new();
    assert_eq!(read(&folder.slots(), "Slot1"), None);
    let saved = folder.slots().write("Slot1", &game(1)).unwrap();
    assert_eq!(saved.size(), folder.bytes("Slot1.pulse").len() as u64);
    assert_eq!(folder.files(), [".pulse-lock", "Slot1.pulse"]);
    assert_eq!(read(&folder.slots(), "Slot1"), Some(1));
    assert_eq!(folder.slots().folder(), Some(&*folder.file("")));
}

#[test]
fn the_previous_save_is_the_backup() {
    let folder = Folder::new();
    for slots in [folder.slots(), Slots::in_memory()] {
        for number in 1..=3 {
            slots.write("A", &game(number)).unwrap();
            assert_eq!(backup(&slots, "A"), (number > 1).then(|| number - 1));
            assert_eq!(read(&slots, "A"), Some(number));
        }
    }
    assert_eq!(folder.files(), [".pulse-lock", "A.pulse", "A.pulse.bak"]);
}

#[test]
fn a_prepared_save_changes_nothing_until_it_is_committed() {
    let folder = Folder::saved_twice();
    let slots = folder.slots();
    drop(slots.prepare("A", &game(3)).unwrap());
    let save = slots.prepare("A", &game(4)).unwrap();
    assert_eq!((read(&slots, "A"), backup(&slots, "A")), (Some(2), Some(1)));
    let prepared_size = save.size();
    let size = slots.commit(save).unwrap().size();
    assert!((prepared_size..prepared_size + 64).contains(&size));
    assert_eq!((read(&slots, "A"), folder.bytes("A.pulse").len() as u64), (Some(4), size));
}

#[test]
fn a_writer_that_asks_is_told_that_the_slot_changed_since_it_read_it() {
    let folder = Folder::saved_twice();
    let (ours, theirs) = (folder.slots(), folder.slots());
    let changed = |condition| {
        assert_eq!(
            ours.write_if("A", &game(9), condition).unwrap_err().kind(),
            StoreErrorKind::Changed
        );
    };
    let (_, first) = ours.read_with_revision("A").unwrap().unwrap();
    let saved = ours.write_if("A", &game(3), Condition::Unchanged(&first)).unwrap();
    changed(Condition::Unchanged(&first));
    changed(Condition::Absent);

    theirs.write("A", &game(4)).unwrap();
    changed(Condition::Unchanged(saved.revision()));
    assert_eq!((read(&ours, "A"), backup(&ours, "A")), (Some(4), Some(3)));

    folder.edit("A.pulse", Vec::clear);
    changed(Condition::Absent);
    theirs.delete("A").unwrap();
    changed(Condition::Unchanged(saved.revision()));
    ours.write_if("A", &game(5), Condition::Absent).unwrap();
}

#[test]
fn of_many_threads_that_write_one_slot_one_complete_save_wins() {
    let folder = Folder::new();
    let memory = MemoryStorage::new();
    let openers: [&(dyn Fn() -> Slots + Sync); 2] =
        [&|| folder.slots(), &|| Slots::new(memory.clone())];
    for open in openers {
        let start = &Barrier::new(4);
        thread::scope(|scope| {
            for writer in 0..4 {
                scope.spawn(move || {
                    let slots = open();
                    start.wait();
                    for round in 0..8 {
                        slots.write("A", &game(writer * 10 + round)).unwrap();
                        assert!(read(&slots, "A").is_some());
                    }
                });
            }
        });
        assert_eq!(number(&open().read("A").unwrap().unwrap()) % 10, 7);
        let kept = open().kept("A").unwrap();
        assert!(kept.iter().all(|file| open().read_kept(file).is_ok()), "{kept:?}");
    }
    assert_eq!(folder.slots().read("A").unwrap().unwrap().metadata().sequence, Some(32));
}

#[test]
fn a_folder_that_is_removed_while_the_game_runs_is_made_again() {
    let folder = Folder::saved_twice();
    let slots = folder.slots();
    assert_eq!(read(&slots, "A"), Some(2));
    fs::remove_dir_all(folder.file("")).unwrap();
    assert!(read(&slots, "A").is_none() && slots.list().unwrap().is_empty());
    slots.write("A", &game(3)).unwrap();
    assert_eq!(read(&folder.slots(), "A"), Some(3));
}

#[test]
fn a_folder_that_cannot_be_made_is_an_error_with_its_path() {
    let folder = Folder::saved_twice();
    let error = Slots::open(folder.file("A.pulse").join("inner")).unwrap_err();
    assert_eq!(error.kind(), StoreErrorKind::Io);
    assert!(error.to_string().contains("inner"), "{error}");
    let error = Slots::open(folder.file("A.pulse")).unwrap_err();
    assert!(error.to_string().contains("a file has that name"), "{error}");
}

#[test]
fn a_save_that_could_not_be_read_back_is_not_written() {
    let folder = Folder::saved_twice();
    let slots = folder.slots().with_limits(Limits::default().with_max_bytes(10));
    assert_eq!(slots.write("A", &game(3)).unwrap_err().kind(), StoreErrorKind::OverLimit);
    assert_eq!(read(&folder.slots(), "A"), Some(2));
}

#[cfg(target_os = "linux")]
#[test]
fn a_game_gets_a_folder_in_the_users_data() {
    const NAME: &str = "writing::a_game_gets_a_folder_in_the_users_data";
    if std::env::var_os("PULSE_TEST_CHILD").is_some() {
        Slots::for_game("My Studio", "../My Game: II").unwrap().write("A", &game(1)).unwrap();
        assert!(Slots::for_game("My Studio", "").is_err());
        return;
    }
    let home = tempfile::tempdir().unwrap();
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", NAME]).env("PULSE_TEST_CHILD", "1").env("XDG_DATA_HOME", home.path());
    assert!(child.output().unwrap().status.success());
    assert!(home.path().join("%2e.%2fmygame%3aii/saves/A.pulse").is_file());
}

#[test]
fn as_many_custom_fields_can_be_read_as_can_be_written() {
    let (folder, mut game) = (Folder::new(), game(1));
    game.metadata_mut().custom = (0..4096).map(|key| (key.to_string(), String::new())).collect();
    folder.slots().write("A", &game).unwrap();
    game.metadata_mut().custom.insert("one more".into(), String::new());
    assert_eq!(folder.slots().write("A", &game).unwrap_err().kind(), StoreErrorKind::OverLimit);
    assert_eq!(folder.slots().read("A").unwrap().unwrap().metadata().custom.len(), 4096);
}
