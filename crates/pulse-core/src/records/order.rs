//! The order in which the world's queries visited its objects at a save.

use std::sync::Arc;

use pulse_format::{DataError, Records, SaveData, SaveGame, SaveId};
use serde::{Deserialize, Serialize};

// Ids and not rows, so that the list stays true when a patch or a tool adds and removes records.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
struct Ids(Vec<SaveId>);

impl SaveData for Ids {
    const CLASS: &'static str = "pulse.Order";
}

/// It is empty unless the game has asked to keep the order. Snapshots share it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Order(Arc<Ids>);

impl Order {
    pub(crate) fn new(ids: Vec<SaveId>) -> Self {
        Self(Arc::new(Ids(ids)))
    }

    /// Takes the list out of a save, so that it is not mistaken for a static model.
    pub(crate) fn take_from(game: &mut SaveGame) -> Result<Self, DataError> {
        let ids = game.get(Ids::CLASS)?.unwrap_or_default();
        game.remove(Ids::CLASS);
        Ok(Self(Arc::new(ids)))
    }

    pub(super) fn write_to(&self, game: &mut SaveGame) -> Result<(), DataError> {
        if self.ids().is_empty() { Ok(()) } else { game.insert(Ids::CLASS, &*self.0) }
    }

    pub(crate) fn ids(&self) -> &[SaveId] {
        &self.0.0
    }

    /// Each row of a table once: those that are listed in their order, and then the rest. It is
    /// `None` if nothing is listed.
    pub(crate) fn rows_of(&self, records: &Records) -> Option<Vec<u32>> {
        if self.ids().is_empty() {
            return None;
        }
        let listed = self.ids().iter().filter_map(|id| Some(records.get(*id)?.row()));
        let mut is_taken = vec![false; records.len()];
        let mut rows = Vec::with_capacity(records.len());
        for row in listed.chain(0..records.len() as u32) {
            if !is_taken[row as usize] {
                is_taken[row as usize] = true;
                rows.push(row);
            }
        }
        Some(rows)
    }
}
