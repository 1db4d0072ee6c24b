//! Picking objects up, moving them along with their holder, and letting go.

use std::{collections::BTreeSet, fmt::Debug, hash::Hash, iter};

use foldhash::HashMap;
use pulse_format::SaveId;

use crate::{
    Pose, Runtime, Stage,
    actor::Actor,
    frame::{Frame, MAX_DEPTH, ancestors},
};

#[derive(Debug)]
pub(crate) struct Carry<N> {
    pub(crate) object: SaveId,
    /// `None` from a load until the object has spawned.
    pub(crate) node: Option<N>,
    pub(crate) target: usize,
    /// The object is let go once this group is not running.
    pub(crate) group: Option<usize>,
    /// The grip is rigid: the target's scale plays no part, and the scale here is the object's own.
    pub(crate) relative: Pose,
    pub(crate) was_simulating: bool,
}

/// What is carried, across all actors.
#[derive(Debug)]
pub(crate) struct Holds<N> {
    by_object: HashMap<N, Hold<N>>,
    /// For each object that a save says is carried and that has not been found yet, its actor.
    awaited: HashMap<SaveId, N>,
}

#[derive(Clone, Copy, Debug)]
struct Hold<N> {
    actor: N,
    holder: N,
    relative: Pose,
}

impl<N> Default for Holds<N> {
    fn default() -> Self {
        Self { by_object: HashMap::default(), awaited: HashMap::default() }
    }
}

impl<N: Copy + Eq + Hash> Holds<N> {
    pub(crate) fn holder(&self, object: N) -> Option<N> {
        self.by_object.get(&object).map(|hold| hold.holder)
    }

    /// `node`, then everything that it moves with.
    pub(crate) fn supports(
        &self,
        stage: &impl Stage<Node = N>,
        node: N,
    ) -> impl Iterator<Item = N> {
        iter::successors(Some(node), |&node| self.holder(node).or_else(|| stage.parent(node)))
            .take(MAX_DEPTH)
    }

    /// Takes hold and answers whether the object was simulating. `None` if it is held already, or
    /// would end up carrying itself.
    fn grab(&mut self, stage: &mut impl Stage<Node = N>, object: N, hold: Hold<N>) -> Option<bool> {
        if self.by_object.contains_key(&object)
            || self.supports(stage, hold.holder).any(|node| node == object)
        {
            return None;
        }
        self.by_object.insert(object, hold);
        let was_simulating = stage.park_physics(object);
        stage.attach(object, hold.holder);
        Some(was_simulating)
    }

    /// Leaves the object where it is.
    fn release(&mut self, stage: &mut impl Stage<Node = N>, carry: &Carry<N>) {
        let Some(object) = carry.node else {
            self.awaited.remove(&carry.object);
            return;
        };
        self.by_object.remove(&object);
        stage.detach(object);
        stage.resume_physics(object, carry.was_simulating);
    }

    pub(crate) fn release_all(&mut self, stage: &mut impl Stage<Node = N>, actor: &mut Actor<N>) {
        for carry in actor.carries.drain(..) {
            self.release(stage, &carry);
        }
    }

    /// Lets go of the objects whose group has ended. One that has yet to spawn is still owed its
    /// place and its physics, so it is kept.
    pub(crate) fn release_ended(&mut self, stage: &mut impl Stage<Node = N>, actor: &mut Actor<N>) {
        actor.carries.retain_mut(|carry| {
            carry.group.take_if(|group| actor.running.iter().all(|other| other.group != *group));
            let ended = carry.group.is_none() && carry.node.is_some();
            if ended {
                self.release(stage, carry);
            }
            !ended
        });
    }

    /// Takes hold of the saved objects that are among `spawned`, and forgets what has been despawned.
    fn refresh(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        actor: &mut Actor<N>,
        spawned: &HashMap<SaveId, N>,
    ) {
        actor.carries.retain_mut(|carry| {
            let holder = actor.targets[carry.target].node;
            if stage.pose(holder).is_none() || carry.node.is_some_and(|n| stage.pose(n).is_none()) {
                self.release(stage, carry);
                return false;
            }
            if carry.node.is_some() {
                return true;
            }
            let Some(&object) = spawned.get(&carry.object) else {
                self.awaited.insert(carry.object, actor.node);
                return true;
            };
            self.awaited.remove(&carry.object);
            // What the body is doing now says nothing of how it was before the carry.
            let hold = Hold { actor: actor.node, holder, relative: carry.relative };
            carry.node = self.grab(stage, object, hold).map(|_| object);
            carry.node.is_some()
        });
    }

