//! What lets a save pass over an object that has not changed, without looking at its entry.

use std::marker::PhantomData;

use crate::Host;

/// How an object was when it was last captured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp(u32);

impl Stamp {
    /// It turned a handle into an id.
    pub(crate) const REFERS: u32 = 1;
    /// A save has something to check or report of it, even if it has not changed.
    pub(crate) const WATCHED: u32 = 2;
    const FLAGS: u32 = 3;

    /// With no archetype it is blank, and vouches for nothing.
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

/// The stamp of each object that is not known to have changed, by [`Host::index`].
pub(crate) struct Stamps<H>(Vec<Stamp>, PhantomData<fn() -> H>);

impl<H: Host> Stamps<H> {
    pub(crate) fn new() -> Self {
        Self(Vec::new(), PhantomData)
    }

    /// Makes room for the objects below an index. Those beyond have no stamp.
    pub(crate) fn cover(&mut self, end: usize) {
        self.0.resize(end, Stamp::default());
    }

    #[inline]
    pub(crate) fn of(&self, object: H::Object) -> Stamp {
        self.0.get(H::index(object) as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn set(&mut self, object: H::Object, stamp: Stamp) {
        self.0.get_mut(H::index(object) as usize).into_iter().for_each(|place| *place = stamp);
    }

    #[inline]
    pub(crate) fn clear(&mut self, object: H::Object) {
        self.set(object, Stamp::default());
    }

    #[inline]
    pub(crate) fn add_flag(&mut self, object: H::Object, flag: u32) {
        let Stamp(now) = self.of(object);
        self.set(object, Stamp(if now == 0 { 0 } else { now | flag }));
    }
}
