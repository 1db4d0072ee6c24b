//! A patch moves, changes and removes what a level places.

use hecs::World;
use pulse_hecs::prelude::*;

use crate::release::{Builder, Release, builder, class};

class!(Gold(u32) = "level.Gold" v 1);
class!(Trap(u32) = "level.Trap" v 1);

fn at(x: f32) -> Pose {
    Pose::from_translation([x, 0.0, 0.0])
}

fn plain() -> Builder {
    builder().part::<Gold>().part::<Trap>()
}

fn following() -> Builder {
    plain().follows_level::<ActorModel>().follows_level::<Gold>().follows_level::<Trap>()
}

fn vault(x: f32, gold: u32) -> impl Fn(&mut World) {
    move |world| {
        world.spawn((Saveable::scope_root("vault"),));
        for name in ["untouched", "looted", "pushed"] {
            world.spawn((Saveable::named(name).in_scope("vault"), at(x), Gold(gold)));
        }
    }
}

fn play(builder: Builder) -> Release {
    let mut game = Release::start(builder, vault(1.0, 10));
    game.set("looted", Gold(0));
    game.set("pushed", at(5.0));
    game
}

fn chests(game: &Release) -> [(f32, u32); 3] {
    ["untouched", "looted", "pushed"].map(|name| {
        (game.get::<Pose>(name).unwrap().translation[0], game.get::<Gold>(name).unwrap().0)
    })
}

const PATCHED: [(f32, u32); 3] = [(2.0, 20), (2.0, 0), (5.0, 20)];

#[test]
fn each_untouched_part_follows_the_level_through_several_patches() {
    let mut second = Release::start(following(), vault(2.0, 20));
    let report = second.load(&play(following()).save());
    assert_eq!(chests(&second), PATCHED);
    assert_eq!(report.objects(pulse_hecs::pulse_core::ObjectCount::Waiting), 0);

    let mut third = Release::start(following(), vault(3.0, 30));
    third.load(&second.save());
    assert_eq!(chests(&third), [(3.0, 30), (3.0, 0), (5.0, 30)]);
}

#[test]
fn so_does_a_scope_that_was_away() {
    let mut first = play(following());
    first.manager.leave_scope(&mut first.world, "vault").unwrap();
    let mut second = Release::start(following(), |_| {});
    second.load(&first.save());
    second.build(vault(2.0, 20));
    assert_eq!(chests(&second), PATCHED);
}

#[test]
fn a_quickload_puts_back_the_level_and_not_what_was_played_since() {
    let save = play(following()).save();
    let mut second = Release::start(following(), vault(2.0, 20));
    for _ in 0..2 {
        second.set("untouched", Gold(1));
        second.set("untouched", Trap(1));
        second.set("looted", at(9.0));
        second.load(&save);
        assert_eq!((chests(&second), second.get::<Trap>("untouched")), (PATCHED, None));
    }
}

#[test]
fn parts_follow_a_level_that_the_load_has_to_rebuild() {
    let rebuilding = following().rebuild_scopes(|world, _| {
        vault(2.0, 20)(world);
        Ok(())
    });
    let mut second = Release::start(rebuilding, vault(2.0, 20));
    let pushed = second.entity("pushed");
    second.manager.destroy(&mut second.world, pushed).unwrap();
    second.load(&play(following()).save());
    assert_eq!(chests(&second), PATCHED);
}

#[test]
fn an_object_that_has_moved_to_another_level_gets_its_record_there_also_after_play() {
    let mut save = play(plain());
    save.manager.leave_scope(&mut save.world, "vault").unwrap();
    let save = save.save();
    let attic = |world: &mut World| {
        world.spawn((Saveable::scope_root("attic"),));
        world.spawn((Saveable::named("looted").in_scope("attic"), at(1.0), Gold(10)));
    };
    let rebuilding = plain().rebuild_scopes(move |world, _| {
        attic(world);
        Ok(())
    });
    let mut second = Release::start(rebuilding, attic);
    let chest = second.entity("looted");
    second.manager.destroy(&mut second.world, chest).unwrap();
    second.load(&save);
    assert_eq!(second.get("looted"), Some(Gold(0)));

    second.manager.leave_scope(&mut second.world, "attic").unwrap();
    second.load(&save);
    second.build(attic);
    assert_eq!(second.get("looted"), Some(Gold(0)));
}

