//! The one rule for old saves: a write never destroys the last copy of progress that it does not
//! carry on. It is decided from the files alone, so it holds across restarts, processes and devices.

use std::sync::Arc;

use pulse_format::Content;
use xxhash_rust::xxh3::xxh3_128;

use super::AsyncSlots;
use crate::error::{Cause, StoreErrorKind};
use crate::layout::{KeepReason, KeptFile, Place, Role};
use crate::stamp::Stamp;
use crate::survey::{Entry, Survey, Usable};

/// Two files that differ nearly always do so within their headers.
const COMPARED_FIRST: usize = 64 << 10;

/// Applies that rule during one change. Whoever makes one holds the write lock.
pub(super) struct Protection<'a> {
    pub(super) slots: &'a AsyncSlots,
    pub(super) survey: &'a mut Survey,
    /// The save that is being written, if any.
    pub(super) new: Option<Arc<Stamp>>,
    /// What has been set aside so far.
    kept: &'a mut Vec<KeptFile>,
}

impl<'a> Protection<'a> {
    pub(super) fn new(
        slots: &'a AsyncSlots,
        survey: &'a mut Survey,
        new: Option<Arc<Stamp>>,
        kept: &'a mut Vec<KeptFile>,
    ) -> Self {
        Self { slots, survey, new, kept }
    }

    /// Protects a slot's sound file and its backup. Returns whether the slot's file is to become the backup.
    pub(super) async fn before_replacing(&mut self, place: &Place) -> Result<bool, Cause> {
        let backup = place.backup_key();
        let is_backup_carried = self.is_backup_carried(place);
        let slot_is_safe = self.protect(&place.key).await;
        let backup_is_safe = if is_backup_carried { Ok(()) } else { self.protect(&backup).await };
        if !self.slots.settings.has_backups {
            slot_is_safe?;
            if backup_is_safe.is_ok() && self.survey.get(&backup).is_some() {
                self.delete(&backup).await?;
            }
            return Ok(false);
        }
        // A write can succeed though its backup fails, and over a network it often does. So there the
        // backup is no safe place for a file that could not be set aside, and the write fails.
        if self.slots.storage().is_remote() {
            return slot_is_safe.and(backup_is_safe).map(|()| true);
        }
        // A disk with no room for a copy may still have room for the save. Whichever of the two
        // files could not be set aside is then the backup, and the next write tries again.
        match (slot_is_safe, backup_is_safe) {
            (_, Ok(())) => Ok(true),
            (Ok(()), Err(_)) => Ok(false),
            (Err(cause), Err(_)) => Err(cause),
        }
    }

    fn is_backup_carried(&self, place: &Place) -> bool {
        let stamp = |key: &str| Some(self.survey.get(key)?.usable()?.stamp);
        let Some((slot, backup)) = stamp(&place.key).zip(stamp(&place.backup_key())) else {
            return false;
        };
        // Of saves with no lineage, all that is known is that the one has followed the other.
        slot.carries_on(backup) || !slot.has_lineage() && !backup.has_lineage()
    }

    /// Sets a file aside, unless its progress is safe elsewhere.
    pub(super) async fn protect(&mut self, key: &str) -> Result<(), Cause> {
        let Some(entry) = self.survey.get(key).cloned() else { return Ok(()) };
        let reason = match &entry.stamp {
            Ok(_) if self.is_carried(&entry).await => return Ok(()),
            // A file with damage behind its header must not push out a sound one of that reason.
            Ok(stamp) => match self.slots.load_surveyed(key).await {
                Err(cause) if cause.kind() == StoreErrorKind::Damaged => KeepReason::Damaged,
                _ => self.reason_not_carried(stamp),
            },
            Err(cause) => reason_to_keep(cause),
        };
        self.set_aside(&entry.place, key, reason).await?;
        Ok(())
    }

    /// Whether all the progress in a file is also in the new save, or in a sound file that stays.
    pub(super) async fn is_carried(&mut self, entry: &Entry) -> bool {
        let Some(old) = entry.usable() else { return false };
        if let Some(new) = &self.new {
            let content = old.stamp.lineage.content;
            if new.carries_on(old.stamp)
                || new.has_same_content(old.stamp)
                || content == Content::NotBegun
                || content == Content::Part && new.lineage.content == Content::Part
            {
                return true;
            }
        }
        let heirs = self.survey.usable().filter(|file| can_inherit(*file, old));
        for key in Vec::from_iter(heirs.map(|file| file.entry.key.clone())) {
            // Its header says nothing of damage further in.
            match self.slots.load_surveyed(&key).await {
                Ok(Some(file)) if file.stamp.descends_from(old.stamp) => return true,
                Ok(_) => self.survey.remove(&key),
                Err(cause) => self.survey.fail(&key, cause),
            }
        }
        false
    }

