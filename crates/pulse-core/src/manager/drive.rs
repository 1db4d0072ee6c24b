//! Moving operations along, a tick at a time or without a pause.

use pulse_report::{ObjectCount, Operation, Problem, ProblemKind, Report, ReportBuilder};

use super::SaveManager;
use super::operation::{Means, Running};
use crate::clock::Budget;
use crate::error::contain;
use crate::load::Apply;
use crate::{Finished, Host, Request, SaveError, SaveErrorKind, SaveGame, Ticket};

/// What is loaded can make more objects, which may have records too. More rounds than this wait
/// for the next tick.
const ARRIVAL_ROUNDS: usize = 16;

impl<H: Host> SaveManager<H> {
    /// Does one frame's work, and returns what has ended. Call it once a frame, busy or not: it
    /// also notices objects that come and go, and gives newcomers their saved state.
    ///
    /// A save reads the world in a single tick. A load changes it over several, each within the
    /// frame budget.
    pub fn tick(&mut self, world: &mut H::World) -> Vec<Finished> {
        self.state.time.tick();
        // A request that begins now looks at the world itself.
        if self.running.is_some() || self.queue.is_empty() || self.can_save().is_err() {
            self.note_arrivals(world);
        }
        self.advance(world, false);
        std::mem::take(&mut self.finished)
    }

    /// The part of a [`tick`](Self::tick) that deals with objects that have come or gone, for an
    /// engine that does it a second time in a frame. Returns what has ended.
    #[doc(hidden)]
    pub fn receive(&mut self, world: &mut H::World) -> Vec<Finished> {
        // A pending hook is polled once a frame, and those of arrivals are waiting for the tick.
        if self.arrivals.is_empty() {
            self.note_arrivals(world);
        }
        std::mem::take(&mut self.finished)
    }

    fn note_arrivals(&mut self, world: &mut H::World) {
        let mut report = self.report(Operation::Arrival);
        self.receive_arrivals(world, &mut report);
        let report = self.close(report, None, false);
        let counts = [ObjectCount::Applied, ObjectCount::Spawned, ObjectCount::Despawned];
        if !report.problems().is_empty() || counts.iter().any(|it| report.objects(*it) > 0) {
            self.finished.push(Finished { ticket: None, report, result: Ok(None) });
        }
    }

    /// Runs a request to its end, after those that are queued. Their results come from the next
    /// [`tick`](Self::tick).
    pub fn run(&mut self, world: &mut H::World, request: impl Into<Request>) -> Finished {
        let ticket = self.start(request);
        loop {
            if let Some(at) = self.finished.iter().position(|it| it.ticket == Some(ticket)) {
                return self.finished.remove(at);
            }
            let Some(waiting) = self.advance(world, true) else { continue };
            if self.running.as_ref().is_some_and(|running| running.ticket == ticket) {
                self.end_running(Err(waiting), true);
            } else {
                let message = format!("an earlier request cannot end without frames: {waiting}");
                self.drop_queued(ticket, SaveError::new(SaveErrorKind::Busy, message));
            }
        }
    }

    /// Runs all that is running or queued to its end, as when the player quits, and returns all
    /// that has ended. An operation whose model waits for a frame fails.
    pub fn finish(&mut self, world: &mut H::World) -> Vec<Finished> {
        while self.running.is_some() || !self.queue.is_empty() {
            if let Some(waiting) = self.advance(world, true) {
                self.end_running(Err(waiting), true);
            }
        }
        self.reporter.wait();
        std::mem::take(&mut self.finished)
    }

    /// Stops a request, running or queued. Returns `false` if it is too late: the request has
    /// ended, or its file is being put in place.
    ///
    /// An aborted save leaves its slot as it was. A load that has begun to change the world leaves
    /// it half loaded, so that saving is refused until a load or a new game succeeds.
    pub fn abort(&mut self, ticket: Ticket) -> bool {
        let error = SaveError::new(SaveErrorKind::Aborted, "the game aborted it");
        match self.running.as_ref().filter(|running| running.ticket == ticket) {
            Some(running) if running.try_to_stop() => self.end_running(Err(error), false),
            Some(_) => return false,
            None => return self.drop_queued(ticket, error),
        }
        true
    }

    /// Does at once what a tick does for objects that have come or gone. A game that never ticks
    /// calls it after it has built a level, so that the manager knows what was there.
    pub fn sync(&mut self, world: &mut H::World) -> Report {
        self.state.time.tick();
        let mut report = self.report(Operation::Arrival);
        self.receive_arrivals(world, &mut report);
        if !self.is_taking_arrivals() {
            // They get their records later, but one that is despawned before then must be missed.
            self.state.scan_for_newcomers(world);
        }
        self.close(report, None, true)
    }

