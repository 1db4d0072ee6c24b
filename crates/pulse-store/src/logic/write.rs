//! The second half of a write: the save's place in the order, and putting it into its slot.

use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use pulse_format::{Header, Metadata, PlaythroughId, SaveGame, Seen};

use super::kept::KeptInfo;
use super::protect::{Protection, reason_to_keep};
use super::{AsyncSlots, PreparedSave, on_slot};
use crate::conflict::Conflict;
use crate::error::{Cause, StoreError, StoreErrorKind};
use crate::layout::{KeepReason, KeptFile, Place, Role};
use crate::name::SlotName;
use crate::stamp::{Stamp, note_save};
use crate::storage::{Condition, Revision, WriteOptions};
use crate::survey::Survey;

/// How often a write starts over because another writer got in first. Only storage without a lock
/// needs more than two rounds.
const ROUNDS: usize = 32;

/// More saves than anybody makes while one file cannot be read.
const SEQUENCE_GAP: u64 = 1 << 20;

/// A write that has reached the disk.
#[derive(Clone, Debug)]
pub struct SlotWritten {
    name: SlotName,
    stamp: Arc<Stamp>,
    revision: Revision,
    kept: Vec<KeptFile>,
    dropped: Vec<KeptInfo>,
    conflicts: Vec<Conflict>,
}

impl SlotWritten {
    /// The slot, spelled as it is listed.
    pub fn name(&self) -> &SlotName {
        &self.name
    }

    /// The length of its file in bytes.
    pub fn size(&self) -> u64 {
        self.stamp.size
    }

    /// Its revision, for the next conditional write.
    pub fn revision(&self) -> &Revision {
        &self.revision
    }

    /// The playthrough that it belongs to.
    pub fn playthrough(&self) -> PlaythroughId {
        self.stamp.lineage.playthrough
    }

    /// The first of [`all_kept`](Self::all_kept), which is most often the slot's earlier content.
    pub fn kept(&self) -> Option<&KeptFile> {
        self.kept.first()
    }

    /// Every file that this write has set aside.
    pub fn all_kept(&self) -> &[KeptFile] {
        &self.kept
    }

    /// The kept files that it has deleted to stay within the [limit](crate::Slots::with_kept_limit),
    /// and whose progress is in no other file.
    pub fn dropped(&self) -> &[KeptInfo] {
        &self.dropped
    }

    /// Where two devices have both played on, now that this save is there.
    pub fn conflicts(&self) -> &[Conflict] {
        &self.conflicts
    }
}

/// What is to be put into a slot.
pub(super) struct Put<'a> {
    pub(super) name: &'a SlotName,
    /// A sound file, not yet encrypted.
    pub(super) plain: Vec<u8>,
    pub(super) condition: Condition<'a>,
    /// Whether a sound save in the slot is kept, even if the new one carries it on.
    pub(super) keeps_replaced: bool,
}

/// What a write finds in its slot.
pub(super) enum Present {
    Nothing,
    Sound(Revision),
    Bad(Cause),
}

impl AsyncSlots {
    /// See [`Slots::write`](crate::Slots::write).
    pub async fn write(&self, name: &str, game: &SaveGame) -> Result<SlotWritten, StoreError> {
        self.commit(self.prepare(name, game)?).await
    }

    /// See [`Slots::write_if`](crate::Slots::write_if).
    pub async fn write_if(
        &self,
        name: &str,
        game: &SaveGame,
        condition: Condition<'_>,
    ) -> Result<SlotWritten, StoreError> {
        self.commit_if(self.prepare(name, game)?, condition).await
    }

    /// See [`Slots::commit`](crate::Slots::commit).
    pub async fn commit(&self, save: PreparedSave) -> Result<SlotWritten, StoreError> {
        self.commit_if(save, Condition::Always).await
    }

