//! `check_storage` passes on right storages, and names the rule that a wrong one breaks.

use std::io::{self, ErrorKind};

use futures_lite::future::{block_on, yield_now};
use pulse_store::{
    Condition, FolderStorage, Listed, MemoryStorage, Revision, Storage, WriteOptions, check_storage,
};

use crate::bucket::Bucket;
use crate::fixture::{get, put, system_ignores_a_change_of_case};

/// The mistakes that are easy to make in a storage.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    FailsOnAbsentKey,
    PeeksShortLength,
    ListsEscapedKeys,
    ListsOtherRevisions,
    IgnoresConditions,
    ChecksBeforeItWrites,
    TakesAbsentForUnchanged,
    IgnoresBackups,
    BacksUpBeforeItChecks,
    NeverDeletes,
    SharesSubfolders,
}

struct Flawed(MemoryStorage, Flaw);

impl Storage for Flawed {
    async fn list(&self) -> io::Result<Vec<Listed>> {
        let listed = self.0.list().await?.into_iter().map(|listed| match self.1 {
            Flaw::ListsEscapedKeys => Listed::new(listed.name().replace('%', "%25")),
            Flaw::ListsOtherRevisions => listed.with_revision(Revision::new("other")),
            _ => listed,
        });
        Ok(listed.collect())
    }

    async fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Revision)>> {
        match self.0.read(key).await? {
            None if self.1 == Flaw::FailsOnAbsentKey => Err(ErrorKind::NotFound.into()),
            found => Ok(found),
        }
    }

    async fn peek(&self, key: &str, len: usize) -> io::Result<Option<(Vec<u8>, u64)>> {
        let Some((start, mut full_len)) = self.0.peek(key, len).await? else { return Ok(None) };
        if self.1 == Flaw::PeeksShortLength {
            full_len = start.len() as u64;
        }
        Ok(Some((start, full_len)))
    }

    async fn write(
        &self,
        key: &str,
        bytes: &[u8],
        mut options: WriteOptions<'_>,
    ) -> io::Result<Option<Revision>> {
        let present = self.0.read(key).await?;
        let unconditional = options.with_condition(Condition::Always);
        match self.1 {
            Flaw::IgnoresConditions => options = unconditional,
            Flaw::TakesAbsentForUnchanged if present.is_none() => options = unconditional,
            Flaw::ChecksBeforeItWrites => {
                if !options.condition().allows(present.as_ref().map(|(_, revision)| revision)) {
                    return Ok(None);
                }
                yield_now().await;
                options = unconditional;
            }
            Flaw::IgnoresBackups => {
                options = WriteOptions::new().with_condition(options.condition());
            }
            Flaw::BacksUpBeforeItChecks => {
                if let Some((backup, (old, _))) = options.backup().zip(present) {
                    self.0.write(backup, &old, WriteOptions::new()).await?;
                }
            }
            _ => {}
        }
        self.0.write(key, bytes, options).await
    }

    async fn delete(&self, key: &str) -> io::Result<()> {
        if self.1 == Flaw::NeverDeletes { Ok(()) } else { self.0.delete(key).await }
    }

    fn subfolder(&self, name: &str) -> Self {
        match self.1 {
            Flaw::SharesSubfolders => Self(self.0.clone(), self.1),
            _ => Self(self.0.subfolder(name), self.1),
        }
    }
}

#[test]
fn memory_and_a_storage_with_only_the_required_methods_pass_and_are_left_empty() {
    fn check(storage: impl Storage) {
        block_on(check_storage(&storage)).unwrap();
        assert_eq!(block_on(storage.list()).unwrap(), []);
    }
    check(MemoryStorage::new());
    check(Bucket::default());
}

#[test]
fn a_folder_passes() {
    let folder = tempfile::tempdir().unwrap();
    let result = block_on(check_storage(&FolderStorage::open(&folder).unwrap()));
    match system_ignores_a_change_of_case() {
        true => assert!(result.unwrap_err().to_string().contains("letter case")),
        false => result.unwrap(),
    }
}

#[test]
fn a_storage_that_is_in_use_is_refused_untouched() {
    let storage = MemoryStorage::new();
    put(&storage, "A.pulse", b"a save");
    let fault = block_on(check_storage(&storage)).unwrap_err();
    assert!(fault.to_string().contains("must be empty"), "{fault}");
    assert_eq!(get(&storage, "A.pulse").unwrap(), b"a save");
}

#[test]
fn each_flaw_is_found_and_named() {
    for (flaw, rule) in [
        (Flaw::FailsOnAbsentKey, "`read` of an absent key"),
        (Flaw::PeeksShortLength, "the full length"),
        (Flaw::ListsEscapedKeys, "as it was written"),
        (Flaw::ListsOtherRevisions, "a revision in `list`"),
        (Flaw::IgnoresConditions, "must change nothing"),
        (Flaw::ChecksBeforeItWrites, "exactly one must go ahead"),
        (Flaw::TakesAbsentForUnchanged, "`Unchanged` must fail"),
        (Flaw::IgnoresBackups, "to the backup key"),
        (Flaw::BacksUpBeforeItChecks, "condition fails must leave the backup"),
        (Flaw::NeverDeletes, "a deleted key"),
        (Flaw::SharesSubfolders, "must be apart"),
    ] {
        let fault = block_on(check_storage(&Flawed(MemoryStorage::new(), flaw))).unwrap_err();
        assert!(fault.to_string().contains(rule), "{flaw:?}: {fault}");
    }
}
