//! Keeping a device's slots and a remote storage alike.
//!
//! It works file by file, as a tool that syncs a folder does, and leaves conflicted copies as such a tool
//! does. What those mean is up to the same logic as for any synced folder.
//!
//! | File | Holds |
//! | --- | --- |
//! | `ledger` | what both sides had at the last sync, which shows the side that has changed |
//! | `sides` | reading and changing a file on each side, so that nothing newer is overwritten |
//! | `compare` | what is to be done about one file |
//! | `deletions` | carrying a deletion over, though a bucket cannot delete on a condition |

mod compare;
mod deletions;
mod ledger;
mod sides;

use std::collections::BTreeSet;

use ledger::Ledger;

use super::delete::is_list;
use super::import::is_import_note;
use super::profiles::MAX_LEVELS;
use super::{AsyncSlots, on_all};
use crate::error::{Cause, StoreError};
use crate::layout::{Layout, Role, is_subfolder};
use crate::storage::{AnyStorage, Storage};

/// How often a folder is gone through again because a file has changed in the middle of a round.
const MAX_ROUNDS: usize = 8;

/// What [`Slots::sync_with`](crate::Slots::sync_with) has done. A file in a profile or in the options is named
/// with its subfolder.
#[derive(Clone, Debug, Default)]
pub struct Synced {
    uploaded: Vec<String>,
    downloaded: Vec<String>,
    deleted_here: Vec<String>,
    deleted_there: Vec<String>,
    skipped: Vec<StoreError>,
}

impl Synced {
    /// The files that have gone to the remote storage.
    pub fn uploaded(&self) -> &[String] {
        &self.uploaded
    }

    /// The files that have come from it.
    pub fn downloaded(&self) -> &[String] {
        &self.downloaded
    }

    /// The files that another device had deleted.
    pub fn deleted_here(&self) -> &[String] {
        &self.deleted_here
    }

    /// The files that this device had deleted.
    pub fn deleted_there(&self) -> &[String] {
        &self.deleted_there
    }

    /// What is wrong with each file that has been left as it is on both sides, such as one over a limit.
    pub fn skipped(&self) -> &[StoreError] {
        &self.skipped
    }
}

/// One pass over the files of one folder.
struct Round<'a> {
    slots: &'a AsyncSlots,
    remote: &'a dyn AnyStorage,
    /// The subfolder, with a slash after it.
    path: &'a str,
    here: Layout,
    there: Layout,
    ledger: Ledger,
    synced: &'a mut Synced,
    /// Whether it has left something for another round.
    is_unfinished: bool,
}

impl AsyncSlots {
    /// See [`Slots::sync_with`](crate::Slots::sync_with).
    pub async fn sync_with(&self, remote: &impl Storage) -> Result<Synced, StoreError> {
        on_all("sync the saves", async {
            let mut synced = Synced::default();
            let mut pending = Vec::new();
            let remote: &dyn AnyStorage = remote;
            for name in self.sync_folder(remote, "", &mut synced).await? {
                pending.push((self.subfolder(&name), remote.subfolder(&name), format!("{name}/")));
            }
            while let Some((slots, remote, path)) = pending.pop() {
                let names = slots.sync_folder(&*remote, &path, &mut synced).await?;
                if path.matches('/').count() >= MAX_LEVELS {
                    continue;
                }
                for name in names {
                    let inner_path = format!("{path}{name}/");
                    pending.push((slots.subfolder(&name), remote.subfolder(&name), inner_path));
                }
            }
            Ok(synced)
        })
        .await
    }

    /// Gives the subfolders that either side has.
    async fn sync_folder(
        &self,
        remote: &dyn AnyStorage,
        path: &str,
        synced: &mut Synced,
    ) -> Result<BTreeSet<String>, Cause> {
        let skipped_before = synced.skipped.len();
        for _ in 0..MAX_ROUNDS {
            // Each round meets the same bad files again, and they are to be reported once.
            synced.skipped.truncate(skipped_before);
            let there = Layout::new(remote.list().await?);
            let ledger = Ledger::open(self, remote, &there).await?;
            let here = self.layout().await?;
            let mut round = Round {
                slots: self,
                remote,
                path,
                here,
                there,
                ledger,
                synced,
                is_unfinished: false,
            };
            round.run().await?;
            if !round.is_unfinished {
                let names = round.here.keys().chain(round.there.keys());
                return Ok(names
                    .filter(|name| is_synced_folder(name))
                    .map(str::to_owned)
                    .collect());
            }
        }
        Err(Cause::KeepsChanging)
    }
}

impl Round<'_> {
    async fn run(&mut self) -> Result<(), Cause> {
        let keys = self.here.keys().chain(self.there.keys()).chain(self.ledger.keys());
        let keys = keys.filter_map(|key| Some((place_in_order(key)?, key.to_owned())));
        let keys = BTreeSet::from_iter(keys);

        // Deletions come last, since a file is often deleted because another has taken its place.
        let mut deletions = Vec::new();
        for (_, key) in keys {
            match self.compare(&key).await {
                Ok(deletion) => deletions.extend(deletion),
                Err(cause) => self.skip(&key, cause)?,
            }
        }
        self.carry_over(deletions).await
    }

    /// One bad file must not keep all others from being synced for good.
    fn skip(&mut self, key: &str, cause: Cause) -> Result<(), Cause> {
        if cause.is_temporary() {
            return Err(cause);
        }
        let name = self.name_of(key);
        self.synced.skipped.push(StoreError::new("sync the file of", Some(&name), cause));
        Ok(())
    }

    fn name_of(&self, key: &str) -> String {
        format!("{}{key}", self.path)
    }
}

/// What has been set aside goes before the slot that it was set aside from, so that a sync which is cut
/// off leaves no progress out. Gives `None` for a file that is not synced.
fn place_in_order(key: &str) -> Option<u8> {
    match Role::of(key).map(|(_, role)| role) {
        None => (is_list(key) || is_import_note(key)).then_some(0),
        Some(Role::Kept(_) | Role::RenamedCopy | Role::RenamedSlot) => Some(1),
        Some(Role::Backup) => Some(2),
        Some(Role::Slot) => Some(3),
    }
}

/// A name comes from whoever can write to the bucket, and must not lead out of the folder on any system.
fn is_synced_folder(name: &str) -> bool {
    is_subfolder(name) && !name.contains(['/', '\\', ':'])
}
