//! A small colony sim whose world is one struct. All that it does to save is in `saving`, and all that
//! it keeps for old saves is in `history`.

mod census;
mod events;
mod history;
mod map;
mod people;
mod random;
mod saving;
mod world;

pub use saving::{end_run, open_saver};
pub use world::World;
