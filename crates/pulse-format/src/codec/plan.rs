//! A short way to write and read the many values that follow a shape exactly.
//!
//! The usual writer and reader look each node up, count the depth, and are ready to grow the shape,
//! to convert a value and to explain an error. A plan is the shape unfolded into a tree whose depth
//! has been checked once, so each of serde's calls is only compared with one [`Step`]. The
//! [writer](super::planned_write) and the [reader](super::planned_read) that follow a plan explain
//! nothing. At the first [`Surprise`] they give up, and the value is taken again in the usual way.

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{de, ser};

use super::depth::{Depth, Spot};
use super::tracer::Form;
use crate::memory::Shortage;
use crate::shape::{Leaf, Node, NodeId};

/// A list with fewer items is done before a plan for them would have been made.
pub(super) const MIN_PLANNED_LEN: usize = 32;

/// A node is unfolded once for each way that leads to it, so a small shape can make a huge tree.
const MOST_STEPS: usize = 1024;

/// What a plan is made from: a stored shape, or one that is being traced.
pub(super) trait Outline {
    /// A self-describing place counts as a hole, since no plan leads through it.
    fn form(&self, node: NodeId) -> Form;

    /// The field, item or variant at a position in a node.
    fn branch(&self, node: NodeId, position: usize) -> Option<Branch<'_>>;
}

/// The way from a node to one inside it.
pub(super) struct Branch<'a> {
    pub(super) node: NodeId,
    /// The name of a field or a variant, and otherwise empty.
    pub(super) name: &'a str,
    /// The index of a variant, and otherwise the position.
    pub(super) index: usize,
}

impl Outline for [Node] {
    fn form(&self, node: NodeId) -> Form {
        match self[node as usize] {
            Node::Leaf(leaf) => Form::Leaf(leaf),
            Node::Option(_) => Form::Option,
            Node::List(_) => Form::List,
            Node::Map(..) => Form::Map,
            Node::Tuple(_) => Form::Tuple,
            Node::Struct(_) => Form::Struct,
            Node::Enum(_) => Form::Enum,
            Node::Hole | Node::Any => Form::Hole,
        }
    }

    fn branch(&self, node: NodeId, position: usize) -> Option<Branch<'_>> {
        let unnamed = |node: &NodeId| Branch { node: *node, name: "", index: position };
        match &self[node as usize] {
            Node::Option(inner) | Node::List(inner) => [*inner].get(position).map(unnamed),
            Node::Map(key, value) => [*key, *value].get(position).map(unnamed),
            Node::Tuple(items) => items.get(position).map(unnamed),
            Node::Struct(fields) => {
                let field = fields.get(position)?;
                Some(Branch { node: field.node, name: &field.name, index: position })
            }
            Node::Enum(variants) => {
                let variant = variants.get(position)?;
                let index = variant.index as usize;
                Some(Branch { node: variant.node, name: &variant.name, index })
            }
            Node::Leaf(_) | Node::Hole | Node::Any => None,
        }
    }
}

/// What is expected at one place in a value. No value gets past a step that is a hole.
pub(super) struct Step {
    pub(super) form: Form,
    /// If it is a tuple of `f32`s, their number.
    pub(super) floats: usize,
    /// The name of the field or the variant that it is.
    pub(super) name: Box<str>,
    /// The address of the text that `name` was copied from. serde passes the same `&'static str` for
    /// each value, so comparing addresses spares comparing the text.
    name_address: usize,
    /// The variants of an enum stand at their indices, with a hole for each that the shape lacks.
    pub(super) inside: Box<[Step]>,
    /// The address of the type's list of fields that was last found equal to those inside. It is
    /// atomic because an encoder has to be `Sync`.
    equal_fields: AtomicUsize,
}

impl Step {
    fn new(form: Form, name: &str, inside: Vec<Self>) -> Self {
        let is_float = |item: &Self| item.form == Form::Leaf(Leaf::F32);
        let holds_floats = form == Form::Tuple && inside.iter().all(is_float);
        Self {
            form,
            floats: if holds_floats { inside.len() } else { 0 },
            name: name.into(),
            name_address: name.as_ptr().addr(),
            inside: inside.into(),
            equal_fields: AtomicUsize::new(0),
        }
    }

    /// The steps inside this one, if it has this form and this many of them.
    #[inline(always)]
    pub(super) fn open(&self, form: Form, len: usize) -> Result<&[Self], Surprise> {
        expect(self.form == form && self.inside.len() == len)?;
        Ok(&self.inside)
    }

    /// Whether it has this name. It must be part of a writer's plan, whose names are `'static`, so that
    /// no other text can have come to lie at the same address.
    #[inline(always)]
    pub(super) fn is_named(&self, name: &'static str) -> bool {
        let is_same_text =
            self.name_address == name.as_ptr().addr() && self.name.len() == name.len();
        is_same_text || self.compare_name(name)
    }

    #[cold]
    fn compare_name(&self, name: &str) -> bool {
        *self.name == *name
    }

