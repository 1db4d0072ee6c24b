//! The real `pulse` binary, run on real files.

mod demo;
mod diff;
mod editing;
mod folders;
mod golden;
mod habits;
mod inspect;
mod keys;
#[cfg(target_os = "linux")]
mod large_text;
mod lineage;
mod long_json;
mod lossless;
#[cfg(target_os = "linux")]
mod memory;
mod names;
mod places;
mod report;
mod sample;
mod sandbox;
mod settings;
mod slots;
#[cfg(target_os = "linux")]
mod terminal;
