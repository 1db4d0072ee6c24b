//! Redirects and migrations that are written as data.

use pulse_format::{ClassName, Value};
use pulse_migrate::__private::Rule;
use pulse_migrate::Migration;

use super::location::{Origin, SettingsLocation};

/// Says that a class has a new name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassRedirect {
    pub(super) old: ClassName,
    pub(super) new: ClassName,
    pub(super) origin: Origin,
}

impl ClassRedirect {
    /// The name in old saves.
    pub fn old_class(&self) -> &ClassName {
        &self.old
    }

    /// The name that replaces it.
    pub fn new_class(&self) -> &ClassName {
        &self.new
    }

    /// Where it was written, if it came from a file.
    pub fn location(&self) -> Option<&SettingsLocation> {
        self.origin.0.as_ref()
    }
}

/// A migration that drops fields, then renames others all at once, then sets some.
///
/// A field is named by its path, such as `audio.volume`.
#[derive(Clone, Debug, PartialEq)]
pub struct MigrationRule {
    pub(super) from: (ClassName, u32),
    pub(super) to: (ClassName, u32),
    pub(super) drops: Vec<String>,
    pub(super) renames: Vec<(String, String)>,
    pub(super) sets: Vec<(String, Value)>,
    pub(super) origin: Origin,
    pub(super) target_origin: Origin,
}

impl MigrationRule {
    /// A rule from one class and version to another, which changes no field yet.
    pub fn new(from: (impl Into<ClassName>, u32), to: (impl Into<ClassName>, u32)) -> Self {
        Self {
            from: (from.0.into(), from.1),
            to: (to.0.into(), to.1),
            drops: Vec::new(),
            renames: Vec::new(),
            sets: Vec::new(),
            origin: Origin::default(),
            target_origin: Origin::default(),
        }
    }

    /// Drops a field of the old record.
    #[must_use]
    pub fn with_drop(mut self, path: impl Into<String>) -> Self {
        self.drops.push(path.into());
        self
    }

    /// Moves a field of the old record to a new path.
    #[must_use]
    pub fn with_rename(mut self, old: impl Into<String>, new: impl Into<String>) -> Self {
        self.renames.push((old.into(), new.into()));
        self
    }

    /// Gives a field of the new record a value.
    #[must_use]
    pub fn with_set(mut self, path: impl Into<String>, value: impl Into<Value>) -> Self {
        self.sets.push((path.into(), value.into()));
        self
    }

    /// The class and version that it takes.
    pub fn source(&self) -> (&ClassName, u32) {
        (&self.from.0, self.from.1)
    }

    /// The class and version that it gives.
    pub fn target(&self) -> (&ClassName, u32) {
        (&self.to.0, self.to.1)
    }

    /// Where the class that it takes was written, if it came from a file.
    pub fn location(&self) -> Option<&SettingsLocation> {
        self.origin.0.as_ref()
    }

    /// Where the class that it gives was written, if it came from a file.
    pub fn target_location(&self) -> Option<&SettingsLocation> {
        self.target_origin.0.as_ref()
    }
}

impl From<MigrationRule> for Migration {
    fn from(rule: MigrationRule) -> Self {
        let origin = rule.location().map_or("a rule".into(), |at| format!("the rule at {at}"));
        let edits = Rule { drops: rule.drops, renames: rule.renames, sets: rule.sets };
        edits.between(rule.from, rule.to).__defined(&origin)
    }
}
