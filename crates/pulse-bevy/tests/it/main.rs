//! Pulse on a headless Bevy app.

mod adapters;
mod changes;
mod components;
mod conformance;
mod game;
mod golden;
mod objects;
mod plugin;
mod relationships;
mod resources;
mod schema;
