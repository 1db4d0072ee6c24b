//! One object, class or value, with its fields.

use pulse_format::__codec::Stored;
use pulse_format::{Limits, Payload, SaveGame};
use serde::ser::{Error, Serialize, SerializeMap, Serializer};

use super::overview::{Usage, role_name, usages};
use crate::contents::{self, Owner, class_of};
use crate::document::{Notation, placement_entries};
use crate::failure::Failure;
use crate::json::{self, Formatted, Json, ListOf, one_line};
use crate::lookup;
use crate::terminal::{BOLD, DIM, NAME, Terminal, cell};

/// Of a record that only holds the class which was asked for, no more bytes of text are shown.
const MAX_SHOWN_OF_HOLDER: usize = 400;

/// A payload to show. It is read only as it is written.
#[derive(Clone, Copy)]
struct Shown<'a> {
    owner: Owner<'a>,
    role: &'static str,
    payload: Payload<'a>,
    limits: &'a Limits,
    /// Whether its JSON starts with the id or key of its owner.
    names_owner: bool,
}

impl<'a> Shown<'a> {
    fn value(&self) -> Result<Stored<'a>, Failure> {
        Ok(contents::open(self.owner, self.payload, self.limits)?)
    }

    fn print(&self, terminal: &mut Terminal) -> Result<(), Failure> {
        let value = Notation::plain(self.value()?);
        let role = cell(format!("  {}", self.role)).with(DIM);
        terminal.line([cell("  "), cell(class_of(self.payload)).with(NAME), role])?;
        json::write_indented(terminal.raw(), 4, &value)?;
        for (id, number) in self.payload.references().iter().zip(1..) {
            terminal.line([cell(format!("    reference {number}  ")).with(DIM), cell(id)])?;
        }
        Ok(())
    }
}

impl Serialize for Shown<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = contents::open(self.owner, self.payload, self.limits);
        let value = value.map_err(|error| S::Error::custom(error.message))?;
        let mut map = serializer.serialize_map(None)?;
        match self.owner {
            _ if !self.names_owner => {}
            Owner::Object(id) => map.serialize_entry("id", &Formatted(id))?,
            Owner::Value(key) => map.serialize_entry("key", key)?,
        }
        map.serialize_entry("role", self.role)?;
        map.serialize_entry("class", self.payload.layout().class())?;
        map.serialize_entry("version", &self.payload.layout().version())?;
        map.serialize_entry("bytes", &self.payload.bytes().len())?;
        map.serialize_entry("value", &Notation::plain(value))?;
        let ids = || self.payload.references().iter().map(Formatted);
        map.serialize_entry("references", &ListOf(ids))?;
        map.end()
    }
}

#[derive(serde::Serialize)]
struct ObjectJson<'a> {
    id: String,
    placement: Json,
    payloads: Vec<Shown<'a>>,
}

#[derive(serde::Serialize)]
struct ClassJson<R> {
    layouts: Json,
    omitted: usize,
    records: R,
}

pub(super) fn object(
    game: &SaveGame,
    name: &str,
    json: bool,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let record = lookup::object(game.objects(), name)?;
    let owner = Owner::Object(record.id());
    let payloads = Vec::from_iter(record.payloads().map(|(role, payload)| Shown {
        owner,
        role: role_name(role),
        payload,
        limits: game.limits(),
        names_owner: false,
    }));
    let placement = placement_entries(record);
    if json {
        let placement = Json::Object(placement);
        let object = ObjectJson { id: record.id().to_string(), placement, payloads };
        return Ok(json::write(terminal.raw(), &object)?);
    }
    terminal.line([cell(owner).with(BOLD)])?;
    let facts = placement.into_iter().map(|(label, value)| match value {
        Json::Text(text) => (label, cell(text)),
        other => (label, cell(other)),
    });
    terminal.facts(facts.collect())?;
    for shown in payloads {
        terminal.line([])?;
        shown.print(terminal)?;
    }
    Ok(())
}

pub(super) fn value(
    game: &SaveGame,
    key: &str,
    json: bool,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let payload = lookup::value(game, key)?;
    let owner = Owner::Value(key);
    let shown = Shown { owner, role: "value", payload, limits: game.limits(), names_owner: true };
    if json {
        return Ok(json::write(terminal.raw(), &shown)?);
    }
    terminal.line([cell(owner).with(BOLD)])?;
    shown.print(terminal)
}

/// The layouts that are of a class or hold it.
pub(super) fn usages_of<'a>(game: &'a SaveGame, class: &str) -> Result<Vec<Usage<'a>>, Failure> {
    let (usages, others): (Vec<_>, _) =
        usages(game).into_iter().partition(|usage| contents::has_class(usage.layout, class));
    if usages.is_empty() {
        let known = others.iter().flat_map(|usage| contents::classes_of(usage.layout));
        return Err(lookup::absent("class", class, known));
    }
    Ok(usages)
}

pub(super) fn class(
    game: &SaveGame,
    class: &str,
    limit: usize,
    json: bool,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let usages = usages_of(game, class)?;
    let omitted = usages.iter().map(|usage| usage.records).sum::<usize>().saturating_sub(limit);
    let records = || payloads(game).filter(|it| contents::has_class(it.payload.layout(), class));
    if json {
        let layouts = Json::list(usages.iter().map(Usage::json));
        let records = ListOf(|| records().take(limit));
        return Ok(json::write(terminal.raw(), &ClassJson { layouts, omitted, records })?);
    }
    for usage in &usages {
        let mut name = usage.name();
        if usage.layout.class() != class {
            name = format!("{class} inside {name}");
        }
        terminal.line([cell(name).with(BOLD), cell(format!("  {}", usage.totals())).with(DIM)])?;
        terminal.line([cell("  "), cell(usage.shape())])?;
    }
    terminal.line([])?;
    for shown in records().take(limit) {
        let layout = shown.payload.layout();
        let is_holder = layout.class() != class;
        let mut notes = Vec::new();
        if is_holder {
            notes.push(class_of(shown.payload));
        } else if usages.len() > 1 {
            notes.push(format!("v{}", layout.version()));
        }
        if let Owner::Object(id) = shown.owner {
            notes.extend(game.objects().get(id).map(contents::describe));
        }
        let notes = notes.iter().filter(|note| !note.is_empty()).map(|note| format!("  {note}"));
        terminal.line([cell(shown.owner).with(NAME), cell(String::from_iter(notes)).with(DIM)])?;
        let value = Notation::plain(shown.value()?);
        if is_holder {
            terminal.line([cell("  "), cell(one_line(&value, MAX_SHOWN_OF_HOLDER))])?;
        } else {
            json::write_indented(terminal.raw(), 2, &value)?;
        }
    }
    if omitted > 0 {
        terminal.line([cell(format!("and {omitted} more; --limit 0 shows them all")).with(DIM)])?;
    }
    Ok(())
}

/// The values, and then each object's model and parts.
fn payloads(game: &SaveGame) -> impl Iterator<Item = Shown<'_>> {
    let limits = game.limits();
    let shown =
        move |owner, role, payload| Shown { owner, role, payload, limits, names_owner: true };
    let values = contents::values(game).map(move |(key, it)| shown(Owner::Value(key), "value", it));
    let objects = game.objects().iter().flat_map(move |record| {
        let owner = Owner::Object(record.id());
        record.payloads().map(move |(role, payload)| shown(owner, role_name(role), payload))
    });
    values.chain(objects)
}
