//! Steps through a payload by its shape, hiding which of the two forms it has.

use std::sync::Arc;

use super::depth::{Depth, free_values};
use super::wire::Input;
use crate::shape::{Field, Leaf, Node, NodeId, Variant, code};
use crate::{DataError, Shape};

/// The start of a value, with any count, flag or variant in front of it already read.
#[derive(Clone, Copy)]
pub(super) enum Head<'a> {
    Leaf(Leaf),
    None,
    Some(NodeId),
    /// A length and the node of every item.
    List(usize, NodeId),
    Tuple(&'a [NodeId]),
    /// A length, and the nodes of the keys and values.
    Map(usize, NodeId, NodeId),
    Struct(&'a [Field]),
    /// A number of fields, each with its name in front of it, and the node of them all.
    NamedInline(usize, NodeId),
    Variant(Name<'a>, NodeId),
}

/// A variant's name, from the shape or from the payload.
#[derive(Clone, Copy)]
pub(super) enum Name<'a> {
    Shared(&'a Arc<str>),
    Inline(&'a str),
}

impl<'a> Name<'a> {
    #[inline]
    pub(super) fn as_str(self) -> &'a str {
        match self {
            Self::Shared(name) => name,
            Self::Inline(name) => name,
        }
    }

    pub(super) fn to_shared(self) -> Arc<str> {
        match self {
            Self::Shared(name) => name.clone(),
            Self::Inline(name) => name.into(),
        }
    }
}

impl Head<'_> {
    /// The depth that is left for what this value contains.
    #[inline]
    pub(super) fn inside(&self, depth: Depth) -> Result<Depth, DataError> {
        match self {
            Self::Leaf(_) | Self::None => Ok(depth),
            Self::Some(_) => depth.enter_option(),
            _ => depth.enter(),
        }
    }

    pub(super) fn describe(&self) -> String {
        match self {
            Self::Leaf(leaf) => format!("`{}`", leaf.name()),
            Self::None | Self::Some(_) => "an option".into(),
            Self::List(..) => "a list".into(),
            Self::Tuple(_) => "a tuple".into(),
            Self::Map(..) => "a map".into(),
            Self::Struct(_) | Self::NamedInline(..) => "a struct".into(),
            Self::Variant(name, _) => format!("the variant `{}`", name.as_str()),
        }
    }
}

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    pub(super) nodes: &'a [Node],
    pub(super) input: Input<'a>,
    free_values: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(super) fn new(shape: &'a Shape, bytes: &'a [u8]) -> Self {
        Self { nodes: &shape.0, input: Input(bytes), free_values: free_values(bytes.len()) }
    }

    /// A cursor over a part of a payload that has been checked as a whole. Its own few bytes might
    /// allow fewer values than it has.
    pub(super) fn over_checked(nodes: &'a [Node], bytes: &'a [u8]) -> Self {
        Self { nodes, input: Input(bytes), free_values: usize::MAX }
    }

    /// Whether the value at `node` is this leaf, so that it can be read with no further check.
    #[inline(always)]
    pub(super) fn is_leaf(&self, node: NodeId, leaf: Leaf) -> bool {
        matches!(self.nodes[node as usize], Node::Leaf(stored) if stored == leaf)
    }

    /// Whether the value at `node` is an option. Reads nothing.
    #[inline]
    pub(super) fn is_option(&self, node: NodeId) -> bool {
        match self.nodes[node as usize] {
            Node::Option(_) => true,
            Node::Any => self.input.0.first() == Some(&code::OPTION),
            _ => false,
        }
    }

    /// Whether the value at `node` is a list or a tuple. Reads nothing.
    pub(super) fn is_list(&self, node: NodeId) -> bool {
        matches!(self.clone().open(node), Ok(Head::List(..) | Head::Tuple(_)))
    }

    #[inline(always)]
    pub(super) fn spend_free_value(&mut self) -> Result<(), DataError> {
        self.free_values = self.free_values.checked_sub(1).ok_or_else(too_many_values)?;
        Ok(())
    }

    #[inline]
    pub(super) fn open(&mut self, node: NodeId) -> Result<Head<'a>, DataError> {
        let nodes = self.nodes;
        Ok(match &nodes[node as usize] {
            Node::Leaf(Leaf::Unit) => self.spend_free_value().map(|()| Head::Leaf(Leaf::Unit))?,
            Node::Leaf(leaf) => Head::Leaf(*leaf),
            Node::Option(inner) => self.option(*inner)?,
            Node::List(item) => Head::List(self.len()?, *item),
            Node::Map(key, value) => Head::Map(self.len()?, *key, *value),
            Node::Tuple(items) => self.spend_free_value().map(|()| Head::Tuple(items))?,
            Node::Struct(fields) => self.spend_free_value().map(|()| Head::Struct(fields))?,
            Node::Enum(variants) => {
                let variant = self.input.variant(variants)?;
                Head::Variant(Name::Shared(&variant.name), variant.node)
            }
            Node::Hole => return Err(DataError::malformed("a value is not in the shape")),
            Node::Any => self.open_tagged(node)?,
        })
    }

    fn open_tagged(&mut self, any: NodeId) -> Result<Head<'a>, DataError> {
        Ok(match self.input.take::<u8>()? {
            code::OPTION => self.option(any)?,
            code::LIST => Head::List(self.input.count()?, any),
            code::MAP => Head::Map(self.input.count()?, any, any),
            code::STRUCT => Head::NamedInline(self.input.count()?, any),
            code::ENUM => Head::Variant(Name::Inline(self.input.take()?), any),
            code => Head::Leaf(Leaf::from_code(code).ok_or_else(|| {
                DataError::malformed(format_args!("a value has the unknown code {code}"))
            })?),
        })
    }

    #[inline]
    fn option(&mut self, inner: NodeId) -> Result<Head<'a>, DataError> {
        Ok(if self.input.take()? { Head::Some(inner) } else { Head::None })
    }

    /// Every item takes a byte or a free value, so a longer list cannot be there.
    #[inline(always)]
    pub(super) fn len(&mut self) -> Result<usize, DataError> {
        match self.input.varint()? {
            len if len <= self.input.0.len().saturating_add(self.free_values) => Ok(len),
            _ => Err(too_many_values()),
        }
    }
}

impl<'a> Input<'a> {
    /// Reads which of an enum's variants follows.
    #[inline(always)]
    pub(super) fn variant(&mut self, variants: &'a [Variant]) -> Result<&'a Variant, DataError> {
        let index: u32 = self.varint()?;
        match variants.get(index as usize) {
            Some(variant) if variant.index == index => Ok(variant),
            _ => search_variant(variants, index),
        }
    }
}

/// A shape has only the variants that were written, so one may be at a place before its index.
#[inline(never)]
fn search_variant(variants: &[Variant], index: u32) -> Result<&Variant, DataError> {
    match variants.binary_search_by_key(&index, |variant| variant.index) {
        Ok(place) => Ok(&variants[place]),
        Err(_) => Err(DataError::malformed("a variant is not in the shape")),
    }
}

#[cold]
fn too_many_values() -> DataError {
    DataError::malformed("it declares more values than its bytes can hold")
}
