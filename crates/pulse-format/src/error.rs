//! Why a value could not be written or read.

use std::fmt::{self, Display, Write as _};

use pulse_text::Escaped;
use serde::{de, ser};

use crate::ClassName;
use crate::memory::Shortage;

/// A value that cannot be written, or a stored value that does not match its type.
///
/// It gives the class, the path of the field, the cause and the fix.
// Boxed, so that the `Result` of every field's call fits in registers.
#[derive(Clone)]
pub struct DataError(pub(crate) Box<Details>);

#[derive(Clone, Debug)]
pub(crate) struct Details {
    kind: DataErrorKind,
    cause: String,
    class: Option<(ClassName, u32)>,
    writing: bool,
    /// Advice in place of the kind's own.
    pub(crate) fix: Option<String>,
    /// Innermost first, since steps are added as the error travels outwards.
    pub(crate) path: Vec<Step>,
}

/// One step of the path to the value that an error is about.
#[derive(Clone, Debug)]
pub enum Step {
    /// A field or a variant.
    Name(String),
    /// An item of a list, or an entry of a map.
    Index(usize),
}

/// The cause of a [`DataError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataErrorKind {
    /// The stored class is not the one asked for.
    ClassDiffers,
    /// The stored version is older than this build's.
    OlderVersion,
    /// The stored version is newer than this build's.
    TooNew,
    /// A stored field has no home in the type.
    UnknownField,
    /// A stored variant has no home in the type.
    UnknownVariant,
    /// The type requires a field that was not stored.
    MissingField,
    /// A stored value does not fit the field's type.
    DoesNotFit,
    /// The type's `Serialize` failed, or wrote what its `Deserialize` cannot read.
    Unwritable,
    /// The value nests more deeply than the [`Limits`](crate::Limits) allow.
    TooDeep,
    /// The bytes do not follow their own shape.
    Malformed,
    /// The value is sound, but too large for the memory that is left.
    OutOfMemory,
    /// The value is sound, but would take more memory than the [`Limits`](crate::Limits) allow.
    OverLimit,
    /// A migration refused the value.
    MigrationFailed,
}

impl DataErrorKind {
    /// Whether the stored value is sound but does not match its type, which a redirect, a migration
    /// or a fallback can settle.
    pub fn is_mismatch(self) -> bool {
        matches!(
            self,
            Self::ClassDiffers
                | Self::OlderVersion
                | Self::UnknownField
                | Self::UnknownVariant
                | Self::MissingField
                | Self::DoesNotFit
        )
    }
}

#[doc(hidden)]
impl From<Shortage> for DataError {
    #[cold]
    fn from(shortage: Shortage) -> Self {
        match shortage {
            Shortage::OverLimit(most) => Self::new(
                DataErrorKind::OverLimit,
                format_args!("its values would take more than {most} bytes of memory"),
            ),
            Shortage::OutOfMemory => {
                Self::new(DataErrorKind::OutOfMemory, "its values do not fit in memory")
            }
        }
    }
}

impl DataError {
    #[cold]
    pub(crate) fn new(kind: DataErrorKind, cause: impl Display) -> Self {
        let cause = Escaped(cause).to_string();
        Self(Box::new(Details {
            kind,
            cause,
            class: None,
            writing: false,
            fix: None,
            path: Vec::new(),
        }))
    }

    #[cold]
    pub(crate) fn malformed(cause: impl Display) -> Self {
        Self::new(DataErrorKind::Malformed, cause)
    }

    /// Whether it says that the value is too large, which no other way of reading it would change.
    pub(crate) fn is_shortage(&self) -> bool {
        matches!(self.0.kind, DataErrorKind::OverLimit | DataErrorKind::OutOfMemory)
    }

    #[cold]
    pub(crate) fn misfit(stored: impl Display, expected: impl Display) -> Self {
        let cause = format_args!("the save holds {stored}, but this build expects {expected}");
        Self::new(DataErrorKind::DoesNotFit, cause)
    }

    #[cold]
    pub(crate) fn unknown_stored_field(field: &str) -> Self {
        Self::new(DataErrorKind::UnknownField, "the save has this field, but the type does not")
            .in_field(field)
    }

    /// The error for a class stored at one version and read at another.
    #[cold]
    pub(crate) fn version(class: &str, stored: u32, current: u32) -> Self {
        let kind =
            if stored > current { DataErrorKind::TooNew } else { DataErrorKind::OlderVersion };
        let cause = format_args!(
            "the save has `{class}` version {stored}, and this build has version {current}"
        );
        Self::new(kind, cause)
    }

    #[cold]
    pub(crate) fn in_field(mut self, name: &str) -> Self {
        self.0.path.push(Step::Name(name.to_owned()));
        self
    }

    #[cold]
    pub(crate) fn in_item(mut self, index: usize) -> Self {
        self.0.path.push(Step::Index(index));
        self
    }

    #[cold]
    pub(crate) fn reading(mut self, class: &ClassName, version: u32) -> Self {
        self.0.class = Some((class.clone(), version));
        self
    }

    #[cold]
    pub(crate) fn writing(self, class: &str, version: u32) -> Self {
        let mut error = self.reading(&class.into(), version);
        error.0.writing = true;
        error
    }

