//! Reinterpretation where a type does not show what it expects: under `flatten`, `untagged` and
//! `tag`, and in types that validate. Fields are filled or replaced on trial, and the type judges.

use foldhash::{HashMap, HashSet};
use pulse_format::__codec::{Loss, child_mut};
use pulse_format::{DataError, DataErrorKind, Limits, Value};

use crate::Change;
use crate::change::{Log, join};
use crate::rule::{put, remove};
use crate::trace::{PlaceId, Trace, least_of_any_kind};

/// Bounds on the search, after which the value counts as one that does not fit.
const MAX_REPAIRS: usize = 64;
const MAX_STRUCTS: usize = 32;
const MAX_FIELDS: usize = 128;

pub(crate) struct Mender<'a> {
    pub(crate) trace: &'a Trace,
    pub(crate) id: PlaceId,
    pub(crate) default: Option<&'a Value>,
    pub(crate) limits: &'a Limits,
}

/// The names that lead to a struct inside a value.
type Route = Vec<String>;

impl Mender<'_> {
    pub(crate) fn mend(&self, mut value: Value, path: &str, log: &mut Log) -> Option<Value> {
        for _ in 0..MAX_REPAIRS {
            let Some(error) = self.complaint(&value) else { return Some(value) };
            let missing = missing(&error);
            let (mended, route, name) = match &missing {
                Some(name) => self.fill(&value, name, &error)?,
                None => self.replace(&value, &error)?,
            };
            let path =
                route.iter().chain([&name]).fold(path.to_owned(), |path, name| join(&path, name));
            log.fields.extend(missing.is_none().then(|| Change::DroppedField(path.clone())));
            log.fields.push(Change::FilledField(path));
            value = mended;
        }
        None
    }

    fn complaint(&self, value: &Value) -> Option<DataError> {
        self.trace.offer(self.id, value, self.limits)?.err()
    }

    fn default_at(&self, route: &Route, name: &str) -> Option<&Value> {
        route.iter().try_fold(self.default?, |value, name| value.get(name))?.get(name)
    }

    /// serde does not say which struct lacks the field, so each is tried.
    fn fill(&self, value: &Value, name: &str, error: &DataError) -> Option<(Value, Route, String)> {
        structs(value).into_iter().find_map(|(route, holder)| {
            let default = self.default_at(&route, name);
            let mut fillers = default.cloned().into_iter().chain(least_of_any_kind());
            let filled = fillers.find_map(|filler| {
                let known_good = Some(&filler) == default;
                let trial = edited(value, &route, name, Some(filler))
                    .filter(|_| holder.get(name).is_none())?;
                self.is_progress(&trial, error, known_good).then_some(trial)
            })?;
            Some((filled, route, name.to_owned()))
        })
    }

    /// Finds the field that the type refuses, innermost first so that the least is lost.
    fn replace(&self, value: &Value, error: &DataError) -> Option<(Value, Route, String)> {
        structs(value).into_iter().rev().find_map(|(route, holder)| {
            named(holder).into_iter().take(MAX_FIELDS).find_map(|(name, stored)| {
                // Another tag would turn the value into a variant that it never was.
                if error.kind() == DataErrorKind::UnknownVariant && stored.as_str().is_some() {
                    return None;
                }
                let default = self.default_at(&route, name);
                let least = [None].into_iter().chain(least_of_any_kind().into_iter().map(Some));
                let mut fillers = default.cloned().map(Some).into_iter().chain(least);
                let replaced = fillers.find_map(|filler| {
                    let known_good = default.is_some() && filler.as_ref() == default;
                    let removed = filler.is_none();
                    let trial = edited(value, &route, name, filler)?;
                    let progress = if removed {
                        self.complaint(&trial).is_none()
                    } else {
                        self.is_progress(&trial, error, known_good)
                    };
                    progress.then_some(trial)
                })?;
                Some((replaced, route.clone(), name.to_owned()))
            })
        })
    }

    /// A guess can cause a new complaint of its own, unless that is about a field that is missing.
    fn is_progress(&self, trial: &Value, before: &DataError, known_good: bool) -> bool {
        self.complaint(trial).is_none_or(|after| {
            after.to_string() != before.to_string() && (known_good || missing(&after).is_some())
        })
    }
}

fn missing(error: &DataError) -> Option<String> {
    let path = (error.kind() == DataErrorKind::MissingField).then(|| error.path())?;
    path.rsplit('.').next().map(str::to_owned)
}

