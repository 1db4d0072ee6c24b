//! The queue, progress, budgets, blockers, aborts and shutdown.

use std::sync::mpsc::channel;
use std::time::Duration;

use hecs::World;
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::{Hook, Outcome, Phase, Request};

use crate::game::*;

fn kind(ended: &Finished) -> Option<SaveErrorKind> {
    ended.error().map(SaveError::kind)
}

#[test]
fn each_save_is_of_its_own_tick_and_requests_end_in_the_order_of_asking() {
    let mut game = Game::new();
    let chest = game.chest("chest", 1);
    assert_eq!((game.manager.status(), game.manager.progress()), (Status::Idle, None));
    let auto = game.manager.start(Save::autosave("Auto", 2));
    game.tick();
    game.set_gold(chest, 2);
    let manual = game.manager.start(Save::slot("Manual"));
    let load = game.manager.start(Load::slot("Auto1"));

    game.tick();
    game.set_gold(chest, 3);
    game.diary();
    assert!((0..5).all(|_| game.tick().is_empty()), "nothing ends before it is written");
    assert_eq!((game.diary(), game.disk.bytes("Auto1.pulse")), (vec![], None));
    for (ticket, status) in
        [(auto, Status::Saving), (manual, Status::Saving), (load, Status::Loading)]
    {
        assert_eq!(game.manager.status(), status);
        game.end_of(ticket).unwrap();
    }
    assert_eq!((game.saved_gold("Manual", "chest"), game.gold(chest)), (Some(2), 1));
    assert_eq!(game.manager.status(), Status::Idle);
}

#[test]
fn saves_that_pile_up_behind_a_slow_write_keep_their_worlds_and_their_order() {
    let mut game = Game::new();
    let hoard = game.cave(0);
    let mut tickets = Vec::new();
    for (gold, slot) in [(1, "a"), (2, "b"), (3, "a"), (4, "a")] {
        game.set_gold(hoard, gold);
        *game.quest() = gold;
        tickets.push(game.manager.start(Save::slot(slot)));
        game.tick();
        assert_eq!(game.tasks.lock().unwrap().len(), 1, "only the first is being written");
    }
    game.manager.destroy(&mut game.world, hoard).unwrap();

    for (ticket, (gold, slot)) in tickets.into_iter().zip([(1, "a"), (2, "b"), (3, "a"), (4, "a")])
    {
        game.end_of(ticket).unwrap();
        assert_eq!(game.saved_gold(slot, "hoard"), Some(gold));
        assert_eq!(game.read(slot).get::<Quests>("quests").unwrap().unwrap().stage, gold);
    }
}

#[test]
fn a_waiting_save_is_whole_although_the_one_before_it_fails_or_is_aborted() {
    for is_aborted in [true, false] {
        let mut game = Game::new();
        let hoard = game.cave(1);
        let first = game.manager.start(Save::slot("a"));
        game.tick();
        game.set_gold(hoard, 2);
        game.manager.leave_scope(&mut game.world, "cave").unwrap();
        let second = game.manager.start(Save::slot("b"));
        game.tick();
        if is_aborted {
            assert!(game.manager.abort(first));
        } else {
            game.disk.before_next_write(|| Err(std::io::ErrorKind::StorageFull.into()));
        }
        game.end_of(second).unwrap();
        assert_eq!((game.disk.bytes("a.pulse"), game.saved_gold("b", "hoard")), (None, Some(2)));
    }
}

#[test]
fn a_save_behind_a_queued_load_holds_the_loaded_game_and_one_ahead_of_it_the_old_one() {
    let mut game = Game::with(step_by_step);
    let chest = game.chest("chest", 1);
    game.save("old");
    game.set_gold(chest, 2);
    game.manager.start(Save::slot("ahead"));
    game.manager.start(Load::slot("old"));
    let behind = game.manager.start(Save::slot("behind"));
    game.end_of(behind).unwrap();
    assert_eq!(["ahead", "behind"].map(|slot| game.saved_gold(slot, "chest")), [Some(2), Some(1)]);
}

