//! Comparing the world with the ledger, to see who has come and who has gone.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashSet;
use foldhash::fast::FixedState;

use super::{BATCH, Presence, Standing};
use crate::state::State;
use crate::{Host, SaveError, SaveErrorKind, SaveId, Saveable};

#[inline]
pub(super) fn digest<H: Host>(object: H::Object, saveable: &Saveable) -> u64 {
    let placement = Arc::as_ptr(saveable.placement()).addr();
    FixedState::default().hash_one((H::index(object), saveable.instance(), placement))
}

fn digest_of<H: Host>(world: &H::World) -> u64 {
    let mut sum = 0u64;
    H::each_saveable(world, |object, it| sum = sum.wrapping_add(digest::<H>(object, it)));
    sum
}

/// More newcomers than this are not listed, but found by a second pass.
const MOST_LISTED: usize = 4096;

/// What a pass over the world has found.
pub(super) struct Roll<H: Host> {
    sum: u64,
    /// The number of entries that are still there, and of the objects that have none.
    pub(super) stayed: usize,
    new: usize,
    /// Those objects: the ones that go before the others, and the rest if there are few.
    pub(super) early: Vec<(H::Object, Saveable)>,
    pub(super) late: Vec<(H::Object, Saveable)>,
}

impl<H: Host> Roll<H> {
    pub(super) fn is_listed(&self) -> bool {
        self.early.len() + self.late.len() == self.new
    }
}

/// A scope's root comes before its objects, and a moved object before its copy at home.
#[inline]
fn is_early(saveable: &Saveable) -> bool {
    saveable.is_scope_root() || saveable.placement().has_moved()
}

impl<H: Host> State<H> {
    /// [`scan`](Self::scan), unless a pass that reads nothing but the world shows that the ledger
    /// has followed every change.
    pub(crate) fn scan_if_strayed(&mut self, world: &H::World) {
        if !self.ledger.surplus.is_empty() || digest_of::<H>(world) != self.ledger.sum {
            return self.scan(world);
        }
        self.ledger.scopes.captured.clear();
        self.ledger.digest = Some(H::census(world).unwrap_or(self.ledger.sum));
    }

    /// [`scan`](Self::scan), unless a pass that reads nothing but the world shows no change.
    pub(crate) fn scan_if_changed(&mut self, world: &H::World) {
        let sum = || digest_of::<H>(world);
        if self.ledger.digest.is_none_or(|last| last != H::census(world).unwrap_or_else(sum)) {
            self.scan(world);
        }
        self.ledger.scopes.captured.clear();
    }

    /// Brings the ledger up to date. Newcomers are only queued: the world is not changed.
    pub(crate) fn scan(&mut self, world: &H::World) {
        let roll = self.call_roll(world);
        let (mut replaced, sum) = (HashSet::default(), roll.sum);
        if roll.stayed < self.ledger.live_count() {
            replaced = self.see_off(world, &roll);
        }
        self.ledger.scopes.captured.clear();
        self.ledger.reserve(roll.stayed + roll.new);
        self.welcome_all(world, roll, &replaced);
        let twins = self.ledger.surplus.iter().map(|(object, it)| digest::<H>(*object, it));
        self.ledger.sum = twins.fold(sum, u64::wrapping_sub);
        self.ledger.digest = Some(H::census(world).unwrap_or(sum));
    }

    /// Queues the newcomers, and leaves those that have vanished to the next scan. In the middle of
    /// a teardown it is too early to tell whether their scope stays.
    pub(crate) fn scan_for_newcomers(&mut self, world: &H::World) {
        let roll = self.call_roll(world);
        self.welcome_all(world, roll, &HashSet::default());
        self.ledger.distrust_digest();
    }

    /// Marks the entries that are still there.
    fn call_roll(&mut self, world: &H::World) -> Roll<H> {
        let ledger = &mut self.ledger;
        ledger.scans = ledger.scans.wrapping_add(1);
        let scan = ledger.scans;
        let mut roll = Roll { sum: 0, stayed: 0, new: 0, early: Vec::new(), late: Vec::new() };
        H::each_saveable(world, |object, saveable| {
            roll.sum = roll.sum.wrapping_add(digest::<H>(object, saveable));
            let Some(index) = ledger.find_instance(object, saveable) else {
                roll.new += 1;
                if is_early(saveable) {
                    roll.early.push((object, saveable.snapshot()));
                } else if roll.late.len() < MOST_LISTED {
                    roll.late.push((object, saveable.snapshot()));
                }
                return;
            };
            let entry = &mut ledger[index];
            (entry.seen, roll.stayed) = (scan, roll.stayed + 1);
            if !Arc::ptr_eq(entry.saveable.placement(), saveable.placement()) {
                entry.saveable = saveable.snapshot();
                ledger.stamps.clear(object);
            }
        });
        roll
    }

