//! A whole save as a document.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::sync::Arc;

use pulse_format::{ClassName, Layout, Limits, Origin, Payload, Record, SaveGame, ShapeNode};

use super::metadata::write_metadata;
use super::write_value::shaped;
use super::{FORMAT, VERSION};
use crate::contents::{Owner, decode};
use crate::failure::Failure;
use crate::json::{Json, JsonWriter, Key};
use crate::progress::Progress;

/// Writes the document while it walks the save, one object at a time.
pub(crate) fn write(game: &SaveGame, out: impl Write, progress: &Progress) -> Result<(), Failure> {
    let mut json = JsonWriter::new(out);
    json.open_object();
    json.key("format").value(&FORMAT.into())?;
    json.key("version").value(&VERSION.into())?;
    let mut tables = Tables { limits: *game.limits(), ..Tables::default() };
    tables.write_save(game, &mut json, progress)?;

    let mut part_lists = Vec::from_iter(tables.part_lists);
    part_lists.sort_by_key(|(_, index)| *index);
    let part_lists = part_lists.iter().map(|(list, _)| Json::list(list.iter().map(Json::text)));
    json.key("known_parts").value(&Json::list(part_lists))?;
    let layouts = BTreeMap::from_iter(tables.layouts.iter().map(|(x, named)| (&named.name, x)));
    let layouts = layouts.into_iter().map(|(name, layout)| (name.clone(), write_layout(layout)));
    json.key("layouts").value(&Json::object(layouts))?;
    Ok(json.finish()?)
}

/// What records share. It is written once, at the end, where it is out of a reader's way.
#[derive(Default)]
struct Tables {
    limits: Limits,
    layouts: HashMap<Arc<Layout>, Named>,
    /// Spares hashing a whole shape for each payload. The save keeps the addresses alive.
    by_address: HashMap<*const Layout, Named>,
    shapes_of: HashMap<(ClassName, u32), usize>,
    part_lists: HashMap<Arc<[ClassName]>, usize>,
}

#[derive(Clone)]
struct Named {
    name: String,
    nodes: Arc<[ShapeNode]>,
}

impl Tables {
    fn write_save(
        &mut self,
        game: &SaveGame,
        json: &mut JsonWriter<impl Write>,
        progress: &Progress,
    ) -> Result<(), Failure> {
        json.key("metadata").value(&write_metadata(game.metadata()))?;
        json.key("values").open_object();
        for (key, payload) in crate::contents::values(game) {
            json.key(key).value(&self.payload(Owner::Value(key), payload)?)?;
        }
        json.close();
        json.key("objects").open_list();
        for record in progress.over(game.objects().iter()) {
            json.item(&self.record(record)?)?;
        }
        json.close();
        json.key("nested").open_object();
        for (key, nested) in crate::contents::nested(game) {
            json.key(key).open_object();
            self.write_save(nested, json, progress)?;
            json.close();
        }
        json.close();
        Ok(())
    }

    fn record(&mut self, record: Record<'_>) -> Result<Json, Failure> {
        let owner = Owner::Object(record.id());
        let mut entries = vec![("id".into(), Json::text(record.id()))];
        entries.extend(placement_entries(record));
        if let Some(model) = record.model() {
            entries.push(("model".into(), self.payload(owner, model)?));
        }
        let parts: Vec<_> =
            record.parts().map(|x| self.payload(owner, x)).collect::<Result<_, _>>()?;
        if !parts.is_empty() {
            entries.push(("parts".into(), Json::List(parts)));
        }
        if !record.known_parts().is_empty() {
            let next = self.part_lists.len();
            let index = *self.part_lists.entry(record.known_parts().clone()).or_insert(next);
            entries.push(("known_parts".into(), index.into()));
        }
        Ok(Json::Object(entries))
    }

    fn payload(&mut self, owner: Owner<'_>, payload: Payload<'_>) -> Result<Json, Failure> {
        let value = decode(owner, payload, &self.limits)?;
        let Named { name, nodes } = self.name(payload.layout());
        let value = shaped(&nodes, &value);
        let mut entries = vec![("class", name.into()), ("value", value)];
        if !payload.references().is_empty() {
            entries.push(("references", Json::list(payload.references().iter().map(Json::text))));
        }
        Ok(Json::object(entries))
    }

    /// `game.Chest@2`, and `game.Chest@2#2` for a second shape of that version.
    fn name(&mut self, layout: &Arc<Layout>) -> Named {
        let named = self.by_address.entry(Arc::as_ptr(layout)).or_insert_with(|| {
            let named = self.layouts.entry(layout.clone()).or_insert_with(|| {
                let (class, version) = (layout.class(), layout.version());
                let count = self.shapes_of.entry((class.clone(), version)).or_default();
                *count += 1;
                let name = match count {
                    1 => format!("{class}@{version}"),
                    _ => format!("{class}@{version}#{count}"),
                };
                Named { name, nodes: layout.shape().nodes().collect() }
            });
            named.clone()
        });
        named.clone()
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

fn write_layout(layout: &Layout) -> Json {
    let mut entries =
        vec![("class", Json::text(layout.class())), ("version", layout.version().into())];
    if layout.nested().next().is_some() {
        let pairs = layout.nested().map(|(class, v)| Json::list([Json::text(class), v.into()]));
        entries.push(("nested", Json::list(pairs)));
    }
    entries.push(("shape", Json::list(layout.shape().nodes().map(|node| serde_json::json!(node)))));
    Json::object(entries)
}
