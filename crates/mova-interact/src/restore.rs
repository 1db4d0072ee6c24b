//! Putting saved state back into a world whose definitions may have changed since.

use std::{fmt, fmt::Debug, hash::Hash};

use pulse_format::SaveId;
use pulse_store::{Playthrough, StoreErrorKind};
use pulse_text::Escaped;

use crate::{
    Pose, Runtime, Snapshot, Stage,
    actor::Actor,
    carry::Carry,
    definition::{Compiled, Named},
    history::History,
    interrupted::InterruptedRides,
    motion::{Rest, Stance},
    playback::{Playback, Speed},
    press::Presses,
    signals::Signals,
    snapshot::{ActorEntry, RunningGroup},
};

/// What a load did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Restored {
    restored: usize,
    missing: Vec<SaveId>,
    skipped: Vec<Skipped>,
    pub(crate) recovered_from: Option<StoreErrorKind>,
}

impl Restored {
    /// How many actors got their saved state.
    pub fn restored(&self) -> usize {
        self.restored
    }

    /// How many actors the save has an entry for.
    pub fn total(&self) -> usize {
        self.restored + self.missing.len()
    }

    /// The saved ids that no actor in play has. Each gets its state when it begins play.
    pub fn missing(&self) -> &[SaveId] {
        &self.missing
    }

    /// What was left out because it no longer fits the definitions.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// What was wrong with the slot, if [`recover_interactive_game`](crate::recover_interactive_game)
    /// had to use its backup. Tell the player: they are back at the save before.
    pub fn recovered_from(&self) -> Option<StoreErrorKind> {
        self.recovered_from
    }
}

/// A piece of an actor's saved state that could not be used. The rest of the actor was restored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    actor: SaveId,
    kind: SkippedKind,
    name: String,
}

/// Why something was [`Skipped`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SkippedKind {
    /// The definition no longer has the target.
    Target,
    /// The target no longer has the state.
    State,
    /// The definition no longer has the group.
    Group,
    /// The definition no longer has the cycle.
    Cycle,
    /// The cycle has shrunk to less than the saved position, and starts over.
    CyclePosition,
    /// A pose saved for the target holds a number that is not finite.
    Pose,
}

impl Skipped {
    /// The id of the actor that it belongs to.
    pub fn id(&self) -> SaveId {
        self.actor
    }

    /// Why it was skipped.
    pub fn kind(&self) -> SkippedKind {
        self.kind
    }

    /// The saved name of the target, state, group or cycle.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, why) = match self.kind {
            SkippedKind::Target => ("target", "it no longer exists"),
            SkippedKind::State => ("state", "it no longer exists"),
            SkippedKind::Group => ("group", "it no longer exists"),
            SkippedKind::Cycle => ("cycle", "it no longer exists"),
            SkippedKind::CyclePosition => ("position of cycle", "the cycle is shorter now"),
            SkippedKind::Pose => ("pose of target", "it is not finite"),
        };
        write!(
            f,
            "skipped the saved {what} `{}` of interactive {}: {why}",
            Escaped(&self.name),
            self.actor
        )
    }
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    pub(crate) fn restore(&mut self, stage: &mut impl Stage<Node = N>, save: Snapshot) -> Restored {
        // Every object is let go before any is taken, since the save may give it to another actor.
        let mut present = Vec::with_capacity(self.nodes.len());
        for (id, node) in self.actors().collect::<Vec<_>>() {
            if stage.pose(node).is_none() {
                self.retire(stage, node);
            } else if let Some(actor) = self.actors.get_mut(&node) {
                self.holds.release_all(stage, actor);
                present.push((id, node));
            }
        }
        self.waiting = save.actors;
        self.records.nodes.retain(|_, &mut node| stage.pose(node).is_some());
        self.records.left_behind = save.left_behind;
        self.rides = InterruptedRides::default();
        self.add_saved_rides(save.interrupted_rides);
        self.signals = Signals::default();
        self.signals.add_saved(save.signals);
        self.riders.replace(save.riders);
        self.history = History::Whole;
        self.playthrough = Playthrough::new();

        let mut report = Restored::default();
        let mut unsaved = Vec::new();
        for (id, node) in present {
            let Some(actor) = self.actors.get_mut(&node) else { continue };
            actor.rewind(stage);
            match self.waiting.remove(&id) {
                Some(entry) => {
                    report.restored += 1;
                    report.skipped.extend(entry.apply(stage, actor));
                }
                None => unsaved.push(node),
            }
            self.index(node);
        }
        self.settle_all_carries(stage);
        self.place_late_riders(stage, None);
        for node in unsaved {
            self.autoplay(stage, node);
        }
        report.missing = self.waiting().collect();
        report
    }
}

