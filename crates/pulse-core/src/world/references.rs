//! References between objects: handles in the world, ids in a save.

use foldhash::HashMap;
use pulse_report::ProblemKind;

use super::hierarchy::Joint;
use crate::context::Surroundings;
use crate::memory::Known;
use crate::state::State;
use crate::{Access, Attachment, Host, LoadContext, SaveContext, SaveId};

/// Calls its second argument on each handle of another object that a `T` holds.
pub type VisitHandles<H, T> = fn(&mut T, &mut dyn FnMut(&mut <H as Host>::Object));

/// What is known of links to objects that are not in the world.
pub(crate) struct Links<H: Host> {
    /// The last handle of each away object.
    former: HashMap<SaveId, H::Object>,
    /// The placeholder that a load gave out for an id. It stands for that id from then on.
    placeholders: HashMap<SaveId, H::Object>,
    /// Both of those, the other way round.
    ids: HashMap<H::Object, SaveId>,
    /// The ids that have such a handle and are now back.
    due: Vec<SaveId>,
    /// Live objects whose parent is away.
    pub(crate) orphans: HashMap<SaveId, Attachment>,
    /// Children to put under their parents, once all of them are known.
    pub(super) joints: Vec<Joint<H>>,
    /// The places of children among their siblings, during one capture.
    pub(crate) places: HashMap<H::Object, u32>,
    /// The objects that have turned a handle into an id, during one capture.
    pub(crate) referrers: Vec<H::Object>,
    /// Whether the capture is of a scope that is being despawned, so that a dead parent has only
    /// just gone.
    pub(crate) in_teardown: bool,
}

impl<H: Host> Links<H> {
    pub(crate) fn new() -> Self {
        let (former, placeholders, ids, due, orphans, joints, places, referrers) =
            Default::default();
        Self {
            former,
            placeholders,
            ids,
            due,
            orphans,
            joints,
            places,
            referrers,
            in_teardown: false,
        }
    }

    pub(super) fn has_left(&mut self, id: SaveId, object: H::Object) {
        self.former.entry(id).or_insert_with(|| {
            self.ids.insert(object, id);
            object
        });
    }

    pub(super) fn is_gone(&mut self, id: SaveId) {
        if let Some(former) = self.former.remove(&id) {
            self.ids.remove(&former);
        }
    }

    #[inline]
    pub(super) fn has_come(&mut self, id: SaveId) {
        if !self.ids.is_empty()
            && (self.former.contains_key(&id) || self.placeholders.contains_key(&id))
        {
            self.due.push(id);
        }
    }

    /// Drops who waits to go under whom, also what a load that stopped has left queued.
    pub(crate) fn forget_attachments(&mut self) {
        self.orphans.clear();
        self.joints.clear();
    }

    /// Drops the handles of a world that has gone, since the next may use them for others.
    pub(super) fn forget_handles(&mut self) {
        self.former.drain().for_each(|(_, former)| _ = self.ids.remove(&former));
    }

    fn placeholder(&mut self, id: SaveId) -> H::Object {
        let next = H::placeholder(self.placeholders.len() as u32 + 1);
        *self.placeholders.entry(id).or_insert_with(|| {
            self.ids.insert(next, id);
            next
        })
    }
}

/// A component type that holds handles.
pub(crate) trait Relink<H: Host>: Send + Sync {
    /// Replaces each handle that `map` has another for.
    fn relink(&self, world: &mut H::World, map: &HashMap<H::Object, H::Object>);
}

pub(crate) struct Relinker<H: Host, T>(pub(crate) VisitHandles<H, T>);

impl<H: Access<T>, T: Clone + 'static> Relink<H> for Relinker<H, T> {
    fn relink(&self, world: &mut H::World, map: &HashMap<H::Object, H::Object>) {
        // Looking at a copy first leaves the others unchanged, for engines that track that.
        let mut holders = Vec::new();
        H::each(world, |object, component| {
            let mut affected = false;
            (self.0)(&mut component.clone(), &mut |handle| affected |= map.contains_key(handle));
            holders.extend(affected.then_some(object));
        });
        for object in holders {
            H::modify(world, object, |component| {
                (self.0)(component, &mut |handle| *handle = *map.get(handle).unwrap_or(handle));
            });
        }
    }
}

