//! The calls for model classes, cached models and static models.

use pulse_format::{Class, SaveId};
use pulse_migrate::MigrationFallback;

use super::{SaveManager, Tables};
use crate::base::{Host, SaveError, SaveErrorKind, saveable_of, unused_report};
use crate::classes::{Decoder, Explanation, LastChoice, SaveModel};
use crate::live::{Mark, Standing};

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
        let Tables { setup, live, cache, .. } = &self.tables;
        setup.registry.explain(&setup.for_factories(live, cache, world, (object, &saveable)))
    }

    /// The model that is cached under this object's id, or a new one. It fails if that is no `M`.
    ///
    /// Every later save writes the model, also when no collector returns the object.
    pub fn get_or_create_model<M: SaveModel<Host = H>>(
        &mut self,
        world: &H::World,
        object: H::Object,
    ) -> Result<&mut M, SaveError> {
        let report = &mut unused_report();
        let env = &mut self.tables.lend(report);
        let Some(key) = self.lookout.entry_of(env, world, object)? else {
            self.lookout.refuse_twins(env, |twin, _| twin == object)?;
            return Err(SaveError::new(SaveErrorKind::Misuse, "the object has left the world"));
        };
        let id = env.live.objects[key].id();
        let choice = env.class_for_capture(world, key, &mut LastChoice::default())?;
        let registry = &env.setup.registry;
        let mut stands_for_record = true;
        let model = match env.cache.of(key).filter(|model| model.class() == choice.class) {
            Some(model) => model,
            None => {
                let model = env.create_model(world, key, choice)?;
                // It starts from the record, which it would otherwise replace with defaults. The
                // fallback is left to the record's own load, which reports what it loses.
                if let Some(stored) = env.records.alive(id).and_then(|record| record.model()) {
                    let decoder =
                        Decoder::new(registry.catalog(), MigrationFallback::Fail, env.setup.limits);
                    match decoder.values(registry.reader(choice.class), stored) {
                        Some(mut values) => {
                            env.cache.pool(choice.class).fill(model.index(), &mut values, 0, &[])
                        }
                        None => stands_for_record = false,
                    }
                }
                model
            }
        };
        if stands_for_record {
            env.cache.lend(env.live.objects[key].saveable());
        }
        env.live.objects.mark_dirty(key);

        let actual = registry[choice.class].name();
        self.tables.cache.get_mut(model).and_then(|model| model.downcast_mut()).ok_or_else(|| {
            let message =
                format!("the object's model is a `{actual}`, not a `{}`; see `explain`", M::CLASS);
            SaveError::new(SaveErrorKind::Misuse, message).on(id).of_class(actual)
        })
    }

    /// The model that is cached under an id, if it is an `M`. Its object may be away. A built-in
    /// model is cached only by [`get_or_create_model`](Self::get_or_create_model).
    pub fn cached_model<M: SaveModel<Host = H>>(&self, id: SaveId) -> Option<&M> {
        let cache = &self.tables.cache;
        cache.get(cache.of_id(&self.tables.live.objects, id)?)?.downcast_ref()
    }

    /// The number of cached models. Static models are not among them.
    pub fn cached_model_count(&self) -> usize {
        self.tables.cache.count()
    }

    /// Forgets the cached models, and all that is remembered of objects that are away, destroyed
    /// or unknown. The next save holds the live world and the static models, and nothing else.
    pub fn reset_cached_models(&mut self) -> Result<Forgotten, SaveError> {
        self.require_idle("reset the cached models")?;
        let report = &mut unused_report();
        let env = &mut self.tables.lend(report);
        self.lookout.flush(env);
        let objects = &env.live.objects;
        let is_in_step =
            |id| objects.find(id).is_some_and(|key| objects[key].standing() == Standing::InStep);
        let values = env.records.values().clone();
        let mut records = env.records.all().into_iter().filter(|(id, _)| !is_in_step(*id)).count();
        records += values.nested_keys().len();
        let models = env.cache.count();

        env.records.clear();
        env.cache.clear();
        for key in values.keys() {
            match values.payload(key).filter(|_| env.statics.find(key).is_some()) {
                Some(value) => env.records.set_value(key, value.to_encoded()),
                None => records += 1,
            }
        }
        for key in Vec::from_iter(env.live.objects.iter().map(|(key, _)| key)) {
            env.adopt(key);
            env.live.objects[key].set(Mark::Clashes, false);
        }
        env.live.objects.stamps_mut().mark_all_dirty();
        Ok(Forgotten { models, records })
    }

    /// The static model with this key, if it is an `M`.
    pub fn static_model<M: SaveModel<Host = H>>(&self, key: &str) -> Option<&M> {
        let model = self.tables.statics[self.tables.statics.find(key)?].model();
        self.tables.cache.get(model)?.downcast_ref()
    }

    /// The static model with this key, if it is an `M`, to change it. What is changed before its
    /// [`initialize`](SaveModel::initialize) hook has run is kept over what that hook sets.
    pub fn static_model_mut<M: SaveModel<Host = H>>(&mut self, key: &str) -> Option<&mut M> {
        let Tables { statics, cache, .. } = &mut self.tables;
        let index = statics.find(key)?;
        let model = cache.get_mut(statics[index].model())?.downcast_mut::<M>()?;
        statics[index].lend(model);
        Some(model)
    }
}
