//! Panics in a game's factories, spawners, collectors and serde impls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::{ManagerBuilder, Request};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::game::*;

static UNREADABLE: AtomicBool = AtomicBool::new(false);

/// A part that panics on its way out if it is 1, and on its way in while [`UNREADABLE`] is set.
#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "play.Bomb")]
struct Bomb(#[serde(serialize_with = "pack", deserialize_with = "unpack")] u8);

fn pack<S: Serializer>(fuse: &u8, out: S) -> Result<S::Ok, S::Error> {
    assert!(*fuse != 1, "bang");
    fuse.serialize(out)
}

fn unpack<'de, D: Deserializer<'de>>(input: D) -> Result<u8, D::Error> {
    assert!(!UNREADABLE.load(SeqCst), "bang");
    u8::deserialize(input)
}

fn jumpy_factory(builder: ManagerBuilder<Hecs>) -> ManagerBuilder<Hecs> {
    builder.factory(Gives("jumpy", ModelClass::stock(), |cx| cx.has::<Bomb>() && panic!("bang")))
}

fn jumpy_spawner(builder: ManagerBuilder<Hecs>) -> ManagerBuilder<Hecs> {
    builder.spawner("imp", |_, _| panic!("bang"))
}

/// Runs a request, tick by tick and blocking, and checks that the slot `a` and the manager survive.
#[track_caller]
fn assert_contained(game: &mut Game, request: impl Into<Request> + Clone) {
    let before = game.disk.bytes("a.pulse");
    let ticket = game.manager.start(request.clone());
    for error in [game.end_of(ticket).unwrap_err(), game.run(request).unwrap_err()] {
        assert_eq!(error.kind(), SaveErrorKind::Panicked);
        assert_says(error, &["bang"]);
    }
    assert_eq!((game.manager.status(), game.disk.bytes("a.pulse")), (Status::Idle, before));
}

#[test]
fn a_serde_impl_that_panics_fails_only_that_save_or_load() {
    let mut game = Game::with(|builder| builder.part::<Bomb>());
    let chest = game.chest("chest", 1);
    game.world.insert_one(chest, Bomb(0)).unwrap();
    game.save("a");
    game.set_gold(chest, 2);
    UNREADABLE.store(true, SeqCst);
    assert_contained(&mut game, Load::slot("a"));
    UNREADABLE.store(false, SeqCst);
    game.world.insert_one(chest, Bomb(1)).unwrap();
    assert_contained(&mut game, Save::slot("a"));

    game.world.insert_one(chest, Bomb(0)).unwrap();
    game.save("a");
    assert_eq!(game.saved_gold("a", "chest"), Some(2));
}

#[test]
fn a_factory_that_panics_fails_only_that_save_or_load() {
    let mut game = Game::new();
    game.chest("chest", 1);
    game.save("a");
    let mut game = Game::on(game.disk.clone(), jumpy_factory);
    let chest = game.chest("chest", 2);
    game.world.insert_one(chest, Bomb(0)).unwrap();
    assert_contained(&mut game, Save::slot("a"));
    assert_contained(&mut game, Load::slot("a"));
    game.world.remove_one::<Bomb>(chest).unwrap();
    game.save("b");
    assert_eq!(game.saved_gold("b", "chest"), Some(2));
}

#[test]
fn a_spawner_that_panics_in_a_load_leaves_a_world_that_is_not_saved() {
    let mut game = Game::with(jumpy_spawner);
    let imp = game.place(Saveable::spawned(id("imp"), "imp"), 1);
    game.save("a");
    game.world.despawn(imp).unwrap();
    assert_contained(&mut game, Load::slot("a"));
    assert_eq!(game.manager.can_save().unwrap_err().kind(), SaveErrorKind::HalfLoaded);
}

#[test]
fn a_storage_that_panics_fails_only_that_save() {
    let mut game = Game::new();
    game.disk.before_next_write(|| panic!("bang"));
    let ticket = game.manager.start(Save::slot("a"));
    assert_eq!(game.end_of(ticket).unwrap_err().kind(), SaveErrorKind::Panicked);
    game.save("a");
}

#[test]
fn a_panic_over_one_object_of_a_returning_scope_affects_that_object_alone() {
    let mut game = Game::with(|builder| jumpy_factory(jumpy_spawner(builder)));
    game.cave(1);
    game.place(Saveable::spawned(id("imp"), "imp").in_scope("cave"), 2);
    game.place(Saveable::named("mine").in_scope("cave"), 3);
    game.manager.leave_scope(&mut game.world, "cave").unwrap();

    let (hoard, mine) = (game.cave(0), game.place(Saveable::named("mine").in_scope("cave"), 0));
    game.world.insert_one(mine, Bomb(0)).unwrap();
    let report = game.manager.enter_scope(&mut game.world, "cave");
    assert_eq!(game.gold(hoard), 1);
    let blamed = report.problems().iter().flat_map(|problem| problem.objects());
    assert_eq!(blamed.count(), 2, "{report}");

    game.set_gold(hoard, 10);
    game.save("a");
    let saved = ["hoard", "imp", "mine"].map(|name| game.saved_gold("a", name));
    assert_eq!(saved, [Some(10), Some(2), Some(3)]);
}

/// A game with a saved chest, and a switch that makes its collector panic.
fn with_jumpy_collector(when: fn(bool) -> bool) -> (Game, hecs::Entity, Arc<AtomicBool>) {
    let armed = Arc::new(AtomicBool::new(false));
    let switch = armed.clone();
    let jumpy = Collector::new("jumpy", move |all| {
        assert!(!(armed.load(SeqCst) && when(all.is_loading())), "bang");
    });
    let mut game = Game::with(|builder| builder.collector(jumpy));
    let chest = game.chest("chest", 1);
    game.save("a");
    (game, chest, switch)
}

#[test]
fn a_collector_that_panics_fails_only_that_save_or_load() {
    let (mut game, _, armed) = with_jumpy_collector(|_| true);
    armed.store(true, SeqCst);
    assert_contained(&mut game, Save::slot("a"));
    assert_contained(&mut game, Load::slot("a"));
    armed.store(false, SeqCst);
    game.save("a");
}

#[test]
fn a_newcomer_is_not_saved_over_the_record_that_a_collectors_panic_kept_from_it() {
    let (mut game, chest, armed) = with_jumpy_collector(|loading| loading);
    game.world.despawn(chest).unwrap();
    game.tick();
    let chest = game.chest("chest", 0);
    armed.store(true, SeqCst);
    assert_contained(&mut game, Save::slot("a"));
    armed.store(false, SeqCst);
    game.tick();
    assert_eq!(game.gold(chest), 1);
}

#[test]
fn a_spawner_or_a_rebuild_that_fails_ends_the_load_with_its_reason() {
    let mut game = Game::new();
    game.cave(1);
    game.world.spawn((Saveable::spawned(crate::game::id("imp"), "imp"),));
    game.save("a");

    let refuse = || ModelError::new("the mesh is missing");
    let mut next = Game::on(game.disk.clone(), |it| it.spawner("imp", move |_, _| Err(refuse())));
    let error = next.run(Load::slot("a")).unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Hook);
    assert_says(error, &["the spawner for \"imp\" failed", "the mesh is missing"]);

    let mut next = Game::on(game.disk.clone(), |it| it.rebuild_scopes(move |_, _| Err(refuse())));
    let hoard = next.cave(1);
    next.manager.destroy(&mut next.world, hoard).unwrap();
    assert_says(
        next.run(Load::slot("a")).unwrap_err(),
        &["rebuild the scope", "cave", "the mesh is missing"],
    );
    assert!(next.manager.can_save().is_err());
}
