//! One layer of records, and looking an id up in a stack of them.

use std::sync::Arc;

use pulse_format::SaveId;

use super::patch::Patch;
use super::table::Group;
use super::{Known, Table, in_row_order};

/// Numbers the layers of a store, so that a snapshot can say which ones it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Serial(u64);

impl Serial {
    pub(super) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

#[derive(Clone)]
pub(super) enum Layer {
    Table(Arc<Table>),
    Patch(Arc<Patch>),
}

impl Layer {
    /// The number of its entries.
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Table(table) => table.records().len(),
            Self::Patch(patch) => patch.len(),
        }
    }

    /// Whether to free it takes a noticeable time.
    pub(super) fn is_large(&self) -> bool {
        const MANY: usize = 8192;
        self.len() >= MANY
    }

    pub(super) fn is_shared(&self) -> bool {
        match self {
            Self::Table(table) => Arc::strong_count(table) > 1,
            Self::Patch(patch) => Arc::strong_count(patch) > 1,
        }
    }

    /// Its entry for an id, if it has one. The entry `None` says that the id is forgotten.
    #[inline]
    pub(super) fn entry(&self, id: SaveId) -> Option<Option<Known<'_>>> {
        match self {
            Self::Table(table) => table.records().get(id).map(|record| Some(Known::of(record))),
            Self::Patch(patch) => patch.get(id).map(|change| change.known()),
        }
    }

    /// All its entries, in no order.
    pub(super) fn entries(&self) -> Box<dyn Iterator<Item = (SaveId, Option<Known<'_>>)> + '_> {
        match self {
            Self::Table(table) => {
                Box::new(in_row_order(table.records()).map(|it| (it.id(), Some(Known::of(it)))))
            }
            Self::Patch(patch) => Box::new(patch.iter().map(|(id, change)| (id, change.known()))),
        }
    }

    pub(super) fn add_ids_in(&self, group: &Group, ids: &mut Vec<SaveId>) {
        match self {
            Self::Table(table) => ids.extend(table.ids_in(group)),
            Self::Patch(patch) => ids.extend(patch.ids_in(group)),
        }
    }
}

/// The newest entry for an id among layers that are oldest first.
#[inline]
pub(super) fn newest(layers: &[Layer], id: SaveId) -> Option<Known<'_>> {
    layers.iter().rev().find_map(|layer| layer.entry(id))?
}

/// Every id that some layers have an entry for, each once and in order.
pub(super) fn ids_in(layers: &[Layer]) -> Vec<SaveId> {
    let mut ids = Vec::from_iter(layers.iter().flat_map(Layer::entries).map(|(id, _)| id));
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// Where the layers begin that have been added since a snapshot. It is `None` if they cannot be told
/// from the earlier ones, because a save has merged them or the store has been cleared.
pub(super) fn added_since(serials: &[Serial], up_to: Option<Serial>) -> Option<usize> {
    Some(serials.iter().rposition(|serial| Some(*serial) == up_to)? + 1)
}
