//! Finds the lists that need not be read back beyond their first item.
//!
//! The encoder reads a value back on the game's thread, and for a tile map that takes several times
//! as long as to write it. A list may be cut short for that purpose if two things are certain:
//!
//! - Each of its items can be read. They are numbers, or are made of numbers by serde's derive.
//! - None of the game's code sees the list while it is read. All that is around it is read by
//!   serde's derive, or is one of a few types of the standard library. A `try_from` or a
//!   `deserialize_with` on the way might refuse the whole list and not the short one, or the reverse.
//!   Only a `Drop` gets to see the short list, once the reading is over.
//!
//! Both are learnt from the paths of types, by [probes](super::probe). Should a compiler spell those
//! in another way, no list is cut and the values are read back whole.

use foldhash::{HashMap, HashSet};

use super::plan::{Branch, Outline};
use super::probe::{Request, Sight, Turn, look};
use super::tracer::Form;
use crate::shape::{Leaf, Node, NodeId};
use crate::{Class, Shape, Value};

/// A type that needs more probes than this, as a recursive one does, is not searched to its end.
const MOST_PROBES: usize = 256;

/// The nodes of the lists that may be cut short, each with the size of an item in memory.
pub(super) fn lists_to_cut(class: Class, shape: &Shape) -> HashMap<NodeId, usize> {
    let mut search = Search {
        class,
        nodes: &shape.0,
        route: Vec::new(),
        probes_left: MOST_PROBES,
        lists: HashMap::default(),
        exposed: HashSet::default(),
    };
    search.find_lists(0, None);
    // All places of one Rust type share a node, so a list may also be at one where it is seen.
    search.lists.retain(|node, _| !search.exposed.contains(node));
    search.lists
}

struct Search<'a> {
    class: Class,
    nodes: &'a [Node],
    /// The way to the place in hand.
    route: Vec<Turn>,
    probes_left: usize,
    lists: HashMap<NodeId, usize>,
    /// The nodes that must stay whole, with all that is under them.
    exposed: HashSet<NodeId>,
}

