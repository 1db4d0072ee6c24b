//! Finds an engine's entity handles inside a value. Saved as they are, they would point at
//! strangers in the next run.
//!
//! serde shows the type of nearly every value to a serializer, so handles are counted by type. It
//! shows none under `transparent`, `untagged` or `serialize_with`, where a handle is a bare number.
//! Such a number gives itself away by which other numbers its holder will read in its place.

use std::any::{TypeId, type_name};
use std::hash::{BuildHasher, Hash};

use foldhash::HashSet;
use foldhash::quality::FixedState;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::survey::Survey;
use super::{from_value, to_value};
use crate::{DataError, Limits, Value};

/// A Rust type by which a world refers to its objects, such as an entity or an arena's key.
#[derive(Clone, Copy, Debug)]
pub struct HandleType {
    /// Collections hand their items to serde by reference.
    pub(crate) ids: [TypeId; 2],
    name: &'static str,
}

impl HandleType {
    /// The type `T`.
    pub fn of<T: 'static>() -> Self {
        Self { ids: [TypeId::of::<T>(), TypeId::of::<&T>()], name: type_name::<T>() }
    }

    /// The path of the type, for messages.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

/// Where the values of a column may hold handles, going by what their writer has seen.
#[derive(Clone, Copy, Debug)]
pub struct HandleRisk {
    /// In values that show a handle's type.
    pub by_type: bool,
    /// In numbers whose type serde does not show.
    pub as_number: bool,
}

/// The number of values of these types inside `value`, and the type of the last.
pub fn count_handles<T: Serialize>(
    value: &T,
    types: &[HandleType],
    limits: &Limits,
) -> Result<(usize, Option<HandleType>), DataError> {
    let mut last = None;
    let mut is_handle = |type_id, _: &str| {
        let handle = types.iter().find(|handle| handle.ids.contains(&type_id));
        last = handle.copied().or(last);
        handle.is_some()
    };
    // A handle may wrap another sort of handle, and is still one, as a survey counts it.
    let mut survey = Survey::new(&mut is_handle);
    survey.search_inside(value, limits)?;
    let count = survey.found;
    Ok((count, last))
}

/// Engines pack an index and a generation into the halves of a `u64`, and refuse a number in which
/// one of them is 0. No ordinary number, checked or not, is taken and refused in such a pattern.
const PROBES: [u64; 4] = [1, (1 << 32) - 1, 1 << 32, (1 << 32) + 1];

/// A map with more entries than this is a collection, and not a struct under `flatten`.
const MOST_FIELDS: usize = 32;

/// Finds handles that are stored as bare numbers, in the values of one type.
#[derive(Debug)]
pub struct NumberProbe {
    /// Whether the engine reads each of [`PROBES`] as a handle.
    pattern: [bool; 4],
    is_suspect: fn(u64) -> bool,
    /// The fields that have been tried and hold plain numbers, by the hash of their path.
    cleared: HashSet<u64>,
}

impl NumberProbe {
    /// `is_handle` says whether the engine reads a number as a handle, and `is_suspect` whether
    /// that would be one that must not be saved. Gives `None` if handles read like any number.
    pub fn new(is_handle: fn(u64) -> bool, is_suspect: fn(u64) -> bool) -> Option<Self> {
        let pattern = PROBES.map(is_handle);
        let is_telling = pattern.contains(&true) && pattern.contains(&false);
        is_telling.then(|| Self { pattern, is_suspect, cleared: HashSet::default() })
    }

    /// Whether `value` holds a suspect number where it wants a handle.
    pub fn finds_one<T: Serialize + DeserializeOwned>(
        &mut self,
        value: &T,
        limits: &Limits,
    ) -> Result<bool, DataError> {
        let mut tree = to_value(value, limits)?;
        let mut suspects = Vec::new();
        self.list_suspects(&mut tree, 0, &mut Vec::new(), &mut suspects);
        for places in suspects {
            let follows_pattern = PROBES.into_iter().zip(self.pattern).all(|(probe, is_handle)| {
                let before = replace_at(&mut tree, &places, Value::Int(probe.into()));
                let is_read = from_value::<T>(&tree, limits).is_ok();
                replace_at(&mut tree, &places, before);
                is_read == is_handle
            });
            if follows_pattern {
                // The fields on this list have not all been tried.
                self.cleared.clear();
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Lists the way to one suspect number for each field that has not been tried.
    fn list_suspects(
        &mut self,
        value: &mut Value,
        path: u64,
        places: &mut Vec<usize>,
        suspects: &mut Vec<Vec<usize>>,
    ) {
        if let Value::Int(number) = value {
            if u64::try_from(*number).is_ok_and(self.is_suspect) && self.cleared.insert(path) {
                suspects.push(places.clone());
            }
            return;
        }
        for place in 0.. {
            let inner_path = hash((path, field_at(value, place)));
            let Some(inner) = child(value, place) else { break };
            places.push(place);
            self.list_suspects(inner, inner_path, places, suspects);
            places.pop();
        }
    }
}

/// What a value holds at one place. A map has each key, and then its value.
fn child(value: &mut Value, place: usize) -> Option<&mut Value> {
    match value {
        Value::Option(inner) if place == 0 => inner.as_deref_mut(),
        Value::Variant(_, content) if place == 0 => Some(content),
        Value::List(items) => items.get_mut(place),
        Value::Struct(fields) => fields.0.get_mut(place).map(|(_, field)| field),
        Value::Map(entries) => {
            let (key, value) = entries.get_mut(place / 2)?;
            Some(if place.is_multiple_of(2) { key } else { value })
        }
        _ => None,
    }
}

/// Stands for the field at a place. The items of a long collection share one, as they share a type.
fn field_at(value: &Value, place: usize) -> u64 {
    match value {
        Value::Variant(name, _) => hash(name),
        Value::Struct(fields) => hash(fields.0.get(place).map(|(name, _)| name)),
        // It may be a tuple, whose items differ.
        Value::List(items) if items.len() <= MOST_FIELDS => hash(place),
        Value::Map(entries) if entries.len() <= MOST_FIELDS => {
            hash((entries.get(place / 2).and_then(|(key, _)| key.as_str()), place % 2))
        }
        Value::Map(_) => hash(place % 2),
        _ => 0,
    }
}

fn replace_at(tree: &mut Value, places: &[usize], new: Value) -> Value {
    match places.iter().try_fold(tree, |value, place| child(value, *place)) {
        Some(old) => std::mem::replace(old, new),
        None => new,
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
