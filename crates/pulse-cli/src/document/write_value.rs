//! A [`Value`] in JSON.
//!
//! Keys that start with `$` belong to the notation, so a name that starts with one gets another.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pulse_format::{ShapeNode, Value};

use super::number::{write_float, write_int};
use crate::json::{Json, Key, object};

/// How much the JSON has to say for itself.
#[derive(Clone, Copy)]
enum Notation<'a> {
    /// It is only shown.
    Plain,
    /// It is read back with this node of a shape, which gives the types.
    Shaped(&'a [ShapeNode], &'a ShapeNode),
    /// It is read back with no shape, so it names each type that JSON does not imply.
    Tagged,
}

/// A value to show, with none of the marks that reading it back would need.
pub(crate) fn plain(value: &Value) -> Json {
    Notation::Plain.write(value)
}

/// A value that was read with this shape, and will be read back with it.
pub(super) fn shaped(nodes: &[ShapeNode], value: &Value) -> Json {
    Notation::at(nodes, Some(0)).write(value)
}

impl<'a> Notation<'a> {
    fn at(nodes: &'a [ShapeNode], node: Option<u32>) -> Self {
        match node.and_then(|node| nodes.get(node as usize)) {
            None | Some(ShapeNode::Any) => Self::Tagged,
            Some(node) => Self::Shaped(nodes, node),
        }
    }

    /// The notation for what a value holds at one position. A map has its keys at 0, and its values
    /// at 1.
    fn inside(self, position: usize) -> Self {
        let Self::Shaped(nodes, node) = self else { return self };
        let inner = match node {
            ShapeNode::Option(inner) | ShapeNode::List(inner) => Some(*inner),
            ShapeNode::Map(key, value) => Some(if position == 0 { *key } else { *value }),
            ShapeNode::Tuple(items) => items.get(position).copied(),
            ShapeNode::Struct(fields) => fields.get(position).map(|(_, field)| *field),
            _ => None,
        };
        Self::at(nodes, inner)
    }

    fn inside_variant(self, name: &str) -> Self {
        let Self::Shaped(nodes, ShapeNode::Enum(variants)) = self else { return self };
        let variant = variants.iter().find(|(_, known, _)| known == name);
        Self::at(nodes, variant.map(|(.., content)| *content))
    }

    fn is_tagged(self) -> bool {
        matches!(self, Self::Tagged)
    }

    fn write(self, value: &Value) -> Json {
        let tagged = |tag: &'static str, json| match self {
            Self::Tagged => Json::object([(tag, json)]),
            _ => json,
        };
        let int = |json| if matches!(json, Json::Text(_)) { tagged("$int", json) } else { json };
        match value {
            Value::Unit => tagged("$unit", Json::NULL),
            Value::Bool(flag) => (*flag).into(),
            Value::Int(n) => int(write_int(n, n.unsigned_abs())),
            Value::BigInt(n) => int(write_int(n, *n)),
            Value::F32(float) => tagged("$f32", write_float(*float)),
            // An editor may turn `2.0` into `2`, which would read as an integer.
            Value::F64(float) if float.fract().abs() > 0.0 => write_float(*float),
            Value::F64(float) => tagged("$f64", write_float(*float)),
            Value::Char(letter) => tagged("$char", Json::text(letter)),
            Value::String(text) => Json::text(text),
            Value::Bytes(bytes) => tagged("$bytes", BASE64_STANDARD.encode(bytes).into()),
            Value::Id(id) => tagged("$id", Json::text(id)),
            Value::Option(None) => Json::NULL,
            Value::Option(Some(inner)) => match self.inside(0).write(inner) {
                json if self.is_tagged() || looks_like_an_option(&json) => {
                    object! { "$some": json }
                }
                json => json,
            },
            Value::List(items) => {
                Json::list(items.iter().enumerate().map(|(at, item)| self.inside(at).write(item)))
            }
            Value::Map(entries) => self.map(entries),
            Value::Struct(fields) => {
                named(&Vec::from_iter(fields.iter()), |at| self.inside(at), self.is_tagged())
            }
            Value::Variant(name, content) => {
                let inside = self.inside_variant(name);
                // A bare name stands for a unit only where the shape says so, or there is none.
                let is_bare = **content == Value::Unit && inside.is_tagged() == self.is_tagged();
                let json = match is_bare {
                    true => Json::text(name),
                    false => Json::object([(key(name), inside.write(content))]),
                };
                tagged("$variant", json)
            }
            other => Json::text(format_args!("{other:?}")),
        }
    }

    fn map(self, entries: &[(Value, Value)]) -> Json {
        let mut seen = HashSet::new();
        let by_name = entries.iter().map(|(key, value)| {
            key.as_str().filter(|name| seen.insert(*name)).map(|name| (name, value))
        });
        let json = match by_name.collect::<Option<Vec<_>>>() {
            Some(by_name) => named(&by_name, |_| self.inside(1), !matches!(self, Self::Plain)),
            None => Json::list(entries.iter().map(|(key, value)| {
                Json::list([self.inside(0).write(key), self.inside(1).write(value)])
            })),
        };
        if self.is_tagged() {
            object! { "$map": json }
        } else {
            json
        }
    }
}

/// Editors reorder keys, so an order that matters is read as sorted unless `$order` gives it.
fn named<'a>(
    entries: &[(&str, &Value)],
    notation_at: impl Fn(usize) -> Notation<'a>,
    keep_order: bool,
) -> Json {
    let mut json = Vec::with_capacity(entries.len());
    for (position, (name, value)) in entries.iter().enumerate() {
        json.push((key(name), notation_at(position).write(value)));
    }
    if keep_order && !entries.is_sorted_by_key(|(name, _)| name) {
        json.push(("$order".into(), Json::list(entries.iter().map(|(name, _)| *name))));
    }
    Json::Object(json)
}

/// Whether a `Some` of this would be misread without a mark of its own.
fn looks_like_an_option(json: &Json) -> bool {
    match json {
        Json::Object(entries) => matches!(&entries[..], [(key, _)] if key == "$some"),
        other => *other == Json::NULL,
    }
}

fn key(name: &str) -> Key {
    if name.starts_with('$') { format!("${name}").into() } else { name.to_owned().into() }
}
