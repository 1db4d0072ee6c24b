//! All the saves in a storage at one instant, as their headers show them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pulse_format::{PlaythroughId, Seen};

use crate::error::{Cause, StoreError};
use crate::layout::{KeptFile, Layout, Place, Role, says_conflict};
use crate::name::SlotName;
use crate::stamp::Stamp;

/// One file of a slot.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) key: String,
    pub(crate) place: Place,
    pub(crate) role: Role,
    pub(crate) stamp: Result<Arc<Stamp>, Cause>,
}

/// A file whose header is sound.
#[derive(Clone, Copy)]
pub(crate) struct Usable<'a> {
    pub(crate) entry: &'a Entry,
    pub(crate) stamp: &'a Arc<Stamp>,
}

#[derive(Clone)]
pub(crate) struct Survey {
    pub(crate) layout: Layout,
    entries: BTreeMap<String, Entry>,
    pub(crate) deleted_playthroughs: BTreeSet<PlaythroughId>,
    /// The keys of files that belong to those, as a crash leaves them or a sync brings them back. They
    /// have no entry.
    pub(crate) deleted_keys: Vec<String>,
}

impl Entry {
    pub(crate) fn usable(&self) -> Option<Usable<'_>> {
        Some(Usable { entry: self, stamp: self.stamp.as_ref().ok()? })
    }

    pub(crate) fn kept_file(&self) -> Option<&KeptFile> {
        if let Role::Kept(file) = &self.role { Some(file) } else { None }
    }

    /// Whether it is a slot's file, under its own name or one that a sync tool has given it.
    pub(crate) fn is_slot(&self) -> bool {
        matches!(self.role, Role::Slot | Role::RenamedSlot)
    }

    pub(crate) fn error(&self, cause: Cause) -> StoreError {
        let action = match self.role {
            Role::Slot => "read",
            Role::Backup => "read the backup of",
            Role::Kept(_) => "read a kept file of",
            Role::RenamedSlot | Role::RenamedCopy => "read a conflicted copy of",
        };
        StoreError::new(action, Some(self.place.name.as_str()), cause)
    }
}

impl Survey {
    pub(crate) fn new(layout: Layout, deleted_playthroughs: BTreeSet<PlaythroughId>) -> Self {
        Self { layout, entries: BTreeMap::new(), deleted_playthroughs, deleted_keys: Vec::new() }
    }

    /// Notes what a key holds now.
    pub(crate) fn set(&mut self, key: &str, stamp: Result<Arc<Stamp>, Cause>) {
        let Some((place, role)) = Role::of(key) else { return };
        let playthrough = stamp.as_ref().ok().map(|stamp| stamp.lineage.playthrough);
        if playthrough.is_some_and(|id| self.deleted_playthroughs.contains(&id)) {
            self.entries.remove(key);
            self.deleted_keys.push(key.to_owned());
            return;
        }
        if !self.layout.has(key) {
            self.layout.add(key);
        }
        self.entries.insert(key.to_owned(), Entry { key: key.to_owned(), place, role, stamp });
    }

    /// Notes that a file has failed, though its header was sound.
    pub(crate) fn fail(&mut self, key: &str, cause: Cause) {
        if let Some(entry) = self.entries.get_mut(key) {
            entry.stamp = Err(cause);
        }
    }

    pub(crate) fn remove(&mut self, key: &str) {
        self.entries.remove(key);
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Entry> {
        self.entries.get(key)
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.entries.values()
    }

    pub(crate) fn usable(&self) -> impl Iterator<Item = Usable<'_>> + Clone {
        self.entries().filter_map(Entry::usable)
    }

    /// Whether a load may take this file: it is a slot, or the backup of one that is bad or missing.
    pub(crate) fn is_current(&self, entry: &Entry) -> bool {
        entry.is_slot()
            || entry.role == Role::Backup
                && self.get(&entry.place.key).and_then(Entry::usable).is_none()
    }

    /// Every save that is here, and every one that those had seen.
    pub(crate) fn seen(&self) -> Seen {
        let mut seen = Seen::default();
        for file in self.usable() {
            file.stamp.add_to(&mut seen);
        }
        seen
    }

    /// Finds the files that pass for slots, and are another slot's file as a sync tool has renamed it.
    pub(crate) fn find_renamed_slots(&mut self) {
        let slots = self.entries().filter(|entry| entry.role == Role::Slot);
        let renamed = slots.filter_map(|entry| Some((entry.key.clone(), self.true_slot(entry)?)));
        for (key, name) in Vec::from_iter(renamed) {
            let place = self.layout.place(&name);
            if let Some(entry) = self.entries.get_mut(&key) {
                entry.place = place;
                entry.role = Role::RenamedSlot;
            }
        }
    }

    fn true_slot(&self, entry: &Entry) -> Option<SlotName> {
        let name = &entry.place.name;
        let Ok(stamp) = &entry.stamp else {
            // With no header to go by, the name has to say it all.
            if !says_conflict(name.as_str()) {
                return None;
            }
            let slots = self.entries().map(|other| &other.place.name);
            let origins = slots.filter(|slot| name.addition_to(slot).is_some_and(says_conflict));
            return origins.max().cloned();
        };
        let written_to = recorded_slot(stamp, name)?;
        if says_conflict(name.addition_to(&written_to)?) {
            return Some(written_to);
        }
        // OneDrive and iCloud add only a device's name or a number, as a player who copies a file
        // does. What gives their copies away is a rival in the slot that they were written to.
        let rival = self.get(&self.layout.place(&written_to).key)?.usable()?;
        rival.stamp.is_concurrent_with(stamp).then_some(written_to)
    }
}

/// The slot that a save was written to, if the name that it has now is that with an addition.
pub(crate) fn recorded_slot(stamp: &Stamp, name: &SlotName) -> Option<SlotName> {
    if stamp.lineage.slot == name.as_str() {
        return None;
    }
    SlotName::new(&stamp.lineage.slot).ok().filter(|slot| name.addition_to(slot).is_some())
}

/// The files that no other of these has seen. There is at most one for each device.
pub(crate) fn unseen<'a>(files: impl IntoIterator<Item = Usable<'a>>) -> Vec<Usable<'a>> {
    // Of copies of one save, the one in a slot is the one to name.
    let rank = |file: &Usable<'_>| {
        let role = &file.entry.role;
        (file.stamp.age(), *role == Role::Slot, file.entry.is_slot(), *role == Role::Backup)
    };
    let mut last_by_device = BTreeMap::new();
    for file in files {
        let last = last_by_device.entry(file.stamp.lineage.device).or_insert(file);
        if rank(&file) > rank(last) {
            *last = file;
        }
    }
    let last = Vec::from_iter(last_by_device.into_values());
    // To ask for a later age as well means that even forged headers leave one file unseen.
    let is_seen = |file: &Usable<'_>| {
        let is_later = |other: &&Usable<'_>| other.stamp.age() > file.stamp.age();
        last.iter().filter(is_later).any(|other| other.stamp.has_seen(file.stamp))
    };
    last.iter().copied().filter(|file| !is_seen(file)).collect()
}

/// The last of these to be written. The clock decides only between devices that knew nothing of
/// each other.
pub(crate) fn newest<'a>(files: impl IntoIterator<Item = Usable<'a>>) -> Option<Usable<'a>> {
    unseen(files).into_iter().max_by_key(|file| (file.stamp.metadata().saved_at, file.stamp.age()))
}
