//! The game, in its first build and after a patch.

use std::time::Duration;

use bevy_app::{App, TaskPoolPlugin, Update};
use bevy_asset::{AssetPlugin, Assets};
use bevy_ecs::prelude::*;
use bevy_state::{app::StatesPlugin, prelude::*};
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use mova_bevy::prelude::*;
use pulse_bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::reference::{self, LEVELS};

pub(super) const QUARTER: Duration = Duration::from_millis(250);

/// The patch replaces a component, and gives every door another id.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
pub(super) enum Build {
    First,
    Patched,
}

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Screen {
    #[default]
    Title,
    Loading,
    Playing,
}

#[derive(Resource, Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "together.Journey", crate = pulse_bevy)]
pub(super) struct Journey {
    pub(super) at: usize,
    /// Tells the test which of its saves has been loaded.
    pub(super) save_number: usize,
}

#[derive(Component, Serialize, Deserialize, SaveData)]
#[save(class = "together.Gold", crate = pulse_bevy)]
pub(super) struct Gold(pub(super) u32);

#[derive(Component, Serialize, Deserialize, SaveData)]
#[save(class = "together.Pence", crate = pulse_bevy)]
pub(super) struct Pence(pub(super) u32);

#[derive(Component, Serialize, Deserialize, SaveData)]
#[save(class = "together.Rat", crate = pulse_bevy)]
#[require(SpawnedSaveable, Transform)]
pub(super) struct Rat;

#[derive(Component)]
pub(super) struct Root(usize);

#[derive(Component)]
pub(super) struct Coin;

#[derive(Component)]
pub(super) struct Chest;

#[derive(Component)]
pub(super) struct Lever;

#[derive(Component)]
pub(super) struct Door;

impl Build {
    fn door_name(self, level: usize) -> String {
        match self {
            Self::First => format!("{level}/door"),
            Self::Patched => format!("{level}/gate"),
        }
    }
}

pub(super) fn launch(build: Build, slots: Slots, rng: &mut fastrand::Rng) -> App {
    let mut pulse = PulsePlugin::new(slots).playing_in(Screen::Playing);
    if rng.bool() {
        pulse = pulse.loading_in(Screen::Loading);
    }
    if rng.bool() {
        pulse = pulse.loading_over_frames();
    }
    let budget = rng.bool().then_some(Duration::ZERO);
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, AssetPlugin::default(), StatesPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO))
        .insert_resource(build)
        .init_state::<Screen>()
        .add_plugins((pulse, MovaPlugin::default(), MovaSavePlugin))
        .configure_saves(|it| it.without_linked().frame_budget(budget).worker(drop))
        .init_resource::<Journey>()
        .save_resource::<Journey>()
        .save_component::<Rat>()
        .rebuild_scopes(build_level)
        .add_systems(Update, stream.run_if(in_play))
        .add_systems(Update, end_loading_screen.run_if(in_state(Screen::Loading)));
    if rng.bool() {
        app.add_systems(OnEnter(Screen::Playing), stream);
    }
    match build {
        Build::First => _ = app.save_component::<Gold>(),
        Build::Patched => patch(&mut app),
    }
    app.finish();
    app
}

fn patch(app: &mut App) {
    let to_pence = SavePatch::part("count in pence", |gold: Gold, chest| {
        chest.insert(&Pence(100 * gold.0))?;
        Ok(())
    });
    app.save_component::<Pence>().configure_saves(|it| it.patch(to_pence));
    for level in 0..LEVELS {
        let [old, new] = [Build::First, Build::Patched].map(|build| build.door_name(level));
        app.configure_saves(|it| it.redirect(SavedName::object(&old), new.as_str()));
    }
}

fn end_loading_screen(mut next: ResMut<NextState<Screen>>) {
    next.set(Screen::Playing);
}

fn stream(journey: Res<Journey>, roots: Query<(Entity, &Root)>, mut commands: Commands) {
    for (root, _) in roots.iter().filter(|(_, root)| root.0 != journey.at) {
        commands.entity(root).despawn();
    }
    if roots.iter().all(|(_, root)| root.0 != journey.at) {
        commands.run_system_cached_with(build_level, journey.at.to_string().as_str().into());
        if journey.at.is_multiple_of(2) {
            commands.apply_saved_state();
        }
    }
}

