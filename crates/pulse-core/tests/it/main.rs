//! `pulse-core` through its public API.

mod golden;
mod importing;
mod saver;
mod settings;
mod typed_keys;
mod vec_host;
