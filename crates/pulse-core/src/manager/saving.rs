//! The stages of a save. Each is captured in its own tick, and they are written in order.

use std::collections::VecDeque;
use std::time::Duration;

use pulse_format::{Metadata, SaveGame};
use pulse_report::{Operation, Phase, ReportBuilder};
use pulse_store::{Deletions, Playthrough};
use tracing::Instrument;

use super::checkpoints::dropped;
use super::drive::{ActiveRequest, Activity, NO_FRAMES, Pace, would_block};
use super::{Progress, Request, Save, SaveManager, Tables, Ticket};
use crate::base::{Budget, Host, Job, SaveError, SaveErrorKind, contain};
use crate::capture::{Busy, Capture, check_subsystems, report_stalled_teardowns, report_unplaced};
use crate::classes::Collected;
use crate::pipeline::{
    Beginning, Destination, Gate, OutgoingValue, Product, WriteOrder, Writing, Written,
};

pub(super) struct Saving<H: Host> {
    active: ActiveRequest,
    stage: Stage<H>,
}

enum Stage<H: Host> {
    /// It waits for a pending hook, or for the writes before it.
    Captured(Box<Captured<H>>),
    Writing(Job<Written>, Gate),
    /// It ends once those before it have.
    Failed(SaveError),
}

struct Captured<H: Host> {
    capture: Capture<H>,
    destination: Destination,
    foreign_keys: Vec<&'static str>,
    asked_after: Option<Deletions>,
    value: Option<OutgoingValue>,
}

impl<H: Host> Saving<H> {
    pub(super) fn progress(&self) -> Progress {
        let (phase, fraction) = match &self.stage {
            Stage::Captured(_) | Stage::Failed(_) => (Phase::Capture, 0.2),
            Stage::Writing(_, gate) if gate.is_passed() => (Phase::Write, 0.7),
            Stage::Writing(..) => (Phase::Compress, 0.4),
        };
        Progress { ticket: self.active.ticket, operation: self.active.operation, phase, fraction }
    }

    pub(super) fn would_wait(&mut self, tables: &mut Tables<H>) -> Option<(Ticket, SaveError)> {
        let error = match &self.stage {
            Stage::Captured(captured) => {
                captured.capture.would_wait(&tables.lend(&mut self.active.report), NO_FRAMES)?
            }
            Stage::Writing(job, _) if !job.can_block() => would_block(),
            _ => return None,
        };
        Some((self.active.ticket, error))
    }

    /// Calls its pending hooks again, and adds those that stay so to `busy`.
    fn poll(&mut self, tables: &mut Tables<H>, world: &H::World, busy: &mut Busy) {
        let Stage::Captured(captured) = &mut self.stage else { return };
        if captured.capture.is_complete() {
            return;
        }
        let _span = self.active.span.enter();
        let env = &mut tables.lend(&mut self.active.report);
        match contain(|| captured.capture.poll(env, world, busy)) {
            Ok(()) => busy.extend(captured.capture.awaited()),
            Err(error) => self.stage = Stage::Failed(error),
        }
    }
}

/// What the saves that begin in one tick have in common.
#[derive(Default)]
struct Tick {
    busy: Busy,
    has_looked: bool,
    is_blocking: bool,
    /// The number of objects in a whole capture that the next save can share.
    shared: Option<u64>,
}

impl<H: Host> SaveManager<H> {
    fn take_saves(&mut self) -> VecDeque<Saving<H>> {
        match std::mem::replace(&mut self.activity, Activity::Idle) {
            Activity::Saving(saves) => saves,
            other => {
                self.activity = other;
                VecDeque::new()
            }
        }
    }

    /// The models that are at work for the saves that have been captured.
    pub(super) fn busy_models(&self) -> Busy {
        let Activity::Saving(saves) = &self.activity else { return Busy::default() };
        let captures = saves.iter().filter_map(|save| match &save.stage {
            Stage::Captured(captured) => Some(&captured.capture),
            _ => None,
        });
        captures.flat_map(Capture::awaited).collect()
    }

