//! Records that the game drops, and ids that it uses again.

use super::Rig;
use super::game::{Game, has_problem, id, placed, spawned};
use crate::{ProblemKind, SaveErrorKind, Saveable};

pub fn an_object_that_comes_under_a_forgotten_id_starts_afresh<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("cave", &["bat", "troll", "gem"]).tick();
    game.set_count("bat", 4);
    game.set_count("gem", 5);
    game.despawn("troll");
    game.leave("cave");

    let forgotten = ["bat", "troll", "nobody"].map(|name| game.manager.forget(id(name)).unwrap());
    assert_eq!(forgotten, [1, 1, 0]);
    game.build("cave", &["bat", "troll", "gem"]).tick();
    assert_eq!(["bat", "troll", "gem"].map(|name| game.count(name)), [None, None, Some(5)]);
}

pub fn forgetting_an_id_drops_its_inner_objects_and_leaves_a_live_object_as_it_is<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("cave", &[]).add(spawned("cart", "cart").in_scope("cave"));
    game.leave("cave");
    game.add(Saveable::named("hero"));
    game.set_count("hero", 7);
    game.save();

    assert_eq!(game.manager.forget(id("cart")).unwrap(), 2);
    assert_eq!(game.manager.forget(id("hero")).unwrap(), 1);
    game.build("cave", &[]).tick();
    assert!(!game.has("cart"));

    let mut fresh = Game::<R>::new();
    fresh.add(Saveable::named("hero"));
    fresh.load(&game.save());
    assert_eq!((game.count("hero"), fresh.count("hero")), (Some(7), Some(7)));
}

pub fn the_id_of_a_spawned_object_that_has_died_can_be_used_again<R: Rig>() {
    for is_saved_between in [true, false] {
        let mut game = Game::<R>::new();
        game.add(Saveable::named("hero"));
        game.add(spawned("rat", "cart"));
        game.set_count("rat", 4);
        game.save();
        game.despawn("rat");
        game.tick();
        if is_saved_between {
            game.save();
        }
        game.add(spawned("rat", "thing"));
        game.tick();

        let mut fresh = Game::<R>::new();
        assert_eq!(fresh.load(&game.save()).problems(), []);
        assert_eq!((game.count("rat"), fresh.count("rat")), (None, None));
        assert_eq!(fresh.all(spawned("rat", "cart").inner("wheel").id()), []);
    }
}

pub fn a_newcomer_with_the_id_of_an_away_object_is_reported_and_neither_harms_the_other<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("cave", &[]).add(spawned("wolf", "thing").in_scope("cave"));
    game.set_count("wolf", 5);
    game.leave("cave");

    game.build("mill", &[]).add(spawned("wolf", "chest").in_scope("mill"));
    game.set_count("wolf", 1);
    assert!(game.tick().iter().any(|it| has_problem(it.report(), ProblemKind::Mismatch)));
    assert_eq!(game.count("wolf"), Some(1));

    game.despawn("wolf");
    game.tick();
    game.build("cave", &[]).tick();
    assert_eq!(game.count("wolf"), Some(5));
}

pub fn saves_do_not_grow_with_the_generated_levels_that_are_forgotten<R: Rig>() {
    let mut game = Game::<R>::new();
    game.add(Saveable::named("hero"));
    let before = game.save().to_bytes().unwrap();
    for depth in 0..20 {
        let floor = format!("floor {depth}");
        game.build(&floor, &["stairs", "troll"]).add(spawned("cart", "cart").in_scope(&*floor));
        game.tick();
        assert_eq!(game.count("stairs"), None);
        game.set_count("stairs", depth);
        game.despawn("troll");
        if depth % 3 == 0 {
            game.save();
        }
        game.leave(&floor);
        // These are the root, the stairs, the dead troll, the cart and its wheel.
        assert_eq!(game.manager.forget_scope(&game.world, &*floor).unwrap(), 5);
    }
    assert_eq!(game.save().to_bytes().unwrap(), before);
}

pub fn forgetting_a_scope_keeps_what_was_carried_out_and_destroys_what_was_carried_in<R: Rig>() {
    let build_forge = |game: &mut Game<R>| {
        game.build("forge", &[]).add(placed("sword", "forge").with_kind("thing"));
    };
    let mut game = Game::<R>::new();
    build_forge(&mut game);
    game.build("pit", &[]).add(placed("gem", "pit").with_kind("thing"));
    game.set_count("gem", 3);
    game.save();
    game.move_to_scope(game.get("gem"), None);
    game.move_to_scope(game.get("sword"), Some("pit"));

    let error = game.manager.forget_scope(&game.world, "pit").unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Misuse);
    game.leave("pit");
    game.manager.forget_scope(&game.world, "pit").unwrap();

    let mut fresh = Game::<R>::new();
    build_forge(&mut fresh);
    fresh.load(&game.save());
    assert_eq!((fresh.count("gem"), fresh.has("sword")), (Some(3), false));
}
