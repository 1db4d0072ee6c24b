//! What a tester does between `dump` and `pack`.

use std::io::Write;
use std::process::Stdio;

use pulse_format::{Limits, SaveId};

use crate::sample::{Chest, Lock, Options, chest, sample};
use crate::sandbox::Sandbox;

/// The sample as `a`, and its dump with each of these replacements made once, as `b.json`.
pub(crate) fn edited(edits: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let dump = sandbox.save("a", &sample()).expect(0, "dump a").out;
    let edit = |text: String, (old, new): &(&str, &str)| {
        assert!(text.contains(old), "{old} is not in {text}");
        text.replacen(old, new, 1)
    };
    sandbox.write("b.json", edits.iter().fold(dump, edit));
    sandbox
}

fn cellar_chest_after(edits: &[(&str, &str)]) -> Chest {
    let sandbox = edited(edits);
    sandbox.expect(0, "pack b.json -o b");
    let game = sandbox.load("b");
    let model = game.objects().get(SaveId::from_name("cellar/chest")).unwrap().model().unwrap();
    model.decode(&Limits::default()).unwrap()
}

#[test]
fn the_dump_is_readable() {
    insta::assert_snapshot!(edited(&[]).transcript(&["dump a"]));
}

#[test]
fn the_game_loads_edited_values() {
    let loaded = cellar_chest_after(&[
        (r#""gold": 30"#, r#""gold": 9.99e2"#),
        (r#""weight": 1.0"#, r#""weight": 2"#),
        (r#"{"Pins": 4}"#, r#""Open""#),
        (r#""rope", "#, ""),
        (r#""dents": 2"#, r#""dents": -128, "$$5": "1""#),
    ]);
    let (items, notes) =
        (vec!["lamp".into(), "key".into()], [("dents".into(), -128), ("$5".into(), 1)]);
    assert_eq!(loaded, Chest { weight: 2.0, items, notes: notes.into(), ..chest(999, Lock::Open) });
}

#[test]
fn the_game_loads_what_the_stored_shape_has_never_seen() {
    let loaded = cellar_chest_after(&[
        (r#"{"Pins": 4}"#, r#"{"$any": {"$variant": "Jammed"}}"#),
        (r#""trap": null"#, r#""trap": {"$any": [3, {"$f32": 0.1}]}"#),
    ]);
    assert_eq!(loaded, Chest { trap: Some((3, 0.1)), ..chest(30, Lock::Jammed) });
}

#[test]
fn the_game_loads_an_edited_self_describing_value() {
    let sandbox =
        edited(&[(r#""gamma": {"$f64": 2.0}"#, r#""gamma": 3, "zoom": 1.5"#), ("0.8", "1")]);
    sandbox.expect(0, "pack b.json -o b");
    let more = [("gamma".into(), 3.0), ("zoom".into(), 1.5)].into();
    assert_eq!(sandbox.load("b").get("options").unwrap(), Some(Options { volume: 1.0, more }));
}

#[test]
fn pack_checks_the_regular_fields_beside_an_irregular_one() {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(untagged)]
    enum Goal {
        Gold(u8),
        Place(String),
    }
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize, pulse_format::SaveData)]
    #[save(class = "game.Quest")]
    struct Quest {
        stage: u8,
        goals: Vec<Goal>,
    }
    let quest = |stage, first| Quest { stage, goals: vec![first, Goal::Place("mill".into())] };
    let mut game = pulse_format::SaveGame::new();
    game.insert("quest", &quest(3, Goal::Gold(77))).unwrap();
    let sandbox = Sandbox::new();
    let dump = sandbox.save("a", &game).expect(0, "dump a").out;

    sandbox.write("b.json", dump.replace(r#""stage": 3"#, r#""stage": 300"#));
    let error = sandbox.expect(1, "pack b.json -o b").err;
    assert!(error.contains("value.stage: expected a whole number from 0 to 255"), "{error}");

    sandbox.write("b.json", dump.replace("77", r#""well""#)).expect(0, "pack b.json -o b");
    let expected = quest(3, Goal::Place("well".into()));
    assert_eq!(sandbox.load("b").get("quest").unwrap(), Some(expected));
}

#[test]
fn a_wrong_edit_is_named_by_line_and_path_and_nothing_is_written() {
    let deep = format!(r#""trap": {{"$any": {}{}}}"#, "[".repeat(5000), "]".repeat(5000));
    let edits = [
        (r#""gold": 30"#, r#""gold": 70000"#),
        (r#""gold": 30"#, r#""gold": -1"#),
        (r#""gold": 30"#, r#""gold": 1.5"#),
        (r#""gold": 30"#, r#""gold": "1,000""#),
        (r#""gold": 30"#, r#""gold": 1e999999999"#),
        (r#""gold": 30"#, r#""glod": 30"#),
        (r#""gold": 30,"#, ""),
        (r#""gold": 30"#, r#""gold": 30, "gold": 31"#),
        (r#""gold": 30,"#, r#""gold": 30"#),
        (r#""gold": 30,"#, r#""gold": 30, // more"#),
        (r#""key"]"#, r#""key",]"#),
        (r#""key"]"#, "7]"),
        (r#""weight": 1.0"#, r#""weight": 1e39"#),
        (r#""weight": 1.0"#, r#""weight": NaN"#),
        (r#"{"Pins": 4}"#, r#""Jammed""#),
        (r#"{"Pins": 4}"#, r#""Pins""#),
        (r#""trap": null"#, r#""trap": [1, 2]"#),
        (r#""$f32""#, r#""$f33""#),
        (r#""kind""#, r#""knd""#),
        (r#""class": "game.Chest@2""#, r#""class": "game.Chest@3""#),
        ("abcd0000-0000-0000-0000-000000000000", "550c8bd0-d4d4-1bda-003c-032cf954d8ce"),
        ("abcd0000-0000-0000-0000-000000000000", "wolf"),
        (r#""known_parts": 0"#, r#""known_parts": 5"#),
        ("2030-03-17", "17.03.2030"),
        (r#""shape": ["u32"]"#, r#""shape": [{"list": 9}]"#),
        (r#""version": 1"#, r#""version": 2"#),
        ("pulse-dump", "pulse-report"),
    ];
    let error = |edit| {
        let sandbox = edited(&[edit]);
        let error = sandbox.expect(1, "pack b.json -o b").err;
        assert_eq!(sandbox.files(""), ["a", "b.json"]);
        error
    };
    let errors = edits.map(|edit| format!("{}\n  {}", edit.1, error(edit)));
    insta::assert_snapshot!(errors.concat());
    assert!(error((r#""trap": null"#, &deep)).contains("nested too deeply"));
}

#[test]
fn other_spellings_give_the_same_file() {
    for edit in [
        ("17:46:40Z", "23:16:40+05:30"),
        ("T17:46:40Z", " 10:46:40-0700"),
        (r#"{"list": 9}"#, r#"{"list": 9.0}"#),
        (r#""sequence": 4"#, r#""sequence": "4.0""#),
        ("550c8bd0-d4d4-1bda-003c-032cf954d8ce", "550C8BD0D4D41BDA003C032CF954D8CE"),
    ] {
        let sandbox = edited(&[edit]);
        sandbox.expect(0, "pack b.json -o b");
        assert_eq!(sandbox.read("a"), sandbox.read("b"), "{edit:?}");
    }
}

#[test]
fn pack_takes_utf16_and_standard_input() {
    let sandbox = edited(&[]);
    let text = String::from_utf8(sandbox.read("b.json")).unwrap();
    let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let mut child = sandbox.command("pack - -o b").stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&utf16).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(sandbox.read("a"), sandbox.read("b"));
}

#[test]
fn pack_names_an_input_that_is_not_text() {
    let sandbox = edited(&[]);
    assert!(sandbox.expect(1, "pack a -o b").err.contains("a is a save"));
    let error = sandbox.write("latin", b"{\n\"caf\xe9\"").expect(1, "pack latin -o b").err;
    assert!(error.contains("latin:2: this is not Unicode"), "{error}");
    assert!(sandbox.write("empty", "").expect(1, "pack empty -o b").err.contains("empty:1:1"));
}
