//! The Pulse save system for Bevy.
//!
//! Add [`PulsePlugin`], [register](SaveAppExt) what to save, mark entities as [`Saveable`], and send
//! a [`SaveRequest`]:
//!
//! ```
//! # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_transform::prelude::*};
//! use pulse_bevy::prelude::*;
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Component, Clone, Serialize, Deserialize, SaveData)]
//! #[save(class = "game.Stamina")]
//! struct Stamina(u32);
//!
//! fn start(mut commands: Commands) {
//!     commands.spawn((Saveable::named("player"), Transform::IDENTITY, Stamina(100)));
//!     commands.write_message(SaveRequest::save("Slot1"));
//!     commands.write_message(AppExit::Success);
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! App::new()
//!     .add_plugins(PulsePlugin::new(Slots::open(&folder)?))
//!     .save_component::<Stamina>()
//!     .add_systems(Startup, start)
//!     .run();
//! assert!(Slots::open(&folder)?.read("Slot1")?.is_some());
//! # Ok::<(), BevyError>(())
//! ```
//!
//! An entity with a `Transform` is an actor: with no code, its transform, visibility, parent and
//! place among its siblings are saved too.

extern crate self as pulse_bevy;

mod actor;
mod app;
mod asset;
mod autosave;
mod background;
mod births;
mod changes;
mod clocks;
mod entities;
mod foreign;
mod host;
mod lifecycle;
mod messages;
mod plugin;
mod pools;
#[cfg(feature = "reflect")]
mod reflected;
mod relationship;
mod requests;
mod resource;
mod saveable;
mod saves;
mod sealed;
mod slot_list;
mod spawner;
mod stand_in;
mod standby;
mod states;

pub use actor::{ActorModel, AwaitsParent};
pub use app::SaveAppExt;
pub use asset::SavedHandle;
pub use autosave::Autosave;
pub use background::BackgroundCommandsExt;
pub use entities::{SaveableScene, SpawnedSaveable};
pub use foreign::ForeignClass;
pub use host::{Bevy, visit_entities};
pub use lifecycle::SaveEntityCommandsExt;
pub use messages::{
    Arrived, Checkpointed, LoadFailed, Loaded, PoolFinished, Rewound, SaveFailed, SaveRequest,
    Saved,
};
pub use plugin::{PulsePlugin, SaveSystems};
pub use pulse_core;
#[doc(hidden)]
pub use pulse_core::__private;
pub use saveable::{InnerSaveable, Saveable};
pub use saves::{SavePool, SaveProgress, Saves, can_save, is_loading, is_saving};
pub use slot_list::SlotList;
pub use spawner::SaveCommandsExt;
pub use stand_in::StandIn;
pub use states::{EnteredBy, in_play};

/// All that a game usually needs.
pub mod prelude {
    pub use pulse_core::{Scope, prelude::*};

    pub use crate::{
        ActorModel, Arrived, Autosave, BackgroundCommandsExt, Bevy, Checkpointed, EnteredBy,
        InnerSaveable, LoadFailed, Loaded, PulsePlugin, Rewound, SaveAppExt, SaveCommandsExt,
        SaveEntityCommandsExt, SaveFailed, SaveProgress, SaveRequest, SaveSystems, Saveable,
        SaveableScene, Saved, SavedHandle, Saves, SlotList, SpawnedSaveable, StandIn, can_save,
        in_play, is_loading, is_saving, save_class,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/pitfalls.md")]
struct Pitfalls;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/web.md")]
struct WebManual;
