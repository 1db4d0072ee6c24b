//! Destroyed objects that the game makes again, frames later, while their level stands.

use super::Rig;
use super::game::{Game, placed, spawned};
use crate::Host;

fn arena<R: Rig>() -> Game<R> {
    let mut game = Game::new();
    game.build("arena", &["hero", "key"]).tick();
    game
}

fn play_frames<R: Rig>(game: &mut Game<R>) {
    for _ in 0..3 {
        game.tick();
    }
}

pub fn a_hero_who_is_respawned_in_a_level_that_stands_starts_afresh<R: Rig>() {
    let mut game = arena::<R>();
    game.set_count("hero", 0);
    game.save();
    game.despawn("hero");
    game.despawn("key");
    play_frames(&mut game);
    game.add(placed("hero", "arena"));
    game.set_count("hero", 100);
    play_frames(&mut game);
    assert_eq!(game.count("hero"), Some(100));

    let mut fresh = arena::<R>();
    assert_eq!(fresh.load(&game.save()).problems(), []);
    assert_eq!((fresh.count("hero"), fresh.has("key")), (Some(100), false));
}

pub fn a_hero_who_was_dead_at_the_save_can_be_respawned_after_the_load<R: Rig>() {
    let mut game = arena::<R>();
    game.despawn("hero");
    let save = game.save();

    let mut game = arena::<R>();
    game.load(&save);
    play_frames(&mut game);
    assert!(!game.has("hero"));
    game.add(placed("hero", "arena"));
    play_frames(&mut game);
    assert!(game.has("hero"));

    game.load(&save);
    assert!(!game.has("hero"));
}

pub fn an_inner_object_that_is_made_again_for_its_owner_stays<R: Rig>() {
    let mut game = arena::<R>();
    game.add(spawned("cart", "cart"));
    game.tick();
    let wheel = spawned("cart", "cart").inner("wheel");
    let broken = game.by_id(wheel.id());
    R::Host::despawn(&mut game.world, broken);
    play_frames(&mut game);
    let id = wheel.id();
    game.add(wheel);
    play_frames(&mut game);
    assert_eq!(game.all(id).len(), 1);

    let mut fresh = arena::<R>();
    fresh.load(&game.save());
    assert_eq!(fresh.all(id).len(), 1);
}

pub fn a_level_that_is_built_again_under_its_old_root_respawns_nothing<R: Rig>() {
    let mut game = arena::<R>();
    game.set_count("hero", 7);
    game.despawn("key");
    game.tick();
    game.manager.capture_scope(&game.world, "arena").unwrap();
    game.despawn("hero");
    game.tick();
    game.manager.enter_scope(&mut game.world, "arena");
    for name in ["key", "hero"] {
        game.add(placed(name, "arena"));
        play_frames(&mut game);
    }
    assert_eq!((game.count("hero"), game.has("key")), (Some(7), false));
}
