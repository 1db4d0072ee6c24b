//! The live objects whose parent is away, or is about to be.

use foldhash::{HashMap, HashSet};
use pulse_format::SaveId;

/// An object that hangs under a scope which is being taken down, and belongs to another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rider {
    pub(crate) id: SaveId,
    /// Its place among its siblings, if it hangs directly under the object of that scope.
    pub(crate) place: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Attachments {
    /// The parent and the place among its siblings that each orphan waits for.
    awaited: HashMap<SaveId, (SaveId, u32)>,
    orphans_of: HashMap<SaveId, HashSet<SaveId>>,
    /// The awaited parents that have come back.
    due: Vec<SaveId>,
    /// By the object of the leaving scope that each hangs under.
    riders: HashMap<SaveId, Vec<Rider>>,
    /// The children that still point at a parent which the game has despawned, with that parent and
    /// their places. They become orphans when Pulse can next change the world.
    stranded: Vec<(SaveId, SaveId, u32)>,
}

impl Attachments {
    #[inline]
    pub(crate) fn has_orphans(&self) -> bool {
        !self.awaited.is_empty()
    }

    #[inline]
    pub(crate) fn awaited_by(&self, child: SaveId) -> Option<(SaveId, u32)> {
        self.awaited.get(&child).copied()
    }

    pub(crate) fn add_orphan(&mut self, child: SaveId, parent: SaveId, place: u32) {
        self.remove_orphan(child);
        self.awaited.insert(child, (parent, place));
        self.orphans_of.entry(parent).or_default().insert(child);
    }

    /// Returns whether it was one.
    #[inline]
    pub(crate) fn remove_orphan(&mut self, child: SaveId) -> bool {
        if self.awaited.is_empty() {
            return false;
        }
        let Some((parent, _)) = self.awaited.remove(&child) else { return false };
        if let Some(orphans) = self.orphans_of.get_mut(&parent) {
            orphans.remove(&child);
            if orphans.is_empty() {
                self.orphans_of.remove(&parent);
            }
        }
        true
    }

    /// Ends the wait of all that wait for this parent, and gives each with its place, in order.
    pub(crate) fn take_orphans_of(&mut self, parent: SaveId) -> Vec<(u32, SaveId)> {
        let orphans = self.orphans_of.remove(&parent).into_iter().flatten();
        let mut orphans =
            Vec::from_iter(orphans.filter_map(|it| Some((self.awaited.remove(&it)?.1, it))));
        orphans.sort_unstable();
        orphans
    }

    #[inline]
    pub(crate) fn note_came(&mut self, id: SaveId) {
        if !self.orphans_of.is_empty() && self.orphans_of.contains_key(&id) {
            self.due.push(id);
        }
    }

    /// Whether some children have to be put under a parent, or taken off a dead one.
    pub(crate) fn has_work(&self) -> bool {
        !self.due.is_empty() || !self.stranded.is_empty()
    }

    pub(crate) fn take_due(&mut self) -> Vec<SaveId> {
        std::mem::take(&mut self.due)
    }

    pub(crate) fn set_riders(&mut self, carrier: SaveId, riders: Vec<Rider>) {
        self.riders.insert(carrier, riders);
    }

    #[inline]
    pub(crate) fn take_riders(&mut self, carrier: SaveId) -> Vec<Rider> {
        if self.riders.is_empty() {
            return Vec::new();
        }
        self.riders.remove(&carrier).unwrap_or_default()
    }

    /// A load puts every object under its saved parent, so none rides any longer.
    pub(crate) fn forget_riders(&mut self) {
        self.riders.clear();
    }

    pub(crate) fn add_stranded(&mut self, child: SaveId, parent: SaveId, place: u32) {
        self.stranded.push((child, parent, place));
    }

    pub(crate) fn take_stranded(&mut self) -> Vec<(SaveId, SaveId, u32)> {
        std::mem::take(&mut self.stranded)
    }
}
