//! Payloads to [`Value`] and back.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::cursor::{Cursor, Head};
use super::depth::Depth;
use super::packed::{MIN_PACKED_LEN, Packed, PackedContext};
use super::skip::{skip_items, skip_node};
use super::tagged::Writer;
use super::wire::Input;
use crate::memory::{ALLOCATION, Meter};
use crate::shape::{Leaf, NodeId, code};
use crate::{DataError, Fields, Limits, List, SaveId, Shape, Value};

pub(crate) fn to_value<T: Serialize + ?Sized>(
    value: &T,
    limits: &Limits,
) -> Result<Value, DataError> {
    let mut bytes = Vec::new();
    value.serialize(Writer::within(&mut bytes, limits))?;
    read_value(&Shape::self_describing(), &bytes, limits)
}

pub(crate) fn read_value(shape: &Shape, bytes: &[u8], limits: &Limits) -> Result<Value, DataError> {
    read_spliced(shape, 0, bytes, Vec::new(), limits)
}

/// A value to put in place of a stored one: the bytes left at its start, its node, and the value.
pub(super) type Splice = (usize, NodeId, Value);

pub(super) fn read_spliced(
    shape: &Shape,
    root: NodeId,
    bytes: &[u8],
    mut splices: Vec<Splice>,
    limits: &Limits,
) -> Result<Value, DataError> {
    splices.reverse();
    let mut meter = Meter::new(limits);
    let mut walk = Walk { splices, ..Walk::new(Cursor::new(shape, bytes), limits, &mut meter) };
    let value = walk.read(root, Depth::new(limits))?;
    walk.cursor.input.end().map(|()| value)
}

/// The value at `node`, which stays unread.
pub(super) fn peek_value(
    cursor: &Cursor<'_>,
    node: NodeId,
    depth: Depth,
    limits: &Limits,
) -> Result<Value, DataError> {
    Walk::new(cursor.clone(), limits, &mut Meter::new(limits)).read(node, depth)
}

/// Builds values from a payload.
pub(super) struct Walk<'a> {
    cursor: Cursor<'a>,
    limits: &'a Limits,
    meter: &'a mut Meter,
    /// The next one is last.
    splices: Vec<Splice>,
    /// It is made for the first list that is packed.
    context: Option<Arc<PackedContext>>,
}

impl<'a> Walk<'a> {
    pub(super) fn new(cursor: Cursor<'a>, limits: &'a Limits, meter: &'a mut Meter) -> Self {
        Self { cursor, limits, meter, splices: Vec::new(), context: None }
    }

    /// For the items of a packed list. The lists inside them share its context.
    pub(super) fn in_context(self, context: &Arc<PackedContext>) -> Self {
        Self { context: Some(context.clone()), ..self }
    }

    pub(super) fn bytes_left(&self) -> usize {
        self.cursor.input.0.len()
    }

    pub(super) fn read(&mut self, node: NodeId, depth: Depth) -> Result<Value, DataError> {
        let here = (self.bytes_left(), node);
        if let Some((.., value)) = self.splices.pop_if(|(left, node, _)| (*left, *node) == here) {
            return skip_node(&mut self.cursor, node, depth).map(|()| value);
        }
        let head = self.cursor.open(node)?;
        let depth = head.inside(depth)?;
        Ok(match head {
            Head::Leaf(leaf) => {
                if matches!(leaf, Leaf::String | Leaf::Bytes) {
                    self.meter.charge(ALLOCATION + self.cursor.input.peek_len())?;
                }
                read_leaf(&mut self.cursor.input, leaf)?
            }
            Head::None => Value::Option(None),
            Head::Some(inner) => {
                self.meter.charge(ALLOCATION + size_of::<Value>())?;
                Value::Option(Some(self.read(inner, depth)?.into()))
            }
            Head::List(len, node) => Value::List(self.list(len, node, depth)?),
            Head::Tuple(nodes) => {
                let items =
                    self.collect(nodes.len(), |walk, at| walk.item(at, nodes[at], depth))?;
                Value::List(items.into())
            }
            Head::Map(len, key, value) => Value::Map(self.collect(len, |walk, at| {
                Ok((walk.item(at, key, depth)?, walk.item(at, value, depth)?))
            })?),
            Head::Struct(fields) => {
                Value::Struct(Fields(self.collect(fields.len(), |walk, at| {
                    let name = &fields[at].name;
                    Ok((name.clone(), walk.field(name, fields[at].node, depth)?))
                })?))
            }
            Head::NamedInline(len, node) => {
                Value::Struct(Fields(self.collect(len, |walk, _| {
                    let name: &str = walk.cursor.input.take()?;
                    walk.meter.charge(ALLOCATION + name.len())?;
                    Ok((name.into(), walk.field(name, node, depth)?))
                })?))
            }
            Head::Variant(name, node) => {
                self.meter.charge(ALLOCATION + size_of::<Value>() + name.as_str().len())?;
                Value::Variant(name.to_shared(), self.field(name.as_str(), node, depth)?.into())
            }
        })
    }

    fn item(&mut self, index: usize, node: NodeId, depth: Depth) -> Result<Value, DataError> {
        self.read(node, depth).map_err(|error| error.in_item(index))
    }

