//! Who takes part in a save or a load.

use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::{DEFAULT_COLLECTOR, Hook};

use crate::game::*;

fn only(name: &'static str) -> Collector<Hecs> {
    Collector::new(name, move |all| all.add_matching(|saveable| saveable.id() == id(name)))
}

/// A second run with no collector, which has loaded a save where `a` has 1 gold and `b` has 2.
fn loaded_with_no_collector() -> (Game, [hecs::Entity; 2]) {
    let mut game = Game::new();
    game.chest("a", 1);
    game.chest("b", 2);
    game.tick();
    *game.quest() = 3;
    game.save("first");
    let mut game = Game::on(game.disk.clone(), |builder| builder.without_default_collector());
    let chests = [game.chest("a", 10), game.chest("b", 20)];
    game.load("first");
    (game, chests)
}

#[test]
fn an_object_that_is_returned_twice_is_saved_once() {
    let everyone = Collector::<Hecs>::new("even the unmarked", |all| {
        all.world().iter().for_each(|entity| all.add(entity.entity()));
    });
    let mut game = Game::with(|builder| builder.collector(only("a")).collector(everyone));
    game.chest("a", 1);
    game.world.spawn((Purse(0),));
    game.save("slot");
    assert_eq!((game.calls(Hook::Save), game.read("slot").objects().len()), (vec![id("a")], 1));
}

#[test]
fn what_no_collector_returns_is_not_loaded_and_keeps_its_record() {
    let (mut game, chests) = loaded_with_no_collector();
    assert_eq!((chests.map(|it| game.gold(it)), game.manager.waiting_records()), ([10, 20], 2));
    game.save("second");
    assert_eq!(game.saved_gold("second", "a"), Some(1));
    assert_eq!(game.read("second").get::<Quests>("quests").unwrap().unwrap().stage, 3);
}

#[test]
fn a_collector_can_ask_to_be_loaded_as_it_registers() {
    let (mut game, chests) = loaded_with_no_collector();
    let quests = Collector::new("quests", |all| all.add_static("quests"));
    let as_it_is = only("b").keep_live_state();
    for collector in [only("a").load_on_register(), as_it_is, quests.load_on_register()] {
        game.manager.add_collector(&mut game.world, collector).unwrap();
    }
    assert_eq!((chests.map(|it| game.gold(it)), *game.quest()), ([1, 20], 3));
    game.tick();
    game.save("second");
    assert_eq!(["a", "b"].map(|name| game.saved_gold("second", name)), [Some(1), Some(20)]);
}

#[test]
fn collectors_can_differ_between_saving_and_loading() {
    let writer = Collector::new("writer", |all| {
        if !all.is_loading() {
            all.add_all_objects();
        }
    });
    let mut game =
        Game::with(|it| it.without_default_collector().collector(writer).collector(only("a")));
    let chests = [game.chest("a", 1), game.chest("b", 2)];
    game.save("slot");
    chests.into_iter().for_each(|chest| game.set_gold(chest, 0));
    game.load("slot");
    assert_eq!((chests.map(|it| game.gold(it)), game.saved_gold("slot", "b")), ([1, 0], Some(2)));
}

#[test]
fn a_cached_model_is_still_written_after_its_collector_is_removed() {
    let mut game = Game::new();
    let (a, b) = (game.chest("a", 1), game.chest("b", 2));
    game.world.insert_one(b, Health(4)).unwrap();
    game.save("slot");
    assert!(game.manager.remove_collector(DEFAULT_COLLECTOR));
    assert!(!game.manager.remove_collector(DEFAULT_COLLECTOR));

    game.set_gold(a, 10);
    game.model(b).gold = 20;
    game.diary();
    game.save("slot");
    assert_eq!(game.diary(), []);
    assert_eq!(["a", "b"].map(|name| game.saved_gold("slot", name)), [Some(1), Some(20)]);
    assert_eq!(game.read("slot").objects().get(id("b")).unwrap().parts().count(), 1);
}

#[test]
fn two_collectors_cannot_share_a_name() {
    let mut game = Game::with(|builder| builder.collector(only("a")));
    assert_says(game.manager.add_collector(&mut game.world, only("a")).unwrap_err(), &["\"a\""]);
}

#[test]
fn saving_one_object_whose_record_is_waiting_does_not_replace_that_record() {
    let (mut game, chests) = loaded_with_no_collector();
    let alone = game.manager.save_object(&mut game.world, chests[0]).unwrap();
    let model = alone.objects().get(id("a")).unwrap().model().unwrap();
    assert_eq!(model.decode::<Coffer>(alone.limits()).unwrap().gold, 1);
    game.save("second");
    assert_eq!(game.saved_gold("second", "a"), Some(1));
}

#[test]
fn a_new_game_leaves_alone_the_objects_that_no_collector_returns() {
    let party = Collector::<Hecs>::new("party", |collection| {
        collection.add_matching(|saveable| saveable.has_tag("party"));
    });
    let mut game = Game::with(|builder| builder.without_default_collector().collector(party));
    game.chest("their chest", 3);
    game.tick();
    let ours = game.place(Saveable::spawned(id("ours"), "sack").with_tag("party"), 1);
    let theirs = game.place(Saveable::spawned(id("theirs"), "sack"), 2);
    game.tick();
    *game.quest() = 7;

    assert_eq!(game.run(Load::new_game()).unwrap().problems(), []);
    assert_eq!([ours, theirs].map(|sack| game.world.contains(sack)), [false, true]);
    assert_eq!(*game.quest(), 1);
}
