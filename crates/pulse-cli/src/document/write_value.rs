//! A stored value in JSON, written straight from its bytes.
//!
//! Keys that start with `$` belong to the notation, so a name that starts with one gets another.

use std::collections::HashSet;

use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;
use pulse_format::__codec::{Children, Label, Opened, Stored};
use pulse_format::Value;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::number::{ExactFloat, MAX_EXACT};
use crate::json::{Entry, Formatted, ListOf};

/// A value, and how much its JSON has to say for itself.
#[derive(Clone, Copy)]
pub(crate) struct Notation<'a> {
    value: Stored<'a>,
    /// Whether it is to be read back, and not only shown.
    is_exact: bool,
}

impl<'a> Notation<'a> {
    /// A value to show, with none of the marks that reading it back would need.
    pub(crate) fn plain(value: Stored<'a>) -> Self {
        Self { value, is_exact: false }
    }

    /// A value that reads back the same under its shape.
    pub(crate) fn exact(value: Stored<'a>) -> Self {
        Self { value, is_exact: true }
    }

    fn inner(self, value: Stored<'a>) -> Self {
        Self { value, ..self }
    }

    /// Whether it is read back with no shape, and so names each type that JSON does not imply.
    fn is_tagged(self) -> bool {
        self.is_exact && self.value.is_self_describing()
    }

    /// Writes `json`, under `tag` if this value needs tags.
    fn tagged<S: Serializer>(
        self,
        tag: &str,
        json: impl Serialize,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        if self.is_tagged() {
            Entry(tag, json).serialize(serializer)
        } else {
            json.serialize(serializer)
        }
    }

    fn scalar<S: Serializer>(self, scalar: Value, serializer: S) -> Result<S::Ok, S::Error> {
        match scalar {
            Value::Unit => self.tagged("$unit", (), serializer),
            Value::Bool(flag) => serializer.serialize_bool(flag),
            Value::Int(int) if int.unsigned_abs() <= MAX_EXACT => {
                serializer.serialize_i64(int as i64)
            }
            Value::Int(int) => self.tagged("$int", Formatted(int), serializer),
            Value::BigInt(int) => self.tagged("$int", Formatted(int), serializer),
            Value::F32(float) => self.tagged("$f32", ExactFloat(float), serializer),
            // An editor may turn `2.0` into `2`, which would read as an integer.
            Value::F64(float) if float.fract().abs() > 0.0 => serializer.serialize_f64(float),
            Value::F64(float) => self.tagged("$f64", ExactFloat(float), serializer),
            Value::Char(letter) => self.tagged("$char", letter, serializer),
            Value::Id(id) => self.tagged("$id", Formatted(id), serializer),
            other => serializer.collect_str(&format_args!("{other:?}")),
        }
    }

    /// Whether a `Some` of this would be misread without a mark of its own.
    fn looks_like_an_option(self) -> bool {
        match self.value.open() {
            Opened::None => true,
            Opened::Scalar(Value::Unit) => !self.is_tagged(),
            Opened::Some(inner) => self.is_tagged() || self.inner(inner).looks_like_an_option(),
            _ => false,
        }
    }

    fn map<S: Serializer>(self, entries: Children<'a>, serializer: S) -> Result<S::Ok, S::Error> {
        if has_distinct_names(&entries) {
            let named = Named { holder: self, children: entries, keeps_order: self.is_exact };
            return self.tagged("$map", named, serializer);
        }
        let pair = |(label, value)| match label {
            Label::Key(key) => Some([self.inner(key), self.inner(value)]),
            _ => None,
        };
        self.tagged("$map", ListOf(|| entries.clone().filter_map(pair)), serializer)
    }
}

impl Serialize for Notation<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value.open() {
            Opened::Scalar(scalar) => self.scalar(scalar, serializer),
            Opened::Text(text) => serializer.serialize_str(text),
            Opened::Bytes(bytes) => {
                let text = Formatted(Base64Display::new(bytes, &BASE64_STANDARD));
                self.tagged("$bytes", text, serializer)
            }
            Opened::None => serializer.serialize_none(),
            Opened::Some(inner) => {
                let inner = self.inner(inner);
                if self.is_tagged() || inner.looks_like_an_option() {
                    Entry("$some", inner).serialize(serializer)
                } else {
                    inner.serialize(serializer)
                }
            }
            Opened::List(items) => serializer.collect_seq(items.map(|(_, item)| self.inner(item))),
            Opened::Map(entries) => self.map(entries, serializer),
            Opened::Struct(children) => {
                let keeps_order = self.is_tagged();
                Named { holder: *self, children, keeps_order }.serialize(serializer)
            }
            Opened::Variant(name, content) => {
                let is_unit = matches!(content.open(), Opened::Scalar(Value::Unit));
                let content = self.inner(content);
                // A bare name stands for a unit only where the shape says so, or there is none.
                if is_unit && content.is_tagged() == self.is_tagged() {
                    self.tagged("$variant", name, serializer)
                } else {
                    self.tagged("$variant", Entry(Name(name), content), serializer)
                }
            }
        }
    }
}

/// The fields of a struct, or the entries of a map whose keys are text, as an object.
struct Named<'a> {
    holder: Notation<'a>,
    children: Children<'a>,
    /// Editors reorder keys, so an order that matters is read as sorted unless `$order` gives it.
    keeps_order: bool,
}

impl Serialize for Named<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let mut previous = "";
        let mut is_sorted = true;
        for (label, value) in self.children.clone() {
            let name = name_of(label).unwrap_or_default();
            is_sorted &= previous <= name;
            previous = name;
            map.serialize_entry(&Name(name), &self.holder.inner(value))?;
        }
        if self.keeps_order && !is_sorted {
            let names = || self.children.clone().filter_map(|(label, _)| name_of(label));
            map.serialize_entry("$order", &ListOf(names))?;
        }
        map.end()
    }
}

fn name_of(label: Label<'_>) -> Option<&str> {
    match label {
        Label::Field(name) => Some(name),
        Label::Key(key) => key.as_text(),
        Label::Item(_) => None,
    }
}

/// Whether every key is text and none repeats, so that a map can be a JSON object.
fn has_distinct_names(entries: &Children<'_>) -> bool {
    let names = entries.clone().map(|(label, _)| name_of(label));
    // Rising keys cannot repeat, which spares a `BTreeMap` the memory for a set.
    if names.clone().next().is_none_or(|first| first.is_some())
        && names.clone().is_sorted_by(|earlier, later| earlier < later)
    {
        return true;
    }
    let mut seen = HashSet::new();
    // With no memory for the set, the map is written as pairs, which any map may be.
    names.clone().all(|name| name.is_some() && seen.try_reserve(1).is_ok() && seen.insert(name))
}

/// A name as the key of an object.
struct Name<'a>(&'a str);

impl Serialize for Name<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.starts_with('$') {
            serializer.collect_str(&format_args!("${}", self.0))
        } else {
            serializer.serialize_str(self.0)
        }
    }
}
