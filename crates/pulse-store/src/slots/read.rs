//! Reading a slot, and falling back to its backup.

use pulse_format::{Header, SaveGame};

use super::{Slots, lock, on_slot};
use crate::error::{Cause, StoreError, StoreErrorKind};
use crate::layout::Place;
use crate::name::SlotName;
use crate::storage::Revision;

/// Enough for a header without a thumbnail, so that most take one read.
const FIRST_PEEK: usize = 4096;

/// A save from [`Slots::read_or_recover`], and whether it came from the backup.
#[derive(Debug)]
pub struct SlotRead {
    game: SaveGame,
    source: Result<Revision, StoreError>,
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

    /// If this is the backup, what was wrong with the slot. Tell the player: they lose the progress
    /// between the two.
    pub fn recovered_from(&self) -> Option<&StoreError> {
        self.source.as_ref().err()
    }

    /// The slot's revision for a conditional write, unless this is the backup.
    pub fn revision(&self) -> Option<&Revision> {
        self.source.as_ref().ok()
    }
}

/// A file that has passed every check.
pub(super) struct SoundFile {
    pub(super) game: SaveGame,
    pub(super) bytes: Vec<u8>,
    pub(super) revision: Revision,
}

impl Slots {
    /// The save in a slot, or `None` if there is no such slot. It never falls back to the backup.
    ///
    /// After an [`Io`](StoreErrorKind::Io) error the save may still be sound, so these `Slots` and
    /// their clones [keep](Self::kept) it before they next overwrite the slot.
    pub fn read(&self, name: impl AsRef<str>) -> Result<Option<SaveGame>, StoreError> {
        Ok(self.read_with_revision(name)?.map(|(game, _)| game))
    }

    /// [`read`](Self::read), with the revision that [`write_if`](Self::write_if) takes.
    pub fn read_with_revision(
        &self,
        name: impl AsRef<str>,
    ) -> Result<Option<(SaveGame, Revision)>, StoreError> {
        on_slot("read", name.as_ref(), |name| {
            let file = self.load_for_game(name, |place| place.key)?;
            Ok(file.map(|file| (file.game, file.revision)))
        })
    }

    /// The save before the one in a slot, or `None` if there is no backup.
    pub fn read_backup(&self, name: impl AsRef<str>) -> Result<Option<SaveGame>, StoreError> {
        on_slot("read the backup of", name.as_ref(), |name| {
            Ok(self.load_for_game(name, |place| place.backup_key())?.map(|file| file.game))
        })
    }

    /// Reads a slot, or its backup if the slot is damaged, foreign, unreadable or has gone missing.
    ///
    /// A slot that is too new or over a limit stays an error, since its progress is not lost. So
    /// does a bad slot with no sound backup. No file is changed now; the next write sets the bad
    /// one aside.
    pub fn read_or_recover(&self, name: impl AsRef<str>) -> Result<Option<SlotRead>, StoreError> {
        let name = name.as_ref();
        let problem = match self.read_with_revision(name) {
            Ok(Some((game, revision))) => return Ok(Some(SlotRead { game, source: Ok(revision) })),
            Ok(None) => StoreError::new("read", Some(name), Cause::Missing("such slot")),
            Err(error) if is_lost(error.kind()) => error,
            Err(error) => return Err(error),
        };
        match self.read_backup(name) {
            Ok(Some(game)) => Ok(Some(SlotRead { game, source: Err(problem) })),
            _ if problem.kind() == StoreErrorKind::Missing => Ok(None),
            _ => Err(problem),
        }
    }

    fn load_for_game(
        &self,
        name: &SlotName,
        key: fn(Place) -> String,
    ) -> Result<Option<SoundFile>, Cause> {
        let layout = self.layout().map_err(Cause::from);
        let file = layout.and_then(|layout| self.load(&key(layout.place(name))));
        file.map_err(|cause| self.unread(name, cause))
    }

    pub(super) fn load(&self, key: &str) -> Result<Option<SoundFile>, Cause> {
        // The header goes first, so that a huge file of another kind is never read into memory.
        if self.header(key)?.is_none() {
            return Ok(None);
        }
        let Some((bytes, revision)) = self.storage.read(key)? else { return Ok(None) };
        let game = SaveGame::from_bytes_with(&bytes, &self.limits)?;
        lock(&self.sound).insert(key.to_owned(), revision.clone());
        Ok(Some(SoundFile { game, bytes, revision }))
    }

    pub(super) fn header(&self, key: &str) -> Result<Option<Header>, Cause> {
        let mut wanted = FIRST_PEEK;
        loop {
            // Each round starts over, since the file may have been replaced in between.
            let Some((start, len)) = self.storage.peek(key, wanted)? else { return Ok(None) };
            let required = Header::required_len(&start)?;
            if required <= wanted || required as u64 > len {
                let header = Header::parse(&start)?;
                header.check_len(len, &self.limits)?;
                return Ok(Some(header));
            }
            wanted = required;
        }
    }
}

/// Whether the backup is the best that is left of a slot that gives this error.
pub(super) fn is_lost(kind: StoreErrorKind) -> bool {
    matches!(kind, StoreErrorKind::Damaged | StoreErrorKind::Foreign | StoreErrorKind::Io)
}
