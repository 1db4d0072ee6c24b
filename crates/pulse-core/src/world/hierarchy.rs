//! Saving and restoring who hangs under whom, and in what order.

use foldhash::HashMap;
use pulse_report::{Problem, ProblemKind};
use serde::{Deserialize, Serialize};

use crate::clock::Budget;
use crate::state::State;
use crate::{Host, LoadContext, SaveContext, SaveId};

/// An object's parent and its place among its siblings, in the form that a model stores. The
/// hosts' actor models hold one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Attachment(Parent);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Parent {
    /// Something that is not saved, so that only the level or a spawner can put the object there.
    #[default]
    Unsaved,
    None,
    Object {
        id: SaveId,
        place: u32,
    },
}

impl Attachment {
    pub(crate) const ROOT: Self = Self(Parent::None);

    pub(crate) fn child(id: SaveId, place: u32) -> Self {
        Self(Parent::Object { id, place })
    }
}

pub(super) struct Joint<H: Host> {
    parent: H::Object,
    place: u32,
    child: H::Object,
}

impl<H: Host> SaveContext<'_, H> {
    /// Where the object hangs now.
    #[inline]
    pub fn attachment(&mut self) -> Attachment {
        let (world, object) = (self.world, self.object());
        let parent = H::parent(world, object);
        if let Some((parent, id)) = parent.and_then(|it| Some((it, self.around.lookup(world, it)?)))
        {
            let places = &mut self.around.links.places;
            if !places.contains_key(&object) {
                let live =
                    H::children(world, parent).into_iter().filter(|it| H::contains(world, *it));
                places.extend(live.zip(0..));
            }
            return Attachment::child(id, places.get(&object).copied().unwrap_or(u32::MAX));
        }
        let awaited = self.around.links.orphans.get(&self.id()).copied();
        self.around.links.referrers.extend(awaited.map(|_| object));
        awaited.unwrap_or(match parent {
            Some(parent) if self.around.links.in_teardown || H::contains(world, parent) => {
                Attachment(Parent::Unsaved)
            }
            _ => Attachment::ROOT,
        })
    }
}

impl<H: Host> LoadContext<'_, H> {
    /// Has the object hung where it was: after all `load` hooks, or when an away parent appears.
    #[inline]
    pub fn attach(&mut self, attachment: Attachment) {
        let (child, ledger) = (self.object(), self.around.ledger);
        let now = H::parent(self.world, child);
        if !self.around.links.orphans.is_empty() {
            self.around.links.orphans.remove(&self.around.subject.id);
        }
        let wanted = match attachment.0 {
            Parent::None => None,
            Parent::Unsaved => {
                if now.is_none_or(|now| ledger.find_object(now).is_some()) {
                    let message = "its parent was not saveable, so it cannot be put back under it";
                    self.around.problem(ProblemKind::NotReset, message);
                }
                return;
            }
            Parent::Object { id, place } => {
                let parent = ledger.object_of(id);
                if let Some(parent) = parent {
                    self.around.links.joints.push(Joint { parent, place, child });
                } else if self.around.may_appear(id) {
                    self.around.links.orphans.insert(self.id(), attachment);
                }
                parent
            }
        };
        // Everything that moves comes off first, so that no step in between makes a cycle.
        if now.is_some() && now != wanted {
            H::set_parent(self.world, child, None);
        }
    }
}

impl<H: Host> State<H> {
    /// Puts the queued children under their parents. Returns whether it got to the end.
    pub(crate) fn join(&mut self, world: &mut H::World, budget: &mut Budget) -> bool {
        let mut joints = std::mem::take(&mut self.links.joints);
        joints.sort_by_key(|joint| (H::index(joint.parent), joint.place));
        let mut left = joints.len();
        for family in joints.chunk_by(|a, b| a.parent == b.parent).rev() {
            self.join_family(world, family);
            left -= family.len();
            if budget.step() {
                break;
            }
        }
        joints.truncate(left);
        self.links.joints = joints;
        left == 0
    }

    fn join_family(&mut self, world: &mut H::World, family: &[Joint<H>]) {
        let parent = family[0].parent;
        if !H::contains(world, parent) {
            // The game has despawned it between two ticks, and may make it again.
            let id_of = |object| Some(self.ledger[self.ledger.find_object(object)?].id());
            let orphans = family.iter().filter_map(|it| {
                Some((id_of(it.child)?, Attachment::child(id_of(parent)?, it.place)))
            });
            return self.links.orphans.extend(orphans);
        }
        let ancestors = std::iter::successors(Some(parent), |it| H::parent(world, *it));
        let ancestors: Vec<_> = ancestors.collect();
        let mut places = HashMap::default();
        for &Joint { child, place, .. } in family {
            if ancestors.contains(&child) {
                let message = "an object cannot go under its saved parent, which hangs under it";
                self.note(Problem::new(ProblemKind::NotReset, message));
            } else if H::contains(world, child) {
                if H::parent(world, child) != Some(parent) {
                    H::set_parent(world, child, Some(parent));
                }
                places.insert(child, place as usize);
            }
        }

        // Each joint takes its saved place, and the other children fill the gaps in their order.
        let children = H::children(world, parent);
        let mut others = children.iter().filter(|child| !places.contains_key(child));
        let mut order = Vec::with_capacity(children.len());
        for Joint { child, place, .. } in family.iter().filter(|it| places.contains_key(&it.child))
        {
            order.extend(others.by_ref().take((*place as usize).saturating_sub(order.len())));
            order.push(*child);
        }
        order.extend(others);
        if order != children {
            let places: HashMap<_, _> = order.into_iter().zip(0..).collect();
            H::sort_children(world, parent, |child| {
                places.get(&child).map_or(usize::MAX, |it| *it)
            });
        }
    }

    /// Puts orphans back under the parents that have appeared, unless they have another by now.
    pub(super) fn rejoin_orphans(&mut self, world: &mut H::World) {
        let (ledger, mut joints) = (&self.ledger, Vec::new());
        self.links.orphans.retain(|child, attachment| {
            let Parent::Object { id, place } = attachment.0 else { return false };
            let Some(child) = ledger.object_of(*child) else { return false };
            let Some(parent) = ledger.object_of(id) else { return true };
            if H::parent(world, child).is_none() {
                joints.push(Joint { parent, place, child });
            }
            false
        });
        if !joints.is_empty() {
            self.links.joints.append(&mut joints);
            self.join(world, &mut Budget::new(&self.time, None));
        }
    }
}
