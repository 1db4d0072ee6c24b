//! Setting a slot's content aside, and bringing an earlier content back.

use std::io;

use pulse_format::SaveGame;

use super::write::{Present, SlotWritten};
use super::{Slots, lock, on_slot};
use crate::error::{Cause, StoreError, StoreErrorKind};
use crate::layout::{KeepReason, KeptFile, Layout, Place};
use crate::name::SlotName;
use crate::storage::Condition;

/// Larger files are set aside without looking for an equal one, which takes both into memory.
const MAX_COMPARED_LEN: u64 = 64 << 20;

impl Slots {
    /// Sets a copy of the slot's present content aside, where no later save replaces it.
    ///
    /// Call it for a save that was refused or migrated. The copy is made now, so it holds across a
    /// restart, and only once however often this is called. The slot itself stays. If it is
    /// damaged or missing, the save in question is its backup, and that is what is kept. Gives
    /// `None` if there is neither.
    ///
    /// If the copy fails, these `Slots` and their clones make it before they next overwrite the
    /// slot, and do not overwrite it otherwise. The same goes for a slot that cannot be opened now,
    /// whose backup is kept at once.
    pub fn keep(
        &self,
        name: impl AsRef<str>,
        reason: KeepReason,
    ) -> Result<Option<KeptFile>, StoreError> {
        on_slot("set aside", name.as_ref(), |name| {
            lock(&self.to_keep).insert(name.clone(), reason);
            self.exclusively(|layout| {
                let place = layout.place(name);
                let present = self.inspect(&place);
                let mut kept = None;
                if present.is_lost() {
                    kept = self.set_aside(&place, &place.backup_key(), reason)?;
                }
                if kept.is_none() {
                    kept = self.set_aside(&place, &place.key, reason)?;
                }
                // It may be sound, and later than the backup that was kept in its place.
                if !matches!(present, Present::Unopenable) {
                    lock(&self.to_keep).remove(name);
                }
                Ok(kept)
            })
        })
    }

    /// Like [`keep`](Self::keep), but the copy is made only when these `Slots` or their clones are
    /// about to overwrite the slot. This call touches no file.
    pub fn keep_before_overwrite(
        &self,
        name: impl AsRef<str>,
        reason: KeepReason,
    ) -> Result<(), StoreError> {
        on_slot("set aside", name.as_ref(), |name| {
            lock(&self.to_keep).insert(name.clone(), reason);
            Ok(())
        })
    }

    /// What has been set aside from a slot, oldest first. Pulse never deletes these by itself.
    pub fn kept(&self, name: impl AsRef<str>) -> Result<Vec<KeptFile>, StoreError> {
        on_slot("list the kept files of", name.as_ref(), |name| Ok(self.layout()?.kept(name)))
    }

    /// The save in a file that was set aside, or `None` if the file has gone.
    pub fn read_kept(&self, file: &KeptFile) -> Result<Option<SaveGame>, StoreError> {
        on_slot("read a kept file of", file.slot().as_str(), |_| {
            Ok(self.load(file.file_name())?.map(|file| file.game))
        })
    }

    /// Deletes a file that was set aside.
    pub fn delete_kept(&self, file: &KeptFile) -> Result<(), StoreError> {
        self.storage.delete(file.file_name()).map_err(|error| {
            StoreError::new("delete a kept file of", Some(file.slot().as_str()), error)
        })
    }

    /// Puts a kept file back into its slot, if this build can read it. What the slot holds is kept.
    pub fn restore_kept(&self, file: &KeptFile) -> Result<SlotWritten, StoreError> {
        on_slot("restore a kept file to", file.slot().as_str(), |name| {
            self.exclusively(|layout| {
                self.restore(&layout, &layout.place(name), file.file_name(), "such kept file")
            })
        })
    }

