//! Ways of writing a game that look right, and so have to be.

use std::collections::{BTreeMap, BTreeSet};

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::{DataFactory, DataRule, StartupSettings};
use serde::{Deserialize, Serialize};

use crate::game::*;

/// A second run with no collector. Its chest has 1 gold, and the loaded save has 900 for it.
fn with_waiting_records() -> (Game, Entity) {
    let mut game = Game::new();
    game.chest("chest", 900);
    game.tick();
    *game.quest() = 3;
    game.save("first");
    let mut game = Game::on(game.disk.clone(), |builder| builder.without_default_collector());
    let chest = game.chest("chest", 1);
    game.load("first");
    (game, chest)
}

fn late_collector() -> Collector<Hecs> {
    Collector::new("late", |collection| {
        collection.add_all_objects();
        collection.add_all_statics();
    })
}

#[test]
fn a_collector_that_is_added_in_play_does_not_save_over_the_records_that_wait() {
    for frames in [0, 1] {
        let (mut game, chest) = with_waiting_records();
        game.manager.add_collector(&mut game.world, late_collector()).unwrap();
        for _ in 0..frames {
            game.frame();
        }
        game.save("second");
        assert_eq!(game.saved_gold("second", "chest"), Some(900));
        assert_eq!((game.gold(chest), *game.quest()), (900, 3));
    }
}

#[test]
fn a_collector_can_ask_to_keep_the_live_state_instead() {
    let (mut game, chest) = with_waiting_records();
    game.manager.add_collector(&mut game.world, late_collector().keep_live_state()).unwrap();
    game.save("second");
    assert_eq!(game.saved_gold("second", "chest"), Some(1));
    assert_eq!((game.gold(chest), *game.quest()), (1, 1));
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "defaults.Campaign")]
struct Campaign {
    hero: String,
    lives: u32,
    camp: (u32, u32),
    maps: Vec<String>,
    perks: Vec<String>,
    standing: BTreeMap<String, i32>,
    #[serde(skip)]
    times_initialized: u32,
}

impl SaveModel for Campaign {
    type Host = Hecs;

    fn initialize(&mut self, _: &mut SaveContext<Hecs>) -> Result<(), ModelError> {
        self.hero = "Nobody".into();
        self.lives = 3;
        self.camp = (5, 5);
        self.maps = vec!["village".into()];
        self.perks.push("luck".into());
        self.standing = BTreeMap::from([("guild".into(), 1), ("crown".into(), 1)]);
        self.times_initialized += 1;
        Ok(())
    }

    fn save(&mut self, _: &mut SaveContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }

    fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }
}

fn campaign(game: &mut Game) -> &mut Campaign {
    game.manager.static_model_mut("campaign").unwrap()
}

#[test]
fn what_is_written_to_a_static_model_before_the_first_tick_outlasts_its_initialize_hook() {
    let mut game = Game::with(|builder| builder.static_model::<Campaign>("campaign"));
    campaign(&mut game).hero = "Ada".into();
    campaign(&mut game).camp.1 = 9;
    campaign(&mut game).maps.push("coast".into());
    campaign(&mut game).perks.push("wit".into());
    campaign(&mut game).standing.insert("crown".into(), -4);
    game.tick();

    let expected = Campaign {
        hero: "Ada".into(),
        lives: 3,
        camp: (5, 9),
        maps: vec!["village".into(), "coast".into()],
        perks: vec!["wit".into(), "luck".into()],
        standing: BTreeMap::from([("guild".into(), 1), ("crown".into(), -4)]),
        times_initialized: 1,
    };
    assert_eq!(*campaign(&mut game), expected);
}

#[test]
fn a_load_or_a_new_game_replaces_what_was_written_to_a_static_model_before_it() {
    let mut first = Game::new();
    *first.quest() = 7;
    first.save("slot");
    for (load, stage) in [(Load::slot("slot"), 7), (Load::new_game(), 1)] {
        let mut game = first.restart();
        *game.quest() = 4;
        game.run(load).unwrap();
        assert_eq!(*game.quest(), stage);
    }
}

#[test]
fn a_static_model_that_is_added_in_play_has_its_record_at_once_and_keeps_what_is_written_to_it() {
    let mut game = Game::with(|builder| builder.static_model::<Campaign>("campaign"));
    game.tick();
    campaign(&mut game).hero = "Ada".into();
    game.save("slot");

    let mut game = game.restart();
    game.load("slot");
    game.manager.add_static_model::<Campaign>("campaign").unwrap();
    campaign(&mut game).lives += 1;
    game.save("slot");
    let saved = game.read("slot").get::<Campaign>("campaign").unwrap().unwrap();
    assert_eq!((saved.hero.as_str(), saved.lives), ("Ada", 4));
    assert_eq!(saved.perks, ["luck"]);
}

fn counting_ids(builder: ManagerBuilder<Hecs>) -> ManagerBuilder<Hecs> {
    let mut last = 0;
    builder.ids(move || {
        last += 1;
        SaveId::from_u128(last)
    })
}

fn gold_of_all(game: &mut Game) -> Vec<u32> {
    let purses = game.world.query_mut::<&Purse>();
    let mut gold = Vec::from_iter(purses.into_iter().map(|purse| purse.0));
    gold.sort_unstable();
    gold
}

