//! Putting the interactives into a slot, beside whatever else its save holds.

use std::{fmt::Debug, hash::Hash};

use pulse_format::SaveGame;
use pulse_store::{AsyncSlots, Condition, Playthrough, SlotWritten, StoreErrorKind};

use crate::history::History;
use crate::slot::{data_error, snapshot_in};
use crate::{InteractiveSaveError, Runtime, Snapshot, in_save};

/// How often a save starts over because someone else wrote the slot meanwhile.
const RETRIES: usize = 8;

/// What a write has to know of a runtime, apart from its actors.
pub(crate) struct Writer {
    playthrough: Playthrough,
    /// Whether the runtime lacks what an earlier one knew, and the slot still does.
    is_partial: bool,
    is_new: bool,
    is_saved_by_a_manager: bool,
}

impl Writer {
    pub(crate) fn of<N: Copy + Eq + Hash + Debug>(runtime: &Runtime<N>) -> Self {
        Self {
            playthrough: runtime.playthrough.clone(),
            is_partial: matches!(runtime.history, History::Partial { .. }),
            is_new: matches!(runtime.history, History::New),
            is_saved_by_a_manager: runtime.records.is_in_use(),
        }
    }

    /// `snapshot` gives what to write. It gets the slot's own, if that has to fill the runtime's gaps.
    pub(crate) async fn write(
        &self,
        slots: &AsyncSlots,
        slot: &str,
        mut snapshot: impl FnMut(Option<Snapshot>) -> Snapshot,
    ) -> Result<SlotWritten, InteractiveSaveError> {
        let mut retries = 0..RETRIES;
        loop {
            match self.try_to_write(slots, slot, &mut snapshot).await {
                Err(InteractiveSaveError::Store(error))
                    if error.kind() == StoreErrorKind::Changed && retries.next().is_some() => {}
                result => return result,
            }
        }
    }

    async fn try_to_write(
        &self,
        slots: &AsyncSlots,
        slot: &str,
        snapshot: impl FnOnce(Option<Snapshot>) -> Snapshot,
    ) -> Result<SlotWritten, InteractiveSaveError> {
        let found = match slots.read_or_recover(slot).await {
            Err(error)
                if matches!(error.kind(), StoreErrorKind::Damaged | StoreErrorKind::Foreign) =>
            {
                Err(error)
            }
            result => Ok(result?),
        };
        let (mut game, condition) = match &found {
            // Of a slot that is lost, the backup is the best that is left of the other data.
            Ok(Some(read)) => (
                read.game().clone(),
                read.revision().map_or(Condition::Always, Condition::Unchanged),
            ),
            Ok(None) => (SaveGame::new(), Condition::Absent),
            Err(_) => (SaveGame::new(), Condition::Always),
        };
        // What this build cannot read, it must not replace.
        let saved = snapshot_in(&game, slot)?;
        self.playthrough.catch_up(&game);
        // In these cases the new save holds all the progress of the old one.
        if saved.is_none() || self.is_partial || self.is_saved_by_a_manager {
            self.playthrough.adopt(&game);
        }
        game.metadata_mut().lineage = None;
        self.playthrough.claim(&mut game);
        // A manager holds the entries of its actors that are away, so their absence here says nothing.
        let is_whole_game = !self.is_new && !self.is_saved_by_a_manager;
        let snapshot = snapshot(saved.filter(|_| self.is_partial));
        in_save::write(&mut game, snapshot, is_whole_game, !self.is_new)
            .map_err(|cause| data_error(slot, cause))?;
        Ok(slots.write_if(slot, &game, condition).await?)
    }
}
