//! What people carry. These are parts: components that are saved as they are, with no code.

use std::collections::BTreeMap;

use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "village.Purse")]
pub(crate) struct Purse {
    pub(crate) coins: u64,
}

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "village.Satchel")]
pub(crate) struct Satchel {
    pub(crate) items: BTreeMap<Item, u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Item {
    Apple,
    Bread,
    Wool,
    Relic,
}

impl Satchel {
    /// How many of one item fit in a satchel.
    const STACK: u32 = 20;

    pub(crate) fn add(&mut self, item: Item) {
        let count = self.items.entry(item).or_default();
        *count = count.saturating_add(1).min(Self::STACK);
    }
}
