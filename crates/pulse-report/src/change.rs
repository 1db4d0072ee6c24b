//! What a load did to make old records fit today's types.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One thing that was done to a record.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Change {
    /// Its class name was replaced.
    Redirect {
        /// The name in the save.
        from: String,
        /// The name that it was read under.
        to: String,
    },
    /// A migration ran on it.
    Migration {
        /// The class that the migration takes.
        from: String,
        /// The version that it takes.
        from_version: u32,
        /// The class that it gives.
        to: String,
        /// The version that it gives.
        to_version: u32,
    },
    /// No migration fitted, and the fallback decided.
    Fallback {
        /// The fallback's name, such as `KeepOldModel`.
        name: String,
    },
    /// A stored field had no place in today's type.
    DroppedField {
        /// The field's path.
        field: String,
    },
    /// A field that the record lacks got a default.
    FilledField {
        /// The field's path.
        field: String,
    },
    /// A patch, or a redirect or discard of a name, ran on the save.
    Patch {
        /// The patch's name, or a text such as `redirect kind "wolf"`.
        name: String,
    },
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Redirect { from, to } => write!(f, "redirected from {from} to {to}"),
            Self::Migration { from, from_version, to, to_version } => {
                write!(f, "migrated from {from} v{from_version} to {to} v{to_version}")
            }
            Self::Fallback { name } => write!(f, "used the fallback {name}"),
            Self::DroppedField { field } => write!(f, "dropped the field {field}"),
            Self::FilledField { field } => write!(f, "filled the field {field}"),
            Self::Patch { name } => write!(f, "applied {name}"),
        }
    }
}

/// A [`Change`], and how often it was made to records of one class.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassChange {
    pub(crate) class: String,
    pub(crate) change: Change,
    pub(crate) count: u64,
}

impl ClassChange {
    /// The class of the records.
    pub fn class(&self) -> &str {
        &self.class
    }

    /// What was done to them.
    pub fn change(&self) -> &Change {
        &self.change
    }

    /// How often.
    pub fn count(&self) -> u64 {
        self.count
    }
}
