//! The differences between two saves, found in one pass over both.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt::Write;

use pulse_format::{ClassName, Metadata, Payload, Record, Role, SaveGame, Value};

use crate::checkup::metadata_json;
use crate::contents::{self, Owner, decode};
use crate::document::{placement_entries, plain};
use crate::failure::Failure;
use crate::json::{Json, Key, object};
use crate::progress::Progress;

/// What a [`Difference`] is about.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Metadata,
    Owner(Owner<'a>),
    Nested(&'a str),
    /// The part classes that the capturing builds knew, for all objects at once.
    KnownParts,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Status {
    Added,
    Removed,
    Changed,
}

pub(crate) struct Difference<'a> {
    /// The keys of the nested saves that it is in, outermost first.
    pub(crate) within: &'a [&'a str],
    pub(crate) subject: Subject<'a>,
    pub(crate) status: Status,
    /// For an object, its record in the newer save if it is there.
    pub(crate) record: Option<Record<'a>>,
    pub(crate) fields: Vec<Field>,
}

/// One thing that differs. An absent side means that it was added or removed.
pub(crate) struct Field {
    pub(crate) class: Option<ClassName>,
    /// Empty for a payload as a whole. What is not a field of the class starts with `$`.
    pub(crate) path: String,
    pub(crate) old: Option<Json>,
    pub(crate) new: Option<Json>,
}

pub(crate) struct Comparison<'a> {
    /// Leaves out all but the payloads of this class.
    pub(crate) class: Option<&'a str>,
    pub(crate) progress: &'a Progress,
    pub(crate) found: &'a mut dyn FnMut(Difference<'_>) -> Result<(), Failure>,
}

impl Comparison<'_> {
    pub(crate) fn saves(
        &mut self,
        old: &SaveGame,
        new: &SaveGame,
        within: &[&str],
    ) -> Result<(), Failure> {
        let (class, everything) = (self.class, self.class.is_none());
        let mut emit = |subject, status, record, fields: Vec<Field>| match fields.is_empty() {
            true if status == Status::Changed || !everything => Ok(()),
            _ => (self.found)(Difference { within, subject, status, record, fields }),
        };
        let payloads = Payloads { class, game: new };
        if everything {
            emit(
                Subject::Metadata,
                Status::Changed,
                None,
                metadata(old.metadata(), new.metadata()),
            )?;
        }
        for (key, a, b) in merge(contents::values(old), contents::values(new)) {
            let mut fields = Vec::new();
            payloads.compare(Owner::Value(key), a, b, &mut fields)?;
            emit(Subject::Owner(Owner::Value(key)), status(a, b), None, fields)?;
        }

        let mut known_parts = BTreeMap::new();
        let newer = self.progress.over(new.objects().iter()).map(|record| (record.id(), record));
        for (id, a, b) in merge(old.objects().iter().map(|record| (record.id(), record)), newer) {
            let mut fields = Vec::new();
            if everything && let (Some(a), Some(b)) = (a, b) {
                if a.placement() != b.placement() || a.is_destroyed() != b.is_destroyed() {
                    entries(placement_entries(a), placement_entries(b), &mut fields);
                }
                if a.known_parts() != b.known_parts() && a.is_destroyed() == b.is_destroyed() {
                    *known_parts.entry((a.known_parts(), b.known_parts())).or_insert(0) += 1;
                }
            }
            for (_, a, b) in merge(by_role(a), by_role(b)) {
                payloads.compare(Owner::Object(id), a, b, &mut fields)?;
            }
            emit(Subject::Owner(Owner::Object(id)), status(a, b), b.or(a), fields)?;
        }
        let lists = known_parts.into_iter().map(|((a, b), objects)| {
            let [old, new] = [a, b].map(|list| Some(Json::list(list.iter().map(Json::text))));
            Field { class: None, path: crate::units::counted(objects, "object"), old, new }
        });
        emit(Subject::KnownParts, Status::Changed, None, lists.collect())?;

        let empty = SaveGame::with_limits(*new.limits());
        for (key, a, b) in merge(contents::nested(old), contents::nested(new)) {
            let (subject, status) = (Subject::Nested(key), status(a, b));
            if status != Status::Changed && everything {
                (self.found)(Difference { within, subject, status, record: None, fields: vec![] })?;
            }
            self.saves(a.unwrap_or(&empty), b.unwrap_or(&empty), &[within, &[key]].concat())?;
        }
        Ok(())
    }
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
    let (mut old, mut new) = (old.into_iter().peekable(), new.into_iter().peekable());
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

fn entries(old: Vec<(Key, Json)>, new: Vec<(Key, Json)>, fields: &mut Vec<Field>) {
    let differing =
        merge(BTreeMap::from_iter(old), BTreeMap::from_iter(new)).filter(|x| x.1 != x.2);
    fields.extend(differing.map(|(key, old, new)| Field {
        class: None,
        path: key.into(),
        old,
        new,
    }));
}