    fn welcome_all(&mut self, world: &H::World, roll: Roll<H>, replaced: &HashSet<SaveId>) {
        let (is_listed, Roll { mut early, mut late, new, .. }) = (roll.is_listed(), roll);
        self.ledger.surplus.clear();
        self.ledger.arrived.reserve(new);
        self.welcome_batch(&mut early, replaced);
        if !is_listed {
            late.clear();
            H::each_saveable(world, |object, saveable| {
                if !is_early(saveable) && self.ledger.find_instance(object, saveable).is_none() {
                    late.push((object, saveable.snapshot()));
                    if late.len() == BATCH {
                        self.welcome_batch(&mut late, replaced);
                    }
                }
            });
        }
        self.welcome_batch(&mut late, replaced);
    }

    fn welcome_batch(
        &mut self,
        batch: &mut Vec<(H::Object, Saveable)>,
        replaced: &HashSet<SaveId>,
    ) {
        self.ledger.warm(batch.iter().map(|(_, saveable)| saveable.id()));
        for (object, saveable) in batch.drain(..) {
            match self.welcome(object, saveable) {
                Ok(index) if replaced.contains(&self.ledger[index].id()) => {
                    self.ledger[index].standing = Standing::Settled;
                }
                Ok(index) => self.ledger.mark_arrived(index),
                Err(saveable) => self.ledger.surplus.push((object, saveable)),
            }
        }
    }

    /// Enters a live object in the ledger, or gives it back if another live one has its id.
    #[inline]
    pub(crate) fn welcome(&mut self, object: H::Object, it: Saveable) -> Result<u32, Saveable> {
        let (id, is_root) = (it.id(), it.is_scope_root());
        let index = self.ledger.bind(object, it)?;
        let placement = self.ledger[index].saveable.placement();
        if let Some(home) = placement.home.as_ref().filter(|_| !placement.has_moved())
            && (is_root || self.ledger.scopes.presence(home).is_none())
        {
            let presence = if is_root { Presence::Rooted } else { Presence::Rootless };
            self.ledger.scopes.enter(&home.clone(), presence);
        }
        if !self.ledger.missing.is_empty() {
            self.ledger.missing.remove(&id);
        }
        self.links.has_come(id);
        Ok(index)
    }

    /// The entry of one object, with no scan unless it may have taken another's place.
    pub(crate) fn adopt(&mut self, world: &H::World, object: H::Object) -> Result<u32, SaveError> {
        let saveable = saveable_of::<H>(world, object)?;
        match self.ledger.find_instance(object, &saveable) {
            Some(index) => {
                let entry = &mut self.ledger[index];
                if entry.saveable.placement() != saveable.placement() {
                    entry.saveable = saveable;
                    self.ledger.mark_changed(index);
                }
                return Ok(index);
            }
            // Whether a scope has a root, or has just changed it, takes a scan to tell.
            None if saveable.scope().is_none() && self.ledger.find(saveable.id()).is_none() => {
                let taken = self.ledger.is_index_taken(object);
                if !taken && let Ok(index) = self.welcome(object, saveable.snapshot()) {
                    self.ledger.mark_arrived(index);
                    return Ok(index);
                }
            }
            _ => {}
        }
        self.scan(world);
        self.ledger.find_object(object).ok_or_else(|| self.duplicate(object, &saveable))
    }

    /// The error for an object whose id another live one has.
    pub(crate) fn duplicate(&self, object: H::Object, saveable: &Saveable) -> SaveError {
        let id = saveable.id();
        let first = self.ledger.find_live(id).map(|index| &self.ledger[index]);
        let first = first.map_or_else(
            || "another".to_owned(),
            |entry| format!("{:?}, which is {}", entry.object_or_nobody(), entry.saveable),
        );
        let message = format!(
            "two live objects have one id: {first}, and {object:?}, which is {saveable}; give each \
             a name or id of its own"
        );
        SaveError::new(SaveErrorKind::DuplicateId, message).on(id)
    }
}

pub(crate) fn saveable_of<H: Host>(
    world: &H::World,
    object: H::Object,
) -> Result<Saveable, SaveError> {
    H::saveable(world, object).map(|saveable| saveable.snapshot()).ok_or_else(|| {
        let message = format!("{object:?} is not alive, or has no `Saveable`");
        SaveError::new(SaveErrorKind::Misuse, message)
    })
}
