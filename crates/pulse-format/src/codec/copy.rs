//! Copying a value whose type need not be `Clone`.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::decoder::Session;
use super::shaped::Style;
use super::survey::Survey;
use crate::{DataError, Limits};

/// A game may have raised its own limit, which is applied when the copy is encoded.
const MOST_DEPTH: u32 = 1024;

/// The value as a save and a load would give it back, so without what serde skips.
pub fn copy_by_serde<T: Serialize + DeserializeOwned>(value: &T) -> Result<T, DataError> {
    let limits = Limits::default().with_max_depth(MOST_DEPTH);
    let copy = |style: Style| {
        let (shape, bytes) = style.write(value, &limits)?;
        Session::new(&shape, &limits).read(&shape, &bytes)
    };
    if holds_a_long_list(value, &limits)
        && let Ok(copy) = copy(Style::Shaped)
    {
        return Ok(copy);
    }
    copy(Style::Described).or_else(|error| {
        copy(Style::Shaped).or_else(|_| copy(Style::Readable)).map_err(|_| error.on_reading_back())
    })
}

/// The self-describing form spares a small value the tracing of its shape, but costs more for each
/// item of a list.
fn holds_a_long_list<T: Serialize>(value: &T, limits: &Limits) -> bool {
    const LONG: usize = 256;
    let mut is_sought = |_, _: &str| false;
    let mut survey = Survey::new(&mut is_sought);
    survey.search(value, limits).is_ok() && survey.longest_list >= LONG
}
