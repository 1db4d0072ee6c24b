//! Builds the tests of the store and the demo for Windows, and runs them under Wine.
//!
//! That runs our Windows code, but on the host's file system. It says nothing about NTFS.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::{Result, cargo};

const TARGET: &str = "x86_64-pc-windows-gnu";
const LINKER: &str = "x86_64-w64-mingw32-gcc";

/// Where the standard library for [`TARGET`] comes from.
#[derive(Clone, Copy, PartialEq)]
enum Std {
    Installed,
    FromSource,
}

/// The arguments go to `cargo test`.
pub(crate) fn run(arguments: &[String]) -> Result {
    if cfg!(windows) {
        return Err("this is Windows, which needs no Wine; run `cargo xtask test`".into());
    }
    let std = check_tools()?;
    let prefix = prefix()?;
    boot(&prefix)?;
    supply_bcryptprimitives(&prefix)?;

    let mut test = cargo::command("test");
    test.args(["--target", TARGET, "--no-fail-fast"]);
    if std == Std::FromSource {
        eprintln!("note: the standard library for {TARGET} is not installed, so it is built");
        // The flag is unstable, and the variable lets a stable toolchain take it.
        test.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1");
    }
    test.args(["--package", "pulse-store", "--package", "pulse-demo", "--all-features"]);
    test.env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine");
    set_wine_variables(&mut test, &prefix);
    cargo::run(test.args(arguments))
}

/// Names all that is missing at once, so that one round of installing is enough.
fn check_tools() -> Result<Std> {
    let mut missing = Vec::new();
    if !answers("wine") {
        missing.push("Wine. On Debian: `apt install wine wine64`".to_owned());
    }
    if !answers(LINKER) {
        missing.push(format!("`{LINKER}`. On Debian: `apt install gcc-mingw-w64-x86-64-win32`"));
    }
    let std = find_std()?;
    if std.is_none() {
        missing.push(format!(
            "Rust's standard library for Windows: `rustup target add {TARGET}`. Without rustup, \
             use a toolchain that has its source, such as conda-forge's `rust` with `rust-src`"
        ));
    }
    match std {
        Some(std) if missing.is_empty() => Ok(std),
        _ => Err(format!("install these first:\n- {}", missing.join("\n- ")).into()),
    }
}

fn answers(program: &str) -> bool {
    let output = Command::new(program).arg("--version").output();
    output.is_ok_and(|output| output.status.success())
}

fn find_std() -> Result<Option<Std>> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc.current_dir(cargo::root()).args(["--print", "sysroot"]);
    let output = rustc.output().map_err(|error| format!("could not start `rustc`: {error}"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(format!("`rustc --print sysroot`: {complaint}").into());
    }
    let libraries = Path::new(str::from_utf8(&output.stdout)?.trim()).join("lib/rustlib");
    if libraries.join(TARGET).join("lib").is_dir() {
        Ok(Some(Std::Installed))
    } else if libraries.join("src/rust/library/std").is_dir() {
        Ok(Some(Std::FromSource))
    } else {
        Ok(None)
    }
}

/// The folder that holds Wine's `C:` drive. It is not the user's own, because a DLL is added to it.
fn prefix() -> Result<PathBuf> {
    let prefix = cargo::target().join("wine");
    fs::create_dir_all(&prefix)
        .map_err(|error| format!("could not create {}: {error}", prefix.display()))?;
    Ok(prefix)
}

fn set_wine_variables(command: &mut Command, prefix: &Path) {
    command.env("WINEPREFIX", prefix).env("WINEARCH", "win64");
    // Otherwise Wine offers to download .NET and a browser engine, and edits the desktop's menus.
    command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=");
    // Wine encodes file names as the locale says, and slot names are not all ASCII.
    command.env("LC_ALL", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" });
    if env::var_os("WINEDEBUG").is_none() {
        // Wine logs to the standard error of a program, which some tests expect to be empty.
        command.env("WINEDEBUG", "-all");
    }
}

/// Fills a new prefix, or updates one that another version of Wine has made.
fn boot(prefix: &Path) -> Result {
    let mut wineboot = Command::new("wine");
    set_wine_variables(&mut wineboot, prefix);
    cargo::run(wineboot.arg("wineboot").stdin(Stdio::null()))
}

/// No Rust program starts without this DLL. Later versions of Wine have their own, which is kept.
fn supply_bcryptprimitives(prefix: &Path) -> Result {
    let dll = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
    if dll.exists() {
        return Ok(());
    }
    let mut gcc = Command::new(LINKER);
    gcc.current_dir(cargo::root()).args(["-shared", "xtask/wine/bcryptprimitives.c", "-o"]);
    cargo::run(gcc.arg(dll).arg("-ladvapi32"))
}
