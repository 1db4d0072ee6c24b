//! What `ls` shows besides slots: conflicts, profiles and kept files.

use std::time::{Duration, SystemTime};

use pulse_format::SaveGame;
use pulse_store::{KeepReason, Slots};
use serde_json::json;

use crate::sample::sample;
use crate::sandbox::Sandbox;

const CONFLICTED: &str = "Slot (conflicted copy).pulse";

fn device(sandbox: &Sandbox, folder: &str, name: &str) -> Slots {
    let clock = || SystemTime::UNIX_EPOCH + Duration::from_secs(1_900_000_000);
    Slots::open(sandbox.path(folder)).unwrap().with_clock(clock).with_device_name(name)
}

fn played(mut game: SaveGame, minutes: u64, label: &str) -> SaveGame {
    game.metadata_mut().play_time = Some(Duration::from_mins(minutes));
    game.metadata_mut().label = Some(label.into());
    game
}

/// Two devices play on from one save, and a sync tool brings their files together.
fn conflicted(other_device: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let desktop = device(&sandbox, "saves", "Desktop");
    desktop.write("Slot", &sample()).unwrap();
    sandbox.write("other/Slot.pulse", sandbox.read("saves/Slot.pulse"));
    let other = device(&sandbox, "other", other_device);
    for (slots, minutes, label) in [(&desktop, 70, "The bridge"), (&other, 95, "The tower")] {
        let game = slots.read("Slot").unwrap().unwrap();
        slots.write("Slot", &played(game, minutes, label)).unwrap();
    }
    sandbox.write(&format!("saves/{CONFLICTED}"), sandbox.read("other/Slot.pulse"));
    sandbox
}

fn crowded() -> Sandbox {
    let sandbox = conflicted("Deck");
    let slots = device(&sandbox, "saves", "Desktop");
    slots.options().write("Settings", &sample()).unwrap();
    let ann = slots.profile("Ann?").unwrap();
    ann.options().write("Keys", &sample()).unwrap();
    for reason in [KeepReason::Playthrough, KeepReason::Abandoned, KeepReason::Conflict] {
        let name = format!("Old {reason}");
        ann.write(&name, &played(sample(), 5, reason.as_str())).unwrap();
        ann.keep(&name, reason).unwrap();
    }
    ann.delete("Old abandoned").unwrap();
    sandbox
}

#[test]
fn ls_shows_conflicts_profiles_options_and_kept_files() {
    let transcript = crowded().transcript(&["ls saves"]).replace('\\', "/");
    // Sizes follow from the file's byte layout.
    let steady = transcript.split_inclusive(" B ").map(|piece| match piece.strip_suffix(" B ") {
        Some(start) => format!("{}NNN B ", start.trim_end_matches(|c: char| c.is_ascii_digit())),
        None => piece.to_owned(),
    });
    insta::assert_snapshot!(String::from_iter(steady));
}

#[test]
fn ls_gives_the_same_as_json() {
    let listed = crowded().json(0, "ls saves --json");
    let rows = listed.as_array().unwrap();
    let row = |slot: &str| rows.iter().find(|row| row["slot"] == slot).unwrap();
    let owner = |slot| json!([row(slot)["profile"], row(slot)["options"]]);
    assert_eq!(owner("Slot"), json!([[], false]));
    assert_eq!(owner("Settings"), json!([[], true]));
    assert_eq!(owner("Keys"), json!([["Ann?"], true]));

    let sides = row("Slot")["conflict"].as_array().unwrap().iter();
    let sides = Vec::from_iter(sides.map(|x| json!([x["device_name"], x["file_name"]])));
    assert_eq!(json!(sides), json!([["Deck", CONFLICTED], ["Desktop", "Slot.pulse"]]));
    assert_eq!(row("Slot (conflicted copy)")["conflict"], row("Slot")["conflict"]);
    assert_eq!(row("Settings")["conflict"], json!([]));

    let kept = &row("Old abandoned")["kept_details"][0];
    assert_eq!(
        json!([kept["reason"], kept["metadata"]["play_time_seconds"]]),
        json!(["abandoned", 300])
    );
}

#[test]
fn the_names_of_devices_and_profiles_cannot_drive_the_terminal() {
    let name = "a\x1b[2J\u{9b}\u{202e}\rb";
    let sandbox = conflicted(name);
    device(&sandbox, "saves", name).profile(name).unwrap().write(name, &sample()).unwrap();
    for call in ["ls saves", "ls saves --json", "inspect other/Slot.pulse", "dump other/Slot.pulse"]
    {
        let out = sandbox.expect(0, call).out;
        assert!(
            out.contains("[2J") && !out.contains(['\x1b', '\u{9b}', '\u{202e}', '\r']),
            "{out}"
        );
    }
}

#[test]
#[cfg(unix)]
fn a_profile_that_links_back_to_its_folder_is_listed_once() {
    let sandbox = Sandbox::new();
    sandbox.save("saves/Slot.pulse", &sample());
    std::os::unix::fs::symlink(".", sandbox.path("saves/loop.profile")).unwrap();
    assert_eq!(sandbox.json(0, "ls saves --json").as_array().unwrap().len(), 1);
}
