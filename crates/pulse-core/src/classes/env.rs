//! What `capture` and `restore` are lent for the length of one call.

use std::time::Duration;

use pulse_format::Limits;
use pulse_report::ReportBuilder;

use super::context::HookEnv;
use super::pool::Pool;
use super::{
    Cache, CaptureNotes, Choice, ClassId, Collector, Decoder, Factory, FactoryContext, LastChoice,
    LoadContext, LoadDirector, LoadNotes, ModelKey, Registry, SaveContext, Statics, Subject,
};
use crate::base::{
    Hook, Host, SaveError, SaveErrorKind, Saveable, Time, Timeout, guard, unused_report,
};
use crate::live::{Key, Live, Mark, Standing};
use crate::records::RecordStore;
use crate::settings::Settings;

/// What the game has set up. Saves and loads only read it.
pub(crate) struct Setup<H: Host> {
    pub(crate) registry: Registry<H>,
    pub(crate) collectors: Vec<Collector<H>>,
    pub(crate) director: Option<Box<dyn LoadDirector<Host = H>>>,
    pub(crate) settings: Settings,
    pub(crate) limits: Limits,
    pub(crate) keeps_order: bool,
}

impl<H: Host> Setup<H> {
    pub(crate) fn decoder(&self) -> Decoder {
        Decoder::new(self.registry.catalog(), self.settings.migration_fallback(), self.limits)
    }

    #[inline]
    pub(crate) fn for_factories<'a>(
        &'a self,
        live: &'a Live<H>,
        cache: &'a Cache<H>,
        world: &'a H::World,
        (object, saveable): (H::Object, &'a Saveable),
    ) -> FactoryContext<'a, H> {
        let settings = &self.settings;
        let objects = &live.objects;
        let looked_closely = false.into();
        FactoryContext { world, object, saveable, settings, objects, cache, looked_closely }
    }
}

/// It owns nothing. Each of its parts keeps its own state behind its own methods.
pub(crate) struct Env<'a, H: Host> {
    pub(crate) setup: &'a Setup<H>,
    pub(crate) time: &'a Time,
    pub(crate) live: &'a mut Live<H>,
    pub(crate) records: &'a mut RecordStore,
    pub(crate) cache: &'a mut Cache<H>,
    pub(crate) statics: &'a mut Statics,
    pub(crate) report: &'a mut ReportBuilder,
}

