//! A name from a player or a save never becomes a control code, a shell word or Rust source.

use std::time::SystemTime;

use pulse_core::{Migrator, SaveData, SaveError, SaveGame, SlotName};
use pulse_report::{Operation, Outcome, Report};
use serde::{Deserialize, Serialize};

use crate::sandbox::Sandbox;

/// Makes a slot that is damaged and has a sound backup, and gives the path of its file.
fn damaged_slot(sandbox: &Sandbox, folder: &str, name: &str) -> String {
    let file = format!("{folder}/{}", SlotName::new(name).unwrap().file_name());
    sandbox.save(&format!("{file}.bak"), &SaveGame::new()).write(&file, "PULSE");
    file
}

#[test]
fn restore_takes_a_name_as_ls_shows_it() {
    for (name, shown) in [("a\x1b[2J\nb", r"a\u{1b}[2J\nb"), ("-rf", "-rf"), (" wide ", "wide")] {
        let sandbox = Sandbox::new();
        damaged_slot(&sandbox, "saves", name);
        let listing = sandbox.expect(1, "ls saves").out;
        assert_eq!(listing.lines().nth(1).unwrap().split_whitespace().next(), Some(shown));
        sandbox.expect(0, &format!("restore saves {shown}"));
        sandbox.expect(0, "ls saves");
    }
}

#[test]
fn two_slots_that_are_shown_alike_are_told_apart_by_their_files() {
    let sandbox = Sandbox::new();
    let with_break = damaged_slot(&sandbox, "saves", "a\nb");
    let with_backslash = damaged_slot(&sandbox, "saves", r"a\nb");
    let error = sandbox.expect(2, r"restore saves a\nb").err;
    assert!(error.contains("a%0Ab.pulse or a%5Cnb.pulse"), "{error}");
    sandbox.expect(0, "restore saves a%0Ab.pulse");
    sandbox.expect(0, &format!("verify {with_break}"));
    sandbox.expect(1, &format!("verify {with_backslash}"));
}

#[cfg(unix)]
#[test]
fn the_repair_that_ls_and_verify_offer_can_be_pasted_into_a_shell() {
    let names = ["two words", "--force", "it's $(touch x) `touch x`; *", "a\n\x1b\"b\\", "é!"];
    for (name, command) in names.into_iter().flat_map(|name| [(name, "ls"), (name, "verify")]) {
        let sandbox = Sandbox::new();
        let file = damaged_slot(&sandbox, "my $saves", name);
        let argument = if command == "ls" { "my $saves" } else { &file };
        let output = sandbox.command(command).arg(argument).output().unwrap();
        let output = String::from_utf8(output.stdout).unwrap();
        let repair = output.lines().find_map(|line| line.trim().strip_prefix("repair")).unwrap();

        let script = format!("pulse() {{ \"$0\" \"$@\"; }}; {repair}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_pulse")]).current_dir(sandbox.path(""));
        assert!(shell.env_remove("PULSE_KEY").output().unwrap().status.success(), "{repair}");
        sandbox.load(&file);
        assert_eq!(sandbox.files(""), ["my $saves"]);
    }
}

#[test]
fn a_wrong_argument_is_repeated_with_its_control_codes_escaped() {
    let sandbox = Sandbox::new();
    for lead in ["", "ls saves", "verify --max-size", "completions"] {
        let mut command = sandbox.command(lead);
        let output = command.arg("a\x1b]0;b\x07\nerror: c").output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(error.contains(r"a\u{1b}]0;b\u{7}\nerror: c"), "{error}");
    }
}

#[test]
fn a_report_shows_the_migration_to_write_as_lines_with_inert_names() {
    #[derive(Serialize, Deserialize, SaveData)]
    #[save(class = "names.Chest")]
    struct Old {
        #[serde(rename = "gold\")]\nfn evil() {}\u{1b}")]
        gold: u8,
    }
    #[derive(Debug, Serialize, Deserialize, SaveData)]
    #[save(class = "names.Chest", version = 2)]
    struct Chest;

    let mut game = SaveGame::new();
    game.insert("chest", &Old { gold: 1 }).unwrap();
    let migrator = Migrator::builder().without_linked().build().unwrap();
    let error = SaveError::from(migrator.get::<Chest>(&game, "chest").unwrap_err());
    let report = Report::builder(Operation::Load, SystemTime::now());
    let sandbox = Sandbox::new();
    sandbox.write("a.json", report.finish(Outcome::Failed(error.to_string())).to_json());

    let shown = sandbox.expect(0, "report a.json").out;
    let code = r#"

        #[derive(Serialize, Deserialize, SaveData)]
        #[save(class = "names.Chest", version = 1)]
        struct ChestV1 {
            #[serde(rename = "gold\")]\nfn evil() {}\u{1b}")] gold_fn_evil: u8,
        }

        #[save_migration]
"#;
    assert!(shown.contains(code), "{shown}");
}

#[test]
fn errors_in_settings_and_definitions_escape_the_names_in_them() {
    let mut messages = Vec::new();
    for text in ["\"a\\nb\" = 1", "[class_redirects]\n\"a\\nb\" = 'c'"] {
        messages.push(pulse_core::SettingsFile::parse(text, "a\nb").unwrap_err().to_string());
    }
    for text in
        [r#"(groups: {"a\nb": (), "a\nb": ()})"#, r#"(groups: {"a\nb": ()}, autoplay: ["a\nc"])"#]
    {
        messages.push(mova_interact::Definition::from_ron(text).unwrap_err().to_string());
    }
    let looped = Migrator::builder().redirect("a\nb", "c").redirect("c", "a\nb").build();
    messages.push(looped.unwrap_err().to_string());
    for message in messages {
        assert!(message.contains(r"a\nb") && !message.contains('\n'), "{message}");
    }
}
