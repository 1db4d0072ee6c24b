//! The schema lock, which tells a game in its own tests that a change breaks old saves.

mod archive;
mod fit;
mod habits;
mod imports;
mod limits;
mod meaning;
mod names;
mod notes;
mod order;
mod outline;
mod sample;
mod stretch;
mod text;
mod today;
mod verify;
mod ways;
mod witness;

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::Path;
use std::{fmt, fs};

use pulse_format::{Class, ClassName, DataError, Encoded, Limits, SaveData};
use pulse_text::{Escaped, ReadError};

use self::archive::Archive;
use self::imports::Imports;
use self::limits::{LockLimits, MAX_DEPTH};
use self::names::Name;
use self::sample::Sample;
use self::text::{BadLine, Entry, Fault, Lock};
use self::today::Today;
use self::verify::Verifier;
use self::witness::{Shapes, TooManyValues, Witnesses};
use crate::graph::Key;
use crate::patch::PatchTarget;
use crate::{MigrationFallback, Migrator, OldSaves, SavedName};

const UPDATE: &str = "PULSE_UPDATE_SCHEMA";

/// Compares the game's classes with a file that lists every shape they have shipped with.
///
/// Call [`check`](Self::check) from a test, and check the file in. The fallback plays no part: each
/// old shape must load as it is, or by redirects and migrations.
///
/// ```standalone_crate
/// use pulse_migrate::{Migrator, SaveData, SchemaLock};
///
/// #[derive(serde::Serialize, serde::Deserialize, SaveData)]
/// #[save(class = "game.Options")]
/// struct Options { volume: f32 }
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("schema.lock");
/// let lock = SchemaLock::new(&Migrator::builder().build()?);
/// # lock.update(&path)?;
/// lock.check(&path)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SchemaLock {
    migrator: Migrator,
    classes: Vec<Class>,
    samples: Vec<Result<(Class, Sample), DataError>>,
    factories: BTreeSet<(String, ClassName)>,
    names: BTreeSet<Name>,
    target: PatchTarget,
    importers: Vec<OldSaves>,
    limits: LockLimits,
}

/// Why old saves are at risk, and what to do. `Debug` prints the same text as `Display`, so that it
/// reads well in a failed test.
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
pub struct SchemaError(String);

impl fmt::Debug for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A check that passed.
#[derive(Clone, Debug)]
pub struct SchemaCheck {
    gaps: Vec<String>,
}

impl SchemaCheck {
    /// What it could not cover in full, a line each: paths that only samples show, and archived
    /// records of classes that the game no longer has.
    pub fn gaps(&self) -> &[String] {
        &self.gaps
    }
}

impl SchemaLock {
    /// A lock over the newest version of each class that `migrator` knows, and all that they hold.
    pub fn new(migrator: &Migrator) -> Self {
        let migrator = migrator.with_fallback(MigrationFallback::Fail);
        Self {
            classes: migrator.shared.classes.clone(),
            migrator,
            samples: Vec::new(),
            factories: BTreeSet::new(),
            names: BTreeSet::new(),
            target: PatchTarget::default(),
            importers: Vec::new(),
            limits: LockLimits::default(),
        }
    }

    /// Sets the most bytes that the file may have.
    pub fn with_max_bytes(mut self, max_bytes: u64) -> Self {
        self.limits.max_bytes = max_bytes;
        self
    }

    /// Sets the most values that may be made up to check one shape. Every item of an array counts.
    pub fn with_max_values(mut self, max_values: u64) -> Self {
        self.limits.max_values = max_values;
        self
    }

    /// Adds classes that the migrator does not know.
    pub fn classes(mut self, classes: impl IntoIterator<Item = Class>) -> Self {
        self.classes.extend(classes);
        self
    }

    /// Adds a value of a class whose type hides some of its shape, as `untagged`, `flatten` and
    /// validating types do. The lock keeps the value and loads it in every later check, so give one
    /// for each form that the hidden part takes.
    pub fn sample<T: SaveData>(mut self, value: &T) -> Self {
        self.samples.push(sample_of(value).map(|sample| (Class::of::<T>(), sample)));
        self
    }

    /// Says that the factory called `name` gives objects this class. A manager's lock has its own.
    pub fn factory(mut self, name: &str, class: impl Into<ClassName>) -> Self {
        self.factories.insert((Vec::from_iter(name.split_whitespace()).join(" "), class.into()));
        self
    }

