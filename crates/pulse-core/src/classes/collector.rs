//! Collectors: what says which objects and static models take part.

use std::collections::BTreeSet;
use std::fmt;

use foldhash::HashSet;

use crate::base::{Host, Saveable};

type Collect<H> = Box<dyn Fn(&mut Collection<H>) + Send + Sync>;

/// Says which objects and static models take part in a save or a load. What no collector returns
/// counts as away: it keeps its last state in the save, and gets it when a collector returns it.
///
/// A manager starts with one collector, named [`DEFAULT_COLLECTOR`], that returns everything.
///
/// ```
/// use pulse_hecs::prelude::*;
///
/// let party = Collector::<Hecs>::new("party", |collection| {
///     collection.add_matching(|saveable| saveable.has_tag("party"));
///     collection.add_static("quests");
/// });
/// let manager = SaveManager::builder().without_default_collector().collector(party).build()?;
/// # Ok::<(), SaveError>(())
/// ```
pub struct Collector<H: Host> {
    name: String,
    on_register: OnRegister,
    collect: Collect<H>,
}

/// What becomes of the waiting records of a collector's objects when it is added in play.
#[derive(Clone, Copy)]
pub(crate) enum OnRegister {
    LoadAtNextTick,
    LoadNow,
    KeepLiveState,
}

/// The name of the collector that returns every saveable object and static model.
pub const DEFAULT_COLLECTOR: &str = "everything";

impl<H: Host> Collector<H> {
    /// A collector that calls `collect` for each save and load.
    pub fn new(
        name: impl Into<String>,
        collect: impl Fn(&mut Collection<H>) + Send + Sync + 'static,
    ) -> Self {
        let on_register = OnRegister::LoadAtNextTick;
        Self { name: name.into(), on_register, collect: Box::new(collect) }
    }

    /// Has what it returns loaded as it is added to a running manager, and not at the next tick.
    #[must_use]
    pub fn load_on_register(self) -> Self {
        Self { on_register: OnRegister::LoadNow, ..self }
    }

    /// Has what it returns stay as it is when it is added to a running manager. The next save then
    /// replaces the records that were waiting for those objects and static models.
    #[must_use]
    pub fn keep_live_state(self) -> Self {
        Self { on_register: OnRegister::KeepLiveState, ..self }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn on_register(&self) -> OnRegister {
        self.on_register
    }

    pub(crate) fn everything() -> Self {
        Self::new(DEFAULT_COLLECTOR, |collection| {
            collection.add_all_objects();
            collection.add_all_statics();
        })
    }
}

impl<H: Host> fmt::Debug for Collector<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collector").field("name", &self.name).finish_non_exhaustive()
    }
}

/// What a [`Collector`] fills. Adding something twice is the same as adding it once.
pub struct Collection<'a, H: Host> {
    world: &'a H::World,
    loading: bool,
    found: Collected<H>,
}

impl<'a, H: Host> Collection<'a, H> {
    /// The world.
    pub fn world(&self) -> &'a H::World {
        self.world
    }

    /// Whether this is for a load, and not for a save.
    pub fn is_loading(&self) -> bool {
        self.loading
    }

    /// Adds an object. One with no `Saveable` is passed over.
    pub fn add(&mut self, object: H::Object) {
        self.found.objects.insert(object);
    }

    /// Adds every saveable object that `matches`.
    pub fn add_matching(&mut self, mut matches: impl FnMut(&Saveable) -> bool) {
        H::each_saveable(self.world, |object, saveable| {
            self.found.objects.extend(matches(saveable).then_some(object));
        });
    }

    /// Adds every saveable object.
    pub fn add_all_objects(&mut self) {
        self.found.all_objects = true;
    }

    /// Adds the static model with this key.
    pub fn add_static(&mut self, key: &str) {
        self.found.statics.insert(key.to_owned());
    }

    /// Adds every static model.
    pub fn add_all_statics(&mut self) {
        self.found.all_statics = true;
    }
}

impl<H: Host> fmt::Debug for Collection<'_, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collection").field("loading", &self.loading).finish_non_exhaustive()
    }
}

/// What some collectors returned, all together.
pub(crate) struct Collected<H: Host> {
    all_objects: bool,
    objects: HashSet<H::Object>,
    all_statics: bool,
    statics: BTreeSet<String>,
}

impl<H: Host> Collected<H> {
    pub(crate) fn for_saving(collectors: &[Collector<H>], world: &H::World) -> Self {
        Self::by(collectors, world, false)
    }

    pub(crate) fn for_loading(collectors: &[Collector<H>], world: &H::World) -> Self {
        Self::by(collectors, world, true)
    }

    pub(crate) fn everything() -> Self {
        Self { all_objects: true, all_statics: true, ..Self::nothing() }
    }

    fn nothing() -> Self {
        let objects = HashSet::default();
        Self { all_objects: false, objects, all_statics: false, statics: BTreeSet::new() }
    }

    fn by(collectors: &[Collector<H>], world: &H::World, loading: bool) -> Self {
        let mut collection = Collection { world, loading, found: Self::nothing() };
        for collector in collectors {
            (collector.collect)(&mut collection);
        }
        collection.found
    }

    pub(crate) fn has_all_objects(&self) -> bool {
        self.all_objects
    }

    #[inline]
    pub(crate) fn has(&self, object: H::Object) -> bool {
        self.all_objects || self.objects.contains(&object)
    }

    pub(crate) fn has_static(&self, key: &str) -> bool {
        self.all_statics || self.statics.contains(key)
    }
}
