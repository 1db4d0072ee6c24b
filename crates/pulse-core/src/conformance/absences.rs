//! Placed objects that are despawned outside any scope, and are not simply picked up.

use super::Rig;
use super::game::{Game, has_problem, id};
use crate::{ProblemKind, Saveable};

const NAMES: [&str; 5] = ["hero", "chest", "barrel", "sack", "key"];

fn build_level<R: Rig>(game: &mut Game<R>) {
    for name in NAMES {
        game.add(Saveable::named(name));
    }
}

fn launch<R: Rig>() -> Game<R> {
    let mut game = Game::new();
    build_level(&mut game);
    game.tick();
    game
}

pub fn a_level_in_no_scope_that_goes_over_several_frames_is_whole_after_a_load<R: Rig>() {
    for is_announced in [true, false] {
        let mut game = launch::<R>();
        game.set_count("chest", 7);
        game.despawn("key");
        game.save();
        game.tick();
        game.tick();
        if is_announced {
            game.manager.capture_all(&game.world).unwrap();
        }
        for name in ["chest", "hero", "barrel", "sack"] {
            game.despawn(name);
            for _ in 0..if is_announced { 3 } else { 1 } {
                game.tick();
            }
        }
        let save = game.save();

        let mut game = launch::<R>();
        game.load(&save);
        assert_eq!(NAMES.map(|name| game.has(name)), [true, true, true, true, false]);
        assert_eq!(game.count("chest"), Some(7));
    }
}

pub fn a_hero_who_has_died_is_back_when_his_level_is_built_again<R: Rig>() {
    let mut game = launch::<R>();
    game.despawn("key");
    let save = game.save();
    game.load(&save);
    game.tick();

    game.despawn("hero");
    game.tick();
    game.manager.capture_all(&game.world).unwrap();
    game.clear();
    game.tick();
    build_level(&mut game);
    let ended = game.tick();
    assert_eq!(NAMES.map(|name| game.has(name)), [true, true, true, true, false]);
    assert!(ended.iter().any(|it| has_problem(it.report(), ProblemKind::ScopeVanished)));
}

pub fn an_object_that_is_forgotten_as_it_is_despawned_is_not_absent<R: Rig>() {
    let mut game = launch::<R>();
    game.set_count("hero", 7);
    game.save();
    game.despawn("hero");
    game.manager.forget(id("hero")).unwrap();
    let save = game.save();

    let mut game = launch::<R>();
    game.load(&save);
    assert_eq!(game.count("hero"), None);
}
