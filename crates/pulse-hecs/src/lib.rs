//! The Pulse save system for [hecs] worlds.
//!
//! Mark entities as [`Saveable`](pulse_core::Saveable), and name the components to save:
//!
//! ```standalone_crate
//! use pulse_hecs::prelude::*;
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize, Deserialize, SaveData)]
//! #[save(class = "game.Health")]
//! struct Health(u32);
//!
//! # let folder = tempfile::tempdir()?;
//! let mut world = hecs::World::new();
//! let player = world.spawn((Saveable::named("player"), Pose::IDENTITY, Health(100)));
//! let mut manager = SaveManager::<Hecs>::builder().slots(Slots::open(&folder)?).part::<Health>().build()?;
//!
//! manager.save_slot(&mut world, "Slot1")?;
//! world.get::<&mut Health>(player)?.0 = 3;
//! manager.load_slot(&mut world, "Slot1")?;
//! assert_eq!(world.get::<&Health>(player)?.0, 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An entity with a [`Pose`](scene::Pose) is an actor: with no code, its pose, visibility, parent
//! and place among its siblings are saved too.

extern crate self as pulse_hecs;

mod actor;
mod changes;
mod host;
mod journal;
mod order;

pub use actor::ActorModel;
pub use changes::track_changes;
pub use host::Hecs;
pub use journal::{keep_journal, note};
pub use pulse_core;
#[doc(hidden)]
pub use pulse_core::__private;
pub use pulse_scene as scene;

/// All that a game usually needs.
pub mod prelude {
    pub use pulse_core::Saveable;
    pub use pulse_core::prelude::*;
    pub use pulse_scene::{Children, Parent, Pose, Visibility, despawn_recursive, set_parent};

    pub use crate::{ActorModel, Hecs};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/models.md")]
struct ModelsManual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/manager.md")]
struct ManagerManual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/checkpoints.md")]
struct CheckpointsManual;
