//! Telling a manager about a game.

use std::any::{Any, TypeId};
use std::fmt;
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use pulse_format::{Class, ClassName, DataError, Kind, SaveData, SaveId, Scope};
use pulse_migrate::__private::Forget;
use pulse_migrate::{Migration, MigratorBuilder, OldSaves, SavePatch, SavedName};
use pulse_report::ReportFolder;
use pulse_store::{Playthrough, Slots};

use super::drive::Activity;
use super::play_time::PlayTime;
use super::reporting::Reporter;
use super::setup::{check_collector, check_settings};
use super::{SaveManager, Tables};
use crate::base::{
    Access, Clock, Host, Line, ModelError, SaveError, Saveable, SharedThreads, SystemClock, Time,
    Worker,
};
use crate::classes::{
    AdaptedPart, Cache, Collector, ComponentPart, DEFAULT_COLLECTOR, Factory, Handles,
    LoadDirector, ModelClass, ModelFactory, PartAdapter, Registry, Relinker, ResettingAdapter,
    SaveModel, Setup, SpawnBatch, Spawner, StaticAdapter, Statics, register_linked, visits_nothing,
};
use crate::live::Live;
use crate::records::{Checkpoints, RecordStore};
use crate::restore::Lookout;
use crate::settings::{Settings, SettingsFile, StartupSettings};

/// The [`Handles`] of each component type that has some.
type HandlesByType = HashMap<TypeId, Box<dyn Any + Send + Sync>>;

/// A registration, which is checked when the manager is built.
type Step<H> =
    Box<dyn FnOnce(&mut Tables<H>, &HandlesByType) -> Result<(), SaveError> + Send + Sync>;

/// Registers several things at once, such as all that one crate saves. A function that takes a
/// builder and returns it is one.
pub trait Plugin<H: Host> {
    /// Adds its registrations.
    fn register(self, builder: ManagerBuilder<H>) -> ManagerBuilder<H>;
}

impl<H: Host, F: FnOnce(ManagerBuilder<H>) -> ManagerBuilder<H>> Plugin<H> for F {
    fn register(self, builder: ManagerBuilder<H>) -> ManagerBuilder<H> {
        self(builder)
    }
}

/// Builds a [`SaveManager`]. Mistakes are reported by [`build`](Self::build).
///
/// ```
/// use pulse_hecs::prelude::*;
/// # use serde::{Deserialize, Serialize};
///
/// #[derive(Clone, Serialize, Deserialize, SaveData)]
/// #[save(class = "game.Hunts")]
/// struct Hunts(hecs::Entity);
///
/// let manager = SaveManager::<Hecs>::builder()
///     .slots(Slots::in_memory())
///     .part::<Hunts>()
///     .references::<Hunts>(|hunts, visit| visit(&mut hunts.0))
///     .spawner("wolf", |world, saveable| Ok(world.spawn((saveable, Pose::IDENTITY))))
///     .build()?;
/// # Ok::<(), SaveError>(())
/// ```
#[must_use]
pub struct ManagerBuilder<H: Host> {
    slots: Option<Slots>,
    settings: Result<(Settings, StartupSettings), SaveError>,
    report_folder: Option<PathBuf>,
    clock: Arc<dyn Clock>,
    worker: Option<Box<dyn Worker>>,
    ids: Box<dyn FnMut() -> SaveId + Send + Sync>,
    frame_budget: Option<Duration>,
    has_strict_loads: bool,
    keeps_order: bool,
    checkpoint_capacity: usize,
    linked: bool,
    redirects: Vec<(ClassName, ClassName)>,
    migrations: MigratorBuilder,
    followed: Vec<Class>,
    pub(super) importers: Vec<OldSaves>,
    steps: Vec<Step<H>>,
    /// These come after the settings' factories, which may name the classes of any step.
    factories: Vec<Factory<H>>,
    handles: HandlesByType,
    unsaved: HashSet<TypeId>,
}

impl<H: Host> ManagerBuilder<H> {
    pub(super) fn new() -> Self {
        Self {
            slots: None,
            settings: Ok(Default::default()),
            report_folder: None,
            clock: Arc::new(SystemClock::new()),
            worker: None,
            ids: Box::new(SaveId::random),
            frame_budget: Some(Duration::from_millis(2)),
            has_strict_loads: false,
            keeps_order: false,
            checkpoint_capacity: Checkpoints::DEFAULT_CAPACITY,
            linked: true,
            redirects: Vec::new(),
            migrations: MigratorBuilder::default(),
            followed: Vec::new(),
            importers: Vec::new(),
            steps: Vec::new(),
            factories: Vec::new(),
            handles: HashMap::default(),
            unsaved: HashSet::default(),
        }
    }

