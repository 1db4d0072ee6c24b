//! What the game does to the world between the ticks of a save or a load.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::{Hook, Ticket};

use crate::game::*;

fn find(world: &World, name: &str) -> Option<Entity> {
    let mut all = world.query::<(Entity, &Saveable)>();
    all.iter().find(|(_, saveable)| saveable.id() == id(name)).map(|(entity, _)| entity)
}

fn sacks(game: &Game) -> Vec<u32> {
    let mut all = game.world.query::<(&Saveable, &Purse)>();
    all.iter().filter(|(saveable, _)| saveable.is_spawned()).map(|(_, purse)| purse.0).collect()
}

/// Makes a game and starts a load in it again and again, to `interrupt` it one frame later each time.
fn at_each_frame(setup: impl Fn() -> (Game, Load), interrupt: impl Fn(&mut Game, Ticket)) {
    for frames in 0.. {
        let (mut game, load) = setup();
        let ticket = game.manager.start(load);
        if (0..frames).any(|_| !game.frame().is_empty()) {
            return assert!(frames > 10, "the load was not spread out");
        }
        println!("after {frames} frames");
        interrupt(&mut game, ticket);
    }
}

/// The slot `a` has 1 gold in the hoard and 2 in a sack, and the game has played on.
fn played_on() -> (Game, Load) {
    let mut game = Game::with(step_by_step);
    let hoard = game.cave(1);
    let mut sack = || game.manager.spawn(&mut game.world, "sack", Some("cave".into())).unwrap();
    let (sack, _) = (sack(), game.chest("hero", 3));
    game.set_gold(sack, 2);
    game.save("a");
    game.set_gold(hoard, 10);
    game.world.despawn(sack).unwrap();
    game.manager.spawn(&mut game.world, "sack", Some("cave".into())).unwrap();
    game.tick();
    (game, Load::slot("a"))
}

#[test]
fn a_scope_that_is_left_during_a_save_is_saved_as_it_was_and_remembered_as_it_is() {
    for waiting in [false, true] {
        let mut game = Game::new();
        let (hoard, hero) = (game.cave(1), game.chest("hero", 0));
        game.cue(hero, if waiting { Hook::Save } else { Hook::Load }, Act::Wait);
        let ticket = game.manager.start(Save::slot("a"));
        game.tick();
        // Enough travel for the manager to want to merge what it remembers.
        game.set_gold(hoard, 2);
        for _ in 0..12 {
            game.manager.leave_scope(&mut game.world, "cave").unwrap();
            game.cave(0);
            game.manager.enter_scope(&mut game.world, "cave");
        }
        game.manager.leave_scope(&mut game.world, "cave").unwrap();
        game.release(hero);
        game.end_of(ticket).unwrap();
        game.save("b");
        assert_eq!(["a", "b"].map(|slot| game.saved_gold(slot, "hoard")), [Some(1), Some(2)]);
    }
}

#[test]
fn what_is_destroyed_during_a_write_is_in_that_save_and_not_in_the_next() {
    let mut game = Game::new();
    let hoard = game.cave(1);
    let sack = game.manager.spawn(&mut game.world, "sack", None).unwrap();
    let ticket = game.manager.start(Save::slot("a"));
    game.tick();
    game.world.despawn(hoard).unwrap();
    game.manager.destroy(&mut game.world, sack).unwrap();
    game.tick();
    game.end_of(ticket).unwrap();
    game.save("b");

    for (slot, left) in [("a", 1), ("b", 0)] {
        let mut game = game.restart();
        let hoard = game.cave(0);
        game.load(slot);
        assert_eq!((usize::from(game.world.contains(hoard)), sacks(&game).len()), (left, left));
    }
}

#[test]
fn objects_come_and_go_as_ever_while_a_save_hook_waits() {
    let mut game = Game::new();
    let (_, hero) = (game.cave(5), game.chest("hero", 0));
    game.manager.leave_scope(&mut game.world, "cave").unwrap();
    game.cue(hero, Hook::Save, Act::Wait);
    let ticket = game.manager.start(Save::slot("a"));
    game.tick();

    let hoard = game.cave(0);
    game.tick();
    assert_eq!(game.gold(hoard), 5);
    game.world.despawn(hoard).unwrap();
    game.tick();
    despawn_cave(&mut game);
    game.release(hero);
    game.end_of(ticket).unwrap();
    game.save("b");
    assert_eq!(game.saved_gold("a", "hoard"), Some(5));
    assert!(game.read("b").objects().get(id("hoard")).unwrap().is_destroyed());
}

#[test]
fn an_object_that_goes_and_returns_while_a_save_hook_waits_gets_what_that_save_captured() {
    let mut game = Game::new();
    let (cat, hero) = (game.chest("cat", 1), game.chest("hero", 0));
    game.save("a");
    game.set_gold(cat, 9);
    game.cue(hero, Hook::Save, Act::Wait);
    let ticket = game.manager.start(Save::slot("a"));
    game.tick();
    game.world.despawn(cat).unwrap();
    game.tick();
    let cat = game.chest("cat", 0);
    game.tick();
    game.release(hero);
    game.end_of(ticket).unwrap();
    assert_eq!(game.gold(cat), 9);
}

