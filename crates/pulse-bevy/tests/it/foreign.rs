//! Types that have serde and cannot derive `SaveData`.

use std::time::Duration;

use bevy_math::{Dir3, Rect, Vec3};
use bevy_time::{Stopwatch, Timer, TimerMode};
use pulse_core::{Limits, format::Value};

use crate::game::*;

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
struct Stock<T> {
    amount: T,
}

#[derive(Component, Serialize, Deserialize)]
struct Joint(#[entities] Entity);

#[derive(Resource, Debug, PartialEq, Serialize, Deserialize)]
struct Gravity(Vec3);

fn start(slots: &Slots) -> App {
    let mut app = game(slots);
    app.save_foreign_component::<Stock<u32>>(save_class!("test.Arrows"))
        .save_foreign_component::<Stock<f32>>(save_class!("test.Water", version = 2))
        .save_foreign_component::<Joint>(save_class!("test.Joint"))
        .insert_resource(Gravity(Vec3::NEG_Y))
        .save_foreign_resource::<Gravity>(save_class!("test.Gravity"))
        .spawn(Saveable::named("hero"));
    app
}

/// What a tool that knows no types finds in a part of the hero.
pub(crate) fn stored(slots: &Slots, class: &str) -> Value {
    let game = slots.read("Slot").unwrap().unwrap();
    let mut parts = game.objects().get(id("hero")).unwrap().parts();
    let part = parts.find(|part| *part.layout().class() == class).unwrap();
    part.to_value(&Limits::default()).unwrap()
}

pub(crate) fn lock_of(app: &mut App) -> pulse_core::SchemaLock {
    app.build_saves().unwrap().world().resource::<Saves>().schema_lock()
}

#[test]
fn each_use_of_a_generic_component_is_a_class_of_its_own() {
    let slots = Slots::in_memory();
    let mut first = start(&slots);
    first.edit("hero").insert((Stock { amount: 12_u32 }, Stock { amount: 0.5_f32 }));
    first.save("Slot");
    assert_eq!(stored(&slots, "test.Arrows"), Value::of(&Stock { amount: 12 }).unwrap());

    let mut second = start(&slots);
    second.load("Slot");
    assert_eq!(second.edit("hero").get(), Some(&Stock { amount: 12_u32 }));
    assert_eq!(second.edit("hero").get(), Some(&Stock { amount: 0.5_f32 }));
}

#[test]
fn a_foreign_component_points_at_a_target_that_appears_after_the_load() {
    let slots = Slots::in_memory();
    let mut first = start(&slots);
    first.level("hall", &["post"]);
    let post = first.the("post");
    first.edit("hero").insert(Joint(post));
    first.save("Slot");

    let mut second = start(&slots);
    second.load("Slot");
    second.level("hall", &["post"]);
    second.update();
    let post = second.the("post");
    assert_eq!(second.edit("hero").get::<Joint>().unwrap().0, post);
}

#[test]
fn a_foreign_resource_is_loaded_and_a_new_game_resets_it() {
    let mut app = start(&Slots::in_memory());
    app.update();
    app.insert_resource(Gravity(Vec3::X)).save("Slot");
    app.ask(SaveRequest::new(Load::new_game())).unwrap();
    assert_eq!(app.world().resource::<Gravity>().0, Vec3::NEG_Y);
    app.load("Slot");
    assert_eq!(app.world().resource::<Gravity>().0, Vec3::X);
}

#[test]
fn two_plugins_may_give_a_foreign_component_the_same_class() {
    let mut app = start(&Slots::in_memory());
    app.save_foreign_component::<Joint>(save_class!("test.Joint"));
    assert!(app.build_saves().is_ok());
}

#[test]
fn the_schema_lock_notices_a_changed_field_of_a_foreign_component() {
    fn lock<T: Component + Serialize + serde::de::DeserializeOwned>() -> pulse_core::SchemaLock {
        let mut app = App::new();
        app.configure_saves(|it| it.without_linked());
        lock_of(app.save_foreign_component::<T>(save_class!("test.Arrows")))
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schema.lock");
    lock::<Stock<u32>>().update(&path).unwrap();
    let error = lock::<Stock<String>>().check(&path).unwrap_err().to_string();
    assert!(error.contains("test.Arrows") && error.contains("amount"), "{error}");
    assert!(error.contains("Migration::over_value"), "{error}");
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "test.Turret")]
struct Turret {
    reload: Timer,
    idle: Stopwatch,
    aim: Dir3,
    field: Rect,
    muzzle: Transform,
}

#[test]
fn timers_and_math_types_need_no_stand_in() {
    let mut turret = Turret {
        reload: Timer::from_seconds(2.0, TimerMode::Repeating),
        idle: Stopwatch::new(),
        aim: Dir3::NEG_Z,
        field: Rect::new(0.0, 1.0, 2.0, 3.0),
        muzzle: Transform::from_xyz(0.0, 1.5, 0.0),
    };
    turret.reload.tick(Duration::from_millis(2700));
    turret.idle.tick(Duration::from_nanos(123_456_789));
    let mut app = start(&Slots::in_memory());
    app.save_component::<Turret>().edit("hero").insert(turret.clone());
    app.save("Slot");
    app.edit("hero").remove::<Turret>();
    app.load("Slot");
    assert_eq!(app.get("hero"), Some(turret));
}
