//! Doors, fans, lifts and switches for Bevy that resume exactly where they were saved.
//!
//! Add [`MovaPlugin`], give an entity an [`Interactive`], and [press](InteractiveCommandsExt) it.
//! Its targets are its descendants, found by their `Name`s.
//!
//! ```
//! # use {bevy_app::prelude::*, bevy_asset::prelude::*, bevy_ecs::prelude::*};
//! # use {bevy_time::TimePlugin, bevy_transform::prelude::*};
//! use mova_bevy::prelude::*;
//!
//! fn spawn_door(mut commands: Commands, mut assets: ResMut<Assets<DefinitionAsset>>) -> Result {
//!     // Or `asset_server.load("door.mova.ron")`.
//!     let definition = assets.add(presets::hinged_door("Leaf", 90.0, 1.0).build()?);
//!     commands.spawn((
//!         Interactive::new(SaveId::from_name("hall/door"), definition),
//!         children![(Name::new("Leaf"), Transform::IDENTITY)],
//!     ));
//!     Ok(())
//! }
//!
//! fn open(mut commands: Commands, door: Single<Entity, With<Interactive>>) {
//!     commands.entity(*door).press();
//! }
//!
//! let mut app = App::new();
//! app.add_plugins((TimePlugin, AssetPlugin::default(), MovaPlugin::default()))
//!     .add_systems(Startup, (spawn_door, open).chain())
//!     .update();
//!
//! let slots = Slots::in_memory();
//! save_interactive_game(&mut app.world_mut().mova(), &slots, "Slot1")?;
//! let loaded = load_interactive_game(&mut app.world_mut().mova(), &slots, "Slot1")?;
//! assert_eq!(loaded.map(|loaded| loaded.restored()), Some(1));
//! # Ok::<(), BevyError>(())
//! ```
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `avian` | contacts between `avian3d` colliders, and rigid bodies that ride or are carried |
//! | `pulse` | `MovaSavePlugin`, which puts interactives into the saves of `pulse-bevy` |

extern crate self as mova_bevy;

mod asset;
#[cfg(feature = "avian")]
mod avian;
#[cfg(all(feature = "avian", feature = "pulse"))]
mod body_pose;
mod carry;
mod commands;
mod contacts;
mod event;
mod interactive;
mod nearby;
mod plugin;
#[cfg(feature = "pulse")]
mod pulse;
mod sealed;
mod shape;
mod stage;
mod targets;
#[cfg(all(feature = "avian", feature = "pulse"))]
mod velocity;

pub use asset::DefinitionAsset;
pub use carry::{Carriable, CarriedBy, Carrying, Simulating};
pub use commands::InteractiveCommandsExt;
pub use contacts::{Obstacle, Rider};
pub use event::{InteractiveEvent, PlayBegan};
pub use interactive::{AwaitingPlay, Interactive};
pub use mova_interact as interact;
#[doc(hidden)]
pub use mova_interact::__private;
pub use plugin::{MovaPlugin, MovaSystems};
#[cfg(feature = "pulse")]
pub use pulse::MovaSavePlugin;
pub use stage::{BevyStage, Interactives, MovaWorldExt};

/// What a game needs to build, play, save and load interactives.
pub mod prelude {
    pub use mova_interact::{
        Action, Definition, Easing, EventKind, Group, Link, Mova, Refusal, SaveId, Slots, Snapshot,
        TargetState, WhenBlocked, WhileMoving, ZERO, load_interactive_game, presets,
        recover_interactive_game, save_interactive_game, start_interactive_load,
        start_interactive_save,
    };

    #[cfg(feature = "pulse")]
    pub use crate::MovaSavePlugin;
    pub use crate::{
        AwaitingPlay, Carriable, CarriedBy, Carrying, DefinitionAsset, Interactive,
        InteractiveCommandsExt, InteractiveEvent, Interactives, MovaPlugin, MovaSystems,
        MovaWorldExt, Obstacle, PlayBegan, Rider, Simulating,
    };
}

#[cfg(all(doctest, feature = "pulse"))]
#[doc = include_str!("../../../docs/bevy-mova.md")]
struct Manual;
