//! Factories made of rules, which designers change without compiling.

use std::collections::BTreeSet;

use pulse_format::{ClassName, Kind, Scope, Tag};
use unicode_normalization::UnicodeNormalization;

use super::location::{Origin, SettingsLocation};

/// A named list of rules that choose an object's model class. The first rule that matches wins.
///
/// ```
/// use pulse_core::{DataFactory, DataRule, Tag};
///
/// let factory = DataFactory::new("loot")
///     .with_rule(DataRule::new("game.Vault").with_tag("loot").with_tag("locked"))
///     .with_rule(DataRule::new("game.Chest").with_tag("loot"));
///
/// assert_eq!(factory.class_for(None, &[Tag::from("loot")].into(), None), Some(&"game.Chest".into()));
/// assert_eq!(factory.class_for(None, &[].into(), None), None);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataFactory {
    pub(super) name: String,
    pub(super) rules: Vec<DataRule>,
    pub(super) origin: Origin,
}

impl DataFactory {
    /// A factory with no rules. `name` is what reports and errors call it.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), rules: Vec::new(), origin: Origin::default() }
    }

    /// Adds a rule after the others.
    #[must_use]
    pub fn with_rule(mut self, rule: DataRule) -> Self {
        self.rules.push(rule);
        self
    }

    /// What reports and errors call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its rules, in the order in which they are tried.
    pub fn rules(&self) -> &[DataRule] {
        &self.rules
    }

    /// Where it was written, if it came from a file.
    pub fn location(&self) -> Option<&SettingsLocation> {
        self.origin.0.as_ref()
    }

    /// The model class for an object of this kind, with these tags, in this scope. `None` declines.
    #[doc(hidden)]
    pub fn class_for(
        &self,
        kind: Option<&Kind>,
        tags: &BTreeSet<Tag>,
        scope: Option<&Scope>,
    ) -> Option<&ClassName> {
        self.rules.iter().find(|rule| rule.matches(kind, tags, scope)).map(DataRule::model)
    }
}

/// Gives a model class to the objects that meet all of its conditions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataRule {
    pub(super) model: ClassName,
    pub(super) kind: Option<Kind>,
    pub(super) tags: Vec<Tag>,
    pub(super) scope: Option<Scope>,
    pub(super) origin: Origin,
}

impl DataRule {
    /// A rule that gives `model` to every object, until conditions are added.
    pub fn new(model: impl Into<ClassName>) -> Self {
        let origin = Origin::default();
        Self { model: model.into(), kind: None, tags: Vec::new(), scope: None, origin }
    }

    /// Matches only objects of this kind.
    #[must_use]
    pub fn with_kind(mut self, kind: impl Into<Kind>) -> Self {
        self.kind = Some(kind.into());
        self
    }

    /// Matches only objects that have this tag, as well as any named before.
    #[must_use]
    pub fn with_tag(mut self, tag: impl Into<Tag>) -> Self {
        self.tags.push(tag.into());
        self
    }

    /// Matches only objects in this scope.
    #[must_use]
    pub fn with_scope(mut self, scope: impl Into<Scope>) -> Self {
        self.scope = Some(scope.into());
        self
    }

    /// The class that it gives.
    pub fn model(&self) -> &ClassName {
        &self.model
    }

    /// Where its class was written, if it came from a file.
    pub fn location(&self) -> Option<&SettingsLocation> {
        self.origin.0.as_ref()
    }

    /// Its conditions as text, which does not depend on the order in which they were given.
    pub(crate) fn conditions(&self) -> String {
        let kind = self.kind.iter().map(|kind| format!("kind {kind:?}"));
        let tags = BTreeSet::from_iter(&self.tags).into_iter().map(|tag| format!("tag {tag:?}"));
        let scope = self.scope.iter().map(|scope| format!("scope {scope:?}"));
        let all = Vec::from_iter(kind.chain(tags).chain(scope));
        if all.is_empty() { "any object".into() } else { all.join(", ") }
    }

    fn matches(&self, kind: Option<&Kind>, tags: &BTreeSet<Tag>, scope: Option<&Scope>) -> bool {
        let is = |wanted: Option<&str>, found: Option<&str>| {
            wanted.is_none_or(|wanted| found.is_some_and(|found| same_text(wanted, found)))
        };
        let has = |wanted: &Tag| tags.iter().any(|tag| same_text(wanted.as_str(), tag.as_str()));
        is(self.kind.as_ref().map(Kind::as_str), kind.map(Kind::as_str))
            && is(self.scope.as_ref().map(Scope::as_str), scope.map(Scope::as_str))
            && self.tags.iter().all(has)
    }
}

/// `é` can be one character or two, and a scope named after a file on macOS often has the form that
/// a designer does not type.
fn same_text(a: &str, b: &str) -> bool {
    a == b || (!a.is_ascii() && !b.is_ascii() && a.nfd().eq(b.nfd()))
}
