//! What a type does as it is written, which its `Deserialize` does not show: the fields that it
//! skips, and the names that it has for positions and numbers in a human-readable form.
//!
//! Only a whole class can be written. So each made-up value is put in its place in the least value
//! of the class, and is looked for there again in what the class writes.

use pulse_format::__codec::{self, Leaf, Request, digest};
use pulse_format::{Class, Fields, Limits, Value};

use super::notes::{KEYS, Note, Path};
use super::sample::Sample;
use crate::mend::named;
use crate::rule::{put, remove};
use crate::trace::{PlaceId, Trace};

/// Beside each single bit, the numbers below this are asked for their names.
const SMALL_NUMBERS: u128 = 64;

/// One step into a value, with what else the value needs in order to be read.
#[derive(Clone)]
enum Step {
    Some,
    Item(Vec<Value>, usize),
    Key(Value),
    Entry(Value),
    Field(Value, String),
    Variant(&'static str),
}

pub(super) struct Habits {
    class: Class,
    /// Whether a field is also noted under its aliases, which older entries know it by.
    with_aliases: bool,
    steps: Vec<Step>,
    path: Path,
    /// The first inner place of each type around the one in hand, which ends recursion.
    open: Vec<PlaceId>,
    notes: Vec<Note>,
}

impl Habits {
    pub(super) fn of(class: Class, trace: &Trace, with_aliases: bool) -> Vec<Note> {
        let (steps, path, open, notes) = Default::default();
        let mut habits = Self { class, with_aliases, steps, path, open, notes };
        habits.visit(trace, 0, 1);
        habits.notes
    }

    /// `own_classes` is how many of the place's classes are not nested ones.
    fn visit(&mut self, trace: &Trace, id: PlaceId, own_classes: usize) {
        let place = &trace[id];
        let first = place.inside.first().copied();
        // A nested class has an entry of its own.
        if place.classes.len() > own_classes || first.is_some_and(|it| self.open.contains(&it)) {
            return;
        }
        self.open.extend(first);
        self.visit_inside(trace, id);
        self.open.truncate(self.open.len() - usize::from(first.is_some()));
    }

    fn visit_inside(&mut self, trace: &Trace, id: PlaceId) -> Option<()> {
        let place = &trace[id];
        let blank = |at: usize| trace[place.inside[at]].blank.clone();
        match place.request? {
            Request::Leaf(leaf) => self.note_named_numbers(leaf)?,
            Request::Newtype => self.visit(trace, place.inside[0], 0),
            Request::Option => self.enter(Step::Some, None, trace, place.inside[0]),
            Request::List => {
                self.enter(Step::Item(vec![Value::Unit], 0), None, trace, place.inside[0]);
            }
            Request::Map => {
                self.enter(Step::Key(blank(1)?), Some(KEYS), trace, place.inside[0]);
                self.enter(Step::Entry(blank(0)?), None, trace, place.inside[1]);
            }
            Request::Tuple(len) => {
                let items: Vec<_> = (0..len).map(blank).collect::<Option<_>>()?;
                self.note_named_positions(&items);
                for (at, inner) in place.inside.iter().enumerate() {
                    self.enter(Step::Item(items.clone(), at), Some(&at.to_string()), trace, *inner);
                }
            }
            Request::Enum(names) => {
                for (name, inner) in names.iter().zip(&*place.inside) {
                    self.enter(Step::Variant(name), Some(name), trace, *inner);
                }
            }
            Request::Struct(names) => {
                self.note_skipped_fields(trace, id);
                for (at, name) in names.iter().enumerate() {
                    let primary = place.primary[at];
                    if primary == at || self.with_aliases {
                        let step = Step::Field(place.blank.clone()?, names[primary].into());
                        self.enter(step, Some(name), trace, place.inside[at]);
                    }
                }
            }
            Request::Any if place.flattens => {
                let holder = place.blank.as_ref()?;
                for (name, _) in named(holder) {
                    let Some(beside) = trace.beyond(id, None, name) else { continue };
                    // The places of that trace are numbered anew, so only depth can end a loop.
                    if self.steps.len() < 8 {
                        let open = std::mem::take(&mut self.open);
                        self.enter(
                            Step::Field(holder.clone(), name.into()),
                            Some(name),
                            &beside,
                            0,
                        );
                        self.open = open;
                    }
                }
            }
            Request::Any | Request::Identifier => {}
        }
        Some(())
    }

