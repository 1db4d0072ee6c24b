//! Encrypted saves, and the ways to give their key.

use pulse_format::{Encryption, SaveGame};
use pulse_store::Slots;

use crate::sample::sample;
use crate::sandbox::{Run, Sandbox};

const KEY: &str = "9f3ac1d27be04658a1b2c3d4e5f60718293a4b5c6d7e8f90aabbccddeeff0123";
const OTHER_KEY: &str = "77e1d0c9b8a7f6e5d4c3b2a19080706f5e4d3c2b1a09f8e7d6c5b4a392817065";

/// Every command that reads a save.
const READERS: [&str; 6] = [
    "ls saves",
    "inspect saves/Slot.pulse",
    "dump saves/Slot.pulse",
    "diff saves/Slot.pulse saves/Slot.pulse.bak",
    "verify saves/Slot.pulse",
    "restore saves Slot --force",
];

fn encryption() -> Encryption {
    Encryption::new(KEY.parse().unwrap())
}

/// An encrypted slot with a backup, and a file for each key.
fn folder() -> Sandbox {
    let sandbox = Sandbox::new();
    let slots = Slots::open(sandbox.path("saves")).unwrap().with_encryption(encryption());
    slots.write("Slot", &sample()).unwrap();
    slots.write("Slot", &sample()).unwrap();
    sandbox.write("key", KEY).write("other", OTHER_KEY);
    sandbox
}

fn with_variable(sandbox: &Sandbox, key: &str, arguments: &str) -> Run {
    sandbox.command(arguments).env("PULSE_KEY", key).output().unwrap().into()
}

/// All that was printed, which must hold no part of a key.
#[track_caller]
fn shown(run: Run) -> String {
    let text = run.out + &run.err;
    for key in [KEY, OTHER_KEY] {
        assert!((0..=56).all(|at| !text.contains(&key[at..at + 8])), "{text}");
    }
    text
}

#[test]
fn every_command_takes_the_key_from_a_file_or_the_environment() {
    let sandbox = folder();
    for call in READERS {
        shown(sandbox.expect(0, &format!("{call} --key-file key")));
        assert_eq!(with_variable(&sandbox, KEY, call).code, 0, "{call}");
    }
    let both = with_variable(&sandbox, "nonsense", "--key-file key verify saves/Slot.pulse");
    assert_eq!(both.code, 0, "the file comes first");
}

#[test]
fn a_wrong_or_missing_key_is_called_that_and_changes_nothing() {
    let sandbox = folder();
    let before = (sandbox.files("saves"), sandbox.read("saves/Slot.pulse"));
    for call in READERS {
        let code = if call.starts_with("ls") { 1 } else { 2 };
        for (option, problem) in [("", "give its key"), ("--key-file other", "another key")] {
            let text = shown(sandbox.expect(code, &format!("{call} {option}")));
            assert!(text.contains(problem) && !text.contains("damaged"), "{text}");
        }
    }
    assert_eq!((sandbox.files("saves"), sandbox.read("saves/Slot.pulse")), before);

    let verdict = &sandbox.json(2, "verify saves/Slot.pulse --json")[0];
    assert_eq!((&verdict["health"], &verdict["encrypted"]), (&"no-key".into(), &true.into()));
    let listed = sandbox.json(1, "ls saves --json --key-file other");
    assert_eq!(listed[0]["health"], "wrong-key");
    assert!(with_variable(&sandbox, "", "verify saves/Slot.pulse").out.contains("no-key"));
}

#[test]
fn a_key_file_is_read_as_editors_and_shells_save_it() {
    let sandbox = folder();
    let windows = format!("\u{feff}{KEY}\r\n");
    let files = [
        format!("{KEY}\n").into_bytes(),
        format!("\n  {} \n\n", KEY.to_uppercase()).into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into_bytes(),
    ];
    for file in files {
        sandbox.write("key", file).expect(0, "verify saves/Slot.pulse --key-file key");
    }
}

#[test]
fn a_bad_key_is_described_and_not_shown() {
    let sandbox = folder();
    let texts = [
        (KEY[1..].to_owned(), "it has 63"),
        (format!("{KEY}00"), "it has 66"),
        (format!("0x{KEY}"), "character number 2"),
        (format!("{KEY}\n{OTHER_KEY}\n"), "several lines"),
        ("\r\n".to_owned(), "it is empty"),
    ];
    for (text, problem) in texts {
        let from_file = sandbox.write("key", &text).expect(2, "ls saves --key-file key");
        assert!(shown(from_file).contains(problem), "{problem}");
        let message = shown(with_variable(&sandbox, &text, "ls saves"));
        assert!(message.contains("PULSE_KEY must") && message.contains(problem), "{message}");
    }
    let calls = [
        ("--key-file saves/Slot.pulse".to_owned(), "not text"),
        ("--key-file saves".to_owned(), "a folder"),
        (format!("--key-file {KEY}"), "and not the key"),
        (format!("--key-file {}", &KEY[1..]), "no such file"),
        (format!("--key {KEY}"), "--key-file"),
        (format!("--key={KEY}"), "--key-file"),
    ];
    for (option, problem) in calls {
        let message = shown(sandbox.expect(2, &format!("ls saves {option}")));
        assert!(message.contains(problem), "{message}");
    }
    assert_eq!(with_variable(&sandbox, "nonsense", "completions bash").code, 0);
}

#[test]
fn pack_encrypts_if_it_has_a_key_and_is_not_told_otherwise() {
    let sandbox = folder();
    let plain = encryption().decrypt(sandbox.read("saves/Slot.pulse")).unwrap();
    sandbox.expect(0, "dump saves/Slot.pulse -o slot.json --key-file key");
    sandbox.expect(0, "pack slot.json -o locked --key-file key");
    sandbox.expect(0, "pack slot.json -o open --key-file key --plain");
    assert_eq!(encryption().refusing_plain().decrypt(sandbox.read("locked")).unwrap(), plain);
    assert_eq!(sandbox.read("open"), plain);

    assert!(sandbox.expect(0, "inspect locked --key-file key").out.contains(", encrypted\n"));
    assert!(!sandbox.expect(0, "inspect open --key-file key").out.contains("encrypted"));
}

#[test]
fn a_damaged_encrypted_save_is_damaged_and_is_restored_encrypted() {
    let sandbox = folder();
    let whole = sandbox.read("saves/Slot.pulse");
    for spoilt in [
        sandbox.damage("saves/Slot.pulse").read("saves/Slot.pulse"),
        whole[..whole.len() - 5].into(),
    ] {
        sandbox.write("saves/Slot.pulse", spoilt);
        let out = sandbox.expect(1, "verify saves/Slot.pulse --key-file key").out;
        for part in [": damaged", "intact", "pulse restore saves Slot"] {
            assert!(out.contains(part), "{part} is not in {out}");
        }
    }
    sandbox.expect(0, "restore saves Slot --key-file key");
    let plain = encryption().refusing_plain().decrypt(sandbox.read("saves/Slot.pulse")).unwrap();
    SaveGame::from_bytes(&plain).unwrap();
}

#[test]
fn a_key_that_is_left_in_the_environment_does_not_lock_a_plain_slot() {
    let sandbox = Sandbox::new();
    sandbox.save("saves/Slot.pulse.bak", &sample());
    assert_eq!(with_variable(&sandbox, KEY, "restore saves Slot").code, 0);
    sandbox.load("saves/Slot.pulse");
}