    fn reason_not_carried(&self, old: &Stamp) -> KeepReason {
        let Some(new) = &self.new else { return KeepReason::Replaced };
        if new.is_concurrent_with(old) {
            KeepReason::Conflict
        } else if new.lineage.playthrough != old.lineage.playthrough {
            KeepReason::Playthrough
        } else if new.lineage.patches > old.lineage.patches {
            KeepReason::Migrated
        } else {
            KeepReason::Abandoned
        }
    }

    /// Sets aside the other sides of each conflict that the new save settles.
    pub(super) async fn keep_losers(&mut self) -> Result<(), Cause> {
        let Some(new) = self.new.clone() else { return Ok(()) };
        for conflict in self.slots.conflicts_in(self.survey) {
            let sides = conflict.sides();
            if sides.iter().all(|side| side.stamp.lineage.playthrough != new.lineage.playthrough) {
                continue;
            }
            for side in sides {
                let has_lost = new.has_seen(&side.stamp) && !new.descends_from(&side.stamp);
                if has_lost && let Some(entry) = self.survey.get(side.file_name()).cloned() {
                    self.set_aside(&entry.place, &entry.key, KeepReason::Conflict).await?;
                }
            }
        }
        Ok(())
    }

    /// Copies a file to where no save replaces it, unless a kept file has the same bytes already.
    pub(super) async fn set_aside(
        &mut self,
        place: &Place,
        key: &str,
        reason: KeepReason,
    ) -> Result<Option<KeptFile>, Cause> {
        let Some(entry) = self.survey.get(key).cloned() else { return Ok(None) };
        for file in self.survey.layout.kept(&place.name).into_iter().rev() {
            if file.file_name() == key
                || self.have_same_bytes(key, file.file_name()).await.unwrap_or(false)
            {
                return Ok(Some(file));
            }
        }
        let file = self.survey.layout.next_kept(place, reason);
        self.slots.storage().copy(key, file.file_name()).await?;
        self.survey.set(file.file_name(), entry.stamp);
        self.kept.push(file.clone());
        Ok(Some(file))
    }

    async fn have_same_bytes(&self, a: &str, b: &str) -> Result<bool, Cause> {
        let storage = self.slots.storage();
        let Some(start) = storage.peek(a, COMPARED_FIRST).await? else { return Ok(false) };
        if Some(&start) != storage.peek(b, COMPARED_FIRST).await?.as_ref() {
            return Ok(false);
        }
        // A file past the limit is never read. If it is a save, its header has a digest of the rest.
        let (_, len) = start;
        if len <= COMPARED_FIRST as u64 || len > self.slots.settings.limits.max_bytes() {
            return Ok(true);
        }
        // One after the other, so that only one is in memory.
        let first = storage.read(a).await?.map(|(bytes, _)| xxh3_128(&bytes));
        let second = storage.read(b).await?.map(|(bytes, _)| xxh3_128(&bytes));
        Ok(first == second)
    }

    pub(super) async fn delete(&mut self, key: &str) -> Result<(), Cause> {
        self.slots.storage().delete(key).await?;
        self.survey.remove(key);
        Ok(())
    }
}

/// Whether `old` may go because `heir` is there.
///
/// Two devices can judge the same files at once, so no two files may each count as the other's heir.
fn can_inherit(heir: Usable<'_>, old: Usable<'_>) -> bool {
    // A backup or a conflicted copy is about to go itself.
    let stays = matches!(heir.entry.role, Role::Slot | Role::Kept(_));
    if !stays || heir.entry.key == old.entry.key {
        return false;
    }
    if !heir.stamp.is_same_save(old.stamp) {
        return heir.stamp.carries_on(old.stamp);
    }
    match (&old.entry.role, heir.entry.kept_file()) {
        (Role::Kept(_), Some(_)) => heir.entry.key < old.entry.key,
        (Role::Kept(_) | Role::Slot, None) => false,
        _ => true,
    }
}

/// What a file is kept as, given why it could not be read.
pub(super) fn reason_to_keep(cause: &Cause) -> KeepReason {
    match cause.kind() {
        StoreErrorKind::Foreign => KeepReason::Foreign,
        StoreErrorKind::TooNew => KeepReason::TooNew,
        StoreErrorKind::OverLimit => KeepReason::OverLimit,
        StoreErrorKind::NotEncrypted => KeepReason::Refused,
        StoreErrorKind::Io | StoreErrorKind::WrongKey => KeepReason::Unreadable,
        _ => KeepReason::Damaged,
    }
}
