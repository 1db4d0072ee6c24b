//! Writing a slot: what becomes of the file that is there, and where the new one comes in order.

use std::fmt;

use pulse_format::{FileOptions, Header, SaveGame};

use super::keep::reason_to_keep;
use super::list::best_header;
use super::{Slots, lock, on_slot};
use crate::error::{Cause, StoreError};
use crate::layout::{KeepReason, KeptFile, Layout, Place};
use crate::name::SlotName;
use crate::storage::{Condition, Revision, WriteOptions};

/// How often a write starts over because another writer got in first. Only storage without a lock
/// needs more than two rounds.
const ROUNDS: usize = 32;

/// A save that is encoded and compressed, but not yet written. Dropping it changes nothing.
pub struct PreparedSave {
    name: SlotName,
    bytes: Vec<u8>,
}

impl PreparedSave {
    /// The slot that it is for.
    pub fn name(&self) -> &SlotName {
        &self.name
    }

    /// The length of its file in bytes.
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }
}

impl fmt::Debug for PreparedSave {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedSave")
            .field("name", &self.name)
            .field("size", &self.size())
            .finish()
    }
}

/// A write that has reached the disk.
#[derive(Clone, Debug)]
pub struct SlotWritten {
    name: SlotName,
    size: u64,
    revision: Revision,
    kept: Option<KeptFile>,
}

impl SlotWritten {
    /// The slot, spelled as it is listed.
    pub fn name(&self) -> &SlotName {
        &self.name
    }

    /// The length of its file in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Its revision, for the next conditional write.
    pub fn revision(&self) -> &Revision {
        &self.revision
    }

    /// The slot's earlier content, if this write had to set it aside.
    pub fn kept(&self) -> Option<&KeptFile> {
        self.kept.as_ref()
    }
}

/// What a write finds in its slot.
pub(super) enum Present {
    Nothing,
    Sound(Revision),
    Unusable(KeepReason),
    /// The storage failed to give it, so it may yet be sound.
    Unopenable,
}

impl Present {
    /// Whether a load has to fall back to the backup.
    pub(super) fn is_lost(&self) -> bool {
        matches!(
            self,
            Self::Nothing
                | Self::Unopenable
                | Self::Unusable(KeepReason::Damaged | KeepReason::Foreign)
        )
    }
}

impl Slots {
    /// Writes a save, and returns once it is on the disk.
    ///
    /// The save that was in the slot becomes its backup. A file there that this build cannot read
    /// is [kept](Self::kept) instead, and the backup stays. If the slot is missing, or is damaged
    /// and its backup cannot be read, the backup is kept. The file's metadata gets the time and the
    /// next sequence number.
    ///
    /// After an error the slot is as it was, unless only the final sync of the folder failed: then
    /// it holds the new save, which a power cut could still take back.
    pub fn write(&self, name: impl AsRef<str>, game: &SaveGame) -> Result<SlotWritten, StoreError> {
        self.commit(self.prepare(name, game)?)
    }

    /// [`write`](Self::write), or an error of kind [`Changed`](crate::StoreErrorKind::Changed) if
    /// the condition does not hold.
    pub fn write_if(
        &self,
        name: impl AsRef<str>,
        game: &SaveGame,
        condition: Condition<'_>,
    ) -> Result<SlotWritten, StoreError> {
        self.commit_if(self.prepare(name, game)?, condition)
    }

    /// The first half of [`write`](Self::write): all the computing, and no access to storage.
    pub fn prepare(
        &self,
        name: impl AsRef<str>,
        game: &SaveGame,
    ) -> Result<PreparedSave, StoreError> {
        self.prepare_on(name.as_ref(), game, false)
    }

    /// The same, with a second thread if the game stands still and so has a core to spare.
    #[doc(hidden)]
    pub fn prepare_on(
        &self,
        name: &str,
        game: &SaveGame,
        second_thread: bool,
    ) -> Result<PreparedSave, StoreError> {
        on_slot("write", name, |name| {
            let mut game = game.clone();
            game.metadata_mut().saved_at = Some((self.clock)());
            // The real number is known only under the lock, and takes the same room.
            game.metadata_mut().sequence = Some(0);
            let options = FileOptions::default()
                .with_limits(self.limits)
                .with_compression(self.compression)
                .with_second_thread(second_thread);
            Ok(PreparedSave { name: name.clone(), bytes: game.to_bytes_with(&options)? })
        })
    }

