//! Reading one file or its header, and surveying the headers of all.

use std::io;
use std::sync::Arc;

use pulse_format::{Header, SaveGame};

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
const MAX_SURVEYS: usize = 3;

/// A file that has passed every check.
pub(super) struct SoundFile {
    pub(super) game: SaveGame,
    pub(super) stamp: Arc<Stamp>,
    /// Its bytes, decrypted.
    pub(super) plain: Vec<u8>,
    pub(super) revision: Revision,
}

/// Gives the first bytes of a file and its length, as `peek` does, with as many bytes as its header
/// takes. If the file has no whole header, it gives enough for a check to tell what is wrong.
pub(super) async fn peek_header<F>(peek: impl Fn(usize) -> F) -> io::Result<Option<(Vec<u8>, u64)>>
where
    F: Future<Output = io::Result<Option<(Vec<u8>, u64)>>>,
{
    let mut wanted = FIRST_PEEK;
    loop {
        // Each round starts over, since the file may have been replaced in between.
        let Some((start, size)) = peek(wanted).await? else { return Ok(None) };
        let required = Header::required_len(&start).unwrap_or(0);
        if required <= start.len() || required as u64 > size {
            return Ok(Some((start, size)));
        }
        // The storage has given fewer bytes than it has and was asked for, so to ask again would not end.
        if required <= wanted {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        wanted = required;
    }
}

impl AsyncSlots {
    pub(super) async fn layout(&self) -> Result<Layout, Cause> {
        Ok(Layout::new(self.storage().list().await?))
    }

    pub(super) async fn survey(&self) -> Result<Survey, Cause> {
        let mut survey = self.survey_where(|_, _| true).await?;
        survey.find_renamed_slots();
        *lock(&self.shared.last_seen) = Some(survey.seen());
        self.keep_as_last_survey(&survey);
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
            if !has_file_gone || surveys == MAX_SURVEYS {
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
        // A file of a deleted playthrough must not be shown, and only its header tells that it is one.
        let wants_all = !deleted_playthroughs.is_empty();
        let mut keys = Vec::new();
        for key in layout.keys() {
            if Role::of(key).is_some_and(|(place, role)| wants_all || is_wanted(&place, &role)) {
                keys.push(key.to_owned());
            }
        }
        lock(&self.cache).prune(&layout);

        let mut survey = Survey::new(layout, deleted_playthroughs);
        let mut has_file_gone = false;
        for key in keys {
            match self.listed_stamp(&survey.layout, &key).await.transpose() {
                // A fault of the network says nothing about this file, so the whole survey fails and
                // the file is not shown as a bad one.
                Some(Err(cause)) if self.is_network_fault(&cause) => return Err(cause),
                Some(stamp) => survey.set(&key, stamp),
                None => has_file_gone = true,
            }
        }
        Ok((survey, has_file_gone))
    }

    async fn listed_stamp(&self, layout: &Layout, key: &str) -> Result<Option<Arc<Stamp>>, Cause> {
        let Some(revision) = layout.revision(key) else { return self.stamp(key).await };
        let cached = lock(&self.cache).stamps.get(key, revision);
        if let Some(stamp) = cached {
            return stamp.map(Some);
        }
        let Some(stamp) = self.stamp(key).await.transpose() else { return Ok(None) };
        // Damage lasts as long as the revision does, but a failure of the storage may pass.
        let has_storage_failed = stamp.as_ref().is_err_and(|cause| cause.io_kind().is_some());
        if !has_storage_failed {
            lock(&self.cache).stamps.insert(key, revision.clone(), stamp.clone());
        }
        stamp.map(Some)
    }

    pub(super) fn is_network_fault(&self, cause: &Cause) -> bool {
        cause.is_temporary() && self.storage().is_remote()
    }

    async fn stamp(&self, key: &str) -> Result<Option<Arc<Stamp>>, Cause> {
        let storage = self.storage();
        let Some((start, size)) = peek_header(|len| storage.peek(key, len)).await? else {
            return Ok(None);
        };
        Ok(Some(Arc::new(self.check_header(&start, size)?)))
    }

    /// Checks the header at the start of a file of this size, and that the file is within the limits.
    pub(super) fn check_header(&self, start: &[u8], size: u64) -> Result<Stamp, Cause> {
        let (header, plain_len) = self.settings.sealing.header(start, size)?;
        header.check_len(plain_len, &self.settings.limits)?;
        Ok(Stamp::new(header, size))
    }

    /// Checks the whole of a file from elsewhere. Gives its stamp, and its bytes decrypted.
    pub(super) fn check_file(&self, stored: Vec<u8>) -> Result<(Stamp, Vec<u8>), Cause> {
        self.check_header(&stored, stored.len() as u64)?;
        let (_, stamp, plain) = self.decode(stored)?;
        Ok((stamp, plain))
    }

    /// Gives the save in a file, its stamp, and its bytes decrypted.
    fn decode(&self, stored: Vec<u8>) -> Result<(SaveGame, Stamp, Vec<u8>), Cause> {
        let size = stored.len() as u64;
        let plain = self.settings.sealing.unseal(stored)?;
        let game = SaveGame::from_bytes_on(self.settings.cores, &plain, &self.settings.limits)?;
        let stamp = Stamp::new(Header::parse(&plain)?, size);
        Ok((game, stamp, plain))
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
        let (game, stamp, plain) = self.decode(stored)?;
        let stamp = Arc::new(stamp);
        self.note_sound(key, &revision, &stamp);
        Ok(Some(SoundFile { game, stamp, plain, revision }))
    }

    pub(super) fn note_sound(&self, key: &str, revision: &Revision, stamp: &Arc<Stamp>) {
        if let Some(place) = Place::from_key(key) {
            lock(&self.shared.recent).note_slot(place.name, stamp.lineage.playthrough);
        }
        let mut cache = lock(&self.cache);
        cache.sound.insert(key, revision.clone(), stamp.fingerprint());
        cache.stamps.insert(key, revision.clone(), Ok(stamp.clone()));
    }

    /// The revision that the file with this header had when it last passed every check.
    pub(super) fn take_sound_revision(&self, key: &str, stamp: &Stamp) -> Option<Revision> {
        let (revision, fingerprint) = lock(&self.cache).sound.remove(key)?;
        (fingerprint == stamp.fingerprint()).then_some(revision)
    }
}
