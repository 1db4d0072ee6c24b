//! One interactive in play: its targets, and the groups that are running on them.

use std::{fmt::Debug, sync::Arc, time::Duration};

use pulse_format::SaveId;

use crate::{
    Definition, Event, PlayError, Pose, Stage,
    carry::Carry,
    definition::{Compiled, Repeat},
    motion::{Rest, Stance},
    placement,
    stage::look,
    suggestion::nearest,
    timeline::Timeline,
};

#[derive(Debug)]
pub(crate) struct Actor<N> {
    pub(crate) id: SaveId,
    pub(crate) node: N,
    pub(crate) definition: Arc<Compiled>,
    /// In the order of the definition's targets.
    pub(crate) targets: Vec<Target<N>>,
    /// The step that each cycle plays next.
    pub(crate) cycles: Vec<usize>,
    /// In the order started.
    pub(crate) running: Vec<Playback>,
    pub(crate) carries: Vec<Carry<N>>,
    /// Whether neither the game nor a save has changed it since it began play.
    pub(crate) is_as_placed: bool,
}

#[derive(Debug)]
pub(crate) struct Target<N> {
    pub(crate) node: N,
    /// How this level has it. A load can bring another rest pose; a new game comes back to this.
    pub(crate) placed: (Pose, bool),
    pub(crate) rest: Rest,
    /// As last seen or set, which is what gets saved if the node is despawned without notice.
    pub(crate) stance: Stance,
    pub(crate) visible: bool,
}

impl<N: Copy> Target<N> {
    /// The stance and visibility, with any change that the game has made directly.
    pub(crate) fn observe(&self, look: impl Fn(N) -> Option<(Pose, bool)>) -> (Stance, bool) {
        let (pose, visible) = look(self.node).unwrap_or((self.stance.pose, self.visible));
        (Stance { pose, ..self.stance }, visible)
    }

    pub(crate) fn set_stance(&mut self, stage: &mut impl Stage<Node = N>, stance: Stance) {
        self.stance = stance;
        stage.set_pose(self.node, stance.pose);
    }

    pub(crate) fn set_visible(&mut self, stage: &mut impl Stage<Node = N>, visible: bool) {
        self.visible = visible;
        // Engines track changes, and a write that changes nothing would still count as one.
        if stage.visible(self.node) != Some(visible) {
            stage.set_visible(self.node, visible);
        }
    }
}

/// A running group.
#[derive(Debug)]
pub(crate) struct Playback {
    pub(crate) group: usize,
    pub(crate) elapsed: u64,
    pub(crate) paused: bool,
    /// Where each of the group's motions started, or `None` once another group has taken it over.
    pub(crate) stances: Vec<Option<Stance>>,
    /// The same for its switches.
    pub(crate) visibilities: Vec<Option<bool>>,
}

impl Playback {
    /// When it finishes, if it ever does.
    fn end(&self, timeline: &Timeline) -> Option<u64> {
        let mut owned = timeline.motions.iter().zip(&self.stances).filter(|(_, s)| s.is_some());
        let endless = timeline.repeat != Repeat::Once || owned.any(|(m, _)| m.is_endless());
        (!endless).then_some(timeline.length)
    }

    /// Whether the group has targets and has lost them all.
    pub(crate) fn is_displaced(&self) -> bool {
        self.stances.len() + self.visibilities.len() > 0
            && self.stances.iter().all(Option::is_none)
            && self.visibilities.iter().all(Option::is_none)
    }

    fn give_way(&mut self, own: &Timeline, to: &Timeline) {
        for (motion, start) in own.motions.iter().zip(&mut self.stances) {
            start.take_if(|_| to.motions.iter().any(|other| other.target == motion.target));
        }
        for (switches, start) in own.switches.iter().zip(&mut self.visibilities) {
            start.take_if(|_| to.switches.iter().any(|other| other.target == switches.target));
        }
    }
}

impl<N: Copy + Debug> Actor<N> {
    /// Finds the targets and notes how they are placed. Changes nothing on the stage.
    pub(crate) fn new(
        stage: &impl Stage<Node = N>,
        node: N,
        id: SaveId,
        definition: &Definition,
    ) -> Result<Self, PlayError> {
        let definition = Arc::clone(&definition.0);
        let targets = (definition.targets.iter())
            .map(|(path, states)| {
                let node = find_target(stage, node, id, path)?;
                let pose = stage.pose(node).unwrap_or_default();
                let visible = stage.visible(node).unwrap_or(true);
                let (rest, stance) = placement::recognise(pose, states);
                Ok(Target { node, placed: (pose, visible), rest, stance, visible })
            })
            .collect::<Result<_, _>>()?;
        Ok(Self {
            id,
            node,
            definition,
            targets,
            cycles: Vec::new(),
            running: Vec::new(),
            carries: Vec::new(),
            is_as_placed: true,
        })
    }

    /// Puts everything as the level placed it. The caller has let go of what was carried.
    pub(crate) fn rewind(&mut self, stage: &mut impl Stage<Node = N>) {
        self.running.clear();
        for (target, (_, states)) in self.targets.iter_mut().zip(self.definition.targets.iter()) {
            let (pose, visible) = target.placed;
            let (rest, stance) = placement::recognise(pose, states);
            target.rest = rest;
            target.set_stance(stage, stance);
            target.set_visible(stage, visible);
        }
        self.cycles = (self.definition.cycles.iter())
            .map(|(_, cycle)| placement::cycle_position(&self.definition, cycle, &self.targets))
            .collect();
    }

