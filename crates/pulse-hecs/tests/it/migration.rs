//! Saves of an old build, loaded by a patched one. Each builder stands for a build.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::store::KeepReason;
use pulse_hecs::pulse_core::{ManagerBuilder, MigrationRule, SettingsFile};
use serde::{Deserialize, Serialize};

use MigrationFallback::{Fail, KeepOldModel, ReinterpretByProperty};

const FALLBACKS: [MigrationFallback; 3] = [Fail, ReinterpretByProperty, KeepOldModel];

struct Gold(u32);

/// Defines models that keep an object's `Gold` in one field. They can be static models too.
macro_rules! models {
    ($($model:ident $class:literal $version:literal $field:ident;)*) => {$(
        #[derive(Debug, Default, PartialEq, Serialize, Deserialize, SaveData)]
        #[save(class = $class, version = $version)]
        struct $model {
            $field: u32,
        }

        impl SaveModel for $model {
            type Host = Hecs;

            fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
                self.$field = cx.find::<Gold>().map_or(self.$field, |gold| gold.0);
                Ok(Step::Done)
            }

            fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
                if cx.find::<Gold>().is_some() {
                    cx.get_mut::<Gold>()?.0 = self.$field;
                }
                Ok(Step::Done)
            }
        }
    )*};
}

models! {
    ChestV1 "patch.Chest" 1 gold;
    Chest "patch.Chest" 2 gold;
    Vault "patch.Vault" 1 gold;
    Purse "patch.Purse" 1 coins;
}

macro_rules! parts {
    ($($part:ident $class:literal $version:literal;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, SaveData)]
        #[save(class = $class, version = $version)]
        struct $part(u32);
    )*};
}

parts! {
    HealthV1 "patch.Health" 1;
    Health "patch.Health" 2;
    Vigour "patch.Vigour" 1;
}

fn to_pennies() -> Migration {
    Migration::fallible(|old: ChestV1| {
        old.gold.checked_mul(100).map(|gold| Chest { gold }).ok_or("too rich")
    })
}

fn to_tenths() -> Migration {
    Migration::new(|old: HealthV1| Health(old.0 * 10))
}

