//! Why the manager could not do something.

use std::any::Any;
use std::error::Error;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pulse_format::{ClassName, DataError, DataErrorKind, SaveId};
use pulse_report::{Problem, ProblemKind, Report};
use pulse_store::{StoreError, StoreErrorKind};
use pulse_text::Escaped;

use super::Hook;

/// A failure to build a manager, to save or to load. The message is complete by itself.
pub struct SaveError(Box<Details>);

struct Details {
    kind: SaveErrorKind,
    message: String,
    object: Option<SaveId>,
    class: Option<ClassName>,
    hook: Option<Hook>,
    field: Option<String>,
    cause: Option<Box<dyn Error + Send + Sync>>,
    report: Option<Report>,
}

/// The cases that a game tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SaveErrorKind {
    /// The settings or registrations contradict each other, or name something that does not exist.
    Setup,
    /// A call does not apply to this object, such as one that has no `Saveable`.
    Misuse,
    /// There is nothing to load: no such slot, or no record of the one object asked for.
    NoSave,
    /// The slot could not be read or written.
    Store(StoreErrorKind),
    /// A record does not fit today's types.
    Mismatch,
    /// A record comes from a later version of the game.
    TooNew,
    /// A value cannot be saved in a way that loads again.
    Unwritable,
    /// Two live objects have one id.
    DuplicateId,
    /// An object is alive in the save, destroyed in the world, and nothing can bring it back.
    CannotRestore,
    /// A hook returned an error.
    Hook,
    /// A hook, factory, spawner, collector or serde impl panicked.
    Panicked,
    /// A model stayed pending for longer than its timeout.
    Timeout,
    /// A model waits for a frame, and a blocking call runs none.
    WouldWait,
    /// The game has blocked saving.
    SavingBlocked,
    /// A load stopped halfway, so the world must not be saved.
    HalfLoaded,
    /// The world is empty, as behind a title screen, or is a fresh level after a load that has just failed.
    /// So the player's saves were left alone.
    NotBegun,
    /// The call cannot be made while this operation runs.
    Busy,
    /// The game aborted it.
    Aborted,
}

impl SaveError {
    /// The message is escaped, so it can hold names from a save as they are.
    #[cold]
    pub(crate) fn new(kind: SaveErrorKind, message: impl Into<String>) -> Self {
        Self::relaying(kind, &Escaped(message.into()))
    }

    /// Takes the message of an error that has escaped its own names. Its line breaks are kept, since
    /// it may offer code to paste.
    #[cold]
    pub(crate) fn relaying(kind: SaveErrorKind, error: &dyn fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: error.to_string(),
            object: None,
            class: None,
            hook: None,
            field: None,
            cause: None,
            report: None,
        }))
    }

    pub(crate) fn on(mut self, object: SaveId) -> Self {
        self.0.object = Some(object);
        self
    }

    pub(crate) fn of_class(mut self, class: impl Into<ClassName>) -> Self {
        self.0.class = Some(class.into());
        self
    }

    /// Puts a sentence in front of the message.
    pub(crate) fn prefixed(mut self, sentence: &str) -> Self {
        self.0.message = format!("{}.\n{}", Escaped(sentence), self.0.message);
        self
    }

    pub(crate) fn reworded(mut self, message: String) -> Self {
        self.0.message = message;
        self
    }

    pub(crate) fn in_hook(mut self, hook: Hook) -> Self {
        self.0.hook = Some(hook);
        self
    }

    pub(crate) fn caused_by(mut self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        self.0.cause = Some(cause.into());
        self
    }

    pub(crate) fn with_report(mut self, report: Report) -> Self {
        self.0.report = Some(report);
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> SaveErrorKind {
        self.0.kind
    }

    /// The object that it concerns.
    pub fn object(&self) -> Option<SaveId> {
        self.0.object
    }

    /// The class that it concerns.
    pub fn class(&self) -> Option<&ClassName> {
        self.0.class.as_ref()
    }

    /// The hook that failed or never finished.
    pub fn hook(&self) -> Option<Hook> {
        self.0.hook
    }

    /// The path of the field that it concerns, such as `items[2].weight`.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// The error underneath, if it is an `E`: a `StoreError`, `DataError` or `SettingsError`, or
    /// what a hook returned. The message includes its text.
    pub fn cause_as<E: Error + 'static>(&self) -> Option<&E> {
        self.0.cause.as_ref()?.downcast_ref()
    }

    /// The report of the operation that this error ended.
    pub fn report(&self) -> Option<&Report> {
        self.0.report.as_ref()
    }

    pub(crate) fn to_problem(&self) -> Problem {
        let Details { kind, message, object, class, field, .. } = &*self.0;
        let kind = match kind {
            SaveErrorKind::Mismatch | SaveErrorKind::TooNew => ProblemKind::Mismatch,
            SaveErrorKind::Hook | SaveErrorKind::Panicked => ProblemKind::HookFailed,
            SaveErrorKind::Timeout | SaveErrorKind::WouldWait => ProblemKind::Timeout,
            _ => ProblemKind::Other,
        };
        let mut problem = Problem::new(kind, message);
        if let Some(object) = object {
            problem = problem.with_object(object);
        }
        if let Some(class) = class {
            problem = problem.with_class(class.as_str());
        }
        if let Some(field) = field {
            problem = problem.with_field(field);
        }
        problem
    }
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        match self.0.object.map(|id| id.to_string()) {
            // Most messages leave the object out, so that a report can merge those that are alike.
            Some(id) if !self.0.message.contains(&id) => write!(f, " (object {id})"),
            _ => Ok(()),
        }
    }
}

