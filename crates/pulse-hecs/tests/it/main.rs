//! Pulse on real hecs worlds.

mod batches;
mod cache;
mod choice;
mod collectors;
mod conformance;
mod crowds;
mod defaults;
mod front_door;
mod game;
mod golden;
mod hooks;
mod in_flight;
mod inner;
mod interleaving;
mod migration;
mod odd_files;
mod panics;
mod reports;
mod requests;
mod respawning;
mod schema;
mod slots;
