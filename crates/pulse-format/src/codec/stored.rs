//! Looks inside a payload where it lies, for a tool that has none of the game's types.
//!
//! A tree of [`Value`]s takes up to some hundred times the bytes of its payload. This allocates
//! nothing. The price is that going from a value to the next one steps over its bytes, so a full
//! walk passes each byte once for each level that it is nested in.

use super::cursor::{Cursor, Head};
use super::depth::Depth;
use super::dynamic::read_leaf;
use super::skip::skip_node;
use crate::shape::{Leaf, Node, NodeId};
use crate::{DataError, Limits, Payload, Shape, Value};

/// Why reading cannot fail: a `Stored` is only ever made from a payload that has been read whole.
const CHECKED: &str = "`Stored::of` has read these bytes by this shape";

/// One value in a payload that is known to follow its shape.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Stored<'a> {
    shape: &'a Shape,
    node: NodeId,
    /// From the start of this value to the end of the payload.
    rest: &'a [u8],
    /// What the whole payload was checked under, which is enough for anything inside it.
    depth: Depth,
}

/// What a [`Stored`] value is.
#[doc(hidden)]
pub enum Opened<'a> {
    /// Any leaf but text and bytes, which can be long and are therefore borrowed.
    Scalar(Value),
    Text(&'a str),
    Bytes(&'a [u8]),
    None,
    Some(Stored<'a>),
    Variant(&'a str, Stored<'a>),
    /// A list or a tuple.
    List(Children<'a>),
    Map(Children<'a>),
    Struct(Children<'a>),
}

/// What a value is to the list, map or struct that holds it.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Label<'a> {
    Item(usize),
    Key(Stored<'a>),
    Field(&'a str),
}

impl<'a> Stored<'a> {
    /// The whole value of a payload. It fails wherever [`Payload::to_value`] finds fault.
    pub fn of(payload: Payload<'a>, limits: &Limits) -> Result<Self, DataError> {
        let layout = payload.layout();
        let depth = Depth::new(limits);
        let mut cursor = Cursor::new(&layout.shape, payload.bytes());
        let checked = skip_node(&mut cursor, 0, depth).and_then(|()| cursor.input.end());
        checked.map_err(|error| error.reading(&layout.class, layout.version))?;
        Ok(Self { shape: &layout.shape, node: 0, rest: payload.bytes(), depth })
    }

    /// Reads its first level.
    pub fn open(self) -> Opened<'a> {
        let mut cursor = self.cursor();
        let head = cursor.open(self.node).expect(CHECKED);
        let inside = Self { rest: cursor.input.0, ..self };
        let children = |len| Children { head, len, index: 0, at: inside, is_at_last_given: false };
        match head {
            Head::Leaf(Leaf::String) => Opened::Text(cursor.input.take().expect(CHECKED)),
            Head::Leaf(Leaf::Bytes) => Opened::Bytes(cursor.input.take().expect(CHECKED)),
            Head::Leaf(leaf) => Opened::Scalar(read_leaf(&mut cursor.input, leaf).expect(CHECKED)),
            Head::None => Opened::None,
            Head::Some(node) => Opened::Some(Self { node, ..inside }),
            Head::Variant(name, node) => Opened::Variant(name.as_str(), Self { node, ..inside }),
            Head::List(len, _) => Opened::List(children(len)),
            Head::Tuple(nodes) => Opened::List(children(nodes.len())),
            Head::Map(len, ..) => Opened::Map(children(len)),
            Head::Struct(fields) => Opened::Struct(children(fields.len())),
            Head::NamedInline(len, _) => Opened::Struct(children(len)),
        }
    }

    /// The text, if it is text.
    pub fn as_text(self) -> Option<&'a str> {
        match self.open() {
            Opened::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Its node in the shape.
    pub fn node(self) -> &'a Node {
        &self.shape.0[self.node as usize]
    }

    /// Whether it carries its own type, as does everything inside it.
    pub fn is_self_describing(self) -> bool {
        matches!(self.node(), Node::Any)
    }

    /// Its bytes.
    pub fn bytes(self) -> &'a [u8] {
        &self.rest[..self.rest.len() - self.bytes_after().len()]
    }

    /// The bytes from its end to the end of the payload.
    pub fn bytes_after(self) -> &'a [u8] {
        let mut cursor = self.cursor();
        skip_node(&mut cursor, self.node, self.depth).expect(CHECKED);
        cursor.input.0
    }

    fn cursor(self) -> Cursor<'a> {
        Cursor::over_checked(&self.shape.0, self.rest)
    }
}

/// The items of a list, the entries of a map or the fields of a struct, in stored order.
#[derive(Clone)]
#[doc(hidden)]
pub struct Children<'a> {
    head: Head<'a>,
    len: usize,
    index: usize,
    at: Stored<'a>,
    /// A child is stepped over only when the next is asked for, so the last one never is.
    is_at_last_given: bool,
}

/// A place among some [`Children`], which takes less memory than a copy of them.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Bookmark {
    index: usize,
    bytes_left: usize,
}

impl Bookmark {
    /// How many children come before it.
    pub fn index(self) -> usize {
        self.index
    }
}

impl Children<'_> {
    /// Whether the shape gives each item a type of its own.
    pub fn is_tuple(&self) -> bool {
        matches!(self.head, Head::Tuple(_))
    }

    /// The place of the next child.
    pub fn bookmark(&mut self) -> Bookmark {
        self.step_over_last_given();
        Bookmark { index: self.index, bytes_left: self.at.rest.len() }
    }

    /// The children from a bookmark on. It must come from a clone of these, at or after their place.
    pub fn resumed_at(&self, bookmark: Bookmark) -> Self {
        let rest = &self.at.rest[self.at.rest.len() - bookmark.bytes_left..];
        let at = Stored { rest, ..self.at };
        Self { index: bookmark.index, at, is_at_last_given: false, ..*self }
    }

    fn step_over_last_given(&mut self) {
        if self.is_at_last_given {
            self.at.rest = self.at.bytes_after();
            self.is_at_last_given = false;
        }
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = (Label<'a>, Stored<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.index;
        if index == self.len {
            return None;
        }
        self.step_over_last_given();
        let (label, node) = match self.head {
            Head::List(_, node) => (Label::Item(index), node),
            Head::Tuple(nodes) => (Label::Item(index), nodes[index]),
            Head::Struct(fields) => (Label::Field(&fields[index].name), fields[index].node),
            Head::NamedInline(_, node) => {
                let mut input = self.at.cursor().input;
                let name = input.take().expect(CHECKED);
                self.at.rest = input.0;
                (Label::Field(name), node)
            }
            Head::Map(_, key_node, node) => {
                let key = Stored { node: key_node, ..self.at };
                self.at.rest = key.bytes_after();
                (Label::Key(key), node)
            }
            Head::Leaf(_) | Head::None | Head::Some(_) | Head::Variant(..) => return None,
        };
        self.at.node = node;
        self.index += 1;
        self.is_at_last_given = true;
        Some((label, self.at))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.len - self.index;
        (left, Some(left))
    }
}

impl ExactSizeIterator for Children<'_> {}
