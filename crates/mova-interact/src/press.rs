//! Whether a press is accepted, and what it then does.

use std::{fmt, fmt::Debug};

use serde::{Deserialize, Serialize};

use crate::{WhileMoving, actor::Actor};

/// Why a press did nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Refusal {
    /// The actor is locked.
    Locked,
    /// The actor is for one use only, and has had it.
    Used,
    /// The last press was too recent.
    CoolingDown,
    /// The motion of an earlier press is under way.
    Moving,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Locked => "it is locked",
            Self::Used => "it has been used",
            Self::CoolingDown => "it was pressed a moment ago",
            Self::Moving => "it is moving",
        })
    }
}

/// What an actor remembers of presses.
#[derive(Debug, Default)]
pub(crate) struct Presses {
    /// `None` until the game locks or unlocks it, so that a patch to the definition takes effect.
    pub(crate) locked: Option<bool>,
    pub(crate) used: bool,
    /// The nanoseconds until it accepts a press again.
    pub(crate) cool_down: u64,
    /// The cycle of a press that waits for a motion to end.
    pub(crate) queued: Option<usize>,
    /// The presses that the next tick will report, each with the group that it was to play.
    pub(crate) refused: Vec<(usize, Refusal)>,
}

impl<N: Copy + Debug> Actor<N> {
    pub(crate) fn is_locked(&self) -> bool {
        self.presses.locked.unwrap_or(self.definition.press.locked)
    }

    pub(crate) fn set_locked(&mut self, locked: bool) {
        self.presses.locked = Some(locked);
        self.presses.queued.take_if(|_| locked);
    }

    /// Why a press of `cycle` would be refused now.
    pub(crate) fn refusal(&self, cycle: usize) -> Option<Refusal> {
        let rules = &self.definition.press;
        let is_busy = match rules.while_moving {
            WhileMoving::PlayNext | WhileMoving::Reverse => false,
            WhileMoving::Queue => self.presses.queued.is_some(),
            WhileMoving::Refuse => self.is_in_motion(cycle),
        };
        if self.is_locked() {
            Some(Refusal::Locked)
        } else if rules.single_use && self.presses.used {
            Some(Refusal::Used)
        } else if self.presses.cool_down > 0 {
            Some(Refusal::CoolingDown)
        } else {
            is_busy.then_some(Refusal::Moving)
        }
    }

    /// Takes a press, and returns the group that it starts now, if any.
    pub(crate) fn press(&mut self, cycle: usize) -> Option<usize> {
        if let Some(refusal) = self.refusal(cycle) {
            self.presses.refused.push((self.next_group(cycle), refusal));
            return None;
        }
        let rules = &self.definition.press;
        self.presses.used |= rules.single_use;
        self.presses.cool_down = rules.cool_down;
        match rules.while_moving {
            WhileMoving::Reverse => {
                if let Some(group) = self.moving_group(cycle) {
                    self.turn_round(group);
                    return None;
                }
            }
            WhileMoving::Queue if self.is_in_motion(cycle) => {
                self.presses.queued = Some(cycle);
                return None;
            }
            _ => {}
        }
        Some(self.step_cycle(cycle))
    }

    /// The cycle of a queued press that has nothing left to wait for.
    pub(crate) fn due_press(&self) -> Option<usize> {
        self.presses.queued.filter(|&cycle| !self.is_in_motion(cycle))
    }

    /// A button that has yet to spring back is in motion. A door that stands open is not, since a press
    /// can close it.
    fn is_in_motion(&self, cycle: usize) -> bool {
        let steps = &self.definition.cycles[cycle];
        let mut due = self.returns.keys();
        self.moving_group(cycle).is_some()
            || due.any(|group| self.is_part_of(cycle, *group) && !steps.contains(group))
    }

    /// The latest running group of a cycle. One without an end does not count, or no press could ever
    /// stop a fan.
    fn moving_group(&self, cycle: usize) -> Option<usize> {
        let mut latest_first = self.running.iter().rev();
        let moving = latest_first.find(|playback| {
            self.is_part_of(cycle, playback.group)
                && playback.remaining(&self.definition.groups[playback.group]).is_some()
        });
        moving.map(|playback| playback.group)
    }

    /// Whether `group` is a step of `cycle`, or follows one by itself.
    fn is_part_of(&self, cycle: usize, group: usize) -> bool {
        self.definition.cycles[cycle].iter().any(|&step| {
            let returns = self.definition.groups[step].returns;
            step == group || returns.is_some_and(|timer| timer.group == group)
        })
    }
}
