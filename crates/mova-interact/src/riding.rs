//! Moving riders with the platforms that they stand on.
//!
//! Nothing ties a rider to its platform. Each tick looks who stands where, and at its end moves each
//! rider as far as its ground has moved. So the game is free to walk a rider, or have it jump, between
//! any two ticks.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    hash::Hash,
    mem,
};

use glam::{DQuat, DVec3};
use pulse_format::SaveId;

use crate::{Pose, Rider, Runtime, Stage, frame::Frame, snapshot::SavedRider, tick::Tick};

/// The most nanoseconds for which a rider is kept in mid-air. Its platform may never finish loading.
const PATIENCE: u64 = 5_000_000_000;

/// A rider that stood on an active actor when the tick began.
pub(crate) struct Passenger<N> {
    pub(crate) actor: SaveId,
    rider: Rider,
    node: N,
    /// The platform, or a piece of cargo on it.
    ground: N,
    ground_was: Frame,
    /// How many nodes the ground moves with. Of two grounds, the one that stands on the other counts.
    depth: usize,
    /// The path of the target that the ground is, or is carried by.
    target: String,
}

#[derive(Debug)]
pub(crate) struct Riders<N> {
    /// Those that the last tick has moved. A save holds their poses.
    moved: BTreeMap<SaveId, Ride<N>>,
    /// Those of a loaded save that have yet to spawn, or whose platform has yet to begin play.
    late: BTreeMap<SaveId, SavedRider>,
    /// Where the platform of each late rider was when the present tick began.
    late_grounds: Vec<(SaveId, N, Frame)>,
    /// The actors that have spawned and are still loading, each with the nanoseconds for which a rider
    /// has waited on it.
    pub(crate) expected: BTreeMap<SaveId, u64>,
}

#[derive(Debug)]
struct Ride<N> {
    node: N,
    actor: SaveId,
    target: String,
}

impl<N> Default for Riders<N> {
    fn default() -> Self {
        Self {
            moved: BTreeMap::new(),
            late: BTreeMap::new(),
            late_grounds: Vec::new(),
            expected: BTreeMap::new(),
        }
    }
}

impl<N: Copy> Riders<N> {
    pub(crate) fn capture(
        &self,
        look: impl Fn(N) -> Option<(Pose, bool)>,
    ) -> BTreeMap<SaveId, SavedRider> {
        let mut saved = self.late.clone();
        for (&id, Ride { node, actor, target }) in &self.moved {
            if let Some((pose, _)) = look(*node) {
                let target = target.clone();
                saved.insert(id, SavedRider { actor: *actor, target, pose, missed: None });
            }
        }
        saved
    }

    /// The late riders that have spawned, of the actors that are `wanted`.
    fn find_late(
        &self,
        stage: &mut impl Stage<Node = N>,
        wanted: impl Fn(SaveId) -> bool,
    ) -> Vec<(SaveId, N)> {
        let late = self.late.iter().filter(|(_, late)| wanted(late.actor));
        let ids = BTreeSet::from_iter(late.map(|(id, _)| *id));
        match stage.contacts() {
            Some(contacts) if !ids.is_empty() => contacts.find_riders(&ids),
            _ => Vec::new(),
        }
    }

    pub(crate) fn replace(&mut self, saved: BTreeMap<SaveId, SavedRider>) {
        self.moved.clear();
        self.late = saved;
        for waited in self.expected.values_mut() {
            *waited = 0;
        }
    }
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    /// The platform that took the rider with this id along in the last tick.
    pub fn platform_under(&self, rider: SaveId) -> Option<N> {
        let ride = self.riders.moved.get(&rider)?;
        self.target_node(ride.actor, &ride.target)
    }

    fn target_node(&self, actor: SaveId, path: &str) -> Option<N> {
        let actor = self.actors.get(&self.actor(actor)?)?;
        Some(actor.targets[actor.definition.targets.find(path)?].node)
    }

    /// Notes the riders on an actor that has not moved yet in this tick.
    pub(crate) fn board(&self, stage: &mut impl Stage<Node = N>, node: N, tick: &mut Tick<N>) {
        let Some(actor) = self.actors.get(&node).filter(|_| tick.has_contacts) else { return };
        let platforms = actor.definition.platforms.iter().map(|&it| (it, actor.targets[it].node));
        let cargo = actor.carries.iter().filter_map(|carry| Some((carry.target, carry.node?)));
        for (target, ground) in platforms.chain(cargo) {
            let near = stage.contacts().map(|contacts| contacts.near(ground));
            for contact in near.unwrap_or_default() {
                let Some(rider) = contact.standing_rider() else { continue };
                let Some(ground_was) = Frame::of(stage, ground) else { continue };
                let depth = self.holds.supports(stage, ground).count();
                let has_better =
                    tick.passengers.get(&rider.id()).is_some_and(|it| it.depth >= depth);
                if has_better || self.is_moved_otherwise(stage, contact.object, ground) {
                    continue;
                }
                let passenger = Passenger {
                    actor: actor.id,
                    rider,
                    node: contact.object,
                    ground,
                    ground_was,
                    depth,
                    target: actor.definition.targets.name(target).to_string(),
                };
                tick.passengers.insert(rider.id(), passenger);
            }
        }
    }

