//! What is saved and when, and what the player is told of it.

use std::time::Duration;

use bevy::prelude::*;
use mova_bevy::prelude::*;
use pulse_bevy::prelude::*;

use crate::menu::News;
use crate::yard::{self, Purse, Summary};

pub fn plugin(slots: Slots) -> impl Plugin {
    move |app: &mut App| {
        app.add_plugins((PulsePlugin::new(slots.clone()), MovaSavePlugin))
            // In a browser, to quit is to hide or close the tab.
            .insert_resource(Autosave::every(Duration::from_secs(300)).and_on_quit())
            .save_resource::<Purse>()
            .add_spawner("coin", yard::coin)
            .add_systems(Startup, SaveRequest::new(Load::latest()).system())
            .add_systems(PostUpdate, label_autosave.before(SaveSystems::Autosave))
            .add_systems(Last, label_autosave.before(SaveSystems::Finish))
            // After the first load, the gate has its state only once it has begun play.
            .add_systems(
                PostUpdate,
                announce_load.after(MovaSystems::Begin).before(MovaSystems::Tick),
            )
            .add_observer(announce_save)
            .add_observer(announce_failed_save)
            .add_observer(announce_failed_load);
    }
}

/// A save that a menu shows with this text.
pub fn labelled(slot: &str, label: String) -> SaveRequest {
    let mut metadata = Metadata::default();
    metadata.label = Some(label);
    SaveRequest::new(Save::slot(slot).with_metadata(metadata))
}

fn label_autosave(mut autosave: ResMut<Autosave>, summary: Summary) {
    autosave.metadata_mut().label = Some(summary.text());
}

fn announce_save(saved: On<Saved>, mut commands: Commands) {
    let Some(metadata) = saved.game().map(SaveGame::metadata) else { return };
    let slot = saved.report().slot().unwrap_or_default();
    let seconds = metadata.play_time.unwrap_or_default().as_secs_f32();
    let mut news =
        format!("Saved {slot} at {seconds:.2} s: {}", metadata.label.as_deref().unwrap_or(""));
    if !saved.conflicts().is_empty() {
        news.push_str(". This game has also been played in another tab, and both are kept");
    }
    commands.trigger(News(news));
}

fn announce_load(mut loads: MessageReader<Loaded>, summary: Summary, mut commands: Commands) {
    for loaded in loads.read() {
        let slot = loaded.report().slot().unwrap_or_default();
        let time = loaded.game().and_then(|game| game.metadata().play_time);
        let seconds = time.unwrap_or_default().as_secs_f32();
        commands.trigger(News(format!("Loaded {slot} at {seconds:.2} s: {}", summary.text())));
    }
}

fn announce_failed_save(failed: On<SaveFailed>, mut commands: Commands) {
    commands.trigger(News(format!("Not saved: {}", failed.error())));
}

fn announce_failed_load(failed: On<LoadFailed>, mut commands: Commands) {
    commands.trigger(News(match failed.error().kind() {
        SaveErrorKind::NoSave => "There is no save yet".into(),
        _ => format!("Not loaded: {}", failed.error()),
    }));
}