    /// Sets where saves are kept. Their limits on size and depth hold for saves in memory too.
    pub fn slots(self, slots: Slots) -> Self {
        Self { slots: Some(slots), ..self }
    }

    /// Reads both parts of the settings from a file such as `pulse.toml`.
    pub fn settings_file(self, path: impl AsRef<Path>) -> Self {
        let read = || Ok(SettingsFile::read(path)?.into_parts());
        Self { settings: self.settings.and_then(|_| read()), ..self }
    }

    /// The same from the file's text, as `include_str!` gives it. That needs no file at run time, and
    /// so also works in a browser.
    pub fn settings_text(self, text: &str) -> Self {
        let parse = || Ok(SettingsFile::parse(text, "pulse.toml")?.into_parts());
        Self { settings: self.settings.and_then(|_| parse()), ..self }
    }

    /// Sets the settings that can change while the game runs.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings: self.settings.map(|(_, startup)| (settings, startup)), ..self }
    }

    /// Sets the settings that are read once.
    pub fn startup_settings(self, startup: StartupSettings) -> Self {
        Self { settings: self.settings.map(|(settings, _)| (settings, startup)), ..self }
    }

    /// Sets where reports are written. The default is `reports` in the folder of the slots.
    pub fn report_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { report_folder: Some(folder.into()), ..self }
    }

    /// Sets the time that a load may take of each tick: 2 ms by default, and with `None` any.
    pub fn frame_budget(self, frame_budget: Option<Duration>) -> Self {
        Self { frame_budget, ..self }
    }

    /// Has a load fail where it would otherwise fall back to an older save, for a game that asks the
    /// player first. It then loads with [`or_recover`](crate::Load::or_recover).
    pub fn strict_loads(self) -> Self {
        Self { has_strict_loads: true, ..self }
    }

    /// Has saves note the order in which queries visit the objects, and loads restore it, as far as
    /// the engine allows. A seeded game whose result depends on that order then goes on as it would
    /// have. It costs each save and each load a pass over all objects, and a file 17 bytes for each.
    pub fn keep_order(self) -> Self {
        Self { keeps_order: true, ..self }
    }

    /// Sets how many [checkpoints](crate::Save::checkpoint) it keeps, in place of 64. One more than
    /// that drops the oldest. It keeps at least one.
    pub fn keep_checkpoints(self, count: usize) -> Self {
        Self { checkpoint_capacity: count.max(1), ..self }
    }

    /// Sets the source of time.
    pub fn clock(self, clock: impl Clock) -> Self {
        Self { clock: Arc::new(clock), ..self }
    }

    /// Sets what runs work off the game thread. The manager then starts no thread of its own.
    pub fn worker(self, worker: impl Worker) -> Self {
        Self { worker: Some(Box::new(worker)), ..self }
    }

    /// Sets where [`SaveManager::new_id`] gets its ids. One that an object or a record has is
    /// passed over, so a counter that starts again in each run will do.
    pub fn ids(self, ids: impl FnMut() -> SaveId + Send + Sync + 'static) -> Self {
        Self { ids: Box::new(ids), ..self }
    }

    /// Leaves out all that is registered at link time, so that only what this builder is told counts.
    pub fn without_linked(self) -> Self {
        Self { linked: false, migrations: self.migrations.without_linked(), ..self }
    }

    /// Reads what was saved under the name `old` as `new`. Plain text is a class, and a
    /// [`SavedName`] can also be a kind, a scope, a tag, a key or an object.
    pub fn redirect(mut self, old: impl Into<SavedName>, new: impl Into<SavedName>) -> Self {
        let old = old.into();
        let new = new.into();
        if !old.is_class() {
            return Self { migrations: self.migrations.redirect(old, new), ..self };
        }
        // As a setting, it is checked for leading to a class.
        self.redirects.push((old.as_str().into(), new.as_str().into()));
        self
    }

    /// Drops from earlier saves what they hold under this name: the objects of a kind or a scope, one
    /// object, the parts and models of a class, a static model, or a tag.
    pub fn discard(self, name: impl Into<SavedName>) -> Self {
        Self { migrations: self.migrations.discard(name), ..self }
    }

    /// Has `forget` take the objects that a discard or a patch removes out of each value of a class.
    #[doc(hidden)]
    pub fn forgets_removed<T: SaveData + Clone + PartialEq>(self, forget: Forget<T>) -> Self {
        Self { migrations: self.migrations.forgets_removed(forget), ..self }
    }

    /// Loads a save that has had a patch, redirect or discard which this build lacks, as after a mod has been
    /// removed. By default such a save is `TooNew`, since what it has renamed would start afresh here.
    pub fn accept_unknown_patches(self) -> Self {
        Self { migrations: self.migrations.accept_unknown_patches(), ..self }
    }

    /// Adds a migration of whole objects or of static models, which runs after the patches, redirects
    /// and discards that were added before it.
    pub fn patch(self, patch: SavePatch) -> Self {
        Self { migrations: self.migrations.patch(patch), ..self }
    }

    /// Has a part, or the host's actor model, follow the level on each placed object where play has
    /// not changed it. A load then leaves it as today's level makes it.
    pub fn follows_level<T: SaveData>(mut self) -> Self {
        self.followed.push(Class::of::<T>());
        self
    }

    /// Adds a [`Migration`] or a [`MigrationRule`](crate::MigrationRule). `#[save_migration]` does
    /// so at link time.
    pub fn migration(self, migration: impl Into<Migration>) -> Self {
        Self { migrations: self.migrations.migration(migration), ..self }
    }

    /// Adds the registrations of a plugin.
    pub fn plugin(self, plugin: impl Plugin<H>) -> Self {
        plugin.register(self)
    }

    /// Saves this component on every saveable object that has one.
    pub fn part<T: SaveData + Send + Sync>(mut self) -> Self
    where
        H: Access<T>,
    {
        self.steps.push(Box::new(|tables, handles| {
            let handles = handles.get(&TypeId::of::<T>()).and_then(|it| it.downcast_ref());
            let handles =
                handles.map(|it: &Handles<H, T>| Handles { visit: it.visit.clone(), ..*it });
            tables.setup.registry.add_part(Box::new(ComponentPart::new(handles)))
        }));
        self
    }

    /// Says that a component which derives `SaveData` is not meant to be saved as a part. Saves
    /// report any other that they find on an object and that nothing saves.
    pub fn unsaved<T: SaveData>(mut self) -> Self {
        self.unsaved.insert(TypeId::of::<T>());
        self
    }

    /// Saves a part by way of an adapter.
    pub fn part_adapter(self, adapter: impl PartAdapter<Host = H>) -> Self {
        self.step(|tables| tables.setup.registry.add_part(Box::new(AdaptedPart(adapter))))
    }

    /// Says where a component holds the handles of other objects.
    ///
    /// If it is a part, they are stored as ids. In any case, one whose object is away is replaced
    /// when that object appears.
    pub fn references<T: Clone + 'static>(
        self,
        each: impl Fn(&mut T, &mut dyn FnMut(&mut H::Object)) + Copy + Send + Sync + 'static,
    ) -> Self
    where
        H: Access<T>,
    {
        self.references_by_copy(|component: &T| Ok(component.clone()), each)
    }

    /// [`references`](Self::references) for a component that need not be `Clone`. `copy` is
    /// usually [`copy_of`](crate::format::copy_of).
    pub fn references_by_copy<T: 'static>(
        mut self,
        copy: fn(&T) -> Result<T, DataError>,
        each: impl Fn(&mut T, &mut dyn FnMut(&mut H::Object)) + Copy + Send + Sync + 'static,
    ) -> Self
    where
        H: Access<T>,
    {
        if visits_nothing(&each) {
            self.handles.remove(&TypeId::of::<T>());
            return self;
        }
        let handles = Handles::<H, T> { visit: Arc::new(each), copy };
        self.handles.insert(TypeId::of::<T>(), Box::new(handles));
        let view = move |component: &T| copy(component).ok();
        self.references_by_view(view, each, move |world, object, replace| {
            H::modify(world, object, |component| each(component, replace));
        })
    }

    /// Has handles replaced, when their objects appear, in a component that a [`PartAdapter`] saves.
    ///
    /// `each` visits the handles in what `view` makes of the component. If one is to be replaced,
    /// `rewrite` gets the object, and a function to call on each handle that the component has.
    #[doc(hidden)]
    pub fn references_by_view<T: 'static, View: 'static>(
        self,
        view: impl Fn(&T) -> Option<View> + Send + Sync + 'static,
        each: impl Fn(&mut View, &mut dyn FnMut(&mut H::Object)) + Send + Sync + 'static,
        rewrite: impl Fn(&mut H::World, H::Object, &mut dyn FnMut(&mut H::Object))
        + Send
        + Sync
        + 'static,
    ) -> Self
    where
        H: Access<T>,
    {
        if visits_nothing(&each) {
            return self;
        }
        let look = move |component: &T, visit: &mut dyn FnMut(&mut H::Object)| {
            if let Some(mut view) = view(component) {
                each(&mut view, visit);
            }
        };
        self.step(move |tables| {
            tables.setup.registry.add_relinker(Relinker::<T, _, _>::new(look, rewrite));
            Ok(())
        })
    }

    /// Registers a model class. The derive does so at link time, and a factory for its classes.
    #[track_caller]
    pub fn model<M: SaveModel<Host = H>>(self) -> Self {
        let location = Location::caller().to_string();
        self.step(move |tables| {
            tables.setup.registry.add_model(ModelClass::of::<M>(), &location).map(drop)
        })
    }

    /// Adds a model that belongs to no object, such as a quest log, under a key of its own.
    #[track_caller]
    pub fn static_model<M: SaveModel<Host = H>>(self, key: &str) -> Self {
        self.static_class(key, ModelClass::of::<M>())
    }

    /// Adds a static model by way of an adapter.
    #[track_caller]
    pub fn static_adapter<A: StaticAdapter<Host = H, Data: Default>>(self, key: &str) -> Self {
        self.static_class(key, ModelClass::adapted::<A>())
    }

    /// The same for an adapter that says itself what a new game gets.
    #[track_caller]
    pub fn resetting_adapter<A: ResettingAdapter<Host = H>>(self, key: &str) -> Self {
        self.static_class(key, ModelClass::resetting::<A>())
    }

    #[track_caller]
    fn static_class(self, key: &str, of: ModelClass<H>) -> Self {
        let key = key.to_owned();
        let location = Location::caller().to_string();
        self.step(move |tables| {
            let class = tables.setup.registry.add_model(of, &location)?;
            tables.cache.add_pools(&tables.setup.registry);
            tables.statics.add(&key, class, &mut tables.cache).map(drop)
        })
    }

    /// Adds a factory, which is asked before those from link time, from the settings and from
    /// earlier calls.
    #[track_caller]
    pub fn factory(mut self, factory: impl ModelFactory<Host = H>) -> Self {
        self.factories.push(Factory::from_call(factory));
        self
    }

    /// Sets the factory that is asked when the registered ones and the default data factory decline.
    #[track_caller]
    pub fn default_factory(self, factory: impl ModelFactory<Host = H>) -> Self {
        let factory = Factory::from_call(factory);
        self.step(|tables| tables.setup.registry.set_default_code_factory(factory))
    }

    /// Says how to make an object of a kind. `spawn` gives it the `Saveable`, and whatever is not
    /// saved or what its factory matches on, and returns it. An error fails the load.
    pub fn spawner(
        self,
        kind: impl Into<Kind>,
        spawn: impl Fn(&mut H::World, Saveable) -> Result<H::Object, ModelError> + Send + Sync + 'static,
    ) -> Self {
        self.add_spawner(kind.into(), Spawner::Single(Box::new(spawn)))
    }

    /// A [`spawner`](Self::spawner) that makes many objects in one call, and returns them in the
    /// order of their `Saveable`s. For a kind that is numerous, it makes loads faster.
    ///
    /// A load that has a frame budget asks for a few dozen at a time.
    ///
    /// ```
    /// use pulse_hecs::prelude::*;
    ///
    /// let builder = SaveManager::<Hecs>::builder().batch_spawner("tree", |world, batch| {
    ///     Ok(world.spawn_batch(batch.map(|saveable| (saveable, Pose::IDENTITY))).collect())
    /// });
    /// ```
    pub fn batch_spawner(
        self,
        kind: impl Into<Kind>,
        spawn: impl Fn(&mut H::World, SpawnBatch<'_>) -> Result<Vec<H::Object>, ModelError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.add_spawner(kind.into(), Spawner::Batch(Box::new(spawn)))
    }

    fn add_spawner(self, kind: Kind, spawner: Spawner<H>) -> Self {
        self.step(move |tables| tables.setup.registry.add_spawner(kind, spawner))
    }

    /// Says how to build a scope as a fresh level has it, root included. A load uses this when the
    /// world has lost or gained something that records cannot put right. It despawns the scope's
    /// root and placed objects first. The new ones may appear frames later.
    pub fn rebuild_scopes(
        self,
        build: impl Fn(&mut H::World, &Scope) -> Result<(), ModelError> + Send + Sync + 'static,
    ) -> Self {
        self.step(|tables| {
            tables.setup.registry.set_rebuild_scope(Box::new(build));
            Ok(())
        })
    }

    /// The same as [`rebuild_scopes`](Self::rebuild_scopes), for the placed objects in no scope.
    /// A new game uses both on the levels that have been played.
    pub fn rebuild_unscoped(
        self,
        build: impl Fn(&mut H::World) -> Result<(), ModelError> + Send + Sync + 'static,
    ) -> Self {
        self.step(|tables| {
            tables.setup.registry.set_rebuild_unscoped(Box::new(build));
            Ok(())
        })
    }

    /// Lets an engine build the level in the middle of each load.
    pub fn load_director(self, director: impl LoadDirector<Host = H>) -> Self {
        self.step(|tables| {
            tables.setup.director = Some(Box::new(director));
            Ok(())
        })
    }

    /// Adds a collector.
    pub fn collector(self, collector: Collector<H>) -> Self {
        self.step(|tables| {
            check_collector(&tables.setup.collectors, &collector)?;
            tables.setup.collectors.push(collector);
            Ok(())
        })
    }

    /// Leaves out the collector that returns everything.
    pub fn without_default_collector(self) -> Self {
        self.step(|tables| {
            tables.setup.collectors.retain(|collector| collector.name() != DEFAULT_COLLECTOR);
            Ok(())
        })
    }

    /// Checks the settings and registrations, and makes the manager.
    ///
    /// # Errors
    ///
    /// [`Setup`](crate::SaveErrorKind::Setup) if they contradict each other, or name something that
    /// does not exist.
    pub fn build(self) -> Result<SaveManager<H>, SaveError> {
        let (settings, mut startup) = self.settings?;
        for (old, new) in self.redirects {
            startup = startup.with_class_redirect(old, new);
        }
        let limits = self.slots.as_ref().map(|slots| *slots.limits()).unwrap_or_default();
        let collectors = vec![Collector::everything()];
        let mut tables = Tables {
            setup: Setup {
                registry: Registry::new()?,
                collectors,
                director: None,
                settings,
                limits,
                keeps_order: self.keeps_order,
            },
            time: Time::new(self.clock),
            live: Live::new(),
            records: RecordStore::new(limits),
            cache: Cache::new(),
            statics: Statics::default(),
        };
        tables.records.checkpoints_mut().set_capacity(self.checkpoint_capacity);
        if self.linked {
            register_linked(&mut tables.setup.registry)?;
        }
        for step in self.steps {
            step(&mut tables, &self.handles)?;
        }

        let registry = &mut tables.setup.registry;
        let from_settings = startup.save_model_factories().iter().cloned().map(Factory::Data);
        for factory in from_settings.chain(self.factories) {
            registry.add_factory(factory)?;
        }
        if let Some(factory) = startup.default_model_factory() {
            registry.set_default_data_factory(factory.clone())?;
        }
        check_settings(registry, &tables.setup.settings, &startup)?;
        super::migration::install(registry, self.migrations, &startup)?;
        for class in self.followed {
            registry.follow_level(class)?;
        }
        if self.linked {
            registry.watch_for_unregistered(&self.unsaved);
        }
        tables.follow_setup();

        let beside_slots = || Some(self.slots.as_ref()?.folder()?.join("reports"));
        let report_folder = self.report_folder.or_else(beside_slots).map(ReportFolder::new);
        Ok(SaveManager {
            tables,
            lookout: Lookout::new(),
            reporter: Reporter::new(report_folder),
            slots: self.slots,
            worker: self.worker.unwrap_or_else(|| Box::new(SharedThreads)),
            ids: self.ids,
            frame_budget: self.frame_budget,
            tickets: 0,
            queue: Default::default(),
            gradual: None,
            activity: Activity::Idle,
            write_line: Line::default(),
            arrivals: Vec::new(),
            finished: Vec::new(),
            blockers: Default::default(),
            is_half_loaded: false,
            moment: None,
            play_time: PlayTime::default(),
            playthrough: Playthrough::new(),
            has_chosen_game: false,
            since_failed_load: None,
            has_strict_loads: self.has_strict_loads,
            deliver: None,
        })
    }

    pub(super) fn with_class(self, class: Class) -> Self {
        Self { migrations: self.migrations.classes([class]), ..self }
    }

    fn step(
        mut self,
        step: impl FnOnce(&mut Tables<H>) -> Result<(), SaveError> + Send + Sync + 'static,
    ) -> Self {
        self.steps.push(Box::new(|tables, _| step(tables)));
        self
    }
}

impl<H: Host> fmt::Debug for ManagerBuilder<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ManagerBuilder").field("slots", &self.slots).finish_non_exhaustive()
    }
}
