//! Writes and builds the small projects that stand for users.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::workspace::Package;
use crate::{Result, cargo};

const GAME: &str = include_str!("../../outside/game.rs");
const GAME_MODELS: &str = include_str!("../../outside/models.rs");

/// Where a project gets our crates.
pub(super) enum Source {
    /// A file of cargo settings that leads to the unpacked packages.
    Packages(PathBuf),
    Git(String),
}

impl Source {
    /// The keys of a dependency on one of our crates.
    fn keys(&self) -> String {
        match self {
            Self::Packages(_) => format!("version = '={}'", env!("CARGO_PKG_VERSION")),
            Self::Git(url) => format!("git = '{url}'"),
        }
    }
}

pub(super) struct Outside {
    folder: PathBuf,
}

impl Outside {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// One for all projects and runs, so that other people's crates are built once.
    pub(super) fn target(&self) -> PathBuf {
        cargo::root().join("target/outside")
    }

    /// Runs the example on a library's front page, with that library as the only one of ours.
    pub(super) fn run_front_page(&self, library: &Package, source: &Source) -> Result {
        let name = &library.name;
        let front = fs::read_to_string(library.folder.join("src/lib.rs"))?;
        let front =
            Vec::from_iter(front.lines().take_while(|line| line.starts_with("//!"))).join("\n");
        if !front.contains("//! ```") {
            return Err(format!("the front page of `{name}` has no example").into());
        }
        let dependencies =
            format!("{name} = {{ {} }}\n{}", source.keys(), foreign_dependencies(&front)?);
        let project = self.write(&format!("uses-{name}"), "lib.rs", &front, &dependencies)?;
        cargo::run(self.cargo("test", &project, source).arg("--doc"))
    }

    /// Runs a hecs game whose factory is in a second crate, which has renamed its dependency.
    pub(super) fn run_game(&self, source: &Source, profile: &str) -> Result {
        let keys = source.keys();
        let foreign = foreign_dependencies(GAME_MODELS)?;
        let dependencies = format!("saves = {{ package = 'pulse-hecs', {keys} }}\n{foreign}");
        self.write("models", "lib.rs", GAME_MODELS, &dependencies)?;
        let dependencies = format!(
            "models.path = '../models'\npulse-hecs = {{ {keys} }}\n{}\n\
             [profile.lto]\ninherits = 'release'\nlto = 'fat'\ncodegen-units = 1\n",
            foreign_dependencies(GAME)?
        );
        let game = self.write("game", "main.rs", GAME, &dependencies)?;
        let mut run = self.cargo("run", &game, source);
        cargo::run(run.args(["--profile", profile]))
    }

    /// Installs the `pulse` command, and has it check the save that the game has left.
    pub(super) fn install_command(&self, source: &Source) -> Result {
        let root = self.folder.join("installed");
        let mut install = self.cargo("install", &self.folder, source);
        match source {
            Source::Packages(_) => {
                install.arg("--path").arg(format!("pulse-cli-{}", env!("CARGO_PKG_VERSION")))
            }
            Source::Git(url) => install.args(["--git", url, "pulse-cli"]),
        };
        cargo::run(install.args(["--debug", "--force", "--root"]).arg(&root))?;
        let save = self.folder.join("game/saves/Slot1.pulse");
        cargo::run(Command::new(root.join("bin/pulse")).arg("verify").arg(save))
    }

    fn write(&self, name: &str, file: &str, code: &str, dependencies: &str) -> Result<PathBuf> {
        let project = self.folder.join(name);
        if project.exists() {
            fs::remove_dir_all(&project)?;
        }
        fs::create_dir_all(project.join("src"))?;
        fs::write(project.join("src").join(file), code)?;
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '2024'\n\n[lints.rust]\nwarnings = 'deny'\n\n\
             [profile.dev]\ndebug = false\n\n[dependencies]\n{dependencies}"
        );
        fs::write(project.join("Cargo.toml"), manifest)?;
        Ok(project)
    }

    fn cargo(&self, subcommand: &str, project: &Path, source: &Source) -> Command {
        let mut command = cargo::command(subcommand);
        command.current_dir(project).env("CARGO_TARGET_DIR", self.target());
        if let Source::Packages(patches) = source {
            command.arg("--config").arg(patches);
        }
        command
    }
}

/// The workspace's own lines for the other people's crates that some code names.
fn foreign_dependencies(code: &str) -> Result<String> {
    let manifest: toml::Table = fs::read_to_string(cargo::root().join("Cargo.toml"))?.parse()?;
    let table = manifest.get("workspace").and_then(|it| it.get("dependencies")?.as_table());
    let words = Vec::from_iter(code.split(|it: char| !it.is_alphanumeric() && !"_:".contains(it)));
    let mut lines = String::new();
    for (name, dependency) in table.ok_or("Cargo.toml has no `workspace.dependencies`")? {
        let path = format!("{}::", name.replace('-', "_"));
        if dependency.get("path").is_none() && words.iter().any(|word| word.starts_with(&path)) {
            lines += &format!("{name} = {dependency}\n");
        }
    }
    Ok(lines)
}
