//! One module for each command, with its arguments.

pub(crate) mod diff;
pub(crate) mod dump;
pub(crate) mod get;
pub(crate) mod inspect;
pub(crate) mod ls;
pub(crate) mod pack;
pub(crate) mod report;
pub(crate) mod restore;
pub(crate) mod set;
pub(crate) mod settings;
pub(crate) mod sync;
pub(crate) mod verify;

use std::io::Write;

use clap::CommandFactory;

use crate::access::Access;
use crate::arguments::{Arguments, Command, Settings};
use crate::failure::Failure;
use crate::terminal::Terminal;

pub(crate) fn run(arguments: Arguments, terminal: &mut Terminal) -> Result<(), Failure> {
    let limits = arguments.limits();
    // A bad key in the environment does not stop the commands that open no save.
    let access = || Access::new(limits, arguments.key_file.as_deref());
    match arguments.command {
        Command::Ls(ls) => ls.run(&access()?, terminal),
        Command::Inspect(inspect) => inspect.run(&access()?, terminal),
        Command::Get(get) => get.run(&access()?, terminal),
        Command::Set(set) => set.run(&access()?, terminal),
        Command::Dump(dump) => dump.run(&access()?, terminal),
        Command::Pack(pack) => pack.run(&access()?, terminal),
        Command::Diff(diff) => diff.run(&access()?, terminal),
        Command::Verify(verify) => verify.run(&access()?, terminal),
        Command::Restore(restore) => restore.run(&access()?, terminal),
        Command::Sync(sync) => sync.run(&access()?, terminal),
        Command::Report(show) => show.run(terminal),
        Command::Settings(Settings::Check(check)) => check.run(terminal),
        Command::Completions { shell } => {
            // The generator panics if a write fails, so it does not get the pipe itself.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "pulse", &mut script);
            Ok(terminal.raw().write_all(&script)?)
        }
    }
}
