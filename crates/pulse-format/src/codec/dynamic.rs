//! Payloads to [`Value`] and back.

use serde::{Serialize, Serializer};

use super::cursor::{Cursor, Head};
use super::depth::Depth;
use super::survey::{skip_node, survey};
use super::tagged::Writer;
use super::wire::Input;
use crate::shape::{Leaf, NodeId, code};
use crate::{DataError, Fields, Limits, SaveId, Shape, Value};

pub(crate) fn to_value<T: Serialize + ?Sized>(
    value: &T,
    limits: &Limits,
) -> Result<Value, DataError> {
    let mut bytes = Vec::new();
    value.serialize(Writer::new(&mut bytes, Depth::new(limits)))?;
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
    survey(shape, root, bytes, Depth::new(limits))?;
    splices.reverse();
    let mut walk = Walk { cursor: Cursor::new(shape, bytes), splices };
    let value = read_node(&mut walk, root, Depth::new(limits))?;
    walk.cursor.input.end().map(|()| value)
}

/// The value at `node`, which stays unread.
pub(super) fn peek_value(
    cursor: &Cursor<'_>,
    node: NodeId,
    depth: Depth,
) -> Result<Value, DataError> {
    read_node(&mut Walk { cursor: cursor.clone(), splices: Vec::new() }, node, depth)
}

struct Walk<'a> {
    cursor: Cursor<'a>,
    /// The next one is last.
    splices: Vec<Splice>,
}

fn read_node(walk: &mut Walk<'_>, node: NodeId, depth: Depth) -> Result<Value, DataError> {
    let here = (walk.cursor.input.0.len(), node);
    if let Some((.., value)) = walk.splices.pop_if(|(left, node, _)| (*left, *node) == here) {
        return skip_node(&mut walk.cursor, node, depth).map(|()| value);
    }
    let item = |walk: &mut Walk<'_>, index, node, depth| {
        read_node(walk, node, depth).map_err(|error| error.in_item(index))
    };
    let field = |walk: &mut Walk<'_>, name: &str, node, depth| {
        read_node(walk, node, depth).map_err(|error| error.in_field(name))
    };
    let head = walk.cursor.open(node)?;
    let depth = head.inside(depth)?;
    Ok(match head {
        Head::Leaf(leaf) => read_leaf(&mut walk.cursor.input, leaf)?,
        Head::None => Value::Option(None),
        Head::Some(inner) => Value::Option(Some(read_node(walk, inner, depth)?.into())),
        Head::List(len, node) => Value::List(collect(len, |at| item(walk, at, node, depth))?),
        Head::Tuple(nodes) => {
            Value::List(collect(nodes.len(), |at| item(walk, at, nodes[at], depth))?)
        }
        Head::Map(len, key, value) => Value::Map(collect(len, |at| {
            Ok((item(walk, at, key, depth)?, item(walk, at, value, depth)?))
        })?),
        Head::Struct(fields) => Value::Struct(Fields(collect(fields.len(), |at| {
            let name = &fields[at].name;
            Ok((name.clone(), field(walk, name, fields[at].node, depth)?))
        })?)),
        Head::NamedInline(len, node) => Value::Struct(Fields(collect(len, |_| {
            let name: &str = walk.cursor.input.take()?;
            Ok((name.into(), field(walk, name, node, depth)?))
        })?)),
        Head::Variant(name, node) => {
            Value::Variant(name.to_shared(), field(walk, name.as_str(), node, depth)?.into())
        }
    })
}

/// Grows with the items that are really there, and reports a lack of memory rather than aborting.
fn collect<T>(
    len: usize,
    mut item: impl FnMut(usize) -> Result<T, DataError>,
) -> Result<Vec<T>, DataError> {
    let mut items = Vec::with_capacity(len.min(64));
    for index in 0..len {
        items.try_reserve(1).map_err(|_| DataError::out_of_memory())?;
        items.push(item(index)?);
    }
    Ok(items)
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
    write(Writer::new(out, Depth::new(limits)), value)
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
            items.iter().try_for_each(|item| write(list.item(), item))?;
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
