//! The two calls: all interactives into a slot, and back.

use pulse_format::{DataError, SaveGame};
use pulse_store::{Condition, SlotWritten, Slots, StoreError, StoreErrorKind};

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
    // Of a slot that is lost, the backup is the best that is left of the other data.
    let backup = || slots.read_backup(slot).ok().flatten().unwrap_or_default();
    let found = slots.read_with_revision(slot);
    let (mut game, condition) = match found {
        Ok(Some((ref game, ref revision))) => (game.clone(), Condition::Unchanged(revision)),
        Ok(None) => (backup(), Condition::Absent),
        Err(error) if matches!(error.kind(), StoreErrorKind::Damaged | StoreErrorKind::Foreign) => {
            (backup(), Condition::Always)
        }
        Err(error) => return Err(error.into()),
    };
    // What this build cannot read, it must not replace.
    let saved = snapshot_in(&game, slot)?;
    let runtime = stage.runtime_mut();
    if let (Some(saved), History::Partial { .. }) = (saved, &runtime.history) {
        runtime.inherit(saved);
    }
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
/// then.
///
/// # Errors
///
/// If the slot is damaged, too new or unreadable. [`recover_interactive_game`] tries the backup.
pub fn load_interactive_game<'a>(
    stage: &mut impl Stage,
    slots: &Slots,
    slot: impl Into<Option<&'a str>>,
) -> Result<Option<Restored>, InteractiveSaveError> {
    let slot = slot.into().unwrap_or(DEFAULT_SLOT);
    stage.runtime_mut().saves_itself = true;
    Ok(Snapshot::read(slots, slot)?.map(|snapshot| restore(stage, snapshot, slot)))
}

/// [`load_interactive_game`], falling back to the slot's backup if the slot is lost.
///
/// [`Restored::recovered_from`] says whether the backup was used.
///
/// # Errors
///
/// If the slot is too new, or is damaged or unreadable and has no sound backup.
pub fn recover_interactive_game<'a>(
    stage: &mut impl Stage,
    slots: &Slots,
    slot: impl Into<Option<&'a str>>,
) -> Result<Option<Restored>, InteractiveSaveError> {
    let slot = slot.into().unwrap_or(DEFAULT_SLOT);
    stage.runtime_mut().saves_itself = true;
    let Some(loaded) = unless_foreign(slots.read_or_recover(slot))? else { return Ok(None) };
    let Some(snapshot) = snapshot_in(loaded.game(), slot)? else { return Ok(None) };
    let problem = loaded.recovered_from();
    if let Some(problem) = problem {
        tracing::warn!("LoadInteractiveGame: using the backup: {problem}");
    }
    let mut report = restore(stage, snapshot, slot);
    report.recovered_from = problem.map(StoreError::kind);
    Ok(Some(report))
}

impl Snapshot {
    /// What [`load_interactive_game`] would restore. It needs no world, so a menu can use it to
    /// decide whether to offer Continue.
    ///
    /// # Errors
    ///
    /// If the slot is damaged, too new or unreadable.
    pub fn read<'a>(
        slots: &Slots,
        slot: impl Into<Option<&'a str>>,
    ) -> Result<Option<Self>, InteractiveSaveError> {
        let slot = slot.into().unwrap_or(DEFAULT_SLOT);
        unless_foreign(slots.read(slot))?.map_or(Ok(None), |game| snapshot_in(&game, slot))
    }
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

fn restore(stage: &mut impl Stage, snapshot: Snapshot, slot: &str) -> Restored {
    let report = stage.restore(snapshot);
    let (restored, total) = (report.restored(), report.total());
    tracing::info!("LoadInteractiveGame: restored {restored}/{total} actor(s) from '{slot}'");
    report
}
