//! The types of version 3 that have changed since, exactly as they shipped.

use std::collections::BTreeMap;

use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::inventory::Item;

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "village.Inventory", version = 3)]
pub(super) struct Inventory {
    pub(super) coins: u64,
    pub(super) items: BTreeMap<Item, u32>,
}