#[test]
fn a_part_that_the_level_adds_or_takes_away_follows_too() {
    let mut second = Release::start(following(), |world| {
        world.spawn((Saveable::scope_root("vault"),));
        for name in ["untouched", "looted", "pushed"] {
            world.spawn((Saveable::named(name).in_scope("vault"), at(1.0), Trap(7)));
        }
    });
    second.load(&play(following()).save());
    assert_eq!((second.get("untouched"), second.get::<Gold>("untouched")), (Some(Trap(7)), None));
    assert_eq!(second.get("looted"), Some(Gold(0)));
}

#[test]
fn a_save_that_did_not_record_it_wins_as_does_a_part_that_does_not_follow() {
    for (first, second) in [(plain(), following()), (following(), plain())] {
        let mut second = Release::start(second, vault(2.0, 20));
        second.load(&play(first).save());
        assert_eq!(chests(&second), [(1.0, 10), (1.0, 0), (5.0, 10)]);
    }
}

#[test]
fn what_the_manager_first_sees_in_a_blocking_save_counts_as_played() {
    let mut first = Release::start(following(), |_| {});
    vault(1.0, 10)(&mut first.world);
    first.set("looted", Gold(0));
    let mut second = Release::start(following(), vault(1.0, 10));
    second.load(&first.save());
    assert_eq!(second.get("looted"), Some(Gold(0)));
}

#[test]
fn what_a_patch_has_written_is_no_longer_untouched() {
    let gift = SavePatch::part("gift", |gold: Gold, object| Ok(object.insert(&Gold(gold.0 + 1))?));
    let mut second = Release::start(following().patch(gift), vault(2.0, 20));
    second.load(&play(following()).save());
    assert_eq!(chests(&second), [(2.0, 11), (2.0, 1), (5.0, 11)]);
}

#[test]
fn only_parts_and_the_actor_model_can_follow() {
    let error = builder().follows_level::<Gold>().build().unwrap_err();
    assert!(error.to_string().contains("register it as a part"), "{error}");
}

fn vault_without_one(world: &mut World) {
    world.spawn((Saveable::scope_root("vault"),));
    for name in ["untouched", "pushed"] {
        world.spawn((Saveable::named(name).in_scope("vault"), at(1.0), Gold(10)));
    }
}

fn problems_of_a_save(game: &mut Release) -> Vec<(ProblemKind, u64)> {
    let finished = game.manager.run(&mut game.world, Save::memory());
    finished.report().problems().iter().map(|it| (it.kind(), it.count())).collect()
}

#[test]
fn an_object_that_the_level_no_longer_places_is_reported_once_and_can_be_dropped() {
    let save = play(plain()).save();
    for is_built_first in [true, false] {
        let mut second = Release::start(plain(), |_| {});
        if is_built_first {
            second.build(vault_without_one);
        }
        second.load(&save);
        if !is_built_first {
            assert_eq!(problems_of_a_save(&mut second), []);
            second.build(vault_without_one);
        }
        assert_eq!(problems_of_a_save(&mut second), [(ProblemKind::NotPlaced, 1)]);
        assert_eq!(problems_of_a_save(&mut second), []);

        assert_eq!(second.manager.forget_unplaced(&second.world, "vault").unwrap(), 1);
        assert_eq!(second.save().objects().len(), 3);
    }

    let mut second =
        Release::start(plain().discard(SavedName::object("looted")), vault_without_one);
    second.load(&save);
    assert_eq!(problems_of_a_save(&mut second), []);
}

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct ChestModel {
    actor: ActorModel,
    gold: u32,
}

impl SaveData for ChestModel {
    const CLASS: &'static str = "level.Chest";
}

impl SaveModel for ChestModel {
    type Host = Hecs;

    fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
        self.gold = cx.get::<Gold>()?.0;
        self.actor.save(cx)
    }

    fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
        cx.insert(Gold(self.gold));
        self.actor.load(cx)
    }
}

struct Chests;

impl ModelFactory for Chests {
    type Host = Hecs;

    fn classes(&self) -> Vec<ModelClass<Hecs>> {
        vec![ModelClass::of::<ChestModel>()]
    }

    fn choose(&self, cx: &FactoryContext<Hecs>) -> Option<ModelClass<Hecs>> {
        cx.has::<Gold>().then(ModelClass::of::<ChestModel>)
    }
}

#[test]
fn the_pose_inside_a_model_of_the_game_follows_too() {
    let with_models = || builder().factory(Chests).follows_level::<ActorModel>();
    let mut save = play(with_models()).save();
    for x in [2.0, 3.0] {
        let mut next = Release::start(with_models(), vault(x, 20));
        next.load(&save);
        assert_eq!(chests(&next), [(x, 10), (x, 0), (5.0, 10)]);
        save = next.save();
    }
}
