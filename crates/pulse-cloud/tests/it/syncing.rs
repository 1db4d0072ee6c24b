//! What a sync does that the simulation of three devices does not reach.

use std::fs;
use std::sync::{Arc, Mutex};

use futures_lite::future::block_on;
use pulse_cloud::testing::{Fate, TestBucket};
use pulse_store::{Limits, Storage, StoreErrorKind, WriteOptions};

use crate::fixture::{Device, game, in_step, keys, latest, number};

/// Runs `event` before the request with this number. The result tells whether it has come to that.
fn before_request(
    line: &TestBucket,
    number: usize,
    event: impl Fn() + Send + Sync + 'static,
) -> impl Fn() -> bool {
    let sent = Arc::new(Mutex::new(0));
    let counter = sent.clone();
    line.decide(move |_| {
        let mut sent = counter.lock().unwrap();
        if *sent == number {
            event();
        }
        *sent += 1;
        Fate::Answered
    });
    move || *sent.lock().unwrap() > number
}

#[test]
fn profiles_options_and_deleted_runs_go_along_and_nothing_else_does() {
    let (bucket, first, second) = in_step();
    first.slots.profile("Ann").unwrap().options().write("Keys", &game(5)).unwrap();
    fs::write(first.folder.path().join("notes.txt"), "mine").unwrap();
    first
        .slots
        .delete_playthrough(first.slots.write("A", &game(2)).unwrap().playthrough())
        .unwrap();
    first.sync();
    // This device has played on meanwhile, and that does not bring the run back.
    second.save("B", 3);
    second.sync();
    first.sync();
    assert_eq!(latest(&second.slots.profile("Ann").unwrap().options()), Some(5));
    assert_eq!([latest(&first.slots), latest(&second.slots)], [None, None]);
    assert!(keys(&bucket).iter().all(|key| key != "notes.txt" && !key.ends_with(".ledger")));
}

#[test]
fn with_nothing_to_do_it_takes_one_request() {
    let (_, first, _) = in_step();
    first.line.take_requests();
    first.sync();
    assert_eq!(first.line.take_requests().len(), 1);
}

#[test]
fn a_deleted_save_stays_deleted_though_a_device_has_an_older_one() {
    let (_, first, second) = in_step();
    first.save("A", 2);
    first.sync();
    first.slots.delete("A").unwrap();
    first.sync();
    assert_eq!(second.sync().deleted_here(), ["A.pulse"]);
    first.sync();
    assert_eq!([latest(&first.slots), latest(&second.slots)], [None, None]);
}

#[test]
fn a_deleted_save_stays_deleted_though_its_upload_was_never_confirmed() {
    let (bucket, first, second) = in_step();
    first.save("B", 2);
    let witness = bucket.clone();
    first.line.decide(move |request| {
        match (keys(&witness).contains(&"B.pulse".to_owned()), request.method) {
            (true, _) => Fate::Lost,
            (false, "PUT") => Fate::AnswerLost,
            (false, _) => Fate::Answered,
        }
    });
    first.slots.sync_with(&first.line.storage()).unwrap_err();
    first.line.decide(|_| Fate::Answered);
    first.slots.delete("B").unwrap();
    assert_eq!(first.sync().deleted_there(), ["B.pulse"]);
    second.sync();
    assert_eq!([latest(&first.slots), latest(&second.slots)], [Some(1); 2]);
}

#[test]
fn a_slot_that_is_renamed_and_renamed_back_is_not_taken_for_deleted() {
    let (_, first, second) = in_step();
    for (from, to) in [("A", "B"), ("B", "A")] {
        first.slots.rename(from, to).unwrap();
        first.sync();
        second.sync();
        assert_eq!(second.slots.latest_first().unwrap(), [pulse_store::SlotName::new(to).unwrap()]);
    }
}

