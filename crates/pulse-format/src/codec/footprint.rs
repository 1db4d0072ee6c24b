//! An estimate of the memory that a typed value takes, made while it is read.
//!
//! The reader cannot see allocations, but it sees the type of all that is asked for. So it counts
//! the items of each collection, the bytes of each text, and an allocation for all that owns memory.

use std::any::type_name;
use std::mem::needs_drop;

use crate::Limits;
use crate::memory::{ALLOCATION, Meter, Shortage};

/// A hash table has spare places and is copied as it grows, and the nodes of a tree are half empty.
pub(super) const SPARSE: usize = 3;

/// A table or a tree is counted as having at least this many items.
const FEWEST_ITEMS: usize = 4;

/// What a value that was made from serde's buffer is taken to keep, for each byte that was stored.
const KEPT_OF_A_BUFFER: u64 = 12;

#[derive(Clone)]
pub(super) struct Footprint {
    pub(super) meter: Meter,
    /// The size of the last value that was asked for and can hold a large one. If a larger one is
    /// read in its place, that is behind a pointer.
    room: usize,
    /// What has been counted for entries and allocations. In serde's buffer, these are soon freed.
    overhead: u64,
    /// How often serde's buffer has been used.
    buffers: u64,
}

/// The counts at the start of a value.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    overhead: u64,
    buffers: u64,
    bytes_left: usize,
}

impl Footprint {
    #[inline]
    pub(super) fn new(limits: &Limits) -> Self {
        Self { meter: Meter::new(limits), room: 0, overhead: 0, buffers: 0 }
    }

    /// Notes that a `T` is asked for. Its own bytes are counted with what holds it.
    #[inline(always)]
    pub(super) fn add_place<T>(&mut self) -> Result<(), Shortage> {
        if const { needs_drop::<T>() || size_of::<T>() > ALLOCATION } {
            self.room = size_of::<T>();
        }
        if const { needs_drop::<T>() } { self.add_overhead(ALLOCATION) } else { Ok(()) }
    }

    /// Notes that a `T` is being made, and counts it if it is in a `Box` or the like. For a small
    /// one, the allocation that was counted for the pointer will do.
    #[inline(always)]
    pub(super) fn add_content<T>(&mut self) -> Result<(), Shortage> {
        if const { size_of::<T>() > ALLOCATION } && size_of::<T>() > self.room {
            self.room = size_of::<T>();
            return self.meter.charge(size_of::<T>());
        }
        Ok(())
    }

    /// Counts all items of a list.
    #[inline(always)]
    pub(super) fn add_items<T>(&mut self, len: usize, storage: Storage) -> Result<(), Shortage> {
        match storage {
            Storage::Inline => Ok(()),
            Storage::Dense => self.meter.charge(len.saturating_mul(size_of::<T>())),
            Storage::Sparse => self.meter.charge(sparse::<T>(len)),
        }
    }

    /// Counts all keys or all values of a map.
    pub(super) fn add_entries<T>(&mut self, len: usize) -> Result<(), Shortage> {
        self.add_overhead(sparse::<T>(len))
    }

    #[inline(always)]
    fn add_overhead(&mut self, bytes: usize) -> Result<(), Shortage> {
        self.overhead = self.overhead.saturating_add(bytes as u64);
        self.meter.charge(bytes)
    }

    pub(super) fn note_buffer(&mut self) {
        self.buffers += 1;
    }

    #[inline(always)]
    pub(super) fn mark(&self, bytes_left: usize) -> Mark {
        Mark { overhead: self.overhead, buffers: self.buffers, bytes_left }
    }

    /// Takes back what serde's buffer has freed, now that the value from `start` on is a `T`.
    #[inline(always)]
    pub(super) fn release_buffer<T>(&mut self, start: Mark, bytes_left: usize) {
        if self.buffers == start.buffers || is_untyped::<T>() {
            return;
        }
        let kept = KEPT_OF_A_BUFFER * (start.bytes_left - bytes_left) as u64;
        let freed = (self.overhead - start.overhead).saturating_sub(kept);
        self.overhead -= freed;
        self.meter.take_back(freed);
    }
}

#[inline(always)]
fn sparse<T>(len: usize) -> usize {
    len.max(FEWEST_ITEMS).saturating_mul(size_of::<T>() * SPARSE)
}

/// Whether it is serde's buffer, or a value such as `serde_json`'s, which stays as it was read.
#[inline(always)]
fn is_untyped<T>() -> bool {
    type_name::<T>().starts_with("serde")
}

/// Where the items of a list go.
#[derive(Clone, Copy)]
pub(super) enum Storage {
    /// Into a tuple or an array, whose own size has been counted.
    Inline,
    /// Side by side, as in a `Vec`.
    Dense,
    /// Into any other collection.
    Sparse,
}

impl Storage {
    #[inline(always)]
    pub(super) fn of<Collection>() -> Self {
        if !needs_drop::<Collection>() {
            Self::Inline
        } else if type_name::<Collection>().starts_with("alloc::vec::Vec<")
            || is_untyped::<Collection>()
        {
            Self::Dense
        } else {
            Self::Sparse
        }
    }
}
