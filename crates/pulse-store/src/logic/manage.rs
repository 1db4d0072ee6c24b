//! Copying and renaming slots.

use pulse_format::Header;

use super::files::SoundFile;
use super::write::{Put, SlotWritten};
use super::{AsyncSlots, on_slot};
use crate::error::{Cause, StoreError};
use crate::layout::Place;
use crate::name::SlotName;
use crate::storage::{Condition, WriteOptions};
use crate::survey::recorded_slot;

impl AsyncSlots {
    /// See [`Slots::copy`](crate::Slots::copy).
    pub async fn copy(&self, from: &str, to: &str) -> Result<SlotWritten, StoreError> {
        let to = &SlotName::new(to)?;
        let from = &SlotName::new(from)?;
        on_slot("copy", from, async {
            let _lock = self.lock_for_writing().await?;
            let layout = self.layout().await?;
            let source = layout.place(from);
            let mut file = self.load(&source.key).await?.ok_or(Cause::Missing("such slot"))?;
            if source.key == layout.place(to).key {
                return Err(Cause::Taken(source.name.to_string()));
            }
            record_slot_name(&mut file, to)?;
            let condition = Condition::Always;
            let put = Put { name: to, plain: file.plain, condition, keeps_replaced: false };
            self.put(put, |_, _| Ok(())).await
        })
        .await
    }

    /// See [`Slots::rename`](crate::Slots::rename).
    pub async fn rename(&self, from: &str, to: &str) -> Result<(), StoreError> {
        let to = &Place::new(&SlotName::new(to)?);
        let from = &SlotName::new(from)?;
        on_slot("rename", from, async {
            let _lock = self.lock_for_writing().await?;
            // A file of a deleted playthrough is not listed, so it must not hold a name.
            self.sweep_deleted_files(&mut self.survey_where(|_, _| false).await?).await;
            let mut layout = self.layout().await?;
            let from = layout.place(from);
            let rival = layout.place(&to.name);
            if !layout.has_slot(&from) {
                return Err(Cause::Missing("such slot"));
            }
            if rival.key != from.key && layout.has_slot(&rival) {
                return Err(Cause::Taken(rival.name.to_string()));
            }
            // The slot first: a backup that a crash left alone at the new name would block it.
            if layout.has(&from.key) {
                self.record_slot_name_in_place(&from.key, &to.name).await?;
                self.storage().rename(&from.key, &to.key).await?;
            }
            if layout.has(&from.backup_key()) {
                self.storage().rename(&from.backup_key(), &to.backup_key()).await?;
            }
            if from.name == to.name {
                return Ok(());
            }
            for file in layout.kept(&from.name) {
                let moved = layout.next_kept(to, file.reason());
                self.storage().rename(file.file_name(), moved.file_name()).await?;
                layout.add(moved.file_name());
            }
            Ok(())
        })
        .await
    }

    async fn record_slot_name_in_place(&self, key: &str, to: &SlotName) -> Result<(), Cause> {
        // A file that this build cannot read is moved as it is.
        let Ok(Some(mut file)) = self.load(key).await else { return Ok(()) };
        if record_slot_name(&mut file, to)? {
            let sealed = self.settings.sealing.seal(&file.plain)?;
            let options = WriteOptions::new().with_condition(Condition::Unchanged(&file.revision));
            let bytes = sealed.as_deref().unwrap_or(&file.plain);
            self.storage().write(key, bytes, options).await?.ok_or(Cause::Changed)?;
        }
        Ok(())
    }
}

/// Records the new name in a file that would otherwise pass for a sync tool's copy of the old one.
/// Returns whether that was needed.
fn record_slot_name(file: &mut SoundFile, to: &SlotName) -> Result<bool, Cause> {
    if recorded_slot(&file.stamp, to).is_none() {
        return Ok(false);
    }
    let mut metadata = file.stamp.metadata().clone();
    if let Some(lineage) = &mut metadata.lineage {
        lineage.slot = to.to_string();
    }
    Header::replace_metadata(&mut file.plain, &metadata)?;
    Ok(true)
}