    fn field(&mut self, name: &str, node: NodeId, depth: Depth) -> Result<Value, DataError> {
        self.read(node, depth).map_err(|error| error.in_field(name))
    }

    fn list(&mut self, len: usize, node: NodeId, depth: Depth) -> Result<List, DataError> {
        if len < MIN_PACKED_LEN {
            return self.read_items(len, node, depth).map(List::from);
        }
        let mut after = self.cursor.clone();
        skip_items(&mut after, len, node, depth)?;
        let left = after.input.0.len();
        if self.splices.last().is_some_and(|(at, ..)| *at >= left) {
            return self.read_items(len, node, depth).map(List::from);
        }
        let bytes = &self.cursor.input.0[..self.bytes_left() - left];
        self.meter.charge(4 * ALLOCATION + size_of::<Packed>() + bytes.len())?;
        self.cursor = after;
        let context = self
            .context
            .get_or_insert_with(|| PackedContext::new(self.cursor.nodes, self.limits))
            .clone();
        Ok(List::from_packed(Packed { context, node, depth, len, bytes: Arc::new(bytes.into()) }))
    }

    pub(super) fn read_items(
        &mut self,
        len: usize,
        node: NodeId,
        depth: Depth,
    ) -> Result<Vec<Value>, DataError> {
        self.collect(len, |walk, at| walk.item(at, node, depth))
    }

    fn collect<T>(
        &mut self,
        len: usize,
        mut item: impl FnMut(&mut Self, usize) -> Result<T, DataError>,
    ) -> Result<Vec<T>, DataError> {
        self.meter.charge(len.saturating_mul(size_of::<T>()).saturating_add(ALLOCATION))?;
        let mut items = Vec::with_capacity(len);
        for index in 0..len {
            items.push(item(self, index)?);
        }
        Ok(items)
    }
}

pub(super) fn read_leaf(input: &mut Input<'_>, leaf: Leaf) -> Result<Value, DataError> {
    Ok(match leaf {
        Leaf::Unit => Value::Unit,
        Leaf::Bool => input.take::<bool>()?.into(),
        Leaf::U8 => input.take::<u8>()?.into(),
        Leaf::U16 => input.take::<u16>()?.into(),
        Leaf::U32 => input.take::<u32>()?.into(),
        Leaf::U64 => input.take::<u64>()?.into(),
        Leaf::U128 => input.take::<u128>()?.into(),
        Leaf::I8 => input.take::<i8>()?.into(),
        Leaf::I16 => input.take::<i16>()?.into(),
        Leaf::I32 => input.take::<i32>()?.into(),
        Leaf::I64 => input.take::<i64>()?.into(),
        Leaf::I128 => input.take::<i128>()?.into(),
        Leaf::F32 => input.take::<f32>()?.into(),
        Leaf::F64 => input.take::<f64>()?.into(),
        Leaf::Char => input.take::<char>()?.into(),
        Leaf::String => input.take::<&str>()?.into(),
        Leaf::Bytes => Value::Bytes(input.take::<&[u8]>()?.into()),
        Leaf::Id => {
            let bytes = input.take::<&[u8]>()?.try_into();
            SaveId::from_bytes(bytes.map_err(|_| DataError::malformed("an id is not 16 bytes"))?)
                .into()
        }
    })
}

/// Appends a value in the self-describing form.
pub(super) fn write_value(
    out: &mut Vec<u8>,
    value: &Value,
    limits: &Limits,
) -> Result<(), DataError> {
    write(Writer::within(out, limits), value)
}

// `Value` cannot be `Serialize`, which wants every field and variant name to be `'static`.
fn write(writer: Writer<'_>, value: &Value) -> Result<(), DataError> {
    match value {
        Value::Unit => writer.serialize_unit(),
        Value::Bool(flag) => flag.serialize(writer),
        Value::Int(int) => int.serialize(writer),
        Value::BigInt(int) => int.serialize(writer),
        Value::F32(float) => float.serialize(writer),
        Value::F64(float) => float.serialize(writer),
        Value::Char(letter) => letter.serialize(writer),
        Value::String(text) => text.serialize(writer),
        Value::Bytes(bytes) => writer.serialize_bytes(bytes),
        Value::Id(id) => id.serialize(writer),
        Value::Option(None) => writer.serialize_none(),
        Value::Option(Some(inner)) => write(writer.some()?, inner),
        Value::Variant(name, content) => write(writer.variant(name)?, content),
        Value::List(items) => {
            let mut list = writer.compound(code::LIST, Some(items.len()))?;
            items.values().try_for_each(|item| write(list.item(), &item))?;
            list.finish()
        }
        Value::Map(entries) => {
            let mut map = writer.compound(code::MAP, Some(entries.len()))?;
            for (key, value) in entries {
                write(map.key(), key)?;
                write(map.item(), value)?;
            }
            map.finish()
        }
        Value::Struct(fields) => {
            let mut named = writer.compound(code::STRUCT, Some(fields.0.len()))?;
            fields.iter().try_for_each(|(name, value)| write(named.field(name), value))?;
            named.finish()
        }
    }
}
