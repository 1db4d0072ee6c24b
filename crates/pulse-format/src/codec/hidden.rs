//! Classes that serde hides from the reader.
//!
//! Under `flatten`, `untagged` and `tag` a value is read from serde's private buffer, and behind a
//! trait object or a wrapper its type is not shown. A [`Census`] of the finished value still finds
//! such a class. So a save lists it, and a load can tell that an old one was taken for today's.

use super::census::{Census, Sighting};
use super::cursor::Cursor;
use super::depth::Depth;
use super::dynamic::write_value;
use super::notes::Notes;
use super::plain::PlainNodes;
use super::written::Written;
use crate::{Class, DataError, Limits, SaveData, Shape, Value};

type Read<T> = Result<T, DataError>;

/// A value of a class as it would be saved, and the classes inside it.
pub struct Contents {
    /// What would be saved.
    pub value: Value,
    /// The outermost classes in it.
    pub sightings: Vec<Sighting>,
}

impl Contents {
    pub(super) fn of(mut written: Written, class: Class, limits: &Limits) -> Read<Self> {
        let value = written.to_value();
        let shape = Shape::self_describing();
        let mut bytes = Vec::new();
        write_value(&mut bytes, &value, limits)?;
        written.set_starts(&mut Cursor::new(&shape, &bytes), Depth::new(limits))?;
        let mut sightings = Census::of(&written, class, limits);

        // The value is read anew, since the first reading did not meet what a default filled in.
        let mut notes = Notes::new(&shape);
        notes.count_classes();
        (class.read_plainly)(&bytes, &mut notes, limits)?;
        mark_visible(&mut sightings, &notes);
        Ok(Self { value, sightings })
    }
}

fn mark_visible(sightings: &mut [Sighting], notes: &Notes) {
    for sighting in sightings {
        let is_met = sighting.bytes_left.is_some_and(|left| notes.has_met(sighting.class, left));
        sighting.is_hidden = !is_met;
        mark_visible(&mut sighting.inside, notes);
    }
}

/// Every class that is, or may be, inside `value`, with repeats.
pub fn classes_in<T: SaveData>(value: &T, limits: &Limits) -> Read<Vec<Class>> {
    Ok(classes_of(&Written::of(value, false, limits)?, Class::of::<T>(), limits))
}

/// The same, but for those in `plain` fields, which the reader has met.
pub(super) fn classes_outside<T: SaveData>(
    plain: &PlainNodes<'_>,
    value: &T,
    limits: &Limits,
) -> Read<Vec<Class>> {
    Ok(classes_of(&Written::without(plain, value, limits)?, Class::of::<T>(), limits))
}

fn classes_of(written: &Written, class: Class, limits: &Limits) -> Vec<Class> {
    let mut waiting = Census::of(written, class, limits);
    let mut classes = Vec::new();
    while let Some(sighting) = waiting.pop() {
        classes.push(sighting.class);
        waiting.extend(sighting.inside);
    }
    classes
}

/// Where the classes inside `value` are.
pub fn contents_of<T: SaveData>(value: &T, limits: &Limits) -> Read<Contents> {
    Contents::of(Written::of(value, false, limits)?, Class::of::<T>(), limits)
}

/// Fails if a `value` that was just read, with no migrations, hides a guarded class.
pub(super) fn refuse_stale<T: SaveData>(value: &T, notes: &Notes, limits: &Limits) -> Read<()> {
    let mut waiting = contents_of(value, limits)?.sightings;
    while let Some(Sighting { class, is_hidden, inside, .. }) = waiting.pop() {
        // One that the reader can meet has been refused by it, unless a default has filled it in.
        if is_hidden && let Some((_, stored)) = notes.guarded.iter().find(|it| it.0 == class) {
            return Err(DataError::version(class.name(), *stored, class.version()));
        }
        waiting.extend(inside);
    }
    Ok(())
}
