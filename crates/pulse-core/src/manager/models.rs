//! The calls for model classes, cached models and static models.

use pulse_format::Class;
use pulse_report::Operation;

use super::SaveManager;
use crate::load::Decoder;
use crate::memory::{Known, Memory};
use crate::world::{Standing, saveable_of};
use crate::{
    Explanation, Host, MigrationFallback, SaveError, SaveErrorKind, SaveGame, SaveId, SaveModel,
};

/// What [`SaveManager::reset_cached_models`] has forgotten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Forgotten {
    /// The cached models.
    pub models: usize,
    /// The records of away and destroyed objects, and those that this build has no use for.
    pub records: usize,
}

impl<H: Host> SaveManager<H> {
    /// The class that a new model for this object would have. It creates none.
    pub fn resolve_model_class(
        &self,
        world: &H::World,
        object: H::Object,
    ) -> Result<Class, SaveError> {
        Ok(self.explain(world, object)?.class())
    }

    /// Who was asked for this object's model class, and who answered.
    pub fn explain(&self, world: &H::World, object: H::Object) -> Result<Explanation, SaveError> {
        let saveable = saveable_of::<H>(world, object)?;
        self.state.registry.explain(&self.state.for_factories(world, object, &saveable))
    }

    /// The model that is cached under this object's id, or a new one. It fails if that is no `M`.
    ///
    /// Every later save writes the model, also when no collector returns the object.
    pub fn get_or_create_model<M: SaveModel<Host = H>>(
        &mut self,
        world: &H::World,
        object: H::Object,
    ) -> Result<&mut M, SaveError> {
        let (mut report, state) = (self.report(Operation::Capture), &mut self.state);
        let index = state.adopt(world, object)?;
        let (id, cached) = (state.ledger[index].id(), state.ledger[index].model);
        let slot = state.model_for(world, index, &mut report)?;
        let class = &state.registry[slot.class];

        // A new model starts from the record, which it would otherwise replace with defaults.
        let mut stands_for_record = true;
        if cached != Some(slot)
            && let Some(Known::Alive(record)) = state.memory.latest(id)
            && let Some(stored) = record.model()
        {
            // The fallback is left to the record's own load, which reports what it loses.
            let decoder =
                Decoder::new(&state.registry.catalog, MigrationFallback::Fail, state.limits);
            match decoder.values(state.registry.taker(slot.class), stored) {
                Some(mut values) => state.cache.pool(slot.class).fill(slot.index(), &mut values, 0),
                None => stands_for_record = false,
            }
        }
        (state.ledger[index].touched, state.ledger.any_touched) = (stands_for_record, true);
        state.ledger.mark_changed(index);
        state.cache.get_mut(slot).and_then(|model| model.downcast_mut()).ok_or_else(|| {
            let (actual, wanted) = (class.name(), M::CLASS);
            let message =
                format!("the object's model is a `{actual}`, not a `{wanted}`; see `explain`");
            SaveError::new(SaveErrorKind::Misuse, message).on(id).of_class(actual)
        })
    }

    /// The model that is cached under an id, if it is an `M`. Its object may be away. A built-in
    /// model is cached only by [`get_or_create_model`](Self::get_or_create_model).
    pub fn cached_model<M: SaveModel<Host = H>>(&self, id: SaveId) -> Option<&M> {
        let ledger = &self.state.ledger;
        self.state.cache.get(ledger[ledger.find(id)?].model?)?.downcast_ref()
    }

    /// The number of cached models. Static models are not among them.
    pub fn cached_model_count(&self) -> usize {
        self.state.ledger.iter().filter(|(_, entry)| entry.model.is_some()).count()
    }

    /// Forgets the cached models, and all that is remembered of objects that are away, destroyed
    /// or unknown. The next save holds the live world and the static models, and nothing else.
    pub fn reset_cached_models(&mut self) -> Result<Forgotten, SaveError> {
        self.require_idle("reset the cached models")?;
        let state = &mut self.state;
        let is_settled = |id| {
            state
                .ledger
                .find_live(id)
                .is_some_and(|it| state.ledger[it].standing == Standing::Settled)
        };
        let records = state.memory.ids().into_iter().filter(|id| !is_settled(*id)).count();
        let mut forgotten =
            Forgotten { models: 0, records: records + state.values.nested_keys().len() };
        let mut values = SaveGame::with_limits(state.limits);
        for (key, value) in
            state.values.keys().filter_map(|key| Some((key, state.values.payload(key)?)))
        {
            match state.find_static(key) {
                Some(_) => values.insert_encoded(key, value.to_encoded()),
                None => forgotten.records += 1,
            }
        }
        (state.memory, state.values, state.baseline) = (Memory::default(), values, None);
        for index in 0..state.ledger.end() {
            if state.ledger.at(index).is_some() {
                let entry = &mut state.ledger[index];
                forgotten.models += usize::from(entry.model.is_some());
                (entry.standing, entry.recorded, entry.touched) = (Standing::Settled, false, false);
                state.cache.remove(entry.model.take());
                state.ledger.tidy(index);
            }
        }
        Ok(forgotten)
    }

    /// The static model with this key, if it is an `M`.
    pub fn static_model<M: SaveModel<Host = H>>(&self, key: &str) -> Option<&M> {
        let slot = self.state.statics[self.state.find_static(key)?].slot;
        self.state.cache.get(slot)?.downcast_ref()
    }

    /// The static model with this key, if it is an `M`, to change it.
    pub fn static_model_mut<M: SaveModel<Host = H>>(&mut self, key: &str) -> Option<&mut M> {
        let slot = self.state.statics[self.state.find_static(key)?].slot;
        self.state.cache.get_mut(slot)?.downcast_mut()
    }
}
