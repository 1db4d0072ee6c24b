//! The shape of a class as the lock holds it: a tree in which order does not count.

use std::collections::BTreeSet;

use pulse_format::__codec::{Field, Leaf, Node, Request, Variant};
use pulse_format::{Class, Limits};

use super::notes::KEYS;
use super::witness::extremes;
use crate::change::join;
use crate::graph::Key;
use crate::trace::{PlaceId, Trace};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Outline {
    pub(super) kind: Kind,
    /// Fields and variants by name, a tuple's items by position, a map's key and value, or the one
    /// nameless content of an option, list or array.
    pub(super) inside: Vec<(String, Outline)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Leaf(Leaf),
    /// A leaf whose type refuses some values.
    Validated(Leaf),
    Option,
    List,
    /// A tuple whose items are all alike.
    Array(usize),
    Map,
    Tuple,
    Struct,
    Enum,
    /// A nested class, which has an entry of its own.
    Class(Key),
    /// The same as what holds it this many levels up.
    Recursive(usize),
    Unseen,
}

impl From<Kind> for Outline {
    fn from(kind: Kind) -> Self {
        Self { kind, inside: Vec::new() }
    }
}

/// What tracing found out about a class.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) nested: Vec<Class>,
    /// The paths that could not be seen, and whether a sample reaches each.
    pub(super) unseen: Vec<(String, bool)>,
}

impl Outline {
    pub(super) fn of(trace: &Trace) -> (Self, Findings) {
        let mut drawing = Drawing { trace, open: Vec::new(), findings: Findings::default() };
        (drawing.draw(0, "", true), drawing.findings)
    }

    /// The words for it, which take in the content of an option, list or array. Also gives the
    /// outline whose parts follow on lines of their own.
    pub(super) fn words(&self) -> (String, &Self) {
        let word = self.kind.to_string();
        match (&self.kind, &self.inside[..]) {
            (Kind::Option | Kind::List | Kind::Array(_), [(_, content)]) => {
                let (words, last) = content.words();
                (format!("{word} {words}"), last)
            }
            _ => (word, self),
        }
    }

    /// The lines that `self` has and `new` lacks, and the reverse.
    pub(super) fn difference(&self, new: &Self) -> Vec<String> {
        let [old, new] = [self, new].map(|outline| {
            let mut lines = BTreeSet::new();
            outline.flatten("", &mut lines);
            lines
        });
        let lost = old.difference(&new).map(|line| format!("- {line}"));
        lost.chain(new.difference(&old).map(|line| format!("+ {line}"))).collect()
    }

    pub(super) fn flatten(&self, path: &str, lines: &mut BTreeSet<String>) {
        let (words, last) = self.words();
        lines.insert(if path.is_empty() { words } else { format!("{path}: {words}") });
        for (name, part) in &last.inside {
            part.flatten(&join(path, name), lines);
        }
    }

    /// Makes the field at `path` an option, so that a type of this shape reads saves that lack it.
    pub(super) fn make_optional(&mut self, path: &[String]) {
        let [name, rest @ ..] = path else {
            if self.kind != Kind::Option {
                let content = std::mem::replace(self, Kind::Option.into());
                self.inside.push((String::new(), content));
            }
            return;
        };
        for (label, part) in &mut self.inside {
            match (&self.kind, label.as_str()) {
                (Kind::Option | Kind::List, _) => part.make_optional(path),
                (Kind::Map, "value") if name != KEYS => part.make_optional(path),
                (Kind::Map, "key") if name == KEYS => part.make_optional(rest),
                (Kind::Array(_), _) => part.make_optional(rest),
                (Kind::Struct | Kind::Enum | Kind::Tuple, _) if label == name => {
                    part.make_optional(rest);
                }
                _ => {}
            }
        }
    }

