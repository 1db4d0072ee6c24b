//! Writes a stored shape as Rust, for an error to offer as the old type of a migration.
//!
//! The names come from a file, which may come from a stranger. None goes into the code as it is:
//! it is made into an identifier, and stands in full only as an escaped string.

use std::fmt::Write as _;

use pulse_format::__codec::{Leaf, Node};

/// The most fields or variants of one type, and the most types, that a message lists.
const MAX_MEMBERS: usize = 64;
const MAX_TYPES: usize = 16;
/// How deeply options, lists, maps and tuples are spelt out in one field.
const MAX_DEPTH: u32 = 4;

/// Stands for a type that the shape does not show.
const UNKNOWN: &str = "() /* its type then */";

const KEYWORDS: &str = "Self abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

/// The shape that a class had.
pub(crate) struct OldType {
    pub(crate) nodes: Vec<Node>,
    pub(crate) root: u32,
}

impl OldType {
    pub(crate) fn unknown() -> Self {
        Self { nodes: vec![Node::Hole], root: 0 }
    }

    /// The definition of a type called `name`, followed by those of the types in it. Attributes for
    /// the first may be put in front.
    pub(crate) fn to_rust(&self, name: &str) -> String {
        let root = Named { node: self.root, name: name.to_owned(), is_key: false };
        let mut writer = Writer { nodes: &self.nodes, types: vec![root], current: 0 };
        let mut code = writer.definition();
        for next in 1.. {
            let Some(named) = writer.types.get(next) else { break };
            let for_keys = if named.is_key { ", PartialEq, Eq, Hash" } else { "" };
            writer.current = next;
            let definition = writer.definition();
            let _ = write!(
                code,
                "\n\n    #[derive(Serialize, Deserialize{for_keys})]\n    {definition}"
            );
        }
        code
    }
}

/// A struct or enum that gets a definition.
struct Named {
    node: u32,
    name: String,
    /// Whether it is in the key of a map, and so has to be hashed.
    is_key: bool,
}

/// Where a type is written.
#[derive(Clone, Copy)]
struct Spot<'a> {
    /// The field or variant that has it.
    member: &'a str,
    depth: u32,
    is_key: bool,
    /// Whether a list or map lies between it and the type in hand.
    is_on_heap: bool,
}

struct Writer<'a> {
    nodes: &'a [Node],
    types: Vec<Named>,
    /// The one whose definition is being written.
    current: usize,
}

