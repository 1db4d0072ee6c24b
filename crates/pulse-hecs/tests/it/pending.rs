//! Hooks that take frames, while the game plays on, merges or quits.

use hecs::Entity;
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::Hook;
use serde::{Deserialize, Serialize};

use crate::game::*;

/// What the hero's hook is pending for.
#[derive(Clone, Copy, Debug)]
enum Delay {
    Save,
    Arrival,
    Merge,
}

type Deed = fn(&mut Game, [Entity; 2]);

/// Does a deed to the cave's hoard and sack while the hero's hook is pending, or with no such hook.
/// Gives the save that follows.
fn save_after(deed: Deed, delay: Option<Delay>) -> Vec<u8> {
    let mut game = Game::new();
    let hoard = game.cave(1);
    let sack = game.place(Saveable::spawned(id("sack"), "sack").in_scope("cave"), 2);
    game.world.spawn((Saveable::scope_root("camp"),));
    let camp_hero = || Saveable::named("hero").in_scope("camp");
    let mut hero = game.place(camp_hero(), 3);
    game.save("a");

    match delay {
        Some(Delay::Save) => _ = game.manager.start(Save::slot("b")),
        Some(Delay::Merge) => _ = game.manager.start(Load::slot("a").only(id("hero"))),
        Some(Delay::Arrival) => {
            game.manager.leave_scope(&mut game.world, "camp").unwrap();
            game.world.spawn((Saveable::scope_root("camp"),));
            hero = game.place(camp_hero(), 0);
        }
        None => {}
    }
    let hook = if matches!(delay, Some(Delay::Save)) { Hook::Save } else { Hook::Load };
    game.cue(hero, hook, Act::Wait);
    game.frames(5);
    game.diary();
    game.frame();
    assert_eq!(game.calls(hook).len(), usize::from(delay.is_some()));

    deed(&mut game, [hoard, sack]);
    game.frames(2);
    game.release(hero);
    game.frames(5);
    assert_eq!(game.manager.status(), Status::Idle);
    game.manager.save_game(&mut game.world).unwrap().to_bytes().unwrap()
}

fn leave_cave(game: &mut Game) {
    game.manager.leave_scope(&mut game.world, "cave").unwrap();
}

#[test]
fn what_is_destroyed_moved_or_left_while_a_hook_is_pending_is_as_with_no_such_hook() {
    let deeds: [Deed; 7] = [
        |game, [hoard, _]| game.world.despawn(hoard).unwrap(),
        |game, [_, sack]| game.world.despawn(sack).unwrap(),
        |game, [hoard, _]| game.manager.destroy(&mut game.world, hoard).unwrap(),
        |game, [hoard, _]| {
            game.set_gold(hoard, 7);
            leave_cave(game);
        },
        |game, [_, sack]| {
            game.world.get::<&mut Saveable>(sack).unwrap().move_to_scope(None).unwrap();
            leave_cave(game);
        },
        |game, both| {
            for object in both {
                game.world.despawn(object).unwrap();
            }
            leave_cave(game);
            let hoard = game.cave(0);
            game.frame();
            assert!(!game.world.contains(hoard));
        },
        |game, [_, sack]| {
            game.set_gold(sack, 7);
            leave_cave(game);
            game.cave(0);
        },
    ];
    let untouched = save_after(|_, _| {}, None);
    for (number, deed) in deeds.into_iter().enumerate() {
        let expected = save_after(deed, None);
        assert_ne!(expected, untouched);
        for delay in [Delay::Save, Delay::Arrival, Delay::Merge] {
            assert!(save_after(deed, Some(delay)) == expected, "deed {number}, {delay:?}");
        }
    }
}

/// The slot `rich` has 900 gold in the hoard. The game's own hoard has 1, and is just arriving.
fn with_pending_arrival(hook: Hook) -> (Game, Entity) {
    let mut game = Game::new();
    let hoard = game.cave(900);
    game.save("rich");
    game.set_gold(hoard, 1);
    leave_cave(&mut game);
    let hoard = game.cave(0);
    game.cue(hoard, hook, Act::Wait);
    game.frame();
    assert_eq!(game.calls(hook), [id("hoard")]);
    (game, hoard)
}

#[test]
fn a_merge_or_a_load_reaches_an_object_whose_arrival_is_pending() {
    let rich = || Load::slot("rich");
    for load in [rich().merge(), rich().only(id("hoard")), rich()] {
        for hook in [Hook::BeforeLoad, Hook::Load, Hook::AfterLoad] {
            for frames in 0..5 {
                let (mut game, hoard) = with_pending_arrival(hook);
                game.manager.start(load.clone());
                game.frames(frames);
                game.release(hoard);
                game.frames(5);
                assert_eq!(game.gold(hoard), 900, "{hook} for {frames} frames");
                game.save("next");
                assert_eq!(game.saved_gold("next", "hoard"), Some(900));
            }
        }
    }
}

