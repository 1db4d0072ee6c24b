//! The states that one save or load goes through.

use std::sync::Arc;
use std::time::SystemTime;

use pulse_report::{ObjectCount, Operation, Phase, Report, ReportBuilder};
use pulse_store::KeepReason;

use crate::clock::Budget;
use crate::hooks::Pending;
use crate::load::{Apply, Mode, Read, Reading, keep_if_refused};
use crate::memory::Layer;
use crate::save::{Capture, Gate, Selection, Writing, Written};
use crate::state::State;
use crate::worker::Job;
use crate::{Host, Load, Progress, Request, Save, SaveError, SaveGame, Slots, Ticket, Worker};

/// What a step has at hand.
pub(super) struct Means<'a> {
    pub(super) slots: Option<&'a Slots>,
    /// A blocking call has none, and does the worker's part itself.
    pub(super) worker: Option<&'a dyn Worker>,
    /// Whether that part may start a thread to help it.
    pub(super) second_thread: bool,
    pub(super) budget: &'a mut Budget,
}

pub(super) struct Running {
    pub(super) ticket: Ticket,
    pub(super) report: ReportBuilder,
    pub(super) span: tracing::Span,
    /// Shared, so that a step can read it without copying a thumbnail or a nested save.
    request: Arc<Request>,
    stage: Stage,
    replaced_memory: bool,
}

enum Stage {
    New,
    /// `layer` is the place in the memory that is held for the records.
    Capturing {
        capture: Box<Capture>,
        layer: usize,
    },
    /// `layer` is the place up to which the worker merges the memory.
    Writing {
        job: Job<Written>,
        gate: Gate,
        layer: Option<usize>,
    },
    Reading(Job<Read>),
    Applying {
        apply: Box<Apply>,
        game: Box<SaveGame>,
        slot: Option<String>,
    },
    /// The worker's result has been taken.
    Over,
}

type Stepped = Result<Option<SaveGame>, SaveError>;

impl Running {
    pub(super) fn new(ticket: Ticket, request: Request, date: SystemTime) -> Self {
        let operation = request.operation();
        let mut report = Report::builder(operation, date);
        request.slot().map(|slot| report.slot(slot));
        let span = tracing::info_span!("pulse", %operation, slot = request.slot());
        let request = Arc::new(request);
        Self { ticket, report, span, request, stage: Stage::New, replaced_memory: false }
    }

