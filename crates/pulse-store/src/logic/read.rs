//! Reading a slot, and falling back to the best that is left of it.

use pulse_format::{SaveGame, Seen};

use super::files::SoundFile;
use super::{AsyncSlots, on_slot};
use crate::conflict::{Conflict, ConflictPolicy};
use crate::error::{Cause, StoreError};
use crate::layout::{Layout, Place, Role};
use crate::lock;
use crate::name::SlotName;
use crate::playthrough::Playthrough;
use crate::storage::Revision;
use crate::survey::{Entry, Survey, newest};

pub(super) const ONLY_A_BACKUP: Cause = Cause::Missing("file for it, only a backup");

/// A save from [`read_latest`](crate::Slots::read_latest) or
/// [`read_or_recover`](crate::Slots::read_or_recover), and what the player should be told of it.
#[derive(Clone, Debug)]
pub struct SlotRead {
    game: SaveGame,
    slot: SlotName,
    file_name: String,
    size: u64,
    revision: Option<Revision>,
    recovered_from: Option<StoreError>,
    pub(super) passed_over: Vec<StoreError>,
    conflicts: Vec<Conflict>,
}

impl SlotRead {
    /// The save.
    pub fn game(&self) -> &SaveGame {
        &self.game
    }

    /// Takes the save.
    pub fn into_game(self) -> SaveGame {
        self.game
    }

    /// The slot that it belongs to.
    pub fn slot(&self) -> &SlotName {
        &self.slot
    }

    /// The file that was read, such as `Slot1.pulse.bak`.
    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    /// The length of that file in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// If this is the backup, what was wrong with the slot. Tell the player: they lose the progress
    /// between the two.
    pub fn recovered_from(&self) -> Option<&StoreError> {
        self.recovered_from.as_ref()
    }

    /// What is wrong with each file that is, or may be, newer than this one.
    pub fn passed_over(&self) -> &[StoreError] {
        &self.passed_over
    }

    /// Where two devices have both played on. If this save is a side, the next save settles that
    /// conflict for it.
    pub fn conflicts(&self) -> &[Conflict] {
        &self.conflicts
    }

    /// The slot's revision for a conditional write, if this is the slot's own file.
    pub fn revision(&self) -> Option<&Revision> {
        self.revision.as_ref()
    }
}

impl AsyncSlots {
    /// See [`Slots::read`](crate::Slots::read).
    pub async fn read(&self, name: &str) -> Result<Option<SaveGame>, StoreError> {
        Ok(self.read_with_revision(name).await?.map(|(game, _)| game))
    }

    /// See [`Slots::read_with_revision`](crate::Slots::read_with_revision).
    pub async fn read_with_revision(
        &self,
        name: &str,
    ) -> Result<Option<(SaveGame, Revision)>, StoreError> {
        let name = &SlotName::new(name)?;
        self.on_load(name, async {
            let layout = self.layout_for_load().await?;
            self.read_file(&layout, &layout.place(name).key).await
        })
        .await
    }

    async fn layout_for_load(&self) -> Result<Layout, Cause> {
        // A game has to have seen what other servers have saved, or its own saves are refused.
        if self.storage().is_remote() {
            return Ok(self.survey_for_load().await?.layout);
        }
        let layout = self.layout().await?;
        if self.finish_parting_saves(&layout).await {
            return self.layout().await;
        }
        Ok(layout)
    }

    /// See [`Slots::read_backup`](crate::Slots::read_backup).
    pub async fn read_backup(&self, name: &str) -> Result<Option<SaveGame>, StoreError> {
        let name = &SlotName::new(name)?;
        on_slot("read the backup of", name, async {
            let layout = self.layout().await?;
            let key = layout.place(name).backup_key();
            Ok(self.read_file(&layout, &key).await?.map(|(game, _)| game))
        })
        .await
    }

    /// See [`Slots::read_or_recover`](crate::Slots::read_or_recover).
    pub async fn read_or_recover(&self, name: &str) -> Result<Option<SlotRead>, StoreError> {
        self.read_slot(name, true).await
    }

    /// [`read_or_recover`](Self::read_or_recover), for a caller that may forbid taking the backup.
    #[doc(hidden)]
    pub async fn read_slot(
        &self,
        name: &str,
        may_recover: bool,
    ) -> Result<Option<SlotRead>, StoreError> {
        let name = &SlotName::new(name)?;
        self.on_load(name, async {
            let mut survey = self.survey_for_load().await?;
            let place = survey.layout.place(name);
            while let Some(key) = self.choose_in(&survey, &place, may_recover)? {
                if let Some(file) = self.try_to_load(&mut survey, &key).await? {
                    return Ok(self.slot_read(&survey, &key, file));
                }
            }
            Ok(None)
        })
        .await
    }

