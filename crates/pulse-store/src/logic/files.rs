//! Reading one file or its header, and surveying the headers of all.

use std::collections::HashMap;
use std::io::{self, ErrorKind::UnexpectedEof};
use std::sync::Arc;

use pulse_format::{Header, PlaythroughId, SaveGame};

use super::AsyncSlots;
use crate::error::Cause;
use crate::layout::{Layout, Place, Role};
use crate::lock;
use crate::stamp::Stamp;
use crate::storage::Revision;
use crate::survey::Survey;

/// Enough for a header without a thumbnail, so that most take one read.
pub(super) const FIRST_PEEK: usize = 4096;

/// How often a survey is taken while the files keep changing under it.
const MOST_SURVEYS: usize = 3;

/// What has been read before and need not be read again, by key.
#[derive(Default)]
pub(super) struct Checked {
    /// Only for storage that lists revisions.
    stamps: HashMap<String, (Revision, Result<Arc<Stamp>, Cause>)>,
    /// The same for the lists of deleted playthroughs.
    pub(super) lists: HashMap<String, (Revision, Vec<PlaythroughId>)>,
    /// The revision and fingerprint of a file that has passed every check.
    sound: HashMap<String, (Revision, u64)>,
    /// For a sync, what tells one content of a file from the next, and the digest of that content.
    pub(super) digests: HashMap<String, (Revision, u128)>,
}

/// A file that has passed every check.
pub(super) struct SoundFile {
    pub(super) game: SaveGame,
    pub(super) stamp: Arc<Stamp>,
    /// Its bytes, decrypted.
    pub(super) plain: Vec<u8>,
    pub(super) revision: Revision,
}

/// What the first bytes of a file tell.
pub(super) enum Start {
    Sound(Arc<Stamp>),
    /// The header takes this many.
    TooShort {
        required: usize,
    },
}

impl AsyncSlots {
    pub(super) async fn layout(&self) -> Result<Layout, Cause> {
        Ok(Layout::new(self.storage().list().await?))
    }

    pub(super) async fn survey(&self) -> Result<Survey, Cause> {
        let mut survey = self.survey_where(|_, _| true).await?;
        survey.find_renamed_slots();
        *lock(&self.shared.last_seen) = Some(survey.seen());
        self.remember(&survey);
        Ok(survey)
    }

    /// A survey of only some files, which serves a menu and cannot tell of conflicts.
    pub(super) async fn survey_where(
        &self,
        is_wanted: impl Fn(&Place, &Role) -> bool + Sync,
    ) -> Result<Survey, Cause> {
        let mut surveys = 0;
        loop {
            let (survey, has_file_gone) = self.survey_once(&is_wanted).await?;
            surveys += 1;
            // Readers take no lock, so a file that has gone since the listing may have been renamed.
            // To leave it out would hide a save that is there.
            if !has_file_gone || surveys == MOST_SURVEYS {
                return Ok(survey);
            }
        }
    }

    /// Also tells whether a listed file had gone by the time that it was opened.
    async fn survey_once(
        &self,
        is_wanted: impl Fn(&Place, &Role) -> bool,
    ) -> Result<(Survey, bool), Cause> {
        let layout = self.layout().await?;
        let deleted_playthroughs = self.deleted_playthroughs(&layout).await?;
        // Only its header tells that a file belongs to one of those, and must not be shown.
        let wants_all = !deleted_playthroughs.is_empty();
        let mut keys = Vec::new();
        for key in layout.keys() {
            if Role::of(key).is_some_and(|(place, role)| wants_all || is_wanted(&place, &role)) {
                keys.push(key.to_owned());
            }
        }
        {
            let mut checked = lock(&self.checked);
            checked.stamps.retain(|key, (revision, _)| layout.revision(key) == Some(revision));
            checked.sound.retain(|key, _| layout.has(key));
            checked.lists.retain(|key, _| layout.has(key));
        }

        let mut survey = Survey::new(layout, deleted_playthroughs);
        let mut has_file_gone = false;
        for key in keys {
            match self.listed_stamp(&survey.layout, &key).await.transpose() {
                // That says nothing about this file, which must not be listed or treated as a bad one.
                Some(Err(cause)) if self.is_network_fault(&cause) => return Err(cause),
                Some(stamp) => survey.set(&key, stamp),
                None => has_file_gone = true,
            }
        }
        Ok((survey, has_file_gone))
    }

