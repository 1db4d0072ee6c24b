//! Whether a type takes a made-up value, with every reason why not.

use std::collections::BTreeMap;

use pulse_format::__codec::{DataErrorExt, Request, leaf_takes};
use pulse_format::{Limits, Value};

use super::witness::{UNSEEN, VALIDATED};
use crate::change::join;
use crate::graph::{Graph, Key};
use crate::trace::{PlaceId, Trace};

/// For each path that does not fit: why, and the nested class in which it lies.
pub(super) type Misfits = BTreeMap<String, (String, Option<Key>)>;

pub(super) struct Fit<'a> {
    pub(super) graph: &'a Graph,
    pub(super) trace: &'a Trace,
    /// The classes in the values.
    pub(super) listed: &'a [Key],
    /// Whether the values are ones that a type's own checks must pass.
    pub(super) exact: bool,
    pub(super) misfits: &'a mut Misfits,
}

impl Fit<'_> {
    pub(super) fn check(&mut self, value: &Value) {
        self.walk(value, 0, "", None, 0);
    }

    fn walk(&mut self, value: &Value, id: PlaceId, path: &str, within: Option<&Key>, depth: u32) {
        let place = &self.trace[id];
        let nested = place.classes.get(usize::from(depth == 0)..).unwrap_or_default();
        let class = nested.last().map(|class| self.graph.current(&(*class).into()));
        let within = class.as_ref().or(within);
        let mut refuse = |path: &str, why: String| {
            self.misfits.entry(path.to_owned()).or_insert((why, within.cloned()));
        };
        for class in nested {
            // The entry of the stored class is checked on its own.
            if let Some(stored) = self.graph.stored_as(self.listed, *class) {
                if self.graph.way(&stored, &(*class).into()).is_none() {
                    refuse(path, format!("no migration leads from {stored} to {class}"));
                }
                return;
            }
        }
        // The entry does not say which version a wrapper hid, and each is checked on its own.
        if place.wrapped.is_some_and(|it| !self.graph.versions_leading_to(&it.into()).is_empty()) {
            return;
        }
        let is_wrapper = matches!(place.request, Some(Request::Option | Request::Newtype));
        let (value, exact) = match value {
            Value::Variant(mark, _) if **mark == *UNSEEN => return,
            Value::Variant(mark, leaf) if **mark == *VALIDATED && !is_wrapper => (&**leaf, false),
            value => (value, self.exact),
        };
        let complaint = || self.trace.offer(id, value, &Limits::default())?.err();
        let has_shape = match (place.request, value) {
            _ if depth > 1024 => false,
            (Some(Request::Option | Request::Newtype), _)
            | (Some(Request::List), Value::List(_))
            | (Some(Request::Map), Value::Map(_)) => true,
            (Some(Request::Tuple(len)), Value::List(items)) => items.len() == len,
            (Some(Request::Enum(_)), Value::Variant(name, _)) => place.position(name).is_some(),
            (Some(Request::Struct(_)), Value::Struct(fields)) => {
                let given =
                    Vec::from_iter(fields.iter().filter_map(|(name, _)| place.position(name)));
                for (at, name) in place.fields() {
                    let optional = self.trace[place.inside[at]].request == Some(Request::Option);
                    let required =
                        place.required.contains(&name) || !(place.required_known || optional);
                    match given.iter().filter(|given| place.primary[**given] == at).count() {
                        0 if required => refuse(
                            &join(path, name),
                            "the type requires this field, but saves lack it".into(),
                        ),
                        2.. => refuse(
                            &join(path, name),
                            "saves have this field under two of its names".into(),
                        ),
                        _ => {}
                    }
                }
                true
            }
            (Some(Request::Leaf(leaf)), _) if !exact && leaf_takes(leaf, value) => return,
            _ => false,
        };
        if !has_shape {
            return complaint().into_iter().for_each(|error| {
                let inner = error.path();
                refuse(
                    &if inner.is_empty() { path.to_owned() } else { join(path, &inner) },
                    error.reason().into(),
                );
            });
        }
        let parts = self.trace.parts(id, value);
        for (_, name, _) in parts.iter().filter(|(inner, ..)| inner.is_none()) {
            refuse(&join(path, name), "saves have this field, but the type does not".into());
        }
        for (at, (inner, name, part)) in parts.into_iter().enumerate() {
            let path = match place.request {
                Some(Request::List | Request::Map) => format!("{path}[]"),
                Some(Request::Tuple(_)) => join(path, &at.to_string()),
                _ if is_wrapper => path.to_owned(),
                _ => join(path, name),
            };
            if let Some(inner) = inner {
                self.walk(part, inner, &path, within, depth + 1);
            }
        }
    }
}
