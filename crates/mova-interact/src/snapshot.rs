//! What is saved, and how it is taken from a running world.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    hash::Hash,
};

use pulse_format::{SaveData, SaveId};
use serde::{Deserialize, Serialize};

use crate::{Pose, Refusal, Runtime, actor::Actor, motion::Stance, playback::Playback};

/// The state of every interactive at one instant, by id.
///
/// [`Mova::snapshot`](crate::Mova::snapshot) takes one and [`Mova::restore`](crate::Mova::restore)
/// puts it back. It is plain data, for a `SaveGame` or for a serde format that stores the names of
/// fields, such as JSON. A later release may add fields, which postcard or bincode could not read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub(crate) actors: BTreeMap<SaveId, ActorEntry>,
    /// See [`Records::left_behind`](crate::records::Records::left_behind).
    pub(crate) left_behind: BTreeMap<SaveId, Vec<SaveId>>,
    /// The objects whose carrier has left play in the middle of a ride, each with that carrier.
    #[serde(default)]
    pub(crate) interrupted_rides: BTreeMap<SaveId, SaveId>,
    /// In the order in which they will be delivered.
    #[serde(default)]
    pub(crate) signals: Vec<SavedSignal>,
    /// The riders that a platform was moving. They are not in the entry of its actor, since a player who
    /// has walked on must not be put back on a lift when its level returns.
    #[serde(default)]
    pub(crate) riders: BTreeMap<SaveId, SavedRider>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedSignal {
    pub(crate) to: SaveId,
    pub(crate) group: String,
    /// The nanoseconds that are left.
    pub(crate) delay: u64,
}

impl SavedSignal {
    /// Those of `signals` that ask an actor for a group which none of `known` asks it for.
    pub(crate) fn not_among(mut signals: Vec<Self>, known: &[Self]) -> Vec<Self> {
        let known = BTreeSet::from_iter(known.iter().map(|it| (it.to, it.group.as_str())));
        signals.retain(|signal| !known.contains(&(signal.to, signal.group.as_str())));
        signals
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedRider {
    pub(crate) actor: SaveId,
    pub(crate) target: String,
    /// Relative to the rider's parent.
    pub(crate) pose: Pose,
    /// From where to where in the world the platform has gone while the rider had yet to spawn.
    pub(crate) missed: Option<[Pose; 2]>,
}

// Deriving would register the class, and a manager has a static model of the same class.
impl SaveData for Snapshot {
    const CLASS: &'static str = "mova.Snapshot";
}

impl Snapshot {
    /// The ids of the actors that it has an entry for, in order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = SaveId> {
        self.actors.keys().copied()
    }

    /// Adds the entry from a manager's record. One that the snapshot has already is never the older,
    /// since a manager puts none there for an actor that it has just recorded.
    pub(crate) fn add_recorded(&mut self, id: SaveId, mut entry: ActorEntry) {
        entry.leave_behind(&self.left_behind.remove(&id).unwrap_or_default());
        self.actors.entry(id).or_insert(entry);
    }
}

/// The saved state of one interactive, as a part in a manager's record.
#[derive(Clone, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "mova.Entry", version = 1)]
#[serde(transparent)]
pub(crate) struct Entry(pub(crate) ActorEntry);

/// The saved state of one interactive. It refers to everything by name, so it survives a patch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ActorEntry {
    pub(crate) components: BTreeMap<String, Component>,
    /// A target that is between states is absent.
    pub(crate) current_states: BTreeMap<String, String>,
    pub(crate) cycle_indices: BTreeMap<String, u32>,
    /// The group at each of those positions, which finds the step again after a patch.
    #[serde(default)]
    pub(crate) cycle_groups: BTreeMap<String, String>,
    pub(crate) initial_states: BTreeMap<String, Component>,
    /// In the order started.
    pub(crate) running_groups: Vec<RunningGroup>,
    /// In nanoseconds.
    pub(crate) running_group_times: BTreeMap<String, u64>,
    pub(crate) carried_objects: Vec<CarriedObject>,
    /// The groups that will play by themselves, each with the nanoseconds until then.
    #[serde(default)]
    pub(crate) returns: BTreeMap<String, u64>,
    /// In millionths, for the groups whose speed is not the normal one.
    #[serde(default)]
    pub(crate) speeds: BTreeMap<String, u32>,
    #[serde(default)]
    pub(crate) presses: SavedPresses,
    /// Whether it is to fit itself to today's level. The build that loads it decides that.
    #[serde(skip)]
    pub(crate) follows_level: bool,
}

/// See [`Presses`](crate::press::Presses).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedPresses {
    pub(crate) locked: Option<bool>,
    pub(crate) used: bool,
    pub(crate) cool_down: u64,
    pub(crate) queued: Option<String>,
    pub(crate) refused: Vec<(String, Refusal)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Component {
    pub(crate) pose: Pose,
    /// See [`Stance::degrees`].
    pub(crate) degrees: Option<[f32; 3]>,
    pub(crate) visible: bool,
}

