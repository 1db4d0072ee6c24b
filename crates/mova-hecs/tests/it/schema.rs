use std::fs;

use mova_hecs::MovaSavePlugin;
use pulse_hecs::{prelude::*, pulse_core::SchemaLock};

const LOCK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/schema.lock");

fn todays() -> SchemaLock {
    // The link-time set has the classes of the other tests.
    let builder = SaveManager::<Hecs>::builder().without_linked().plugin(MovaSavePlugin);
    builder.build().unwrap().schema_lock()
}

#[test]
fn the_schema_lock_of_movas_classes_holds() {
    todays().check(LOCK).unwrap();

    // A game's lock need not list Mova's new shapes, but this one has to.
    let folder = tempfile::tempdir().unwrap();
    let updated = folder.path().join("schema.lock");
    fs::copy(LOCK, &updated).unwrap();
    todays().update(&updated).unwrap();
    let [before, after] =
        [LOCK.as_ref(), updated.as_path()].map(|it| fs::read_to_string(it).unwrap());
    assert!(before.lines().eq(after.lines()), "run `cargo xtask schema --update`");
}

#[test]
fn a_lock_of_the_first_release_passes_although_mova_saves_more_now() {
    // A check writes to its file when the locks are being updated.
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("schema.lock");
    fs::write(&copy, include_bytes!("../golden/first-release.lock")).unwrap();
    todays().check(&copy).unwrap();
}
