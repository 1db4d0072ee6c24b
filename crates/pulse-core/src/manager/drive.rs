//! Moving requests along, a tick at a time or without a pause.

use std::collections::VecDeque;
use std::time::Duration;

use pulse_format::{Cores, Limits, SaveGame};
use pulse_report::{Operation, ReportBuilder};
use pulse_store::page::IS_BROWSER;
use pulse_store::{Slots, StoreErrorKind};

use super::checkpoints::check_use;
use super::loading::Loading;
use super::reporting::conclude;
use super::saving::Saving;
use super::{Finished, Request, SaveManager, Ticket};
use crate::base::{Budget, Host, Job, JobOptions, SaveError, SaveErrorKind};
use crate::pipeline::Notices;

/// What is going on.
pub(super) enum Activity<H: Host> {
    Idle,
    /// One or more saves, each of which has had its tick. Only the first is being written.
    Saving(VecDeque<Saving<H>>),
    Loading(Box<Loading<H>>),
}

/// A request that has begun.
pub(super) struct ActiveRequest {
    pub(super) ticket: Ticket,
    pub(super) operation: Operation,
    pub(super) report: ReportBuilder,
    pub(super) span: tracing::Span,
    pub(super) notices: Notices,
    is_quiet: bool,
}

/// How a call lets time pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    /// It does what fits the frame budget, and leaves the rest to the worker.
    Tick,
    /// It does the worker's part itself.
    Blocking,
}

pub(super) const NO_FRAMES: &str =
    "is pending, and a blocking call runs no frames; use `start` and `tick`";

pub(super) fn would_block() -> SaveError {
    let message = "a blocking call cannot wait for a browser's storage; use `start` and `tick`, a \
                   `Saver`'s `start_save` or `start_load`, or on Bevy a `SaveRequest`";
    SaveError::new(SaveErrorKind::Store(StoreErrorKind::WouldBlock), message)
}

impl<H: Host> SaveManager<H> {
    /// Does one frame's work, and returns what has ended. Call it once a frame, busy or not: it
    /// also notices objects that come and go, and gives newcomers their saved state.
    ///
    /// A save reads the world in the first tick in which no load is ahead of it. A load changes the
    /// world over several ticks, each within the frame budget.
    pub fn tick(&mut self, world: &mut H::World) -> Vec<Finished> {
        self.advance(world, Pace::Tick);
        self.lookout.end_frame();
        std::mem::take(&mut self.finished)
    }

    /// Runs a request to its end, after those that are queued. Their results come from the next
    /// [`tick`](Self::tick).
    ///
    /// In a browser it refuses a request for a slot, and fails while an earlier one is running.
    pub fn run(&mut self, world: &mut H::World, request: impl Into<Request>) -> Finished {
        let request = request.into();
        let is_refused = request.needs_slots() && !self.can_block();
        let ticket = self.start(request);
        if is_refused {
            self.stop(ticket, would_block(), Pace::Blocking);
        }
        loop {
            if let Some(at) = self.finished.iter().position(|it| it.ticket == Some(ticket)) {
                return self.finished.remove(at);
            }
            self.advance(world, Pace::Blocking);
            match self.stuck() {
                Some((first, error)) if first == ticket => {
                    self.stop(ticket, error, Pace::Blocking);
                }
                Some((_, error)) => {
                    let message = format!("an earlier request cannot end without frames: {error}");
                    self.stop(ticket, SaveError::new(SaveErrorKind::Busy, message), Pace::Blocking);
                }
                None => {}
            }
        }
    }

    /// Runs all that is running or queued to its end, as when the player quits, and returns all
    /// that has ended.
    ///
    /// A pending hook is called again for about a second. After that a save is written with the
    /// last known state of that model, which is reported, and a load fails.
    ///
    /// In a browser it cannot wait. It captures the saves that no load is ahead of, and those are
    /// written while the page stays open, even if the manager is dropped.
    pub fn finish(&mut self, world: &mut H::World) -> Vec<Finished> {
        const MOST_POLLS: u32 = 500;
        const PAUSE: Duration = Duration::from_millis(2);
        let mut polls = 0;
        while !matches!(self.activity, Activity::Idle) || !self.queue.is_empty() {
            self.advance(world, Pace::Blocking);
            let Some((ticket, error)) = self.stuck() else { continue };
            if error.kind() == SaveErrorKind::Store(StoreErrorKind::WouldBlock) {
                self.write_without_waiting();
                break;
            }
            polls += 1;
            // With no other thread, nothing can happen during a wait.
            if polls < MOST_POLLS && !IS_BROWSER {
                std::thread::sleep(PAUSE);
            } else if matches!(self.activity, Activity::Saving(_)) {
                self.write_without_waiting();
            } else {
                self.stop(ticket, error, Pace::Blocking);
            }
        }
        self.reporter.wait();
        if let Some(slots) = &self.slots {
            slots.finish_background();
        }
        std::mem::take(&mut self.finished)
    }

    /// Stops a request, running or queued. Returns `false` if it is too late: the request has
    /// ended, or its file is being put in place.
    ///
    /// An aborted save leaves its slot as it was. A load that has begun to change the world leaves
    /// it half loaded, so that saving is refused until a load or a new game succeeds.
    pub fn abort(&mut self, ticket: Ticket) -> bool {
        self.stop(ticket, SaveError::new(SaveErrorKind::Aborted, "the game aborted it"), Pace::Tick)
    }

