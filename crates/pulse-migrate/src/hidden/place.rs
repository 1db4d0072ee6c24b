//! Finds in a stored value the part that today's type has read as a class.

use pulse_format::__codec::{self, DataErrorExt, Leg, Request, Sighting};
use pulse_format::{Class, DataError, Value};

use crate::mend::named;
use crate::rule::{put, remove};

pub(super) enum Whereabouts {
    Found(Part),
    /// The record has nothing there, so today's type has filled in a default.
    Absent,
    /// The record differs too much from what was read of it to tell.
    Unknown,
}

/// One value of a class inside a stored value.
#[derive(Clone)]
pub(super) struct Part {
    /// The position of each child on the way to it, as [`children`] counts them.
    pub(super) positions: Vec<usize>,
    /// The names of its fields, if they share a struct or map with others.
    pub(super) shared: Option<Vec<String>>,
    pub(super) value: Value,
}

impl Part {
    /// The part of `holder` that has these fields, as a value of `class`.
    pub(super) fn of_fields(
        holder: &Value,
        positions: Vec<usize>,
        class: Class,
        is_own: impl Fn(&str) -> bool,
    ) -> Self {
        let mut fields = named(holder);
        fields.retain(|(name, _)| is_own(name));
        let value = match (request_of(class), &fields[..]) {
            (Some(Request::Enum(_)), [(name, content)]) => {
                Value::Variant((*name).into(), (*content).clone().into())
            }
            _ => Value::Struct(fields.iter().map(|(name, x)| (name, (*x).clone())).collect()),
        };
        let shared = Some(fields.iter().map(|(name, _)| (*name).to_owned()).collect());
        Self { positions, shared, value }
    }

    /// Puts `new` in its place. Fails if a field of `new` has the name of a neighbour.
    pub(super) fn replace(&self, root: &mut Value, new: Value) -> Option<()> {
        let place = self.positions.iter().try_fold(root, |value, at| child_mut(value, *at))?;
        let Some(old_names) = &self.shared else {
            *place = new;
            return Some(());
        };
        for name in old_names {
            remove(place, name);
        }
        let fields = match &new {
            Value::Variant(name, content) => vec![(&**name, &**content)],
            Value::Struct(_) | Value::Map(_) | Value::Unit => named(&new),
            _ => return None,
        };
        let mut displaced = fields.into_iter().map(|(name, x)| put(place, name, x.clone()));
        displaced.all(|old| old.is_none()).then_some(())
    }
}

/// What is directly inside a value. A map has its keys and values in turn.
pub(super) fn children(value: &Value) -> Vec<&Value> {
    match value {
        Value::Option(inner) => inner.as_deref().into_iter().collect(),
        Value::Variant(_, content) => vec![content],
        Value::List(items) => items.iter().collect(),
        Value::Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
        Value::Struct(fields) => fields.iter().map(|(_, field)| field).collect(),
        _ => Vec::new(),
    }
}

fn child_mut(value: &mut Value, position: usize) -> Option<&mut Value> {
    match value {
        Value::Map(entries) => {
            let (key, value) = entries.get_mut(position / 2)?;
            Some(if position.is_multiple_of(2) { key } else { value })
        }
        value => __codec::child_mut(value, position),
    }
}

fn request_of(class: Class) -> Option<Request> {
    Some(__codec::look(class, &[])?.request)
}

/// The names of a class's fields or variants, if its type lists them.
pub(super) fn names_of(class: Class) -> Option<&'static [&'static str]> {
    match request_of(class)? {
        Request::Struct(names) | Request::Enum(names) => Some(names),
        _ => None,
    }
}

