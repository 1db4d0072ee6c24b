//! A game with no world: one struct in a slot, and a patch that changes the struct.

use pulse_core::prelude::*;
use serde::{Deserialize, Serialize};

/// The farm as the first release saved it. It stays for as long as such saves exist.
#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "farm.Farm", version = 1)]
struct FarmV1 {
    day: u32,
    coins: u32,
}

#[derive(Debug, Default, Serialize, Deserialize, SaveData)]
#[save(class = "farm.Farm", version = 2)]
struct Farm {
    day: u32,
    gold: u32,
    silver: u32,
}

#[save_migration]
fn split_the_coins(old: FarmV1) -> Farm {
    Farm { day: old.day, gold: old.coins / 100, silver: old.coins % 100 }
}

fn main() -> Result<(), SaveError> {
    // A real game uses `Saver::for_game("Studio", "Title")`.
    let slots = Slots::in_memory();
    Saver::new(slots.clone())?.save_slot("Slot1", &FarmV1 { day: 12, coins: 340 })?;

    // After the patch.
    let mut saver = Saver::<Farm>::new(slots)?;
    let mut farm = saver.load_latest()?.unwrap_or_default();
    farm.day += 1;
    saver.save_slot("Slot1", &farm)?;

    println!("{farm:?}");
    // If the migration turns out to be wrong, the player still has the original.
    for kept in saver.slots().kept("Slot1")? {
        println!("the old save is kept as {}", kept.file_name());
    }
    Ok(())
}