impl ActorEntry {
    /// A target that is found exactly as saved was not just placed by a level: it is the same node
    /// coming back into play, or another save system has moved it. The entry knows its placing.
    pub(crate) fn correct_placement<N>(&self, actor: &mut Actor<N>) {
        for (target, path) in actor.targets.iter_mut().zip(actor.definition.targets.names()) {
            if let Some(now) = self.components.get(path)
                && let Some(initial) = self.initial_states.get(path)
                && target.placed == (now.pose, now.visible)
                && initial.pose.is_finite()
            {
                target.placed = (initial.pose, initial.visible);
            }
        }
    }

    /// Gives its saved state to an actor that has just been rewound.
    pub(crate) fn apply<S: Stage>(
        &self,
        stage: &mut S,
        actor: &mut Actor<S::Node>,
    ) -> Vec<Skipped> {
        if let Some(fitted) = self.fitted_to_level(actor) {
            return fitted.apply(stage, actor);
        }
        actor.is_as_placed = false;
        let definition = actor.definition.clone();
        let mut names = Resolver { definition: &definition, actor: actor.id, skipped: Vec::new() };
        self.apply_targets(stage, actor, &mut names);

        for (name, &position) in &self.cycle_indices {
            let Some(cycle) = names.find(&definition.cycles, SkippedKind::Cycle, name) else {
                continue;
            };
            let steps = &definition.cycles[cycle];
            let saved = position as usize;
            let group = self.cycle_groups.get(name).and_then(|it| definition.groups.find(it));
            let same = (0..steps.len()).filter(|step| Some(steps[*step]) == group);
            let position = same.min_by_key(|step| step.abs_diff(saved)).unwrap_or(saved);
            let fits = position < steps.len();
            if !fits {
                names.skip(SkippedKind::CyclePosition, name);
            }
            actor.cycles[cycle] = if fits { position } else { 0 };
        }

        // A target that a patch has added starts from how it is placed.
        let added: Vec<_> = (definition.targets.names().zip(&actor.targets))
            .map(|(path, target)| {
                (!self.components.contains_key(path)).then_some((target.stance, target.visible))
            })
            .collect();

        for saved in &self.running_groups {
            let Some(mut playback) = saved.resolve(&mut names, &added) else { continue };
            let group = playback.group;
            if !playback.is_displaced() && actor.running.iter().all(|other| other.group != group) {
                // The time can lie past the end, if the group ran on for a spin that it has lost.
                playback.elapsed = self.running_group_times.get(&saved.group).copied().unwrap_or(0);
                actor.resume(stage, playback);
            }
        }

        // The save cannot have stopped a group that drives only what it has never seen.
        for &group in &definition.autoplay {
            let mut targets = definition.groups[group].targets().peekable();
            if targets.peek().is_some()
                && targets.all(|target| added[target].is_some())
                && actor.running.iter().all(|other| other.group != group)
            {
                actor.start(stage, group);
                actor.scrub(stage, group, 0);
            }
        }

        self.apply_timers_and_presses(actor, &mut names);

        for saved in &self.carried_objects {
            let Some(target) = names.target(&saved.target, &saved.relative) else { continue };
            // Without its group, the object is put on the target and let go at once.
            let group = saved.group.as_ref().and_then(|name| names.group(name));
            actor.carries.push(Carry {
                object: saved.object,
                node: None,
                target,
                group,
                relative: saved.relative,
                was_simulating: saved.was_simulating,
            });
        }
        names.skipped
    }

    fn apply_timers_and_presses<N: Copy + Debug>(
        &self,
        actor: &mut Actor<N>,
        names: &mut Resolver<'_>,
    ) {
        for (name, &wait) in &self.returns {
            actor.returns.extend(names.group(name).map(|group| (group, wait)));
        }
        for (name, &millionths) in &self.speeds {
            if let Some(group) = names.group(name) {
                let factor = Speed(millionths).factor().min(Speed::MAX_FACTOR);
                actor.set_speed(group, Speed::from_factor(factor).unwrap_or(Speed::NORMAL));
            }
        }
        let saved = &self.presses;
        let cycles = &names.definition.cycles;
        let queued = saved.queued.as_ref();
        let queued = queued.and_then(|name| names.find(cycles, SkippedKind::Cycle, name));
        let refused = saved.refused.iter();
        actor.presses = Presses {
            locked: saved.locked,
            used: saved.used,
            // A patch that shortens the cool-down applies to one that is running.
            cool_down: saved.cool_down.min(names.definition.press.cool_down),
            queued,
            refused: refused.filter_map(|(name, why)| Some((names.group(name)?, *why))).collect(),
        };
    }

