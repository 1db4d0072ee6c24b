use serde_json::json;

use crate::places::{save_of, world};
use crate::sample::{crowd, sample};
use crate::sandbox::Sandbox;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save("a", &sample());
    sandbox
}

#[test]
fn the_overview_shows_header_classes_and_bytes() {
    let commands = ["inspect a", "inspect a --nested mod", "inspect a --json"];
    insta::assert_snapshot!(sandbox().steady_transcript(&commands));
}

#[test]
fn one_object_class_or_value_can_be_shown() {
    insta::assert_snapshot!(sandbox().transcript(&[
        "inspect a --object cellar/chest",
        "inspect a --object ABCD",
        "inspect a --object abcd0000-0000-0000-0000-000000000000 --json",
        "inspect a --class game.Chest --limit 1",
        "inspect a --class game.Health --json",
        "inspect a --value options",
        "inspect a --nested mod --value pet --json",
        "inspect a --object cellar/chets",
        "inspect a --class Chest",
        "inspect a --value option",
        "inspect a --nested mods",
    ]));
}

#[test]
fn the_start_of_an_id_must_be_unambiguous() {
    let sandbox = Sandbox::new();
    let error = sandbox.save("a", &crowd(30, 1)).expect(2, "inspect a --object 0000").err;
    assert!(error.contains("more than one id"), "{error}");
    let all = sandbox.json(0, "inspect a --class game.Health --limit 0 --json");
    assert_eq!((all["records"].as_array().unwrap().len(), &all["omitted"]), (30, &json!(0)));
}

#[test]
fn the_thumbnail_is_extracted_as_stored() {
    let sandbox = sandbox();
    sandbox.expect(0, "inspect a --thumbnail t.png");
    assert_eq!(sandbox.read("t.png"), b"\x89PNG");
    assert!(
        sandbox.expect(2, "inspect a --nested mod --thumbnail u.png").err.contains("no thumbnail")
    );
}

#[test]
fn a_damaged_save_still_gives_its_header_and_thumbnail() {
    let sandbox = sandbox();
    let run = sandbox.damage("a").expect(1, "inspect a");
    assert!(run.out.contains("The cellar") && run.err.contains("a is damaged"), "{run:?}");
    assert_eq!(sandbox.json(1, "inspect a --json")["health"], "damaged");
    sandbox.expect(1, "inspect a --thumbnail t.png");
    assert_eq!(sandbox.read("t.png"), b"\x89PNG");
}

#[test]
fn bytes_are_given_by_field() {
    let sandbox = Sandbox::new();
    sandbox.save("a", &save_of(&world(3000)));
    let largest = &sandbox.json(0, "inspect a --json")["largest_fields"];
    let field = |path, count, bytes| json!({"class": "game.World v1", "path": path, "count": count, "bytes": bytes});
    let expected = [
        field("map", 1, 6002),
        field("map.tiles", 1, 6002),
        field("map.tiles[].ground", 3000, 3000),
        field("map.tiles[].height", 3000, 3000),
    ];
    assert_eq!(*largest, json!(expected));
    sandbox.save("b", &sample());
    insta::assert_snapshot!(sandbox.transcript(&[
        "inspect a --fields",
        "inspect b --fields --class game.Chest",
        "inspect b --fields --value options",
        "inspect b --fields --object abcd",
    ]));
}

#[test]
fn a_class_is_found_inside_another() {
    let sandbox = Sandbox::new();
    let mut richer = world(2);
    richer.purse.coins = 6;
    sandbox.save("a", &save_of(&world(2))).save("b", &save_of(&richer));
    let out = sandbox.expect(0, "inspect a --class game.Purse").out;
    assert!(out.starts_with("game.Purse inside game.World v1"), "{out}");
    assert!(out.contains(r#""purse": {"coins": 5}"#), "{out}");
    let json = sandbox.json(0, "inspect a --class game.Purse --json");
    assert_eq!(json["records"][0]["key"], "world");
    assert!(sandbox.expect(2, "inspect a --class game.Prse").err.contains("`game.Purse`"));
    assert!(sandbox.expect(1, "diff a b --class game.Purse").out.contains("purse.coins: 5 -> 6"));
}
