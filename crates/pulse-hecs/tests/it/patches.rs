//! Migrations of whole objects, and of static models.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::Change;

use crate::release::{Builder, Release, builder, class, static_class, with_spawner};

class!(Stats(u32, u32) = "patch.Stats" v 1);
class!(Hp(u32) = "patch.Hp" v 1);
class!(Mana(u32) = "patch.Mana" v 1);
class!(TenthsOfHp(u32) = "patch.Hp" v 2);

fn with_stats() -> SaveGame {
    let level = |world: &mut World| _ = world.spawn((Saveable::named("player"), Stats(42, 7)));
    Release::start(builder().part::<Stats>(), level).save()
}

fn with_halves(builder: Builder) -> Release {
    let level =
        |world: &mut World| _ = world.spawn((Saveable::named("player"), Hp(100), Mana(100)));
    Release::start(builder.part::<Hp>().part::<Mana>(), level)
}

fn split() -> SavePatch {
    SavePatch::part("split", |old: Stats, object| {
        object.insert(&Hp(old.0))?;
        Ok(object.insert(&Mana(old.1))?)
    })
}

#[test]
fn a_migration_to_each_half_splits_a_part() {
    let to_hp = Migration::new(|old: Stats| Hp(old.0));
    let to_mana = Migration::new(|old: Stats| Mana(old.1));
    let mut game = with_halves(builder().migration(to_hp).migration(to_mana));
    assert_eq!(game.load(&with_stats()).changes().len(), 2);
    assert_eq!((game.get("player"), game.get("player")), (Some(Hp(42)), Some(Mana(7))));
}

#[test]
fn a_patch_splits_a_part_and_is_reported() {
    let mut game = with_halves(builder().patch(split()));
    let report = game.load(&with_stats());
    assert_eq!((game.get("player"), game.get("player")), (Some(Hp(42)), Some(Mana(7))));
    assert_eq!(report.changes()[0].change(), &Change::Patch { name: "split".into() });
    let save = game.save();
    assert!(game.load(&save).changes().is_empty());
}

#[test]
fn a_patch_merges_parts_and_two_migrations_to_one_class_are_refused() {
    let save = with_halves(builder()).save();
    let level = |world: &mut World| _ = world.spawn((Saveable::named("player"), Stats(0, 0)));
    let merge = SavePatch::part("merge", |hp: Hp, object| {
        let mana = object.take::<Mana>()?.map_or(0, |mana| mana.0);
        Ok(object.insert(&Stats(hp.0, mana + 1))?)
    });
    let mut game = Release::start(builder().part::<Stats>().patch(merge), level);
    game.load(&save);
    assert_eq!(game.get("player"), Some(Stats(100, 101)));

    let migrations = builder().migration(Migration::new(|hp: Hp| Stats(hp.0, 0)));
    let migrations = migrations.migration(Migration::new(|mana: Mana| Stats(0, mana.0)));
    let mut game = Release::start(migrations.part::<Stats>(), level);
    let error = game.manager.load_game(&mut game.world, &save).unwrap_err();
    assert!(error.to_string().contains("SavePatch::part"), "{error}");
}

fn cave(world: &mut World) {
    world.spawn((Saveable::scope_root("cave"),));
    world.spawn((Saveable::named("troll").in_scope("cave"),));
}

#[test]
fn each_runs_once_for_a_record_that_is_away_through_several_releases() {
    let mut first = Release::start(builder().part::<Stats>(), cave);
    first.set("troll", Stats(5, 1));
    first.manager.leave_scope(&mut first.world, "cave").unwrap();
    let mut save = first.save();

    let bonus = || SavePatch::part("bonus", |hp: Hp, object| Ok(object.insert(&Hp(hp.0 + 1))?));
    let second = || builder().part::<Mana>().patch(split());
    for builder in [second(), second().patch(bonus()), second().patch(bonus())] {
        let mut game = Release::start(builder.part::<Hp>(), |_| {});
        game.load(&save);
        save = game.save();
    }

    let in_tenths = Migration::new(|hp: Hp| TenthsOfHp(hp.0 * 10));
    let mut last =
        Release::start(second().patch(bonus()).migration(in_tenths).part::<TenthsOfHp>(), |_| {});
    last.load(&save);
    last.build(cave);
    assert_eq!((last.get("troll"), last.get("troll")), (Some(TenthsOfHp(60)), Some(Mana(1))));
}

#[test]
fn a_refusal_leaves_the_world_untouched_and_names_the_patch() {
    let refusing = SavePatch::objects("check", |_| Err("too strong".into()));
    let mut game = with_halves(builder().patch(split()).patch(refusing));
    let error = game.manager.load_game(&mut game.world, &with_stats()).unwrap_err();
    assert!(error.to_string().contains("\"check\"") && error.to_string().contains("too strong"));
    assert_eq!(game.get("player"), Some(Hp(100)));
    assert!(game.manager.can_save().is_ok());
}

