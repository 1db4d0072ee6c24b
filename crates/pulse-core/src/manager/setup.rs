//! What can be changed about a manager while the game runs.

use std::panic::Location;
use std::time::Duration;

use super::SaveManager;
use crate::base::{Host, SaveError, SaveErrorKind, unused_report};
use crate::classes::{
    Collected, Collector, Factory, ModelClass, ModelFactory, OnRegister, Registry, SaveModel,
};
use crate::live::Standing;
use crate::settings::{Settings, StartupSettings, check_classes};

impl<H: Host> SaveManager<H> {
    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.tables.setup.settings
    }

    /// Replaces its settings, unless they name a class that does not exist.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), SaveError> {
        check_settings(&self.tables.setup.registry, &settings, &StartupSettings::default())?;
        self.tables.setup.settings = settings;
        self.tables.follow_setup();
        Ok(())
    }

    /// The time that a load may take of each tick.
    pub fn frame_budget(&self) -> Option<Duration> {
        self.frame_budget
    }

    /// Changes the time that a load may take of each tick, as for a loading screen.
    pub fn set_frame_budget(&mut self, budget: Option<Duration>) {
        self.frame_budget = budget;
    }

    /// Adds a factory, which is asked before all that are registered so far.
    #[track_caller]
    pub fn register_factory(
        &mut self,
        factory: impl ModelFactory<Host = H>,
    ) -> Result<(), SaveError> {
        self.require_idle("register a factory")?;
        let added = self.tables.setup.registry.add_factory(Factory::from_call(factory));
        self.tables.follow_setup();
        added
    }

    /// Sets the factory that is asked when the registered ones and the default data factory decline.
    #[track_caller]
    pub fn set_default_factory(
        &mut self,
        factory: impl ModelFactory<Host = H>,
    ) -> Result<(), SaveError> {
        self.require_idle("set the default factory")?;
        let set = self.tables.setup.registry.set_default_code_factory(Factory::from_call(factory));
        self.tables.follow_setup();
        set
    }

    /// Adds a static model, as when a mod is switched on. If the loaded save has a record under
    /// this key, the model has its fields at once, and its load hooks run at the next tick.
    #[track_caller]
    pub fn add_static_model<M: SaveModel<Host = H>>(&mut self, key: &str) -> Result<(), SaveError> {
        self.require_idle("add a static model")?;
        let tables = &mut self.tables;
        let location = Location::caller().to_string();
        let class = tables.setup.registry.add_model(ModelClass::of::<M>(), &location)?;
        tables.follow_setup();
        let mut decoded = None;
        if let Some(stored) = tables.records.values().payload(key) {
            let reader = tables.setup.registry.reader(class);
            let report = &mut unused_report();
            decoded = Some(tables.setup.decoder().static_model(reader, stored, report)?);
        }
        let index = tables.statics.add(key, class, &mut tables.cache)?;
        if let Some((purpose, mut values, _)) = decoded {
            tables.statics[index].set_standing(Standing::Fresh);
            // Under `KeepOldModel` the record may have been read as another type.
            if purpose.model() == Some(class) {
                let model = tables.statics[index].model();
                tables.cache.pool(class).fill(model.index(), &mut values, 0, &[]);
            }
        }
        Ok(())
    }

    /// Adds a collector. What it returns gets the state that the loaded save holds for it at the
    /// next tick, unless the collector says [otherwise](Collector::keep_live_state).
    pub fn add_collector(
        &mut self,
        world: &mut H::World,
        collector: Collector<H>,
    ) -> Result<(), SaveError> {
        check_collector(&self.tables.setup.collectors, &collector)?;
        let on_register = collector.on_register();
        self.tables.setup.collectors.push(collector);
        match on_register {
            OnRegister::LoadAtNextTick => {}
            OnRegister::LoadNow => _ = self.sync(world),
            OnRegister::KeepLiveState => self.adopt_newly_collected(world),
        }
        Ok(())
    }

    /// Makes the world's state the true one for all that only the last collector returns.
    fn adopt_newly_collected(&mut self, world: &H::World) {
        let report = &mut unused_report();
        let env = &mut self.tables.lend(report);
        let (earlier, new) = env.setup.collectors.split_at(env.setup.collectors.len() - 1);
        let before = Collected::for_loading(earlier, world);
        let now = Collected::for_loading(new, world);
        let waits = |standing| matches!(standing, Standing::Fresh | Standing::Uncollected);
        self.lookout.look(env, world);
        let gained = env.live.objects.iter().filter(|(_, entry)| {
            waits(entry.standing()) && now.has(entry.object()) && !before.has(entry.object())
        });
        for key in Vec::from_iter(gained.map(|(key, _)| key)) {
            env.adopt(key);
        }
        for index in 0..env.statics.len() {
            let model = &mut env.statics[index];
            if waits(model.standing())
                && now.has_static(model.key())
                && !before.has_static(model.key())
            {
                model.set_standing(Standing::InStep);
            }
        }
    }

    /// Removes a collector, and returns whether there was one of that name.
    pub fn remove_collector(&mut self, name: &str) -> bool {
        self.tables.setup.collectors.extract_if(.., |collector| collector.name() == name).count()
            > 0
    }
}

pub(super) fn check_settings<H: Host>(
    registry: &Registry<H>,
    settings: &Settings,
    startup: &StartupSettings,
) -> Result<(), SaveError> {
    let classes = Vec::from_iter(registry.models().iter().map(|model| model.name()));
    Ok(check_classes(settings, startup, &classes)?)
}

pub(super) fn check_collector<H: Host>(
    collectors: &[Collector<H>],
    new: &Collector<H>,
) -> Result<(), SaveError> {
    if collectors.iter().any(|collector| collector.name() == new.name()) {
        let message = format!("two collectors are named {:?}; rename one", new.name());
        return Err(SaveError::new(SaveErrorKind::Setup, message));
    }
    Ok(())
}