/// Follows a sighting in `read` through the value that it was read from. `old_type` is the type
/// that the class had then, if that is known.
pub(super) fn find(
    mut stored: &Value,
    mut read: &Value,
    sighting: &Sighting,
    old_type: Option<Class>,
) -> Whereabouts {
    let mut positions = Vec::new();
    for leg in &sighting.route {
        let Some((_, next_read)) = step(read, leg) else { return Whereabouts::Unknown };
        match step(stored, leg).or_else(|| renamed(stored, read, leg)) {
            Some((position, next)) => {
                positions.push(position);
                stored = next;
            }
            // A field that has become optional keeps its value.
            None if *leg == Leg::Some && !matches!(stored, Value::Option(_)) => {}
            None if is_filled_in(stored, read, leg) => return Whereabouts::Absent,
            None => return Whereabouts::Unknown,
        }
        read = next_read;
    }
    let (Some(neighbours), Value::Struct(_) | Value::Map(_)) = (&sighting.neighbours, stored)
    else {
        return Whereabouts::Found(Part { positions, shared: None, value: stored.clone() });
    };
    let part = match old_type.and_then(|old| Some((old, names_of(old)?))) {
        Some((old, names)) => Part::of_fields(stored, positions, old, |name| names.contains(&name)),
        None => Part::of_fields(stored, positions, sighting.class, |name| {
            !neighbours.iter().any(|neighbour| neighbour == name)
        }),
    };
    Whereabouts::Found(part)
}

/// The child that a leg leads to, and its position.
fn step<'v>(value: &'v Value, leg: &Leg) -> Option<(usize, &'v Value)> {
    match (leg, value) {
        (Leg::Some, Value::Option(inner)) => Some((0, inner.as_deref()?)),
        (Leg::Content, Value::Variant(_, content)) => Some((0, content)),
        (Leg::Item(at), Value::List(items)) => Some((*at, items.get(*at)?)),
        (Leg::Key(at), Value::Map(entries)) => Some((at * 2, &entries.get(*at)?.0)),
        (Leg::Entry(likely, key), Value::Map(entries)) => {
            let has_key = |at: &usize| entries.get(*at).is_some_and(|(other, _)| other == key);
            let at = [*likely].into_iter().chain(0..entries.len()).find(has_key)?;
            Some((at * 2 + 1, &entries[at].1))
        }
        (Leg::Entry(_, key), Value::Struct(fields)) => {
            let mut fields = fields.iter().enumerate();
            let (at, (_, field)) = fields.find(|(_, (name, _))| Some(*name) == key.as_str())?;
            Some((at, field))
        }
        _ => None,
    }
}

/// The names that `value` has and `other` lacks.
fn surplus<'v>(value: &'v Value, other: &Value) -> Vec<&'v str> {
    let names = named(value).into_iter().map(|(name, _)| name);
    names.filter(|name| other.get(name).is_none()).collect()
}

/// If just one name has gone and just one has come, the old one is an alias of the new.
fn renamed<'v>(stored: &'v Value, read: &Value, leg: &Leg) -> Option<(usize, &'v Value)> {
    match (leg, &surplus(stored, read)[..], &surplus(read, stored)[..]) {
        (Leg::Entry(at, _), [old], [_]) => step(stored, &Leg::Entry(*at, (*old).into())),
        _ => None,
    }
}

/// Whether the field that `leg` names is new. The texts beside it must agree, because the items of
/// a set come back in any order, and one with another tag is another item.
fn is_filled_in(stored: &Value, read: &Value, leg: &Leg) -> bool {
    let agrees = |(name, field): &(&str, &Value)| match read.get(name) {
        Some(other) => field.as_str().is_none() || *field == other,
        None => false,
    };
    matches!(leg, Leg::Entry(_, Value::String(_)))
        && matches!(stored, Value::Struct(_) | Value::Map(_))
        && named(stored).iter().all(agrees)
}

/// Whether `part` is anywhere in `value`.
pub(super) fn is_in(value: &Value, part: &Part) -> bool {
    let is_here = match (&part.shared, &part.value) {
        (None, whole) => value == whole,
        (Some(_), Value::Variant(name, content)) => value.get(name) == Some(content),
        (Some(_), own) => named(own).iter().all(|(name, field)| value.get(name) == Some(field)),
    };
    is_here || children(value).into_iter().any(|child| is_in(child, part))
}

/// Says where in the record an error lies.
pub(super) fn locate(error: DataError, sighting: &Sighting) -> DataError {
    sighting.route.iter().rev().fold(error, |error, leg| match leg {
        Leg::Entry(_, Value::String(name)) => error.within_field(name),
        Leg::Item(at) | Leg::Key(at) | Leg::Entry(at, _) => error.within_item(*at),
        Leg::Some | Leg::Content => error,
    })
}