    /// Appends it as the nodes of a stored shape, and returns its own.
    pub(super) fn to_nodes(&self, nodes: &mut Vec<Node>) -> u32 {
        let parts =
            Vec::from_iter(self.inside.iter().map(|(name, x)| (name.as_str(), x.to_nodes(nodes))));
        let all = parts.iter().copied();
        nodes.push(match (&self.kind, &parts[..]) {
            (Kind::Leaf(leaf) | Kind::Validated(leaf), _) => Node::Leaf(*leaf),
            (Kind::Option, [(_, content)]) => Node::Option(*content),
            (Kind::List, [(_, item)]) => Node::List(*item),
            (Kind::Array(len), [(_, item)]) => Node::Tuple(vec![*item; *len].into()),
            (Kind::Map, [(_, key), (_, value)]) => Node::Map(*key, *value),
            (Kind::Tuple, _) => Node::Tuple(all.map(|(_, node)| node).collect()),
            (Kind::Struct, _) => {
                Node::Struct(all.map(|(name, node)| Field { name: name.into(), node }).collect())
            }
            (Kind::Enum, _) => Node::Enum(
                all.map(|(name, node)| Variant { index: 0, name: name.into(), node }).collect(),
            ),
            _ => Node::Hole,
        });
        nodes.len() as u32 - 1
    }
}

struct Drawing<'a> {
    trace: &'a Trace,
    /// For each level around the place in hand, its first inner place, which stands for its type.
    open: Vec<Option<PlaceId>>,
    findings: Findings,
}

impl Drawing<'_> {
    fn draw(&mut self, id: PlaceId, path: &str, is_root: bool) -> Outline {
        let place = &self.trace[id];
        if let Some(class) = place.classes.get(usize::from(is_root)) {
            self.findings.nested.push(*class);
            return Kind::Class((*class).into()).into();
        }
        let first = place.inside.first().copied();
        if let Some(up) = self.open.iter().rev().position(|open| first.is_some() && *open == first)
        {
            return Kind::Recursive(up + 1).into();
        }
        let numbered = || place.inside.iter().enumerate().map(|(at, id)| (at.to_string(), *id));
        let named = |(at, name): (usize, &str)| (name.to_owned(), place.inside[at]);
        let content = || vec![(String::new(), place.inside[0])];
        let (kind, mut parts) = match place.request {
            None | Some(Request::Any | Request::Identifier) => {
                self.findings.unseen.push((path.to_owned(), place.sampled));
                return Kind::Unseen.into();
            }
            Some(Request::Leaf(leaf)) => return self.leaf(id, leaf, path).into(),
            Some(Request::Newtype) => return self.draw(place.inside[0], path, false),
            Some(Request::Option) => (Kind::Option, content()),
            Some(Request::List) => (Kind::List, content()),
            Some(Request::Map) => (
                Kind::Map,
                vec![("key".into(), place.inside[0]), ("value".into(), place.inside[1])],
            ),
            Some(Request::Tuple(_)) => (Kind::Tuple, numbered().collect()),
            Some(Request::Struct(_)) => (Kind::Struct, place.fields().map(named).collect()),
            Some(Request::Enum(names)) => {
                (Kind::Enum, names.iter().copied().enumerate().map(named).collect())
            }
        };
        if matches!(kind, Kind::Struct | Kind::Enum) {
            parts.sort();
        }
        self.open.push(first);
        let mut inside = Vec::from_iter(parts.into_iter().map(|(name, id)| {
            let path = match kind {
                Kind::Option => path.to_owned(),
                Kind::List => format!("{path}[]"),
                _ => join(path, &name),
            };
            (name, self.draw(id, &path, false))
        }));
        self.open.pop();
        if kind == Kind::Tuple && inside.len() > 1 && inside.iter().all(|(_, x)| *x == inside[0].1)
        {
            let kind = Kind::Array(inside.len());
            return Outline { kind, inside: vec![(String::new(), inside.swap_remove(0).1)] };
        }
        Outline { kind, inside }
    }

    fn leaf(&mut self, id: PlaceId, leaf: Leaf, path: &str) -> Kind {
        let taken = |value| matches!(self.trace.offer(id, value, &Limits::default()), Some(Ok(())));
        if extremes(leaf).iter().all(taken) {
            return Kind::Leaf(leaf);
        }
        let place = &self.trace[id];
        if place.blank.is_none() || place.sampled {
            self.findings.unseen.push((path.to_owned(), place.sampled));
        }
        Kind::Validated(leaf)
    }
}