/// Gives its class to objects that have `Gold`, and the tag if it names one.
struct Gives(ModelClass<Hecs>, Option<&'static str>);

impl ModelFactory for Gives {
    type Host = Hecs;

    fn name(&self) -> &str {
        self.1.unwrap_or("Gold")
    }

    fn classes(&self) -> Vec<ModelClass<Hecs>> {
        vec![self.0]
    }

    fn choose(&self, cx: &FactoryContext<Hecs>) -> Option<ModelClass<Hecs>> {
        (cx.has::<Gold>() && self.1.is_none_or(|tag| cx.saveable().has_tag(tag))).then_some(self.0)
    }
}

fn build(slots: &Slots, fallback: MigrationFallback) -> ManagerBuilder<Hecs> {
    let mut settings = Settings::default();
    settings.set_migration_fallback(fallback);
    SaveManager::builder().without_linked().slots(slots.clone()).settings(settings)
}

fn giving<M: SaveModel<Host = Hecs>>(
    slots: &Slots,
    fallback: MigrationFallback,
) -> ManagerBuilder<Hecs> {
    build(slots, fallback).factory(Gives(ModelClass::of::<M>(), None))
}

fn chest(world: &mut World, name: &str, gold: u32) -> Entity {
    world.spawn((Saveable::named(name), Gold(gold)))
}

fn gold(world: &World, entity: Entity) -> u32 {
    world.get::<&Gold>(entity).unwrap().0
}

/// Slots in which `build` has saved the world that `fill` makes.
fn shipped(build: impl Fn(&Slots) -> ManagerBuilder<Hecs>, fill: impl Fn(&mut World)) -> Slots {
    let (slots, mut world) = (Slots::in_memory(), World::new());
    fill(&mut world);
    build(&slots).build().unwrap().save_slot(&mut world, "Slot").unwrap();
    slots
}

fn old_chests(golds: [u32; 2]) -> Slots {
    shipped(
        |slots| giving::<ChestV1>(slots, Fail),
        |world| {
            chest(world, "near", golds[0]);
            chest(world, "far", golds[1]);
        },
    )
}

fn old_wolf() -> Slots {
    shipped(
        |slots| build(slots, Fail).part::<HealthV1>(),
        |world| _ = world.spawn((Saveable::named("wolf"), HealthV1(7))),
    )
}

fn changes(report: &Report) -> Vec<String> {
    report.changes().iter().map(|it| format!("{}x {}", it.count(), it.change())).collect()
}

/// The class and version of each payload of an object in the slot.
fn stored(slots: &Slots, name: &str) -> Vec<(String, u32)> {
    let game = slots.read("Slot").unwrap().unwrap();
    let payloads = game.objects().get(SaveId::from_name(name)).unwrap().payloads();
    let classes = payloads.map(|(_, it)| (it.layout().class().to_string(), it.layout().version()));
    classes.filter(|(class, _)| class.starts_with("patch.")).collect()
}

fn originals(slots: &Slots) -> usize {
    slots.kept("Slot").unwrap().iter().filter(|it| it.reason() == KeepReason::Migrated).count()
}

#[test]
fn models_migrate_now_or_when_they_arrive_and_the_original_is_kept_once() {
    let (slots, mut world) = (old_chests([3, 4]), World::new());
    let near = chest(&mut world, "near", 0);
    let mut manager = giving::<Chest>(&slots, Fail).migration(to_pennies()).build().unwrap();
    let report = manager.load_slot(&mut world, "Slot").unwrap();
    assert_eq!(changes(&report), ["2x migrated from patch.Chest v1 to patch.Chest v2"]);
    assert_eq!(gold(&world, near), 300);

    for _ in 0..3 {
        manager.save_slot(&mut world, "Slot").unwrap();
        manager.load_slot(&mut world, "Slot").unwrap();
        world.get::<&mut Gold>(near).unwrap().0 += 1;
    }
    assert_eq!((stored(&slots, "near")[0].1, stored(&slots, "far")[0].1), (2, 1));
    assert_eq!((gold(&world, near), originals(&slots)), (303, 1));

    let far = chest(&mut world, "far", 0);
    manager.sync(&mut world);
    assert_eq!(gold(&world, far), 400);
    slots.restore_kept(&slots.kept("Slot").unwrap()[0]).unwrap();
    assert_eq!(stored(&slots, "near")[0].1, 1);
}

#[test]
fn each_patch_keeps_its_original_although_the_level_comes_after_the_load() {
    let slots = old_chests([3, 4]);
    let play = |builder: ManagerBuilder<Hecs>| {
        let (mut manager, mut world) =
            (builder.migration(to_pennies()).build().unwrap(), World::new());
        manager.load_slot(&mut world, "Slot").unwrap();
        chest(&mut world, "near", 0);
        (0..2).for_each(|_| _ = manager.save_slot(&mut world, "Slot").unwrap());
        originals(&slots)
    };
    assert_eq!([(); 2].map(|()| play(giving::<Chest>(&slots, Fail))), [1, 1]);
    let to_vault = || Migration::new(|old: Chest| Vault { gold: old.gold });
    assert_eq!([(); 2].map(|()| play(giving::<Vault>(&slots, Fail).migration(to_vault()))), [2, 2]);

    let original = slots.read_kept(&slots.kept("Slot").unwrap()[1]).unwrap().unwrap();
    let near = original.objects().get(SaveId::from_name("near")).unwrap().model().unwrap();
    assert_eq!(near.decode::<Chest>(original.limits()).unwrap(), Chest { gold: 300 });
}

#[test]
fn a_class_that_two_threads_decode_is_counted_whole_and_names_the_record_that_fails() {
    let crowd = |world: &mut World, rich| {
        Vec::from_iter((0..5000).map(|it| {
            world.spawn((
                Saveable::placed(SaveId::from_u128(it.into())),
                Gold(if it == rich { u32::MAX } else { it }),
            ))
        }))
    };
    for rich in [5000, 4321] {
        let slots = shipped(|slots| giving::<ChestV1>(slots, Fail), |world| _ = crowd(world, rich));
        let mut manager = giving::<Chest>(&slots, Fail).migration(to_pennies()).build().unwrap();
        let mut world = World::new();
        let chests = crowd(&mut world, 0);
        match (manager.load_slot(&mut world, "Slot"), rich) {
            (Ok(report), 5000) => {
                assert_eq!(
                    changes(&report),
                    ["5000x migrated from patch.Chest v1 to patch.Chest v2"]
                );
                assert!(chests.iter().zip(0..).all(|(chest, it)| gold(&world, *chest) == it * 100));
            }
            (result, _) => assert_eq!(result.unwrap_err().object(), Some(SaveId::from_u128(4321))),
        }
    }
}

#[test]
fn a_failure_in_an_away_record_leaves_world_cache_and_file_as_they_were() {
    let forgotten = [(Fail, false), (KeepOldModel, false)];
    for (fallback, has_migration) in FALLBACKS.map(|it| (it, true)).into_iter().chain(forgotten) {
        let (slots, mut world) = (old_chests([3, u32::MAX]), World::new());
        let file = || slots.read("Slot").unwrap().unwrap().to_bytes().unwrap();
        let (near, before) = (chest(&mut world, "near", 9), file());
        let migrations = has_migration.then(to_pennies).into_iter();
        let mut manager = migrations
            .fold(giving::<Chest>(&slots, fallback), ManagerBuilder::migration)
            .build()
            .unwrap();
        manager.get_or_create_model::<Chest>(&world, near).unwrap().gold = 8;

        let error = manager.load_slot(&mut world, "Slot").unwrap_err();
        let expected = match (fallback, has_migration) {
            (_, true) => "too rich",
            (Fail, _) => "fn chest_v1_to_v2(old: ChestV1) -> Chest",
            _ => "`KeepOldModel` needs `patch.Chest` version 1, but it is no longer registered",
        };
        assert!(
            error.kind() == SaveErrorKind::Mismatch && error.to_string().contains(expected),
            "{error}"
        );
        assert_eq!(manager.cached_model(SaveId::from_name("near")), Some(&Chest { gold: 8 }));
        assert_eq!((gold(&world, near), file()), (9, before));
    }
}

#[test]
fn a_newer_save_is_refused_under_each_fallback_and_outlives_later_saves() {
    for fallback in FALLBACKS {
        let slots =
            shipped(|slots| giving::<Chest>(slots, Fail), |world| _ = chest(world, "near", 3));
        let (mut manager, mut world) =
            (giving::<ChestV1>(&slots, fallback).build().unwrap(), World::new());
        assert_eq!(
            manager.load_slot(&mut world, "Slot").unwrap_err().kind(),
            SaveErrorKind::TooNew
        );
        manager.new_game(&mut world).unwrap();
        manager.save_slot(&mut world, "Slot").unwrap();
        assert_eq!(slots.kept("Slot").unwrap()[0].reason(), KeepReason::TooNew);
    }
}

#[test]
fn the_fallback_can_change_while_the_game_runs() {
    let (slots, mut world) = (old_chests([3, 4]), World::new());
    let near = chest(&mut world, "near", 9);
    let mut manager = giving::<Chest>(&slots, Fail).build().unwrap();
    assert!(manager.load_slot(&mut world, "Slot").is_err());
    let mut settings = manager.settings().clone();
    settings.set_migration_fallback(ReinterpretByProperty);
    manager.set_settings(settings).unwrap();
    let report = manager.load_slot(&mut world, "Slot").unwrap();
    assert_eq!(changes(&report), ["2x used the fallback ReinterpretByProperty"]);
    assert_eq!(gold(&world, near), 3);
}

#[test]
fn an_object_that_resolves_to_another_class_goes_through_the_fallback() {
    for fallback in FALLBACKS {
        let (slots, mut world) = (old_chests([3, 4]), World::new());
        let near = chest(&mut world, "near", 9);
        let mut manager = giving::<Purse>(&slots, fallback).model::<ChestV1>().build().unwrap();
        let loaded = manager.load_slot(&mut world, "Slot");
        let (expected, amount, class): (&[&str], _, _) = match fallback {
            ReinterpretByProperty => (
                &[
                    "1x used the fallback ReinterpretByProperty",
                    "1x dropped the field gold",
                    "1x filled the field coins",
                ],
                0,
                "patch.Purse",
            ),
            KeepOldModel => (&["1x used the fallback KeepOldModel"], 3, "patch.Chest"),
            _ => {
                let text = loaded.unwrap_err().to_string();
                assert!(
                    text.contains("the factories have changed") && text.contains("-> Purse"),
                    "{text}"
                );
                assert_eq!(gold(&world, near), 9);
                continue;
            }
        };
        assert_eq!(changes(&loaded.unwrap()), expected);
        assert_eq!(gold(&world, near), amount);
        manager.save_slot(&mut world, "Slot").unwrap();
        assert_eq!(stored(&slots, "near")[0].0, class);
    }
}

#[test]
fn one_class_can_split_by_what_each_object_resolves_to() {
    let (slots, mut world) = (old_chests([3, 4]), World::new());
    let near = chest(&mut world, "near", 0);
    let far = world.spawn((Saveable::named("far").with_tag("bank"), Gold(0)));
    let to_vault = Migration::new(|old: ChestV1| Vault { gold: old.gold + 1 });
    let builder =
        giving::<Chest>(&slots, Fail).factory(Gives(ModelClass::of::<Vault>(), Some("bank")));
    let mut manager = builder.migration(to_pennies()).migration(to_vault).build().unwrap();
    let report = manager.load_slot(&mut world, "Slot").unwrap();
    assert_eq!((gold(&world, near), gold(&world, far)), (300, 5));
    let migrated = |to| format!("1x migrated from patch.Chest v1 to {to}");
    assert_eq!(changes(&report), ["patch.Chest v2", "patch.Vault v1"].map(migrated));
}

#[test]
fn an_old_model_is_kept_for_its_own_objects_in_later_saves() {
    let (slots, mut world) = (old_chests([3, 4]), World::new());
    let near = chest(&mut world, "near", 0);
    chest(&mut world, "added", 1);
    let mut manager = giving::<Chest>(&slots, KeepOldModel).model::<ChestV1>().build().unwrap();
    manager.load_slot(&mut world, "Slot").unwrap();
    let far = chest(&mut world, "far", 0);
    manager.sync(&mut world);
    assert_eq!((gold(&world, near), gold(&world, far)), (3, 4));

    world.get::<&mut Gold>(near).unwrap().0 = 5;
    manager.save_slot(&mut world, "Slot").unwrap();
    assert_eq!(["near", "far", "added"].map(|name| stored(&slots, name)[0].1), [1, 1, 2]);
    world.get::<&mut Gold>(near).unwrap().0 = 0;
    manager.load_slot(&mut world, "Slot").unwrap();
    assert_eq!(gold(&world, near), 5);
}

#[test]
fn a_model_that_is_not_linked_is_not_taken_for_a_renamed_one() {
    let (slots, mut world) = (old_chests([3, 4]), World::new());
    chest(&mut world, "near", 9);
    let error = build(&slots, Fail).build().unwrap().load_slot(&mut world, "Slot").unwrap_err();
    let text = error.to_string();
    assert_eq!(error.kind(), SaveErrorKind::Mismatch);
    assert!(text.contains("`patch.Chest`") && text.contains("use that_crate as _;"), "{text}");
    assert!(!text.contains("redirect"), "{text}");
}

#[test]
fn plain_data_that_is_read_without_the_migrator_says_so_also_when_unwrapped() {
    let mut game = SaveGame::new();
    game.insert("health", &HealthV1(7)).unwrap();
    let error = game.get::<Health>("health").unwrap_err();
    assert!(error.to_string().contains("`Migrator::get`"), "{error}");
    assert_eq!(format!("{error:?}"), format!("OlderVersion: {error}"));

    let error = Slots::in_memory().write(" ", &game).unwrap_err();
    assert_eq!(format!("{error:?}"), format!("InvalidName: {error}"));
    let error = SettingsFile::parse("max_reports = 5", "pulse.toml").unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());
}

