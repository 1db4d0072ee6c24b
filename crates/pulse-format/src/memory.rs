//! Keeping count of the memory that a save's values take.
//!
//! A few bytes of a file can stand for a great many values, and these are made by allocations that
//! end the process if they fail. So each is counted against the limit before it is made.

use std::cell::Cell;

use crate::Limits;

/// Smaller needs are not worth asking the allocator about: the process could not go on without them
/// either.
const SMALL: usize = 1 << 20;

/// What is counted for one allocation beside its content: the allocator's own use, and rounding.
pub(crate) const ALLOCATION: usize = 32;

/// Whether the allocator could hand out `bytes` just now. No page is touched.
pub fn has_room(bytes: usize) -> bool {
    // Without `black_box`, the optimizer removes an allocation that is never used.
    bytes < SMALL || std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
}

/// Why some values must not be made.
#[derive(Clone, Copy, Debug)]
pub enum Shortage {
    /// They would take more than this many bytes.
    OverLimit(u64),
    /// The allocator has no room for them.
    OutOfMemory,
}

/// A running count of bytes, held against [`Limits::max_memory`].
#[derive(Clone, Debug)]
pub struct Meter {
    spent: u64,
    /// Up to this count, neither the limit nor the allocator has to be asked.
    next_check: u64,
    limit: u64,
}

impl Meter {
    /// One with nothing counted yet.
    #[inline]
    pub fn new(limits: &Limits) -> Self {
        let limit = limits.max_memory();
        Self { spent: 0, next_check: limit.min(SMALL as u64), limit }
    }

    /// One that refuses nothing.
    pub(crate) fn unlimited() -> Self {
        Self { spent: 0, next_check: u64::MAX, limit: u64::MAX }
    }

    #[inline]
    pub(crate) fn spent(&self) -> u64 {
        self.spent
    }

    /// Takes back bytes that have been freed.
    pub(crate) fn take_back(&mut self, bytes: u64) {
        self.spent = self.spent.saturating_sub(bytes);
    }

    /// Counts bytes that are about to be allocated.
    #[inline(always)]
    pub fn charge(&mut self, bytes: usize) -> Result<(), Shortage> {
        self.spent = self.spent.saturating_add(bytes as u64);
        if self.spent > self.next_check { self.check(bytes) } else { Ok(()) }
    }

    #[cold]
    fn check(&mut self, bytes: usize) -> Result<(), Shortage> {
        if self.spent > self.limit {
            return Err(Shortage::OverLimit(self.limit));
        }
        // A list grows by doubling, and the next check comes only after a further quarter.
        let ahead = self.spent / 4;
        let doubled = bytes.checked_next_power_of_two().unwrap_or(usize::MAX);
        if !has_room(doubled.max(usize::try_from(2 * ahead).unwrap_or(usize::MAX))) {
            return Err(Shortage::OutOfMemory);
        }
        self.next_check = self.limit.min(self.spent.saturating_add(ahead));
        Ok(())
    }
}

thread_local! {
    static LARGEST_VALUE: Cell<u64> = const { Cell::new(0) };
}

/// Notes what a typed value has taken that this thread has just read.
#[inline(always)]
pub(crate) fn note_value(meter: &Meter) {
    LARGEST_VALUE.set(LARGEST_VALUE.get().max(meter.spent));
}

/// The memory of the largest typed value that this thread has read since the last call.
///
/// A migrated record is read as several types in turn, by readers that know nothing of each other.
/// The largest stands for the one that remains, so that a load can add up its records.
#[inline]
pub fn take_largest_value() -> usize {
    usize::try_from(LARGEST_VALUE.take()).unwrap_or(usize::MAX)
}
