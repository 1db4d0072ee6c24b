//! Where a node is in the world, and the pose that puts it somewhere else.

use std::iter;

use glam::{DQuat, DVec3};

use crate::{Pose, Stage, pose::widen};

/// Bounds every walk towards the root, in case a stage's hierarchy has a loop.
pub(crate) const MAX_DEPTH: usize = 1024;

/// A position and an orientation in the world. Scale plays no part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frame {
    pub(crate) origin: DVec3,
    pub(crate) turn: DQuat,
}

impl Frame {
    pub(crate) fn of<S: Stage>(stage: &S, node: S::Node) -> Option<Self> {
        let own = Self::from_pose(&stage.pose(node)?);
        Some(ancestors(stage, node).fold(own, |inner, above| {
            let scaled = Self { origin: widen(above.scale) * inner.origin, ..inner };
            Self::from_pose(&above).outside(scaled)
        }))
    }

    pub(crate) fn from_pose(pose: &Pose) -> Self {
        Self { origin: pose.position(), turn: pose.orientation() }
    }

    /// `pose` with this position and orientation.
    pub(crate) fn onto(self, mut pose: Pose) -> Pose {
        pose.set_position(self.origin);
        pose.set_orientation(self.turn);
        pose
    }

    /// Takes a frame from the space of this one to the space around it.
    pub(crate) fn outside(self, inner: Self) -> Self {
        Self { origin: self.origin + self.turn * inner.origin, turn: self.turn * inner.turn }
    }

    /// The opposite of [`outside`](Self::outside).
    pub(crate) fn inside(self, outer: Self) -> Self {
        let back = self.turn.inverse();
        Self { origin: back * (outer.origin - self.origin), turn: back * outer.turn }
    }

    /// The pose that puts `node` here, with the scale of `scaled`. There is none under a parent that is
    /// scaled to nothing.
    pub(crate) fn pose_for<S: Stage>(self, stage: &S, node: S::Node, scaled: Pose) -> Option<Pose> {
        let mut frame = self;
        for above in Vec::from_iter(ancestors(stage, node)).iter().rev() {
            frame = Self::from_pose(above).inside(frame);
            frame.origin /= widen(above.scale);
        }
        Some(frame.onto(scaled)).filter(Pose::is_finite)
    }
}

/// The poses of the ancestors of `node`, nearest first.
pub(crate) fn ancestors<S: Stage>(stage: &S, node: S::Node) -> impl Iterator<Item = Pose> {
    iter::successors(stage.parent(node), |&node| stage.parent(node))
        .take(MAX_DEPTH)
        .map_while(|node| stage.pose(node))
}
