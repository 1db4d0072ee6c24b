//! The manager's side of migration: its migrator and its schema lock.

use std::collections::BTreeSet;

use foldhash::HashSet;
use pulse_format::LinkedClass;
use pulse_migrate::{Migrator, MigratorBuilder, SavedName, SchemaLock};

use super::SaveManager;
use crate::base::{Host, SaveError};
use crate::classes::{Factory, Registry};
use crate::settings::{DataRule, STOCK_CLASS, StartupSettings, check_targets};

impl<H: Host> SaveManager<H> {
    /// Its redirects, migrations and fallback, to read values from a save yourself.
    pub fn migrator(&self) -> Migrator {
        self.tables.setup.decoder().migrator().clone()
    }

    /// The schema lock of its classes, factories, parts, static models and kinds, for a test to check.
    ///
    /// ```no_run
    /// # use pulse_hecs::prelude::*;
    /// let manager = SaveManager::<Hecs>::builder().build()?;
    /// manager.schema_lock().check("schema.lock")?;
    /// manager.schema_lock().check_saves("tests/old-saves")?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn schema_lock(&self) -> SchemaLock {
        let registry = &self.tables.setup.registry;
        let mut gives = Vec::new();
        for factory in registry.askable() {
            match factory {
                Factory::Code { factory, .. } => {
                    let classes = factory.classes().into_iter();
                    gives.extend(classes.map(|it| (factory.name().to_owned(), it.class().name())));
                }
                Factory::Data(factory) => gives.extend(
                    (factory.rules().iter())
                        .map(|it| (rule_name(factory.name(), it), it.model().as_str())),
                ),
            }
        }
        let default = self.tables.setup.settings.default_model_class();
        gives.push(("default_model_class".into(), default.map_or(STOCK_CLASS, |it| it.as_str())));
        // A record of a built-in class loads into any object, so it needs no way.
        gives.retain(|(_, class)| {
            registry.model_named(class).is_none_or(|it| !registry[it].is_built_in())
        });
        let lock = SchemaLock::new(registry.catalog().migrator()).classes(registry.classes());
        let lock = gives.into_iter().fold(lock, |lock, (name, class)| lock.factory(&name, class));
        let kinds = registry.kinds().map(|kind| SavedName::kind(kind.as_str()));
        let lock = lock.parts(registry.patch_target()).names(kinds);
        let statics = self.tables.statics.iter();
        statics.fold(lock, |lock, it| lock.static_model(it.key(), registry[it.class()].class()))
    }

    /// The scopes, the placed objects and their tags and inner objects that are in a world, for
    /// [`SchemaLock::names`]. An object with no name is listed by its id.
    pub fn names_in(&self, world: &H::World) -> Vec<SavedName> {
        let mut placed = HashSet::default();
        H::each_saveable(world, |_, saveable| {
            placed.extend(saveable.is_at_home().then(|| saveable.id()));
        });
        let mut names = BTreeSet::new();
        H::each_saveable(world, |_, saveable| {
            if !placed.contains(&saveable.owner().unwrap_or(saveable.id())) {
                return;
            }
            names.extend(saveable.scope().map(|scope| SavedName::scope(scope.as_str())));
            names.extend(saveable.placement().tags.iter().map(|tag| SavedName::tag(tag.as_str())));
            if !saveable.is_scope_root() {
                names.insert(saveable.saved_name());
            }
        });
        names.into_iter().collect()
    }
}

/// A rule is known by its conditions, so that swapping the classes of two rules is seen.
fn rule_name(factory: &str, rule: &DataRule) -> String {
    format!("{factory} ({})", rule.conditions())
}

/// Builds the migrator once all classes are registered, and checks that the settings lead to some.
pub(super) fn install<H: Host>(
    registry: &mut Registry<H>,
    builder: MigratorBuilder,
    startup: &StartupSettings,
) -> Result<(), SaveError> {
    let migrator = startup.add_migrations_to(builder).classes(registry.classes()).build()?;
    let known = registry.classes().chain(LinkedClass::all().map(LinkedClass::class));
    let mut ends = migrator.retired_classes();
    ends.extend(known.map(|class| class.name()));
    check_targets(startup, &migrator, &ends)?;
    registry.set_migrator(migrator);
    Ok(())
}

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/migration.md")]
struct Manual;
