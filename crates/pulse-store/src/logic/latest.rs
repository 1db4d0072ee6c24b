//! Continue: the newest sound save among all slots and backups.

use std::cmp::Reverse;
use std::collections::HashSet;

use pulse_format::{Content, SaveGame};

use super::read::SlotRead;
use super::{AsyncSlots, on_all};
use crate::conflict::Conflict;
use crate::error::{Cause, StoreError, StoreErrorKind};
use crate::layout::Role;
use crate::lock;
use crate::name::SlotName;
use crate::survey::{Entry, Survey, Usable, newest};

const FIND: &str = "find the latest save";

impl AsyncSlots {
    /// See [`Slots::read_latest`](crate::Slots::read_latest).
    pub async fn read_latest(&self) -> Result<Option<SlotRead>, StoreError> {
        self.read_latest_where(|_| true).await
    }

    /// Continue, among the saves that are of use to the caller.
    #[doc(hidden)]
    pub async fn read_latest_where(
        &self,
        is_of_use: impl Fn(&SaveGame) -> bool,
    ) -> Result<Option<SlotRead>, StoreError> {
        let result = self.load_latest(is_of_use).await;
        self.note_load();
        if result.is_err() {
            // The game may start afresh, and its next save must not pass for more of the old game.
            lock(&self.shared.recent).clear();
        }
        result
    }

    /// The save that Continue would give, for a caller that only wants to look at it.
    #[doc(hidden)]
    pub async fn look_at_latest(&self) -> Option<SlotRead> {
        self.load_latest(|_| true).await.ok()?
    }

    async fn load_latest(
        &self,
        is_of_use: impl Fn(&SaveGame) -> bool,
    ) -> Result<Option<SlotRead>, StoreError> {
        let mut survey = on_all(FIND, self.survey_for_load()).await?;
        let mut useless = HashSet::new();
        loop {
            let problems = problems(&survey);
            // It may be the newest, and an older save would then cost the player progress.
            if let Some(problem) = problems.iter().find(|problem| problem.is_temporary()) {
                return Err(problem.clone());
            }
            let candidates = candidates(&survey).filter(|it| !useless.contains(&it.entry.key));
            let Some(best) = best_of(candidates) else {
                // To answer that there is no save would have the game start a new one.
                // A save that another build or key can read matters more than one that is lost.
                let first = problems.into_iter().min_by_key(StoreError::is_loss);
                return first.map_or(Ok(None), Err);
            };
            let mut entry = best.entry.clone();
            let key = self.apply_policy(&survey, &entry.key, None);
            let key = key.map_err(|cause| entry.error(cause))?;
            if !useless.contains(&key) {
                entry = survey.get(&key).cloned().unwrap_or(entry);
            }

            let file = self.try_to_load(&mut survey, &entry.key).await;
            let Some(file) = file.map_err(|cause| entry.error(cause))? else { continue };
            if !is_of_use(&file.game) {
                useless.insert(entry.key);
                continue;
            }
            let mut read = self.slot_read(&survey, &entry.key, file);
            if let Some(read) = &mut read {
                read.passed_over = problems;
                if survey.get(&entry.place.key).is_none() {
                    read.passed_over.extend(read.recovered_from().cloned());
                }
            }
            return Ok(read);
        }
    }

    /// See [`Slots::latest`](crate::Slots::latest).
    pub async fn latest(&self) -> Result<Option<SlotName>, StoreError> {
        Ok(self.latest_first().await?.into_iter().next())
    }

    /// See [`Slots::latest_first`](crate::Slots::latest_first).
    pub async fn latest_first(&self) -> Result<Vec<SlotName>, StoreError> {
        let survey = on_all(FIND, self.survey()).await?;
        self.note_unopened_slots(&survey);
        if let Some(problem) = problems(&survey).into_iter().find(StoreError::is_temporary) {
            return Err(problem);
        }
        // `read_or_recover` would refuse a slot that is too new, whatever its backup is.
        let is_readable = |file: &Usable<'_>| {
            let problem = survey.get(&file.entry.place.key).and_then(|it| it.stamp.as_ref().err());
            problem.is_none_or(Cause::is_loss)
        };
        let mut files = Vec::from_iter(candidates(&survey).filter(is_readable));
        files.sort_by_key(|file| Reverse((file.stamp.is_game(), file.stamp.age())));
        let best = best_of(files.iter().copied()).map(|best| {
            let preferred = self.apply_policy(&survey, &best.entry.key, None).ok();
            preferred.and_then(|key| survey.get(&key)).unwrap_or(best.entry)
        });

        let mut listed = HashSet::new();
        let entries = best.into_iter().chain(files.iter().map(|file| file.entry));
        let names = entries.map(|entry| entry.place.name.clone());
        Ok(names.filter(|name| listed.insert(name.clone())).collect())
    }

    /// See [`Slots::conflicts`](crate::Slots::conflicts).
    pub async fn conflicts(&self) -> Result<Vec<Conflict>, StoreError> {
        Ok(self.conflicts_in(&on_all("look for conflicts", self.survey()).await?))
    }

    /// Whether this slot, or any if none is named, holds a game that has begun or may do so.
    #[doc(hidden)]
    pub async fn holds_game(&self, name: Option<&str>) -> Result<bool, StoreError> {
        let name = name.map(SlotName::new).transpose()?;
        let survey = on_all(FIND, self.survey()).await?;
        let entries = survey.entries().filter(|entry| survey.is_current(entry));
        let mut entries =
            entries.filter(|it| name.as_ref().is_none_or(|name| it.place.name == *name));
        Ok(entries.any(|entry| match &entry.stamp {
            Ok(stamp) => stamp.is_game(),
            Err(cause) => !cause.is_loss(),
        }))
    }
}

fn candidates(survey: &Survey) -> impl Iterator<Item = Usable<'_>> + Clone {
    let current = survey.usable().filter(|file| survey.is_current(file.entry));
    current.filter(|file| file.stamp.lineage.content != Content::Part)
}

/// A game that has not begun is taken only if there is no other.
fn best_of<'a>(files: impl Iterator<Item = Usable<'a>> + Clone) -> Option<Usable<'a>> {
    newest(files.clone().filter(|file| file.stamp.is_game())).or_else(|| newest(files))
}

/// What is wrong with the files that Continue would otherwise choose from.
fn problems(survey: &Survey) -> Vec<StoreError> {
    // Another program's file is a problem only where it has taken the place of a save.
    let is_stranger = |entry: &Entry, cause: &Cause| {
        cause.kind() == StoreErrorKind::Foreign
            && (entry.role != Role::Slot || survey.get(&entry.place.backup_key()).is_none())
    };
    let mut problems = Vec::new();
    for entry in survey.entries().filter(|entry| survey.is_current(entry)) {
        if let Err(cause) = &entry.stamp
            && !is_stranger(entry, cause)
        {
            problems.push(entry.error(cause.clone()));
        }
    }
    problems
}
