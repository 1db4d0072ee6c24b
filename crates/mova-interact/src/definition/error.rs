use std::{fmt, path::Path};

use pulse_text::{Escaped, excerpt};

use crate::suggestion::{Hint, nearest};

/// The most characters of a name that a message repeats.
pub(super) const MAX_QUOTED: usize = 200;

/// A mistake in a definition: where it is, what is wrong, and what was probably meant.
#[derive(Clone, PartialEq, Eq)]
pub struct DefinitionError {
    pub(super) file: Option<Box<Path>>,
    pub(super) place: Place,
    pub(super) line_and_column: Option<(usize, usize)>,
    problem: String,
    suggestion: Option<String>,
}

impl DefinitionError {
    /// The line and column of the mistake, from 1, if the definition was read from text.
    pub fn line_and_column(&self) -> Option<(usize, usize)> {
        self.line_and_column
    }

    /// For an unknown name, the known one that is most like it.
    pub fn suggestion(&self) -> Option<&str> {
        self.suggestion.as_deref()
    }
}

impl fmt::Display for DefinitionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("invalid definition")?;
        if let Some(file) = &self.file {
            write!(f, " {}", Escaped(file.display()))?;
        }
        if let Some((line, column)) = self.line_and_column {
            write!(f, " at line {line}, column {column}")?;
        }
        for (depth, key) in self.place.0.iter().enumerate() {
            match key {
                Key::Field(field) if depth == 0 => write!(f, " in {field}")?,
                Key::Field(field) => write!(f, ".{field}")?,
                Key::Name(name) if name.len() > MAX_QUOTED => {
                    write!(f, "[\"{}\"]", excerpt(name, MAX_QUOTED))?
                }
                Key::Name(name) => write!(f, "[{name:?}]")?,
                Key::Index(index) => write!(f, "[{index}]")?,
            }
        }
        write!(f, ": {}", Escaped(&self.problem))
    }
}

/// Shows the message, since this is what `unwrap` and a failed `main` print.
impl fmt::Debug for DefinitionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl std::error::Error for DefinitionError {}

/// The way from the top of a definition to one value, in the terms of its RON form.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Place(pub(super) Vec<Key>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Key {
    Field(&'static str),
    Name(String),
    Index(usize),
}

impl Place {
    pub(super) fn top(field: &'static str) -> Self {
        Self(vec![Key::Field(field)])
    }

    pub(super) fn field(&self, field: &'static str) -> Self {
        self.join(Key::Field(field))
    }

    pub(super) fn name(&self, name: &str) -> Self {
        self.join(Key::Name(name.to_owned()))
    }

    pub(super) fn index(&self, index: usize) -> Self {
        self.join(Key::Index(index))
    }

    fn join(&self, key: Key) -> Self {
        Self(self.0.iter().cloned().chain([key]).collect())
    }

    pub(super) fn error(&self, problem: impl Into<String>) -> DefinitionError {
        DefinitionError {
            file: None,
            place: self.clone(),
            line_and_column: None,
            problem: problem.into(),
            suggestion: None,
        }
    }

    pub(super) fn unknown<'a>(
        &self,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> DefinitionError {
        let suggestion = nearest(name, known);
        let name = excerpt(name, MAX_QUOTED);
        let error = self.error(format!("unknown {what} `{name}`{}", Hint(&suggestion)));
        DefinitionError { suggestion, ..error }
    }
}