    /// Says that the game has these scopes, objects, tags or kinds, so that the lock fails when one goes
    /// with no redirect or discard. A manager's lock has the kinds of its spawners already.
    pub fn names(mut self, names: impl IntoIterator<Item = SavedName>) -> Self {
        self.names.extend(names.into_iter().map(|name| Name { name, class: None }));
        self
    }

    /// Says that the static model with this key has this class.
    #[doc(hidden)]
    pub fn static_model(mut self, key: &str, class: Class) -> Self {
        self.names.insert(Name { name: SavedName::key(key), class: Some(class.into()) });
        self
    }

    /// Says that the game imports these files. A saver's lock has its own.
    pub fn importer(mut self, old: OldSaves) -> Self {
        self.classes.push(old.class);
        self.importers.push(old);
        self
    }

    /// Says which parts the game has registered.
    #[doc(hidden)]
    pub fn parts(mut self, target: PatchTarget) -> Self {
        self.names.extend(target.parts.iter().map(|part| Name::part(part.class.into())));
        Self { target, ..self }
    }

    /// Compares today's classes and names with the file. With `PULSE_UPDATE_SCHEMA=1` in the
    /// environment it is [`update`](Self::update).
    ///
    /// # Errors
    ///
    /// If something that the file lists has no complete way to a class of today, if the file lacks
    /// something of today's, or if it cannot be read.
    pub fn check(&self, path: impl AsRef<Path>) -> Result<SchemaCheck, SchemaError> {
        self.compare(path.as_ref(), std::env::var_os(UPDATE).is_some_and(|value| value == "1"))
    }

    /// Adds today's shapes to the file, which it creates if need be. It never removes one.
    ///
    /// # Errors
    ///
    /// If an old shape would no longer load, or the file cannot be read or written. The file is
    /// then as it was.
    pub fn update(&self, path: impl AsRef<Path>) -> Result<SchemaCheck, SchemaError> {
        self.compare(path.as_ref(), true)
    }

    /// Reads every record of every `.pulse` file under a folder, and of every file that an importer
    /// would take by its name, as each class of today that it leads to.
    ///
    /// # Errors
    ///
    /// If a record does not load, or the folder cannot be read or has no such file.
    pub fn check_saves(&self, folder: impl AsRef<Path>) -> Result<SchemaCheck, SchemaError> {
        let folder = folder.as_ref();
        let today = self.today()?;
        let refuse = |why: &dyn fmt::Display| {
            SchemaError(format!("cannot check the saves in {}: {why}", Escaped(folder.display())))
        };
        let files = archive::saves_in(folder, &self.importers).map_err(|error| refuse(&error))?;
        if files.is_empty() {
            return Err(refuse(&"it has no `.pulse` files. Copy in a save from each release"));
        }
        let mut archive = Archive {
            migrator: &self.migrator,
            today: &today,
            target: &self.target,
            importers: &self.importers,
            failures: Vec::new(),
            unchecked: Vec::new(),
        };
        for file in &files {
            archive.file(file);
        }
        if !archive.failures.is_empty() {
            return Err(SchemaError(format!(
                "archived saves no longer load.\n\n{}",
                archive.failures.join("\n")
            )));
        }
        Ok(SchemaCheck { gaps: archive.unchecked })
    }

    fn today(&self) -> Result<Today, SchemaError> {
        let samples: Result<Vec<_>, _> = self.samples.iter().cloned().collect();
        let samples =
            samples.map_err(|error| SchemaError(format!("a sample is of no use: {error}")))?;
        Today::new(&self.migrator.shared.graph, &self.classes, &samples).map_err(SchemaError)
    }

