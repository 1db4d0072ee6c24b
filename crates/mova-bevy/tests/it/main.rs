//! Mova on a headless Bevy app with a manual clock.

mod assets;
#[cfg(feature = "avian")]
mod avian;
#[cfg(feature = "avian")]
mod avian_contacts;
mod behaviour;
mod carrying;
mod coming_and_going;
mod conformance;
mod game;
#[cfg(feature = "pulse")]
mod golden;
mod playing;
#[cfg(feature = "pulse")]
mod pulse;
mod saving;
#[cfg(feature = "pulse")]
mod shared_slot;
#[cfg(feature = "pulse")]
mod together;
