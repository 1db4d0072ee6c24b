//! Finding what is in the way of a running group.

use std::fmt::Debug;

use pulse_format::SaveId;

use crate::{
    Contact, Stage, WhenBlocked,
    actor::{Actor, show},
    tick::Tick,
};

/// A target stops this far from an obstacle, so that physics has no overlap to push it out of.
const CLEARANCE: f32 = 0.01;

/// A gap that shrinks by less than this is rounding, as when a door slides past someone who leans on it.
const NOISE: f32 = 1e-4;

/// A group is moved at most this many nanoseconds between two looks, so that a long frame does not take
/// a door through the player.
const STEP: u64 = 20_000_000;

/// The steps of a very long frame are longer, so that its cost is bounded.
const MAX_STEPS: u64 = 256;

/// The step in which a group meets an obstacle is halved this often, so that where it stops hardly depends
/// on the frame rate.
const HALVINGS: usize = 8;

/// How far a group has come, and what it has met.
pub(crate) struct Sweep<N> {
    pub(crate) progress: u64,
    pub(crate) is_stopped: bool,
    /// Each with the progress at which it was met.
    pub(crate) obstacles: Vec<(N, u64)>,
}

impl<N> Sweep<N> {
    pub(crate) fn clear(progress: u64) -> Self {
        Self { progress, is_stopped: false, obstacles: Vec::new() }
    }
}

/// How far an object is from one target.
struct Gap<N> {
    target: usize,
    object: N,
    width: f32,
    rider: Option<SaveId>,
}

impl<N: Copy + Eq + Debug> Actor<N> {
    /// Tries out the next `wanted` nanoseconds of a running group. The caller then sets its time and
    /// shows it.
    pub(crate) fn sweep(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        index: usize,
        wanted: u64,
        reaction: WhenBlocked,
        tick: &Tick<N>,
    ) -> Sweep<N> {
        let playback = &self.running[index];
        let from = playback.elapsed;
        let remaining = playback.remaining(&self.definition.groups[playback.group]);
        let way = remaining.map_or(wanted, |remaining| remaining.min(wanted));
        let step = STEP.max(way / MAX_STEPS);

        let mut sweep = Sweep::clear(wanted);
        let mut before = self.gaps(stage, index, tick);
        let mut cleared = 0;
        while cleared < way {
            let tried = way.min(cleared.saturating_add(step));
            let after = self.gaps_at(stage, index, from, tried, tick);
            for gap in after.iter().filter(|gap| gap.is_closing(&before)) {
                if sweep.obstacles.iter().all(|(known, _)| *known != gap.object) {
                    sweep.obstacles.push((gap.object, cleared));
                }
            }
            if reaction != WhenBlocked::GoOn && !sweep.obstacles.is_empty() {
                let mut too_far = tried;
                // A group that is waiting has come as near as it can already.
                let halvings = if self.running[index].blocked { 0 } else { HALVINGS };
                for _ in 0..halvings {
                    let middle = cleared.midpoint(too_far);
                    let gaps = self.gaps_at(stage, index, from, middle, tick);
                    if gaps.iter().any(|gap| gap.is_closing(&before)) {
                        too_far = middle;
                    } else {
                        cleared = middle;
                    }
                }
                return Sweep { progress: cleared, is_stopped: true, ..sweep };
            }
            before = after;
            cleared = tried;
        }
        sweep
    }

    /// Moves a running group to `progress` after the time `from`, and gives the gaps there.
    fn gaps_at(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        index: usize,
        from: u64,
        progress: u64,
        tick: &Tick<N>,
    ) -> Vec<Gap<N>> {
        let playback = &mut self.running[index];
        playback.elapsed = playback.time_after(from, progress);
        show(stage, &self.definition, &mut self.targets, playback);
        self.gaps(stage, index, tick)
    }

    /// The gaps around the targets that a running group moves, narrowest first.
    fn gaps(&self, stage: &mut impl Stage<Node = N>, index: usize, tick: &Tick<N>) -> Vec<Gap<N>> {
        let Some(contacts) = stage.contacts() else { return Vec::new() };
        let playback = &self.running[index];
        let motions = self.definition.groups[playback.group].motions.iter();
        let mut gaps = Vec::new();
        for (motion, _) in motions.zip(&playback.stances).filter(|(_, start)| start.is_some()) {
            let target = motion.target;
            for contact in contacts.near(self.targets[target].node) {
                if !self.takes_along(&contact, target, tick) {
                    let rider = contact.rider.map(|rider| rider.id());
                    gaps.push(Gap { target, object: contact.object, width: contact.gap, rider });
                }
            }
        }
        // The stage's order, and the handles, differ after a load. So ties are broken by what a save keeps.
        let position =
            |gap: &Gap<N>| stage.pose(gap.object).map(|it| it.translation.map(f32::to_bits));
        gaps.sort_by(|a, b| {
            let tie = || (a.rider, position(a)).cmp(&(b.rider, position(b)));
            a.width.total_cmp(&b.width).then_with(tie)
        });
        gaps
    }

    /// Cargo and riders are moved at the end of the tick, so until then they seem to be in the way.
    fn takes_along(&self, contact: &Contact<N>, target: usize, tick: &Tick<N>) -> bool {
        let is_landing =
            self.definition.platforms.contains(&target) && contact.standing_rider().is_some();
        let is_aboard = contact.rider.is_some_and(|rider| tick.is_aboard(rider.id(), self.id));
        is_landing
            || is_aboard
            || contact.object == self.node
            || self.targets.iter().any(|own| own.node == contact.object)
            || self.carries.iter().any(|carry| carry.node == Some(contact.object))
    }
}

impl<N: Eq> Gap<N> {
    /// A target may always move away from an object, or along it, however near it is.
    fn is_closing(&self, before: &[Self]) -> bool {
        let earlier = before.iter().find(|it| it.target == self.target && it.object == self.object);
        self.width < CLEARANCE && earlier.is_none_or(|earlier| self.width < earlier.width - NOISE)
    }
}
