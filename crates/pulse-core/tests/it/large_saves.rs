//! Very large saves, honest or not, in a game that has a cap on its memory.

use std::path::Path;

use hecs::World;
use pulse_core::format::Encoded;
use pulse_core::store::StoreErrorKind;
use pulse_core::{Limits, ManagerBuilder, MigrationFallback};
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

const OVER_LIMIT: SaveErrorKind = SaveErrorKind::Store(StoreErrorKind::OverLimit);

#[derive(Clone, Serialize, Deserialize, SaveData)]
#[save(class = "large.Diary")]
struct Diary(Vec<String>);

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "large.Map")]
struct OldMap {
    tiles: Vec<u8>,
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "large.Map", version = 2)]
struct Map {
    tiles: Vec<u8>,
}

/// Writes a save in which the one list of `sample` has `len` items, each of which is a zero byte.
fn write_zeros<T: SaveData>(slots: &Slots, sample: &T, len: usize) {
    let mut bytes = postcard::to_allocvec(&len).unwrap();
    bytes.resize(bytes.len() + len, 0);
    let sample = Encoded::new(sample, slots.limits()).unwrap();
    let mut game = SaveGame::new();
    game.insert_encoded(T::CLASS, sample.payload().with_content(&bytes, &[]));
    slots.write("A", &game).unwrap();
}

fn slots(folder: &Path) -> Slots {
    Slots::open(folder).unwrap()
}

fn old_map(len: usize) -> impl FnOnce(&Path) {
    move |folder| write_zeros(&slots(folder), &OldMap { tiles: vec![0] }, len)
}

fn load_migrated(
    slots: Slots,
    edit: fn(&mut Value) -> Result<(), Box<dyn std::error::Error>>,
) -> Result<Option<Map>, SaveError> {
    let migration = Migration::over_value(("large.Map", 1), ("large.Map", 2), move |map| {
        edit(map.get_mut("tiles").ok_or("a map has no tiles")?)
    });
    Saver::builder(slots).without_linked().migration(migration).build_saver()?.load_slot("A")
}

#[test]
fn a_small_file_of_150_million_empty_texts_is_over_a_limit() {
    let prepare = |folder: &Path| write_zeros(&slots(folder), &Diary(vec!["".into()]), 150_000_000);
    capped::run(4096, prepare, |folder| {
        let saver = Saver::<Diary>::builder(slots(folder)).without_linked().build_saver();
        let error = saver.unwrap().load_latest().err().unwrap();
        assert_eq!(error.kind(), OVER_LIMIT);
        assert!(error.to_string().contains("`Limits::with_max_memory`"), "{error}");
        assert!(folder.join("A.pulse").exists());
    });
}

#[test]
fn an_honest_save_of_100_mb_of_tiles_loads() {
    capped::run(512, old_map(100_000_000), |folder| {
        let saver = Saver::<OldMap>::builder(slots(folder)).without_linked().build_saver();
        assert_eq!(saver.unwrap().load_slot("A").unwrap().unwrap().tiles.len(), 100_000_000);
    });
}

#[test]
fn a_migration_over_value_edits_16_million_tiles_in_16_bytes_for_each() {
    capped::run(256, old_map(16_000_000), |folder| {
        let map = load_migrated(slots(folder), |tiles| {
            let Value::List(tiles) = tiles else { return Err("the tiles are no list".into()) };
            tiles.edit_each(|tile| {
                *tile = Value::Int(7);
                Ok(())
            })
        });
        assert!(map.unwrap().unwrap().tiles == vec![7; 16_000_000]);
    });
}

#[test]
fn a_migration_that_unpacks_too_much_fails_the_load_and_loses_no_tile() {
    let rebuild = |tiles: &mut Value| {
        let Value::List(old) = tiles else { return Err("the tiles are no list".into()) };
        *tiles = Value::List(old.iter().cloned().collect());
        Ok(())
    };
    let slots = Slots::in_memory();
    write_zeros(&slots, &OldMap { tiles: vec![0] }, 100_000);
    let tight = slots.clone().with_limits(Limits::default().with_max_memory(1 << 20));
    assert_eq!(load_migrated(tight, rebuild).err().unwrap().kind(), OVER_LIMIT);
    assert_eq!(load_migrated(slots, rebuild).unwrap().unwrap().tiles.len(), 100_000);
}

#[test]
fn the_fallback_and_the_search_for_hidden_classes_leave_tiles_packed() {
    #[derive(Serialize, Deserialize, SaveData)]
    #[save(class = "large.Level")]
    struct Before {
        layers: Vec<(Vec<(u8, bool)>, Weather)>,
        gone: u8,
    }
    #[derive(Serialize, Deserialize, SaveData)]
    #[save(class = "large.Level", version = 2)]
    struct After {
        layers: Vec<(Vec<(u8, bool)>, Weather)>,
    }
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Weather {
        Rain(u8),
    }

    // As trees, these tiles would take ten times the limit.
    let slots = Slots::in_memory().with_limits(Limits::default().with_max_memory(1 << 20));
    let before = Before { layers: vec![(vec![(3, true); 100_000], Weather::Rain(1))], gone: 0 };
    Saver::builder(slots.clone()).build_saver().unwrap().save_slot("A", &before).unwrap();
    let mut settings = Settings::default();
    settings.set_migration_fallback(MigrationFallback::ReinterpretByProperty);
    let mut saver = Saver::<After>::builder(slots).settings(settings).build_saver().unwrap();
    assert!(saver.load_slot("A").unwrap().unwrap().layers[0].0 == before.layers[0].0);
}

fn shepherd(slots: Slots) -> ManagerBuilder<Hecs> {
    let builder = SaveManager::builder().without_linked().slots(slots).part::<Diary>();
    builder.spawner("sheep", |world: &mut World, saveable| Ok(world.spawn((saveable,))))
}

fn flock(count: u128, diary: &Diary) -> World {
    let mut world = World::new();
    for number in 1..=count {
        world.spawn((Saveable::spawned(SaveId::from_u128(number << 64), "sheep"), diary.clone()));
    }
    world
}

#[test]
fn an_honest_world_of_a_million_objects_loads() {
    let prepare = |folder: &Path| {
        let mut world = flock(1_000_000, &Diary(vec!["Baa".into()]));
        shepherd(slots(folder)).build().unwrap().save_slot(&mut world, "A").unwrap();
    };
    capped::run(1024, prepare, |folder| {
        let mut world = World::new();
        shepherd(slots(folder)).build().unwrap().load_slot(&mut world, "A").unwrap();
        let diaries = world.query_mut::<&Diary>().into_iter();
        assert_eq!(diaries.filter(|diary| diary.0 == ["Baa"]).count(), 1_000_000);
    });
}

#[test]
fn records_that_each_fit_the_limit_are_refused_if_together_they_do_not() {
    let slots = Slots::in_memory();
    let mut world = flock(100, &Diary(vec![String::new(); 1000]));
    shepherd(slots.clone()).build().unwrap().save_slot(&mut world, "A").unwrap();

    let tight = slots.with_limits(Limits::default().with_max_memory(1 << 20));
    let mut world = World::new();
    let error = shepherd(tight).build().unwrap().load_slot(&mut world, "A").unwrap_err();
    assert_eq!((error.kind(), world.len()), (OVER_LIMIT, 0));
}