#[test]
fn a_patch_changes_kinds_and_scopes_and_removes_objects() {
    let mut first = Release::start(with_spawner(builder().part::<Hp>(), "wolf"), |world| {
        for (name, hp) in [("weak", 1), ("plain", 5), ("strong", 9)] {
            let wolf = Saveable::spawned(SaveId::from_name(name), "wolf");
            world.spawn((wolf.inner("tail"), Hp(0)));
            world.spawn((wolf, Hp(hp)));
        }
    });
    let sort = SavePatch::named("sort the wolves", SavedName::kind("wolf"), |object| {
        object.set_kind("hound");
        match object.get::<Hp>()? {
            Some(Hp(1)) => object.remove(),
            Some(Hp(9)) => object.set_scope(Some("cave".into())),
            _ => object.set_tag("tame", true),
        }
        Ok(())
    });
    let mut game =
        Release::start(with_spawner(builder().part::<Hp>(), "hound").patch(sort), |_| {});
    game.load(&first.save());
    assert_eq!(game.world.len(), 1);
    assert!(game.get::<Saveable>("plain").unwrap().has_tag("tame"));
    assert_eq!(game.save().objects().len(), 4);

    game.build(cave);
    assert_eq!(game.get("strong"), Some(Hp(9)));
}

class!(Hunts(Entity) = "patch.Hunts" v 1);
class!(Fears(Vec<Entity>) = "patch.Fears" v 1);
class!(Mind(Vec<Entity>, Entity) = "patch.Mind" v 1);

#[test]
fn handles_of_two_parts_keep_their_targets_in_one() {
    let level = |world: &mut World| {
        for name in ["wolf", "hare", "bear", "fire"] {
            world.spawn((Saveable::named(name),));
        }
    };
    let old = builder().part::<Hunts>().references::<Hunts>(|it, visit| visit(&mut it.0));
    let old = old.part::<Fears>().references::<Fears>(|it, visit| it.0.iter_mut().for_each(visit));
    let mut first = Release::start(old, level);
    first.set("wolf", Hunts(first.entity("hare")));
    first.set("wolf", Fears(vec![first.entity("bear"), first.entity("fire")]));

    let merge = SavePatch::part("merge", |hunts: Hunts, object| {
        let fears = object.take::<Fears>()?.ok_or("every hunter fears something")?;
        Ok(object.insert(&Mind(fears.0, hunts.0))?)
    });
    let new = builder().patch(merge).part::<Mind>();
    let new =
        new.references::<Mind>(|it, visit| it.0.iter_mut().chain([&mut it.1]).for_each(visit));
    let mut game = Release::start(new, level);
    game.load(&first.save());
    let expected = Mind(vec![game.entity("bear"), game.entity("fire")], game.entity("hare"));
    assert_eq!(game.get("wolf"), Some(expected));
}

static_class!(Minutes = "patch.Minutes");
static_class!(Days = "patch.Days");
static_class!(Clock = "patch.Clock");

#[test]
fn static_models_are_split_and_merged() {
    let mut first = Release::start(builder().static_model::<Minutes>("time"), |_| {});
    *first.manager.static_model_mut("time").unwrap() = Minutes(3000);
    let oldest = first.save();

    let split = || {
        builder().patch(SavePatch::static_model("split", "time", |old: Minutes, statics| {
            statics.insert("days", &Days(old.0 / 1440))?;
            Ok(statics.insert("clock", &Clock(old.0 % 1440))?)
        }))
    };
    let mut second =
        Release::start(split().static_model::<Days>("days").static_model::<Clock>("clock"), |_| {});
    second.load(&oldest);
    assert_eq!(second.manager.static_model("days"), Some(&Days(2)));
    assert_eq!(second.manager.static_model("clock"), Some(&Clock(120)));

    let merge = SavePatch::static_model("merge", "days", |days: Days, statics| {
        let clock = statics.take::<Clock>("clock")?.map_or(0, |it| it.0);
        Ok(statics.insert("time", &Minutes(days.0 * 1440 + clock + 1))?)
    });
    let mut third = Release::start(split().patch(merge).static_model::<Minutes>("time"), |_| {});
    for save in [oldest, second.save()] {
        third.load(&save);
        let again = third.save();
        third.load(&again);
        assert_eq!(third.manager.static_model("time"), Some(&Minutes(3001)));
    }
}

#[test]
fn two_patches_cannot_share_a_name() {
    let error = builder().patch(split()).patch(split()).build().unwrap_err();
    assert!(error.to_string().contains("two patches are called \"split\""), "{error}");
}
