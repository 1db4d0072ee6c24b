//! The two calls: all interactives into a slot, and back.

use pulse_format::{DataError, SaveGame};
use pulse_store::{
    Condition, Playthrough, SlotRead, SlotWritten, Slots, StoreError, StoreErrorKind,
};
use pulse_text::Escaped;

use crate::{Mova, Restored, Snapshot, Stage, history::History, in_save};

/// The slot that is used when a call is given `None`.
pub const DEFAULT_SLOT: &str = "InteractiveSave";

/// How often a save starts over because someone else wrote the slot meanwhile.
const RETRIES: usize = 8;

/// Why interactives could not be saved or loaded. The world is as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InteractiveSaveError {
    /// The slot could not be read or written.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The slot's interactives are in a form that this build does not know, such as a later one.
    #[error("cannot use the interactives in slot {slot:?}, which is left as it is: {cause}")]
    #[non_exhaustive]
    Data {
        /// The slot's name.
        slot: String,
        /// What does not fit.
        cause: Box<DataError>,
    },
}

/// Saves every interactive, and returns once the save is on the disk.
///
/// `slot` is a name, or `None` for [`DEFAULT_SLOT`]. Whatever else the slot's save holds stays in
/// it, and a manager that loads the slot finds the interactives as they are now. A file that is
/// damaged or is not a save is set aside, and [`SlotWritten::kept`] says where.
///
/// ```
/// use mova_interact::{InteractiveSaveError, Slots, Stage, save_interactive_game};
///
/// fn checkpoint(stage: &mut impl Stage, slots: &Slots) -> Result<u64, InteractiveSaveError> {
///     Ok(save_interactive_game(stage, slots, "Checkpoint")?.size())
/// }
/// ```
///
/// # Errors
///
/// If the slot cannot be written, or holds a save from a later build, which is never overwritten.
pub fn save_interactive_game<'a>(
    stage: &mut impl Stage,
    slots: &Slots,
    slot: impl Into<Option<&'a str>>,
) -> Result<SlotWritten, InteractiveSaveError> {
    let slot = slot.into().unwrap_or(DEFAULT_SLOT);
    let mut retries = 0..RETRIES;
    loop {
        match add_to_slot(stage, slots, slot) {
            Err(InteractiveSaveError::Store(error))
                if error.kind() == StoreErrorKind::Changed && retries.next().is_some() => {}
            result => return result,
        }
    }
}

fn add_to_slot(
    stage: &mut impl Stage,
    slots: &Slots,
    slot: &str,
) -> Result<SlotWritten, InteractiveSaveError> {
    let found = match slots.read_or_recover(slot) {
        Err(error) if matches!(error.kind(), StoreErrorKind::Damaged | StoreErrorKind::Foreign) => {
            Err(error)
        }
        result => Ok(result?),
    };
    let (mut game, condition) = match &found {
        // Of a slot that is lost, the backup is the best that is left of the other data.
        Ok(Some(read)) => {
            (read.game().clone(), read.revision().map_or(Condition::Always, Condition::Unchanged))
        }
        Ok(None) => (SaveGame::new(), Condition::Absent),
        Err(_) => (SaveGame::new(), Condition::Always),
    };
    // What this build cannot read, it must not replace.
    let saved = snapshot_in(&game, slot)?;
    let runtime = stage.runtime_mut();
    let is_partial = matches!(runtime.history, History::Partial { .. });
    runtime.playthrough.catch_up(&game);
    // In these cases the new save holds all the progress of the old one.
    if saved.is_none() || is_partial || runtime.records.is_in_use() {
        runtime.playthrough.adopt(&game);
    }
    if let Some(saved) = saved.filter(|_| is_partial) {
        runtime.inherit(saved);
    }
    game.metadata_mut().lineage = None;
    runtime.playthrough.claim(&mut game);
    // A manager holds the entries of its actors that are away, so their absence here says nothing.
    let is_whole_game = !matches!(runtime.history, History::New) && !runtime.records.is_in_use();
    in_save::write(&mut game, stage.snapshot(), is_whole_game)
        .map_err(|cause| data_error(slot, cause))?;
    Ok(slots.write_if(slot, &game, condition)?)
}

