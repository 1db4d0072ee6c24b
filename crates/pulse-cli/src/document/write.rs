//! A whole save as a document.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::rc::Rc;
use std::sync::Arc;

use pulse_format::{ClassName, Layout, Limits, Origin, Payload, Record, SaveGame};
use serde::ser::{Error, Serialize, SerializeMap, Serializer};

use super::metadata::write_metadata;
use super::write_value::Notation;
use super::{FORMAT, VERSION};
use crate::contents::{self, Owner};
use crate::failure::Failure;
use crate::json::{self, Formatted, Json, Key, ListOf, ObjectOf};
use crate::progress::Progress;

/// Writes the document while it walks the save.
pub(crate) fn write(game: &SaveGame, out: impl Write, progress: &Progress) -> Result<(), Failure> {
    let dump = Dump { limits: *game.limits(), progress, tables: RefCell::default() };
    Ok(json::write(out, &dump.of(Root(game)))?)
}

struct Dump<'a> {
    limits: Limits,
    progress: &'a Progress,
    tables: RefCell<Tables>,
}

/// Some part of a save, with the dump that it is written in.
struct Dumped<'a, T> {
    dump: &'a Dump<'a>,
    part: T,
}

/// The outermost save, which has the tables.
struct Root<'a>(&'a SaveGame);

impl<'a> Dump<'a> {
    fn of<T>(&'a self, part: T) -> Dumped<'a, T> {
        Dumped { dump: self, part }
    }

    fn write_save<M: SerializeMap>(&'a self, game: &SaveGame, map: &mut M) -> Result<(), M::Error> {
        let value = |(key, payload)| (key, self.of((Owner::Value(key), payload)));
        let records = || self.progress.over(game.objects().iter()).map(|record| self.of(record));
        let nested = || contents::nested(game).map(|(key, nested)| (key, self.of(nested)));
        map.serialize_entry("metadata", &write_metadata(game.metadata()))?;
        map.serialize_entry("values", &ObjectOf(|| contents::values(game).map(value)))?;
        map.serialize_entry("objects", &ListOf(records))?;
        map.serialize_entry("nested", &ObjectOf(nested))
    }
}

impl Serialize for Dumped<'_, Root<'_>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("format", FORMAT)?;
        map.serialize_entry("version", &VERSION)?;
        self.dump.write_save(self.part.0, &mut map)?;

        let tables = self.dump.tables.borrow();
        let part_lists = tables.part_lists.iter().map(|(list, index)| (index, &**list));
        let part_lists = BTreeMap::from_iter(part_lists);
        map.serialize_entry("known_parts", &ListOf(|| part_lists.values()))?;
        let layouts = tables.layouts.iter().map(|(layout, name)| (&**name, LayoutEntry(layout)));
        map.serialize_entry("layouts", &BTreeMap::from_iter(layouts))?;
        map.end()
    }
}

impl Serialize for Dumped<'_, &SaveGame> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.dump.write_save(self.part, &mut map)?;
        map.end()
    }
}

impl Serialize for Dumped<'_, Record<'_>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let record = self.part;
        let payload = |payload| self.dump.of((Owner::Object(record.id()), payload));
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &Formatted(record.id()))?;
        for (key, value) in placement_entries(record) {
            map.serialize_entry(&key, &value)?;
        }
        if let Some(model) = record.model() {
            map.serialize_entry("model", &payload(model))?;
        }
        if record.parts().next().is_some() {
            map.serialize_entry("parts", &ListOf(|| record.parts().map(payload)))?;
        }
        if !record.known_parts().is_empty() {
            let index = self.dump.tables.borrow_mut().part_list_index(record.known_parts());
            map.serialize_entry("known_parts", &index)?;
        }
        map.end()
    }
}

impl Serialize for Dumped<'_, (Owner<'_>, Payload<'_>)> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (owner, payload) = self.part;
        let value = contents::open(owner, payload, &self.dump.limits);
        let value = value.map_err(|error| S::Error::custom(error.message))?;
        let name = self.dump.tables.borrow_mut().name(payload.layout());
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("class", &*name)?;
        map.serialize_entry("value", &Notation::exact(value))?;
        if !payload.references().is_empty() {
            let ids = || payload.references().iter().map(Formatted);
            map.serialize_entry("references", &ListOf(ids))?;
        }
        map.end()
    }
}

/// What records share. It is written once, at the end, where it is out of a reader's way.
#[derive(Default)]
struct Tables {
    layouts: HashMap<Arc<Layout>, Rc<str>>,
    /// Spares hashing a whole shape for each payload. The save keeps the addresses alive.
    by_address: HashMap<*const Layout, Rc<str>>,
    shapes_of: HashMap<(ClassName, u32), usize>,
    part_lists: HashMap<Arc<[ClassName]>, usize>,
}

impl Tables {
    fn part_list_index(&mut self, list: &Arc<[ClassName]>) -> usize {
        let next = self.part_lists.len();
        *self.part_lists.entry(list.clone()).or_insert(next)
    }

    /// `game.Chest@2`, and `game.Chest@2#2` for a second shape of that version.
    fn name(&mut self, layout: &Arc<Layout>) -> Rc<str> {
        let name = self.by_address.entry(Arc::as_ptr(layout)).or_insert_with(|| {
            let name = self.layouts.entry(layout.clone()).or_insert_with(|| {
                let class = layout.class();
                let version = layout.version();
                let count = self.shapes_of.entry((class.clone(), version)).or_default();
                *count += 1;
                match count {
                    1 => format!("{class}@{version}").into(),
                    _ => format!("{class}@{version}#{count}").into(),
                }
            });
            name.clone()
        });
        name.clone()
    }
}

/// What a record says about its object. Whatever is as for a plain placed object is left out.
pub(crate) fn placement_entries(record: Record<'_>) -> Vec<(Key, Json)> {
    let placement = record.placement();
    let (spawned, inside) = match placement.origin {
        Origin::Inner(owner) => (false, Some(owner)),
        origin => (origin == Origin::Spawned, None),
    };
    let tags = || Json::list(placement.tags.iter().map(Json::text));
    let entries = [
        ("destroyed", record.is_destroyed().then(|| true.into())),
        ("spawned", spawned.then(|| true.into())),
        ("inside", inside.map(Json::text)),
        ("kind", placement.kind.as_ref().map(Json::text)),
        ("scope", placement.scope.as_ref().map(Json::text)),
        ("home", placement.home.as_ref().map(Json::text)),
        ("chosen_model", placement.model.as_ref().map(Json::text)),
        ("tags", (!placement.tags.is_empty()).then(tags)),
    ];
    entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
}

struct LayoutEntry<'a>(&'a Layout);

impl Serialize for LayoutEntry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let layout = self.0;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("class", layout.class())?;
        map.serialize_entry("version", &layout.version())?;
        if layout.nested().next().is_some() {
            map.serialize_entry("nested", &ListOf(|| layout.nested()))?;
        }
        map.serialize_entry("shape", &ListOf(|| layout.shape().nodes()))?;
        map.end()
    }
}