#[test]
fn a_late_arrival_of_another_class_fails_alone_and_keeps_its_record() {
    let (slots, mut world) = (old_chests([3, 4]), World::new());
    let mut manager = giving::<ChestV1>(&slots, Fail)
        .factory(Gives(ModelClass::of::<Vault>(), Some("bank")))
        .build()
        .unwrap();
    manager.load_slot(&mut world, "Slot").unwrap();
    let near = chest(&mut world, "near", 0);
    let far = world.spawn((Saveable::named("far").with_tag("bank"), Gold(0)));
    let report = manager.sync(&mut world);
    assert!(report.problems().iter().any(|it| it.kind() == ProblemKind::Mismatch));
    assert_eq!((gold(&world, near), gold(&world, far)), (3, 0));
    manager.save_slot(&mut world, "Slot").unwrap();
    assert_eq!(stored(&slots, "far")[0].0, "patch.Chest");
}

#[test]
fn one_object_is_migrated_and_checked_like_a_whole_save() {
    let (slots, mut world) = (old_chests([3, u32::MAX]), World::new());
    let (game, near) = (slots.read("Slot").unwrap().unwrap(), chest(&mut world, "near", 0));
    let mut other = giving::<Vault>(&slots, Fail).model::<ChestV1>().build().unwrap();
    assert_eq!(
        other.load_object(&mut world, near, &game).unwrap_err().kind(),
        SaveErrorKind::Mismatch
    );
    let mut manager = giving::<Chest>(&slots, Fail).migration(to_pennies()).build().unwrap();
    manager.load_object(&mut world, near, &game).unwrap();
    assert_eq!(gold(&world, near), 300);
}

