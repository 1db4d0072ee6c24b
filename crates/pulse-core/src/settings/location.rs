//! Where a setting was written.

use std::fmt;
use std::sync::Arc;

/// A line of a settings file. It prints as `pulse.toml:12`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingsLocation {
    pub(super) file: Arc<str>,
    pub(super) line: usize,
}

impl SettingsLocation {
    /// The file's name or path, as it was given.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }
}

impl fmt::Display for SettingsLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", pulse_text::Escaped(&self.file), self.line)
    }
}

/// The location of a value that came from a file. All origins are equal, so that settings compare
/// by what they say and not by where they say it.
#[derive(Clone, Debug, Default)]
pub(super) struct Origin(pub(super) Option<SettingsLocation>);

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Origin {}
