//! Doors, fans, lifts and switches that resume exactly where they were saved.
//!
//! A designer describes an interactive as a [`Definition`], in RON or in Rust. A game plays it
//! through [`Mova`], and saves all interactives with [`save_interactive_game`] and
//! [`load_interactive_game`]. After a load, every tick gives the same bits as it would have without
//! the interruption.
//!
//! This crate knows no engine. It works on any [`Stage`]; `mova-hecs` has one. With the feature
//! `pulse`, the module `manager` puts interactives into the saves of a Pulse manager.
//!
//! ```
//! use mova_interact::Definition;
//!
//! let door = Definition::from_ron(r#"(
//!     targets: { "Leaf": { "Open": Relative(degrees: (0, 90, 0)) } },
//!     groups: {
//!         "Open": (actions: [GoTo(target: "Leaf", state: "Open", over: 1.2, ease: SineInOut)]),
//!         "Close": (actions: [
//!             GoTo(target: "Leaf", state: "@Zero", over: 0.8, ease: QuadIn),
//!             Send(event: "slam", at: 0.8),
//!         ]),
//!     },
//!     cycles: { "Use": ["Open", "Close"] },
//! )"#)?;
//! assert!(door.groups().eq(["Open", "Close"]));
//! # Ok::<(), mova_interact::DefinitionError>(())
//! ```

extern crate self as mova_interact;

mod actor;
mod advance;
mod carry;
#[cfg(feature = "conformance")]
pub mod conformance;
mod contacts;
mod control;
mod definition;
mod easing;
mod error;
mod event;
mod frame;
mod history;
mod in_save;
mod interrupted;
mod level_change;
#[cfg(feature = "pulse")]
pub mod manager;
mod motion;
mod obstruction;
mod placement;
mod playback;
mod pose;
pub mod presets;
mod press;
mod records;
mod restore;
mod riding;
mod runtime;
mod signals;
mod slot;
mod snapshot;
pub mod space;
mod stage;
mod suggestion;
mod tick;
mod timeline;
mod writer;

pub use contacts::{Contact, Contacts, Rider};
pub use control::{Began, Mova};
pub use definition::{
    Action, Definition, DefinitionBuilder, DefinitionError, DefinitionLimits, Group, Link,
    TargetState, WhenBlocked, WhileMoving, ZERO,
};
pub use easing::Easing;
pub use error::PlayError;
pub use event::{Event, EventKind};
pub use history::as_subsystem;
pub use pose::Pose;
pub use press::Refusal;
#[doc(hidden)]
pub use pulse_format::__private;
pub use pulse_format::{SaveData, SaveGame, SaveId, Subsystem, SubsystemUse, subsystem};
pub use pulse_store::{Background, SlotWritten, Slots, StoreError, StoreErrorKind};
pub use restore::{Restored, Skipped, SkippedKind};
pub use runtime::Runtime;
pub use signals::BrokenLink;
pub use slot::{
    DEFAULT_SLOT, FoundInteractives, InteractiveSaveError, load_interactive_game,
    recover_interactive_game, save_interactive_game, start_interactive_load,
    start_interactive_save,
};
pub use snapshot::Snapshot;
pub use stage::Stage;