#[test]
fn a_scope_that_is_left_while_its_arrival_is_pending_keeps_its_record() {
    let (mut game, _) = with_pending_arrival(Hook::Load);
    leave_cave(&mut game);
    game.frames(2);
    let hoard = game.cave(0);
    game.frame();
    assert_eq!(game.gold(hoard), 1);
}

#[test]
fn an_object_that_is_destroyed_while_its_arrival_is_pending_stays_destroyed() {
    let (mut game, hoard) = with_pending_arrival(Hook::Load);
    game.world.despawn(hoard).unwrap();
    game.frames(2);
    game.save("next");
    assert!(game.read("next").objects().get(id("hoard")).unwrap().is_destroyed());
}

#[test]
fn a_second_save_does_not_wait_with_the_rest_of_the_world_for_the_hook_of_the_first() {
    let mut game = Game::new();
    let chest = game.chest("chest", 1);
    let hero = game.chest("hero", 5);
    game.cue(hero, Hook::Save, Act::Wait);
    game.manager.start(Save::slot("first"));
    game.wait(1);
    game.set_gold(chest, 2);
    let second = game.manager.start(Save::slot("second"));
    game.wait(1);
    game.set_gold(chest, 3);
    game.release(hero);
    game.end_of(second).unwrap();
    for (slot, gold) in [("first", 1), ("second", 2)] {
        assert_eq!(["chest", "hero"].map(|it| game.saved_gold(slot, it)), [Some(gold), Some(5)]);
    }
}

/// A static model that needs three calls to save.
#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "pending.Portrait")]
struct Portrait {
    strokes: u32,
}

impl SaveModel for Portrait {
    type Host = Hecs;

    fn save(&mut self, _: &mut SaveContext<Hecs>) -> ModelResult {
        self.strokes += 1;
        Ok(if self.strokes < 3 { Step::Pending } else { Step::Done })
    }

    fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }
}

#[test]
fn quitting_calls_a_pending_hook_until_it_is_done() {
    let mut game = Game::with(|builder| builder.static_model::<Portrait>("portrait"));
    game.manager.start(Save::slot("a"));
    let report = game.manager.finish(&mut game.world).remove(0).into_result().unwrap();
    assert_eq!(report.problems(), []);
    assert_eq!(game.read("a").get::<Portrait>("portrait").unwrap().unwrap().strokes, 3);
}

#[test]
fn a_hook_that_never_ends_costs_the_last_save_only_its_own_model() {
    for calls_finish in [true, false] {
        let mut game = Game::new();
        let chest = game.chest("chest", 1);
        let hero = game.chest("hero", 1);
        game.save("a");
        game.set_gold(chest, 2);
        game.set_gold(hero, 2);
        game.cue(hero, Hook::Save, Act::Wait);
        game.manager.start(Save::slot("a"));
        game.wait(1);
        if calls_finish {
            let report = game.manager.finish(&mut game.world).remove(0).into_result().unwrap();
            assert_eq!(problems(&report), [ProblemKind::Timeout]);
            assert_says(report, &["play.Coffer", "the game closed"]);
        }

        let next = game.restart();
        drop(game);
        assert_eq!(["chest", "hero"].map(|it| next.saved_gold("a", it)), [Some(2), Some(1)]);
    }
}

#[test]
fn receiving_gives_newcomers_their_state_and_neither_polls_a_hook_nor_begins_a_save() {
    let (mut game, hoard) = with_pending_arrival(Hook::Load);
    game.world.spawn((Saveable::scope_root("camp"),));
    game.place(Saveable::named("tent").in_scope("camp"), 4);
    game.manager.leave_scope(&mut game.world, "camp").unwrap();
    game.diary();

    game.world.spawn((Saveable::scope_root("camp"),));
    let tent = game.place(Saveable::named("tent").in_scope("camp"), 0);
    let save = game.manager.start(Save::slot("a"));
    let ended = game.manager.receive(&mut game.world);
    assert_eq!(Vec::from_iter(ended.iter().map(Finished::ticket)), [None]);
    assert_eq!((game.gold(tent), game.calls(Hook::Load)), (4, vec![id("tent")]));

    game.set_gold(tent, 5);
    game.release(hoard);
    game.end_of(save).unwrap();
    assert_eq!(["tent", "hoard"].map(|name| game.saved_gold("a", name)), [Some(5), Some(1)]);
}
