//! The ticks that a gradual save spends at the head of the queue, before its own.

use pulse_report::Phase;

use super::drive::{ActiveRequest, Activity, Pace};
use super::{Progress, Request, SaveManager, Ticket};
use crate::base::{Budget, Host};
use crate::capture::Ahead;

pub(super) struct Gradual {
    active: ActiveRequest,
    ahead: Ahead,
    is_done: bool,
}

impl Gradual {
    pub(super) fn progress(&self) -> Progress {
        let ActiveRequest { ticket, operation, .. } = self.active;
        Progress { ticket, operation, phase: Phase::Collect, fraction: 0.1 }
    }
}

impl<H: Host> SaveManager<H> {
    /// Whether the next request is a save that may leave this tick to capturing ahead.
    pub(super) fn may_capture_ahead(&self, pace: Pace) -> bool {
        let Some((_, request @ Request::Save(save))) = self.queue.front() else { return false };
        save.is_gradual
            && save.reads_the_world()
            && save.only.is_none()
            && pace == Pace::Tick
            && self.queue.len() == 1
            && !matches!(self.activity, Activity::Loading(_))
            && self.gradual.as_ref().is_none_or(|gradual| !gradual.is_done)
            && self.check_request(request).and(self.can_save()).is_ok()
    }

    /// Returns whether the save is to be captured in this tick after all.
    pub(super) fn capture_ahead(&mut self, world: &mut H::World, budget: &mut Budget) -> bool {
        let Some((ticket, request)) = self.queue.front() else { return false };
        let mut gradual = self.gradual.take().unwrap_or_else(|| Gradual {
            active: self.activate(*ticket, request),
            ahead: Ahead::default(),
            is_done: false,
        });
        let busy = self.busy_models();
        let _span = gradual.active.span.clone().entered();
        let env = &mut self.tables.lend(&mut gradual.active.report);
        gradual.is_done = gradual.ahead.step(env, world, &busy, budget);
        // A world that was done in little time, or that has nothing to gain, need not wait a frame.
        let has_time = gradual.ahead.captured() == 0 || !budget.is_too_short_for_a_long_step();
        let is_due = gradual.is_done && has_time;
        self.gradual = Some(gradual);
        is_due
    }

    /// Activates a request that has just left the queue, unless a gradual save has done so. Also
    /// gives how many objects it has captured ahead.
    pub(super) fn take_active(
        &mut self,
        ticket: Ticket,
        request: &Request,
    ) -> (ActiveRequest, u64) {
        match self.gradual.take_if(|gradual| gradual.active.ticket == ticket) {
            Some(Gradual { active, ahead, .. }) => (active, ahead.captured()),
            None => (self.activate(ticket, request), 0),
        }
    }
}
