//! All that a game has told the manager about its types.

use std::any::TypeId;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Index;
use std::panic::Location;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pulse_format::{Class, ClassName, Kind, LinkedClass, Scope};
use pulse_migrate::__private::PatchTarget;
use pulse_migrate::Migrator;

use super::attachment::{PARENT_CLASS, ParentModel};
use super::catalog::{Catalog, hint_for};
use super::part::Part;
use super::pool::Pool;
use super::relinker::Relink;
use super::{ClassReader, EncodeDefault, ModelClass, ModelFactory, Purpose, Reads, Spawner};
use crate::base::{Host, ModelError, SaveError, SaveErrorKind};
use crate::records::Followed;
use crate::settings::{DataFactory, Settings};

/// A model class's place in the registry, and that of its pool in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ClassId(u32);

impl ClassId {
    /// Every registry begins with these two.
    pub(crate) const STOCK: Self = Self(0);
    pub(crate) const PARENT: Self = Self(1);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

type RebuildScope<W> = Box<dyn Fn(&mut W, &Scope) -> Result<(), ModelError> + Send + Sync>;
type RebuildUnscoped<W> = Box<dyn Fn(&mut W) -> Result<(), ModelError> + Send + Sync>;

pub(crate) struct Registry<H: Host> {
    models: Vec<Model<H>>,
    by_type: HashMap<TypeId, ClassId>,
    /// The model classes in the order in which their hooks run.
    by_priority: Vec<ClassId>,
    /// In the order of registration, which begins with the host's own if it has one.
    factories: Vec<Factory<H>>,
    has_built_in_factory: bool,
    default_data_factory: Option<Factory<H>>,
    default_code_factory: Option<Factory<H>>,
    parts: Vec<Box<dyn Part<H>>>,
    /// The sorted classes that every record captured by this build lists as known.
    known_classes: Arc<[ClassName]>,
    followed: Vec<Followed>,
    relinkers: Vec<Box<dyn Relink<H>>>,
    spawners: HashMap<Kind, Spawner<H>>,
    rebuild_scope: Option<RebuildScope<H::World>>,
    rebuild_unscoped: Option<RebuildUnscoped<H::World>>,
    /// The types that derive `SaveData`, of which the game has not said whether to save them.
    unregistered: HashMap<TypeId, Class>,
    catalog: Arc<Catalog>,
}

pub(crate) struct Model<H: Host> {
    of: ModelClass<H>,
    /// The stock class, or one from the host's built-in factory.
    is_built_in: bool,
    offer: Offer,
    /// Whether an object can get it for want of any other, as when it has lost its pose.
    is_default: bool,
    reads: Option<Reads<H>>,
    location: String,
}

/// Who can choose a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Offer {
    /// Only an object itself.
    None,
    /// The settings, which go by an object's kind, tags and scope.
    BySettings,
    /// A code factory, whose answer can depend on anything, and so change in play.
    ByCode,
}

impl<H: Host> Model<H> {
    pub(crate) fn class(&self) -> Class {
        self.of.class()
    }

    pub(crate) fn name(&self) -> &'static str {
        self.class().name()
    }

    #[inline]
    pub(crate) fn is_built_in(&self) -> bool {
        self.is_built_in
    }

    pub(crate) fn is_blocking(&self) -> bool {
        self.of.0.blocking
    }

    pub(crate) fn is_adapter(&self) -> bool {
        self.of.0.is_adapter
    }

    pub(crate) fn reads(&self) -> Option<&Reads<H>> {
        self.reads.as_ref()
    }

    pub(super) fn new_pool(&self) -> Box<dyn Pool<H>> {
        (self.of.0.new_pool)()
    }
}

pub(crate) enum Factory<H: Host> {
    Code { factory: Box<dyn ModelFactory<Host = H>>, location: String },
    Data(DataFactory),
}

