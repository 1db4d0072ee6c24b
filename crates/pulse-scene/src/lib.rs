//! Poses, visibility and an ordered hierarchy for [`hecs`] worlds.
//!
//! hecs has no scene graph of its own. This is the one that `pulse-hecs` saves and `mova-hecs`
//! animates.
//!
//! ```
//! use pulse_scene::{Pose, set_parent, world_pose};
//!
//! let mut world = hecs::World::new();
//! let table = world.spawn((Pose::from_translation([4.0, 0.0, 0.0]),));
//! let cup = world.spawn((Pose::from_translation([0.0, 1.0, 0.0]),));
//! set_parent(&mut world, cup, Some(table))?;
//!
//! assert_eq!(world_pose(&world, cup), Some(Pose::from_translation([4.0, 1.0, 0.0])));
//! # Ok::<(), pulse_scene::HierarchyError>(())
//! ```

mod hierarchy;
mod pose;

pub use hierarchy::{
    AwaitsParent, Children, HierarchyError, Parent, despawn_recursive, set_parent,
    sort_children_by_key,
};
pub use pose::{Pose, Visibility, world_pose};
