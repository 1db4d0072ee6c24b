//! Stepping over a value, which checks its bytes and allocates nothing.

use super::cursor::{Cursor, Head};
use super::depth::Depth;
use super::dynamic::read_leaf;
use crate::DataError;
use crate::shape::{Leaf, Node, NodeId};

/// Steps over the value at `node`.
pub(super) fn skip_node(
    cursor: &mut Cursor<'_>,
    node: NodeId,
    depth: Depth,
) -> Result<(), DataError> {
    let head = cursor.open(node)?;
    let depth = head.inside(depth)?;
    let inner = |cursor: &mut Cursor<'_>, node| skip_node(cursor, node, depth);
    match head {
        Head::Leaf(Leaf::String) => cursor.input.take::<&str>().map(drop),
        Head::Leaf(Leaf::Bytes) => cursor.input.take::<&[u8]>().map(drop),
        Head::Leaf(leaf) => read_leaf(&mut cursor.input, leaf).map(drop),
        Head::None => Ok(()),
        Head::Some(node) | Head::Variant(_, node) => inner(cursor, node),
        Head::List(len, node) => skip_items(cursor, len, node, depth),
        Head::Tuple(nodes) => nodes.iter().try_for_each(|node| inner(cursor, *node)),
        Head::Struct(fields) => fields.iter().try_for_each(|field| inner(cursor, field.node)),
        Head::Map(len, key, value) => {
            (0..len).flat_map(|_| [key, value]).try_for_each(|node| inner(cursor, node))
        }
        Head::NamedInline(len, node) => (0..len).try_for_each(|_| {
            cursor.input.take::<&str>()?;
            inner(cursor, node)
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
    // Any bytes are a valid number of these types.
    let width = match cursor.nodes[node as usize] {
        Node::Leaf(Leaf::U8 | Leaf::I8) => 1,
        Node::Leaf(Leaf::F32) => 4,
        Node::Leaf(Leaf::F64) => 8,
        _ => {
            let skip = |at| skip_node(cursor, node, depth).map_err(|error| error.in_item(at));
            return (0..len).try_for_each(skip);
        }
    };
    cursor.input.raw(len.saturating_mul(width)).map(drop)
}
