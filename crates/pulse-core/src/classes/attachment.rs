//! Who hangs under whom, as a model saves and loads it.

use std::marker::PhantomData;

use pulse_format::{SaveData, SaveId};
use pulse_report::ProblemKind;
use serde::{Deserialize, Serialize};

use super::{LoadContext, SaveContext, SaveModel};
use crate::base::{Host, ModelResult, Step};
use crate::live::{Key, Mark, Objects, Referral};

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
    pub(super) const ROOT: Self = Self(Parent::None);

    /// Whether the object hung under nothing.
    #[inline]
    pub fn is_root(self) -> bool {
        matches!(self.0, Parent::None)
    }
}

/// The class of the part that says where an object hangs, if no model of it does.
pub(crate) const PARENT_CLASS: &str = "pulse.Parent";

/// That part. An object has it only while its parent is saveable, or is awaited.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct ParentModel<H> {
    parent: Attachment,
    #[serde(skip)]
    host: PhantomData<fn() -> H>,
}

impl<H> Default for ParentModel<H> {
    fn default() -> Self {
        Self { parent: Attachment::default(), host: PhantomData }
    }
}

impl<H: Host> SaveData for ParentModel<H> {
    const CLASS: &'static str = PARENT_CLASS;
}

impl<H: Host> SaveModel for ParentModel<H> {
    type Host = H;

    fn save(&mut self, cx: &mut SaveContext<H>) -> ModelResult {
        self.parent = cx.attachment();
        Ok(Step::Done)
    }

    fn load(&mut self, cx: &mut LoadContext<H>) -> ModelResult {
        cx.attach(self.parent);
        Ok(Step::Done)
    }
}

/// A child that is to go under the object with an id, or to wait for that.
pub(crate) struct Joint<H: Host> {
    pub(crate) child: H::Object,
    pub(crate) parent: SaveId,
    pub(crate) place: u32,
}

/// Nothing goes under an object whose level is being taken down, unless it is going too.
pub(crate) fn can_hang_under<H: Host>(objects: &Objects<H>, child: H::Object, parent: Key) -> bool {
    !objects[parent].is(Mark::Leaving)
        || objects.find_object(child).is_some_and(|child| objects[child].is(Mark::Leaving))
}

impl<H: Host> SaveContext<'_, H> {
    /// Where the object hangs now.
    ///
    /// A model that asks for this answers for its object's pose too. For any other, the host's
    /// built-in model is saved beside it.
    #[inline]
    pub fn attachment(&mut self) -> Attachment {
        self.notes.asked_for_attachment = true;
        let parent = H::parent(self.world, self.object());
        if parent.is_none() && !self.env.live.attachments.has_orphans() {
            return Attachment::ROOT;
        }
        self.attachment_under(parent)
    }

    fn attachment_under(&mut self, parent: Option<H::Object>) -> Attachment {
        let world = self.world;
        let object = self.object();
        let Some(parent) = parent else {
            let awaited = self.env.live.attachments.awaited_by(self.id());
            let awaited = awaited.filter(|_| H::awaits_parent(world, object));
            let Some((id, place)) = awaited else { return Attachment::ROOT };
            self.notes.referrals.push(Referral::new::<H>(object, None));
            return Attachment(Parent::Object { id, place });
        };
        if let Some(id) = self.find_id(parent) {
            let places = &mut self.notes.places;
            if !places.contains_key(&object) {
                places.extend(H::children(world, parent).into_iter().zip(0..));
            }
            let place = places.get(&object).copied().unwrap_or(u32::MAX);
            return Attachment(Parent::Object { id, place });
        }
        if self.notes.is_teardown || H::contains(world, parent) {
            Attachment(Parent::Unsaved)
        } else {
            Attachment::ROOT
        }
    }
}

impl<H: Host> LoadContext<'_, H> {
    /// Has the object hung where it was: after all `load` hooks, or when an away parent appears.
    #[inline]
    pub fn attach(&mut self, attachment: Attachment) {
        let child = self.object();
        let now = H::parent(self.world, child);
        if self.env.live.attachments.remove_orphan(self.env.subject.id) {
            H::set_awaits_parent(self.world, child, false);
        }
        let wanted = match attachment.0 {
            Parent::None => None,
            Parent::Unsaved => return self.check_unsaved_parent(now),
            Parent::Object { id, place } => self.queue_joint(Joint { child, parent: id, place }),
        };
        // Everything that moves comes off first, so that no step in between makes a cycle.
        if now.is_some() && now != wanted {
            H::set_parent(self.world, child, None);
        }
    }

    /// Gives the parent, if the child can go under it.
    fn queue_joint(&mut self, joint: Joint<H>) -> Option<H::Object> {
        let objects = &self.env.live.objects;
        let parent = objects.find(joint.parent);
        let staying = parent.filter(|key| can_hang_under(objects, joint.child, *key));
        let staying = staying.map(|key| objects[key].object());
        if parent.is_some() || self.env.may_appear(joint.parent) {
            self.notes.joints.push(joint);
        }
        staying
    }

    fn check_unsaved_parent(&mut self, now: Option<H::Object>) {
        if now.is_none_or(|now| self.env.live.objects.find_object(now).is_some()) {
            let message = "its parent was not saveable, so it cannot be put back under it";
            self.env.problem(ProblemKind::NotReset, message);
        }
    }
}
