//! Poses beside models of the game's own, and children whose parent is away.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use pulse_hecs::scene::{AwaitsParent, world_pose};
use serde::{Deserialize, Serialize};

use crate::game::*;

fn at(x: f32) -> Pose {
    Pose::from_translation([x, 0.0, 0.0])
}

fn stored_classes(game: &Game, name: &str) -> Vec<String> {
    let save = game.read("a");
    let payloads = save.objects().get(id(name)).unwrap().payloads();
    payloads.map(|(_, payload)| payload.layout().class().as_str().to_owned()).collect()
}

#[test]
fn an_object_with_a_model_of_its_own_keeps_its_pose_visibility_and_parent() {
    let furnish = |game: &mut Game| {
        let chest = game.chest("chest", 0);
        game.world.insert_one(chest, Pose::IDENTITY).unwrap();
        (chest, game.world.spawn((Saveable::named("raft"), Pose::IDENTITY)))
    };
    let mut game = Game::new();
    let (chest, raft) = furnish(&mut game);
    set_parent(&mut game.world, chest, Some(raft)).unwrap();
    game.world.insert(chest, (at(7.0), Visibility::Hidden, Purse(5))).unwrap();
    game.save("a");
    assert_eq!(stored_classes(&game, "chest"), ["play.Coffer", "pulse.hecs.Actor"]);

    let mut game = game.restart();
    let (chest, raft) = furnish(&mut game);
    assert_eq!(game.load("a").problems(), []);
    assert_eq!(game.gold(chest), 5);
    let found = game.world.query_one_mut::<(&Pose, &Visibility, &Parent)>(chest).unwrap();
    assert_eq!((*found.0, *found.1, found.2.entity()), (at(7.0), Visibility::Hidden, raft));
}

#[test]
fn a_model_that_holds_the_actor_has_it_saved_once() {
    #[derive(Default, Serialize, Deserialize, SaveData)]
    #[save(class = "actors.Raft")]
    struct Raft(ActorModel);

    impl SaveModel for Raft {
        type Host = Hecs;

        fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
            self.0.save(cx)
        }

        fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
            self.0.load(cx)
        }
    }

    let mut game = Game::with(|builder| builder.model::<Raft>());
    game.world.spawn((Saveable::named("raft").with_model::<Raft>(), at(7.0)));
    game.save("a");
    assert_eq!(stored_classes(&game, "raft"), ["actors.Raft"]);
}

fn harbour(world: &mut World) -> Entity {
    world.spawn((Saveable::scope_root("harbour"),));
    world.spawn((Saveable::named("boat").in_scope("harbour"), at(500.0)))
}

/// A hero is on a boat when its harbour is left. Gives where he is once it has returned, after a deed
/// and after no load, a quickload and a restart.
fn places_after(deed: fn(&mut World, Entity)) -> [(f32, bool); 3] {
    let add_hero = |game: &mut Game| game.world.spawn((Saveable::named("hero"), Pose::IDENTITY));
    [(false, false), (true, false), (true, true)].map(|(loads, restarts)| {
        let mut game = Game::new();
        let mut hero = add_hero(&mut game);
        let boat = harbour(&mut game.world);
        set_parent(&mut game.world, hero, Some(boat)).unwrap();
        game.world.insert_one(hero, at(1.0)).unwrap();
        game.manager.leave_scope(&mut game.world, "harbour").unwrap();
        deed(&mut game.world, hero);
        if loads {
            game.save("a");
            if restarts {
                game = game.restart();
                hero = add_hero(&mut game);
            }
            game.load("a");
        }

        harbour(&mut game.world);
        assert_eq!(game.manager.enter_scope(&mut game.world, "harbour").problems(), []);
        let x = world_pose(&game.world, hero).unwrap().translation[0];
        (x, game.world.satisfies::<&Parent>(hero))
    })
}

#[test]
fn a_child_that_is_left_alone_goes_back_under_its_parent() {
    assert_eq!(places_after(|_, _| {}), [(501.0, true); 3]);
}

#[test]
fn a_child_that_is_moved_while_its_parent_is_away_stays_where_it_is() {
    let walk = |world: &mut World, hero| world.insert_one(hero, at(7.0)).unwrap();
    assert_eq!(places_after(walk), [(7.0, false); 3]);
}

#[test]
fn unparenting_a_child_ends_its_wait_for_a_parent_that_is_away() {
    let places = places_after(|world, hero| set_parent(world, hero, None).unwrap());
    assert_eq!(places.map(|(_, has_parent)| has_parent), [false; 3]);
}

#[test]
fn a_child_is_marked_for_as_long_as_its_parent_is_away() {
    let mut game = Game::new();
    let hero = game.world.spawn((Saveable::named("hero"), Pose::IDENTITY));
    let boat = harbour(&mut game.world);
    set_parent(&mut game.world, hero, Some(boat)).unwrap();
    game.manager.leave_scope(&mut game.world, "harbour").unwrap();
    assert!(game.world.satisfies::<&AwaitsParent>(hero));

    harbour(&mut game.world);
    game.tick();
    assert!(!game.world.satisfies::<&AwaitsParent>(hero));
}
