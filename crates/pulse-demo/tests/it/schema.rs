//! The test that tells a game, before it ships, that a change has broken old saves.

use std::path::Path;

use pulse_demo::Game;
use pulse_demo::history::LEVEL;
use pulse_hecs::prelude::*;

/// After a change to a saved type, `cargo xtask schema --update` adds its new shape to the lock.
#[test]
fn all_in_the_schema_lock_and_in_the_archived_saves_still_loads() -> pulse_demo::Result {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let game = Game::new(LEVEL, Slots::in_memory())?;
    let lock = game.manager().schema_lock().names(game.placed_names());
    assert_eq!(lock.check(here.join("schema.lock"))?.gaps(), [""; 0]);
    assert_eq!(lock.check_saves(here.join("history"))?.gaps(), [""; 0]);
    Ok(())
}