    fn put_saves(&mut self, saves: VecDeque<Saving<H>>) {
        if !saves.is_empty() {
            self.activity = Activity::Saving(saves);
        }
    }

    /// Goes on with the captures that wait for a hook, and if they are due, makes those that no load is
    /// ahead of.
    pub(super) fn capture_saves(&mut self, world: &mut H::World, pace: Pace, are_due: bool) {
        let mut saves = self.take_saves();
        let mut tick = Tick { is_blocking: pace == Pace::Blocking, ..Tick::default() };
        for save in &mut saves {
            save.poll(&mut self.tables, world, &mut tick.busy);
        }
        while let Some((ticket, request)) =
            self.queue.pop_front_if(|(_, it)| are_due && matches!(it, Request::Save(_)))
        {
            let (mut active, captured_ahead) = self.take_active(ticket, &request);
            let allowed = self.check_request(&request);
            let Request::Save(save) = request else { continue };
            let allowed = allowed
                .and_then(|()| if save.reads_the_world() { self.can_save() } else { Ok(()) });
            let allowed = allowed.and_then(|()| self.check_after_failed_load(&save));
            let span = active.span.enter();
            let captured = allowed.and_then(|()| {
                let captured = contain(|| self.capture(world, save, &mut tick, &mut active.report));
                if captured.is_err() {
                    // Objects have been stamped as captured, but their records were never stored.
                    self.tables.live.objects.stamps_mut().mark_all_dirty();
                }
                captured
            });
            drop(span);
            let stage = match captured {
                Ok(mut captured) => {
                    captured.capture.add_to_count(captured_ahead);
                    Stage::Captured(Box::new(captured))
                }
                Err(error) => Stage::Failed(error),
            };
            saves.push_back(Saving { active, stage });
        }
        self.put_saves(saves);
    }

    /// A game with no title screen goes on in its fresh level when Continue fails. If the player just closes
    /// it again, an autosave would make that level what Continue loads after the next patch. A player who
    /// plays on for longer has begun a new game, and that must be saved.
    fn check_after_failed_load(&self, save: &Save) -> Result<(), SaveError> {
        const TIME_TO_BEGIN: Duration = Duration::from_secs(300);
        let is_automatic =
            save.is_quiet || matches!(save.destination, Destination::Autosave { .. });
        let has_begun = self.has_chosen_game || self.playthrough.has_begun();
        let has_just_failed =
            self.since_failed_load.as_ref().is_some_and(|it| it.elapsed() < TIME_TO_BEGIN);
        if is_automatic && has_just_failed && !has_begun {
            let message = "nothing was autosaved, since the player's game has just failed to load; \
                           load it or start a new game first";
            return Err(SaveError::new(SaveErrorKind::NotBegun, message));
        }
        Ok(())
    }

