//! The blocking calls that write, move or delete files.

use pulse_format::{PlaythroughId, SaveGame};

use crate::{
    Condition, KeepReason, KeptFile, PreparedSave, Side, SlotWritten, Slots, StoreError, lock,
};

impl Slots {
    /// Writes a save, and returns once it is on the disk. Its metadata gets the time, the next
    /// sequence number and a [`Lineage`](crate::Lineage).
    ///
    /// The save that was in the slot becomes its backup. Whatever would be lost by that is
    /// [kept](Self::kept): a file that cannot be read, or the last copy of progress that the new
    /// save does not carry on.
    ///
    /// # Errors
    ///
    /// Those of [`prepare`](Self::prepare) and [`commit`](Self::commit).
    ///
    /// After an error the slot is as it was, unless only the final sync of the folder failed: then
    /// it holds the new save, which a power cut could still take back.
    pub fn write(&self, name: impl AsRef<str>, game: &SaveGame) -> Result<SlotWritten, StoreError> {
        self.wait("write", self.0.write(name.as_ref(), game))
    }

    /// [`write`](Self::write), or an error of kind [`Changed`](crate::StoreErrorKind::Changed) if
    /// the condition does not hold.
    pub fn write_if(
        &self,
        name: impl AsRef<str>,
        game: &SaveGame,
        condition: Condition<'_>,
    ) -> Result<SlotWritten, StoreError> {
        self.wait("write_if", self.0.write_if(name.as_ref(), game, condition))
    }

    /// The first half of [`write`](Self::write): encoding and compressing, with no access to storage.
    ///
    /// # Errors
    ///
    /// [`OverLimit`](crate::StoreErrorKind::OverLimit) if the save could not be read back under the
    /// limits, and [`InvalidSave`](crate::StoreErrorKind::InvalidSave) if it contradicts itself.
    pub fn prepare(
        &self,
        name: impl AsRef<str>,
        game: &SaveGame,
    ) -> Result<PreparedSave, StoreError> {
        self.0.prepare(name.as_ref(), game)
    }

    /// The second half of [`write`](Self::write).
    ///
    /// # Errors
    ///
    /// - [`Deleted`](crate::StoreErrorKind::Deleted) if the slot has been deleted since the first half, or the
    ///   playthrough has been.
    /// - [`WrongKey`](crate::StoreErrorKind::WrongKey) if the slot holds a file under another key.
    /// - [`Changed`](crate::StoreErrorKind::Changed) if another server has saved this game to the same bucket
    ///   since it was loaded.
    pub fn commit(&self, save: PreparedSave) -> Result<SlotWritten, StoreError> {
        self.wait("commit", self.0.commit(save))
    }

    /// The second half of [`write_if`](Self::write_if).
    pub fn commit_if(
        &self,
        save: PreparedSave,
        condition: Condition<'_>,
    ) -> Result<SlotWritten, StoreError> {
        self.wait("commit_if", self.0.commit_if(save, condition))
    }

    /// Has the next save that is built from nothing start a playthrough, and not continue the one
    /// that was last read or written. A game with no manager calls it for New Game.
    pub fn begin_new_game(&self) {
        lock(&self.0.shared.recent).clear();
    }

    /// Settles a conflict: this side becomes the latest save, and the others are kept.
    ///
    /// # Errors
    ///
    /// [`Changed`](crate::StoreErrorKind::Changed) if the side's file has changed
    /// since [`conflicts`](Self::conflicts) gave it.
    pub fn resolve(&self, side: &Side) -> Result<SlotWritten, StoreError> {
        self.wait("resolve", self.0.resolve(side))
    }

    /// Copies a sound slot, so that the copy shows the same time and metadata.
    ///
    /// What `to` held is backed up or kept, as by [`write`](Self::write).
    ///
    /// # Errors
    ///
    /// [`Missing`](crate::StoreErrorKind::Missing) if `from` has no file, and
    /// [`AlreadyExists`](crate::StoreErrorKind::AlreadyExists) if both names are one slot.
    pub fn copy(
        &self,
        from: impl AsRef<str>,
        to: impl AsRef<str>,
    ) -> Result<SlotWritten, StoreError> {
        self.wait("copy", self.0.copy(from.as_ref(), to.as_ref()))
    }

