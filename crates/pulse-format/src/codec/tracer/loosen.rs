//! Gives up on a fixed shape for one place, so that the rest of a class can keep its own.

use std::any::TypeId;

use super::{ANY, Form, Tracer, UNSEEN};
use crate::error::Step;
use crate::shape::NodeId;

/// A field, item, key or variant: its parent's node, and its position there.
pub(in crate::codec) type Place = (NodeId, usize);

/// What must become self-describing for a conflict to go away.
#[derive(Clone, Copy)]
pub(super) enum Culprit {
    /// The values of this node's type vary in shape, wherever they are.
    Type(NodeId),
    /// Values of several types come to this place, as under `flatten`.
    Place(Place),
}

impl Tracer {
    /// Is called for each value that an error passes on its way out, from the innermost on.
    #[cold]
    pub(in crate::codec) fn blame(&mut self, (parent, position): Place, type_id: TypeId) {
        let child = self.nodes[parent as usize].children.get(position);
        let Some(child) = child.filter(|child| self.conflicted && child.node < ANY) else { return };
        if self.by_type.get(&type_id) != Some(&child.node) {
            // The value was held against another type's shape, so what is inside it is blameless.
            self.culprit = Some(Culprit::Place((parent, position)));
        } else if self.culprit.is_none() {
            self.culprit = Some(Culprit::Type(child.node));
        }
    }

    /// [`blame`](Self::blame) for the content of a newtype variant.
    #[cold]
    pub(in crate::codec) fn blame_variant(&mut self, node: NodeId, index: u32, type_id: TypeId) {
        let variants = &self.nodes[node as usize].children;
        if let Some(position) = variants.iter().position(|variant| variant.index == index) {
            self.blame((node, position), type_id);
        }
    }

    /// Whether there is a conflict that can be resolved with no change to a node before `first`.
    pub(in crate::codec) fn has_conflict_from(&self, first: NodeId) -> bool {
        let is_late = |(Culprit::Type(node) | Culprit::Place((node, _)))| node >= first;
        self.conflicted && self.culprit.is_some_and(is_late)
    }

    /// Makes the culprit of the last conflict self-describing. With none, that is the whole class.
    pub(in crate::codec) fn resolve_conflict(&mut self) {
        self.conflicted = false;
        match self.culprit.take() {
            None | Some(Culprit::Type(0)) => self.loosen(None),
            Some(Culprit::Place(place)) => self.loosen(Some(place)),
            Some(Culprit::Type(node)) => {
                let children = self.nodes.iter_mut().flat_map(|traced| &mut traced.children);
                let uses = children.map(|child| &mut child.node).chain(self.by_type.values_mut());
                for used in uses.filter(|used| **used == node) {
                    *used = ANY;
                }
                self.grew = true;
                self.loosened = true;
            }
        }
    }

    /// Makes one place self-describing, or else the whole class.
    pub(in crate::codec) fn loosen(&mut self, place: Option<Place>) {
        match place {
            Some((parent, position)) => self.nodes[parent as usize].children[position].node = ANY,
            None => self.root = ANY,
        }
        self.grew = true;
        self.loosened = true;
    }

    /// The places on the way to where an error arose, outermost first, as far as it has a shape.
    pub(in crate::codec) fn places_along<'a>(
        &self,
        path: impl Iterator<Item = &'a Step>,
    ) -> Vec<Place> {
        let mut places = Vec::new();
        let mut path = path.peekable();
        let mut node = self.root;
        while let Some(traced) = self.nodes.get(node as usize) {
            let position = match (traced.form, path.peek()) {
                (_, None) => None,
                (Form::Option | Form::List, _) => Some(0),
                // A path does not tell a key from its value. If it was the key, the map is next.
                (Form::Map, _) => Some(1),
                (_, Some(Step::Index(index))) => Some(*index),
                (_, Some(Step::Name(name))) => {
                    traced.children.iter().position(|child| child.name == name)
                }
            };
            let Some(position) = position else { break };
            let child = traced.children.get(position).filter(|child| child.node != UNSEEN);
            // An option takes no step of the path, so one that holds itself would never end.
            let Some(child) = child.filter(|_| !places.contains(&(node, position))) else { break };
            places.push((node, position));
            if traced.form != Form::Option {
                path.next();
            }
            node = child.node;
        }
        places
    }
}