    async fn listed_stamp(&self, layout: &Layout, key: &str) -> Result<Option<Arc<Stamp>>, Cause> {
        let Some(revision) = layout.revision(key) else { return self.stamp(key).await };
        let known = lock(&self.checked).stamps.get(key).cloned();
        if let Some((_, stamp)) = known.filter(|(known, _)| known == revision) {
            return stamp.map(Some);
        }
        let Some(stamp) = self.stamp(key).await.transpose() else { return Ok(None) };
        // What is wrong with some bytes stays so, unlike a failure of the storage.
        if !stamp.as_ref().is_err_and(|cause| cause.io_kind().is_some()) {
            lock(&self.checked).stamps.insert(key.to_owned(), (revision.clone(), stamp.clone()));
        }
        stamp.map(Some)
    }

    pub(super) fn is_network_fault(&self, cause: &Cause) -> bool {
        cause.is_temporary() && self.storage().is_remote()
    }

    async fn stamp(&self, key: &str) -> Result<Option<Arc<Stamp>>, Cause> {
        let mut wanted = FIRST_PEEK;
        loop {
            // Each round starts over, since the file may have been replaced in between.
            let Some((start, size)) = self.storage().peek(key, wanted).await? else {
                return Ok(None);
            };
            match self.check_start(&start, size)? {
                Start::Sound(stamp) => return Ok(Some(stamp)),
                Start::TooShort { required } if required > wanted => wanted = required,
                Start::TooShort { .. } => return Err(io::Error::from(UnexpectedEof).into()),
            }
        }
    }

    /// Checks the first bytes of a file of this size.
    pub(super) fn check_start(&self, start: &[u8], size: u64) -> Result<Start, Cause> {
        let required = Header::required_len(start)?;
        if required > start.len() && required as u64 <= size {
            return Ok(Start::TooShort { required });
        }
        let (header, plain_len) = self.settings.sealing.header(start, size)?;
        header.check_len(plain_len, &self.settings.limits)?;
        Ok(Start::Sound(Arc::new(Stamp::new(header, size))))
    }

    pub(super) async fn load(&self, key: &str) -> Result<Option<SoundFile>, Cause> {
        // The header goes first, so that a huge file of another kind is never read into memory.
        if self.stamp(key).await?.is_none() {
            return Ok(None);
        }
        self.load_surveyed(key).await
    }

    /// [`load`](Self::load) of a file whose header is known to be sound.
    pub(super) async fn load_surveyed(&self, key: &str) -> Result<Option<SoundFile>, Cause> {
        let Some((stored, revision)) = self.storage().read(key).await? else { return Ok(None) };
        let size = stored.len() as u64;
        let plain = self.settings.sealing.unseal(stored)?;
        let game = SaveGame::from_bytes_on(self.settings.cores, &plain, &self.settings.limits)?;
        let stamp = Arc::new(Stamp::new(Header::parse(&plain)?, size));
        self.note_sound(key, &revision, &stamp);
        Ok(Some(SoundFile { game, stamp, plain, revision }))
    }

    pub(super) fn note_sound(&self, key: &str, revision: &Revision, stamp: &Arc<Stamp>) {
        if let Some(place) = Place::from_key(key) {
            lock(&self.shared.recent).note_slot(place.name, stamp.lineage.playthrough);
        }
        let mut checked = lock(&self.checked);
        checked.sound.insert(key.to_owned(), (revision.clone(), stamp.fingerprint()));
        checked.stamps.insert(key.to_owned(), (revision.clone(), Ok(stamp.clone())));
    }

    /// The revision that the file with this header had when it last passed every check.
    pub(super) fn take_sound_revision(&self, key: &str, stamp: &Stamp) -> Option<Revision> {
        let (revision, fingerprint) = lock(&self.checked).sound.remove(key)?;
        (fingerprint == stamp.fingerprint()).then_some(revision)
    }
}
