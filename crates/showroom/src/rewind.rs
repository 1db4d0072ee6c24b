//! Turning time back while a key is held.

use std::time::Duration;

use bevy::{
    input::common_conditions::input_pressed, prelude::*, time::common_conditions::on_timer,
};
use pulse_bevy::prelude::*;

const KEY: KeyCode = KeyCode::KeyR;
const INTERVAL: Duration = Duration::from_millis(100);

pub fn plugin(app: &mut App) {
    // Half a minute of play.
    app.configure_saves(|builder| builder.keep_checkpoints(300));

    let checkpoint = SaveRequest::new(Save::checkpoint()).system();
    let is_playing = can_save.and_then(not(is_loading)).and_then(not(input_pressed(KEY)));
    app.add_systems(Update, checkpoint.run_if(is_playing.and_then(on_timer(INTERVAL))))
        .add_systems(Update, step_back.run_if(input_pressed(KEY)));
}

/// At the oldest checkpoint it goes to that again, so the game stands still there.
fn step_back(mut saves: ResMut<Saves>) {
    let ring = saves.checkpoints();
    let steps = ring.behind().min(1);
    if ring.current().is_some() && saves.status() == Status::Idle {
        saves.start(Load::back(steps));
    }
}