    fn capture(
        &mut self,
        world: &mut H::World,
        save: Save,
        tick: &mut Tick,
        report: &mut ReportBuilder,
    ) -> Result<Captured<H>, SaveError> {
        if save.reads_the_world() && !tick.has_looked {
            tick.has_looked = true;
            // What has just appeared gets its record first, so that the save holds it as it will be.
            let mut watch = self.tables.time.stopwatch();
            self.lookout.look_closely(&mut self.tables.lend(report), world);
            if tick.is_blocking {
                // A game that does not tick may have played with what the manager sees only now.
                let Tables { live, records, .. } = &mut self.tables;
                let (known, unseen) =
                    live.newly_placed.iter().partition(|id| records.get(**id).is_some());
                live.newly_placed = known;
                for id in unseen {
                    records.as_placed_mut().remove(id);
                }
            }
            self.settle(world, report)?;
            self.lookout.end_grace();
            report.add_time(Phase::Collect, watch.lap());
        }
        let env = &mut self.tables.lend(report);
        let mut foreign_keys = Vec::new();
        let mut capture = match (&save.moment, save.only) {
            _ if let Some(checkpoint) = save.checkpoint => {
                let ring = env.records.checkpoints();
                let snapshot = ring.snapshot(checkpoint).ok_or_else(|| dropped(ring))?;
                foreign_keys = check_subsystems(env, world);
                Capture::of_snapshot(snapshot, 0, env.report)
            }
            (Some(moment), _) => {
                let (capture, keys) = moment.share(env.report)?;
                foreign_keys = keys;
                capture
            }
            (None, Some(id)) => {
                self.lookout.refuse_twins(env, |_, twin| twin == id)?;
                Capture::only(env, world, id, &tick.busy)?
            }
            (None, None) => {
                let collected = Collected::for_saving(&env.setup.collectors, world);
                self.lookout.refuse_twins(env, |object, _| collected.has(object))?;
                if !save.is_quiet && !matches!(save.destination, Destination::Checkpoint) {
                    let earlier = self.reporter.take_for_next_save();
                    for loss in earlier.into_iter().chain(self.lookout.take_losses()) {
                        env.report.add_problem(loss);
                    }
                    report_unplaced(env);
                }
                report_stalled_teardowns(env);
                foreign_keys = check_subsystems(env, world);
                let capture = match tick.shared {
                    Some(count) => Capture::repeat(env, world, count),
                    None => Capture::whole(env, world, &collected, &tick.busy)?,
                };
                tick.shared = capture.is_complete().then(|| capture.count());
                capture
            }
        };
        tick.busy.extend(capture.awaited());

        if save.checkpoint.is_none() || *save.metadata != Metadata::default() {
            *capture.game_mut().metadata_mut() = *save.metadata;
        }
        self.play_time.fill_in(capture.game_mut().metadata_mut());
        env.setup.registry.catalog().migrator().mark_as_patched(capture.game_mut())?;
        // The game may have copied the metadata of another save.
        capture.game_mut().metadata_mut().lineage = None;
        match save.only {
            Some(_) => Playthrough::claim_part(capture.game_mut()),
            None => self.playthrough.claim(capture.game_mut()),
        }
        for (key, nested) in save.nested {
            // A later save that brings none carries these on, and not those of the last load.
            if save.only.is_none() && save.checkpoint.is_none() {
                env.records.set_nested(&key, nested.clone());
            }
            capture.game_mut().insert_nested(&key, nested);
        }
        let Save { destination, asked_after, value, .. } = save;
        Ok(Captured { capture, destination, foreign_keys, asked_after, value })
    }

    /// Takes the saves through their writes, as far as the first that has to wait.
    pub(super) fn write_saves(&mut self, pace: Pace, budget: &mut Budget) {
        let mut saves = self.take_saves();
        while let Some(Saving { mut active, stage }) = saves.pop_front() {
            let stage = match stage {
                Stage::Captured(it) if it.capture.is_complete() => {
                    self.begin_write(*it, &active, pace)
                }
                other => other,
            };
            let written = match &stage {
                Stage::Writing(job, _) if pace == Pace::Blocking => job.wait(),
                Stage::Writing(job, _) => job.poll(budget),
                _ => None,
            };
            match (written, stage) {
                (Some(written), _) => {
                    let result = written.and_then(|it| self.apply_written(it, &mut active));
                    self.end(active, result, pace);
                }
                (None, Stage::Failed(error)) => self.end(active, Err(error), pace),
                (None, stage) => {
                    saves.push_front(Saving { active, stage });
                    break;
                }
            }
        }
        if !self.can_block() {
            saves = self.begin_later_writes(saves, pace);
        }
        self.put_saves(saves);
    }

    /// In a browser no tick may follow, since the page is hidden or the game has ended, and nothing can
    /// wait for the first write. So the later ones go to the worker now, where they wait for their turn.
    fn begin_later_writes(
        &mut self,
        saves: VecDeque<Saving<H>>,
        pace: Pace,
    ) -> VecDeque<Saving<H>> {
        let mut are_earlier_ones_begun = true;
        let begin = |Saving { active, stage }| {
            let stage = match stage {
                Stage::Captured(captured) if captured.destination.is_slot() => {
                    are_earlier_ones_begun &= captured.capture.is_complete();
                    if are_earlier_ones_begun {
                        self.begin_write(*captured, &active, pace)
                    } else {
                        Stage::Captured(captured)
                    }
                }
                other => other,
            };
            Saving { active, stage }
        };
        saves.into_iter().map(begin).collect()
    }

