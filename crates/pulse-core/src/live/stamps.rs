//! What lets a save pass over an object that has not changed, without looking at its entry.

use std::marker::PhantomData;

use super::Referrers;
use crate::base::Host;

/// How an object was when it was last captured. The default one says that it is dirty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp(u32);

impl Stamp {
    /// A save has something to check or report of it, even if it has not changed.
    pub(crate) const WATCHED: u32 = 1;
    pub(crate) const NO_FLAGS: u32 = 0;
    const FLAGS: u32 = 1;

    /// With no archetype it is dirty, since nothing would show that a component was removed.
    #[inline]
    pub(crate) fn of(archetype: Option<u32>, flags: u32) -> Self {
        let number = archetype.and_then(|it| it.checked_add(1)?.checked_mul(Self::FLAGS + 1));
        Self(number.map_or(0, |number| number | flags))
    }

    /// Whether it has this archetype, and none of these flags.
    #[inline]
    pub(crate) fn holds(self, archetype: Option<u32>, without: u32) -> bool {
        self.0 != 0 && self.0 & (!Self::FLAGS | without) == Self::of(archetype, 0).0
    }
}

pub(crate) struct Stamps<H> {
    /// By [`Host::index`]. An object beyond its end is dirty.
    stamps: Vec<Stamp>,
    /// The host's change mark at the last save that has stamped its objects.
    baseline: Option<u64>,
    referrers: Referrers,
    host: PhantomData<fn() -> H>,
}

impl<H: Host> Stamps<H> {
    pub(super) fn new() -> Self {
        let referrers = Referrers::default();
        Self { stamps: Vec::new(), baseline: None, referrers, host: PhantomData }
    }

    /// Begins a save at a change mark. Gives the mark before, if the stamps from then still hold.
    pub(crate) fn begin_save(&mut self, mark: Option<u64>, index_end: usize) -> Option<u64> {
        let since = std::mem::replace(&mut self.baseline, mark).filter(|_| mark.is_some());
        if since.is_none() {
            self.stamps.clear();
        }
        if mark.is_some() {
            self.stamps.resize(index_end, Stamp::default());
        }
        // An id can come to mean nothing, or a handle to have one, with no change to its holder.
        for holder in self.referrers.take_affected() {
            if let Some(stamp) = self.stamps.get_mut(holder as usize) {
                *stamp = Stamp::default();
            }
        }
        since
    }

    /// Drops the references of the objects that are dirty, since they are about to be captured.
    pub(crate) fn forget_dirty_referrers(&mut self) {
        let stamps = &self.stamps;
        let is_clean = |holder: u32| stamps.get(holder as usize).is_some_and(|it| it.0 != 0);
        self.referrers.retain(is_clean);
    }

    pub(crate) fn referrers_mut(&mut self) -> &mut Referrers {
        &mut self.referrers
    }

    /// The host's mark at the last save.
    pub(crate) fn baseline(&self) -> Option<u64> {
        self.baseline
    }

    /// Has the next save capture every object.
    pub(crate) fn mark_all_dirty(&mut self) {
        self.baseline = None;
    }

    #[inline]
    pub(crate) fn of(&self, object: H::Object) -> Stamp {
        self.stamps.get(H::index(object) as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn set(&mut self, object: H::Object, stamp: Stamp) {
        if let Some(place) = self.stamps.get_mut(H::index(object) as usize) {
            *place = stamp;
        }
    }

    #[inline]
    pub(crate) fn mark_dirty(&mut self, object: H::Object) {
        self.set(object, Stamp::default());
    }

    #[inline]
    pub(super) fn note_turnover(&mut self, object: H::Object) {
        self.referrers.note_turnover(H::index(object));
        self.mark_dirty(object);
    }
}
