//! Storage that lasts as long as the process.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use super::{Listed, Persistence, Revision, Storage, WriteOptions};
use crate::lock;

/// [`Storage`] in memory, for tests and tools. Clones share their content.
#[derive(Clone, Default)]
pub struct MemoryStorage(Arc<Mutex<Folder>>);

#[derive(Default)]
struct Folder {
    files: BTreeMap<String, (Vec<u8>, Revision)>,
    subfolders: BTreeMap<String, MemoryStorage>,
}

impl MemoryStorage {
    /// Storage with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    fn is_empty(&self) -> bool {
        let folder = lock(&self.0);
        folder.files.is_empty() && folder.subfolders.values().all(Self::is_empty)
    }
}

impl Storage for MemoryStorage {
    async fn list(&self) -> io::Result<Vec<Listed>> {
        let folder = lock(&self.0);
        let files = folder.files.iter();
        let files =
            files.map(|(key, (_, revision))| Listed::new(key).with_revision(revision.clone()));
        let subfolders = folder.subfolders.iter().filter(|(_, subfolder)| !subfolder.is_empty());
        Ok(files.chain(subfolders.map(|(name, _)| Listed::new(name))).collect())
    }

    async fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Revision)>> {
        Ok(lock(&self.0).files.get(key).cloned())
    }

    async fn peek(&self, key: &str, len: usize) -> io::Result<Option<(Vec<u8>, u64)>> {
        let folder = lock(&self.0);
        let bytes = folder.files.get(key).map(|(bytes, _)| bytes);
        Ok(bytes.map(|bytes| (bytes[..len.min(bytes.len())].to_vec(), bytes.len() as u64)))
    }

    async fn write(
        &self,
        key: &str,
        bytes: &[u8],
        options: WriteOptions<'_>,
    ) -> io::Result<Option<Revision>> {
        let revision = Revision::of_content(bytes);
        let files = &mut lock(&self.0).files;
        if !options.condition().allows(files.get(key).map(|(_, present)| present)) {
            return Ok(None);
        }
        let replaced = files.insert(key.to_owned(), (bytes.to_vec(), revision.clone()));
        if let (Some(backup), Some(replaced)) = (options.backup(), replaced) {
            files.insert(backup.to_owned(), replaced);
        }
        Ok(Some(revision))
    }

    async fn delete(&self, key: &str) -> io::Result<()> {
        lock(&self.0).files.remove(key);
        Ok(())
    }

    fn subfolder(&self, name: &str) -> Self {
        lock(&self.0).subfolders.entry(name.to_owned()).or_default().clone()
    }

    fn can_block(&self) -> bool {
        true
    }

    fn persistence(&self) -> Persistence {
        Persistence::Evictable
    }
}

impl fmt::Debug for MemoryStorage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStorage").field("keys", &lock(&self.0).files.keys()).finish()
    }
}
