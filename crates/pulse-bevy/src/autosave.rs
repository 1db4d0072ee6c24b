//! Saving at intervals, and when the game is closed.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_time::Time;
use pulse_core::{Host, Metadata, Save, SaveErrorKind, Status, Ticket, page};

use crate::{
    Bevy, SaveFailed, Saves, resource,
    standby::Standby,
    states::{Phase, Play, Transition},
};

/// While this resource exists, the game is saved into a ring of slots: at intervals, on quit, or both.
///
/// It saves only during [play](crate::PulsePlugin::playing_in). It counts the app's `Time`, so a pause
/// stops it, and it starts again after a load. A save that is due waits until the manager is idle and
/// saving is not blocked.
///
/// ```
/// # use {bevy_app::prelude::*, pulse_bevy::prelude::*, std::time::Duration};
/// App::new().insert_resource(Autosave::every(Duration::from_secs(300)).and_on_quit());
/// ```
#[derive(Resource, Clone, Debug)]
pub struct Autosave {
    interval: Duration,
    elapsed: Duration,
    ring: Ring,
    metadata: Metadata,
    saves_on_quit: bool,
    standby: Option<Duration>,
    /// That of the last autosave.
    ticket: Option<Ticket>,
}

#[derive(Clone, Debug)]
pub(crate) struct Ring {
    pub(crate) prefix: String,
    pub(crate) keep: usize,
}

impl Autosave {
    /// Keeps the last three saves, in slots whose names start with `Autosave`.
    pub fn every(interval: Duration) -> Self {
        Self {
            interval,
            elapsed: Duration::ZERO,
            ring: Ring { prefix: "Autosave".to_owned(), keep: 3 },
            metadata: Metadata::default(),
            saves_on_quit: false,
            standby: None,
            ticket: None,
        }
    }

    /// Saves into the same ring, but only when the game is closed or [`make_due`](Self::make_due) says so.
    pub fn on_quit() -> Self {
        Self::every(Duration::MAX).and_on_quit()
    }

    /// Also saves when the game is closed during play, or in a browser when its tab is hidden. There
    /// and on macOS a game can end with no `AppExit`, so this includes a
    /// [standby](Self::with_standby) of one second.
    #[must_use]
    pub fn and_on_quit(self) -> Self {
        let can_end_unannounced = cfg!(target_os = "macos") || page::IS_BROWSER;
        let standby = self.standby.or(can_end_unannounced.then_some(Duration::from_secs(1)));
        Self { saves_on_quit: true, standby, ..self }
    }

    /// Saves to memory at this interval of real time, and writes the last such save if the app is
    /// dropped during play with no `AppExit`, or its tab is hidden.
    #[must_use]
    pub fn with_standby(self, interval: Duration) -> Self {
        Self { standby: Some(interval), ..self }
    }

    /// Keeps the last `keep` saves, in slots whose names start with `prefix`.
    #[must_use]
    pub fn with_ring(self, prefix: &str, keep: usize) -> Self {
        Self { ring: Ring { prefix: prefix.to_owned(), keep }, ..self }
    }

    /// What a menu will show of the next autosave.
    pub fn metadata_mut(&mut self) -> &mut Metadata {
        &mut self.metadata
    }

    /// The time until the next one is due.
    pub fn remaining(&self) -> Duration {
        self.interval.saturating_sub(self.elapsed)
    }

    /// Makes the next one due at once, as at a checkpoint.
    pub fn make_due(&mut self) {
        self.elapsed = self.interval;
    }

    pub(crate) fn restart(&mut self) {
        self.elapsed = Duration::ZERO;
    }

    pub(crate) fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    pub(crate) fn ring(&self) -> &Ring {
        &self.ring
    }

    fn request(&self) -> Save {
        Save::autosave(&self.ring.prefix, self.ring.keep).with_metadata(self.metadata.clone())
    }
}

/// Whether the app has registered anything that is saved on an entity.
#[derive(Resource)]
pub(crate) struct SavesEntities;

/// Whether there is a game to save. If the app has not said which states are play, the sign of that
/// is a saveable entity, or in a game of resources alone one that has changed.
pub(crate) fn has_a_game(world: &World) -> bool {
    let play = world.resource::<Play>();
    if play.states.are_declared() {
        return play.phase == Phase::Playing;
    }
    Bevy::saveable_count(world) != Some(0)
        || !world.contains_resource::<SavesEntities>() && resource::has_any_changed(world)
}

pub(crate) fn count_down(
    In(has_a_game): In<bool>,
    autosave: Option<ResMut<Autosave>>,
    saves: Option<ResMut<Saves>>,
    mut standby: ResMut<Standby>,
    time: Option<Res<Time>>,
) {
    if !has_a_game {
        return;
    }
    let Some(mut autosave) = autosave else { return };
    let Some(mut saves) = saves else { return };
    let delta = time.map_or(Duration::ZERO, |time| time.delta());
    autosave.elapsed = autosave.elapsed.saturating_add(delta);
    // It does not wait for checkpoints. A game that can turn time back is making one nearly all the
    // time, and would never be autosaved.
    if !matches!(saves.status(), Status::Idle | Status::Checkpointing) || saves.can_save().is_err()
    {
        return;
    }
    if autosave.remaining().is_zero() {
        autosave.ticket = Some(saves.start(autosave.request().gradually()));
        autosave.restart();
    } else if let Some(interval) = autosave.standby {
        standby.renew(&mut saves, &autosave, interval);
    }
}

/// Runs on `AppExit`. On a loading screen between two levels, it saves the game as that came up.
pub(crate) fn save_on_quit(world: &mut World) {
    let autosave = world.get_resource::<Autosave>().filter(|autosave| autosave.saves_on_quit);
    let Some(request) = autosave.map(Autosave::request) else { return };
    let is_held = world.resource::<Play>().is_held;
    // This may be a pause that was not named as play, or a game over, which must not become Continue.
    let is_left_standing = world.resource::<Transition>().is_game_left_standing()
        && Bevy::saveable_count(world) != Some(0);
    let has_a_game = has_a_game(world) || is_left_standing;
    let Some(mut saves) = world.get_resource_mut::<Saves>() else { return };
    // What a load is about to bring is on the disk already, and a new game has nothing to keep.
    // A save that is blocked, as it is outside play, is asked for all the same, so that the game
    // hears of its refusal.
    if saves.status() != Status::Loading && (is_held || has_a_game) {
        saves.start(request);
    }
}

/// Saving may be blocked in the frames before an autosave has its tick. It is then still due.
pub(crate) fn try_again(failed: On<SaveFailed>, autosave: Option<ResMut<Autosave>>) {
    let was_blocked = failed.error().kind() == SaveErrorKind::SavingBlocked;
    if let Some(mut autosave) = autosave.filter(|it| was_blocked && it.ticket == failed.ticket()) {
        autosave.make_due();
    }
}
