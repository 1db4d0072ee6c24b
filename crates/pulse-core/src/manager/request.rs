//! What to save or load, and what comes of it.

use std::sync::Arc;

use pulse_format::{Metadata, SaveGame, SaveId};
use pulse_report::{Operation, Phase, Report};
use pulse_store::{Conflict, Deletions, StoreError};

use super::checkpoints::CheckpointRef;
use super::moment::Moment;
use crate::base::{SaveError, SaveErrorKind};
use crate::pipeline::{Destination, Notices, OutgoingValue, WantedValue};
use crate::records::Checkpoint;
use crate::rules::Pass;

/// A save to [`start`](crate::SaveManager::start) or [`run`](crate::SaveManager::run).
///
/// ```
/// use pulse_core::{Metadata, Save};
///
/// let mut metadata = Metadata::default();
/// metadata.label = Some("The mill".into());
/// let request = Save::autosave("Auto", 3).with_metadata(metadata);
/// ```
#[derive(Clone, Debug)]
#[must_use = "a request does nothing until it is started or run"]
pub struct Save {
    pub(super) destination: Destination,
    pub(super) metadata: Box<Metadata>,
    pub(super) nested: Vec<(String, SaveGame)>,
    pub(super) only: Option<SaveId>,
    pub(super) is_quiet: bool,
    pub(super) is_gradual: bool,
    pub(super) moment: Option<Arc<Moment>>,
    pub(super) checkpoint: Option<Checkpoint>,
    pub(super) asked_after: Option<Deletions>,
    pub(super) value: Option<OutgoingValue>,
}

impl Save {
    /// To the slot with this name.
    pub fn slot(name: impl AsRef<str>) -> Self {
        Self::to(Destination::Slot(name.as_ref().to_owned()))
    }

    /// To the next slot of a ring that keeps the last `keep` saves under names that start with
    /// `prefix`.
    pub fn autosave(prefix: &str, keep: usize) -> Self {
        Self::to(Destination::Autosave { prefix: prefix.to_owned(), keep })
    }

    /// To no slot. The result is [`Finished::into_game`].
    pub fn memory() -> Self {
        Self::to(Destination::Memory)
    }

    /// To the manager's ring of [checkpoints](crate::SaveManager::checkpoints), in place of those that
    /// are ahead of the current one. The result is [`Finished::checkpoint`].
    pub fn checkpoint() -> Self {
        Self::to(Destination::Checkpoint)
    }

    fn to(destination: Destination) -> Self {
        Self {
            destination,
            metadata: Box::default(),
            nested: Vec::new(),
            only: None,
            is_quiet: false,
            is_gradual: false,
            moment: None,
            checkpoint: None,
            asked_after: None,
            value: None,
        }
    }

    pub(super) fn reads_the_world(&self) -> bool {
        self.moment.is_none() && self.checkpoint.is_none()
    }

    /// Sets what a menu shows of it.
    pub fn with_metadata(self, metadata: Metadata) -> Self {
        Self { metadata: Box::new(metadata), ..self }
    }

    /// Puts another save, such as a second manager's, into the same file. Later saves carry it along
    /// until they bring another under that key.
    pub fn with_nested(mut self, key: &str, game: SaveGame) -> Self {
        self.nested.push((key.to_owned(), game));
        self
    }

    /// Makes a save that holds only this object and its inner ones, whatever the collectors say.
    /// [`Load::latest`] passes over it.
    pub fn only(self, object: SaveId) -> Self {
        Self { only: Some(object), ..self }
    }

    /// Lets it hold the world of a later tick, so that no tick takes long: as an autosave may.
    ///
    /// In a world that tracks changes, the manager first captures objects within the frame budget.
    /// The save then reads only what has changed since, in one tick, and so is still of one instant.
    /// That tick comes at once if another request is made, and the save is refused if saving has been
    /// blocked by then.
    pub fn gradually(self) -> Self {
        Self { is_gradual: true, ..self }
    }