    /// Moves held objects to their places on their holders.
    fn follow(&self, stage: &mut impl Stage<Node = N>, mut objects: Vec<N>) {
        // A cart on a lift has to be moved before the crate on the cart.
        objects.sort_by_cached_key(|&object| {
            (self.supports(stage, object).count(), ancestors(stage, object).count())
        });
        for object in objects {
            if let Some(Hold { holder, relative, .. }) = self.by_object.get(&object)
                && let Some(holder) = Frame::of(stage, *holder)
                && let Some(pose) =
                    holder.outside(Frame::from_pose(relative)).pose_for(stage, object, *relative)
            {
                stage.set_pose(object, pose);
            }
        }
    }
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    pub(crate) fn pick_up(&mut self, stage: &mut impl Stage<Node = N>, node: N, group: usize) {
        let Some(actor) = self.actors.get(&node) else { return };
        let targets = actor.definition.groups[group].carry.iter();
        let holders = Vec::from_iter(targets.map(|&target| (target, actor.targets[target].node)));
        for (target, holder) in holders {
            let mut found = stage.overlaps(holder);
            found.sort_by_key(|&(id, _)| id);
            for (id, object) in found {
                // Another actor may be owed this object by a save, or have vanished while holding it.
                let holding = self.holds.by_object.get(&object).map(|hold| hold.actor);
                let other = holding.or(self.holds.awaited.get(&id).copied());
                if let Some(other) = other.filter(|&other| other != node) {
                    self.settle_carries(stage, &[other]);
                }
                if let Some(relative) = grip(stage, object, holder)
                    && let Some(actor) = self.actors.get_mut(&node)
                    && let Some(was_simulating) =
                        self.holds.grab(stage, object, Hold { actor: node, holder, relative })
                {
                    actor.carries.push(Carry {
                        object: id,
                        node: Some(object),
                        target,
                        group: Some(group),
                        relative,
                        was_simulating,
                    });
                }
            }
        }
    }

    pub(crate) fn let_go(&mut self, stage: &mut impl Stage<Node = N>, object: N) -> bool {
        let Some(node) = self.holds.by_object.get(&object).map(|hold| hold.actor) else {
            return false;
        };
        let carries = self.actors.get_mut(&node).into_iter().flat_map(|actor| &mut actor.carries);
        for carry in carries.filter(|carry| carry.node == Some(object)) {
            carry.group = None;
        }
        self.settle_carries_around(stage, node);
        true
    }

    pub(crate) fn settle_all_carries(&mut self, stage: &mut impl Stage<Node = N>) {
        self.settle_carries(stage, &Vec::from_iter(self.carrying.values().copied()));
    }

    /// Settles the cargo of one actor, of those that carry it, and of those that it carries. Settling
    /// all would make each press cost as much as all lifts that are under way.
    pub(crate) fn settle_carries_around(&mut self, stage: &mut impl Stage<Node = N>, node: N) {
        let Some(actor) = self.actors.get(&node) else { return };
        let mut carriers = vec![node];
        for own in iter::once(node).chain(actor.targets.iter().map(|target| target.node)) {
            let below = self.holds.supports(stage, own);
            let holds = below.filter_map(|support| self.holds.by_object.get(&support));
            carriers.extend(holds.map(|hold| hold.actor));
        }
        // Nothing can carry itself, so this comes to an end.
        let mut above = Vec::from_iter(self.carried(node));
        while let Some(object) = above.pop() {
            if self.actors.contains_key(&object) && !carriers.contains(&object) {
                carriers.push(object);
                above.extend(self.carried(object));
            }
        }
        carriers.sort_by_key(|&carrier| self.id(carrier));
        carriers.dedup();
        self.settle_carries(stage, &carriers);
    }

    /// Finds the cargo of these actors, puts it in its place, and lets go of it where its ride is over.
    fn settle_carries(&mut self, stage: &mut impl Stage<Node = N>, carriers: &[N]) {
        let actors = carriers.iter().filter_map(|node| self.actors.get(node));
        let missing = actors.flat_map(|actor| &actor.carries).filter(|carry| carry.node.is_none());
        let missing = BTreeSet::from_iter(missing.map(|carry| carry.object));
        let mut spawned = HashMap::default();
        if !missing.is_empty() {
            spawned.extend(stage.find_carriables(&missing));
        }
        for &node in carriers {
            if stage.pose(node).is_none() {
                self.retire(stage, node);
            } else if let Some(actor) = self.actors.get_mut(&node) {
                self.holds.refresh(stage, actor, &spawned);
            }
        }
        // Objects are moved first, so that they are let go at the very end of the ride.
        let cargo = carriers.iter().flat_map(|&node| self.carried(node));
        self.holds.follow(stage, cargo.collect());
        for node in carriers {
            let Some(actor) = self.actors.get_mut(node) else { continue };
            self.holds.release_ended(stage, actor);
            if actor.carries.is_empty() {
                self.carrying.remove(&actor.id);
            }
        }
    }
}

fn grip<S: Stage>(stage: &S, object: S::Node, holder: S::Node) -> Option<Pose> {
    let relative = Frame::of(stage, holder)?.inside(Frame::of(stage, object)?);
    Some(relative.onto(stage.pose(object)?))
}
