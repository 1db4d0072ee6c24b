//! The stages of a load, a merge or a new game.

use pulse_format::SaveGame;
use pulse_report::{Operation, Phase, Problem};
use pulse_store::{Playthrough, StoreErrorKind};
use tracing::Instrument;

use super::drive::{ActiveRequest, Activity, NO_FRAMES, Pace, would_block};
use super::request::Origin;
use super::{Load, Progress, Request, SaveManager, Tables, Ticket};
use crate::base::{Budget, Host, Job, SaveError, SaveErrorKind, contain};
use crate::capture::report_stalled_teardowns;
use crate::classes::Cue;
use crate::live::Look;
use crate::pipeline::{Decoding, Read, ReadOrder, Reading, Source, keep_reason, keep_refused};
use crate::records::Frozen;
use crate::restore::{Preflight, Reconciler, Rewind};
use crate::rules::Pass;

pub(super) struct Loading<H: Host> {
    active: ActiveRequest,
    pass: Pass,
    /// Whether it goes past the collectors.
    takes_everything: bool,
    asked_at: Look,
    rewind: Option<Rewind>,
    /// The file that was read, and its save.
    file_name: Option<String>,
    game: SaveGame,
    stage: Stage<H>,
    /// It never goes back, though a later wave does.
    fraction: f32,
}

enum Stage<H: Host> {
    Reading(Job<Read>),
    /// It is `None` only while it is being committed.
    Checking(Option<Box<Preflight<H>>>),
    Applying(Box<Reconciler<H>>),
    /// It has failed, and ends once the worker has set its slot aside.
    Copying(Job<Option<Problem>>, SaveError),
}

impl<H: Host> Loading<H> {
    pub(super) fn replaces_game(&self) -> bool {
        self.pass.replaces_game()
    }

    pub(super) fn progress(&self) -> Progress {
        let operation = self.active.operation;
        let phase = match &self.stage {
            Stage::Reading(_) | Stage::Copying(..) => Phase::Read,
            Stage::Checking(_) => Phase::Decode,
            Stage::Applying(reconciler) => reconciler.phase(),
        };
        Progress { ticket: self.active.ticket, operation, phase, fraction: self.fraction }
    }

    pub(super) fn would_wait(&mut self, tables: &mut Tables<H>) -> Option<(Ticket, SaveError)> {
        let error = match &self.stage {
            Stage::Reading(job) if !job.can_block() => would_block(),
            Stage::Copying(job, _) if !job.can_block() => would_block(),
            Stage::Applying(reconciler) => {
                reconciler.would_wait(&tables.lend(&mut self.active.report), NO_FRAMES)?
            }
            _ => return None,
        };
        Some((self.active.ticket, error))
    }

    pub(super) fn wait_for_copy(&self) {
        if let Stage::Copying(job, _) = &self.stage {
            job.wait();
        }
    }
}

fn result_of<T: Send + 'static>(
    job: &Job<T>,
    pace: Pace,
    budget: &mut Budget,
) -> Option<Result<T, SaveError>> {
    if pace == Pace::Blocking { job.wait() } else { job.poll(budget) }
}

impl<H: Host> SaveManager<H> {
    fn take_load(&mut self) -> Option<Box<Loading<H>>> {
        match std::mem::replace(&mut self.activity, Activity::Idle) {
            Activity::Loading(load) => Some(load),
            other => {
                self.activity = other;
                None
            }
        }
    }

    /// Works on the running load, or on the next request if that is one.
    pub(super) fn advance_load(&mut self, world: &mut H::World, pace: Pace, budget: &mut Budget) {
        let Some(mut load) = self.take_load().or_else(|| self.begin_load(world, pace)) else {
            return;
        };
        let _span = load.active.span.clone().entered();
        self.lookout.compare_families(&mut self.tables.lend(&mut load.active.report), world);
        budget.charge_overhead();
        H::set_restoring(world, true);
        let is_done = contain(|| self.step_load(&mut load, world, pace, budget));
        H::set_restoring(world, false);
        match is_done {
            Ok(true) => self.complete_load(*load, world, pace),
            Ok(false) => {
                self.lookout.remember_families(&self.tables.lend(&mut load.active.report), world);
                self.await_copy(load, pace, budget);
            }
            Err(error) => self.fail_load(load, error, pace, budget),
        }
    }

