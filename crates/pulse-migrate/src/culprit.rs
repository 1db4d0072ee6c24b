//! Finds the class in which a field lies that does not load.

use std::sync::Arc;

use pulse_format::__codec::{DataErrorExt, Excerpt, Node, PathStep, Request};
use pulse_format::{Class, DataError, DataErrorKind};

use crate::old_type::OldType;
use crate::trace::{PlaceId, Trace};

/// The innermost class on the path of an error.
pub(crate) struct Culprit {
    pub(crate) class: Class,
    /// Its shape in the record.
    pub(crate) stored: OldType,
    /// Whether the path ends where serde hides what is inside, which may be another class.
    pub(crate) may_hide_another: bool,
}

impl Culprit {
    /// `error` came from reading bytes of this `form` as the traced type.
    pub(crate) fn of(error: &DataError, class: Class, trace: Arc<Trace>, form: &Excerpt) -> Self {
        let (nodes, root) = form.nodes();
        let mut walk = Walk { trace, id: 0, nodes, node: Some(root), found: (class, Some(root)) };
        walk.unwrap();
        let is_about_a_field =
            matches!(error.kind(), DataErrorKind::MissingField | DataErrorKind::UnknownField);
        let steps = error.steps();
        let mut steps = steps.iter().peekable();
        while let Some(step) = steps.next() {
            if walk.enter(step).is_none() {
                break;
            }
            // If the field is missing, or has none of its class's form, then it is the holder that
            // has changed.
            if steps.peek().is_none() && (is_about_a_field || !walk.has_same_form()) {
                break;
            }
            walk.unwrap();
        }
        let (class, root) = walk.found;
        let stored =
            root.map_or_else(OldType::unknown, |root| OldType { nodes: nodes.into(), root });
        Self { class, stored, may_hide_another: walk.trace.hides_at(walk.id) }
    }
}

/// Goes through today's type and the stored shape side by side.
struct Walk<'a> {
    trace: Arc<Trace>,
    id: PlaceId,
    nodes: &'a [Node],
    /// `None` where the stored shape has no such place.
    node: Option<u32>,
    found: (Class, Option<u32>),
}

impl<'a> Walk<'a> {
    fn stored(&self) -> Option<&'a Node> {
        Some(&self.nodes[self.node? as usize])
    }

    /// Notes the classes here, and passes through options and newtypes, which a path leaves out.
    fn unwrap(&mut self) {
        // Bounded, since a type can be an option of itself.
        for _ in 0..16 {
            let place = &self.trace[self.id];
            if let Some(class) = place.classes.last() {
                self.found = (*class, self.node);
            }
            match (place.request, self.stored()) {
                (Some(Request::Option), Some(Node::Option(inner))) => self.node = Some(*inner),
                (Some(Request::Option | Request::Newtype), _) => {}
                _ => return,
            }
            self.id = place.inside[0];
        }
    }

    /// Whether the record has a value here that is a struct if today's is one.
    fn has_same_form(&self) -> bool {
        match (self.trace[self.id].request, self.stored()) {
            (_, None) => false,
            (Some(Request::Struct(_)), Some(node)) => matches!(node, Node::Struct(_) | Node::Any),
            _ => true,
        }
    }

    fn enter(&mut self, step: &PathStep) -> Option<()> {
        self.node = match (step, self.stored()) {
            (_, Some(Node::Any)) => self.node,
            (PathStep::Name(name), Some(Node::Struct(fields))) => {
                fields.iter().find(|field| *field.name == **name).map(|field| field.node)
            }
            (PathStep::Name(name), Some(Node::Enum(variants))) => {
                variants.iter().find(|variant| *variant.name == **name).map(|variant| variant.node)
            }
            (PathStep::Index(_), Some(Node::List(item) | Node::Map(_, item))) => Some(*item),
            (PathStep::Index(at), Some(Node::Tuple(items))) => items.get(*at).copied(),
            _ => None,
        };
        let place = &self.trace[self.id];
        self.id = match (step, place.request?) {
            (PathStep::Name(name), _) if place.flattens => {
                self.trace = self.trace.beyond(self.id, None, name)?;
                0
            }
            (PathStep::Name(name), _) => place.inside[place.position(name)?],
            (PathStep::Index(at), Request::Tuple(_)) => *place.inside.get(*at)?,
            (PathStep::Index(_), Request::List | Request::Map) => *place.inside.last()?,
            (PathStep::Index(_), _) => return None,
        };
        Some(())
    }
}
