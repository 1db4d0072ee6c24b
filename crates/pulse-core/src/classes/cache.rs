//! The cached models: one pool for each class, and which object each model belongs to.

use std::any::Any;
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Arc;

use foldhash::HashMap;
use pulse_format::{Placement, SaveId};

use super::pool::{ModelPass, PassOutcome, Pool};
use super::{ClassId, Registry, SaveContext};
use crate::base::{Host, SaveError, Saveable};
use crate::live::{Key, Objects};

/// Where a model is in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ModelKey {
    class: ClassId,
    /// One more than its index, so that an `Option` of it takes no more room.
    number: NonZeroU32,
}

impl ModelKey {
    #[inline]
    pub(crate) fn class(self) -> ClassId {
        self.class
    }

    /// Its place in the pool of its class.
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.number.get() as usize - 1
    }
}

pub(crate) struct Cache<H: Host> {
    pools: Vec<Box<dyn Pool<H>>>,
    /// The models of live objects, by [`Key::index`].
    live: Vec<Option<ModelKey>>,
    /// A model outlives an object that is away.
    away: HashMap<SaveId, ModelKey>,
    /// The ids whose model the game has had in hand, and so may have changed. Such an object
    /// may have no record, so its placement is kept too.
    lent: BTreeMap<SaveId, Arc<Placement>>,
}

impl<H: Host> Cache<H> {
    pub(crate) fn new() -> Self {
        let away = HashMap::default();
        Self { pools: Vec::new(), live: Vec::new(), away, lent: BTreeMap::new() }
    }

    /// Adds a pool for each class that the registry has gained.
    pub(crate) fn add_pools(&mut self, registry: &Registry<H>) {
        let new = registry.models().iter().skip(self.pools.len());
        self.pools.extend(new.map(|model| model.new_pool()));
    }

    #[inline]
    pub(crate) fn pool(&mut self, class: ClassId) -> &mut (dyn Pool<H> + 'static) {
        &mut *self.pools[class.index()]
    }

    /// Runs the save hooks of some live objects of one class, and encodes their models.
    pub(crate) fn capture(
        &mut self,
        class: ClassId,
        pass: ModelPass<'_, H>,
        cx: &mut SaveContext<H>,
    ) -> Result<PassOutcome<H>, SaveError> {
        let live = &self.live;
        let index_of = |key: Key| {
            let model = live.get(key.index()).copied().flatten();
            model.filter(|model| model.class == class).map(ModelKey::index)
        };
        self.pools[class.index()].capture(pass, &index_of, cx)
    }

    /// A default model outside the cache, which a factory can set up while it looks at the cache.
    pub(super) fn detached(&self, class: ClassId) -> Box<dyn Any> {
        self.pools[class.index()].detached()
    }

    /// Adds a [`detached`](Self::detached) model, or else a default one. It belongs to nothing yet.
    #[inline]
    pub(super) fn create(&mut self, class: ClassId, model: Option<Box<dyn Any>>) -> ModelKey {
        let index = self.pool(class).create(model);
        ModelKey { class, number: NonZeroU32::MIN.saturating_add(index as u32) }
    }

    pub(super) fn remove(&mut self, model: ModelKey) {
        self.pool(model.class).remove(model.index());
    }

    pub(crate) fn get(&self, model: ModelKey) -> Option<&dyn Any> {
        self.pools[model.class.index()].get(model.index())
    }

    pub(crate) fn get_mut(&mut self, model: ModelKey) -> Option<&mut dyn Any> {
        self.pool(model.class).get_mut(model.index())
    }

    /// The model of a live object.
    #[inline]
    pub(crate) fn of(&self, key: Key) -> Option<ModelKey> {
        *self.live.get(key.index())?
    }

    /// The model of an object that may be away.
    pub(crate) fn of_id(&self, objects: &Objects<H>, id: SaveId) -> Option<ModelKey> {
        match objects.find(id) {
            Some(key) => self.of(key),
            None => self.away.get(&id).copied(),
        }
    }

    /// Gives a live object a model or none, and drops the one that it had.
    #[inline]
    pub(crate) fn set(&mut self, key: Key, model: Option<ModelKey>) {
        if model.is_some() && self.live.len() <= key.index() {
            self.live.resize(key.index() + 1, None);
        }
        let place = self.live.get_mut(key.index());
        if let Some(old) = place.and_then(|place| std::mem::replace(place, model)) {
            self.remove(old);
        }
    }

    /// Keeps the model of an object that is leaving the world.
    pub(crate) fn put_away(&mut self, key: Key, id: SaveId) {
        if let Some(model) = self.live.get_mut(key.index()).and_then(Option::take) {
            self.away.insert(id, model);
        }
    }

    /// Gives a newcomer the model that was kept for its id, if any.
    #[inline]
    pub(crate) fn take_back(&mut self, key: Key, id: SaveId) {
        if !self.away.is_empty()
            && let Some(model) = self.away.remove(&id)
        {
            self.set(key, Some(model));
        }
    }

    /// Drops what is kept for an id that has no live object.
    pub(crate) fn forget(&mut self, id: SaveId) {
        self.lent.remove(&id);
        if let Some(model) = self.away.remove(&id) {
            self.remove(model);
        }
    }

    pub(crate) fn has_away(&self, id: SaveId) -> bool {
        self.away.contains_key(&id)
    }

    pub(crate) fn away_ids(&self) -> Vec<SaveId> {
        self.away.keys().copied().collect()
    }

    /// The number of models that objects have. Counting takes a pass over the live ones.
    pub(crate) fn count(&self) -> usize {
        self.live.iter().flatten().count() + self.away.len()
    }

    /// Drops the model of every object.
    pub(crate) fn clear(&mut self) {
        let live = std::mem::take(&mut self.live).into_iter().flatten();
        for model in live.chain(std::mem::take(&mut self.away).into_values()) {
            self.remove(model);
        }
        self.lent.clear();
    }

    pub(crate) fn lend(&mut self, saveable: &Saveable) {
        self.lent.insert(saveable.id(), saveable.placement().clone());
    }

    /// Notes that a model is as its record has it again.
    #[inline]
    pub(crate) fn end_loan(&mut self, id: SaveId) {
        self.lent.remove(&id);
    }

    pub(crate) fn end_all_loans(&mut self) {
        self.lent.clear();
    }

    pub(crate) fn lent(&self) -> &BTreeMap<SaveId, Arc<Placement>> {
        &self.lent
    }
}