    fn enter(&mut self, step: Step, name: Option<&str>, trace: &Trace, id: PlaceId) {
        let depth = self.path.len();
        self.steps.push(step);
        self.path.extend(name.map(str::to_owned));
        self.visit(trace, id, 0);
        self.path.truncate(depth);
        self.steps.pop();
    }

    /// What the class writes at the place in hand, once it has read `value` there.
    fn rewritten(&self, value: Value, is_human_readable: bool) -> Option<Value> {
        let whole = self.steps.iter().rev().fold(value, |inner, step| step.wrap(inner));
        let written =
            __codec::round_trip(self.class, &whole, is_human_readable, &Limits::default());
        self.steps.iter().try_fold(written.ok()?, |outer, step| step.unwrap(outer))
    }

    /// A field is tried with its serde default and with its least value.
    fn note_skipped_fields(&mut self, trace: &Trace, id: PlaceId) {
        let place = &trace[id];
        let least = |is_wanted: &dyn Fn(&str) -> bool| {
            let fields = place.fields().filter(|(_, name)| is_wanted(name));
            let fields =
                fields.map(|(at, name)| Some((name, trace[place.inside[at]].blank.clone()?)));
            Value::Struct(fields.flatten().collect::<Fields>())
        };
        let trials = [least(&|name| place.required.contains(&name)), least(&|_| true)];
        let written = Vec::from_iter(trials.into_iter().filter_map(|it| self.rewritten(it, false)));
        for (_, name) in place.fields().filter(|(_, name)| !place.required.contains(name)) {
            let lacks_it = |it: &Value| matches!(it, Value::Struct(it) if it.get(name).is_none());
            if written.iter().any(lacks_it) {
                self.notes.push(Note::Skips([&self.path[..], &[name.to_owned()]].concat()));
            }
        }
    }

    fn note_named_positions(&mut self, items: &[Value]) {
        let names = match self.rewritten(Value::from(Vec::from(items)), true) {
            Some(Value::Map(entries)) => entries.iter().map(|(key, _)| key_name(key)).collect(),
            Some(Value::Struct(fields)) => fields.iter().map(|(it, _)| Some(it.into())).collect(),
            _ => None,
        };
        if let Some(names) =
            names.filter(|it: &Vec<String>| !it.is_empty() && it.len() == items.len())
        {
            self.notes.push(Note::Names(self.path.clone(), (0..).zip(names).collect()));
        }
    }

    fn note_named_numbers(&mut self, leaf: Leaf) -> Option<()> {
        let bits = match leaf {
            Leaf::U8 | Leaf::I8 => 8,
            Leaf::U16 | Leaf::I16 => 16,
            Leaf::U32 | Leaf::I32 => 32,
            Leaf::U64 | Leaf::I64 => 64,
            Leaf::U128 | Leaf::I128 => 128,
            _ => return None,
        };
        // Nearly every number is a plain one, which one trial shows.
        if let Some(Value::Int(_)) = self.rewritten(Value::Int(1), true) {
            return None;
        }
        let single_bits = (0..bits).map(|bit| 1 << bit).filter(|it| *it >= SMALL_NUMBERS);
        let mut names: Vec<(u128, String)> = Vec::new();
        for number in (0..SMALL_NUMBERS).chain(single_bits) {
            let written = self.rewritten(number.into(), true);
            // A combination of flags, or a number in another notation, is no name.
            let is_name = |name: &String| {
                name.starts_with(char::is_alphabetic)
                    && name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter))
            };
            let name = written.as_ref().and_then(key_name).filter(is_name);
            // A type that ignores unknown bits has one name for many numbers.
            if let Some(name) = name.filter(|name| names.iter().all(|(_, other)| other != name)) {
                names.push((number, name));
            }
        }
        if !names.is_empty() {
            self.notes.push(Note::Names(self.path.clone(), names));
        }
        Some(())
    }
}

