//! Who referred to whom when the world was last captured as a whole.
//!
//! When an object comes or goes, only those that refer to it then have to be looked at again.

use crate::base::Host;

/// A handle that was turned into an id. Both ends are by [`Host::index`].
#[derive(Clone, Copy)]
pub(crate) struct Referral {
    holder: u32,
    /// It is `None` if that had no entry, so that any object which comes may be the one.
    target: Option<u32>,
}

impl Referral {
    #[inline]
    pub(crate) fn new<H: Host>(holder: H::Object, live_target: Option<H::Object>) -> Self {
        Self { holder: H::index(holder), target: live_target.map(H::index) }
    }
}

#[derive(Default)]
pub(crate) struct Referrers {
    referrals: Vec<Referral>,
    /// One bit for each index at which an object has come or gone.
    turnover: Vec<u64>,
}

impl Referrers {
    pub(crate) fn add(&mut self, referrals: Vec<Referral>) {
        self.referrals.extend(referrals);
    }

    pub(super) fn retain(&mut self, keeps_holder: impl Fn(u32) -> bool) {
        self.referrals.retain(|referral| keeps_holder(referral.holder));
    }

    #[inline]
    pub(super) fn note_turnover(&mut self, index: u32) {
        if self.referrals.is_empty() {
            return;
        }
        let word = index as usize / 64;
        if self.turnover.len() <= word {
            self.turnover.resize(word + 1, 0);
        }
        self.turnover[word] |= 1 << (index % 64);
    }

    /// The holders whose reference may lead elsewhere by now.
    pub(super) fn affected(&self) -> impl Iterator<Item = u32> {
        let has_turned = |index: u32| {
            self.turnover.get(index as usize / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
        };
        let all = if self.turnover.is_empty() { &[] } else { self.referrals.as_slice() };
        all.iter().filter(move |it| it.target.is_none_or(has_turned)).map(|it| it.holder)
    }

    /// The same, for a capture that is going to read them again.
    pub(super) fn take_affected(&mut self) -> Vec<u32> {
        let affected = self.affected().collect();
        self.turnover.clear();
        affected
    }
}
