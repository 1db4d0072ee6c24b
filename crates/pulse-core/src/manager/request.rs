//! What to save or load, and what comes of it.

use std::sync::Arc;

use pulse_format::{Metadata, SaveGame, SaveId};
use pulse_report::{Operation, Phase, Report};
use pulse_store::{Conflict, Deletions, StoreError};

use super::moment::Moment;
use crate::base::{SaveError, SaveErrorKind};
use crate::pipeline::{Destination, Notices, OutgoingValue, Source, WantedValue};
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
pub struct Save {
    pub(super) destination: Destination,
    pub(super) metadata: Box<Metadata>,
    pub(super) nested: Vec<(String, SaveGame)>,
    pub(super) only: Option<SaveId>,
    pub(super) is_quiet: bool,
    pub(super) moment: Option<Arc<Moment>>,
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

    fn to(destination: Destination) -> Self {
        Self {
            destination,
            metadata: Box::default(),
            nested: Vec::new(),
            only: None,
            is_quiet: false,
            moment: None,
            asked_after: None,
            value: None,
        }
    }

    /// Sets what a menu shows of it.
    #[must_use]
    pub fn with_metadata(self, metadata: Metadata) -> Self {
        Self { metadata: Box::new(metadata), ..self }
    }

    /// Puts another save, such as a second manager's, into the same file. Later saves carry it along
    /// until they bring another under that key.
    #[must_use]
    pub fn with_nested(mut self, key: &str, game: SaveGame) -> Self {
        self.nested.push((key.to_owned(), game));
        self
    }

    /// Makes a save that holds only this object and its inner ones, whatever the collectors say.
    /// [`Load::latest`] passes over it.
    #[must_use]
    pub fn only(self, object: SaveId) -> Self {
        Self { only: Some(object), ..self }
    }

    /// Has its report neither logged nor stored, for a save that is made again and again in the
    /// background. The problems that wait for the next save go on waiting.
    #[must_use]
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
pub struct Load {
    pub(super) source: Source,
    pub(super) pass: Pass,
    pub(super) recover: bool,
    pub(super) value: Option<WantedValue>,
    pub(super) only: Option<SaveId>,
}

impl Load {
    /// From the slot with this name. If that is damaged or gone, its backup is loaded, and the report
    /// has a problem of the kind [`Recovered`](crate::ProblemKind::Recovered).
    pub fn slot(name: impl AsRef<str>) -> Self {
        Self::of(Source::Slot(name.as_ref().to_owned()))
    }

    /// Continue: from the newest sound save among all slots and backups. [`Finished::passed_over`]
    /// says what is wrong with the files that may be newer.
    ///
    /// A save that holds only plain data is not taken: one that has values, but no object and none
    /// of this manager's static models.
    pub fn latest() -> Self {
        Self::of(Source::Latest)
    }

    /// From a save in memory.
    pub fn game(game: SaveGame) -> Self {
        Self::of(Source::Game(Box::new(game)))
    }

    /// A load of nothing. It forgets every model and record, resets the static models, despawns
    /// what was spawned in play, and rebuilds the levels that were played. A placed object that
    /// nothing can rebuild stays as it is, and is reported as [`NotReset`](crate::ProblemKind).
    pub fn new_game() -> Self {
        Self { pass: Pass::NewGame, ..Self::game(SaveGame::new()) }
    }

    fn of(source: Source) -> Self {
        Self { source, pass: Pass::Load, recover: false, value: None, only: None }
    }

    /// Falls back to an older save even under [`strict_loads`](crate::ManagerBuilder::strict_loads).
    #[must_use]
    pub fn or_recover(self) -> Self {
        Self { recover: true, ..self }
    }

    /// Leaves alone the objects and static models that the save has no record of.
    #[must_use]
    pub fn merge(self) -> Self {
        Self { pass: Pass::Merge, ..self }
    }

    /// Loads only this object and its inner ones, whatever the collectors say.
    #[must_use]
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
    pub(super) fn operation(&self) -> Operation {
        match self {
            Self::Save(_) => Operation::Save,
            Self::Load(load) if load.pass == Pass::NewGame => Operation::NewGame,
            Self::Load(_) => Operation::Load,
        }
    }

    /// The slot, if the request names one.
    pub(super) fn slot(&self) -> Option<&str> {
        match self {
            Self::Save(Save { destination: Destination::Slot(name), .. })
            | Self::Load(Load { source: Source::Slot(name), .. }) => Some(name),
            _ => None,
        }
    }

    /// Has a save of the whole game hold this moment, unless it has an earlier one.
    pub(super) fn use_moment(&mut self, moment: &Arc<Moment>) {
        if let Self::Save(Save { only: None, moment: own @ None, .. }) = self {
            *own = Some(moment.clone());
        }
    }

    pub(super) fn needs_slots(&self) -> bool {
        !matches!(
            self,
            Self::Save(Save { destination: Destination::Memory, .. })
                | Self::Load(Load { source: Source::Game(_), .. })
        )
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
        self.result?.ok_or_else(|| SaveError::new(SaveErrorKind::NoSave, "an arrival has no save"))
    }
}
