//! Objects that are despawned where no scope's root says what that means.

use pulse_hecs::prelude::*;

use crate::game::*;

#[test]
fn a_merge_removes_an_absent_object_whether_it_has_a_record_or_not() {
    for has_record in [true, false] {
        let mut game = Game::new();
        game.chest("hero", 0);
        let key = game.chest("key", 1);
        game.tick();
        if has_record {
            game.save("a");
        }
        game.world.despawn(key).unwrap();
        game.save("a");

        let mut game = game.restart();
        game.chest("hero", 0);
        let key = game.chest("key", 1);
        game.run(Load::slot("a").merge()).unwrap();
        assert!(!game.world.contains(key), "has a record: {has_record}");
    }
}

#[test]
fn a_level_in_no_scope_returns_beside_a_hero_who_is_respawned_with_each_level() {
    let mut game = Game::new();
    game.chest("bank", 0);
    let town = [game.chest("hero", 0), game.chest("well", 5), game.chest("cart", 6)];
    game.save("a");
    for object in town {
        game.world.despawn(object).unwrap();
    }
    game.chest("hero", 0);
    game.save("a");

    let mut game = game.restart();
    game.chest("bank", 0);
    let hero = game.chest("hero", 0);
    game.load("a");
    game.tick();
    game.world.despawn(hero).unwrap();
    let town = [game.chest("hero", 0), game.chest("well", 0), game.chest("cart", 0)];
    game.tick();
    assert_eq!(town.map(|object| game.gold(object)), [0, 5, 6]);
}

#[test]
fn an_object_that_is_sent_to_a_scope_which_is_away_is_kept_or_reported() {
    for is_captured in [true, false] {
        let mut game = Game::new();
        game.chest("hero", 0);
        game.cave(0);
        game.manager.leave_scope(&mut game.world, "cave").unwrap();
        let sack = game.place(Saveable::spawned(id("sack"), "sack"), 9);
        game.world.get::<&mut Saveable>(sack).unwrap().move_to_scope(Some("cave".into())).unwrap();
        game.tick();
        if is_captured {
            game.manager.before_despawn(&game.world, sack);
        }
        game.world.despawn(sack).unwrap();

        let report = game.save("a");
        if is_captured {
            assert_eq!(report.problems(), []);
            assert_eq!(game.saved_gold("a", "sack"), Some(9));
        } else {
            assert_eq!(problems(&report), [ProblemKind::ScopeVanished]);
            assert_says(report, &["before_despawn"]);
        }
    }
}
