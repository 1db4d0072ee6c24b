//! Putting children under their parents, and pointing references at objects that have come back.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use pulse_format::SaveId;
use pulse_report::{Problem, ProblemKind};

use crate::base::{Budget, Host};
use crate::classes::{Env, Joint, Replacements, can_hang_under};

/// Replaces the dead handles of the objects that have come back.
pub(crate) fn relink<H: Host>(env: &mut Env<H>, world: &mut H::World) {
    let live = &mut *env.live;
    if !live.links.has_due() {
        return;
    }
    let mut replacements = live.links.take_due(|id| live.objects.object_of(id));
    // In a new world, a handle from the old one may be another object's.
    replacements.retain(|dead, _| !H::contains(world, *dead));
    if !replacements.is_empty() {
        let replacements = Replacements::new(replacements);
        for relinker in env.setup.registry.relinkers() {
            relinker.relink(world, &replacements);
        }
    }
}

pub(crate) struct Joining<H: Host> {
    /// By parent and place.
    joints: Vec<Joint<H>>,
    /// The parents that are left to do, last first.
    families: Vec<Family>,
    /// The children that would have come to hang under themselves. They wait as orphans, since a
    /// later wave may clear the way.
    blocked: Vec<SaveId>,
    has_joined: bool,
}

/// The children of one parent.
struct Family {
    joints: Range<usize>,
    /// How many of the joints lie between them and their root, with their own.
    depth: u32,
}

/// How many levels of a hierarchy an engine that recurses gets, for each level that a value may have.
const LEVELS_PER_DEPTH: u32 = 4;

impl<H: Host> Joining<H> {
    pub(crate) fn new() -> Self {
        Self { joints: Vec::new(), families: Vec::new(), blocked: Vec::new(), has_joined: false }
    }

    /// Whether a child may have been put under a parent since the last call.
    pub(crate) fn take_has_joined(&mut self) -> bool {
        std::mem::take(&mut self.has_joined)
    }

    /// Goes on with the joints of a wave, which the first call brings. Returns whether it is done.
    pub(super) fn step(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        joints: Vec<Joint<H>>,
        budget: &mut Budget,
    ) -> bool {
        if self.families.is_empty() {
            self.begin(env, world, joints);
        }
        while let Some(family) = self.families.pop() {
            let joints = &self.joints[family.joints];
            let most = env.setup.limits.max_depth().saturating_mul(LEVELS_PER_DEPTH);
            if H::RECURSES_INTO_CHILDREN && family.depth.is_multiple_of(most) {
                leave_waiting(env, world, joints, most);
            } else {
                join_family(env, world, joints, &mut self.blocked);
            }
            self.has_joined = true;
            if budget.step() {
                break;
            }
        }
        self.families.is_empty()
    }

    /// Joins the orphans whose parent has come with no record, and gives up on those still blocked.
    pub(crate) fn finish(&mut self, env: &mut Env<H>, world: &mut H::World) {
        if !env.live.attachments.has_work() && self.blocked.is_empty() {
            return;
        }
        self.step(env, world, Vec::new(), &mut Budget::unlimited(env.time));
        for child in self.blocked.drain(..) {
            env.live.attachments.remove_orphan(child);
            if let Some(object) = env.live.objects.object_of(child) {
                H::set_awaits_parent(world, object, false);
            }
            let message = "it cannot go under its saved parent, which hangs under it";
            env.report.add_problem(Problem::new(ProblemKind::NotReset, message).with_object(child));
        }
    }

    fn begin(&mut self, env: &mut Env<H>, world: &mut H::World, mut joints: Vec<Joint<H>>) {
        let live = &mut *env.live;
        for (child, parent, place) in live.attachments.take_stranded() {
            let Some(object) = live.objects.object_of(child) else { continue };
            if H::parent(world, object).is_some_and(|parent| !H::contains(world, parent)) {
                H::set_parent(world, object, None);
                joints.push(Joint { child: object, parent, place });
            }
        }
        let mut parents = live.attachments.take_due();
        let blocked = self.blocked.drain(..).filter_map(|child| live.attachments.awaited_by(child));
        parents.extend(blocked.map(|(parent, _)| parent));
        parents.retain(|parent| live.objects.find(*parent).is_some());
        for parent in parents {
            for (place, child) in live.attachments.take_orphans_of(parent) {
                let Some(key) = live.objects.find(child) else { continue };
                let child = live.objects[key].object();
                // The game may have moved it on, or given it another parent.
                if H::awaits_parent(world, child) && H::parent(world, child).is_none() {
                    joints.push(Joint { child, parent, place });
                }
                H::set_awaits_parent(world, child, false);
                live.objects.mark_dirty(key);
            }
        }

        joints.sort_by_key(|joint| (joint.parent, joint.place));
        let mut start = 0;
        let families = joints.chunk_by(|a, b| a.parent == b.parent).map(|family| {
            start += family.len();
            Family { joints: start - family.len()..start, depth: 0 }
        });
        self.families = families.collect();
        self.joints = joints;
        self.put_deepest_last(env);
    }