    /// Whether a rider is cargo, is a child of its ground, or is what that ground moves with.
    fn is_moved_otherwise(&self, stage: &impl Stage<Node = N>, rider: N, ground: N) -> bool {
        self.holds.holder(rider).is_some()
            || self.holds.supports(stage, rider).any(|node| node == ground)
            || self.holds.supports(stage, ground).any(|node| node == rider)
    }

    /// Moves each passenger as far as its ground has moved in the tick.
    pub(crate) fn move_passengers(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        passengers: BTreeMap<SaveId, Passenger<N>>,
    ) {
        self.riders.moved.clear();
        for (id, Passenger { actor, rider, node, ground, ground_was, target, .. }) in passengers {
            // A group that began in this tick may have picked it up.
            if self.holds.holder(node).is_none()
                && let Some(ground_is) = Frame::of(stage, ground).filter(|now| *now != ground_was)
                && let Some(pose) = ridden(stage, node, ground_was, ground_is, Some(rider.up()))
                && let Some(contacts) = stage.contacts()
            {
                contacts.move_rider(node, pose);
                self.riders.moved.insert(id, Ride { node, actor, target });
            }
        }
        for (id, ground, was) in mem::take(&mut self.riders.late_grounds) {
            if let Some(late) = self.riders.late.get_mut(&id)
                && let Some(now) = Frame::of(stage, ground).filter(|now| *now != was)
            {
                let [first, _] = late.missed.unwrap_or([was.onto(Pose::IDENTITY); 2]);
                late.missed = Some([first, now.onto(Pose::IDENTITY)]);
            }
        }
    }

    pub(crate) fn note_grounds_of_late_riders(&mut self, stage: &impl Stage<Node = N>) {
        let grounds = self.riders.late.iter().filter_map(|(&id, late)| {
            let ground = self.target_node(late.actor, &late.target)?;
            Some((id, ground, Frame::of(stage, ground)?))
        });
        self.riders.late_grounds = grounds.collect();
    }

    /// Gives their saved poses to the late riders whose platform is in play. `newcomer` is an actor that
    /// has just begun play, if only its riders are to be looked for.
    pub(crate) fn place_late_riders(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        newcomer: Option<SaveId>,
    ) {
        let waited = newcomer.and_then(|actor| self.riders.expected.remove(&actor));
        let is_ready = |actor| newcomer.map_or(self.nodes.contains_key(&actor), |it| it == actor);
        for (id, node) in self.riders.find_late(stage, is_ready) {
            let Some(late) = self.riders.late.remove(&id) else { continue };
            // A manager has the better pose for a rider that it has a record of, since that may have been
            // patched. But it knows nothing of a fall, or of a platform that has gone on meanwhile.
            let is_recorded = self.records.is_in_use() && stage.record_id(node).is_some();
            if !is_recorded || waited.is_some_and(|time| time > 0) || late.missed.is_some() {
                place(stage, node, &late);
            }
            self.riders.moved.insert(id, Ride { node, actor: late.actor, target: late.target });
        }
    }

    /// Deals with the late riders that are in the world as a tick begins.
    pub(crate) fn look_for_late_riders(&mut self, stage: &mut impl Stage<Node = N>, delta: u64) {
        self.place_late_riders(stage, None);
        let mut loading = BTreeSet::new();
        for (id, node) in self.riders.find_late(stage, |actor| !self.nodes.contains_key(&actor)) {
            let Some(late) = self.riders.late.get(&id) else { continue };
            if self.riders.expected.get(&late.actor).is_some_and(|&waited| waited < PATIENCE) {
                place(stage, node, late);
                loading.insert(late.actor);
            } else {
                // The game has taken the rider to a level without that platform.
                self.riders.late.remove(&id);
            }
        }
        for actor in loading {
            self.riders.expected.entry(actor).and_modify(|it| *it = it.saturating_add(delta));
        }
    }
}

fn place<S: Stage>(stage: &mut S, rider: S::Node, saved: &SavedRider) {
    if !saved.pose.is_finite() {
        return;
    }
    stage.set_pose(rider, saved.pose);
    if let Some([was, now]) = saved.missed.map(|both| both.each_ref().map(Frame::from_pose))
        && let Some(pose) = ridden(stage, rider, was, now, None)
    {
        stage.set_pose(rider, pose);
    }
}

/// The pose of a rider once its ground has gone from one frame to another. It stays upright: of the
/// ground's turn it takes only the part about `up`, and none if that is not known.
fn ridden<S: Stage>(
    stage: &S,
    rider: S::Node,
    ground_was: Frame,
    ground_is: Frame,
    up: Option<DVec3>,
) -> Option<Pose> {
    let before = stage.pose(rider)?;
    let here = Frame::of(stage, rider)?;
    let origin = ground_is.outside(ground_was.inside(here)).origin;
    let Some(up) = up.filter(|_| ground_is.turn != ground_was.turn) else {
        let moved = Frame { origin, ..here }.pose_for(stage, rider, before)?;
        return Some(Pose { translation: moved.translation, ..before });
    };
    let turn = ground_is.turn * ground_was.turn.inverse();
    let yaw = DQuat::from_axis_angle(up, 2.0 * turn.xyz().dot(up).atan2(turn.w));
    Frame { origin, turn: yaw * here.turn }.pose_for(stage, rider, before)
}
