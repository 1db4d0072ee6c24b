//! Tests of the format through its public API.

mod by_the_page;
mod changes;
mod cores;
mod damage;
#[cfg(feature = "encryption")]
mod encryption;
mod golden;
mod irregular;
mod liberties;
mod limits;
mod lineage;
mod long_lists;
mod manual;
mod mixed;
mod number_lists;
mod plans;
mod records;
mod repack;
mod round_trip;
mod wire;

use proptest::test_runner::{Config, RngSeed};
use pulse_format::{DataError, SaveData, SaveGame};

/// Defines a class with the usual derives.
macro_rules! class {
    ($name:literal $version:literal $($item:tt)*) => {
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, pulse_format::SaveData)]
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

/// Saves an `A`, passes it through a file's bytes, and loads it as a `B`.
fn reload<A: SaveData, B: SaveData>(value: &A) -> Result<B, DataError> {
    let mut game = SaveGame::new();
    game.insert("key", value)?;
    let game = SaveGame::from_bytes(&game.to_bytes().unwrap()).unwrap();
    game.get("key").map(Option::unwrap)
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
