//! Makes a record readable when a hidden class in it has changed its shape.
//!
//! Each part that does not fit a class, and does once that class's migrations have run, is replaced
//! by the result. The guesses serve only to find where today's type has its classes. None of them
//! is ever loaded.

use foldhash::HashSet;
use pulse_format::__codec::{self, Contents, Request, Sighting};
use pulse_format::{Class, Value};

use super::place::{self, Location, Part, children, names_of};
use super::{old_type, on_trial};
use crate::graph::Key;
use crate::mend::named;
use crate::migration::Body;
use crate::plan::{Context, Flow, Intake};
use crate::trace::{PlaceId, Trace};

/// Bounds on the search for the guesses to leave out, if together they do not give a record.
const MAX_GROUPS: usize = 12;
const MAX_TRIALS: usize = 128;

/// How many newtypes and options are looked through at one place. A type can be a newtype of itself.
const MAX_WRAPPERS: usize = 16;

struct Guess {
    part: Part,
    new: Value,
    /// The class and the names on the way to it. All items of a list are guessed alike.
    group: (Class, String),
}

/// Where the classes are in `stored`. `None` if guessing does not help.
pub(super) fn contents(
    intake: &mut Intake,
    stored: &Value,
    is_unreadable: bool,
    cx: &mut Context<'_>,
) -> Option<Contents> {
    // Guesses within guesses would multiply without end.
    if cx.is_trial {
        return None;
    }
    let trace = cx.shared.trace(intake.class);
    let mut ways = Vec::new();
    for candidate in &intake.hidden.candidates {
        if candidate.is_listed {
            ways.push((candidate.class, candidate.stored.clone()));
        } else if is_unreadable {
            let versions = cx.shared.graph.versions_leading_to(&candidate.class.into());
            ways.extend(versions.into_iter().map(|from| (candidate.class, from)));
        }
    }
    let class = intake.class;
    let mut walk = Walk { intake, ways, is_unreadable, positions: Vec::new(), guesses: Vec::new() };
    walk.value(stored, Some((&trace, 0)), "", cx);
    let mut guesses = walk.guesses;
    guesses.sort_by_key(|guess| std::cmp::Reverse(guess.part.positions.len()));
    // A wrong guess can turn an untagged variant into another, and so hide the class that is there.
    while !guesses.is_empty() || is_unreadable {
        let contents = read_with_most(&mut guesses, class, stored, cx)?;
        let mut places = HashSet::default();
        note_places(stored, &contents, &contents.sightings, &mut places);
        let count = guesses.len();
        guesses.retain(|it| places.contains(&(it.group.0.into(), it.part.positions.clone())));
        if guesses.len() == count {
            return Some(contents);
        }
    }
    None
}

/// Reads `stored` with as many groups of guesses as `class` takes, and removes the others.
fn read_with_most(
    guesses: &mut Vec<Guess>,
    class: Class,
    stored: &Value,
    cx: &mut Context<'_>,
) -> Option<Contents> {
    let mut groups = Vec::new();
    for guess in guesses.iter() {
        if !groups.contains(&guess.group) && groups.len() < MAX_GROUPS {
            groups.push(guess.group.clone());
        }
    }
    // Each bit stands for a group that is left out.
    let mut choices = Vec::from_iter(0..1u32 << groups.len());
    choices.sort_by_key(|choice| choice.count_ones());
    choices.into_iter().take(MAX_TRIALS).find_map(|choice| {
        let is_kept = |guess: &Guess| {
            groups.iter().position(|it| *it == guess.group).is_none_or(|bit| choice >> bit & 1 == 0)
        };
        let mut value = stored.clone();
        for guess in guesses.iter().filter(|guess| is_kept(guess)) {
            guess.part.replace(&mut value, guess.new.clone())?;
        }
        let contents = on_trial(cx, |cx| __codec::contents_as(class, &value, cx.limits))?;
        guesses.retain(is_kept);
        Some(contents)
    })
}

fn note_places(
    stored: &Value,
    contents: &Contents,
    sightings: &[Sighting],
    places: &mut HashSet<(Key, Vec<usize>)>,
) {
    for sighting in sightings {
        if let Location::Found(part) = place::find(stored, &contents.value, sighting, None) {
            places.insert((sighting.class.into(), part.positions));
        }
        note_places(stored, contents, &sighting.inside, places);
    }
}

struct Walk<'a> {
    intake: &'a mut Intake,
    /// Each class that may be there, with a version that it may have.
    ways: Vec<(Class, Key)>,
    is_unreadable: bool,
    positions: Vec<usize>,
    guesses: Vec<Guess>,
}

/// What today's type expects of a value, or `None` where it does not show that.
type Expected<'t> = Option<(&'t Trace, PlaceId)>;

