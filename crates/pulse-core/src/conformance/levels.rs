//! Levels that the game takes down and builds by itself, and the calls with which it says so.

use std::collections::HashSet;

use super::Rig;
use super::game::{Game, build, builder, has_problem, id, placed, spawned};
use crate::{Host, ProblemKind, Report, Save, Saveable, Scope};

impl<R: Rig> Game<R> {
    /// Builds a level with a chest and a barrel, in a scope or in none.
    fn build_cellar(&mut self, scope: Option<&str>) {
        if let Some(scope) = scope {
            self.build(scope, &["chest", "barrel"]);
        } else {
            self.add(Saveable::named("chest"));
            self.add(Saveable::named("barrel"));
        }
    }

    #[track_caller]
    fn tick_without_problems(&mut self) {
        for finished in self.tick() {
            assert_eq!(finished.report().problems(), []);
        }
    }
}

fn advises(report: &Report, call: &str) -> bool {
    let mut problems = report.problems().iter();
    problems.any(|it| it.kind() == ProblemKind::ScopeVanished && it.message().contains(call))
}

pub fn a_captured_scope_that_goes_over_several_frames_comes_back_whole<R: Rig>() {
    for root_goes_first in [true, false] {
        let mut game = Game::<R>::new();
        game.build("cave", &["bat", "gem"]).add(spawned("wolf", "thing").in_scope("cave"));
        game.tick();
        game.set_count("bat", 4);
        game.set_count("wolf", 5);
        game.manager.capture_scope(&game.world, "cave").unwrap();

        let mut ids = vec![id("bat"), id("gem"), id("wolf"), Saveable::scope_root("cave").id()];
        if root_goes_first {
            ids.reverse();
        }
        for id in ids {
            let object = game.by_id(id);
            R::Host::despawn(&mut game.world, object);
            game.tick_without_problems();
        }
        game.build("cave", &["bat", "gem"]).tick_without_problems();
        assert_eq!(["bat", "gem", "wolf"].map(|name| game.count(name)), [Some(4), None, Some(5)]);
    }
}

pub fn entering_a_captured_scope_that_stays_makes_its_despawns_count_again<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("cave", &["bat"]).tick();
    game.manager.capture_scope(&game.world, "cave").unwrap();
    game.manager.enter_scope(&mut game.world, "cave");
    game.despawn("bat");
    assert!(game.save().objects().get(id("bat")).unwrap().is_destroyed());
}

pub fn a_world_that_is_cleared_uncaptured_is_reported_by_the_tick_and_the_next_save<R: Rig>() {
    for scope in [Some("cellar"), None] {
        let mut game = Game::<R>::new();
        game.build_cellar(scope);
        game.tick();
        game.set_count("chest", 0);
        game.clear();
        game.add(Saveable::named("well"));
        assert!(game.tick().iter().any(|it| advises(it.report(), "`capture_all`")));

        let mut save = || game.manager.run(&mut game.world, Save::memory()).into_result().unwrap();
        assert!(advises(&save(), "`capture_all`"));
        assert_eq!(save().problems(), []);
    }
}

pub fn a_world_that_is_captured_and_then_cleared_or_swapped_keeps_its_state<R: Rig>() {
    let ways: [fn(&mut Game<R>); 2] = [Game::clear, |game| game.world = R::world()];
    for take_down in ways {
        for scope in [Some("cellar"), None] {
            let mut game = Game::<R>::new();
            game.build_cellar(scope);
            game.tick();
            game.set_count("chest", 7);
            assert_eq!(game.manager.capture_all(&game.world).unwrap().problems(), []);
            take_down(&mut game);
            game.add(Saveable::named("well"));
            game.tick_without_problems();
            let save = game.save();

            game.build_cellar(scope);
            game.tick_without_problems();
            assert_eq!(game.count("chest"), Some(7));

            let mut fresh = Game::<R>::new();
            fresh.build_cellar(scope);
            fresh.load(&save);
            assert_eq!(fresh.count("chest"), Some(7));
        }
    }
}

pub fn an_object_whose_despawn_is_announced_returns_with_its_last_state<R: Rig>() {
    let despawn_and_return = |is_announced: bool| {
        let mut game = Game::<R>::new();
        game.build_cellar(None);
        game.set_count("chest", 1);
        game.save();
        game.set_count("chest", 2);
        if is_announced {
            game.manager.before_despawn(&game.world, game.get("chest"));
        }
        game.despawn("chest");
        game.tick();
        game.add(Saveable::named("chest"));
        let is_reported = game.tick().iter().any(|it| advises(it.report(), "`before_despawn`"));
        (game.count("chest"), is_reported)
    };
    assert_eq!(despawn_and_return(true), (Some(2), false));
    assert_eq!(despawn_and_return(false), (Some(1), true));
}

pub fn announcing_a_root_captures_its_scope_and_announcing_a_death_does_not_undo_it<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("cave", &["bat", "troll"]).tick();
    game.manager.before_despawn(&game.world, game.get("troll"));
    game.despawn("troll");
    game.tick();

    game.set_count("bat", 4);
    let root = game.by_id(Saveable::scope_root("cave").id());
    game.manager.before_despawn(&game.world, root);
    game.clear();
    game.tick_without_problems();
    game.build("cave", &["bat", "troll"]).tick();
    assert_eq!((game.count("bat"), game.has("troll")), (Some(4), false));
}

