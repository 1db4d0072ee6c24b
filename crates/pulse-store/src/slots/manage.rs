//! Copying, renaming and deleting slots.

use super::write::SlotWritten;
use super::{Slots, lock, on_slot};
use crate::error::{Cause, StoreError};
use crate::layout::Place;
use crate::name::SlotName;
use crate::storage::Condition;

impl Slots {
    /// Copies a sound slot byte for byte, so the copy shows the same time and metadata.
    ///
    /// What `to` held is backed up or kept, as by [`write`](Self::write).
    pub fn copy(
        &self,
        from: impl AsRef<str>,
        to: impl AsRef<str>,
    ) -> Result<SlotWritten, StoreError> {
        let to = SlotName::new(to.as_ref())?;
        on_slot("copy", from.as_ref(), |from| {
            self.exclusively(|layout| {
                let (from, to) = (layout.place(from), layout.place(&to));
                let file = self.load(&from.key)?.ok_or(Cause::Missing("such slot"))?;
                if from.key == to.key {
                    return Err(Cause::Taken(to.name.to_string()));
                }
                self.put(&layout, &to, &file.bytes, Condition::Always, None)
            })
        })
    }

    /// Renames a slot with its backup and kept files. No other slot may have the new name, even one
    /// of which only the backup is left.
    ///
    /// This is also the way to change the letter case that a slot is listed with.
    pub fn rename(&self, from: impl AsRef<str>, to: impl AsRef<str>) -> Result<(), StoreError> {
        let to = Place::new(&SlotName::new(to.as_ref())?);
        on_slot("rename", from.as_ref(), |from| {
            self.exclusively(|layout| {
                let (from, rival) = (layout.place(from), layout.place(&to.name));
                if !layout.has_slot(&from) {
                    return Err(Cause::Missing("such slot"));
                }
                if rival.key != from.key && layout.has_slot(&rival) {
                    return Err(Cause::Taken(rival.name.to_string()));
                }
                // The slot first: a backup that a crash left alone at the new name would block it.
                if layout.has(&from.key) {
                    self.storage.rename(&from.key, &to.key)?;
                }
                let marked = lock(&self.to_keep).remove(&from.name);
                lock(&self.to_keep).extend(marked.map(|reason| (to.name.clone(), reason)));
                if layout.has(&from.backup_key()) {
                    self.storage.rename(&from.backup_key(), &to.backup_key())?;
                }
                for file in layout.kept(&from.name).iter().filter(|_| from.name != to.name) {
                    let moved = self.layout()?.next_kept(&to, file.reason());
                    self.storage.rename(file.file_name(), moved.file_name())?;
                }
                Ok(())
            })
        })
    }

    /// Deletes a slot and its backup, and tells whether the slot existed. Its kept files stay.
    pub fn delete(&self, name: impl AsRef<str>) -> Result<bool, StoreError> {
        on_slot("delete", name.as_ref(), |name| {
            self.exclusively(|layout| {
                let place = layout.place(name);
                // Backup first: left alone by a crash, it would bring the slot back as an older save.
                self.storage.delete(&place.backup_key())?;
                // So would one that an interrupted rename left under another letter case.
                for lone in layout.lone_backups().filter(|lone| lone.name == *name) {
                    self.storage.delete(&lone.backup_key())?;
                }
                self.storage.delete(&place.key)?;
                lock(&self.to_keep).remove(name);
                Ok(layout.has_slot(&place))
            })
        })
    }
}