#[test]
fn an_object_that_is_destroyed_while_its_save_hook_waits_is_saved_as_last_known() {
    let mut game = Game::new();
    let hoard = game.cave(1);
    game.save("a");
    game.cue(hoard, Hook::Save, Act::Wait);
    let ticket = game.manager.start(Save::slot("a"));
    game.tick();
    game.manager.destroy(&mut game.world, hoard).unwrap();
    assert_says(game.end_of(ticket).unwrap(), &["was still pending when its object left"]);
    assert_eq!(game.saved_gold("a", "hoard"), Some(1));
    game.save("a");
    assert!(game.read("a").objects().get(id("hoard")).unwrap().is_destroyed());
}

#[test]
fn a_scope_that_is_left_at_any_frame_of_a_load_has_the_saved_state_when_it_returns() {
    for returns_at_once in [false, true] {
        at_each_frame(played_on, |game, ticket| {
            game.manager.leave_scope(&mut game.world, "cave").unwrap();
            let early = returns_at_once.then(|| game.cave(0));
            game.end_of(ticket).unwrap();
            let hoard = early.unwrap_or_else(|| game.cave(0));
            game.tick();
            assert_eq!((game.gold(hoard), sacks(game)), (1, vec![2]));
        });
    }
}

#[test]
fn a_scope_that_is_left_at_any_frame_of_a_merge_keeps_what_was_done_in_it() {
    let merge = || {
        let (game, load) = played_on();
        (game, load.only(id("hero")))
    };
    at_each_frame(merge, |game, ticket| {
        game.manager.leave_scope(&mut game.world, "cave").unwrap();
        game.end_of(ticket).unwrap();
        game.save("b");
        assert_eq!(game.saved_gold("b", "hoard"), Some(10));
    });
}

#[test]
fn an_object_that_is_despawned_at_any_frame_of_a_load_does_not_stop_it() {
    at_each_frame(played_on, |game, ticket| {
        game.world.despawn(find(&game.world, "hero").unwrap()).unwrap();
        game.manager.sync(&mut game.world);
        game.end_of(ticket).unwrap();
        let hero = game.chest("hero", 0);
        game.tick();
        assert_eq!((game.gold(hero), sacks(game)), (3, vec![2]));
    });
}

#[test]
fn an_object_that_is_replaced_at_any_frame_of_a_load_has_the_saved_state() {
    for only_it in [false, true] {
        let setup = || {
            let (game, load) = played_on();
            (game, if only_it { load.only(id("hero")) } else { load })
        };
        at_each_frame(setup, |game, ticket| {
            game.world.despawn(find(&game.world, "hero").unwrap()).unwrap();
            let hero = game.chest("hero", 0);
            let report = game.end_of(ticket).unwrap();
            assert_eq!((game.gold(hero), problems(&report)), (3, vec![]));

            game.tick();
            game.world.despawn(hero).unwrap();
            let hero = game.chest("hero", 8);
            game.tick();
            assert_eq!(game.gold(hero), 8, "after the load, a replacement keeps its own state");
        });
    }
}

#[test]
fn an_object_that_is_replaced_during_the_merge_of_another_keeps_its_own_state() {
    let merge = || {
        let (game, load) = played_on();
        (game, load.only(id("hero")))
    };
    at_each_frame(merge, |game, ticket| {
        game.world.despawn(find(&game.world, "hoard").unwrap()).unwrap();
        let hoard = game.place(Saveable::named("hoard").in_scope("cave"), 11);
        game.end_of(ticket).unwrap();
        assert_eq!(game.gold(hoard), 11);
    });
}

#[test]
fn a_newcomer_that_is_replaced_while_another_keeps_it_waiting_has_the_saved_state() {
    let (old, load) = played_on();
    let mut game = old.restart();
    game.run(load).unwrap();
    let (hoard, hero) = (game.cave(0), game.chest("hero", 0));
    game.cue(hoard, Hook::Load, Act::Wait);
    game.tick();
    game.world.despawn(hero).unwrap();
    let hero = game.chest("hero", 0);
    game.release(hoard);
    game.tick();
    assert_eq!((game.gold(hoard), game.gold(hero)), (1, 3));
}

#[test]
fn an_actor_that_is_despawned_at_any_frame_of_a_load_is_not_taken_for_a_migrated_one() {
    let setup = || {
        let (mut game, load) = played_on();
        game.world.spawn((Saveable::named("cart"), Pose::IDENTITY));
        game.save("a");
        (game, load)
    };
    at_each_frame(setup, |game, ticket| {
        game.world.despawn(find(&game.world, "cart").unwrap()).unwrap();
        let report = game.end_of(ticket).unwrap();
        assert!(report.changes().is_empty(), "{report}");
        assert_eq!(problems(&game.save("a")), []);
    });
}

