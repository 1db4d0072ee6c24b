//! `tests/golden/history.pulse`: what a save says of how its objects came to be as they are.
//!
//! It was written in a level whose chests stood at 1.0, with 10 gold and a trap of strength 1, and
//! whose cows were placed in the order of `SAVED_HERD`.

use hecs::World;
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::release::{Release, builder, class, static_class};

class!(Gold(u32) = "golden.Gold" v 1);
class!(Trap(u32) = "golden.Trap" v 2);
class!(Milk(u32) = "golden.Milk" v 1);
static_class!(Curse = "golden.Curse");

const SAVED_HERD: [&str; 3] = ["Clover", "Annie", "Bess"];

fn at(x: f32) -> Pose {
    Pose::from_translation([x, 0.0, 0.0])
}

fn start(level: impl FnOnce(&mut World)) -> Release {
    let double_milk =
        SavePatch::part("double the milk", |old: Milk, cow| Ok(cow.insert(&Milk(old.0 * 2))?));
    let builder = builder()
        .part::<Gold>()
        .part::<Trap>()
        .part::<Milk>()
        .model::<Curse>()
        .follows_level::<ActorModel>()
        .follows_level::<Gold>()
        .follows_level::<Trap>()
        .keep_order()
        .patch(double_milk)
        .redirect(SavedName::kind("dog"), SavedName::kind("wolf"))
        .discard(SavedName::tag("seen"));
    Release::start(builder, level)
}

fn place_belongings(world: &mut World) {
    world.spawn((Saveable::named("idol").with_kind("statue").with_tag("holy"),));
    world.spawn((Saveable::named("hero"),));
    world.spawn((Saveable::named("ring"),));
}

fn file() -> SaveGame {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/history.pulse");
    SaveGame::from_bytes(&std::fs::read(path).unwrap()).unwrap()
}

/// Loads the file into a later level, with other chests and the cows in another order.
fn load() -> Release {
    let mut game = start(|world| {
        for name in ["untouched", "looted", "pushed"] {
            world.spawn((Saveable::named(name), at(2.0), Gold(20), Trap(2)));
        }
        for name in ["Annie", "Bess", "Clover"] {
            world.spawn((Saveable::named(name), Milk(0)));
        }
        place_belongings(world);
    });
    game.load(&file());
    game
}

#[test]
fn what_was_marked_as_untouched_follows_the_level() {
    let game = load();
    let chest = |name| (game.get(name), game.get(name), game.get(name));
    assert_eq!(chest("untouched"), (Some(at(2.0)), Some(Gold(20)), Some(Trap(2))));
    assert_eq!(chest("looted"), (Some(at(2.0)), Some(Gold(0)), Some(Trap(0))));
    assert_eq!(chest("pushed"), (Some(at(5.0)), Some(Gold(20)), Some(Trap(2))));
}

#[test]
fn queries_have_the_saved_order() {
    let mut game = load();
    let cows = game.world.query_mut::<&Saveable>().with::<&Milk>();
    let ids = Vec::from_iter(cows.into_iter().map(Saveable::id));
    assert_eq!(ids, SAVED_HERD.map(SaveId::from_name));
}

#[test]
fn an_object_with_no_pose_has_its_parent() {
    let game = load();
    let parent = game.world.get::<&Parent>(game.entity("ring")).unwrap();
    assert_eq!(parent.entity(), game.entity("hero"));
}

#[test]
fn an_object_has_the_kind_tags_and_model_that_play_gave_it() {
    let game = load();
    let idol = game.get::<Saveable>("idol").unwrap();
    assert_eq!(idol.kind().unwrap().as_str(), "golem");
    assert!(idol.has_tag("cursed") && !idol.has_tag("holy"));
    let class = game.manager.resolve_model_class(&game.world, game.entity("idol")).unwrap();
    assert_eq!(class.name(), "golden.Curse");
}

#[test]
fn the_patches_that_it_lists_do_not_run_again() {
    #[derive(Serialize, Deserialize)]
    struct Patches(Vec<String>);

    impl SaveData for Patches {
        const CLASS: &'static str = "pulse.Patches";
    }

    let Patches(listed) = file().get("pulse.Patches").unwrap().unwrap();
    assert_eq!(listed, ["discard tag \"seen\"", "double the milk", "redirect kind \"dog\""]);
    assert_eq!(load().get("Bess"), Some(Milk(7)));
}
