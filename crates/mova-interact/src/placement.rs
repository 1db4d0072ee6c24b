//! What the pose that a level gave a target says about its state and its cycles.

use crate::{
    Pose, TargetState,
    actor::Target,
    definition::{Compiled, Named},
    motion::{Rest, Stance},
    pose::{narrow, to_degrees},
};

/// Poses closer than this are the same to a level editor that rounds what it shows.
pub(crate) const SAME: f64 = 2e-3;

/// The rest pose of a target placed at `pose`, and its stance there.
pub(crate) fn recognise(pose: Pose, states: &Named<TargetState>) -> (Rest, Stance) {
    let mut rest = Rest { pose, degrees: narrow(to_degrees(pose.orientation())) };
    let matched = (states.iter().enumerate())
        .filter(|(_, (_, state))| state.absolute)
        .map(|(index, _)| rest.resolve(states, index))
        .find(|stance| stance.pose.distance(&pose) < SAME);
    let stance = matched.unwrap_or_else(|| rest.resolve(states, 0));
    rest.degrees = stance.degrees.unwrap_or(rest.degrees);
    (rest, Stance { pose, ..stance })
}

/// The position in `cycle` at which the targets would look most as they do now.
///
/// Only absolute states and visibility are evidence. Without any, or on a tie, the earliest wins.
pub(crate) fn cycle_position<N>(
    definition: &Compiled,
    cycle: &[usize],
    targets: &[Target<N>],
) -> usize {
    let mut unlikeness = vec![0.0; cycle.len()];
    for (index, target) in targets.iter().enumerate() {
        let states = &definition.targets[index];
        let mut stance = target.stance;
        let mut visible = target.visible;
        let mut absolute = false;
        // The first round is a warm-up: a step that leaves a target alone finds it as an earlier
        // one left it, and that may be a step of the round before.
        for round in 0..2 {
            for (position, &group) in cycle.iter().enumerate() {
                if round == 1 {
                    let off =
                        if absolute { stance.pose.distance(&target.stance.pose) } else { 0.0 };
                    unlikeness[position] += off + f64::from(visible != target.visible);
                }
                let group = &definition.groups[group];
                if let Some(motion) = group.motions.iter().find(|motion| motion.target == index) {
                    absolute |= motion.goals().any(|goal| states[goal].absolute);
                    stance = motion.sample(stance, states, &target.rest, group.length, 0);
                }
                if let Some(switches) = group.switches.iter().find(|on| on.target == index) {
                    visible = switches.at(group.length).unwrap_or(visible);
                }
            }
        }
    }
    let least = unlikeness.iter().copied().fold(f64::INFINITY, f64::min);
    unlikeness.iter().position(|&off| off < least + SAME).unwrap_or(0)
}
