//! No fault of the network is taken for damage or for "no save", and none shows a secret.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use pulse_cloud::testing::{Fate, SECRET, TestBucket};
use pulse_cloud::{BucketError, BucketErrorKind, BucketStorage};
use pulse_store::{KeepReason, Slots, StoreError};

use crate::fixture::{game, latest, number};

/// A new server on a bucket with saves 1 and 2, one of whose requests meets this fate.
fn troubled(failing: usize, fate: Fate) -> (TestBucket, Slots) {
    let bucket = TestBucket::new();
    let earlier = Slots::new(bucket.connect_again().storage());
    for number in [1, 2] {
        earlier.write("World", &game(number)).unwrap();
    }
    let sent = Mutex::new(0..);
    bucket.decide(
        move |_| if sent.lock().unwrap().next() == Some(failing) { fate } else { Fate::Answered },
    );
    let slots = Slots::new(bucket.storage());
    (bucket, slots)
}

/// Has each of the requests that `trial` makes meet each fate.
fn with_each_fault(trial: impl Fn(&TestBucket, &Slots)) {
    for fate in [Fate::Lost, Fate::AnswerLost, Fate::Repeated, Fate::Denied] {
        for failing in 0.. {
            let (bucket, slots) = troubled(failing, fate);
            trial(&bucket, &slots);
            if bucket.take_requests().len() <= failing {
                assert!(failing > 1);
                break;
            }
        }
    }
}

fn unless_failed<T>(result: Result<T, StoreError>) -> Option<T> {
    let check = |error: &StoreError| {
        assert!(error.is_temporary() && BucketError::of(error).is_some(), "{error}");
        assert!(!format!("{error} {error:?} {:?}", error.io_error()).contains(SECRET));
    };
    result.inspect_err(check).ok()
}

#[test]
fn a_read_gives_the_latest_save_or_an_error() {
    with_each_fault(|_, slots| {
        let reads = [slots.read_latest(), slots.read_or_recover("World")];
        for read in reads.into_iter().filter_map(unless_failed) {
            let read = read.unwrap();
            assert!(number(read.game()) == 2 && read.passed_over().is_empty());
        }
    });
}

#[test]
fn a_menu_shows_no_sound_slot_as_bad() {
    with_each_fault(|_, slots| {
        if let Some(rows) = unless_failed(slots.list()) {
            assert!(rows.len() == 1 && rows[0].metadata().is_ok());
        }
    });
}

#[test]
fn a_save_is_confirmed_just_if_it_has_landed_and_can_be_tried_again() {
    with_each_fault(|bucket, slots| {
        while unless_failed(slots.read_latest()).is_none() {}
        let witness = Slots::new(bucket.connect_again().storage());
        let is_saved = unless_failed(slots.write("World", &game(3))).is_some();
        assert_eq!(latest(&witness), Some(if is_saved { 3 } else { 2 }));
        while unless_failed(slots.write("World", &game(4))).is_none() {}
        assert_eq!(latest(&witness), Some(4));
        assert!(witness.list_kept().unwrap().is_empty() && witness.conflicts().unwrap().is_empty());
    });
}

#[test]
fn a_new_game_never_costs_the_old_one() {
    with_each_fault(|bucket, slots| {
        while unless_failed(slots.write("World", &game(10))).is_none() {}
        let witness = Slots::new(bucket.connect_again().storage());
        let kept = witness.list_kept().unwrap();
        assert!(kept.iter().all(|info| info.file().reason() == KeepReason::Playthrough));
        assert_eq!(witness.read_kept(kept[0].file()).unwrap().as_ref().map(number), Some(2));
    });
}

#[test]
fn a_save_that_has_landed_unconfirmed_is_no_rival_of_the_next() {
    let (bucket, slots) = troubled(usize::MAX, Fate::Lost);
    latest(&slots);
    let is_dead = AtomicBool::new(false);
    bucket.decide(move |request| {
        match is_dead.fetch_or(request.method == "PUT", Ordering::Relaxed) {
            true => Fate::Lost,
            false if request.method == "PUT" => Fate::AnswerLost,
            false => Fate::Answered,
        }
    });
    assert!(unless_failed(slots.write("World", &game(3))).is_none());
    bucket.decide(|_| Fate::Answered);
    assert!(slots.write("World", &game(4)).unwrap().all_kept().is_empty());
    assert_eq!(slots.read_backup("World").unwrap().as_ref().map(number), Some(3));
}

#[test]
fn expired_credentials_can_be_told_from_an_outage() {
    for (fate, kind) in
        [(Fate::Denied, BucketErrorKind::Denied), (Fate::Lost, BucketErrorKind::Unreachable)]
    {
        let error = troubled(0, fate).1.list().unwrap_err();
        assert_eq!(BucketError::of(&error).map(BucketError::kind), Some(kind));
    }
}

#[test]
fn a_url_with_a_secret_in_it_is_refused_and_not_repeated() {
    for url in
        ["s3://key:hunter2@saves/a", "az://saves/a?sig=hunter2", "hunter2", "ftp://hunter2/a"]
    {
        let error = BucketStorage::from_env(url).unwrap_err().to_string();
        assert!(error.contains("URL") && !error.contains("hunter2"), "{error}");
    }
}
