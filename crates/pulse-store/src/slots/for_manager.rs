//! The calls that only Pulse's own crates need. They are not a stable interface.

use pulse_format::SaveGame;

use crate::logic::{Deletions, ImportId, Preparation};
use crate::{PreparedSave, SlotName, SlotWritten, Slots, StoreError};

#[doc(hidden)]
impl Slots {
    /// For a request that is made now and prepared later.
    pub fn deletions(&self) -> Deletions {
        self.0.deletions()
    }

    /// [`change_count`](Self::change_count) for these slots and all that were opened from the same ones.
    pub fn change_count_of_all(&self) -> u64 {
        self.0.settings.all_changes.load(std::sync::atomic::Ordering::Acquire)
    }

    /// For a profile or the options, the name of their subfolder.
    pub fn subfolder_name(&self) -> Option<&str> {
        self.0.shared.name.as_deref()
    }

    pub fn prepare_with(
        &self,
        name: &str,
        game: &SaveGame,
        preparation: Preparation,
    ) -> Result<PreparedSave, StoreError> {
        self.0.prepare_with(name, game, preparation)
    }

    pub fn has_imported(&self, id: ImportId) -> Result<bool, StoreError> {
        self.wait("has_imported", self.0.has_imported(id))
    }

    pub fn import(&self, id: ImportId, name: &str, game: SaveGame) -> Result<(), StoreError> {
        self.wait("import", self.0.import(id, name, game))
    }

    pub fn restore_edited(
        &self,
        name: &SlotName,
        plain: Vec<u8>,
    ) -> Result<SlotWritten, StoreError> {
        self.wait("restore_edited", self.0.restore_edited(name, plain))
    }
}
