//! Time and memory of each reader at two sizes. The cases are in `xtask/scale`, which has dependencies.

use std::process::Command;

use cargo_metadata::MetadataCommand;

use crate::{Result, cargo};

pub(crate) fn run(arguments: &[String]) -> Result {
    let mut build = cargo::command("build");
    cargo::run(build.args(["--release", "--package", "pulse-cli", "--package", "pulse-scale"]))?;
    // `cargo run` takes one package, and would build the libraries again with other features.
    let metadata = MetadataCommand::new().current_dir(cargo::root()).no_deps().exec()?;
    let cases = metadata.target_directory.join("release").join("pulse-scale");
    cargo::run(Command::new(cases).args(arguments))
}
