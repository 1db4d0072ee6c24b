//! Whatever a player types.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use pulse_store::{SlotName, Slots, StoreErrorKind};

use crate::fixture::{Folder, backup, game, listed, read};

#[test]
fn awkward_names_work_list_as_typed_and_stay_in_the_folder() {
    let names = [
        "../x",
        "a/b",
        "a\\b",
        "/etc",
        "C:\\x",
        "CON",
        "nul.txt",
        "LPT¹",
        "save.",
        "save",
        "save ",
        " save",
        ".",
        "..",
        ".hidden",
        "100%",
        "100%25",
        "a\0b",
        "two\nlines",
        "what?",
        "é",
        "第一章",
        "🐉",
        "x.pulse",
        "x.pulse.bak",
        "x.pulse.1.damaged",
        "x",
        ".pulse-lock",
    ];
    let folder = Folder::new();
    let slots = folder.slots();
    for (number, name) in (0..).zip(names) {
        slots.write(name, &game(number)).unwrap();
    }
    for (number, name) in (0..).zip(names) {
        assert_eq!(read(&slots, name), Some(number), "{name:?}");
    }
    assert!(listed(&slots).iter().rev().eq(names));
    assert_eq!(fs::read_dir(folder.file("..")).unwrap().count(), 1);
}

#[test]
fn file_names_are_plain_where_they_can_be_and_escaped_where_they_must() {
    for (name, file) in [
        ("Slot1", "Slot1.pulse"),
        ("Day 3 (v1.2)", "Day 3 (v1.2).pulse"),
        ("../x", "%2E.%2Fx.pulse"),
        ("con", "%63on.pulse"),
        ("COM1 .old", "%43OM1 .old.pulse"),
        ("COM10", "COM10.pulse"),
        ("\u{30000}", "%F0%B0%80%80.pulse"),
        ("e\u{301}", "é.pulse"),
    ] {
        assert_eq!(SlotName::new(name).unwrap().file_name(), file);
    }
}

#[test]
fn blank_and_overlong_names_are_refused_with_the_reason() {
    let long = "x".repeat(300);
    for (name, reason) in [("", "blank"), (" \t", "blank"), (&*long, "shorten")] {
        let error = Slots::in_memory().write(name, &game(1)).unwrap_err();
        assert_eq!(error.kind(), StoreErrorKind::InvalidName);
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn the_longest_names_have_room_for_their_backup_and_kept_files() {
    let folder = Folder::new();
    let slots = folder.slots();
    for name in &["x".repeat(200), "한".repeat(66)] {
        slots.write(name, &game(1)).unwrap();
        slots.write(name, &game(2)).unwrap();
        slots.restore_backup(name).unwrap();
        assert_eq!(read(&slots, name), Some(1));
    }
}

#[test]
fn names_that_differ_in_case_or_in_how_an_accent_is_typed_are_one_slot() {
    for (first, second) in
        [("Slot1", "sLOT1"), ("é", "E\u{301}"), ("ΟΔΟΣ", "οδος"), ("Straße", "STRASSE")]
    {
        let folder = Folder::new();
        folder.slots().write(first, &game(1)).unwrap();
        let slots = folder.slots();
        assert_eq!(slots.write(second, &game(2)).unwrap().name().as_str(), first);
        assert_eq!((read(&slots, first), backup(&slots, second)), (Some(2), Some(1)));
        assert_eq!(listed(&slots), [first]);
    }
}

#[test]
fn a_file_renamed_by_hand_is_a_slot_of_that_name() {
    let folder = Folder::saved_twice();
    fs::rename(folder.file("A.pulse"), folder.file("100% ~done.pulse")).unwrap();
    assert_eq!(listed(&folder.slots()), ["100% ~done", "A"], "the backup stayed behind");
    assert_eq!(read(&folder.slots(), "100% ~done"), Some(2));
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_name_is_refused_or_gets_a_portable_file_and_lists_as_itself(
        text in prop_oneof![any::<String>(), "[ .%2E/:a\u{301}ßİ]{1,6}"],
    ) {
        let Ok(name) = SlotName::new(&text) else {
            prop_assert!(text.trim().is_empty() || text.len() > 20);
            return Ok(());
        };
        let file = name.file_name();
        prop_assert!(!file.contains(|c: char| c.is_control() || r#"<>:"/\|?*"#.contains(c)));
        prop_assert!(!file.starts_with(['.', ' ']) && file.len() <= 206);
        let slots = Slots::in_memory();
        slots.write(&text, &game(1)).unwrap();
        prop_assert_eq!(listed(&slots), [name.as_str()]);
        prop_assert_eq!(read(&slots, &text.to_lowercase()), Some(1));
    }
}
