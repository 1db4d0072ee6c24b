//! Carrying a deletion over, though a bucket cannot delete on a condition.
//!
//! So a deletion can destroy a file that another device has just uploaded, and a file that is missing
//! from the bucket proves nothing. A device deletes its own only if there is a *tombstone*, an empty file
//! that is named after the key. Otherwise it uploads it again. Two orders make that safe:
//!
//! - To delete: write the tombstone, look whether the file is unchanged, delete it.
//! - To upload: write the file, remove the tombstone.
//!
//! An upload that comes before the look stops the deletion. One that comes after it removes the tombstone.

use xxhash_rust::xxh3::xxh3_128;

use super::Round;
use super::ledger::Digest;
use crate::error::Cause;
use crate::layout::{Layout, Role};
use crate::storage::{Condition, Revision, WriteOptions};

/// Those of slots and backups stay, since a game has few such names. Kept files and conflicted copies
/// get new names without end. If one of those loses its tombstone, a device that has long been away may
/// bring it back, and no slot is the worse for that.
const OF_A_SLOT: &str = "gone-slot-";
const OF_ANOTHER_FILE: &str = "gone-file-";
const MAX_OTHER_TOMBSTONES: usize = 256;

pub(super) enum Deletion {
    /// Another device has deleted the file, which has this content here.
    Here(String, Digest),
    /// This device has deleted the file, which has this revision there.
    There(String, Revision),
}

fn tombstone(key: &str) -> String {
    let is_of_slot = matches!(Role::of(key), Some((_, Role::Slot | Role::Backup)));
    let start = if is_of_slot { OF_A_SLOT } else { OF_ANOTHER_FILE };
    format!("{start}{:032x}.pulse.note", xxh3_128(key.as_bytes()))
}

impl Round<'_> {
    pub(super) fn has_tombstone(&self, key: &str) -> bool {
        self.there.has(&tombstone(key))
    }

    pub(super) async fn remove_tombstone(&self, key: &str) -> Result<(), Cause> {
        Ok(self.remote.delete(&tombstone(key)).await?)
    }

    pub(super) async fn carry_over(&mut self, deletions: Vec<Deletion>) -> Result<(), Cause> {
        let mut announced = Vec::new();
        for deletion in deletions {
            match deletion {
                Deletion::Here(key, digest) => {
                    if let Err(cause) = self.delete_here(&key, digest).await {
                        self.skip(&key, cause)?;
                    }
                }
                Deletion::There(key, revision) => {
                    let if_absent = WriteOptions::new().with_condition(Condition::Absent);
                    let is_first = !self.has_tombstone(&key)
                        && self.remote.write(&tombstone(&key), &[], if_absent).await?.is_some();
                    announced.push((key, revision, is_first));
                }
            }
        }
        if announced.is_empty() {
            return Ok(());
        }

        let now = Layout::new(self.remote.list().await?);
        for (key, expected, is_first) in announced {
            let present = match now.revision(&key) {
                Some(revision) => Some(revision.clone()),
                None => self.read_there(&key).await?.map(|file| file.revision),
            };
            if present.as_ref() == Some(&expected) {
                self.remote.delete(&key).await?;
                self.synced.deleted_there.push(self.name_of(&key));
                self.ledger.note_agreed(self.slots, &key, None).await?;
                continue;
            }
            // If the file has gone and this is the only tombstone, an upload has removed the last one.
            if present.is_some() || is_first {
                self.remove_tombstone(&key).await?;
            }
            self.is_unfinished = true;
        }
        self.bound_tombstones().await
    }

    async fn delete_here(&mut self, key: &str, digest: Digest) -> Result<(), Cause> {
        if self.change_here(key, Some(digest), None).await? {
            self.synced.deleted_here.push(self.name_of(key));
            self.ledger.note_agreed(self.slots, key, None).await?;
        }
        Ok(())
    }

    /// It goes by the round's first listing, so those that have just been written stay.
    async fn bound_tombstones(&self) -> Result<(), Cause> {
        let all = Vec::from_iter(self.there.keys().filter(|key| key.starts_with(OF_ANOTHER_FILE)));
        for key in all.into_iter().skip(MAX_OTHER_TOMBSTONES) {
            self.remote.delete(key).await?;
        }
        Ok(())
    }
}
