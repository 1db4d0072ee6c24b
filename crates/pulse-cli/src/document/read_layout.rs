//! An entry of a document's `layouts`.

use std::sync::Arc;

use pulse_format::{DataError, Layout, ShapeNode};

use super::number::read_unsigned;
use super::read::name;
use crate::json::{Mistake, Piece, Within};

type Result<T> = std::result::Result<T, Mistake>;

const COMPOUND_NODES: [&str; 6] = ["option", "list", "map", "tuple", "struct", "enum"];

pub(super) fn read_layout(piece: Piece<'_>) -> Result<Layout> {
    let [class, version, nested, shape] = piece.fields(["class", "version", "nested", "shape"])?;
    let class = class.required(name)?;
    let version = version.required(read_unsigned)?;
    let nested = nested.each(read_named_number)?;
    let nodes = shape.required(|list| list.each(read_node))?;
    let layout = Layout::from_parts(class, version, nested, nodes);
    layout.map_err(|_| piece.mistake("this shape is not valid; take it from a fresh dump"))
}

/// The layout of the same class for a value that carries its own names and types.
pub(crate) fn self_describing_layout(
    layout: &Layout,
) -> std::result::Result<Arc<Layout>, DataError> {
    let class = layout.class().clone();
    let nested = layout.nested().map(|(class, version)| (class.clone(), version));
    Layout::from_parts(class, layout.version(), nested, [ShapeNode::Any]).map(Arc::new)
}

/// `ShapeNode` can deserialize itself, but not from an editor that has written `1.0` for `1`.
fn read_node(piece: Piece<'_>) -> Result<ShapeNode> {
    if piece.is_text() {
        return piece.deserialize();
    }
    let [(kind, content)] = &piece.entries()?[..] else {
        return Err(piece.mistake("a node of a shape has one key"));
    };
    let node = match &**kind {
        "option" => read_unsigned(*content).map(ShapeNode::Option),
        "list" => read_unsigned(*content).map(ShapeNode::List),
        "map" => {
            let [key, value] = content.array()?;
            Ok(ShapeNode::Map(read_unsigned(key)?, read_unsigned(value)?))
        }
        "tuple" => content.each(read_unsigned).map(ShapeNode::Tuple),
        "struct" => content.each(read_named_number).map(ShapeNode::Struct),
        "enum" => content.each(read_variant).map(ShapeNode::Enum),
        _ => return Err(piece.unknown("node", kind, COMPOUND_NODES)),
    };
    node.in_key(kind)
}

fn read_named_number<T: From<String>>(piece: Piece<'_>) -> Result<(T, u32)> {
    let [text, number] = piece.array()?;
    Ok((name(text)?, read_unsigned(number)?))
}

fn read_variant(piece: Piece<'_>) -> Result<(u32, String, u32)> {
    let [index, text, node] = piece.array()?;
    Ok((read_unsigned(index)?, name(text)?, read_unsigned(node)?))
}