    /// Turns the failure to read a value back into the reason for not saving it.
    #[cold]
    pub(crate) fn on_reading_back(mut self) -> Self {
        let cause = &self.0.cause;
        let (cause, fix) = match self.0.kind {
            DataErrorKind::TooDeep
            | DataErrorKind::OutOfMemory
            | DataErrorKind::OverLimit
            | DataErrorKind::Unwritable => {
                return self;
            }
            DataErrorKind::UnknownField => (
                "the type writes this field, but does not read it",
                "Give it `#[serde(skip)]`, or an `alias` with the name that is written. If an \
                 earlier variant of an enum takes the value, put that variant last",
            ),
            DataErrorKind::MissingField => (
                "the type requires this field, but does not write it",
                "Give it `#[serde(default)]`, or have it written",
            ),
            DataErrorKind::UnknownVariant => (
                cause.as_str(),
                "Keep a variant that is never read out of what is saved, or give it an `alias` \
                 with the name that is written",
            ),
            // serde gives these two causes as text alone. They choose nothing but the advice.
            _ if cause.contains("128 is not supported") => (
                cause.as_str(),
                "serde cannot read 128-bit numbers under `flatten`, `untagged` and `tag`. Use a \
                 smaller number there, or text",
            ),
            _ if cause.contains("untagged enum") => (
                cause.as_str(),
                "Each variant of an `untagged` enum must read what it writes, and serde cannot \
                 read 128-bit numbers there",
            ),
            _ => (
                cause.as_str(),
                "If the type checks its values as it loads, keep them valid where the game changes \
                 them. Otherwise make its `Deserialize` read what its `Serialize` writes",
            ),
        };
        self.0.cause = format!("serde cannot read back what it wrote ({cause})");
        self.0.kind = DataErrorKind::Unwritable;
        self.0.fix = Some(fix.into());
        self
    }

    /// The way to where it arose, outermost first.
    pub(crate) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.0.path.iter().rev()
    }

    pub(crate) fn cause(&self) -> &str {
        &self.0.cause
    }

    /// What went wrong.
    pub fn kind(&self) -> DataErrorKind {
        self.0.kind
    }

    /// The class of the record, as it is stored.
    pub fn class(&self) -> Option<&ClassName> {
        self.0.class.as_ref().map(|(class, _)| class)
    }

    /// The version of the record, as it is stored.
    pub fn version_stored(&self) -> Option<u32> {
        self.0.class.as_ref().map(|(_, version)| *version)
    }

    /// Where in the value, such as `items[2].weight`. Empty for the value as a whole.
    pub fn path(&self) -> String {
        let mut path = String::new();
        for step in self.steps() {
            let _ = match step {
                Step::Name(name) if path.is_empty() => write!(path, "{name}"),
                Step::Name(name) => write!(path, ".{name}"),
                Step::Index(index) => write!(path, "[{index}]"),
            };
        }
        path
    }

    pub(crate) fn advice(&self) -> &str {
        if let Some(fix) = &self.0.fix {
            return fix;
        }
        match self.0.kind {
            DataErrorKind::ClassDiffers => {
                "If the class was renamed, add a redirect; otherwise add a migration between the two"
            }
            DataErrorKind::OlderVersion => {
                "Add a migration from the saved version, and read the value with `Migrator::get`: \
                 `SaveGame::get` runs no migrations"
            }
            DataErrorKind::TooNew => "The save comes from a newer build; update the game",
            DataErrorKind::UnknownField | DataErrorKind::UnknownVariant => {
                "If it was renamed, give it `#[serde(alias = \"old name\")]`; if it was removed, \
                 raise the class's version and add a migration"
            }
            DataErrorKind::MissingField => {
                "Make the field an `Option` or give it `#[serde(default)]`, or raise the class's \
                 version and add a migration"
            }
            DataErrorKind::DoesNotFit => "Raise the class's version and add a migration",
            DataErrorKind::Unwritable => {
                "The type's `Serialize` refuses this value, so keep it out of what is saved"
            }
            DataErrorKind::TooDeep => "Flatten the data, or raise `Limits::with_max_depth`",
            DataErrorKind::Malformed => "The save is damaged",
            DataErrorKind::OutOfMemory => "Free some memory and try again",
            DataErrorKind::OverLimit => "If that is intended, raise `Limits::with_max_memory`",
            DataErrorKind::MigrationFailed => "Make the migration handle this value",
        }
    }
}

impl Display for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.writing { "cannot save " } else { "cannot load " })?;
        match &self.0.class {
            Some((class, version)) => write!(f, "`{}` version {version}", Escaped(class))?,
            None => f.write_str("a value")?,
        }
        if !self.0.path.is_empty() {
            write!(f, " at `{}`", Escaped(self.path()))?;
        }
        write!(f, ": {}. {}", self.0.cause, self.advice())
    }
}

/// Shows the message, since this is what `unwrap` and a failed `main` print.
impl fmt::Debug for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for DataError {}

impl ser::Error for DataError {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(DataErrorKind::Unwritable, cause)
    }
}

impl de::Error for DataError {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(DataErrorKind::DoesNotFit, cause)
    }

    fn invalid_type(stored: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::misfit(stored, expected)
    }

    fn invalid_value(stored: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::misfit(stored, expected)
    }

    fn invalid_length(len: usize, expected: &dyn de::Expected) -> Self {
        Self::misfit(format_args!("{len} item(s)"), expected)
    }

    fn unknown_variant(variant: &str, _: &'static [&'static str]) -> Self {
        let cause = format_args!("the save has the variant `{variant}`, but the enum does not");
        Self::new(DataErrorKind::UnknownVariant, cause)
    }

    fn unknown_field(field: &str, _: &'static [&'static str]) -> Self {
        Self::unknown_stored_field(field)
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::new(DataErrorKind::UnknownField, "the save has this field under two of its names")
            .in_field(field)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(
            DataErrorKind::MissingField,
            "the type requires this field, but the save lacks it",
        )
        .in_field(field)
    }
}
