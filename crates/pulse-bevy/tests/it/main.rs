//! Pulse on a headless Bevy app.

mod actors;
mod adapters;
mod autosave;
mod built_in_parts;
mod changes;
mod components;
mod conformance;
mod game;
mod golden;
mod levels;
mod menus;
mod objects;
mod observers;
mod orchard;
mod parts;
mod plugin;
mod relationships;
mod resources;
mod scenes;
mod schema;
mod spawned;
mod states;
