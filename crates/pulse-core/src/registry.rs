//! All that a game has told the manager about its types.

use std::any::TypeId;
use std::ops::Index;
use std::panic::Location;
use std::sync::Arc;

use foldhash::HashMap;
use pulse_format::Class;

use crate::load::{Catalog, Taker, Use};
use crate::part::Part;
use crate::spawner::Spawner;
use crate::world::Relink;
use crate::{
    ClassName, DataFactory, Host, Kind, Migrator, ModelClass, ModelError, ModelFactory, Reads,
    SaveError, SaveErrorKind, Scope,
};

/// A model class's place in the registry, and that of its pool in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ClassId(pub(crate) u32);

type Made<T> = Result<T, ModelError>;
pub(crate) type RebuildScope<H> =
    Box<dyn Fn(&mut <H as Host>::World, &Scope) -> Made<()> + Send + Sync>;
pub(crate) type RebuildUnscoped<H> = Box<dyn Fn(&mut <H as Host>::World) -> Made<()> + Send + Sync>;

pub(crate) struct Registry<H: Host> {
    pub(crate) models: Vec<Model<H>>,
    by_type: HashMap<TypeId, ClassId>,
    /// In the order of registration.
    pub(crate) factories: Vec<Factory<H>>,
    pub(crate) default_data_factory: Option<Factory<H>>,
    pub(crate) default_code_factory: Option<Factory<H>>,
    pub(crate) parts: Vec<Box<dyn Part<H>>>,
    /// The sorted part classes, which every record captured by this build lists as known.
    pub(crate) known_parts: Arc<[ClassName]>,
    pub(crate) relinkers: Vec<Box<dyn Relink<H>>>,
    pub(crate) spawners: HashMap<Kind, Spawner<H>>,
    pub(crate) rebuild_scope: Option<RebuildScope<H>>,
    pub(crate) rebuild_unscoped: Option<RebuildUnscoped<H>>,
    pub(crate) catalog: Arc<Catalog>,
}

pub(crate) struct Model<H: Host> {
    pub(crate) of: ModelClass<H>,
    /// The stock class, or one from the host's built-in factory.
    pub(crate) built_in: bool,
    pub(crate) reads: Option<Reads<H>>,
    location: String,
}

impl<H: Host> Model<H> {
    pub(crate) fn class(&self) -> Class {
        self.of.class()
    }

    pub(crate) fn name(&self) -> &'static str {
        self.class().name()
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

impl<H: Host> Registry<H> {
    /// A registry with the stock class and the host's built-in factory.
    pub(crate) fn new() -> Result<Self, SaveError> {
        let mut this = Self {
            models: Vec::new(),
            by_type: HashMap::default(),
            factories: Vec::new(),
            default_data_factory: None,
            default_code_factory: None,
            parts: Vec::new(),
            known_parts: Arc::default(),
            relinkers: Vec::new(),
            spawners: HashMap::default(),
            rebuild_scope: None,
            rebuild_unscoped: None,
            catalog: Catalog::new(Migrator::builder().without_linked().build()?).into(),
        };
        this.add_model(ModelClass::stock(), "Pulse itself")?;
        if let Some(factory) = H::built_in_factory() {
            this.add_factory(Factory::Code { factory, location: "the host".into() })?;
        }
        this.models.iter_mut().for_each(|model| model.built_in = true);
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
        let same =
            |other: Class| (other.name(), other.version()) == (class.name(), class.version());
        if let Some(other) = self.models.iter().find(|other| same(other.class())) {
            return Err(class_clash((other.class(), &other.location), (class, location)));
        }
        let id = ClassId(self.models.len() as u32);
        let reads = (of.0.reads)().filter(Reads::is_complete);
        self.models.push(Model { of, built_in: false, reads, location: location.to_owned() });
        self.by_type.insert(class.type_id(), id);
        Arc::make_mut(&mut self.catalog).add(Use::Model(id), class, of.0.decode);
        Ok(id)
    }

