//! Uses the crates as someone outside this repository does: from their packages and from git.

mod project;

use std::process::Command;
use std::{env, fs};

use project::{Outside, Source};

use crate::workspace::{self, Package};
use crate::{Result, cargo};

pub(crate) fn run(arguments: &[String]) -> Result {
    if let Some(argument) = arguments.first() {
        return Err(format!("this chore takes no arguments; remove `{argument}`").into());
    }
    let packages = workspace::published()?;
    // Outside the checkout, so that neither its workspace nor its cargo settings apply.
    let folder = env::temp_dir().join("pulse-package-check");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    let outside = Outside::new(folder.clone());

    let packaged = package(&packages, &outside)?;
    for library in packages.iter().filter(|package| package.is_library) {
        outside.run_front_page(library, &packaged)?;
    }
    outside.run_game(&packaged, "lto")?;
    outside.install_command(&packaged)?;

    eprintln!("The git URL gives the last commit, without what has changed since.");
    let root = cargo::root().display().to_string().replace('\\', "/");
    let git = Source::Git(format!("file:///{}", root.trim_start_matches('/')));
    outside.run_game(&git, "dev")?;
    outside.install_command(&git)?;

    check_features(&packages)?;
    Ok(fs::remove_dir_all(folder)?)
}

/// Packages every crate, and unpacks it again.
fn package(packages: &[Package], outside: &Outside) -> Result<Source> {
    let mut command = cargo::command("package");
    command.args(["--allow-dirty", "--no-verify", "--target-dir"]).arg(outside.target());
    cargo::run(command.args(packages.iter().flat_map(|package| ["--package", &package.name])))?;

    let mut patches = String::new();
    for Package { name, version, .. } in packages {
        let file = outside.target().join(format!("package/{name}-{version}.crate"));
        // Files in a package all have one old date, which would let cargo reuse an earlier build.
        cargo::run(Command::new("tar").arg("-xmzf").arg(file).current_dir(outside.folder()))?;
        // The packages name each other by version, so they take the registry's place.
        let folder = outside.folder().join(format!("{name}-{version}"));
        patches += &format!("patch.crates-io.{name}.path = '{}'\n", folder.display());
    }
    let file = outside.folder().join("patches.toml");
    fs::write(&file, patches)?;
    Ok(Source::Packages(file))
}

/// Checks each crate with no feature, and with each one alone.
fn check_features(packages: &[Package]) -> Result {
    for Package { name, features, .. } in packages {
        for feature in features.iter().map(String::as_str).chain([""]) {
            let mut command = cargo::command("clippy");
            command.args(["--package", name, "--no-default-features", "--features", feature]);
            cargo::run(command.args(["--ignore-rust-version", "--", "-D", "warnings"]))?;
        }
    }
    Ok(())
}
