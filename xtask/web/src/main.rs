//! Serves the web example, or checks it in headless Chromium. `cargo xtask web` builds what it needs.

mod browser;
mod game;
mod golden;
mod probe;
mod server;
mod tab;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use std::{env, fs};

use browser::Browser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Saves belong to an origin, so the port has to be the same each time.
const PORT_FOR_PLAY: u16 = 8421;

/// What one check works with.
struct Setting {
    chromium: PathBuf,
    native_game: PathBuf,
    origin: String,
    /// It is empty at first, and keeps the screenshots.
    folder: PathBuf,
}

impl Setting {
    /// Each launch finds what the last one of this check has stored.
    fn launch(&self) -> Result<Browser> {
        Browser::launch(&self.chromium, &self.folder.join("profile"))
    }
}

type Check = (&'static str, fn(&Setting) -> Result);

fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args().skip(1));
    let result = match &Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["serve", site] => serve(site.as_ref()),
        ["check", site, chromium, native_game, folder, only @ ..] => {
            check(site.as_ref(), chromium.as_ref(), native_game.as_ref(), folder.as_ref(), only)
        }
        _ => Err("run this through `cargo xtask web`".into()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn serve(site: &Path) -> Result {
    let (origin, serving) = server::start(site, PORT_FOR_PLAY)?;
    println!("Play at {origin}/gatehouse/ and stop the server with Ctrl+C.");
    serving.join().map_err(|_| "the server has panicked".into())
}

fn check(site: &Path, chromium: &Path, native_game: &Path, folder: &Path, only: &[&str]) -> Result {
    let checks = Vec::from_iter(probe::CHECKS.iter().chain(game::CHECKS));
    let names = Vec::from_iter(checks.iter().map(|(name, _)| *name));
    if let Some(unknown) = only.iter().find(|name| !names.contains(name)) {
        return Err(format!("there is no check `{unknown}`; there are {}", names.join(", ")).into());
    }
    let (origin, _) = server::start(site, 0)?;
    let mut failed = Vec::new();
    for (name, run) in checks.into_iter().filter(|(name, _)| only.is_empty() || only.contains(name))
    {
        let folder = folder.join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        println!("{name}");
        let begun_at = Instant::now();
        let origin = origin.clone();
        match run(&Setting {
            chromium: chromium.into(),
            native_game: native_game.into(),
            origin,
            folder,
        }) {
            Ok(()) => println!("  passed in {:.0?}", begun_at.elapsed()),
            Err(error) => {
                println!("  FAILED: {error}");
                failed.push(*name);
            }
        }
    }
    if !failed.is_empty() {
        return Err(format!("these checks have failed: {}", failed.join(", ")).into());
    }
    println!("Every check has passed. The screenshots are in {}", folder.display());
    Ok(())
}

fn require(holds: bool, complaint: impl Into<String>) -> Result {
    if holds { Ok(()) } else { Err(complaint.into().into()) }
}
