//! The parents of entities that have no pose, such as the items of an inventory.

use hecs::Entity;
use pulse_hecs::prelude::*;

use crate::game::*;

/// A ring and a purse that lie in a chest, and a hero who has nothing.
fn furnish(game: &mut Game) -> [Entity; 4] {
    let [hero, chest, ring] =
        ["hero", "chest", "ring"].map(|name| game.world.spawn((Saveable::named(name),)));
    let purse = game.chest("purse", 5);
    for item in [ring, purse] {
        set_parent(&mut game.world, item, Some(chest)).unwrap();
    }
    [hero, chest, ring, purse]
}

fn parent_of(game: &Game, entity: Entity) -> Option<Entity> {
    game.world.get::<&Parent>(entity).ok().map(|parent| parent.entity())
}

#[test]
fn an_entity_with_no_pose_is_under_its_saved_parent_or_under_none() {
    for ring_is_taken in [true, false] {
        let mut game = Game::new();
        let [hero, _, ring, purse] = furnish(&mut game);
        set_parent(&mut game.world, ring, ring_is_taken.then_some(hero)).unwrap();
        set_parent(&mut game.world, purse, (!ring_is_taken).then_some(hero)).unwrap();
        game.save("a");

        let mut game = game.restart();
        let [hero, _, ring, purse] = furnish(&mut game);
        assert_eq!(game.load("a").problems(), []);
        assert_eq!(parent_of(&game, ring), ring_is_taken.then_some(hero));
        assert_eq!(parent_of(&game, purse), (!ring_is_taken).then_some(hero));
        assert!(!game.world.satisfies::<&Pose>(ring));
    }
}

#[test]
fn an_entity_with_no_pose_stays_under_a_parent_that_is_not_saved() {
    let mut game = Game::new();
    let [_, _, ring, _] = furnish(&mut game);
    let shelf = game.world.spawn(());
    set_parent(&mut game.world, ring, Some(shelf)).unwrap();
    game.save("a");
    assert_eq!(game.load("a").problems(), []);
    assert_eq!(parent_of(&game, ring), Some(shelf));
}

#[test]
fn an_entity_with_no_pose_waits_through_a_restart_for_a_parent_that_is_away() {
    let build_vault = |game: &mut Game| {
        game.world.spawn((Saveable::scope_root("vault"),));
        game.world.spawn((Saveable::named("safe").in_scope("vault"),))
    };
    let mut game = Game::new();
    let [_, _, ring, _] = furnish(&mut game);
    let safe = build_vault(&mut game);
    set_parent(&mut game.world, ring, Some(safe)).unwrap();
    game.manager.leave_scope(&mut game.world, "vault").unwrap();
    game.save("a");

    let mut game = game.restart();
    let [_, _, ring, _] = furnish(&mut game);
    game.load("a");
    assert_eq!(parent_of(&game, ring), None);
    let safe = build_vault(&mut game);
    game.tick();
    assert_eq!(parent_of(&game, ring), Some(safe));
}
