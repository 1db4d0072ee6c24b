//! `pulse-core` through its public API.

mod arena_hierarchy;
mod golden;
mod importing;
#[cfg(target_os = "linux")]
mod large_saves;
mod saver;
mod settings;
mod slot_map_host;
mod typed_keys;
mod vec_host;
