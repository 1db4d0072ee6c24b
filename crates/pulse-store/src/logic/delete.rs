//! Deleting a slot, a playthrough or everything, so that it stays deleted.

use std::collections::{BTreeSet, HashMap, HashSet};

use pulse_format::{PlaythroughId, RandomId};
use pulse_text::Escaped;

use super::protect::Protection;
use super::{AsyncSlots, Shared, on_all, on_slot};
use crate::error::{Cause, StoreError, StoreErrorKind};
use crate::layout::{KeepReason, Layout, Role};
use crate::lock;
use crate::name::SlotName;
use crate::storage::{Condition, WriteOptions};
use crate::survey::{Entry, Survey};

/// Each device lists the playthroughs that it has deleted in a file of its own, so that a sync tool
/// never has two versions of one list.
const LIST_START: &str = "deleted-";
const LIST_END: &str = ".pulse.list";
const MAX_LISTED: usize = 1024;
/// An id in hexadecimal digits, and a line end that an editor may have made two bytes.
const LONGEST_LINE: usize = 18;

/// How many deletions there had been when a save was asked for. A later one cancels that save.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deletions(u64);

#[derive(Default)]
pub(super) struct DeletionLog {
    count: Deletions,
    /// The count after the last deletion of each slot, and of all.
    slots: HashMap<SlotName, Deletions>,
    all: Deletions,
}

impl DeletionLog {
    fn note(&mut self, slot: Option<&SlotName>) {
        self.count.0 += 1;
        match slot {
            Some(slot) => {
                self.slots.insert(slot.clone(), self.count);
            }
            None => {
                self.slots.clear();
                self.all = self.count;
            }
        }
    }
}

impl Shared {
    /// Cancels every save that has been asked for, here and in all profiles and options within.
    pub(super) fn cancel_saves_within(&self) {
        lock(&self.deletions).note(None);
        lock(&self.recent).clear();
        for subfolder in lock(&self.subfolders).values() {
            subfolder.cancel_saves_within();
        }
    }
}

impl AsyncSlots {
    pub(crate) fn deletions(&self) -> Deletions {
        lock(&self.shared.deletions).count
    }

    pub(super) fn check_not_deleted(&self, name: &SlotName, since: Deletions) -> Result<(), Cause> {
        let log = lock(&self.shared.deletions);
        let last = log.slots.get(name).copied().unwrap_or(log.all);
        if last > since { Err(Cause::SlotDeleted) } else { Ok(()) }
    }

    /// See [`Slots::delete`](crate::Slots::delete).
    pub async fn delete(&self, name: &str) -> Result<bool, StoreError> {
        let name = &SlotName::new(name)?;
        // Before the wait for the lock, so that a save that waits for it too is cancelled.
        lock(&self.shared.deletions).note(Some(name));
        on_slot("delete", name, async {
            let _lock = self.lock_for_writing().await?;
            let mut survey = self.survey().await?;
            let place = survey.layout.place(name);
            let existed = survey.layout.has_slot(&place);
            let backups = survey.layout.backups(&place);

            // A conflicted copy has to go too, or Continue would take it. The player may never have
            // seen it, so it becomes a kept file.
            let is_copy = |entry: &&Entry| {
                entry.role == Role::RenamedSlot
                    && entry.place.name == *name
                    && entry.key != place.key
            };
            let copies = Vec::from_iter(survey.entries().filter(is_copy).cloned());
            let mut kept = Vec::new();
            let mut protection = Protection::new(self, &mut survey, None, &mut kept);
            for copy in copies {
                protection.set_aside(&copy.place, &copy.key, KeepReason::Conflict).await?;
                protection.delete(&copy.key).await?;
            }
            // Backups first: left alone by a crash, one would bring the slot back as an older save.
            for key in backups.iter().chain([&place.key]) {
                self.storage().delete(key).await?;
            }
            Ok(existed)
        })
        .await
    }

    /// See [`Slots::delete_playthrough`](crate::Slots::delete_playthrough).
    pub async fn delete_playthrough(&self, id: PlaythroughId) -> Result<(), StoreError> {
        lock(&self.shared.recent).forget(id);
        on_all("delete the playthrough", async {
            let _lock = self.lock_for_writing().await?;
            // Once it is listed its files count as gone, whatever a crash leaves of them.
            let listed = self.list_as_deleted(id).await;
            let mut survey = self.survey_where(|_, _| true).await?;
            if listed.is_err() {
                // A disk that has no room for the list can still lose the files.
                survey.deleted_playthroughs.insert(id);
                for entry in Vec::from_iter(survey.entries().cloned()) {
                    survey.set(&entry.key, entry.stamp);
                }
            }
            self.remove_deleted_files(&mut survey).await?;
            self.list_as_deleted(id).await
        })
        .await
    }

    /// Deletes the files of deleted playthroughs, and what would then stand in for them.
    async fn remove_deleted_files(&self, survey: &mut Survey) -> Result<(), Cause> {
        let deleted_keys = std::mem::take(&mut survey.deleted_keys);
        let mut slots = HashSet::new();
        for (place, _) in deleted_keys.iter().filter_map(|key| Role::of(key)) {
            slots.insert(place.name);
        }
        let neighbours = survey.entries().filter(|entry| slots.contains(&entry.place.name));
        let neighbours = Vec::from_iter(neighbours.cloned());

        let mut kept = Vec::new();
        let mut protection = Protection::new(self, survey, None, &mut kept);
        for entry in neighbours {
            // A damaged file has no header to name its playthrough. It has shared a slot with the
            // deleted one, and so is taken to belong to it.
            let is_damaged =
                entry.stamp.as_ref().is_err_and(|it| it.kind() == StoreErrorKind::Damaged);
            if is_damaged {
                protection.delete(&entry.key).await?;
            } else if entry.role == Role::Backup && deleted_keys.contains(&entry.place.key) {
                protection.protect(&entry.key).await?;
                protection.delete(&entry.key).await?;
            }
        }
        // A backup sorts after its slot, and has to go before it.
        for key in deleted_keys.iter().rev() {
            protection.delete(key).await?;
        }
        Ok(())
    }