    /// Goes as far as it can. Gives the save once it is done.
    pub(super) fn step<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &mut H::World,
        means: Means<'_>,
    ) -> Stepped {
        let _span = self.span.clone().entered();
        match &*self.request.clone() {
            Request::Save(save) => self.save(save, state, world, means),
            Request::Load(load) => self.load(load, state, world, means),
        }
    }

    fn save<H: Host>(
        &mut self,
        save: &Save,
        state: &mut State<H>,
        world: &mut H::World,
        means: Means<'_>,
    ) -> Stepped {
        let (report, mut watch) = (&mut self.report, state.time.stopwatch());
        match &mut self.stage {
            Stage::New => {
                let selection = match save.only {
                    None => Selection::whole(state, world, report)?,
                    Some(id) => Selection::object(state, id)?,
                };
                report.add_time(Phase::Collect, watch.lap());
                let capture = Box::new(Capture::begin(state, world, selection, report)?);
                if capture.pending().next().is_some() {
                    state.in_capture = capture.ids(state).collect();
                }
                self.stage = Stage::Capturing { capture, layer: state.memory.push(Arc::default()) };
            }
            Stage::Capturing { capture, .. } => capture.poll(state, world, report)?,
            _ => {}
        }
        if matches!(self.stage, Stage::Capturing { .. }) && self.pending().is_none() {
            self.begin_writing(save, state, &means)?;
        }

        let Stage::Writing { job, layer, .. } = &self.stage else { return Ok(None) };
        let (Some(written), layer) = (job.result(means.worker.is_none()), *layer) else {
            return Ok(None);
        };
        self.stage = Stage::Over;
        let Written { records, result, report } = written?;
        layer.into_iter().for_each(|layer| state.memory.collapse(layer, records.clone()));
        self.report = report;
        result.map(Some)
    }

    fn begin_writing<H: Host>(
        &mut self,
        save: &Save,
        state: &mut State<H>,
        means: &Means<'_>,
    ) -> Result<(), SaveError> {
        let Stage::Capturing { capture, layer } = std::mem::replace(&mut self.stage, Stage::New)
        else {
            return Ok(());
        };
        state.in_capture = Default::default();
        let captured = capture.count();
        let mut layers = state.memory.fill(layer, capture.finish(state, &mut self.report)?);
        let with_nested = |game: &mut SaveGame| {
            save.nested.iter().for_each(|(key, nested)| game.insert_nested(key, nested.clone()));
        };
        let mut game = SaveGame::with_limits(state.limits);
        if let Some(id) = save.only {
            layers = vec![Layer::of(Arc::new(state.memory.select(state.memory.family(id))?))];
            with_nested(&mut game);
        } else {
            // A later save that brings none carries these on, and not those of the last load.
            with_nested(&mut state.values);
            game = state.values.clone();
        }
        *game.metadata_mut() = save.metadata.clone();
        self.report.add_objects(ObjectCount::Captured, captured);
        let gate = Gate::default();
        let writing = Writing {
            game,
            layers,
            captured,
            destination: save.destination.clone(),
            slots: means.slots.cloned(),
            gate: gate.clone(),
            second_thread: means.second_thread,
            watch: state.time.stopwatch(),
            report: self.report.clone(),
        };
        let (span, layer) = (self.span.clone(), save.only.is_none().then_some(layer));
        let job = Job::start(means.worker, move || span.in_scope(|| writing.run()));
        self.stage = Stage::Writing { job, gate, layer };
        Ok(())
    }

    fn load<H: Host>(
        &mut self,
        load: &Load,
        state: &mut State<H>,
        world: &mut H::World,
        means: Means<'_>,
    ) -> Stepped {
        if let Stage::New = self.stage {
            let decoder =
                |it: &crate::statics::Static| (it.key.clone(), state.registry.taker(it.class));
            let reading = Reading {
                source: load.source.clone(),
                recover: load.recover,
                only: load.only,
                slots: means.slots.cloned(),
                decoder: state.decoder().with_second_thread(means.second_thread),
                statics: state.statics.iter().map(decoder).collect(),
                limits: state.limits,
                watch: state.time.stopwatch(),
                report: self.report.clone(),
            };
            let span = self.span.clone();
            self.stage = Stage::Reading(Job::start(means.worker, move || {
                Ok(span.in_scope(|| reading.run()))
            }));
        }

        if let Stage::Reading(job) = &self.stage {
            let Some(read) = job.result(means.worker.is_none()) else { return Ok(None) };
            self.stage = Stage::Over;
            let Read { slot, result, report } = read?;
            self.report = report;
            let (report, mut watch) = (&mut self.report, state.time.stopwatch());
            let loaded = result?;
            let game = Box::new(loaded.game.clone());
            let apply =
                Apply::of_load(state, world, loaded, load.mode, load.only.is_some(), report);
            report.add_time(Phase::Spawn, watch.lap());
            if let (Err(error), Some((slots, slot))) = (&apply, means.slots.zip(slot.as_ref())) {
                keep_if_refused(slots, slot, error, report);
            }
            let begun = Stage::Applying { apply: Box::new(apply?), game, slot };
            (self.stage, self.replaced_memory) = (begun, load.mode != Mode::Merge);
            if means.budget.turn() {
                return Ok(None);
            }
        }

        let Stage::Applying { apply, game, slot } = &mut self.stage else { return Ok(None) };
        let done = apply.step(state, world, means.budget, &mut self.report);
        if let (Err(error), Some((slots, slot))) = (&done, means.slots.zip(slot.as_ref())) {
            keep_if_refused(slots, slot, error, &mut self.report);
        }
        let done = done?;
        if let Some((slots, slot)) = means.slots.zip(slot.as_ref())
            && done
            && apply.needs_original()
        {
            // The name has just been read from, so it is valid.
            let _ = slots.keep_before_overwrite(slot, KeepReason::Migrated);
        }
        Ok(done.then(|| SaveGame::clone(game)))
    }

    /// Whether it has just put a whole save, or none, in the place of all that was known.
    pub(super) fn has_replaced_memory(&mut self) -> bool {
        std::mem::take(&mut self.replaced_memory)
    }

    pub(super) fn operation(&self) -> Operation {
        self.request.operation()
    }

    pub(super) fn request(&self) -> &Request {
        &self.request
    }

    pub(super) fn is_writing(&self) -> bool {
        matches!(self.stage, Stage::Writing { .. })
    }

    pub(super) fn is_applying(&self) -> bool {
        matches!(self.stage, Stage::Applying { .. })
    }

    /// Whether the world is on its way to a whole other game.
    pub(super) fn is_replacing_game(&self) -> bool {
        self.is_applying() && matches!(&*self.request, Request::Load(it) if it.mode != Mode::Merge)
    }

    /// A hook that it waits for.
    pub(super) fn pending(&self) -> Option<Pending> {
        match &self.stage {
            Stage::Capturing { capture, .. } => capture.pending().next(),
            Stage::Applying { apply, .. } => apply.pending(),
            _ => None,
        }
    }

    /// Returns `false` if the worker is already putting the file in place.
    pub(super) fn try_to_stop(&self) -> bool {
        !matches!(&self.stage, Stage::Writing { gate, .. } if !gate.pass())
    }

    pub(super) fn wait_for_write(self) -> Option<Result<SaveGame, SaveError>> {
        let Stage::Writing { job, .. } = self.stage else { return None };
        Some(job.wait().and_then(|written| written.result))
    }

    pub(super) fn progress(&self) -> Progress {
        let (phase, fraction) = match &self.stage {
            Stage::New | Stage::Over | Stage::Capturing { .. } => (Phase::Capture, 0.2),
            Stage::Writing { gate, .. } if gate.is_passed() => (Phase::Write, 0.7),
            Stage::Writing { .. } => (Phase::Compress, 0.4),
            Stage::Reading(_) => (Phase::Read, 0.0),
            Stage::Applying { apply, .. } => (apply.phase(), 0.2 + 0.8 * apply.fraction()),
        };
        Progress { ticket: self.ticket, operation: self.operation(), phase, fraction }
    }

    pub(super) fn into_report<H: Host>(
        mut self,
        state: &mut State<H>,
        failed: bool,
    ) -> ReportBuilder {
        match &self.stage {
            // What it had marked as captured has not reached the memory.
            Stage::New | Stage::Capturing { .. } if failed => state.baseline = None,
            Stage::Applying { apply, .. } if failed => apply.report_stop(&mut self.report),
            _ => {}
        }
        self.report
    }
}
