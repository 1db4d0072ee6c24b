//! Migrations that are written as data: drop, then rename all at once, then set.

use pulse_format::{ClassName, Fields, Value};

use crate::Migration;
use crate::migration::Body;
use crate::passage::Passage;
use crate::renames::Renames;

/// The edits of a rule in the settings. A path passes through options, and through every item of a
/// list or map on its way. Dropping or renaming a field that a record lacks does nothing.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The paths to remove.
    pub drops: Vec<String>,
    /// Old and new paths.
    pub renames: Vec<(String, String)>,
    /// Paths, and values as a text file gives them.
    pub sets: Vec<(String, Value)>,
}

impl Rule {
    /// The migration that applies it.
    pub fn between(mut self, from: (ClassName, u32), to: (ClassName, u32)) -> Migration {
        // Inner fields are taken before the structs that hold them.
        self.renames.sort_by_key(|(old, _)| std::cmp::Reverse(depth(old)));
        self.sets.sort_by_key(|(path, _)| depth(path));
        Migration::between(from, to, Body::Rule(self))
    }

    /// `passage` takes the path of a field after this rule, the next name, and if that is the last.
    pub(crate) fn prepare(
        &self,
        passage: &dyn Fn(&str, &str, bool) -> Passage,
        max_depth: u32,
    ) -> Edits {
        let own_renames = Renames::new([(0, self)]);
        let path = |text: &str, is_old: bool| {
            let names = Vec::from_iter(text.split('.'));
            let steps = names.iter().enumerate().map(|(at, name)| {
                let holder = names[..at].join(".");
                let holder = if is_old { own_renames.follow(&holder, 0..1) } else { holder };
                ((*name).to_owned(), passage(&holder, name, at + 1 == names.len()))
            });
            Path { text: text.to_owned(), steps: steps.collect() }
        };
        let renames = self.renames.iter().map(|(old, new)| (path(old, true), path(new, false)));
        Edits {
            max_depth,
            drops: self.drops.iter().map(|old| path(old, true)).collect(),
            renames: renames.collect(),
            sets: self.sets.iter().map(|(new, value)| (path(new, false), value.clone())).collect(),
        }
    }
}

/// A rule as it applies on the way to one type.
#[derive(Default)]
pub(crate) struct Edits {
    drops: Vec<Path>,
    renames: Vec<(Path, Path)>,
    sets: Vec<(Path, Value)>,
    max_depth: u32,
}

struct Path {
    text: String,
    steps: Vec<PathStep>,
}

/// A name, and the passage that leads to it.
type PathStep = (String, Passage);

/// Which of the structs on a path to make where a record lacks them.
#[derive(Clone, Copy, PartialEq)]
enum Create {
    Nothing,
    Required,
    All,
}

impl Edits {
    pub(crate) fn apply(&self, value: &mut Value) -> Result<(), String> {
        let old_paths = self.drops.iter().chain(self.renames.iter().map(|(old, _)| old));
        for path in old_paths.chain(self.sets.iter().map(|(path, _)| path)) {
            let mut found = Found::default();
            // Only a map that the type does not show can be unclear.
            if path.steps.iter().any(|(_, passage)| !passage.ends_in_names) {
                find(value, &path.steps, 0, Create::Nothing, &mut found);
            }
            if found.is_unclear {
                return Err(format!(
                    "`{}` could mean a key of a map or a field of its items, and the type does not \
                     show which; write a migration",
                    path.text
                ));
            }
        }
        for path in &self.drops {
            take(value, path);
        }
        let mut moved =
            Vec::from_iter(self.renames.iter().map(|(old, new)| (old, new, take(value, old))));
        moved.retain(|(.., taken)| taken.iter().any(Option::is_some));
        moved.sort_by_key(|(_, new, _)| new.steps.len());
        for (old, new, taken) in &moved {
            // A chain of rules could otherwise nest a value until dropping it overflows the stack.
            let is_too_deep = |field| has_structs_below(field, self.max_depth);
            if new.steps.len() > old.steps.len() && taken.iter().flatten().any(is_too_deep) {
                return Err(format!(
                    "`{}` is nested over the limit of {} levels; raise `Limits::with_max_depth`",
                    old.text, self.max_depth
                ));
            }
            prune(value, old);
        }
        for (Path { text: old, .. }, Path { text: new, steps }, taken) in moved {
            // An option is made only for a value that has nowhere else to go.
            let has_room = holders(value, steps, Create::Required).0.len() == taken.len();
            let create = if has_room { Create::Nothing } else { Create::All };
            let (holders, name) = holders(value, steps, create);
            if holders.len() != taken.len() {
                return Err(format!(
                    "`{old}` cannot move into or out of a list or option to `{new}`"
                ));
            }
            for (holder, field) in holders.into_iter().zip(taken) {
                if field.and_then(|field| put(holder, name, field)).is_some() {
                    return Err(format!(
                        "renaming `{old}` would overwrite `{new}`; drop that first"
                    ));
                }
            }
        }
        for (path, literal) in &self.sets {
            let mut found = Found::default();
            let text = &path.text;
            find(value, &path.steps, 0, Create::Required, &mut found);
            if found.holders.is_empty() && found.dead_end {
                return Err(format!(
                    "`{text}` cannot be set, because what holds it has no fields by name; set that \
                     as a whole, or write a migration"
                ));
            }
            let name = path.steps.last().map_or("", |(name, _)| name);
            for holder in found.holders {
                put(holder, name, literal.clone());
            }
        }
        Ok(())
    }
}

