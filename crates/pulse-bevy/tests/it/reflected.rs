//! Types that have `Reflect` and no serde.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use bevy_asset::{AssetPlugin, prelude::*};
use bevy_math::Vec3;
use bevy_reflect::{FromReflect, GetTypeRegistration, Reflect, TypePath};
use pulse_core::{MigrationRule, SchemaLock, format::Value};

use crate::{
    foreign::{lock_of, stored},
    game::*,
};

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
enum Order {
    #[default]
    Rest,
    Wait(f32),
    Patrol(Vec3, Vec3),
    Say {
        line: String,
        times: u8,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Reflect)]
struct Tile(i32, i32);

#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
struct Brain {
    orders: Vec<Order>,
    grudges: BTreeMap<String, Option<u64>>,
    seen: HashSet<Tile>,
    senses: [(bool, char); 2],
    pause: std::time::Duration,
    children: Vec<Mind>,
    #[reflect(ignore)]
    cache: u32,
    #[reflect(skip_serializing)]
    mood: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(no_field_bounds)]
struct Mind(Vec<Mind>);

fn saving<T: Component + FromReflect + GetTypeRegistration>(slots: &Slots) -> App {
    let mut app = game(slots);
    app.save_reflected_component::<T>(save_class!("test.Reflected")).spawn(Saveable::named("hero"));
    app
}

fn brain() -> Brain {
    let say = Order::Say { line: "Halt".into(), times: 2 };
    Brain {
        orders: vec![Order::Rest, Order::Wait(0.5), Order::Patrol(Vec3::X, Vec3::Y), say],
        grudges: [("cat".into(), Some(u64::MAX)), ("dog".into(), None)].into(),
        seen: [Tile(1, -2), Tile(3, 4)].into(),
        senses: [(true, 'é'), (false, 'x')],
        pause: FRAME,
        children: vec![Mind(vec![Mind::default()])],
        ..Brain::default()
    }
}

#[test]
fn a_reflected_component_is_saved_field_by_field() {
    let slots = Slots::in_memory();
    let mut first = saving::<Brain>(&slots);
    first.edit("hero").insert(brain());
    first.save("Slot");
    let Value::Struct(fields) = stored(&slots, "test.Reflected") else { panic!("it has no names") };
    let names = Vec::from_iter(fields.iter().map(|(name, _)| name));
    assert_eq!(names, ["orders", "grudges", "seen", "senses", "pause", "children"]);

    let mut second = saving::<Brain>(&slots);
    second.load("Slot");
    assert_eq!(second.get("hero"), Some(brain()));
}

#[test]
fn a_load_keeps_the_fields_that_reflection_ignores_and_shortens_lists() {
    let mut app = saving::<Brain>(&Slots::in_memory());
    app.edit("hero").insert(Brain::default());
    app.save("Slot");
    app.edit("hero").insert(Brain { cache: 7, mood: 8, ..brain() });
    app.load("Slot");
    assert_eq!(app.get("hero"), Some(Brain { cache: 7, mood: 8, ..Brain::default() }));
}

#[derive(Component, Clone, Debug, PartialEq, Reflect)]
struct Squad {
    leader: Option<Entity>,
    ranks: BTreeMap<Entity, u8>,
}

#[test]
fn unmarked_entities_in_a_reflected_component_find_targets_that_appear_late() {
    let squad = |app: &mut App| Squad {
        leader: Some(app.the("hero")),
        ranks: [(app.the("a"), 1), (app.the("b"), 2)].into(),
    };
    let slots = Slots::in_memory();
    let mut first = saving::<Squad>(&slots);
    first.level("camp", &["a", "b"]);
    let saved = squad(&mut first);
    first.edit("hero").insert(saved);
    first.save("Slot");

    let mut second = saving::<Squad>(&slots);
    second.load("Slot");
    second.level("camp", &["b", "a"]);
    second.update();
    assert_eq!(second.get("hero"), Some(squad(&mut second)));
}

#[derive(Asset, TypePath)]
struct Image;

#[derive(Component, Clone, Reflect)]
struct Frames(Vec<Handle<Image>>);

