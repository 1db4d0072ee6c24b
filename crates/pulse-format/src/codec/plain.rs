//! The fields of a value in which serde hides nothing, so that the search for hidden classes can
//! pass over them.
//!
//! That search builds a tree of what it is given. Without this, one trait object in a world would
//! cost a tree of all the world's tiles.

use crate::Shape;
use crate::shape::{Node, NodeId};

/// Which nodes of a shape are plain: the reader has seen the type of all that is under them.
pub(super) struct PlainNodes<'a> {
    nodes: &'a [Node],
    root: NodeId,
    hiding: &'a [NodeId],
    is_plain: Vec<bool>,
}

impl<'a> PlainNodes<'a> {
    /// `hiding` has the nodes at which a reader has met serde's buffer or a trait object.
    pub(super) fn new(shape: &'a Shape, root: NodeId, hiding: &'a [NodeId]) -> Self {
        let nodes = &*shape.0;
        let mut is_plain = vec![true; nodes.len()];
        for &node in hiding {
            is_plain[node as usize] = false;
        }
        // A shape may have cycles, so this goes on until a round changes nothing.
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (at, node) in nodes.iter().enumerate().rev() {
                if is_plain[at] && !holds_only_plain(node, &is_plain) {
                    is_plain[at] = false;
                    has_changed = true;
                }
            }
        }
        Self { nodes, root, hiding, is_plain }
    }

    pub(super) fn root(&self) -> Option<OpenStruct<'_>> {
        self.open_struct(self.root)
    }

    fn open_struct(&self, node: NodeId) -> Option<OpenStruct<'_>> {
        let is_struct = matches!(self.nodes[node as usize], Node::Struct(_));
        (is_struct && !self.hiding.contains(&node)).then_some(OpenStruct { all: self, node })
    }
}

fn holds_only_plain(node: &Node, is_plain: &[bool]) -> bool {
    let is_plain = |node: &NodeId| is_plain[*node as usize];
    match node {
        Node::Leaf(_) | Node::Hole => true,
        Node::Any => false,
        Node::Option(inner) | Node::List(inner) => is_plain(inner),
        Node::Map(key, value) => is_plain(key) && is_plain(value),
        Node::Tuple(items) => items.iter().all(is_plain),
        Node::Struct(fields) => fields.iter().all(|field| is_plain(&field.node)),
        Node::Enum(variants) => variants.iter().all(|variant| is_plain(&variant.node)),
    }
}

/// A struct that the reader has read field by field, as it has each struct around it.
#[derive(Clone, Copy)]
pub(super) struct OpenStruct<'a> {
    all: &'a PlainNodes<'a>,
    node: NodeId,
}

impl<'a> OpenStruct<'a> {
    pub(super) fn is_plain(self, field: &str) -> bool {
        self.node_of(field).is_some_and(|node| self.all.is_plain[node as usize])
    }

    /// The field, if it is such a struct too.
    pub(super) fn enter(self, field: &str) -> Option<OpenStruct<'a>> {
        self.all.open_struct(self.node_of(field)?)
    }

    fn node_of(self, name: &str) -> Option<NodeId> {
        let Node::Struct(fields) = &self.all.nodes[self.node as usize] else { return None };
        fields.iter().find(|field| &*field.name == name).map(|field| field.node)
    }
}
