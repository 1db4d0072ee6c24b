//! Finds what serde's private buffer lost.
//!
//! Types with `flatten`, `untagged` or a tag are read through a buffer that drops unknown fields
//! and rounds numbers without telling the deserializer. So the result is serialized again and
//! compared with what was stored. A field that has gone may only have been renamed by an alias or
//! skipped as a default, so each suspect is put to a test: if the result stays the same when the
//! field holds nonsense, nothing reads it.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::quality::FixedState;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::dynamic::{to_value, write_value};
use super::notes::Notes;
use super::number::{Exact, describe};
use super::source::Source;
use crate::{DataError, Limits, Shape, Value};

#[derive(Default)]
pub(super) struct Audit {
    /// Whether each suspect is read, by its context, so that it is tested once.
    tested: HashMap<u64, bool>,
    /// Where losses go, if they are to be listed and not refused.
    pub(super) losses: Option<Vec<Loss>>,
}

/// Something that serde's buffer lost.
#[derive(Debug)]
pub struct Loss {
    /// The way to it, as positions for [`child_mut`].
    pub places: Vec<usize>,
    /// Whether it is a number that was rounded, and not a field that was ignored.
    pub rounded: bool,
}

impl Audit {
    pub(super) fn check<T: Serialize + DeserializeOwned>(
        &mut self,
        stored: &Value,
        result: &T,
        limits: &Limits,
    ) -> Result<(), DataError> {
        let result = to_value(result, limits)?;
        if result == *stored {
            return Ok(());
        }
        let read = |value: &Value| {
            let shape = Shape::self_describing();
            let mut bytes = Vec::new();
            write_value(&mut bytes, value, limits).ok()?;
            let mut notes = Notes::new(&shape);
            let value: T = Source::new(&shape, &bytes, &mut notes, limits).read(0).ok()?;
            to_value(&value, limits).ok()
        };
        let mut walk = Walk {
            root: stored,
            result: digest(&result),
            read: &read,
            audit: self,
            path: Vec::new(),
        };
        walk.compare(stored, Some(&result), 0)
    }
}

struct Walk<'a> {
    root: &'a Value,
    result: u64,
    /// Reads a value as the type, and gives what that would save.
    read: &'a dyn Fn(&Value) -> Option<Value>,
    audit: &'a mut Audit,
    /// The place of each child on the way from the root to the value in hand.
    path: Vec<usize>,
}

