//! The differences between two stored values, found by going down both side by side.

use std::hash::{BuildHasher, RandomState};

use pulse_format::__codec::{Bookmark, Children, Label, Opened, Stored};

use crate::contents::Undecodable;
use crate::path::step_text;

/// Is told the steps to each difference, and what the older and the newer value have there.
type Listener<'a, 'l, E> =
    &'l mut dyn FnMut(&[Label<'a>], Option<Stored<'a>>, Option<Stored<'a>>) -> Result<(), E>;

pub(super) struct Walk<'a, 'l, E> {
    steps: Vec<Label<'a>>,
    /// If so, both sides are always at the same node, and equal bytes mean equal values.
    has_one_shape: bool,
    differs: Listener<'a, 'l, E>,
}

impl<'a, 'l, E: From<Undecodable>> Walk<'a, 'l, E> {
    pub(super) fn new(has_one_shape: bool, differs: Listener<'a, 'l, E>) -> Self {
        Self { steps: Vec::new(), has_one_shape, differs }
    }

    pub(super) fn values(&mut self, old: Stored<'a>, new: Stored<'a>) -> Result<(), E> {
        if self.are_equal(old, new) {
            return Ok(());
        }
        match (old.open(), new.open()) {
            (Opened::Some(old), Opened::Some(new)) => self.values(old, new),
            (Opened::Variant(name, old), Opened::Variant(other, new)) if name == other => {
                self.step(Label::Field(name), Some(old), Some(new))
            }
            (Opened::List(old), Opened::List(new)) => self.lists(old, new),
            (Opened::Struct(old) | Opened::Map(old), Opened::Struct(new) | Opened::Map(new)) => {
                self.named(old, new)
            }
            _ if are_alike(old, new) => Ok(()),
            _ => (self.differs)(&self.steps, Some(old), Some(new)),
        }
    }

    fn step(
        &mut self,
        label: Label<'a>,
        old: Option<Stored<'a>>,
        new: Option<Stored<'a>>,
    ) -> Result<(), E> {
        self.steps.push(label);
        match (old, new) {
            (Some(old), Some(new)) => self.values(old, new)?,
            _ => (self.differs)(&self.steps, old, new)?,
        }
        self.steps.pop();
        Ok(())
    }

    /// Equal ends are set aside, so that one item put in or taken out is one difference.
    fn lists(&mut self, mut old: Children<'a>, mut new: Children<'a>) -> Result<(), E> {
        let mut equal_end = 0;
        if old.len() != new.len() {
            let pairs = old.clone().zip(new.clone());
            let equal_start = pairs.take_while(|(a, b)| self.are_equal(a.1, b.1)).count();
            if let Some(last) = equal_start.checked_sub(1) {
                old.nth(last);
                new.nth(last);
            }
            // Bytes can only be read forwards, so the lists are lined up at their ends.
            let shared = old.len().min(new.len());
            let old_end = old.clone().skip(old.len() - shared);
            let new_end = new.clone().skip(new.len() - shared);
            for ((_, a), (_, b)) in old_end.zip(new_end) {
                equal_end = if self.are_equal(a, b) { equal_end + 1 } else { 0 };
            }
        }
        let old_len = old.len() - equal_end;
        let new_len = new.len() - equal_end;
        let mut old = old.take(old_len);
        let mut new = new.take(new_len);
        loop {
            let (old_label, a) = old.next().unzip();
            let (new_label, b) = new.next().unzip();
            let Some(label) = old_label.or(new_label) else { return Ok(()) };
            self.step(label, a, b)?;
        }
    }

    /// By name or key, since a `HashMap` is saved in a new order every time.
    fn named(&mut self, mut old: Children<'a>, mut new: Children<'a>) -> Result<(), E> {
        // For as long as both have the same order, which they mostly do, no index is needed.
        loop {
            let before = (old.clone(), new.clone());
            match (old.next(), new.next()) {
                (None, None) => return Ok(()),
                (Some((label, a)), Some((other, b))) if have_same_label(label, other) => {
                    self.step(label, Some(a), Some(b))?;
                }
                _ => return self.unordered(before.0, before.1),
            }
        }
    }