impl<H: Host> Factory<H> {
    #[track_caller]
    pub(crate) fn from_call(factory: impl ModelFactory<Host = H>) -> Self {
        Self::Code { factory: Box::new(factory), location: Location::caller().to_string() }
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Code { factory, .. } => factory.name(),
            Self::Data(factory) => factory.name(),
        }
    }

    fn location(&self) -> String {
        match self {
            Self::Code { location, .. } => location.clone(),
            Self::Data(factory) => {
                factory.location().map_or_else(|| "the settings".into(), ToString::to_string)
            }
        }
    }
}

/// What the builder, and a few calls in play, add.
impl<H: Host> Registry<H> {
    /// A registry with the stock class and the host's built-in factory.
    pub(crate) fn new() -> Result<Self, SaveError> {
        let mut this = Self {
            models: Vec::new(),
            by_type: HashMap::default(),
            by_priority: Vec::new(),
            factories: Vec::new(),
            has_built_in_factory: false,
            default_data_factory: None,
            default_code_factory: None,
            parts: Vec::new(),
            known_classes: Arc::default(),
            followed: Vec::new(),
            relinkers: Vec::new(),
            spawners: HashMap::default(),
            rebuild_scope: None,
            rebuild_unscoped: None,
            unregistered: HashMap::default(),
            catalog: Catalog::new(Migrator::builder().without_linked().build()?).into(),
        };
        this.add_model(ModelClass::stock(), "Pulse itself")?;
        this.add_model(ModelClass::of::<ParentModel<H>>(), "Pulse itself")?;
        if let Some(factory) = H::built_in_factory().and_then(|it| it.into_erased().downcast().ok())
        {
            this.add_factory(Factory::Code { factory: *factory, location: "the host".into() })?;
            this.has_built_in_factory = true;
        }
        for (model, number) in this.models.iter_mut().zip(0..) {
            model.is_built_in = true;
            let purpose = Purpose::BesideModel(ClassId(number));
            Arc::make_mut(&mut this.catalog).add(purpose, model.class(), model.of.0.decode);
        }
        Ok(this)
    }

    pub(crate) fn add_model(
        &mut self,
        of: ModelClass<H>,
        location: &str,
    ) -> Result<ClassId, SaveError> {
        let class = of.class();
        if let Some(known) = self.model_of(class) {
            return Ok(known);
        }
        let is_same =
            |other: Class| (other.name(), other.version()) == (class.name(), class.version());
        if let Some(other) = self.models.iter().find(|other| is_same(other.class())) {
            return Err(class_clash((other.class(), &other.location), (class, location)));
        }
        let id = ClassId(self.models.len() as u32);
        let reads = (of.0.reads)().filter(Reads::is_complete);
        let location = location.to_owned();
        self.models.push(Model {
            of,
            is_built_in: false,
            offer: Offer::None,
            is_default: false,
            reads,
            location,
        });
        self.by_type.insert(class.type_id(), id);
        Arc::make_mut(&mut self.catalog).add(Purpose::Model(id), class, of.0.decode);

        let rank = |model: &Model<H>| (Reverse(model.of.0.priority), model.name());
        let place =
            self.by_priority.partition_point(|other| rank(&self[*other]) <= rank(&self[id]));
        self.by_priority.insert(place, id);
        Ok(id)
    }

    pub(crate) fn add_factory(&mut self, factory: Factory<H>) -> Result<(), SaveError> {
        self.admit(&factory)?;
        self.factories.push(factory);
        Ok(())
    }

    pub(crate) fn set_default_data_factory(&mut self, new: DataFactory) -> Result<(), SaveError> {
        let new = Factory::Data(new);
        self.admit(&new)?;
        self.default_data_factory = Some(new);
        Ok(())
    }

    pub(crate) fn set_default_code_factory(&mut self, new: Factory<H>) -> Result<(), SaveError> {
        let earlier = self.default_code_factory.take();
        let admitted = self.admit(&new);
        self.default_code_factory = if admitted.is_ok() { Some(new) } else { earlier };
        admitted
    }