#[test]
fn dropping_the_manager_writes_every_save_that_has_had_a_tick() {
    let mut game = Game::new();
    let chest = game.chest("chest", 1);
    game.manager.start(Save::autosave("Auto", 3));
    game.manager.start(Save::slot("a"));
    game.tick();
    game.set_gold(chest, 2);
    game.manager.start(Save::autosave("Auto", 3));
    game.tick();

    let next = game.restart();
    drop(game);
    let saved = ["Auto1", "a", "Auto2"].map(|slot| next.saved_gold(slot, "chest"));
    assert_eq!(saved, [1, 1, 2].map(Some));
}

#[test]
fn nothing_is_forgotten_during_a_load_and_a_save_under_way_keeps_what_is() {
    let mut game = Game::new();
    game.cave(1);
    game.manager.leave_scope(&mut game.world, "cave").unwrap();
    let save = game.manager.start(Save::slot("a"));
    game.tick();
    assert_eq!(game.manager.forget_scope(&game.world, "cave").unwrap(), 2);
    game.end_of(save).unwrap();
    game.save("b");
    assert_eq!(["a", "b"].map(|slot| game.saved_gold(slot, "hoard")), [Some(1), None]);

    game.manager.start(Load::slot("a"));
    game.tick();
    for result in [game.manager.forget(id("hoard")), game.manager.forget_scope(&game.world, "cave")]
    {
        assert_eq!(result.unwrap_err().kind(), SaveErrorKind::Busy);
    }
}

#[test]
fn a_blocking_save_during_an_autosave_finishes_that_first() {
    let mut game = Game::new();
    let chest = game.chest("chest", 1);
    let auto = game.manager.start(Save::slot("a"));
    game.tick();
    game.set_gold(chest, 2);
    game.save("a");
    game.end_of(auto).unwrap();
    assert_eq!(game.saved_gold("a", "chest"), Some(2));
    assert!(game.disk.bytes("a.pulse.bak").is_some());
}

#[test]
fn what_would_change_the_rules_of_a_running_operation_is_refused() {
    let mut game = Game::new();
    game.manager.start(Save::slot("a"));
    game.tick();
    let factory = Gives("late", ModelClass::stock(), |_| true);
    assert_eq!(game.manager.register_factory(factory).unwrap_err().kind(), SaveErrorKind::Busy);
    assert_eq!(game.manager.reset_cached_models().unwrap_err().kind(), SaveErrorKind::Busy);
}

#[test]
fn a_slot_request_to_a_manager_with_no_slots_says_what_to_add() {
    let mut manager = SaveManager::<Hecs>::builder().build().unwrap();
    assert_says(manager.save_slot(&mut World::new(), "a").unwrap_err(), &["`slots`"]);
}

#[test]
fn a_save_reads_the_world_in_one_tick_whatever_the_budget() {
    let mut game = Game::with(step_by_step);
    let (chest, pocket) = (game.chest("chest", 1), game.chest("pocket", 0));
    let ticket = game.manager.start(Save::slot("a"));
    game.tick();
    game.set_gold(chest, 0);
    game.set_gold(pocket, 1);
    game.end_of(ticket).unwrap();
    assert_eq!(["chest", "pocket"].map(|name| game.saved_gold("a", name)), [Some(1), Some(0)]);
}

#[test]
fn a_load_is_spread_over_ticks_by_its_budget() {
    let mut game = Game::with(|builder| builder.frame_budget(Some(Duration::from_millis(3))));
    for number in 0..12 {
        let chest = game.chest(&number.to_string(), 0);
        game.cue(chest, Hook::Load, Act::Take(Duration::from_millis(1)));
    }
    game.save("a");
    let loads_in_each_tick = |game: &mut Game| {
        game.manager.start(Load::slot("a"));
        let counts = (0..20).map(|_| (game.frame(), game.calls(Hook::Load).len()).1);
        Vec::from_iter(counts.filter(|count| *count > 0))
    };
    assert_eq!(loads_in_each_tick(&mut game), [3; 4]);
    game.manager.set_frame_budget(None);
    assert_eq!(loads_in_each_tick(&mut game), [12]);
}

