//! How much time a tick may take.

use std::time::Duration;

use super::{Stopwatch, Time};

/// The time that is left of one tick.
pub(crate) struct Budget {
    watch: Stopwatch,
    limit: Option<Duration>,
    left: Option<Duration>,
    /// Reading the clock costs as much as a small step of work, so it is read once in this many.
    stride: u32,
    steps: u32,
}

impl Budget {
    const CHECK_EVERY: Duration = Duration::from_micros(40);
    const LONGEST_STRIDE: u32 = 64;
    /// The lists of a longer run would not stay in the processor's cache.
    const LONGEST_RUN: usize = 1024;

    pub(crate) fn new(time: &Time, limit: Option<Duration>) -> Self {
        Self { watch: time.stopwatch(), limit, left: limit, stride: 1, steps: 0 }
    }

    pub(crate) fn unlimited(time: &Time) -> Self {
        Self::new(time, None)
    }

    pub(crate) fn is_unlimited(&self) -> bool {
        self.limit.is_none()
    }

    /// Counts the work that every tick has to do, but leaves at least half of the time. In a world
    /// so large that this work alone fills the budget, a load would otherwise hardly move.
    pub(crate) fn charge_overhead(&mut self) {
        self.check();
        self.left = self.left.max(self.limit.map(|limit| limit / 2));
        self.stride = 1;
    }

    /// Counts one step of work, and says whether to stop for this tick.
    #[inline]
    pub(crate) fn step(&mut self) -> bool {
        if self.left.is_none() {
            return false;
        }
        self.steps += 1;
        self.steps >= self.stride && self.check()
    }

    /// How many steps of work to do together, before they are [counted](Self::steps).
    #[inline]
    pub(crate) fn run_length(&self) -> usize {
        match self.stride {
            _ if self.is_unlimited() => Self::LONGEST_RUN,
            // The steps of a run are all alike, unlike hooks, of which any one may be slow.
            Self::LONGEST_STRIDE => Self::LONGEST_RUN / 4,
            stride => stride as usize,
        }
    }

    /// Counts a run of steps, and says whether to stop for this tick.
    #[inline]
    pub(crate) fn steps(&mut self, count: usize) -> bool {
        self.steps += count.saturating_sub(1) as u32 * u32::from(self.left.is_some());
        self.step()
    }

    /// Says whether to stop, before or after work of another sort, whose steps may be much slower.
    pub(crate) fn is_spent(&mut self) -> bool {
        let is_spent = self.check();
        self.stride = 1;
        is_spent
    }

    /// Says whether to stop before work that cannot be cut up, so that it gets most of a tick.
    pub(crate) fn is_too_short_for_a_long_step(&mut self) -> bool {
        let is_spent = self.is_spent();
        is_spent || self.left.zip(self.limit).is_some_and(|(left, limit)| left < limit / 2)
    }

    fn check(&mut self) -> bool {
        let Some(left) = &mut self.left else { return false };
        let passed = self.watch.lap();
        *left = left.saturating_sub(passed);
        self.steps = 0;
        if passed < Self::CHECK_EVERY {
            self.stride = (self.stride * 2).min(Self::LONGEST_STRIDE);
        } else if passed >= Self::CHECK_EVERY * 4 {
            self.stride = 1;
        }
        left.is_zero()
    }
}
