//! The saves that each release has written still load.

use std::fs;
use std::path::Path;

use colony::{World, end_run, open_saver};
use pulse_core::SchemaLock;
use tempfile::TempDir;

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden");

fn folder_with(file: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(Path::new(GOLDEN).join(file), folder.path().join(file)).unwrap();
    folder
}

fn schema_lock() -> SchemaLock {
    let folder = tempfile::tempdir().unwrap();
    open_saver(folder.path()).unwrap().schema_lock().sample(&world_with_each_event())
}

/// The lock cannot see into a trait object by its type, so it keeps a value that has one of each.
fn world_with_each_event() -> World {
    let mut world = World::new(7, 2);
    for _ in 0..200 {
        world.play_day();
        let census = world.census().concat();
        if census.contains("It rains") && census.contains("A fever") {
            return world;
        }
    }
    panic!("no day has had each kind of event");
}

#[test]
fn all_that_has_shipped_has_a_way_to_today() {
    schema_lock().check(concat!(env!("CARGO_MANIFEST_DIR"), "/schema.lock")).unwrap();
}

#[test]
fn every_archived_save_loads() {
    schema_lock().check_saves(GOLDEN).unwrap();
}

/// Each release has played the same seed for 90 days, and no patch has changed the rules.
#[test]
fn the_save_of_each_release_plays_on_as_a_game_of_today() {
    for file in ["release-1.sav", "release-2.pulse", "release-3.pulse"] {
        let folder = folder_with(file);
        let mut loaded = open_saver(folder.path()).unwrap().load_latest().unwrap().unwrap();
        let mut fresh = World::new(7, 64);
        for _ in 0..90 {
            fresh.play_day();
        }
        for _ in 0..50 {
            assert_eq!(loaded.census(), fresh.census(), "{file}");
            loaded.play_day();
            fresh.play_day();
        }
    }
}

#[test]
fn an_imported_colony_has_one_life_too_though_its_old_file_stays() {
    let folder = folder_with("release-1.sav");
    let mut saver = open_saver(folder.path()).unwrap();
    let world = saver.load_latest().unwrap().unwrap();
    saver.save_slot("Colony", &world).unwrap();
    saver.autosave(world);
    end_run(&mut saver).unwrap();
    drop(saver);

    assert!(open_saver(folder.path()).unwrap().load_latest().unwrap().is_none());
    assert!(folder.path().join("release-1.sav").exists());
}
