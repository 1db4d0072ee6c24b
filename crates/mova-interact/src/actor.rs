//! One interactive in play: its targets, and the groups that are running on them.

use std::{collections::BTreeMap, fmt::Debug, sync::Arc};

use pulse_format::SaveId;

use crate::{
    Definition, PlayError, Pose, Stage,
    carry::Carry,
    definition::Compiled,
    motion::{Rest, Stance},
    placement,
    playback::{Playback, Speed},
    press::Presses,
    stage::look,
    suggestion::nearest,
};

#[derive(Debug)]
pub(crate) struct Actor<N> {
    pub(crate) id: SaveId,
    pub(crate) node: N,
    pub(crate) definition: Arc<Compiled>,
    /// See [`Definition::receivers`].
    pub(crate) receivers: Arc<[Option<SaveId>]>,
    /// In the order of the definition's targets.
    pub(crate) targets: Vec<Target<N>>,
    /// The step that each cycle plays next.
    pub(crate) cycles: Vec<usize>,
    /// In the order started.
    pub(crate) running: Vec<Playback>,
    pub(crate) carries: Vec<Carry<N>>,
    /// The groups that will play by themselves, each with the nanoseconds until then.
    pub(crate) returns: BTreeMap<usize, u64>,
    /// The groups whose speed is not the normal one.
    pub(crate) speeds: BTreeMap<usize, Speed>,
    pub(crate) presses: Presses,
    /// How far into the present tick it has been moved. Zero between ticks.
    pub(crate) clock: u64,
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

impl<N: Copy + Debug> Actor<N> {
    /// Finds the targets and notes how they are placed. Changes nothing on the stage.
    pub(crate) fn new(
        stage: &impl Stage<Node = N>,
        node: N,
        id: SaveId,
        definition: &Definition,
    ) -> Result<Self, PlayError> {
        let receivers = Arc::clone(&definition.receivers);
        let definition = Arc::clone(&definition.compiled);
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
            receivers,
            targets,
            cycles: Vec::new(),
            running: Vec::new(),
            carries: Vec::new(),
            returns: BTreeMap::new(),
            speeds: BTreeMap::new(),
            presses: Presses::default(),
            clock: 0,
            is_as_placed: true,
        })
    }

    /// Ends all that goes on by itself.
    pub(crate) fn halt(&mut self) {
        self.running.clear();
        self.returns.clear();
        self.presses.queued = None;
    }

    /// Whether a tick has anything to do for it, apart from moving what it carries.
    pub(crate) fn is_active(&self) -> bool {
        self.running.iter().any(|playback| self.is_playing(playback))
            || !self.returns.is_empty()
            || self.presses.cool_down > 0
            || !self.presses.refused.is_empty()
            || self.due_press().is_some()
    }

    pub(crate) fn is_playing(&self, playback: &Playback) -> bool {
        !playback.paused && self.speed(playback.group) != Speed(0)
    }

    pub(crate) fn speed(&self, group: usize) -> Speed {
        self.speeds.get(&group).copied().unwrap_or(Speed::NORMAL)
    }

    pub(crate) fn set_speed(&mut self, group: usize, speed: Speed) {
        if speed == Speed::NORMAL {
            self.speeds.remove(&group);
        } else {
            self.speeds.insert(group, speed);
        }
    }

    pub(crate) fn playback(&self, group: usize) -> Option<&Playback> {
        self.running.iter().find(|playback| playback.group == group)
    }

    fn playback_mut(&mut self, group: usize) -> Option<&mut Playback> {
        self.running.iter_mut().find(|playback| playback.group == group)
    }

    /// Puts everything as the level placed it. The caller has let go of what was carried.
    pub(crate) fn rewind(&mut self, stage: &mut impl Stage<Node = N>) {
        self.halt();
        self.speeds.clear();
        self.presses = Presses::default();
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

    /// The cycle of this name, or the first one.
    pub(crate) fn find_cycle(&self, name: Option<&str>) -> Result<usize, PlayError> {
        let cycles = &self.definition.cycles;
        match name {
            None if self.cycles.is_empty() => Err(PlayError::NoCycle { id: self.id }),
            None => Ok(0),
            Some(name) => cycles.find(name).ok_or_else(|| PlayError::UnknownCycle {
                id: self.id,
                name: name.to_owned(),
                nearest: nearest(name, cycles.names()),
            }),
        }
    }

    pub(crate) fn next_group(&self, cycle: usize) -> usize {
        self.definition.cycles[cycle][self.cycles[cycle]]
    }

    /// Moves a cycle on, and returns the group to play.
    pub(crate) fn step_cycle(&mut self, cycle: usize) -> usize {
        let group = self.next_group(cycle);
        self.cycles[cycle] = (self.cycles[cycle] + 1) % self.definition.cycles[cycle].len();
        group
    }

    /// Tells the cycles that `group` has been played, or undone, by something other than a press.
    /// Otherwise the next press would open a door that a lever has opened already.
    pub(crate) fn align_cycles(&mut self, group: usize, is_played: bool) {
        for ((_, steps), position) in self.definition.cycles.iter().zip(&mut self.cycles) {
            // A group can be in a cycle twice, so the search begins with the step last played.
            let last_played = *position + steps.len() - 1;
            let mut order = (0..steps.len()).map(|ahead| (last_played + ahead) % steps.len());
            if let Some(step) = order.find(|&step| steps[step] == group) {
                *position = (step + usize::from(is_played)) % steps.len();
            }
        }
    }

    /// False if the group is not running.
    pub(crate) fn set_paused(&mut self, group: usize, paused: bool) -> bool {
        self.playback_mut(group).map(|playback| playback.paused = paused).is_some()
    }

    /// False if the group is not running.
    pub(crate) fn turn_round(&mut self, group: usize) -> bool {
        let Some(playback) = self.playback_mut(group) else { return false };
        playback.turn_round();
        let is_forwards = !playback.reversed;
        self.align_cycles(group, is_forwards);
        true
    }

    /// False if the group is neither running nor due to play by itself.
    pub(crate) fn stop(&mut self, group: usize) -> bool {
        let was_running = self.playback(group).is_some();
        self.running.retain(|playback| playback.group != group);
        self.returns.remove(&group).is_some() || was_running
    }

    /// Starts `group` from where its targets are, and takes them from the groups that had them.
    pub(crate) fn start(&mut self, stage: &impl Stage<Node = N>, group: usize) {
        let groups = &self.definition.groups;
        let timeline = &groups[group];
        self.running.retain_mut(|older| {
            older.give_way(&groups[older.group], timeline);
            older.group != group && !older.is_displaced()
        });
        // A door that is closed by hand, or opened anew, must not close again on its old timer.
        self.returns.retain(|&due, _| due != group && !timeline.competes_with(&groups[due]));
        let now = |target: usize| self.targets[target].observe(look(stage));
        let stances = timeline.motions.iter().map(|on| Some(now(on.target).0));
        let visibilities = timeline.switches.iter().map(|on| Some(now(on.target).1));
        self.running.push(Playback::new(group, stances.collect(), visibilities.collect()));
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
}

/// Writes the targets that `playback` still owns as they are at its time.
pub(crate) fn show<S: Stage>(
    stage: &mut S,
    definition: &Compiled,
    targets: &mut [Target<S::Node>],
    playback: &Playback,
) {
    let timeline = &definition.groups[playback.group];
    // An instant action at time zero would otherwise never be undone.
    let is_undone = playback.reversed && playback.elapsed == 0;
    for (motion, start) in timeline.motions.iter().zip(&playback.stances) {
        let Some(start) = *start else { continue };
        let target = &mut targets[motion.target];
        let states = &definition.targets[motion.target];
        let stance = timeline.stance(motion, start, states, &target.rest, playback.elapsed);
        target.set_stance(stage, if is_undone { start } else { stance });
    }
    for (switches, start) in timeline.switches.iter().zip(&playback.visibilities) {
        let Some(start) = *start else { continue };
        let visible = timeline.visible(switches, start, playback.elapsed);
        targets[switches.target].set_visible(stage, if is_undone { start } else { visible });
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
