//! One word by which a scan tells that an object is the same as at the last look.

use std::hash::{Hash, Hasher};

use crate::base::{Host, Saveable};

/// Differs for another handle, for another `Saveable`, and once that has changed. It is never 0.
#[inline]
pub(super) fn fingerprint<H: Host>(object: H::Object, saveable: &Saveable) -> u64 {
    let mut scatter = Scatter(0);
    object.hash(&mut scatter);
    (scatter.finish() ^ saveable.stamp()) | 1
}

/// Spreads a handle over all bits of a word, so that no stamp makes up for a change in it. A scan
/// does little else for each object, and a general hasher would take a good part of its time.
struct Scatter(u64);

impl Hasher for Scatter {
    #[inline]
    fn write_u64(&mut self, word: u64) {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        self.0 = (self.0.rotate_left(32) ^ word).wrapping_mul(ODD);
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.write_u64(u64::from_le_bytes(word));
        }
    }

    #[inline]
    fn finish(&self) -> u64 {
        // A product's low bits are its least mixed, and a fingerprint gives up the lowest.
        self.0.rotate_left(32)
    }
}
