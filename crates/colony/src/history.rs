//! What earlier releases have saved, and how each patch brings that up to date.

use pulse_core::prelude::*;
use serde::{Deserialize, Serialize};
use slotmap::SlotMap;

use crate::events::Event;
use crate::map::Map;
use crate::people::{Colonist, ColonistKey, FULL_HEALTH, Hut, HutKey};
use crate::random::Random;
use crate::world::GRAMS_IN_A_MEAL;

/// The world of the first release, which wrote it with plain postcard. Such bytes hold no names, so
/// this type and all that it holds must stay as they are. The schema lock checks that.
#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "colony.World", version = 1)]
pub(crate) struct WorldV1 {
    day: u32,
    random: Random,
    map: Map,
    /// In meals.
    food: u64,
    colonists: SlotMap<ColonistKey, ColonistV1>,
    huts: SlotMap<HutKey, Hut>,
    roster: Vec<ColonistKey>,
    events: Vec<Box<dyn Event>>,
}

/// The first patch counts food in grams. This edits a `Value`, since a typed migration would have to
/// build an arena of today's colonists, and `slotmap` cannot insert under a given key.
pub(crate) fn food_to_grams() -> Migration {
    Migration::over_value(("colony.World", 1), ("colony.World", 2), |world| {
        let food = world.get_mut("food").ok_or("the world has no food")?;
        *food = Value::from(food.to::<u64>()? * GRAMS_IN_A_MEAL);
        Ok(())
    })
}

/// A colonist before the second patch.
#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "colony.Colonist", version = 1)]
struct ColonistV1 {
    name: String,
    wounds: u8,
    home: HutKey,
    friend: Option<ColonistKey>,
}

/// The second patch has health in place of wounds. The world keeps its version.
#[save_migration]
fn wounds_to_health(old: ColonistV1) -> Colonist {
    let health = FULL_HEALTH.saturating_sub(old.wounds);
    Colonist { name: old.name, health, home: old.home, friend: old.friend }
}