pub(crate) fn named(value: &Value) -> Vec<(&str, &Value)> {
    match value {
        Value::Struct(fields) => fields.iter().collect(),
        Value::Map(entries) => {
            entries.iter().filter_map(|(key, x)| Some((key.as_str()?, x))).collect()
        }
        _ => Vec::new(),
    }
}

/// The structs that are in `value` by way of names alone, outermost first.
fn structs(value: &Value) -> Vec<(Route, &Value)> {
    let is_struct = |value: &Value| matches!(value, Value::Struct(_) | Value::Map(_));
    let mut found = Vec::from_iter(is_struct(value).then_some((Route::new(), value)));
    let mut next = 0;
    while let Some((route, holder)) = found.get(next).cloned() {
        let inner = named(holder).into_iter().filter(|(_, field)| is_struct(field));
        let room = MAX_STRUCTS - found.len();
        found.extend(
            inner.take(room).map(|(name, x)| ([&route[..], &[name.to_owned()]].concat(), x)),
        );
        next += 1;
    }
    found
}

fn edited(value: &Value, route: &Route, name: &str, field: Option<Value>) -> Option<Value> {
    let mut copy = value.clone();
    let holder = route.iter().try_fold(&mut copy, |value, name| value.get_mut(name))?;
    match field {
        Some(field) => put(holder, name, field),
        None => remove(holder, name),
    };
    Some(copy)
}

/// Logs what serde's buffer lost, and replaces each number that it rounded. Says if there was one.
pub(crate) fn settle(
    losses: &[Loss],
    value: &mut Value,
    default: Option<&Value>,
    label: &str,
    log: &mut Log,
) -> bool {
    for loss in losses {
        let mut path = label.to_owned();
        let mut default = default;
        let lost = loss.places.iter().try_fold(&mut *value, |holder, place| {
            let name = match &*holder {
                Value::Struct(fields) => fields.iter().nth(*place).map(|(name, _)| name),
                Value::Map(entries) => entries.get(*place).and_then(|(key, _)| key.as_str()),
                Value::Variant(name, _) => Some(&**name),
                _ => None,
            };
            default = default.zip(name).and_then(|(default, name)| default.get(name));
            match name {
                Some(name) => path = join(&path, name),
                None if matches!(holder, Value::Option(_)) => {}
                None => path.push_str("[]"),
            }
            child_mut(holder, *place)
        });
        if let Some(number) = lost.filter(|_| loss.rounded) {
            *number = default.cloned().unwrap_or(Value::Int(0));
            log.fields.push(Change::FilledField(path.clone()));
        }
        log.fields.push(Change::DroppedField(path));
    }
    losses.iter().any(|loss| loss.rounded)
}

/// Logs each field that the type has `written` though it was not `given` it, which serde has filled
/// with a default inside its buffer.
pub(crate) fn note_defaults(given: &Value, written: &Value, path: &str, log: &mut Log) {
    match (given, written) {
        (Value::Option(Some(given)), Value::Option(Some(written))) => {
            note_defaults(given, written, path, log);
        }
        (Value::Variant(name, given), Value::Variant(_, written)) => {
            note_defaults(given, written, &join(path, name), log);
        }
        (Value::List(given), Value::List(written)) => {
            let mark = log.mark();
            let path = format!("{path}[]");
            for (given, written) in given.values().zip(written.values()) {
                // The items of a set come back in any order, and texts tell tagged ones apart.
                let differs = |(name, field): (&str, &Value)| {
                    field.as_str().is_some()
                        && written.get(name).is_some_and(|other| other != field)
                };
                if !named(&given).into_iter().any(differs) {
                    note_defaults(&given, &written, &path, log);
                }
                log.drop_repeats_since(mark);
            }
        }
        (Value::Struct(_) | Value::Map(_), _) => {
            let given = HashMap::from_iter(named(given));
            let written = named(written);
            // A name that has gone and was not dropped is an alias of one that has come.
            let kept: HashSet<&str> = written.iter().map(|(name, _)| *name).collect();
            let was_dropped = |name| log.fields.contains(&Change::DroppedField(join(path, name)));
            let has_alias = given.keys().any(|name| !kept.contains(name) && !was_dropped(name));
            for (name, field) in written {
                match given.get(name) {
                    Some(given) => note_defaults(given, field, &join(path, name), log),
                    None if has_alias => {}
                    None => log.fields.push(Change::FilledField(join(path, name))),
                }
            }
        }
        _ => {}
    }
}
