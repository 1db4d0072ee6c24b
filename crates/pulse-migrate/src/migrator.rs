//! Reading stored values as today's types.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use pulse_format::__codec::{DataErrorExt, Excerpt, guarded};
use pulse_format::{Class, ClassName, DataError, Layout, Limits, SaveData, SaveGame};

use crate::change::Log;
use crate::graph::{Graph, Key};
use crate::patch::{Forgetter, History};
use crate::plan::{Context, Flow, Intake, Plan, Read};
use crate::trace::Trace;
use crate::{Change, MigrationFallback, MigratorBuilder, SavedName, advice};

/// Reads what any earlier build saved. Cloning it is cheap.
///
/// ```
/// # use pulse_migrate::{MigrationFallback, Migrator, SaveData, SaveGame};
/// # use serde::{Deserialize, Serialize};
/// # #[derive(Serialize, Deserialize, SaveData)]
/// # #[save(class = "game.Settings")]
/// # struct Settings { volume: f32, cheats: bool }
/// # let mut game = SaveGame::new();
/// # game.insert("options", &Settings { volume: 0.8, cheats: true })?;
/// #[derive(Serialize, Deserialize, SaveData)]
/// #[save(class = "game.Options")]
/// struct Options { volume: f32 }
///
/// let migrator = Migrator::builder()
///     .redirect("game.Settings", "game.Options")
///     .fallback(MigrationFallback::ReinterpretByProperty)
///     .build()?;
/// let options: Option<Options> = migrator.get(&game, "options")?;
/// # assert_eq!(options.map(|options| options.volume), Some(0.8));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Migrator {
    pub(crate) shared: Arc<Shared>,
    pub(crate) fallback: MigrationFallback,
}

pub(crate) struct Shared {
    pub(crate) graph: Graph,
    pub(crate) history: History,
    pub(crate) forgetters: Vec<Forgetter>,
    /// Sorted by name and version.
    pub(crate) classes: Vec<Class>,
    pub(crate) accepts_unknown_patches: bool,
    pub(crate) traces: Mutex<HashMap<TypeId, Arc<Trace>>>,
}

impl Shared {
    pub(crate) fn trace(&self, class: Class) -> Arc<Trace> {
        let mut traces = self.traces.lock().unwrap_or_else(PoisonError::into_inner);
        traces.entry(class.type_id()).or_insert_with(|| Trace::new(class, &[]).into()).clone()
    }
}

impl Migrator {
    /// A builder that knows every `#[save_migration]` in the program.
    pub fn builder() -> MigratorBuilder {
        MigratorBuilder::default()
    }

    /// What it does with a record that no migration fits.
    pub fn fallback(&self) -> MigrationFallback {
        self.fallback
    }

    /// The same redirects and migrations with another fallback.
    #[must_use]
    pub fn with_fallback(&self, fallback: MigrationFallback) -> Self {
        Self { shared: self.shared.clone(), fallback }
    }

    /// The value under a key as a `T`, or `None` if there is none. A [`Reader`] also tells what was
    /// changed.
    ///
    /// # Errors
    ///
    /// If no redirect, migration or fallback makes a `T` of the stored value, or a migration fails.
    /// Also if the value is malformed, too new or over the limits.
    pub fn get<T: SaveData>(&self, game: &SaveGame, key: &str) -> Result<Option<T>, DataError> {
        let under_former_key = || {
            let former_keys = self.shared.history.former_names(&SavedName::key(key));
            former_keys.iter().find_map(|former| game.payload(former.as_str()))
        };
        let Some(payload) = game.payload(key).or_else(under_former_key) else { return Ok(None) };
        let read = self.reader(payload.layout(), game.limits()).and_then(|mut reader| {
            let value = reader.read(payload.bytes())?;
            Ok((value, reader.changes()))
        });
        // The slots then keep this save when a later one replaces it.
        if !read.as_ref().is_ok_and(|(_, changes)| changes.is_empty()) {
            game.note_mismatch();
        }
        read.map(|(value, _)| Some(value))
    }

    /// Plans the way from `layout` to `T`, once for all the payloads that have that layout.
    ///
    /// # Errors
    ///
    /// If no way leads from the layout's class and version to `T`.
    pub fn reader<T: SaveData>(
        &self,
        layout: &Arc<Layout>,
        limits: &Limits,
    ) -> Result<Reader<T>, DataError> {
        Ok(Reader { run: self.plan(layout, Class::of::<T>(), limits)?, _type: PhantomData })
    }