    /// Renames a slot with its backup and kept files. No other slot may have the new name, even one
    /// of which only the backup is left.
    ///
    /// This is also the way to change the letter case that a slot is listed with.
    ///
    /// # Errors
    ///
    /// [`Missing`](crate::StoreErrorKind::Missing) if there is no slot `from`, and
    /// [`AlreadyExists`](crate::StoreErrorKind::AlreadyExists) if `to` is taken.
    pub fn rename(&self, from: impl AsRef<str>, to: impl AsRef<str>) -> Result<(), StoreError> {
        self.wait("rename", self.0.rename(from.as_ref(), to.as_ref()))
    }

    /// Deletes a slot and its backup, and tells whether the slot existed. Its kept files stay.
    ///
    /// A save to that slot that was asked for earlier, through these slots or a clone, fails with
    /// [`Deleted`](crate::StoreErrorKind::Deleted) if it has not been written yet.
    pub fn delete(&self, name: impl AsRef<str>) -> Result<bool, StoreError> {
        self.wait("delete", self.0.delete(name.as_ref()))
    }

    /// Deletes every copy of a playthrough, in all slots, backups and kept files.
    ///
    /// From then on no save of it is written or read, even if a sync brings a file back.
    pub fn delete_playthrough(&self, id: PlaythroughId) -> Result<(), StoreError> {
        self.wait("delete_playthrough", self.0.delete_playthrough(id))
    }

    /// Deletes every slot, backup and kept file. Profiles and options stay.
    pub fn delete_all(&self) -> Result<(), StoreError> {
        self.wait("delete_all", self.0.delete_all())
    }

    /// Deletes all that a [profile](Self::profile) holds, its options included.
    pub fn delete_profile(&self, name: impl AsRef<str>) -> Result<(), StoreError> {
        self.wait("delete_profile", self.0.delete_profile(name.as_ref()))
    }

    /// Sets a copy of a slot aside now, and only once however often this is called. A write does so
    /// by itself where it has to; this is for a save that the game has its own reason to doubt.
    ///
    /// If the slot is damaged or missing, its backup is kept. Gives `None` if there is neither.
    pub fn keep(
        &self,
        name: impl AsRef<str>,
        reason: KeepReason,
    ) -> Result<Option<KeptFile>, StoreError> {
        self.wait("keep", self.0.keep(name.as_ref(), reason))
    }

    /// Deletes a file that was set aside.
    pub fn delete_kept(&self, file: &KeptFile) -> Result<(), StoreError> {
        self.wait("delete_kept", self.0.delete_kept(file))
    }

    /// Puts a kept file back into its slot as the latest save, if this build can read it. What the
    /// slot holds is kept.
    ///
    /// # Errors
    ///
    /// [`Missing`](crate::StoreErrorKind::Missing) if the file has gone.
    pub fn restore_kept(&self, file: &KeptFile) -> Result<SlotWritten, StoreError> {
        self.wait("restore_kept", self.0.restore_kept(file))
    }

    /// Puts the backup into its slot as the latest save, if it is sound. What the slot holds is kept.
    ///
    /// # Errors
    ///
    /// [`Missing`](crate::StoreErrorKind::Missing) if the slot has no backup.
    pub fn restore_backup(&self, name: impl AsRef<str>) -> Result<SlotWritten, StoreError> {
        self.wait("restore_backup", self.0.restore_backup(name.as_ref()))
    }

    /// Encrypts every file with the present key, backups, kept files, profiles and options included.
    ///
    /// It returns what is wrong with each file that it had to leave. Once there is none, older keys
    /// are no longer needed here. It can be stopped at any point and called again.
    #[cfg(feature = "encryption")]
    ///
    /// # Errors
    ///
    /// [`Missing`](crate::StoreErrorKind::Missing) if these slots have no key.
    pub fn reencrypt(&self) -> Result<Vec<StoreError>, StoreError> {
        self.wait("reencrypt", self.0.reencrypt())
    }
}