#[test]
fn ids_from_a_counter_that_starts_over_do_not_take_those_of_the_loaded_game() {
    let mut game = Game::with(counting_ids);
    game.cave(1);
    for (scope, gold) in [(None, 20), (Some("cave".into()), 30)] {
        let sack = game.manager.spawn(&mut game.world, "sack", scope).unwrap();
        game.set_gold(sack, gold);
    }
    game.save("slot");

    // The first sack is then in the world, and the second is away.
    let mut game = Game::on(game.disk.clone(), counting_ids);
    game.load("slot");
    for _ in 0..2 {
        game.manager.spawn(&mut game.world, "sack", None).unwrap();
    }
    game.cave(0);
    assert_eq!(game.save("slot").problems(), []);
    assert_eq!(gold_of_all(&mut game), [0, 0, 1, 20, 30]);
}

#[test]
fn a_source_of_ids_that_has_run_out_does_not_give_two_objects_one_id() {
    let mut game = Game::with(|builder| builder.ids(|| id("the only one")));
    let mut ids = BTreeSet::new();
    for _ in 0..3 {
        let sack = game.manager.spawn(&mut game.world, "sack", None).unwrap();
        ids.insert(game.world.get::<&Saveable>(sack).unwrap().id());
        game.tick();
    }
    assert_eq!(ids.len(), 3);
}

fn build_yard(world: &mut World) {
    world.spawn((Saveable::named("chest"), Purse(0)));
    world.spawn((Saveable::named("key"), Purse(1)));
}

#[test]
fn a_level_that_both_the_load_and_the_game_build_is_there_once_with_its_saved_state() {
    for frames in [0, 3] {
        let mut game = Game::with(|builder| {
            builder.rebuild_unscoped(|world| {
                build_yard(world);
                Ok(())
            })
        });
        game.chest("chest", 900);
        let key = game.chest("key", 1);
        game.save("slot");
        game.world.despawn(key).unwrap();
        game.load("slot");
        for _ in 0..frames {
            game.frame();
        }
        build_yard(&mut game.world);
        game.save("slot");
        assert_eq!(gold_of_all(&mut game), [1, 900]);
    }
}

/// A game in which a sack is an `Urn` while it is in the cave, and a `Coffer` elsewhere.
fn with_rule_for_the_cave() -> (Game, Entity) {
    let rules = DataFactory::new("rules")
        .with_rule(DataRule::new("play.Urn").with_kind("sack").with_scope("cave"))
        .with_rule(DataRule::new("play.Coffer").with_kind("sack"));
    let builder = SaveManager::builder()
        .without_linked()
        .startup_settings(StartupSettings::default().with_save_model_factory(rules))
        .model::<Urn>()
        .model::<Coffer>()
        .spawner("sack", |world, saveable| Ok(world.spawn((saveable, Purse(0)))));
    let mut game = Game::with(|_| builder);
    game.world.spawn((Saveable::scope_root("cave"),));
    let sack = game.place(Saveable::named("sack").with_kind("sack").in_scope("cave"), 0);
    (game, sack)
}

#[test]
fn an_object_that_has_left_the_scope_which_its_rule_matches_on_loads() {
    let (mut game, sack) = with_rule_for_the_cave();
    game.set_gold(sack, 900);
    let at_home = game.manager.save_game(&mut game.world).unwrap();
    game.world.get::<&mut Saveable>(sack).unwrap().move_to_scope(None).unwrap();
    game.set_gold(sack, 800);
    let carried = game.manager.save_game(&mut game.world).unwrap();

    let (mut game, _) = with_rule_for_the_cave();
    for (save, gold) in [(&carried, 800), (&at_home, 900), (&carried, 800)] {
        assert_eq!(game.manager.load_game(&mut game.world, save).unwrap().problems(), []);
        assert_eq!(gold_of_all(&mut game), [gold]);
    }
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "defaults.Gold")]
struct Gold(u32);

/// Visits each holder twice, as an adapter does that looks in two places.
struct Purses;

impl PartAdapter for Purses {
    type Host = Hecs;
    type Data = Gold;

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        for _ in 0..2 {
            for holder in world.query::<Entity>().with::<&Purse>().iter() {
                visit(holder);
            }
        }
    }

    fn save(&self, cx: &mut SaveContext<Hecs>) -> Result<Option<Gold>, ModelError> {
        Ok(Some(Gold(cx.get::<Purse>()?.0)))
    }

    fn load(&self, gold: Option<Gold>, cx: &mut LoadContext<Hecs>) -> Result<(), ModelError> {
        cx.get_mut::<Purse>()?.0 = gold.map_or(0, |gold| gold.0);
        Ok(())
    }
}

#[test]
fn a_holder_that_an_adapter_visits_twice_is_saved_once() {
    // Few objects and many take different paths.
    for count in [2, 200] {
        let mut game = Game::with(|builder| builder.part_adapter(Purses));
        for number in 0..count {
            game.chest(&format!("chest {number}"), number);
        }
        game.save("slot");
        assert_eq!(game.read("slot").objects().get(id("chest 1")).unwrap().parts().count(), 1);
    }
}
