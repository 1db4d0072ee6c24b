//! All that the manager knows, apart from the operations that it is running.

use std::sync::Arc;

use foldhash::HashSet;
use pulse_format::{Limits, Records};
use pulse_report::{Problem, ReportBuilder};

use crate::cache::{Cache, Pool, Slot};
use crate::choice::{Choice, Usual};
use crate::clock::Time;
use crate::context::{Subject, Surroundings};
use crate::hooks::guard;
use crate::load::Decoder;
use crate::memory::Memory;
use crate::registry::{Factory, Registry};
use crate::statics::Static;
use crate::world::{Ledger, Links};
use crate::{
    Collector, FactoryContext, Hook, Host, SaveContext, SaveError, SaveGame, SaveId, Saveable,
    Settings,
};

pub(crate) struct State<H: Host> {
    pub(crate) registry: Registry<H>,
    pub(crate) settings: Settings,
    pub(crate) limits: Limits,
    pub(crate) time: Time,
    pub(crate) collectors: Vec<Collector<H>>,
    pub(crate) ledger: Ledger<H>,
    pub(crate) links: Links<H>,
    pub(crate) cache: Cache<H>,
    pub(crate) memory: Memory,
    pub(crate) statics: Vec<Static>,
    /// The last records of static models, and the values and nested saves that came with a load.
    pub(crate) values: SaveGame,
    /// The host's change mark at the last save that looked for changes.
    pub(crate) baseline: Option<u64>,
    /// Records that were applied with the game running in between, until a scan has seen what it
    /// did. If it has replaced one of their objects, the new one gets the record too.
    pub(crate) interrupted: Vec<Arc<Records>>,
    /// Whether the next scan will see a world that the engine has built again because of a load.
    pub(crate) rebuilt: bool,
    /// The objects whose newest record is in a capture that still waits for a hook.
    pub(crate) in_capture: HashSet<SaveId>,
    /// Problems met between operations, which go into the next report.
    pub(crate) notes: Vec<Problem>,
}

impl<H: Host> State<H> {
    /// Splits off what a hook's context needs, and what calls the hook.
    #[inline]
    pub(crate) fn lend<'a>(
        &'a mut self,
        subject: Subject<H>,
        report: &'a mut ReportBuilder,
    ) -> (&'a Registry<H>, &'a mut Cache<H>, Surroundings<'a, H>) {
        let Self { registry, cache, ledger, links, memory, settings, .. } = self;
        (registry, cache, Surroundings { ledger, links, memory, settings, report, subject })
    }

    #[inline]
    pub(crate) fn for_factories<'a>(
        &'a self,
        world: &'a H::World,
        object: H::Object,
        saveable: &'a Saveable,
    ) -> FactoryContext<'a, H> {
        let Self { settings, ledger, cache, .. } = self;
        FactoryContext {
            world,
            object,
            saveable,
            settings,
            ledger,
            cache,
            looked_closely: false.into(),
        }
    }

    pub(crate) fn decoder(&self) -> Decoder {
        Decoder::new(&self.registry.catalog, self.settings.migration_fallback(), self.limits)
    }

    /// The class that a live entry resolves to now.
    #[inline(always)]
    pub(crate) fn resolve(
        &self,
        world: &H::World,
        index: u32,
        usual: &mut Usual,
    ) -> Result<Choice, SaveError> {
        let entry = &self.ledger[index];
        let placement = Arc::as_ptr(entry.saveable.placement()).addr();
        match usual.choice {
            Some((choice, known)) if known == placement => Ok(choice),
            _ => {
                let cx = self.for_factories(world, entry.object_or_nobody(), &entry.saveable);
                let choice = self.registry.choose(&cx)?;
                let is_general = usual.archetype.is_some() && !cx.looked_closely.get();
                usual.choice = is_general.then_some((choice, placement));
                Ok(choice)
            }
        }
    }

    /// The cached model of a live entry, unless it is built in. Such a one gives way when the object
    /// has come to resolve to another class, so that an object completed later is saved whole.
    #[inline]
    pub(crate) fn own_model(&self, index: u32) -> Option<Slot> {
        self.ledger[index].model.filter(|slot| !self.registry[slot.class].built_in)
    }

    /// The cached model of a live entry, or a new one.
    pub(crate) fn model_for(
        &mut self,
        world: &H::World,
        index: u32,
        report: &mut ReportBuilder,
    ) -> Result<Slot, SaveError> {
        match self.own_model(index) {
            Some(slot) => Ok(slot),
            None => self.cache_model(
                world,
                index,
                self.resolve(world, index, &mut Usual::default())?,
                report,
            ),
        }
    }

    /// Makes a live entry ready for the hooks of a class, and gives its model. A built-in class needs
    /// none, since its models have nothing to keep from one call to the next.
    #[inline]
    pub(crate) fn give_class(
        &mut self,
        world: &H::World,
        index: u32,
        choice: Choice,
        report: &mut ReportBuilder,
    ) -> Result<Option<Slot>, SaveError> {
        if !self.registry[choice.class].built_in {
            return self.cache_model(world, index, choice, report).map(Some);
        }
        let model = &mut self.ledger[index].model;
        self.cache.remove(model.take_if(|slot| slot.class != choice.class));
        Ok(*model)
    }

    /// The cached model of a live entry if it has the chosen class, or else a new one in its place.
    fn cache_model(
        &mut self,
        world: &H::World,
        index: u32,
        Choice { class, factory }: Choice,
        report: &mut ReportBuilder,
    ) -> Result<Slot, SaveError> {
        let entry = &self.ledger[index];
        if let Some(slot) = entry.model.filter(|slot| slot.class == class) {
            return Ok(slot);
        }
        let (id, object, model) = (entry.id(), entry.object_or_nobody(), &self.registry[class]);
        let subject = Subject { id, object, class: model.name() };
        let mut prepared = None;
        if let Some(Factory::Code { factory, .. }) =
            factory.and_then(|place| self.registry.askable().nth(place as usize))
        {
            let cx = self.for_factories(world, object, &entry.saveable);
            let new = &mut **prepared.insert(self.cache.detached(class));
            factory.prepare(new, &cx).map_err(|error| {
                let what = format!("the factory `{}` could not prepare a model", factory.name());
                error.into_failure(&what).on(id).of_class(model.name())
            })?;
        }
        let slot = self.cache.create(class, prepared);
        if let Err(error) = self.initialize(world, slot, subject, report) {
            self.cache.remove(Some(slot));
            return Err(error);
        }
        self.cache.remove(self.ledger[index].model.replace(slot));
        Ok(slot)
    }

    #[inline]
    pub(crate) fn initialize(
        &mut self,
        world: &H::World,
        slot: Slot,
        subject: Subject<H>,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        let (id, class) = (subject.id, subject.class);
        let (_, cache, around) = self.lend(subject, report);
        let pool: &mut dyn Pool<H> = cache.pool(slot.class);
        let mut cx = SaveContext { world, around };
        let hook = Hook::Initialize;
        guard(id, class, hook, || pool.save_hook(slot.index(), hook, &mut cx)).map(drop)
    }

    /// Keeps a problem for the next report. A game that never asks for one must not pile them up.
    pub(crate) fn note(&mut self, problem: Problem) {
        const MOST: usize = 1000;
        if self.notes.len() < MOST {
            self.notes.push(problem);
        }
    }
}
