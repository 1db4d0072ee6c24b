//! What comes of a saver's request.

use std::fmt;
use std::ops::Deref;

use crate::base::{SaveError, SaveErrorKind};
use crate::manager::Finished;

/// A save or a load of a [`Saver`](crate::Saver) that has ended, well or not. It has all that a
/// [`Finished`] has, and after a load the value.
#[must_use = "it may have failed"]
pub struct Ended<T> {
    pub(super) finished: Finished,
    pub(super) value: Option<T>,
}

impl<T> Ended<T> {
    /// The loaded value. It is `None` after a save, and if there was no save to load.
    pub fn into_value(self) -> Result<Option<T>, SaveError> {
        match self.finished.into_result() {
            Err(error) if error.kind() != SaveErrorKind::NoSave => Err(error),
            _ => Ok(self.value),
        }
    }
}

impl<T> Deref for Ended<T> {
    type Target = Finished;

    fn deref(&self) -> &Finished {
        &self.finished
    }
}

impl<T> fmt::Debug for Ended<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.finished.fmt(f)
    }
}
