//! A memory of Rust types that costs one or two tests to ask.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

/// The hashes of some types. Each type has two slots, which are known at compile time. It is
/// forgotten if it loses its slot to another, so this can only spare work that may be done again.
pub(super) struct TypeCache<const SLOTS: usize>([u64; SLOTS]);

impl<const SLOTS: usize> TypeCache<SLOTS> {
    #[inline]
    pub(super) fn new() -> Self {
        Self([0; SLOTS])
    }

    #[inline(always)]
    pub(super) fn contains(&self, type_id: TypeId) -> bool {
        let bits = bits_of(type_id);
        let [first, second] = Self::slots(bits);
        self.0[first] == bits || self.0[second] == bits
    }

    pub(super) fn insert(&mut self, type_id: TypeId) {
        let bits = bits_of(type_id);
        let [first, second] = Self::slots(bits);
        if self.contains(type_id) {
            return;
        }
        if self.0[first] != 0 && self.0[second] == 0 {
            self.0[second] = bits;
            return;
        }
        // Two types that took one slot from each other for ever would be slow at every value, so
        // the one that was here moves to its second slot.
        let evicted = std::mem::replace(&mut self.0[first], bits);
        let [_, refuge] = Self::slots(evicted);
        if evicted != 0 && refuge != first {
            self.0[refuge] = evicted;
        }
    }

    #[inline(always)]
    fn slots(bits: u64) -> [usize; 2] {
        [bits as usize % SLOTS, (bits >> 32) as usize % SLOTS]
    }
}

#[inline(always)]
pub(super) fn bits_of(type_id: TypeId) -> u64 {
    let mut bits = Bits(0);
    type_id.hash(&mut bits);
    bits.0
}

/// Takes the bits of a `TypeId`, which is a hash already.
struct Bits(u64);

impl Hasher for Bits {
    #[inline(always)]
    fn write_u64(&mut self, bits: u64) {
        self.0 ^= bits;
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |bits, byte| bits.rotate_left(8) ^ u64::from(*byte));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