    fn begin_load(&mut self, world: &mut H::World, pace: Pace) -> Option<Box<Loading<H>>> {
        let (ticket, request) =
            self.queue.pop_front_if(|(_, it)| matches!(it, Request::Load(_)))?;
        let mut active = self.activate(ticket, &request);
        if let Err(error) = self.check_request(&request) {
            self.end(active, Err(error), pace);
            return None;
        }
        let uses_slots = request.needs_slots();
        let Request::Load(Load { origin, pass, recover, value, only }) = request else {
            return None;
        };
        // With no journal, this tick has looked at every object already.
        if only.is_none() && H::journal(world).is_some() {
            self.lookout.look_closely(&mut self.tables.lend(&mut active.report), world);
        }
        let (source, rewind) = match self.find_source(origin, world, &mut active) {
            Ok(found) => found,
            Err(error) => {
                self.end(active, Err(error), pace);
                return None;
            }
        };
        let cores = self.cores(pace);
        let setup = &self.tables.setup;
        let statics = self.tables.statics.iter();
        let order = ReadOrder {
            source,
            recover: recover || !self.has_strict_loads,
            only,
            slots: self.slots.clone().map(|slots| slots.with_cores(cores)),
            decoder: setup.decoder().with_cores(cores),
            value,
            patch_target: setup.registry.patch_target(),
            statics: statics
                .map(|it| (it.key().to_owned(), setup.registry.reader(it.class())))
                .collect(),
            limits: setup.limits,
            keeps_order: setup.keeps_order,
        };
        let watch = self.tables.time.stopwatch();
        let reading = Reading::new(order, watch, active.report.clone());
        let options =
            self.job_options(if rewind.is_some() { Pace::Blocking } else { pace }, uses_slots);
        let job = Job::start(options, reading.run().instrument(active.span.clone()));
        self.lookout.begin_load();
        Some(Box::new(Loading {
            active,
            pass,
            takes_everything: only.is_some(),
            asked_at: self.tables.live.objects.next_look(),
            rewind,
            file_name: None,
            game: SaveGame::new(),
            stage: Stage::Reading(job),
            fraction: 0.0,
        }))
    }

    fn find_source(
        &mut self,
        origin: Origin,
        world: &mut H::World,
        active: &mut ActiveRequest,
    ) -> Result<(Source, Option<Rewind>), SaveError> {
        Ok(match origin {
            Origin::Game(game) => (Source::Game(game), None),
            Origin::Slot(name) => (Source::Slot(name), None),
            Origin::Latest => (Source::Latest, None),
            Origin::Checkpoint(checkpoint) => {
                let mut watch = self.tables.time.stopwatch();
                let place = checkpoint.find(self.checkpoints())?;
                let env = &mut self.tables.lend(&mut active.report);
                self.lookout.flush(env);
                let (rewind, extras) = Rewind::to(env, world, place)?;
                active.report.add_time(Phase::Capture, watch.lap());
                (Source::Checkpoint(Box::new(extras)), Some(rewind))
            }
        })
    }

    /// Goes as far as it can. Returns whether the load is done.
    fn step_load(
        &mut self,
        load: &mut Loading<H>,
        world: &mut H::World,
        pace: Pace,
        budget: &mut Budget,
    ) -> Result<bool, SaveError> {
        // A rewind knows what differs only until the game runs again, so it is committed in its first tick.
        let is_rewind = load.active.operation == Operation::Rewind;
        let unlimited = &mut Budget::unlimited(&self.tables.time);
        if let Stage::Reading(job) = &load.stage {
            let budget = if is_rewind { &mut *unlimited } else { &mut *budget };
            let Some(read) = result_of(job, pace, budget).transpose()? else { return Ok(false) };
            load.file_name = read.file_name;
            load.active.notices = read.notices;
            load.active.report = read.report;
            let mut loaded = read.result?;
            if let Some((deliver, value)) = self.deliver.zip(loaded.value.take()) {
                let mut watch = self.tables.time.stopwatch();
                let decoding = Decoding {
                    migrator: &self.migrator(),
                    limits: &self.tables.setup.limits,
                    report: &mut load.active.report,
                    has_migrated: &mut loaded.has_migrated,
                };
                deliver(world, load.active.ticket, value, decoding)?;
                load.active.report.add_time(Phase::Decode, watch.lap());
            }
            load.game = loaded.game.clone();
            let env = &self.tables.lend(&mut load.active.report);
            let preflight = Preflight::new(
                env,
                loaded,
                load.pass,
                load.takes_everything,
                load.asked_at,
                load.rewind.take(),
            );
            load.stage = Stage::Checking(Some(Box::new(preflight)));
            load.fraction = 0.2;
        }

        let cue = Cue { operation: load.active.operation, can_wait: pace == Pace::Tick };
        let env = &mut self.tables.lend(&mut load.active.report);
        if let Stage::Checking(preflight) = &mut load.stage {
            let mut watch = env.time.stopwatch();
            let for_checks = if is_rewind { unlimited } else { &mut *budget };
            let has_passed =
                preflight.as_mut().map_or(Ok(false), |it| it.step(env, world, cue, for_checks))?;
            if let Some(preflight) = preflight.take_if(|_| has_passed) {
                // If the records cannot be put in place, no save may hold what is left of them.
                self.is_half_loaded |= is_rewind;
                load.stage =
                    Stage::Applying(Box::new(preflight.commit(env, world, &mut self.lookout)?));
                report_stalled_teardowns(env);
                if load.pass.replaces_game() {
                    self.arrivals.clear();
                    self.is_half_loaded = false;
                    self.reporter.take_for_next_save();
                }
                // A rewind stays in its playthrough, and the time that the player has spent stays spent.
                if load.pass.replaces_game() && !is_rewind {
                    self.play_time.go_on_from(load.game.metadata());
                    self.playthrough = Playthrough::after_loading(&load.game);
                    self.has_chosen_game = true;
                } else if load.pass == Pass::Merge && !load.takes_everything {
                    self.playthrough.adopt(&load.game);
                }
            }
            env.report.add_time(Phase::Spawn, watch.lap());
            if budget.is_spent() {
                return Ok(false);
            }
        }

        let Stage::Applying(reconciler) = &mut load.stage else { return Ok(false) };
        if !reconciler.open(env, world, &mut self.lookout, cue)? {
            return Ok(false);
        }
        let is_done = reconciler.step(env, world, &mut self.lookout, budget)?;
        load.fraction = load.fraction.max(0.2 + 0.8 * reconciler.fraction());
        Ok(is_done)
    }

