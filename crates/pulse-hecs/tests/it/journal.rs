//! A game that tells its managers what it spawns and despawns, and one that misses some of it.

use hecs::Entity;
use pulse_hecs::prelude::*;
use pulse_hecs::{keep_journal, note};

use crate::game::*;

/// A game with a journal, whose cave has been left with 5 gold in its hoard.
fn outside_the_cave() -> Game {
    let mut game = Game::new();
    keep_journal(&mut game.world);
    game.chest("hero", 0);
    game.cave(5);
    game.manager.leave_scope(&mut game.world, "cave").unwrap();
    game
}

fn sack(game: &mut Game, name: &str) -> Entity {
    game.place(Saveable::spawned(id(name), "sack"), 1)
}

fn knows(game: &mut Game, entity: Entity) -> bool {
    game.manager.objects_in_scope(&game.world, None).contains(&entity)
}

#[test]
fn a_tick_looks_at_what_is_noted_and_a_save_at_everything() {
    for is_noted in [true, false] {
        let mut game = outside_the_cave();
        let old = sack(&mut game, "old");
        game.save("a");
        // One goes as the other comes, so that the number of entities gives nothing away.
        let new = sack(&mut game, "new");
        game.world.despawn(old).unwrap();
        if is_noted {
            note(&mut game.world, old);
            note(&mut game.world, new);
        }
        game.tick();
        assert_eq!(knows(&mut game, new), is_noted);

        game.save("a");
        assert_eq!(["old", "new"].map(|name| game.saved_gold("a", name)), [None, Some(1)]);
    }
}

#[test]
fn a_level_that_is_not_noted_gets_its_state_in_the_next_tick_all_the_same() {
    let mut game = outside_the_cave();
    let hoard = game.cave(0);
    game.tick();
    assert_eq!(game.gold(hoard), 5);
}

#[test]
fn a_note_may_come_early_twice_or_for_something_unsaved() {
    let mut game = outside_the_cave();
    let hoard = game.cave(0);
    let dust = game.world.spawn(());
    for entity in [hoard, hoard, dust, Entity::DANGLING] {
        note(&mut game.world, entity);
    }
    game.tick();
    assert_eq!(game.gold(hoard), 5);

    note(&mut game.world, hoard);
    game.world.despawn(hoard).unwrap();
    assert_eq!(game.save("a").problems(), []);
    assert!(game.read("a").objects().get(id("hoard")).unwrap().is_destroyed());
}

#[test]
fn a_move_out_of_a_scope_is_seen_before_that_is_left_whether_it_is_noted_or_not() {
    for is_noted in [true, false] {
        let mut game = outside_the_cave();
        game.cave(0);
        let sack = game.manager.spawn(&mut game.world, "sack", Some("cave".into())).unwrap();
        game.tick();
        game.world.get::<&mut Saveable>(sack).unwrap().move_to_scope(None).unwrap();
        if is_noted {
            note(&mut game.world, sack);
        }
        game.manager.leave_scope(&mut game.world, "cave").unwrap();
        assert!(game.world.contains(sack), "noted: {is_noted}");
    }
}

#[test]
fn a_load_finds_what_was_not_noted() {
    let mut game = outside_the_cave();
    let old = sack(&mut game, "old");
    game.save("a");
    let new = sack(&mut game, "new");
    game.world.despawn(old).unwrap();

    game.load("a");
    assert!(!game.world.contains(new));
    game.save("a");
    assert_eq!(["old", "new"].map(|name| game.saved_gold("a", name)), [Some(1), None]);
}

#[test]
fn each_manager_reads_the_journal_at_its_own_pace_however_far_it_falls_behind() {
    for needless_notes in [0, 100_000] {
        let mut game = outside_the_cave();
        let mut slow = Game::new().manager;
        let old = sack(&mut game, "old");
        slow.tick(&mut game.world);

        let new = sack(&mut game, "new");
        game.world.despawn(old).unwrap();
        note(&mut game.world, old);
        note(&mut game.world, new);
        game.tick();
        for _ in 0..needless_notes {
            note(&mut game.world, Entity::DANGLING);
        }
        let seen = slow.objects_in_scope(&game.world, None);
        assert!(seen.contains(&new) && !seen.contains(&old));
    }
}

#[test]
fn a_journal_is_kept_once_and_a_cleared_world_may_start_another() {
    let mut game = outside_the_cave();
    let entities = game.world.len();
    keep_journal(&mut game.world);
    assert_eq!(game.world.len(), entities);

    game.manager.capture_all(&game.world).unwrap();
    game.world.clear();
    keep_journal(&mut game.world);
    // As many as before, and none of them is noted.
    let hoard = game.place(Saveable::named("hoard").in_scope("cave"), 0);
    game.tick();
    assert_eq!(game.gold(hoard), 5);
}

#[test]
fn a_move_into_a_scope_is_seen_before_that_goes_although_it_is_not_noted() {
    for is_left in [true, false] {
        let mut game = outside_the_cave();
        game.cave(0);
        let sack = sack(&mut game, "sack");
        game.tick();
        game.world.get::<&mut Saveable>(sack).unwrap().move_to_scope(Some("cave".into())).unwrap();
        if is_left {
            game.manager.leave_scope(&mut game.world, "cave").unwrap();
        } else {
            game.manager.capture_scope(&game.world, "cave").unwrap();
            let mut all = game.world.query::<(Entity, &Saveable)>();
            let inside = all.iter().filter(|(_, saveable)| saveable.scope().is_some());
            let inside = Vec::from_iter(inside.map(|(entity, _)| entity));
            drop(all);
            for entity in inside {
                game.world.despawn(entity).unwrap();
            }
        }
        assert!(!game.world.contains(sack), "left: {is_left}");
        game.save("a");
        assert_eq!(game.saved_gold("a", "sack"), Some(1), "left: {is_left}");
    }
}

#[test]
fn a_load_finds_an_object_with_no_model_that_was_not_noted() {
    let mut game = Game::with(|builder| {
        builder.spawner("rat", |world, saveable| Ok(world.spawn((saveable,))))
    });
    keep_journal(&mut game.world);
    let old = game.world.spawn((Saveable::spawned(id("old rat"), "rat"), Health(3)));
    game.save("a");
    let new = game.world.spawn((Saveable::spawned(id("new rat"), "rat"), Health(9)));
    game.world.despawn(old).unwrap();

    game.load("a");
    assert!(!game.world.contains(new));
    assert_eq!(Vec::from_iter(game.world.query_mut::<&Health>().into_iter().map(|it| it.0)), [3]);
}

#[test]
fn capturing_the_whole_world_finds_what_was_not_noted() {
    let mut game = outside_the_cave();
    game.cave(0);
    let old = sack(&mut game, "old");
    game.tick();
    game.place(Saveable::spawned(id("new"), "sack").in_scope("cave"), 4);
    game.world.despawn(old).unwrap();

    game.manager.capture_all(&game.world).unwrap();
    game.world.clear();
    game.save("a");
    assert_eq!(game.saved_gold("a", "new"), Some(4));
}
