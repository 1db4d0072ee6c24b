//! A game with no world: one struct in a slot, and a patch that changes the struct.

use std::error::Error;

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

fn save(slots: &Slots, farm: &impl SaveData) -> Result<(), Box<dyn Error>> {
    let mut game = SaveGame::new();
    game.insert("farm", farm)?;
    slots.write("Slot1", &game)?;
    Ok(())
}

fn load(slots: &Slots, migrator: &Migrator) -> Result<Option<Farm>, Box<dyn Error>> {
    let Some(loaded) = slots.read_or_recover("Slot1")? else { return Ok(None) };
    Ok(migrator.get(loaded.game(), "farm")?)
}

fn main() -> Result<(), Box<dyn Error>> {
    // A real game uses `Slots::for_game("Studio", "Title")`.
    let slots = Slots::in_memory();
    save(&slots, &FarmV1 { day: 12, coins: 340 })?;

    // After the patch.
    let migrator = Migrator::builder().build()?;
    let mut farm = load(&slots, &migrator)?.unwrap_or_default();
    farm.day += 1;
    save(&slots, &farm)?;

    println!("{farm:?}");
    // If the migration turns out to be wrong, the player still has the original.
    for kept in slots.kept("Slot1")? {
        println!("the old save is kept as {}", kept.file_name());
    }
    Ok(())
}
