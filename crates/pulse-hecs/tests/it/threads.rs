//! Which threads use the storage.

use std::collections::HashSet;
use std::thread;

use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::{Hook, Request};

use crate::game::*;

/// Takes a request through its ticks, and checks that none of them uses the disk.
#[track_caller]
fn run_by_ticks(game: &mut Game, request: impl Into<Request>) -> Result<Report, SaveError> {
    game.manager.start(request);
    for _ in 0..100 {
        game.disk.take_users();
        let ended = game.tick().pop();
        assert_eq!(game.disk.take_users().len(), 0, "a tick has used the disk");
        if let Some(finished) = ended {
            return finished.into_result();
        }
        game.run_tasks();
    }
    panic!("it never ends");
}

#[test]
fn no_tick_of_a_save_or_a_load_uses_the_storage() {
    let mut game = Game::new();
    let chest = game.chest("chest", 1);
    for save in [Save::slot("a"), Save::slot("a"), Save::autosave("Auto", 2)] {
        run_by_ticks(&mut game, save).unwrap();
    }
    game.disk.put("a.pulse", b"");
    for load in [Load::latest(), Load::slot("a").or_recover()] {
        game.set_gold(chest, 2);
        run_by_ticks(&mut game, load).unwrap();
        assert_eq!(game.gold(chest), 1);
    }
}

#[test]
fn a_save_does_not_read_the_one_that_it_has_written_before() {
    let mut game = Game::new();
    let chest = game.chest("chest", 1);
    for gold in 2..5 {
        game.set_gold(chest, gold);
        run_by_ticks(&mut game, Save::slot("a")).unwrap();
    }
    assert_eq!(*game.disk.reads.lock().unwrap(), [""; 0]);
}

#[test]
fn a_slot_that_is_refused_at_any_stage_is_set_aside_by_the_worker() {
    let refused_while_reading: fn(&mut Game) = |game| {
        let mut save = game.read("a");
        save.insert("quests", &Health(1)).unwrap();
        game.manager.slots().unwrap().write("a", &save).unwrap();
    };
    let refused_while_checking: fn(&mut Game) = |game| {
        game.place(Saveable::named("chest").with_model::<Urn>(), 0);
    };
    let refused_while_applying: fn(&mut Game) = |game| {
        let chest = game.chest("chest", 0);
        game.cue(chest, Hook::Load, Act::Fail);
    };
    for spoil in [refused_while_reading, refused_while_checking, refused_while_applying] {
        let mut game = Game::new();
        game.chest("chest", 1);
        game.save("a");
        let mut game = game.restart();
        spoil(&mut game);

        let error = run_by_ticks(&mut game, Load::slot("a")).unwrap_err();
        assert!(problems(error.report().unwrap()).contains(&ProblemKind::SetAside), "{error}");
        assert_eq!(game.manager.slots().unwrap().kept("a").unwrap().len(), 1);
    }
}

#[test]
fn a_thousand_pooled_managers_that_save_at_once_share_a_few_threads() {
    const MANAGERS: usize = 1000;
    let disks = Vec::from_iter((0..MANAGERS).map(|_| Disk::default()));
    let slots = Vec::from_iter(disks.iter().cloned().map(Slots::new));
    let mut settings = Settings::default();
    settings.set_enable_global_manager_pool(true);
    let mut pool = ManagerPool::<Hecs>::new(settings, move |name, builder| {
        builder.without_linked().slots(slots[name.parse::<usize>().unwrap()].clone())
    })
    .unwrap();
    for number in 0..MANAGERS {
        pool.get_or_create(&number.to_string()).unwrap().start(Save::slot("a"));
    }

    let mut world = hecs::World::new();
    let mut written = 0;
    while written < MANAGERS {
        for (_, finished) in pool.tick(&mut world) {
            finished.into_result().unwrap();
            written += 1;
        }
        thread::yield_now();
    }
    let threads = HashSet::<_>::from_iter(disks.iter().flat_map(Disk::take_users));
    assert!((1..=8).contains(&threads.len()), "{} threads", threads.len());
    assert!(!threads.contains(&thread::current().id()));
}
