//! The benchmark behind `docs/performance.md`: one seeded village, saved and loaded by Pulse, by
//! hand-written code and by other libraries, and then played on.
//!
//! Each [`Workload`] has the file of its name. `results` runs them, and `tables`, `targets`,
//! `chart` and `timeline` present what they have measured.

mod by_hand;
mod cells;
mod chart;
mod checkpoints;
mod contestant;
mod floor;
mod frames;
mod game;
mod growth;
mod lifts;
mod listing;
mod meter;
mod mova;
mod on_bevy;
mod on_hecs;
mod one_struct;
#[cfg(feature = "peers")]
mod peers;
mod plan;
mod pulse;
mod quickload;
mod race;
mod results;
mod stalls;
mod streaming;
mod tables;
mod targets;
mod tiles;
mod timeline;
pub mod village;

pub use chart::chart;
use contestant::{Contestant, contestants};
pub use meter::CountingAllocator;
pub use plan::{Plan, Workload};
pub use results::Results;
pub use targets::{Target, targets};
pub use timeline::timeline;

/// A benchmark stops at its first error, whatever that is.
pub type Result<T = (), E = Box<dyn std::error::Error>> = std::result::Result<T, E>;
