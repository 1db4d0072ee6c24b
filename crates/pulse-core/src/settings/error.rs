//! The error of reading, changing or checking settings.

use std::{fmt, io};

use pulse_text::{Escaped, nearest};

use super::location::{Origin, SettingsLocation};
use crate::base::{SaveError, SaveErrorKind};

/// A setting that cannot be used, or a settings file that cannot be read.
pub struct SettingsError {
    message: String,
    location: Option<SettingsLocation>,
    suggestion: Option<String>,
    cause: Option<io::Error>,
}

impl SettingsError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), location: None, suggestion: None, cause: None }
    }

    pub(super) fn unreadable(file: &str, cause: io::Error) -> Self {
        let error = Self::new(format!("could not read the settings file {file}: {cause}"));
        Self { cause: Some(cause), ..error }
    }

    pub(super) fn at(self, origin: &Origin) -> Self {
        Self { location: origin.0.clone(), ..self }
    }

    /// Suggests the one of `valid` that is most like `found`.
    pub(super) fn nearest<'a>(self, found: &str, valid: impl Iterator<Item = &'a str>) -> Self {
        Self { suggestion: nearest(found, valid).map(str::to_owned), ..self }
    }

    /// The file and line of the mistake. `None` for a value set from Rust, or an unreadable file.
    pub fn location(&self) -> Option<&SettingsLocation> {
        self.location.as_ref()
    }

    /// For an unknown key, choice or class, the nearest valid name.
    pub fn suggestion(&self) -> Option<&str> {
        self.suggestion.as_deref()
    }

    /// What the system answered, if the file could not be read at all.
    pub fn io_error(&self) -> Option<&io::Error> {
        self.cause.as_ref()
    }
}

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        write!(f, "{}", Escaped(&self.message))?;
        match &self.suggestion {
            Some(name) => write!(f, "; the nearest valid name is `{}`", Escaped(name)),
            None => Ok(()),
        }
    }
}

/// Shows the message, since this is what `unwrap` and a failed `main` print.
impl fmt::Debug for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl std::error::Error for SettingsError {}

impl From<SettingsError> for SaveError {
    fn from(error: SettingsError) -> Self {
        Self::new(SaveErrorKind::Setup, error.to_string()).caused_by(error)
    }
}
