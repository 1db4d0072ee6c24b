//! A game whose whole state is one struct.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use pulse_core::prelude::*;
use pulse_core::{Ended, StoreErrorKind, Task};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "saver.Farm", version = 2)]
struct Farm {
    pennies: u32,
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "saver.Farm", version = 1)]
struct OldFarm {
    crowns: u32,
}

fn farm(pennies: u32) -> Farm {
    Farm { pennies }
}

fn saver(slots: &Slots) -> Saver<Farm> {
    let migration = Migration::new(|old: OldFarm| farm(old.crowns * 100));
    Saver::builder(slots.clone()).migration(migration).build_saver().unwrap()
}

fn await_one<T: SaveData>(saver: &mut Saver<T>) -> Ended<T> {
    loop {
        if let Some(ended) = saver.tick().pop() {
            return ended;
        }
        thread::yield_now();
    }
}

#[test]
fn a_game_that_only_autosaves_and_quits_continues_from_its_last_state() {
    let folder = tempfile::tempdir().unwrap();
    for run in 0..3 {
        let mut saver = saver(&Slots::open(&folder).unwrap());
        let mut game = saver.load_latest().unwrap().unwrap_or_default();
        assert_eq!(game, farm(run * 5));
        for _ in 0..5 {
            game.pennies += 1;
            saver.autosave(game.clone());
        }
    }
    let slots = Slots::open(&folder).unwrap();
    assert_eq!((slots.list().unwrap().len(), slots.list_kept().unwrap().len()), (3, 0));
}

#[test]
fn a_load_recovers_and_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let mut saver = saver(&Slots::open(&folder).unwrap());
    saver.save_slot("a", &farm(1)).unwrap();
    saver.save_slot("a", &farm(2)).unwrap();
    std::fs::write(folder.path().join("a.pulse"), []).unwrap();

    let ended = saver.load(Load::latest());
    assert_eq!(ended.passed_over()[0].kind(), StoreErrorKind::Damaged);
    assert_eq!(ended.into_value().unwrap(), Some(farm(1)));
    assert_eq!(saver.load_slot("b").unwrap(), None);
}

#[test]
fn plain_data_under_any_key_is_migrated_and_its_original_kept() {
    let slots = Slots::in_memory();
    let mut old = SaveGame::new();
    old.insert("farm", &OldFarm { crowns: 9 }).unwrap();
    slots.write("a", &old).unwrap();

    let mut saver = saver(&slots);
    let ended = saver.load(Load::latest());
    assert_eq!((ended.report().changes().len(), ended.report().problems().len()), (1, 0));
    assert_eq!(ended.into_value().unwrap(), Some(farm(900)));
    for pennies in [901, 902] {
        saver.save_slot("a", &farm(pennies)).unwrap();
    }
    assert_eq!(saver.load_slot("a").unwrap(), Some(farm(902)));
    let kept = slots.read_kept(&slots.kept("a").unwrap()[0]).unwrap().unwrap();
    assert_eq!(kept.get::<OldFarm>("farm").unwrap().unwrap().crowns, 9);
}

#[test]
fn a_save_that_does_not_fit_is_an_error_and_never_a_new_game() {
    let slots = Slots::in_memory();
    let mut old = Saver::<OldFarm>::builder(slots.clone()).without_linked().build_saver().unwrap();
    old.save_slot("a", &OldFarm { crowns: 9 }).unwrap();
    let error = Saver::<Farm>::new(slots.clone()).unwrap().load_latest().unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Mismatch);
    assert_eq!(slots.kept("a").unwrap().len(), 1);

    let error = Saver::<Shared>::new(slots).unwrap().load_latest().unwrap_err();
    assert!(error.to_string().contains("add a redirect"), "{error}");
}

#[test]
fn the_default_behind_a_title_screen_and_a_new_game_replace_no_progress() {
    let slots = Slots::in_memory();
    saver(&slots).save_slot("a", &farm(900)).unwrap();
    let mut saver = saver(&slots);
    saver.autosave(Farm::default());
    assert_eq!(await_one(&mut saver).error().unwrap().kind(), SaveErrorKind::NotBegun);

    assert_eq!(saver.load_latest().unwrap(), Some(farm(900)));
    saver.new_game();
    for pennies in [1, 2] {
        saver.save_slot("a", &farm(pennies)).unwrap();
    }
    slots.restore_kept(&slots.kept("a").unwrap()[0]).unwrap();
    assert_eq!(saver.load_latest().unwrap(), Some(farm(900)));
}

#[test]
fn blockers_progress_and_aborting_work_as_for_a_manager() {
    let tasks = Arc::new(Mutex::new(Vec::<Task>::new()));
    let queue = tasks.clone();
    let builder = Saver::<Farm>::builder(Slots::in_memory());
    let mut saver =
        builder.worker(move |task| queue.lock().unwrap().push(task)).build_saver().unwrap();

    saver.block_saving("cutscene");
    assert_eq!(saver.save_slot("a", &farm(1)).unwrap_err().kind(), SaveErrorKind::SavingBlocked);
    saver.unblock_saving("cutscene");

    let ticket = saver.autosave(farm(1));
    assert_eq!((saver.status(), saver.progress().unwrap().ticket), (Status::Saving, ticket));
    assert!(saver.abort(ticket));
    std::mem::take(&mut *tasks.lock().unwrap()).into_iter().for_each(Task::run);
    assert_eq!(saver.tick()[0].error().unwrap().kind(), SaveErrorKind::Aborted);
    assert!(saver.slots().list().unwrap().is_empty());
}

