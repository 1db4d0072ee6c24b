//! Where models live: one pool for each class, so that a model costs no allocation of its own.

use std::any::Any;
use std::num::NonZeroU32;

use pulse_format::{Column, Encoded, Limits};

use crate::load::Values;
use crate::part::{STORE_AN_ID, Stowage};
use crate::registry::{ClassId, Registry};
use crate::save::{Pass, call_hook};
use crate::shelf::Shelf;
use crate::{
    Hook, Host, LoadContext, ModelResult, SaveContext, SaveError, SaveId, SaveModel, Step, Timeout,
};

/// Where a model is in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub(crate) class: ClassId,
    /// One more than its index, so that an `Option` of it takes no more room.
    number: NonZeroU32,
}

impl Slot {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.number.get() as usize - 1
    }
}

pub(crate) struct Cache<H: Host> {
    pools: Vec<Box<dyn Pool<H>>>,
}

impl<H: Host> Cache<H> {
    pub(crate) fn new() -> Self {
        Self { pools: Vec::new() }
    }

    /// Adds a pool for each class that the registry has gained.
    pub(crate) fn follow(&mut self, registry: &Registry<H>) {
        let new = registry.models.iter().skip(self.pools.len());
        self.pools.extend(new.map(|model| (model.of.0.new_pool)()));
    }

    #[inline]
    pub(crate) fn pool(&mut self, class: ClassId) -> &mut (dyn Pool<H> + 'static) {
        &mut *self.pools[class.0 as usize]
    }

    /// A default model outside the cache, which a factory can set up while it looks at the cache.
    pub(crate) fn detached(&self, class: ClassId) -> Box<dyn Any> {
        self.pools[class.0 as usize].detached()
    }

    /// Adds a [`detached`](Self::detached) model, or else a default one.
    #[inline]
    pub(crate) fn create(&mut self, class: ClassId, model: Option<Box<dyn Any>>) -> Slot {
        Slot {
            class,
            number: NonZeroU32::MIN.saturating_add(self.pool(class).create(model) as u32),
        }
    }

    pub(crate) fn get(&self, slot: Slot) -> Option<&dyn Any> {
        self.pools[slot.class.0 as usize].get(slot.index())
    }

    pub(crate) fn get_mut(&mut self, slot: Slot) -> Option<&mut dyn Any> {
        self.pool(slot.class).get_mut(slot.index())
    }

    pub(crate) fn remove(&mut self, slot: Option<Slot>) {
        slot.into_iter().for_each(|slot| self.pool(slot.class).remove(slot.index()));
    }
}

/// The models of one class. An index that holds none is passed over.
pub(crate) trait Pool<H: Host>: Send + Sync {
    fn detached(&self) -> Box<dyn Any>;
    fn create(&mut self, model: Option<Box<dyn Any>>) -> usize;
    fn remove(&mut self, index: usize);
    fn get(&self, index: usize) -> Option<&dyn Any>;
    fn get_mut(&mut self, index: usize) -> Option<&mut dyn Any>;
    fn timeout(&self, index: usize) -> Timeout;
    fn save_hook(&mut self, index: usize, hook: Hook, cx: &mut SaveContext<H>) -> ModelResult;
    fn load_hook(&mut self, index: usize, hook: Hook, cx: &mut LoadContext<H>) -> ModelResult;

    /// Moves a decoded value into a model, which keeps its unsaved fields.
    fn fill(&mut self, index: usize, values: &mut Values, position: usize);

    /// Tells a static model the ids that the value it was filled with refers to.
    fn refer(&mut self, _index: usize, _references: &[SaveId]) {}

    fn encode_alone(&self, index: usize, limits: &Limits) -> Result<Option<Encoded>, SaveError>;

    /// Encodes the models of objects, if objects can have this class.
    fn capture(&mut self, _: Pass<H>, _: &mut SaveContext<H>) -> Result<Option<Column>, SaveError> {
        Ok(None)
    }

    /// Runs the `load` hook of a decoded value, which is then dropped.
    fn load_uncached(
        &self,
        _: &mut Values,
        _position: usize,
        _: &mut LoadContext<H>,
    ) -> ModelResult {
        Ok(Step::Done)
    }
}

pub(crate) fn new_pool<M: SaveModel>() -> Box<dyn Pool<M::Host>> {
    Box::new(Models::<M> { models: Shelf::new(), end: 0, free: Vec::new() })
}

struct Models<M> {
    models: Shelf<M>,
    end: usize,
    free: Vec<usize>,
}

impl<M: SaveModel> Pool<M::Host> for Models<M> {
    fn detached(&self) -> Box<dyn Any> {
        Box::new(M::default())
    }

    fn create(&mut self, model: Option<Box<dyn Any>>) -> usize {
        let model = model.and_then(|model| model.downcast().ok()).map_or_else(M::default, |it| *it);
        let index = self.free.pop().unwrap_or(self.end);
        self.end = self.end.max(index + 1);
        self.models.put(index, model);
        index
    }

    fn remove(&mut self, index: usize) {
        self.free.extend(self.models.take(index).map(|_| index));
    }

    fn get(&self, index: usize) -> Option<&dyn Any> {
        Some(self.models.get(index)?)
    }

    fn get_mut(&mut self, index: usize) -> Option<&mut dyn Any> {
        Some(self.models.get_mut(index)?)
    }

    fn timeout(&self, index: usize) -> Timeout {
        self.models.get(index).map_or(Timeout::Default, M::timeout)
    }

    fn save_hook(
        &mut self,
        index: usize,
        hook: Hook,
        cx: &mut SaveContext<M::Host>,
    ) -> ModelResult {
        self.models.get_mut(index).map_or(Ok(Step::Done), |model| call_hook(model, hook, cx))
    }

    fn load_hook(
        &mut self,
        index: usize,
        hook: Hook,
        cx: &mut LoadContext<M::Host>,
    ) -> ModelResult {
        match (self.models.get_mut(index), hook) {
            (Some(model), Hook::BeforeLoad) => model.before_load(cx),
            (Some(model), Hook::Load) => model.load(cx),
            (Some(model), Hook::AfterLoad) => model.after_load(cx),
            _ => Ok(Step::Done),
        }
    }

    fn fill(&mut self, index: usize, values: &mut Values, position: usize) {
        if let Some(model) = self.models.get_mut(index)
            && let Some(mut loaded) = values.take::<M>(position)
        {
            loaded.keep_unsaved(model);
            *model = loaded;
        }
    }

    fn encode_alone(&self, index: usize, limits: &Limits) -> Result<Option<Encoded>, SaveError> {
        let Some(model) = self.models.get(index) else { return Ok(None) };
        Stowage::default().encode::<M::Host, M>(model, limits, STORE_AN_ID)
    }

    fn capture(
        &mut self,
        pass: Pass<M::Host>,
        cx: &mut SaveContext<M::Host>,
    ) -> Result<Option<Column>, SaveError> {
        pass.run(&mut self.models, cx).map(Some)
    }

    fn load_uncached(
        &self,
        values: &mut Values,
        position: usize,
        cx: &mut LoadContext<M::Host>,
    ) -> ModelResult {
        values.take::<M>(position).map_or(Ok(Step::Done), |mut model| model.load(cx))
    }
}
