//! A compiled group: how elapsed time maps to its playhead, and which events a stretch of it holds.

use std::sync::Arc;

use crate::{
    TargetState,
    definition::{Named, Repeat},
    motion::{Motion, Rest, Stance},
};

/// All times are in nanoseconds.
#[derive(Debug)]
pub(crate) struct Timeline {
    pub(crate) repeat: Repeat,
    /// More than zero, unless the group plays once.
    pub(crate) length: u64,
    pub(crate) motions: Vec<Motion>,
    pub(crate) switches: Vec<Switches>,
    /// The events to send, in order of time.
    pub(crate) cues: Vec<(u64, Arc<str>)>,
    /// The targets that pick things up.
    pub(crate) carry: Vec<usize>,
}

impl Timeline {
    /// The targets that it moves, shows or hides.
    pub(crate) fn targets(&self) -> impl Iterator<Item = usize> {
        self.motions.iter().map(|on| on.target).chain(self.switches.iter().map(|on| on.target))
    }

    fn playhead(&self, elapsed: u64) -> u64 {
        match self.repeat {
            Repeat::Once => elapsed,
            Repeat::Loop => elapsed % self.length,
            Repeat::BackAndForth => {
                self.length - (elapsed % (2 * self.length)).abs_diff(self.length)
            }
        }
    }

    pub(crate) fn stance(
        &self,
        motion: &Motion,
        mut start: Stance,
        states: &Named<TargetState>,
        rest: &Rest,
        elapsed: u64,
    ) -> Stance {
        if self.repeat == Repeat::Loop && elapsed >= self.length && motion.goals().count() > 1 {
            // A circuit that was joined halfway must not jump back there on every lap.
            start = motion.sample(start, states, rest, self.length, 0);
        }
        motion.sample(start, states, rest, self.playhead(elapsed), elapsed)
    }

    pub(crate) fn visible(&self, switches: &Switches, start: bool, elapsed: u64) -> bool {
        switches.at(self.playhead(elapsed)).unwrap_or(start)
    }

    /// Calls `send` with each event after `from`, up to and including `to`, and its elapsed time.
    ///
    /// The stretch from zero also has the events at zero. So the elapsed time alone says which
    /// events have been sent, and a save needs nothing else.
    pub(crate) fn cues_between(&self, from: u64, to: u64, mut send: impl FnMut(u64, &Arc<str>)) {
        if self.cues.is_empty() {
            return;
        }
        let period = match self.repeat {
            Repeat::Once => u64::MAX,
            Repeat::Loop => self.length,
            Repeat::BackAndForth => 2 * self.length,
        };
        let forwards = self.cues.iter().map(|(time, name)| (*time, name));
        // The two ends are passed once per round, and everything between them twice.
        let backwards = forwards
            .clone()
            .rev()
            .filter(|&(time, _)| {
                self.repeat == Repeat::BackAndForth && 0 < time && time < self.length
            })
            .map(|(time, name)| (period - time, name));
        let round = forwards.chain(backwards);

        for lap in from / period..=to / period {
            for (offset, name) in round.clone() {
                if let Some(time) = (lap * period).checked_add(offset)
                    && (from < time || from == 0)
                    && time <= to
                {
                    send(time, name);
                }
            }
        }
    }
}

/// Everything that one group does to the visibility of one target.
#[derive(Debug)]
pub(crate) struct Switches {
    pub(crate) target: usize,
    changes: Vec<(u64, bool)>,
}

impl Switches {
    pub(crate) fn new(target: usize, mut changes: Vec<(u64, bool)>) -> Self {
        changes.sort_by_key(|&(time, _)| time);
        Self { target, changes }
    }

    /// The latest change at `playhead`, if there has been one.
    pub(crate) fn at(&self, playhead: u64) -> Option<bool> {
        self.changes.iter().rfind(|&&(time, _)| time <= playhead).map(|&(_, visible)| visible)
    }
}
