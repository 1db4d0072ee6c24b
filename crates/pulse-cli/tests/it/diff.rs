use serde_json::json;

use crate::editing::edited;
use crate::places::{save_of, world};
use crate::sample::{crowd, sample};
use crate::sandbox::Sandbox;

fn after(edits: &[(&str, &str)]) -> Sandbox {
    let sandbox = edited(edits);
    sandbox.expect(0, "pack b.json -o b");
    sandbox
}

#[test]
fn every_sort_of_change_is_shown_with_old_and_new() {
    let sandbox = after(&[
        ("The cellar", "The attic"),
        ("iVBORw==", "iVBORwA="),
        ("0.8", r#""NaN""#),
        (r#""gold": 30"#, r#""gold": 0"#),
        (r#""Pins": 4"#, r#""Pins": 5"#),
        (r#""rope", "#, ""),
        (r#""dents": 2"#, r#""rust": 1"#),
        (r#""scope": "attic""#, r#""scope": "roof""#),
        ("abcd0000", "abce0000"),
        (r#""value": 3"#, r#""value": 4, "references": ["00000000000000000000000000000001"]"#),
        (r#"[["game.Health"]]"#, r#"[["game.Health", "game.Mana"]]"#),
    ]);
    insta::assert_snapshot!(sandbox.transcript(&[
        "diff a b",
        "diff a b --summary",
        "diff a b --class game.Health",
        "diff a b --class game.Chest --json",
        "diff a b --class game.chets",
    ]));
}

#[test]
fn time_sequence_and_the_order_of_a_map_are_no_differences() {
    let sandbox = after(&[
        ("2030-03-17", "2031-01-01"),
        (r#""sequence": 4"#, r#""sequence": 5"#),
        (r#"["volume", "gamma"]"#, r#"["gamma", "volume"]"#),
    ]);
    assert_eq!(sandbox.expect(0, "diff a b").out, "No differences\n");
    assert_eq!(sandbox.json(0, "diff a b --json")["differences"], json!([]));
}

#[test]
fn a_new_version_is_a_difference_even_with_equal_fields() {
    let sandbox = after(&[(r#""game.Health", "version": 1"#, r#""game.Health", "version": 2"#)]);
    let expected = json!([{
        "class": "game.Health", "path": "$class", "old": "game.Health v1", "new": "game.Health v2",
    }]);
    assert_eq!(sandbox.json(1, "diff a b --json")["differences"][0]["fields"], expected);
}

#[test]
fn so_is_a_new_version_of_a_class_that_another_holds() {
    let holding = |version: u32| {
        let layout = r#""game.Health", "version": 1"#;
        let nested = format!(r#"{layout}, "nested": [["game.Item", {version}]]"#);
        after(&[(layout, &nested)])
    };
    let sandbox = holding(1);
    sandbox.write("c", holding(2).read("b"));
    let expected = json!([{
        "class": "game.Health", "path": "$nested", "old": "game.Item v1", "new": "game.Item v2",
    }]);
    assert_eq!(sandbox.json(1, "diff b c --json")["differences"][0]["fields"], expected);
}

#[test]
fn a_nested_save_that_is_gone_is_shown_with_its_contents() {
    let (sandbox, mut game) = (Sandbox::new(), sample());
    game.remove_nested("mod");
    let out = sandbox.save("a", &sample()).save("b", &game).expect(1, "diff a b").out;
    assert!(out.starts_with("- nested save \"mod\"\n- value \"pet\"  in \"mod\"\n"), "{out}");
}

#[test]
fn totals_count_every_object() {
    let sandbox = Sandbox::new();
    sandbox.save("a", &crowd(300, 1)).save("b", &crowd(1000, 2));
    let totals =
        |added, removed| json!({"added": added, "removed": removed, "changed": 300, "other": 0});
    assert_eq!(sandbox.json(1, "diff a b --json")["totals"], totals(700, 0));
    assert_eq!(sandbox.json(1, "diff b a --json --summary")["totals"], totals(0, 700));
}

#[test]
fn the_limit_cuts_what_is_shown_and_not_the_totals() {
    let sandbox = Sandbox::new();
    sandbox.save("a", &crowd(1200, 1)).save("b", &crowd(1200, 2));
    for (flags, shown) in [("", 1000), ("--limit 3", 3), ("--limit 0", 1200)] {
        let json = sandbox.json(1, &format!("diff a b --json {flags}"));
        assert_eq!(json["differences"].as_array().unwrap().len(), shown);
        assert_eq!(
            (&json["omitted"], &json["totals"]["changed"]),
            (&json!(1200 - shown), &json!(1200))
        );
    }
}

#[test]
fn an_item_put_into_a_list_or_a_map_is_one_difference() {
    let sandbox = Sandbox::new();
    let mut later = world(100);
    later.map.tiles.insert(40, later.map.tiles[7].clone());
    later.stock.insert(1, 8);
    later.stock.insert(20, 3);
    sandbox.save("a", &save_of(&world(100))).save("b", &save_of(&later));
    let fields = &sandbox.json(1, "diff a b --json")["differences"][0]["fields"];
    let paths = Vec::from_iter(fields.as_array().unwrap().iter().map(|field| &field["path"]));
    assert_eq!(paths, ["map.tiles[40]", "stock[=20]", "stock[=1]"]);
}
