//! Classes that serde hides from the reader.
//!
//! Under `flatten`, `untagged` and `tag` a value is read from serde's private buffer, where no
//! migration can reach it. It still shows its type when it is written. So a save lists such a
//! class, and a load refuses one of another version that it would otherwise take for today's.

use std::cell::RefCell;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::depth::Depth;
use super::notes::Notes;
use super::read::Source;
use super::tagged::Writer;
use crate::{Class, DataError, DataErrorKind, Limits, LinkedClass, Shape};

/// A value in the self-describing form, and how many values of each class it holds.
pub(super) struct Census {
    bytes: Vec<u8>,
    pub(super) counts: Vec<(Class, usize)>,
}

impl Census {
    /// `enters` says whether to count what is inside a class as well.
    pub(super) fn of<T: Serialize>(
        value: &T,
        enters: &dyn Fn(Class) -> bool,
        limits: &Limits,
    ) -> Result<Self, DataError> {
        let (mut bytes, counts) = (Vec::new(), RefCell::new(Vec::<(Class, usize)>::new()));
        let count = |type_id| {
            let Some(class) = LinkedClass::held(type_id) else { return true };
            let mut counts = counts.borrow_mut();
            match counts.iter_mut().find(|(known, _)| *known == class) {
                Some((_, count)) => *count += 1,
                None => counts.push((class, 1)),
            }
            enters(class)
        };
        value.serialize(Writer::new(&mut bytes, Depth::new(limits)).telling(&count))?;
        Ok(Self { bytes, counts: counts.into_inner() })
    }
}

/// Fails if a `value` that was just read holds a guarded class where the reader cannot meet it.
pub(super) fn refuse_stale<T: Serialize + DeserializeOwned>(
    value: &T,
    notes: &Notes,
    limits: &Limits,
) -> Result<(), DataError> {
    // What is inside a class that has been migrated is that migration's concern.
    let mut census = Census::of(value, &|class| notes.stale_version(class).is_none(), limits)?;
    census.counts.retain(|(class, _)| notes.guarded.contains(class));
    if census.counts.is_empty() {
        return Ok(());
    }
    // The value is read anew, since the first reading did not meet what a default has filled in.
    let shape = Shape::self_describing();
    let mut again = Notes::new(&shape);
    again.count_classes();
    if Source::new(&shape, &census.bytes, &mut again, limits).read::<T>(0).is_err() {
        return Ok(());
    }
    let hidden = census.counts.iter().find(|(class, count)| *count > again.count_of(*class));
    match hidden.and_then(|(class, _)| Some((*class, notes.stale_version(*class)?))) {
        Some((class, stored)) => Err(out_of_reach(class, stored)),
        None => Ok(()),
    }
}

fn out_of_reach(class: Class, stored: u32) -> DataError {
    let mut error = DataError::version(class.name(), stored, class.version());
    if error.kind() != DataErrorKind::TooNew {
        error.0.fix = Some(format!(
            "It lies under `flatten`, `untagged` or `tag`, where its own migrations cannot reach \
             it. Raise the version of the class that holds it, and convert `{}` in a migration of \
             that class",
            class.name()
        ));
    }
    error
}