impl<H: Host> State<H> {
    /// Points references and orphans at the objects that have come back.
    pub(crate) fn relink(&mut self, world: &mut H::World) {
        let mut map = HashMap::default();
        for id in std::mem::take(&mut self.links.due) {
            let Some(object) = self.ledger.object_of(id) else { continue };
            let stale = [self.links.former.get(&id), self.links.placeholders.get(&id)];
            let stale = stale.into_iter().flatten().filter(|stale| !H::contains(world, **stale));
            map.extend(stale.map(|stale| (*stale, object)));
            self.links.is_gone(id);
        }
        if !map.is_empty() {
            self.registry.relinkers.iter().for_each(|relinker| relinker.relink(world, &map));
        }
        self.rejoin_orphans(world);
    }
}

impl<H: Host> Surroundings<'_, H> {
    /// The id of a saveable object, live or away.
    pub(super) fn lookup(&mut self, world: &H::World, object: H::Object) -> Option<SaveId> {
        self.links.referrers.push(self.subject.object);
        if let Some(index) = self.ledger.find_object(object) {
            return Some(self.ledger[index].id());
        }
        match H::contains(world, object) {
            true => H::saveable(world, object).map(|saveable| saveable.id()),
            false => self.links.ids.get(&object).copied(),
        }
    }

    /// Whether an object that is not live may yet appear. It reports one that the save lacks.
    pub(super) fn may_appear(&mut self, id: SaveId) -> bool {
        let known = self.memory.latest(id);
        let destroyed = matches!(known, Some(Known::Destroyed));
        if !matches!(known, Some(Known::Alive(_))) {
            let message = "it refers to an object that is gone, or that the save does not hold";
            self.problem(ProblemKind::DanglingReference, message);
        }
        !destroyed
    }
}

impl<H: Host> SaveContext<'_, H> {
    /// The id to store for a reference to another object, which may be away. It is `None`, and
    /// reported, if that object is gone or is not saveable.
    pub fn id_of(&mut self, object: H::Object) -> Option<SaveId> {
        let id = self.around.lookup(self.world, object);
        if id.is_none() && object != H::placeholder(0) {
            let message = "it refers to something that is gone or has no `Saveable`; the \
                           reference is saved as pointing at nothing";
            self.around.problem(ProblemKind::DanglingReference, message);
        }
        id
    }

    /// [`id_of`](Self::id_of) for a reference that may well be dead, so that nothing is reported.
    pub fn find_id(&mut self, object: H::Object) -> Option<SaveId> {
        self.around.lookup(self.world, object)
    }

    /// Makes the context that of another live object.
    pub(crate) fn focus(&mut self, object: H::Object) {
        let (ledger, subject) = (self.around.ledger, &mut self.around.subject);
        subject.object = object;
        subject.id = ledger.find_object(object).map_or(subject.id, |index| ledger[index].id());
    }

    /// What a payload holds in place of a handle: the place of its id in `ids`, counted from 1.
    pub(crate) fn stow(&mut self, object: H::Object, ids: &mut Vec<SaveId>) -> H::Object {
        let Some(id) = self.id_of(object) else { return H::placeholder(0) };
        ids.push(id);
        H::placeholder(ids.len() as u32)
    }
}

impl<H: Host> LoadContext<'_, H> {
    /// The handle for a stored id. It never belongs to a stranger.
    ///
    /// For an object that is not in the world it is a handle that nothing has, which
    /// [`id_of`](SaveContext::id_of) turns back into the id. Pulse replaces it when the object
    /// appears, in each component declared with [`references`](crate::ManagerBuilder::references).
    pub fn object_of(&mut self, id: SaveId) -> H::Object {
        match self.around.ledger.object_of(id) {
            Some(object) => object,
            None if self.around.may_appear(id) => self.around.links.placeholder(id),
            None => H::placeholder(0),
        }
    }

    /// Undoes [`SaveContext::stow`]. Anything but a place in `ids` is a number from another run.
    pub(crate) fn unstow(&mut self, stowed: H::Object, ids: &[SaveId]) -> H::Object {
        let number = Some(H::index(stowed)).filter(|number| H::placeholder(*number) == stowed);
        match number.and_then(|number| ids.get(number.checked_sub(1)? as usize)) {
            Some(id) => self.object_of(*id),
            None => H::placeholder(0),
        }
    }
}