#[test]
fn whenever_a_save_arrives_in_the_middle_of_a_deletion_it_is_not_lost() {
    for requests in 0.. {
        let (_, first, second) = in_step();
        first.slots.delete("A").unwrap();
        second.save("A", 2);
        let second = Arc::new(second);
        let uploader = second.clone();
        let has_happened = before_request(&first.line, requests, move || _ = uploader.sync());
        first.sync();
        second.sync();
        first.sync();
        assert_eq!([latest(&first.slots), latest(&second.slots)], [Some(2); 2], "after {requests}");
        assert!(first.slots.read("A").unwrap().is_some());
        if !has_happened() {
            break;
        }
    }
}

#[test]
fn whenever_the_game_saves_in_the_middle_of_a_download_both_saves_stay() {
    for requests in 0..3 {
        let (_, first, second) = in_step();
        second.save("A", 2);
        second.sync();
        let slots = first.slots.clone();
        let has_happened = before_request(&first.line, requests * 2, move || {
            slots.write("A", &game(3)).unwrap();
        });
        first.sync();
        assert!(has_happened());
        second.sync();
        for device in [&first, &second] {
            assert_eq!(device.slots.conflicts().unwrap()[0].sides().len(), 2);
        }
    }
}

#[test]
fn a_bucket_that_has_lost_its_files_or_is_another_accounts_costs_no_save() {
    let (bucket, first, _) = in_step();
    block_on(bucket.storage().delete("A.pulse")).unwrap();
    assert_eq!(first.sync().uploaded(), ["A.pulse"]);

    let other_account = TestBucket::new();
    let stranger = Device::new(&other_account);
    stranger.save("A", 7);
    stranger.sync();
    first.slots.sync_with(&other_account.storage()).unwrap();
    assert_eq!(first.slots.conflicts().unwrap()[0].sides().len(), 2);
}

#[test]
fn damage_on_either_side_replaces_no_sound_file() {
    let (bucket, first, second) = in_step();
    fs::write(first.folder.path().join("A.pulse"), [0; 100]).unwrap();
    first.sync();
    block_on(bucket.storage().write("A.pulse", b"rot", WriteOptions::new())).unwrap();
    second.sync();
    first.sync();
    for slots in [first.slots, second.slots, pulse_store::Slots::new(bucket.storage())] {
        assert_eq!(slots.read("A").unwrap().as_ref().map(number), Some(1));
    }
}

#[test]
fn a_file_over_the_limit_is_left_out_and_the_rest_is_synced() {
    let (bucket, first, second) = in_step();
    block_on(bucket.storage().write("Film.pulse", &[1; 200_000], WriteOptions::new())).unwrap();
    second.save("B", 2);
    second.sync();
    let slots = first.slots.clone().with_limits(Limits::default().with_max_bytes(100_000));
    let synced = slots.sync_with(&first.line.storage()).unwrap();
    assert_eq!(synced.downloaded(), ["B.pulse"]);
    assert_eq!(synced.skipped()[0].kind(), StoreErrorKind::Foreign);
}

#[test]
fn a_ledger_that_is_spoilt_deletes_and_duplicates_nothing() {
    let (_, first, _) = in_step();
    first.save("A", 2);
    for entry in fs::read_dir(&first.folder).unwrap().map(Result::unwrap) {
        if entry.path().extension().is_some_and(|it| it == "ledger") {
            fs::write(entry.path(), b"pulse sync 1 \xff").unwrap();
        }
    }
    assert_eq!(first.sync().uploaded(), ["A.pulse.bak", "A.pulse"]);
}

#[test]
fn a_slot_that_has_vanished_from_beside_its_backup_is_fetched_again() {
    let (_, first, _) = in_step();
    first.save("A", 2);
    first.sync();
    fs::remove_file(first.folder.path().join("A.pulse")).unwrap();
    assert_eq!(first.sync().downloaded(), ["A.pulse"]);
    assert_eq!(latest(&first.slots), Some(2));
}

#[test]
fn a_folder_whose_name_would_be_a_path_on_windows_is_not_fetched() {
    let (bucket, first, _) = in_step();
    let outside = bucket.storage().subfolder("..\\..\\x.profile");
    block_on(outside.write("A.pulse", b"", WriteOptions::new())).unwrap();
    assert!(first.sync().downloaded().is_empty());
}
