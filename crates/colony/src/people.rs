//! Colonists and their huts, which refer to each other by key.

use pulse_core::SaveData;
use serde::{Deserialize, Serialize};

slotmap::new_key_type! {
    pub(crate) struct ColonistKey;
    pub(crate) struct HutKey;
}

/// It is a class of its own, so that a patch can migrate it inside its arena, where it keeps its key.
#[derive(Clone, Debug, Serialize, Deserialize, SaveData)]
#[save(class = "colony.Colonist", version = 2)]
pub(crate) struct Colonist {
    pub(crate) name: String,
    /// At zero the colonist dies.
    pub(crate) health: u8,
    pub(crate) home: HutKey,
    /// The key outlives the friend, and must then find nobody, also after a load.
    pub(crate) friend: Option<ColonistKey>,
}

pub(crate) const FULL_HEALTH: u8 = 100;

impl Colonist {
    pub(crate) fn new(name: String, home: HutKey, friend: Option<ColonistKey>) -> Self {
        Self { name, health: FULL_HEALTH, home, friend }
    }

    pub(crate) fn hurt(&mut self, harm: u8) {
        self.health = self.health.saturating_sub(harm);
    }

    pub(crate) fn heal(&mut self) {
        self.health = FULL_HEALTH.min(self.health + 1);
    }

    pub(crate) fn is_dead(&self) -> bool {
        self.health == 0
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Hut {
    pub(crate) place: u32,
    pub(crate) owner: ColonistKey,
}
