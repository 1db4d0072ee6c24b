//! A [`Host`](crate::Host) for a world that keeps its objects in arenas, such as `Vec`s or
//! `SlotMap`s. Start at [`arena_host!`](crate::arena_host).

mod arena;
mod handle;
mod host_macro;
mod saveables;
#[cfg(feature = "slotmap")]
mod slot_maps;
mod world;

pub use arena::{Arena, ArenaKey};
pub use handle::{Handle, Place};
pub use saveables::Saveables;
pub use world::{ArenaWorld, HasArena, HasKey};
