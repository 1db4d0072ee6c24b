//! What rides on platforms, and what is in the way of doors.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_transform::components::Transform;
use mova_interact::SaveId;

/// A character that moves with the platform under its feet, and is free to walk and jump meanwhile. It
/// is also an [`Obstacle`].
///
/// Its shape is found as that of a [`Carriable`](crate::Carriable) is, but without sensors.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(immutable)]
#[require(Obstacle)]
pub struct Rider(mova_interact::Rider);

impl Rider {
    /// `id` is how a save finds the entity again, so it must be unique and the same in every run.
    pub fn new(id: SaveId) -> Self {
        Self(mova_interact::Rider::new(id))
    }

    /// Sets the direction in the world that is up for this character. The default is +y.
    #[must_use]
    pub fn with_up(self, up: Vec3) -> Self {
        Self(self.0.with_up(up.into()))
    }

    /// Sets how far above a platform the character's shape may be and still stand on it. The default
    /// is 0.05. A character controller that hovers needs more than its height above the ground.
    #[must_use]
    pub fn with_reach(self, reach: f32) -> Self {
        Self(self.0.with_reach(reach))
    }
}

impl Deref for Rider {
    type Target = mova_interact::Rider;

    fn deref(&self) -> &mova_interact::Rider {
        &self.0
    }
}

/// Puts this entity in the way of the groups that
/// [look for obstacles](mova_interact::Group::when_blocked).
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[require(Transform)]
pub struct Obstacle;
