//! Which fields take the room.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;

use pulse_format::__codec::{Label, Node, Opened, Stored};
use pulse_format::{Layout, SaveGame};

use crate::contents::{self, Owner};
use crate::json::{Json, object};
use crate::path;
use crate::terminal::{Terminal, bar, cell};
use crate::units;

/// Fields are told apart to this many steps. A recursive type would give no end of them.
const MAX_STEPS: usize = 8;
/// No more fields than this are told apart in one class. Self-describing data may have millions.
const MAX_FIELDS: usize = 4096;

/// One field, summed over all the payloads of a class and all the items of any list on its path.
pub(super) struct FieldSize {
    class: String,
    /// Such as `map.tiles[].height`.
    path: String,
    count: usize,
    /// Before compression, and with the fields inside it.
    pub(super) bytes: u64,
    class_bytes: u64,
}

/// The fields of some payloads, the largest first. What cannot be read is left out, with a warning.
pub(super) fn sizes(
    game: &SaveGame,
    is_wanted: impl Fn(Owner<'_>, &Layout) -> bool,
    terminal: &Terminal,
) -> Vec<FieldSize> {
    let values = contents::values(game).map(|(key, payload)| (Owner::Value(key), payload));
    let cells = game.objects().columns().iter().flat_map(|column| column.iter());
    let owned = |(row, payload)| Some((Owner::Object(game.objects().at(row)?.id()), payload));
    let payloads = values.chain(cells.filter_map(owned));

    let mut classes = BTreeMap::<_, (Tally<'_>, usize)>::new();
    let mut first_problem = None;
    for (owner, payload) in payloads {
        let layout = payload.layout();
        if !is_wanted(owner, layout) {
            continue;
        }
        match contents::open(owner, payload, game.limits()) {
            Ok(value) => {
                let class = classes.entry((layout.class(), layout.version()));
                let (tally, room) = class.or_insert_with(|| (Tally::default(), MAX_FIELDS));
                tally.bytes += payload.bytes().len() as u64;
                tally.add_insides(value, MAX_STEPS, room);
            }
            Err(error) => first_problem = first_problem.or(Some(error.message)),
        }
    }
    if let Some(problem) = first_problem {
        terminal.warn(format_args!("the sizes of fields leave out what cannot be read: {problem}"));
    }

    let mut sizes = Vec::new();
    for ((class, version), (tally, _)) in &classes {
        tally.list("", &mut |path, field| {
            sizes.push(FieldSize {
                class: format!("{class} v{version}"),
                path: path::joined(path).to_owned(),
                count: field.count,
                bytes: field.bytes,
                class_bytes: tally.bytes,
            });
        });
    }
    sizes.sort_by_key(|size| Reverse(size.bytes));
    sizes
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step<'a> {
    Name(&'a str),
    /// One place of a tuple.
    Position(usize),
    /// Every item of a list, or every value of a map.
    Each,
}

#[derive(Default)]
struct Tally<'a> {
    count: usize,
    bytes: u64,
    inner: BTreeMap<Step<'a>, Tally<'a>>,
}

impl<'a> Tally<'a> {
    /// `room` is how many more fields may be told apart.
    fn add_insides(&mut self, value: Stored<'a>, steps_left: usize, room: &mut usize) {
        let Some(inner_steps) = steps_left.checked_sub(1) else { return };
        let children = match value.open() {
            Opened::Some(inner) => return self.add_insides(inner, steps_left, room),
            Opened::Variant(name, content) => {
                return self.add(Step::Name(name), content, inner_steps, room);
            }
            Opened::List(children) | Opened::Map(children) | Opened::Struct(children) => children,
            _ => return,
        };
        let is_tuple = children.is_tuple();
        for (label, child) in children {
            let is_leaf = matches!(child.node(), Node::Leaf(_));
            let step = match label {
                Label::Field(name) => Step::Name(name),
                // This is how `flatten` stores fields.
                Label::Key(key) if child.is_self_describing() => {
                    key.as_text().map_or(Step::Each, Step::Name)
                }
                Label::Item(_) if is_tuple && is_leaf => continue,
                Label::Item(index) if is_tuple => Step::Position(index),
                // The rest have the same type, and so have no fields either.
                _ if is_leaf => return,
                _ => Step::Each,
            };
            self.add(step, child, inner_steps, room);
        }
    }

    fn add(&mut self, step: Step<'a>, value: Stored<'a>, steps_left: usize, room: &mut usize) {
        if *room == 0 && !self.inner.contains_key(&step) {
            return;
        }
        let tally = self.inner.entry(step).or_insert_with(|| {
            *room -= 1;
            Self::default()
        });
        // The items together are the list, which has its own row.
        if step != Step::Each {
            tally.count += 1;
            tally.bytes += value.bytes().len() as u64;
        }
        tally.add_insides(value, steps_left, room);
    }

    fn list(&self, path: &str, found: &mut impl FnMut(&str, &Self)) {
        for (step, tally) in &self.inner {
            let path = match step {
                Step::Name(name) => format!("{path}.{name}"),
                Step::Position(index) => format!("{path}[{index}]"),
                Step::Each => format!("{path}[]"),
            };
            if tally.bytes > 0 {
                found(&path, tally);
            }
            tally.list(&path, found);
        }
    }
}

pub(super) fn json(sizes: &[FieldSize]) -> Json {
    Json::list(sizes.iter().map(|size| {
        object! {
            "class": size.class.as_str(),
            "path": size.path.as_str(),
            "count": size.count,
            "bytes": size.bytes,
        }
    }))
}

pub(super) fn print(sizes: &[FieldSize], terminal: &mut Terminal) -> io::Result<()> {
    let Some(largest) = sizes.first() else { return terminal.line([cell("No fields")]) };
    let rows = sizes.iter().map(|size| {
        let share = size.bytes as f64 * 100.0 / size.class_bytes.max(1) as f64;
        [
            cell(&size.class),
            cell(&size.path),
            cell(size.count).right(),
            cell(units::size(size.bytes)).right(),
            cell(format!("{share:.0}%")).right(),
            bar(size.bytes, largest.bytes),
        ]
    });
    terminal.table("  ", ["class", "field", "count", "size", "of class", ""], rows.collect())
}
