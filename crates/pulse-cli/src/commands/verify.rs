//! `pulse verify`

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::access::Access;
use crate::checkup::{Checkup, Health};
use crate::failure::Failure;
use crate::folder::Slot;
use crate::json::Json;
use crate::terminal::{BOLD, Terminal, cell};
use crate::units;

#[derive(Args)]
pub(crate) struct Verify {
    /// The saves, as paths or as URLs in a bucket
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

struct Verdict {
    file: Checkup,
    /// Looked for only if the file is bad.
    backup: Option<(Slot, Checkup)>,
}

impl Verify {
    pub(crate) fn run(self, access: &Access, terminal: &mut Terminal) -> Result<(), Failure> {
        let verdicts = Vec::from_iter(self.files.iter().map(|path| Verdict::of(path, access)));
        for verdict in &verdicts {
            terminal.exit_with(verdict.file.health.exit_code());
        }
        if self.json {
            return Ok(terminal.json(&Json::list(verdicts.iter().map(Verdict::json)))?);
        }
        Ok(verdicts.iter().try_for_each(|verdict| verdict.print(terminal))?)
    }
}

impl Verdict {
    fn of(path: &Path, access: &Access) -> Self {
        let file = Checkup::thorough(path, access);
        // Without the key, nothing is known to be wrong with the file.
        let wants_backup = file.health != Health::Ok && !file.health.needs_key();
        let backup = Slot::at(path).filter(|_| wants_backup).and_then(|slot| {
            let backup = Checkup::thorough(&slot.backup(), access);
            (backup.health != Health::Missing).then_some((slot, backup))
        });
        Self { file, backup }
    }

    fn json(&self) -> Json {
        let mut entries = self.file.entries();
        let backup = self.backup.as_ref().map(|(_, backup)| Json::Object(backup.entries()));
        entries.push(("backup".into(), backup.into()));
        Json::Object(entries)
    }

    fn print(&self, terminal: &mut Terminal) -> io::Result<()> {
        let Self { file, backup } = self;
        terminal.line([cell(file.path.display()).with(BOLD), cell(": "), file.health.cell()])?;
        let Some(problem) = &file.problem else { return Ok(()) };
        let mut facts = vec![("problem".into(), cell(problem))];
        if file.header.is_some() {
            facts.push(("header".into(), cell(joined("intact", &file.summary()))));
        }
        let Some((slot, backup)) = backup else {
            facts.extend((file.health.exit_code() == 1).then(|| ("backup".into(), cell("none"))));
            return terminal.facts(facts);
        };
        let state = format!("{} is {}", backup.path.display(), backup.health.word());
        let detail = backup.problem.clone().unwrap_or_else(|| backup.summary());
        facts.push(("backup".into(), cell(joined(&state, &detail))));
        if backup.health == Health::Ok && file.health.is_lost() {
            let played = |checkup: &Checkup| checkup.metadata()?.play_time;
            let behind = played(file).zip(played(backup)).and_then(|(a, b)| a.checked_sub(b));
            facts.extend(
                behind.map(|x| ("lost".into(), cell(format!("{} of play", units::clock(x))))),
            );
            let command = super::restore::command_for(&slot.path, &slot.name);
            facts.push(("repair".into(), cell(command).with(BOLD)));
        }
        terminal.facts(facts)
    }
}

fn joined(state: &str, detail: &str) -> String {
    if detail.is_empty() { state.into() } else { format!("{state}: {detail}") }
}
