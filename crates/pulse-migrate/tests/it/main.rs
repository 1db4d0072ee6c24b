//! Tests of migration through its public API.

mod advice;
mod edits;
mod forms;
mod golden;
mod golden_names;
mod hidden;
mod lock;
mod meaning;
mod nested;
mod patches;
mod reinterpret;
mod released;
mod rules;
mod trait_objects;
mod ways;

use pulse_format::Limits;
use pulse_migrate::{
    Change, DataError, MigrationFallback, Migrator, MigratorBuilder, SaveData, SaveGame,
};

/// Defines a class with the usual derives.
macro_rules! class {
    ($name:literal $version:literal $($item:tt)*) => {
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, pulse_migrate::SaveData)]
        #[save(class = $name, version = $version)]
        $($item)*
    };
}
pub(crate) use class;

/// Defines types with the usual derives that are not classes.
macro_rules! plain {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        $item
    )*};
}
pub(crate) use plain;

const FALLBACKS: [MigrationFallback; 3] = [
    MigrationFallback::Fail,
    MigrationFallback::ReinterpretByProperty,
    MigrationFallback::KeepOldModel,
];

/// Tests share class names, so each names its own migrations.
fn builder() -> MigratorBuilder {
    Migrator::builder().without_linked()
}

fn lenient() -> MigratorBuilder {
    builder().fallback(MigrationFallback::ReinterpretByProperty)
}

/// A save that holds `value` under `key`, and has been through a file's bytes.
fn saved<A: SaveData>(value: &A) -> SaveGame {
    let mut game = SaveGame::new();
    game.insert("key", value).unwrap();
    SaveGame::from_bytes(&game.to_bytes().unwrap()).unwrap()
}

/// Saves an `A` and loads it as a `B`. Gives the changes in short: `-dropped`, `+filled`, `1>2`.
fn reload<A: SaveData, B: SaveData>(
    builder: MigratorBuilder,
    value: &A,
) -> Result<(B, String), DataError> {
    let game = saved(value);
    let payload = game.payload("key").unwrap();
    let mut reader = builder.build().unwrap().reader(payload.layout(), &Limits::default())?;
    let value = reader.read(payload.bytes())?;
    let changes = reader.changes().into_iter().map(|(change, _)| match change {
        Change::Redirect { from, to } => format!("{from}>{to}"),
        Change::Migration { from, to } => format!("{}>{}", from.1, to.1),
        Change::DroppedField(path) => format!("-{path}"),
        Change::FilledField(path) => format!("+{path}"),
        _ => "~".into(),
    });
    Ok((value, Vec::from_iter(changes).join(" ")))
}

#[track_caller]
fn check<A: SaveData, B: SaveData + PartialEq + std::fmt::Debug>(
    builder: MigratorBuilder,
    old: A,
    new: B,
    changes: &str,
) {
    let loaded = reload::<A, B>(builder, &old).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(loaded, (new, changes.to_owned()));
}