#[test]
fn asset_handles_are_loaded_by_path_and_those_made_in_code_stay() {
    let slots = Slots::in_memory();
    let start = || {
        let mut app = saving::<Frames>(&slots);
        app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default())).init_asset::<Image>();
        let drawn = app.world_mut().resource_mut::<Assets<Image>>().add(Image);
        app.edit("hero").insert(Frames(vec![drawn.clone()]));
        (app, drawn)
    };
    let (mut first, _) = start();
    let from_file = first.world().resource::<AssetServer>().load("walk.png#Left");
    first.edit("hero").get_mut::<Frames>().unwrap().0.push(from_file);
    first.save("Slot");

    let (mut second, drawn) = start();
    second.load("Slot");
    let Frames(frames) = second.get("hero").unwrap();
    assert_eq!(frames[0], drawn);
    assert_eq!(frames[1].path().unwrap().to_string(), "walk.png#Left");
}

#[test]
fn a_field_that_reflection_cannot_save_fails_the_save_by_name() {
    #[derive(Component, Reflect)]
    struct Shared(Arc<u32>);

    let mut app = saving::<Shared>(&Slots::in_memory());
    app.edit("hero").insert(Shared(Arc::new(1)));
    let (_, message) = app.ask(SaveRequest::save("Slot")).unwrap_err();
    assert!(message.contains("Arc<u32>") && message.contains("StandIn"), "{message}");
}

#[derive(Component, Clone, Debug, PartialEq, Reflect)]
struct Bag<T> {
    coins: Vec<u32>,
    notes: Vec<T>,
}

fn lock<T: Component + FromReflect + GetTypeRegistration>() -> SchemaLock {
    let mut app = App::new();
    app.configure_saves(|it| it.without_linked());
    lock_of(app.save_reflected_component::<T>(save_class!("test.Reflected")))
}

#[test]
fn the_schema_lock_sees_every_field_of_a_reflected_component() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bag.lock");
    lock::<Bag<String>>().update(&path).unwrap();
    let error = lock::<Bag<bool>>().check(&path).unwrap_err().to_string();
    assert!(error.contains("+ notes: list bool") && !error.contains("+ coins"), "{error}");
    assert!(error.contains("save_class!(\"test.Reflected\", version = 2)"), "{error}");

    let path = folder.path().join("brain.lock");
    lock::<Brain>().update(&path).unwrap();
    assert!(lock::<Brain>().check(&path).unwrap().gaps().is_empty());
    let text = std::fs::read_to_string(path).unwrap();
    for name in ["Patrol", "times", "grudges", "nanos"] {
        assert!(text.contains(name), "{name} is not in {text}");
    }
}

#[test]
fn a_rule_migrates_a_reflected_component_whose_field_was_renamed() {
    #[derive(Component, Clone, Debug, PartialEq, Reflect)]
    struct Purse {
        notes: Vec<bool>,
        gold: Vec<u32>,
    }

    let slots = Slots::in_memory();
    let mut first = saving::<Bag<bool>>(&slots);
    first.edit("hero").insert(Bag { coins: vec![3], notes: vec![true] });
    first.save("Slot");

    let mut unprepared = saving::<Purse>(&slots);
    let (_, message) = unprepared.ask(SaveRequest::load("Slot")).unwrap_err();
    assert!(message.contains("coins") || message.contains("gold"), "{message}");

    let mut second = game(&slots);
    let rule = MigrationRule::new(("test.Reflected", 1), ("test.Reflected", 2));
    let rule = rule.with_rename("coins", "gold");
    second
        .save_reflected_component::<Purse>(save_class!("test.Reflected", version = 2))
        .configure_saves(|it| it.migration(rule))
        .spawn(Saveable::named("hero"));
    second.load("Slot");
    assert_eq!(second.get("hero"), Some(Purse { notes: vec![true], gold: vec![3] }));
}

#[test]
fn a_reflected_resource_is_loaded() {
    #[derive(Resource, Reflect)]
    struct Wind(Vec3);

    let mut app = game(&Slots::in_memory());
    app.save_reflected_resource::<Wind>(save_class!("test.Wind")).insert_resource(Wind(Vec3::X));
    app.save("Slot");
    app.insert_resource(Wind(Vec3::Y)).load("Slot");
    assert_eq!(app.world().resource::<Wind>().0, Vec3::X);
}