    pub(crate) fn add_factory(&mut self, factory: Factory<H>) -> Result<(), SaveError> {
        self.admit(&factory)?;
        self.factories.push(factory);
        Ok(())
    }

    pub(crate) fn set_default_code_factory(&mut self, new: Factory<H>) -> Result<(), SaveError> {
        let earlier = self.default_code_factory.take();
        let admitted = self.admit(&new);
        self.default_code_factory = if admitted.is_ok() { Some(new) } else { earlier };
        admitted
    }

    /// Checks that a factory's name is free, and registers its classes.
    pub(crate) fn admit(&mut self, factory: &Factory<H>) -> Result<(), SaveError> {
        let name = factory.name();
        if let Some(other) = self.askable().find(|it| it.name() == name) {
            let (first, second) = (other.location(), factory.location());
            let message = format!(
                "two factories are named `{name}`: one from {first} and one from {second}; \
                 rename one"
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
            let (name, first) = (class.name(), other.class().type_name());
            let message = format!(
                "the part class `{name}` is registered twice, as `{first}` and as `{}`; keep one",
                class.type_name()
            );
            return Err(SaveError::new(SaveErrorKind::Setup, message).of_class(name));
        }
        Arc::make_mut(&mut self.catalog).add(Use::Part(self.parts.len()), class, part.decode());
        self.parts.push(part);
        self.known_parts = self.catalog.known_parts();
        Ok(())
    }

    pub(crate) fn set_migrator(&mut self, migrator: Migrator) {
        Arc::make_mut(&mut self.catalog).migrator = migrator;
        self.known_parts = self.catalog.known_parts();
    }

    /// The factories in the order in which they are asked.
    #[inline]
    pub(crate) fn askable(&self) -> impl Iterator<Item = &Factory<H>> {
        let defaults = self.default_data_factory.iter().chain(&self.default_code_factory);
        self.factories.iter().rev().chain(defaults)
    }

    pub(crate) fn taker(&self, id: ClassId) -> Taker {
        Taker { used_as: Use::Model(id), class: self[id].class(), decode: self[id].of.0.decode }
    }

    #[inline]
    pub(crate) fn model_of(&self, class: Class) -> Option<ClassId> {
        self.by_type.get(&class.type_id()).copied()
    }

    /// The highest version of a model class.
    pub(crate) fn model_named(&self, name: &str) -> Option<ClassId> {
        self.catalog.model_named(name)
    }

    /// The model classes in the order in which their hooks run.
    pub(crate) fn by_priority(&self) -> Vec<ClassId> {
        let mut order: Vec<_> = (0..self.models.len() as u32).map(ClassId).collect();
        order.sort_by_key(|&id| (std::cmp::Reverse(self[id].of.0.priority), self[id].name()));
        order
    }

    /// Whether the game has said how to make a scope, or what is in none, as it is when fresh.
    pub(crate) fn can_rebuild(&self, scope: Option<&Scope>) -> bool {
        scope.map_or(self.rebuild_unscoped.is_some(), |_| self.rebuild_scope.is_some())
    }

    pub(crate) fn spawner(&self, kind: Option<&Kind>) -> Option<&Spawner<H>> {
        self.spawners.get(kind?)
    }
}

impl<H: Host> Index<ClassId> for Registry<H> {
    type Output = Model<H>;

    #[inline]
    fn index(&self, class: ClassId) -> &Model<H> {
        &self.models[class.0 as usize]
    }
}

pub(crate) fn class_clash(first: (Class, &str), second: (Class, &str)) -> SaveError {
    let [one, other] = [first, second].map(|(class, at)| format!("`{}` ({at})", class.type_name()));
    let message = format!(
        "two types are both {}: {one} and {other}; give one another class name or version",
        first.0
    );
    SaveError::new(SaveErrorKind::Setup, message).of_class(first.0.name())
}