impl Writer<'_> {
    fn definition(&mut self) -> String {
        let node = self.types[self.current].node;
        let name = self.types[self.current].name.clone();
        let lines = |members: Vec<String>| {
            String::from_iter(members.iter().map(|member| format!("        {member},\n")))
        };
        match &self.nodes[node as usize] {
            Node::Struct(_) => format!("struct {name} {{\n{}    }}", lines(self.fields(node))),
            Node::Enum(variants) => {
                let mut used = Vec::new();
                let variants = variants.iter().take(MAX_MEMBERS).map(|variant| {
                    let label = label(&variant.name, true, &mut used);
                    format!("{label}{}", self.content(variant.node, &variant.name))
                });
                format!("enum {name} {{\n{}    }}", lines(variants.collect()))
            }
            Node::Any | Node::Hole => format!("struct {name} {{ /* as it was then */ }}"),
            _ => format!("struct {name}{};", self.content(node, "")),
        }
    }

    fn fields(&mut self, node: u32) -> Vec<String> {
        let Node::Struct(fields) = &self.nodes[node as usize] else { return Vec::new() };
        let mut used = Vec::new();
        let fields = fields.iter().take(MAX_MEMBERS).map(|field| {
            let label = label(&field.name, false, &mut used);
            format!("{label}: {}", self.rust_type(field.node, self.spot(&field.name)))
        });
        fields.collect()
    }

    /// What follows the name of a variant or of a tuple struct.
    fn content(&mut self, node: u32, member: &str) -> String {
        let spot = self.spot(member);
        match &self.nodes[node as usize] {
            Node::Leaf(Leaf::Unit) => String::new(),
            Node::Struct(_) => format!(" {{ {} }}", self.fields(node).join(", ")),
            Node::Tuple(items) if (2..=12).contains(&items.len()) => self.tuple(items, spot),
            _ => format!("({})", self.rust_type(node, spot)),
        }
    }

    fn spot<'a>(&self, member: &'a str) -> Spot<'a> {
        Spot { member, depth: 0, is_key: self.types[self.current].is_key, is_on_heap: false }
    }

    fn tuple(&mut self, items: &[u32], spot: Spot<'_>) -> String {
        let types = Vec::from_iter(items.iter().map(|item| self.rust_type(*item, spot)));
        format!("({}{})", types.join(", "), if items.len() == 1 { "," } else { "" })
    }

    fn rust_type(&mut self, node: u32, spot: Spot<'_>) -> String {
        let inner = Spot { depth: spot.depth + 1, ..spot };
        let on_heap = Spot { is_on_heap: true, ..inner };
        match &self.nodes[node as usize] {
            Node::Leaf(Leaf::F32 | Leaf::F64) | Node::Map(..) if spot.is_key => UNKNOWN.into(),
            Node::Leaf(Leaf::String) => "String".into(),
            Node::Leaf(Leaf::Bytes) => "Vec<u8> /* or its type then, which wrote bytes */".into(),
            Node::Leaf(Leaf::Id) => "SaveId".into(),
            Node::Leaf(leaf) => leaf.name().into(),
            Node::Struct(_) | Node::Enum(_) => self.reference(node, spot),
            _ if spot.depth >= MAX_DEPTH => UNKNOWN.into(),
            Node::Option(item) => format!("Option<{}>", self.rust_type(*item, inner)),
            Node::List(item) => format!("Vec<{}>", self.rust_type(*item, on_heap)),
            Node::Map(key, value) => {
                let key = self.rust_type(*key, Spot { is_key: true, ..on_heap });
                format!("std::collections::HashMap<{key}, {}>", self.rust_type(*value, on_heap))
            }
            Node::Tuple(items) if items.len() > 2 && items.iter().all(|it| *it == items[0]) => {
                // serde has no arrays of more than 32 items, but a list reads them too.
                match (self.rust_type(items[0], inner), items.len()) {
                    (item, len @ ..=32) => format!("[{item}; {len}]"),
                    (item, _) => format!("Vec<{item}>"),
                }
            }
            // A shape can share its nodes, so tuples in tuples could fill any amount of memory.
            Node::Tuple(items) if items.len() <= if spot.depth == 0 { 12 } else { 4 } => {
                self.tuple(items, inner)
            }
            _ => UNKNOWN.into(),
        }
    }

    /// The name of a struct or enum, which is given a definition if it has none yet.
    fn reference(&mut self, node: u32, spot: Spot<'_>) -> String {
        let is_it = |named: &Named| named.node == node && named.is_key == spot.is_key;
        if let Some(known) = self.types.iter().position(is_it) {
            let name = self.types[known].name.clone();
            // Only a reference back to an earlier type can make a type hold itself.
            let is_loop = known <= self.current && !spot.is_on_heap;
            return if is_loop { format!("Box<{name}>") } else { name };
        }
        if self.types.len() >= MAX_TYPES {
            return UNKNOWN.into();
        }
        let mut used = Vec::from_iter(self.types.iter().map(|named| named.name.clone()));
        let name = format!(
            "{}{}",
            self.types[0].name,
            identifier(spot.member, true).trim_end_matches('_')
        );
        let name = unique(name, &mut used);
        self.types.push(Named { node, name: name.clone(), is_key: spot.is_key });
        name
    }
}

/// A field's or variant's identifier, after the attribute that gives its stored name if need be.
fn label(stored: &str, is_variant: bool, used: &mut Vec<String>) -> String {
    let name = unique(identifier(stored, is_variant), used);
    if name == stored { name } else { format!("#[serde(rename = {stored:?})] {name}") }
}

fn identifier(stored: &str, is_capitalised: bool) -> String {
    let words = stored.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let mut name = if is_capitalised {
        String::from_iter(words.iter().map(|it| it[..1].to_uppercase() + &it[1..]))
    } else {
        words.join("_").to_lowercase()
    };
    name.truncate(64);
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        name.insert_str(0, if is_capitalised { "Unnamed" } else { "field" });
    }
    if KEYWORDS.split(' ').any(|keyword| keyword == name) {
        name.push('_');
    }
    name
}

fn unique(stem: String, used: &mut Vec<String>) -> String {
    let mut name = stem.clone();
    for number in 2.. {
        if !used.contains(&name) {
            break;
        }
        name = format!("{stem}{number}");
    }
    used.push(name.clone());
    name
}
