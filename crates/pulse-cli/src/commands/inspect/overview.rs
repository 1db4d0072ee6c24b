//! A whole save at a glance: its header, its classes, and where its bytes go.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;

use pulse_format::{Layout, Metadata, Origin, Payload, Record, Role, SaveGame};

use super::fields::{self, FieldSize};
use super::lineage;
use crate::checkup::{Checkup, metadata_json};
use crate::contents;
use crate::json::{Json, Key, object};
use crate::terminal::{BOLD, Cell, DIM, NAME, Terminal, bar, cell};
use crate::units;

const ID_BYTES: u64 = 16;

/// The overview has room for this many fields, and leaves out those of fewer bytes than that.
const MAX_FIELDS: usize = 10;
const MIN_FIELD_BYTES: u64 = 1024;

/// The payloads of one layout in one role.
pub(super) struct Usage<'a> {
    pub(super) layout: &'a Layout,
    role: &'static str,
    pub(super) records: usize,
    /// Before compression, with their references.
    bytes: u64,
}

/// The largest first.
pub(super) fn usages(game: &SaveGame) -> Vec<Usage<'_>> {
    let size = |x: Payload<'_>| x.bytes().len() as u64 + x.references().len() as u64 * ID_BYTES;
    let columns = game.objects().columns().iter().map(|column| {
        let bytes = column.iter().map(|(_, payload)| size(payload)).sum();
        (column.layout(), role_name(column.role()), column.rows().len(), bytes)
    });
    let values = contents::values(game).map(|(_, x)| (x.layout(), "value", 1, size(x)));
    let mut merged = BTreeMap::new();
    for (layout, role, records, bytes) in columns.chain(values) {
        let usage =
            merged.entry((layout, role)).or_insert(Usage { layout, role, records: 0, bytes: 0 });
        usage.records += records;
        usage.bytes += bytes;
    }
    let mut usages = Vec::from_iter(merged.into_values());
    usages.sort_by_key(|usage| Reverse(usage.bytes));
    usages
}

pub(super) fn role_name(role: Role) -> &'static str {
    if role == Role::Model { "model" } else { "part" }
}

impl Usage<'_> {
    pub(super) fn json(&self) -> Json {
        let nested =
            self.layout.nested().map(|(x, v)| object! { "class": x.as_str(), "version": v });
        object! {
            "class": self.layout.class().as_str(),
            "version": self.layout.version(),
            "role": self.role,
            "records": self.records,
            "bytes": self.bytes,
            "shape": self.layout.shape().to_string(),
            "nested_classes": Json::list(nested),
        }
    }

    pub(super) fn name(&self) -> String {
        format!("{} v{}", self.layout.class(), self.layout.version())
    }

    pub(super) fn totals(&self) -> String {
        format!("{}, {}", units::counted(self.records, self.role), units::size(self.bytes))
    }

    pub(super) fn shape(&self) -> String {
        let nested = Vec::from_iter(self.layout.nested().map(|(class, v)| format!("{class} v{v}")));
        let holds = if nested.is_empty() { "" } else { "  holds " };
        format!("{}{holds}{}", self.layout.shape(), nested.join(", "))
    }
}

/// `game` is `None` if only the header could be read. `within` are the keys that lead to it.
pub(super) fn show(
    checkup: &Checkup,
    game: Option<&SaveGame>,
    within: &[String],
    json: bool,
    terminal: &mut Terminal,
) -> io::Result<()> {
    let metadata = game.map(SaveGame::metadata).or(checkup.metadata());
    let largest_fields = game.map(|game| largest_fields(game, terminal));
    if json {
        let mut entries = checkup.entries();
        entries.retain(|(key, _)| key != "metadata");
        entries.push(("metadata".into(), metadata.map(metadata_json).into()));
        entries.extend(game.into_iter().flat_map(body_entries));
        entries.extend(largest_fields.map(|sizes| ("largest_fields".into(), fields::json(&sizes))));
        return terminal.json(&Json::Object(entries));
    }
    let within = String::from_iter(within.iter().map(|key| format!(" > {key:?}")));
    terminal.line([cell(checkup.path.display()).with(BOLD), cell(within)])?;
    let mut facts = Vec::new();
    if let Some((size, header)) = checkup.size.zip(checkup.header.as_ref()) {
        let encrypted = if checkup.is_encrypted { ", encrypted" } else { "" };
        let file = format!("{}, format {}{encrypted}", units::size(size), header.format_version());
        facts.push(("file".into(), cell(file)));
    }
    facts.extend(metadata.into_iter().flat_map(header_facts));
    facts.extend(metadata.and_then(|x| x.lineage.as_ref()).into_iter().flat_map(lineage::facts));
    facts.extend(game.into_iter().flat_map(body_facts));
    terminal.facts(facts)?;
    match game.zip(largest_fields) {
        Some((game, largest_fields)) => print_classes(game, &largest_fields, terminal),
        None => Ok(()),
    }
}

fn largest_fields(game: &SaveGame, terminal: &Terminal) -> Vec<FieldSize> {
    let mut sizes = fields::sizes(game, |_, _| true, terminal);
    sizes.retain(|size| size.bytes >= MIN_FIELD_BYTES);
    sizes.truncate(MAX_FIELDS);
    sizes
}

