//! The real write path on a simulated disk that fails, stops and loses power at every operation.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use pulse_store::{FolderStorage, Slots, StoreError, StoreErrorKind};

use crate::fixture::{backup, game, get, kept, latest, number, put, read, save};
use crate::simulated_disk::{Op, SimulatedDisk};

const FOREIGN: &[u8] = b"a letter that somebody left in the save folder";

fn storage(disk: &SimulatedDisk) -> FolderStorage {
    FolderStorage::open_on(disk.clone(), Path::new("/game/saves")).unwrap()
}

fn slots(disk: &SimulatedDisk) -> Slots {
    // A fixed time keeps the length of a file, and so the number of operations, the same.
    Slots::new(storage(disk)).with_clock(|| SystemTime::UNIX_EPOCH)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Content {
    Missing,
    Save(u32),
    Foreign,
    Bad(StoreErrorKind),
}
use Content::{Foreign, Missing, Save};

fn content(slots: &Slots, name: &str) -> Content {
    match slots.read(name) {
        Ok(found) => found.as_ref().map(number).map_or(Missing, Save),
        Err(error) if error.kind() == StoreErrorKind::Foreign => Foreign,
        Err(error) => Content::Bad(error.kind()),
    }
}

/// A change to slots `A` and `B`, from a state in which `A` has had `saves` saves.
struct Scenario {
    name: &'static str,
    saves: u32,
    change: fn(&Slots) -> Result<(), StoreError>,
    old: [Content; 2],
    new: [Content; 2],
}

fn save_9(slots: &Slots) -> Result<(), StoreError> {
    slots.write("A", &game(9)).map(drop)
}

const fn write(name: &'static str, saves: u32, old: Content) -> Scenario {
    Scenario { name, saves, change: save_9, old: [old, Missing], new: [Save(9), Missing] }
}

const fn on_two_saves(
    name: &'static str,
    change: fn(&Slots) -> Result<(), StoreError>,
    new: [Content; 2],
) -> Scenario {
    Scenario { name, saves: 2, change, old: [Save(2), Missing], new }
}

fn start_afresh(slots: &Slots) -> Result<(), StoreError> {
    slots.begin_new_game();
    save_9(slots)
}

const SCENARIOS: [Scenario; 9] = [
    write("the first save in a new folder", 0, Missing),
    write("the second save", 1, Save(1)),
    write("a save over a slot with a backup", 2, Save(2)),
    write("a save over a foreign file", 2, Foreign),
    on_two_saves("a new game over another", start_afresh, [Save(9), Missing]),
    on_two_saves("copy", |slots| slots.copy("A", "B").map(drop), [Save(2), Save(2)]),
    on_two_saves("rename", |slots| slots.rename("A", "B"), [Missing, Save(2)]),
    on_two_saves("delete", |slots| slots.delete("A").map(drop), [Missing, Missing]),
    on_two_saves("restore", |slots| slots.restore_backup("A").map(drop), [Save(1), Missing]),
];

#[derive(Clone, Copy, Debug)]
enum Fault {
    /// One operation fails, and the process goes on.
    Error(ErrorKind),
    /// The process stops: this operation and all later ones never happen.
    Stop,
}

#[derive(Clone, Copy)]
struct Setup {
    links: bool,
    removed_sync: Option<Op>,
}

#[derive(Debug, Default)]
struct Tally {
    faults: usize,
    disks: usize,
    broken: Vec<String>,
}

impl Scenario {
    fn start(&self) -> SimulatedDisk {
        let disk = SimulatedDisk::default();
        save(&slots(&disk), "A", 1..=self.saves);
        if self.old[0] == Foreign {
            put(&storage(&disk), "A.pulse", FOREIGN);
        }
        disk
    }

    /// The promise that `disk` breaks, if any.
    fn check(&self, disk: &SimulatedDisk, acknowledged: bool) -> Result<(), String> {
        let slots = slots(disk);
        let found = ["A", "B"].map(|name| content(&slots, name));
        if found != self.new && found != self.old {
            return Err(format!("neither old nor new: {found:?}"));
        }
        if found != self.new && acknowledged {
            return Err("an acknowledged change is lost".into());
        }
        let backups = ["A", "B"].map(|name| slots.read_backup(name).map(|game| game.is_some()));
        let [Ok(of_a), Ok(of_b)] = backups else { return Err("a backup is bad".into()) };
        let deleting = self.new == [Missing, Missing];
        if self.saves >= 2 && !deleting && !of_a && !of_b {
            return Err("the backup is lost".into());
        }
        if deleting && found == self.new && of_a {
            return Err("a deleted slot can come back".into());
        }
        let continued = slots.latest().unwrap().and_then(|name| slots.read(name).unwrap_or(None));
        if found == [Missing, Save(2)] && continued.as_ref().map(number) != Some(2) {
            return Err("Continue prefers the backup that a rename left behind".into());
        }
        let kept = slots.kept("A").unwrap().into_iter().any(|file| {
            get(&storage(disk), file.file_name()).is_some_and(|bytes| bytes == FOREIGN)
        });
        if self.old[0] == Foreign && found == self.new && !kept {
            return Err("the foreign file is lost".into());
        }
        Ok(())
    }

    fn explore(&self, setup: Setup, fault: Fault, tally: &mut Tally) {
        for at in 0.. {
            let disk = self.start();
            let changing = slots(&disk);
            changing.read_latest().unwrap();
            setup.removed_sync.into_iter().for_each(|sync| disk.skip(sync));
            disk.fail(move |op, number| match fault {
                Fault::Error(kind) if number == at => Some(kind),
                Fault::Stop if number >= at => Some(ErrorKind::Other),
                _ => (op == Op::Link && !setup.links).then_some(ErrorKind::Unsupported),
            });
            let acknowledged = (self.change)(&changing).is_ok();
            let reached = disk.log().len() > at;
            assert!(reached || acknowledged, "{} fails on a sound disk", self.name);

            let mut results = Vec::new();
            for disk in [disk.after_kill()].into_iter().chain(disk.after_power_cut()) {
                results.push(self.check(&disk, acknowledged));
            }
            // What an interrupted writer left unsynced must not take the next save with it.
            let next = disk.after_kill();
            slots(&next).write("A", &game(10)).unwrap();
            for disk in next.after_power_cut() {
                let survives = content(&slots(&disk), "A") == Save(10);
                results.push(if survives { Ok(()) } else { Err("the next save is lost".into()) });
            }

            tally.disks += results.len();
            let broken = results.into_iter().filter_map(Result::err);
            tally
                .broken
                .extend(broken.map(|what| format!("{}, {fault:?} at {at}: {what}", self.name)));
            if !reached {
                return;
            }
            tally.faults += 1;
        }
    }
}

fn explore(scenarios: &[Scenario], removed_sync: Option<Op>) -> Tally {
    let mut tally = Tally::default();
    let faults =
        [Fault::Stop, Fault::Error(ErrorKind::StorageFull), Fault::Error(ErrorKind::ResourceBusy)];
    for scenario in scenarios {
        for links in [true, false] {
            for fault in faults {
                scenario.explore(Setup { links, removed_sync }, fault, &mut tally);
            }
        }
    }
    let Tally { faults, disks, broken } = &tally;
    println!("removed sync {removed_sync:?}: {faults} faults, {disks} disks, {} bad", broken.len());
    tally
}

#[test]
fn after_any_fault_or_power_cut_a_slot_is_old_or_new_and_no_acknowledged_save_is_lost() {
    let tally = explore(&SCENARIOS, None);
    assert!(tally.broken.is_empty(), "{:#?}", &tally.broken[..tally.broken.len().min(20)]);
    assert!(tally.faults > 500 && tally.disks > 4 * tally.faults, "{tally:?}");
}

#[test]
fn the_simulation_catches_a_removed_file_sync() {
    let broken = explore(&SCENARIOS[2..3], Some(Op::SyncFile)).broken;
    assert!(broken.iter().any(|what| what.contains("neither old nor new: [Bad(Damaged)")));
}

#[test]
fn the_simulation_catches_a_removed_folder_sync() {
    let broken = explore(&SCENARIOS[2..3], Some(Op::SyncFolder)).broken;
    assert!(broken.iter().any(|what| what.contains("an acknowledged change is lost")));
}

fn saved_twice() -> (SimulatedDisk, Slots) {
    let disk = SCENARIOS[2].start();
    let slots = slots(&disk);
    slots.read_latest().unwrap();
    (disk, slots)
}

/// Saves while every `op` fails, and returns the error once slot and backup are seen to be intact.
fn refused(op: Op, kind: ErrorKind) -> (SimulatedDisk, StoreError) {
    let (disk, slots) = saved_twice();
    disk.fail(move |this, _| (this == op).then_some(kind));
    let error = save_9(&slots).unwrap_err();
    assert_eq!((read(&slots, "A"), backup(&slots, "A")), (Some(2), Some(1)));
    (disk, error)
}

#[test]
fn a_full_disk_is_named_and_leaves_the_save_and_its_backup() {
    for op in [Op::Create, Op::Write, Op::SyncFile] {
        let (_, error) = refused(op, ErrorKind::StorageFull);
        assert_eq!(error.io_error().unwrap().kind(), ErrorKind::StorageFull);
        let text = error.to_string();
        assert!(text.contains("slot \"A\"") && text.contains("free some space"), "{text}");
    }
}

#[test]
fn a_read_only_folder_is_a_clear_error() {
    let (_, error) = refused(Op::Lock, ErrorKind::PermissionDenied);
    assert!(error.to_string().contains("may read and write the save folder"), "{error}");
}

#[test]
fn a_file_that_stays_held_is_tried_a_few_times_and_then_an_error() {
    let (disk, error) = refused(Op::Rename, ErrorKind::ResourceBusy);
    assert_eq!(disk.log().iter().filter(|op| **op == Op::Rename).count(), 8);
    assert!(disk.paused() < Duration::from_secs(2));
    assert!(error.to_string().contains("close other programs"), "{error}");
}

#[test]
fn a_file_that_is_held_for_a_moment_is_waited_for() {
    let (disk, slots) = saved_twice();
    let attempts = AtomicUsize::new(0);
    disk.fail(move |op, _| {
        let held = op == Op::Rename && attempts.fetch_add(1, Ordering::Relaxed) < 3;
        held.then_some(ErrorKind::ResourceBusy)
    });
    save_9(&slots).unwrap();
    assert_eq!((read(&slots, "A"), backup(&slots, "A")), (Some(9), Some(2)));
}

#[test]
fn a_writer_that_never_lets_go_is_an_error_and_not_a_hang() {
    let (_, error) = refused(Op::Lock, ErrorKind::WouldBlock);
    assert_eq!(error.io_error().unwrap().kind(), ErrorKind::TimedOut);
}

#[test]
fn a_file_system_without_locks_still_saves() {
    let (disk, slots) = saved_twice();
    disk.fail(|op, _| (op == Op::Lock).then_some(ErrorKind::Unsupported));
    save_9(&slots).unwrap();
    assert_eq!(read(&slots, "A"), Some(9));
}

#[test]
fn another_playthrough_outlives_a_fault_at_any_point_of_the_first_save_over_it() {
    for at in 0.. {
        let disk = SCENARIOS[2].start();
        let slots = slots(&disk);
        disk.fail(move |_, number| (number == at).then_some(ErrorKind::StorageFull));
        let _ = save_9(&slots);
        let reached = disk.log().len() > at;
        disk.fail(|_, _| None);
        save(&slots, "A", 10..13);
        assert!(kept(&slots, "A").iter().any(|(_, number)| *number == 2), "fault at {at}");
        if !reached {
            return;
        }
    }
}

#[test]
fn a_playthrough_whose_deletion_is_cut_short_is_whole_or_gone() {
    for at in 0.. {
        let (disk, deleting) = saved_twice();
        let id = deleting.write("B", &game(3)).unwrap().playthrough();
        disk.fail(move |_, number| (number >= at).then_some(ErrorKind::Other));
        let acknowledged = deleting.delete_playthrough(id).is_ok();
        for disk in [disk.after_kill()].into_iter().chain(disk.after_power_cut()) {
            let found = latest(&slots(&disk));
            assert!(found.is_none() || found == Some(3) && !acknowledged, "{found:?} at {at}");
        }
        if disk.log().len() <= at {
            return;
        }
    }
}

#[test]
fn a_slot_that_was_passed_over_while_it_could_not_be_opened_is_not_lost() {
    let (disk, slots) = saved_twice();
    let opens = AtomicUsize::new(0);
    disk.fail(move |op, _| {
        let first = op == Op::Open && opens.fetch_add(1, Ordering::Relaxed) == 0;
        first.then_some(ErrorKind::PermissionDenied)
    });
    assert_eq!(number(slots.read_or_recover("A").unwrap().unwrap().game()), 1);

    (3..6).for_each(|number| drop(slots.write("A", &game(number)).unwrap()));
    slots.restore_kept(&slots.kept("A").unwrap()[0]).unwrap();
    assert_eq!(read(&slots, "A"), Some(2));
}

#[test]
fn a_lock_file_that_cannot_be_opened_is_not_taken_for_another_writer() {
    let (disk, error) = refused(Op::Lock, ErrorKind::ResourceBusy);
    assert_eq!(error.io_error().unwrap().kind(), ErrorKind::ResourceBusy);
    assert!(disk.paused() < Duration::from_secs(2));
}