// `main` prints an error that it returns with `Debug`, where a whole report would bury the message.
impl fmt::Debug for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

impl Error for SaveError {}

impl From<StoreError> for SaveError {
    fn from(error: StoreError) -> Self {
        Self::new(SaveErrorKind::Store(error.kind()), error.to_string()).caused_by(error)
    }
}

impl From<pulse_migrate::MigratorError> for SaveError {
    fn from(error: pulse_migrate::MigratorError) -> Self {
        Self::relaying(SaveErrorKind::Setup, &error).caused_by(error)
    }
}

impl From<DataError> for SaveError {
    fn from(error: DataError) -> Self {
        let kind = match error.kind() {
            DataErrorKind::TooNew => SaveErrorKind::TooNew,
            DataErrorKind::Unwritable | DataErrorKind::TooDeep => SaveErrorKind::Unwritable,
            DataErrorKind::Malformed => SaveErrorKind::Store(StoreErrorKind::Damaged),
            DataErrorKind::OutOfMemory | DataErrorKind::OverLimit => {
                SaveErrorKind::Store(StoreErrorKind::OverLimit)
            }
            _ => SaveErrorKind::Mismatch,
        };
        let mut this = Self::relaying(kind, &error);
        this.0.class = error.class().cloned();
        this.0.field = Some(error.path()).filter(|path| !path.is_empty());
        this.caused_by(error)
    }
}

/// What becomes of an error that concerns one row of a table of objects.
#[derive(Debug)]
pub(crate) enum Failures {
    /// It fails the whole operation, which can still refuse before any harm.
    Fatal,
    /// It is listed with its row, and the other objects go on.
    Listed(Vec<(u32, SaveError)>),
}

impl Failures {
    pub(crate) fn listed() -> Self {
        Self::Listed(Vec::new())
    }

    #[cold]
    pub(crate) fn add(&mut self, row: u32, error: SaveError) -> Result<(), SaveError> {
        match self {
            Self::Fatal => return Err(error),
            Self::Listed(list) => list.push((row, error)),
        }
        Ok(())
    }

    /// Takes those that are listed so far.
    pub(crate) fn take(&mut self) -> Vec<(u32, SaveError)> {
        match self {
            Self::Fatal => Vec::new(),
            Self::Listed(list) => std::mem::take(list),
        }
    }
}

/// Runs the game's code, and turns a panic in it into an error. The manager stays usable, since it
/// treats whatever that code was working on as failed.
#[inline]
pub(crate) fn contain<T>(work: impl FnOnce() -> Result<T, SaveError>) -> Result<T, SaveError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = format!("code that Pulse called has panicked: {}", panic_text(&*panic));
        Err(SaveError::new(SaveErrorKind::Panicked, message))
    })
}

pub(super) fn panic_text(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| panic.downcast_ref().copied()).unwrap_or("no message")
}
