//! `pulse restore`

use std::path::{Path, PathBuf};

use clap::Args;
use pulse_store::{SlotName, StoreErrorKind};
use pulse_text::{Escaped, needs_escape};

use crate::access::Access;
use crate::checkup::{Checkup, Health};
use crate::failure::Failure;
use crate::folder::{Folder, Slot};
use crate::json::{Json, object};
use crate::spelling::nearest;
use crate::terminal::{BOLD, Terminal, cell};

#[derive(Args)]
pub(crate) struct Restore {
    /// The folder of saves
    dir: PathBuf,
    /// The slot's name, as `pulse ls` shows it, or the name of its file
    #[arg(allow_hyphen_values = true)]
    slot: String,
    /// Go back to the backup even though the slot is not damaged
    #[arg(short, long)]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Restore {
    pub(crate) fn run(self, access: &Access, terminal: &mut Terminal) -> Result<(), Failure> {
        let folder = Folder::open(&self.dir, access)?;
        let slot = self.find(&folder)?;
        let refusal = |reason| format!("cannot restore slot {:?}: {reason}", slot.name.as_str());
        let backup = Checkup::thorough(&slot.backup(), access);
        if let Some(problem) = &backup.problem {
            let reason = match backup.health {
                Health::Missing => "it has no backup".to_owned(),
                health if health.needs_key() => format!("its backup cannot be read: {problem}"),
                health => format!("its backup is {}: {problem}", health.word()),
            };
            let failure =
                if backup.health.exit_code() == 1 { Failure::Invalid } else { Failure::WrongCall };
            return Err(failure(refusal(reason)));
        }
        let present = Checkup::thorough(&slot.path, access);
        let health = present.health;
        if let Some(problem) = present.problem.as_ref().filter(|_| health.needs_key()) {
            return Err(Failure::WrongCall(refusal(problem.clone())));
        }
        if !health.is_lost() && !self.force {
            return Err(Failure::WrongCall(refusal(format!(
                "it is not damaged (its health is `{}`); add --force to go back to its backup",
                health.word()
            ))));
        }

        // A key may be left in the environment from another game, and must not lock plain saves.
        let store = if backup.is_encrypted || present.is_encrypted {
            folder.store.clone()
        } else {
            Folder::store_without_key(&self.dir, access)?
        };
        let saved = store.restore_backup(&slot.name).map_err(|error| match error.kind() {
            StoreErrorKind::Io | StoreErrorKind::Missing | StoreErrorKind::WrongKey => {
                Failure::wrong_call(error)
            }
            _ => Failure::invalid(error),
        })?;
        let kept = saved.kept().map(|kept| self.dir.join(kept.file_name()).display().to_string());
        if self.json {
            let slot = Json::text(&slot.name);
            let backup = Json::Object(backup.entries());
            return Ok(terminal.json(&object! { "slot": slot, "restored": backup, "kept": kept })?);
        }
        terminal.line([
            cell("Restored "),
            cell(&slot.name).with(BOLD),
            cell(" from its backup"),
        ])?;
        let facts = [("now", Some(backup.summary()).filter(|x| !x.is_empty())), ("kept", kept)];
        let facts = facts.into_iter().filter_map(|(label, text)| Some((label.into(), cell(text?))));
        Ok(terminal.facts(facts.collect())?)
    }

    fn find<'a>(&self, folder: &'a Folder) -> Result<&'a Slot, Failure> {
        let name = SlotName::new(&self.slot);
        let is_named = |slot: &Slot| name.as_ref().is_ok_and(|name| slot.name == *name);
        let shown = |slot: &Slot| Escaped(&slot.name).to_string();
        // From the closest match to the loosest. Files copied by hand can differ in letter case
        // alone, and a listing does not show the spaces around a name.
        let matchers: [&dyn Fn(&Slot) -> bool; 4] = [
            &|slot| slot.name.as_str() == self.slot || shown(slot) == self.slot,
            &is_named,
            &|slot| file_name(slot) == self.slot,
            &|slot| shown(slot).trim() == self.slot.trim(),
        ];
        for matches in matchers {
            let found = Vec::from_iter(folder.slots.iter().filter(|slot| matches(slot)));
            let Some(first) = found.first() else { continue };
            if found.iter().all(|slot| slot.name == first.name) {
                return Ok(first);
            }
            let files = Vec::from_iter(found.into_iter().map(file_name)).join(" or ");
            return Err(Failure::WrongCall(format!(
                "several slots are shown as {:?}; name the file instead: {files}",
                self.slot
            )));
        }
        name.map_err(Failure::wrong_call)?;
        let hint = nearest(&self.slot, folder.slots.iter().map(|slot| slot.name.as_str()));
        Err(Failure::WrongCall(format!("{} has no slot {:?}{hint}", self.dir.display(), self.slot)))
    }
}

fn file_name(slot: &Slot) -> &str {
    slot.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The command that restores the slot in the file at `path`, for a person to paste into a shell.
pub(crate) fn command_for(path: &Path, slot: &SlotName) -> String {
    let folder = path.parent().filter(|folder| *folder != Path::new(""));
    let folder = folder.unwrap_or(Path::new(".")).to_str();
    // The escapes that `restore` takes in a slot's name mean nothing in a folder's.
    let folder = folder.filter(|folder| !folder.contains(needs_escape));
    let slot = Escaped(slot).to_string();
    let looks_like_option = slot.starts_with('-') || folder.is_some_and(|it| it.starts_with('-'));
    format!(
        "pulse restore {}{} {}",
        if looks_like_option { "-- " } else { "" },
        folder.and_then(shell_word).as_deref().unwrap_or("DIR"),
        shell_word(&slot).as_deref().unwrap_or("SLOT"),
    )
}

/// `text` as one word of a shell, if there is a safe way to write it.
fn shell_word(text: &str) -> Option<String> {
    if cfg!(windows) {
        // cmd.exe and PowerShell quote differently, and agree only on plain text in double quotes.
        let is_plain = |c: char| c.is_alphanumeric() || "/\\:._- ".contains(c);
        let quote = if text.contains(' ') { "\"" } else { "" };
        return text.chars().all(is_plain).then(|| format!("{quote}{text}{quote}"));
    }
    shlex::try_quote(text).ok().map(String::from)
}
