//! Changes after which an old value would still load, but as something that it was not.

use std::collections::BTreeMap;

use pulse_format::__codec::{self, Request};
use pulse_format::{Class, Limits, Value};

use super::fit::Misfits;
use super::notes::{Note, Path};
use super::outline::{Kind, Outline};
use super::sample::Sample;
use crate::advice::type_name;
use crate::change::join;
use crate::graph::{Graph, Key};
use crate::migration::Body;
use crate::plan::Step;
use crate::renames::Renames;
use crate::rule::Rule;
use crate::trace::{PlaceId, Trace};

/// Where the place at `path` is once the `rules` have run.
fn follow(path: &str, rules: &[&Rule]) -> String {
    Renames::new(rules.iter().copied().enumerate()).follow(path, 0..rules.len())
}

/// Refuses a position or number that has lost its name. `old` and `new` are the notes of the entry
/// and of the type that reads it after the `rules`.
pub(super) fn renumbered(old: &[Note], new: &[Note], rules: &[&Rule], misfits: &mut Misfits) {
    let dotted = |path: &Path| path.join(".");
    for note in old {
        let Note::Names(path, old_names) = note else { continue };
        let path = follow(&dotted(path), rules);
        if rules.iter().any(|rule| rule.sets.iter().any(|(set, _)| *set == path)) {
            continue;
        }
        let new_names = new.iter().find_map(|note| match note {
            Note::Names(other, names) if dotted(other) == path => Some(names),
            _ => None,
        });
        // A type that has no names now takes the plain numbers, which have not changed.
        let Some(new_names) = new_names else { continue };
        let Some((number, name)) = old_names.iter().find(|old| !new_names.contains(old)) else {
            continue;
        };
        let now = match new_names.iter().find(|(other, _)| other == number) {
            Some((_, other)) => format!("which this build takes for `{other}`"),
            None => "for which this build has no name".into(),
        };
        let why = match new_names.iter().find(|(_, other)| other == name) {
            Some(_) => {
                "Put the old order or numbers back, or migrate with an old type that has them"
            }
            None => "If it was only renamed, rename it in this entry's `names` line too",
        };
        misfits
            .insert(path, (format!("saves have `{name}` as number {number}, {now}. {why}"), None));
    }
}

/// The nested classes of an outline, by their paths as a rule writes them.
fn classes_by_path(outline: &Outline, path: &str, found: &mut Vec<(String, Key)>) {
    if let Kind::Class(key) = &outline.kind {
        found.push((path.to_owned(), key.clone()));
    }
    for (name, part) in &outline.inside {
        let has_no_step = name.is_empty() || (outline.kind == Kind::Map && name == "value");
        classes_by_path(part, &if has_no_step { path.to_owned() } else { join(path, name) }, found);
    }
}

/// Refuses a field that has changed from one class to another if the load would not know. A record
/// lists its classes and not their places, so it would take the field for the one that it lists.
pub(super) fn swapped_classes(
    graph: &Graph,
    outlines: [&Outline; 2],
    today: &[Class],
    listed: &[Key],
    rules: &[&Rule],
    misfits: &mut Misfits,
) {
    let [old, new] = outlines.map(|outline| {
        let mut found = Vec::new();
        classes_by_path(outline, "", &mut found);
        found
    });
    for (path, was) in old {
        let path = follow(&path, rules);
        let Some((_, is)) = new.iter().find(|(other, _)| *other == path) else { continue };
        let Some(class) = today.iter().find(|class| Key::from(**class) == *is) else { continue };
        let taken_for = graph.stored_as(listed, *class).unwrap_or_else(|| is.clone());
        let is_listed = listed.iter().any(|key| graph.current(key) == graph.current(&taken_for));
        if is_listed && graph.current(&taken_for) != graph.current(&was) {
            let why = format!(
                "saves have {was} here, but a load would take it for {taken_for}, which they have \
                 elsewhere. Only a typed migration of the holder can convert it"
            );
            misfits.entry(path).or_insert((why, None));
        }
    }
}

/// Refuses an untyped migration that adds a value of a nested class which would then be migrated.
/// Nothing says which version such a value has. `values` are those that the migrations gave.
pub(super) fn added_classes(
    graph: &Graph,
    old: &Outline,
    trace: &Trace,
    values: &[Value],
    listed: &[Key],
    misfits: &mut Misfits,
) {
    let mut before = Vec::new();
    classes_by_path(old, "", &mut before);
    let mut after = BTreeMap::new();
    for value in values {
        classes_in_value(trace, 0, value, "", 0, &mut after);
    }
    for (path, class) in &after {
        let Some(stored) = graph.stored_as(listed, *class) else { continue };
        let is_stored = |key: &Key| graph.current(key) == graph.current(&stored);
        let old_paths = Vec::from_iter(before.iter().filter(|(_, key)| is_stored(key)));
        let has_more = after.values().filter(|other| *other == class).count() > old_paths.len();
        let is_new = has_more && old_paths.iter().all(|(old, _)| old != path);
        if is_new
            && !is_plain_field(old, path)
            && __codec::assumed_version(*class) != Some(stored.1)
        {
            let why = format!(
                "a rule or a migration over `Value` puts a new `{}` here, which a load would take for \
                 version {} and migrate. If that is the version that it writes, add \
                 `assumed_version = {1}` to the `#[save(…)]` of `{}`. If not, add the value in a \
                 typed migration",
                class.name(),
                stored.1,
                type_name(*class)
            );
            misfits.entry(path.clone()).or_insert((why, None));
        }
    }
}

