//! Lineages in `inspect`, `dump`, `pack` and `diff`.

use pulse_store::Slots;
use serde_json::json;

use crate::sample::sample;
use crate::sandbox::Sandbox;

fn golden() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a", include_bytes!("../../../pulse-format/tests/golden/lineage.pulse"));
    sandbox
}

#[test]
fn inspect_tells_where_a_save_was_made_and_what_it_came_from() {
    insta::assert_snapshot!(golden().steady_transcript(&["inspect a", "inspect a --nested part"]));
}

#[test]
fn a_save_came_from_the_id_of_the_one_that_was_loaded() {
    let sandbox = Sandbox::new();
    let slots = Slots::open(sandbox.path("")).unwrap();
    slots.write("First", &sample()).unwrap();
    slots.write("Second", &slots.read("First").unwrap().unwrap()).unwrap();
    let fact = |file: &str, label: &str| {
        let out = sandbox.expect(0, &format!("inspect {file}")).out;
        out.lines().find_map(|line| line.trim().strip_prefix(label)).unwrap().trim().to_owned()
    };
    assert_eq!(fact("First.pulse", "came from"), "a new game");
    let expected = format!("{}, which was loaded", fact("First.pulse", "save id"));
    assert_eq!(fact("Second.pulse", "came from"), expected);
    assert_eq!(sandbox.expect(0, "diff First.pulse Second.pulse").out, "No differences\n");
}

#[test]
fn a_lineage_survives_dump_and_pack() {
    let sandbox = golden();
    sandbox.expect(0, "dump a -o a.json");
    sandbox.expect(0, "pack a.json -o b");
    assert_eq!(sandbox.read("b"), sandbox.read("a"));

    sandbox.write("golden.json", include_bytes!("../golden/lineage.json"));
    sandbox.expect(0, "pack golden.json -o c");
    assert_eq!(sandbox.load("c").to_bytes(), sandbox.load("a").to_bytes());
}

#[test]
fn a_wrong_edit_of_a_lineage_is_named_and_nothing_is_written() {
    let sandbox = golden();
    let dump = sandbox.json(0, "dump a");
    let edits = [
        ("device", json!(1_111_222_233_334_444u64), "lineage.device: expected 16 hexadecimal"),
        ("playthrough", json!("+123456789abcdef"), "lineage.playthrough: expected 16"),
        ("content", json!("gane"), "unknown content `gane`"),
        ("seen", json!({"deck": 1}), "lineage.seen.deck: a device is 16"),
        ("branches", json!([{"id": "0000000000000007"}]), "branches[0]: `saves` is missing"),
        ("slot", json!("x".repeat(9000)), "its lineage takes more than 8192 bytes"),
    ];
    for (key, value, problem) in edits {
        let mut edited = dump.clone();
        edited["metadata"]["lineage"][key] = value;
        let err = sandbox.write("a.json", edited.to_string()).expect(1, "pack a.json -o b").err;
        assert!(err.contains(problem), "{err}");
        assert!(!sandbox.path("b").exists());
    }
}
