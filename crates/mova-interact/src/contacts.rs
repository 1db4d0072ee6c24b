//! What Mova asks of an engine about characters and other things that can be in the way.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3};
use pulse_format::SaveId;

use crate::Pose;

/// The cosine of the steepest slope that counts as ground, which is about 45 degrees.
const MIN_GROUND_COSINE: f32 = 0.7;

/// A character that moves with the platform under its feet, and is free to walk and jump meanwhile. It
/// is also in the way of a group that [looks for obstacles](crate::Group::when_blocked).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rider {
    id: SaveId,
    up: Vec3,
    reach: f32,
}

impl Rider {
    /// `id` is how a save finds the character again, so it must be unique and the same in every run.
    pub fn new(id: SaveId) -> Self {
        Self { id, up: Vec3::Y, reach: Contact::<()>::RANGE }
    }

    /// Sets the direction in the world that is up for this character. The default is +y.
    #[must_use]
    pub fn with_up(self, up: [f32; 3]) -> Self {
        Self { up: Vec3::from(up).normalize_or(Vec3::Y), ..self }
    }

    /// Sets how far above a platform the character's shape may be and still stand on it. The default
    /// is 0.05. A character controller that hovers needs more than its height above the ground.
    #[must_use]
    pub fn with_reach(self, reach: f32) -> Self {
        Self { reach, ..self }
    }

    /// The id.
    pub fn id(&self) -> SaveId {
        self.id
    }

    /// The gap up to which [`Contacts::near`] has to list this rider.
    pub fn range(&self) -> f32 {
        self.reach.max(Contact::<()>::RANGE)
    }

    pub(crate) fn up(&self) -> DVec3 {
        self.up.as_dvec3().normalize()
    }
}

/// A rider or an obstacle that is near a target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact<N> {
    /// The rider or the obstacle.
    pub object: N,
    /// `None` for a mere obstacle.
    pub rider: Option<Rider>,
    /// The distance between the two shapes, or minus the depth of their overlap.
    pub gap: f32,
    /// The direction in the world from the target to the object, of length one.
    pub normal: [f32; 3],
}

impl<N> Contact<N> {
    /// The gap up to which [`Contacts::near`] has to list an obstacle.
    pub const RANGE: f32 = 0.05;

    /// The object as a rider, if it is one and stands on the target.
    pub(crate) fn standing_rider(&self) -> Option<Rider> {
        self.rider.filter(|rider| {
            self.gap <= rider.reach && Vec3::from(self.normal).dot(rider.up) >= MIN_GROUND_COSINE
        })
    }
}

/// The part of a [`Stage`](crate::Stage) that riding and obstruction need.
///
/// Every answer has to reflect the poses as they are now, also those that were set a moment ago.
pub trait Contacts<N> {
    /// False if the world has neither, which lets a tick skip all looking.
    fn has_riders_or_obstacles(&mut self) -> bool;

    /// The riders within their [range](Rider::range) of `target`, and the obstacles within
    /// [`Contact::RANGE`], in any order. An object of several shapes may be listed once for each.
    fn near(&mut self, target: N) -> Vec<Contact<N>>;

    /// Those of these riders that have spawned, in any order.
    fn find_riders(&mut self, ids: &BTreeSet<SaveId>) -> Vec<(SaveId, N)>;

    /// Sets the pose of a rider whose ground has moved. It keeps its velocity and stays under the
    /// control of physics.
    fn move_rider(&mut self, rider: N, pose: Pose);
}