    /// Deletes what a crash has left of deleted playthroughs, or a sync has brought back.
    pub(super) async fn sweep_deleted_files(&self, survey: &mut Survey) {
        if let Err(error) = self.remove_deleted_files(survey).await {
            tracing::warn!(error = %Escaped(error), "a file of a deleted playthrough could not be removed");
        }
    }

    /// See [`Slots::delete_all`](crate::Slots::delete_all).
    pub async fn delete_all(&self) -> Result<(), StoreError> {
        lock(&self.shared.deletions).note(None);
        lock(&self.shared.recent).clear();
        on_all("delete all slots", async {
            if self.layout().await?.keys().next().is_none() {
                // There is nothing to delete, and taking the lock would create the folder.
                return Ok(());
            }
            let _lock = self.lock_for_writing().await?;
            let layout = self.layout().await?;
            let keys = Vec::from_iter(layout.keys().filter(|key| Role::of(key).is_some()));
            // A backup sorts after its slot, and has to go before it.
            for key in keys.into_iter().rev() {
                self.storage().delete(key).await?;
            }
            Ok(())
        })
        .await
    }

    pub(super) async fn deleted_playthroughs(
        &self,
        layout: &Layout,
    ) -> Result<BTreeSet<PlaythroughId>, Cause> {
        let mut ids = BTreeSet::new();
        for key in lists_in(layout) {
            match self.read_list_cached(layout, &key).await {
                Ok(listed) => ids.extend(listed),
                Err(cause) if cause.is_temporary() => return Err(cause),
                // To fail here would keep the player from all their saves for good.
                Err(error) => {
                    tracing::warn!(error = %Escaped(error), "a list of deleted playthroughs is unreadable")
                }
            }
        }
        Ok(ids)
    }

    /// Reads each revision of a list only once.
    async fn read_list_cached(
        &self,
        layout: &Layout,
        key: &str,
    ) -> Result<Vec<PlaythroughId>, Cause> {
        let Some(revision) = layout.revision(key) else { return self.read_list(key).await };
        let cached = lock(&self.cache).deleted_lists.get(key, revision);
        if let Some(ids) = cached {
            return Ok(ids);
        }
        let ids = self.read_list(key).await?;
        lock(&self.cache).deleted_lists.insert(key, revision.clone(), ids.clone());
        Ok(ids)
    }

    async fn read_list(&self, key: &str) -> Result<Vec<PlaythroughId>, Cause> {
        let start = self.storage().peek(key, MAX_LISTED * LONGEST_LINE).await?;
        Ok(parse_list(&start.map(|(bytes, _)| bytes).unwrap_or_default()))
    }

    async fn list_as_deleted(&self, id: PlaythroughId) -> Result<(), Cause> {
        const ATTEMPTS: usize = 32;
        // On a remote storage all processes share one list, and have no lock to take turns with.
        let is_shared = self.storage().is_remote();
        let key = format!("{LIST_START}{:016x}{LIST_END}", self.settings.device.file_id.0);
        for _ in 0..ATTEMPTS {
            let layout = if is_shared { Some(self.layout().await?) } else { None };
            let mut ids = self.read_list(&key).await?;
            if ids.contains(&id) {
                return Ok(());
            }
            ids.push(id);
            let condition = match &layout {
                Some(layout) if !layout.has(&key) => Condition::Absent,
                Some(layout) => {
                    layout.revision(&key).map_or(Condition::Always, Condition::Unchanged)
                }
                None => Condition::Always,
            };
            let options = WriteOptions::new().with_condition(condition);
            if self.storage().write(&key, &format_list(&ids), options).await?.is_some() {
                return Ok(());
            }
        }
        Err(Cause::Changed)
    }
}

fn parse_list(bytes: &[u8]) -> Vec<PlaythroughId> {
    let text = String::from_utf8_lossy(bytes);
    let ids = text.lines().filter_map(|line| u64::from_str_radix(line, 16).ok());
    ids.map(|id| PlaythroughId(RandomId(id))).collect()
}

fn format_list(ids: &[PlaythroughId]) -> Vec<u8> {
    let latest = &ids[ids.len().saturating_sub(MAX_LISTED)..];
    String::from_iter(latest.iter().map(|id| format!("{id}\n"))).into_bytes()
}

/// One list with the playthroughs of two.
pub(super) fn joined_lists(earlier: &[u8], later: &[u8]) -> Vec<u8> {
    let mut ids = [parse_list(earlier), parse_list(later)].concat();
    let mut listed = HashSet::new();
    ids.retain(|id| listed.insert(*id));
    format_list(&ids)
}

pub(super) fn is_list(key: &str) -> bool {
    key.starts_with(LIST_START) && key.ends_with(LIST_END)
}

/// The keys of the lists of deleted playthroughs.
pub(super) fn lists_in(layout: &Layout) -> Vec<String> {
    layout.keys().filter(|key| is_list(key)).map(str::to_owned).collect()
}