#[test]
fn an_actor_that_gets_its_first_model_keeps_the_rest_as_placed() {
    let moved = Pose { translation: [1.0, 2.0, 3.0], ..Pose::IDENTITY };
    for fallback in FALLBACKS {
        let slots = shipped(
            |slots| build(slots, Fail),
            |world| _ = world.spawn((Saveable::named("near"), moved, Gold(3))),
        );
        let mut world = World::new();
        let near = world.spawn((Saveable::named("near"), Pose::IDENTITY, Gold(9)));
        let mut manager = giving::<Chest>(&slots, fallback).build().unwrap();
        let report = manager.load_slot(&mut world, "Slot").unwrap();
        assert_eq!(changes(&report), ["1x migrated from pulse.hecs.Actor v1 to patch.Chest v2"]);
        assert_eq!((*world.get::<&Pose>(near).unwrap(), gold(&world, near)), (moved, 9));
        manager.save_slot(&mut world, "Slot").unwrap();
        assert_eq!((stored(&slots, "near")[0].1, originals(&slots)), (2, 1));
    }
}

#[test]
fn a_part_migrates_or_goes_through_the_fallback() {
    let load = |build: &dyn Fn(&Slots) -> ManagerBuilder<Hecs>| {
        let (slots, mut world) = (old_wolf(), World::new());
        let wolf = world.spawn((Saveable::named("wolf"), Health(1)));
        let mut manager = build(&slots).part::<Health>().build()?;
        manager.load_slot(&mut world, "Slot")?;
        manager.save_slot(&mut world, "Slot")?;
        let (old, new) = world.query_one_mut::<(Option<&HealthV1>, Option<&Health>)>(wolf).unwrap();
        let held = (old.map(|it| it.0), new.map(|it| it.0), stored(&slots, "wolf")[0].1);
        world.insert_one(wolf, Health(2)).unwrap();
        manager.save_slot(&mut world, "Slot")?;
        assert_eq!(stored(&slots, "wolf"), [("patch.Health".to_owned(), 2)]);
        Ok::<_, SaveError>(held)
    };
    assert_eq!(
        load(&|slots| build(slots, Fail).migration(to_tenths())).unwrap(),
        (None, Some(70), 2)
    );
    assert_eq!(load(&|slots| build(slots, ReinterpretByProperty)).unwrap(), (None, Some(7), 2));
    assert_eq!(
        load(&|slots| build(slots, KeepOldModel).part::<HealthV1>()).unwrap(),
        (Some(7), None, 1)
    );
    assert_eq!(load(&|slots| build(slots, Fail)).unwrap_err().kind(), SaveErrorKind::Mismatch);
    let error = load(&|slots| build(slots, KeepOldModel)).unwrap_err().to_string();
    assert!(error.contains("no longer registered as a part"), "{error}");
}