    /// See [`Slots::commit_if`](crate::Slots::commit_if).
    pub async fn commit_if(
        &self,
        save: PreparedSave,
        condition: Condition<'_>,
    ) -> Result<SlotWritten, StoreError> {
        if condition == Condition::Always {
            self.leave_parting_copy(&save).await;
        }
        let PreparedSave { name, plain, mut metadata, playthrough, asked_after } = save;
        on_slot("write", &name, async {
            let _lock = self.lock_for_writing().await?;
            self.check_not_deleted(&name, asked_after)?;
            let put = Put { name: &name, plain, condition, keeps_replaced: false };
            let written = self.put(put, |survey, plain| {
                let seen = playthrough.seen_or(|| self.seen_by_new_game(survey));
                self.check_not_overtaken(survey, &name, &metadata, &seen)?;
                self.stamp_as_newest(survey, plain, &mut metadata, seen)
            });
            let written = written.await?;
            playthrough.note_written(&written.stamp);
            Ok(written)
        })
        .await
    }

    /// Gives a file this metadata, with a place in the order after every save in the storage.
    pub(super) fn stamp_as_newest(
        &self,
        survey: &Survey,
        plain: &mut Vec<u8>,
        metadata: &mut Metadata,
        seen: Seen,
    ) -> Result<(), Cause> {
        let sequence = self.next_sequence(survey, &seen);
        metadata.sequence = Some(sequence);
        if let Some(lineage) = &mut metadata.lineage {
            lineage.seen = seen;
            note_save(&mut lineage.seen, lineage.device, sequence - 1);
        }
        Ok(Header::replace_metadata(plain, metadata)?)
    }

    fn next_sequence(&self, survey: &Survey, seen: &Seen) -> u64 {
        let here = survey.seen();
        let last = here.devices.values().chain(seen.devices.values()).max().copied().unwrap_or(0);
        let mut slots = survey.entries().filter(|entry| survey.is_current(entry));
        let has_hidden_save = slots.any(|entry| {
            use StoreErrorKind::{Io, OverLimit, TooNew, WrongKey};
            let kind = entry.stamp.as_ref().err().map(Cause::kind);
            matches!(kind, Some(Io | OverLimit | TooNew | WrongKey))
        });
        if !has_hidden_save {
            // A save that is lost here may have reached another device. If this one took its number,
            // that device would seem to have seen this one too, and a conflict would be missed.
            let gap = if has_lost_save(survey) { SEQUENCE_GAP } else { 1 };
            return last.saturating_add(gap);
        }
        // The file that cannot be read may have a higher number than any other, and may itself have
        // leapt in this way. A wrong clock can then spoil the order, but cannot lose a save.
        let now =
            (self.settings.clock)().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        last.saturating_add(SEQUENCE_GAP).max(now.as_micros() as u64)
    }

    /// Puts a file into a slot. Before each attempt, `complete` may rewrite its header from a fresh
    /// survey. The caller holds the write lock.
    pub(super) async fn put(
        &self,
        mut put: Put<'_>,
        mut complete: impl FnMut(&Survey, &mut Vec<u8>) -> Result<(), Cause>,
    ) -> Result<SlotWritten, Cause> {
        let mut kept = Vec::new();
        for _ in 0..ROUNDS {
            let mut survey = self.survey().await?;
            complete(&survey, &mut put.plain)?;
            let sealed = self.settings.sealing.seal(&put.plain)?;
            let bytes = sealed.as_deref().unwrap_or(&put.plain);
            let stamp = Arc::new(Stamp::new(Header::parse(&put.plain)?, bytes.len() as u64));
            if survey.deleted_playthroughs.contains(&stamp.lineage.playthrough) {
                return Err(Cause::PlaythroughDeleted);
            }
            self.sweep_deleted_files(&mut survey).await;

            let place = survey.layout.place(put.name);
            let mut protection = Protection::new(self, &mut survey, Some(stamp.clone()), &mut kept);
            let revision = match self.replace(&mut protection, &place, &put, bytes).await {
                Ok(Some(revision)) => revision,
                Ok(None) => continue,
                // Another writer has taken the name of a kept file.
                Err(cause) if cause.io_kind() == Some(io::ErrorKind::AlreadyExists) => continue,
                Err(cause) => return Err(cause),
            };
            self.note_sound(&place.key, &revision, &stamp);
            protection.survey.set(&place.key, Ok(stamp.clone()));
            let dropped = protection.tidy().await;
            let conflicts = self.conflicts_in(&survey);
            self.keep_as_last_survey(&survey);
            return Ok(SlotWritten { name: place.name, stamp, revision, kept, dropped, conflicts });
        }
        Err(Cause::Changed)
    }

