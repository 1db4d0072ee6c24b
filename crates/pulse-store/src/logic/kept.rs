//! Kept files as a game sees them, and bringing an earlier save back into its slot.

use std::cmp::Reverse;
use std::sync::Arc;

use pulse_format::{Header, Lineage, Metadata, SaveGame};

use super::protect::Protection;
use super::write::{Present, Put, SlotWritten};
use super::{AsyncSlots, on_all, on_slot};
use crate::conflict::Side;
use crate::error::{Cause, StoreError};
use crate::layout::{KeepReason, KeptFile, Role};
use crate::name::SlotName;
use crate::playthrough::{extended, new_branch};
use crate::stamp::Stamp;
use crate::storage::Condition;
use crate::survey::{Entry, Survey};

/// A kept file as a row of a menu.
#[derive(Clone, Debug)]
pub struct KeptInfo {
    file: KeptFile,
    stamp: Result<Arc<Stamp>, StoreError>,
}

impl KeptInfo {
    pub(super) fn of(entry: &Entry) -> Option<Self> {
        let stamp = entry.stamp.clone().map_err(|cause| entry.error(cause));
        Some(Self { file: entry.kept_file()?.clone(), stamp })
    }

    /// Its slot, its reason and its name.
    pub fn file(&self) -> &KeptFile {
        &self.file
    }

    /// Time, play time, label, thumbnail and the rest, or what is wrong with its header.
    pub fn metadata(&self) -> Result<&Metadata, &StoreError> {
        self.stamp.as_ref().map(|stamp| stamp.metadata())
    }

    /// The length of the file in bytes, unless its header is bad.
    pub fn size(&self) -> Option<u64> {
        self.stamp.as_ref().ok().map(|stamp| stamp.size)
    }
}

impl AsyncSlots {
    /// See [`Slots::keep`](crate::Slots::keep).
    pub async fn keep(
        &self,
        name: &str,
        reason: KeepReason,
    ) -> Result<Option<KeptFile>, StoreError> {
        let name = &SlotName::new(name)?;
        on_slot("set aside", name, async {
            let _lock = self.lock_for_writing().await?;
            let mut survey = self.survey().await?;
            let place = survey.layout.place(name);
            let present = self.inspect(&mut survey, &place, Condition::Always).await;
            let is_lost = match &present {
                Present::Nothing => true,
                Present::Sound(_) => false,
                Present::Bad(cause) => cause.is_loss(),
            };
            let backup = place.backup_key();
            if !is_lost || survey.get(&backup).is_none() {
                return self.keep_key(&mut survey, &place.key, reason).await;
            }
            let kept = self.keep_key(&mut survey, &backup, reason).await?;
            // It may have opened when the game loaded it, and is then the one that the game means.
            if matches!(present, Present::Bad(cause) if cause.io_kind().is_some()) {
                self.keep_key(&mut survey, &place.key, KeepReason::Unreadable).await?;
            }
            Ok(kept)
        })
        .await
    }

    /// Sets aside the very file that a read has named.
    #[doc(hidden)]
    pub async fn keep_file(
        &self,
        file_name: &str,
        reason: KeepReason,
    ) -> Result<Option<KeptFile>, StoreError> {
        on_all("set a save aside", async {
            let _lock = self.lock_for_writing().await?;
            self.keep_key(&mut self.survey().await?, file_name, reason).await
        })
        .await
    }

    async fn keep_key(
        &self,
        survey: &mut Survey,
        key: &str,
        reason: KeepReason,
    ) -> Result<Option<KeptFile>, Cause> {
        let Some(place) = survey.get(key).map(|entry| entry.place.clone()) else { return Ok(None) };
        // The next write brings the number back within its bound, and can say what that has cost.
        Protection::new(self, survey, None, &mut Vec::new()).set_aside(&place, key, reason).await
    }

    /// See [`Slots::kept`](crate::Slots::kept).
    pub async fn kept(&self, name: &str) -> Result<Vec<KeptFile>, StoreError> {
        let name = &SlotName::new(name)?;
        let survey = self.survey_where(|_, _| false);
        let survey = on_slot("list the kept files of", name, survey).await?;
        let mut files = survey.layout.kept(name);
        files.retain(|file| survey.deleted_keys.iter().all(|key| key != file.file_name()));
        Ok(files)
    }

