//! Which earlier saves outlive a manager's writes, and which stay deleted.

use std::sync::{Arc, Mutex};

use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::store::KeepReason;
use pulse_hecs::pulse_core::{StoreErrorKind, Task};
use serde::{Deserialize, Serialize};

use crate::player::{Run, damage, kinds_of_problem, saves_in};

#[test]
fn ordinary_play_over_many_runs_sets_nothing_aside() {
    let folder = tempfile::tempdir().unwrap();
    for day in 0..5 {
        let mut run = Run::in_folder(&folder);
        let _ = run.load(Load::latest());
        for hour in 0..4 {
            assert_eq!(run.save(day * 10 + hour, Save::autosave("Auto", 3)), []);
        }
        assert_eq!(run.save(day * 10 + 9, Save::slot("Slot1")), []);
        assert!(run.slots.list_kept().unwrap().is_empty());
    }
}

#[test]
fn a_load_recovers_by_default() {
    let folder = tempfile::tempdir().unwrap();
    let mut run = Run::in_folder(&folder);
    run.save(900, Save::slot("Slot1"));
    run.save(901, Save::slot("Slot1"));
    damage(folder.path().join("Slot1.pulse"));

    assert_eq!(kinds_of_problem(&run.load(Load::slot("Slot1"))), [ProblemKind::Recovered]);
    assert_eq!(run.gold(), 900);
}

#[test]
fn starting_afresh_on_a_damaged_slot_does_not_destroy_its_backup() {
    let folder = tempfile::tempdir().unwrap();
    let mut run = Run::in_folder(&folder);
    run.save(900, Save::slot("Slot1"));
    run.save(901, Save::slot("Slot1"));
    damage(folder.path().join("Slot1.pulse"));

    let mut run = Run::in_folder(&folder);
    for gold in 0..3 {
        run.save(gold, Save::slot("Slot1"));
    }
    assert_eq!(run.gold_in_files("Slot1"), [2, 1, 900]);
}

#[test]
fn a_new_game_keeps_the_last_save_of_the_old_one() {
    let mut run = Run::on(Slots::in_memory());
    run.save(900, Save::slot("Slot1"));
    let old = run.manager.playthrough();
    run.load(Load::new_game()).into_result().unwrap();
    assert_ne!(run.manager.playthrough(), old);

    assert_eq!(run.save(0, Save::slot("Slot1")), []);
    run.save(1, Save::slot("Slot1"));
    assert_eq!(run.slots.kept("Slot1").unwrap()[0].reason(), KeepReason::Playthrough);
    assert_eq!(run.gold_in_files("Slot1"), [1, 0, 900]);
    assert_eq!(run.manager.playthrough(), old);
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "old_saves.Cow", version = 1)]
struct OldCow(u32);

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "old_saves.Cow", version = 2)]
struct Cow(u32);

fn buggy_migration() -> Migration {
    Migration::new(|_: OldCow| Cow(0))
}

#[test]
fn the_original_is_kept_although_the_game_restarts_before_it_writes_that_slot() {
    let folder = tempfile::tempdir().unwrap();
    let builder = || SaveManager::<Hecs>::builder().slots(Slots::open(&folder).unwrap());
    let mut world = hecs::World::new();
    world.spawn((Saveable::named("cow"), OldCow(90)));
    let mut old = builder().without_linked().part::<OldCow>().build().unwrap();
    old.save_slot(&mut world, "Slot1").unwrap();

    for saves in [vec![Save::autosave("Auto", 3)], vec![Save::slot("Slot1"); 2]] {
        let mut manager = builder().part::<Cow>().migration(buggy_migration()).build().unwrap();
        let mut world = hecs::World::new();
        world.spawn((Saveable::named("cow"), Cow(0)));
        manager.run(&mut world, Load::latest()).into_result().unwrap();
        for save in saves {
            manager.run(&mut world, save).into_result().unwrap();
        }
    }

    let saves = saves_in(old.slots().unwrap(), "Slot1");
    assert!(saves.iter().any(|save| old.load_game(&mut world, save).is_ok()));
}

#[derive(Serialize, Deserialize)]
struct Farm<C> {
    cows: Vec<C>,
}

// By hand, since one build cannot link two types with one class and version.
impl<C: SaveData> SaveData for Farm<C> {
    const CLASS: &'static str = "old_saves.Farm";
}

#[test]
fn the_original_is_kept_with_no_manager() {
    let slots = Slots::in_memory();
    let mut save = SaveGame::new();
    save.insert("farm", &Farm { cows: vec![OldCow(90)] }).unwrap();
    slots.write("Slot1", &save).unwrap();

    let migrator = Migrator::builder().migration(buggy_migration()).build().unwrap();
    let save = slots.read("Slot1").unwrap().unwrap();
    let farm: Farm<Cow> = migrator.get(&save, "farm").unwrap().unwrap();
    for _ in 0..2 {
        let mut save = SaveGame::new();
        save.insert("farm", &farm).unwrap();
        slots.write("Slot1", &save).unwrap();
    }

    let saves = saves_in(&slots, "Slot1");
    assert!(saves.iter().any(|save| save.get::<Farm<OldCow>>("farm").is_ok()));
}

#[test]
fn a_save_that_was_asked_for_before_a_deletion_does_not_bring_the_run_back() {
    for ticks_before in [0, 1] {
        let tasks = Arc::new(Mutex::new(Vec::<Task>::new()));
        let queue = tasks.clone();
        let builder = SaveManager::builder().worker(move |task| queue.lock().unwrap().push(task));
        let mut run = Run::with(Slots::in_memory(), builder);
        run.save(1, Save::slot("Run"));

        run.manager.start(Save::slot("Run"));
        for _ in 0..ticks_before {
            assert!(run.manager.tick(&mut run.world).is_empty());
        }
        run.slots.delete("Run").unwrap();
        let mut ended = Vec::new();
        while run.manager.status() != Status::Idle {
            std::mem::take(&mut *tasks.lock().unwrap()).into_iter().for_each(Task::run);
            ended.extend(run.manager.tick(&mut run.world));
        }
        assert_eq!(ended[0].error().unwrap().kind(), SaveErrorKind::Store(StoreErrorKind::Deleted));
        assert_eq!(run.slots.latest().unwrap(), None);

        run.save(2, Save::slot("Run"));
        assert_eq!(run.gold_in_files("Run"), [2]);
    }
}

#[test]
fn a_game_with_one_life_removes_every_copy_of_a_run() {
    let mut run = Run::on(Slots::in_memory());
    for gold in 0..5 {
        run.save(gold, Save::autosave("Auto", 2));
    }
    run.slots.keep("Auto1", KeepReason::Refused).unwrap();
    run.slots.delete_playthrough(run.manager.playthrough()).unwrap();

    let error = run.manager.run(&mut run.world, Save::autosave("Auto", 2)).into_result();
    assert_eq!(error.unwrap_err().kind(), SaveErrorKind::Store(StoreErrorKind::Deleted));
    assert!(run.slots.list().unwrap().is_empty());
    assert!(run.slots.list_kept().unwrap().is_empty());

    run.load(Load::new_game()).into_result().unwrap();
    run.save(7, Save::autosave("Auto", 2));
    assert_eq!(run.gold_in_files("Auto1"), [7]);
}
