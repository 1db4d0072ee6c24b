//! Loading into a world that has played on.

use super::Rig;
use super::game::{Game, bare, build, builder, has_problem, id, placed};
use crate::{ProblemKind, SaveErrorKind};

fn rebuilding<R: Rig>() -> Game<R> {
    Game::with(builder::<R>().rebuild_scopes(|world, scope| {
        build::<R>(
            world,
            scope.as_str(),
            if *scope == "mill" { &["key", "sack"] } else { &["bat"] },
        );
        Ok(())
    }))
}

pub fn a_key_picked_up_after_the_save_is_back_when_its_scope_is_rebuilt<R: Rig>() {
    let mut game = rebuilding::<R>();
    game.build("mill", &["key", "sack"]).set_count("key", 1);
    let save = game.save();
    game.despawn("key");
    game.set_count("sack", 9);
    game.load(&save);
    assert_eq!((game.count("key"), game.count("sack")), (Some(1), None));
}

pub fn a_key_picked_up_after_the_save_is_back_by_its_spawner<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &[]).add(placed("key", "mill").with_kind("thing"));
    game.set_count("key", 1);
    let save = game.save();
    game.despawn("key");
    game.load(&save);
    assert_eq!(game.count("key"), Some(1));
    assert_eq!(game.save().to_bytes().unwrap(), save.to_bytes().unwrap());
}

pub fn a_load_that_cannot_bring_a_key_back_fails_before_it_changes_anything<R: Rig>() {
    let mut game = Game::<R>::new();
    let save = game.build("mill", &["key", "pocket"]).save();
    game.despawn("key");
    game.set_count("pocket", 1);

    let error = game.manager.load_game(&mut game.world, &save).unwrap_err();
    assert_eq!((error.kind(), error.object()), (SaveErrorKind::CannotRestore, Some(id("key"))));
    assert!(error.to_string().contains("\"key\""), "{error}");
    assert_eq!(game.count("pocket"), Some(1));
    assert!(game.save().objects().get(id("key")).unwrap().is_destroyed());

    game.world = R::world();
    game.build("mill", &["key", "pocket"]).load(&save);
    assert!(game.has("key"));
}

pub fn a_scope_is_not_rebuilt_when_records_are_enough<R: Rig>() {
    let mut game = rebuilding::<R>();
    let save = game.build("mill", &["key", "sack"]).save();
    let sack = game.get("sack");
    game.set_count("sack", 9);
    game.load(&save);
    assert_eq!((game.get("sack"), game.count("sack")), (sack, None));
}

pub fn a_scope_first_visited_after_the_save_is_as_in_a_fresh_level<R: Rig>() {
    let visit_and_quickload = |mut game: Game<R>| {
        let save = game.build("mill", &["key", "sack"]).save();
        game.build("cave", &["bat"]).tick();
        game.set_count("bat", 4);
        let report = game.load(&save);
        (game.count("bat"), has_problem(&report, ProblemKind::NotReset))
    };
    assert_eq!(visit_and_quickload(rebuilding()), (None, false));
    assert_eq!(visit_and_quickload(Game::new()), (Some(4), true));
}

pub fn a_rebuilt_scope_may_take_frames_to_appear<R: Rig>() {
    let mut game = Game::<R>::with(builder::<R>().rebuild_scopes(|_, _| Ok(())));
    game.build("mill", &["key", "sack"]).set_count("sack", 7);
    let save = game.save();
    game.despawn("key");
    game.load(&save);
    assert!(!game.has("sack"));

    game.build("mill", &[]).tick();
    game.add(placed("key", "mill"));
    game.add(placed("sack", "mill"));
    game.tick();
    assert_eq!((game.has("key"), game.count("sack")), (true, Some(7)));
}

pub fn a_part_that_a_patch_has_added_is_reset_by_a_quickload_or_reported<R: Rig>() {
    let save = Game::<R>::with(bare::<R>()).build("mill", &["key", "sack"]).save();
    let play_and_quickload = |mut game: Game<R>| {
        game.build("mill", &["key", "sack"]).load(&save);
        game.tick();
        game.set_count("sack", 9);
        let report = game.load(&save);
        (game.count("sack"), has_problem(&report, ProblemKind::NotReset))
    };
    assert_eq!(play_and_quickload(rebuilding()), (None, false));
    assert_eq!(play_and_quickload(Game::new()), (Some(9), true));
}
