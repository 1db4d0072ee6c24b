//! References between objects: handles in the world, ids in a save.

use pulse_format::SaveId;
use pulse_report::ProblemKind;

use super::context::HookEnv;
use super::{LoadContext, Reference, Row, SaveContext};
use crate::base::Host;
use crate::live::Referral;
use crate::records::Known;

impl<H: Host> HookEnv<'_, H> {
    /// Whether an object that is not live may yet appear. It reports one that the save lacks.
    pub(super) fn may_appear(&mut self, id: SaveId) -> bool {
        let known = self.records.get(id);
        if !matches!(known, Some(Known::Alive(_))) {
            let message = "it refers to an object that is gone, or that the save does not hold";
            self.problem(ProblemKind::DanglingReference, message);
        }
        !matches!(known, Some(Known::Destroyed(_)))
    }
}

impl<H: Host> SaveContext<'_, H> {
    /// The id to store for a reference to another object, which may be away. It is `None`, and
    /// reported, if that object is gone or is not saveable.
    pub fn id_of(&mut self, object: H::Object) -> Option<SaveId> {
        let id = self.find_id(object);
        if id.is_none() && !H::is_nothing(object) {
            let message = "it refers to something that is gone or has no `Saveable`; the \
                           reference is saved as pointing at nothing";
            self.env.problem(ProblemKind::DanglingReference, message);
        }
        id
    }

    /// [`id_of`](Self::id_of) for a reference that may well be dead, so that nothing is reported.
    pub fn find_id(&mut self, object: H::Object) -> Option<SaveId> {
        let live = &mut *self.env.live;
        let key = live.objects.find_object(object);
        self.notes.referrals.push(Referral::new::<H>(self.env.subject.object, key.map(|_| object)));
        if let Some(key) = key {
            return Some(live.objects[key].id());
        }
        match H::contains(self.world, object) {
            true => H::saveable(self.world, object).map(|saveable| saveable.id()),
            false => live.links.id_of(object),
        }
    }

    /// Makes the context that of the object in a row.
    #[inline]
    pub(super) fn focus(&mut self, row: Row<H>) {
        self.env.subject.object = row.object;
        self.env.subject.id = self.env.live.objects[row.key].id();
    }

    /// What a payload holds in place of a handle: the place of its id in `ids`, counted from 1.
    pub(super) fn store_handle(&mut self, object: H::Object, ids: &mut Vec<SaveId>) -> H::Object {
        if H::is_nothing(object) {
            return object;
        }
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
        let handle = self.handle_of(id);
        self.notes.references.push(Reference { holder: self.id(), target: id, handle });
        handle
    }

    /// The same, for a place where Pulse can replace the handle later.
    pub(super) fn handle_of(&mut self, id: SaveId) -> H::Object {
        match self.env.live.objects.object_of(id) {
            Some(object) => object,
            None if self.env.may_appear(id) => self.env.live.links.placeholder(id),
            None => H::placeholder(0),
        }
    }
}

/// Undoes [`SaveContext::to_stored`], with `resolve` to find the object of an id.
#[inline]
pub(super) fn from_stored<H: Host>(
    stored: H::Object,
    ids: &[SaveId],
    resolve: impl FnOnce(SaveId) -> H::Object,
) -> H::Object {
    if H::is_nothing(stored) {
        return stored;
    }
    // Anything but a place in `ids` is a number from another run.
    let place =
        is_stored_form::<H>(stored).then(|| H::index(stored)).and_then(|it| it.checked_sub(1));
    place.and_then(|place| ids.get(place as usize)).map_or(H::placeholder(0), |id| resolve(*id))
}

#[inline]
pub(super) fn is_stored_form<H: Host>(handle: H::Object) -> bool {
    H::placeholder(H::index(handle)) == handle
}
