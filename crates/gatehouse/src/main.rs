//! A small game whose one source saves on the desktop and in the browser. `cargo xtask web` serves it.
//!
//! Read `saving` and `menu` first: they hold everything that a save needs.

mod menu;
mod saving;
mod yard;

use std::time::Duration;

use bevy::app::ScheduleRunnerPlugin;
use bevy::prelude::*;
use bevy::render::{RenderPlugin, settings::WgpuSettings};
use bevy::winit::WinitPlugin;
use mova_bevy::prelude::*;
use pulse_bevy::prelude::*;

fn main() -> Result<AppExit> {
    let slots = Slots::for_game("Pulse", "Gatehouse")?;
    let mut app = App::new();
    if std::env::args().any(|argument| argument == "--unattended") {
        app.add_plugins(unattended);
    } else {
        let window =
            Window { title: "Gatehouse".into(), resolution: (960, 540).into(), ..default() };
        app.add_plugins(
            DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }),
        );
    }
    app.add_plugins((MovaPlugin::default(), saving::plugin(slots), yard::plugin, menu::plugin));
    Ok(app.run())
}

/// Plays on from the last save for a second, with no window, and quits.
fn unattended(app: &mut App) {
    let no_graphics = WgpuSettings { backends: None, ..default() };
    let render = RenderPlugin { render_creation: no_graphics.into(), ..default() };
    let quit = |time: Res<Time>, mut commands: Commands| {
        if time.elapsed() > Duration::from_secs(1) {
            commands.write_message(AppExit::Success);
        }
    };
    app.add_plugins(DefaultPlugins.set(render).disable::<WinitPlugin>())
        .add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_millis(16)))
        .add_systems(Update, quit.run_if(in_play));
}
