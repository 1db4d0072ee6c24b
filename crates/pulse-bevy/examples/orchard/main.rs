//! A small game for the terminal, with a title screen, a loading screen, two levels, a pause, "save
//! and quit" and a game over. `game.rs` has all of it but the text.
//!
//! `cargo run -p pulse-bevy --example orchard`

mod game;

use std::time::Duration;

use game::{Apple, Basket, Button, Farmer, Level, Pause, Sapling, Screen};
use pulse_bevy::prelude::*;
use {
    bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_state::prelude::*, bevy_transform::prelude::*,
};

const TITLE: &[(&str, Button)] = &[("continue", Button::Continue), ("new", Button::NewGame)];
const PAUSE: &[(&str, Button)] = &[("resume", Button::Pause), ("quit", Button::SaveAndQuit)];
const PLAY: &[(&str, Button)] = &[
    ("walk", Button::Walk),
    ("pick", Button::Pick),
    ("plant", Button::Plant),
    ("stumble", Button::Stumble),
    ("travel", Button::Travel),
    ("pause", Button::Pause),
    ("save", Button::QuickSave),
    ("load", Button::QuickLoad),
];

fn main() -> Result {
    let mut app = App::new();
    app.add_plugins((bevy_time::TimePlugin, bevy_state::app::StatesPlugin))
        .add_observer(|failed: On<LoadFailed>| println!("{}", failed.error()))
        .add_observer(|failed: On<SaveFailed>| println!("{}", failed.error()))
        .add_systems(OnEnter(Screen::Loading), || println!("Loading..."));
    game::add_to(&mut app, Slots::for_game("Pulse", "Orchard")?);

    let mut lines = std::io::stdin().lines();
    loop {
        run_until_calm(&mut app);
        let buttons = show(app.world_mut())?;
        let names = Vec::from_iter(buttons.iter().map(|(name, _)| *name));
        println!("Type one of: {}, close", names.join(", "));
        let line = lines.next().transpose()?.unwrap_or_else(|| "close".to_owned());
        if line.trim() == "close" {
            app.world_mut().write_message(Button::Close);
            app.update();
            return Ok(());
        }
        let pressed = buttons.iter().filter(|(name, _)| *name == line.trim());
        app.world_mut().write_message_batch(pressed.map(|(_, button)| *button));
    }
}

/// A terminal has no frames of its own, so some are played after each line.
fn run_until_calm(app: &mut App) {
    let mut calm_frames = 0;
    while calm_frames < 3 {
        app.update();
        std::thread::sleep(Duration::from_millis(5));
        let is_busy = app.world().resource::<SaveProgress>().status() != Status::Idle
            || *app.world().resource::<State<Screen>>() == Screen::Loading;
        calm_frames = if is_busy { 0 } else { calm_frames + 1 };
    }
}

/// Prints the screen, and gives its buttons.
fn show(world: &mut World) -> Result<&'static [(&'static str, Button)]> {
    let Some(pause) = world.get_resource::<State<Pause>>().map(|pause| **pause) else {
        let is_over = *world.resource::<State<Screen>>() == Screen::GameOver;
        println!("\n{}", if is_over { "Game over" } else { "The Orchard" });
        return Ok(TITLE);
    };
    let apples = world.query::<&Apple>().iter(world).count();
    let saplings = world.query::<&Sapling>().iter(world).count();
    let (farmer, transform) = world.query::<(&Farmer, &Transform)>().single(world)?;
    println!(
        "\n{:?}: {apples} apples, {saplings} saplings. Farmer: {} steps, {} hearts, {} apples.",
        **world.resource::<State<Level>>(),
        transform.translation.x,
        farmer.hearts,
        world.resource::<Basket>().0,
    );
    Ok(if pause == Pause::On { PAUSE } else { PLAY })
}
