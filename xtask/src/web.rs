//! Builds the web example, and has `xtask/web` serve or check it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::{Result, cargo, showroom};

const TARGET: &str = "wasm32-unknown-unknown";

/// Names a folder with `bin/cargo` and `bin/rustc`, for a machine whose usual Rust lacks the target.
const TOOLCHAIN: &str = "PULSE_WEB_TOOLCHAIN";

const BROWSERS: [&str; 4] = ["chromium", "chromium-browser", "google-chrome", "chrome"];

/// The libraries that are linted for the browser. They bring all the others.
const LIBRARIES: [&str; 5] =
    ["pulse-store", "pulse-format", "pulse-core", "mova-hecs", "mova-bevy"];

pub(crate) fn run(arguments: &[String]) -> Result {
    let checks = match arguments {
        [] => None,
        [flag, checks @ ..] if flag == "--check" => Some(checks),
        [other, ..] => return Err(format!("`{other}` is not an option; use `--check`").into()),
    };
    let chromium = check_tools(checks.is_some())?;
    let target = cargo::target();
    let site = target.join("web/site");

    // Both at once, so that they have the same features and share a build of Bevy.
    let mut build = showroom::with_options(for_the_web("build")?);
    build.args(["--release", "--package", "gatehouse", "--package", "web-probe"]);
    cargo::run(&mut build)?;
    let built = target.join(TARGET).join("release");
    make_page(&built.join("gatehouse.wasm"), "crates/gatehouse", &site.join("gatehouse"))?;

    let mut driver = cargo::command("run");
    driver.args(["--package", "pulse-web", "--"]);
    let Some((checks, chromium)) = checks.zip(chromium) else {
        return cargo::run(driver.arg("serve").arg(site));
    };
    make_page(&built.join("web_probe.wasm"), "xtask/web-probe", &site.join("probe"))?;
    if checks.is_empty() {
        lint()?;
    }
    // With the showroom's features, so that the two share a build of Bevy.
    let native = ["--package", "showroom", "--package", "gatehouse", "--bin", "gatehouse"];
    cargo::run(showroom::building("build").args(native))?;
    let native_game = target.join(format!("debug/gatehouse{}", env::consts::EXE_SUFFIX));
    driver.arg("check").args([site, chromium, native_game, target.join("web/check")]);
    cargo::run(driver.args(checks))
}

/// `ci` cannot see the code for browsers, since it has only the machine's own target.
fn lint() -> Result {
    let mut clippy = for_the_web("clippy")?;
    clippy.args(LIBRARIES.iter().flat_map(|library| ["--package", library]));
    clippy.args(["--features", "pulse-store/encryption,mova-hecs/pulse,mova-bevy/pulse"]);
    // A `File` has nothing to close there.
    cargo::run(clippy.args(["--", "-D", "warnings", "-A", "clippy::drop_non_drop"]))
}

fn make_page(module: &Path, package: &str, folder: &Path) -> Result {
    let stem = module.file_stem().unwrap_or_default().to_string_lossy();
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    if modified(&folder.join(format!("{stem}_bg.wasm"))) < modified(module) {
        let mut bindgen = Command::new("wasm-bindgen");
        bindgen.args(["--target", "web", "--no-typescript", "--remove-name-section", "--out-dir"]);
        cargo::run(bindgen.arg(folder).arg(module))?;
    }
    fs::copy(cargo::root().join(package).join("index.html"), folder.join("index.html"))?;
    Ok(())
}

fn for_the_web(subcommand: &str) -> Result<Command> {
    let mut command = match toolchain_program("cargo") {
        Some(program) => {
            let mut command = Command::new(&program);
            // Cargo finds `rustc` and `clippy` on the path.
            let own = program.parent().map(Path::to_owned);
            let usual = env::var_os("PATH").unwrap_or_default();
            command.env("PATH", env::join_paths(own.into_iter().chain(env::split_paths(&usual)))?);
            command.env_remove("CARGO").env_remove("LD_LIBRARY_PATH");
            command.current_dir(cargo::root()).arg(subcommand);
            command
        }
        None => cargo::command(subcommand),
    };
    command.args(["--target", TARGET]);
    Ok(command)
}

fn toolchain_program(name: &str) -> Option<PathBuf> {
    Some(Path::new(&env::var_os(TOOLCHAIN)?).join("bin").join(name))
}

/// Names all that is missing at once, so that one round of installing is enough. Gives the browser.
fn check_tools(needs_browser: bool) -> Result<Option<PathBuf>> {
    let mut missing = Vec::new();
    let rustc = toolchain_program("rustc").map(OsString::from).or(env::var_os("RUSTC"));
    let mut rustc = Command::new(rustc.unwrap_or("rustc".into()));
    let libraries = output_of(rustc.args(["--print", "target-libdir", "--target", TARGET]));
    if !libraries.is_some_and(|folder| Path::new(&folder).is_dir()) {
        missing.push(format!(
            "Rust's standard library for browsers: `rustup target add {TARGET}`. Without rustup, set \
             {TOOLCHAIN} to the folder of a toolchain that has it, such as conda-forge's `rust` with \
             `rust-std-{TARGET}`"
        ));
    }
    let version = bindgen_version()?;
    if output_of(Command::new("wasm-bindgen").arg("--version"))
        != Some(format!("wasm-bindgen {version}"))
    {
        missing.push(format!(
            "wasm-bindgen {version}: `cargo install wasm-bindgen-cli --version {version}`"
        ));
    }
    let answers = |name: &&str| output_of(Command::new(name).arg("--version")).is_some();
    let chromium = match env::var_os("CHROME") {
        Some(program) => Some(PathBuf::from(program)),
        None => BROWSERS.into_iter().filter(|_| needs_browser).find(answers).map(PathBuf::from),
    };
    if needs_browser && chromium.is_none() {
        missing.push(
            "Chromium, on the path or named by CHROME. On Debian: `apt install chromium`".into(),
        );
    }
    if !missing.is_empty() {
        return Err(format!("install these first:\n- {}", missing.join("\n- ")).into());
    }
    Ok(chromium)
}

/// The command has to be of the very version that the example is built with.
fn bindgen_version() -> Result<String> {
    let lock = fs::read_to_string(cargo::root().join("crates/showroom/Cargo.lock"))?;
    let lock: toml::Table = lock.parse()?;
    let mut packages = lock.get("package").and_then(toml::Value::as_array).into_iter().flatten();
    let package = packages.find(|package| package["name"].as_str() == Some("wasm-bindgen"));
    let version = package.and_then(|package| package["version"].as_str());
    Ok(version.ok_or("the showroom's lock file has no wasm-bindgen")?.to_owned())
}

fn output_of(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