    /// Saves a checkpoint, and not the world as it is. Unless it is given metadata, the save has that
    /// of the checkpoint.
    pub fn of_checkpoint(self, checkpoint: Checkpoint) -> Self {
        Self { checkpoint: Some(checkpoint), ..self }
    }

    /// Has its report neither logged nor stored, for a save that is made again and again in the
    /// background. The problems that wait for the next save go on waiting.
    pub fn quietly(self) -> Self {
        Self { is_quiet: true, ..self }
    }
}

/// A load to [`start`](crate::SaveManager::start) or [`run`](crate::SaveManager::run).
///
/// ```
/// use pulse_core::Load;
///
/// let continue_button = Load::latest();
/// ```
#[derive(Clone, Debug)]
#[must_use = "a request does nothing until it is started or run"]
pub struct Load {
    pub(super) origin: Origin,
    pub(super) pass: Pass,
    pub(super) recover: bool,
    pub(super) value: Option<WantedValue>,
    pub(super) only: Option<SaveId>,
}

/// Where a load comes from.
#[derive(Clone, Debug)]
pub(super) enum Origin {
    Game(Box<SaveGame>),
    Slot(String),
    Latest,
    Checkpoint(CheckpointRef),
}

impl Load {
    /// From the slot with this name. If that is damaged or gone, its backup is loaded, and the report
    /// has a problem of the kind [`Recovered`](crate::ProblemKind::Recovered).
    pub fn slot(name: impl AsRef<str>) -> Self {
        Self::of(Origin::Slot(name.as_ref().to_owned()))
    }

    /// Continue: from the newest sound save among all slots and backups. [`Finished::passed_over`]
    /// says what is wrong with the files that may be newer.
    ///
    /// A save that holds only plain data is not taken: one that has values, but no object and none
    /// of this manager's static models.
    pub fn latest() -> Self {
        Self::of(Origin::Latest)
    }

    /// From a save in memory.
    pub fn game(game: SaveGame) -> Self {
        Self::of(Origin::Game(Box::new(game)))
    }

    /// A rewind to one of the manager's [checkpoints](crate::SaveManager::checkpoints). It gives what a
    /// load of that would, but touches only the objects that differ from it, and the static models.
    pub fn checkpoint(checkpoint: Checkpoint) -> Self {
        Self::of(Origin::Checkpoint(CheckpointRef::At(checkpoint)))
    }

    /// A rewind to the checkpoint that is this many before the current one. With 0 it is "retry from
    /// here". If there is no such checkpoint, the error's kind is [`NoSave`](SaveErrorKind::NoSave).
    pub fn back(steps: usize) -> Self {
        Self::of(Origin::Checkpoint(CheckpointRef::Back(steps)))
    }

    /// The same for the checkpoints after the current one, which a rewind has left ahead.
    pub fn forward(steps: usize) -> Self {
        Self::of(Origin::Checkpoint(CheckpointRef::Forward(steps)))
    }

    /// A load of nothing. It forgets every model and record, resets the static models, despawns
    /// what was spawned in play, and rebuilds the levels that were played. A placed object that
    /// nothing can rebuild stays as it is, and is reported as [`NotReset`](crate::ProblemKind).
    pub fn new_game() -> Self {
        Self { pass: Pass::NewGame, ..Self::game(SaveGame::new()) }
    }

    fn of(origin: Origin) -> Self {
        Self { origin, pass: Pass::Load, recover: false, value: None, only: None }
    }

    pub(super) fn is_rewind(&self) -> bool {
        matches!(self.origin, Origin::Checkpoint(_))
    }

    /// Falls back to an older save even under [`strict_loads`](crate::ManagerBuilder::strict_loads).
    pub fn or_recover(self) -> Self {
        Self { recover: true, ..self }
    }

    /// Leaves alone the objects and static models that the save has no record of.
    pub fn merge(self) -> Self {
        Self { pass: Pass::Merge, ..self }
    }

    /// Loads only this object and its inner ones, whatever the collectors say.
    pub fn only(self, object: SaveId) -> Self {
        Self { only: Some(object), ..self.merge() }
    }
}

