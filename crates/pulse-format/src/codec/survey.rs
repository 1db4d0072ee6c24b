//! A dry run over a long payload, before it is built into a tree of values.
//!
//! A tree takes up to some hundred times the bytes of its payload, in pieces too small to be
//! allocated fallibly. The dry run allocates nothing, so a payload that is malformed or too large
//! is refused before memory runs out.

use super::cursor::{Cursor, Head};
use super::depth::Depth;
use super::dynamic::read_leaf;
use crate::memory::has_room;
use crate::shape::{Leaf, NodeId};
use crate::{DataError, Limits, Shape, Value};

/// The tree of a shorter payload stays within a few MiB.
const LONG: usize = 16 << 10;

/// A value, and as much again for spare capacity, a field's name and the allocator's own use.
const BYTES_PER_VALUE: usize = 2 * size_of::<Value>() + 16;

#[inline]
pub(super) fn survey(
    shape: &Shape,
    root: NodeId,
    bytes: &[u8],
    depth: Depth,
) -> Result<(), DataError> {
    if bytes.len() < LONG {
        return Ok(());
    }
    let check_room = |values: usize| {
        if has_room(values.saturating_mul(BYTES_PER_VALUE).saturating_add(bytes.len())) {
            return Ok(());
        }
        Err(DataError::out_of_memory())
    };
    let (mut cursor, mut values) = (Cursor::new(shape, bytes), 0usize);
    visit(&mut cursor, root, depth, &mut |_| {
        values += 1;
        // Asking along the way ends a hopeless walk early.
        if values.is_power_of_two() { check_room(values) } else { Ok(()) }
    })?;
    cursor.input.end()?;
    check_room(values)
}

/// Steps over a value.
pub(super) fn skip_node(
    cursor: &mut Cursor<'_>,
    node: NodeId,
    depth: Depth,
) -> Result<(), DataError> {
    visit(cursor, node, depth, &mut |_| Ok(()))
}

/// The number of bytes left at the start of each value of a payload, outer ones first.
pub(super) fn starts(
    shape: &Shape,
    bytes: &[u8],
    limits: &Limits,
) -> Result<Vec<usize>, DataError> {
    let mut starts = Vec::new();
    visit(&mut Cursor::new(shape, bytes), 0, Depth::new(limits), &mut |left| {
        starts.push(left);
        Ok(())
    })?;
    Ok(starts)
}

/// Calls `each` with the bytes left at the value at `node`, and at every value inside it.
fn visit(
    cursor: &mut Cursor<'_>,
    node: NodeId,
    depth: Depth,
    each: &mut impl FnMut(usize) -> Result<(), DataError>,
) -> Result<(), DataError> {
    each(cursor.input.0.len())?;
    let head = cursor.open(node)?;
    let depth = head.inside(depth)?;
    let mut inner = |cursor: &mut Cursor<'_>, node| visit(cursor, node, depth, each);
    match head {
        Head::Leaf(Leaf::String | Leaf::Bytes) => cursor.input.take::<&[u8]>().map(drop),
        Head::Leaf(leaf) => read_leaf(&mut cursor.input, leaf).map(drop),
        Head::None => Ok(()),
        Head::Some(node) | Head::Variant(_, node) => inner(cursor, node),
        Head::List(len, node) => (0..len).try_for_each(|_| inner(cursor, node)),
        Head::Tuple(nodes) => nodes.iter().try_for_each(|node| inner(cursor, *node)),
        Head::Struct(fields) => fields.iter().try_for_each(|field| inner(cursor, field.node)),
        Head::Map(len, key, value) => {
            (0..len).flat_map(|_| [key, value]).try_for_each(|node| inner(cursor, node))
        }
        Head::NamedInline(len, node) => (0..len).try_for_each(|_| {
            cursor.input.take::<&[u8]>()?;
            inner(cursor, node)
        }),
    }
}