    /// Whether the steps inside have these names. There must be as many of each.
    #[inline(always)]
    pub(super) fn has_fields(&self, known: &'static [&'static str]) -> bool {
        self.equal_fields.load(Ordering::Relaxed) == known.as_ptr().addr()
            || self.compare_fields(known)
    }

    #[cold]
    fn compare_fields(&self, known: &'static [&'static str]) -> bool {
        let are_equal = self.inside.iter().zip(known).all(|(step, name)| *step.name == **name);
        if are_equal {
            self.equal_fields.store(known.as_ptr().addr(), Ordering::Relaxed);
        }
        are_equal
    }
}

/// Unfolds an outline into steps.
struct Planner<'a, O: ?Sized> {
    outline: &'a O,
    steps_left: usize,
    /// The nodes on the way to the one in hand.
    outer_nodes: Vec<NodeId>,
}

impl<O: Outline + ?Sized> Planner<'_, O> {
    /// Gives `None` once there are too many steps.
    fn unfold(&mut self, node: NodeId, name: &str, depth: Depth) -> Option<Step> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let outline = self.outline;
        let form = outline.form(node);
        let depth = match form {
            Form::Hole | Form::Leaf(_) => return Some(Step::new(form, name, Vec::new())),
            Form::Option => depth.enter_option(),
            _ => depth.enter(),
        };
        // A value that is too deep, or lies inside one of its own type, is left to the usual way.
        let Some(depth) = depth.ok().filter(|_| !self.outer_nodes.contains(&node)) else {
            return Some(Step::new(Form::Hole, name, Vec::new()));
        };
        self.outer_nodes.push(node);
        let mut inside = Vec::new();
        for branch in (0..).map_while(|position| outline.branch(node, position)) {
            while inside.len() < branch.index {
                self.steps_left = self.steps_left.checked_sub(1)?;
                inside.push(Step::new(Form::Hole, "", Vec::new()));
            }
            inside.push(self.unfold(branch.node, branch.name, depth)?);
        }
        self.outer_nodes.pop();
        Some(Step::new(form, name, inside))
    }
}

/// The steps for the values at one place, and a count of how well they have served.
pub(super) struct Plan {
    pub(super) root: Step,
    /// It rises with each value that follows the plan, and falls with each that does not. At 0 the
    /// plan is dropped, since each surprise means that a value is handled twice.
    credit: usize,
}

impl Plan {
    /// A surprise wastes about as much work as the plan saves on this many values.
    const COST_OF_A_SURPRISE: usize = 4;

    /// The first values are the likeliest to show something new, and must not end the plan.
    const FIRST_CREDIT: usize = 8 * Self::COST_OF_A_SURPRISE;

    /// The plan for any number of values at a spot, unless it would be too large or of no use.
    pub(super) fn new(outline: &(impl Outline + ?Sized), spot: Spot) -> Option<Self> {
        Self::for_items(outline, spot, usize::MAX)
    }

    /// The same for `len` values. Making it takes time in proportion to their number at most.
    pub(super) fn for_items(
        outline: &(impl Outline + ?Sized),
        spot: Spot,
        len: usize,
    ) -> Option<Self> {
        let steps_left = len.saturating_mul(4).min(MOST_STEPS);
        let mut planner = Planner { outline, steps_left, outer_nodes: Vec::new() };
        let root = planner.unfold(spot.node(), "", spot.depth())?;
        (root.form != Form::Hole).then_some(Self { root, credit: Self::FIRST_CREDIT })
    }

    /// Runs `work` on the steps. It fails if there was a surprise, even one that the game's type has
    /// swallowed.
    #[inline(always)]
    pub(super) fn follow<T>(
        &mut self,
        work: impl FnOnce(&Step) -> Result<T, Surprise>,
    ) -> Result<T, Surprise> {
        let surprises_before = SURPRISES.get();
        let mut result = work(&self.root);
        if SURPRISES.get() == surprises_before {
            self.credit = self.credit.wrapping_add(1);
        } else {
            self.credit = self.credit.saturating_sub(Self::COST_OF_A_SURPRISE);
            result = Err(Surprise(()));
        }
        result
    }

    /// Whether so many values have been surprises that the plan costs more than it saves.
    #[inline]
    pub(super) fn is_spent(&self) -> bool {
        self.credit == 0
    }
}

thread_local! {
    /// How many surprises this thread has made. A type's `Serialize` or `Deserialize` may swallow an
    /// error and go on, so its result alone does not show that a value has followed the plan.
    static SURPRISES: Cell<usize> = const { Cell::new(0) };
}

/// Anything that a plan does not foresee, including every error.
#[derive(Debug, thiserror::Error)]
#[error("the value does not follow the plan")]
pub(super) struct Surprise(());

impl Surprise {
    #[cold]
    #[inline(never)]
    pub(super) fn new() -> Self {
        SURPRISES.set(SURPRISES.get().wrapping_add(1));
        Self(())
    }
}

#[inline(always)]
pub(super) fn expect(is_as_planned: bool) -> Result<(), Surprise> {
    if is_as_planned { Ok(()) } else { Err(Surprise::new()) }
}

impl From<Shortage> for Surprise {
    #[inline]
    fn from(_: Shortage) -> Self {
        Self::new()
    }
}

impl From<crate::DataError> for Surprise {
    #[cold]
    fn from(_: crate::DataError) -> Self {
        Self::new()
    }
}

impl de::Error for Surprise {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::new()
    }
}

impl ser::Error for Surprise {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::new()
    }
}