/// A group owns exactly the targets that it has a start for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RunningGroup {
    pub(crate) group: String,
    pub(crate) paused: bool,
    pub(crate) start_poses: BTreeMap<String, StartPose>,
    pub(crate) start_visibility: BTreeMap<String, bool>,
    #[serde(default)]
    pub(crate) reversed: bool,
    #[serde(default)]
    pub(crate) blocked: bool,
    /// See [`Playback::remainder`].
    #[serde(default)]
    pub(crate) remainder: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StartPose {
    pub(crate) pose: Pose,
    pub(crate) degrees: Option<[f32; 3]>,
    pub(crate) state: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CarriedObject {
    pub(crate) object: SaveId,
    pub(crate) target: String,
    /// `None` if the ride ended before the object had spawned.
    pub(crate) group: Option<String>,
    pub(crate) relative: Pose,
    pub(crate) was_simulating: bool,
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    /// The entries of the actors whose id is `wanted`.
    pub(crate) fn snapshot(
        &self,
        look: impl Fn(N) -> Option<(Pose, bool)>,
        wanted: impl Fn(&SaveId) -> bool,
    ) -> Snapshot {
        let ids = self.waiting.keys().chain(self.nodes.keys()).filter(|id| wanted(id));
        let actors = ids.filter_map(|&id| Some((id, self.entry(id, &look)?))).collect();
        let mut interrupted_rides = self.rides.carriers().clone();
        // No tick may have run since a carrier was despawned.
        for (&id, _) in self.carrying.iter().filter(|(_, node)| look(**node).is_none()) {
            let entry = self.entry(id, &look).unwrap_or_default();
            interrupted_rides.extend(entry.cargo().map(|object| (object, id)));
        }
        Snapshot {
            actors,
            left_behind: BTreeMap::new(),
            interrupted_rides,
            signals: self.signals.capture(),
            riders: self.riders.capture(look),
        }
    }

    pub(crate) fn entry(
        &self,
        id: SaveId,
        look: impl Fn(N) -> Option<(Pose, bool)>,
    ) -> Option<ActorEntry> {
        match self.actor(id).and_then(|node| self.actors.get(&node)) {
            Some(actor) => Some(ActorEntry::capture(actor, look)),
            None => self.waiting.get(&id).cloned(),
        }
    }
}

impl ActorEntry {
    pub(crate) fn cargo(&self) -> impl Iterator<Item = SaveId> {
        self.carried_objects.iter().map(|carried| carried.object)
    }

    pub(crate) fn leave_behind(&mut self, cargo: &[SaveId]) {
        self.carried_objects.retain(|carried| !cargo.contains(&carried.object));
    }

    pub(crate) fn capture<N: Copy>(
        actor: &Actor<N>,
        look: impl Fn(N) -> Option<(Pose, bool)>,
    ) -> Self {
        let definition = &actor.definition;
        let mut entry = Self::default();
        for (target, (path, states)) in actor.targets.iter().zip(definition.targets.iter()) {
            let (Stance { pose, degrees, state }, visible) = target.observe(&look);
            entry.components.insert(path.into(), Component { pose, degrees, visible });
            entry.current_states.extend(state.map(|i| (path.into(), states.name(i).to_string())));
            let pose = target.rest.pose;
            let degrees = Some(target.rest.degrees);
            let visible = target.placed.1;
            entry.initial_states.insert(path.into(), Component { pose, degrees, visible });
        }
        for ((name, steps), &position) in definition.cycles.iter().zip(&actor.cycles) {
            entry.cycle_indices.insert(name.into(), position as u32);
            let group = definition.groups.name(steps[position]);
            entry.cycle_groups.insert(name.into(), group.to_string());
        }
        for playback in &actor.running {
            let running = RunningGroup::capture(actor, playback);
            entry.running_group_times.insert(running.group.clone(), playback.elapsed);
            entry.running_groups.push(running);
        }
        let group_name = |group: usize| definition.groups.name(group).to_string();
        entry.returns.extend(actor.returns.iter().map(|(&group, &wait)| (group_name(group), wait)));
        entry
            .speeds
            .extend(actor.speeds.iter().map(|(&group, speed)| (group_name(group), speed.0)));
        let presses = &actor.presses;
        entry.presses = SavedPresses {
            locked: presses.locked,
            used: presses.used,
            cool_down: presses.cool_down,
            queued: presses.queued.map(|cycle| definition.cycles.name(cycle).to_string()),
            refused: presses.refused.iter().map(|&(group, why)| (group_name(group), why)).collect(),
        };

        // An object that vanished together with its actor was unloaded, and will be back. If only
        // one of the two is gone, the ride is over.
        let is_gone = |node| look(node).is_none();
        entry.carried_objects = (actor.carries.iter())
            .filter(|carry| carry.node.is_none_or(|node| is_gone(node) == is_gone(actor.node)))
            .map(|carry| CarriedObject {
                object: carry.object,
                target: definition.targets.name(carry.target).to_string(),
                group: carry.group.map(group_name),
                relative: carry.relative,
                was_simulating: carry.was_simulating,
            })
            .collect();
        entry
    }
}

impl RunningGroup {
    fn capture<N>(actor: &Actor<N>, playback: &Playback) -> Self {
        let targets = &actor.definition.targets;
        let groups = &actor.definition.groups;
        let timeline = &groups[playback.group];
        let poses = timeline.motions.iter().zip(&playback.stances).filter_map(|(motion, start)| {
            let Stance { pose, degrees, state } = (*start)?;
            let state = state.map(|state| targets[motion.target].name(state).to_string());
            Some((targets.name(motion.target).to_string(), StartPose { pose, degrees, state }))
        });
        let visibility = (timeline.switches.iter().zip(&playback.visibilities))
            .filter_map(|(on, start)| Some((targets.name(on.target).to_string(), (*start)?)));
        Self {
            group: groups.name(playback.group).to_string(),
            paused: playback.paused,
            start_poses: poses.collect(),
            start_visibility: visibility.collect(),
            reversed: playback.reversed,
            blocked: playback.blocked,
            remainder: playback.remainder,
        }
    }
}
