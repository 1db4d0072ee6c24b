//! What the reconciler has yet to look at.

use pulse_format::SaveId;

use super::Key;

/// The objects and ids for which world and records may disagree.
///
/// The reconciler decides from how things are when it gets to each. So one may be listed twice, or
/// needlessly, and a key may have passed to another object meanwhile.
#[derive(Default)]
pub(crate) struct Unsettled {
    objects: Vec<Key>,
    ids: Vec<SaveId>,
    /// The objects that wait for a collector to return them.
    uncollected: Vec<Key>,
}

impl Unsettled {
    pub(crate) fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.ids.is_empty()
    }

    #[inline]
    pub(crate) fn add_object(&mut self, key: Key) {
        self.objects.push(key);
    }

    /// For an id that may have no live object, and need one.
    #[inline]
    pub(crate) fn add_id(&mut self, id: SaveId) {
        self.ids.push(id);
    }

    pub(crate) fn ids(&self) -> &[SaveId] {
        &self.ids
    }

    pub(crate) fn add_uncollected(&mut self, key: Key) {
        self.uncollected.push(key);
    }

    pub(crate) fn has_uncollected(&self) -> bool {
        !self.uncollected.is_empty()
    }

    pub(crate) fn take_uncollected(&mut self) -> Vec<Key> {
        std::mem::take(&mut self.uncollected)
    }

    /// Takes all but the uncollected, with each id once.
    pub(crate) fn take(&mut self) -> (Vec<Key>, Vec<SaveId>) {
        let mut ids = std::mem::take(&mut self.ids);
        ids.sort_unstable();
        ids.dedup();
        (std::mem::take(&mut self.objects), ids)
    }
}
