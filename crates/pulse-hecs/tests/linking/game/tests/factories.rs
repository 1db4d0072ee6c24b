//! Factories that are registered at link time, here and in a second crate.

#![deny(warnings)]

use kernel::prelude::*;
use kernel::{Chooser, DataFactory, ManagerBuilder, Saveable, StartupSettings};
use linking_library::{Hecs, Lamp, LampModel, Lamps, Pose, World};

struct Torch;

#[save_model_factory(object = Torch, model = LampModel, priority = -1)]
struct Zealous;

#[save_model_factory(object = Torch, model = LampModel)]
struct Torches;

#[save_model_factory(object = Torch, model = LampModel)]
struct Candles;

struct Backdrop;

#[save_model_factory(priority = 10)]
impl ModelFactory for Backdrop {
    type Host = Hecs;

    fn classes(&self) -> Vec<ModelClass<Hecs>> {
        vec![ModelClass::stock()]
    }

    fn choose(&self, cx: &FactoryContext<Hecs>) -> Option<ModelClass<Hecs>> {
        cx.saveable().has_tag("backdrop").then(ModelClass::stock)
    }
}

fn class_of_lamp(builder: ManagerBuilder<Hecs>, tag: &str) -> &'static str {
    let mut world = World::new();
    let lamp = world.spawn((Saveable::named("lamp").with_tag(tag), Lamp(true), Pose::IDENTITY));
    builder.build().unwrap().resolve_model_class(&world, lamp).unwrap().name()
}

#[test]
fn they_are_asked_by_priority_and_name_between_the_settings_and_the_host() {
    let startup = StartupSettings::default().with_save_model_factory(DataFactory::new("data"));
    let manager = SaveManager::<Hecs>::builder().startup_settings(startup).build().unwrap();
    let mut world = World::new();
    let rock = world.spawn((Saveable::named("rock"),));
    let asked = ["data", "Backdrop", "Torches", "Lamps", "Candles", "Zealous", "pulse.Actors"];
    let walk = manager.explain(&world, rock).unwrap();
    assert_eq!(walk.declined()[1..], asked.map(|name| Chooser::Factory(name.into())));
}

#[test]
fn a_higher_priority_wins_and_a_games_factory_beats_the_built_in_one() {
    assert_eq!(class_of_lamp(SaveManager::builder(), "backdrop"), "pulse.Stock");
    assert_eq!(class_of_lamp(SaveManager::builder(), "plain"), "library.Lamp");
}

#[test]
fn a_builder_can_leave_them_out_and_register_one_by_a_call() {
    let bare = || SaveManager::builder().without_linked();
    assert_eq!(class_of_lamp(bare(), "backdrop"), "pulse.hecs.Actor");
    assert_eq!(class_of_lamp(bare().factory(Lamps), "backdrop"), "library.Lamp");
}

#[test]
fn a_factory_from_a_second_crate_saves_and_loads() {
    let (mut manager, mut world) = (SaveManager::<Hecs>::builder().build().unwrap(), World::new());
    let lamp = world.spawn((Saveable::named("lamp"), Lamp(true)));
    let save = manager.save_game(&mut world).unwrap();
    world.insert_one(lamp, Lamp(false)).unwrap();
    manager.load_game(&mut world, &save).unwrap();
    assert!(world.get::<&Lamp>(lamp).unwrap().0);
}