#[test]
fn progress_never_goes_back() {
    let mut game = Game::with(step_by_step);
    game.place(Saveable::named("urn").with_model::<Urn>(), 0);
    game.world.spawn((Saveable::named("rock"), Pose::IDENTITY, Health(1)));
    let requests: [(Request, usize); 2] =
        [(Save::slot("a").into(), 1), (Load::slot("a").into(), 12)];
    for (request, steps) in requests {
        for _ in 0..4 {
            game.manager.spawn(&mut game.world, "sack", None).unwrap();
        }
        let (ticket, mut seen) = (game.manager.start(request), Vec::new());
        while game.frame().is_empty() {
            let progress = game.manager.progress().unwrap();
            assert_eq!(progress.ticket, ticket);
            seen.push(progress.fraction);
        }
        seen.dedup();
        assert!(seen.is_sorted() && seen.len() >= steps, "{seen:?}");
        assert!(seen.iter().all(|fraction| (0.0..=1.0).contains(fraction)), "{seen:?}");
    }
}

#[test]
fn saving_is_refused_until_every_blocker_is_gone() {
    let mut game = Game::new();
    game.manager.block_saving("cutscene");
    game.manager.block_saving("combat");
    let error = game.run(Save::slot("a")).unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::SavingBlocked);
    assert_says(error, &["cutscene", "combat"]);
    game.manager.unblock_saving("combat");
    assert_says(game.manager.can_save().unwrap_err(), &["cutscene"]);
    assert_eq!(game.disk.bytes("a.pulse"), None);

    game.manager.unblock_saving("cutscene");
    let begun = game.manager.start(Save::slot("a"));
    game.tick();
    game.manager.block_saving("cutscene");
    game.end_of(begun).unwrap();
    game.load("a");
}

#[test]
fn a_game_that_asks_for_a_refused_save_each_frame_still_gets_its_arrivals() {
    let mut game = Game::new();
    game.chest("chest", 1);
    game.save("a");
    let mut game = game.restart();
    game.load("a");
    game.manager.block_saving("cutscene");
    let chest = game.chest("chest", 0);
    game.manager.start(Save::slot("a"));
    game.tick();
    assert_eq!(game.gold(chest), 1);
}

#[test]
fn a_save_that_is_aborted_while_queued_capturing_or_compressing_leaves_the_slot() {
    for phase in [None, Some(Phase::Capture), Some(Phase::Compress)] {
        let mut game = Game::new();
        let chest = game.chest("chest", 1);
        game.save("a");
        let before = game.disk.bytes("a.pulse");
        game.set_gold(chest, 2);
        let act = if phase == Some(Phase::Capture) { Act::Wait } else { Act::Take(Duration::ZERO) };
        game.cue(chest, Hook::Save, act);

        let ticket = game.manager.start(Save::slot("a"));
        phase.map(|_| game.tick());
        assert_eq!(game.manager.progress().map(|it| it.phase), phase);
        assert!(game.manager.abort(ticket));
        let error = game.end_of(ticket).unwrap_err();
        assert_eq!(error.report().unwrap().outcome(), &Outcome::Aborted);
        assert!(!game.manager.abort(ticket));
        assert_eq!(game.disk.bytes("a.pulse"), before);

        game.release(chest);
        game.save("a");
        assert_eq!(game.saved_gold("a", "chest"), Some(2));
    }
}

#[test]
fn a_write_in_flight_cannot_be_aborted_and_shutdown_waits_for_it() {
    let mut game = Game::new();
    game.chest("chest", 1);
    let ((began, has_begun), (go_on, may_go_on)) = (channel(), channel());
    game.disk.before_next_write(move || {
        began.send(()).unwrap();
        may_go_on.recv().map_err(std::io::Error::other)
    });
    let ticket = game.manager.start(Save::slot("a"));
    game.tick();
    let task = game.tasks.lock().unwrap().remove(0);
    std::thread::spawn(|| task.run());
    has_begun.recv().unwrap();

    assert!(!game.manager.abort(ticket));
    assert!(game.tick().is_empty());
    assert_eq!(game.manager.progress().unwrap().phase, Phase::Write);
    let next = game.restart();
    std::thread::spawn(move || go_on.send(()));
    drop(game);
    assert_eq!(next.saved_gold("a", "chest"), Some(1));
}

#[test]
fn shutdown_does_the_write_that_the_worker_has_not_begun_and_finish_runs_the_queue_too() {
    let mut game = Game::new();
    game.chest("chest", 1);
    game.manager.start(Save::slot("a"));
    game.manager.start(Save::slot("b"));
    assert!(game.manager.finish(&mut game.world).iter().map(kind).eq([None, None]));
    game.manager.start(Save::slot("c"));
    game.tick();
    let next = game.restart();
    drop(game);
    assert_eq!(["a", "b", "c"].map(|slot| next.saved_gold(slot, "chest")), [Some(1); 3]);
}

