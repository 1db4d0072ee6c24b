//! What holds for every command.

use std::process::Stdio;
use std::time::SystemTime;

use pulse_format::*;
use pulse_report::{Operation, Outcome, Problem, ProblemKind, Report};

use crate::sample::{crowd, placement, sample};
use crate::sandbox::{Run, Sandbox};

const COMMANDS: [&str; 12] = [
    "ls",
    "inspect",
    "get",
    "set",
    "dump",
    "pack",
    "diff",
    "verify",
    "restore",
    "report",
    "settings check",
    "completions",
];

#[test]
fn every_help_has_examples() {
    let sandbox = Sandbox::new();
    for command in COMMANDS {
        let help = sandbox.expect(0, &format!("{command} --help")).out;
        let examples = help.split_once("Examples:").unwrap().1;
        assert!(examples.contains(&format!("pulse {command}")), "{help}");
    }
    assert!(sandbox.expect(0, "--help").out.contains("Exit codes:"));
}

#[test]
fn completions_cover_commands_and_flags_in_each_shell() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Sandbox::new().expect(0, &format!("completions {shell}")).out;
        assert!(script.contains("restore") && script.contains("thumbnail"), "{shell}");
    }
}

#[test]
fn a_wrong_call_or_missing_file_is_2_and_a_bad_file_is_1() {
    let sandbox = Sandbox::new();
    sandbox.save("good", &sample()).write("bad", "neither a save nor JSON nor TOML");
    for command in COMMANDS.into_iter().chain(["", "frobnicate"]) {
        sandbox.expect(2, command);
    }
    for call in [
        "inspect X",
        "get X",
        "set X . 1",
        "dump X",
        "pack X -o out",
        "diff good X",
        "diff X good",
        "verify good X",
        "report X",
        "settings check X",
    ] {
        for (code, file) in [(1, "bad"), (2, "absent")] {
            let run = sandbox.expect(code, &call.replace('X', file));
            assert!(run.err.contains(file) || run.out.contains(file), "{call}: {run:?}");
        }
    }
    assert!(sandbox.expect(2, "dump good -o absent/out").err.contains("cannot write absent/out"));
    assert_eq!(sandbox.files(""), ["bad", "good"]);
}

#[test]
fn no_file_is_overwritten_unasked() {
    let sandbox = Sandbox::new();
    let report = Report::builder(Operation::Save, SystemTime::now()).finish(Outcome::Succeeded);
    sandbox.save("a", &sample()).write("r.json", report.to_json()).expect(0, "dump a -o a.json");
    for call in ["dump a -o", "pack a.json -o", "inspect a --thumbnail", "report r.json --html"] {
        let error = sandbox.write("out", "precious").expect(2, &format!("{call} out")).err;
        assert!(error.contains("--force"), "{error}");
        assert_eq!(sandbox.read("out"), b"precious");
        sandbox.expect(0, &format!("{call} out --force"));
        assert_ne!(sandbox.read("out"), b"precious");
    }
}

#[test]
fn a_dump_that_fails_halfway_leaves_the_old_file() {
    let sandbox = Sandbox::new();
    sandbox.save("a", &sample()).write("out", "precious");
    sandbox.expect(1, "dump a -o out --force --max-depth 1");
    assert_eq!(sandbox.read("out"), b"precious");
    assert_eq!(sandbox.files(""), ["a", "out"]);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let sandbox = Sandbox::new();
    sandbox.save("a.pulse", &crowd(3000, 1)).save("b", &crowd(3000, 2)).write("bad", "?");
    for (code, call) in [
        (0, "dump a.pulse"),
        #[cfg(target_os = "linux")]
        (0, "dump a.pulse --force -o /dev/stdout"),
        (0, "inspect a.pulse --class game.Health --limit 0"),
        (0, "get a.pulse --object 00000000000000000000000000000001"),
        (0, "ls ."),
        (0, "completions bash"),
        (0, "--help"),
        (1, "diff a.pulse b"),
        (1, "diff a.pulse b --json"),
        (1, "verify bad"),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::from(sandbox.command(call).stdout(Stdio::from(writer)).output().unwrap());
        assert_eq!((run.code, &*run.err), (code, ""), "{call}");
    }
}

