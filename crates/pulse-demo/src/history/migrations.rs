//! The typed migrations. Each goes one version on, and Pulse chains them with the rules and the
//! redirect in `pulse.toml`.

use std::collections::BTreeMap;

use pulse_hecs::prelude::*;

use super::{v1, v2, v3};
use crate::inventory::Item;

#[save_migration]
fn remember_the_lid(old: v1::ChestModel) -> v2::ChestModel {
    // Version 1 did not record it, but an empty chest has surely been opened.
    v2::ChestModel { actor: old.actor, gold: old.gold, lid_open: old.gold == 0 }
}

#[save_migration]
fn count_items(old: v1::Inventory) -> Result<v2::Inventory, String> {
    let mut items = BTreeMap::new();
    for name in &old.items {
        let item = match name.as_str() {
            "apple" => Item::Apple,
            "bread" => Item::Bread,
            "wool" => Item::Wool,
            "relic" => Item::Relic,
            _ => return Err(format!("version 1 had no item called {name:?}")),
        };
        *items.entry(item).or_default() += 1;
    }
    Ok(v2::Inventory { gold: old.gold, items })
}

#[save_migration]
fn mint_coins(old: v2::Inventory) -> v3::Inventory {
    v3::Inventory { coins: old.gold.into(), items: old.items }
}
