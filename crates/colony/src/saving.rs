//! Where the game's saves are, and how a run ends.

use std::path::Path;

use pulse_core::prelude::*;

use crate::World;
use crate::history::{WorldV1, food_to_grams};

/// The game's saver. It imports the `.sav` files that the first release has left in the same folder.
pub fn open_saver(folder: &Path) -> Result<Saver<World>, SaveError> {
    let old = OldSaves::new(folder.join("*.sav"), |bytes| postcard::from_bytes::<WorldV1>(bytes));
    Saver::builder(Slots::open(folder)?).import(old).migration(food_to_grams()).build_saver()
}

/// A colony has one life. This deletes every save of it, with backups and those still on their way.
pub fn end_run(saver: &mut Saver<World>) -> Result<(), SaveError> {
    saver.slots().delete_playthrough(saver.playthrough())?;
    saver.new_game();
    Ok(())
}
