//! What has been read of each file before, and need not be read again.

use std::collections::HashMap;
use std::sync::Arc;

use pulse_format::PlaythroughId;

use crate::error::Cause;
use crate::layout::Layout;
use crate::stamp::Stamp;
use crate::storage::Revision;

/// It holds only for one set of limits and keys, since those decide whether a file is sound.
#[derive(Default)]
pub(super) struct FileCache {
    /// A file's header, or what is wrong with it. Only a storage that lists revisions gains from it.
    pub(super) stamps: ByRevision<Result<Arc<Stamp>, Cause>>,
    /// The ids in a list of deleted playthroughs.
    pub(super) deleted_lists: ByRevision<Vec<PlaythroughId>>,
    /// The fingerprint of a file whose body has passed every check too.
    pub(super) sound: ByRevision<u64>,
    /// The hash of a file's bytes, for a sync.
    pub(super) digests: ByRevision<u128>,
}

impl FileCache {
    /// Forgets what a new listing shows to be out of date. A sync does that for the digests.
    pub(super) fn prune(&mut self, layout: &Layout) {
        self.stamps.0.retain(|key, (revision, _)| layout.revision(key) == Some(revision));
        self.sound.0.retain(|key, _| layout.has(key));
        self.deleted_lists.0.retain(|key, _| layout.has(key));
    }
}

/// One value for each key, which is valid for as long as the file has the same revision.
pub(super) struct ByRevision<T>(HashMap<String, (Revision, T)>);

impl<T> Default for ByRevision<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Clone> ByRevision<T> {
    pub(super) fn get(&self, key: &str, revision: &Revision) -> Option<T> {
        let (cached_revision, value) = self.0.get(key)?;
        (cached_revision == revision).then(|| value.clone())
    }

    pub(super) fn insert(&mut self, key: &str, revision: Revision, value: T) {
        self.0.insert(key.to_owned(), (revision, value));
    }

    pub(super) fn remove(&mut self, key: &str) -> Option<(Revision, T)> {
        self.0.remove(key)
    }
}