/// Loads every interactive, or answers `None` if there is no save: the slot is missing, is another
/// program's file, or holds no interactives.
///
/// `slot` is a name, or `None` for [`DEFAULT_SLOT`]. Actors that begin play later get their state
/// then. If the slot is damaged or gone, its backup is loaded, and [`Restored::recovered_from`] says
/// so.
///
/// # Errors
///
/// If the slot is too new or cannot be read just now, or is damaged and has no sound backup.
pub fn load_interactive_game<'a>(
    stage: &mut impl Stage,
    slots: &Slots,
    slot: impl Into<Option<&'a str>>,
) -> Result<Option<Restored>, InteractiveSaveError> {
    let slot = slot.into().unwrap_or(DEFAULT_SLOT);
    restore(stage, read_own(slots, slot), slot)
}

/// [`load_interactive_game`], which also takes the backup if another program's file is in the slot.
///
/// # Errors
///
/// As [`load_interactive_game`].
pub fn recover_interactive_game<'a>(
    stage: &mut impl Stage,
    slots: &Slots,
    slot: impl Into<Option<&'a str>>,
) -> Result<Option<Restored>, InteractiveSaveError> {
    let slot = slot.into().unwrap_or(DEFAULT_SLOT);
    restore(stage, unless_foreign(slots.read_or_recover(slot)), slot)
}

impl Snapshot {
    /// What [`load_interactive_game`] would restore. It needs no world, so a menu can use it to
    /// decide whether to offer Continue.
    ///
    /// # Errors
    ///
    /// As [`load_interactive_game`].
    pub fn read<'a>(
        slots: &Slots,
        slot: impl Into<Option<&'a str>>,
    ) -> Result<Option<Self>, InteractiveSaveError> {
        let slot = slot.into().unwrap_or(DEFAULT_SLOT);
        read_own(slots, slot)?.map_or(Ok(None), |read| snapshot_in(read.game(), slot))
    }
}

/// The best that is left of a slot, unless another program has put its file there.
fn read_own(slots: &Slots, slot: &str) -> Result<Option<SlotRead>, StoreError> {
    let is_own = |read: &SlotRead| {
        read.recovered_from().is_none_or(|error| error.kind() != StoreErrorKind::Foreign)
    };
    Ok(unless_foreign(slots.read_or_recover(slot))?.filter(is_own))
}

fn unless_foreign<T>(read: Result<Option<T>, StoreError>) -> Result<Option<T>, StoreError> {
    read.or_else(
        |error| if error.kind() == StoreErrorKind::Foreign { Ok(None) } else { Err(error) },
    )
}

fn snapshot_in(game: &SaveGame, slot: &str) -> Result<Option<Snapshot>, InteractiveSaveError> {
    in_save::read(game).map_err(|cause| data_error(slot, cause))
}

fn data_error(slot: &str, cause: DataError) -> InteractiveSaveError {
    InteractiveSaveError::Data { slot: slot.to_owned(), cause: Box::new(cause) }
}

fn restore(
    stage: &mut impl Stage,
    read: Result<Option<SlotRead>, StoreError>,
    slot: &str,
) -> Result<Option<Restored>, InteractiveSaveError> {
    stage.runtime_mut().saves_itself = true;
    let Some(read) = read? else { return Ok(None) };
    let Some(snapshot) = snapshot_in(read.game(), slot)? else { return Ok(None) };
    if let Some(problem) = read.recovered_from() {
        tracing::warn!("LoadInteractiveGame: using the backup: {problem}");
    }
    let mut report = stage.restore(snapshot);
    report.recovered_from = read.recovered_from().map(StoreError::kind);
    stage.runtime_mut().playthrough = Playthrough::after_loading(read.game());

    let (restored, total) = (report.restored(), report.total());
    tracing::info!(
        "LoadInteractiveGame: restored {restored}/{total} actor(s) from '{}'",
        Escaped(slot)
    );
    Ok(Some(report))
}
