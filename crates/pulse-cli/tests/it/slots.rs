//! `ls`, `verify` and `restore`.

use std::fs;
use std::time::{Duration, SystemTime};

use pulse_store::Slots;
use serde_json::json;

use crate::sample::sample;
use crate::sandbox::Sandbox;

/// Each slot is written twice, the second time with ten more minutes of play.
fn folder(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let clock = || SystemTime::UNIX_EPOCH + Duration::from_secs(1_900_000_000);
    let (slots, mut game) =
        (Slots::open(sandbox.path("saves")).unwrap().with_clock(clock), sample());
    for (name, minutes) in names.iter().flat_map(|name| [(name, 50), (name, 60)]) {
        game.metadata_mut().play_time = Some(Duration::from_secs(minutes * 60));
        slots.write(name, &game).unwrap();
    }
    sandbox
}

fn troubled() -> Sandbox {
    let sandbox = folder(&["Sound", "Flipped bit", "Cut", "Gone?", "Both"]);
    let cut = sandbox.read("saves/Cut.pulse");
    sandbox.write("saves/Cut.pulse", &cut[..cut.len() - 5]).damage("saves/Flipped bit.pulse");
    sandbox.write("saves/Both.pulse", [0; 500]).damage("saves/Both.pulse.bak");
    sandbox.write("saves/Notes.pulse", "not a save at all").write("saves/readme.txt", "");
    fs::remove_file(sandbox.path("saves/Gone%3F.pulse")).unwrap();
    sandbox
}

#[test]
fn ls_gives_each_slots_health_and_backup_and_changes_nothing() {
    let sandbox = troubled();
    let before = sandbox.files("saves");
    let listed = sandbox.json(1, "ls saves --json");
    let brief = listed
        .as_array()
        .unwrap()
        .iter()
        .map(|x| json!([x["slot"], x["health"], x["backup"]["health"]]));
    let expected = json!([
        ["Cut", "damaged", "ok"],
        ["Flipped bit", "damaged", "ok"],
        ["Sound", "ok", "ok"],
        ["Both", "damaged", "damaged"],
        ["Gone?", "missing", "ok"],
        ["Notes", "foreign", null],
    ]);
    assert_eq!(json!(Vec::from_iter(brief)), expected);
    assert_eq!(listed[2]["metadata"]["play_time_seconds"], 3600);
    assert_eq!(listed[2]["size"], sandbox.read("saves/Sound.pulse").len());
    assert_eq!(sandbox.files("saves"), before);
}

#[test]
fn ls_lines_up_wide_letters_and_makes_no_folder() {
    let sandbox = folder(&["冒険", "Slot"]);
    let out = sandbox.expect(0, "ls saves").out;
    assert!(out.contains("\n冒険  2030-") && out.contains("\nSlot  2030-"), "{out}");
    sandbox.expect(2, "ls elsewhere");
    assert_eq!(sandbox.files(""), ["saves"]);
    assert_eq!(sandbox.expect(0, "ls .").out, "There are no saves in .\n");
}

#[test]
fn verify_says_what_is_damaged_and_whether_a_backup_is_good() {
    let mut transcript = troubled().steady_transcript(&[
        "verify saves/Sound.pulse",
        "verify saves/Sound.pulse saves/Flipped~bit.pulse saves/Cut.pulse",
        "verify saves/Both.pulse saves/Notes.pulse",
        "verify saves/Gone%3F.pulse saves/Never.pulse saves",
        "verify saves/Cut.pulse --json",
        "verify saves/Sound.pulse --max-size 0",
    ]);
    if cfg!(windows) {
        transcript = transcript.replace("saves \"Flipped bit\"", "saves 'Flipped bit'");
        transcript = transcript.replace("saves SLOT", "saves 'Gone?'");
    }
    insta::assert_snapshot!(transcript);
}

#[test]
fn restore_puts_the_backup_in_place_and_keeps_the_damaged_file() {
    let sandbox = troubled();
    let (damaged, backup) = (sandbox.read("saves/Cut.pulse"), sandbox.read("saves/Cut.pulse.bak"));
    let restored = sandbox.json(0, "restore saves cut --json");
    sandbox.write("backup", backup).expect(0, "diff backup saves/Cut.pulse");
    assert_eq!(sandbox.read(restored["kept"].as_str().unwrap()), damaged);
    let listed = sandbox.json(1, "ls saves --json");
    assert_eq!(listed[0]["kept"], json!(["Cut.pulse.1.damaged"]));

    sandbox.expect(0, "restore saves Gone?");
    sandbox.expect(0, "verify saves/Cut.pulse saves/Gone%3F.pulse");
}

#[test]
fn restore_changes_nothing_when_it_would_lose_progress_or_cannot_help() {
    let sandbox = troubled();
    let contents = || {
        Vec::from_iter(sandbox.files("saves").iter().map(|x| sandbox.read(&format!("saves/{x}"))))
    };
    let before = contents();
    insta::assert_snapshot!(sandbox.steady_transcript(&[
        "restore saves Sound",
        "restore saves Both",
        "restore saves Notes",
        "restore saves Cutt",
        "restore elsewhere Cut",
    ]));
    assert_eq!(contents(), before);
}

#[test]
fn a_forced_restore_keeps_the_sound_save() {
    let sandbox = folder(&["Slot"]);
    let (newer, older) = (sandbox.read("saves/Slot.pulse"), sandbox.read("saves/Slot.pulse.bak"));
    sandbox.expect(0, "restore saves Slot --force");
    sandbox.write("older", older).expect(0, "diff older saves/Slot.pulse");
    assert_eq!(sandbox.read("saves/Slot.pulse.1.replaced"), newer);
}

#[test]
fn verify_names_the_part_of_the_save_that_is_damaged() {
    let sandbox = Sandbox::new();
    let whole = sample().to_bytes().unwrap();
    let (mut names, step) = (Vec::new(), 7);
    for at in (0..whole.len()).step_by(step) {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x10;
        sandbox.write(&at.to_string(), bytes);
        names.push(at.to_string());
    }
    let out = sandbox.expect(1, &format!("verify {}", names.join(" "))).out;
    assert_eq!(out.matches(": damaged\n").count(), names.len());
    for part in
        ["its header", "table of objects", "of \"game.Chest\"", "value \"options\"", "save \"mod\""]
    {
        assert!(out.contains(part), "{part} is not in {out}");
    }
}

#[test]
fn a_save_from_a_newer_release_is_not_taken_for_damaged() {
    let sandbox = folder(&["Slot"]);
    let mut bytes = sandbox.read("saves/Slot.pulse");
    bytes[8] = 99;
    let checksum = xxhash_rust::xxh3::xxh3_64(&bytes[..24]);
    bytes[24..32].copy_from_slice(&checksum.to_le_bytes());
    let out = sandbox.write("saves/Slot.pulse", &bytes).expect(1, "verify saves/Slot.pulse").out;
    assert!(out.contains("too-new") && !out.contains("pulse restore"), "{out}");
    sandbox.expect(2, "restore saves Slot");
    assert_eq!(sandbox.read("saves/Slot.pulse"), bytes);
}

#[test]
#[cfg(target_os = "linux")]
fn ls_shows_no_slot_for_a_backup_that_a_rename_by_hand_has_left_in_another_case() {
    let sandbox = folder(&["Slot1"]);
    std::fs::rename(sandbox.path("saves/Slot1.pulse"), sandbox.path("saves/slot1.pulse")).unwrap();
    let listed = sandbox.json(0, "ls saves --json");
    assert_eq!((listed[0]["slot"].as_str(), listed.get(1)), (Some("slot1"), None));
}
