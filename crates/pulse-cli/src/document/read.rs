//! A document back to a save.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use pulse_format::__codec::{Form, has_room, nodes_of};
use pulse_format::{
    ClassName, Encoded, Layout, Limits, Origin, Placement, Records, RecordsBuilder, Role, SaveGame,
    SaveId,
};

use super::metadata::read_metadata;
use super::number::read_unsigned;
use super::read_layout::{read_layout, self_describing_layout};
use super::read_value::{ValueReader, check_size, read_id};
use super::{FORMAT, VERSION};
use crate::json::{Field, Mistake, Piece, Within};
use crate::progress::Progress;

type Result<T> = std::result::Result<T, Mistake>;

/// Guards the stack. The format's own, lower limit is enforced when the save is written.
const MAX_NESTING: u32 = 32;

/// What an object takes while it is read, apart from its payloads: its row, and its id in a set.
const BYTES_PER_OBJECT: usize = 80;

pub(crate) fn read(root: Piece<'_>, limits: &Limits, progress: &Progress) -> Result<SaveGame> {
    let entries = root.entries()?;
    check_format(root, &entries)?;
    let [_, _, known_parts, layouts, save @ ..] = root.fields_of(
        entries,
        ["format", "version", "known_parts", "layouts", "metadata", "values", "objects", "nested"],
    )?;
    let part_list =
        |list: Piece<'_>| Ok(BTreeSet::from_iter(list.each(name)?).into_iter().collect());
    let layouts =
        layouts.each_entry(|key, piece| Ok((key.to_owned(), StoredLayout::read(piece)?)))?;
    let layouts = layouts.into_iter().collect();
    let part_lists = known_parts.each(part_list)?;
    Reader { limits, progress, part_lists, layouts, payload_bytes: Cell::new(0) }.save(save, 0)
}

/// Comes before all else, so that another kind of file is not blamed for its first unknown key.
fn check_format(root: Piece<'_>, entries: &[(impl AsRef<str>, Piece<'_>)]) -> Result<()> {
    let get = |key| entries.iter().find(|(found, _)| found.as_ref() == key).map(|(_, x)| *x);
    let is_dump = get("format").is_some_and(|format| format.text().is_ok_and(|x| x == FORMAT));
    let Some(version) = get("version").filter(|_| is_dump) else {
        return Err(root.mistake(format!(
            r#"this is not the output of `pulse dump`, which has "format": "{FORMAT}" and a "version""#
        )));
    };
    match read_unsigned(version).in_key("version")? {
        VERSION => Ok(()),
        other => Err(version.mistake(format!(
            "this dump has version {other}, and this release reads {VERSION}; pack it with the \
             release that dumped it"
        ))),
    }
}

struct Reader<'a> {
    limits: &'a Limits,
    progress: &'a Progress,
    part_lists: Vec<Arc<[ClassName]>>,
    layouts: HashMap<String, StoredLayout>,
    /// Of all payloads so far, so that a save which is over the limit is not built to its end.
    payload_bytes: Cell<u64>,
}

struct StoredLayout {
    layout: Arc<Layout>,
    /// For a value that was edited into something that the shape cannot hold.
    self_describing: Arc<Layout>,
}

impl StoredLayout {
    fn read(piece: Piece<'_>) -> Result<Self> {
        let layout = read_layout(piece)?;
        let self_describing = self_describing_layout(&layout).map_err(|it| piece.mistake(it))?;
        Ok(Self { layout: Arc::new(layout), self_describing })
    }
}

/// The objects of one save, as far as they have been read.
#[derive(Default)]
struct Objects {
    records: RecordsBuilder,
    ids: HashSet<SaveId>,
    /// The builder keeps every copy that it is given, so objects that are alike must share one.
    placements: HashSet<Arc<Placement>>,
}

impl Objects {
    fn share(&mut self, placement: Placement) -> Arc<Placement> {
        if let Some(shared) = self.placements.get(&placement) {
            return shared.clone();
        }
        let shared = Arc::new(placement);
        self.placements.insert(shared.clone());
        shared
    }
}