    pub(crate) fn find_group(&self, name: &str) -> Result<usize, PlayError> {
        let groups = &self.definition.groups;
        groups.find(name).ok_or_else(|| PlayError::UnknownGroup {
            id: self.id,
            name: name.to_owned(),
            nearest: nearest(name, groups.names()),
        })
    }

    /// Moves a cycle on, the first one if none is named, and returns the group to play.
    pub(crate) fn step_cycle(&mut self, name: Option<&str>) -> Result<usize, PlayError> {
        let cycles = &self.definition.cycles;
        let cycle = match name {
            None if self.cycles.is_empty() => return Err(PlayError::NoCycle { id: self.id }),
            None => 0,
            Some(name) => cycles.find(name).ok_or_else(|| PlayError::UnknownCycle {
                id: self.id,
                name: name.to_owned(),
                nearest: nearest(name, cycles.names()),
            })?,
        };
        let position = self.cycles[cycle];
        self.cycles[cycle] = (position + 1) % cycles[cycle].len();
        Ok(cycles[cycle][position])
    }

    /// False if the group is not running.
    pub(crate) fn set_paused(&mut self, group: usize, paused: bool) -> bool {
        let playback = self.running.iter_mut().find(|playback| playback.group == group);
        playback.map(|playback| playback.paused = paused).is_some()
    }

    /// Starts `group` from where its targets are, and takes them from the groups that had them.
    pub(crate) fn start(&mut self, stage: &impl Stage<Node = N>, group: usize) {
        let groups = &self.definition.groups;
        let timeline = &groups[group];
        self.running.retain_mut(|older| {
            older.give_way(&groups[older.group], timeline);
            older.group != group && !older.is_displaced()
        });
        let now = |target: usize| self.targets[target].observe(look(stage));
        self.running.push(Playback {
            group,
            elapsed: 0,
            paused: false,
            stances: timeline.motions.iter().map(|on| Some(now(on.target).0)).collect(),
            visibilities: timeline.switches.iter().map(|on| Some(now(on.target).1)).collect(),
        });
    }

    /// Puts a saved group back at its time, and takes no target from any other.
    pub(crate) fn resume(&mut self, stage: &mut impl Stage<Node = N>, playback: Playback) {
        show(stage, &self.definition, &mut self.targets, &playback);
        self.running.push(playback);
    }

    /// Sets the time of a running group and shows it, without events. False if it is not running.
    pub(crate) fn scrub(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        group: usize,
        to: u64,
    ) -> bool {
        let Self { definition, targets, running, .. } = self;
        let Some(playback) = running.iter_mut().find(|playback| playback.group == group) else {
            return false;
        };
        playback.elapsed = playback.end(&definition.groups[group]).map_or(to, |end| to.min(end));
        show(stage, definition, targets, playback);
        true
    }

    /// Moves every group that is not paused on by `delta`, which is more than zero.
    pub(crate) fn advance(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        delta: u64,
        events: &mut Vec<Event<N>>,
    ) {
        let Self { id, node, definition, targets, running, .. } = self;
        running.retain_mut(|playback| {
            if playback.paused {
                return true;
            }
            let timeline = &definition.groups[playback.group];
            let (from, to) = (playback.elapsed, playback.elapsed.saturating_add(delta));
            playback.elapsed = to;
            show(stage, definition, targets, playback);

            let mut send = |time: u64, name| {
                let group = Arc::clone(definition.groups.name(playback.group));
                let ago = Duration::from_nanos(to - time);
                events.push(Event { actor: *node, id: *id, group, name, ago });
            };
            timeline.cues_between(from, to, |time, name| send(time, Some(Arc::clone(name))));
            let finished = playback.end(timeline).filter(|&end| end <= to);
            if let Some(end) = finished {
                send(end.max(from), None);
            }
            finished.is_none()
        });
    }
}

/// Writes the targets that `playback` still owns as they are at its time.
fn show<S: Stage>(
    stage: &mut S,
    definition: &Compiled,
    targets: &mut [Target<S::Node>],
    playback: &Playback,
) {
    let timeline = &definition.groups[playback.group];
    for (motion, start) in timeline.motions.iter().zip(&playback.stances) {
        let Some(start) = *start else { continue };
        let (target, states) = (&mut targets[motion.target], &definition.targets[motion.target]);
        let stance = timeline.stance(motion, start, states, &target.rest, playback.elapsed);
        target.set_stance(stage, stance);
    }
    for (switches, start) in timeline.switches.iter().zip(&playback.visibilities) {
        let Some(start) = *start else { continue };
        let visible = timeline.visible(switches, start, playback.elapsed);
        targets[switches.target].set_visible(stage, visible);
    }
}

fn find_target<S: Stage>(
    stage: &S,
    actor: S::Node,
    id: SaveId,
    path: &str,
) -> Result<S::Node, PlayError> {
    path.split('/').filter(|&step| step != ".").try_fold(actor, |parent, step| {
        stage.find_child(parent, step).ok_or_else(|| PlayError::MissingTarget {
            id,
            path: path.to_owned(),
            step: step.to_owned(),
            nearest: nearest(step, stage.child_names(parent).iter().map(String::as_str)),
        })
    })
}
