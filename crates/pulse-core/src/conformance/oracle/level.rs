//! What the game builds, and how it sets up its manager.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::conformance::game::{Game, builder, make};
use crate::conformance::{Rig, World};
use crate::prelude::*;
use crate::{Access, Attachment, Saveable, Task};

/// A scope, or none.
pub(super) type Place = Option<&'static str>;

pub(super) const PLACES: [Place; 4] = [None, Some("mill"), Some("cave"), Some("dock")];
pub(super) const KINDS: [&str; 3] = ["thing", "chest", "cart"];

pub(super) fn place_named(name: &str) -> Place {
    PLACES.into_iter().flatten().find(|place| *place == name)
}

/// The objects that the level places in a scope, each with its kind.
pub(super) fn placed_in(place: Place) -> Vec<(Saveable, &'static str)> {
    let last = if place.is_none() { "hero" } else { "thing" };
    let mut all = Vec::new();
    for (number, kind) in KINDS.into_iter().chain([last]).enumerate() {
        let saveable = Saveable::named(&format!("{place:?}/{number}")).with_kind(kind);
        all.push((place.into_iter().fold(saveable, Saveable::in_scope), kind));
    }
    all
}

pub(super) fn build<R: Rig>(world: &mut World<R>, place: Place) {
    if let Some(scope) = place {
        R::spawn(world, Some(Saveable::scope_root(scope)));
    }
    for (saveable, kind) in placed_in(place) {
        let object = make::<R>(world, saveable);
        if kind == "hero" {
            R::Host::insert(world, object, R::Gold::from(0));
        }
    }
}

/// A static model whose save hook takes as many ticks as the play says.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct Quest<R> {
    pub(super) stage: u32,
    #[serde(skip)]
    pub(super) delay: u32,
    #[serde(skip)]
    rig: PhantomData<fn() -> R>,
}

impl<R> Default for Quest<R> {
    fn default() -> Self {
        Self { stage: 0, delay: 0, rig: PhantomData }
    }
}

impl<R: Rig> SaveData for Quest<R> {
    const CLASS: &'static str = "conformance.Quest";
}

impl<R: Rig> SaveModel for Quest<R> {
    type Host = R::Host;

    fn save(&mut self, _: &mut SaveContext<R::Host>) -> ModelResult {
        let step = if self.delay > 0 { Step::Pending } else { Step::Done };
        self.delay = self.delay.saturating_sub(1);
        Ok(step)
    }

    fn load(&mut self, _: &mut LoadContext<R::Host>) -> ModelResult {
        Ok(Step::Done)
    }
}

/// The hero's model, whose save hook can be slow too.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Hero<R> {
    gold: u32,
    #[serde(skip)]
    delay: Arc<AtomicU32>,
    #[serde(skip)]
    rig: PhantomData<fn() -> R>,
    position: f32,
    parent: Attachment,
}

impl<R> Default for Hero<R> {
    fn default() -> Self {
        let parent = Attachment::default();
        Self { gold: 0, delay: Arc::default(), rig: PhantomData, position: 0.0, parent }
    }
}

impl<R: Rig> SaveData for Hero<R> {
    const CLASS: &'static str = "conformance.Hero";

    fn keep_unsaved(&mut self, previous: &mut Self) {
        self.delay = previous.delay.clone();
    }
}

impl<R: Rig> SaveModel for Hero<R> {
    type Host = R::Host;

    fn save(&mut self, cx: &mut SaveContext<R::Host>) -> ModelResult {
        if self.delay.load(Relaxed) > 0 {
            self.delay.fetch_sub(1, Relaxed);
            return Ok(Step::Pending);
        }
        self.gold = *cx.get::<R::Gold>()?.clone().as_mut();
        self.position = R::position(cx.world(), cx.object());
        self.parent = cx.attachment();
        Ok(Step::Done)
    }

    fn load(&mut self, cx: &mut LoadContext<R::Host>) -> ModelResult {
        let object = cx.object();
        R::set_position(cx.world_mut(), object, self.position);
        cx.insert(R::Gold::from(self.gold));
        cx.attach(self.parent);
        Ok(Step::Done)
    }
}

struct Heroes<R>(Arc<AtomicU32>, PhantomData<fn() -> R>);

impl<R: Rig> ModelFactory for Heroes<R> {
    type Host = R::Host;

    fn classes(&self) -> Vec<ModelClass<R::Host>> {
        vec![ModelClass::of::<Hero<R>>()]
    }

    fn choose(&self, cx: &FactoryContext<R::Host>) -> Option<ModelClass<R::Host>> {
        cx.saveable().kind().is_some_and(|kind| *kind == "hero").then(ModelClass::of::<Hero<R>>)
    }

    fn prepare(
        &self,
        model: &mut dyn std::any::Any,
        _: &FactoryContext<R::Host>,
    ) -> Result<(), ModelError> {
        if let Some(hero) = model.downcast_mut::<Hero<R>>() {
            hero.delay = self.0.clone();
        }
        Ok(())
    }
}

/// What the play steers from outside the manager.
#[derive(Clone, Default)]
pub(super) struct Controls {
    /// What the worker has been given and has not run.
    pub(super) tasks: Arc<Mutex<Vec<Task>>>,
    /// The number of calls for which the hero's save hook stays pending.
    pub(super) hero_delay: Arc<AtomicU32>,
    /// An editor build captures even the objects that have not changed, which would hide a missed one.
    pub(super) is_editor: bool,
}

/// A new manager and an empty world.
pub(super) fn launch<R: Rig>(controls: &Controls) -> Game<R> {
    let tasks = controls.tasks.clone();
    let mut settings = Settings::default();
    settings.set_editor(controls.is_editor);
    let builder = builder::<R>()
        .settings(settings)
        // With no time at all, a load that is driven by ticks stops after every step of its work.
        .frame_budget(Some(Duration::ZERO))
        .keep_checkpoints(4)
        .worker(move |task| tasks.lock().unwrap().push(task))
        .factory(Heroes::<R>(controls.hero_delay.clone(), PhantomData))
        .static_model::<Quest<R>>("quest")
        .rebuild_scopes(|world, scope| {
            build::<R>(world, place_named(scope.as_str()));
            Ok(())
        })
        .rebuild_unscoped(|world| {
            build::<R>(world, None);
            Ok(())
        });
    Game::with(builder)
}
