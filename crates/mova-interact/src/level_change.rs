//! Fitting a saved entry to a level that now places its targets differently.
//!
//! An entry holds each target's rest pose, so it tells how the level was when it was saved.

use crate::{
    Pose, TargetState,
    actor::{Actor, Target},
    definition::Named,
    motion::Rest,
    placement::{SAME, cycle_position, recognise},
    pose::{narrow, widen},
    restore::finite,
    snapshot::{ActorEntry, Component},
};

impl ActorEntry {
    /// The entry to apply in place of this one, if it follows the level and that has changed. The
    /// actor has just been rewound.
    pub(crate) fn fitted_to_level<N: Copy>(&self, actor: &Actor<N>) -> Option<Self> {
        if !self.follows_level {
            return None;
        }
        let earlier = self.earlier_targets(actor);
        if earlier.iter().zip(&actor.targets).all(|(old, new)| old.placed == new.placed) {
            return None;
        }
        if self.is_untouched(actor, &earlier) {
            let mut placed = Self::capture(actor, |_| None);
            // A target that the save lacks still has to count as new, so that its groups autoplay.
            placed.components.retain(|path, _| self.components.contains_key(path));
            placed.speeds = self.speeds.clone();
            placed.presses = self.presses.clone();
            return Some(placed);
        }

        let mut fitted = Self { follows_level: false, ..self.clone() };
        for (index, (path, states)) in actor.definition.targets.iter().enumerate() {
            let old = earlier[index].rest;
            let new = actor.targets[index].rest;
            if old.pose != new.pose {
                fitted.move_target(path, &Shift { old, new, states });
            }
        }
        Some(fitted)
    }

    /// The actor's targets as the level of the save had placed them.
    fn earlier_targets<N: Copy>(&self, actor: &Actor<N>) -> Vec<Target<N>> {
        let mut targets = Vec::new();
        for (today, (path, states)) in actor.targets.iter().zip(actor.definition.targets.iter()) {
            let initial = self.initial_states.get(path).filter(|initial| initial.pose.is_finite());
            let (mut pose, visible) = initial.map_or(today.placed, |it| (it.pose, it.visible));
            // A target that began play exactly as saved may have had that pose from the manager, and
            // moving it on from there would open a door twice.
            if self.components.get(path).is_some_and(|saved| saved.pose == today.placed.0) {
                pose = today.placed.0;
            }
            let (rest, stance) = recognise(pose, states);
            targets.push(Target {
                node: today.node,
                placed: (pose, visible),
                rest,
                stance,
                visible,
            });
        }
        targets
    }

    /// Whether nothing tells it from an actor that had just been placed with these targets.
    fn is_untouched<N>(&self, actor: &Actor<N>, earlier: &[Target<N>]) -> bool {
        let definition = &actor.definition;
        let is_at_rest = |(path, initial): (&String, &Component)| {
            self.components.get(path).is_some_and(|saved| {
                saved.visible == initial.visible && saved.pose.distance(&initial.pose) < SAME
            })
        };
        let is_at_start = |(name, steps): (&str, &Vec<usize>)| {
            let saved = self.cycle_indices.get(name);
            saved.is_none_or(|step| *step as usize == cycle_position(definition, steps, earlier))
        };
        self.running_groups.is_empty()
            && self.returns.is_empty()
            && self.carried_objects.is_empty()
            && self.initial_states.iter().all(is_at_rest)
            && definition.cycles.iter().all(is_at_start)
    }

    fn move_target(&mut self, path: &str, shift: &Shift<'_>) {
        if let Some(initial) = self.initial_states.get_mut(path) {
            initial.pose = shift.new.pose;
            initial.degrees = Some(shift.new.degrees);
        }
        if let Some(saved) = self.components.get_mut(path) {
            shift.apply(&mut saved.pose, &mut saved.degrees);
        }
        for group in &mut self.running_groups {
            if let Some(start) = group.start_poses.get_mut(path) {
                shift.apply(&mut start.pose, &mut start.degrees);
            }
        }
    }
}

/// The change of one target's rest pose.
struct Shift<'a> {
    old: Rest,
    new: Rest,
    states: &'a Named<TargetState>,
}

impl Shift<'_> {
    /// Keeps a pose as far from the rest pose as it was. What an absolute state sets stays, since the
    /// definition decides that and not the level.
    fn apply(&self, pose: &mut Pose, degrees: &mut Option<[f32; 3]>) {
        let old = self.old.pose;
        let new = self.new.pose;
        let turn = new.orientation() * old.orientation().inverse();
        if !self.is_absolute(|state| state.position) {
            pose.set_position(new.position() + turn * (pose.position() - old.position()));
        }
        if !self.is_absolute(|state| state.degrees) && old.rotation != new.rotation {
            pose.set_orientation(turn * pose.orientation());
            let added = widen(self.new.degrees) - widen(self.old.degrees);
            *degrees = degrees.map(|angles| narrow(widen(angles) + added));
        }
        if !self.is_absolute(|state| state.scale) {
            let scale = narrow(widen(pose.scale) * widen(new.scale) / widen(old.scale));
            // A target that was placed with no size has no factor to keep.
            pose.scale = finite(Some(scale)).unwrap_or(pose.scale);
        }
    }

    fn is_absolute(&self, part: fn(&TargetState) -> Option<[f32; 3]>) -> bool {
        self.states.iter().any(|(_, state)| state.absolute && part(state).is_some())
    }
}