    /// Checks that a factory's name is free, and registers its classes.
    fn admit(&mut self, factory: &Factory<H>) -> Result<(), SaveError> {
        let name = factory.name();
        if let Some(other) = self.askable().find(|it| it.name() == name) {
            let message = format!(
                "two factories are named `{name}`: one from {} and one from {}; rename one",
                other.location(),
                factory.location()
            );
            return Err(SaveError::new(SaveErrorKind::Setup, message));
        }
        if let Factory::Code { factory, location } = factory {
            for class in factory.classes() {
                self.add_model(class, location)?;
            }
        }
        Ok(())
    }

    pub(crate) fn add_part(&mut self, part: Box<dyn Part<H>>) -> Result<(), SaveError> {
        let class = part.class();
        // For `KeepOldModel`, an earlier version may stay registered as a component of its own.
        let is_kept = |old: &dyn Part<H>, new: Class| {
            old.is_component() && old.class().version() < new.version()
        };
        let mut namesakes = self.parts.iter().filter(|other| other.class().name() == class.name());
        if let Some(other) =
            namesakes.find(|it| !is_kept(&***it, class) && !is_kept(&*part, it.class()))
        {
            let message = format!(
                "the part class `{}` is registered twice, as `{}` and as `{}`; keep one",
                class.name(),
                other.class().type_name(),
                class.type_name()
            );
            return Err(SaveError::new(SaveErrorKind::Setup, message).of_class(class.name()));
        }
        Arc::make_mut(&mut self.catalog).add(Purpose::Part(self.parts.len()), class, part.decode());
        self.parts.push(part);
        Ok(())
    }

    pub(crate) fn add_relinker(&mut self, relinker: impl Relink<H> + 'static) {
        self.relinkers.push(Box::new(relinker));
    }

    pub(crate) fn add_spawner(&mut self, kind: Kind, spawner: Spawner<H>) -> Result<(), SaveError> {
        if self.spawners.insert(kind.clone(), spawner).is_some() {
            let message = format!("the kind {kind:?} has two spawners; keep one");
            return Err(SaveError::new(SaveErrorKind::Setup, message));
        }
        Ok(())
    }

    pub(crate) fn set_rebuild_scope(&mut self, rebuild: RebuildScope<H::World>) {
        self.rebuild_scope = Some(rebuild);
    }

    pub(crate) fn set_rebuild_unscoped(&mut self, rebuild: RebuildUnscoped<H::World>) {
        self.rebuild_unscoped = Some(rebuild);
    }

    pub(crate) fn set_migrator(&mut self, migrator: Migrator) {
        Arc::make_mut(&mut self.catalog).set_migrator(migrator);
    }

    /// It needs the migrator, which knows the former names of the class.
    pub(crate) fn follow_level(&mut self, class: Class) -> Result<(), SaveError> {
        let parts = Vec::from_iter(self.parts.iter().map(|part| part.class()));
        if !parts.contains(&class)
            && self.model_of(class).is_none_or(|model| !self[model].is_built_in)
        {
            let message = format!(
                "`{}` cannot follow the level, since it is neither a part nor the host's actor \
                 model; register it as a part",
                class.type_name()
            );
            return Err(SaveError::new(SaveErrorKind::Setup, message).of_class(class.name()));
        }
        self.followed.retain(|other| other.class() != class.name());
        self.followed.push(Followed::new(class, &parts, self.catalog.migrator()));
        Ok(())
    }

    /// Has saves look out for the linked classes that are neither registered nor among `ignored`.
    pub(crate) fn watch_for_unregistered(&mut self, ignored: &HashSet<TypeId>) {
        let registered = HashSet::from_iter(self.classes().map(|class| class.type_id()));
        let classes = LinkedClass::all().map(LinkedClass::class);
        self.unregistered = classes.map(|class| (class.type_id(), class)).collect();
        self.unregistered.retain(|it, _| !registered.contains(it) && !ignored.contains(it));
    }

