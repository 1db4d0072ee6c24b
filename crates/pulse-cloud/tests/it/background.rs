//! `CloudSync`.

use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use pulse_cloud::testing::Fate;
use pulse_cloud::{CloudSync, SyncStatus};

use crate::fixture::{game, in_step, latest};

const PATIENCE: Duration = Duration::from_secs(60);

#[test]
fn a_save_in_a_profile_goes_up_by_itself() {
    let (_, first, second) = in_step();
    let sync = CloudSync::start(first.slots.clone(), first.line.storage()).unwrap();
    assert!(matches!(sync.finish(PATIENCE), SyncStatus::UpToDate));
    first.slots.profile("Ann").unwrap().write("A", &game(2)).unwrap();
    let begun_at = Instant::now();
    while !matches!(sync.status(), SyncStatus::UpToDate) {
        assert!(begun_at.elapsed() < PATIENCE);
        std::thread::sleep(Duration::from_millis(5));
    }
    second.sync();
    assert_eq!(latest(&second.slots.profile("Ann").unwrap()), Some(2));
}

#[test]
fn the_game_saves_while_the_network_hangs_and_catches_up_after_an_outage() {
    let (_, first, second) = in_step();
    first.save("A", 2);
    let (arrived, has_arrived) = mpsc::channel();
    let (release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    first.line.decide(move |request| {
        if request.method != "PUT" {
            return Fate::Answered;
        }
        let _ = arrived.send(());
        let _ = held.lock().unwrap().recv();
        Fate::Lost
    });
    let sync = CloudSync::start(first.slots.clone(), first.line.storage()).unwrap();
    has_arrived.recv().unwrap();
    first.save("A", 3);
    assert!(matches!(sync.finish(Duration::from_millis(10)), SyncStatus::Syncing));

    drop(release);
    assert!(matches!(sync.finish(PATIENCE), SyncStatus::Failed(error) if error.is_temporary()));
    first.line.decide(|_| Fate::Answered);
    assert!(matches!(sync.finish(PATIENCE), SyncStatus::UpToDate));
    second.sync();
    assert_eq!(latest(&second.slots), Some(3));
}
