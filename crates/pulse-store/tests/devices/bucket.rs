//! Pulse's own sync, with a bucket whose network loses requests and answers.

use std::sync::Mutex;

use futures_lite::future::block_on;
use pulse_cloud::testing::{Fate, TestBucket};
use pulse_store::Storage;

use crate::folder::{File, Files};
use crate::world::World;

impl World {
    /// Returns whether anything has changed. If `is_troubled`, the sync may be cut off at any point.
    pub(crate) fn sync_with_bucket(&mut self, device: usize, is_troubled: bool) -> bool {
        let connection = self.bucket.connect_again();
        let folder = self.devices[device].folder.clone();
        let (here, there) = (folder.files().clone(), self.cloud.files.clone());
        if is_troubled {
            self.cause_trouble(device, &connection);
        }

        let result = self.devices[device].slots.sync_with(&connection.storage());
        self.cloud.files = files_in(&self.bucket);
        let files = folder.files().clone();
        let has_changed = here != files || there != self.cloud.files;
        match &result {
            Ok(synced) => {
                assert!(synced.skipped().is_empty(), "{synced:?}");
                assert_eq!(files, self.cloud.files, "a sync has ended with the two unlike");
                if has_changed {
                    self.note(device, "bucket: synced", format_args!("{synced:?}"));
                }
                if !synced.deleted_here().is_empty() {
                    self.tally.count("bucket: carried a deletion over");
                }
            }
            Err(error) => {
                assert!(is_troubled && error.is_temporary(), "{error}");
                self.note(device, "bucket: sync was cut off", format_args!("{files:?}"));
            }
        }
        if files.keys().any(|key| key.contains(".conflict-") && !here.contains_key(key)) {
            self.tally.count("bucket: left a conflicted copy");
        }
        if folder.restore_power() {
            self.note(device, "bucket: crashed in a sync", "");
            self.devices[device].restart();
        }
        self.check_nothing_is_lost();
        has_changed
    }

    fn cause_trouble(&mut self, device: usize, connection: &TestBucket) {
        let rng = Mutex::new(self.rng.fork());
        match self.rng.u8(..4) {
            0 => self.devices[device].folder.crash_after(self.rng.u32(..8)),
            1 => {
                // The line goes dead with a request on it, so nothing can find out what came of that.
                let left = Mutex::new(self.rng.u32(..3) + 1);
                connection.decide(move |request| {
                    let mut left = left.lock().unwrap();
                    let is_dead = *left == 0;
                    *left = left.saturating_sub(matches!(request.method, "PUT" | "DELETE").into());
                    match (is_dead, *left) {
                        (true, _) => Fate::Lost,
                        (false, 0) => Fate::AnswerLost,
                        _ => Fate::Answered,
                    }
                });
                self.note(device, "bucket: the line may go dead before an answer", "");
            }
            _ => connection.decide(move |_| match rng.lock().unwrap().u8(..40) {
                0 => Fate::Lost,
                1 => Fate::Denied,
                2..5 => Fate::AnswerLost,
                5..9 => Fate::Repeated,
                _ => Fate::Answered,
            }),
        }
    }
}

/// The saves in a bucket, without the notes that a sync leaves there.
fn files_in(bucket: &TestBucket) -> Files {
    let storage = bucket.connect_again().storage();
    let mut files = Files::new();
    for listed in
        block_on(storage.list()).unwrap().iter().filter(|it| !it.name().ends_with(".note"))
    {
        let (bytes, _) = block_on(storage.read(listed.name())).unwrap().unwrap();
        files.insert(listed.name().to_owned(), File::of(&bytes));
    }
    files
}
