//! The differences between two saves, found in one pass over both.

mod findings;
mod values;

use std::cmp::Ordering;
use std::collections::BTreeMap;

use pulse_format::__codec::{Label, Stored};
use pulse_format::{ClassName, Limits, Metadata, Payload, Record, Role, SaveGame};

pub(crate) use findings::{Difference, Field, Findings, Side, Status, Subject, Totals};
use values::Walk;

use crate::checkup::metadata_json;
use crate::contents::{self, Owner, Undecodable};
use crate::document::placement_entries;
use crate::json::{Json, Key, object};
use crate::progress::Progress;
use crate::{path, units};

/// `E` is why the comparison stops: a payload that cannot be read, or a failure to show a finding.
pub(crate) struct Comparison<'a, 's, E> {
    /// Leaves out all but the payloads that are of this class or hold it.
    pub(crate) class: Option<&'s str>,
    pub(crate) limits: Limits,
    pub(crate) progress: &'s Progress,
    pub(crate) findings: Findings<'a, 's, E>,
}

impl<'a, E: From<Undecodable>> Comparison<'a, '_, E> {
    /// A nested save may be absent on one side.
    pub(crate) fn saves(
        &mut self,
        old: Option<&'a SaveGame>,
        new: Option<&'a SaveGame>,
    ) -> Result<(), E> {
        let wants_all = self.class.is_none();
        if wants_all {
            let none = Metadata::default();
            let [old, new] = [old, new].map(|game| game.map_or(&none, SaveGame::metadata));
            self.metadata(old, new)?;
        }
        let values = |game: Option<&'a SaveGame>| game.into_iter().flat_map(contents::values);
        for (key, a, b) in merge(values(old), values(new)) {
            self.findings.begin(Subject::Owner(Owner::Value(key)), status(a, b), None);
            self.payloads(Owner::Value(key), a, b)?;
            self.findings.end(wants_all)?;
        }
        self.objects(old, new)?;

        let nested = |game: Option<&'a SaveGame>| game.into_iter().flat_map(contents::nested);
        for (key, a, b) in merge(nested(old), nested(new)) {
            self.findings.begin(Subject::Nested(key), status(a, b), None);
            self.findings.end(wants_all)?;
            self.findings.enter_nested(key);
            self.saves(a, b)?;
            self.findings.leave_nested();
        }
        Ok(())
    }

    fn metadata(&mut self, old: &Metadata, new: &Metadata) -> Result<(), E> {
        let compared = |metadata| match metadata_json(metadata) {
            Json::Object(mut all) => {
                let ignored = ["saved_at", "sequence", "lineage", "thumbnail_bytes"];
                all.retain(|(key, _)| !ignored.contains(&&**key));
                all
            }
            _ => Vec::new(),
        };
        self.findings.begin(Subject::Metadata, Status::Changed, None);
        self.entries(compared(old), compared(new))?;
        if old.thumbnail != new.thumbnail {
            let size = |of: &Metadata| Some(object! { "bytes": of.thumbnail.as_ref()?.len() });
            self.fact(None, "thumbnail", [old, new].map(size))?;
        }
        self.findings.end(false)
    }

    fn objects(&mut self, old: Option<&'a SaveGame>, new: Option<&'a SaveGame>) -> Result<(), E> {
        let wants_all = self.class.is_none();
        let progress = self.progress;
        let by_id = |record: Record<'a>| (record.id(), record);
        let older = old.into_iter().flat_map(|game| game.objects().iter());
        let newer = new.into_iter().flat_map(|game| progress.over(game.objects().iter()));
        let mut known_parts = BTreeMap::new();
        for (id, a, b) in merge(older.map(by_id), newer.map(by_id)) {
            self.findings.begin(Subject::Owner(Owner::Object(id)), status(a, b), b.or(a));
            if wants_all && let (Some(a), Some(b)) = (a, b) {
                if a.placement() != b.placement() || a.is_destroyed() != b.is_destroyed() {
                    self.entries(placement_entries(a), placement_entries(b))?;
                }
                if a.known_parts() != b.known_parts() && a.is_destroyed() == b.is_destroyed() {
                    *known_parts.entry((a.known_parts(), b.known_parts())).or_insert(0) += 1;
                }
            }
            for (_, a, b) in merge(by_role(a), by_role(b)) {
                self.payloads(Owner::Object(id), a, b)?;
            }
            self.findings.end(wants_all)?;
        }

        self.findings.begin(Subject::KnownParts, Status::Changed, None);
        for ((a, b), objects) in known_parts {
            let lists = [a, b].map(|list| Some(Json::list(list.iter().map(Json::text))));
            self.fact(None, &units::counted(objects, "object"), lists)?;
        }
        self.findings.end(false)
    }

    fn payloads(
        &mut self,
        owner: Owner<'_>,
        old: Option<Payload<'a>>,
        new: Option<Payload<'a>>,
    ) -> Result<(), E> {
        let mut layouts = new.iter().chain(&old).map(|payload| payload.layout());
        let wanted = layouts.find(|it| self.class.is_none_or(|only| contents::has_class(it, only)));
        let Some(class) = wanted.map(|layout| layout.class()) else { return Ok(()) };
        let limits = self.limits;
        let open = |payload| contents::open(owner, payload, &limits);
        let (Some(old), Some(new)) = (old, new) else {
            let old = old.map(open).transpose()?;
            let new = new.map(open).transpose()?;
            return self.findings.field(|| value_field(class, &[], old, new));
        };

        let a = old.layout();
        let b = new.layout();
        if (a.class(), a.version()) != (b.class(), b.version()) {
            let names = [old, new].map(|payload| Some(contents::class_of(payload).into()));
            self.fact(Some(class), "$class", names)?;
        }
        for (held, before) in a.nested() {
            // A layout lists only the classes that its values happened to hold.
            if let Some((_, after)) = b.nested().find(|it| it.0 == held && it.1 != before) {
                let name = |version| Some(format!("{held} v{version}").into());
                self.fact(Some(class), "$nested", [before, after].map(name))?;
            }
        }
        let has_one_shape = a.shape() == b.shape();
        if old.bytes() != new.bytes() || !has_one_shape {
            let mut differs = |steps: &[Label<'a>], old, new| {
                self.findings.field(|| value_field(class, steps, old, new))
            };
            Walk::new(has_one_shape, &mut differs).values(open(old)?, open(new)?)?;
        }
        if old.references() != new.references() {
            let ids = |of: Payload<'_>| Some(Json::list(of.references().iter().map(Json::text)));
            self.fact(Some(class), "$references", [old, new].map(ids))?;
        }
        Ok(())
    }

    fn entries(&mut self, old: Vec<(Key, Json)>, new: Vec<(Key, Json)>) -> Result<(), E> {
        for (key, old, new) in merge(BTreeMap::from_iter(old), BTreeMap::from_iter(new)) {
            if old != new {
                self.fact(None, &key, [old, new])?;
            }
        }
        Ok(())
    }

    /// A difference in something that is no part of a value.
    fn fact(
        &mut self,
        class: Option<&'a ClassName>,
        name: &str,
        sides: [Option<Json>; 2],
    ) -> Result<(), E> {
        let [old, new] = sides.map(|side| side.map(Side::Fact));
        self.findings.field(|| Field { class, path: name.to_owned(), old, new })
    }
}

