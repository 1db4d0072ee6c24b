//! The `pulse` command: list, inspect, compare, edit and repair saves without the game.
//!
//! ```text
//! pulse verify saves/Slot1.pulse
//! pulse inspect saves/Slot1.pulse --object cellar/chest
//! ```
//!
//! `pulse --help` lists the commands, and `docs/cli.md` is the manual.

mod access;
mod arguments;
mod checkup;
mod commands;
mod compare;
mod contents;
mod document;
mod failure;
mod files;
mod folder;
mod json;
mod lookup;
mod path;
mod progress;
mod spelling;
mod target;
mod terminal;
mod units;

use std::process::ExitCode;
use std::thread;

use clap::Parser;

use arguments::Arguments;
use failure::Failure;
use terminal::Terminal;

/// Values are walked recursively, and the main thread has only 1 MiB of stack on Windows.
const STACK_PER_LEVEL: usize = 64 << 10;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let limits = arguments.limits();
    let work = move || {
        let mut terminal = Terminal::new();
        let result = commands::run(arguments, &mut terminal);
        terminal.finish(result)
    };
    let stack = (limits.max_depth() as usize + 32) * STACK_PER_LEVEL;
    match thread::Builder::new().stack_size(stack).spawn(work) {
        Ok(worker) => worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(error) => Terminal::new().finish(Err(Failure::wrong_call(format!(
            "cannot reserve a stack of {stack} bytes: {error}; lower --max-depth"
        )))),
    }
}
