//! Parts that class migrations lead to several classes, or to the same one as another part.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use pulse_format::__codec::DataErrorExt;
use pulse_format::{
    Class, ClassName, DataError, DataErrorKind, Encoded, Layout, Payload, Records, Role, SaveData,
};

use super::SavedObject;
use super::object::Held;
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

/// The classes at which the way of a stored part ends: today's parts, and what patches take.
pub(crate) struct Ends<'a> {
    graph: &'a Graph,
    classes: BTreeMap<Key, PartClass>,
    known: HashMap<Key, Vec<PartClass>>,
}

impl<'a> Ends<'a> {
    pub(super) fn new(graph: &'a Graph, classes: impl IntoIterator<Item = PartClass>) -> Self {
        let classes = classes.into_iter().map(|it| (graph.current(&it.class.into()), it));
        Self { graph, classes: classes.collect(), known: HashMap::default() }
    }

    pub(super) fn of(&mut self, layout: &Layout) -> &[PartClass] {
        let Self { graph, classes, known } = self;
        known.entry(Key(layout.class().clone(), layout.version())).or_insert_with_key(|stored| {
            let ends = graph.first_on_each_way(stored, |key| classes.contains_key(key));
            ends.iter().filter_map(|key| classes.get(key).copied()).collect()
        })
    }

    /// Whether any of these parts has to be split, or may meet another.
    pub(super) fn has_work(&mut self, records: &Records) -> bool {
        let mut sources = BTreeMap::<&str, BTreeSet<&ClassName>>::new();
        for column in records.columns().iter().filter(|column| column.role() == Role::Part) {
            let ends = self.of(column.layout());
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
        object: &mut SavedObject<'_>,
        mut note: impl FnMut(&Layout, Class),
    ) -> Result<(), DataError> {
        for (role, held) in std::mem::take(&mut object.held) {
            let payload = held.payload();
            let ends = if role == Role::Part { self.of(payload.layout()) } else { &[] };
            if ends.len() < 2 {
                object.held.push((role, held));
                continue;
            }
            for end in ends {
                object.held.push((role, Held::New((end.convert)(object.values, payload)?)));
                note(payload.layout(), end.class);
            }
        }
        Ok(())
    }

    /// Fails if two parts of an object lead to one class, since one of them would be lost.
    pub(super) fn refuse_merging(&mut self, object: &SavedObject<'_>) -> Result<(), DataError> {
        let mut sources = BTreeMap::new();
        for (_, held) in object.held.iter().filter(|(role, _)| *role == Role::Part) {
            let layout = held.payload().layout();
            let Some(end) = self.of(layout).first().map(|end| end.class) else { continue };
            if let Some(other) = sources.insert(end.name(), layout.class()) {
                let cause = format_args!(
                    "the object {} has the parts {other:?} and {:?}, and both lead to {end}",
                    object.id,
                    layout.class()
                );
                return Err(DataError::of(DataErrorKind::MigrationFailed, cause)
                    .with_fix("Merge them with a `SavePatch::part`, in place of the migration"));
            }
        }
        Ok(())
    }
}
