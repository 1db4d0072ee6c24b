//! Continue: which save it takes, and what it says of the others.

use std::fs;
use std::io::ErrorKind;

use pulse_store::StoreErrorKind::{Damaged, Foreign, Io, Missing, OverLimit, TooNew};
use pulse_store::{Limits, Playthrough, SaveGame, Slots};

use crate::bucket::{Bucket, Request};
use crate::fixture::{Folder, Progress, damage_body, game, kinds, latest, number, save};
use crate::forge::make_too_new;

fn autosaved(saves: u32) -> Folder {
    let folder = Folder::new();
    let slots = folder.slots();
    for number in 1..=saves {
        slots.write(slots.next_autosave("Auto", 3).unwrap(), &game(number)).unwrap();
    }
    folder
}

/// Save 1 is in slot `Old`, and saves 2 and 3 have gone to slot `New`.
fn in_a_bucket() -> (Bucket, Slots) {
    let bucket = Bucket::default();
    let slots = Slots::new(bucket.clone());
    save(&slots, "Old", [1]);
    save(&slots, "New", [2, 3]);
    (bucket.clone(), Slots::new(bucket))
}

#[test]
fn with_no_save_there_is_none_and_other_programs_files_do_not_count() {
    let folder = Folder::new();
    assert_eq!(latest(&folder.slots()), None);
    fs::write(folder.file("notes.pulse"), "from another program").unwrap();
    assert_eq!(latest(&folder.slots()), None);
}

#[test]
fn a_sound_save_comes_with_nothing_to_tell() {
    let folder = autosaved(7);
    let loaded = folder.slots().read_latest().unwrap().unwrap();
    assert_eq!((number(loaded.game()), loaded.slot().as_str()), (7, "Auto1"));
    assert_eq!(loaded.size(), folder.bytes(loaded.file_name()).len() as u64);
    assert!(loaded.recovered_from().is_none() && loaded.revision().is_some());
    assert!(loaded.passed_over().is_empty() && loaded.conflicts().is_empty());
}

#[test]
fn after_damage_the_next_newest_autosave_wins_over_the_damaged_slots_backup() {
    for harm in [damage_body, Vec::clear] {
        let folder = autosaved(7);
        folder.edit("Auto1.pulse", harm);
        let loaded = folder.slots().read_latest().unwrap().unwrap();
        assert_eq!((number(loaded.game()), loaded.file_name()), (6, "Auto3.pulse"));
        assert_eq!(kinds(loaded.passed_over()), [Damaged]);
        assert_eq!(loaded.passed_over()[0].slot(), Some("Auto1"));
        assert!(loaded.recovered_from().is_none());
    }
}

#[test]
fn as_one_file_after_another_is_damaged_continue_goes_back_one_save_at_a_time() {
    let folder = autosaved(7);
    for (expected, damaged) in (2..=7).rev().zip(0..) {
        let loaded = folder.slots().read_latest().unwrap().unwrap();
        assert_eq!(number(loaded.game()), expected);
        assert_eq!(kinds(loaded.passed_over()), vec![Damaged; damaged]);
        assert_eq!(loaded.recovered_from().is_some(), expected <= 4);
        assert_eq!(loaded.revision().is_none(), expected <= 4);
        folder.edit(loaded.file_name(), damage_body);
    }
    assert_eq!(folder.slots().read_latest().unwrap_err().kind(), Damaged);
}

#[test]
fn a_timeout_is_an_error_that_says_to_try_again_and_never_an_older_save() {
    for failing in [Request::Peek, Request::Read] {
        let (bucket, slots) = in_a_bucket();
        bucket.fail(move |request, key| {
            (request == failing && key == "New.pulse").then_some(ErrorKind::TimedOut)
        });
        for result in [slots.read_latest(), slots.read_or_recover("New")] {
            let error = result.unwrap_err();
            assert_eq!((error.kind(), error.is_temporary()), (Io, true));
            assert!(error.to_string().contains("try again"), "{error}");
        }
        bucket.mend();
        assert_eq!(latest(&slots), Some(3));
        save(&slots, "New", [4, 5]);
        assert!(slots.list_kept().unwrap().is_empty());
    }
}

#[test]
fn a_listing_that_fails_is_not_taken_for_no_save() {
    let (bucket, slots) = in_a_bucket();
    bucket.fail(|request, _| (request == Request::List).then_some(ErrorKind::NetworkDown));
    assert!(slots.read_latest().unwrap_err().is_temporary());
    assert!(slots.latest().unwrap_err().is_temporary());
}

#[test]
fn a_timeout_on_a_backup_that_is_not_needed_does_not_stop_continue() {
    let (bucket, slots) = in_a_bucket();
    bucket.fail_reads_of("New.pulse.bak", ErrorKind::TimedOut);
    assert_eq!(latest(&slots), Some(3));
}

