//! Spawners that make many objects in one call.

use std::sync::{Arc, Mutex};

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::SpawnBatch;

use crate::game::{Game, Health, Purse, assert_says, problems, step_by_step};

const COINS: u32 = 200;

fn mint(world: &mut World, batch: SpawnBatch<'_>) -> Vec<Entity> {
    world.spawn_batch(batch.map(|saveable| (saveable, Purse(0)))).collect()
}

/// A game whose slot `a` has coins, each with its number as id, gold and health.
fn with_coins(place: impl Fn(Saveable) -> Saveable) -> Game {
    let mut game = Game::new();
    game.cave(1);
    for number in 0..COINS {
        let coin = place(Saveable::spawned(SaveId::from_u128(number.into()), "coin"));
        game.world.spawn((coin, Purse(number), Health(number)));
    }
    game.save("a");
    game
}

/// The next run, and the size of each batch that it is asked for.
fn minting(before: &Game) -> (Game, Arc<Mutex<Vec<usize>>>) {
    let sizes = Arc::<Mutex<Vec<usize>>>::default();
    let seen = sizes.clone();
    let game = Game::on(before.disk.clone(), |builder| {
        step_by_step(builder).batch_spawner("coin", move |world, batch| {
            seen.lock().unwrap().push(batch.len());
            Ok(mint(world, batch))
        })
    });
    (game, sizes)
}

#[track_caller]
fn assert_all_there(game: &mut Game) {
    let coins = game.world.query_mut::<(&Saveable, &Purse, &Health)>().into_iter();
    let mut found = Vec::from_iter(coins.map(|it| (it.0.id().as_u128() as u32, it.1.0, it.2.0)));
    found.sort();
    assert_eq!(found, Vec::from_iter((0..COINS).map(|it| (it, it, it))));
}

#[test]
fn a_blocking_load_asks_once_and_a_quickload_only_for_what_is_missing() {
    let (mut game, sizes) = minting(&with_coins(|it| it));
    assert_eq!(problems(&game.load("a")), []);
    assert_all_there(&mut game);

    let coins = Vec::from_iter(game.world.query_mut::<Entity>().with::<&Purse>());
    coins.into_iter().step_by(10).for_each(|coin| game.world.despawn(coin).unwrap());
    game.load("a");
    assert_all_there(&mut game);
    assert_eq!(*sizes.lock().unwrap(), [200, 20]);
}

#[test]
fn a_load_with_no_time_to_spare_asks_for_one_small_batch_a_tick() {
    let (mut game, sizes) = minting(&with_coins(|it| it));
    game.manager.start(Load::slot("a"));
    while game.manager.status() != Status::Idle {
        game.frame().into_iter().for_each(|it| _ = it.into_result().unwrap());
        let asked = std::mem::take(&mut *sizes.lock().unwrap());
        assert!(matches!(asked[..], [] | [1..=64]), "{asked:?}");
    }
    assert_all_there(&mut game);
}

#[test]
fn the_objects_of_a_scope_are_made_when_it_returns() {
    let (mut game, sizes) = minting(&with_coins(|it| it.in_scope("cave")));
    game.load("a");
    assert!(sizes.lock().unwrap().is_empty());
    game.cave(0);
    game.tick();
    assert_all_there(&mut game);
}

#[test]
fn an_object_made_in_play_is_a_batch_of_one() {
    let (mut game, sizes) = minting(&Game::new());
    let coin = game.manager.spawn(&mut game.world, "coin", None).unwrap();
    assert_eq!(game.gold(coin), 0);
    assert_eq!(*sizes.lock().unwrap(), [1]);
}

type Faulty = fn(Vec<Entity>) -> Result<Vec<Entity>, ModelError>;

const FAULTS: [(Faulty, SaveErrorKind, &str); 4] = [
    (|_| Err(ModelError::new("no metal")), SaveErrorKind::Hook, "\"coin\" failed: no metal"),
    (|_| panic!("bang"), SaveErrorKind::Panicked, "bang"),
    (|made| Ok(made[1..].to_vec()), SaveErrorKind::Setup, "gave 199 for 200"),
    (|made| Ok(made.into_iter().rev().collect()), SaveErrorKind::Setup, "that it was given"),
];

fn faulty(before: &Game, fault: Faulty) -> Game {
    Game::on(before.disk.clone(), |builder| {
        builder.batch_spawner("coin", move |world, batch| fault(mint(world, batch)))
    })
}

#[test]
fn a_wrong_answer_ends_the_load_and_that_world_is_not_saved() {
    let before = with_coins(|it| it);
    for (fault, kind, words) in FAULTS {
        let mut game = faulty(&before, fault);
        let error = game.run(Load::slot("a")).unwrap_err();
        assert_eq!(error.kind(), kind);
        assert_says(error, &[words]);
        assert_eq!(game.run(Save::slot("a")).unwrap_err().kind(), SaveErrorKind::HalfLoaded);
    }
}

#[test]
fn a_wrong_answer_when_a_scope_returns_is_reported_and_loses_no_record() {
    let before = with_coins(|it| it.in_scope("cave"));
    for (fault, _, words) in FAULTS {
        let mut game = faulty(&before, fault);
        game.load("a");
        game.cave(0);
        assert_says(game.manager.sync(&mut game.world), &[words]);
        game.save("b");

        let (mut mended, _) = minting(&game);
        mended.cave(0);
        mended.load("b");
        assert_all_there(&mut mended);
    }
}

#[test]
fn a_kind_cannot_have_both_sorts_of_spawner() {
    let builder = SaveManager::<Hecs>::builder()
        .without_linked()
        .spawner("coin", |world, saveable| Ok(world.spawn((saveable,))))
        .batch_spawner("coin", |world, batch| Ok(mint(world, batch)));
    assert_says(builder.build().unwrap_err(), &["coin", "two spawners"]);
}