fn build_level(
    In(scope): In<Scope>,
    build: Res<Build>,
    mut definitions: ResMut<Assets<DefinitionAsset>>,
    mut commands: Commands,
) {
    let level: usize = scope.to_string().parse().unwrap();
    let root = (Root(level), Saveable::scope_root(scope.clone()), Transform::IDENTITY);
    let root = commands.spawn((root, DespawnOnExit(Screen::Playing))).id();
    let placed = |name: &str| (Saveable::named(name).in_scope(scope.clone()), ChildOf(root));

    commands.spawn((placed(&format!("{level}/coin")), Coin, Transform::IDENTITY));
    let mut chest = commands.spawn((placed(&format!("{level}/chest")), Chest, Transform::IDENTITY));
    match *build {
        Build::First => chest.insert(Gold(0)),
        Build::Patched => chest.insert(Pence(0)),
    };

    let name = build.door_name(level);
    let interactive = Interactive::new(SaveId::from_name(&name), definitions.add(door()));
    let mut door = commands.spawn((Door, interactive, ChildOf(root)));
    door.with_child((Name::new("Leaf"), Transform::IDENTITY));
    // The last door has no record of its own, and neither have the levers.
    if level + 1 < LEVELS {
        door.insert(placed(&name));
    }
    let id = SaveId::from_name(&format!("{level}/lever"));
    let lever = Interactive::new(id, definitions.add(lever()))
        .linked_to("own", SaveId::from_name(&name))
        .linked_to("next", SaveId::from_name(&build.door_name((level + 1) % LEVELS)));
    commands.spawn((Lever, lever, ChildOf(root)));
}

fn seconds(quarters: u32) -> f64 {
    (QUARTER * quarters).as_secs_f64()
}

fn door() -> Definition {
    let slide = |state, time| Group::once().with(Action::go_to("Leaf", state).over(seconds(time)));
    let open = slide("Open", reference::TIME_TO_OPEN);
    Definition::builder()
        .state("Leaf", "Open", TargetState::relative().position([1.0, 0.0, 0.0]))
        .group("Open", open.returns("Close", seconds(reference::TIME_OPEN)))
        .group("Close", slide(ZERO, reference::TIME_TO_CLOSE))
        .build()
        .unwrap()
}

fn lever() -> Definition {
    let link = |door| Link::new("pulled", door, "Open").after(seconds(reference::SIGNAL_DELAY));
    Definition::builder()
        .group("Pull", Group::once().with(Action::send("pulled").at(seconds(1))))
        .cycle("Use", ["Pull"])
        .link(link("own"))
        .link(link("next"))
        .build()
        .unwrap()
}

pub(super) fn all<T: Component>(world: &mut World) -> Vec<Entity> {
    world.query_filtered::<Entity, With<T>>().iter(world).collect()
}

#[track_caller]
pub(super) fn only<T: Component>(world: &mut World) -> Entity {
    let found = all::<T>(world);
    assert_eq!(found.len(), 1, "there is not one {}", std::any::type_name::<T>());
    found[0]
}

/// The level that is in the world, as the reference would describe it.
pub(super) fn look(world: &mut World) -> reference::Level {
    let [chest, lever, door] = [only::<Chest>(world), only::<Lever>(world), only::<Door>(world)];
    let is_coin_taken = all::<Coin>(world).is_empty();
    let rats = all::<Rat>(world).len();
    let pence = world.get::<Pence>(chest).map(|pence| pence.0 / 100);
    let mova = world.resource::<Interactives>();
    let quarters = |time: Duration| time.div_duration_f64(QUARTER) as u32;
    let opening = mova.elapsed(door, "Open").map(quarters).map(reference::Door::OpeningFor);
    let open = mova.due_in(door, "Close").map(quarters).map(reference::Door::ClosesIn);
    let closing = mova.elapsed(door, "Close").map(quarters).map(reference::Door::ClosingFor);
    reference::Level {
        is_coin_taken,
        gold_in_chest: pence.unwrap_or_else(|| world.get::<Gold>(chest).unwrap().0),
        rats,
        is_lever_moving: mova.running(lever).next().is_some(),
        is_door_locked: mova.is_locked(door),
        door: opening.or(open).or(closing).unwrap_or_default(),
    }
}