/// A [`Save`] or a [`Load`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Request {
    /// A save.
    Save(Save),
    /// A load.
    Load(Load),
}

impl Request {
    pub(crate) fn operation(&self) -> Operation {
        match self {
            Self::Save(Save { destination: Destination::Checkpoint, .. }) => Operation::Checkpoint,
            Self::Save(_) => Operation::Save,
            Self::Load(Load { origin: Origin::Checkpoint(_), .. }) => Operation::Rewind,
            Self::Load(load) if load.pass == Pass::NewGame => Operation::NewGame,
            Self::Load(_) => Operation::Load,
        }
    }

    /// The slot, if the request names one.
    pub(super) fn slot(&self) -> Option<&str> {
        match self {
            Self::Save(Save { destination: Destination::Slot(name), .. })
            | Self::Load(Load { origin: Origin::Slot(name), .. }) => Some(name),
            _ => None,
        }
    }

    /// Has a save of the whole game hold this moment, unless it has an earlier one.
    pub(super) fn use_moment(&mut self, moment: &Arc<Moment>) {
        if let Self::Save(Save { only: None, checkpoint: None, moment: own @ None, .. }) = self {
            *own = Some(moment.clone());
        }
    }

    pub(super) fn needs_slots(&self) -> bool {
        match self {
            Self::Save(save) => save.destination.is_slot(),
            Self::Load(load) => matches!(load.origin, Origin::Slot(_) | Origin::Latest),
        }
    }
}

impl From<Save> for Request {
    fn from(save: Save) -> Self {
        Self::Save(save)
    }
}

impl From<Load> for Request {
    fn from(load: Load) -> Self {
        Self::Load(load)
    }
}

/// Stands for one request to one manager.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(pub(super) u64);

/// How far the running operation has got.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// Its ticket.
    pub ticket: Ticket,
    /// What it is.
    pub operation: Operation,
    /// What it is doing now.
    pub phase: Phase,
    /// From 0 to 1, for a progress bar. It never goes back.
    pub fraction: f32,
}

/// An operation that has ended, well or not.
#[derive(Debug)]
#[must_use = "it may have failed"]
pub struct Finished {
    pub(super) ticket: Option<Ticket>,
    pub(super) report: Report,
    pub(super) result: Result<Option<SaveGame>, SaveError>,
    pub(super) notices: Notices,
    pub(super) checkpoint: Option<Checkpoint>,
}

impl Finished {
    /// The ticket of its request. An [`Arrival`](Operation::Arrival) has none.
    pub fn ticket(&self) -> Option<Ticket> {
        self.ticket
    }

    /// Its report.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Why it failed or was aborted.
    pub fn error(&self) -> Option<&SaveError> {
        self.result.as_ref().err()
    }

    /// The save that was made or loaded, with its metadata and nested saves.
    pub fn game(&self) -> Option<&SaveGame> {
        self.result.as_ref().ok()?.as_ref()
    }

    /// The checkpoint that was made, or gone to. Neither has a [`game`](Self::game).
    pub fn checkpoint(&self) -> Option<Checkpoint> {
        self.checkpoint
    }

    /// What is wrong with each file that may be newer than the one that was loaded. Tell the player,
    /// who may have lost some progress.
    pub fn passed_over(&self) -> &[StoreError] {
        &self.notices.passed_over
    }

    /// Where two devices have both played on, as the slots were at this save or load.
    pub fn conflicts(&self) -> &[Conflict] {
        &self.notices.conflicts
    }

    /// The report, or the error, which holds it too.
    pub fn into_result(self) -> Result<Report, SaveError> {
        self.result.map(|_| self.report)
    }

    /// The save that was made or loaded, or the error.
    pub fn into_game(self) -> Result<SaveGame, SaveError> {
        let message = "only a save or a load gives a game; for that of a checkpoint, run \
                       `Save::memory().of_checkpoint(…)`";
        self.result?.ok_or_else(|| SaveError::new(SaveErrorKind::NoSave, message))
    }
}
