//! `pulse diff`

use std::io;
use std::path::PathBuf;

use clap::Args;
use pulse_format::SaveGame;

use crate::access::Access;
use crate::checkup;
use crate::compare::{Comparison, Difference, Field, Status, Subject};
use crate::contents::{self, Owner};
use crate::document::placement_entries;
use crate::failure::Failure;
use crate::json::{Json, JsonWriter, object};
use crate::progress::Progress;
use crate::spelling::nearest;
use crate::terminal::{BAD, BOLD, DIM, GOOD, NAME, NOTE, Terminal, cell};

/// A longer value is cut short in text. `--json` has all of it.
const MAX_SHOWN: usize = 160;

#[derive(Args)]
pub(crate) struct Diff {
    /// The older save
    a: PathBuf,
    /// The newer save
    b: PathBuf,
    /// Compare only the models, parts and values of this class
    #[arg(long)]
    class: Option<String>,
    /// Print only the totals
    #[arg(long)]
    summary: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default)]
struct Totals {
    added: usize,
    removed: usize,
    changed: usize,
    /// Differences in anything but objects.
    other: usize,
}

impl Diff {
    pub(crate) fn run(self, access: &Access, terminal: &mut Terminal) -> Result<(), Failure> {
        let (old, new) = (checkup::open(&self.a, access)?.1, checkup::open(&self.b, access)?.1);
        self.check_class(&old, &new)?;
        let mut totals = Totals::default();
        let result = match self.json {
            true => self.write_json(&old, &new, &mut totals, terminal),
            false => self.compare(&old, &new, &mut totals, |found| print(found, terminal)),
        };
        let Totals { added, removed, changed, other } = totals;
        let differ = added + removed + changed + other > 0;
        terminal.exit_with(differ.into());
        if self.json || result.is_err() {
            return result;
        }
        if differ && !self.summary {
            terminal.line([])?;
        }
        let objects = format!("Objects: {added} added, {removed} removed, {changed} changed");
        Ok(terminal.line([cell(match other {
            0 if differ => objects,
            0 => "No differences".into(),
            _ => format!("{objects}. Other differences: {other}"),
        })])?)
    }

    /// A misspelled class would otherwise pass for one with no differences.
    fn check_class(&self, old: &SaveGame, new: &SaveGame) -> Result<(), Failure> {
        let known = [contents::classes(old), contents::classes(new)].concat();
        match self.class.as_deref().filter(|class| !known.contains(class)) {
            Some(class) => Err(Failure::WrongCall(format!(
                "neither save has the class `{class}`{}",
                nearest(class, known)
            ))),
            None => Ok(()),
        }
    }

    fn compare(
        &self,
        old: &SaveGame,
        new: &SaveGame,
        totals: &mut Totals,
        mut show: impl FnMut(Difference<'_>) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let found = &mut |difference: Difference<'_>| {
            *match (difference.record, difference.status) {
                (None, _) => &mut totals.other,
                (_, Status::Added) => &mut totals.added,
                (_, Status::Removed) => &mut totals.removed,
                (_, Status::Changed) => &mut totals.changed,
            } += 1;
            if self.summary { Ok(()) } else { Ok(show(difference)?) }
        };
        let progress = if self.summary { Progress::new } else { Progress::beside_output };
        Comparison { class: self.class.as_deref(), progress: &progress("Comparing"), found }.saves(
            old,
            new,
            &[],
        )
    }

    fn write_json(
        &self,
        old: &SaveGame,
        new: &SaveGame,
        totals: &mut Totals,
        terminal: &mut Terminal,
    ) -> Result<(), Failure> {
        let mut json = JsonWriter::new(terminal.raw());
        json.open_object();
        json.key("differences").open_list();
        self.compare(old, new, totals, |found| json.item(&to_json(found)))?;
        json.close();
        let Totals { added, removed, changed, other } = *totals;
        let totals =
            object! { "added": added, "removed": removed, "changed": changed, "other": other };
        json.key("totals").value(&totals)?;
        Ok(json.finish()?)
    }
}

fn print(difference: Difference<'_>, terminal: &mut Terminal) -> io::Result<()> {
    let sign = match difference.status {
        Status::Added => cell("+ ").with(GOOD),
        Status::Removed => cell("- ").with(BAD),
        Status::Changed => cell("~ ").with(NOTE),
    };
    let subject = match difference.subject {
        Subject::Metadata => "metadata".into(),
        Subject::Owner(owner) => owner.to_string(),
        Subject::Nested(key) => format!("nested save {key:?}"),
        Subject::KnownParts => "part classes that the build knew".into(),
    };
    let notes = difference.record.map(contents::describe).filter(|notes| !notes.is_empty());
    let notes = notes.into_iter().chain(difference.within.iter().map(|key| format!("in {key:?}")));
    let notes = String::from_iter(notes.map(|note| format!("  {note}")));
    terminal.line([sign, cell(subject).with(BOLD), cell(notes).with(DIM)])?;

    for Field { class, path, old, new } in difference.fields {
        let gap = if class.is_some() && !path.is_empty() { " " } else { "" };
        let class = cell(class.as_ref().map_or("", |class| class.as_str())).with(NAME);
        let mut line = vec![cell("    "), class, cell(format!("{gap}{path}: "))];
        let (old, new) =
            (old.map(|x| cell(short(&x)).with(BAD)), new.map(|x| cell(short(&x)).with(GOOD)));
        match difference.status {
            Status::Changed => {
                let absent = || cell("(absent)").with(DIM);
                line.extend([old.unwrap_or_else(absent), cell(" -> "), new.unwrap_or_else(absent)]);
            }
            _ => line.extend(old.or(new)),
        }
        terminal.line(line)?;
    }
    Ok(())
}

fn short(json: &Json) -> String {
    let text = json.to_string();
    text.char_indices().nth(MAX_SHOWN).map(|(at, _)| format!("{}…", &text[..at])).unwrap_or(text)
}

fn to_json(difference: Difference<'_>) -> Json {
    let status = match difference.status {
        Status::Added => "added",
        Status::Removed => "removed",
        Status::Changed => "changed",
    };
    let (subject, name) = match difference.subject {
        Subject::Metadata => ("metadata", None),
        Subject::Owner(Owner::Object(id)) => ("object", Some(("id", Json::text(id)))),
        Subject::Owner(Owner::Value(key)) => ("value", Some(("key", key.into()))),
        Subject::Nested(key) => ("nested", Some(("key", key.into()))),
        Subject::KnownParts => ("known_parts", None),
    };
    let mut entries = vec![("status", status.into()), ("subject", subject.into())];
    entries.extend(name);
    if !difference.within.is_empty() {
        entries.push(("within", Json::list(difference.within.iter().copied())));
    }
    entries.extend(difference.record.map(|x| ("placement", Json::Object(placement_entries(x)))));
    let fields = difference.fields.into_iter().map(|Field { class, path, old, new }| {
        let all = [
            ("class", class.map(Json::text)),
            ("path", Some(path.into())),
            ("old", old),
            ("new", new),
        ];
        Json::object(all.into_iter().filter_map(|(key, value)| Some((key, value?))))
    });
    entries.push(("fields", Json::list(fields)));
    Json::object(entries)
}
