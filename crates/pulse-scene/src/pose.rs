use glam::{Quat, Vec3};
use hecs::{Entity, World};
use serde::{Deserialize, Serialize};

use crate::hierarchy::lineage;

/// Where an entity is, relative to its [`Parent`](crate::Parent), or to the world if it has none.
///
/// The fields are plain arrays so that they convert to any version of any maths library.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// The offset along x, y and z.
    pub translation: [f32; 3],
    /// A unit quaternion, as x, y, z, w.
    pub rotation: [f32; 4],
    /// The factor along the entity's own x, y and z.
    pub scale: [f32; 3],
}

impl Pose {
    /// At the origin, unturned and at full size.
    pub const IDENTITY: Self = Self::from_translation([0.0; 3]);

    /// At `translation`, unturned and at full size.
    pub const fn from_translation(translation: [f32; 3]) -> Self {
        Self { translation, rotation: [0.0, 0.0, 0.0, 1.0], scale: [1.0; 3] }
    }

    /// This pose, taken as relative to `parent`, in the space that `parent` is in.
    fn under(self, parent: Self) -> Self {
        let rotation = Quat::from_array(parent.rotation);
        let scale = Vec3::from(parent.scale);
        let offset = rotation * (scale * Vec3::from(self.translation));
        Self {
            translation: (Vec3::from(parent.translation) + offset).into(),
            rotation: (rotation * Quat::from_array(self.rotation)).to_array(),
            scale: (scale * Vec3::from(self.scale)).into(),
        }
    }
}

impl Default for Pose {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// Whether an entity is drawn. An entity without this component is visible.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Visibility {
    /// Drawn.
    #[default]
    Visible,
    /// Not drawn.
    Hidden,
}

/// The pose of `entity` in world space, or `None` if it does not exist.
///
/// An entity without a [`Pose`] sits exactly on its parent, and one whose parent was despawned
/// counts as a root. A pose cannot hold shear, so under an unevenly scaled parent a turned child
/// has the right position and an approximate scale.
pub fn world_pose(world: &World, entity: Entity) -> Option<Pose> {
    world.contains(entity).then(|| {
        lineage(world, entity)
            .filter_map(|link| world.get::<&Pose>(link).ok().map(|pose| *pose))
            .reduce(Pose::under)
            .unwrap_or_default()
    })
}