    /// Puts the backup into its slot, if it is sound. What the slot holds is kept.
    pub fn restore_backup(&self, name: impl AsRef<str>) -> Result<SlotWritten, StoreError> {
        on_slot("restore the backup of", name.as_ref(), |name| {
            self.exclusively(|layout| {
                let place = layout.place(name);
                self.restore(&layout, &place, &place.backup_key(), "backup")
            })
        })
    }

    fn restore(
        &self,
        layout: &Layout,
        place: &Place,
        key: &str,
        what: &'static str,
    ) -> Result<SlotWritten, Cause> {
        let file = self.load(key)?.ok_or(Cause::Missing(what))?;
        self.put(layout, place, &file.bytes, Condition::Always, Some(KeepReason::Replaced))
    }

    /// Passes on a failure to read a slot for the game. If the storage was to blame, the next write
    /// keeps the save: once it opens again it would pass for an earlier one, and be rotated away.
    pub(super) fn unread(&self, name: &SlotName, cause: Cause) -> Cause {
        if cause.kind() == StoreErrorKind::Io {
            lock(&self.to_keep).entry(name.clone()).or_insert(KeepReason::Damaged);
        }
        cause
    }

    /// Before `new` fills a lost slot, keeps its backup if the game may not have carried on from
    /// it. The write after this one replaces the backup unseen. The caller holds the lock.
    pub(super) fn keep_last_backup(
        &self,
        place: &Place,
        present: &Present,
        new: &[u8],
    ) -> io::Result<Option<KeptFile>> {
        let key = place.backup_key();
        let marked = lock(&self.to_keep).get(&place.name).copied();
        // That mark is for the file that does not open, and not for the backup that stood in.
        let marked = marked.filter(|reason| {
            !matches!((present, reason), (Present::Unopenable, KeepReason::Damaged))
        });
        let found = match self.load(&key) {
            // A strict read takes such a slot for an empty one.
            Ok(Some(file)) if matches!(present, Present::Nothing) && file.bytes != new => {
                Some(KeepReason::Replaced)
            }
            Ok(_) => None,
            // No write replaces a folder, and none could be copied.
            Err(Cause::Io(error)) if error.kind() == io::ErrorKind::IsADirectory => {
                return Ok(None);
            }
            Err(cause) => Some(reason_to_keep(&cause)),
        };
        marked.or(found).map_or(Ok(None), |reason| self.set_aside(place, &key, reason))
    }

    /// Keeps a copy of the slot's file or of its backup. The caller holds the lock.
    pub(super) fn set_aside(
        &self,
        place: &Place,
        key: &str,
        reason: KeepReason,
    ) -> io::Result<Option<KeptFile>> {
        if let Ok(None) = self.storage.peek(key, 0) {
            return Ok(None);
        }
        let layout = self.layout()?;
        let mut earlier = layout.kept(&place.name).into_iter().rev();
        let file = earlier
            .find(|file| self.same_content(key, file.file_name()).unwrap_or(false))
            .unwrap_or_else(|| layout.next_kept(place, reason));
        if !layout.has(file.file_name()) {
            self.storage.copy(key, file.file_name())?;
        }
        Ok(Some(file))
    }

    fn same_content(&self, a: &str, b: &str) -> io::Result<bool> {
        let start = self.storage.peek(a, 256)?;
        if start.as_ref().is_none_or(|(_, len)| *len > MAX_COMPARED_LEN)
            || start != self.storage.peek(b, 256)?
        {
            return Ok(false);
        }
        let content = |key| self.storage.read(key).map(|file| file.map(|(bytes, _)| bytes));
        Ok(content(a)? == content(b)?)
    }
}

/// What a file is kept as, given why it could not be read.
pub(super) fn reason_to_keep(cause: &Cause) -> KeepReason {
    match cause.kind() {
        StoreErrorKind::Foreign => KeepReason::Foreign,
        StoreErrorKind::TooNew => KeepReason::TooNew,
        StoreErrorKind::OverLimit => KeepReason::OverLimit,
        _ => KeepReason::Damaged,
    }
}
