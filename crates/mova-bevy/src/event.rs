//! What interactives tell the game.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use mova_interact::{Began, Skipped};

/// A group sent an event, ended or was blocked, or a press was refused: see its `kind`.
///
/// It is both triggered on the interactive and written as a message, earliest first.
///
/// ```
/// # use {bevy_ecs::prelude::*, mova_bevy::prelude::*};
/// fn play_sounds(event: On<InteractiveEvent>) {
///     if event.kind() == EventKind::Sent("slam") {
///         println!("{} slammed {:?} ago", event.entity, event.ago());
///     }
/// }
/// # World::new().add_observer(play_sounds);
/// ```
#[derive(EntityEvent, Message, Clone, Debug, PartialEq, Eq)]
pub struct InteractiveEvent {
    /// The entity with the [`Interactive`](crate::Interactive).
    pub entity: Entity,
    details: mova_interact::Event<Entity>,
}

impl InteractiveEvent {
    pub(crate) fn new(details: mova_interact::Event<Entity>) -> Self {
        Self { entity: details.actor(), details }
    }
}

impl Deref for InteractiveEvent {
    type Target = mova_interact::Event<Entity>;

    fn deref(&self) -> &Self::Target {
        &self.details
    }
}

/// Triggered on an interactive once its definition has loaded and its targets have spawned, and
/// again after a hot reload of either.
///
/// This is the place for a level's start-up code, which must leave a restored interactive alone:
///
/// ```
/// # use {bevy_ecs::prelude::*, mova_bevy::prelude::*};
/// fn open_at_dawn(began: On<PlayBegan>, mut commands: Commands) {
///     if !began.is_restored() {
///         commands.entity(began.entity).press();
///     }
/// }
/// # World::new().add_observer(open_at_dawn);
/// ```
#[derive(EntityEvent, Clone, Debug, PartialEq, Eq)]
pub struct PlayBegan {
    /// The entity with the [`Interactive`](crate::Interactive).
    pub entity: Entity,
    how: Began,
}

impl PlayBegan {
    pub(crate) fn new(entity: Entity, how: Began) -> Self {
        Self { entity, how }
    }

    /// Whether it has the state that a load or an earlier visit left for it.
    pub fn is_restored(&self) -> bool {
        matches!(self.how, Began::Restored(_))
    }

    /// The parts of that state which no longer fit the definition.
    pub fn skipped(&self) -> &[Skipped] {
        if let Began::Restored(skipped) = &self.how { skipped } else { &[] }
    }
}
