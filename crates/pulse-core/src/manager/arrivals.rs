//! What happens between loads: objects come and go, and newcomers get their records.

use pulse_report::{ObjectCount, Operation, Report, ReportBuilder};

use super::drive::Activity;
use super::{Finished, Request, SaveManager};
use crate::base::{Budget, Host, SaveError, contain};
use crate::capture::note_as_placed;
use crate::pipeline::Notices;
use crate::restore::Reconciler;

impl<H: Host> SaveManager<H> {
    /// Does at once what a tick does for objects that have come or gone. A game that never ticks
    /// calls it after it has built a level, so that the manager knows what was there.
    pub fn sync(&mut self, world: &mut H::World) -> Report {
        self.tables.time.tick();
        let mut report = self.report(Operation::Arrival);
        self.look_and_settle(world, &mut report);
        self.lookout.end_grace();
        self.close(report, None, true)
    }

    /// The part of a [`tick`](Self::tick) that gives newcomers their state, for an engine that also
    /// does that earlier in the frame. It calls no pending hook again. Returns what has ended.
    pub fn receive(&mut self, world: &mut H::World) -> Vec<Finished> {
        let waiting = std::mem::take(&mut self.arrivals);
        self.note_arrivals(world);
        self.arrivals.splice(..0, waiting);
        self.lookout.end_rebuild();
        std::mem::take(&mut self.finished)
    }

    /// Adds what has come of the arrivals to the results of this tick, if anything has.
    pub(super) fn note_arrivals(&mut self, world: &mut H::World) {
        let mut report = self.report(Operation::Arrival);
        self.look_and_settle(world, &mut report);
        let report = self.close(report, None, false);
        let counts = [ObjectCount::Applied, ObjectCount::Spawned, ObjectCount::Despawned];
        if !report.problems().is_empty() || counts.iter().any(|it| report.objects(*it) > 0) {
            let notices = Notices::default();
            let result = Ok(None);
            self.finished.push(Finished {
                ticket: None,
                report,
                result,
                notices,
                checkpoint: None,
            });
        }
    }

    fn look_and_settle(&mut self, world: &mut H::World, report: &mut ReportBuilder) {
        self.lookout.look(&mut self.tables.lend(report), world);
        if let Err(error) = self.settle(world, report) {
            report.add_problem(error.to_problem());
        }
        self.report_losses(report);
    }

    /// Gives their records to the objects that have appeared, as far as that goes without frames.
    pub(super) fn settle(
        &mut self,
        world: &mut H::World,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        H::set_restoring(world, true);
        let settled = self.give_records(world, report);
        H::set_restoring(world, false);
        let departed = std::mem::take(&mut self.tables.live.departed);
        let kept_up = contain(|| {
            for part in self.tables.setup.registry.parts() {
                part.keep_up(world, &departed);
            }
            Ok(())
        });
        settled.and(kept_up)
    }

    fn give_records(
        &mut self,
        world: &mut H::World,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        // The records are not, or will soon not be, the truth about this world.
        let is_replacing_game = self.is_replacing_game();
        let has_to_wait = self.is_half_loaded || is_replacing_game;
        let Self { tables, lookout, arrivals, .. } = self;
        let env = &mut tables.lend(report);
        note_as_placed(env, world);
        let budget = &mut Budget::unlimited(env.time);
        arrivals.retain_mut(|arrival| {
            match contain(|| arrival.step(env, world, lookout, budget)) {
                Ok(is_done) => !is_done,
                Err(error) => {
                    env.report.add_problem(error.to_problem());
                    false
                }
            }
        });
        contain(|| {
            if has_to_wait {
                lookout.resolve_twins(env, world);
                if !is_replacing_game {
                    lookout.play_half_loaded(env);
                }
                return Ok(());
            }
            env.record_early_edits();
            if let Some(mut arrival) = Reconciler::of_arrivals(env, world, lookout)
                && !arrival.step(env, world, lookout, budget)?
            {
                arrivals.push(arrival);
            }
            // Otherwise the first save would initialize them, over what the game has played. That
            // save tries again after a failure, and gives the error.
            for index in 0..env.statics.len() {
                if env.statics[index].take_is_new() {
                    let _ = env.ready_static(world, index);
                }
            }
            Ok(())
        })
    }

    /// Whether a load or a new game that replaces all records is queued or running.
    pub(super) fn is_replacing_game(&self) -> bool {
        let replaces_game =
            |it: &Request| matches!(it, Request::Load(load) if load.pass.replaces_game());
        matches!(&self.activity, Activity::Loading(load) if load.replaces_game())
            || self.queue.iter().any(|(_, request)| replaces_game(request))
    }
}