/// Takes the cave down as a game would that does not call `leave_scope`.
fn despawn_cave(game: &mut Game) {
    let all = game.world.query_mut::<(Entity, &Saveable)>().into_iter();
    let inside = Vec::from_iter(all.filter(|(_, it)| it.scope().is_some()).map(|it| it.0));
    inside.into_iter().for_each(|it| game.world.despawn(it).unwrap());
}

#[test]
fn a_load_spawns_nothing_into_a_scope_that_the_game_has_despawned_at_any_frame() {
    for returns_at_once in [false, true] {
        at_each_frame(played_on, |game, ticket| {
            despawn_cave(game);
            let early = returns_at_once.then(|| game.cave(0));
            game.end_of(ticket).unwrap();
            assert_eq!(sacks(game).len(), usize::from(returns_at_once));
            let hoard = early.unwrap_or_else(|| game.cave(0));
            game.tick();
            assert_eq!((game.gold(hoard), sacks(game)), (1, vec![2]));
        });
    }
}

#[test]
fn a_scope_that_returns_at_any_frame_of_a_load_has_the_objects_that_were_spawned_in_it() {
    let setup = || {
        let (mut game, load) = played_on();
        game.load("a");
        (game, load)
    };
    at_each_frame(setup, |game, ticket| {
        game.manager.leave_scope(&mut game.world, "cave").unwrap();
        let hoard = game.cave(0);
        game.manager.capture_scope(&game.world, "elsewhere").unwrap();
        game.end_of(ticket).unwrap();
        assert_eq!((game.gold(hoard), sacks(game)), (1, vec![2]));
    });
}

#[test]
fn a_world_that_is_cleared_at_any_frame_of_a_load_loses_nothing_of_its_scopes() {
    at_each_frame(played_on, |game, ticket| {
        game.world.clear();
        game.end_of(ticket).unwrap();
        game.tick();
        let hoard = game.cave(0);
        game.tick();
        assert_eq!((game.gold(hoard), sacks(game)), (1, vec![2]));
    });
}

fn build_cave(world: &mut World) {
    world.spawn((Saveable::scope_root("cave"),));
    world.spawn((Saveable::named("key").in_scope("cave"), Purse(0)));
}

/// A game that is in the cave, and can have it built again.
fn in_the_cave() -> Game {
    let mut game = Game::with(|it| {
        step_by_step(it).rebuild_scopes(|world, _| {
            build_cave(world);
            Ok(())
        })
    });
    build_cave(&mut game.world);
    game
}

#[test]
fn a_load_does_not_rebuild_a_scope_that_the_game_has_left_or_built_at_any_frame() {
    let setup = || {
        let mut game = in_the_cave();
        let key = find(&game.world, "key").unwrap();
        game.set_gold(key, 1);
        game.save("a");
        game.world.despawn(key).unwrap();
        (game, Load::slot("a"))
    };
    for (leaves, builds) in [(true, false), (true, true), (false, true)] {
        at_each_frame(setup, |game, ticket| {
            match leaves {
                true => _ = game.manager.leave_scope(&mut game.world, "cave").unwrap(),
                false => despawn_cave(game),
            }
            builds.then(|| build_cave(&mut game.world));
            game.end_of(ticket).unwrap();
            let gold = find(&game.world, "key").map(|key| game.gold(key));
            assert_eq!((game.world.len(), gold), if builds { (2, Some(1)) } else { (0, None) });
        });
    }
}

#[test]
fn a_load_rebuilds_a_scope_although_all_else_is_despawned_at_any_frame() {
    let setup = || {
        let mut game = in_the_cave();
        game.manager.spawn(&mut game.world, "sack", None).unwrap();
        game.save("a");
        game.world.despawn(find(&game.world, "key").unwrap()).unwrap();
        (game, Load::slot("a"))
    };
    at_each_frame(setup, |game, ticket| {
        let mut all = game.world.query_mut::<(Entity, &Saveable)>().into_iter();
        let sack = all.find(|(_, it)| it.is_spawned()).unwrap().0;
        game.world.despawn(sack).unwrap();
        game.end_of(ticket).unwrap();
        assert!(find(&game.world, "key").is_some());
    });
}

#[test]
fn a_load_that_is_aborted_at_any_frame_leaves_no_trace_in_the_next() {
    let setup = || {
        let mut game = in_the_cave();
        let [cart, rider] =
            ["cart", "rider"].map(|name| game.world.spawn((Saveable::named(name), Pose::IDENTITY)));
        game.set_gold(find(&game.world, "key").unwrap(), 1);
        game.save("afoot");
        set_parent(&mut game.world, rider, Some(cart)).unwrap();
        game.save("riding");
        game.world.despawn(find(&game.world, "key").unwrap()).unwrap();
        (game, Load::slot("riding"))
    };
    at_each_frame(setup, |game, ticket| {
        assert!(game.manager.abort(ticket));
        game.load("afoot");
        assert_eq!(find(&game.world, "key").map(|key| game.gold(key)), Some(1));
        assert!(game.world.get::<&Parent>(find(&game.world, "rider").unwrap()).is_err());
        assert_eq!((game.world.len(), game.manager.waiting_records()), (4, 0));
    });
}
