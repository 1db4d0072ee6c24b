//! Runs, checks and lints the showroom, which is a workspace of its own together with the web example.

use std::env;
use std::fs;
use std::io::ErrorKind;
use std::process::{Command, Stdio};

use crate::{Result, cargo};

const MANIFEST: &str = "crates/showroom/Cargo.toml";

pub(crate) fn run(arguments: &[String]) -> Result {
    let has = |flag| arguments.iter().any(|argument| argument == flag);
    if let Some(unknown) = arguments.iter().find(|a| !matches!(a.as_str(), "--check" | "--release"))
    {
        return Err(format!("`{unknown}` is not an option; use `--check` or `--release`").into());
    }
    let launch = || {
        let mut command = building("run");
        command.args(has("--release").then_some("--release"));
        command
    };
    if !has("--check") {
        return cargo::run(&mut launch());
    }

    let folder = cargo::root().join("target/showroom-check");
    match fs::remove_dir_all(&folder) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            return Err(format!("could not clear {}: {error}", folder.display()).into());
        }
        _ => {}
    }
    for part in ["--check-save", "--check-load", "--check-tour"] {
        let mut command = launch();
        command.args(["--", part]).arg(&folder);
        cargo::run(&mut with_display(command)?)?;
    }
    eprintln!("The check passed. Its screenshots are in {}", folder.display());
    Ok(())
}

/// Checks the formatting and the lints, which needs no display and no system packages.
pub(crate) fn lint() -> Result {
    let mut format = cargo::command("fmt");
    format.args(["--manifest-path", MANIFEST, "--check"]);
    cargo::run(format.args([
        "--package",
        "showroom",
        "--package",
        "gatehouse",
        "--package",
        "web-probe",
    ]))?;
    cargo::run(building("clippy").args(["--workspace", "--", "-D", "warnings"]))
}

pub(crate) fn building(subcommand: &str) -> Command {
    with_options(cargo::command(subcommand))
}

/// Turns a command of cargo to this workspace.
pub(crate) fn with_options(mut command: Command) -> Command {
    command.args(["--manifest-path", MANIFEST]);
    // The `bevy` umbrella crate asks for a later Rust than it needs.
    command.arg("--ignore-rust-version");
    if env::var_os("CARGO_TARGET_DIR").is_none() {
        // What the workspace has built the same way is then not built again.
        command.args(["--target-dir", "target"]);
    }
    command
}

/// Wraps `command` in a virtual X server if the machine needs one.
fn with_display(command: Command) -> Result<Command> {
    if !cfg!(target_os = "linux") || env::var_os("DISPLAY").is_some_and(|name| !name.is_empty()) {
        return Ok(command);
    }
    if Command::new("xvfb-run").arg("--help").stdout(Stdio::null()).status().is_err() {
        return Err("there is no display and no `xvfb-run`. On Debian, install xvfb, xauth, \
                    mesa-vulkan-drivers, libxkbcommon-x11-0, libxcursor1 and libxi6"
            .into());
    }
    let mut wrapped = Command::new("xvfb-run");
    wrapped.current_dir(cargo::root()).args(["-a", "-s", "-screen 0 1280x720x24"]);
    wrapped.arg(command.get_program()).args(command.get_args());
    Ok(wrapped)
}
