//! Gathers and checks redirects and migrations.

use std::sync::Arc;

use pulse_format::{Class, ClassName, LinkedClass, SaveData};

use crate::__private::LinkedMigration;
use crate::graph::Graph;
use crate::migrator::Shared;
use crate::patch::{Action, Forget, Forgetter, History};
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
    history: History,
    forgetters: Vec<Forgetter>,
    classes: Vec<Class>,
    fallback: MigrationFallback,
    without_linked: bool,
    accepts_unknown_patches: bool,
}

impl MigratorBuilder {
    /// Reads what was saved under the name `old` as `new`. A class keeps its version. For any other
    /// [`SavedName`], `new` is a name of the same sort, and references to an object follow it.
    ///
    /// All but those of classes run in turn with the discards and patches, once on each earlier save.
    pub fn redirect(mut self, old: impl Into<SavedName>, new: impl Into<SavedName>) -> Self {
        let old = old.into();
        let new = old.sort.named(new.into().as_str());
        if old.is_class() {
            self.redirects.push((old.text.into(), new.text.into()));
        } else {
            self.history.push(Action::Redirect(old, new), false);
        }
        self
    }

    /// Drops from earlier saves what they hold under this name: the objects of a kind or a scope, one
    /// object, the parts, models and values of a class, a static model, or a tag.
    pub fn discard(mut self, name: impl Into<SavedName>) -> Self {
        self.history.push(Action::Discard(name.into()), false);
        self
    }

    /// Has `forget` take the objects that a discard or a patch removes out of each value of a class.
    #[doc(hidden)]
    pub fn forgets_removed<T: SaveData + Clone + PartialEq>(mut self, forget: Forget<T>) -> Self {
        self.forgetters.push(Forgetter::new(forget));
        self
    }

    /// Adds the redirects and discards of a settings file. Its lines have no order, so the redirects
    /// run before all other steps and the discards after them.
    #[doc(hidden)]
    pub fn with_settings(
        mut self,
        redirects: &[(SavedName, SavedName)],
        discards: &[SavedName],
    ) -> Self {
        for (old, new) in redirects {
            self.history.push(Action::Redirect(old.clone(), new.clone()), true);
        }
        for name in discards {
            self.history.push(Action::Discard(name.clone()), true);
        }
        self
    }

    /// Adds a patch, which runs after the patches, redirects and discards that were added before it.
    pub fn patch(mut self, patch: SavePatch) -> Self {
        self.classes.extend(patch.takes().map(|taken| taken.class));
        self.history.push(Action::Patch(patch), false);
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

    /// Takes a save that has had a patch, redirect or discard which this build lacks, as after a mod has been
    /// removed. By default such a save is too new, since what it has renamed would start afresh here.
    pub fn accept_unknown_patches(self) -> Self {
        Self { accepts_unknown_patches: true, ..self }
    }

    /// Leaves out the classes and migrations that the macros registered.
    pub fn without_linked(self) -> Self {
        Self { without_linked: true, ..self }
    }

    /// Checks the redirects, migrations and patches against each other.
    ///
    /// # Errors
    ///
    /// On a loop of redirects, a migration that leads nowhere, two equally short ways between two
    /// versions, and two patches with one name.
    pub fn build(self) -> Result<Migrator, MigratorError> {
        let Self {
            redirects,
            mut migrations,
            history,
            forgetters,
            mut classes,
            fallback,
            without_linked,
            accepts_unknown_patches,
        } = self;
        let history = history.finish()?;
        if !without_linked {
            migrations.extend(pulse_format::linked::<LinkedMigration>().map(|linked| linked.0()));
            classes.extend(LinkedClass::all().map(LinkedClass::class));
        }
        // Link order must not show, even in a message.
        migrations.sort_by_cached_key(Migration::to_string);
        classes.sort_by_key(|class| (class.name(), class.version(), class.type_name()));
        classes.dedup();
        let graph = Graph::new(&redirects, migrations, &classes)?;
        Ok(Migrator {
            shared: Arc::new(Shared {
                graph,
                history,
                forgetters,
                classes,
                accepts_unknown_patches,
                traces: Default::default(),
            }),
            fallback,
        })
    }
}