fn value_field<'a>(
    class: &'a ClassName,
    steps: &[Label<'_>],
    old: Option<Stored<'a>>,
    new: Option<Stored<'a>>,
) -> Field<'a> {
    let steps = String::from_iter(steps.iter().copied().map(path::step_text));
    let path = path::joined(&steps).to_owned();
    Field { class: Some(class), path, old: old.map(Side::Value), new: new.map(Side::Value) }
}

fn status<T>(old: Option<T>, new: Option<T>) -> Status {
    match (old, new) {
        (None, _) => Status::Added,
        (_, None) => Status::Removed,
        _ => Status::Changed,
    }
}

/// Pairs up the items of two lists that are sorted by key.
fn merge<K: Ord, T>(
    old: impl IntoIterator<Item = (K, T)>,
    new: impl IntoIterator<Item = (K, T)>,
) -> impl Iterator<Item = (K, Option<T>, Option<T>)> {
    let mut old = old.into_iter().peekable();
    let mut new = new.into_iter().peekable();
    std::iter::from_fn(move || {
        let order = match (old.peek(), new.peek()) {
            (Some((a, _)), Some((b, _))) => a.cmp(b),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let (old_key, a) = old.next_if(|_| order.is_le()).unzip();
        let (new_key, b) = new.next_if(|_| order.is_ge()).unzip();
        Some((old_key.or(new_key)?, a, b))
    })
}

/// The model first, whatever its class, and then the parts by class.
fn by_role(record: Option<Record<'_>>) -> Vec<(Option<&ClassName>, Payload<'_>)> {
    let payloads = record.into_iter().flat_map(|record| record.payloads());
    let mut payloads = Vec::from_iter(
        payloads.map(|(role, x)| ((role == Role::Part).then(|| x.layout().class()), x)),
    );
    payloads.sort_by_key(|(class, _)| *class);
    payloads
}
