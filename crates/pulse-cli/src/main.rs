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
mod bucket;
mod checkup;
mod commands;
mod compare;
mod contents;
mod document;
mod failure;
mod files;
mod folder;
mod json;
mod location;
mod lookup;
mod path;
mod progress;
mod spelling;
mod target;
mod terminal;
mod units;

use std::process::ExitCode;
use std::{env, thread};

use clap::Parser;
use pulse_text::Escaped;

use arguments::Arguments;
use failure::Failure;
use terminal::Terminal;

/// Values are walked recursively, and the main thread has only 1 MiB of stack on Windows.
const STACK_PER_LEVEL: usize = 64 << 10;

fn main() -> ExitCode {
    // This comes first, since any later message may repeat an argument.
    if env::args_os().any(|argument| bucket::may_hold_credentials(argument.as_ref())) {
        let refusal = "a URL takes no user, password or query; give credentials in the environment";
        return Terminal::new().finish(Err(Failure::wrong_call(refusal)));
    }
    let arguments = parse_arguments();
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

/// clap repeats a wrong argument as it is, and a `*` in the shell can put a stranger's file name
/// there. So the error that is shown is the one for the same arguments once they are escaped.
fn parse_arguments() -> Arguments {
    Arguments::try_parse().unwrap_or_else(|error| {
        let escaped = env::args_os().map(|argument| Escaped(argument.display()).to_string());
        Arguments::try_parse_from(escaped).err().unwrap_or(error).exit()
    })
}
