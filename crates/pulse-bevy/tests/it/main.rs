//! Pulse on a headless Bevy app.

mod actors;
mod adapters;
mod autosave;
mod changes;
mod components;
mod conformance;
mod game;
mod golden;
mod levels;
mod objects;
mod observers;
mod orchard;
mod parts;
mod plugin;
mod relationships;
mod resources;
mod schema;
mod states;