impl Reader<'_> {
    fn save(&self, fields: [Field<'_>; 4], nesting: u32) -> Result<SaveGame> {
        let [metadata, values, objects, nested] = fields;
        let mut game = SaveGame::with_limits(*self.limits);
        *game.metadata_mut() = metadata.optional(read_metadata)?.unwrap_or_default();
        values.each_entry(|key, piece| {
            game.insert_encoded(key, self.payload(piece)?);
            Ok(())
        })?;
        game.set_objects(objects.optional(|list| self.records(list))?.unwrap_or_default());
        nested.each_entry(|key, piece| {
            if nesting == MAX_NESTING {
                return Err(piece.mistake("saves are nested too deeply"));
            }
            let fields = piece.fields(["metadata", "values", "objects", "nested"])?;
            game.insert_nested(key, self.save(fields, nesting + 1)?);
            Ok(())
        })?;
        Ok(game)
    }

    fn records(&self, list: Piece<'_>) -> Result<Records> {
        let items = list.items()?;
        let most = self.limits.max_objects();
        if items.len() > most as usize {
            return Err(list.mistake(format!(
                "there are more than {most} objects; if that is meant, raise --max-objects"
            )));
        }
        // The table cannot report a lack of memory as it grows, so its share is asked for first.
        if !has_room(items.len().saturating_mul(BYTES_PER_OBJECT)) {
            return Err(list.out_of_memory());
        }
        let mut objects = Objects::default();
        objects.records.reserve(items.len());
        objects.ids.reserve(items.len());
        let mut progress = self.progress.over(0..items.len());
        items.for_each(|_, piece| {
            progress.next();
            self.record(piece, &mut objects)
        })?;
        objects.records.finish().map_err(|error| list.mistake(error))
    }

    fn record(&self, piece: Piece<'_>, objects: &mut Objects) -> Result<()> {
        let [id, model, parts, known_parts, destroyed, placement @ ..] = piece.fields([
            "id",
            "model",
            "parts",
            "known_parts",
            "destroyed",
            "spawned",
            "inside",
            "kind",
            "scope",
            "home",
            "chosen_model",
            "tags",
        ])?;
        let id = id.required(|piece| match read_id(piece)? {
            id if objects.ids.insert(id) => Ok(id),
            _ => Err(piece.mistake("an earlier object has this id; give each its own")),
        })?;
        let known_parts = known_parts.optional(|piece| {
            let list = self.part_lists.get(read_unsigned::<u32>(piece)? as usize);
            list.ok_or_else(|| piece.expected("a place in the document's `known_parts`, from 0"))
        })?;
        let placement = objects.share(read_placement(placement)?);
        let records = &mut objects.records;
        let row = match destroyed.optional(Piece::flag)? {
            Some(true) => records.add_destroyed(id, &placement),
            _ => records.add(id, &placement, &known_parts.cloned().unwrap_or_default()),
        };
        if let Some(model) = model.optional(|piece| self.payload(piece))? {
            records.carry(row, Role::Model, model.payload());
        }
        let mut classes = BTreeSet::new();
        parts.each(|piece| {
            let part = self.payload(piece)?;
            let class = part.payload().layout().class();
            if !classes.insert(class.clone()) {
                return Err(piece.mistake(format!("the object has a `{class}` already; keep one")));
            }
            records.carry(row, Role::Part, part.payload());
            Ok(())
        })?;
        Ok(())
    }

    fn payload(&self, piece: Piece<'_>) -> Result<Encoded> {
        let [class, value, references] = piece.fields(["class", "value", "references"])?;
        let stored = class.required(|piece| {
            let name = piece.text()?;
            let known = self.layouts.keys().map(String::as_str);
            self.layouts.get(&*name).ok_or_else(|| piece.unknown("layout", &name, known))
        })?;
        let references = references.optional(read_references)?.unwrap_or_default();
        let encoded = value.required(|piece| {
            let nodes = nodes_of(stored.layout.shape());
            let mut reader = ValueReader::new(nodes, Form::Shaped, self.limits);
            reader.read(&nodes[0], piece)?;
            if !reader.has_left_shape() {
                return reader.finish(piece, &stored.layout, &references);
            }
            reader = ValueReader::new(nodes, Form::SelfDescribing, self.limits);
            reader.read(&nodes[0], piece)?;
            reader.finish(piece, &stored.self_describing, &references)
        })?;
        self.payload_bytes.update(|bytes| bytes + encoded.payload().bytes().len() as u64);
        check_size(self.payload_bytes.get(), self.limits, piece)?;
        Ok(encoded)
    }
}

fn read_references(list: Piece<'_>) -> Result<Vec<SaveId>> {
    let items = list.items()?;
    let mut ids = list.room_for(items.len())?;
    items.for_each(|_, item| {
        ids.push(read_id(item)?);
        Ok(())
    })?;
    Ok(ids)
}

fn read_placement(fields: [Field<'_>; 7]) -> Result<Placement> {
    let [spawned, inside, kind, scope, home, chosen_model, tags] = fields;
    let spawned = spawned.optional(Piece::flag)? == Some(true);
    let inside = inside.optional(|piece| {
        if spawned {
            Err(piece.mistake("an object is either `spawned` or `inside` another; keep one"))
        } else {
            read_id(piece)
        }
    })?;
    let mut placement = Placement::default();
    placement.origin = match inside {
        Some(owner) => Origin::Inner(owner),
        None if spawned => Origin::Spawned,
        None => Origin::Placed,
    };
    placement.kind = kind.optional(name)?;
    placement.scope = scope.optional(name)?;
    placement.home = home.optional(name)?;
    placement.model = chosen_model.optional(name)?;
    placement.tags.extend(tags.each(name)?);
    Ok(placement)
}

pub(super) fn name<T: From<String>>(piece: Piece<'_>) -> Result<T> {
    piece.text().map(|text| text.into_owned().into())
}
