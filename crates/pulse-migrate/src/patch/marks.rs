//! The list in a save of the patches that it has had.

use std::collections::BTreeSet;

use pulse_format::__codec::DataErrorExt;
use pulse_format::{DataError, DataErrorKind, SaveData, SaveGame};
use serde::{Deserialize, Serialize};

use crate::Migrator;

/// The key and the class of that list.
pub const PATCHES_KEY: &str = "pulse.Patches";

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Marks(BTreeSet<String>);

impl SaveData for Marks {
    const CLASS: &'static str = PATCHES_KEY;
}

pub(super) fn marks_of(game: &SaveGame) -> Result<BTreeSet<String>, DataError> {
    Ok(game.get::<Marks>(PATCHES_KEY)?.unwrap_or_default().0)
}

impl Migrator {
    /// A later build's patch has moved state to names that this build does not look for. To load such a save
    /// would reset that state, and what was then played would never be patched.
    pub(super) fn refuse_unknown(&self, marks: &BTreeSet<String>) -> Result<(), DataError> {
        let known = BTreeSet::from_iter(self.shared.history.steps().iter().map(|step| &step.mark));
        match marks.iter().find(|mark| !known.contains(mark)) {
            Some(mark) if !self.shared.accepts_unknown_patches => Err(DataError::of(
                DataErrorKind::TooNew,
                format!(
                    "the save has had the patch {mark:?}, which this build lacks; if that was a mod's, \
                     or has been taken out on purpose, build with `accept_unknown_patches`"
                ),
            )),
            _ => Ok(()),
        }
    }

    /// Notes in a save that it needs none of this build's patches. Those that it lists already stay,
    /// so that the patch of a mod which comes back does not run again.
    #[doc(hidden)]
    pub fn mark_as_patched(&self, game: &mut SaveGame) -> Result<(), DataError> {
        let steps = self.shared.history.steps();
        if steps.is_empty() {
            return Ok(());
        }
        let mut marks = marks_of(game)?;
        marks.extend(steps.iter().map(|step| step.mark.clone()));
        game.insert(PATCHES_KEY, &Marks(marks))
    }
}
