//! `pulse diff`

use std::cell::RefCell;
use std::io;
use std::path::PathBuf;

use clap::Args;
use pulse_format::SaveGame;
use serde::ser::{self, Serialize, SerializeMap, SerializeSeq, Serializer};

use crate::access::Access;
use crate::checkup;
use crate::compare::{Comparison, Difference, Field, Findings, Status, Subject, Totals};
use crate::contents::{self, Owner, Undecodable};
use crate::document::placement_entries;
use crate::failure::Failure;
use crate::json::{self, Formatted, Json, object, one_line};
use crate::progress::Progress;
use crate::spelling::nearest;
use crate::terminal::{BAD, BOLD, DIM, GOOD, NAME, NOTE, Terminal, cell};

/// A value of more bytes is cut short in text. `--json` has all of it.
const MAX_SHOWN: usize = 160;

#[derive(Args)]
pub(crate) struct Diff {
    /// The older save
    a: PathBuf,
    /// The newer save
    b: PathBuf,
    /// Compare only the models, parts and values that are of this class or hold it
    #[arg(long)]
    class: Option<String>,
    /// How many differences to show; 0 is all. The totals count them all anyway
    #[arg(long, value_name = "N", default_value_t = 1000)]
    limit: usize,
    /// Print only the totals
    #[arg(long)]
    summary: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub(crate) fn run(self, access: &Access, terminal: &mut Terminal) -> Result<(), Failure> {
        let (_, old) = checkup::open(&self.a, access)?;
        let (_, new) = checkup::open(&self.b, access)?;
        self.check_class(&old, &new)?;
        let job = Job { diff: &self, old: &old, new: &new, totals: RefCell::default() };
        let result = if self.json {
            json::write(terminal.raw(), &job).map_err(Failure::from)
        } else {
            job.compare(&mut |found| Ok(print(found, terminal)?))
        };
        let Totals { added, removed, changed, other, omitted } = job.totals.into_inner();
        let differ = added + removed + changed + other > 0;
        terminal.exit_with(differ.into());
        if self.json || result.is_err() {
            return result;
        }
        if omitted > 0 && !self.summary {
            let note = format!("and {omitted} more; --limit 0 shows them all");
            terminal.line([cell(note).with(DIM)])?;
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
}

/// Two saves to compare. Serializing it runs the comparison, so that its findings are never all
/// in memory.
struct Job<'a> {
    diff: &'a Diff,
    old: &'a SaveGame,
    new: &'a SaveGame,
    totals: RefCell<Totals>,
}

impl<'a> Job<'a> {
    fn compare<E: From<Undecodable>>(
        &self,
        show: &mut dyn FnMut(&Difference<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Diff { class, limit, summary, .. } = self.diff;
        let (room, progress) = match (summary, limit) {
            (true, _) => (0, Progress::new("Comparing")),
            (false, 0) => (usize::MAX, Progress::beside_output("Comparing")),
            (false, _) => (*limit, Progress::beside_output("Comparing")),
        };
        let mut totals = self.totals.borrow_mut();
        let mut comparison = Comparison {
            class: class.as_deref(),
            limits: *self.new.limits(),
            progress: &progress,
            findings: Findings::new(&mut totals, room, show),
        };
        comparison.saves(Some(self.old), Some(self.new))
    }
}

impl Serialize for Job<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("differences", &Differences(self))?;
        let Totals { added, removed, changed, other, omitted } = *self.totals.borrow();
        let totals =
            object! { "added": added, "removed": removed, "changed": changed, "other": other };
        map.serialize_entry("omitted", &omitted)?;
        map.serialize_entry("totals", &totals)?;
        map.end()
    }
}

struct Differences<'a>(&'a Job<'a>);

/// The error of a serializer, as that of a comparison.
struct Stopped<E>(E);

impl<E: ser::Error> From<Undecodable> for Stopped<E> {
    fn from(error: Undecodable) -> Self {
        Self(E::custom(error.message))
    }
}

impl Serialize for Differences<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        let compared = self.0.compare(&mut |found| list.serialize_element(found).map_err(Stopped));
        compared.map_err(|Stopped(error)| error)?;
        list.end()
    }
}

fn print_subject(difference: &Difference<'_>, terminal: &mut Terminal) -> io::Result<()> {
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
    terminal.line([sign, cell(subject).with(BOLD), cell(notes).with(DIM)])
}

fn print(difference: &Difference<'_>, terminal: &mut Terminal) -> io::Result<()> {
    if !difference.is_continuation {
        print_subject(difference, terminal)?;
    }
    for Field { class, path, old, new } in &difference.fields {
        let gap = if class.is_some() && !path.is_empty() { " " } else { "" };
        let class = cell(class.as_ref().map_or("", |class| class.as_str())).with(NAME);
        let mut line = vec![cell("    "), class, cell(format!("{gap}{path}: "))];
        let old = old.as_ref().map(|side| cell(one_line(side, MAX_SHOWN)).with(BAD));
        let new = new.as_ref().map(|side| cell(one_line(side, MAX_SHOWN)).with(GOOD));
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

impl Serialize for Difference<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let status = match self.status {
            Status::Added => "added",
            Status::Removed => "removed",
            Status::Changed => "changed",
        };
        let subject = match self.subject {
            Subject::Metadata => "metadata",
            Subject::Owner(Owner::Object(_)) => "object",
            Subject::Owner(Owner::Value(_)) => "value",
            Subject::Nested(_) => "nested",
            Subject::KnownParts => "known_parts",
        };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("status", status)?;
        map.serialize_entry("subject", subject)?;
        match self.subject {
            Subject::Owner(Owner::Object(id)) => map.serialize_entry("id", &Formatted(id))?,
            Subject::Owner(Owner::Value(key)) | Subject::Nested(key) => {
                map.serialize_entry("key", key)?;
            }
            Subject::Metadata | Subject::KnownParts => {}
        }
        if !self.within.is_empty() {
            map.serialize_entry("within", &self.within)?;
        }
        if let Some(record) = self.record {
            map.serialize_entry("placement", &Json::Object(placement_entries(record)))?;
        }
        map.serialize_entry("fields", &self.fields)?;
        map.end()
    }
}