    /// Every class and version that a stored one leads to: first itself, under its name after
    /// redirects, and then the results of migrations, nearest first.
    #[doc(hidden)]
    pub fn leads_to(&self, class: &ClassName, version: u32) -> Vec<(ClassName, u32)> {
        let reached = self.shared.graph.reach(&Key(class.clone(), version));
        reached.into_iter().map(|Key(class, version)| (class, version)).collect()
    }

    /// Every class name of which some version leads to the class `name`, itself included.
    #[doc(hidden)]
    pub fn names_leading_to(&self, name: &ClassName) -> Vec<ClassName> {
        self.shared.graph.names_leading_to([name.as_str()]).into_iter().collect()
    }

    /// [`names_leading_to`](Self::names_leading_to) for many classes in one search.
    #[doc(hidden)]
    pub fn names_leading_to_any<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> std::collections::BTreeSet<ClassName> {
        self.shared.graph.names_leading_to(names)
    }

    pub(crate) fn plan(&self, layout: &Arc<Layout>, class: Class, limits: &Limits) -> Read<Run> {
        let stored = Key(layout.class().clone(), layout.version());
        let nested = layout.nested().map(|(class, version)| Key(class.clone(), version));
        let listed = Arc::from_iter(nested.chain([stored.clone()]));
        let mut log = Log::default();
        let cx = self.context(limits, &mut log);
        let plan = Plan::for_record(&stored, class, Excerpt::of(layout), listed, &cx)
            .map_err(|error| error.about(&stored.0, stored.1))?;
        let migrator = self.clone();
        let counts = BTreeMap::new();
        Ok(Run { migrator, limits: *limits, layout: layout.clone(), plan, log, records: 0, counts })
    }

    #[inline]
    pub(crate) fn context<'a>(&'a self, limits: &'a Limits, log: &'a mut Log) -> Context<'a> {
        let reinterpret = self.fallback == MigrationFallback::ReinterpretByProperty;
        Context { shared: &self.shared, reinterpret, is_trial: false, limits, log }
    }
}

impl fmt::Debug for Migrator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Migrator").field("fallback", &self.fallback).finish_non_exhaustive()
    }
}

/// Reads the payloads of one layout as values of `T`, and counts what it changes.
pub struct Reader<T> {
    run: Run,
    _type: PhantomData<fn() -> T>,
}

impl<T: SaveData> Reader<T> {
    /// Reads the bytes of one payload.
    ///
    /// # Errors
    ///
    /// If the value does not fit `T`, is malformed or over the limits, or a migration fails.
    #[inline]
    pub fn read(&mut self, bytes: &[u8]) -> Result<T, DataError> {
        self.run.read(
            bytes,
            #[inline(always)]
            |intake, flow, cx| intake.take(flow, cx),
        )
    }

    /// Each change so far, and the number of payloads that it was made to.
    pub fn changes(&self) -> Vec<(Change, u64)> {
        let Run { plan, records, counts, .. } = &self.run;
        let mut counts = counts.clone();
        counts.extend(plan.changes.iter().map(|change| (change.clone(), *records)));
        counts.into_iter().filter(|(_, count)| *count > 0).collect()
    }
}

impl<T> fmt::Debug for Reader<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("layout", &self.run.layout).finish_non_exhaustive()
    }
}

/// The part of a [`Reader`] that does not depend on its type.
pub(crate) struct Run {
    migrator: Migrator,
    limits: Limits,
    layout: Arc<Layout>,
    plan: Plan,
    log: Log,
    records: u64,
    counts: BTreeMap<Change, u64>,
}

impl Run {
    #[inline(always)]
    fn read<R>(
        &mut self,
        bytes: &[u8],
        take: impl Fn(&mut Intake, Flow<'_>, &mut Context<'_>) -> Read<R>,
    ) -> Read<R> {
        let mut cx = self.migrator.context(&self.limits, &mut self.log);
        let result = guarded(
            #[inline(always)]
            || self.plan.run(Flow::Bytes(bytes), &mut cx, take),
        );
        match result {
            Ok(value) => {
                self.records += 1;
                if !self.log.is_empty() {
                    self.log.drain_into(&mut self.counts);
                }
                Ok(value)
            }
            Err(error) => Err(self.explain(error)),
        }
    }

    /// Reads a payload and drops it.
    pub(crate) fn check(&mut self, bytes: &[u8]) -> Read<()> {
        self.read(bytes, Intake::check)
    }

    #[cold]
    fn explain(&mut self, error: DataError) -> DataError {
        self.log.undo((0, 0));
        advice::for_shape(error, &self.plan, &Excerpt::of(&self.layout))
            .about(self.layout.class(), self.layout.version())
    }
}
