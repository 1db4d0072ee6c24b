//! The settings that are read once.

use pulse_format::ClassName;
use pulse_migrate::{MigratorBuilder, SavedName};

use super::{ClassRedirect, DataFactory, MigrationRule};

/// The settings that are read once, when a manager or the pool is built. Empty by default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StartupSettings {
    pub(super) default_model_factory: Option<DataFactory>,
    pub(super) save_model_factories: Vec<DataFactory>,
    pub(super) migrations: Vec<MigrationRule>,
    pub(super) class_redirects: Vec<ClassRedirect>,
    pub(super) name_redirects: Vec<(SavedName, SavedName)>,
    pub(super) discards: Vec<SavedName>,
}

impl StartupSettings {
    /// Sets the data factory that is asked after all registered factories.
    #[must_use]
    pub fn with_default_model_factory(mut self, factory: DataFactory) -> Self {
        self.default_model_factory = Some(factory);
        self
    }

    /// Adds a data factory, which is asked before those added earlier.
    #[must_use]
    pub fn with_save_model_factory(mut self, factory: DataFactory) -> Self {
        self.save_model_factories.push(factory);
        self
    }

    /// Adds a migration rule.
    #[must_use]
    pub fn with_migration(mut self, rule: MigrationRule) -> Self {
        self.migrations.push(rule);
        self
    }

    /// Adds a redirect from an old class name to a new one.
    #[must_use]
    pub fn with_class_redirect(
        mut self,
        old: impl Into<ClassName>,
        new: impl Into<ClassName>,
    ) -> Self {
        let old = old.into();
        let new = new.into();
        self.class_redirects.push(ClassRedirect { old, new, origin: Default::default() });
        self
    }

    /// The data factory that is asked after all registered factories.
    pub fn default_model_factory(&self) -> Option<&DataFactory> {
        self.default_model_factory.as_ref()
    }

    /// The further data factories in the order of registration, so the last is asked first.
    pub fn save_model_factories(&self) -> &[DataFactory] {
        &self.save_model_factories
    }

    /// The migration rules.
    pub fn migrations(&self) -> &[MigrationRule] {
        &self.migrations
    }

    /// The class redirects.
    pub fn class_redirects(&self) -> &[ClassRedirect] {
        &self.class_redirects
    }

    /// The redirects of kinds, scopes, tags, keys and objects, each from the old name to the new.
    pub fn name_redirects(&self) -> &[(SavedName, SavedName)] {
        &self.name_redirects
    }

    /// The names whose records are dropped from earlier saves.
    pub fn discards(&self) -> &[SavedName] {
        &self.discards
    }

    /// Adds the redirects, discards and migration rules to a migrator, for use with no manager.
    pub fn add_migrations_to(&self, builder: MigratorBuilder) -> MigratorBuilder {
        let redirects = self.class_redirects.iter();
        let builder = redirects.fold(builder, |builder, to| builder.redirect(&to.old, &to.new));
        let builder = builder.with_settings(&self.name_redirects, &self.discards);
        self.migrations.iter().cloned().fold(builder, MigratorBuilder::migration)
    }

    pub(super) fn factories(&self) -> impl Iterator<Item = &DataFactory> {
        self.default_model_factory.iter().chain(&self.save_model_factories)
    }
}