impl Search<'_> {
    /// Looks for lists in the value at the end of the route. serde does not show the type inside an
    /// option, so its path is `given` there.
    fn find_lists(&mut self, node: NodeId, given: Option<&'static str>) {
        let nodes = self.nodes;
        let form = nodes.form(node);
        if matches!(form, Form::Leaf(_) | Form::Hole) {
            return;
        }
        let Some((sight, path)) = self.look(given) else { return self.expose(node) };
        let path = argument_of(BOX, path).filter(|it| *it == sight.types.value).unwrap_or(path);
        match (sight.request, form) {
            (Request::Newtype, _) if is_derived(&sight, path) => {
                self.turn(Turn::Inside, |search| search.find_lists(node, None));
            }
            (Request::Struct(_), Form::Struct) | (Request::Enum(_), Form::Enum)
                if is_derived(&sight, path) =>
            {
                for branch in branches(nodes, node) {
                    let turn = Turn::Name(branch.name.into());
                    self.turn(turn, |search| search.find_lists(branch.node, None));
                }
            }
            (Request::Option, Form::Option) if path.starts_with(OPTION) => {
                let Node::Option(inner) = nodes[node as usize] else { return };
                let given = argument_of(OPTION, path);
                self.turn(Turn::Inside, |search| search.find_lists(inner, given));
            }
            (Request::List, Form::List) if LISTS.iter().any(|list| path.starts_with(list)) => {
                let Node::List(item) = nodes[node as usize] else { return };
                self.turn(Turn::Item(Vec::new()), |search| search.find_in_items(node, item));
            }
            (Request::Tuple(len), Form::Tuple)
                if is_derived(&sight, path) || path.starts_with(['(', '[']) =>
            {
                let items = Vec::from_iter(branches(nodes, node).map(|branch| branch.node));
                if items.len() != len {
                    return self.expose(node);
                }
                for (position, item) in items.iter().enumerate() {
                    let turn = turn_after(nodes, &items[..position]);
                    self.turn(turn, |search| search.find_lists(*item, None));
                }
            }
            (Request::Map, Form::Map) if MAPS.iter().any(|map| path.starts_with(map)) => {
                let Node::Map(key, value) = nodes[node as usize] else { return };
                self.expose(key);
                let turn = Turn::Entry(sample(nodes, key, SAMPLE_DEPTH));
                self.turn(turn, |search| search.find_lists(value, None));
            }
            _ => self.expose(node),
        }
    }

    /// The route ends at the first item of `list`.
    fn find_in_items(&mut self, list: NodeId, item: NodeId) {
        match self.look(None) {
            // The memory of the items that are left out is counted by their size alone.
            Some((sight, _)) if !sight.types.owns_memory && self.always_reads(item, None, true) => {
                let size = self.lists.entry(list).or_default();
                *size = sight.types.size.max(*size);
            }
            _ => {
                self.exposed.insert(list);
                self.find_lists(item, None);
            }
        }
    }

    /// Whether the type at the end of the route reads whatever has been written at `node`. Reading
    /// also finds the nested classes, so there may be one only where `is_in_every_item`.
    fn always_reads(
        &mut self,
        node: NodeId,
        given: Option<&'static str>,
        is_in_every_item: bool,
    ) -> bool {
        let nodes = self.nodes;
        let form = nodes.form(node);
        if form == Form::Hole {
            return nodes[node as usize] == Node::Hole;
        }
        let Some((sight, path)) = self.look(given) else { return false };
        if is_primitive_of(path, nodes, node) {
            return true;
        }
        if !is_in_every_item && !sight.classes.is_empty() {
            return false;
        }
        let mut branches = branches(nodes, node);
        match (sight.request, form) {
            (Request::Option, Form::Option) if path.starts_with(OPTION) => branches.all(|inner| {
                let given = argument_of(OPTION, path);
                self.turn(Turn::Inside, |search| search.always_reads(inner.node, given, false))
            }),
            _ if !is_derived(&sight, path) => false,
            (Request::Newtype, _) => {
                self.turn(Turn::Inside, |search| search.always_reads(node, None, is_in_every_item))
            }
            (Request::Struct(known), Form::Struct) => {
                let fields = Vec::from_iter(branches);
                fields.iter().map(|field| field.name).eq(known.iter().copied())
                    && fields.iter().all(|field| {
                        self.turn(Turn::Name(field.name.into()), |search| {
                            search.always_reads(field.node, None, is_in_every_item)
                        })
                    })
            }
            (Request::Tuple(len), Form::Tuple) => {
                let items = Vec::from_iter(branches.map(|branch| branch.node));
                items.len() == len
                    && items.iter().enumerate().all(|(position, item)| {
                        self.turn(turn_after(nodes, &items[..position]), |search| {
                            search.always_reads(*item, None, is_in_every_item)
                        })
                    })
            }
            (Request::Enum(known), Form::Enum) => branches.all(|variant| {
                known.contains(&variant.name)
                    && self.turn(Turn::Name(variant.name.into()), |search| {
                        search.always_reads(variant.node, None, false)
                    })
            }),
            _ => false,
        }
    }

    /// What is expected at the end of the route, and the path of the type there.
    fn look(&mut self, given: Option<&'static str>) -> Option<(Sight, &'static str)> {
        self.probes_left = self.probes_left.checked_sub(1)?;
        let sight = look(self.class, &self.route)?;
        let path = given.or(sight.types.place)?;
        Some((sight, path))
    }

    fn turn<R>(&mut self, turn: Turn, work: impl FnOnce(&mut Self) -> R) -> R {
        self.route.push(turn);
        let result = work(self);
        self.route.pop();
        result
    }

    fn expose(&mut self, node: NodeId) {
        let nodes = self.nodes;
        let mut waiting = vec![node];
        let mut reached = HashSet::default();
        while let Some(node) = waiting.pop() {
            if reached.insert(node) {
                waiting.extend(branches(nodes, node).map(|branch| branch.node));
            }
        }
        self.exposed.extend(reached);
    }
}