fn header_facts(metadata: &Metadata) -> Vec<(Key, Cell)> {
    let facts = [
        ("saved", metadata.saved_at.map(units::date)),
        ("sequence", metadata.sequence.map(|number| number.to_string())),
        ("played", metadata.play_time.map(units::clock)),
        ("game", metadata.game_version.clone()),
        ("label", metadata.label.clone()),
        ("thumbnail", metadata.thumbnail.as_ref().map(|bytes| units::size(bytes.len() as u64))),
    ];
    let custom =
        metadata.custom.iter().map(|(key, value)| ("custom", Some(format!("{key} = {value}"))));
    facts
        .into_iter()
        .chain(custom)
        .filter_map(|(label, text)| Some((label.into(), cell(text?))))
        .collect()
}

/// How many objects there are of each state, and in each scope.
fn census(game: &SaveGame) -> [BTreeMap<&str, usize>; 2] {
    let state = |record: Record<'_>| match record.placement().origin {
        _ if record.is_destroyed() => "destroyed",
        Origin::Placed => "placed",
        _ => "spawned",
    };
    let mut states = BTreeMap::new();
    let mut scopes = BTreeMap::new();
    for record in game.objects().iter() {
        *states.entry(state(record)).or_default() += 1;
        if let Some(scope) = &record.placement().scope {
            *scopes.entry(scope.as_str()).or_default() += 1;
        }
    }
    [states, scopes]
}

fn body_facts(game: &SaveGame) -> Vec<(Key, Cell)> {
    const MAX_LISTED: usize = 12;
    let [states, scopes] = census(game);
    let facts: [(_, Vec<String>); 4] = [
        ("objects", states.iter().map(|(state, count)| format!("{count} {state}")).collect()),
        ("scopes", scopes.iter().map(|(scope, count)| format!("{scope} ({count})")).collect()),
        ("values", game.keys().map(String::from).collect()),
        ("nested", game.nested_keys().map(String::from).collect()),
    ];
    let facts =
        facts.into_iter().filter(|(_, items)| !items.is_empty()).map(|(label, mut items)| {
            if items.len() > MAX_LISTED + 1 {
                let more = items.split_off(MAX_LISTED).len();
                items.push(format!("and {more} more"));
            }
            (label.into(), cell(items.join(", ")))
        });
    facts.collect()
}

fn body_entries(game: &SaveGame) -> Vec<(Key, Json)> {
    let [states, scopes] = census(game).map(|counts| {
        Json::object(counts.into_iter().map(|(x, count)| (x.to_owned(), count.into())))
    });
    let nested = contents::nested(game).map(|(key, x)| object! { "key": key, "bytes": total(x) });
    vec![
        ("objects".into(), states),
        ("scopes".into(), scopes),
        ("values".into(), Json::list(game.keys())),
        ("nested".into(), Json::list(nested)),
        ("bytes".into(), total(game).into()),
        ("classes".into(), Json::list(usages(game).iter().map(Usage::json))),
    ]
}

/// What takes room besides payloads: its name, how many of it there are, and its size.
fn other_bytes(game: &SaveGame) -> Vec<(String, usize, u64)> {
    let objects = game.objects().len();
    let thumbnail = game.metadata().thumbnail.as_ref();
    let mut rows = vec![
        ("(object ids)".to_owned(), objects, objects as u64 * ID_BYTES),
        ("(thumbnail)".to_owned(), 1, thumbnail.map_or(0, |bytes| bytes.len() as u64)),
    ];
    rows.extend(contents::nested(game).map(|(key, x)| (format!("(nested {key:?})"), 1, total(x))));
    rows.retain(|(.., bytes)| *bytes > 0);
    rows
}

fn total(game: &SaveGame) -> u64 {
    let payloads = usages(game).into_iter().map(|usage| usage.bytes);
    payloads.chain(other_bytes(game).into_iter().map(|(.., bytes)| bytes)).sum()
}

fn print_classes(
    game: &SaveGame,
    largest_fields: &[FieldSize],
    terminal: &mut Terminal,
) -> io::Result<()> {
    let mut usages = usages(game);
    // One version can have several shapes, since a shape has only what its records used.
    let mut classes = BTreeMap::<_, (usize, u64)>::new();
    for usage in &usages {
        let (records, bytes) = classes.entry((usage.name(), usage.role)).or_default();
        (*records, *bytes) = (*records + usage.records, *bytes + usage.bytes);
    }
    let classes = classes.into_iter().map(|((x, role), (n, bytes))| (cell(x), role, n, bytes));
    let others =
        other_bytes(game).into_iter().map(|(x, n, bytes)| (cell(x).with(DIM), "", n, bytes));
    let mut rows = Vec::from_iter(classes.chain(others));
    rows.sort_by_key(|(.., bytes)| Reverse(*bytes));
    let Some(&(.., largest)) = rows.first() else { return Ok(()) };
    let total: u64 = rows.iter().map(|(.., bytes)| bytes).sum();

    terminal.heading(format!("Where the bytes go ({} before compression)", units::size(total)))?;
    let rows = rows.into_iter().map(|(name, role, records, bytes)| {
        let share = cell(format!("{:.0}%", bytes as f64 * 100.0 / total.max(1) as f64));
        let size = cell(units::size(bytes));
        [name, cell(role), cell(records).right(), size.right(), share.right(), bar(bytes, largest)]
    });
    terminal.table("  ", ["class", "role", "count", "size", "share", ""], rows.collect())?;

    if !largest_fields.is_empty() {
        terminal.heading("Largest fields (--fields shows them all)")?;
        fields::print(largest_fields, terminal)?;
    }

    usages.sort_by_key(|usage| usage.layout);
    usages.dedup_by_key(|usage| usage.layout);
    if !usages.is_empty() {
        terminal.heading("Shapes")?;
    }
    usages.iter().try_for_each(|usage| {
        terminal.line([cell("  "), cell(usage.name()).with(NAME), cell(" "), cell(usage.shape())])
    })
}
