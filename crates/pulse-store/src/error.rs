//! Why an operation on slots failed.

use std::{fmt, io};

use pulse_format::FileError;

use crate::name::MAX_STEM_LEN;

/// A failed operation on slots. Match on [`kind`](Self::kind); the message is complete by itself.
pub struct StoreError(Box<Details>);

#[derive(Debug)]
struct Details {
    action: &'static str,
    slot: Option<String>,
    cause: Cause,
}

/// The cases that a save menu tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StoreErrorKind {
    /// The name is blank or too long.
    InvalidName,
    /// There is nothing to copy, rename or restore, or only the backup is left of a listed slot.
    /// Reading a missing slot gives `None` instead.
    Missing,
    /// The new name of a slot is taken.
    AlreadyExists,
    /// The slot is not as the [`Condition`](crate::Condition) of the write requires.
    Changed,
    /// The file fails its checks.
    Damaged,
    /// The file is not a Pulse save.
    Foreign,
    /// The file is in a format from a later release.
    TooNew,
    /// The save is larger or deeper than the [`Limits`](crate::Limits) allow.
    OverLimit,
    /// The save to be written contradicts itself, as when two objects have one id.
    InvalidSave,
    /// The storage failed; see [`StoreError::io_error`].
    Io,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("the name is blank; type at least one visible character")]
    BlankName,
    #[error("the name takes {len} bytes as a file name, and {MAX_STEM_LEN} fit; shorten it")]
    LongName { len: usize },
    #[error("there is no {0}")]
    Missing(&'static str),
    #[error("a slot called {0:?} exists; delete it or choose another name")]
    Taken(String),
    #[error("someone else has changed it; read it again, or write without a condition")]
    Changed,
    #[error("{0}")]
    File(#[from] FileError),
    #[error("{0}{advice}", advice = advice(.0))]
    Io(#[from] io::Error),
}

fn advice(error: &io::Error) -> &'static str {
    use io::ErrorKind::*;
    match error.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => "; free some space and try again",
        PermissionDenied | ReadOnlyFilesystem => {
            "; check that the game may read and write the save folder"
        }
        ResourceBusy | TimedOut => "; close other programs that use the saves and try again",
        IsADirectory => "; move that folder away or use another slot",
        _ => "",
    }
}

impl Cause {
    pub(crate) fn kind(&self) -> StoreErrorKind {
        match self {
            Self::BlankName | Self::LongName { .. } => StoreErrorKind::InvalidName,
            Self::Missing(_) => StoreErrorKind::Missing,
            Self::Taken(_) => StoreErrorKind::AlreadyExists,
            Self::Changed => StoreErrorKind::Changed,
            Self::File(FileError::Foreign) => StoreErrorKind::Foreign,
            Self::File(FileError::TooNew(_)) => StoreErrorKind::TooNew,
            Self::File(FileError::OverLimit(_)) => StoreErrorKind::OverLimit,
            Self::File(FileError::DuplicateId(_)) => StoreErrorKind::InvalidSave,
            Self::File(_) => StoreErrorKind::Damaged,
            Self::Io(_) => StoreErrorKind::Io,
        }
    }
}

impl StoreError {
    pub(crate) fn new(action: &'static str, slot: Option<&str>, cause: impl Into<Cause>) -> Self {
        Self(Box::new(Details { action, slot: slot.map(str::to_owned), cause: cause.into() }))
    }

    /// Which case this is.
    pub fn kind(&self) -> StoreErrorKind {
        self.0.cause.kind()
    }

    /// The slot's name as it was given, if the operation was on one slot.
    pub fn slot(&self) -> Option<&str> {
        self.0.slot.as_deref()
    }

    /// What is wrong with the file, if that is the cause.
    pub fn file_error(&self) -> Option<&FileError> {
        if let Cause::File(error) = &self.0.cause { Some(error) } else { None }
    }

    /// The storage's error, if that is the cause. Its kind tells a full disk from a read-only one.
    pub fn io_error(&self) -> Option<&io::Error> {
        if let Cause::Io(error) = &self.0.cause { Some(error) } else { None }
    }
}

impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { action, slot, cause } = &*self.0;
        match slot {
            Some(slot) => write!(f, "cannot {action} slot {slot:?}: {cause}"),
            None => write!(f, "cannot {action}: {cause}"),
        }
    }
}

/// Shows the message, since this is what `unwrap` and a failed `main` print.
impl fmt::Debug for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for StoreError {}