    /// Works out what follows from the factories, parts and settings, after any has changed.
    pub(crate) fn refresh(&mut self, settings: &Settings) {
        let mut offers = Vec::from_iter(
            settings
                .default_model_class()
                .map(|name| (self.model_named(name.as_str()), Offer::BySettings)),
        );
        let mut defaults = Vec::from_iter(offers.iter().map(|(class, _)| *class));
        for (place, factory) in self.askable().enumerate() {
            let start = offers.len();
            match factory {
                Factory::Code { factory, .. } => {
                    let classes = factory.classes().into_iter();
                    offers.extend(classes.map(|it| (self.model_of(it.class()), Offer::ByCode)));
                }
                Factory::Data(factory) => {
                    let names = factory.rules().iter().map(|rule| rule.model().as_str());
                    offers.extend(names.map(|name| (self.model_named(name), Offer::BySettings)));
                }
            }
            if self.is_default_factory(place) {
                defaults.extend(offers[start..].iter().map(|(class, _)| *class));
            }
        }
        for (model, number) in self.models.iter_mut().zip(0..) {
            let own = offers.iter().filter(|(class, _)| *class == Some(ClassId(number)));
            model.offer = own.map(|(_, offer)| *offer).max().unwrap_or(Offer::None);
            model.is_default = defaults.contains(&Some(ClassId(number)));
        }

        let mut known = self.catalog.known_parts();
        known.insert(PARENT_CLASS.into());
        let offered = self.models.iter().filter(|it| !it.is_built_in && it.offer != Offer::None);
        let hints = BTreeSet::from_iter(offered.map(|model| hint_for(model.name())));
        // With one class, no object can have gone from one to another.
        if hints.len() > 1 {
            known.extend(hints);
        }
        self.known_classes = known.into_iter().collect();
    }
}

/// What saves and loads ask.
impl<H: Host> Registry<H> {
    pub(crate) fn models(&self) -> &[Model<H>] {
        &self.models
    }

    pub(crate) fn by_priority(&self) -> &[ClassId] {
        &self.by_priority
    }

    pub(crate) fn parts(&self) -> &[Box<dyn Part<H>>] {
        &self.parts
    }

    pub(crate) fn followed(&self) -> &[Followed] {
        &self.followed
    }

    pub(crate) fn follows_level(&self, class: &str) -> bool {
        self.followed.iter().any(|followed| followed.class() == class)
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.spawners.keys()
    }

    pub(crate) fn patch_target(&self) -> PatchTarget {
        let is_newest = |class: Class| {
            let mut classes = self.parts.iter().map(|part| part.class());
            !classes.any(|other| other.name() == class.name() && other.version() > class.version())
        };
        let parts = self.parts.iter().filter(|part| !part.is_built_in() && is_newest(part.class()));
        PatchTarget {
            parts: parts.map(|part| part.for_patches()).collect(),
            handle_bits: |place| H::handle_to_bits(H::placeholder(place)),
        }
    }

    /// Those of models and those of parts, but for the parts that Pulse saves unasked.
    pub(crate) fn classes(&self) -> impl Iterator<Item = Class> {
        let models = self.models.iter().map(Model::class).filter(|it| it.name() != PARENT_CLASS);
        let parts = self.parts.iter().filter(|part| !part.is_built_in());
        models.chain(parts.map(|part| part.class()))
    }

    #[inline]
    pub(crate) fn known_classes(&self) -> &Arc<[ClassName]> {
        &self.known_classes
    }

    /// Whether a stored part is of a class that this build does not capture.
    pub(crate) fn is_foreign_part(&self, class: &ClassName) -> bool {
        self.known_classes.binary_search(class).is_err() && !self.catalog.is_beside_model(class)
    }

    /// Whether the game has any model class of its own.
    pub(crate) fn has_own_models(&self) -> bool {
        self.models.iter().any(|model| !model.is_built_in)
    }

    pub(crate) fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub(crate) fn relinkers(&self) -> &[Box<dyn Relink<H>>] {
        &self.relinkers
    }

