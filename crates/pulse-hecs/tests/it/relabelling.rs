//! Objects whose `Saveable` the game replaces in play, with one of other tags, kind or model.

use hecs::Entity;
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::ManagerBuilder;
use serde::{Deserialize, Serialize};

use crate::game::*;

type Change = fn(Saveable) -> Saveable;

const CHANGES: [Change; 2] = [|it| it.with_tag("cursed"), Saveable::with_model::<Urn>];

fn with_curses(builder: ManagerBuilder<Hecs>) -> ManagerBuilder<Hecs> {
    builder.factory(Gives("curses", ModelClass::of::<Urn>(), |cx| cx.saveable().has_tag("cursed")))
}

fn replace(game: &mut Game, object: Entity, change: Change) {
    let saveable = Saveable::clone(&game.world.get::<&Saveable>(object).unwrap());
    game.world.insert_one(object, change(saveable)).unwrap();
}

fn class(game: &Game, object: Entity) -> &'static str {
    game.manager.resolve_model_class(&game.world, object).unwrap().name()
}

/// The slot `before` has a hoard of 1 gold, and `after` has it changed and with 2.
fn played(change: Change) -> (Game, Entity) {
    let mut game = Game::with(with_curses);
    let hoard = game.cave(1);
    game.save("before");
    replace(&mut game, hoard, change);
    game.set_gold(hoard, 2);
    game.save("after");
    (game, hoard)
}

#[test]
fn a_class_that_play_has_changed_lasts_through_restarts() {
    for change in CHANGES {
        let (mut game, _) = played(change);
        for _ in 0..2 {
            game = Game::on(game.disk.clone(), with_curses);
            let hoard = game.cave(0);
            assert_eq!(game.load("after").problems(), []);
            assert_eq!((class(&game, hoard), game.gold(hoard)), ("play.Urn", 2));
            game.save("after");
        }
    }
}

#[test]
fn only_a_changed_object_lists_its_first_label_and_in_the_documented_form() {
    let (mut game, _) = played(CHANGES[0]);
    game.load("before");
    game.save("undone");
    let entry = format!("pulse.label:{}", id("pulse.Label").child("").child(""));
    let lists_it = |slot| {
        let save = game.read(slot);
        let record = save.objects().get(id("hoard")).unwrap();
        record.known_parts().iter().any(|known| known.as_str() == entry)
    };
    assert_eq!(["before", "after", "undone"].map(lists_it), [false, true, false]);
}

#[test]
fn a_quickload_takes_the_change_back_and_makes_it_again() {
    for change in CHANGES {
        let (mut game, hoard) = played(change);
        assert_eq!(game.load("before").problems(), []);
        assert_eq!((class(&game, hoard), game.gold(hoard)), ("play.Coffer", 1));
        assert_eq!(game.load("after").problems(), []);
        assert_eq!((class(&game, hoard), game.gold(hoard)), ("play.Urn", 2));
    }
}

#[test]
fn the_change_is_there_when_its_scope_returns() {
    for change in CHANGES {
        let (mut game, _) = played(change);
        game.manager.leave_scope(&mut game.world, "cave").unwrap();
        let hoard = game.cave(0);
        assert_eq!(game.manager.enter_scope(&mut game.world, "cave").problems(), []);
        assert_eq!((class(&game, hoard), game.gold(hoard)), ("play.Urn", 2));
    }
}

#[test]
fn a_patch_to_the_factories_or_to_the_tags_of_the_level_is_still_a_mismatch() {
    let (game, _) = played(CHANGES[0]);

    let mut patched = game.restart();
    patched.cave(0);
    assert_eq!(patched.run(Load::slot("after")).unwrap_err().kind(), SaveErrorKind::Mismatch);

    for (slot, tag) in [("before", "cursed"), ("after", "gilded")] {
        let mut patched = Game::on(game.disk.clone(), with_curses);
        patched.world.spawn((Saveable::scope_root("cave"),));
        patched.place(Saveable::named("hoard").in_scope("cave").with_tag(tag), 0);
        assert_eq!(patched.run(Load::slot(slot)).unwrap_err().kind(), SaveErrorKind::Mismatch);
    }
}