const BOX: &str = "alloc::boxed::Box<";
const OPTION: &str = "core::option::Option<";

/// These only store their items. A set would call the game's `Hash` or `Ord` on them.
const LISTS: [&str; 3] =
    ["alloc::vec::Vec<", "alloc::collections::vec_deque::VecDeque<", "alloc::boxed::Box<["];

/// These only store their values.
const MAPS: [&str; 3] = [
    "std::collections::hash::map::HashMap<",
    "alloc::collections::btree::map::BTreeMap<",
    "hashbrown::map::HashMap<",
];

fn branches(nodes: &[Node], node: NodeId) -> impl Iterator<Item = Branch<'_>> {
    (0..).map_while(move |position| nodes.branch(node, position))
}

/// The turn to the item of a tuple that follows these.
fn turn_after(nodes: &[Node], items: &[NodeId]) -> Turn {
    Turn::Item(items.iter().map(|item| sample(nodes, *item, SAMPLE_DEPTH)).collect())
}

const SAMPLE_DEPTH: u32 = 3;

/// Some value for a node, by which a probe can get past a key or an item. If the type refuses it,
/// the probe finds nothing and the lists beyond stay whole.
fn sample(nodes: &[Node], node: NodeId, depth: u32) -> Value {
    let Some(depth) = depth.checked_sub(1) else { return Value::Unit };
    match &nodes[node as usize] {
        Node::Leaf(Leaf::Bool) => Value::Bool(false),
        Node::Leaf(Leaf::String) => "".into(),
        Node::Leaf(_) => Value::Int(0),
        Node::Option(_) => Value::Option(None),
        Node::List(_) => Value::List(std::iter::empty::<Value>().collect()),
        Node::Tuple(items) => {
            Value::List(items.iter().map(|item| sample(nodes, *item, depth)).collect())
        }
        Node::Struct(fields) => {
            let fields =
                fields.iter().map(|field| (&*field.name, sample(nodes, field.node, depth)));
            Value::Struct(fields.collect())
        }
        Node::Map(..) | Node::Enum(_) | Node::Hole | Node::Any => Value::Unit,
    }
}

fn argument_of(wrapper: &str, path: &'static str) -> Option<&'static str> {
    path.strip_prefix(wrapper)?.strip_suffix('>')
}

/// Whether the type with this path is read by the `Deserialize` that serde has derived for it.
///
/// With `from` or `try_from`, the visitor makes another type. With `remote`, it is defined in a plain
/// function, which the game's own `Deserialize` calls.
fn is_derived(sight: &Sight, path: &str) -> bool {
    let Some((_, implementation)) = sight.types.visitor.split_once("::_::<impl ") else {
        return false;
    };
    sight.types.value == path
        && implementation.starts_with("serde_core::de::Deserialize")
        && implementation.contains(">::deserialize::__Visitor")
}

/// Whether `path` spells the primitive that is stored at `node`, or an array or tuple of such.
fn is_primitive_of(path: &str, nodes: &[Node], node: NodeId) -> bool {
    match &nodes[node as usize] {
        Node::Leaf(Leaf::String | Leaf::Bytes | Leaf::Id) => false,
        Node::Leaf(leaf) => path == leaf.name(),
        Node::Tuple(items) => {
            let array = path.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
            if let Some((item_path, len)) = array.and_then(|it| it.rsplit_once("; ")) {
                return len.parse() == Ok(items.len())
                    && items.iter().all(|item| is_primitive_of(item_path, nodes, *item));
            }
            let tuple = path.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
            let Some(paths) = tuple.map(|it| it.split(", ")) else { return false };
            paths.clone().count() == items.len()
                && paths.zip(items).all(|(path, item)| is_primitive_of(path, nodes, *item))
        }
        _ => false,
    }
}
