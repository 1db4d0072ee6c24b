//! Any bytes as a schema lock, checked against a game with two classes and a migration.

#![no_main]

use std::collections::BTreeMap;
use std::fs;
use std::sync::LazyLock;

use pulse_core::{Migration, Migrator, SaveData, SchemaLock};
use pulse_fuzz::seed;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "g.Hp", version = 2)]
struct Health(u8);

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "g.Hero")]
struct Hero {
    health: Option<Health>,
    cells: [[u8; 2]; 2],
    moods: BTreeMap<String, Mood>,
    friends: Vec<Hero>,
}

#[derive(Serialize, Deserialize)]
enum Mood {
    Calm,
    Angry { at: (f32, char) },
}

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

fn lock() -> SchemaLock {
    let step = Migration::over_value(("g.Hp", 1), ("g.Hp", 2), |_| Ok(()));
    let migrator = Migrator::builder().without_linked().class::<Hero>().migration(step).build();
    let hero =
        Hero { health: Some(Health(1)), cells: [[0; 2]; 2], moods: [].into(), friends: Vec::new() };
    // The default would let a short line take more memory than the fuzzer allows.
    SchemaLock::new(&migrator.unwrap()).sample(&hero).with_max_values(100_000)
}

fn seeds() -> Vec<String> {
    let path = FOLDER.path().join("seed.lock");
    fs::write(&path, "class g.Hp v1: u8\n").unwrap();
    lock().update(&path).expect("a first input must pass every check");
    vec![
        fs::read_to_string(path).unwrap(),
        include_str!("../../../../crates/pulse-migrate/tests/golden/schema.lock").into(),
        include_str!("../../../../crates/pulse-migrate/tests/golden/notes.lock").into(),
        include_str!("../../../../crates/colony/schema.lock").into(),
    ]
}

libfuzzer_sys::fuzz_target!(init: seed(seeds()), |bytes: &[u8]| {
    let path = FOLDER.path().join("schema.lock");
    fs::write(&path, bytes).unwrap();
    if let Err(error) = lock().check(&path) {
        let message = error.to_string();
        assert!(message.contains("schema.lock"), "no file is named: {message}");
        assert!(!message.contains(|c: char| c.is_control() && c != '\n'), "{message:?}");
    }
});
