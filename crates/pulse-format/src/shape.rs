//! Shapes: the names and types that postcard's bytes leave out.

use std::fmt;
use std::sync::Arc;

use foldhash::HashSet;

use crate::DataError;
use crate::codec::{Input, put};

/// A shape with more nodes than this, or a longer name, is not traced and not read.
pub(crate) const MAX_NODES: usize = 1 << 16;
pub(crate) const MAX_NAME_LEN: usize = 255;

pub(crate) type NodeId = u32;

/// The code of each kind of node in a stored shape, and of each value in the self-describing form.
pub(crate) mod code {
    pub(crate) const OPTION: u8 = 32;
    pub(crate) const LIST: u8 = 33;
    pub(crate) const MAP: u8 = 34;
    pub(crate) const TUPLE: u8 = 35;
    pub(crate) const STRUCT: u8 = 36;
    pub(crate) const ENUM: u8 = 37;
    pub(crate) const HOLE: u8 = 38;
    pub(crate) const ANY: u8 = 39;
}

macro_rules! leaves {
    ($($leaf:ident = $code:literal $name:literal,)*) => {
        /// A value with nothing inside it. The discriminant is its code.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[doc(hidden)]
        pub enum Leaf {
            $($leaf = $code,)*
        }

        impl Leaf {
            pub fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$leaf),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$leaf => $name,)*
                }
            }
        }
    };
}

leaves! {
    Unit = 0 "()", Bool = 1 "bool",
    U8 = 2 "u8", U16 = 3 "u16", U32 = 4 "u32", U64 = 5 "u64", U128 = 6 "u128",
    I8 = 7 "i8", I16 = 8 "i16", I32 = 9 "i32", I64 = 10 "i64", I128 = 11 "i128",
    F32 = 12 "f32", F64 = 13 "f64",
    Char = 14 "char", String = 15 "string", Bytes = 16 "bytes", Id = 17 "id",
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(hidden)]
pub enum Node {
    Leaf(Leaf),
    Option(NodeId),
    List(NodeId),
    Map(NodeId, NodeId),
    Tuple(Box<[NodeId]>),
    Struct(Box<[Field]>),
    /// Only the variants that were seen, by rising index.
    Enum(Box<[Variant]>),
    /// The inside of a list that was always empty, or of an option that was always `None`.
    Hole,
    /// A value in the self-describing form.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(hidden)]
pub struct Field {
    pub name: Arc<str>,
    pub node: NodeId,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(hidden)]
pub struct Variant {
    pub index: u32,
    pub name: Arc<str>,
    pub node: NodeId,
}

/// The structure of a class as it was written: field names in order, variant names and primitive
/// types. `Display` shows it.
// A graph, so that recursive types are finite. Node 0 is the root, and every id is in range.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape(pub(crate) Box<[Node]>);

impl Shape {
    pub(crate) fn self_describing() -> Self {
        Self([Node::Any].into())
    }

    /// Whether two shapes are the same wherever both have seen a value.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        let mut compared = HashSet::default();
        let mut pairs: Vec<(NodeId, NodeId)> = vec![(0, 0)];
        while let Some((left, right)) = pairs.pop() {
            if !compared.insert((left, right)) {
                continue;
            }
            // Shapes from a file could have every node compared with every other.
            if compared.len() > 2 * MAX_NODES {
                return false;
            }
            match (&self.0[left as usize], &other.0[right as usize]) {
                (Node::Hole, _) | (_, Node::Hole) | (Node::Any, Node::Any) => {}
                (Node::Leaf(a), Node::Leaf(b)) if a == b => {}
                (Node::Option(a), Node::Option(b)) | (Node::List(a), Node::List(b)) => {
                    pairs.push((*a, *b));
                }
                (Node::Map(a, x), Node::Map(b, y)) => pairs.extend([(*a, *b), (*x, *y)]),
                (Node::Tuple(a), Node::Tuple(b)) if a.len() == b.len() => {
                    pairs.extend(a.iter().copied().zip(b.iter().copied()));
                }
                (Node::Struct(a), Node::Struct(b))
                    if a.iter().map(|it| &it.name).eq(b.iter().map(|it| &it.name)) =>
                {
                    pairs.extend(a.iter().zip(b).map(|(a, b)| (a.node, b.node)));
                }
                (Node::Enum(a), Node::Enum(b)) => {
                    for variant in a {
                        let Ok(at) = b.binary_search_by_key(&variant.index, |it| it.index) else {
                            continue;
                        };
                        if b[at].name != variant.name {
                            return false;
                        }
                        pairs.push((variant.node, b[at].node));
                    }
                }
                _ => return false,
            }
        }
        true
    }

