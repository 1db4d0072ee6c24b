//! The tour: each chapter does something to a real game in a temporary folder, and checks the result.

mod old_saves;
mod page;
mod sights;

use std::fs;
use std::path::Path;

use pulse_demo::history::LEVEL;
use pulse_demo::view::View;
use pulse_demo::{Game, Result};
use pulse_hecs::prelude::*;

use self::page::{chapter, passed, say, table};

const SLOT: &str = "Slot1";

/// When the script has the inn's door half open and the lift halfway up.
const SAVE_AT: u64 = 138;

/// When it is back in the quarry.
const PLAY_UNTIL: u64 = 290;

pub(crate) fn give() -> Result {
    let temporary = tempfile::Builder::new().prefix("pulse-tour-").tempdir()?;
    let folder = temporary.path();
    page::title("A tour of Pulse");
    say("A small village is played, saved and loaded for real. Every figure is from this run.");

    let saved = play_save_and_quit(folder)?;
    let mut game = load(folder, &saved)?;
    play_on(&mut game, &saved)?;
    old_saves::load(folder)?;
    recover(folder, &mut game, &saved)?;

    temporary.close()?;
    page::title("Nothing was lost");
    say("The temporary folder is gone. To see what the village tells Pulse, start with \
         crates/pulse-demo/src/saving.rs.");
    Ok(())
}

fn new_game(folder: &Path) -> Result<Game> {
    Game::new(LEVEL, Slots::open(folder)?)
}

fn play_save_and_quit(folder: &Path) -> Result<View> {
    chapter(1, "Play");
    let mut game = new_game(folder)?;
    game.play(SAVE_AT)?;
    let view = game.view();
    say(&format!(
        "For {SAVE_AT} ticks a scripted player roams among {} villagers and chests: to the quarry, \
         where there is a relic to pocket, and on to the {}. The quarry streams out behind them. \
         They send the lift up and push the inn's door, and wait for neither.",
        LEVEL.objects, view.whereabouts
    ));

    chapter(2, "Save and quit");
    let report = game.save(SLOT)?;
    say(&format!(
        "The {} objects in the world, and the quarry as it was left, go into {SLOT}.pulse: {} bytes, \
         safely on the disk in {:.1?}. Then the world and its save manager are dropped.",
        view.objects.len(),
        report.file_size().unwrap_or_default(),
        report.total_time()
    ));
    Ok(view)
}

fn load(folder: &Path, saved: &View) -> Result<Game> {
    chapter(3, "Load");
    let mut game = new_game(folder)?;
    let fresh = game.view();
    let report = game.load(Load::slot(SLOT))?;
    let loaded = game.view();
    say(&format!(
        "A new game builds the level, and loads the slot in {:.1?}.",
        report.total_time()
    ));
    let rows = sights::village([&fresh, saved, &loaded]);
    table(["new game", "before quitting", "after loading"], &rows);
    require_same(&loaded, saved)?;
    passed(&format!("All {} objects are as they were, to the last digit.", loaded.objects.len()));
    Ok(game)
}

fn play_on(game: &mut Game, saved: &View) -> Result {
    chapter(4, "Play on");
    game.play(PLAY_UNTIL - SAVE_AT)?;
    let mut unbroken = Game::new(LEVEL, Slots::in_memory())?;
    unbroken.play(PLAY_UNTIL)?;
    let found = game.view();
    let expected = unbroken.view();
    say("The lift finishes its ride, and the player returns to the quarry, which was not in the \
         world during the save or the load. Beside it runs a game that never quit.");
    table(["never quit", "saved and loaded"], &sights::quarry([&expected, &found]));
    require_same(&found, &expected)?;
    passed("The two games are the same.");

    game.load(Load::slot(SLOT))?;
    require_same(&game.view(), saved)?;
    passed(&format!("A quickload takes the running game back to tick {SAVE_AT}, just as exactly."));
    Ok(())
}

fn recover(folder: &Path, game: &mut Game, saved: &View) -> Result {
    chapter(6, "Survive a damaged file");
    game.play(20)?;
    game.save(SLOT)?;
    let path = folder.join(format!("{SLOT}.pulse"));
    let mut bytes = fs::read(&path)?;
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(&path, bytes)?;
    say("The player saves again, which makes the first save the backup. Then one bit of the new \
         file is flipped. The demo asks for strict loads, so it refuses that and leaves the world alone:");

    let mut game = new_game(folder)?;
    let fresh = game.view();
    let refusal = game.load(Load::slot(SLOT)).err().ok_or("a damaged file was loaded")?;
    page::quote(&refusal.to_string());
    require_same(&game.view(), &fresh)?;

    say("By default, or with `or_recover`, a load takes the backup, and its report says so:");
    let report = game.load(Load::slot(SLOT).or_recover())?;
    let notice = report.problems().iter().find(|it| it.kind() == ProblemKind::Recovered);
    page::quote(notice.ok_or("the report does not tell of the recovery")?.message());
    require_same(&game.view(), saved)?;
    passed(&format!("The village is back at tick {SAVE_AT}, with the lift in mid-ride."));
    Ok(())
}

fn require_same(found: &View, expected: &View) -> Result {
    let json = |view: &View| -> Result<String> {
        let mut bytes = Vec::new();
        view.write_json(&mut bytes)?;
        Ok(String::from_utf8(bytes)?)
    };
    match json(found)?.lines().zip(json(expected)?.lines()).find(|(a, b)| a != b) {
        None => Ok(()),
        Some((found, expected)) => {
            let found = found.trim();
            let expected = expected.trim();
            Err(format!("the worlds differ\n  expected {expected}\n     found {found}").into())
        }
    }
}