    fn apply_targets<S: Stage>(
        &self,
        stage: &mut S,
        actor: &mut Actor<S::Node>,
        names: &mut Resolver<'_>,
    ) {
        for (path, saved) in &self.initial_states {
            let Some(index) = names.target(path, &saved.pose) else { continue };
            let rest = &mut actor.targets[index].rest;
            *rest =
                Rest { pose: saved.pose, degrees: finite(saved.degrees).unwrap_or(rest.degrees) };
        }
        for (path, saved) in &self.components {
            let Some(index) = names.target(path, &saved.pose) else { continue };
            let state = names.state(index, self.current_states.get(path));
            let stance = Stance { pose: saved.pose, degrees: finite(saved.degrees), state };
            actor.targets[index].set_stance(stage, stance);
            actor.targets[index].set_visible(stage, saved.visible);
        }
    }
}

impl RunningGroup {
    fn resolve(
        &self,
        names: &mut Resolver<'_>,
        added: &[Option<(Stance, bool)>],
    ) -> Option<Playback> {
        let definition = names.definition;
        let group = names.group(&self.group)?;
        let timeline = &definition.groups[group];
        let stances = timeline.motions.iter().map(|motion| {
            let path = definition.targets.name(motion.target);
            let Some(start) = self.start_poses.get(&**path) else {
                return added[motion.target].map(|(stance, _)| stance);
            };
            let state =
                names.target(path, &start.pose).map(|i| names.state(i, start.state.as_ref()));
            Some(Stance { pose: start.pose, degrees: finite(start.degrees), state: state? })
        });
        let visibilities = timeline.switches.iter().map(|on| {
            let saved = self.start_visibility.get(&**definition.targets.name(on.target));
            saved.copied().or(added[on.target].map(|(_, visible)| visible))
        });
        let stances = stances.collect();
        let visibilities = visibilities.collect();
        Some(Playback {
            paused: self.paused,
            reversed: self.reversed,
            blocked: self.blocked,
            remainder: self.remainder % Speed::NORMAL.0,
            ..Playback::new(group, stances, visibilities)
        })
    }
}

pub(crate) fn finite(degrees: Option<[f32; 3]>) -> Option<[f32; 3]> {
    degrees.filter(|angles| angles.iter().all(|angle| angle.is_finite()))
}

/// Looks saved names up in today's definition, and notes each miss once.
struct Resolver<'a> {
    definition: &'a Compiled,
    actor: SaveId,
    skipped: Vec<Skipped>,
}

impl Resolver<'_> {
    fn skip(&mut self, kind: SkippedKind, name: &str) {
        // Repeats lie close together, and a bounded look back keeps a huge entry from stalling.
        if !self.skipped.iter().rev().take(256).any(|seen| seen.kind == kind && seen.name == name) {
            let skipped = Skipped { actor: self.actor, kind, name: name.to_owned() };
            tracing::warn!("{skipped}");
            self.skipped.push(skipped);
        }
    }

    fn find<T>(&mut self, known: &Named<T>, kind: SkippedKind, name: &str) -> Option<usize> {
        let found = known.find(name);
        if found.is_none() {
            self.skip(kind, name);
        }
        found
    }

    fn group(&mut self, name: &str) -> Option<usize> {
        self.find(&self.definition.groups, SkippedKind::Group, name)
    }

    /// The target at `path`, provided that the pose saved for it can be used.
    fn target(&mut self, path: &str, pose: &Pose) -> Option<usize> {
        let index = self.find(&self.definition.targets, SkippedKind::Target, path)?;
        if !pose.is_finite() {
            self.skip(SkippedKind::Pose, path);
            return None;
        }
        Some(index)
    }

    fn state(&mut self, target: usize, name: Option<&String>) -> Option<usize> {
        self.find(&self.definition.targets[target], SkippedKind::State, name?)
    }
}
