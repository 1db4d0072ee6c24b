//! Reading and changing a file on each side, so that nothing newer is overwritten.

use pulse_format::Header;
use xxhash_rust::xxh3::xxh3_128;

use super::Round;
use super::ledger::Digest;
use crate::error::Cause;
use crate::lock;
use crate::logic::files::{FIRST_PEEK, peek_header};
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
        let Some((_, size)) = storage.peek(key, FIRST_PEEK).await? else { return Ok(None) };
        if size > self.slots.settings.limits.max_bytes()
            && let Some((start, size)) = peek_header(|len| storage.peek(key, len)).await?
        {
            self.slots.check_header(&start, size)?;
        }
        let read = storage.read(key).await?;
        Ok(read.map(|(bytes, revision)| File { digest: xxh3_128(&bytes), bytes, revision }))
    }

    /// Reads the whole of a file only if it may have changed since this process last did.
    pub(super) async fn digest_here(&self, key: &str) -> Result<Option<Digest>, Cause> {
        if !self.here.has(key) {
            lock(&self.slots.cache).digests.remove(key);
            return Ok(None);
        }
        let tag = self.content_tag(key).await?;
        let cached = tag.as_ref().and_then(|tag| lock(&self.slots.cache).digests.get(key, tag));
        if cached.is_some() {
            return Ok(cached);
        }
        let Some(file) = self.read_here(key).await? else { return Ok(None) };
        if let Some(tag) = tag {
            lock(&self.slots.cache).digests.insert(key, tag, file.digest);
        }
        Ok(Some(file.digest))
    }

    /// What tells one content of a file from the next without reading all of it: the listed revision, or
    /// else a hash of a save's header, which has a digest of the body.
    async fn content_tag(&self, key: &str) -> Result<Option<Revision>, Cause> {
        if let Some(revision) = self.here.revision(key) {
            return Ok(Some(revision.clone()));
        }
        let storage = self.slots.storage();
        let Some((mut header, size)) = peek_header(|len| storage.peek(key, len)).await? else {
            return Ok(None);
        };
        let Ok(header_len) = Header::required_len(&header) else { return Ok(None) };
        header.truncate(header_len);
        Ok(Some(Revision::new(&format!("{} {size}", xxh3_128(&header)))))
    }

    /// Replaces or, with no bytes, deletes a file of the device, if it still has the `expected` content.
    /// The game may have saved since that was read, so the file is read again under the lock. Returns
    /// whether the change was made.
    pub(super) async fn change_here(
        &mut self,
        key: &str,
        expected: Option<Digest>,
        bytes: Option<&[u8]>,
    ) -> Result<bool, Cause> {
        let _lock = self.slots.lock_for_writing().await?;
        lock(&self.slots.cache).digests.remove(key);
        if self.read_here(key).await?.map(|file| file.digest) != expected {
            self.is_unfinished = true;
            return Ok(false);
        }
        match bytes {
            Some(bytes) => {
                self.slots.storage().write(key, bytes, WriteOptions::new()).await?;
            }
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
        // The ledger is written both before and after the upload. If no answer comes, the first entry
        // keeps the next sync from taking this file for another device's. The second keeps it from
        // removing the tombstone again, which by then could be that of a later deletion.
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
