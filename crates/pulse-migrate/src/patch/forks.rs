//! Parts that class migrations lead to several classes, or to the same one as another part.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use pulse_format::__codec::DataErrorExt;
use pulse_format::{
    Class, ClassName, DataError, DataErrorKind, Encoded, Payload, Records, Role, SaveData,
};

use super::draft::{Draft, PartOrModel};
use super::values::Values;
use crate::graph::{Graph, Key};

/// A class, and the way to turn an older value into it.
#[derive(Clone, Copy, Debug)]
pub struct PartClass {
    pub(crate) class: Class,
    convert: fn(&mut Values, Payload<'_>) -> Result<Encoded, DataError>,
}

impl PartClass {
    /// That of `T`.
    pub fn of<T: SaveData>() -> Self {
        let convert = |values: &mut Values, payload: Payload<'_>| {
            values.begin_object();
            let value = values.read::<T>(payload)?;
            values.write(&value)
        };
        Self { class: Class::of::<T>(), convert }
    }
}

impl Graph {
    /// Whether a class goes with one of those that were taken out of a value: it comes before it or
    /// after it, and is not on another branch.
    pub(crate) fn is_taken(&self, key: &Key, taken: &[Key]) -> bool {
        taken.iter().any(|other| self.way(other, key).is_some() || self.way(key, other).is_some())
    }
}

/// Today's parts, at which the way of a stored part ends.
pub(super) struct CurrentParts<'a> {
    graph: &'a Graph,
    classes: BTreeMap<Key, PartClass>,
    known: HashMap<Key, Vec<PartClass>>,
}

impl<'a> CurrentParts<'a> {
    pub(super) fn new(graph: &'a Graph, classes: &[PartClass]) -> Self {
        let classes = classes.iter().map(|it| (graph.current(&it.class.into()), *it));
        Self { graph, classes: classes.collect(), known: HashMap::default() }
    }

    fn of(&mut self, stored: Key) -> &[PartClass] {
        let Self { graph, classes, known } = self;
        known.entry(stored).or_insert_with_key(|stored| {
            let ends = graph.first_on_each_way(stored, |key| classes.contains_key(key));
            ends.iter().filter_map(|key| classes.get(key).copied()).collect()
        })
    }

    /// Whether any of these parts has to be split, or may meet another.
    pub(super) fn has_work(&mut self, records: &Records) -> bool {
        let mut sources = BTreeMap::<&str, BTreeSet<&ClassName>>::new();
        for column in records.columns().iter().filter(|column| column.role() == Role::Part) {
            let ends = self.of(Key(column.layout().class().clone(), column.layout().version()));
            if ends.len() > 1 {
                return true;
            }
            for end in ends {
                sources.entry(end.class.name()).or_default().insert(column.layout().class());
            }
        }
        sources.values().any(|classes| classes.len() > 1)
    }

    /// Gives an object each class that a part of it leads to. `note` hears of each.
    pub(super) fn split(
        &mut self,
        draft: &mut Draft,
        values: &mut Values,
        mut note: impl FnMut(&Key, Class),
    ) -> Result<(), DataError> {
        let graph = self.graph;
        for held in std::mem::take(&mut draft.held) {
            let ends = if held.role == Role::Part { self.of(held.key()) } else { &[] };
            if ends.len() < 2 && held.taken.is_empty() {
                draft.held.push(held);
                continue;
            }
            for end in ends.iter().filter(|end| !graph.is_taken(&end.class.into(), &held.taken)) {
                let value = (end.convert)(values, held.value.payload())?;
                draft.held.push(PartOrModel::new(Role::Part, value));
                note(&held.key(), end.class);
            }
        }
        Ok(())
    }

    /// Fails if two parts of an object lead to one class, since one of them would be lost.
    pub(super) fn refuse_merging(&mut self, draft: &Draft) -> Result<(), DataError> {
        let mut sources = BTreeMap::new();
        for held in draft.held.iter().filter(|held| held.role == Role::Part) {
            let layout = held.value.payload().layout();
            let Some(end) = self.of(held.key()).first().map(|end| end.class) else { continue };
            if let Some(other) = sources.insert(end.name(), layout.class()) {
                let cause = format_args!(
                    "the object {} has the parts {other:?} and {:?}, and both lead to {end}",
                    draft.id,
                    layout.class()
                );
                return Err(DataError::of(DataErrorKind::MigrationFailed, cause)
                    .with_fix("Merge them with a `SavePatch::part`, in place of the migration"));
            }
        }
        Ok(())
    }
}
