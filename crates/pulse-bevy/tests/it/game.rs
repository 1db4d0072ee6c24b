//! A small game on a headless app, which saves and loads only by messages.

use std::time::Duration;

use bevy_state::app::StatesPlugin;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use pulse_core::{Host, Task};
pub(crate) use {
    bevy_app::prelude::*,
    bevy_camera::visibility::Visibility,
    bevy_ecs::prelude::*,
    bevy_state::prelude::*,
    bevy_transform::prelude::*,
    pulse_bevy::{prelude::*, pulse_core::ObjectCount},
    serde::{Deserialize, Serialize},
};

pub(crate) const FRAME: Duration = Duration::from_millis(100);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "test.Health")]
pub(crate) struct Health(pub(crate) u32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "test.Hunts")]
pub(crate) struct Hunts(#[entities] pub(crate) Entity);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[relationship(relationship_target = Followers)]
#[save(class = "test.Follows")]
pub(crate) struct Follows(pub(crate) Entity);

#[derive(Component, Debug)]
#[relationship_target(relationship = Follows)]
pub(crate) struct Followers(Vec<Entity>);

#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "test.Coins")]
pub(crate) struct Coins(pub(crate) u32);

#[derive(
    States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, SaveData,
)]
#[save(class = "test.Screen")]
pub(crate) enum Screen {
    #[default]
    Title,
    Loading,
    Playing,
    Paused,
}

/// What only a spawner gives, like a mesh.
#[derive(Component, Clone)]
pub(crate) struct Fur;

/// How each request ended, and every problem of every report.
#[derive(Resource, Default)]
pub(crate) struct Journal {
    pub(crate) ends: Vec<Result<Report, (SaveErrorKind, String)>>,
    pub(crate) problems: Vec<ProblemKind>,
}

impl Journal {
    fn note(&mut self, report: &Report, error: Option<&SaveError>) {
        self.problems.extend(report.problems().iter().map(|it| it.kind()));
        self.ends.push(error.map_or(Ok(report.clone()), |it| Err((it.kind(), it.to_string()))));
    }
}

pub(crate) fn game(slots: &Slots) -> App {
    game_with(PulsePlugin::new(slots.clone()))
}

pub(crate) fn game_with(plugin: PulsePlugin) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, plugin, StatesPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .init_resource::<Journal>()
        .configure_saves(|it| it.worker(Task::run).frame_budget(None))
        .save_component::<Health>()
        .save_component::<Hunts>()
        .save_relationship::<Follows>()
        .add_spawner("rat", || (Fur, Transform::IDENTITY, Health(5)))
        .add_observer(|it: On<Saved>, mut log: ResMut<Journal>| log.note(it.report(), None))
        .add_observer(|it: On<Loaded>, mut log: ResMut<Journal>| log.note(it.report(), None))
        .add_observer(|it: On<SaveFailed>, mut log: ResMut<Journal>| {
            log.note(it.report(), Some(it.error()));
        })
        .add_observer(|it: On<LoadFailed>, mut log: ResMut<Journal>| {
            log.note(it.report(), Some(it.error()));
        })
        .add_observer(|it: On<Arrived>, mut log: ResMut<Journal>| {
            log.problems.extend(it.report().problems().iter().map(|it| it.kind()));
        });
    app
}

pub(crate) fn id(name: &str) -> SaveId {
    SaveId::from_name(name)
}

pub(crate) trait Play {
    fn app(&mut self) -> &mut App;

    fn journal(&mut self) -> Mut<'_, Journal> {
        self.app().world_mut().resource_mut()
    }

    /// Runs frames until the request has ended.
    fn ask(&mut self, request: SaveRequest) -> Result<Report, (SaveErrorKind, String)> {
        self.journal().ends.clear();
        self.app().world_mut().write_message(request);
        for _ in 0..10_000 {
            self.app().update();
            if let Some(end) = self.journal().ends.pop() {
                return end;
            }
        }
        panic!("the request never ended");
    }

    fn save(&mut self, slot: &str) -> Report {
        self.ask(SaveRequest::save(slot)).unwrap()
    }

    fn load(&mut self, slot: &str) -> Report {
        self.ask(SaveRequest::load(slot)).unwrap()
    }

    fn frames(&mut self, count: usize) {
        (0..count).for_each(|_| self.app().update());
    }

    /// Changes state, and plays a frame more.
    fn go(&mut self, state: impl bevy_state::state::FreelyMutableState) {
        self.app().insert_resource(NextState::Pending(state));
        self.frames(2);
    }

    fn state<S: States>(&mut self) -> Option<S> {
        self.app().world().get_resource::<State<S>>().map(|state| state.get().clone())
    }

    /// The health of every entity that has some, lowest first.
    fn healths(&mut self) -> Vec<u32> {
        let world = self.app().world_mut();
        let mut all = Vec::from_iter(world.query::<&Health>().iter(world).map(|it| it.0));
        all.sort_unstable();
        all
    }

    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.app().world_mut().spawn(bundle).id()
    }

    fn commands(&mut self, queue: impl FnOnce(&mut Commands)) {
        queue(&mut self.app().world_mut().commands());
        self.app().world_mut().flush();
    }

    fn all(&mut self, id: SaveId) -> Vec<Entity> {
        let mut found = Vec::new();
        Bevy::each_saveable(self.app().world(), |entity, it| {
            found.extend((it.id() == id).then_some(entity));
        });
        found
    }

    /// The one entity with this name.
    #[track_caller]
    fn the(&mut self, name: &str) -> Entity {
        let found = self.all(id(name));
        assert_eq!(found.len(), 1, "entities called {name}");
        found[0]
    }

    fn has(&mut self, name: &str) -> bool {
        !self.all(id(name)).is_empty()
    }

    #[track_caller]
    fn edit(&mut self, name: &str) -> EntityWorldMut<'_> {
        let entity = self.the(name);
        self.app().world_mut().entity_mut(entity)
    }

    #[track_caller]
    fn get<T: Component + Clone>(&mut self, name: &str) -> Option<T> {
        self.edit(name).get().cloned()
    }

    /// A root with one child for each name, at 10 health.
    fn level(&mut self, scope: &str, names: &[&str]) -> Entity {
        build_level(self.app().world_mut(), scope, names)
    }
}

impl Play for App {
    fn app(&mut self) -> &mut App {
        self
    }
}

pub(crate) fn build_level(world: &mut World, scope: &str, names: &[&str]) -> Entity {
    let root = world.spawn(Saveable::scope_root(scope)).id();
    for name in names {
        let saveable = Saveable::named(name).in_scope(scope);
        world.spawn((saveable, Transform::IDENTITY, Health(10), ChildOf(root)));
    }
    root
}