#[test]
fn a_renamed_part_replaces_its_old_record_and_can_still_be_removed() {
    let by_migration =
        |it: ManagerBuilder<Hecs>| it.migration(Migration::new(|old: HealthV1| Vigour(old.0)));
    let by_redirect = |it: ManagerBuilder<Hecs>| it.redirect("patch.Health", "patch.Vigour");
    for rename in [by_migration, by_redirect] {
        let slots = shipped(
            |slots| build(slots, Fail).part::<HealthV1>(),
            |world| {
                world.spawn((Saveable::named("wolf"), HealthV1(7)));
                world.spawn((Saveable::named("ghost"),));
            },
        );
        let mut world = World::new();
        let [wolf, ghost] =
            ["wolf", "ghost"].map(|name| world.spawn((Saveable::named(name), Vigour(1))));
        let mut manager = rename(build(&slots, Fail).part::<Vigour>()).build().unwrap();
        assert_eq!(manager.load_slot(&mut world, "Slot").unwrap().changes().len(), 1);
        assert_eq!(*world.get::<&Vigour>(wolf).unwrap(), Vigour(7));
        assert!(world.get::<&Vigour>(ghost).is_err());
        manager.save_slot(&mut world, "Slot").unwrap();
        assert_eq!(stored(&slots, "wolf"), [("patch.Vigour".to_owned(), 1)]);
    }
}

