//! Notes the shape of values as they are written, and checks later values against it.

mod loosen;

use std::any::TypeId;

use foldhash::{HashMap, HashSet};

use self::loosen::Culprit;
use super::plan::{Branch, Outline};
use crate::shape::{Field, Leaf, MAX_NAME_LEN, MAX_NODES, Node, NodeId, Variant};
use crate::{DataError, DataErrorKind, Shape};

/// A place for a child that no value has reached yet.
const UNSEEN: NodeId = NodeId::MAX;

/// Stands for the node of a place that is self-describing.
pub(super) const ANY: NodeId = UNSEEN - 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Hole,
    Leaf(Leaf),
    Option,
    List,
    Map,
    Tuple,
    Struct,
    Enum,
}

#[derive(Clone, Copy)]
struct Child {
    node: NodeId,
    /// The variant's index in an enum; unused elsewhere.
    index: u32,
    name: &'static str,
}

const NO_CHILD: Child = Child { node: UNSEEN, index: 0, name: "" };

#[derive(Clone)]
struct Traced {
    form: Form,
    /// If it is known to be a tuple of `f32`s, their number.
    floats: u8,
    children: Vec<Child>,
    /// The innermost Rust type that serde has shown for it.
    rust_type: Option<TypeId>,
}

impl Traced {
    fn hole(rust_type: Option<TypeId>) -> Self {
        Self { form: Form::Hole, floats: 0, children: Vec::new(), rust_type }
    }
}

/// A shape that is still growing. It has one node per Rust type, so a recursive type is a cycle.
#[derive(Clone)]
pub(super) struct Tracer {
    /// The node of the whole value: 0 or [`ANY`].
    pub(super) root: NodeId,
    nodes: Vec<Traced>,
    by_type: HashMap<TypeId, NodeId>,
    /// The types inside newtype structs, which share the node of their wrapper.
    wrapped: HashSet<TypeId>,
    /// Something was learnt since the last [`Tracer::shape`].
    pub(super) grew: bool,
    /// A value did not follow the shape of those before it.
    pub(super) conflicted: bool,
    culprit: Option<Culprit>,
    /// A place has become self-describing, so the values before that have to be rewritten.
    pub(super) loosened: bool,
}

impl Tracer {
    pub(super) fn new(root: TypeId) -> Self {
        Self {
            nodes: vec![Traced::hole(Some(root))],
            by_type: [(root, 0)].into_iter().collect(),
            wrapped: HashSet::default(),
            grew: false,
            conflicted: false,
            root: 0,
            culprit: None,
            loosened: false,
        }
    }

    pub(super) fn has_seen(&self, type_id: TypeId) -> bool {
        self.by_type.contains_key(&type_id) || self.wrapped.contains(&type_id)
    }

    /// Whether a `u64` was written for a type that is neither a plain number nor among `known`.
    pub(super) fn has_disguised_number(&self, known: &[TypeId]) -> bool {
        let plain = [
            TypeId::of::<u64>(),
            TypeId::of::<&u64>(),
            TypeId::of::<usize>(),
            TypeId::of::<&usize>(),
        ];
        let numbers = self.nodes.iter().filter(|node| node.form == Form::Leaf(Leaf::U64));
        let mut types = numbers.map(|node| node.rust_type);
        types.any(|it| it.is_none_or(|it| !plain.contains(&it) && !known.contains(&it)))
    }

    pub(super) fn types(&self) -> impl Iterator<Item = TypeId> {
        self.by_type.keys().chain(&self.wrapped).copied()
    }

    /// Notes that the value at a node is a `T` in a newtype struct.
    #[inline(always)]
    pub(super) fn unwrap<T: ?Sized>(&mut self, node: NodeId) {
        if self.nodes[node as usize].form == Form::Hole {
            self.wrapped.insert(typeid::of::<T>());
            self.nodes[node as usize].rust_type = Some(typeid::of::<T>());
        }
    }

    #[inline(always)]
    pub(super) fn holds_floats(&self, node: NodeId, len: usize) -> bool {
        usize::from(self.nodes[node as usize].floats) == len
    }

    pub(super) fn note_floats(&mut self, node: NodeId, len: usize) {
        self.nodes[node as usize].floats = len as u8;
    }

    /// Returns an error that unwinds the serializer. The sink sees the flag and discards it.
    #[cold]
    pub(super) fn conflict(&mut self) -> DataError {
        self.conflicted = true;
        DataError::new(DataErrorKind::Unwritable, "the type has no fixed shape")
    }

    /// Checks that a node has this form and number of children, or fills it in if it is a hole.
    #[inline(always)]
    pub(super) fn expect(&mut self, node: NodeId, form: Form, len: usize) -> Result<(), DataError> {
        let traced = &self.nodes[node as usize];
        let fixed_len = matches!(form, Form::Tuple | Form::Struct);
        if traced.form == form && (!fixed_len || traced.children.len() == len) {
            return Ok(());
        }
        self.fill(node, form, len)
    }

    #[cold]
    fn fill(&mut self, node: NodeId, form: Form, len: usize) -> Result<(), DataError> {
        if self.nodes[node as usize].form != Form::Hole || len > MAX_NODES {
            return Err(self.conflict());
        }
        let traced = &mut self.nodes[node as usize];
        traced.form = form;
        traced.children = vec![NO_CHILD; len];
        self.grew = true;
        Ok(())
    }

    /// The node at one place in `parent`, if it has one. `name` is empty but in a struct.
    #[inline(always)]
    pub(super) fn known_child(&self, parent: NodeId, place: usize, name: &str) -> Option<NodeId> {
        let child = self.nodes[parent as usize].children.get(place)?;
        (child.node < ANY && same(child.name, name)).then_some(child.node)
    }

