//! Servers that save straight into a bucket.

use std::sync::Mutex;

use futures_lite::future::block_on;
use pulse_cloud::testing::{Fate, TestBucket};
use pulse_core::{SaveErrorKind, Saver};
use pulse_store::{Slots, Storage, StoreErrorKind, WriteOptions, check_storage};

use crate::fixture::{Progress, game, keys, latest};

fn server(bucket: &TestBucket) -> Slots {
    Slots::new(bucket.connect_again().storage())
}

#[test]
fn a_bucket_conforms() {
    block_on(check_storage(&TestBucket::new().storage().subfolder("100% sure"))).unwrap();
}

#[test]
fn a_server_that_has_lost_its_player_is_refused_until_it_loads_again() {
    let bucket = TestBucket::new();
    let [old, new] = [(); 2].map(|()| server(&bucket));
    old.write("Auto1", &game(1)).unwrap();
    assert_eq!(latest(&new), Some(1));
    new.write("Auto2", &game(2)).unwrap();
    for slot in ["Auto1", "Auto2", "Auto3", "Auto3"] {
        let error = old.write(slot, &game(9)).unwrap_err();
        assert_eq!(error.kind(), StoreErrorKind::Changed);
        assert!(error.to_string().contains("another server"), "{error}");
    }
    assert_eq!(latest(&old), Some(2));
    old.write("Auto2", &game(3)).unwrap();
    assert_eq!(latest(&server(&bucket)), Some(3));
    assert!(old.list_kept().unwrap().is_empty());
}

#[test]
fn of_two_servers_that_both_find_no_save_only_one_begins_the_game() {
    let bucket = TestBucket::new();
    let [mut first, mut second] =
        [(); 2].map(|()| Saver::<Progress>::new(server(&bucket)).unwrap());
    assert_eq!([first.load_latest().unwrap(), second.load_latest().unwrap()], [None, None]);
    first.save_slot("World", &Progress(1)).unwrap();
    for slot in ["World", "World", "Another"] {
        let error = second.save_slot(slot, &Progress(9)).unwrap_err();
        assert_eq!(error.kind(), SaveErrorKind::Store(StoreErrorKind::Changed));
    }
    assert_eq!(second.load_latest().unwrap(), Some(Progress(1)));
    second.new_game();
    second.save_slot("World", &Progress(2)).unwrap();
}

#[test]
fn whenever_a_rival_saves_in_the_middle_of_a_save_at_most_one_of_them_is_confirmed() {
    for requests in 0.. {
        let bucket = TestBucket::new();
        server(&bucket).write("World", &game(1)).unwrap();
        let line = bucket.connect_again();
        let (ours, rival) = (Slots::new(line.storage()), server(&bucket));
        assert_eq!([latest(&ours), latest(&rival)], [Some(1); 2]);

        let (tell, told) = std::sync::mpsc::channel();
        let sent = Mutex::new(0..);
        line.decide(move |_| {
            if sent.lock().unwrap().next() == Some(requests) {
                tell.send(rival.write("World", &game(3)).is_ok()).unwrap();
            }
            Fate::Answered
        });
        let is_ours_saved = ours.write("World", &game(2)).is_ok();
        let Ok(is_rivals_saved) = told.try_recv() else {
            assert!(requests >= 3);
            break;
        };
        assert_ne!(is_ours_saved, is_rivals_saved, "after {requests} requests");
        assert_eq!(latest(&server(&bucket)), Some(if is_ours_saved { 2 } else { 3 }));
    }
}

#[test]
fn a_save_takes_the_same_few_requests_however_many_slots_there_are() {
    let requests_among = |slots: u32| {
        let bucket = TestBucket::new();
        let earlier = server(&bucket).profile("Ann").unwrap();
        let run = earlier.write("Run", &game(0)).unwrap().playthrough();
        earlier.delete_playthrough(run).unwrap();
        for number in 0..slots {
            earlier.write(format!("Slot {number}"), &game(number)).unwrap();
            let folder = bucket.storage().subfolder(earlier.subfolder_name().unwrap());
            block_on(folder.write(&format!("Bad {number}.pulse"), b"", WriteOptions::new()))
                .unwrap();
        }
        let all = Slots::new(bucket.storage());
        latest(&all.profile("Ann").unwrap());
        for number in 0..3 {
            bucket.take_requests();
            all.profile("Ann").unwrap().write("World", &game(number)).unwrap();
        }
        Vec::from_iter(bucket.take_requests().iter().map(|request| request.method))
    };
    assert_eq!(requests_among(1), ["LIST", "GET", "GET", "PUT", "PUT"]);
    assert_eq!(requests_among(40), requests_among(1));
}

#[test]
fn all_servers_share_one_list_of_deleted_runs() {
    let bucket = TestBucket::new();
    let stale = server(&bucket);
    for number in 0..3 {
        stale.begin_new_game();
        let run = stale.write("Run", &game(number)).unwrap().playthrough();
        server(&bucket).delete_playthrough(run).unwrap();
        assert_eq!(stale.write("Run", &game(number)).unwrap_err().kind(), StoreErrorKind::Deleted);
    }
    assert_eq!(keys(&bucket).len(), 1);
}

#[test]
fn both_kinds_of_call_work_inside_a_tokio_program_with_one_thread() {
    let slots = server(&TestBucket::new());
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let task = runtime.spawn(async move {
        // More requests than tokio lets a task wait for without yielding.
        for number in 0..100 {
            slots.write("World", &game(number)).unwrap();
        }
        slots.nonblocking().write("World", &game(100)).await.unwrap();
        latest(&slots)
    });
    assert_eq!(runtime.block_on(task).unwrap(), Some(100));
}
