//! The two calls: all interactives into a slot, and back.

use pulse_format::{DataError, SaveGame};
use pulse_store::{
    AsyncSlots, Background, Playthrough, SlotRead, SlotWritten, Slots, StoreError, StoreErrorKind,
};
use pulse_text::Escaped;

use crate::{Mova, Restored, Snapshot, Stage, in_save, writer::Writer};

/// The slot that is used when a call is given `None`.
pub const DEFAULT_SLOT: &str = "InteractiveSave";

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
    let writer = Writer::of(stage.runtime_mut());
    let write = writer.write(slots.nonblocking(), slot, |earlier| {
        if let Some(earlier) = earlier {
            stage.runtime_mut().inherit(earlier);
        }
        stage.snapshot()
    });
    slots.block_on("save_interactive_game", "`start_interactive_save`", write)
}

/// [`save_interactive_game`] in the [background](Slots::in_background), as a browser needs it. The save
/// holds the interactives as they are at this call.
pub fn start_interactive_save<'a>(
    stage: &mut impl Stage,
    slots: &Slots,
    slot: impl Into<Option<&'a str>>,
) -> Background<SlotWritten, InteractiveSaveError> {
    let slot = slot.into().unwrap_or(DEFAULT_SLOT).to_owned();
    let snapshot = stage.snapshot();
    let writer = Writer::of(stage.runtime_mut());
    let forgotten = stage.runtime_mut().forgotten();
    slots.in_background(async move |slots| {
        let complete = |earlier: Option<Snapshot>| match earlier {
            Some(earlier) => snapshot.clone().completed_from(earlier, &forgotten),
            None => snapshot.clone(),
        };
        writer.write(&slots, &slot, complete).await
    })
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
    stage.runtime_mut().saves_itself = true;
    let found =
        slots.block_on("load_interactive_game", START_LOAD, find_own(slots.nonblocking(), slot))?;
    Ok(found.map(|found| found.restore(stage)))
}

const START_LOAD: &str = "`start_interactive_load`";

/// The first half of [`load_interactive_game`], in the [background](Slots::in_background) as a browser
/// needs it. The world changes only when the game [restores](FoundInteractives::restore) the result.
///
/// ```
/// use mova_interact::{Background, FoundInteractives, InteractiveSaveError, Stage};
///
/// fn each_frame(
///     stage: &mut impl Stage,
///     loading: &mut Background<Option<FoundInteractives>, InteractiveSaveError>,
/// ) {
///     match loading.take() {
///         Some(Ok(Some(found))) => println!("{} restored", found.restore(stage).restored()),
///         Some(Ok(None)) => println!("There is no save."),
///         Some(Err(error)) => println!("{error}"),
///         None => {}
///     }
/// }
/// ```
pub fn start_interactive_load<'a>(
    slots: &Slots,
    slot: impl Into<Option<&'a str>>,
) -> Background<Option<FoundInteractives>, InteractiveSaveError> {
    let slot = slot.into().unwrap_or(DEFAULT_SLOT).to_owned();
    slots.in_background(async move |slots| find_own(&slots, &slot).await)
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
    stage.runtime_mut().saves_itself = true;
    let read = slots.nonblocking().read_or_recover(slot);
    let read = unless_foreign(slots.block_on("recover_interactive_game", START_LOAD, read))?;
    Ok(FoundInteractives::in_save(read, slot)?.map(|found| found.restore(stage)))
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
        let found =
            slots.block_on("Snapshot::read", START_LOAD, find_own(slots.nonblocking(), slot))?;
        Ok(found.map(|found| found.snapshot))
    }
}

/// The best that is left of a slot, unless another program has put its file there.
async fn find_own(
    slots: &AsyncSlots,
    slot: &str,
) -> Result<Option<FoundInteractives>, InteractiveSaveError> {
    let is_own = |read: &SlotRead| {
        read.recovered_from().is_none_or(|error| error.kind() != StoreErrorKind::Foreign)
    };
    let read = unless_foreign(slots.read_or_recover(slot).await)?;
    FoundInteractives::in_save(read.filter(is_own), slot)
}

fn unless_foreign<T>(read: Result<Option<T>, StoreError>) -> Result<Option<T>, StoreError> {
    read.or_else(
        |error| if error.kind() == StoreErrorKind::Foreign { Ok(None) } else { Err(error) },
    )
}

pub(crate) fn snapshot_in(
    game: &SaveGame,
    slot: &str,
) -> Result<Option<Snapshot>, InteractiveSaveError> {
    in_save::read(game).map_err(|cause| data_error(slot, cause))
}

pub(crate) fn data_error(slot: &str, cause: DataError) -> InteractiveSaveError {
    InteractiveSaveError::Data { slot: slot.to_owned(), cause: Box::new(cause) }
}

/// The interactives of a save that has been read and checked.
#[derive(Debug)]
pub struct FoundInteractives {
    snapshot: Snapshot,
    read: SlotRead,
}

impl FoundInteractives {
    fn in_save(read: Option<SlotRead>, slot: &str) -> Result<Option<Self>, InteractiveSaveError> {
        let Some(read) = read else { return Ok(None) };
        Ok(snapshot_in(read.game(), slot)?.map(|snapshot| Self { snapshot, read }))
    }

    /// Gives every interactive its saved state. Actors that begin play later get theirs then.
    pub fn restore(self, stage: &mut impl Stage) -> Restored {
        let Self { snapshot, read } = self;
        if let Some(problem) = read.recovered_from() {
            tracing::warn!("LoadInteractiveGame: using the backup: {problem}");
        }
        let mut report = stage.restore(snapshot);
        report.recovered_from = read.recovered_from().map(StoreError::kind);
        let runtime = stage.runtime_mut();
        runtime.saves_itself = true;
        runtime.playthrough = Playthrough::after_loading(read.game());

        let restored = report.restored();
        let total = report.total();
        tracing::info!(
            "LoadInteractiveGame: restored {restored}/{total} actor(s) from '{}'",
            Escaped(read.slot())
        );
        report
    }
}