#[test]
fn a_removed_part_is_reported_and_carried_and_an_added_one_reaches_an_old_cell() {
    let (slots, mut world) = (old_wolf(), World::new());
    let mut patched = build(&slots, Fail).part::<Vigour>().build().unwrap();
    let report = patched.load_slot(&mut world, "Slot").unwrap();
    let unknown =
        report.problems().iter().find(|it| it.kind() == ProblemKind::UnknownClass).unwrap();
    assert!(
        unknown.class() == Some("patch.Health")
            && unknown.message().contains("use that_crate as _;")
    );
    patched.save_slot(&mut world, "Slot").unwrap();
    patched.load_slot(&mut world, "Slot").unwrap();
    let wolf = world.spawn((Saveable::named("wolf"), Vigour(5)));
    patched.sync(&mut world);
    assert_eq!(*world.get::<&Vigour>(wolf).unwrap(), Vigour(5));
    patched.save_slot(&mut world, "Slot").unwrap();

    let mut returned = build(&slots, Fail).part::<Health>().migration(to_tenths()).build().unwrap();
    returned.load_slot(&mut world, "Slot").unwrap();
    assert_eq!(*world.get::<&Health>(wolf).unwrap(), Health(70));
}

#[test]
fn a_static_model_migrates_or_goes_through_the_fallback() {
    let load = |fallback, more: &dyn Fn(ManagerBuilder<Hecs>) -> ManagerBuilder<Hecs>| {
        let (slots, mut game) = (Slots::in_memory(), SaveGame::new());
        game.insert("bank", &ChestV1 { gold: 3 }).unwrap();
        slots.write("Slot", &game).unwrap();
        let mut manager = more(build(&slots, fallback).static_model::<Chest>("bank")).build()?;
        let mut world = World::new();
        assert_eq!(manager.load_slot(&mut world, "Slot")?.changes().len(), 1);
        manager.save_slot(&mut world, "Slot")?;
        let version = slots.read("Slot")?.unwrap().payload("bank").unwrap().layout().version();
        let old = manager.static_model::<ChestV1>("bank").map(|it| it.gold);
        let new = manager.static_model::<Chest>("bank").map(|it| it.gold);
        manager.new_game(&mut world)?;
        assert_eq!(manager.static_model("bank"), Some(&Chest { gold: 0 }));
        Ok::<_, SaveError>((old, new, version, originals(&slots)))
    };
    assert_eq!(load(Fail, &|it| it.migration(to_pennies())).unwrap(), (None, Some(300), 2, 1));
    assert_eq!(load(ReinterpretByProperty, &|it| it).unwrap(), (None, Some(3), 2, 1));
    assert_eq!(load(KeepOldModel, &|it| it.model::<ChestV1>()).unwrap(), (Some(3), None, 1, 0));
    assert_eq!(load(Fail, &|it| it).unwrap_err().kind(), SaveErrorKind::Mismatch);
    assert!(load(KeepOldModel, &|it| it).unwrap_err().to_string().contains("no longer registered"));
}

