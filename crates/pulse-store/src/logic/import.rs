//! Taking in a save from before Pulse, once.
//!
//! Such a save gets neither a lineage nor a sequence number. So it is older than all that Pulse has
//! written, the date orders it among its like, and two devices that import it are not in conflict.

use std::fmt;

use pulse_format::SaveGame;
use xxhash_rust::xxh3::Xxh3Default;

use super::write::Put;
use super::{AsyncSlots, on_all};
use crate::error::{Cause, StoreError};
use crate::name::SlotName;
use crate::storage::{Condition, WriteOptions};
use crate::survey::Survey;

const ACTION: &str = "import an old save";

/// The field of an imported save's metadata that says which file it is.
const FIELD: &str = "pulse.imported";

/// Stands for one content of one old file, on any device.
#[derive(Clone, Copy, Debug)]
pub struct ImportId(u128);

impl ImportId {
    /// That of a file with this name and content.
    pub fn of(file_name: &str, content: &[u8]) -> Self {
        let mut hasher = Xxh3Default::new();
        for piece in [file_name.as_bytes(), &[0], content] {
            hasher.update(piece);
        }
        Self(hasher.digest128())
    }

    /// The empty file that says that it has been imported, even once its slot is deleted.
    fn note(self) -> String {
        format!("imported-{self}.pulse.note")
    }
}

pub(super) fn is_import_note(key: &str) -> bool {
    key.starts_with("imported-") && key.ends_with(".pulse.note")
}

impl fmt::Display for ImportId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl AsyncSlots {
    pub(crate) async fn has_imported(&self, id: ImportId) -> Result<bool, StoreError> {
        Ok(on_all(ACTION, self.layout()).await?.has(&id.note()))
    }

    pub(crate) async fn import(
        &self,
        id: ImportId,
        name: &str,
        mut game: SaveGame,
    ) -> Result<(), StoreError> {
        on_all(ACTION, async {
            let _lock = self.lock_for_writing().await?;
            let survey = self.survey().await?;
            if survey.layout.has(&id.note()) {
                return Ok(());
            }
            // A crash can come between the save and its note, and so can a sync.
            let text = id.to_string();
            if !survey.usable().any(|file| file.stamp.metadata().custom.get(FIELD) == Some(&text)) {
                game.metadata_mut().custom.insert(FIELD.to_owned(), text);
                let plain = game.to_bytes_with(&self.settings.file_options())?;
                let name = &free_slot(&survey, name);
                let put = Put { name, plain, condition: Condition::Absent, keeps_replaced: false };
                self.put(put, |_, _| Ok(())).await?;
            }
            self.storage().write(&id.note(), &[], WriteOptions::new()).await?;
            Ok::<_, Cause>(())
        })
        .await
    }
}

/// An import never takes a slot that is in use.
fn free_slot(survey: &Survey, name: &str) -> SlotName {
    const MAX_LETTERS: usize = 16;
    // The name has to leave room for the longest addition below.
    let is_valid = SlotName::new(&format!("{name} (old 1000)")).is_ok() && !name.trim().is_empty();
    let name = if is_valid {
        name.to_owned()
    } else {
        format!("Old save {}", String::from_iter(name.chars().take(MAX_LETTERS)))
    };
    let mut slot = SlotName::unchecked(&name);
    for number in 1.. {
        if !survey.layout.has_slot(&survey.layout.place(&slot)) {
            break;
        }
        slot = SlotName::unchecked(&format!("{name} (old {number})"));
    }
    slot
}
