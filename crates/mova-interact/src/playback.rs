//! A running group, and how its own time follows the game's.

use crate::{definition::Repeat, motion::Stance, timeline::Timeline};

/// How fast a group plays, in millionths. Whole numbers keep the frame rate out of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Speed(pub(crate) u32);

impl Speed {
    pub(crate) const NORMAL: Self = Self(1_000_000);
    pub(crate) const MAX_FACTOR: f64 = 1000.0;

    pub(crate) fn from_factor(factor: f64) -> Option<Self> {
        let millionths = (factor * f64::from(Self::NORMAL.0)).round();
        (0.0..=Self::MAX_FACTOR).contains(&factor).then_some(Self(millionths as u32))
    }

    pub(crate) fn factor(self) -> f64 {
        f64::from(self.0) / f64::from(Self::NORMAL.0)
    }

    /// The nanoseconds that a group plays in `delta` of the game's, and the new remainder.
    pub(crate) fn progress(self, delta: u64, remainder: u32) -> (u64, u32) {
        if self == Self::NORMAL {
            return (delta, remainder);
        }
        let unit = u128::from(Self::NORMAL.0);
        let millionths = u128::from(delta) * u128::from(self.0) + u128::from(remainder);
        ((millionths / unit).try_into().unwrap_or(u64::MAX), (millionths % unit) as u32)
    }

    /// The least of the game's time in which a group makes this much progress.
    pub(crate) fn time_for(self, progress: u64, remainder: u32) -> u64 {
        let millionths = u128::from(progress) * u128::from(Self::NORMAL.0);
        let missing = millionths.saturating_sub(u128::from(remainder));
        match self.0 {
            0 => u64::MAX,
            speed => missing.div_ceil(u128::from(speed)).try_into().unwrap_or(u64::MAX),
        }
    }
}

/// A running group.
#[derive(Debug)]
pub(crate) struct Playback {
    pub(crate) group: usize,
    pub(crate) elapsed: u64,
    /// The millionths of a nanosecond that it has played past `elapsed`.
    pub(crate) remainder: u32,
    pub(crate) paused: bool,
    /// Whether `elapsed` runs down to zero.
    pub(crate) reversed: bool,
    /// Whether it is waiting for an obstacle to leave.
    pub(crate) blocked: bool,
    /// Whether it has met an obstacle in the present tick, and so stands still until the next.
    pub(crate) is_halted: bool,
    /// Where each of the group's motions started, or `None` once another group has taken it over.
    pub(crate) stances: Vec<Option<Stance>>,
    /// The same for its switches.
    pub(crate) visibilities: Vec<Option<bool>>,
}

impl Playback {
    pub(crate) fn new(
        group: usize,
        stances: Vec<Option<Stance>>,
        visibilities: Vec<Option<bool>>,
    ) -> Self {
        Self {
            group,
            elapsed: 0,
            remainder: 0,
            paused: false,
            reversed: false,
            blocked: false,
            is_halted: false,
            stances,
            visibilities,
        }
    }

    /// The elapsed time at which it finishes when it plays forwards, if it ever does.
    pub(crate) fn end(&self, timeline: &Timeline) -> Option<u64> {
        let mut owned = timeline.motions.iter().zip(&self.stances).filter(|(_, s)| s.is_some());
        let endless = timeline.repeat != Repeat::Once || owned.any(|(m, _)| m.is_endless());
        (!endless).then_some(timeline.length)
    }

    /// How much progress it has left to make in its present direction, if there is an end to that.
    pub(crate) fn remaining(&self, timeline: &Timeline) -> Option<u64> {
        if self.reversed {
            return Some(self.elapsed);
        }
        Some(self.end(timeline)?.saturating_sub(self.elapsed))
    }

    /// The elapsed time that lies `progress` on from `from`, in its present direction.
    pub(crate) fn time_after(&self, from: u64, progress: u64) -> u64 {
        if self.reversed { from.saturating_sub(progress) } else { from.saturating_add(progress) }
    }

    pub(crate) fn turn_round(&mut self) {
        self.reversed = !self.reversed;
        self.remainder = 0;
        self.blocked = false;
    }

    /// Whether the group has targets and has lost them all.
    pub(crate) fn is_displaced(&self) -> bool {
        self.stances.len() + self.visibilities.len() > 0
            && self.stances.iter().all(Option::is_none)
            && self.visibilities.iter().all(Option::is_none)
    }

    pub(crate) fn give_way(&mut self, own: &Timeline, to: &Timeline) {
        for (motion, start) in own.motions.iter().zip(&mut self.stances) {
            start.take_if(|_| to.moves(motion.target));
        }
        for (switches, start) in own.switches.iter().zip(&mut self.visibilities) {
            start.take_if(|_| to.shows_or_hides(switches.target));
        }
    }
}
