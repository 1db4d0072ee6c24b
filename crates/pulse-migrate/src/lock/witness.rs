//! Made-up values that between them show every part of a locked shape.

use std::collections::{BTreeMap, BTreeSet};

use pulse_format::__codec::Leaf;
use pulse_format::{SaveId, Value};

use super::notes::{KEYS, Note};
use super::outline::{Kind, Outline};
use super::text::Entry;
use crate::graph::Key;

/// Names of variants that mark what stands in for an unseen part, and a leaf that its own type
/// might have refused. No Rust variant has them.
pub(super) const UNSEEN: &str = "(unseen)";
pub(super) const VALIDATED: &str = "(validated)";

/// How many values a shape may give before its classes and recursion are no longer followed.
const BUDGET: usize = 100_000;
/// How deep in a value classes and recursion are no longer followed. Each class has an entry of its
/// own, so a chain of them has no other bound than the stack.
const MAX_FOLLOWED_DEPTH: usize = 128;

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

/// The entries of a lock or of today, by their keys.
pub(super) struct Shapes<'a> {
    by_key: BTreeMap<&'a Key, Vec<&'a Entry>>,
    max_values: u64,
}

impl<'a> Shapes<'a> {
    pub(super) fn new(entries: &'a [Entry], max_values: u64) -> Self {
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        for entry in entries {
            by_key.entry(&entry.key).or_default().push(entry);
        }
        Self { by_key, max_values }
    }
}

/// Checking a shape takes more made-up values than the limit, which this holds.
#[derive(Debug, thiserror::Error)]
#[error(
    "checking this shape takes more than the limit of {0} made-up values. If a type is really that \
     large, raise the limit with `SchemaLock::with_max_values`"
)]
pub(super) struct TooManyValues(pub(super) u64);

type Made<T> = Result<T, TooManyValues>;

/// The made-up values of one entry.
pub(super) struct Witnesses {
    pub(super) values: Vec<Value>,
    /// The classes that are nested in them.
    pub(super) nested: BTreeSet<Key>,
    /// What they have taken of the limit on values.
    pub(super) cost: u64,
}

impl Witnesses {
    /// Values with all their fields. `ordinary` keeps to those that a game's own function expects.
    pub(super) fn of(entry: &Entry, shapes: &Shapes<'_>, ordinary: bool) -> Made<Self> {
        let mut maker = Maker {
            shapes,
            ordinary,
            open: Vec::new(),
            repeated: Vec::new(),
            nested: BTreeSet::new(),
            depth: 0,
            spent: 0,
            meter: Meter { cost: 0, limit: shapes.max_values },
        };
        let values = maker.values(&entry.outline)?;
        Ok(Self { values, nested: maker.nested, cost: maker.meter.cost })
    }

    /// Like [`of`](Self::of), and also each value without each field that saves may lack.
    pub(super) fn with_skips(entry: &Entry, shapes: &Shapes<'_>, ordinary: bool) -> Made<Self> {
        let mut witnesses = Self::of(entry, shapes, ordinary)?;
        let mut meter = Meter { cost: witnesses.cost, limit: shapes.max_values };
        let whole = witnesses.values.len();
        for note in &entry.notes {
            let Note::Skips(path) = note else { continue };
            for at in 0..whole {
                let mut value = meter.copy(&witnesses.values[at])?;
                skip(&mut value, path);
                if value != witnesses.values[at] {
                    witnesses.values.push(value);
                }
            }
        }
        Ok(Self { cost: meter.cost, ..witnesses })
    }
}

/// Counts values before they are made. A short line, such as an array of arrays of arrays, can
/// stand for more of them than fit in memory.
struct Meter {
    cost: u64,
    limit: u64,
}

impl Meter {
    fn charge(&mut self, values: u64) -> Made<()> {
        self.cost = self.cost.saturating_add(values);
        if self.cost > self.limit { Err(TooManyValues(self.limit)) } else { Ok(()) }
    }

    fn copy(&mut self, value: &Value) -> Made<Value> {
        self.charge(size(value))?;
        Ok(value.clone())
    }

    /// One value from each column, in as many rows as it takes to use them all.
    fn rows(&mut self, columns: &[Vec<Value>]) -> Made<Vec<Vec<Value>>> {
        let complete = columns.iter().all(|column| !column.is_empty());
        let count = if complete { columns.iter().map(Vec::len).max().unwrap_or(1) } else { 0 };
        let row =
            |row| columns.iter().map(|column| self.copy(&column[row % column.len()])).collect();
        (0..count).map(row).collect()
    }
}

/// How many values `value` counts as: itself, those inside it, and the room that names take.
fn size(value: &Value) -> u64 {
    1 + match value {
        Value::Option(Some(inner)) => size(inner),
        Value::Variant(name, content) => name_size(name) + size(content),
        Value::List(items) => items.iter().map(size).sum(),
        Value::Map(entries) => entries.iter().map(|(key, item)| size(key) + size(item)).sum(),
        Value::Struct(fields) => fields.iter().map(|(name, it)| name_size(name) + size(it)).sum(),
        _ => 0,
    }
}

