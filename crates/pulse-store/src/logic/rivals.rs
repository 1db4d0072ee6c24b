//! Two servers that both hold one player's game.
//!
//! On a disk, a save from a game that is out of date takes the slot, and what was there is kept. A
//! server that has lost its player to another would in that way undo their progress with each autosave.
//! So on a remote storage such a save is refused.

use pulse_format::{Metadata, Seen};

use super::AsyncSlots;
use crate::error::Cause;
use crate::lock;
use crate::name::SlotName;
use crate::stamp::last_seen;
use crate::survey::Survey;

impl AsyncSlots {
    pub(super) fn note_load(&self) {
        if self.storage().is_remote() {
            *lock(&self.shared.seen_at_last_load) = lock(&self.shared.last_seen).clone();
        }
    }

    /// A game that was begun because there was no save has not seen one that has come since.
    pub(super) fn seen_by_new_game(&self, survey: &Survey) -> Seen {
        lock(&self.shared.seen_at_last_load).clone().unwrap_or_else(|| survey.seen())
    }

    /// Fails if another device has saved this game, or to this slot, and the game has not `seen` that.
    pub(super) fn check_not_overtaken(
        &self,
        survey: &Survey,
        name: &SlotName,
        metadata: &Metadata,
        seen: &Seen,
    ) -> Result<(), Cause> {
        if !self.storage().is_remote() {
            return Ok(());
        }
        let Some(own) = &metadata.lineage else { return Ok(()) };
        // Two servers that each find no save each begin a game. Those are rivals too, though they share no
        // playthrough, and with a ring of autosaves no slot.
        let is_first_save_of_all = *seen == Seen::default()
            && survey.usable().all(|file| file.stamp.lineage.playthrough != own.playthrough);
        for file in survey.usable().filter(|file| survey.is_current(file.entry)) {
            let other = &file.stamp.lineage;
            let slot = &file.entry.place.name;
            let is_unseen =
                other.device != own.device && last_seen(seen, other.device) < file.stamp.sequence();
            let is_rival =
                other.playthrough == own.playthrough || slot == name || is_first_save_of_all;
            if is_unseen && is_rival {
                return Err(Cause::Overtaken(slot.to_string()));
            }
        }
        Ok(())
    }
}