#[test]
fn redirects_and_rules_come_from_the_settings() {
    let text = "[class_redirects]\n\"patch.Chest\" = \"patch.Box\"\n\
                [[migrations]]\nfrom = \"patch.Box\"\nfrom_version = 1\n\
                to = \"patch.Purse\"\nto_version = 1\nrename = { gold = \"coins\" }\n";
    let (slots, mut world) = (old_chests([3, 4]), World::new());
    let manager = |text: &str| {
        let startup = SettingsFile::parse(text, "pulse.toml").unwrap().into_parts().1;
        giving::<Purse>(&slots, Fail).startup_settings(startup).build()
    };
    let near = chest(&mut world, "near", 0);
    let report = manager(text).unwrap().load_slot(&mut world, "Slot").unwrap();
    assert_eq!(gold(&world, near), 3);
    assert_eq!(
        changes(&report),
        [
            "2x redirected from patch.Chest to patch.Box",
            "2x migrated from patch.Box v1 to patch.Purse v1"
        ]
    );

    let typo = manager(&text.replace("patch.Purse", "patch.Pures")).unwrap_err().to_string();
    assert!(typo.contains("pulse.toml:6") && typo.contains("`patch.Purse`"), "{typo}");
    let looped = build(&slots, Fail).redirect("a", "b").redirect("b", "a").build().unwrap_err();
    assert!(
        looped.kind() == SaveErrorKind::Setup && looped.to_string().contains("loop"),
        "{looped}"
    );
}

#[test]
fn a_managers_lock_covers_its_factories() {
    let (slots, folder) = (Slots::in_memory(), tempfile::tempdir().unwrap());
    let update = |it: ManagerBuilder<Hecs>| {
        it.build().unwrap().schema_lock().update(folder.path().join("lock"))
    };
    update(build(&slots, Fail)).unwrap();
    update(giving::<ChestV1>(&slots, Fail)).unwrap();
    let changed = || giving::<Purse>(&slots, Fail).model::<ChestV1>();
    let error = update(changed()).unwrap_err().to_string();
    assert!(
        error.contains("The factory Gold gave `patch.Chest`, and now gives `patch.Purse`"),
        "{error}"
    );

    let rule = || MigrationRule::new(("patch.Chest", 1), ("patch.Purse", 1));
    assert!(update(changed().migration(rule())).unwrap_err().to_string().contains("At `coins`"));
    update(changed().migration(rule().with_rename("gold", "coins"))).unwrap();
}