impl Walk<'_> {
    /// `context` stands for the way here, with no list positions in it.
    fn compare(
        &mut self,
        stored: &Value,
        result: Option<&Value>,
        context: u64,
    ) -> Result<(), DataError> {
        if result == Some(stored) {
            return Ok(());
        }
        match (stored, result) {
            (Value::Int(_) | Value::F64(_), Some(Value::F32(_)))
                if f32::exactly(stored).is_none() =>
            {
                self.lose(None, DataError::misfit(describe(stored), "f32"))
            }
            (Value::Int(_), Some(Value::F64(_))) if f64::exactly(stored).is_none() => {
                self.lose(None, DataError::misfit(describe(stored), "f64"))
            }
            (Value::Option(Some(inner)), Some(Value::Option(other))) => {
                self.child(0, inner, other.as_deref(), context)
            }
            (Value::Option(Some(inner)), _) => self.child(0, inner, result, context),
            (_, Some(Value::Option(Some(other)))) => self.compare(stored, Some(other), context),
            (Value::Variant(name, content), _) => {
                let other = match result {
                    Some(Value::Variant(_, other)) => Some(&**other),
                    _ => None,
                };
                self.child(0, content, other, hash((context, name))).map_err(|e| e.in_field(name))
            }
            (Value::List(items), _) => {
                let others = match result {
                    Some(Value::List(others)) => Some(others.values()),
                    _ => None,
                };
                let mut others = others.into_iter().flatten();
                items.values().enumerate().try_for_each(|(place, item)| {
                    let compared = self.child(place, &item, others.next().as_deref(), context);
                    compared.map_err(|error| error.in_item(place))
                })
            }
            (Value::Struct(_) | Value::Map(_), _) => self.entries(stored, result, context),
            _ => Ok(()),
        }
    }

    fn entries(
        &mut self,
        stored: &Value,
        result: Option<&Value>,
        context: u64,
    ) -> Result<(), DataError> {
        let kept: HashMap<u64, &Value> =
            result.into_iter().flat_map(entries).map(|(key, _, value)| (key, value)).collect();
        // The other keys and any short text beside them tell the variants of a tagged enum apart.
        let around = entries(stored).fold(context, |sum, (key, _, value)| {
            sum.wrapping_add(hash((key, value.as_str().filter(|text| text.len() <= 32))))
        });
        for (place, (key, name, value)) in entries(stored).enumerate() {
            let other = kept.get(&key).copied();
            if other.is_none() && !self.is_read(place, hash((around, key))) {
                self.lose(Some(place), DataError::unknown_stored_field(name.unwrap_or("(key)")))?;
                continue;
            }
            self.child(place, value, other, hash((context, name))).map_err(|error| match name {
                Some(name) => error.in_field(name),
                None => error.in_item(place),
            })?;
        }
        Ok(())
    }

    fn child(
        &mut self,
        place: usize,
        stored: &Value,
        result: Option<&Value>,
        context: u64,
    ) -> Result<(), DataError> {
        self.path.push(place);
        let compared = self.compare(stored, result, context);
        self.path.pop();
        compared
    }

    /// Lists or refuses the loss of one field of the value in hand, or else its rounding.
    fn lose(&mut self, field: Option<usize>, error: DataError) -> Result<(), DataError> {
        let places = self.path.iter().copied().chain(field).collect();
        self.audit.losses.as_mut().ok_or(error)?.push(Loss { places, rounded: field.is_none() });
        Ok(())
    }

    fn is_read(&mut self, place: usize, context: u64) -> bool {
        if let Some(is_read) = self.audit.tested.get(&context) {
            return *is_read;
        }
        let mut spoilt = self.root.clone();
        let mut places = self.path.iter().chain([&place]);
        if let Some(field) = places.try_fold(&mut spoilt, |value, place| child_mut(value, *place)) {
            *field = Value::Bytes(vec![0xff]);
        }
        let is_read = (self.read)(&spoilt).is_none_or(|result| digest(&result) != self.result);
        self.audit.tested.insert(context, is_read);
        is_read
    }
}

/// The digest of each key, its text if it is text, and its value.
fn entries(value: &Value) -> Box<dyn Iterator<Item = (u64, Option<&str>, &Value)> + '_> {
    match value {
        Value::Struct(fields) => {
            Box::new(fields.iter().map(|(name, x)| (hash(name), Some(name), x)))
        }
        Value::Map(pairs) => Box::new(pairs.iter().map(|(key, x)| (digest(key), key.as_str(), x))),
        _ => Box::new(std::iter::empty()),
    }
}

/// What a value holds at one position.
pub fn child_mut(value: &mut Value, place: usize) -> Option<&mut Value> {
    match value {
        Value::Option(inner) => inner.as_deref_mut(),
        Value::Variant(_, content) => Some(content),
        Value::List(items) => items.get_mut(place),
        Value::Map(pairs) => pairs.get_mut(place).map(|(_, value)| value),
        Value::Struct(fields) => fields.0.get_mut(place).map(|(_, value)| value),
        _ => None,
    }
}

/// A hash that ignores order, since two equal hash sets or maps serialize in different orders.
pub fn digest(value: &Value) -> u64 {
    match value {
        Value::Unit | Value::Option(None) => 0,
        Value::Bool(flag) => hash(flag),
        Value::Int(int) => hash(int),
        Value::BigInt(int) => hash(int),
        Value::F32(float) => hash(float.to_bits()),
        Value::F64(float) => hash(float.to_bits()),
        Value::Char(letter) => hash(letter),
        Value::String(text) => hash(text.as_str()),
        Value::Bytes(bytes) => hash(bytes),
        Value::Id(id) => hash(id),
        Value::Option(Some(inner)) => hash(digest(inner)),
        Value::Variant(name, content) => hash((name, digest(content))),
        Value::List(items) => {
            hash(items.values().map(|x| hash(digest(&x))).fold(1, u64::wrapping_add))
        }
        Value::Map(_) | Value::Struct(_) => hash(
            entries(value).map(|(key, _, x)| hash((key, digest(x)))).fold(2, u64::wrapping_add),
        ),
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
