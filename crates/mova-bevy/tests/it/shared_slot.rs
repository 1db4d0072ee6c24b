//! The two calls and a manager on one slot, and an app that lacks `MovaSavePlugin`.

use bevy_asset::AssetPlugin;
use mova_bevy::prelude::*;
use pulse_bevy::prelude::*;

use crate::game::Game;
use crate::pulse::game;

fn without_the_plugin(slots: &Slots) -> Game {
    Game::with(AssetPlugin::default(), MovaPlugin::default(), |app| {
        app.add_plugins(PulsePlugin::new(slots.clone()));
    })
}

#[test]
fn the_first_save_says_what_to_add_if_nothing_saves_the_interactives() {
    let slots = Slots::in_memory();
    for (mut game, is_told) in [(without_the_plugin(&slots), true), (game(&slots), false)] {
        game.door();
        game.run(1);
        let report = game.at_once(SaveManager::save_slot);
        assert_eq!(report.to_string().contains("add `MovaSavePlugin`"), is_told, "{report}");
    }
}

#[test]
fn a_manager_without_the_plugin_keeps_what_the_two_calls_have_saved() {
    let slots = Slots::in_memory();
    let mut before = without_the_plugin(&slots);
    let old = before.door();
    before.press(old);
    before.run(20);
    save_interactive_game(&mut before.world().mova(), &slots, "Slot1").unwrap();
    assert_eq!(before.at_once(SaveManager::save_slot).problems(), []);

    let mut after = Game::new();
    let new = after.door();
    after.run(1);
    load_interactive_game(&mut after.world().mova(), &slots, "Slot1").unwrap().unwrap();
    assert_eq!(after.transform(new.target), before.transform(old.target));
}

#[test]
fn a_manager_loads_a_later_save_by_the_two_calls() {
    let slots = Slots::in_memory();
    let mut before = game(&slots);
    let (_, old) = before.cellar();
    before.run(1);
    before.at_once(SaveManager::save_slot);
    before.press(old);
    before.run(50);
    save_interactive_game(&mut before.world().mova(), &slots, "Slot1").unwrap();

    let mut after = game(&slots);
    after.at_once(SaveManager::load_slot);
    let (_, new) = after.cellar();
    after.run(1);
    assert_eq!(after.interactives().state(new.actor, "Frame/Leaf"), Some("Open"));
}
