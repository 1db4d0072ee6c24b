//! What is wrong with a document, and where.

use std::fmt::{self, Display};

/// A line and a column, each from 1.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub(super) line: usize,
    pub(super) column: usize,
}

impl Position {
    pub(super) const START: Self = Self { line: 1, column: 1 };

    /// Where `text` ends, if it starts here.
    pub(super) fn after(self, text: &str) -> Self {
        match text.rsplit_once('\n') {
            None => Self { line: self.line, column: self.column + text.chars().count() },
            Some((earlier, last)) => Self {
                line: self.line + earlier.matches('\n').count() + 1,
                column: last.chars().count() + 1,
            },
        }
    }
}

/// `Display` gives it as `line:column: path: message`.
pub(crate) struct Mistake {
    position: Position,
    /// Innermost first.
    path: Vec<String>,
    message: String,
}

impl Mistake {
    pub(super) fn new(position: Position, message: impl Display) -> Self {
        Self { position, path: Vec::new(), message: message.to_string() }
    }

    /// The way to it from the root of the document, such as `.items[2]`.
    pub(crate) fn path(&self) -> String {
        self.path.iter().rev().map(String::as_str).collect()
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }
}

impl Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: ", self.position.line, self.position.column)?;
        if let Some(path) = self.path().strip_prefix('.') {
            write!(f, "{path}: ")?;
        }
        f.write_str(&self.message)
    }
}

/// Adds a step to the path of a mistake as it travels outwards.
pub(crate) trait Within {
    fn in_key(self, key: &str) -> Self;
    fn in_item(self, index: usize) -> Self;
}

impl<T> Within for Result<T, Mistake> {
    fn in_key(mut self, key: &str) -> Self {
        if let Err(mistake) = &mut self {
            mistake.path.push(format!(".{}", excerpt(key)));
        }
        self
    }

    fn in_item(mut self, index: usize) -> Self {
        if let Err(mistake) = &mut self {
            mistake.path.push(format!("[{index}]"));
        }
        self
    }
}

/// Text from a document as a message may repeat it. No name in a shape is cut short.
pub(crate) fn excerpt(text: &str) -> String {
    const MAX_CHARACTERS: usize = 256;
    pulse_text::excerpt(text, MAX_CHARACTERS)
}

pub(super) fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned()
}
