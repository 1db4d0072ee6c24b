//! The last known record of every object, live or not.
//!
//! It is a stack of immutable layers, so that a capture only adds one and the worker does the
//! merging. After each save or load it is a single layer: the records of that file.

mod merge;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pulse_format::{DataError, Origin, Placement, Record, Records};

use crate::SaveId;
pub(crate) use merge::flatten;

/// The objects that were destroyed, with their placement, or forgotten.
type Removals = HashMap<SaveId, Option<Arc<Placement>>>;

/// What was learned between two captures: first the removals, then the records.
#[derive(Clone, Default)]
pub(crate) struct Layer {
    removed: Arc<Removals>,
    records: Arc<Records>,
}

impl Layer {
    pub(crate) fn of(records: Arc<Records>) -> Self {
        Self { records, ..Self::default() }
    }
}

pub(crate) enum Known<'a> {
    /// The newest record. Older ones may hold further parts; [`Memory::select`] gives those too.
    Alive(Record<'a>),
    Destroyed,
}

#[derive(Default)]
pub(crate) struct Memory {
    layers: Vec<Layer>,
    /// The removals since the top layer.
    removed: Removals,
}

impl Memory {
    pub(crate) fn of(records: Arc<Records>) -> Self {
        Self { layers: vec![Layer::of(records)], ..Self::default() }
    }

    pub(crate) fn mark_destroyed(&mut self, id: SaveId, placement: &Arc<Placement>) {
        self.removed.insert(id, Some(placement.clone()));
    }

    pub(crate) fn forget(&mut self, id: SaveId) {
        self.removed.insert(id, None);
    }

    /// Adds a layer, and returns its place.
    pub(crate) fn push(&mut self, records: Arc<Records>) -> usize {
        self.layers.push(Layer { removed: Arc::new(std::mem::take(&mut self.removed)), records });
        self.layers.len() - 1
    }

    /// Gives a layer that was pushed empty its records, and returns it with all below it.
    pub(crate) fn fill(&mut self, place: usize, records: Records) -> Vec<Layer> {
        self.layers[place].records = Arc::new(records);
        self.layers[..=place].to_vec()
    }

    /// Replaces a layer and all below it with what [`flatten`] made of them.
    pub(crate) fn collapse(&mut self, place: usize, records: Arc<Records>) {
        self.layers.splice(..=place, [Layer::of(records)]);
    }

    /// Merges the layers above the first once there are many, for a game that travels for hours
    /// without saving. Places from [`push`](Self::push) mean nothing afterwards.
    pub(crate) fn compact(&mut self) {
        const MOST_LAYERS: usize = 8;
        if self.layers.len() > MOST_LAYERS
            && let Ok(records) = flatten(&self.layers[1..])
        {
            // A removal still has to hide what the first layer holds.
            let removed = self.layers[1..].iter().flat_map(|layer| layer.removed.keys());
            let removed = removed.filter(|id| self.layers[0].records.get(**id).is_some());
            let removed = Arc::new(removed.map(|id| (*id, None)).collect());
            self.layers.splice(1.., [Layer { removed, records }]);
        }
    }

    #[inline]
    pub(crate) fn latest(&self, id: SaveId) -> Option<Known<'_>> {
        let verdict = |removal: &Option<_>| removal.as_ref().map(|_| Known::Destroyed);
        if let Some(removal) = self.removed.get(&id) {
            return verdict(removal);
        }
        for layer in self.layers.iter().rev() {
            if let Some(record) = layer.records.get(id) {
                return Some(if record.is_destroyed() {
                    Known::Destroyed
                } else {
                    Known::Alive(record)
                });
            }
            if let Some(removal) = layer.removed.get(&id) {
                return verdict(removal);
            }
        }
        None
    }

    /// An id, and those of its inner objects, destroyed ones included.
    pub(crate) fn family(&self, id: SaveId) -> Vec<SaveId> {
        let records = self.layers.iter().flat_map(|layer| rows(&layer.records));
        let removals = self.layers.iter().map(|layer| &*layer.removed).chain([&self.removed]);
        let destroyed = removals.flatten().filter_map(|(id, it)| Some((*id, it.as_ref()?)));
        let all = records.map(|it| (it.id(), it.placement())).chain(destroyed);
        let inner = all.filter(|(_, placement)| placement.origin == Origin::Inner(id));
        inner.map(|(id, _)| id).chain([id]).collect()
    }

    /// The ids that are alive and whose newest record is `wanted`.
    pub(crate) fn alive(&self, wanted: impl Fn(Record<'_>) -> bool) -> HashSet<SaveId> {
        let records = self.layers.iter().flat_map(|layer| rows(&layer.records));
        let is_newest = |id| matches!(self.latest(id), Some(Known::Alive(it)) if wanted(it));
        records.filter(|it| wanted(*it)).map(|it| it.id()).filter(|id| is_newest(*id)).collect()
    }

    /// Every id that it holds a record for, destroyed ones included.
    pub(crate) fn ids(&self) -> HashSet<SaveId> {
        let records = self.layers.iter().flat_map(|layer| rows(&layer.records));
        let removals = self.layers.iter().map(|layer| &*layer.removed).chain([&self.removed]);
        let ids = records.map(|it| it.id()).chain(removals.flat_map(|it| it.keys().copied()));
        ids.filter(|id| self.latest(*id).is_some()).collect()
    }

    /// The whole records of these objects.
    pub(crate) fn select(&self, mut ids: Vec<SaveId>) -> Result<Records, DataError> {
        ids.sort_unstable();
        ids.dedup();
        let layers = self.layers.iter().map(|layer| (&*layer.removed, Some(&*layer.records)));
        merge::select(&Vec::from_iter(layers.chain([(&self.removed, None)])), &ids)
    }
}

/// The records in the order of their rows, which needs no sorting.
pub(crate) fn rows(records: &Records) -> impl Iterator<Item = Record<'_>> {
    (0..records.len() as u32).filter_map(|row| records.at(row))
}
