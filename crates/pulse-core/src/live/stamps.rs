//! What lets a save pass over an object that has not changed, without looking at its entry.

use std::marker::PhantomData;

use crate::base::Host;

/// How an object was when it was last captured. The default one says that it is dirty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp(u32);

impl Stamp {
    /// It has turned a handle into an id.
    pub(crate) const REFERS: u32 = 1;
    /// A save has something to check or report of it, even if it has not changed.
    pub(crate) const WATCHED: u32 = 2;
    const FLAGS: u32 = 3;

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
    /// Whether any object has come or gone since then.
    has_turnover: bool,
    host: PhantomData<fn() -> H>,
}

impl<H: Host> Stamps<H> {
    pub(super) fn new() -> Self {
        Self { stamps: Vec::new(), baseline: None, has_turnover: false, host: PhantomData }
    }

    /// Begins a save at a change mark. Gives the mark before, if the stamps from then still hold, and
    /// whether any object has come or gone since.
    pub(crate) fn begin_save(
        &mut self,
        mark: Option<u64>,
        index_end: usize,
    ) -> (Option<u64>, bool) {
        let since = std::mem::replace(&mut self.baseline, mark);
        if mark.is_some() {
            self.stamps.resize(index_end, Stamp::default());
        }
        (since.filter(|_| mark.is_some()), std::mem::take(&mut self.has_turnover))
    }

    /// The host's mark at the last save.
    pub(crate) fn baseline(&self) -> Option<u64> {
        self.baseline
    }

    /// Whether the last save has found that the host tracks changes.
    pub(crate) fn are_kept(&self) -> bool {
        self.baseline.is_some()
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
        self.has_turnover = true;
        self.mark_dirty(object);
    }

    #[inline]
    pub(crate) fn add_flag(&mut self, object: H::Object, flag: u32) {
        let Stamp(now) = self.of(object);
        self.set(object, Stamp(if now == 0 { 0 } else { now | flag }));
    }
}
