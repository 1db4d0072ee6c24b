//! A [`Value`] as a payload of a layout that is already settled.

use std::sync::Arc;

use serde::Serialize;

use super::dynamic::write_value;
use super::stored::Stored;
use super::wire::{put, put_bytes};
use crate::shape::{Leaf, Node, NodeId};
use crate::{DataError, DataErrorKind, Encoded, Layout, Limits, SaveId, Shape, Value};

impl Encoded {
    /// The reverse of [`Payload::to_value`](crate::Payload::to_value): encodes a value under a
    /// given layout, with the ids that it refers to. It fails unless the value has exactly the
    /// layout's shape, with its fields in the same order.
    ///
    /// ```
    /// # use pulse_format::*;
    /// #[derive(serde::Serialize, serde::Deserialize, SaveData)]
    /// #[save(class = "game.Gold")]
    /// struct Gold(u8);
    ///
    /// let limits = Limits::default();
    /// let stored = Encoded::new(&Gold(30), &limits)?;
    /// let layout = stored.payload().layout();
    ///
    /// let edited = Encoded::with_layout(layout, &Value::Int(99), &[], &limits)?;
    /// assert_eq!(edited.payload().decode::<Gold>(&limits)?.0, 99);
    /// assert!(Encoded::with_layout(layout, &Value::Int(300), &[], &limits).is_err());
    /// # Ok::<(), DataError>(())
    /// ```
    pub fn with_layout(
        layout: &Arc<Layout>,
        value: &Value,
        references: &[SaveId],
        limits: &Limits,
    ) -> Result<Self, DataError> {
        let mut bytes = Vec::new();
        let named = |error: DataError| error.writing(layout.class.as_str(), layout.version);
        repack(&mut bytes, &layout.shape, value, limits).map_err(named)?;
        let encoded =
            Self { layout: layout.clone(), bytes: bytes.into(), references: references.into() };
        // The reader counts depth and values without bytes, so it has the last word on both.
        Stored::of(encoded.payload(), limits).map_err(named)?;
        Ok(encoded)
    }
}

/// Appends a value that has this shape.
pub(super) fn repack(
    out: &mut Vec<u8>,
    shape: &Shape,
    value: &Value,
    limits: &Limits,
) -> Result<(), DataError> {
    Repacker { out, nodes: &shape.0, limits }.write(0, value)
}

struct Repacker<'a> {
    out: &'a mut Vec<u8>,
    nodes: &'a [Node],
    limits: &'a Limits,
}

impl Repacker<'_> {
    fn write(&mut self, node: NodeId, value: &Value) -> Result<(), DataError> {
        match (&self.nodes[node as usize], value) {
            (Node::Any, _) => write_value(self.out, value, self.limits),
            (Node::Leaf(leaf), _) => leaf_bytes(self.out, *leaf, value)
                .ok_or_else(|| misfit(&format!("the value is not a `{}`", leaf.name()))),
            (Node::Option(inner), Value::Option(content)) => {
                put(self.out, &content.is_some());
                content.iter().try_for_each(|content| self.write(*inner, content))
            }
            (Node::List(item), Value::List(items)) => {
                put(self.out, &items.len());
                items.values().enumerate().try_for_each(|(at, value)| self.item(at, *item, &value))
            }
            (Node::Tuple(nodes), Value::List(items)) if nodes.len() == items.len() => {
                items.iter().enumerate().try_for_each(|(at, value)| self.item(at, nodes[at], value))
            }
            (Node::Map(key_node, value_node), Value::Map(entries)) => {
                put(self.out, &entries.len());
                entries.iter().enumerate().try_for_each(|(at, (key, value))| {
                    self.item(at, *key_node, key)?;
                    self.item(at, *value_node, value)
                })
            }
            (Node::Struct(stored), Value::Struct(fields))
                if stored.iter().map(|x| &*x.name).eq(fields.iter().map(|(name, _)| name)) =>
            {
                stored.iter().zip(fields.iter()).try_for_each(|(field, (name, value))| {
                    self.write(field.node, value).map_err(|error| error.in_field(name))
                })
            }
            (Node::Enum(variants), Value::Variant(name, content)) => {
                let variant = (variants.iter().find(|variant| variant.name == *name))
                    .ok_or_else(|| misfit(&format!("the layout has no variant `{name}`")))?;
                put(self.out, &variant.index);
                self.write(variant.node, content).map_err(|error| error.in_field(name))
            }
            _ => Err(misfit("the value does not have the layout's shape")),
        }
    }

    fn item(&mut self, index: usize, node: NodeId, value: &Value) -> Result<(), DataError> {
        self.write(node, value).map_err(|error| error.in_item(index))
    }
}

fn misfit(cause: &str) -> DataError {
    DataError::new(DataErrorKind::DoesNotFit, cause)
}

pub(super) fn leaf_bytes(out: &mut Vec<u8>, leaf: Leaf, value: &Value) -> Option<()> {
    fn int<T: TryFrom<i128> + Serialize>(out: &mut Vec<u8>, int: i128) -> Option<()> {
        T::try_from(int).ok().map(|int| put(out, &int))
    }
    match (leaf, value) {
        (Leaf::Unit, Value::Unit) => {}
        (Leaf::Bool, Value::Bool(flag)) => put(out, flag),
        (Leaf::U8, Value::Int(n)) => int::<u8>(out, *n)?,
        (Leaf::U16, Value::Int(n)) => int::<u16>(out, *n)?,
        (Leaf::U32, Value::Int(n)) => int::<u32>(out, *n)?,
        (Leaf::U64, Value::Int(n)) => int::<u64>(out, *n)?,
        (Leaf::U128, Value::Int(n)) => int::<u128>(out, *n)?,
        (Leaf::U128, Value::BigInt(n)) => put(out, n),
        (Leaf::I8, Value::Int(n)) => int::<i8>(out, *n)?,
        (Leaf::I16, Value::Int(n)) => int::<i16>(out, *n)?,
        (Leaf::I32, Value::Int(n)) => int::<i32>(out, *n)?,
        (Leaf::I64, Value::Int(n)) => int::<i64>(out, *n)?,
        (Leaf::I128, Value::Int(n)) => put(out, n),
        (Leaf::F32, Value::F32(float)) => put(out, float),
        (Leaf::F64, Value::F64(float)) => put(out, float),
        (Leaf::Char, Value::Char(letter)) => put(out, letter),
        (Leaf::String, Value::String(text)) => put(out, text),
        (Leaf::Bytes, Value::Bytes(bytes)) => put_bytes(out, bytes),
        (Leaf::Id, Value::Id(id)) => put_bytes(out, &id.to_bytes()),
        _ => return None,
    }
    Some(())
}