/// Clears the screen, starts a line, rings the bell, and reverses what follows.
const HOSTILE: &str = "<x>\x1b[2J\u{9b}2J\r\nforged\x07\x7f\u{202e}";

fn hostile_save(number: i128) -> SaveGame {
    let text = || HOSTILE.to_owned();
    let nodes = [
        ShapeNode::Struct(vec![(text(), 1), ("text".into(), 3)]),
        ShapeNode::Enum(vec![(0, text(), 2)]),
        ShapeNode::U8,
        ShapeNode::String,
    ];
    let layout = Layout::from_parts(HOSTILE.into(), 1, [(HOSTILE.into(), 1)], nodes).unwrap();
    let variant = Value::Variant(HOSTILE.into(), Value::Int(number).into());
    let value = Value::Struct(Fields::from_iter([(HOSTILE, variant), ("text", HOSTILE.into())]));
    let encoded = Encoded::with_layout(&layout.into(), &value, &[], &Limits::default()).unwrap();
    let mut records = RecordsBuilder::new();
    let placement = placement(Origin::Spawned, HOSTILE, HOSTILE);
    let row = records.add(SaveId::from_name("x"), &placement, &[HOSTILE.into()].into());
    records.carry(row, Role::Model, encoded.payload());

    let mut game = SaveGame::new();
    game.set_objects(records.finish().unwrap());
    game.insert_encoded(HOSTILE, encoded);
    game.insert_nested(HOSTILE, game.clone());
    let metadata = game.metadata_mut();
    (metadata.label, metadata.game_version) = (Some(text()), Some(text()));
    metadata.custom.insert(text(), text());
    game
}

#[test]
fn text_from_a_save_stays_text() {
    let sandbox = Sandbox::new();
    let slots = pulse_store::Slots::open(sandbox.path("saves")).unwrap();
    slots.write(HOSTILE, &hostile_save(1)).unwrap();
    sandbox
        .save("a", &hostile_save(1))
        .save("b", &hostile_save(2))
        .save("c", &hostile_save(1))
        .damage("c");
    let mut report = Report::builder(Operation::Load, SystemTime::now());
    report.slot(HOSTILE).add_problem(Problem::new(ProblemKind::Other, HOSTILE).with_class(HOSTILE));
    sandbox.write("reports/r.json", report.finish(Outcome::Failed(HOSTILE.into())).to_json());
    let dump = sandbox.expect(0, "dump a").out;
    sandbox.write("wrong.json", dump.replace(r#"u202e": 1"#, r#"u202e": 999"#));

    let printing =
        ["ls saves", "inspect a", "inspect a --object x", "diff a b", "verify c", "report reports"];
    let others = [
        "inspect a --fields",
        "get a --object x",
        "get a x --object x",
        "set b x 1 --object x",
        "set b text \"a\" --object x",
        "inspect a --class x",
        "restore saves x",
        "pack wrong.json -o d",
        "dump a",
    ];
    let calls = printing.iter().flat_map(|call| [call.to_string(), format!("{call} --json")]);
    for call in calls.chain(others.map(String::from)) {
        // With colour on, nothing further down strips what the command lets through.
        let run = Run::from(sandbox.command(&call).env("CLICOLOR_FORCE", "1").output().unwrap());
        let own = ["0", "1", "2", "31", "32", "33", "36"].map(|code| format!("\x1b[{code}m"));
        let text = own.iter().fold(run.out + &run.err, |text, code| text.replace(code, ""));
        assert!(text.contains("forged") && !text.contains("\nforged"), "{call}: {text}");
        assert!(
            !text.contains(['\x1b', '\u{9b}', '\r', '\x07', '\x7f', '\u{202e}']),
            "{call}: {text:?}"
        );
    }
    let page = sandbox.expect(0, "report reports --html -").out;
    assert!(page.contains("forged") && !page.contains("<x>"));
    assert!(!page.contains(['\x1b', '\u{9b}', '\x07', '\u{202e}']));
}