    /// The node that will be added next.
    pub(super) fn next_node(&self) -> NodeId {
        self.nodes.len() as NodeId
    }

    /// The node for a value of this type at one place in `parent`, which is added if need be.
    pub(super) fn add_child(
        &mut self,
        parent: NodeId,
        place: usize,
        name: &'static str,
        type_id: TypeId,
    ) -> Result<NodeId, DataError> {
        match self.nodes[parent as usize].children.get(place) {
            Some(child) if child.node == UNSEEN => {}
            Some(child) if child.name == name => return Ok(child.node),
            _ => return Err(self.conflict()),
        }
        let node = self.node_for(Some(type_id))?;
        self.nodes[parent as usize].children[place] = Child { node, index: 0, name };
        Ok(node)
    }

    /// The node for a variant's content. Only a newtype variant's content has a type of its own.
    #[inline(always)]
    pub(super) fn variant(
        &mut self,
        node: NodeId,
        index: u32,
        name: &'static str,
        content: fn() -> Option<TypeId>,
    ) -> Result<NodeId, DataError> {
        let Traced { form, children, .. } = &self.nodes[node as usize];
        // With every earlier variant met, it is at its index. With few met, it is often the last.
        match children.get(index as usize).or(children.last()) {
            Some(it) if *form == Form::Enum && it.index == index && same(it.name, name) => {
                Ok(it.node)
            }
            _ => self.find_variant(node, index, name, content),
        }
    }

    #[cold]
    #[inline(never)]
    fn find_variant(
        &mut self,
        node: NodeId,
        index: u32,
        name: &'static str,
        content: fn() -> Option<TypeId>,
    ) -> Result<NodeId, DataError> {
        self.expect(node, Form::Enum, 0)?;
        let variants = &self.nodes[node as usize].children;
        match variants.binary_search_by_key(&index, |variant| variant.index) {
            Ok(place) if same(variants[place].name, name) => Ok(variants[place].node),
            Ok(_) => Err(self.conflict()),
            Err(place) => {
                let child = Child { node: self.node_for(content())?, index, name };
                self.nodes[node as usize].children.insert(place, child);
                Ok(child.node)
            }
        }
    }

    #[cold]
    fn node_for(&mut self, type_id: Option<TypeId>) -> Result<NodeId, DataError> {
        self.grew = true;
        if let Some(node) = type_id.and_then(|type_id| self.by_type.get(&type_id)) {
            return Ok(*node);
        }
        // Two nodes are kept back, which all unseen and all self-describing places share.
        if self.nodes.len() + 2 >= MAX_NODES {
            return Err(self.conflict());
        }
        let node = self.nodes.len() as NodeId;
        self.nodes.push(Traced::hole(type_id));
        self.by_type.extend(type_id.map(|type_id| (type_id, node)));
        Ok(node)
    }

    /// The shape so far, numbered breadth first so that it does not depend on the order in which
    /// values came. `None` if it has names that a stored shape may not.
    pub(super) fn shape(&self) -> Option<Shape> {
        self.shape_and_order().map(|(shape, _)| shape)
    }

    /// The shape, and for each of its nodes the number that it has here.
    pub(super) fn shape_and_order(&self) -> Option<(Shape, Vec<NodeId>)> {
        let mut order = vec![self.root];
        let mut numbers: HashMap<NodeId, NodeId> = [(self.root, 0)].into_iter().collect();
        let mut nodes = Vec::new();
        while let Some(&next) = order.get(nodes.len()) {
            let Some(Traced { form, children, .. }) = self.nodes.get(next as usize) else {
                nodes.push(if next == ANY { Node::Any } else { Node::Hole });
                continue;
            };
            let mut number = |child: &Child| {
                *numbers.entry(child.node).or_insert_with(|| {
                    order.push(child.node);
                    order.len() as NodeId - 1
                })
            };
            let mut names = HashSet::default();
            let storable = |c: &Child| c.name.len() <= MAX_NAME_LEN && names.insert(c.name);
            if matches!(form, Form::Struct | Form::Enum) && !children.iter().all(storable) {
                return None;
            }
            let all = children.iter();
            nodes.push(match form {
                Form::Hole => Node::Hole,
                Form::Leaf(leaf) => Node::Leaf(*leaf),
                Form::Option => Node::Option(number(&children[0])),
                Form::List => Node::List(number(&children[0])),
                Form::Map => Node::Map(number(&children[0]), number(&children[1])),
                Form::Tuple => Node::Tuple(all.map(number).collect()),
                Form::Struct => Node::Struct(
                    all.map(|c| Field { name: c.name.into(), node: number(c) }).collect(),
                ),
                Form::Enum => Node::Enum(
                    all.map(|c| Variant { index: c.index, name: c.name.into(), node: number(c) })
                        .collect(),
                ),
            });
        }
        Some((Shape(nodes.into()), order))
    }
}

impl Outline for Tracer {
    fn form(&self, node: NodeId) -> Form {
        self.nodes.get(node as usize).map_or(Form::Hole, |traced| traced.form)
    }

    fn branch(&self, node: NodeId, position: usize) -> Option<Branch<'_>> {
        let traced = self.nodes.get(node as usize)?;
        let child = traced.children.get(position)?;
        let index = if traced.form == Form::Enum { child.index as usize } else { position };
        Some(Branch { node: child.node, name: child.name, index })
    }
}

/// Derived code passes the same string every time, so the address nearly always decides.
#[inline(always)]
fn same(a: &str, b: &str) -> bool {
    std::ptr::eq(a, b) || a == b
}
