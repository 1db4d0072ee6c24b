//! Saves that are made as a page is closed, and get only some of their requests through.

use std::io::ErrorKind;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_lite::future::block_on;
use pulse_store::{AsyncSlots, KeepReason, SaveGame, Slots, Storage};

use crate::bucket::{Bucket, Request};
use crate::fixture::{game, kept, latest, listed, number, read, save};

/// Opens a page, and continues the game in it.
fn visit(files: &Bucket) -> (Bucket, AsyncSlots, Option<u32>) {
    let page = files.in_a_page();
    let slots = Slots::new(page.clone()).nonblocking().clone();
    let found = block_on(slots.read_latest()).unwrap().map(|read| number(read.game()));
    (page, slots, found)
}

/// Makes an autosave in a hidden page, of which only this many requests arrive. Returns whether it ended.
fn close(page: &Bucket, slots: &AsyncSlots, requests: usize, progress: u32) -> bool {
    let sent = AtomicUsize::new(0);
    page.hide();
    page.fail(move |_, _| {
        (sent.fetch_add(1, Ordering::Relaxed) >= requests).then_some(ErrorKind::Other)
    });
    let save = async {
        let name = slots.next_autosave("Auto", 3).await?;
        slots.write(name.as_str(), &game(progress)).await
    };
    block_on(save).is_ok()
}

fn parting_copies(files: &Bucket) -> usize {
    block_on(files.list()).unwrap().iter().filter(|key| key.name().ends_with(".parting")).count()
}

#[test]
fn one_request_is_enough_for_a_save_to_last() {
    for requests in 1.. {
        let files = Bucket::default();
        save(&Slots::new(files.clone()), "Auto1", [1]);
        let (page, slots, _) = visit(&files);
        let has_ended = close(&page, &slots, requests, 2);

        assert_eq!(visit(&files).2, Some(2), "after {requests} requests");
        let slots = Slots::new(files.clone());
        assert_eq!(listed(&slots), ["Auto2", "Auto1"]);
        assert_eq!(read(&slots, "Auto2"), Some(2));
        assert!(slots.list_kept().unwrap().is_empty());
        if has_ended && parting_copies(&files) == 0 {
            assert!(requests > 2);
            break;
        }
    }
}

#[test]
fn a_game_that_is_only_ever_closed_goes_round_its_ring_and_leaves_no_pile() {
    let files = Bucket::default();
    for progress in 1..=10 {
        let (page, slots, found) = visit(&files);
        assert_eq!(found.unwrap_or(0), progress - 1);
        assert!(!close(&page, &slots, 1, progress));
        assert_eq!(parting_copies(&files), 1);
    }
    visit(&files);
    let slots = Slots::new(files);
    assert_eq!(["Auto1", "Auto2", "Auto3"].map(|name| read(&slots, name)), [10, 8, 9].map(Some));
}

#[test]
fn a_copy_is_loaded_even_if_there_is_no_room_to_put_it_into_its_slot() {
    let files = Bucket::default();
    let (page, slots, _) = visit(&files);
    close(&page, &slots, 1, 5);
    let full = files.in_a_page();
    full.fail(|request, _| (request == Request::Write).then_some(ErrorKind::QuotaExceeded));
    let found = block_on(Slots::new(full).nonblocking().read_latest()).unwrap();
    assert_eq!(found.map(|read| number(read.game())), Some(5));
}

#[test]
fn a_copy_from_a_stale_tab_replaces_no_later_save_and_is_kept() {
    let files = Bucket::default();
    let (page, stale, _) = visit(&files);
    let slots = Slots::new(files.clone());
    save(&slots, "Auto1", [1, 2]);
    close(&page, &stale, 1, 9);

    assert_eq!(visit(&files).2, Some(2));
    save(&slots, "Auto1", [3]);
    assert_eq!(latest(&slots), Some(3));
    assert_eq!(kept(&slots, "Auto1"), [(KeepReason::Playthrough, 9)]);
}

#[test]
fn a_save_whose_slot_has_been_deleted_leaves_no_copy() {
    let files = Bucket::default();
    let (page, slots, _) = visit(&files);
    let prepared = slots.prepare("Run", &game(1)).unwrap();
    block_on(slots.delete("Run")).unwrap();
    page.hide();
    block_on(slots.commit(prepared)).unwrap_err();
    assert_eq!(visit(&files).2, None);
}

#[test]
fn a_storage_that_can_block_gets_parting_copies_too() {
    let files = Bucket::default();
    let slots = Slots::new(files.clone());
    save(&slots, "Auto1", [1]);
    assert!(!close(&files, slots.nonblocking(), 1, 2));

    files.mend();
    let next_run = Slots::new(files);
    assert_eq!(listed(&next_run), ["Auto2", "Auto1"]);
    assert_eq!(read(&next_run, "Auto2"), Some(2));
}

#[test]
fn an_export_at_the_start_of_a_visit_has_the_parting_save_of_the_last() {
    let files = Bucket::default();
    let slots = Slots::new(files.clone());
    for (name, progress) in [("Auto1", 1), ("Auto2", 2), ("Auto3", 3)] {
        save(&slots, name, [progress]);
    }
    let (page, slots, _) = visit(&files);
    close(&page, &slots, 1, 4);

    let next_visit = Slots::new(files.in_a_page());
    let file = block_on(next_visit.nonblocking().export_file("Auto1")).unwrap();
    assert_eq!(number(&SaveGame::from_bytes(file.bytes()).unwrap()), 4);
}