    fn complete_load(&mut self, mut load: Loading<H>, world: &mut H::World, pace: Pace) {
        if let Stage::Applying(reconciler) = &load.stage
            && reconciler.has_migrated()
        {
            self.playthrough.note_mismatch();
        }
        self.lookout.end_load(load.pass.replaces_game());
        // Those that still wait for a hook have had their turn in this tick.
        let waiting = std::mem::take(&mut self.arrivals);
        if let Err(error) = self.settle(world, &mut load.active.report) {
            load.active.report.add_problem(error.to_problem());
        }
        self.arrivals.splice(..0, waiting);
        let game = (load.active.operation != Operation::Rewind).then_some(load.game);
        self.end(load.active, Ok(game), pace);
    }

    fn fail_load(
        &mut self,
        mut load: Box<Loading<H>>,
        error: SaveError,
        pace: Pace,
        budget: &mut Budget,
    ) {
        self.lookout.end_load(false);
        if let Stage::Applying(reconciler) = &load.stage {
            reconciler.report_stop(&mut load.active.report);
            self.tables.records.freeze(Frozen::All);
            self.is_half_loaded = true;
        }
        let source = self.slots.clone().zip(load.file_name.take());
        let Some(((slots, file_name), reason)) = source.zip(keep_reason(&error)) else {
            return self.end_failed_load(*load, error, pace);
        };
        let copy = async move { keep_refused(&slots, &file_name, reason).await };
        let job = Job::start(self.job_options(pace, true), copy);
        load.stage = Stage::Copying(job, error);
        self.await_copy(load, pace, budget);
    }

    /// Ends a failed load whose slot has been set aside, and leaves any other running.
    fn await_copy(&mut self, mut load: Box<Loading<H>>, pace: Pace, budget: &mut Budget) {
        let copied = match &load.stage {
            Stage::Copying(job, _) => result_of(job, pace, budget),
            _ => None,
        };
        let Some(copied) = copied else {
            self.activity = Activity::Loading(load);
            return;
        };
        if let Ok(Some(problem)) = copied {
            load.active.report.add_problem(problem);
        }
        if let Stage::Copying(_, error) = std::mem::replace(&mut load.stage, Stage::Checking(None))
        {
            self.end_failed_load(*load, error, pace);
        }
    }

    fn end_failed_load(&mut self, load: Loading<H>, error: SaveError, pace: Pace) {
        let has_nothing_to_wait_for = matches!(
            error.kind(),
            SaveErrorKind::NoSave
                | SaveErrorKind::Aborted
                | SaveErrorKind::Store(StoreErrorKind::Damaged | StoreErrorKind::Foreign)
        );
        if load.pass.replaces_game() && !has_nothing_to_wait_for {
            self.since_failed_load = Some(self.tables.time.stopwatch());
        }
        self.end(load.active, Err(error), pace);
        if !self.is_half_loaded {
            return;
        }
        let saves = self.queue.iter().filter(|(_, request)| matches!(request, Request::Save(_)));
        for ticket in Vec::from_iter(saves.map(|(ticket, _)| *ticket)) {
            if let Err(refusal) = self.can_save() {
                self.stop(ticket, refusal, pace);
            }
        }
    }

    /// Returns `false` if the load has failed already.
    pub(super) fn stop_load(&mut self, ticket: Ticket, error: SaveError, pace: Pace) -> bool {
        let Some(load) = self.take_load() else { return false };
        if load.active.ticket != ticket || matches!(load.stage, Stage::Copying(..)) {
            self.activity = Activity::Loading(load);
            return false;
        }
        self.fail_load(load, error, pace, &mut Budget::unlimited(&self.tables.time));
        true
    }
}
