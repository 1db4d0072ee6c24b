//! Loads old saves into today's types.
//!
//! A [`Migrator`] settles a mismatch by class redirects, then [`Migration`]s, then the
//! [`MigrationFallback`]. A [`SavePatch`] changes whole objects. A [`SchemaLock`] tells a game in its
//! own tests when it needs one of these.
//!
//! ```standalone_crate
//! use pulse_migrate::{Migrator, SaveData, SaveGame, save_migration};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize, Deserialize, SaveData)]
//! #[save(class = "game.Options", version = 1)]
//! struct OptionsV1 { volume: f32 }
//!
//! #[derive(Serialize, Deserialize, SaveData)]
//! #[save(class = "game.Options", version = 2)]
//! struct Options { music: f32, effects: f32 }
//!
//! #[save_migration]
//! fn split_volume(old: OptionsV1) -> Options {
//!     Options { music: old.volume, effects: old.volume }
//! }
//!
//! let mut game = SaveGame::new();
//! game.insert("options", &OptionsV1 { volume: 0.8 })?;
//!
//! let options: Option<Options> = Migrator::builder().build()?.get(&game, "options")?;
//! assert_eq!(options.map(|options| options.effects), Some(0.8));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

extern crate self as pulse_migrate;

mod advice;
mod builder;
mod change;
mod culprit;
mod fallback;
mod graph;
mod hidden;
mod import;
mod lock;
mod mend;
mod migration;
mod migrator;
mod name;
mod old_type;
mod panics;
mod passage;
mod patch;
mod plan;
mod redirects;
mod reinterpret;
mod renames;
mod rule;
mod search;
mod trace;

#[doc(hidden)]
pub mod __private;

pub use builder::{MigratorBuilder, MigratorError};
pub use change::Change;
pub use fallback::MigrationFallback;
pub use import::OldSaves;
pub use lock::{SchemaCheck, SchemaError, SchemaLock};
pub use migration::Migration;
pub use migrator::{Migrator, Reader};
pub use name::SavedName;
pub use patch::{PatchError, SavePatch, SavedObject, SavedStatics};
pub use pulse_factory_macros::save_migration;
pub use pulse_format::{DataError, DataErrorKind, Fields, SaveData, SaveGame, Value};