#[test]
fn a_respawn_with_other_tags_has_its_save_loaded() {
    let mut game = Game::with(with_curses);
    let hoard = game.cave(1);
    game.tick();
    game.world.despawn(hoard).unwrap();
    game.place(Saveable::named("hoard").in_scope("cave").with_tag("cursed"), 2);
    game.save("a");

    let mut game = Game::on(game.disk.clone(), with_curses);
    let hoard = game.cave(0);
    game.load("a");
    assert_eq!((class(&game, hoard), game.gold(hoard)), ("play.Urn", 2));
}

#[test]
fn a_spawned_object_goes_back_to_its_earlier_tags_also_in_a_later_run() {
    let mut game = Game::with(with_curses);
    game.chest("hero", 0);
    let sack = game.place(Saveable::spawned(id("sack"), "sack"), 1);
    game.save("before");
    replace(&mut game, sack, CHANGES[0]);
    game.save("after");

    let mut game = Game::on(game.disk.clone(), with_curses);
    game.load("after");
    game.load("before");
    let sack = game.manager.objects_in_scope(&game.world, None)[0];
    assert_eq!((class(&game, sack), game.gold(sack)), ("play.Coffer", 1));
}

#[test]
fn a_change_right_after_a_load_is_play() {
    let (mut game, hoard) = played(CHANGES[0]);
    game.load("before");
    replace(&mut game, hoard, CHANGES[0]);
    game.set_gold(hoard, 3);
    assert_eq!(game.save("a").problems(), []);
    assert_eq!((class(&game, hoard), game.gold(hoard)), ("play.Urn", 3));
}

#[test]
fn an_object_that_is_carried_off_by_way_of_a_clone_is_not_destroyed() {
    let mut game = Game::new();
    let hoard = game.cave(7);
    game.tick();
    replace(&mut game, hoard, |saveable| {
        let mut carried = saveable.with_kind("sack");
        carried.move_to_scope(None).unwrap();
        carried
    });
    game.save("a");
    assert!(game.world.contains(hoard));
    assert_eq!(game.saved_gold("a", "hoard"), Some(7));
}

/// Its `load` hook gives the object a new `Saveable`, or swaps it for a new entity.
#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "play.Mimic")]
struct Mimic {
    swaps: bool,
}

impl SaveModel for Mimic {
    type Host = Hecs;

    fn save(&mut self, _: &mut SaveContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }

    fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
        let saveable = Saveable::clone(&*cx.get::<Saveable>()?).with_tag("awake");
        let object = cx.object();
        let world = cx.world_mut();
        if self.swaps {
            world.despawn(object).unwrap();
            world.spawn((saveable,));
        } else {
            world.insert_one(object, saveable).unwrap();
        }
        Ok(Step::Done)
    }
}

fn mimic_returns(swaps: bool) -> (Game, Entity, Report) {
    let build = |game: &mut Game| {
        game.cave(0);
        game.world.spawn((Saveable::named("mimic").in_scope("cave").with_model::<Mimic>(),))
    };
    let mut game = Game::with(|builder| builder.model::<Mimic>());
    let mimic = build(&mut game);
    game.manager.get_or_create_model::<Mimic>(&game.world, mimic).unwrap().swaps = swaps;
    game.manager.leave_scope(&mut game.world, "cave").unwrap();
    let mimic = build(&mut game);
    let report = game.manager.enter_scope(&mut game.world, "cave");
    (game, mimic, report)
}

#[test]
fn an_object_whose_load_hook_replaces_its_saveable_is_saved_again() {
    let (mut game, mimic, report) = mimic_returns(false);
    assert_eq!(report.problems(), []);
    game.world.insert_one(mimic, Health(4)).unwrap();
    game.save("a");
    assert_eq!(game.read("a").objects().get(id("mimic")).unwrap().parts().count(), 1);
}

#[test]
fn a_load_hook_that_makes_its_object_anew_each_time_is_reported() {
    let (.., report) = mimic_returns(true);
    assert_says(report, &["hooks keep making"]);
}