impl<H: Host> Env<'_, H> {
    /// Whether an object may change its record: it has been given that, or there is none, and no
    /// load is at work on it.
    #[inline]
    pub(crate) fn is_in_step(&self, key: Key) -> bool {
        let entry = &self.live.objects[key];
        let is_given = match entry.standing() {
            Standing::InStep => true,
            Standing::Fresh => self.records.get(entry.id()).is_none(),
            _ => false,
        };
        is_given && !self.records.is_frozen(entry.id())
    }

    /// Does work whose problems and times belong in no report.
    pub(crate) fn unreported<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let report = std::mem::replace(self.report, unused_report());
        let result = work(self);
        *self.report = report;
        result
    }

    /// Makes the state that a live object has the true one, although it has not had its record.
    pub(crate) fn adopt(&mut self, key: Key) {
        let generation = self.live.objects.generation();
        let entry = &mut self.live.objects[key];
        entry.decide(Standing::InStep, generation);
        entry.set(Mark::CarriesParts, true);
        self.records.set_absent(entry.id(), false);
    }

    /// The class to capture a live object with.
    #[inline]
    pub(crate) fn class_for_capture(
        &self,
        world: &H::World,
        key: Key,
        last: &mut LastChoice,
    ) -> Result<Choice, SaveError> {
        if self.live.objects[key].is(Mark::KeepsClass)
            && let Some(model) = self.cache.of(key)
        {
            return Ok(Choice::of(model.class()));
        }
        self.choose(world, key, last)
    }

    /// A context for save hooks, and the cache that holds their models.
    #[inline]
    pub(crate) fn for_saving<'c>(
        &'c mut self,
        world: &'c H::World,
        subject: Subject<H>,
        notes: &'c mut CaptureNotes<H>,
    ) -> (SaveContext<'c, H>, &'c mut Cache<H>) {
        let Self { setup, live, records, cache, report, .. } = self;
        let env = HookEnv { live, records, settings: &setup.settings, report, subject };
        (SaveContext { world, env, notes }, cache)
    }

    /// The same for load hooks.
    #[inline]
    pub(crate) fn for_loading<'c>(
        &'c mut self,
        world: &'c mut H::World,
        subject: Subject<H>,
        notes: &'c mut LoadNotes<H>,
    ) -> (LoadContext<'c, H>, &'c mut Cache<H>) {
        let Self { setup, live, records, cache, report, .. } = self;
        let env = HookEnv { live, records, settings: &setup.settings, report, subject };
        (LoadContext { world, env, notes, followed: setup.registry.followed() }, cache)
    }

    /// The class that the factories give a live object now.
    #[inline(always)]
    pub(crate) fn choose(
        &self,
        world: &H::World,
        key: Key,
        last: &mut LastChoice,
    ) -> Result<Choice, SaveError> {
        let entry = &self.live.objects[key];
        if let Some(choice) = last.for_placement(entry.saveable().placement()) {
            return Ok(choice);
        }
        let object = (entry.object(), entry.saveable());
        let cx = self.setup.for_factories(self.live, self.cache, world, object);
        let choice = self.setup.registry.choose(&cx)?;
        last.remember(choice, &cx);
        Ok(choice)
    }

    /// The class that they would give it if it had this `Saveable`.
    pub(crate) fn choose_as(
        &self,
        world: &H::World,
        key: Key,
        saveable: &Saveable,
    ) -> Result<Choice, SaveError> {
        let object = (self.live.objects[key].object(), saveable);
        self.setup.registry.choose(&self.setup.for_factories(self.live, self.cache, world, object))
    }

    /// The class that the host's own factory gives a live object, if that has state to save.
    pub(crate) fn built_in_class(&self, world: &H::World, key: Key) -> Option<ClassId> {
        let entry = &self.live.objects[key];
        let object = (entry.object(), entry.saveable());
        let cx = self.setup.for_factories(self.live, self.cache, world, object);
        self.setup.registry.choose_built_in(&cx)
    }

    /// Makes a live object ready for the hooks of a class, and gives its model. A built-in class
    /// needs none, since its models have nothing to keep from one call to the next.
    #[inline]
    pub(crate) fn give_class(
        &mut self,
        world: &H::World,
        key: Key,
        choice: Choice,
    ) -> Result<Option<ModelKey>, SaveError> {
        match self.cache.of(key) {
            Some(model) if model.class() == choice.class => Ok(Some(model)),
            _ if !self.setup.registry[choice.class].is_built_in() => {
                self.create_model(world, key, choice).map(Some)
            }
            Some(_) => {
                self.cache.set(key, None);
                Ok(None)
            }
            None => Ok(None),
        }
    }

    /// Gives a live object a new model, in place of any that it has.
    pub(crate) fn create_model(
        &mut self,
        world: &H::World,
        key: Key,
        choice: Choice,
    ) -> Result<ModelKey, SaveError> {
        let entry = &self.live.objects[key];
        let class = self.setup.registry[choice.class].name();
        let subject = Subject { id: entry.id(), object: entry.object(), class };
        let mut prepared = None;
        if let Some(Factory::Code { factory, .. }) = self.setup.registry.factory_of(choice) {
            let object = (entry.object(), entry.saveable());
            let cx = self.setup.for_factories(self.live, self.cache, world, object);
            let new = prepared.insert(self.cache.detached(choice.class));
            factory.prepare(&mut **new, &cx).map_err(|error| {
                let what = format!("the factory `{}` could not prepare a model", factory.name());
                error.into_failure(&what).on(subject.id).of_class(class)
            })?;
        }
        let model = self.cache.create(choice.class, prepared);
        if let Err(error) = self.initialize(world, model, subject) {
            self.cache.remove(model);
            return Err(error);
        }
        self.cache.set(key, Some(model));
        Ok(model)
    }

    /// Runs a static model's `initialize` hook if that has not been done. It cannot be done when
    /// the model is registered, since there is no world then.
    pub(crate) fn ready_static(
        &mut self,
        world: &H::World,
        index: usize,
    ) -> Result<ModelKey, SaveError> {
        let model = self.statics[index].model();
        if self.statics[index].is_initialized() {
            return Ok(model);
        }
        let edits = self.statics[index].early_edits();
        let edited = edits.and_then(|edits| edits.edited(self.cache.get(model)?));
        let result = self.initialize(world, model, self.static_subject(index));
        if let Some((edits, edited)) = self.statics[index].early_edits().zip(edited)
            && let Some(model) = self.cache.get_mut(model)
        {
            edits.restore(model, &edited);
        }
        result?;
        self.statics[index].note_initialized();
        Ok(model)
    }

    /// A static model that was added in play is about to be given its record. What the game has
    /// written to it meanwhile goes into that record first, or it would be overwritten.
    pub(crate) fn record_early_edits(&mut self) {
        for waiting in self.statics.iter().filter(|it| it.standing() == Standing::Fresh) {
            if let Some((edits, model)) = waiting.early_edits().zip(self.cache.get(waiting.model()))
                && let Some(record) = edits.to_record(model, &self.setup.limits)
            {
                self.records.set_value(waiting.key(), record);
            }
        }
    }

    pub(crate) fn static_subject(&self, index: usize) -> Subject<H> {
        let model = &self.statics[index];
        Subject::without_object(model.id(), self.setup.registry[model.model().class()].name())
    }

    #[inline]
    fn initialize(
        &mut self,
        world: &H::World,
        model: ModelKey,
        subject: Subject<H>,
    ) -> Result<(), SaveError> {
        let mut notes = CaptureNotes::new();
        let (mut cx, cache) = self.for_saving(world, subject, &mut notes);
        let pool: &mut dyn Pool<H> = cache.pool(model.class());
        let hook = Hook::Initialize;
        guard(subject.id, subject.class, hook, || pool.save_hook(model.index(), hook, &mut cx))?;
        Ok(())
    }

    /// Fails if a hook has been pending for longer than its model allows.
    pub(crate) fn check_timeout(
        &mut self,
        model: ModelKey,
        subject: Subject<H>,
        hook: Hook,
        since: Duration,
    ) -> Result<(), SaveError> {
        let limit = match self.cache.pool(model.class()).timeout(model.index()) {
            Timeout::Default => self.setup.settings.default_process_timeout(),
            Timeout::After(limit) => Some(limit),
            Timeout::Never => None,
        };
        let Some(limit) = limit.filter(|limit| self.time.awake() - since >= *limit) else {
            return Ok(());
        };
        let reason = format!(
            "is still pending after {limit:?}; if it needs longer, raise its `timeout` or the \
             setting `default_process_timeout`"
        );
        Err(subject.stuck(hook, SaveErrorKind::Timeout, &reason))
    }
}
