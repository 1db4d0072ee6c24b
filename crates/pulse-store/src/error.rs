//! Why an operation on slots failed.

use std::sync::Arc;
use std::{fmt, io};

use pulse_format::FileError;

use crate::name::MAX_STEM_LEN;
use crate::page::IS_BROWSER;

/// A failed operation on slots. Match on [`kind`](Self::kind); the message is complete by itself.
#[derive(Clone)]
pub struct StoreError(Box<Details>);

#[derive(Clone, Debug)]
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
    /// The slot is not as the [`Condition`](crate::Condition) of the write requires. In a bucket, also:
    /// another server has saved this game since it was loaded.
    Changed,
    /// The file fails its checks.
    Damaged,
    /// The file is not a Pulse save.
    Foreign,
    /// The file is in a format from a later release.
    TooNew,
    /// The save is larger or deeper than the [`Limits`](crate::Limits) or the memory allow.
    OverLimit,
    /// The file is encrypted, and these slots do not have its key. It is never replaced.
    WrongKey,
    /// The file is not encrypted, and these slots accept only encrypted ones.
    NotEncrypted,
    /// Two devices have both played on, and the [policy](crate::ConflictPolicy) is to ask.
    Conflict,
    /// The slot was deleted after this save was asked for, or the save's playthrough has been.
    Deleted,
    /// The save to be written contradicts itself, as when two objects have one id.
    InvalidSave,
    /// The call would have to wait, which this storage does not allow. The message names the call to
    /// use. Nothing has been read or changed.
    WouldBlock,
    /// The storage failed; the file may well be sound. See [`StoreError::is_temporary`].
    Io,
}

#[derive(Clone, Debug, thiserror::Error)]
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
    #[error("another server has saved to slot {0:?} since this game was loaded; load it again")]
    Overtaken(String),
    #[error("the files keep changing while they are synced; try again")]
    KeepsChanging,
    #[error("two devices have both played on; choose a side of `conflicts` with `resolve`")]
    Conflict,
    #[error("it was deleted after this save was asked for")]
    SlotDeleted,
    #[error("the playthrough of this save has been deleted; start a new game")]
    PlaythroughDeleted,
    #[error("`{call}` would block, which a browser's storage does not allow; use {instead}")]
    WouldBlock { call: &'static str, instead: String },
    #[error("{0}")]
    File(#[from] FileError),
    #[error("{0}{advice}", advice = advice(.0))]
    Io(Arc<io::Error>),
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::OutOfMemory => {
                Self::File(FileError::OverLimit("it does not fit in memory".into()))
            }
            _ => Self::Io(Arc::new(error)),
        }
    }
}

fn is_temporary(error: &io::Error) -> bool {
    use io::ErrorKind::*;
    matches!(
        error.kind(),
        TimedOut
            | Interrupted
            | WouldBlock
            | ResourceBusy
            | UnexpectedEof
            | BrokenPipe
            | StaleNetworkFileHandle
            | NetworkDown
            | NetworkUnreachable
            | HostUnreachable
            | NotConnected
            | ConnectionRefused
            | ConnectionReset
            | ConnectionAborted
            // No system call gives this kind. It comes from a storage that has not said what went
            // wrong, and to try again is the answer that loses nothing.
            | Other
    )
}

fn advice(error: &io::Error) -> &'static str {
    use io::ErrorKind::*;
    match error.kind() {
        QuotaExceeded if IS_BROWSER => "; delete a save or free some disk space, and try again",
        PermissionDenied if IS_BROWSER => {
            "; allow this site to store data, or open the game in a tab of its own"
        }
        ResourceBusy if IS_BROWSER => "; close the game's other tabs and try again",
        StorageFull | QuotaExceeded | FileTooLarge => "; free some space and try again",
        PermissionDenied | ReadOnlyFilesystem => {
            "; check that the game may read and write the save folder"
        }
        ResourceBusy => "; close other programs that use the saves and try again",
        IsADirectory => "; move that folder away or use another slot",
        _ if is_temporary(error) => "; try again",
        _ => "",
    }
}

impl Cause {
    pub(crate) fn kind(&self) -> StoreErrorKind {
        match self {
            Self::BlankName | Self::LongName { .. } => StoreErrorKind::InvalidName,
            Self::Missing(_) => StoreErrorKind::Missing,
            Self::Taken(_) => StoreErrorKind::AlreadyExists,
            Self::Changed | Self::Overtaken(_) | Self::KeepsChanging => StoreErrorKind::Changed,
            Self::Conflict => StoreErrorKind::Conflict,
            Self::SlotDeleted | Self::PlaythroughDeleted => StoreErrorKind::Deleted,
            Self::File(FileError::NoKey | FileError::WrongKey) => StoreErrorKind::WrongKey,
            Self::File(FileError::NotEncrypted) => StoreErrorKind::NotEncrypted,
            Self::File(FileError::Foreign) => StoreErrorKind::Foreign,
            Self::File(FileError::TooNew(_)) => StoreErrorKind::TooNew,
            Self::File(FileError::OverLimit(_)) => StoreErrorKind::OverLimit,
            Self::File(FileError::DuplicateId(_)) => StoreErrorKind::InvalidSave,
            Self::File(_) => StoreErrorKind::Damaged,
            Self::WouldBlock { .. } => StoreErrorKind::WouldBlock,
            Self::Io(_) => StoreErrorKind::Io,
        }
    }

    pub(crate) fn is_temporary(&self) -> bool {
        matches!(self, Self::Io(error) if is_temporary(error))
    }

    pub(crate) fn io_kind(&self) -> Option<io::ErrorKind> {
        if let Self::Io(error) = self { Some(error.kind()) } else { None }
    }

    /// Whether the backup is the best that is left of a slot that fails in this way.
    pub(crate) fn is_loss(&self) -> bool {
        match self.kind() {
            StoreErrorKind::Damaged | StoreErrorKind::Foreign | StoreErrorKind::Missing => true,
            StoreErrorKind::Io => !self.is_temporary(),
            _ => false,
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

    /// Whether the storage has failed just now, so that the same call may work later: a timeout, a
    /// file that another program holds, a network that is down, or an error of the kind
    /// [`Other`](io::ErrorKind::Other). A load never takes an older save because of such a failure.
    pub fn is_temporary(&self) -> bool {
        self.0.cause.is_temporary()
    }

    pub(crate) fn is_loss(&self) -> bool {
        self.0.cause.is_loss()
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
        let cause = pulse_text::Escaped(cause);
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
