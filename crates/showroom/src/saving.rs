//! All that the game does to save and load.

use bevy::{
    input::common_conditions::input_just_pressed, prelude::*,
    render::view::screenshot::ScreenshotCaptured,
};
use mova_bevy::prelude::*;
use pulse_bevy::prelude::*;

use crate::{
    hud::News,
    kit::Kit,
    loot::{self, Chest, Purse},
    thumbnail::{self, Film},
};

pub const QUICKSAVE: &str = "Quicksave";

pub fn plugin(slots: Slots) -> impl Plugin {
    move |app: &mut App| {
        // Every `Saveable`'s transform, and through Mova every door and velocity, needs no code.
        app.add_plugins((PulsePlugin::new(slots.clone()), MovaSavePlugin))
            .save_component::<Chest>()
            .save_resource::<Purse>()
            // With this, a load can put back a coin that has been collected.
            .add_spawner("coin", |kit: Res<Kit>| loot::coin(&kit));

        app.add_systems(Update, quicksave.run_if(input_just_pressed(KeyCode::F5)))
            .add_systems(Update, quickload.run_if(input_just_pressed(KeyCode::F9)))
            .add_observer(announce_save)
            .add_observer(announce_load)
            .add_observer(announce_failed_save)
            .add_observer(announce_failed_load);
    }
}

/// Saves with a thumbnail and a label, once the picture has come back from the graphics card.
pub fn save(commands: &mut Commands, film: &Film, slot: &'static str) {
    commands.spawn(film.shoot()).observe(
        move |picture: On<ScreenshotCaptured>, purse: Res<Purse>, mut commands: Commands| {
            let mut metadata = Metadata::default();
            metadata.label = Some(format!("{} gold", purse.gold));
            // A picture that fails is no reason to lose the save.
            metadata.thumbnail = thumbnail::encode(&picture.image).ok();
            commands.trigger(SaveRequest::new(Save::slot(slot).with_metadata(metadata)));
        },
    );
}

/// Loads a slot, or its backup if the slot is damaged.
pub fn load(commands: &mut Commands, slot: &str) {
    commands.trigger(SaveRequest::new(Load::slot(slot)));
}

fn quicksave(mut commands: Commands, film: Res<Film>) {
    save(&mut commands, &film, QUICKSAVE);
}

fn quickload(mut commands: Commands) {
    load(&mut commands, QUICKSAVE);
}

fn announce_save(saved: On<Saved>, mut commands: Commands) {
    commands.trigger(News(format!("Saved {}", saved.report().slot().unwrap_or_default())));
}

fn announce_load(loaded: On<Loaded>, mut commands: Commands) {
    let report = loaded.report();
    let recovered = report.problems().iter().any(|it| it.kind() == ProblemKind::Recovered);
    let how = if recovered { " from its backup, as it was damaged" } else { "" };
    commands.trigger(News(format!("Loaded {}{how}", report.slot().unwrap_or_default())));
}

fn announce_failed_save(failed: On<SaveFailed>, mut commands: Commands) {
    commands.trigger(News(format!("Not saved: {}", failed.error())));
}

fn announce_failed_load(failed: On<LoadFailed>, mut commands: Commands) {
    commands.trigger(News(match failed.error().kind() {
        SaveErrorKind::NoSave => "There is no save in that slot yet".into(),
        _ => format!("Not loaded: {}", failed.error()),
    }));
}