    fn advance(&mut self, world: &mut H::World, pace: Pace) {
        self.tables.time.tick();
        let limit = self.frame_budget.filter(|_| pace == Pace::Tick);
        let mut budget = Budget::new(&self.tables.time, limit);
        let is_loading = matches!(self.activity, Activity::Loading(_));
        let has_save = !is_loading && matches!(self.queue.front(), Some((_, Request::Save(_))));
        let is_ahead = self.may_capture_ahead(pace);
        if !has_save || is_ahead || self.can_save().is_err() {
            self.note_arrivals(world);
            self.lookout.end_grace();
        }

        if has_save || matches!(self.activity, Activity::Saving(_)) {
            let is_due = !is_ahead || self.capture_ahead(world, &mut budget);
            self.capture_saves(world, pace, is_due);
            budget.charge_overhead();
            self.write_saves(pace, &mut budget);
        } else {
            self.advance_load(world, pace, &mut budget);
        }
        self.reporter.poll(&mut budget);
        if let Some(garbage) = self.tables.records.take_garbage()
            && pace == Pace::Tick
        {
            // The worker frees the old layers, since that would take a good part of a frame.
            Job::start(self.job_options(pace, false), async move { drop(garbage) });
        }
    }

    pub(super) fn can_block(&self) -> bool {
        self.slots.as_ref().is_none_or(Slots::can_block)
    }

    /// How a job is run that is started now.
    pub(super) fn job_options(&self, pace: Pace, uses_slots: bool) -> JobOptions<'_> {
        let can_block = !uses_slots || self.can_block();
        JobOptions {
            // A blocking call does the work itself, if it can see that to its end.
            worker: Some(&*self.worker).filter(|_| pace == Pace::Tick || !can_block),
            can_block,
            frame_budget: self.frame_budget,
        }
    }

    /// The cores that a request may use.
    pub(super) fn cores(&self, pace: Pace) -> Cores {
        match pace {
            // Values that nest more deeply may not fit the stack of another thread.
            _ if self.tables.setup.limits.max_depth() > Limits::default().max_depth() => Cores::ONE,
            Pace::Tick => self.worker.cores_for_tasks(),
            Pace::Blocking => self.worker.cores_while_blocking(),
        }
    }

    /// The request that waits for a hook or a storage, and the error that a blocking call has to end it with.
    fn stuck(&mut self) -> Option<(Ticket, SaveError)> {
        match &mut self.activity {
            Activity::Idle => None,
            Activity::Saving(saves) => saves.front_mut()?.would_wait(&mut self.tables),
            Activity::Loading(load) => load.would_wait(&mut self.tables),
        }
    }

    /// Ends a request with an error. Returns `false` if it is too late for that.
    pub(super) fn stop(&mut self, ticket: Ticket, error: SaveError, pace: Pace) -> bool {
        if let Some(at) = self.queue.iter().position(|(queued, _)| *queued == ticket)
            && let Some((_, request)) = self.queue.remove(at)
        {
            let (active, _) = self.take_active(ticket, &request);
            self.end(active, Err(error), pace);
            return true;
        }
        match &self.activity {
            Activity::Idle => false,
            Activity::Saving(_) => self.stop_save(ticket, error, pace),
            Activity::Loading(_) => self.stop_load(ticket, error, pace),
        }
    }

    /// Finishes what must not be cut off when the manager is dropped.
    pub(super) fn wind_up(&mut self) {
        match &self.activity {
            Activity::Idle => {}
            Activity::Saving(_) => self.write_without_waiting(),
            Activity::Loading(load) => load.wait_for_copy(),
        }
    }

    pub(super) fn activate(&self, ticket: Ticket, request: &Request) -> ActiveRequest {
        let operation = request.operation();
        let mut report = self.report(operation);
        if let Some(slot) = request.slot() {
            report.slot(slot);
        }
        let span = tracing::info_span!("pulse", %operation, slot = request.slot());
        let is_quiet = matches!(request, Request::Save(save) if save.is_quiet);
        ActiveRequest { ticket, operation, report, span, notices: Notices::default(), is_quiet }
    }

    pub(super) fn check_request(&self, request: &Request) -> Result<(), SaveError> {
        check_use(request)?;
        if request.needs_slots() { self.require_slots().map(drop) } else { Ok(()) }
    }

    pub(super) fn require_slots(&self) -> Result<&Slots, SaveError> {
        let message = "the manager has no slots; give it some with `slots` on the builder";
        self.slots.as_ref().ok_or_else(|| SaveError::new(SaveErrorKind::Setup, message))
    }

    pub(super) fn end(
        &mut self,
        active: ActiveRequest,
        result: Result<Option<SaveGame>, SaveError>,
        pace: Pace,
    ) {
        let _span = active.span.clone().entered();
        let error = result.as_ref().err();
        let report = match active.is_quiet {
            true => conclude(active.report, error),
            false => self.close(active.report, error, pace == Pace::Blocking),
        };
        let is_of_ring = matches!(active.operation, Operation::Checkpoint | Operation::Rewind);
        let checkpoint = self.checkpoints().current().filter(|_| is_of_ring && result.is_ok());
        let result = result.map_err(|error| error.with_report(report.clone()));
        let ActiveRequest { ticket, notices, .. } = active;
        self.finished.push(Finished { ticket: Some(ticket), report, result, notices, checkpoint });
    }
}
