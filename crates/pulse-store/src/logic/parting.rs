//! Saving when the program may be ended before the storage has answered a single call.
//!
//! A browser that closes a tab finishes the transactions that it has been given, and runs no more of
//! the page's code. A write takes several calls, each of which waits for the one before. So while the
//! storage [may be cut off](crate::Storage::may_be_cut_off), a save first leaves a *parting copy*, under
//! a new key and going by the last survey. That replaces nothing, and so needs no look at the storage.
//!
//! The copy counts as a file of its slot. If the write goes on, its tidying removes the copy. If not,
//! the next run puts the copy into the slot.

use std::sync::atomic::Ordering;

use pulse_text::Escaped;

use super::write::Put;
use super::{AsyncSlots, PreparedSave};
use crate::error::Cause;
use crate::layout::{Layout, Place, Role, is_parting_copy};
use crate::lock;
use crate::storage::{Condition, WriteOptions};
use crate::survey::{Entry, Survey};

impl AsyncSlots {
    /// Keeps a survey for [`survey_if_cut_off`](Self::survey_if_cut_off). Every storage needs one kept, since
    /// nothing tells beforehand whether it will later say that it may be cut off.
    pub(super) fn keep_as_last_survey(&self, survey: &Survey) {
        *lock(&self.shared.last_survey) = Some(survey.clone());
    }

    /// The last survey, if there may be no time to take another.
    pub(super) fn survey_if_cut_off(&self) -> Option<Survey> {
        if self.storage().may_be_cut_off() { lock(&self.shared.last_survey).clone() } else { None }
    }

    /// It ignores a failure, because the write that follows meets the same one and reports it.
    pub(super) async fn leave_parting_copy(&self, save: &PreparedSave) {
        let Some(survey) = self.survey_if_cut_off() else { return };
        let leave = async {
            self.check_not_deleted(&save.name, save.asked_after)?;
            let mut plain = save.plain.clone();
            let seen = save.playthrough.seen_or(|| survey.seen());
            self.stamp_as_newest(&survey, &mut plain, &mut save.metadata.clone(), seen)?;
            let bytes = self.settings.sealing.seal(&plain)?.unwrap_or(plain);
            let key = survey.layout.place(&save.name).new_parting_key();
            self.storage().write(&key, &bytes, WriteOptions::new()).await?;
            Ok::<(), Cause>(())
        };
        let _ = leave.await;
    }

    /// A full survey, with the parting copies of earlier runs in their slots.
    pub(super) async fn survey_for_load(&self) -> Result<Survey, Cause> {
        let survey = self.survey().await?;
        if self.finish_parting_saves(&survey.layout).await {
            return self.survey().await;
        }
        Ok(survey)
    }

    /// The same for a survey of only some files.
    pub(super) async fn survey_for_menu(
        &self,
        is_wanted: impl Fn(&Place, &Role) -> bool + Sync,
    ) -> Result<Survey, Cause> {
        let survey = self.survey_where(&is_wanted).await?;
        if self.finish_parting_saves(&survey.layout).await {
            return self.survey_where(&is_wanted).await;
        }
        Ok(survey)
    }

    /// Puts the parting copies of earlier runs into their slots, and returns whether files may have changed.
    /// It goes by the caller's listing, so that a storage with no such copy gets no further request.
    ///
    /// Only the first call does anything, because a later one could meet the copy of a save that this run
    /// is still writing. A copy that stays, as for lack of room, is still loaded.
    pub(super) async fn finish_parting_saves(&self, layout: &Layout) -> bool {
        let has_been_tried = self.shared.has_finished_parting.swap(true, Ordering::AcqRel);
        if has_been_tried || !layout.keys().any(is_parting_copy) {
            return false;
        }
        if let Err(error) = self.put_parting_copies().await {
            tracing::warn!(error = %Escaped(error), "a save from the last visit could not be put into its slot");
        }
        true
    }

    async fn put_parting_copies(&self) -> Result<(), Cause> {
        let _lock = self.lock_for_writing().await?;
        let survey = self.survey().await?;
        let age = |entry: &Entry| entry.usable().map(|file| file.stamp.age());
        let mut copies = Vec::from_iter(survey.entries().filter(|it| is_parting_copy(&it.key)));
        // Another tab may have saved to the slot since. The next write then sets the copy aside.
        copies.retain(|copy| age(copy) > survey.get(&copy.place.key).and_then(age));
        copies.sort_by_key(|copy| age(copy));
        for copy in copies {
            let Some(file) = self.load(&copy.key).await? else { continue };
            let name = &copy.place.name;
            let put = Put {
                name,
                plain: file.plain,
                condition: Condition::Always,
                keeps_replaced: false,
            };
            self.put(put, |_, _| Ok(())).await?;
        }
        Ok(())
    }
}
