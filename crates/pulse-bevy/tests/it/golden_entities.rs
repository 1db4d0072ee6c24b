//! `tests/golden/entities.pulse`: Bevy's own components and clocks, entities that get their ids
//! from Pulse, and types that cannot derive `SaveData`.

use std::{collections::BTreeMap, time::Duration};

use bevy_asset::{AssetPlugin, prelude::*};
use bevy_ecs::entity_disabling::Disabled;
use bevy_math::Vec3;
use bevy_reflect::{Reflect, TypePath};
use bevy_state::app::StatesPlugin;
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy, Virtual};

use crate::game::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "golden.Charge")]
struct Charge(u32);

#[derive(Resource, Default, Serialize, Deserialize, SaveData)]
#[save(class = "golden.Siege")]
struct Siege(u32);

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, SaveData)]
#[save(class = "golden.Mode")]
enum Mode {
    #[default]
    Travel,
    Battle,
}

#[derive(
    SubStates, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, SaveData,
)]
#[source(Mode = Mode::Battle)]
#[save(class = "golden.Turn")]
enum Turn {
    #[default]
    Ours,
    Theirs,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Leash {
    #[entities]
    holder: Entity,
    length: f32,
}

#[derive(Resource, Serialize, Deserialize)]
struct Gravity(Vec3);

#[derive(Resource, Reflect)]
struct Wind(Vec3);

#[derive(Asset, TypePath)]
struct Portrait;

#[derive(Clone, Debug, PartialEq, Reflect)]
enum Order {
    Rest,
    Wait(Duration),
    Patrol(Vec3, Vec3),
    Say { line: String, times: u8 },
}

#[derive(Component, Clone, Debug, PartialEq, Reflect)]
struct Brain {
    orders: Vec<Order>,
    grudges: BTreeMap<String, Option<u64>>,
    senses: [(bool, char); 2],
    friend: Entity,
    portrait: Handle<Portrait>,
}

fn saved_brain(app: &mut App) -> Brain {
    Brain {
        orders: vec![
            Order::Rest,
            Order::Wait(Duration::from_millis(1500)),
            Order::Patrol(Vec3::X, Vec3::Y),
            Order::Say { line: "Halt".into(), times: 2 },
        ],
        grudges: [("cat".into(), Some(u64::MAX)), ("rat".into(), None)].into(),
        senses: [(true, 'é'), (false, 'x')],
        friend: app.the("dog"),
        portrait: app.world().resource::<AssetServer>().load("faces/ada.png#Smile"),
    }
}

/// The level as it is placed, in an app whose clocks stand still.
fn start() -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default(), StatesPlugin, TimePlugin))
        .add_plugins(PulsePlugin::new(Slots::in_memory()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO))
        .insert_resource(Gravity(Vec3::NEG_Y))
        .insert_resource(Wind(Vec3::ZERO))
        .init_asset::<Portrait>()
        .init_state::<Mode>()
        .add_sub_state::<Turn>()
        .configure_saves(|it| it.without_linked())
        .save_clocks()
        .save_state::<Mode>()
        .save_state::<Turn>()
        .save_component::<Charge>()
        .save_resource::<Siege>()
        .save_foreign_component::<Leash>(save_class!("golden.Leash", version = 2))
        .save_foreign_resource::<Gravity>(save_class!("golden.Gravity"))
        .save_reflected_component::<Brain>(save_class!("golden.Brain"))
        .save_reflected_resource::<Wind>(save_class!("golden.Wind"));
    app.build_saves().unwrap();

    app.spawn((Saveable::named("hero"), Name::new("Hero")));
    app.spawn((Saveable::named("dog"), Name::new("Dog")));
    app.spawn((Saveable::named("cat"), Name::new("Cat")));
    app.spawn((
        Saveable::scope_root("town"),
        SaveableScene,
        children![(Name::new("Inn"), children![(Name::new("Lamp"), Charge(0))])],
    ));
    app.spawn((Saveable::named("ship"), SaveableScene, children![(Name::new("Gun"), Charge(0))]));
    app.frames(2);
    app
}

fn load() -> App {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/entities.pulse");
    let save = SaveGame::from_bytes(&std::fs::read(path).unwrap()).unwrap();
    let mut app = start();
    let load = |world: &mut World, mut saves: Mut<Saves>| saves.load_game(world, &save);
    let report = app.world_mut().resource_scope(load).unwrap();
    assert_eq!(report.problems(), []);
    app.frames(2);
    app
}

fn by_name(app: &mut App, name: &str) -> Entity {
    let world = app.world_mut();
    let mut named = world.query::<(Entity, &Name)>();
    let (entity, _) = named.iter(world).find(|(_, it)| it.as_str() == name).unwrap();
    entity
}

#[test]
fn names_disabled_and_the_parent_of_an_entity_with_no_transform_come_back() {
    let mut app = load();
    let names = ["hero", "dog", "cat"].map(|it| app.get::<Name>(it));
    assert_eq!(names, [Some(Name::new("Hero")), Some(Name::new("Rex")), None]);
    assert!(app.edit("cat").contains::<Disabled>());
    assert_eq!(app.get("dog"), Some(ChildOf(app.the("hero"))));
}

#[test]
fn the_pieces_of_scenes_and_a_marked_entity_come_back() {
    let mut app = load();
    let [lamp, gun, dart] = ["Lamp", "Gun", "Dart"].map(|it| by_name(&mut app, it));
    let charges = [lamp, gun, dart].map(|it| app.world().get::<Charge>(it).unwrap().0);
    assert_eq!(charges, [3, 4, 5]);
    assert!(app.world().entity(dart).contains::<SpawnedSaveable>());
}

#[test]
fn the_clocks_a_sub_state_and_the_absence_of_a_resource_come_back() {
    let mut app = load();
    assert_eq!((app.state(), app.state()), (Some(Mode::Battle), Some(Turn::Theirs)));

    let world = app.world();
    assert_eq!(world.resource::<Time<Virtual>>().elapsed(), Duration::from_millis(130));
    let fixed = world.resource::<Time<Fixed>>();
    assert_eq!(fixed.elapsed(), Duration::from_millis(125));
    assert_eq!(fixed.overstep(), Duration::from_millis(5));
    assert!(!world.contains_resource::<Siege>());
}

#[test]
fn foreign_and_reflected_values_come_back() {
    let mut app = load();
    assert_eq!(app.get("dog"), Some(Leash { holder: app.the("hero"), length: 2.5 }));
    assert_eq!(app.get("hero"), Some(saved_brain(&mut app)));
    assert_eq!(app.world().resource::<Gravity>().0, Vec3::new(0.0, -1.5, 0.0));
    assert_eq!(app.world().resource::<Wind>().0, Vec3::new(3.0, 0.0, 4.0));
}