#[test]
fn a_file_that_will_never_open_or_does_not_fit_in_memory_is_passed_over_and_not_called_damaged() {
    for (cause, kind) in [(ErrorKind::PermissionDenied, Io), (ErrorKind::OutOfMemory, OverLimit)] {
        let (bucket, slots) = in_a_bucket();
        bucket.fail_reads_of("New.pulse", cause);
        let loaded = slots.read_latest().unwrap().unwrap();
        assert_eq!((number(loaded.game()), kinds(loaded.passed_over())), (2, vec![kind]));
        assert!(!loaded.passed_over()[0].is_temporary());
    }
}

#[test]
fn a_save_from_a_later_release_is_told_of_with_or_without_an_older_one() {
    let folder = Folder::new();
    save(&folder.slots(), "Beta", [2]);
    folder.edit("Beta.pulse", make_too_new);
    assert_eq!(folder.slots().read_latest().unwrap_err().kind(), TooNew);

    save(&folder.slots(), "Old", [1]);
    let loaded = folder.slots().read_latest().unwrap().unwrap();
    assert_eq!((number(loaded.game()), kinds(loaded.passed_over())), (1, vec![TooNew]));
}

#[test]
fn with_nothing_to_load_the_error_is_that_of_a_save_that_is_not_lost() {
    let folder = autosaved(2);
    folder.edit("Auto1.pulse", Vec::clear);
    folder.edit("Auto2.pulse", make_too_new);
    assert_eq!(folder.slots().read_latest().unwrap_err().kind(), TooNew);
}

#[test]
fn a_save_that_is_too_large_is_told_of() {
    let folder = autosaved(1);
    let mut large = game(2);
    for number in 0..200 {
        large.insert(&format!("key {number}"), &Progress { number }).unwrap();
    }
    folder.continued().write("Large", &large).unwrap();
    let strict = folder.slots().with_limits(Limits::default().with_max_bytes(500));
    let loaded = strict.read_latest().unwrap().unwrap();
    assert_eq!((number(loaded.game()), kinds(loaded.passed_over())), (1, vec![OverLimit]));
}

#[test]
fn a_foreign_file_in_the_place_of_a_save_is_told_of() {
    let folder = Folder::saved_twice();
    fs::write(folder.file("A.pulse"), "from another program").unwrap();
    let loaded = folder.slots().read_latest().unwrap().unwrap();
    assert_eq!((number(loaded.game()), kinds(loaded.passed_over())), (1, vec![Foreign]));
}

#[test]
fn the_game_is_told_that_only_a_backup_is_left() {
    let folder = Folder::saved_twice();
    fs::remove_file(folder.file("A.pulse")).unwrap();
    let loaded = folder.slots().read_latest().unwrap().unwrap();
    assert_eq!((number(loaded.game()), kinds(loaded.passed_over())), (1, vec![Missing]));
    let problem = loaded.recovered_from().unwrap().to_string();
    assert!(problem.contains("only a backup"), "{problem}");
}

#[test]
fn a_save_made_while_another_slot_does_not_open_is_the_latest() {
    for cause in [ErrorKind::TimedOut, ErrorKind::PermissionDenied] {
        let bucket = Bucket::default();
        save(&Slots::new(bucket.clone()), "Old", 1..=5);
        bucket.fail(move |_, key| key.starts_with("Old").then_some(cause));
        save(&Slots::new(bucket.clone()), "New", [6]);
        bucket.mend();
        let slots = Slots::new(bucket);
        assert_eq!(slots.latest().unwrap().unwrap().as_str(), "New");
        assert_eq!(latest(&slots), Some(6));
    }
}

#[test]
fn a_game_that_has_not_begun_is_continued_only_if_there_is_no_other() {
    let folder = autosaved(1);
    folder.slots().write("Title", &SaveGame::new()).unwrap();
    assert_eq!(latest(&folder.slots()), Some(1));
    assert_eq!(folder.slots().latest().unwrap().unwrap().as_str(), "Auto1");
    folder.slots().delete("Auto1").unwrap();
    assert_eq!(folder.slots().read_latest().unwrap().unwrap().slot().as_str(), "Title");
}

#[test]
fn autosaves_of_a_game_that_has_not_begun_leave_the_players_game_to_continue() {
    let folder = autosaved(1);
    let slots = folder.slots();
    for _ in 0..9 {
        slots.write(slots.next_autosave("Auto", 3).unwrap(), &SaveGame::new()).unwrap();
    }
    assert_eq!(latest(&folder.slots()), Some(1));
}

#[test]
fn a_save_of_single_objects_is_passed_over() {
    let folder = autosaved(1);
    let mut part = game(2);
    Playthrough::claim_part(&mut part);
    folder.slots().write("Chest", &part).unwrap();
    assert_eq!(latest(&folder.slots()), Some(1));
    folder.slots().delete("Auto1").unwrap();
    assert_eq!(latest(&folder.slots()), None);
}

#[test]
fn a_restored_save_is_the_latest() {
    let folder = autosaved(5);
    folder.slots().restore_backup("Auto1").unwrap();
    assert_eq!(latest(&folder.slots()), Some(1));
}