    fn compare(&self, path: &Path, update: bool) -> Result<SchemaCheck, SchemaError> {
        let today = self.today()?;
        let mut lock = read(path, &self.limits)?;
        let file = Escaped(path.display());
        let locked_shapes = Shapes::new(&lock.entries, self.limits.max_values);
        let todays_shapes = Shapes::new(&today.entries, self.limits.max_values);
        self.refuse_huge_shapes(&lock, &locked_shapes, &file)?;
        let verifier = Verifier {
            migrator: &self.migrator,
            today: &today,
            lock: &lock,
            locked_shapes: &locked_shapes,
            todays_shapes: &todays_shapes,
        };
        let imports = Imports::of(&self.importers, &today);
        let failures = [
            lock.imports.failures(&imports),
            verifier.classes(),
            verifier.factories(&self.factories),
            lock.names.failures(&self.migrator, &self.names),
        ]
        .concat();
        if !failures.is_empty() {
            return Err(SchemaError(format!(
                "a change breaks old saves, by the schema lock {file}.\n\n{}\n\
                 If a shape has never reached a player, delete its entry from the lock instead.",
                failures.join("\n")
            )));
        }
        let mut gaps = unseen(&today)?;
        let has_no_names = !lock.is_format_2 && !lock.entries.is_empty();
        let mut added = self.add_to(&mut lock, today, update);
        added.extend(lock.imports.add(imports));
        let names = self.add_names_to(&mut lock, update);
        if has_no_names && !update {
            gaps.push(format!("the lock has no kinds or parts yet; run once with {UPDATE}=1"));
        } else {
            added.extend(names);
        }
        if !added.is_empty() && !update {
            return Err(SchemaError(format!(
                "old saves still load, but the schema lock {file} lacks:\n    {}\n\
                 Run this test once with {UPDATE}=1 in the environment, and check the file in.",
                added.join("\n    ")
            )));
        }
        if !added.is_empty() || has_no_names && update {
            let draft = path.with_extension("draft");
            let written =
                fs::write(&draft, lock.to_string()).and_then(|()| fs::rename(&draft, path));
            written.map_err(|error| {
                SchemaError(format!("cannot write the schema lock {file}: {error}"))
            })?;
        }
        Ok(SchemaCheck { gaps })
    }

    /// Goes through every entry, since even one that no class reads is written out in a message.
    fn refuse_huge_shapes(
        &self,
        lock: &Lock,
        shapes: &Shapes<'_>,
        file: &dyn fmt::Display,
    ) -> Result<(), SchemaError> {
        let limit = self.limits.max_values_in_all();
        let mut cost = 0u64;
        for entry in &lock.entries {
            let line = entry.line.unwrap_or_default();
            let witnesses = Witnesses::with_skips(entry, shapes, false);
            let refuse = |error: TooManyValues| SchemaError(format!("{file}:{line}: {error}"));
            cost = cost.saturating_add(witnesses.map_err(refuse)?.cost);
            if cost > limit {
                return Err(SchemaError(format!(
                    "{file}:{line}: checking the shapes up to here takes more than the limit of \
                     {limit} made-up values in all. `SchemaLock::with_max_values` raises it"
                )));
            }
        }
        Ok(())
    }

    fn add_names_to(&self, lock: &mut Lock, update: bool) -> Vec<String> {
        let mut today = self.names.clone();
        let is_new_built_in =
            |name: &Name| is_built_in(name.name.as_str()) && !lock.names.shipped.contains_key(name);
        today.retain(|name| update || !is_new_built_in(name));
        lock.names.update(&today, &self.migrator.shared.history)
    }

    /// Says what it added. A class or a shape that a later release of Pulse or Mova has brought is
    /// added only in an `update`, so that upgrading fails no game's test.
    fn add_to(&self, lock: &mut Lock, today: Today, update: bool) -> Vec<String> {
        let mut added = Vec::new();
        let is_new_built_in = |lock: &Lock, entry: &Entry| {
            is_built_in(entry.key.0.as_str())
                && !lock.entries.is_empty()
                && !lock
                    .entries
                    .iter()
                    .any(|old| old.key == entry.key && old.outline == entry.outline)
        };
        let mut passed_over = Vec::new();
        // A file from before there were notes gets them only in an `update`.
        let wants_notes = update || lock.is_format_2;
        if update && !lock.is_format_2 {
            today.raise_format(lock);
            added.push("the line `format 2`".into());
        }
        for entry in today.entries {
            if !update && is_new_built_in(lock, &entry) {
                passed_over.push(entry.key.0);
                continue;
            }
            match lock
                .entries
                .iter_mut()
                .find(|old| old.key == entry.key && old.outline == entry.outline)
            {
                Some(old) => {
                    let mut samples = entry.samples;
                    samples.retain(|new| !old.samples.iter().any(|old| old.covers(new)));
                    added.extend(samples.iter().map(|_| format!("a sample of {}", entry.key)));
                    old.samples.extend(samples);
                    let mut notes = entry.notes;
                    notes
                        .retain(|new| wants_notes && !old.notes.iter().any(|old| old.is_like(new)));
                    added.extend(notes.iter().map(|note| format!("`{note}` for {}", entry.key)));
                    old.notes.extend(notes);
                }
                None => {
                    added.push(format!("today's shape of {}", entry.key));
                    lock.entries.push(entry);
                }
            }
        }
        lock.entries.sort_by(|a, b| a.key.cmp(&b.key));
        for (name, class) in &self.factories {
            if !passed_over.contains(class) && lock.factories.insert((name.clone(), class.clone()))
            {
                added.push(format!("the factory {name}, which gives `{class}`"));
            }
        }
        added
    }
}

