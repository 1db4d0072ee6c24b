//! Capturing the game before it is taken down, for the saves that are asked for too late.

use std::fmt;
use std::sync::Arc;

use pulse_report::{Operation, Outcome, Problem, ReportBuilder};

use super::drive::Activity;
use super::{Request, SaveManager};
use crate::base::{Host, SaveError, SaveErrorKind, contain};
use crate::capture::{Capture, check_subsystems};
use crate::classes::Collected;
use crate::records::Snapshot;

/// A whole capture, or why there is none.
pub(super) struct Moment(Result<Held, (SaveErrorKind, String)>);

struct Held {
    snapshot: Snapshot,
    count: u64,
    foreign_keys: Vec<&'static str>,
    problems: Vec<Problem>,
}

impl Moment {
    /// Gives a save its capture, and the keys that it is to leave in its slot.
    pub(super) fn share<H: Host>(
        &self,
        report: &mut ReportBuilder,
    ) -> Result<(Capture<H>, Vec<&'static str>), SaveError> {
        let held = self.0.as_ref().map_err(|(kind, message)| SaveError::new(*kind, message))?;
        for problem in &held.problems {
            report.add_problem(problem.clone());
        }
        let capture = Capture::of_snapshot(held.snapshot.clone(), held.count, report);
        Ok((capture, held.foreign_keys.clone()))
    }
}

impl fmt::Debug for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Moment")
    }
}

impl<H: Host> SaveManager<H> {
    /// Captures the game as it is now. The saves that are queued hold that, and so does each that is
    /// asked for until [`release_moment`](Self::release_moment) or a load, whatever has become of the
    /// world by then. An engine calls it before a change of state takes the game down.
    ///
    /// If a save would fail or be refused now, those are. A pending hook cannot be waited for, so its
    /// model has its last known state. It does nothing while a load is queued or running.
    pub fn hold_moment(&mut self, world: &H::World) {
        self.moment = None;
        if self.has_load_ahead() {
            return;
        }
        let held = self.can_save().and_then(|()| contain(|| self.capture_moment(world)));
        let held = held.map_err(|error| {
            // Objects have been stamped as captured, but their records were never stored.
            self.tables.live.objects.stamps_mut().mark_all_dirty();
            (error.kind(), error.to_string())
        });
        let moment = Arc::new(Moment(held));
        for (_, request) in &mut self.queue {
            request.use_moment(&moment);
        }
        self.moment = Some(moment);
    }

    /// Has the saves that are asked for from now on read the world again.
    pub fn release_moment(&mut self) {
        self.moment = None;
    }

    fn has_load_ahead(&self) -> bool {
        matches!(self.activity, Activity::Loading(_))
            || self.queue.iter().any(|(_, request)| matches!(request, Request::Load(_)))
    }

    fn capture_moment(&mut self, world: &H::World) -> Result<Held, SaveError> {
        let mut report = self.report(Operation::Save);
        let busy = self.busy_models();
        let env = &mut self.tables.lend(&mut report);
        self.lookout.look_closely(env, world);
        let collected = Collected::for_saving(&env.setup.collectors, world);
        self.lookout.refuse_twins(env, |object, _| collected.has(object))?;
        let foreign_keys = check_subsystems(env, world);
        let mut capture = Capture::before_teardown(env, world, &collected, &busy)?;
        capture.give_up(env, "the game was taken down");

        let problems = report.finish(Outcome::Succeeded).problems().to_vec();
        let count = capture.count();
        Ok(Held { snapshot: capture.into_snapshot(), count, foreign_keys, problems })
    }
}
