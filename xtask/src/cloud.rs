//! Trials against SeaweedFS. They are in `xtask/cloud`, which has dependencies.

use std::process::Command;
use std::{env, fs};

use crate::{Result, cargo};

/// The clients of real stores need a C compiler, so `ci` does not build them.
const WITH_CLIENTS: [&str; 6] =
    ["--package", "pulse-cloud-trials", "--package", "pulse-cli", "--features", "pulse-cli/cloud"];

pub(crate) fn run(arguments: &[String]) -> Result {
    if let Some(argument) = arguments.first() {
        return Err(format!("this chore takes no arguments; remove `{argument}`").into());
    }
    if Command::new("weed").arg("version").output().is_err() {
        return Err("there is no `weed` on the path. Install SeaweedFS 4.18 or later, as with \
                    `micromamba create -p DIR -c conda-forge seaweedfs`, and add DIR/bin to the path"
            .into());
    }
    cargo::run(cargo::command("build").args(WITH_CLIENTS))?;

    let target = cargo::target();
    fs::create_dir_all(&target)?;
    let program = |name| target.join(format!("debug/{name}{}", env::consts::EXE_SUFFIX));
    let mut trials = Command::new(program("pulse-cloud-trials"));
    cargo::run(trials.arg("all").arg(&target).arg(program("pulse")))
}