pub fn a_scope_lists_its_root_and_inner_objects_and_nothing_that_has_left_it<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("cave", &["bat", "troll"]).build("mill", &["sack"]);
    let hero = game.add(Saveable::named("hero"));
    let sword = game.add(placed("sword", "cave").with_kind("thing"));
    game.tick();
    game.move_to_scope(sword, None);
    game.despawn("troll");
    let chest = spawned("chest", "chest").in_scope("cave");
    let lid = game.add(chest.inner("lid"));
    let chest = game.add(chest);

    let root = game.by_id(Saveable::scope_root("cave").id());
    let in_the_cave = vec![root, game.get("bat"), chest, lid];
    let table = [(Some("cave"), in_the_cave), (None, vec![hero, sword]), (Some("moon"), vec![])];
    for (scope, expected) in table {
        let listed = game.manager.objects_in_scope(&game.world, scope.map(Scope::from).as_ref());
        assert_eq!(listed.len(), expected.len(), "{scope:?}");
        assert_eq!(HashSet::<_>::from_iter(listed), HashSet::from_iter(expected), "{scope:?}");
    }
}

pub fn a_level_that_is_built_right_after_a_load_has_the_saved_state<R: Rig>() {
    for has_a_tick_between in [true, false] {
        let mut game = Game::<R>::new();
        game.add(Saveable::named("hero"));
        game.add(spawned("dog", "thing"));
        game.set_count("hero", 900);
        game.set_count("dog", 3);
        let save = game.save();

        game.load(&save);
        game.clear();
        if has_a_tick_between {
            game.tick_without_problems();
        }
        game.add(Saveable::named("hero"));
        game.tick_without_problems();
        assert_eq!((game.count("hero"), game.count("dog")), (Some(900), Some(3)));
    }
}

pub fn an_object_that_is_replaced_in_an_expected_rebuild_gets_its_record<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build_cellar(None);
    game.add(spawned("dog", "thing"));
    game.set_count("chest", 900);
    game.set_count("dog", 3);
    let save = game.save();
    game.load(&save);
    game.tick();

    let replace_chest = |game: &mut Game<R>| {
        game.despawn("chest");
        game.despawn("dog");
        game.add(Saveable::named("chest"));
        game.tick_without_problems();
    };
    game.manager.expect_rebuild();
    replace_chest(&mut game);
    assert_eq!((game.count("chest"), game.count("dog")), (Some(900), Some(3)));

    // The expectation ends with that tick, so the same deeds are a respawn and a death now.
    replace_chest(&mut game);
    assert_eq!((game.count("chest"), game.has("dog")), (None, false));
}

pub fn a_key_in_no_scope_that_was_picked_up_before_the_save_is_absent_after_the_load<R: Rig>() {
    let launch = || {
        let mut game = Game::<R>::new();
        game.add(Saveable::named("hero"));
        game.add(Saveable::named("key"));
        game.tick();
        game
    };
    let mut game = launch();
    game.set_count("key", 7);
    game.save();
    game.despawn("key");

    for _ in 0..2 {
        let save = game.save();
        game = launch();
        assert_eq!(game.load(&save).problems(), []);
        assert!(!game.has("key"));
    }

    // That it was picked up is a guess, so its record is still there if the game brings it back.
    game.tick();
    game.add(Saveable::named("key"));
    game.tick();
    assert_eq!(game.count("key"), Some(7));
}

pub fn nothing_of_the_old_world_enters_a_new_game_that_is_started_over_it<R: Rig>() {
    let mut game = Game::<R>::new();
    // What is spawned into an empty world is no more a part of a level than what comes later.
    game.add(spawned("bag", "thing"));
    game.tick();
    game.build_cellar(Some("cellar"));
    game.tick();
    game.add(spawned("rat", "thing").in_scope("cellar"));
    game.tick();
    game.set_count("chest", 7);

    let report = game.manager.new_game(&mut game.world).unwrap();
    assert!(has_problem(&report, ProblemKind::NotReset));
    game.leave("cellar");
    game.build_cellar(Some("cellar"));
    game.tick();
    assert_eq!(game.count("chest"), None);
    let save = game.save();
    for name in ["bag", "rat"] {
        assert!(!game.has(name) && save.objects().get(id(name)).is_none(), "{name}");
    }
}

pub fn a_new_game_rebuilds_the_level_that_is_up_if_it_knows_how<R: Rig>() {
    let mut game = Game::<R>::with(builder::<R>().rebuild_scopes(|world, _| {
        build::<R>(world, "cellar", &["chest", "barrel"]);
        Ok(())
    }));
    game.build_cellar(Some("cellar"));
    game.tick();
    game.set_count("chest", 7);
    game.despawn("barrel");
    assert_eq!(game.manager.new_game(&mut game.world).unwrap().problems(), []);
    assert_eq!((game.count("chest"), game.has("barrel")), (None, true));
}
