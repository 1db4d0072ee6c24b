//! The ring of checkpoints.
//!
//! Only the current checkpoint has all its records, in layers that it shares with the store. Each
//! other one has a delta from its neighbour on the way to the current one. A step to that neighbour
//! turns the delta round, and the oldest checkpoint can be dropped without touching any other.

use std::collections::VecDeque;

use super::Snapshot;
use super::delta::Delta;
use super::layer::Layer;
use super::snapshot::{Extras, Merged};

/// Stands for one checkpoint of one manager. A later one is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Checkpoint(u64);

/// The [checkpoints](crate::Save::checkpoint) that a manager holds.
pub struct Checkpoints {
    capacity: usize,
    /// The number that the last one was given.
    count: u64,
    /// Oldest first.
    pub(super) entries: VecDeque<Entry>,
    /// The place of the current one.
    pub(super) current: usize,
    /// The records of the current one.
    pub(super) records: Merged,
}

pub(super) struct Entry {
    checkpoint: Checkpoint,
    pub(super) extras: Extras,
    pub(super) delta: Delta,
}

/// What a worker needs of the current checkpoint, to make the next.
pub(crate) struct Predecessor {
    pub(super) records: Merged,
    /// It is `None` if there is no checkpoint.
    pub(super) extras: Option<Extras>,
}

/// A checkpoint that a worker has made.
pub(crate) struct Successor {
    pub(super) records: Merged,
    pub(super) extras: Extras,
    /// The way back from it to its predecessor.
    pub(super) undo: Delta,
}

impl Checkpoints {
    pub(crate) const DEFAULT_CAPACITY: usize = 64;

    pub(super) fn new(capacity: usize) -> Self {
        Self {
            capacity,
            count: 0,
            entries: VecDeque::new(),
            current: 0,
            records: Merged::default(),
        }
    }

    /// All of them, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Checkpoint> + ExactSizeIterator {
        self.entries.iter().map(|entry| entry.checkpoint)
    }

    /// The one that was last made, or gone to.
    pub fn current(&self) -> Option<Checkpoint> {
        self.entries.get(self.current).map(|entry| entry.checkpoint)
    }

    /// How many steps [`Load::back`](crate::Load::back) can take.
    pub fn behind(&self) -> usize {
        self.current
    }

    /// How many steps [`Load::forward`](crate::Load::forward) can take.
    pub fn ahead(&self) -> usize {
        self.entries.len().saturating_sub(self.current + 1)
    }

    /// The most that it keeps.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub(crate) fn set_capacity(&mut self, capacity: usize) {
        self.capacity = capacity;
    }

    pub(crate) fn clear(&mut self) {
        *self = Self { count: self.count, ..Self::new(self.capacity) };
    }

    pub(crate) fn place_of(&self, checkpoint: Checkpoint) -> Option<usize> {
        self.entries.binary_search_by_key(&checkpoint, |entry| entry.checkpoint).ok()
    }

    pub(crate) fn predecessor(&self) -> Predecessor {
        let extras = self.entries.get(self.current).map(|entry| entry.extras.clone());
        Predecessor { records: self.records.clone(), extras }
    }

    /// Adds a checkpoint after the current one, in place of those that were ahead of that.
    pub(crate) fn push(&mut self, Successor { records, extras, undo }: Successor) -> Checkpoint {
        self.entries.truncate(self.current + 1);
        if let Some(predecessor) = self.entries.back_mut() {
            predecessor.delta = undo;
        }
        self.count += 1;
        let checkpoint = Checkpoint(self.count);
        self.entries.push_back(Entry { checkpoint, extras, delta: Delta::default() });
        self.entries.drain(..self.entries.len().saturating_sub(self.capacity));
        self.current = self.entries.len() - 1;
        self.records = records;
        checkpoint
    }

    /// The places that a walk from the current checkpoint steps on, in order. The last is `place`.
    pub(super) fn path_to(&self, place: usize) -> Vec<usize> {
        if place < self.current {
            (place..self.current).rev().collect()
        } else {
            (self.current + 1..=place).collect()
        }
    }

    /// One of them, to be saved.
    pub(crate) fn snapshot(&self, checkpoint: Checkpoint) -> Option<Snapshot> {
        let place = self.place_of(checkpoint)?;
        let deltas =
            self.path_to(place).into_iter().flat_map(|it| self.entries[it].delta.to_layers());
        let layers: Vec<Layer> = self.records.layers.iter().cloned().chain(deltas).collect();
        Some(Snapshot::new(layers, Vec::new(), self.entries[place].extras.clone()))
    }
}

impl std::fmt::Debug for Checkpoints {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let all = Vec::from_iter(self.iter());
        f.debug_struct("Checkpoints").field("all", &all).field("current", &self.current()).finish()
    }
}
