//! Lints and tests `mova-bevy` with real physics.
//!
//! Avian needs the `bevy` umbrella crate, which asks for a later Rust than it needs. That is why
//! the feature is not among those of the workspace's own build.

use std::process::Command;

use crate::{Result, cargo};

/// The tests take minutes to build, so CI only lints them.
pub(crate) fn run(arguments: &[String]) -> Result {
    // The examples in the docs do not use avian, and the workspace runs them.
    cargo::run(with_avian("test").arg("--tests").args(arguments))?;
    cargo::run(with_avian("run").args(["--example", "pressure_plate"]))
}

pub(crate) fn lint() -> Result {
    cargo::run(with_avian("clippy").args(["--all-targets", "--", "-D", "warnings"]))
}

fn with_avian(subcommand: &str) -> Command {
    let mut command = cargo::command(subcommand);
    command.args(["--package", "mova-bevy", "--all-features", "--ignore-rust-version"]);
    command
}