fn sample_of<T: SaveData>(value: &T) -> Result<Sample, DataError> {
    let limits = Limits::default();
    let encoded = Encoded::new(value, &limits)?;
    let payload = encoded.payload();
    let nested = payload.layout().nested().map(|(class, version)| Key(class.clone(), version));
    Ok(Sample { nested: nested.collect(), value: payload.to_value(&limits)? })
}

fn is_built_in(name: &str) -> bool {
    name.starts_with("pulse.") || name.starts_with("mova.")
}

/// A lock of Pulse 0.1.0 lists each static model as a factory. This turns those into `key` lines.
fn with_static_models_as_names(mut lock: Lock) -> Lock {
    let newest = BTreeMap::from_iter(lock.entries.iter().map(|entry| (&entry.key.0, entry)));
    lock.factories.retain(|(factory, class)| {
        let key = factory.strip_prefix("static model \"").and_then(|it| it.strip_suffix('"'));
        let Some(key) = key else { return true };
        if let Some(entry) = newest.get(class) {
            let name = SavedName::key(key.replace("\\\"", "\"").replace("\\\\", "\\"));
            lock.names.shipped.insert(Name { name, class: Some(entry.key.clone()) }, false);
        }
        false
    });
    lock
}

fn read(path: &Path, limits: &LockLimits) -> Result<Lock, SchemaError> {
    const RAISE: &str = "raise it with `SchemaLock::with_max_bytes`";
    let file = Escaped(path.display());
    let text = match pulse_text::read_file(path, limits.max_bytes) {
        Ok(text) => text,
        Err(ReadError::Io(error)) if error.kind() == ErrorKind::NotFound => String::new(),
        Err(error @ ReadError::TooLarge { .. }) => {
            return Err(SchemaError(format!(
                "cannot read the schema lock {file}: {error}; {RAISE}"
            )));
        }
        Err(error) => {
            return Err(SchemaError(format!("cannot read the schema lock {file}: {error}")));
        }
    };
    Lock::parse(&text, limits).map(with_static_models_as_names).map_err(|BadLine { number: line, fault }| {
        SchemaError(match fault {
            Fault::Unreadable => format!(
                "{file}:{line}: this is not a line of a schema lock. If it comes from a merge, keep the whole \
                 entries of both sides. If a later release of Pulse wrote it, update Pulse. Otherwise restore the \
                 file from version control"
            ),
            Fault::TooDeep => {
                format!("{file}:{line}: this is nested over the limit of {MAX_DEPTH} levels")
            }
            Fault::PathsTooLong => format!(
                "{file}:{line}: written out in full, the paths of the fields are larger than the \
                 limit of {} bytes; {RAISE}",
                limits.max_path_bytes()
            ),
        })
    })
}

/// Names the paths that only samples cover, and fails if there is one that none does.
fn unseen(today: &Today) -> Result<Vec<String>, SchemaError> {
    let lines = |wanted: bool| {
        let paths = today.unseen.iter().filter(|(.., sampled)| *sampled == wanted);
        Vec::from_iter(paths.map(|(class, path, _)| match path.as_str() {
            "" => format!("{class}, as a whole"),
            path => format!("{class}, at `{path}`"),
        }))
    };
    match lines(false).join("\n    ") {
        none if none.is_empty() => Ok(lines(true)),
        paths => Err(SchemaError(format!(
            "the schema lock cannot see these paths, whose types are untagged, tagged, flattened or \
             validating:\n    {paths}\nAdd `.sample(&value)` to the lock with a value of the class, once for \
             each form that the path takes."
        ))),
    }
}
