//! Why bytes are not a usable save file.

use crate::{DataError, DataErrorKind, SaveId};

/// Why a save file cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The file is a Pulse save, but not as it was written.
    #[error("the save is damaged: {}", pulse_text::Escaped(.0))]
    Damaged(String),
    /// The file is not a Pulse save.
    #[error("this is not a Pulse save")]
    Foreign,
    /// The file is whole, but needs a later release of Pulse.
    #[error("the save comes from a newer build: {}; update the game", pulse_text::Escaped(.0))]
    TooNew(String),
    /// The save is larger than the [`Limits`](crate::Limits) or the memory allow.
    #[error("the save is over a limit: {0}")]
    OverLimit(String),
    /// The file is encrypted, and no key was given.
    #[error("the save is encrypted, and no key was given")]
    NoKey,
    /// The file is encrypted, and none of the given keys opens it.
    #[error("the save is encrypted with another key")]
    WrongKey,
    /// The file is not encrypted, and only encrypted ones are accepted.
    #[error("the save is not encrypted, and this game accepts only encrypted saves")]
    NotEncrypted,
    /// The save to be written has two records with this id.
    #[error("cannot write the save: two of its objects have the id {0}")]
    DuplicateId(SaveId),
}

impl FileError {
    pub(super) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }

    pub(super) fn out_of_memory<E>(_: E) -> Self {
        Self::OverLimit("it does not fit in memory".into())
    }
}

#[doc(hidden)]
impl From<DataError> for FileError {
    fn from(error: DataError) -> Self {
        match error.kind() {
            DataErrorKind::OutOfMemory => Self::out_of_memory(error),
            _ => Self::damaged(error.cause()),
        }
    }
}
