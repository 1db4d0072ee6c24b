//! Stepping over a value, which checks its bytes and allocates nothing.

use super::cursor::{Cursor, Head};
use super::depth::Depth;
use super::dynamic::read_leaf;
use crate::DataError;
use crate::shape::{Leaf, Node, NodeId};

/// Steps over a value, and fails with the path of whatever in it does not follow the shape.
pub(super) fn skip_node(
    cursor: &mut Cursor<'_>,
    node: NodeId,
    depth: Depth,
) -> Result<(), DataError> {
    let head = cursor.open(node)?;
    let depth = head.inside(depth)?;
    let item = |cursor: &mut Cursor<'_>, index: usize, node: NodeId| {
        skip_node(cursor, node, depth).map_err(|error| error.in_item(index))
    };
    let field = |cursor: &mut Cursor<'_>, name: &str, node: NodeId| {
        skip_node(cursor, node, depth).map_err(|error| error.in_field(name))
    };
    match head {
        Head::Leaf(Leaf::String) => cursor.input.take::<&str>().map(drop),
        Head::Leaf(Leaf::Bytes) => cursor.input.take::<&[u8]>().map(drop),
        Head::Leaf(leaf) => match plain_width(leaf) {
            Some(width) => cursor.input.raw(width).map(drop),
            None => read_leaf(&mut cursor.input, leaf).map(drop),
        },
        Head::None => Ok(()),
        Head::Some(inner) => skip_node(cursor, inner, depth),
        Head::Variant(name, content) => field(cursor, name.as_str(), content),
        Head::List(len, node) => skip_items(cursor, len, node, depth),
        Head::Tuple(nodes) => {
            (0..nodes.len()).try_for_each(|index| item(cursor, index, nodes[index]))
        }
        Head::Map(len, key, value) => (0..len).try_for_each(|index| {
            item(cursor, index, key)?;
            item(cursor, index, value)
        }),
        Head::Struct(fields) => fields.iter().try_for_each(|it| field(cursor, &it.name, it.node)),
        Head::NamedInline(len, node) => (0..len).try_for_each(|_| {
            let name = cursor.input.take()?;
            field(cursor, name, node)
        }),
    }
}

/// Steps over the items of a list.
pub(super) fn skip_items(
    cursor: &mut Cursor<'_>,
    len: usize,
    node: NodeId,
    depth: Depth,
) -> Result<(), DataError> {
    if let Node::Leaf(leaf) = cursor.nodes[node as usize]
        && let Some(width) = plain_width(leaf)
    {
        return cursor.input.raw(len.saturating_mul(width)).map(drop);
    }
    // A signed number is stored as an unsigned one of its width.
    match cursor.nodes[node as usize] {
        Node::Leaf(Leaf::Bool) => skip_each(len, || cursor.input.take::<bool>()),
        Node::Leaf(Leaf::U16 | Leaf::I16) => skip_each(len, || cursor.input.varint::<u16>()),
        Node::Leaf(Leaf::U32 | Leaf::I32) => skip_each(len, || cursor.input.varint::<u32>()),
        Node::Leaf(Leaf::U64 | Leaf::I64) => skip_each(len, || cursor.input.varint::<u64>()),
        _ => skip_each(len, || skip_node(cursor, node, depth)),
    }
}

fn skip_each<T>(
    len: usize,
    mut skip: impl FnMut() -> Result<T, DataError>,
) -> Result<(), DataError> {
    for index in 0..len {
        skip().map_err(|error| error.in_item(index))?;
    }
    Ok(())
}

/// The size of a leaf for which any bytes of that size are a valid value.
fn plain_width(leaf: Leaf) -> Option<usize> {
    match leaf {
        Leaf::U8 | Leaf::I8 => Some(1),
        Leaf::F32 => Some(4),
        Leaf::F64 => Some(8),
        _ => None,
    }
}
