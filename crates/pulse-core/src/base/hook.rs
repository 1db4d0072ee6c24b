//! The hooks of a model: their names, their answers, and calling one safely.

use std::error::Error;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use pulse_format::SaveId;

use super::error::panic_text;
use super::{SaveError, SaveErrorKind};

/// What a hook returns.
pub type ModelResult = Result<Step, ModelError>;

/// Whether a hook has finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// It has.
    Done,
    /// It waits for something, and is called again next tick.
    Pending,
}

/// How long a hook may stay pending, in real time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Timeout {
    /// As long as the setting `default_process_timeout` says.
    Default,
    /// This long.
    After(Duration),
    /// For ever.
    Never,
}

/// One of the hooks of a [`SaveModel`](crate::SaveModel). It prints as the method's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Hook {
    /// [`SaveModel::initialize`](crate::SaveModel::initialize)
    Initialize,
    /// [`SaveModel::before_save`](crate::SaveModel::before_save)
    BeforeSave,
    /// [`SaveModel::save`](crate::SaveModel::save)
    Save,
    /// [`SaveModel::after_save`](crate::SaveModel::after_save)
    AfterSave,
    /// [`SaveModel::before_load`](crate::SaveModel::before_load)
    BeforeLoad,
    /// [`SaveModel::load`](crate::SaveModel::load)
    Load,
    /// [`SaveModel::after_load`](crate::SaveModel::after_load)
    AfterLoad,
}

impl fmt::Display for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Initialize => "initialize",
            Self::BeforeSave => "before_save",
            Self::Save => "save",
            Self::AfterSave => "after_save",
            Self::BeforeLoad => "before_load",
            Self::Load => "load",
            Self::AfterLoad => "after_load",
        })
    }
}

/// Why a hook or a spawner failed. `?` makes one from any error, and the manager adds object, class
/// and hook.
#[derive(Debug)]
pub struct ModelError(Box<dyn Error + Send + Sync>);

impl ModelError {
    /// An error with this message.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string().into())
    }

    /// The error for the game's code that has failed with this one.
    #[cold]
    pub(crate) fn into_failure(self, what: &str) -> SaveError {
        SaveError::new(SaveErrorKind::Hook, format!("{what}: {self}")).caused_by(self.0)
    }
}

impl<E: Error + Send + Sync + 'static> From<E> for ModelError {
    fn from(error: E) -> Self {
        Self(Box::new(error))
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Runs a hook, and says whose it was if it fails or panics.
#[inline(always)]
pub(crate) fn guard<T>(
    id: SaveId,
    class: &str,
    hook: Hook,
    run: impl FnOnce() -> Result<T, ModelError>,
) -> Result<T, SaveError> {
    match catch_unwind(AssertUnwindSafe(run)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(failure(id, class, hook, Ok(error))),
        Err(panic) => Err(failure(id, class, hook, Err(panic))),
    }
}

#[cold]
fn failure(
    id: SaveId,
    class: &str,
    hook: Hook,
    cause: std::thread::Result<ModelError>,
) -> SaveError {
    let error = match cause {
        Ok(error) => error.into_failure(&format!("the `{hook}` hook of `{class}` failed")),
        Err(panic) => {
            let text = panic_text(&*panic);
            let message = format!("the `{hook}` hook of `{class}` panicked: {text}");
            SaveError::new(SaveErrorKind::Panicked, message)
        }
    };
    error.on(id).of_class(class).in_hook(hook)
}
