//! Playing interactives from ordinary systems.

use std::time::Duration;

use bevy_ecs::prelude::*;
use mova_interact::{Mova, PlayError};

use crate::{AwaitingPlay, BevyStage, Interactive, interactive::try_to_begin, stage::run_command};

/// The calls of [`Mova`] as commands on the entity that has the [`Interactive`](crate::Interactive).
///
/// One that fails, as for a misspelt group, changes nothing. It goes to the app's error handler
/// with `Severity::Error`, which by default logs it.
///
/// ```
/// # use {bevy_ecs::prelude::*, mova_bevy::prelude::*};
/// fn sound_the_alarm(mut commands: Commands, doors: Query<Entity, With<Interactive>>) {
///     for door in &doors {
///         commands.entity(door).play_group("Close");
///     }
/// }
/// # World::new().run_system_cached(sound_the_alarm).unwrap();
/// ```
pub trait InteractiveCommandsExt: crate::sealed::Sealed {
    /// Plays the next group of the first cycle.
    fn press(&mut self) -> &mut Self;

    /// Plays the next group of the cycle of this name.
    fn press_cycle(&mut self, cycle: impl Into<String>) -> &mut Self;

    /// Locks or unlocks it. A lock refuses presses, and nothing else.
    fn set_locked(&mut self, locked: bool) -> &mut Self;

    /// Has it play a group as a link would: see [`Mova::signal`]. It need not have begun play.
    fn signal(&mut self, group: impl Into<String>, delay: Duration) -> &mut Self;

    /// Turns a running group round.
    fn reverse_group(&mut self, group: impl Into<String>) -> &mut Self;

    /// Sets how fast it plays a group, now and from now on: a factor from 0 to 1,000.
    fn set_speed(&mut self, group: impl Into<String>, factor: f64) -> &mut Self;

    /// Starts a group from where its targets are now. No cycle moves.
    fn play_group(&mut self, group: impl Into<String>) -> &mut Self;

    /// Ends a group where it is, and lets go of what it carries.
    fn stop_group(&mut self, group: impl Into<String>) -> &mut Self;

    /// Freezes a group. It keeps its targets and what it carries.
    fn pause_group(&mut self, group: impl Into<String>) -> &mut Self;

    /// Lets a paused group go on.
    fn resume_group(&mut self, group: impl Into<String>) -> &mut Self;

    /// Jumps a running group to `time`, without the events in between.
    fn scrub_group(&mut self, group: impl Into<String>, time: Duration) -> &mut Self;

    /// Ends the ride of this entity, which is a carried object and not an interactive.
    fn let_go(&mut self) -> &mut Self;
}

impl InteractiveCommandsExt for EntityCommands<'_> {
    fn press(&mut self) -> &mut Self {
        queue(self, String::new(), |stage, actor, _| stage.press(actor))
    }

    fn press_cycle(&mut self, cycle: impl Into<String>) -> &mut Self {
        queue(self, cycle.into(), |stage, actor, cycle| stage.press_cycle(actor, cycle))
    }

    fn set_locked(&mut self, locked: bool) -> &mut Self {
        queue(self, String::new(), move |stage, actor, _| stage.set_locked(actor, locked))
    }

    fn signal(&mut self, group: impl Into<String>, delay: Duration) -> &mut Self {
        let actor = self.id();
        let group = group.into();
        self.commands_mut().queue(move |world: &mut World| -> Result {
            let id = world.get(actor).map(Interactive::id);
            let missing =
                || BevyError::from(format!("cannot signal {actor}: it has no `Interactive`"));
            let id = id.ok_or_else(missing).with_severity(Severity::Error)?;
            run_command(world, |stage| stage.signal(id, &group, delay));
            Ok(())
        });
        self
    }

    fn reverse_group(&mut self, group: impl Into<String>) -> &mut Self {
        queue(self, group.into(), |stage, actor, group| stage.reverse_group(actor, group))
    }

    fn set_speed(&mut self, group: impl Into<String>, factor: f64) -> &mut Self {
        queue(self, group.into(), move |stage, actor, group| stage.set_speed(actor, group, factor))
    }

    fn play_group(&mut self, group: impl Into<String>) -> &mut Self {
        queue(self, group.into(), |stage, actor, group| stage.play_group(actor, group))
    }

    fn stop_group(&mut self, group: impl Into<String>) -> &mut Self {
        queue(self, group.into(), |stage, actor, group| stage.stop_group(actor, group))
    }

    fn pause_group(&mut self, group: impl Into<String>) -> &mut Self {
        queue(self, group.into(), |stage, actor, group| stage.pause_group(actor, group))
    }

    fn resume_group(&mut self, group: impl Into<String>) -> &mut Self {
        queue(self, group.into(), |stage, actor, group| stage.resume_group(actor, group))
    }

    fn scrub_group(&mut self, group: impl Into<String>, time: Duration) -> &mut Self {
        queue(self, group.into(), move |stage, actor, group| stage.scrub_group(actor, group, time))
    }

    fn let_go(&mut self) -> &mut Self {
        queue(self, String::new(), |stage, object, _| Ok(stage.let_go(object)))
    }
}

fn queue<'a, 'w, T>(
    commands: &'a mut EntityCommands<'w>,
    name: String,
    call: impl FnOnce(&mut BevyStage<'_>, Entity, &str) -> Result<T, PlayError> + Send + 'static,
) -> &'a mut EntityCommands<'w> {
    let actor = commands.id();
    commands.commands_mut().queue(move |world: &mut World| -> Result {
        // It may have been spawned in this very frame.
        try_to_begin(world, actor);
        let result = run_command(world, |stage| call(stage, actor, &name));
        result
            .map(drop)
            .map_err(|error| explain(world, actor, error))
            .with_severity(Severity::Error)
    });
    commands
}

/// Says in Bevy's terms why an entity is not in play.
fn explain(world: &World, actor: Entity, error: PlayError) -> BevyError {
    if !matches!(error, PlayError::NotInteractive { .. }) {
        return error.into();
    }
    let why = match world.get::<AwaitingPlay>(actor).map(AwaitingPlay::problem) {
        Some(Some(problem)) => problem.to_string(),
        Some(None) => "its definition has not loaded; wait for `PlayBegan`".to_owned(),
        None if world.get_entity(actor).is_err() => "it has been despawned".to_owned(),
        None => "it has no `Interactive`; name the entity that has, not a target".to_owned(),
    };
    format!("cannot play {actor}: {why}").into()
}
