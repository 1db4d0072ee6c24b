//! Finds in a stored value the part that today's type has read as a class.

use pulse_format::__codec::{self, DataErrorExt, Request, RouteStep, Sighting};
use pulse_format::{Class, DataError, Value};

use crate::mend::named;
use crate::rule::{put, remove};

pub(super) enum Location {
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
        for (name, field) in fields {
            if put(place, name, field.clone()).is_some() {
                return None;
            }
        }
        Some(())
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
) -> Location {
    let mut positions = Vec::new();
    for route_step in &sighting.route {
        let Some((_, next_read)) = step(read, route_step) else { return Location::Unknown };
        match step(stored, route_step).or_else(|| renamed(stored, read, route_step)) {
            Some((position, next)) => {
                positions.push(position);
                stored = next;
            }
            // A field that has become optional keeps its value.
            None if *route_step == RouteStep::Some && !matches!(stored, Value::Option(_)) => {}
            None if is_filled_in(stored, read, route_step) => return Location::Absent,
            None => return Location::Unknown,
        }
        read = next_read;
    }
    let (Some(neighbours), Value::Struct(_) | Value::Map(_)) = (&sighting.neighbours, stored)
    else {
        return Location::Found(Part { positions, shared: None, value: stored.clone() });
    };
    let part = match old_type.and_then(|old| Some((old, names_of(old)?))) {
        Some((old, names)) => Part::of_fields(stored, positions, old, |name| names.contains(&name)),
        None => Part::of_fields(stored, positions, sighting.class, |name| {
            !neighbours.iter().any(|neighbour| neighbour == name)
        }),
    };
    Location::Found(part)
}

/// The child that a step of a route leads to, and its position.
fn step<'v>(value: &'v Value, route_step: &RouteStep) -> Option<(usize, &'v Value)> {
    match (route_step, value) {
        (RouteStep::Some, Value::Option(inner)) => Some((0, inner.as_deref()?)),
        (RouteStep::Content, Value::Variant(_, content)) => Some((0, content)),
        (RouteStep::Item(at), Value::List(items)) => Some((*at, items.get(*at)?)),
        (RouteStep::Key(at), Value::Map(entries)) => Some((at * 2, &entries.get(*at)?.0)),
        (RouteStep::Entry(likely, key), Value::Map(entries)) => {
            let has_key = |at: &usize| entries.get(*at).is_some_and(|(other, _)| other == key);
            let at = [*likely].into_iter().chain(0..entries.len()).find(has_key)?;
            Some((at * 2 + 1, &entries[at].1))
        }
        (RouteStep::Entry(_, key), Value::Struct(fields)) => {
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
fn renamed<'v>(
    stored: &'v Value,
    read: &Value,
    route_step: &RouteStep,
) -> Option<(usize, &'v Value)> {
    match (route_step, &surplus(stored, read)[..], &surplus(read, stored)[..]) {
        (RouteStep::Entry(at, _), [old], [_]) => {
            step(stored, &RouteStep::Entry(*at, (*old).into()))
        }
        _ => None,
    }
}

/// Whether the field that `route_step` names is new. The texts beside it must agree, because the items of
/// a set come back in any order, and one with another tag is another item.
fn is_filled_in(stored: &Value, read: &Value, route_step: &RouteStep) -> bool {
    let agrees = |(name, field): &(&str, &Value)| match read.get(name) {
        Some(other) => field.as_str().is_none() || *field == other,
        None => false,
    };
    matches!(route_step, RouteStep::Entry(_, Value::String(_)))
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
    sighting.route.iter().rev().fold(error, |error, route_step| match route_step {
        RouteStep::Entry(_, Value::String(name)) => error.within_field(name),
        RouteStep::Item(at) | RouteStep::Key(at) | RouteStep::Entry(at, _) => {
            error.within_item(*at)
        }
        RouteStep::Some | RouteStep::Content => error,
    })
}