    /// Gives `None` if the slot was not as the survey had it.
    async fn replace(
        &self,
        protection: &mut Protection<'_>,
        place: &Place,
        put: &Put<'_>,
        bytes: &[u8],
    ) -> Result<Option<Revision>, Cause> {
        let present = self.inspect(protection.survey, place, put.condition).await;
        let listed = protection.survey.layout.revision(&place.key).cloned();
        let (is_allowed, expected) = match &present {
            Present::Nothing => (put.condition.allows(None), Condition::Absent),
            Present::Sound(revision) => {
                (put.condition.allows(Some(revision)), Condition::Unchanged(revision))
            }
            // The fault is in the game's key, and a build with the right one must find its save.
            Present::Bad(cause) if cause.kind() == StoreErrorKind::WrongKey => {
                return Err(cause.clone());
            }
            Present::Bad(cause) if cause.is_temporary() && put.condition != Condition::Always => {
                return Err(cause.clone());
            }
            Present::Bad(cause) if self.is_network_fault(cause) => return Err(cause.clone()),
            Present::Bad(_) => {
                // With no lock between machines, another writer may be replacing the bad file too.
                let expected = match &listed {
                    Some(revision) if self.storage().is_remote() => Condition::Unchanged(revision),
                    _ => Condition::Always,
                };
                (put.condition == Condition::Always, expected)
            }
        };
        if !is_allowed {
            return Err(Cause::Changed);
        }

        protection.keep_losers().await?;
        let backup = place.backup_key();
        let mut options = WriteOptions::new().with_condition(expected);
        match &present {
            Present::Nothing => {}
            Present::Bad(cause) => {
                protection.set_aside(place, &place.key, reason_to_keep(cause)).await?;
            }
            Present::Sound(_) => {
                if put.keeps_replaced {
                    protection.set_aside(place, &place.key, KeepReason::Replaced).await?;
                }
                if protection.before_replacing(place).await? {
                    options = options.with_backup(&backup);
                }
            }
        }

        let revision = match self.storage().write(&place.key, bytes, options).await {
            Ok(revision) => revision,
            // The storage cannot check the revision of a file that has stopped opening. No other
            // failure is tried again: if only the final flush has failed, the slot has the new save
            // already, and a second write would put that in place of the backup.
            Err(error) if matches!(present, Present::Sound(_)) => {
                return match self.load(&place.key).await {
                    Err(cause) if cause.is_loss() && cause.io_kind().is_some() => Ok(None),
                    _ => Err(error.into()),
                };
            }
            Err(error) => return Err(error.into()),
        };
        if revision.is_some() && options.backup().is_some() {
            let replaced = protection.survey.get(&place.key).map(|entry| entry.stamp.clone());
            protection.survey.set(&backup, replaced.unwrap_or(Err(Cause::Changed)));
        }
        Ok(revision)
    }

    /// Checks the whole of a slot's file, since only a sound one may become the backup.
    pub(super) async fn inspect(
        &self,
        survey: &mut Survey,
        place: &Place,
        condition: Condition<'_>,
    ) -> Present {
        let stamp = match survey.get(&place.key).map(|entry| entry.stamp.clone()) {
            None => return Present::Nothing,
            Some(Err(cause)) => return Present::Bad(cause),
            Some(Ok(stamp)) => stamp,
        };
        // The storage checks the revision anyway, so the last one seen is tried without reading.
        let known = self.take_sound_revision(&place.key, &stamp);
        if let Some(revision) = known.filter(|revision| condition.allows(Some(revision))) {
            return Present::Sound(revision);
        }
        match self.load_surveyed(&place.key).await {
            Ok(Some(file)) => {
                if file.stamp.fingerprint() != stamp.fingerprint() {
                    survey.set(&place.key, Ok(file.stamp));
                }
                Present::Sound(file.revision)
            }
            Ok(None) => Present::Nothing,
            Err(cause) => {
                survey.fail(&place.key, cause.clone());
                Present::Bad(cause)
            }
        }
    }
}

/// Whether there is a slot whose last save has left no header to read.
fn has_lost_save(survey: &Survey) -> bool {
    survey.entries().any(|entry| match entry.role {
        Role::Backup => survey.is_current(entry),
        Role::Slot => entry.stamp.as_ref().is_err_and(|it| it.kind() == StoreErrorKind::Damaged),
        _ => false,
    })
}
