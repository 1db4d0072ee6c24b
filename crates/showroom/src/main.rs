//! Pulse and Mova in a Bevy window. `cargo xtask showroom` runs it.
//!
//! Read `saving` and `level` first: they hold everything that a save needs.

mod buttons;
mod check;
mod hud;
mod kit;
mod level;
mod loot;
mod menu;
mod player;
mod props;
mod rewind;
mod room;
mod saving;
mod thumbnail;

use avian3d::prelude::*;
use bevy::{prelude::*, render::RenderPlugin};
use mova_bevy::prelude::*;

fn main() -> Result<AppExit> {
    let check = check::Check::from_arguments()?;
    let slots = match &check {
        Some(check) => check.slots()?,
        None => Slots::for_game("Pulse", "Showroom")?,
    };
    let window = Window { title: "Pulse showroom".into(), ..default() };
    let window = WindowPlugin { primary_window: Some(window), ..default() };
    let render = RenderPlugin { synchronous_pipeline_compilation: check.is_some(), ..default() };

    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(window).set(render))
        .add_plugins((PhysicsPlugins::default(), MovaPlugin::default(), saving::plugin(slots)))
        .add_plugins((room::plugin, level::plugin, player::plugin, loot::plugin, rewind::plugin))
        .add_plugins((buttons::plugin, hud::plugin, menu::plugin, thumbnail::plugin));
    if let Some(check) = check {
        app.add_plugins(check);
    }
    Ok(app.run())
}