    /// Works on the running or the next request. If that waits for a model, it gives the error
    /// that a blocking call has to end with.
    fn advance(&mut self, world: &mut H::World, blocking: bool) -> Option<SaveError> {
        let mut running = match self.running.take() {
            Some(running) => running,
            None => self.begin_next(world, blocking)?,
        };
        let mut budget = Budget::new(&self.state.time, self.frame_budget.filter(|_| !blocking));
        let means = Means {
            slots: self.slots.as_ref(),
            worker: Some(&*self.worker).filter(|_| !blocking),
            second_thread: blocking && self.second_thread,
            budget: &mut budget,
        };
        let step = contain(|| running.step(&mut self.state, world, means));
        if running.has_replaced_memory() {
            self.arrivals.clear();
            self.half_loaded = false;
        }
        if let Ok(Some(_)) = step
            && running.is_applying()
            && !self.half_loaded
        {
            // A static model's hook may have built the level that the player was in.
            self.settle(world, &mut running.report);
        }
        let waiting = running.pending().map(|pending| {
            self.state.would_wait(pending, "a blocking call runs no frames; use `start` and `tick`")
        });
        self.running = Some(running);
        match step.transpose() {
            Some(result) => self.end_running(result, blocking),
            None => return waiting,
        }
        None
    }

    fn begin_next(&mut self, world: &mut H::World, blocking: bool) -> Option<Running> {
        self.state.time.tick();
        let (ticket, request) = self.queue.pop_front()?;
        let is_save = matches!(request, Request::Save(_));
        let mut allowed = if is_save { self.can_save() } else { Ok(()) };
        if request.needs_slots() && self.slots.is_none() {
            let message = "the manager has no slots; give it some with `slots` on the builder";
            allowed = Err(SaveError::new(SaveErrorKind::Setup, message));
        }
        let mut running = Running::new(ticket, request, self.state.time.clock.date());
        if let Err(error) = allowed {
            self.end(running, Err(error), blocking);
            return None;
        }
        if is_save {
            // What has just appeared gets its record first, or the save would lose that.
            let mut watch = self.state.time.stopwatch();
            if H::census(world).is_none() {
                self.state.ledger.distrust_digest();
            }
            let settled = self.try_to_settle(world, &mut running.report);
            running.report.add_time(pulse_report::Phase::Collect, watch.lap());
            if let Err(error) = settled {
                self.end(running, Err(error), blocking);
                return None;
            }
        }
        Some(running)
    }

    fn end_running(&mut self, result: Result<SaveGame, SaveError>, blocking: bool) {
        let Some(running) = self.running.take() else { return };
        let stopped_halfway = result.is_err() && running.is_applying();
        self.state.in_capture = Default::default();
        self.end(running, result, blocking);
        self.state.memory.compact();
        if stopped_halfway {
            self.half_loaded = true;
            let saves =
                self.queue.iter().filter(|(_, request)| matches!(request, Request::Save(_)));
            for ticket in Vec::from_iter(saves.map(|(ticket, _)| *ticket)) {
                self.can_save().err().map(|error| self.drop_queued(ticket, error));
            }
        }
    }

    fn drop_queued(&mut self, ticket: Ticket, error: SaveError) -> bool {
        let at = self.queue.iter().position(|(queued, _)| *queued == ticket);
        let Some((_, request)) = at.and_then(|at| self.queue.remove(at)) else { return false };
        self.end(Running::new(ticket, request, self.state.time.clock.date()), Err(error), false);
        true
    }

    fn end(&mut self, running: Running, result: Result<SaveGame, SaveError>, blocking: bool) {
        let (ticket, _span) = (Some(running.ticket), running.span.clone().entered());
        let report = running.into_report(&mut self.state, result.is_err());
        let report = self.close(report, result.as_ref().err(), blocking);
        let result = result.map(Some).map_err(|error| error.with_report(report.clone()));
        self.finished.push(Finished { ticket, report, result });
    }

    /// Not while the memory is not, or will soon not be, the truth about this world.
    fn is_taking_arrivals(&self) -> bool {
        let load_is_queued = self.queue.iter().any(|(_, it)| matches!(it, Request::Load(_)));
        !self.half_loaded
            && !load_is_queued
            && self.running.as_ref().is_none_or(|it| it.operation() == Operation::Save)
    }

    pub(super) fn receive_arrivals(&mut self, world: &mut H::World, report: &mut ReportBuilder) {
        if self.is_taking_arrivals() {
            self.settle(world, report);
        } else {
            self.step_arrivals(world, report);
        }
    }

    /// Gives their records to the objects that have appeared, as far as that goes without frames.
    fn settle(&mut self, world: &mut H::World, report: &mut ReportBuilder) {
        self.try_to_settle(world, report).err().map(|error| report.add_problem(error.to_problem()));
    }

    fn try_to_settle(
        &mut self,
        world: &mut H::World,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        self.step_arrivals(world, report);
        contain(|| {
            for _ in 0..ARRIVAL_ROUNDS {
                self.state.scan_if_changed(world);
                self.state.interrupted.clear();
                self.state.rebuilt = false;
                let Some(mut arrival) = Apply::of_arrivals(&mut self.state, world, report)? else {
                    break;
                };
                let mut budget = Budget::new(&self.state.time, None);
                if !arrival.step(&mut self.state, world, &mut budget, report)? {
                    self.arrivals.push(arrival);
                }
            }
            self.state.relink(world);
            self.state.ready_new_statics(world, report);
            Ok(())
        })
    }

    fn step_arrivals(&mut self, world: &mut H::World, report: &mut ReportBuilder) {
        let state = &mut self.state;
        self.arrivals.retain_mut(|arrival| {
            let mut budget = Budget::new(&state.time, None);
            let step = contain(|| arrival.step(state, world, &mut budget, report));
            step.map(|done| !done).unwrap_or_else(|error| {
                report.add_problem(Problem::new(ProblemKind::HookFailed, error.to_string()));
                false
            })
        });
    }
}