    /// Whether each whole value carries its own names and types, as an `untagged` enum may. If only
    /// some of its fields do, those are [`ShapeNode::Any`](crate::ShapeNode::Any).
    pub fn is_self_describing(&self) -> bool {
        matches!(*self.0, [Node::Any])
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        put(out, &self.0.len());
        for node in &self.0 {
            match node {
                Node::Leaf(leaf) => out.push(*leaf as u8),
                Node::Option(inner) => put(out, &(code::OPTION, inner)),
                Node::List(item) => put(out, &(code::LIST, item)),
                Node::Map(key, value) => put(out, &(code::MAP, key, value)),
                Node::Tuple(items) => put(out, &(code::TUPLE, items)),
                Node::Struct(fields) => {
                    put(out, &(code::STRUCT, fields.len()));
                    for field in fields {
                        put(out, &(&*field.name, field.node));
                    }
                }
                Node::Enum(variants) => {
                    put(out, &(code::ENUM, variants.len()));
                    for variant in variants {
                        put(out, &(variant.index, &*variant.name, variant.node));
                    }
                }
                Node::Hole => out.push(code::HOLE),
                Node::Any => out.push(code::ANY),
            }
        }
    }

    pub(crate) fn read(input: &mut Input<'_>) -> Result<Self, DataError> {
        let count = input.count()?;
        if !(1..=MAX_NODES).contains(&count) {
            return Err(DataError::malformed(format_args!("a shape has {count} nodes")));
        }
        (0..count).map(|_| read_node(input, count)).collect::<Result<_, _>>().map(Self)
    }

    /// Writes a node, or `…` if it is already in `shown`: a recursive or heavily shared shape
    /// would otherwise have no end.
    fn show(
        &self,
        id: NodeId,
        depth: u32,
        shown: &mut [bool],
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let node = &self.0[id as usize];
        let (open, close, items): (_, _, Vec<(&str, NodeId)>) = match node {
            Node::Leaf(leaf) => return f.write_str(leaf.name()),
            Node::Hole => return f.write_str("?"),
            Node::Any => return f.write_str("any"),
            _ if depth > 32 || (shown[id as usize] && !self.is_small(node)) => {
                return f.write_str("…");
            }
            Node::Option(inner) => ("option<", ">", vec![("", *inner)]),
            Node::List(item) => ("[", "]", vec![("", *item)]),
            Node::Map(key, value) => ("map<", ">", vec![("", *key), ("", *value)]),
            Node::Tuple(items) => ("(", ")", items.iter().map(|item| ("", *item)).collect()),
            Node::Struct(all) => ("{", "}", all.iter().map(|x| (&*x.name, x.node)).collect()),
            Node::Enum(all) => ("enum {", "}", all.iter().map(|x| (&*x.name, x.node)).collect()),
        };
        shown[id as usize] = true;
        f.write_str(open)?;
        for (index, (name, item)) in items.into_iter().enumerate() {
            write!(f, "{}{name}", if index == 0 { "" } else { ", " })?;
            if matches!(node, Node::Enum(_)) && self.0[item as usize] == Node::Leaf(Leaf::Unit) {
                continue;
            }
            f.write_str(if name.is_empty() { "" } else { ": " })?;
            self.show(item, depth + 1, shown, f)?;
        }
        f.write_str(close)
    }

    /// Whether a node is short enough to show at each of its uses, as a vector is.
    fn is_small(&self, node: &Node) -> bool {
        let leaf = |id: &NodeId| matches!(self.0[*id as usize], Node::Leaf(_) | Node::Hole);
        match node {
            Node::Option(inner) | Node::List(inner) => leaf(inner),
            Node::Tuple(items) => items.len() <= 4 && items.iter().all(leaf),
            _ => false,
        }
    }
}

fn read_node(input: &mut Input<'_>, nodes: usize) -> Result<Node, DataError> {
    let id = |input: &mut Input<'_>| match input.take::<NodeId>()? {
        id if (id as usize) < nodes => Ok(id),
        id => Err(DataError::malformed(format_args!("a shape refers to node {id} of {nodes}"))),
    };
    let mut names = HashSet::<Arc<str>>::default();
    let mut name = |input: &mut Input<'_>| {
        let name: &str = input.take()?;
        if name.len() > MAX_NAME_LEN {
            return Err(DataError::malformed("a name in a shape is too long"));
        }
        let name = Arc::<str>::from(name);
        if !names.insert(name.clone()) {
            return Err(DataError::malformed(format_args!("a shape has the name {name:?} twice")));
        }
        Ok(name)
    };
    Ok(match input.take::<u8>()? {
        code::OPTION => Node::Option(id(input)?),
        code::LIST => Node::List(id(input)?),
        code::MAP => Node::Map(id(input)?, id(input)?),
        code::TUPLE => Node::Tuple(input.list(id)?.into()),
        code::STRUCT => Node::Struct(
            input.list(|input| Ok(Field { name: name(input)?, node: id(input)? }))?.into(),
        ),
        code::ENUM => {
            let variants = input.list(|input| {
                Ok(Variant { index: input.take()?, name: name(input)?, node: id(input)? })
            })?;
            if !variants.is_sorted_by(|a, b| a.index < b.index) {
                return Err(DataError::malformed("the variants of a shape are out of order"));
            }
            Node::Enum(variants.into())
        }
        code::HOLE => Node::Hole,
        code::ANY => Node::Any,
        code => Node::Leaf(Leaf::from_code(code).ok_or_else(|| {
            DataError::malformed(format_args!("a shape has the unknown code {code}"))
        })?),
    })
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.show(0, 0, &mut vec![false; self.0.len()], f)
    }
}