impl Walk<'_> {
    fn value(&mut self, value: &Value, expected: Expected<'_>, path: &str, cx: &mut Context<'_>) {
        let place = expected.map(|(trace, id)| &trace[id]);
        let is_hiding = expected.is_none_or(|(trace, id)| trace.hides_at(id));
        let mut taken = Vec::new();
        for (class, from) in self.ways.clone() {
            let is_shown = place.is_some_and(|place| place.classes.contains(&class));
            let is_the_record =
                self.positions.is_empty() && class.name() == self.intake.class.name();
            if is_the_record || !(is_hiding || is_shown) {
                continue;
            }
            let Some((part, new)) = self.attempt(value, class, &from, is_shown, cx) else {
                continue;
            };
            let names = part.shared.clone();
            if names.iter().flatten().any(|name| taken.contains(name)) {
                continue;
            }
            self.guesses.push(Guess { part, new, group: (class, path.to_owned()) });
            match names {
                Some(names) => taken.extend(names),
                None => return,
            }
        }

        let parts = expected.map(|(trace, id)| trace.parts(id, value)).unwrap_or_default();
        if let (Some((trace, _)), [(Some(inner), _, same)]) = (expected, &parts[..])
            && std::ptr::eq(*same, value)
            && !is_hiding
            && path.matches('/').count() < MAX_WRAPPERS
        {
            // A newtype, or a field that has become optional. Each adds a slash to the path, by
            // which they are counted.
            return self.value(value, Some((trace, *inner)), &format!("{path}/"), cx);
        }
        let names = named(value);
        let mut names = names.iter().peekable();
        for (position, child) in children(value).into_iter().enumerate() {
            let name = names.next_if(|(_, field)| std::ptr::eq(*field, child)).map(|it| it.0);
            if name.is_some_and(|name| taken.iter().any(|taken| taken == name)) {
                continue;
            }
            let beside_flatten = match (expected, name) {
                (Some((trace, id)), Some(name)) if trace[id].flattens => {
                    trace.beyond(id, None, name)
                }
                _ => None,
            };
            let listed = parts.get(position).filter(|(.., part)| std::ptr::eq(*part, child));
            let inner = match (&beside_flatten, expected) {
                (Some(trace), _) => Some((&**trace, 0)),
                (None, Some((trace, _))) if !is_hiding => {
                    listed.and_then(|it| Some((trace, it.0?)))
                }
                _ => None,
            };
            let name = name.filter(|_| place.is_none_or(|it| it.request != Some(Request::Map)));
            let path = format!("{}.{}", path.trim_end_matches('/'), name.unwrap_or_default());
            self.positions.push(position);
            self.value(child, inner, &path, cx);
            self.positions.pop();
        }
    }

    /// Tries `value`, and then those of its fields that the class had, as an old `class`.
    fn attempt(
        &mut self,
        value: &Value,
        class: Class,
        from: &Key,
        is_shown: bool,
        cx: &mut Context<'_>,
    ) -> Option<(Part, Value)> {
        let names = names_of(class);
        let own_fields = |value: &Value| {
            let is_own = |name: &str| names.is_none_or(|names| names.contains(&name));
            Part::of_fields(value, Vec::new(), class, is_own).value
        };
        if !is_shown && !self.may_try(value, class, from, cx) {
            return None;
        }
        // A value that already fits today's type needs no guess. That a migration also accepts it
        // would not show that it is of this class.
        let fits = |value: &Value, cx: &mut Context<'_>| {
            on_trial(cx, |cx| __codec::round_trip(class, value, false, cx.limits)).is_some()
        };
        if fits(value, cx) {
            return None;
        }
        let whole = Part { positions: self.positions.clone(), shared: None, value: value.clone() };
        let is_map = matches!(value, Value::Map(_));
        if (is_shown || !is_map || names.is_none())
            && let Some(new) = self.intake.try_to_convert(class, from, value.clone(), cx)
        {
            return Some((whole, new));
        }
        if is_shown || named(value).is_empty() {
            return None;
        }
        if let Some(old) = old_type(from, class, cx) {
            let part = fields_taken_by(old, value, whole.positions, cx)?;
            let new = self.intake.try_to_convert(class, from, part.value.clone(), cx)?;
            let is_unchanged = part.value == own_fields(value) && fits(&part.value, cx);
            return (!is_unchanged).then_some((part, new));
        }
        // Nothing says which fields were the class's, so its migrations get them all.
        if fits(&own_fields(value), cx) {
            return None;
        }
        let all = Value::Struct(named(value).into_iter().map(|(k, x)| (k, x.clone())).collect());
        let edited = on_trial(cx, |cx| {
            let plan = self.intake.plan_for(class, from, cx)?;
            plan.run(Flow::Value(all), cx, |end, flow, cx| {
                flow.into_value(&end.nested.form, cx.limits)
            })
        })?;
        if !fits(&own_fields(&edited), cx) {
            return None;
        }
        let is_changed = |name: &str| value.get(name) != edited.get(name);
        let part = Part::of_fields(value, whole.positions, class, is_changed);
        Some((part, Part::of_fields(&edited, Vec::new(), class, is_changed).value))
    }

    /// A migration over `Value` accepts any value, and may panic on one of another class. So it is
    /// tried on a value of unknown class only if a panic can be caught, and only if the value could
    /// be of its class or the record cannot be read without a guess.
    fn may_try(&self, value: &Value, class: Class, from: &Key, cx: &Context<'_>) -> bool {
        let Some(way) = cx.shared.graph.way(from, &class.into()) else { return false };
        let first_migration = way.first().copied().flatten();
        if !first_migration.is_some_and(|migration| matches!(migration.body, Body::OverValue(_))) {
            return true;
        }
        let has_names = matches!(value, Value::Struct(_) | Value::Map(_) | Value::Variant(..));
        cfg!(panic = "unwind") && (has_names || self.is_unreadable || names_of(class).is_none())
    }
}

/// The fields of `holder` that the type `old` reads, if it has any there.
fn fields_taken_by(
    old: Class,
    holder: &Value,
    positions: Vec<usize>,
    cx: &mut Context<'_>,
) -> Option<Part> {
    let part = match names_of(old) {
        Some(names) => Part::of_fields(holder, positions, old, |name| names.contains(&name)),
        None => {
            let kept = on_trial(cx, |cx| __codec::round_trip(old, holder, false, cx.limits))?;
            Part::of_fields(holder, positions, old, |name| kept.get(name).is_some())
        }
    };
    part.shared.as_ref().is_some_and(|names| !names.is_empty()).then_some(part)
}
