//! A compiled group: how elapsed time maps to its playhead, and which events a stretch of it holds.

use std::sync::Arc;

use crate::{
    TargetState, WhenBlocked,
    definition::{Named, Repeat},
    motion::{Motion, Rest, Stance},
};

/// All times are in nanoseconds.
#[derive(Debug)]
pub(crate) struct Timeline {
    pub(crate) repeat: Repeat,
    /// More than zero, unless the group plays once.
    pub(crate) length: u64,
    /// In order of target, as are the switches.
    pub(crate) motions: Vec<Motion>,
    pub(crate) switches: Vec<Switches>,
    /// The events to send, in order of time.
    pub(crate) cues: Vec<(u64, Arc<str>)>,
    /// The targets that pick things up.
    pub(crate) carry: Vec<usize>,
    pub(crate) when_blocked: Option<WhenBlocked>,
    pub(crate) returns: Option<Return>,
}

/// A group that plays by itself after a delay.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Return {
    pub(crate) group: usize,
    pub(crate) delay: u64,
}

impl Timeline {
    pub(crate) fn is_endless(&self) -> bool {
        self.repeat != Repeat::Once || self.motions.iter().any(Motion::is_endless)
    }

    /// Whether it would take a target from `other`.
    pub(crate) fn competes_with(&self, other: &Self) -> bool {
        self.motions.iter().any(|motion| other.moves(motion.target))
            || self.switches.iter().any(|switches| other.shows_or_hides(switches.target))
    }

    pub(crate) fn moves(&self, target: usize) -> bool {
        self.motions.binary_search_by_key(&target, |motion| motion.target).is_ok()
    }

    pub(crate) fn shows_or_hides(&self, target: usize) -> bool {
        self.switches.binary_search_by_key(&target, |switches| switches.target).is_ok()
    }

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

    /// Each event after `from`, up to and including `to`, with its elapsed time.
    ///
    /// The stretch from zero also has the events at zero. So the elapsed time alone says which
    /// events have been sent, and a save needs nothing else.
    pub(crate) fn cues_between(
        &self,
        from: u64,
        to: u64,
    ) -> impl Iterator<Item = (u64, &Arc<str>)> {
        let period = self.period();
        let forwards = self.cues.iter().map(|(time, name)| (*time, name));
        // The two ends are passed once per round, and everything between them twice.
        let backwards = forwards
            .clone()
            .rev()
            .filter(|&(time, _)| {
                self.repeat == Repeat::BackAndForth && 0 < time && time < self.length
            })
            .map(move |(time, name)| (period - time, name));
        let round = forwards.chain(backwards);

        let laps = (from / period..=to / period).take_while(|_| !self.cues.is_empty());
        let cues = laps.flat_map(move |lap| {
            let lap_start = lap * period;
            let round = round.clone();
            round.filter_map(move |(offset, name)| Some((lap_start.checked_add(offset)?, name)))
        });
        cues.filter(move |&(time, _)| (from < time || from == 0) && time <= to)
    }

    /// The elapsed time of the first event after `from` that is `wanted`.
    pub(crate) fn next_cue(&self, from: u64, wanted: impl Fn(&str) -> bool) -> Option<u64> {
        let mut one_round = self.cues_between(from, from.saturating_add(self.period()));
        one_round.find(|(_, name)| wanted(name)).map(|(time, _)| time)
    }

    /// The time after which its events repeat.
    fn period(&self) -> u64 {
        match self.repeat {
            Repeat::Once => u64::MAX,
            Repeat::Loop => self.length,
            Repeat::BackAndForth => 2 * self.length,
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
