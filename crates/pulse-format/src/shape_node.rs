//! Shapes and layouts, taken apart and put together by tools that have none of the game's types.

use serde::{Deserialize, Serialize};

use crate::codec::Input;
use crate::shape::{Field, Leaf, Node, Variant};
use crate::{ClassName, DataError, Layout, Shape};

macro_rules! shape_node {
    ($($leaf:ident: $doc:literal,)*) => {
        /// One node of a [`Shape`]. It refers to others by their place in [`Shape::nodes`].
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        #[non_exhaustive]
        pub enum ShapeNode {
            $(#[doc = $doc] $leaf,)*
            /// An option of this node.
            Option(u32),
            /// Any number of this node.
            List(u32),
            /// A map from the first node to the second.
            Map(u32, u32),
            /// These nodes in order.
            Tuple(Vec<u32>),
            /// The name and node of each field, in order.
            Struct(Vec<(String, u32)>),
            /// The index, name and node of each variant that was written, by rising index.
            Enum(Vec<(u32, String, u32)>),
            /// The inside of a list that was always empty, or of an option that was always `None`.
            Hole,
            /// A value that carries its own names and types.
            Any,
        }

        fn export(node: &Node) -> ShapeNode {
            match node {
                $(Node::Leaf(Leaf::$leaf) => ShapeNode::$leaf,)*
                Node::Option(inner) => ShapeNode::Option(*inner),
                Node::List(item) => ShapeNode::List(*item),
                Node::Map(key, value) => ShapeNode::Map(*key, *value),
                Node::Tuple(items) => ShapeNode::Tuple(items.to_vec()),
                Node::Struct(all) => {
                    ShapeNode::Struct(all.iter().map(|x| (x.name.to_string(), x.node)).collect())
                }
                Node::Enum(all) => ShapeNode::Enum(
                    all.iter().map(|x| (x.index, x.name.to_string(), x.node)).collect(),
                ),
                Node::Hole => ShapeNode::Hole,
                Node::Any => ShapeNode::Any,
            }
        }

        fn import(node: ShapeNode) -> Node {
            let field = |(name, node): (String, _)| Field { name: name.into(), node };
            let variant =
                |(index, name, node): (_, String, _)| Variant { index, name: name.into(), node };
            match node {
                $(ShapeNode::$leaf => Node::Leaf(Leaf::$leaf),)*
                ShapeNode::Option(inner) => Node::Option(inner),
                ShapeNode::List(item) => Node::List(item),
                ShapeNode::Map(key, value) => Node::Map(key, value),
                ShapeNode::Tuple(items) => Node::Tuple(items.into()),
                ShapeNode::Struct(all) => Node::Struct(all.into_iter().map(field).collect()),
                ShapeNode::Enum(all) => Node::Enum(all.into_iter().map(variant).collect()),
                ShapeNode::Hole => Node::Hole,
                ShapeNode::Any => Node::Any,
            }
        }
    };
}

shape_node! {
    Unit: "`()`, a unit struct, or the content of a unit variant.", Bool: "A `bool`.",
    U8: "A `u8`.", U16: "A `u16`.", U32: "A `u32`.", U64: "A `u64`.", U128: "A `u128`.",
    I8: "An `i8`.", I16: "An `i16`.", I32: "An `i32`.", I64: "An `i64`.", I128: "An `i128`.",
    F32: "An `f32`.", F64: "An `f64`.",
    Char: "A `char`.", String: "Text.", Bytes: "Raw bytes.", Id: "The id of an object.",
}

impl Shape {
    /// Its nodes. The first is the whole payload, and a recursive type is a cycle.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = ShapeNode> {
        self.0.iter().map(export)
    }
}

impl Layout {
    /// A layout from its parts, for a tool that writes payloads without their type.
    ///
    /// # Errors
    ///
    /// If a file could not hold the layout, as when a node refers to one that is not there.
    pub fn from_parts(
        class: ClassName,
        version: u32,
        nested: impl IntoIterator<Item = (ClassName, u32)>,
        nodes: impl IntoIterator<Item = ShapeNode>,
    ) -> Result<Self, DataError> {
        let mut nested = Vec::from_iter(nested);
        nested.sort();
        nested.dedup();
        let shape = Shape(nodes.into_iter().map(import).collect());
        // Reading is where the rules for a layout stand.
        let mut bytes = Vec::new();
        Self { class, version, shape, nested }.write(&mut bytes);
        Self::read(&mut Input(&bytes))
    }
}
