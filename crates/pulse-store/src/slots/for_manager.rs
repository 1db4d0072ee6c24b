//! The calls that only Pulse's own crates need. They are not a stable interface.

use futures_lite::future::block_on;
use pulse_format::SaveGame;

use crate::logic::{Deletions, ImportId, Preparation};
use crate::{
    KeepReason, KeptFile, PreparedSave, SlotName, SlotRead, SlotWritten, Slots, StoreError,
};

#[doc(hidden)]
impl Slots {
    /// For a request that is made now and prepared later.
    pub fn deletions(&self) -> Deletions {
        self.0.deletions()
    }

    pub fn prepare_with(
        &self,
        name: &str,
        game: &SaveGame,
        preparation: Preparation,
    ) -> Result<PreparedSave, StoreError> {
        self.0.prepare_with(name, game, preparation)
    }

    pub fn read_slot(&self, name: &str, may_recover: bool) -> Result<Option<SlotRead>, StoreError> {
        block_on(self.0.read_slot(name, may_recover))
    }

    pub fn read_latest_where(
        &self,
        is_of_use: impl Fn(&SaveGame) -> bool,
    ) -> Result<Option<SlotRead>, StoreError> {
        block_on(self.0.read_latest_where(is_of_use))
    }

    pub fn holds_game(&self, name: Option<&str>) -> Result<bool, StoreError> {
        block_on(self.0.holds_game(name))
    }

    pub fn has_imported(&self, id: ImportId) -> Result<bool, StoreError> {
        block_on(self.0.has_imported(id))
    }

    pub fn import(&self, id: ImportId, name: &str, game: SaveGame) -> Result<(), StoreError> {
        block_on(self.0.import(id, name, game))
    }

    pub fn restore_edited(
        &self,
        name: &SlotName,
        plain: Vec<u8>,
    ) -> Result<SlotWritten, StoreError> {
        block_on(self.0.restore_edited(name, plain))
    }

    pub fn keep_file(
        &self,
        file_name: &str,
        reason: KeepReason,
    ) -> Result<Option<KeptFile>, StoreError> {
        block_on(self.0.keep_file(file_name, reason))
    }
}
