//! Calls in the background, and what the blocking ones do where nothing can block.

use std::sync::mpsc;

use futures_lite::future::block_on;
use pulse_store::{Slots, StoreError, StoreErrorKind};

use crate::bucket::Bucket;
use crate::fixture::{game, listed, read};

#[test]
fn a_result_comes_once_and_only_when_the_work_has_ended() {
    let slots = Slots::in_memory();
    let (release, held) = mpsc::channel();
    let mut call = slots.in_background(async move |slots| {
        held.recv().unwrap();
        slots.write("A", &game(1)).await
    });
    assert!(call.take().is_none());
    release.send(()).unwrap();
    slots.finish_background();
    assert_eq!(call.take().unwrap().unwrap().name().as_str(), "A");
    assert!(call.take().is_none());
}

#[test]
fn calls_run_in_their_order_even_if_nobody_waits_for_them() {
    let slots = Slots::new(Bucket::default());
    for number in 1..=50 {
        drop(slots.options().in_background(async move |it| it.write("Keys", &game(number)).await));
    }
    slots.finish_background();
    assert_eq!(read(&slots.options(), "Keys"), Some(50));
}

#[test]
fn a_panic_is_an_error_and_stops_no_later_call() {
    let slots = Slots::in_memory();
    let broken =
        slots.in_background::<(), StoreError, _>(async |_| panic!("the storage is broken"));
    let later = slots.in_background(async |slots| slots.list().await);
    assert!(block_on(broken.into_future()).unwrap_err().to_string().contains("panicked"));
    assert!(block_on(later.into_future()).unwrap().is_empty());
}

#[test]
fn a_blocking_call_that_cannot_work_names_another_and_changes_nothing() {
    let files = Bucket::default();
    let slots = Slots::new(files.in_a_page());
    let error = slots.write("A", &game(1)).unwrap_err();
    assert_eq!(error.kind(), StoreErrorKind::WouldBlock);
    assert!(error.to_string().contains("in_background(async |slots| slots.write("), "{error}");
    assert_eq!(slots.options().read_latest().unwrap_err().kind(), StoreErrorKind::WouldBlock);
    assert!(listed(&Slots::new(files)).is_empty());
}
