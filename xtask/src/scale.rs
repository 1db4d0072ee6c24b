//! Time and memory of each reader at two sizes. The cases are in `xtask/scale`, which has dependencies.

use crate::{Result, cargo};

pub(crate) fn run(arguments: &[String]) -> Result {
    let mut build = cargo::command("build");
    cargo::run(build.args(["--release", "--package", "pulse-cli", "--package", "pulse-scale"]))?;
    let mut cases = cargo::command("run");
    cases.args(["--release", "--package", "pulse-cli", "--package", "pulse-scale"]);
    cargo::run(cases.args(["--bin", "pulse-scale", "--"]).args(arguments))
}
