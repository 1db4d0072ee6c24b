//! The placed objects that were despawned outside any scope.

use std::collections::BTreeSet;
use std::sync::Arc;

use pulse_format::{DataError, SaveData, SaveGame, SaveId};
use serde::{Deserialize, Serialize};

/// Such an object may have been picked up, or the game may build it again. So it keeps its record,
/// and a load removes it from the world since it was not there at the save.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Ids(BTreeSet<SaveId>);

impl SaveData for Ids {
    const CLASS: &'static str = "pulse.Absent";
}

/// A set of their ids, which snapshots share.
#[derive(Clone, Debug, Default)]
pub(crate) struct Absent(Arc<Ids>);

impl Absent {
    /// The key of the list in a save.
    pub(crate) const KEY: &str = Ids::CLASS;

    /// Takes the list out of a save, so that it is not mistaken for a static model.
    pub(crate) fn take_from(game: &mut SaveGame) -> Result<Self, DataError> {
        let ids = game.get(Ids::CLASS)?.unwrap_or_default();
        game.remove(Ids::CLASS);
        Ok(Self(Arc::new(ids)))
    }

    pub(crate) fn write_to(&self, game: &mut SaveGame) -> Result<(), DataError> {
        if self.0.0.is_empty() { Ok(()) } else { game.insert(Ids::CLASS, &*self.0) }
    }

    #[inline]
    pub(crate) fn contains(&self, id: SaveId) -> bool {
        !self.0.0.is_empty() && self.0.0.contains(&id)
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = SaveId> {
        self.0.0.iter().copied()
    }

    /// The ids that only one of two sets has.
    pub(super) fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = SaveId> + 'a {
        let is_shared = Arc::ptr_eq(&self.0, &other.0);
        (!is_shared)
            .then(|| self.0.0.symmetric_difference(&other.0.0))
            .into_iter()
            .flatten()
            .copied()
    }

    pub(crate) fn insert(&mut self, id: SaveId) {
        Arc::make_mut(&mut self.0).0.insert(id);
    }

    #[inline]
    pub(crate) fn remove(&mut self, id: SaveId) {
        if self.contains(id) {
            Arc::make_mut(&mut self.0).0.remove(&id);
        }
    }
}