fn name_size(name: &str) -> u64 {
    (name.len() / size_of::<Value>()) as u64
}

struct Maker<'a> {
    shapes: &'a Shapes<'a>,
    /// Whether to keep to ordinary values, as a game's own function expects.
    ordinary: bool,
    /// The outlines around the one in hand, and those to which recursion has gone back.
    open: Vec<&'a Outline>,
    repeated: Vec<&'a Outline>,
    nested: BTreeSet<Key>,
    depth: usize,
    /// What has been given of the [`BUDGET`].
    spent: usize,
    meter: Meter,
}

impl<'a> Maker<'a> {
    /// Follows a reference, unless it has been followed on the way here.
    fn follow(&mut self, outline: &'a Outline, levels: usize) -> Made<Vec<Value>> {
        self.meter.charge(1)?;
        let is_repeated = self.repeated.iter().any(|other| std::ptr::eq(*other, outline));
        if self.spent > BUDGET || self.depth > MAX_FOLLOWED_DEPTH || is_repeated {
            return Ok(Vec::new());
        }
        self.repeated.push(outline);
        let below = self.open.split_off(self.open.len() - levels);
        let values = self.values(outline);
        self.open.extend(below);
        self.repeated.pop();
        values
    }

    /// Empty if every value would have to hold itself.
    fn values(&mut self, outline: &'a Outline) -> Made<Vec<Value>> {
        self.depth += 1;
        self.open.push(outline);
        let mut parts = Vec::new();
        for (_, part) in &outline.inside {
            parts.push(self.values(part)?);
        }
        self.open.pop();
        let values = match &outline.kind {
            Kind::Recursive(up) => {
                match self.open.len().checked_sub(*up).and_then(|at| self.open.get(at)) {
                    Some(outer) => self.follow(outer, *up)?,
                    None => Vec::new(),
                }
            }
            Kind::Class(key) => self.values_of_class(key)?,
            _ => self.assemble(outline, parts)?,
        };
        self.depth -= 1;
        self.spent += values.len();
        self.meter.charge(1 + values.len() as u64)?;
        Ok(values)
    }

    fn values_of_class(&mut self, key: &Key) -> Made<Vec<Value>> {
        self.nested.insert(key.clone());
        let mut values = Vec::new();
        for entry in self.shapes.by_key.get(key).into_iter().flatten() {
            values.extend(self.follow(&entry.outline, 0)?);
        }
        if values.is_empty() && !self.ordinary {
            values.push(marked(UNSEEN, Value::Unit));
        }
        Ok(values)
    }

    /// The values of an outline that refers to no other, from those of its parts.
    fn assemble(&mut self, outline: &Outline, parts: Vec<Vec<Value>>) -> Made<Vec<Value>> {
        let names = || outline.inside.iter().map(|(name, _)| name.as_str());
        Ok(match &outline.kind {
            Kind::Leaf(leaf) | Kind::Validated(leaf) if self.ordinary => {
                extremes(*leaf)[..1].into()
            }
            Kind::Leaf(leaf) => extremes(*leaf),
            Kind::Validated(leaf) => {
                extremes(*leaf).into_iter().map(|x| marked(VALIDATED, x)).collect()
            }
            Kind::Option => {
                let present = parts.into_iter().flatten().map(|content| Some(content.into()));
                present.chain([None]).map(Value::Option).collect()
            }
            Kind::List => {
                vec![Value::List(parts.into_iter().flatten().collect()), Value::List(Vec::new())]
            }
            Kind::Array(len) => {
                // Even an array of what has no values takes room once it is written as Rust.
                let items_size = parts.iter().flatten().map(size).sum::<u64>().max(1);
                self.meter.charge(items_size.saturating_mul(*len as u64))?;
                parts.into_iter().flatten().map(|x| Value::List(vec![x; *len])).collect()
            }
            Kind::Tuple => self.meter.rows(&parts)?.into_iter().map(Value::List).collect(),
            Kind::Struct => {
                let rows = self.meter.rows(&parts)?;
                self.meter.charge(names().map(name_size).sum::<u64>() * rows.len() as u64)?;
                rows.into_iter().map(|row| Value::Struct(names().zip(row).collect())).collect()
            }
            Kind::Map => {
                let rows = self.meter.rows(&parts)?.into_iter();
                let entries = rows.filter_map(|row| <[Value; 2]>::try_from(row).ok());
                vec![Value::Map(entries.map(|[key, value]| (key, value)).collect())]
            }
            Kind::Enum => {
                let mut values = Vec::new();
                for (name, contents) in names().zip(parts) {
                    self.meter.charge(name_size(name) * contents.len() as u64)?;
                    values.extend(contents.into_iter().map(|content| marked(name, content)));
                }
                values
            }
            Kind::Unseen | Kind::Recursive(_) | Kind::Class(_) => vec![marked(UNSEEN, Value::Unit)],
        })
    }
}

fn marked(mark: &str, value: Value) -> Value {
    Value::Variant(mark.into(), value.into())
}

/// Removes the field at `path` from every item on the way, as a save that skips it would.
fn skip(value: &mut Value, path: &[String]) {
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