    /// See [`Slots::list_kept`](crate::Slots::list_kept).
    pub async fn list_kept(&self) -> Result<Vec<KeptInfo>, StoreError> {
        let survey = self.survey_where(|_, role| matches!(role, Role::Kept(_)));
        let survey = on_all("list the kept files", survey).await?;
        let mut files = Vec::from_iter(survey.entries().filter_map(KeptInfo::of));
        files.sort_by_key(|info| Reverse(info.stamp.as_ref().ok().map(|stamp| stamp.age())));
        Ok(files)
    }

    /// See [`Slots::read_kept`](crate::Slots::read_kept).
    pub async fn read_kept(&self, file: &KeptFile) -> Result<Option<SaveGame>, StoreError> {
        on_slot("read a kept file of", file.slot(), async {
            let read = self.read_file(&self.layout().await?, file.file_name()).await?;
            Ok(read.map(|(game, _)| game))
        })
        .await
    }

    /// See [`Slots::delete_kept`](crate::Slots::delete_kept).
    pub async fn delete_kept(&self, file: &KeptFile) -> Result<(), StoreError> {
        on_slot("delete a kept file of", file.slot(), async {
            let _lock = self.lock_for_writing().await?;
            Ok(self.storage().delete(file.file_name()).await?)
        })
        .await
    }

    /// See [`Slots::restore_kept`](crate::Slots::restore_kept).
    pub async fn restore_kept(&self, file: &KeptFile) -> Result<SlotWritten, StoreError> {
        on_slot("restore a kept file to", file.slot(), async {
            let _lock = self.lock_for_writing().await?;
            let sound = self.load(file.file_name()).await?;
            let sound = sound.ok_or(Cause::Missing("such kept file"))?;
            self.restore(file.slot(), &sound.stamp, sound.plain, true).await
        })
        .await
    }

    /// See [`Slots::restore_backup`](crate::Slots::restore_backup).
    pub async fn restore_backup(&self, name: &str) -> Result<SlotWritten, StoreError> {
        let name = &SlotName::new(name)?;
        on_slot("restore the backup of", name, async {
            let _lock = self.lock_for_writing().await?;
            let sound = self.load(&self.layout().await?.place(name).backup_key()).await?;
            let sound = sound.ok_or(Cause::Missing("backup"))?;
            self.restore(name, &sound.stamp, sound.plain, true).await
        })
        .await
    }

    /// See [`Slots::resolve`](crate::Slots::resolve).
    pub async fn resolve(&self, side: &Side) -> Result<SlotWritten, StoreError> {
        on_slot("resolve the conflict in", side.slot(), async {
            let _lock = self.lock_for_writing().await?;
            let sound = self.load(side.file_name()).await?;
            let sound = sound.filter(|file| file.stamp.is_same_save(&side.stamp));
            let sound = sound.ok_or(Cause::Changed)?;
            self.restore(side.slot(), &sound.stamp, sound.plain, false).await
        })
        .await
    }

    /// Puts a file that a tool has edited into a slot, and keeps the one that was there. An ordinary
    /// write would record the tool as the build that made it, which the game takes for a patch.
    pub(crate) async fn restore_edited(
        &self,
        name: &SlotName,
        plain: Vec<u8>,
    ) -> Result<SlotWritten, StoreError> {
        on_slot("put the edited save into", name, async {
            let _lock = self.lock_for_writing().await?;
            let stamp = Stamp::new(Header::parse(&plain)?, plain.len() as u64);
            self.restore(name, &stamp, plain, true).await
        })
        .await
    }

    /// Writes a file again as if it had been loaded and saved, so that Continue takes it on every
    /// device. Its content and time stay as they are.
    pub(super) async fn restore(
        &self,
        name: &SlotName,
        stamp: &Stamp,
        plain: Vec<u8>,
        keeps_replaced: bool,
    ) -> Result<SlotWritten, Cause> {
        let device = &self.settings.device;
        let mut metadata = stamp.metadata().clone();
        metadata.lineage = Some(Lineage {
            device: device.id,
            device_name: device.name.to_string(),
            slot: name.to_string(),
            branches: extended(stamp.lineage.branches.clone(), new_branch()),
            depth: stamp.lineage.depth.saturating_add(1),
            ..stamp.lineage.clone()
        });
        let put = Put { name, plain, condition: Condition::Always, keeps_replaced };
        self.put(put, |survey, plain| {
            self.stamp_as_newest(survey, plain, &mut metadata, survey.seen())
        })
        .await
    }
}
