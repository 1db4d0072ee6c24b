//! The saves of versions 1 to 3. What they should hold comes from the JSON that version 3 printed,
//! to which this file applies the changes of version 4 by itself.

use std::fs;

use pulse_demo::Game;
use pulse_demo::history::{LEVEL, Release};
use pulse_hecs::prelude::*;
use serde_json::{Value, json};

use crate::program::{Saves, assert_same};

/// What version 3 had in the mine at tick 249, when the player of all three saves is back there.
const BACK_IN_THE_MINE: &str = include_str!("../../history/back-in-the-mine.json");

fn with_archive(release: Release) -> Saves {
    let saves = Saves::new();
    fs::write(saves.path(&format!("{}.pulse", release.slot())), release.archived_save()).unwrap();
    saves
}

/// A game that has loaded a slot with no problem, and the changes that the load has reported.
#[track_caller]
fn load(saves: &Saves, slot: &str) -> (Game, Vec<String>) {
    let mut game = Game::new(LEVEL, Slots::open(saves.path("")).unwrap()).unwrap();
    let report = game.load(Load::slot(slot)).unwrap();
    assert_eq!(report.problems(), [], "{slot}");
    (game, Vec::from_iter(report.changes().iter().map(|it| it.change().to_string())))
}

fn printed(game: &Game) -> Value {
    let mut json = Vec::new();
    game.view().write_json(&mut json).unwrap();
    serde_json::from_slice(&json).unwrap()
}

fn objects(world: &Value) -> &[Value] {
    world["objects"].as_array().unwrap()
}

/// What version 4 should make of a world that version 3 has printed, if `release` has saved it.
fn expected(archived: &str, release: Release) -> Value {
    let renamed = archived.replace("\"mine", "\"quarry").replace("\"fox\"", "\"red_fox\"");
    let mut world: Value = serde_json::from_str(&renamed).unwrap();
    if release != Release::V3 {
        world["quests"]["lift_rides"] = json!(0);
    }

    // At this tick a new game is in the quarry, and has picked nothing up yet.
    let mut new_game = Game::new(LEVEL, Slots::in_memory()).unwrap();
    new_game.play(9).unwrap();
    let level = printed(&new_game);

    let list = world["objects"].as_array_mut().unwrap();
    list.retain(|it| it["name"] != "forest/arrowhead" && it["name"] != "quarry/fossil");
    for object in list.iter_mut() {
        let name = object["name"].as_str().unwrap().to_owned();
        if name.starts_with("quarry/") {
            object["id"] = json!(SaveId::from_name(&name));
        }
        let has_moved = name == "windmill" || name.starts_with("quarry/");
        if let Some(chest) = object.get_mut("chest") {
            if release == Release::V1 {
                chest["lid_open"] = json!(chest["coins"] == 0);
            }
        } else if has_moved && release == Release::V3 {
            let placed = objects(&level).iter().find(|it| it["name"] == name).unwrap();
            assert_ne!(object["pose"], placed["pose"], "{name} has not moved");
            object["pose"] = placed["pose"].clone();
        }
    }
    list.sort_by_key(|it| it["id"].to_string());
    world
}

/// The poses of mechanisms come from sines, whose last bit may differ from the saving machine's.
fn is_near(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| is_near(a, b))
        }
        (Value::Object(found), Value::Object(expected)) => {
            found.keys().eq(expected.keys())
                && found.iter().all(|(key, value)| is_near(value, &expected[key]))
        }
        _ if found.is_f64() && expected.is_f64() => {
            (found.as_f64().unwrap() - expected.as_f64().unwrap()).abs() < 1e-5
        }
        _ => found == expected,
    }
}

#[track_caller]
fn assert_same_objects(found: &[Value], expected: &[Value], release: Release) {
    for (found, expected) in found.iter().zip(expected) {
        assert!(is_near(found, expected), "{release:?}\n   found {found}\nexpected {expected}");
    }
    assert_eq!(found.len(), expected.len(), "{release:?}");
}

#[test]
fn the_archived_saves_load_as_the_games_that_they_were() {
    for release in Release::ALL {
        let found = printed(&load(&with_archive(release), release.slot()).0);
        let expected = expected(release.archived_world(), release);
        for key in ["tick", "whereabouts", "quests"] {
            assert_eq!(found[key], expected[key], "{release:?}");
        }
        assert_same_objects(objects(&found), objects(&expected), release);
    }
}

#[test]
fn each_load_reports_the_steps_that_its_save_needed() {
    // Each step, with the version that has brought it.
    let steps = [
        (2, "migrated from village.Chest v1 to village.Chest v2"),
        (2, "redirected from village.Journal to village.QuestLog"),
        (2, "migrated from village.Inventory v1 to village.Inventory v2"),
        (3, "migrated from village.Chest v2 to village.Chest v3"),
        (3, "migrated from village.Inventory v2 to village.Inventory v3"),
        (3, "migrated from village.QuestLog v1 to village.QuestLog v2"),
        (4, "split the inventory"),
        (4, "rename found relics"),
        (4, r#"redirect kind "fox""#),
        (4, r#"redirect scope "mine""#),
        (4, r#"redirect object "mine/gate""#),
        (4, r#"discard object "mine/fossil""#),
    ];
    for (version, release) in (1..).zip(Release::ALL) {
        let (_, changes) = load(&with_archive(release), release.slot());
        for (since, step) in steps {
            let is_reported = changes.iter().any(|change| change.contains(step));
            assert_eq!(is_reported, version < since, "{step} for {release:?} in {changes:#?}");
        }
    }
}

#[test]
fn the_mine_that_was_away_comes_back_as_the_quarry_even_after_another_save() {
    for release in Release::ALL {
        let saves = with_archive(release);
        let (mut game, _) = load(&saves, release.slot());
        assert_eq!(game.save("Again").unwrap().problems(), []);
        let (mut game, changes) = load(&saves, "Again");
        assert!(changes.iter().all(|it| it.contains("village.Chest")), "{changes:#?}");

        game.play(249 - game.view().tick).unwrap();
        let mut found = objects(&printed(&game)).to_vec();
        found.retain(|object| object["cell"] == "quarry");
        let expected = expected(BACK_IN_THE_MINE, release);
        assert_same_objects(&found, objects(&expected), release);
        // A record whose object the level no longer places would be reported now.
        assert_eq!(game.save("Again").unwrap().problems(), []);
    }
}

#[test]
fn an_old_game_can_be_split_like_any_other() {
    for release in Release::ALL {
        let saves = with_archive(release);
        let old = format!("--seed {} --from-slot {}", LEVEL.seed, release.slot());
        saves.run(&format!("{old} --ticks 5 --to-slot New"));
        let split = saves.run(&format!("--seed {} --from-slot New --ticks 120", LEVEL.seed));
        assert_same(&split, &saves.run(&format!("{old} --ticks 125")), release.slot());
    }
}