    /// The key of the best file of one slot, as far as the survey knows.
    fn choose_in(
        &self,
        survey: &Survey,
        place: &Place,
        may_recover: bool,
    ) -> Result<Option<String>, Cause> {
        let problem_of = |key: &str| survey.get(key)?.stamp.as_ref().err();
        let problem = problem_of(&place.key);
        if let Some(cause) = problem.filter(|cause| !may_recover || !cause.is_loss()) {
            return Err(cause.clone());
        }
        let backup = place.backup_key();
        let is_candidate = |entry: &&Entry| {
            entry.key == place.key
                || entry.role == Role::RenamedSlot && entry.place.name == place.name
                || entry.key == backup && may_recover && survey.is_current(entry)
        };
        let candidates = survey.entries().filter(is_candidate);
        // A file that cannot be read just now may be the newest, so no other is taken in its place.
        let mut problems = candidates.clone().filter_map(|entry| entry.stamp.as_ref().err());
        if let Some(cause) = problems.clone().find(|cause| cause.is_temporary()) {
            return Err(cause.clone());
        }
        match newest(candidates.filter_map(Entry::usable)) {
            Some(file) => self.apply_policy(survey, &file.entry.key, Some(&place.name)).map(Some),
            None => match problem.or(problems.find(|cause| !cause.is_loss())) {
                Some(cause) => Err(cause.clone()),
                None => Ok(None),
            },
        }
    }

    /// The key of the side that the policy takes, if this file is in a conflict, or else its own.
    pub(super) fn apply_policy(
        &self,
        survey: &Survey,
        key: &str,
        only_in: Option<&SlotName>,
    ) -> Result<String, Cause> {
        for conflict in self.conflicts_in(survey) {
            let sides = conflict.sides().iter();
            let sides = sides.filter(|side| only_in.is_none_or(|slot| side.slot() == slot));
            let keys = Vec::from_iter(sides.map(|side| side.file_name()));
            if keys.len() > 1 && keys.contains(&key) {
                return match self.settings.policy {
                    ConflictPolicy::Ask => Err(Cause::Conflict),
                    _ => Ok(keys[0].to_owned()),
                };
            }
        }
        Ok(key.to_owned())
    }

    /// Gives `None`, and tells the survey why, if another file should be tried.
    pub(super) async fn try_to_load(
        &self,
        survey: &mut Survey,
        key: &str,
    ) -> Result<Option<SoundFile>, Cause> {
        match self.load_surveyed(key).await {
            Ok(Some(file)) => return Ok(Some(file)),
            Ok(None) => {
                // It may have been renamed, and only a new survey would find it.
                let later = self.survey().await?;
                match later.get(key) {
                    None => *survey = later,
                    Some(_) => survey.remove(key),
                }
            }
            Err(cause) if cause.is_temporary() => return Err(cause),
            Err(cause) => survey.fail(key, cause),
        }
        Ok(None)
    }

    pub(super) fn slot_read(
        &self,
        survey: &Survey,
        key: &str,
        file: SoundFile,
    ) -> Option<SlotRead> {
        let entry = survey.get(key)?;
        let place = &entry.place;
        let problem = match survey.get(&place.key) {
            Some(slot) => slot.stamp.as_ref().err().cloned(),
            None => (entry.role == Role::Backup).then_some(ONLY_A_BACKUP),
        };
        let problem =
            problem.map(|cause| StoreError::new("read", Some(place.name.as_str()), cause));
        Some(SlotRead {
            slot: place.name.clone(),
            file_name: key.to_owned(),
            size: file.stamp.size,
            revision: (entry.role == Role::Slot).then(|| file.revision.clone()),
            passed_over: Vec::from_iter(problem.clone()),
            recovered_from: problem,
            conflicts: self.conflicts_in(survey),
            game: self.start_playing(file, survey.seen()),
        })
    }

    /// Reads one file strictly, for the game to play on from.
    pub(super) async fn read_file(
        &self,
        layout: &Layout,
        key: &str,
    ) -> Result<Option<(SaveGame, Revision)>, Cause> {
        let Some(file) = self.load(key).await? else { return Ok(None) };
        if self.deleted_playthroughs(layout).await?.contains(&file.stamp.lineage.playthrough) {
            return Ok(None);
        }
        let last_seen = lock(&self.shared.last_seen).clone();
        let seen = match last_seen {
            Some(seen) => seen,
            None => self.survey().await?.seen(),
        };
        let revision = file.revision.clone();
        Ok(Some((self.start_playing(file, seen), revision)))
    }

    /// Waits for a load of a slot. After a failure the game may start afresh, and its next save must
    /// not pass for more of the old game.
    async fn on_load<T>(
        &self,
        name: &SlotName,
        load: impl Future<Output = Result<T, Cause>>,
    ) -> Result<T, StoreError> {
        let result = on_slot("read", name, load).await;
        self.note_load();
        if result.is_err() {
            lock(&self.shared.recent).clear();
        }
        result
    }

    /// A game may start afresh because its menu cannot open a slot, just as after a load that fails. Its
    /// next save must then not pass for more of that slot's playthrough.
    pub(super) fn note_unopened_slots(&self, survey: &Survey) {
        for entry in survey.entries().filter(|entry| survey.is_current(entry)) {
            if entry.stamp.as_ref().is_err_and(|cause| cause.io_kind().is_some()) {
                lock(&self.shared.recent).note_unopened(&entry.place.name);
            }
        }
    }

    /// Has the saves that follow descend from this one.
    fn start_playing(&self, file: SoundFile, mut seen: Seen) -> SaveGame {
        let SoundFile { mut game, stamp, .. } = file;
        stamp.add_to(&mut seen);
        let playthrough = Playthrough::after(&game, &stamp.lineage, seen);
        playthrough.claim_read(&mut game, &stamp.lineage, &self.settings.device);
        lock(&self.shared.recent).note(playthrough, &game);
        game
    }
}
