//! The worker's half of a save: merging, compressing and writing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use pulse_format::Records;
use pulse_report::{ObjectCount, Phase, Problem, ProblemKind, ReportBuilder};

use crate::clock::Stopwatch;
use crate::error::contain;
use crate::memory::{Layer, flatten};
use crate::{SaveError, SaveErrorKind, SaveGame, Slots};

#[derive(Clone, Debug)]
pub(crate) enum Destination {
    Memory,
    Slot(String),
    Autosave { prefix: String, keep: usize },
}

/// The point of no return. Either an abort or the write gets through, never both.
#[derive(Clone, Default)]
pub(crate) struct Gate(Arc<AtomicBool>);

impl Gate {
    pub(crate) fn pass(&self) -> bool {
        !self.0.swap(true, Ordering::AcqRel)
    }

    pub(crate) fn is_passed(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

pub(crate) struct Writing {
    /// The save but for its objects, which are those of `layers`.
    pub(crate) game: SaveGame,
    pub(crate) layers: Vec<Layer>,
    /// How many of those were read from the world for this save.
    pub(crate) captured: u64,
    pub(crate) destination: Destination,
    pub(crate) slots: Option<Slots>,
    pub(crate) gate: Gate,
    pub(crate) second_thread: bool,
    pub(crate) watch: Stopwatch,
    pub(crate) report: ReportBuilder,
}

pub(crate) struct Written {
    /// The layers as one, which holds even if the write failed.
    pub(crate) records: Arc<Records>,
    pub(crate) result: Result<SaveGame, SaveError>,
    pub(crate) report: ReportBuilder,
}

impl Writing {
    pub(crate) fn run(mut self) -> Result<Written, SaveError> {
        self.watch.lap();
        let records = flatten(&std::mem::take(&mut self.layers))?;
        self.game.set_objects(records.clone());
        let carried = (records.len() as u64).saturating_sub(self.captured);
        self.report.add_objects(ObjectCount::Carried, carried);
        add_sizes(&self.game, &mut self.report);
        let result = contain(|| self.write()).map(|()| self.game);
        Ok(Written { records, result, report: self.report })
    }

    fn write(&mut self) -> Result<(), SaveError> {
        let (slots, name) = match (&self.destination, &self.slots) {
            (Destination::Slot(name), Some(slots)) => (slots, name.clone()),
            (Destination::Autosave { prefix, keep }, Some(slots)) => {
                (slots, slots.next_autosave(prefix, *keep)?.as_str().to_owned())
            }
            _ => return Ok(()),
        };
        self.report.slot(&name);
        let prepared = slots.prepare_on(&name, &self.game, self.second_thread)?;
        self.report.add_time(Phase::Compress, self.watch.lap()).file_size(prepared.size());
        if !self.gate.pass() {
            return Err(SaveError::new(SaveErrorKind::Aborted, "the save was aborted"));
        }
        let saved = slots.commit(prepared);
        self.report.add_time(Phase::Write, self.watch.lap());
        if let Some(kept) = saved?.kept() {
            let message = format!("what the slot held was set aside as {:?}", kept.file_name());
            self.report.add_problem(Problem::new(ProblemKind::SetAside, message));
        }
        Ok(())
    }
}

/// Puts the number and size of each class's payloads in the report.
pub(crate) fn add_sizes(game: &SaveGame, report: &mut ReportBuilder) {
    for column in game.objects().columns() {
        let (count, bytes) = (column.rows().len() as u64, column.byte_len() as u64);
        report.add_class(column.layout().class().as_str(), count, bytes, Duration::ZERO);
    }
    for value in game.keys().filter_map(|key| game.payload(key)) {
        let bytes = value.bytes().len() as u64;
        report.add_class(value.layout().class().as_str(), 1, bytes, Duration::ZERO);
    }
}
