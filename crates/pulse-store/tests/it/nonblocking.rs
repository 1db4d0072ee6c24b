//! `AsyncSlots` on a storage that answers later, with calls that overlap or are dropped half way.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use futures_lite::future::{block_on, zip};
use pulse_store::{Condition, Slots, StoreErrorKind};

use crate::bucket::Bucket;
use crate::fixture::{backup, game, kept, latest, listed, number, read, save};

/// Polls at most this often. Only a future that can move to another thread is accepted.
fn advance<T>(future: &mut Pin<Box<impl Future<Output = T> + Send>>, polls: usize) -> Option<T> {
    let mut context = Context::from_waker(Waker::noop());
    (0..polls).find_map(|_| match future.as_mut().poll(&mut context) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    })
}

/// Runs `second` from start to end after `first` has been polled this often, and then the rest of
/// `first`. Gives `None` if `first` was done by then.
fn overlap<A, B>(
    polls: usize,
    first: impl Future<Output = A> + Send,
    second: impl Future<Output = B> + Send,
) -> Option<(A, B)> {
    let mut first = Box::pin(first);
    if advance(&mut first, polls).is_some() {
        return None;
    }
    let mut second = Box::pin(second);
    match advance(&mut second, 1000) {
        Some(second) => Some((block_on(first), second)),
        // It waits for the turn that the first has.
        None => Some(block_on(zip(first, second))),
    }
}

fn saved_twice() -> (Bucket, Slots) {
    let bucket = Bucket::default();
    let slots = Slots::new(bucket.clone());
    save(&slots, "A", [1, 2]);
    (bucket, slots)
}

#[test]
fn a_whole_session_waits_for_the_storage_without_blocking() {
    let slots = Slots::new(Bucket::default()).nonblocking().profile("Ann").unwrap();
    let mut session = Box::pin(async move {
        for number in 1..=4 {
            let name = slots.next_autosave("Auto", 2).await.unwrap();
            slots.write(name.as_str(), &game(number)).await.unwrap();
        }
        slots.rename("Auto2", "Best").await.unwrap();
        slots.copy("Best", "Spare").await.unwrap();
        slots.restore_backup("Best").await.unwrap();
        slots.delete("Auto1").await.unwrap();
        let loaded = slots.read_latest().await.unwrap().unwrap();
        (number(loaded.game()), slots.list().await.unwrap().len())
    });
    assert_eq!(advance(&mut session, 20), None);
    assert_eq!(advance(&mut session, 10_000), Some((2, 2)));
}

#[test]
fn a_write_that_is_dropped_at_any_point_loses_nothing_and_gives_up_its_turn() {
    for polls in 1.. {
        let (bucket, _) = saved_twice();
        let slots = Slots::new(bucket);
        let new_game = game(10);
        let done = advance(&mut Box::pin(slots.nonblocking().write("A", &new_game)), polls);
        assert!(matches!(read(&slots.clone(), "A"), Some(2 | 10)));
        slots.begin_new_game();
        save(&slots, "A", 11..14);
        assert!(kept(&slots, "A").iter().any(|(_, number)| *number == 2), "after {polls} polls");
        if done.is_some() {
            return;
        }
    }
}

#[test]
fn a_delete_at_any_point_of_a_write_leaves_the_slot_deleted() {
    for polls in 1.. {
        let (_, slots) = saved_twice();
        let (next, calls) = (game(3), slots.nonblocking());
        let Some((_, deleted)) = overlap(polls, calls.write("A", &next), calls.delete("A")) else {
            return assert!(polls > 4);
        };
        assert!(deleted.unwrap());
        assert_eq!((latest(&slots), listed(&slots)), (None, vec![]), "after {polls} polls");
    }
}

#[test]
fn continue_finds_the_old_save_or_the_new_at_any_point_of_a_write() {
    for polls in 1.. {
        let (bucket, writer) = saved_twice();
        let reader = Slots::new(bucket);
        let next = game(3);
        let write = writer.nonblocking().write("A", &next);
        let Some((loaded, _)) = overlap(polls, reader.nonblocking().read_latest(), write) else {
            return assert!(polls > 4);
        };
        let loaded = loaded.unwrap().unwrap();
        assert!(matches!(number(loaded.game()), 2 | 3) && loaded.passed_over().is_empty());
    }
}

#[test]
fn continue_finds_a_slot_at_any_point_of_its_rename() {
    for polls in 1.. {
        let (_, slots) = saved_twice();
        let calls = slots.nonblocking();
        let Some((loaded, _)) = overlap(polls, calls.read_latest(), calls.rename("A", "B")) else {
            return assert!(polls > 4);
        };
        let found = loaded.unwrap().map(|loaded| number(loaded.game()));
        assert_eq!(found, Some(2), "after {polls} polls");
    }
}

#[test]
fn of_two_writers_with_no_lock_neither_destroys_the_others_save() {
    for polls in 1.. {
        let (bucket, first) = saved_twice();
        let second = Slots::new(bucket);
        assert_eq!(latest(&second), Some(2));
        let games = [game(10), game(20)];
        let writes =
            (first.nonblocking().write("A", &games[0]), second.nonblocking().write("A", &games[1]));
        let Some((one, other)) = overlap(polls, writes.0, writes.1) else {
            return assert!(polls > 4);
        };
        one.and(other).unwrap();
        let mut found = Vec::from_iter(kept(&first, "A").iter().map(|(_, number)| *number));
        found.extend(read(&first, "A").into_iter().chain(backup(&first, "A")));
        assert!(found.contains(&10) && found.contains(&20), "{found:?} after {polls} polls");
    }
}

#[test]
fn of_two_conditional_writers_with_no_lock_exactly_one_goes_ahead() {
    for polls in 1.. {
        let (bucket, first) = saved_twice();
        let second = Slots::new(bucket);
        let (_, revision) = second.read_with_revision("A").unwrap().unwrap();
        let unchanged = Condition::Unchanged(&revision);
        let games = [game(10), game(20)];
        let one = first.nonblocking().write_if("A", &games[0], unchanged);
        let other = second.nonblocking().write_if("A", &games[1], unchanged);
        let Some((one, other)) = overlap(polls, one, other) else { return assert!(polls > 4) };
        assert_eq!(read(&first, "A"), Some(if one.is_ok() { 10 } else { 20 }));
        assert_ne!(one.is_ok(), other.is_ok(), "after {polls} polls");
        assert_eq!(one.and(other).unwrap_err().kind(), StoreErrorKind::Changed);
    }
}
