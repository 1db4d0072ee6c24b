//! What keeps the number of files bounded: conflicted copies are taken in, and kept files go once
//! there are too many. The save has succeeded by now, so a failure here is only logged.

use std::collections::{HashMap, HashSet};

use pulse_text::Escaped;

use super::kept::KeptInfo;
use super::protect::Protection;
use crate::error::{Cause, StoreErrorKind};
use crate::layout::{KeepReason, Role};
use crate::survey::Entry;

impl Protection<'_> {
    /// Returns the kept files that it has deleted though their progress is in no other.
    pub(super) async fn tidy(&mut self) -> Vec<KeptInfo> {
        let mut sides = HashSet::new();
        for conflict in self.slots.conflicts_in(self.survey) {
            sides.extend(conflict.sides().iter().map(|side| side.file_name().to_owned()));
        }
        let mut dropped = Vec::new();
        let taken_in = self.take_in_conflicted_copies(&sides).await;
        let bounded = self.bound_kept_files(&sides, &mut dropped).await;
        if let Err(error) = taken_in.and(bounded) {
            tracing::warn!(error = %Escaped(error), "old files could not be tidied; the next save tries again");
        }
        for info in &dropped {
            tracing::info!(file = info.file().file_name(), "a kept file has made room for another");
        }
        dropped
    }

    async fn take_in_conflicted_copies(&mut self, sides: &HashSet<String>) -> Result<(), Cause> {
        let Some(new) = self.new.clone() else { return Ok(()) };
        let is_due = |entry: &&Entry| match (&entry.role, &entry.stamp) {
            _ if sides.contains(&entry.key) => false,
            // Until a load has had its chance, it may be the best file of its slot.
            (Role::RenamedSlot, Ok(stamp)) => new.has_seen(stamp) || self.is_outdated(entry),
            (Role::RenamedCopy, Ok(_)) => true,
            (Role::RenamedSlot | Role::RenamedCopy, Err(cause)) => {
                // A file that was emptied or filled with zeros looks like another program's.
                matches!(cause.kind(), StoreErrorKind::Damaged | StoreErrorKind::Foreign)
            }
            _ => false,
        };
        let mut copies = Vec::from_iter(self.survey.entries().filter(is_due).cloned());
        // The latest first, so that once it is kept it carries the earlier ones.
        copies.sort_by_key(|entry| entry.usable().map(|file| file.stamp.lineage.depth));
        for entry in copies.iter().rev() {
            self.protect(&entry.key).await?;
            self.delete(&entry.key).await?;
        }
        Ok(())
    }

    /// Whether its device has made a later save.
    fn is_outdated(&self, entry: &Entry) -> bool {
        let Some(old) = entry.usable() else { return false };
        self.survey.usable().any(|file| {
            file.stamp.lineage.device == old.stamp.lineage.device
                && file.stamp.sequence() > old.stamp.sequence()
        })
    }

    async fn bound_kept_files(
        &mut self,
        sides: &HashSet<String>,
        dropped: &mut Vec<KeptInfo>,
    ) -> Result<(), Cause> {
        // Each reason has its own bound, so that a run of damaged files pushes out no sound one.
        let mut groups = HashMap::<_, Vec<Entry>>::new();
        for entry in self.survey.entries() {
            if let Some(file) = entry.kept_file() {
                groups.entry((file.slot().clone(), file.reason())).or_default().push(entry.clone());
            }
        }
        // In a fixed order, so that the same files always lead to the same result.
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort_by(|a, b| a[0].key.cmp(&b[0].key));
        for group in groups {
            let mut excess = group.len().saturating_sub(self.slots.settings.kept_limit);
            if excess == 0 {
                continue;
            }
            let mut last_copies = Vec::new();
            for entry in least_precious_first(group, sides) {
                if excess > 0 && self.is_carried(&entry).await {
                    self.delete(&entry.key).await?;
                    excess -= 1;
                } else {
                    last_copies.push(entry);
                }
            }
            // If the network has hidden a file that carries another on, a true last copy could go in
            // place of that other. So nothing more is deleted.
            for entry in self.survey.entries() {
                if let Err(cause) = &entry.stamp
                    && self.slots.is_network_fault(cause)
                {
                    return Err(cause.clone());
                }
            }
            for entry in last_copies.iter().take(excess) {
                self.delete(&entry.key).await?;
                dropped.extend(KeptInfo::of(entry));
            }
        }
        Ok(())
    }
}

/// Those of a slot's kept files of one reason that may go, in the order in which they should.
fn least_precious_first(mut group: Vec<Entry>, sides: &HashSet<String>) -> Vec<Entry> {
    group.sort_by_key(|entry| entry.kept_file().map(|file| file.number()));
    // Two devices with different builds see a patch at each change of device. The save from before
    // the real patch must outlast those.
    let edition = |entry: &Entry| {
        let is_original = entry.kept_file()?.reason() == KeepReason::Migrated;
        let stamp = entry.usable().filter(|_| is_original)?.stamp;
        let lineage = &stamp.lineage;
        Some((lineage.playthrough, lineage.build, stamp.metadata().game_version.clone()))
    };
    let editions = Vec::from_iter(group.iter().map(edition));

    // The one that has just been set aside always stays.
    group.pop();
    group.retain(|entry| {
        // What cannot be judged, for lack of a key or for the moment, may be the most precious.
        let is_unjudged = entry
            .stamp
            .as_ref()
            .is_err_and(|cause| cause.is_temporary() || cause.kind() == StoreErrorKind::WrongKey);
        !is_unjudged && !sides.contains(&entry.key)
    });
    group.sort_by_cached_key(|entry| {
        let own = edition(entry);
        let is_unique = own.is_none() || editions.iter().filter(|it| **it == own).count() == 1;
        let stamp = entry.stamp.as_ref().ok();
        (is_unique, stamp.map(|stamp| (stamp.metadata().play_time, stamp.lineage.depth)))
    });
    group
}
