//! The engine-independent part of the Pulse save system.
//!
//! If the game's state is one struct, a [`Saver`] is all there is to it:
//!
//! ```standalone_crate
//! use pulse_core::prelude::*;
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Default, Serialize, Deserialize, SaveData)]
//! #[save(class = "game.World")]
//! struct World {
//!     day: u32,
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! let mut saver = Saver::<World>::new(Slots::open(&folder)?)?;
//! saver.save_slot("Slot1", &World { day: 3 })?;
//! assert_eq!(saver.load_latest()?.unwrap_or_default().day, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For a world, a [`SaveManager`] saves each object that is marked [`Saveable`]: its
//! [parts](ManagerBuilder::part), and the [`SaveModel`] that a [`ModelFactory`] chooses for it. It sees
//! the world through a [`Host`]. Games on hecs or Bevy depend on `pulse-hecs` or `pulse-bevy`, which
//! have one and re-export this crate.

extern crate self as pulse_core;

// Each of these uses only those before it. `docs/architecture.md` says what each is for.
mod base;

mod settings;

mod records;

mod live;

mod rules;

mod classes;

mod pipeline;

mod capture;

mod restore;

mod manager;

#[doc(hidden)]
pub mod __private;
pub mod arenas;
#[cfg(feature = "conformance")]
pub mod conformance;
pub mod prelude;

pub use base::{
    Access, AccessMut, BuiltInFactory, Clock, Hook, Host, Journal, ManualClock, ModelError,
    ModelResult, SaveError, SaveErrorKind, Saveable, SharedThreads, Step, Task, Timeout,
    VisitHandles, Worker,
};
pub use classes::{
    Attachment, Births, Chooser, Collection, Collector, Cue, DEFAULT_COLLECTOR, Explanation,
    FactoryContext, LoadContext, LoadDirector, ModelClass, ModelFactory, PartAdapter, Reads,
    ResettingAdapter, SaveContext, SaveModel, SpawnBatch, StaticAdapter,
};
pub use live::Departed;
pub use manager::{
    Ended, Finished, Forgotten, Load, ManagerBuilder, ManagerPool, Plugin, Progress, Request, Save,
    SaveManager, Saver, Status, Ticket, Whole,
};
pub use pulse_factory_macros::save_model_factory;
pub use pulse_format::{
    Class, ClassName, Compression, Cores, DataError, DataErrorKind, Fields, FileError, HandleType,
    Kind, Limits, Metadata, SaveData, SaveGame, SaveId, Scope, Tag, Value,
};
pub use pulse_migrate::{
    Migration, Migrator, MigratorBuilder, MigratorError, OldSaves, PatchError, SavePatch,
    SavedName, SavedObject, SavedStatics, SchemaCheck, SchemaError, SchemaLock, save_migration,
};
pub use pulse_report::{
    Change, ObjectCount, Operation, Outcome, Phase, Problem, ProblemKind, Report, ReportMode,
};
pub use pulse_store::{
    Background, Conflict, ConflictPolicy, Persistence, PlaythroughId, SlotInfo, SlotName, Slots,
    StoreError, StoreErrorKind, page,
};
pub use records::{Checkpoint, Checkpoints};
pub use settings::{
    ClassRedirect, DataFactory, DataRule, MigrationFallback, MigrationRule, STOCK_CLASS, Settings,
    SettingsError, SettingsFile, SettingsLocation, StartupSettings, check_classes,
};
// The crates underneath, whole, for what a game seldom needs.
pub use {
    pulse_format as format, pulse_migrate as migrate, pulse_report as report, pulse_store as store,
};