/// Whether saves have something at `path`, which then had no class yet and counts as version 1.
fn is_plain_field(outline: &Outline, path: &str) -> bool {
    outline.inside.iter().any(|(name, part)| {
        if name.is_empty() || (outline.kind == Kind::Map && name == "value") {
            return is_plain_field(part, path);
        }
        let rest = path.strip_prefix(name.as_str());
        rest == Some("")
            || rest.and_then(|it| it.strip_prefix('.')).is_some_and(|it| is_plain_field(part, it))
    })
}

fn classes_in_value(
    trace: &Trace,
    id: PlaceId,
    value: &Value,
    path: &str,
    depth: usize,
    found: &mut BTreeMap<String, Class>,
) {
    let place = &trace[id];
    if let Some(class) = place.classes.get(usize::from(depth == 0)) {
        found.insert(path.to_owned(), *class);
        return;
    }
    // A type can be a newtype of itself.
    if depth > super::limits::MAX_DEPTH {
        return;
    }
    let is_array = place.inside.len() > 1
        && place.inside.iter().all(|it| trace[*it].inside == trace[place.inside[0]].inside);
    for (at, (inner, name, part)) in trace.parts(id, value).into_iter().enumerate() {
        let path = match place.request {
            Some(Request::Tuple(_)) if !is_array => join(path, &at.to_string()),
            Some(Request::Map) if at % 2 == 0 => join(path, "key"),
            _ if name.is_empty() => path.to_owned(),
            _ => join(path, name),
        };
        if let Some(inner) = inner {
            classes_in_value(trace, inner, part, &path, depth + 1, found);
        }
    }
}

/// Refuses a new version of `raised` while a type that is no class may be written as one. Nothing
/// would show the class there, to a save or to a load.
pub(super) fn disguised_class(holder: &Trace, raised: Class, own: &Trace, misfits: &mut Misfits) {
    let crate_of = |path: &'static str| path.split("::").next();
    let visitor = __codec::look(raised, &[]).map(|sight| sight.visitor);
    for (id, place) in holder.places() {
        let Some((path, reader)) = &place.delegator else { continue };
        // Only the game's own types can be made classes, and no generic one.
        let is_own = crate_of(path) == crate_of(raised.type_name()) && !path.contains('<');
        if !is_own || !place.classes.is_empty() {
            continue;
        }
        let takes_it = |blank| matches!(holder.offer(id, blank, &Limits::default()), Some(Ok(())));
        let is_alike = match place.request {
            Some(Request::Any) if !place.flattens => own[0].blank.as_ref().is_some_and(takes_it),
            _ => visitor.as_ref() == Some(reader),
        };
        if is_alike {
            let why = format!(
                "`{path}` is saved as {raised} would be, and serde hides whether it holds one. \
                 Derive `SaveData` on it, so that Pulse can tell whether to migrate it"
            );
            misfits.insert(path.rsplit("::").next().unwrap_or(path).into(), (why, None));
        }
    }
}

/// Refuses a rule whose `set` would make the content of an option. Where the type is hidden, a rule
/// cannot tell a skipped option from a struct that is yet to be made, but the `samples` can.
pub(super) fn filled_options(steps: &[Step], samples: &[&Sample], misfits: &mut Misfits) {
    let mut values = Vec::from_iter(samples.iter().map(|sample| sample.value.clone()));
    for step in steps {
        let Body::Rule(rule) = &step.migration.body else { return };
        values.retain_mut(|value| step.edit(value).is_ok());
        for (path, _) in &rule.sets {
            let names = Vec::from_iter(path.split('.'));
            for holder in (1..names.len()).map(|len| &names[..len]) {
                let found = Vec::from_iter(values.iter().flat_map(|it| fields_at(it, holder)));
                if found.iter().any(|field| matches!(field, Value::Option(Some(_))))
                    && found.iter().any(|field| matches!(field, Value::Struct(_)))
                {
                    let why = format!(
                        "the rule that sets `{path}` would give one to saves that have none. Write a \
                         migration in its place"
                    );
                    misfits.insert(holder.join("."), (why, None));
                }
            }
        }
    }
}

/// The fields at the end of these names, in every item on the way.
fn fields_at<'v>(value: &'v Value, names: &[&str]) -> Vec<&'v Value> {
    let [name, rest @ ..] = names else { return vec![value] };
    match (value, value.get(name)) {
        (_, Some(field)) => fields_at(field, rest),
        (Value::Variant(variant, content), _) if **variant == **name => fields_at(content, rest),
        (Value::Option(Some(inner)), _) => fields_at(inner, names),
        (Value::List(items), _) => items.iter().flat_map(|item| fields_at(item, names)).collect(),
        (Value::Map(entries), _) => entries.iter().flat_map(|(_, x)| fields_at(x, names)).collect(),
        _ => Vec::new(),
    }
}
