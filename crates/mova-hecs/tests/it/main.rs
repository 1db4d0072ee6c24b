//! Interactives on a real hecs world.

mod carrying;
mod changing_level;
mod coming_and_going;
mod conformance;
mod cost;
mod cycles;
mod golden;
mod golden_behaviour;
mod interrupted_rides;
mod level;
#[cfg(feature = "pulse")]
mod level_patches;
mod links;
#[cfg(feature = "pulse")]
mod manager;
mod patches;
mod playing;
mod pressing;
mod riding;
mod saved_fields;
#[cfg(feature = "pulse")]
mod schema;
#[cfg(feature = "pulse")]
mod shared_slot;
mod slots;
