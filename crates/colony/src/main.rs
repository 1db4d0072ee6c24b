//! Continues the colony in a folder, or founds one, and plays it for a hundred days.

use std::path::Path;
use std::process::ExitCode;

use colony::{World, end_run, open_saver};
use pulse_core::SaveError;

fn main() -> ExitCode {
    let Some(folder) = std::env::args_os().nth(1) else {
        eprintln!("usage: colony <folder for saves>");
        return ExitCode::FAILURE;
    };
    if let Err(error) = play(Path::new(&folder)) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn play(folder: &Path) -> Result<(), SaveError> {
    let mut saver = open_saver(folder)?;
    for error in saver.import_errors() {
        eprintln!("warning: {error}");
    }
    let mut world = saver.load_latest()?.unwrap_or_else(|| World::new(7, 128));
    println!("Day {}: {} colonists wake up.", world.day(), world.population());

    for _ in 0..100 {
        world.play_day();
        if world.population() == 0 {
            println!("Day {}: the colony has died, and its saves go with it.", world.day());
            return end_run(&mut saver);
        }
        if world.day().is_multiple_of(30) {
            // The game pays for the clone. A worker encodes, compresses and writes it.
            saver.autosave(world.clone());
        }
        for ended in saver.tick() {
            if let Some(error) = ended.error() {
                eprintln!("warning: {error}");
            }
        }
    }

    saver.save_slot("Colony", &world)?;
    println!("Day {}: saved with {} colonists.", world.day(), world.population());
    Ok(())
}
