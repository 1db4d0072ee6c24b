use std::{fs, path::Path, thread, time::Duration};

use bevy_asset::{AssetPlugin, AssetServer, Assets, Handle, LoadState};
use mova_bevy::prelude::*;

use crate::game::{DOOR, Game, REST};

fn loading(folder: &Path, file: &[u8]) -> (Game, Handle<DefinitionAsset>) {
    fs::write(folder.join("door.mova.ron"), file).unwrap();
    let assets = AssetPlugin { file_path: folder.display().to_string(), ..Default::default() };
    let mut game = Game::with(assets, MovaPlugin::default(), |_| {});
    let handle = game.world().resource::<AssetServer>().load("door.mova.ron");
    (game, handle)
}

fn finish_loading(game: &mut Game, handle: &Handle<DefinitionAsset>) -> Result<(), String> {
    loop {
        game.run(1);
        match game.world().resource::<AssetServer>().load_state(handle) {
            LoadState::Loaded => return Ok(()),
            LoadState::Failed(error) => return Err(error.to_string()),
            _ => thread::sleep(Duration::from_millis(1)),
        }
    }
}

#[test]
fn a_door_whose_file_loads_after_the_save_gets_its_state() {
    let (mut before, slots) = (Game::new(), Slots::in_memory());
    let old = before.door();
    before.press(old);
    before.run(50);
    before.save(&slots);

    let folder = tempfile::tempdir().unwrap();
    let from_notepad = format!("\u{feff}{}", DOOR.replace('\n', "\r\n"));
    let (mut after, handle) = loading(folder.path(), from_notepad.as_bytes());
    let new = after.door_from(handle.clone());
    after.load(&slots);
    assert!(after.has::<AwaitingPlay>(new.actor));
    finish_loading(&mut after, &handle).unwrap();
    assert_eq!(after.transform(new.target), before.transform(old.target));
}

#[test]
fn a_mistake_in_a_file_fails_its_load_with_the_place_and_the_cause() {
    let misspelt = DOOR.replace("state: \"Open\"", "state: \"Opne\"").into_bytes();
    let latin1 = b"(\n// caf\xe9\n)".to_vec();
    for (file, causes) in [(misspelt, ["line 4", "`Open`"]), (latin1, ["line 2", "as UTF-8"])] {
        let folder = tempfile::tempdir().unwrap();
        let (mut game, handle) = loading(folder.path(), &file);
        let error = finish_loading(&mut game, &handle).unwrap_err();
        assert!(error.contains("door.mova.ron"), "{error}");
        assert!(causes.iter().all(|cause| error.contains(cause)), "{error}");
    }
}

#[test]
fn a_changed_definition_takes_effect_and_keeps_the_state() {
    let mut game = Game::new();
    let handle = game.define(Definition::from_ron(DOOR).unwrap());
    let door = game.door_from(handle.clone());
    game.press(door);
    game.run(50);

    let edited = Definition::from_ron(&DOOR.replace("slam", "click")).unwrap();
    game.world().resource_mut::<Assets<DefinitionAsset>>().insert(&handle, edited.into()).unwrap();
    game.run(2);
    game.press(door);
    assert_eq!(game.run(50), ["creak", "click"]);
    assert_eq!(game.transform(door.target), REST);
}
