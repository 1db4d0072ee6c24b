//! The pose of one target as a function of where it started and how much time has passed.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3};

use crate::{
    Easing, Pose, TargetState,
    definition::Named,
    pose::{from_degrees, narrow, widen},
};

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// A pose, with what cannot be read from it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stance {
    pub(crate) pose: Pose,
    /// The angles as states count them. A quaternion cannot tell 270° from -90°, or 720° from 0°.
    /// Unknown after a free turn or spin.
    pub(crate) degrees: Option<[f32; 3]>,
    /// The state that the target is in; none on the way between two.
    pub(crate) state: Option<usize>,
}

/// A target's rest pose, and its angles as states count them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rest {
    pub(crate) pose: Pose,
    pub(crate) degrees: [f32; 3],
}

impl Rest {
    /// Where `states[index]` puts the target. Parts that the state leaves out keep their bits.
    pub(crate) fn resolve(&self, states: &Named<TargetState>, index: usize) -> Stance {
        let state = states[index];
        let mut pose = self.pose;
        let mut degrees = self.degrees;
        if state.absolute {
            pose.translation = state.position.unwrap_or(pose.translation);
            pose.scale = state.scale.unwrap_or(pose.scale);
            if let Some(angles) = state.degrees {
                pose.set_orientation(from_degrees(widen(angles)));
                degrees = angles;
            }
        } else {
            if let Some(offset) = state.position {
                pose.set_position(pose.position() + pose.orientation() * widen(offset));
            }
            if let Some(factor) = state.scale {
                pose.scale = narrow(widen(pose.scale) * widen(factor));
            }
            if let Some(angles) = state.degrees {
                pose.turn(widen(angles));
                degrees = narrow(widen(degrees) + widen(angles));
            }
        }
        Stance { pose, degrees: Some(degrees), state: Some(index) }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    GoTo(usize),
    Move(DVec3),
    Turn(DVec3),
    Scale(DVec3),
    Spin(DVec3),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    change: Change,
    start: u64,
    duration: u64,
    ease: Easing,
    /// When a later change of state takes over from this step.
    cut: Option<u64>,
}

impl Step {
    pub(crate) fn new(change: Change, start: u64, duration: u64, ease: Easing) -> Self {
        Self { change, start, duration, ease, cut: None }
    }

    fn goal(&self) -> Option<usize> {
        if let Change::GoTo(state) = self.change { Some(state) } else { None }
    }

    fn is_endless(&self) -> bool {
        matches!(self.change, Change::Spin(_)) && self.cut.is_none()
    }

    fn apply(
        &self,
        mut stance: Stance,
        states: &Named<TargetState>,
        rest: &Rest,
        time: u64,
    ) -> Stance {
        let time = self.cut.map_or(time, |cut| time.min(cut));
        let Some(time) = time.checked_sub(self.start) else { return stance };
        if time == 0 && (self.duration > 0 || matches!(self.change, Change::Spin(_))) {
            return stance;
        }
        let done = time >= self.duration;
        let share = if done { 1.0 } else { self.ease.apply(time as f64 / self.duration as f64) };
        let pose = &mut stance.pose;
        match self.change {
            Change::GoTo(state) if done => return rest.resolve(states, state),
            Change::GoTo(state) => return blend(&stance, &rest.resolve(states, state), share),
            Change::Move(by) => {
                pose.set_position(pose.position() + rest.pose.orientation() * by * share);
            }
            Change::Scale(by) => {
                pose.scale = narrow(widen(pose.scale) * DVec3::ONE.lerp(by, share))
            }
            Change::Turn(by) => {
                pose.turn(by * share);
                stance.degrees = None;
            }
            Change::Spin(speed) => {
                pose.turn(spun(speed, time, self.duration));
                stance.degrees = None;
            }
        }
        Stance { state: None, ..stance }
    }
}

/// Everything that one group does to the pose of one target.
#[derive(Debug)]
pub(crate) struct Motion {
    pub(crate) target: usize,
    steps: Vec<Step>,
}

impl Motion {
    pub(crate) fn new(target: usize, mut steps: Vec<Step>) -> Self {
        // A change of state goes first, so that what starts together with it adds to it.
        steps.sort_by_key(|step| (step.start, step.goal().is_none()));
        let mut cut = None;
        for step in steps.iter_mut().rev() {
            step.cut = cut;
            cut = step.goal().map(|_| step.start).or(cut);
        }
        Self { target, steps }
    }

    pub(crate) fn is_endless(&self) -> bool {
        self.steps.iter().any(Step::is_endless)
    }

    /// The states that the target goes to, in order.
    pub(crate) fn goals(&self) -> impl Iterator<Item = usize> {
        self.steps.iter().filter_map(Step::goal)
    }

    /// The stance at `playhead`. Endless spins do not repeat with the group: they follow `elapsed`.
    pub(crate) fn sample(
        &self,
        start: Stance,
        states: &Named<TargetState>,
        rest: &Rest,
        playhead: u64,
        elapsed: u64,
    ) -> Stance {
        self.steps.iter().fold(start, |stance, step| {
            step.apply(stance, states, rest, if step.is_endless() { elapsed } else { playhead })
        })
    }
}

/// The angles after `time`, of which the first `ramp` is spent getting up to `speed`.
fn spun(speed: DVec3, time: u64, ramp: u64) -> DVec3 {
    let seconds = |nanos: u64| nanos as f64 / NANOS_PER_SECOND as f64;
    if time < ramp {
        return speed * seconds(time) * seconds(time) / (2.0 * seconds(ramp));
    }
    // Whole seconds times a 32-bit speed are exact for 17 years, and so is their remainder.
    let time = time - ramp / 2;
    (speed * (time / NANOS_PER_SECOND) as f64) % 360.0 + speed * seconds(time % NANOS_PER_SECOND)
}

fn blend(from: &Stance, to: &Stance, share: f64) -> Stance {
    let mix = |a: [f32; 3], b: [f32; 3]| narrow(widen(a) + (widen(b) - widen(a)) * share);
    let angles = from.degrees.zip(to.degrees);
    let mut pose = Pose {
        translation: mix(from.pose.translation, to.pose.translation),
        rotation: from.pose.rotation,
        scale: mix(from.pose.scale, to.pose.scale),
    };
    let asked = angles.map_or(DVec3::ZERO, |(from, to)| widen(to) - widen(from));
    if from.pose.rotation != to.pose.rotation || asked != DVec3::ZERO {
        let start = from.pose.orientation();
        let way = way_round(start.inverse() * to.pose.orientation(), asked.map(f64::to_radians));
        pose.set_orientation(start * DQuat::from_scaled_axis(way * share));
    }
    Stance { pose, degrees: angles.map(|(from, to)| mix(from, to)), state: None }
}

/// Of all the ways to make `turn`, as axis times radians, the one most like `asked`.
fn way_round(turn: DQuat, asked: DVec3) -> DVec3 {
    let shortest = if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis();
    let Some(asked_axis) = asked.try_normalize() else { return shortest };
    // The axis of a turn that ends where it began is only rounding noise.
    let axis = if shortest.length() < 1e-4 { asked_axis } else { shortest.normalize() };
    if axis.dot(asked_axis).abs() < 0.9 {
        return shortest;
    }
    let wanted = asked.length().copysign(axis.dot(asked_axis));
    shortest + axis * TAU * ((wanted - shortest.dot(axis)) / TAU).round()
}