fn key_name(key: &Value) -> Option<String> {
    match key {
        Value::String(name) => Some(name.clone()),
        Value::Variant(name, content) if **content == Value::Unit => Some((**name).into()),
        Value::Variant(name, content) => Some(format!("{name}({})", key_name(content)?)),
        Value::Bool(flag) => Some(flag.to_string()),
        _ => None,
    }
}

impl Step {
    fn wrap(&self, inner: Value) -> Value {
        match self.clone() {
            Self::Some => Value::Option(Some(inner.into())),
            Self::Item(mut items, at) => {
                items[at] = inner;
                Value::List(items.into())
            }
            Self::Key(value) => Value::Map(vec![(inner, value)]),
            Self::Entry(key) => Value::Map(vec![(key, inner)]),
            Self::Field(mut holder, name) => {
                put(&mut holder, &name, inner);
                holder
            }
            Self::Variant(name) => Value::Variant(name.into(), inner.into()),
        }
    }

    fn unwrap(&self, outer: Value) -> Option<Value> {
        match (self, outer) {
            (Self::Some, Value::Option(inner)) => inner.map(|inner| *inner),
            (Self::Item(_, at), Value::List(items)) => items.into_iter().nth(*at),
            (Self::Item(_, at), Value::Map(entries)) => Some(entries.into_iter().nth(*at)?.1),
            (Self::Item(_, at), Value::Struct(fields)) => Some(fields.iter().nth(*at)?.1.clone()),
            (Self::Key(_), Value::Map(entries)) => Some(entries.into_iter().next()?.0),
            (Self::Entry(_), Value::Map(entries)) => Some(entries.into_iter().next()?.1),
            (Self::Field(_, name), mut holder) => remove(&mut holder, name),
            (Self::Variant(_), Value::Variant(_, content)) => Some(*content),
            _ => None,
        }
    }
}

/// The sample without each field that its class then leaves out, or `None` if there is none.
pub(super) fn sparse(class: Class, sample: &Sample) -> Option<Note> {
    let is_written_so = |value: &Value| {
        let written = __codec::round_trip(class, value, false, &Limits::default());
        written.is_ok_and(|written| digest(&written) == digest(value))
    };
    let mut value = sample.value.clone();
    let mut waiting = vec![Vec::new()];
    while let Some(route) = waiting.pop() {
        let names = named(at(&mut value, &route)?).into_iter().map(|(name, _)| name.to_owned());
        for name in Vec::from_iter(names) {
            let mut without = value.clone();
            let field = remove(at(&mut without, &route)?, &name)?;
            // An entry of a real map is no field, and would be kept under any name.
            let mut renamed = without.clone();
            put(at(&mut renamed, &route)?, "(no such field)", field);
            if is_written_so(&without) && !is_written_so(&renamed) {
                value = without;
            }
        }
        let holder = at(&mut value, &route)?;
        let children = (0..holder_len(holder)).map(|child| [&route[..], &[child]].concat());
        waiting.extend(children);
    }
    (value != sample.value).then(|| Note::Sparse(Sample { nested: sample.nested.clone(), value }))
}

fn at<'v>(value: &'v mut Value, route: &[usize]) -> Option<&'v mut Value> {
    route.iter().try_fold(value, |value, position| __codec::child_mut(value, *position))
}

fn holder_len(value: &Value) -> usize {
    match value {
        Value::Option(Some(_)) | Value::Variant(..) => 1,
        Value::List(items) => items.len(),
        Value::Map(entries) => entries.len(),
        Value::Struct(fields) => fields.iter().len(),
        _ => 0,
    }
}