    fn begin_write(
        &mut self,
        captured: Captured<H>,
        active: &ActiveRequest,
        pace: Pace,
    ) -> Stage<H> {
        let uses_slots = captured.destination.is_slot();
        let turn = (uses_slots && !self.can_block()).then(|| self.write_line.join());
        let gate = Gate::default();
        let cores = self.cores(pace);
        let is_checkpoint = active.operation == Operation::Checkpoint;
        let order = WriteOrder {
            predecessor: is_checkpoint.then(|| self.checkpoints().predecessor()),
            destination: captured.destination,
            slots: self.slots.clone().map(|slots| slots.with_cores(cores)),
            captured: captured.capture.count(),
            foreign_keys: captured.foreign_keys,
            asked_after: captured.asked_after,
            beginning: self.beginning(captured.value.as_ref()),
            value: captured.value,
            gate: gate.clone(),
            cores,
        };
        let snapshot = captured.capture.into_snapshot();
        let writing =
            Writing::new(snapshot, order, self.tables.time.stopwatch(), active.report.clone());
        let write = async move {
            if let Some(turn) = &turn {
                turn.wait().await;
            }
            writing.run().await
        };
        let options = self.job_options(pace, uses_slots);
        Stage::Writing(Job::start(options, write.instrument(active.span.clone())), gate)
    }

    fn beginning(&self, value: Option<&OutgoingValue>) -> Beginning {
        let registry = &self.tables.setup.registry;
        let statics = self.tables.statics.iter();
        Beginning {
            playthrough: self.playthrough.clone(),
            is_chosen: self.has_chosen_game,
            statics: statics
                .map(|it| (it.key().to_owned(), registry.encode_default(it.class())))
                .chain(value.map(|it| (it.key.to_owned(), it.encode_default)))
                .collect(),
        }
    }

    fn apply_written(
        &mut self,
        written: Written,
        active: &mut ActiveRequest,
    ) -> Result<Option<SaveGame>, SaveError> {
        if let Some(merged) = written.merged {
            self.tables.records.collapse(merged);
        }
        if written.has_rejected {
            self.tables.live.objects.stamps_mut().mark_all_dirty();
        }
        active.report = written.report;
        active.notices = written.notices;
        Ok(match written.result? {
            Product::Game(game) => Some(game),
            Product::Checkpoint(successor) => {
                self.tables.records.checkpoints_mut().push(successor);
                None
            }
        })
    }

    /// Writes every captured save, with the last known state of the models that are still pending.
    pub(super) fn write_without_waiting(&mut self) {
        let mut saves = self.take_saves();
        for Saving { active, stage } in &mut saves {
            if let Stage::Captured(captured) = stage {
                captured
                    .capture
                    .give_up(&mut self.tables.lend(&mut active.report), "the game closed");
            }
        }
        self.put_saves(saves);
        self.write_saves(Pace::Blocking, &mut Budget::unlimited(&self.tables.time));
    }

    /// Returns `false` if the worker is already putting the file in place.
    pub(super) fn stop_save(&mut self, ticket: Ticket, error: SaveError, pace: Pace) -> bool {
        let mut saves = self.take_saves();
        let place = saves.iter().position(|save| save.active.ticket == ticket);
        let place = place.filter(|at| match &saves[*at].stage {
            // Whoever passes the gate first wins, so the worker can no longer commit after this.
            Stage::Writing(_, gate) => gate.pass(),
            _ => true,
        });
        if let Some(save) = place.and_then(|place| saves.remove(place)) {
            self.end(save.active, Err(error), pace);
        }
        self.put_saves(saves);
        place.is_some()
    }
}