    /// A parent that does not hang under its own yet has no ancestors to check for a cycle. So going
    /// from the leaves up keeps a long chain from costing the square of its length.
    fn put_deepest_last(&mut self, env: &Env<H>) {
        let parent_of =
            |family: &Family| env.live.objects.object_of(self.joints[family.joints.start].parent);
        let families = self.families.iter().enumerate();
        let by_parent: HashMap<_, _> =
            families.filter_map(|(at, it)| Some((parent_of(it)?, at))).collect();
        let mut above = vec![None; self.families.len()];
        for (at, family) in self.families.iter().enumerate() {
            for joint in &self.joints[family.joints.clone()] {
                if let Some(below) = by_parent.get(&joint.child) {
                    above[*below] = Some(at);
                }
            }
        }

        let mut depths = vec![0; above.len()];
        let mut path = Vec::new();
        for start in 0..above.len() {
            // Marking the way up also ends a walk round a cycle, which a damaged save may hold.
            let mut next = Some(start);
            while let Some(family) = next.filter(|family| depths[*family] == 0) {
                depths[family] = 1;
                path.push(family);
                next = above[family];
            }
            let base = next.map_or(0, |family| depths[family]);
            for (family, depth) in path.drain(..).rev().zip(base + 1..) {
                depths[family] = depth;
            }
        }
        for (family, depth) in self.families.iter_mut().zip(depths) {
            family.depth = depth;
        }
        self.families.sort_by_key(|family| (family.depth, Reverse(family.joints.start)));
    }
}

/// Cuts a chain that would overflow the engine's stack. The next save still has the children's parent.
#[cold]
fn leave_waiting<H: Host>(env: &mut Env<H>, world: &mut H::World, family: &[Joint<H>], most: u32) {
    for joint in family {
        let Some(key) = env.live.objects.find_object(joint.child) else { continue };
        if H::parent(world, joint.child).is_some() {
            // The game has built this hierarchy itself.
            continue;
        }
        let id = env.live.objects[key].id();
        env.live.attachments.add_orphan(id, joint.parent, joint.place);
        H::set_awaits_parent(world, joint.child, true);
        let message = format!(
            "it is left a root, since it would have {most} ancestors; if that is intended, raise \
             `Limits::with_max_depth`"
        );
        env.report.add_problem(Problem::new(ProblemKind::NotReset, message).with_object(id));
    }
}

fn join_family<H: Host>(
    env: &mut Env<H>,
    world: &mut H::World,
    family: &[Joint<H>],
    blocked: &mut Vec<SaveId>,
) {
    let live = &mut *env.live;
    let parent_key = live.objects.find(family[0].parent);
    let parent =
        parent_key.map(|key| live.objects[key].object()).filter(|it| H::contains(world, *it));
    let mut ancestors = None;
    let mut joined = Vec::with_capacity(family.len());
    for joint in family {
        let child = joint.child;
        let Some(key) = live.objects.find_object(child).filter(|_| H::contains(world, child))
        else {
            continue;
        };
        let id = live.objects[key].id();
        let can_hang =
            parent_key.is_some_and(|parent| can_hang_under(&live.objects, child, parent));
        if let Some(parent) = parent.filter(|_| can_hang) {
            if H::parent(world, child) == Some(parent) {
                joined.push(joint);
                continue;
            }
            let ancestors = ancestors.get_or_insert_with(|| {
                HashSet::from_iter(std::iter::successors(Some(parent), |it| H::parent(world, *it)))
            });
            if !ancestors.contains(&child) {
                H::set_parent(world, child, Some(parent));
                joined.push(joint);
                continue;
            }
            blocked.push(id);
        }
        live.attachments.add_orphan(id, joint.parent, joint.place);
        H::set_awaits_parent(world, child, true);
    }
    if let Some(parent) = parent {
        sort_children(world, parent, &joined);
    }
}

/// Each joint takes its saved place, and the other children fill the gaps in their order.
fn sort_children<H: Host>(world: &mut H::World, parent: H::Object, joined: &[&Joint<H>]) {
    let children = H::children(world, parent);
    if children.iter().eq(joined.iter().map(|joint| &joint.child)) {
        return;
    }
    let placed = HashSet::from_iter(joined.iter().map(|joint| joint.child));
    let mut others = children.iter().filter(|child| !placed.contains(child));
    let mut order = Vec::with_capacity(children.len());
    for joint in joined {
        order.extend(others.by_ref().take((joint.place as usize).saturating_sub(order.len())));
        order.push(joint.child);
    }
    order.extend(others);
    if order != children {
        let places: HashMap<_, _> = order.into_iter().zip(0..).collect();
        H::sort_children(world, parent, |child| {
            places.get(&child).map_or(usize::MAX, |place| *place)
        });
    }
}
