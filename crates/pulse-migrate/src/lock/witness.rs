//! Made-up values that between them show every part of a locked shape.

use std::collections::BTreeSet;

use pulse_format::__codec::Leaf;
use pulse_format::{List, SaveId, Value};

use super::notes::KEYS;
use super::outline::{Kind, Outline};
use super::text::Entry;
use crate::graph::Key;

/// Names of variants that mark what stands in for an unseen part, and a leaf that its own type
/// might have refused. No Rust variant has them.
pub(super) const UNSEEN: &str = "(unseen)";
pub(super) const VALIDATED: &str = "(validated)";

/// How many values a shape may give before its classes and recursion are no longer followed.
const BUDGET: usize = 100_000;

/// Values that a type must take if it is to take all of `leaf`. The first is an ordinary one.
pub(super) fn extremes(leaf: Leaf) -> Vec<Value> {
    macro_rules! range {
        ($type:ty) => {
            vec![Value::Int(1), Value::Int(0), <$type>::MIN.into(), <$type>::MAX.into()]
        };
    }
    match leaf {
        Leaf::Unit => vec![Value::Unit],
        Leaf::Bool => vec![true.into(), false.into()],
        Leaf::U8 => range!(u8),
        Leaf::U16 => range!(u16),
        Leaf::U32 => range!(u32),
        Leaf::U64 => range!(u64),
        Leaf::U128 => range!(u128),
        Leaf::I8 => range!(i8),
        Leaf::I16 => range!(i16),
        Leaf::I32 => range!(i32),
        Leaf::I64 => range!(i64),
        Leaf::I128 => range!(i128),
        Leaf::F32 => vec![0.1f32.into()],
        Leaf::F64 => vec![0.1f64.into()],
        Leaf::Char => vec!['a'.into()],
        Leaf::String => vec!["text".into(), "".into()],
        Leaf::Bytes => vec![Value::Bytes(vec![0xff; 16]), Value::Bytes(Vec::new())],
        Leaf::Id => vec![SaveId::from_u128(u128::MAX).into()],
    }
}

pub(super) struct Witnesses<'a> {
    entries: &'a [Entry],
    /// Whether to keep to ordinary values, as a game's own function expects.
    ordinary: bool,
    /// The outlines around the one in hand, and those to which recursion has gone back.
    open: Vec<&'a Outline>,
    repeated: Vec<&'a Outline>,
    nested: BTreeSet<Key>,
    spent: usize,
}

impl<'a> Witnesses<'a> {
    /// The values, and the classes nested in them, whose shapes are taken from `entries`.
    pub(super) fn of(
        outline: &'a Outline,
        entries: &'a [Entry],
        ordinary: bool,
    ) -> (Vec<Value>, BTreeSet<Key>) {
        let (open, repeated, nested) = Default::default();
        let mut this = Self { entries, ordinary, open, repeated, nested, spent: 0 };
        (this.values(outline), this.nested)
    }

    /// Follows a reference, unless it has been followed on the way here.
    fn follow(&mut self, outline: &'a Outline, levels: usize) -> Vec<Value> {
        if self.spent > BUDGET || self.repeated.iter().any(|other| std::ptr::eq(*other, outline)) {
            return Vec::new();
        }
        self.repeated.push(outline);
        let below = self.open.split_off(self.open.len() - levels);
        let values = self.values(outline);
        self.open.extend(below);
        self.repeated.pop();
        values
    }

    /// Empty if every value would have to hold itself.
    fn values(&mut self, outline: &'a Outline) -> Vec<Value> {
        let marked = |mark: &str, value: Value| Value::Variant(mark.into(), value.into());
        self.open.push(outline);
        let parts = Vec::from_iter(outline.inside.iter().map(|(_, part)| self.values(part)));
        self.open.pop();
        let names = || outline.inside.iter().map(|(name, _)| name.as_str());
        let values = match &outline.kind {
            Kind::Leaf(leaf) | Kind::Validated(leaf) if self.ordinary => {
                extremes(*leaf)[..1].into()
            }
            Kind::Leaf(leaf) => extremes(*leaf),
            Kind::Validated(leaf) => {
                extremes(*leaf).into_iter().map(|x| marked(VALIDATED, x)).collect()
            }
            Kind::Unseen => vec![marked(UNSEEN, Value::Unit)],
            Kind::Option => {
                let present = parts.into_iter().flatten().map(|content| Some(content.into()));
                present.chain([None]).map(Value::Option).collect()
            }
            Kind::List => vec![Value::from(parts.concat()), Value::List(List::default())],
            Kind::Array(len) => {
                parts.into_iter().flatten().map(|x| Value::from(vec![x; *len])).collect()
            }
            Kind::Tuple => rows(&parts).map(Value::from).collect(),
            Kind::Struct => {
                rows(&parts).map(|row| Value::Struct(names().zip(row).collect())).collect()
            }
            Kind::Map => {
                let entries = rows(&parts).filter_map(|row| <[Value; 2]>::try_from(row).ok());
                vec![Value::Map(entries.map(|[key, value]| (key, value)).collect())]
            }
            Kind::Enum => (names().zip(parts))
                .flat_map(|(name, contents)| contents.into_iter().map(move |x| marked(name, x)))
                .collect(),
            Kind::Recursive(up) => {
                match self.open.len().checked_sub(*up).and_then(|at| self.open.get(at)) {
                    Some(outer) => self.follow(outer, *up),
                    None => Vec::new(),
                }
            }
            Kind::Class(key) => {
                self.nested.insert(key.clone());
                let shapes = self.entries.iter().filter(|entry| entry.key == *key);
                let values =
                    Vec::from_iter(shapes.flat_map(|entry| self.follow(&entry.outline, 0)));
                match values.is_empty() && !self.ordinary {
                    true => vec![marked(UNSEEN, Value::Unit)],
                    false => values,
                }
            }
        };
        self.spent += values.len();
        values
    }
}

/// One value from each column, in as many rows as it takes to use them all.
fn rows(columns: &[Vec<Value>]) -> impl Iterator<Item = Vec<Value>> {
    let complete = columns.iter().all(|column| !column.is_empty());
    let count = if complete { columns.iter().map(Vec::len).max().unwrap_or(1) } else { 0 };
    (0..count).map(|row| columns.iter().map(|column| column[row % column.len()].clone()).collect())
}

/// Removes the field at `path` from every item on the way, as a save that skips it would.
pub(super) fn skip(value: &mut Value, path: &[String]) {
    let [name, rest @ ..] = path else { return };
    match value {
        Value::Struct(fields) if rest.is_empty() => drop(fields.remove(name)),
        Value::Struct(fields) => {
            if let Some(field) = fields.get_mut(name) {
                skip(field, rest);
            }
        }
        Value::Variant(variant, content) if **variant == **name => skip(content, rest),
        Value::Option(Some(inner)) => skip(inner, path),
        Value::List(items) => {
            let position: Option<usize> = name.parse().ok();
            for (at, item) in items.iter_mut().enumerate() {
                match position {
                    Some(position) if position == at => skip(item, rest),
                    Some(_) => {}
                    None => skip(item, path),
                }
            }
        }
        Value::Map(entries) => {
            for (key, item) in entries {
                if name == KEYS { skip(key, rest) } else { skip(item, path) }
            }
        }
        _ => {}
    }
}
