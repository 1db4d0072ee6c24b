//! A record while it is being changed.

use std::collections::BTreeSet;
use std::sync::Arc;

use pulse_format::{ClassName, Encoded, Origin, Placement, Record, RecordsBuilder, Role, SaveId};

use super::values::Values;
use super::{LABEL, label_entry, parse_untouched, untouched_entry};
use crate::graph::Key;

pub(super) struct Draft {
    pub(super) id: SaveId,
    pub(super) placement: Arc<Placement>,
    pub(super) held: Vec<PartOrModel>,
    /// The part classes that its build knew, and the entries of [`notes`](super::notes).
    pub(super) known: Arc<[ClassName]>,
    pub(super) is_destroyed: bool,
    /// Whether a patch or a discard has dropped it. `is_destroyed` is what the player did.
    pub(super) is_removed: bool,
    /// Its id as the save has it, before any redirect.
    pub(super) stored_id: SaveId,
    /// The same for its owner.
    pub(super) stored_owner: Option<SaveId>,
}

/// A part or a model.
pub(super) struct PartOrModel {
    pub(super) role: Role,
    pub(super) value: Encoded,
    /// If migrations split it, the halves that have been taken out. It then stands for the others.
    pub(super) taken: Vec<Key>,
}

impl PartOrModel {
    pub(super) fn new(role: Role, value: Encoded) -> Self {
        Self { role, value, taken: Vec::new() }
    }

    pub(super) fn key(&self) -> Key {
        let layout = self.value.payload().layout();
        Key(layout.class().clone(), layout.version())
    }
}

impl Draft {
    pub(super) fn new(record: Record<'_>) -> Self {
        let held =
            record.payloads().map(|(role, payload)| PartOrModel::new(role, payload.to_encoded()));
        let mut draft = Self {
            id: record.id(),
            placement: record.placement().clone(),
            held: held.collect(),
            known: record.known_parts().clone(),
            is_destroyed: record.is_destroyed(),
            is_removed: false,
            stored_id: record.id(),
            stored_owner: None,
        };
        draft.stored_owner = draft.owner();
        draft
    }

    pub(super) fn add_to(&self, records: &mut RecordsBuilder) {
        if self.is_destroyed {
            records.add_destroyed(self.id, &self.placement);
            return;
        }
        let row = records.add(self.id, &self.placement, &self.known);
        for held in &self.held {
            records.carry(row, held.role, held.value.payload());
        }
    }

    pub(super) fn owner(&self) -> Option<SaveId> {
        match self.placement.origin {
            Origin::Inner(owner) => Some(owner),
            _ => None,
        }
    }

    pub(super) fn is_scope_root(&self) -> bool {
        let scope = self.placement.scope.as_ref();
        scope.is_some_and(|scope| SaveId::of_scope_root(scope.as_str()) == self.id)
    }

    /// The place of the value that is of a class or becomes it.
    pub(super) fn place_of(&self, class: &str, values: &mut Values) -> Option<usize> {
        self.held.iter().position(|held| values.reaches(&held.key(), &held.taken, class).is_some())
    }

    /// Takes out what it holds of a class, and returns whether there was any. With no version, that
    /// is the latest.
    pub(super) fn take_out(
        &mut self,
        class: &str,
        version: Option<u32>,
        values: &mut Values,
    ) -> bool {
        let mut had_it = false;
        self.held.retain_mut(|held| {
            let stored = held.key();
            let Some(latest) = values.reaches(&stored, &held.taken, class) else { return true };
            had_it = true;
            let wanted = Key(latest.0.clone(), version.unwrap_or(latest.1));
            let is_reached = values.reach(&stored).contains(&wanted);
            held.taken.push(if is_reached { wanted } else { latest });
            // An object has one model, whatever the number of classes that it could become.
            held.role == Role::Part && !values.left_of(&stored, &held.taken).is_empty()
        });
        had_it
    }

    /// Lists a class that a patch has taken or written among the record's known parts, so that a load
    /// removes it from the object if the record has no value of it.
    ///
    /// The class also stops being listed as untouched, or the level's value would replace the
    /// patch's. If it is one half of a split part, the other halves stay untouched.
    pub(super) fn list_as_known(&mut self, class: &Key, values: &mut Values) {
        let mut known = BTreeSet::from([class.0.clone()]);
        for entry in self.known.iter() {
            let untouched = parse_untouched(entry).map(|(name, version)| Key(name.into(), version));
            match untouched.filter(|key| values.reaches(key, &[], class.0.as_str()).is_some()) {
                Some(key) => {
                    // An entry also stands for all that its class leads to, so each branch gets one.
                    let graph = &values.migrator.shared.graph;
                    let taken = std::slice::from_ref(class);
                    let is_left = |half: &Key| half.0 != class.0 && !graph.is_taken(half, taken);
                    let halves = graph.first_on_each_way(&key, is_left);
                    known.extend(halves.iter().map(|it| untouched_entry(it.0.as_str(), it.1)));
                }
                None => {
                    known.insert(entry.clone());
                }
            }
        }
        if !known.iter().eq(self.known.iter()) {
            self.known = known.into_iter().collect();
        }
    }

    /// The placement, for a change of its kind or tags. A load takes a label that differs from the
    /// level's to be out of date, unless the record says that the object was made with the level's.
    pub(super) fn relabel(&mut self) -> &mut Placement {
        let has_first_label = self.known.iter().any(|entry| entry.as_str().starts_with(LABEL));
        if !has_first_label && self.placement.origin != Origin::Spawned {
            let known = self.known.iter().cloned().chain([label_entry(&self.placement)]);
            self.known = BTreeSet::from_iter(known).into_iter().collect();
        }
        Arc::make_mut(&mut self.placement)
    }
}
