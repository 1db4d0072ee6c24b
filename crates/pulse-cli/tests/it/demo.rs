//! The demo game's saves: those of its two earlier versions, today's, and damaged ones.

use pulse_core::{Load, Slots};
use pulse_demo::Game;
use pulse_demo::history::{self, Release};

use crate::sandbox::Sandbox;

fn game(sandbox: &Sandbox) -> Game {
    Game::new(history::LEVEL, Slots::open(sandbox.path("saves")).unwrap()).unwrap()
}

/// The checked-in saves, and as `Today` the first of them once today's build has loaded and saved it.
fn saves() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("saves/First.pulse", Release::V1.archived_save());
    sandbox.write("saves/Second.pulse", Release::V2.archived_save());
    sandbox.write("pulse.toml", include_str!("../../../pulse-demo/pulse.toml"));
    let mut game = game(&sandbox);
    game.load(Load::slot("First")).unwrap();
    game.save("Today").unwrap();
    sandbox
}

/// Without the times of saving, and the file sizes that `ls` shows beside them.
fn transcript(sandbox: &Sandbox, commands: &[&str]) -> String {
    let hide = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "#");
    let transcript = sandbox.steady_transcript(commands);
    let lines = transcript.lines().map(|line| {
        let mut line = line.to_owned();
        for (unit, len) in [(" UTC", "yyyy-mm-dd hh:mm:ss".len()), (" KiB", "nn.n".len())] {
            if let Some(end) = line.find(unit).filter(|_| line.contains(" UTC")) {
                line.replace_range(end - len..end, &hide(&line[end - len..end]));
            }
        }
        line
    });
    Vec::from_iter(lines).join("\n")
}

#[test]
fn saves_of_every_version_are_read_without_their_types() {
    insta::assert_snapshot!(transcript(
        &saves(),
        &[
            "verify saves/First.pulse saves/Second.pulse saves/Today.pulse",
            "inspect saves/First.pulse",
            "inspect saves/Second.pulse --class village.Chest --limit 2",
            "inspect saves/Today.pulse --object player",
            "settings check pulse.toml",
        ]
    ));
}

#[test]
fn diff_shows_what_play_and_migration_changed() {
    insta::assert_snapshot!(transcript(
        &saves(),
        &[
            "diff saves/First.pulse saves/Second.pulse --summary",
            "diff saves/First.pulse saves/Second.pulse --class village.Crate",
            "diff saves/First.pulse saves/Today.pulse --class village.QuestLog",
            "diff saves/First.pulse saves/Today.pulse --class village.Villager",
        ]
    ));
}

#[test]
fn damaged_saves_are_explained_and_repaired() {
    let sandbox = saves();
    let (first, second) = (sandbox.read("saves/First.pulse"), sandbox.read("saves/Second.pulse"));
    sandbox.write("saves/Second.pulse.bak", &first).damage("saves/Second.pulse");
    sandbox.write("saves/First.pulse", &first[..first.len() - 100]);
    insta::assert_snapshot!(transcript(
        &sandbox,
        &[
            "ls saves",
            "verify saves/First.pulse saves/Second.pulse",
            "inspect saves/Second.pulse",
            "restore saves Second",
            "verify saves/Second.pulse",
        ]
    ));
    game(&sandbox).load(Load::slot("Second")).unwrap();
    assert_eq!(sandbox.read("saves/Second.pulse.1.damaged").len(), second.len());
}

#[test]
fn each_save_survives_dump_and_pack() {
    let sandbox = saves();
    for slot in ["First", "Second", "Today"] {
        sandbox.expect(0, &format!("dump saves/{slot}.pulse -fo slot.json"));
        sandbox.expect(0, "pack slot.json -fo packed");
        assert!(sandbox.read("packed") == sandbox.read(&format!("saves/{slot}.pulse")), "{slot}");
    }
}

/// The case that `docs/cli.md` walks through.
#[test]
fn a_save_that_does_not_load_is_diagnosed_and_mended() {
    let sandbox = saves();
    let dump = sandbox.expect(0, "dump saves/First.pulse").out;
    sandbox.write("bad.json", dump.replacen("\"relic\"", "\"Relic\"", 1));
    sandbox.expect(0, "pack bad.json -o saves/Slot1.pulse");
    game(&sandbox).load(Load::slot("Slot1")).unwrap_err();

    sandbox.expect(0, "verify saves/Slot1.pulse");
    let report = sandbox.expect(0, "report saves").out;
    for expected in ["no item called \"Relic\"", "class   village.Inventory", "object  895a40cc-"] {
        assert!(report.contains(expected), "{expected} is not in {report}");
    }
    let object = sandbox.expect(0, "inspect saves/Slot1.pulse --object 895a").out;
    assert!(object.contains(r#""items": ["Relic"]"#), "{object}");

    let set = r#"set saves/Slot1.pulse items[0] "relic" --object 895a --class village.Inventory"#;
    let diff = "diff saves/Slot1.pulse.1.refused saves/Slot1.pulse";
    for out in [sandbox.expect(0, set).out, sandbox.expect(1, diff).out] {
        let out = out.replace("saves\\", "saves/");
        assert!(include_str!("../../../../docs/cli.md").contains(&out), "{out}");
    }
    game(&sandbox).load(Load::slot("Slot1")).unwrap();
    let report = game(&sandbox).load(Load::latest()).unwrap();
    assert_eq!(report.slot(), Some("Slot1"));
}
