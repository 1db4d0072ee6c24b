//! `tests/golden/marks.pulse`: a mark of absence, an actor beside a model, and model hints.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::{Gives, Health, id};

/// What a wolf gains when it is tamed.
struct Collar(u32);

struct Wolf;

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "golden.Wild")]
struct Wild;

impl SaveModel for Wild {
    type Host = Hecs;

    fn save(&mut self, _: &mut SaveContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }

    fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }
}

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "golden.Tame")]
struct Tame {
    trust: u32,
}

impl SaveModel for Tame {
    type Host = Hecs;

    fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
        self.trust = cx.get::<Collar>()?.0;
        Ok(Step::Done)
    }

    fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
        cx.insert(Collar(self.trust));
        Ok(Step::Done)
    }
}

fn manager() -> SaveManager<Hecs> {
    SaveManager::<Hecs>::builder()
        .without_linked()
        .part::<Health>()
        .factory(Gives("wolves", ModelClass::of::<Wild>(), |cx| cx.has::<Wolf>()))
        .factory(Gives("pets", ModelClass::of::<Tame>(), |cx| cx.has::<Collar>()))
        .build()
        .unwrap()
}

fn place_apple(world: &mut World) -> Entity {
    world.spawn((Saveable::named("apple"), Health(1)))
}

/// The sled, the wolf and the apple, as the level places them.
fn level(world: &mut World) -> [Entity; 3] {
    let sled = world.spawn((Saveable::named("sled"), Pose::IDENTITY));
    let wolf = world.spawn((Saveable::named("wolf"), Pose::IDENTITY, Wolf));
    [sled, wolf, place_apple(world)]
}

fn file() -> SaveGame {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/marks.pulse");
    SaveGame::from_bytes(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn the_wolf_is_tame_and_on_the_sled_and_the_apple_is_gone_until_the_game_brings_it_back() {
    let mut manager = manager();
    let mut world = World::new();
    let [sled, wolf, apple] = level(&mut world);
    assert_eq!(manager.load_game(&mut world, &file()).unwrap().problems(), []);

    let (collar, pose, parent) = world.query_one_mut::<(&Collar, &Pose, &Parent)>(wolf).unwrap();
    assert_eq!((collar.0, pose.translation, parent.entity()), (7, [1.5, 0.0, -2.0], sled));
    assert!(!world.contains(apple));

    manager.tick(&mut world);
    let apple = place_apple(&mut world);
    manager.tick(&mut world);
    assert_eq!(world.get::<&Health>(apple).unwrap().0, 3);
}

#[test]
fn the_file_holds_them_as_the_page_on_the_format_says() {
    #[derive(Serialize, Deserialize)]
    struct Absent(Vec<SaveId>);

    impl SaveData for Absent {
        const CLASS: &'static str = "pulse.Absent";
    }

    let save = file();
    assert_eq!(save.get::<Absent>("pulse.Absent").unwrap().unwrap().0, [id("apple")]);
    assert!(!save.objects().get(id("apple")).unwrap().is_destroyed());

    let wolf = save.objects().get(id("wolf")).unwrap();
    assert_eq!(wolf.model().unwrap().layout().class().as_str(), "golden.Tame");
    let parts = wolf.parts().map(|part| part.layout().class().as_str());
    assert_eq!(Vec::from_iter(parts), ["pulse.hecs.Actor"]);
    let known = Vec::from_iter(wolf.known_parts().iter().map(|class| class.as_str()));
    assert_eq!(known, ["play.Health", "pulse.model:golden.Tame", "pulse.model:golden.Wild"]);
}
