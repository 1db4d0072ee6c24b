use glam::{Quat, Vec3};
use mova_interact::space::OrientedBox;
use pulse_scene::Pose;

/// A box that moves, turns and scales with its entity. It is the shape by which a target picks
/// objects up, takes riders along and finds obstacles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Volume {
    center: Vec3,
    half_extents: Vec3,
}

impl Volume {
    /// A box around the entity's origin that reaches this far along each axis, both ways.
    pub fn new(half_extents: [f32; 3]) -> Self {
        Self { center: Vec3::ZERO, half_extents: half_extents.into() }
    }

    /// Moves the box off the origin, to cover the space above a platform, say.
    #[must_use]
    pub fn centered_at(self, center: [f32; 3]) -> Self {
        Self { center: center.into(), ..self }
    }

    /// The box of an entity that has this pose in the world.
    pub(crate) fn at(&self, pose: &Pose) -> OrientedBox {
        let rotation = Quat::from_array(pose.rotation);
        let scale = Vec3::from(pose.scale);
        let center = Vec3::from(pose.translation) + rotation * (scale * self.center);
        let axes = Vec3::AXES.map(|axis| (rotation * axis).into());
        OrientedBox::new(center.into(), axes, (scale * self.half_extents).into())
    }

    /// No point of the box is farther than this from the entity's origin, before scaling.
    pub(crate) fn radius(&self) -> f32 {
        (self.center.abs() + self.half_extents.abs()).element_sum()
    }
}