    fn unordered(&mut self, old: Children<'a>, new: Children<'a>) -> Result<(), E> {
        let mut index = Index::new(new.clone())?;
        for (label, a) in old {
            let b = index.take(label);
            self.step(label, Some(a), b)?;
        }
        for ((label, b), is_taken) in new.zip(index.is_taken) {
            if !is_taken {
                self.step(label, None, Some(b))?;
            }
        }
        Ok(())
    }

    fn are_equal(&self, old: Stored<'_>, new: Stored<'_>) -> bool {
        if self.has_one_shape { old.bytes() == new.bytes() } else { are_alike(old, new) }
    }
}

/// Whether two values hold the same in the same order, whatever shapes they are stored in.
fn are_alike(old: Stored<'_>, new: Stored<'_>) -> bool {
    match (old.open(), new.open()) {
        (Opened::Scalar(a), Opened::Scalar(b)) => a == b,
        (Opened::Text(a), Opened::Text(b)) => a == b,
        (Opened::Bytes(a), Opened::Bytes(b)) => a == b,
        (Opened::None, Opened::None) => true,
        (Opened::Some(a), Opened::Some(b)) => are_alike(a, b),
        (Opened::Variant(name, a), Opened::Variant(other, b)) => name == other && are_alike(a, b),
        (Opened::List(a), Opened::List(b))
        | (Opened::Map(a), Opened::Map(b))
        | (Opened::Struct(a), Opened::Struct(b)) => {
            a.len() == b.len()
                && a.zip(b).all(|(a, b)| have_same_label(a.0, b.0) && are_alike(a.1, b.1))
        }
        _ => false,
    }
}

fn have_same_label(old: Label<'_>, new: Label<'_>) -> bool {
    match (old, new) {
        (Label::Item(a), Label::Item(b)) => a == b,
        (Label::Field(a), Label::Field(b)) => a == b,
        (Label::Key(a), Label::Key(b)) => are_alike(a, b),
        _ => false,
    }
}

/// Finds entries by their step in a path. It holds a hash and a bookmark for each, and no key.
struct Index<'a> {
    entries: Children<'a>,
    first_index: usize,
    hasher: RandomState,
    /// Sorted by hash, and then in stored order.
    by_hash: Vec<(u64, Bookmark)>,
    /// In stored order.
    is_taken: Vec<bool>,
}

impl<'a> Index<'a> {
    fn new(mut entries: Children<'a>) -> Result<Self, Undecodable> {
        let too_large = |_| Undecodable {
            is_over_limit: true,
            message: "a map is too large to be compared: its index does not fit in memory".into(),
        };
        let mut by_hash = Vec::new();
        by_hash.try_reserve_exact(entries.len()).map_err(too_large)?;
        let mut is_taken = Vec::new();
        is_taken.try_reserve_exact(entries.len()).map_err(too_large)?;
        is_taken.resize(entries.len(), false);

        let first_index = entries.bookmark().index();
        let hasher = RandomState::new();
        let mut unread = entries.clone();
        loop {
            let bookmark = unread.bookmark();
            let Some((label, _)) = unread.next() else { break };
            by_hash.push((hasher.hash_one(step_text(label)), bookmark));
        }
        by_hash.sort_unstable_by_key(|(hash, bookmark)| (*hash, bookmark.index()));
        Ok(Self { entries, first_index, hasher, by_hash, is_taken })
    }

    /// The value of the first entry with this label that has not been taken yet.
    fn take(&mut self, label: Label<'_>) -> Option<Stored<'a>> {
        let step = step_text(label);
        let wanted = self.hasher.hash_one(&step);
        // Repeats of a key are taken in order, so those that are gone come first.
        let place = self.by_hash.partition_point(|(hash, bookmark)| {
            *hash < wanted || *hash == wanted && self.is_taken[bookmark.index() - self.first_index]
        });
        let (_, bookmark) = *self.by_hash.get(place).filter(|(hash, _)| *hash == wanted)?;
        let (found, value) = self.entries.resumed_at(bookmark).next()?;
        if step_text(found) != step {
            return None;
        }
        self.is_taken[bookmark.index() - self.first_index] = true;
        Some(value)
    }
}
