//! Doors, fans, lifts and switches for [`hecs`] that resume exactly where they were saved.
//!
//! [`HecsStage`] lets `mova-interact` play on a world whose hierarchy is `pulse-scene`'s. Both are
//! re-exported, so a game needs only this crate. With the feature `pulse`, `MovaSavePlugin` puts every
//! interactive into a Pulse manager's saves.
//!
//! ```
//! use std::time::Duration;
//! use mova_hecs::prelude::*;
//!
//! fn level(world: &mut hecs::World) -> Result<hecs::Entity, Box<dyn std::error::Error>> {
//!     let door = world.spawn((Pose::from_translation([3.0, 0.0, 0.0]),));
//!     let leaf = world.spawn((Name::new("Leaf"), Pose::IDENTITY));
//!     set_parent(world, leaf, Some(door))?;
//!     let definition = presets::hinged_door("Leaf", 90.0, 1.0).build()?;
//!     HecsStage::new(world).begin_play(door, SaveId::from_name("hall/door"), &definition)?;
//!     Ok(door)
//! }
//!
//! let slots = Slots::in_memory();
//! let mut world = hecs::World::new();
//! let door = level(&mut world)?;
//! let mut stage = HecsStage::new(&mut world);
//! stage.press(door)?;
//! stage.tick(Duration::from_millis(400));
//! save_interactive_game(&mut stage, &slots, "Slot1")?;
//!
//! // In the next run, the door swings the rest of the way.
//! let mut world = hecs::World::new();
//! let door = level(&mut world)?;
//! let mut stage = HecsStage::new(&mut world);
//! load_interactive_game(&mut stage, &slots, "Slot1")?;
//! stage.tick(Duration::from_millis(600));
//! assert_eq!(stage.runtime().state(door, "Leaf"), Some("Open"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

extern crate self as mova_hecs;

mod components;
mod nearby;
#[cfg(feature = "pulse")]
mod plugin;
mod stage;
mod volume;

pub use components::{Body, Carriable, CarriedBy, Name, Obstacle};
pub use mova_interact as interact;
#[doc(hidden)]
pub use mova_interact::__private;
pub use mova_interact::Rider;
#[cfg(feature = "pulse")]
pub use plugin::MovaSavePlugin;
pub use pulse_scene as scene;
pub use stage::{HecsStage, runtime};
pub use volume::Volume;

#[cfg(all(doctest, feature = "pulse"))]
#[doc = include_str!("../../../docs/mova.md")]
struct Manual;

/// What a game needs to build, play, save and load interactives.
pub mod prelude {
    pub use mova_interact::{
        Action, Began, Definition, Easing, EventKind, Group, Link, Mova, Refusal, SaveId, Slots,
        Snapshot, TargetState, WhenBlocked, WhileMoving, ZERO, load_interactive_game, presets,
        recover_interactive_game, save_interactive_game, start_interactive_load,
        start_interactive_save,
    };
    pub use pulse_scene::{Pose, Visibility, despawn_recursive, set_parent, world_pose};

    #[cfg(feature = "pulse")]
    pub use crate::MovaSavePlugin;
    pub use crate::{Body, Carriable, CarriedBy, HecsStage, Name, Obstacle, Rider, Volume};
}
