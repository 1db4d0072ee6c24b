//! Changes to a save as a whole, which are made as it is read and before any of it is decoded.
//!
//! Each has a name, and a save lists those that it has had. So each runs once for all of its records.
//!
//! | File | Holds |
//! | --- | --- |
//! | `definition` | [`SavePatch`], as a game writes one |
//! | `object`, `statics` | what a patch sees |
//! | `values` | reading and writing the values in those |
//! | `renaming` | redirects of all names but classes |
//! | `forks` | parts that class migrations split or merge |
//! | `forgetting` | values that keep state by the ids of removed objects |
//! | `marks` | the list in a save |
//! | `run` | the order of it all |

mod definition;
mod forgetting;
mod forks;
mod marks;
mod object;
mod renaming;
mod run;
mod statics;
mod values;

use std::collections::BTreeSet;

pub(crate) use definition::Trigger;
pub use definition::{PatchError, SavePatch};
pub use forgetting::Forget;
pub(crate) use forgetting::Forgetter;
pub use forks::PartClass;
pub use marks::PATCHES_KEY;
pub use object::{SavedObject, UNTOUCHED};
pub(crate) use renaming::Renaming;
pub use run::{PatchFailure, PatchTarget, Patched};
pub use statics::SavedStatics;

use crate::{MigratorError, SavedName};

/// All that a build does to the saves of earlier ones, apart from migrating classes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Patches {
    pub(crate) redirects: Vec<(SavedName, SavedName)>,
    pub(crate) patches: Vec<SavePatch>,
    pub(crate) discards: Vec<SavedName>,
    pub(crate) forgetters: Vec<Forgetter>,
}

pub(crate) fn redirect_mark(old: &SavedName) -> String {
    format!("redirect {old}")
}

pub(crate) fn discard_mark(name: &SavedName) -> String {
    format!("discard {name}")
}

impl Patches {
    /// The name of each, as a save lists it.
    pub(crate) fn marks(&self) -> impl Iterator<Item = String> {
        let redirects = self.redirects.iter().map(|(old, _)| redirect_mark(old));
        let patches = self.patches.iter().map(|patch| patch.name.clone());
        redirects.chain(patches).chain(self.discards.iter().map(discard_mark))
    }

    /// Those that are not in a list of marks.
    pub(crate) fn without(&self, marks: &BTreeSet<String>) -> Self {
        let mut left = self.clone();
        left.redirects.retain(|(old, _)| !marks.contains(&redirect_mark(old)));
        left.patches.retain(|patch| !marks.contains(&patch.name));
        left.discards.retain(|name| !marks.contains(&discard_mark(name)));
        left
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.marks().next().is_none()
    }

    pub(crate) fn check(&self) -> Result<(), MigratorError> {
        Renaming::new(&self.redirects)?;
        let mut names = BTreeSet::new();
        match self.patches.iter().find(|patch| !names.insert(&patch.name)) {
            Some(patch) => Err(MigratorError(format!(
                "two patches are called {:?}; give the newer one another name",
                patch.name
            ))),
            None => Ok(()),
        }
    }
}
