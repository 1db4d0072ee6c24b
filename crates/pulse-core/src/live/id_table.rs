//! Finding an entry by its id.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

use pulse_format::SaveId;

/// A hash table of entry indexes, whose ids stay in the entries.
///
/// With many objects, its cost is that of waiting for memory. A general table keeps tags and values
/// apart and so waits twice. Here they share a word, which [`prefetch`](Self::prefetch) can fetch early.
#[derive(Default)]
pub(super) struct IdTable {
    /// 0 if vacant. Otherwise one more than an index under `mask`, and bits of the hash above it.
    words: Vec<u32>,
    mask: u32,
    hasher: RandomState,
}

impl IdTable {
    /// Whether it can take the indexes below `end`, and stay half empty.
    #[inline]
    pub(super) fn has_room(&self, end: usize) -> bool {
        end <= self.words.len() / 2
    }

    /// Starts over with these entries, and room for the indexes below `end`.
    pub(super) fn rebuild(&mut self, end: usize, entries: impl Iterator<Item = (u32, SaveId)>) {
        self.words = vec![0; end * 2 + 1];
        self.mask = u32::try_from((end + 1).next_power_of_two() - 1).unwrap_or(u32::MAX);
        entries.for_each(|(index, id)| self.insert(id, index));
    }

    /// Where the search for an id starts, and its tag.
    #[inline]
    fn home(&self, id: SaveId) -> (usize, u32) {
        let hash = self.hasher.hash_one(id);
        (((u128::from(hash) * self.words.len() as u128) >> 64) as usize, hash as u32 & !self.mask)
    }

    #[inline]
    fn after(&self, place: usize) -> usize {
        if place + 1 == self.words.len() { 0 } else { place + 1 }
    }

    /// The index in the first place that an id would be looked for, if its tag is there.
    #[inline]
    pub(super) fn prefetch(&self, id: SaveId) -> Option<u32> {
        let (place, tag) = self.home(id);
        let word = self.words.get(place)?;
        (word & self.mask).checked_sub(1).filter(|_| word & !self.mask == tag)
    }

    #[inline]
    fn place_of(&self, id: SaveId, is_it: impl Fn(u32) -> bool) -> Option<usize> {
        let (mut place, tag) = self.home(id);
        loop {
            let word = *self.words.get(place).filter(|word| **word != 0)?;
            if word & !self.mask == tag && is_it((word & self.mask) - 1) {
                return Some(place);
            }
            place = self.after(place);
        }
    }

    #[inline]
    pub(super) fn find(&self, id: SaveId, id_at: impl Fn(u32) -> SaveId) -> Option<u32> {
        let place = self.place_of(id, |index| id_at(index) == id)?;
        Some((self.words[place] & self.mask) - 1)
    }

    /// Adds an id that it has room for, unless it has that already. Returns whether it has added it.
    #[inline(always)]
    pub(super) fn insert_if_new(
        &mut self,
        id: SaveId,
        index: u32,
        id_at: impl Fn(u32) -> SaveId,
    ) -> bool {
        let (mut place, tag) = self.home(id);
        while let word @ 1.. = self.words[place] {
            if word & !self.mask == tag && id_at((word & self.mask) - 1) == id {
                return false;
            }
            place = self.after(place);
        }
        self.words[place] = tag | (index + 1);
        true
    }

    /// Adds an id that it lacks, and has room for.
    #[inline]
    pub(super) fn insert(&mut self, id: SaveId, index: u32) {
        let (mut place, tag) = self.home(id);
        while self.words[place] != 0 {
            place = self.after(place);
        }
        self.words[place] = tag | (index + 1);
    }

    pub(super) fn remove(&mut self, id: SaveId, index: u32, id_at: impl Fn(u32) -> SaveId) {
        let Some(mut place) = self.place_of(id, |found| found == index) else { return };
        self.words[place] = 0;
        // A search stops at a gap, so those that had to step over this place are entered again.
        loop {
            place = self.after(place);
            let Some(next) = (std::mem::take(&mut self.words[place]) & self.mask).checked_sub(1)
            else {
                return;
            };
            self.insert(id_at(next), next);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_list_holds_as_ids_come_and_go() {
        let mut table = IdTable::default();
        let mut held = [false; 40];
        let id_at = |index: u32| SaveId::from_u128(index.into());
        assert_eq!(table.find(id_at(0), id_at), None);
        table.rebuild(held.len(), std::iter::empty());
        for step in 0..20_000u32 {
            let index = (step.wrapping_mul(2_654_435_761) >> 8) % 40;
            match std::mem::replace(&mut held[index as usize], step % 7 != 0) {
                true if step % 7 == 0 => table.remove(id_at(index), index, id_at),
                false if step % 7 != 0 => table.insert(id_at(index), index),
                _ => {}
            }
            for (index, held) in (0..).zip(held) {
                assert_eq!(table.find(id_at(index), id_at), held.then_some(index));
            }
        }
    }
}
