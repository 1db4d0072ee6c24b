//! Running a task where there are no threads: on a browser's event loop, between the frames.

use pulse_store::__platform::{Instant, next_turn, spawn};
use pulse_store::page;

use super::Task;
use super::job::Halt;

/// The task needs no ticks, so it also gets done in a hidden tab, and in a game that never ticks.
pub(super) fn start(Task(job): Task) {
    spawn(async move {
        // The frame that started the task has already spent time on the request, so the first step
        // waits for the next turn.
        next_turn().await;
        loop {
            let begun_at = Instant::now();
            // A step cannot be cut short, so none is begun in the second half of the budget.
            // A hidden page has no frames to keep smooth and may close at any moment, so it never pauses.
            let mut is_time_up = || {
                job.frame_budget().is_some_and(|budget| begun_at.elapsed() >= budget / 2)
                    && !page::is_hidden()
            };
            match job.run_until(&mut is_time_up) {
                Halt::Done => return,
                Halt::OutOfTime => next_turn().await,
                Halt::Stalled => job.signal().raised().await,
            }
        }
    });
}