#[test]
fn a_task_that_the_worker_drops_is_run_by_the_manager() {
    let mut game = Game::with(|builder| builder.worker(drop));
    let ticket = game.manager.start(Save::slot("a"));
    game.end_of(ticket).unwrap();
    game.load("a");
}

#[test]
fn a_load_that_stops_halfway_says_how_far_it_got_and_nothing_is_saved_until_one_succeeds() {
    for cure in [Load::slot("a"), Load::new_game()] {
        let mut game = Game::new();
        let slow = game.chest("slow", 1);
        game.place(Saveable::named("quick").with_model::<Urn>(), 1);
        game.save("a");
        game.cue(slow, Hook::Load, Act::Wait);
        let load = game.manager.start(Load::slot("a"));
        game.manager.start(Save::autosave("Auto", 3));
        game.wait(3);
        assert!(game.manager.abort(load));

        let ended = game.frame();
        let kinds = [Some(SaveErrorKind::Aborted), Some(SaveErrorKind::HalfLoaded)];
        assert!(ended.iter().map(kind).eq(kinds));
        let applied = ended[0].report().partly_applied();
        let was_applied = |class: &str, name| {
            applied.iter().find(|it| it.class() == class)?.was_applied(&id(name).to_string())
        };
        assert_eq!(was_applied("play.Urn", "quick"), Some(true));
        assert_eq!(was_applied("play.Coffer", "slow"), Some(false));

        // Neither a load that fails nor a merge makes the world whole.
        game.release(slow);
        game.run(Load::slot("missing")).unwrap_err();
        game.run(Load::slot("a").merge()).unwrap();
        assert_eq!(game.run(Save::slot("a")).unwrap_err().kind(), SaveErrorKind::HalfLoaded);
        assert_eq!(game.disk.bytes("Auto1.pulse"), None);
        game.run(cure).unwrap();
        game.save("a");
    }
}

#[test]
fn a_load_that_is_aborted_while_it_reads_changes_nothing() {
    let mut game = Game::new();
    let chest = game.chest("chest", 1);
    game.save("a");
    game.set_gold(chest, 2);
    let ticket = game.manager.start(Load::slot("a"));
    game.tick();
    assert!(game.manager.abort(ticket));
    game.end_of(ticket).unwrap_err();
    game.save("a");
    assert_eq!(game.saved_gold("a", "chest"), Some(2));
}

#[test]
fn two_managers_share_a_file_and_the_latest_nested_save_is_carried_on() {
    let (mut outer, mut inner) = (Game::new(), Game::new());
    let map = inner.chest("map", 0);
    for gold in [1, 2] {
        inner.set_gold(map, gold);
        let nested = inner.manager.save_game(&mut inner.world).unwrap();
        outer.run(Save::slot("a").with_nested("inner", nested)).unwrap();
        if gold == 1 {
            outer.load("a");
        }
    }
    outer.save("a");

    let file = outer.manager.run(&mut outer.world, Load::slot("a")).into_game().unwrap();
    inner.set_gold(map, 0);
    inner.manager.load_game(&mut inner.world, file.nested("inner").unwrap()).unwrap();
    assert_eq!(inner.gold(map), 2);
}

#[test]
fn the_pool_needs_its_setting_and_its_managers_outlive_a_world() {
    let pool = |settings| ManagerPool::<Hecs>::new(settings, |_, builder| builder.part::<Health>());
    assert_says(pool(Settings::default()).unwrap_err(), &["enable_global_manager_pool"]);
    let mut settings = Settings::default();
    settings.set_enable_global_manager_pool(true);
    let mut pool = pool(settings).unwrap();

    let mut world = World::new();
    world.spawn((Saveable::named("hero"), Health(7)));
    pool.get_or_create("campaign").unwrap().save_game(&mut world).unwrap();
    assert_eq!(pool.get_or_create("profile").unwrap().cached_model_count(), 0);

    let mut world = World::new();
    pool.tick(&mut world);
    let hero = world.spawn((Saveable::named("hero"), Health(0)));
    assert!(pool.tick(&mut world).iter().map(|(name, _)| name).eq(["campaign"]));
    assert_eq!(world.get::<&Health>(hero).unwrap().0, 7);
}