    pub(crate) fn unregistered(&self, component: TypeId) -> Option<Class> {
        self.unregistered.get(&component).copied()
    }

    /// The factories in the order in which they are asked.
    #[inline]
    pub(crate) fn askable(&self) -> impl Iterator<Item = &Factory<H>> {
        let defaults = self.default_data_factory.iter().chain(&self.default_code_factory);
        self.factories.iter().rev().chain(defaults)
    }

    pub(super) fn is_default_factory(&self, place: usize) -> bool {
        place >= self.factories.len()
    }

    pub(super) fn built_in_factory(&self) -> Option<&dyn ModelFactory<Host = H>> {
        match self.factories.first().filter(|_| self.has_built_in_factory)? {
            Factory::Code { factory, .. } => Some(&**factory),
            Factory::Data(_) => None,
        }
    }

    /// Whether an object that a fresh level gives the class `fresh` can have come to have `saved`
    /// through play. `known` is what the build that saved it has listed.
    pub(crate) fn can_change_in_play(
        &self,
        fresh: ClassId,
        saved: ClassId,
        known: &[ClassName],
    ) -> bool {
        // The stock class comes after the defaults, so no play leads from it to one of them.
        let precedes_defaults = fresh != ClassId::STOCK;
        let fresh = &self[fresh];
        let saved = &self[saved];
        if fresh.is_built_in {
            return saved.offer == Offer::ByCode || saved.is_default && precedes_defaults;
        }
        // If that build could not give the class of the fresh level, a patch has brought it.
        saved.offer != Offer::None
            && saved.offer.max(fresh.offer) == Offer::ByCode
            && known.contains(&hint_for(fresh.name()))
    }

    pub(crate) fn encode_default(&self, id: ClassId) -> EncodeDefault {
        self[id].of.0.encode_default
    }

    pub(crate) fn reader(&self, id: ClassId) -> ClassReader {
        ClassReader::new(Purpose::Model(id), self[id].class(), self[id].of.0.decode)
    }

    #[inline]
    pub(crate) fn model_of(&self, class: Class) -> Option<ClassId> {
        self.by_type.get(&class.type_id()).copied()
    }

    /// The highest version of a model class.
    pub(crate) fn model_named(&self, name: &str) -> Option<ClassId> {
        self.catalog.model_named(name)
    }

    /// Whether the game has said how to make a scope, or what is in none, as it is when fresh.
    pub(crate) fn can_rebuild(&self, level: Option<&Scope>) -> bool {
        level.map_or(self.rebuild_unscoped.is_some(), |_| self.rebuild_scope.is_some())
    }

    pub(crate) fn rebuild(
        &self,
        world: &mut H::World,
        level: Option<&Scope>,
    ) -> Result<(), SaveError> {
        match (level, &self.rebuild_scope, &self.rebuild_unscoped) {
            (Some(scope), Some(rebuild), _) => rebuild(world, scope).map_err(|error| {
                error.into_failure(&format!("cannot rebuild the scope {scope:?}"))
            }),
            (None, _, Some(rebuild)) => rebuild(world)
                .map_err(|error| error.into_failure("cannot rebuild what is in no scope")),
            _ => Ok(()),
        }
    }

    #[inline]
    pub(crate) fn spawner(&self, kind: Option<&Kind>) -> Option<&Spawner<H>> {
        self.spawners.get(kind?)
    }
}

impl<H: Host> Index<ClassId> for Registry<H> {
    type Output = Model<H>;

    #[inline]
    fn index(&self, class: ClassId) -> &Model<H> {
        &self.models[class.index()]
    }
}

pub(super) fn class_clash(first: (Class, &str), second: (Class, &str)) -> SaveError {
    let [one, other] = [first, second].map(|(class, at)| format!("`{}` ({at})", class.type_name()));
    let message = format!(
        "two types are both {}: {one} and {other}; give one another class name or version",
        first.0
    );
    SaveError::new(SaveErrorKind::Setup, message).of_class(first.0.name())
}
