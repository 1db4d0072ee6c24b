//! A layer that grows one record at a time, as scopes are left and objects destroyed.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pulse_format::{Placement, Records, SaveId};

use super::Known;
use super::table::Group;

/// What a patch says of one id.
#[derive(Clone)]
pub(super) enum Change {
    /// The record in this row. A table is freed once no change refers to it.
    Row(Arc<Records>, u32),
    Tombstone(Arc<Placement>),
    /// What the layers below say is void.
    Forgotten,
}

impl Change {
    pub(super) fn known(&self) -> Option<Known<'_>> {
        match self {
            Self::Row(records, row) => records.at(*row).map(Known::of),
            Self::Tombstone(placement) => Some(Known::Destroyed(placement)),
            Self::Forgotten => None,
        }
    }

    fn groups(&self) -> impl Iterator<Item = Group> {
        self.known().into_iter().flat_map(|known| Group::all_of(known.placement()))
    }
}

#[derive(Clone, Default)]
pub(super) struct Patch {
    changes: HashMap<SaveId, Change>,
    groups: HashMap<Group, HashSet<SaveId>>,
}

impl Patch {
    pub(super) fn len(&self) -> usize {
        self.changes.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    #[inline]
    pub(super) fn get(&self, id: SaveId) -> Option<&Change> {
        if self.changes.is_empty() { None } else { self.changes.get(&id) }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (SaveId, &Change)> {
        self.changes.iter().map(|(id, change)| (*id, change))
    }

    pub(super) fn ids_in(&self, group: &Group) -> impl Iterator<Item = SaveId> {
        self.groups.get(group).into_iter().flatten().copied()
    }

    pub(super) fn insert(&mut self, id: SaveId, change: Change) {
        self.remove(id);
        for group in change.groups() {
            self.groups.entry(group).or_default().insert(id);
        }
        self.changes.insert(id, change);
    }

    pub(super) fn remove(&mut self, id: SaveId) {
        let Some(old) = self.changes.remove(&id) else { return };
        for group in old.groups() {
            let Some(ids) = self.groups.get_mut(&group) else { continue };
            ids.remove(&id);
            if ids.is_empty() {
                self.groups.remove(&group);
            }
        }
    }
}
