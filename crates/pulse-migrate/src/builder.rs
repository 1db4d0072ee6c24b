//! Gathers and checks redirects and migrations.

use std::sync::Arc;

use pulse_format::{Class, ClassName, LinkedClass, SaveData};

use crate::__private::LinkedMigration;
use crate::graph::Graph;
use crate::migrator::Shared;
use crate::patch::{Forget, Forgetter, Patches};
use crate::{Migration, MigrationFallback, Migrator, SavePatch, SavedName};

/// Redirects or migrations that contradict each other. The text names them.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot set up migration: {0}")]
pub struct MigratorError(pub(crate) String);

/// Builds a [`Migrator`]. It starts with every class and migration that the macros registered.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct MigratorBuilder {
    redirects: Vec<(ClassName, ClassName)>,
    migrations: Vec<Migration>,
    patches: Patches,
    classes: Vec<Class>,
    fallback: MigrationFallback,
    without_linked: bool,
}

impl MigratorBuilder {
    /// Reads what was saved under the name `old` as `new`. A class keeps its version. For any other
    /// [`SavedName`], `new` is a name of the same sort, and references to an object follow it.
    pub fn redirect(mut self, old: impl Into<SavedName>, new: impl Into<SavedName>) -> Self {
        let old = old.into();
        let new = old.sort.named(new.into().as_str());
        if old.is_class() {
            self.redirects.push((old.text.into(), new.text.into()));
        } else {
            self.patches.redirects.push((old, new));
        }
        self
    }

    /// Drops from earlier saves what they hold under this name: the objects of a kind or a scope, one
    /// object, the parts, models and values of a class, a static model, or a tag.
    pub fn discard(mut self, name: impl Into<SavedName>) -> Self {
        self.patches.discards.push(name.into());
        self
    }

    /// Has `forget` take the objects that a discard or a patch removes out of each value of a class.
    #[doc(hidden)]
    pub fn forgets_removed<T: SaveData + Clone + PartialEq>(mut self, forget: Forget<T>) -> Self {
        self.patches.forgetters.push(Forgetter::new(forget));
        self
    }

    /// Adds a patch, which runs after those that were added before it.
    pub fn patch(mut self, patch: SavePatch) -> Self {
        self.classes.extend(patch.takes().map(|taken| taken.class));
        self.patches.patches.push(patch);
        self
    }

    /// Adds a migration.
    pub fn migration(mut self, migration: impl Into<Migration>) -> Self {
        self.migrations.push(migration.into());
        self
    }

    /// Adds a class that is not registered at link time.
    pub fn class<T: SaveData>(self) -> Self {
        self.classes([Class::of::<T>()])
    }

    /// Adds classes whose types the caller does not know.
    pub fn classes(mut self, classes: impl IntoIterator<Item = Class>) -> Self {
        self.classes.extend(classes);
        self
    }

    /// Sets what happens to a record that no migration fits. The default is to fail.
    pub fn fallback(self, fallback: MigrationFallback) -> Self {
        Self { fallback, ..self }
    }

    /// Leaves out the classes and migrations that the macros registered.
    pub fn without_linked(self) -> Self {
        Self { without_linked: true, ..self }
    }

    /// Fails on a loop of redirects, on a migration that leads nowhere, and on two equally short
    /// ways between two versions.
    pub fn build(self) -> Result<Migrator, MigratorError> {
        let Self { redirects, mut migrations, patches, mut classes, fallback, without_linked } =
            self;
        patches.check()?;
        if !without_linked {
            migrations
                .extend(inventory::iter::<LinkedMigration>.into_iter().map(|linked| linked.0()));
            classes.extend(LinkedClass::all().map(LinkedClass::class));
        }
        // Link order must not show, even in a message.
        migrations.sort_by_cached_key(Migration::to_string);
        classes.sort_by_key(|class| (class.name(), class.version(), class.type_name()));
        classes.dedup();
        let graph = Graph::new(&redirects, migrations, &classes)?;
        Ok(Migrator {
            shared: Arc::new(Shared { graph, patches, classes, traces: Default::default() }),
            fallback,
        })
    }
}
