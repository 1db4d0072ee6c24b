//! Moving the groups and timers of one actor on through a part of a tick.

use std::{fmt::Debug, sync::Arc};

use crate::{
    Stage, WhenBlocked,
    actor::{Actor, show},
    event::What,
    obstruction::Sweep,
    playback::Playback,
    tick::Tick,
    timeline::Return,
};

impl<N: Copy + Eq + Debug> Actor<N> {
    /// The next time in the tick at which this actor may start a group, of its own or another's.
    pub(crate) fn next_stop(&self) -> Option<u64> {
        if self.due_press().is_some() {
            return Some(self.clock);
        }
        let timers = self.returns.values().copied();
        let wait = timers.chain(self.time_to_next_cue_or_end()).min()?;
        Some(self.clock.saturating_add(wait))
    }

    pub(crate) fn time_to_next_cue_or_end(&self) -> Option<u64> {
        if !self.definition.starts_groups && self.presses.queued.is_none() {
            return None;
        }
        let moving = self.running.iter().filter(|it| self.is_playing(it) && !it.is_halted);
        let waits = moving.filter_map(|playback| {
            let timeline = &self.definition.groups[playback.group];
            let is_linked = |event: &str| self.definition.links.contains_key(event);
            let cue = timeline.next_cue(playback.elapsed, is_linked).filter(|_| !playback.reversed);
            let to_cue = cue.map(|time| time - playback.elapsed);
            let progress = to_cue.into_iter().chain(playback.remaining(timeline)).min()?;
            // The events at time zero are sent only once a group has left it.
            Some(self.speed(playback.group).time_for(progress.max(1), playback.remainder))
        });
        waits.min()
    }

    /// Moves on to the time `until` of the tick.
    pub(crate) fn advance(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        until: u64,
        tick: &mut Tick<N>,
    ) {
        let delta = until.saturating_sub(self.clock);
        if delta == 0 {
            return;
        }
        self.presses.cool_down = self.presses.cool_down.saturating_sub(delta);
        for wait in self.returns.values_mut() {
            *wait = wait.saturating_sub(delta);
        }
        let mut index = 0;
        while let Some(playback) = self.running.get(index) {
            let is_moving = self.is_playing(playback) && !playback.is_halted;
            if is_moving && self.advance_group(stage, index, delta, tick) {
                let ended = self.running.remove(index);
                self.set_timer(&ended);
            } else {
                index += 1;
            }
        }
        self.clock = until;
    }

    /// Answers whether the group has ended.
    fn advance_group(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        index: usize,
        delta: u64,
        tick: &mut Tick<N>,
    ) -> bool {
        let Playback { group, elapsed: from, remainder, reversed, .. } = self.running[index];
        let speed = self.speed(group);
        let (wanted, new_remainder) = speed.progress(delta, remainder);
        if wanted == 0 {
            self.running[index].remainder = new_remainder;
            return false;
        }
        let timeline = &self.definition.groups[group];
        let remaining = self.running[index].remaining(timeline);
        let sweep = match timeline.when_blocked {
            Some(reaction) if tick.has_contacts => self.sweep(stage, index, wanted, reaction, tick),
            _ => Sweep::clear(wanted),
        };

        let playback = &mut self.running[index];
        let was_waiting = playback.blocked;
        playback.elapsed = playback.time_after(from, sweep.progress);
        playback.remainder = new_remainder;
        playback.blocked = sweep.is_stopped;
        playback.is_halted = sweep.is_stopped;
        show(stage, &self.definition, &mut self.targets, playback);

        let timeline = &self.definition.groups[group];
        let time_at = |progress| self.clock + speed.time_for(progress, remainder).min(delta);
        if !reversed && sweep.progress > 0 {
            for (time, name) in timeline.cues_between(from, self.running[index].elapsed) {
                tick.send(self, group, What::Sent(Arc::clone(name)), time_at(time - from));
            }
        }
        if !(sweep.is_stopped && was_waiting) {
            for (obstacle, progress) in sweep.obstacles {
                tick.send_blocked(self, group, obstacle, time_at(progress));
            }
        }
        if sweep.is_stopped {
            if timeline.when_blocked == Some(WhenBlocked::GoBack) && !reversed {
                self.turn_round(group);
            }
            return false;
        }
        let Some(end) = remaining.filter(|&end| end <= sweep.progress) else { return false };
        let what = if reversed { What::BackAtStart } else { What::Finished };
        tick.send(self, group, what, time_at(end));
        true
    }

    /// Starts the timer that the end of a group calls for, if any.
    fn set_timer(&mut self, ended: &Playback) {
        let groups = &self.definition.groups;
        let own = groups[ended.group].returns;
        let timer = if ended.reversed {
            // A timed door must not stay open because it went back: neither after a try at closing,
            // nor after an opening that had begun halfway.
            let mut timers = groups.iter().filter_map(|(_, timeline)| timeline.returns);
            let began_halfway = ended.stances.iter().flatten().any(|start| start.state.is_none());
            timers.find(|timer| timer.group == ended.group).or(own.filter(|_| began_halfway))
        } else {
            own
        };
        if let Some(Return { group, delay }) = timer {
            self.returns.insert(group, delay);
        }
    }

    /// Takes the next group that is due to play by itself, from a timer or from a queued press.
    pub(crate) fn take_due_group(&mut self) -> Option<usize> {
        if let Some(cycle) = self.due_press() {
            self.presses.queued = None;
            return Some(self.step_cycle(cycle));
        }
        let (&group, _) = self.returns.iter().find(|(_, wait)| **wait == 0)?;
        self.returns.remove(&group);
        self.align_cycles(group, true);
        Some(group)
    }
}
