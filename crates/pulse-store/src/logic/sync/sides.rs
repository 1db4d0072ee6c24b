//! Reading and changing a file on each side, so that nothing newer is overwritten.

use pulse_format::Header;
use xxhash_rust::xxh3::xxh3_128;

use super::Round;
use super::ledger::Digest;
use crate::error::Cause;
use crate::lock;
use crate::logic::files::FIRST_PEEK;
use crate::storage::{AnyStorage, Condition, Revision, WriteOptions};

pub(super) struct File {
    pub(super) bytes: Vec<u8>,
    pub(super) digest: Digest,
    pub(super) revision: Revision,
}

impl Round<'_> {
    pub(super) async fn read_here(&self, key: &str) -> Result<Option<File>, Cause> {
        self.read(self.slots.storage(), key).await
    }

    pub(super) async fn read_there(&self, key: &str) -> Result<Option<File>, Cause> {
        self.read(self.remote, key).await
    }

    async fn read(&self, storage: &dyn AnyStorage, key: &str) -> Result<Option<File>, Cause> {
        // A huge file is not read into memory, unless its header shows a save within the limits.
        let Some((start, size)) = storage.peek(key, FIRST_PEEK).await? else { return Ok(None) };
        if size > self.slots.settings.limits.max_bytes() {
            let header = storage.peek(key, Header::required_len(&start)?).await?;
            self.slots.check_start(&header.map_or(start, |(header, _)| header), size)?;
        }
        let read = storage.read(key).await?;
        Ok(read.map(|(bytes, revision)| File { digest: xxh3_128(&bytes), bytes, revision }))
    }

    /// Reads the whole of a file only if it may have changed since this process last did.
    pub(super) async fn digest_here(&self, key: &str) -> Result<Option<Digest>, Cause> {
        if !self.here.has(key) {
            lock(&self.slots.checked).digests.remove(key);
            return Ok(None);
        }
        let sign = self.sign_of_content(key).await?;
        let known = lock(&self.slots.checked).digests.get(key).cloned();
        if let Some((_, digest)) = known.filter(|(known, _)| Some(known) == sign.as_ref()) {
            return Ok(Some(digest));
        }
        let digest = self.read_here(key).await?.map(|file| file.digest);
        if let Some(known) = sign.zip(digest) {
            lock(&self.slots.checked).digests.insert(key.to_owned(), known);
        }
        Ok(digest)
    }

    /// The listed revision, or else one of a save's header, which has a digest of the rest.
    async fn sign_of_content(&self, key: &str) -> Result<Option<Revision>, Cause> {
        if let Some(revision) = self.here.revision(key) {
            return Ok(Some(revision.clone()));
        }
        let storage = self.slots.storage();
        let Some((start, _)) = storage.peek(key, FIRST_PEEK).await? else { return Ok(None) };
        let Ok(header_len) = Header::required_len(&start) else { return Ok(None) };
        let header = storage.peek(key, header_len).await?;
        Ok(header.map(|(header, size)| Revision::new(&format!("{} {size}", xxh3_128(&header)))))
    }

    /// Replaces or, with no bytes, deletes a file of the device, if it still has the `expected` content.
    /// The game may have saved since that was read. Returns whether it has.
    pub(super) async fn change_here(
        &mut self,
        key: &str,
        expected: Option<Digest>,
        bytes: Option<&[u8]>,
    ) -> Result<bool, Cause> {
        let _turn = self.slots.turn().await?;
        lock(&self.slots.checked).digests.remove(key);
        if self.read_here(key).await?.map(|file| file.digest) != expected {
            self.is_unfinished = true;
            return Ok(false);
        }
        match bytes {
            Some(bytes) => _ = self.slots.storage().write(key, bytes, WriteOptions::new()).await?,
            None => self.slots.storage().delete(key).await?,
        }
        Ok(true)
    }

    pub(super) async fn download(
        &mut self,
        key: &str,
        replaced: Option<Digest>,
        file: File,
    ) -> Result<(), Cause> {
        if self.change_here(key, replaced, Some(&file.bytes)).await? {
            self.synced.downloaded.push(self.name_of(key));
            self.ledger.note_agreed(self.slots, key, Some((file.digest, file.revision))).await?;
        }
        Ok(())
    }

    /// Returns `false` if another device has been quicker.
    pub(super) async fn upload(
        &mut self,
        key: &str,
        replaced: Option<&Revision>,
        bytes: &[u8],
    ) -> Result<bool, Cause> {
        let digest = xxh3_128(bytes);
        // If no answer comes, the next sync must not take this file for another device's.
        self.ledger.note_sent(self.slots, key, digest).await?;
        let condition = replaced.map_or(Condition::Absent, Condition::Unchanged);
        let options = WriteOptions::new().with_condition(condition);
        let Some(revision) = self.remote.write(key, bytes, options).await? else {
            self.is_unfinished = true;
            return Ok(false);
        };
        self.synced.uploaded.push(self.name_of(key));
        self.finish_upload(key, digest, revision).await?;
        Ok(true)
    }

    pub(super) async fn finish_upload(
        &mut self,
        key: &str,
        digest: Digest,
        revision: Revision,
    ) -> Result<(), Cause> {
        self.remove_tombstone(key).await?;
        self.ledger.note_agreed(self.slots, key, Some((digest, revision))).await
    }
}
