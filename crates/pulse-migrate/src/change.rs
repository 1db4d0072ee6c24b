//! What was done to records to make them fit.

use std::collections::BTreeMap;
use std::sync::Arc;

use pulse_format::ClassName;

/// One thing that was done to a record.
///
/// A field's path has no list positions, as in `items[].weight`. One that starts with a class, as
/// in `<game.Item>.weight`, is inside an old version of that nested class.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Change {
    /// Its class, or one inside it, was read under a new name.
    Redirect {
        /// The name in the save.
        from: ClassName,
        /// The name that replaces it.
        to: ClassName,
    },
    /// A migration ran on it, or on a class inside it.
    Migration {
        /// The class and version that the migration takes.
        from: (ClassName, u32),
        /// What it gives.
        to: (ClassName, u32),
    },
    /// No migration fitted, and it was reinterpreted by property.
    Reinterpreted,
    /// The stored field with this path was left out.
    DroppedField(String),
    /// The field with this path got a value that was not stored.
    FilledField(String),
    /// The patch with this name ran on it. A redirect or a discard of a name counts as one.
    Patch(String),
}

/// The changes to the record in hand, beyond those that every record of its layout gets.
#[derive(Default)]
pub(crate) struct Log {
    /// Those of each nested class's plan that ran.
    plans: Vec<Arc<[Change]>>,
    pub(crate) fields: Vec<Change>,
}

impl Log {
    pub(crate) fn add_plan(&mut self, changes: &Arc<[Change]>) {
        if !self.plans.iter().any(|seen| Arc::ptr_eq(seen, changes)) {
            self.plans.push(changes.clone());
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.plans.is_empty() && self.fields.is_empty()
    }

    /// The point to which `undo` goes back.
    #[inline]
    pub(crate) fn mark(&self) -> (usize, usize) {
        (self.plans.len(), self.fields.len())
    }

    pub(crate) fn undo(&mut self, (plans, fields): (usize, usize)) {
        self.plans.truncate(plans);
        self.fields.truncate(fields);
    }

    /// Keeps the log short where each item of a long list gets the same changes.
    pub(crate) fn drop_repeats_since(&mut self, (_, start): (usize, usize)) {
        if self.fields.len() > start + 1 {
            let mut later = self.fields.split_off(start);
            later.sort();
            later.dedup();
            self.fields.append(&mut later);
        }
    }

    /// Counts each change once, and starts on the next record.
    pub(crate) fn drain_into(&mut self, counts: &mut BTreeMap<Change, u64>) {
        let mut changes =
            Vec::from_iter(self.plans.iter().flat_map(|plan| plan.iter()).chain(&self.fields));
        changes.sort_unstable();
        changes.dedup();
        for change in changes {
            match counts.get_mut(change) {
                Some(count) => *count += 1,
                None => drop(counts.insert(change.clone(), 1)),
            }
        }
        self.undo((0, 0));
    }
}

/// The path of a field of the value at `path`.
pub(crate) fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}
