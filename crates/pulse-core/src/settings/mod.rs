//! Settings, from `pulse.toml` or from Rust.

mod check;
mod data_factory;
mod error;
mod file;
mod location;
mod migration_rule;
mod names;
mod node;
mod public;
mod startup;

pub use check::check_classes;
pub(crate) use check::check_targets;
pub use data_factory::{DataFactory, DataRule};
pub use error::SettingsError;
pub use file::SettingsFile;
pub use location::SettingsLocation;
pub use migration_rule::{ClassRedirect, MigrationRule};
pub use public::{STOCK_CLASS, Settings};
pub use pulse_migrate::MigrationFallback;
pub use startup::StartupSettings;

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/settings.md")]
struct Manual;