fn metadata(old: &Metadata, new: &Metadata) -> Vec<Field> {
    let compared = |metadata| match metadata_json(metadata) {
        Json::Object(mut all) => {
            let ignored = ["saved_at", "sequence", "lineage", "thumbnail_bytes"];
            all.retain(|(key, _)| !ignored.contains(&&**key));
            all
        }
        _ => Vec::new(),
    };
    let mut fields = Vec::new();
    entries(compared(old), compared(new), &mut fields);
    if old.thumbnail != new.thumbnail {
        let [old, new] =
            [old, new].map(|x| x.thumbnail.as_ref().map(|x| object! { "bytes": x.len() }));
        fields.push(Field { class: None, path: "thumbnail".into(), old, new });
    }
    fields
}

struct Payloads<'a> {
    class: Option<&'a str>,
    game: &'a SaveGame,
}

impl Payloads<'_> {
    fn compare(
        &self,
        owner: Owner<'_>,
        old: Option<Payload<'_>>,
        new: Option<Payload<'_>>,
        fields: &mut Vec<Field>,
    ) -> Result<(), Failure> {
        let mut classes = new.iter().chain(&old).map(|payload| payload.layout().class());
        let Some(class) = classes.find(|class| self.class.is_none_or(|only| *class == only)) else {
            return Ok(());
        };
        let value = |payload| decode(owner, payload, self.game.limits());
        let mut walk = Walk { class, path: String::new(), fields };
        let (Some(old), Some(new)) = (old, new) else {
            let (old, new) = (old.map(value).transpose()?, new.map(value).transpose()?);
            walk.values(old.as_ref(), new.as_ref());
            return Ok(());
        };
        let (a, b) = (old.layout(), new.layout());
        if (a.class(), a.version()) != (b.class(), b.version()) {
            walk.differs("$class", [old, new].map(|x| Some(contents::class_of(x).into())));
        }
        for (class, before) in a.nested() {
            // A layout lists only the classes that its values happened to hold.
            if let Some((_, after)) = b.nested().find(|it| it.0 == class && it.1 != before) {
                let name = |version| Some(format!("{class} v{version}").into());
                walk.differs("$nested", [before, after].map(name));
            }
        }
        if old.bytes() != new.bytes() || a.shape() != b.shape() {
            walk.values(Some(&value(old)?), Some(&value(new)?));
        }
        if old.references() != new.references() {
            let ids = |x: Payload<'_>| Some(Json::list(x.references().iter().map(Json::text)));
            walk.differs("$references", [old, new].map(ids));
        }
        Ok(())
    }
}

/// Goes down two values side by side.
struct Walk<'a> {
    class: &'a ClassName,
    path: String,
    fields: &'a mut Vec<Field>,
}

impl Walk<'_> {
    fn differs(&mut self, step: &str, [old, new]: [Option<Json>; 2]) {
        let path = format!("{}{step}", self.path.strip_prefix('.').unwrap_or(&self.path));
        self.fields.push(Field { class: Some(self.class.clone()), path, old, new });
    }

    fn step(&mut self, step: std::fmt::Arguments<'_>, old: Option<&Value>, new: Option<&Value>) {
        let len = self.path.len();
        let _ = self.path.write_fmt(step);
        self.values(old, new);
        self.path.truncate(len);
    }

    fn values(&mut self, old: Option<&Value>, new: Option<&Value>) {
        match (old, new) {
            _ if old == new => {}
            (Some(Value::Option(Some(a))), Some(Value::Option(Some(b)))) => {
                self.values(Some(a), Some(b))
            }
            (Some(Value::Variant(name, a)), Some(Value::Variant(other, b))) if name == other => {
                self.step(format_args!(".{name}"), Some(a), Some(b));
            }
            (Some(Value::List(a)), Some(Value::List(b))) => self.lists(a, b),
            (Some(a), Some(b)) if let Some((a, b)) = steps(a).zip(steps(b)) => self.named(&a, &b),
            _ => self.differs("", [old, new].map(|value| value.map(plain))),
        }
    }

    /// Equal ends are set aside, so that one item put in or taken out is one difference.
    fn lists(&mut self, old: &[Value], new: &[Value]) {
        let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let (old, new) = (&old[start..], &new[start..]);
        let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
        let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
        for at in 0..old.len().max(new.len()) {
            self.step(format_args!("[{}]", start + at), old.get(at), new.get(at));
        }
    }

    /// By name, since a `HashMap` is saved in a new order every time.
    fn named(&mut self, old: &[(String, &Value)], new: &[(String, &Value)]) {
        let mut unmatched = HashMap::<_, VecDeque<_>>::new();
        new.iter().for_each(|(step, value)| unmatched.entry(step).or_default().push_back(*value));
        let mut take = |step| unmatched.get_mut(step).and_then(VecDeque::pop_front);
        for (step, value) in old {
            self.step(format_args!("{step}"), Some(value), take(step));
        }
        for (step, _) in new {
            self.step(format_args!("{step}"), None, take(step));
        }
    }
}

/// The fields of a struct or the entries of a map, each with its step in a path.
fn steps(value: &Value) -> Option<Vec<(String, &Value)>> {
    Some(match value {
        Value::Struct(fields) => fields.iter().map(|(name, x)| (format!(".{name}"), x)).collect(),
        Value::Map(all) => all.iter().map(|(key, x)| (format!("[{}]", plain(key)), x)).collect(),
        _ => return None,
    })
}
