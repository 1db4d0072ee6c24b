//! Runs cargo on this workspace.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;

/// The optional features that are checked and tested, as `package/feature`. `--all-features` would
/// also build the rival libraries that `benches` compares against.
const FEATURES: &[&str] =
    &["mova-bevy/pulse", "mova-hecs/pulse", "pulse-report/html", "pulse-store/encryption"];

/// The folder of the workspace's `Cargo.toml`.
pub(crate) fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// The folder that cargo builds into.
pub(crate) fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// `cargo <subcommand>` in the workspace's folder, with the toolchain that runs this program.
pub(crate) fn command(subcommand: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root()).arg(subcommand);
    command
}

/// [`command`] on every package, always with the same features, so that builds are shared.
pub(crate) fn on_workspace(subcommand: &str) -> Command {
    let mut command = command(subcommand);
    command.arg("--workspace").args(FEATURES.iter().flat_map(|feature| ["--features", feature]));
    if has_c_compiler() {
        command.args(["--features", "pulse-store/zstd"]);
    } else {
        eprintln!("note: the `zstd` feature is left out, since `cc` compiles no C here");
    }
    command
}

fn has_c_compiler() -> bool {
    let mut cc = Command::new("cc");
    cc.args(["-fsyntax-only", "-x", "c", "-"]).stdin(Stdio::null());
    cc.output().is_ok_and(|output| output.status.success())
}

/// Shows the command, runs it, and fails if it does.
pub(crate) fn run(command: &mut Command) -> Result {
    let program = Path::new(command.get_program()).file_stem().unwrap_or_default();
    let words = [program].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy());
    let line = words.collect::<Vec<_>>().join(" ");
    eprintln!("$ {line}");
    let status = command.status().map_err(|error| format!("could not start `{line}`: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("`{line}` failed ({status})").into()) }
}