    /// The second half of [`write`](Self::write).
    pub fn commit(&self, save: PreparedSave) -> Result<SlotWritten, StoreError> {
        self.commit_if(save, Condition::Always)
    }

    /// The second half of [`write_if`](Self::write_if).
    pub fn commit_if(
        &self,
        save: PreparedSave,
        condition: Condition<'_>,
    ) -> Result<SlotWritten, StoreError> {
        let PreparedSave { name, mut bytes } = save;
        let saved = self.exclusively(|layout| {
            Header::set_sequence(&mut bytes, self.next_sequence(&layout))?;
            self.put(&layout, &layout.place(&name), &bytes, condition, None)
        });
        saved.map_err(|cause| StoreError::new("write", Some(name.as_str()), cause))
    }

    /// One more than any save in the storage has, whatever the clock said when that was written.
    fn next_sequence(&self, layout: &Layout) -> u64 {
        let headers =
            layout.slots().filter_map(|place| best_header(&place, |key| self.header(key)));
        headers.filter_map(|header| header.metadata().sequence).max().unwrap_or(0).saturating_add(1)
    }

    /// Puts a sound file into a slot. With `keep`, a sound file there is set aside as well as backed
    /// up. The caller holds the lock.
    pub(super) fn put(
        &self,
        layout: &Layout,
        place: &Place,
        bytes: &[u8],
        condition: Condition<'_>,
        keep: Option<KeepReason>,
    ) -> Result<SlotWritten, Cause> {
        let backup = place.backup_key();
        let marked = lock(&self.to_keep).get(&place.name).copied().or(keep);
        // The storage checks the revision anyway, so the last one seen is tried without reading.
        let mut expected = lock(&self.sound)
            .get(&place.key)
            .cloned()
            .filter(|last| marked.is_none() && condition.allows(Some(last)))
            .map(Present::Sound);
        for _ in 0..ROUNDS {
            let present = expected.take().unwrap_or_else(|| self.inspect(place));
            let (allowed, keep, options) = match &present {
                Present::Nothing => {
                    let options = WriteOptions::new().with_condition(Condition::Absent);
                    (condition.allows(None), None, options)
                }
                Present::Sound(revision) => {
                    let options =
                        WriteOptions::new().with_condition(Condition::Unchanged(revision));
                    (condition.allows(Some(revision)), marked, options.with_backup(&backup))
                }
                Present::Unusable(reason) => {
                    (condition == Condition::Always, Some(*reason), WriteOptions::new())
                }
                Present::Unopenable => {
                    (condition == Condition::Always, Some(KeepReason::Damaged), WriteOptions::new())
                }
            };
            if !allowed {
                break;
            }
            let kept_backup = match present.is_lost() && layout.has(&backup) {
                true => self.keep_last_backup(place, &present, bytes)?,
                false => None,
            };
            let kept =
                keep.map(|reason| self.set_aside(place, &place.key, reason)).transpose()?.flatten();
            match self.storage.write(&place.key, bytes, options) {
                Ok(Some(revision)) => {
                    lock(&self.sound).insert(place.key.clone(), revision.clone());
                    lock(&self.to_keep).remove(&place.name);
                    return Ok(SlotWritten {
                        name: place.name.clone(),
                        size: bytes.len() as u64,
                        revision,
                        kept: kept.or(kept_backup),
                    });
                }
                Ok(None) => {}
                // The storage cannot check the revision of a file that has stopped opening. No
                // other failure is tried again: after a failed sync, that would cost the backup.
                Err(_)
                    if condition == Condition::Always
                        && matches!(present, Present::Sound(_))
                        && matches!(self.inspect(place), Present::Unopenable) =>
                {
                    expected = Some(Present::Unopenable);
                }
                Err(error) => return Err(error.into()),
            }
        }
        Err(Cause::Changed)
    }

    pub(super) fn inspect(&self, place: &Place) -> Present {
        match self.load(&place.key) {
            Ok(None) => Present::Nothing,
            Ok(Some(file)) => Present::Sound(file.revision),
            Err(Cause::Io(_)) => Present::Unopenable,
            Err(cause) => Present::Unusable(reason_to_keep(&cause)),
        }
    }
}