static THREADS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());

/// It notes each thread that encodes or decodes it.
struct Watched;

impl SaveData for Watched {
    const CLASS: &'static str = "saver.Watched";
}

impl Serialize for Watched {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        THREADS.lock().unwrap().push(thread::current().id());
        serializer.serialize_u8(1)
    }
}

impl<'de> Deserialize<'de> for Watched {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        THREADS.lock().unwrap().push(thread::current().id());
        u8::deserialize(deserializer).map(|_| Self)
    }
}

#[test]
fn in_the_background_the_game_thread_neither_encodes_nor_decodes() {
    let mut saver = Saver::<Watched>::new(Slots::in_memory()).unwrap();
    let game = Arc::new(Watched);
    saver.autosave(game.clone());
    await_one(&mut saver).into_value().unwrap();
    assert_eq!(Arc::strong_count(&game), 1);
    saver.start_load(Load::latest());
    assert!(await_one(&mut saver).into_value().unwrap().is_some());

    let threads = THREADS.lock().unwrap();
    assert!(!threads.is_empty() && !threads.contains(&thread::current().id()));
}

#[derive(Debug, Serialize, Deserialize, SaveData)]
#[save(class = "saver.Shared")]
struct Shared {
    gold: RefCell<u32>,
    #[serde(skip)]
    _cache: Rc<()>,
}

#[test]
fn a_game_that_cannot_leave_its_thread_has_the_blocking_calls() {
    let mut saver = Saver::<Shared>::new(Slots::in_memory()).unwrap();
    saver.save_slot("a", &Shared { gold: 7.into(), _cache: Rc::default() }).unwrap();
    assert_eq!(saver.load_latest().unwrap().unwrap().gold.into_inner(), 7);
}

#[test]
fn each_queued_load_gets_its_own_value() {
    let mut saver = saver(&Slots::in_memory());
    saver.start_save(Save::slot("a"), farm(1));
    saver.start_load(Load::slot("a"));
    saver.start_save(Save::slot("a"), farm(2));
    saver.start_load(Load::slot("a"));
    let values = saver.finish().into_iter().map(|ended| ended.into_value().unwrap());
    assert_eq!(Vec::from_iter(values), [None, Some(farm(1)), None, Some(farm(2))]);
}

#[test]
fn its_lock_asks_for_the_migration() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schema.lock");
    let old = Saver::<OldFarm>::builder(Slots::in_memory()).without_linked();
    old.build_saver().unwrap().schema_lock().update(&path).unwrap();

    let new = || Saver::<Farm>::builder(Slots::in_memory()).without_linked();
    let error = new().build_saver().unwrap().schema_lock().update(&path).unwrap_err();
    assert!(error.to_string().contains("No migration leads"), "{error}");
    let migrated = new().migration(Migration::new(|old: OldFarm| farm(old.crowns)));
    migrated.build_saver().unwrap().schema_lock().update(&path).unwrap();
}

#[test]
fn a_game_that_is_one_struct_can_undo() {
    let mut saver = saver(&Slots::in_memory());
    saver.start_save(Save::checkpoint(), farm(1));
    saver.start_save(Save::checkpoint(), farm(2));
    saver.start_load(Load::back(1));
    saver.start_load(Load::forward(1));
    let values =
        Vec::from_iter(saver.finish().into_iter().map(|ended| ended.into_value().unwrap()));
    assert_eq!(values, [None, None, Some(farm(1)), Some(farm(2))]);
}

#[test]
fn a_preview_migrates_and_leaves_the_game_that_is_being_played_as_it_is() {
    let slots = Slots::in_memory();
    let mut old = Saver::<OldFarm>::builder(slots.clone()).without_linked().build_saver().unwrap();
    old.save_slot("A", &OldFarm { crowns: 99 }).unwrap();
    let mut saver = saver(&slots);
    saver.new_game();
    saver.save_slot("B", &farm(1)).unwrap();
    let playthrough = saver.playthrough();

    assert_eq!(saver.preview_slot("A").unwrap(), Some(farm(9900)));
    assert_eq!(saver.preview_slot("C").unwrap(), None);
    assert_eq!(saver.playthrough(), playthrough);
    for pennies in [2, 3] {
        saver.save_slot("A", &farm(pennies)).unwrap();
    }
    assert_eq!(slots.list_kept().unwrap().len(), 1);
}

#[test]
fn a_short_visit_with_a_build_that_cannot_load_the_game_does_not_become_continue() {
    for (minutes, expected) in [(1, farm(5000)), (6, farm(100))] {
        let (slots, clock) = (Slots::in_memory(), pulse_core::ManualClock::new());
        saver(&slots).autosave(farm(5000));

        let builder = Saver::<OldFarm>::builder(slots.clone()).without_linked();
        let mut old = builder.clock(clock.clone()).build_saver().unwrap();
        assert_eq!(old.load_latest().err().map(|it| it.kind()), Some(SaveErrorKind::TooNew));
        clock.advance(std::time::Duration::from_secs(60 * minutes));
        old.autosave(OldFarm { crowns: 1 });
        old.finish();

        assert_eq!(saver(&slots).load_latest().unwrap(), Some(expected));
    }
}
