//! `pulse restore`

use std::path::PathBuf;

use clap::Args;
use pulse_store::{SlotName, StoreErrorKind};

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
    /// The slot's name, as `pulse ls` shows it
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
        let store = match backup.is_encrypted || present.is_encrypted {
            true => folder.store.clone(),
            false => Folder::store_without_key(&self.dir, access)?,
        };
        let saved = store.restore_backup(&slot.name).map_err(|error| match error.kind() {
            StoreErrorKind::Io | StoreErrorKind::Missing | StoreErrorKind::WrongKey => {
                Failure::wrong_call(error)
            }
            _ => Failure::invalid(error),
        })?;
        let kept = saved.kept().map(|kept| self.dir.join(kept.file_name()).display().to_string());
        if self.json {
            let (slot, backup) = (Json::text(&slot.name), Json::Object(backup.entries()));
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

    /// Files copied by hand can differ in letter case alone, and then the exact spelling wins.
    fn find<'a>(&self, folder: &'a Folder) -> Result<&'a Slot, Failure> {
        let name = SlotName::new(&self.slot).map_err(Failure::wrong_call)?;
        let alike = folder.slots.iter().filter(|slot| slot.name == name);
        alike.min_by_key(|slot| slot.name.as_str() != name.as_str()).ok_or_else(|| {
            let hint = nearest(&self.slot, folder.slots.iter().map(|slot| slot.name.as_str()));
            Failure::WrongCall(format!("{} has no slot {:?}{hint}", self.dir.display(), self.slot))
        })
    }
}