fn depth(path: &str) -> usize {
    path.matches('.').count()
}

/// Whether `value` has a struct in a struct, and so on, more than `levels` deep.
fn has_structs_below(value: &Value, levels: u32) -> bool {
    let Value::Struct(fields) = value else { return false };
    levels == 0 || fields.iter().any(|(_, field)| has_structs_below(field, levels - 1))
}

fn take(value: &mut Value, path: &Path) -> Vec<Option<Value>> {
    let (holders, name) = holders(value, &path.steps, Create::Nothing);
    holders.into_iter().map(|holder| remove(holder, name)).collect()
}

/// Removes the structs on the way to `path` that a rename has emptied.
fn prune(value: &mut Value, path: &Path) {
    for len in (1..path.steps.len()).rev() {
        let (holders, name) = holders(value, &path.steps[..len], Create::Nothing);
        for holder in holders {
            if holder.get(name) == Some(&Fields::new().into()) {
                remove(holder, name);
            }
        }
    }
}

/// The structs that hold the last name of a path, and that name.
fn holders<'v, 'p>(
    value: &'v mut Value,
    steps: &'p [PathStep],
    create: Create,
) -> (Vec<&'v mut Value>, &'p str) {
    let mut found = Found::default();
    find(value, steps, 0, create, &mut found);
    (found.holders, steps.last().map_or("", |(name, _)| name))
}

#[derive(Default)]
struct Found<'v> {
    holders: Vec<&'v mut Value>,
    /// Whether the path met a value that cannot have its next name, such as a number.
    dead_end: bool,
    /// Whether a name could be both a key of a map and a field of its items.
    is_unclear: bool,
}

/// `passed` counts the lists and maps since the last name.
fn find<'v>(
    value: &'v mut Value,
    steps: &[PathStep],
    passed: usize,
    create: Create,
    found: &mut Found<'v>,
) {
    let [(next, passage), rest @ ..] = steps else { return };
    if *value == Value::Unit && create != Create::Nothing {
        *value = Fields::new().into();
    }
    if matches!(value, Value::Map(entries) if is_collection(entries, next, *passage, passed)) {
        let Value::Map(entries) = value else { return };
        let items = entries.iter_mut();
        return items.for_each(|(_, item)| find(item, steps, passed + 1, create, found));
    }
    if let Value::Map(entries) = value
        && !passage.ends_in_names
    {
        let has_field = |(_, item): &(Value, Value)| item.get(next).is_some();
        found.is_unclear |= !entries.is_empty() && entries.iter().all(has_field);
    }
    if matches!(value, Value::Struct(_) | Value::Map(_)) {
        let Some((_, beyond)) = rest.first() else { return found.holders.push(value) };
        let makes = create == Create::All || (create == Create::Required && !beyond.may_be_empty);
        if makes && value.get(next).is_none() {
            put(value, next, Fields::new().into());
        }
        if let Some(field) = value.get_mut(next) {
            find(field, rest, 0, create, found);
        }
        return;
    }
    match value {
        Value::Option(Some(inner)) => find(inner, steps, passed, create, found),
        Value::List(items) => {
            items.iter_mut().for_each(|item| find(item, steps, passed + 1, create, found))
        }
        Value::Variant(..) if rest.is_empty() => found.dead_end = true,
        Value::Variant(name, content) if **name == **next => find(content, rest, 0, create, found),
        Value::Variant(..) | Value::Option(None) => {}
        _ => found.dead_end = true,
    }
}

/// Whether a map is a real one, and not a struct with `flatten`.
fn is_collection(entries: &[(Value, Value)], next: &str, passage: Passage, passed: usize) -> bool {
    if passed < passage.collections || passage.ends_in_names {
        return passed < passage.collections;
    }
    // The type hides this place or no longer has it, so only the entries can tell.
    entries.iter().any(|(key, _)| key.as_str().is_none())
        || (entries.iter())
            .all(|(key, item)| key.as_str() != Some(next) && matches!(item, Value::Struct(_)))
}

/// Sets a field of a struct or of a map with text keys, and returns what it held.
pub(crate) fn put(holder: &mut Value, name: &str, field: Value) -> Option<Value> {
    if let Some(old) = holder.get_mut(name) {
        return Some(std::mem::replace(old, field));
    }
    match holder {
        Value::Struct(fields) => drop(fields.insert(name, field)),
        Value::Map(entries) => entries.push((name.into(), field)),
        _ => {}
    }
    None
}

pub(crate) fn remove(holder: &mut Value, name: &str) -> Option<Value> {
    match holder {
        Value::Struct(fields) => fields.remove(name),
        Value::Map(entries) => {
            let place = entries.iter().position(|(key, _)| key.as_str() == Some(name))?;
            Some(entries.remove(place).1)
        }
        _ => None,
    }
}
