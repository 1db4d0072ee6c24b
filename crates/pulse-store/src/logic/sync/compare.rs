//! What is to be done about one file.

use super::Round;
use super::deletions::Deletion;
use super::ledger::Digest;
use super::sides::File;
use crate::error::Cause;
use crate::layout::{Place, Role};
use crate::logic::delete::{is_list, joined_lists};
use crate::stamp::Stamp;
use crate::storage::Revision;

/// What the remote storage has under a key.
enum Theirs {
    Nothing,
    /// It has gone since the listing. That listing cannot show its tombstone, so a new one is needed.
    Vanished,
    /// What it had at the last sync, or what this device has sent since.
    Known(Digest, Revision),
    New(File),
}

impl Round<'_> {
    /// Does all but a deletion, which it returns.
    pub(super) async fn compare(&mut self, key: &str) -> Result<Option<Deletion>, Cause> {
        let ours = self.digest_here(key).await?;
        let theirs = self.look_there(key).await?;
        let agreed = self.ledger.get(key).agreed.map(|(digest, _)| digest);
        match (ours, theirs) {
            (_, Theirs::Vanished) => self.is_unfinished = true,
            (None, Theirs::Nothing) => self.ledger.note_agreed(self.slots, key, None).await?,
            (None, Theirs::Known(..)) if self.has_only_backup(key) => {
                match self.read_there(key).await? {
                    Some(theirs) => self.download(key, None, theirs).await?,
                    None => self.is_unfinished = true,
                }
            }
            (None, Theirs::Known(_, revision)) => {
                return Ok(Some(Deletion::There(key.to_owned(), revision)));
            }
            (None, Theirs::New(theirs)) => self.download(key, None, theirs).await?,
            // With no tombstone, nobody has meant the file to go.
            (Some(ours), Theirs::Nothing) if Some(ours) == agreed && self.has_tombstone(key) => {
                return Ok(Some(Deletion::Here(key.to_owned(), ours)));
            }
            (Some(_), Theirs::Nothing) => self.send(key, None).await?,
            (Some(ours), Theirs::Known(digest, _)) if ours == digest => {}
            (Some(_), Theirs::Known(_, revision)) => self.send(key, Some(revision)).await?,
            (Some(ours), Theirs::New(theirs)) if ours == theirs.digest => {
                self.ledger.note_agreed(self.slots, key, Some((ours, theirs.revision))).await?;
            }
            (Some(ours), Theirs::New(theirs))
                if Some(ours) == agreed && !self.is_damaged_save(key, &theirs) =>
            {
                self.download(key, Some(ours), theirs).await?;
            }
            (Some(_), Theirs::New(theirs)) => self.keep_both(key, theirs).await?,
        }
        Ok(None)
    }

    /// Deleting a slot removes its backup first. So a slot of which only the backup is left was lost by
    /// accident, and must not be deleted on the other side.
    fn has_only_backup(&self, key: &str) -> bool {
        Place::from_key(key).is_some_and(|place| self.here.has(&place.backup_key()))
    }

    async fn look_there(&mut self, key: &str) -> Result<Theirs, Cause> {
        if !self.there.has(key) {
            return Ok(Theirs::Nothing);
        }
        let entry = self.ledger.get(key);
        if let Some((digest, revision)) = &entry.agreed
            && self.there.revision(key) == Some(revision)
        {
            return Ok(Theirs::Known(*digest, revision.clone()));
        }
        let Some(file) = self.read_there(key).await? else {
            return Ok(Theirs::Vanished);
        };
        if entry.sent.contains(&file.digest) {
            self.finish_upload(key, file.digest, file.revision.clone()).await?;
        } else if entry.agreed.is_some_and(|(digest, _)| digest == file.digest) {
            self.ledger
                .note_agreed(self.slots, key, Some((file.digest, file.revision.clone())))
                .await?;
        } else {
            return Ok(Theirs::New(file));
        }
        Ok(Theirs::Known(file.digest, file.revision))
    }

    /// Uploads a file that only this device has changed.
    async fn send(&mut self, key: &str, replaced: Option<Revision>) -> Result<(), Cause> {
        let Some(ours) = self.read_here(key).await? else {
            self.is_unfinished = true;
            return Ok(());
        };
        if replaced.is_some() && self.is_damaged_save(key, &ours) {
            match self.read_there(key).await? {
                Some(theirs) => self.keep_both(key, theirs).await?,
                None => self.is_unfinished = true,
            }
            return Ok(());
        }
        self.upload(key, replaced.as_ref(), &ours.bytes).await?;
        Ok(())
    }

    fn check(&self, file: &File) -> Result<Stamp, Cause> {
        Ok(self.slots.check_file(file.bytes.clone())?.0)
    }

    /// Whether it should be a save and is damaged. One that is too new or under another key is not.
    fn is_damaged_save(&self, key: &str, file: &File) -> bool {
        Role::of(key).is_some() && self.check(file).is_err_and(|cause| cause.is_loss())
    }

    /// One keeps the name, and the other becomes a conflicted copy, unless the first carries it on.
    async fn keep_both(&mut self, key: &str, theirs: File) -> Result<(), Cause> {
        let Some(ours) = self.read_here(key).await? else {
            self.is_unfinished = true;
            return Ok(());
        };
        if is_list(key) {
            let joined = joined_lists(&theirs.bytes, &ours.bytes);
            if self.change_here(key, Some(ours.digest), Some(&joined)).await? {
                self.upload(key, Some(&theirs.revision), &joined).await?;
            }
            return Ok(());
        }
        let (keeps_ours, is_carried) = match (self.check(&ours), self.check(&theirs)) {
            (Ok(ours), Ok(theirs)) if ours.has_seen(&theirs) && ours.age() > theirs.age() => {
                (true, ours.carries_on(&theirs))
            }
            // Otherwise the bucket's file keeps the name, so that all devices come to the same result.
            (Ok(ours), Ok(theirs)) => (false, theirs.carries_on(&ours)),
            // Theirs gives way only if it is lost and ours is not. One that is too new may be sound.
            (ours, Err(theirs)) => {
                let is_ours_lost = ours.is_err_and(|cause| cause.is_loss());
                (theirs.is_loss() && !is_ours_lost, false)
            }
            (Err(_), Ok(_)) => (false, false),
        };
        let loser = if keeps_ours { &theirs } else { &ours };
        if !is_carried && Role::of(key).is_some() && !self.leave_copy(key, loser).await? {
            return Ok(());
        }
        if keeps_ours {
            self.upload(key, Some(&theirs.revision), &ours.bytes).await?;
        } else {
            self.download(key, Some(ours.digest), theirs).await?;
        }
        Ok(())
    }

    /// Returns whether both sides have the copy. Its name goes by its content, so that a sync which is
    /// cut off and done again makes no second one.
    async fn leave_copy(&mut self, key: &str, file: &File) -> Result<bool, Cause> {
        const SUFFIX: &str = ".conflict-";
        let original = key.rsplit_once(SUFFIX).filter(|(start, _)| Role::of(start).is_some());
        let original = original.map_or(key, |(start, _)| start);
        let copy = format!("{original}{SUFFIX}{:08x}", file.digest as u32);
        let present = self.read_here(&copy).await?.map(|present| present.digest);
        if present != Some(file.digest)
            && !self.change_here(&copy, present, Some(&file.bytes)).await?
        {
            return Ok(false);
        }
        // The next round brings the ledger up to date for it.
        self.is_unfinished = true;
        Ok(self.there.has(&copy) || self.upload(&copy, None, &file.bytes).await?)
    }
}
