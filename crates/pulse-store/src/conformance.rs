//! [`check_storage`]: what every [`Storage`] has to do, as far as can be seen from outside.

use std::fmt;

use futures_lite::future::zip;
use pulse_format::SaveGame;

use crate::{Condition, Revision, Slots, Storage, StoreError, WriteOptions};

/// How a storage has failed [`check_storage`]. The message names the rule that it broke.
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
pub struct StorageFault(String);

impl fmt::Debug for StorageFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<std::io::Error> for StorageFault {
    fn from(error: std::io::Error) -> Self {
        Self(format!("a call that should have worked has failed: {error}"))
    }
}

impl From<StoreError> for StorageFault {
    fn from(error: StoreError) -> Self {
        Self(format!("slots do not work on it: {error}"))
    }
}

type Checked = Result<(), StorageFault>;

/// Checks that an empty storage does what [`Storage`] asks for, and leaves no key if it does.
/// Empty subfolders may stay, so give each run a new folder or prefix.
///
/// It cannot check what is left after a crash or a power cut.
///
/// # Errors
///
/// At the first rule that is broken. The storage may then have keys left in it.
///
/// # Examples
///
/// ```
/// use pulse_store::{MemoryStorage, check_storage};
///
/// futures_lite::future::block_on(check_storage(&MemoryStorage::new()))?;
/// # Ok::<(), pulse_store::StorageFault>(())
/// ```
pub async fn check_storage(storage: &impl Storage) -> Result<(), StorageFault> {
    require(storage.list().await?.is_empty(), "the storage to check must be empty")?;
    absent_keys(storage).await?;
    contents(storage).await?;
    conditions(storage).await?;
    backups(storage).await?;
    copies_and_renames(storage).await?;
    subfolders(storage).await?;
    slots(storage).await
}

fn require(holds: bool, rule: &str) -> Checked {
    if holds { Ok(()) } else { Err(StorageFault(rule.to_owned())) }
}

async fn put(storage: &impl Storage, key: &str, bytes: &[u8]) -> Result<Revision, StorageFault> {
    let revision = storage.write(key, bytes, WriteOptions::new()).await?;
    revision.ok_or_else(|| StorageFault("a write with no condition must go ahead".into()))
}

async fn holds(storage: &impl Storage, key: &str, bytes: &[u8]) -> Result<bool, StorageFault> {
    Ok(storage.read(key).await?.is_some_and(|(found, _)| found == bytes))
}

async fn is_listed(storage: &impl Storage, name: &str) -> Result<bool, StorageFault> {
    Ok(storage.list().await?.iter().any(|listed| listed.name() == name))
}

async fn absent_keys(storage: &impl Storage) -> Checked {
    let is_none = matches!(storage.read("absent").await, Ok(None));
    require(is_none, "`read` of an absent key must give `None`")?;
    let is_none = matches!(storage.peek("absent", 0).await, Ok(None));
    require(is_none, "`peek` of an absent key must give `None`")?;
    require(storage.delete("absent").await.is_ok(), "`delete` of an absent key must succeed")
}

async fn contents(storage: &impl Storage) -> Checked {
    let long = Vec::from_iter((0..300_000u32).map(|index| (index % 251) as u8));
    for key in ["A.pulse", "Act 2%3A Café (1) #&+'.pulse.bak", "セーブ.pulse"] {
        let mut earlier = None;
        for bytes in [&b"one"[..], b"two", b"", &long] {
            let revision = put(storage, key, bytes).await?;
            require(earlier.as_ref() != Some(&revision), "other bytes must get another revision")?;
            let is_read = storage.read(key).await? == Some((bytes.to_vec(), revision.clone()));
            require(is_read, "`read` must give the bytes and the revision of the last write")?;
            for len in [0, 2, 4096] {
                let expected = (bytes[..len.min(bytes.len())].to_vec(), bytes.len() as u64);
                let is_right = storage.peek(key, len).await? == Some(expected);
                require(is_right, "`peek` must give the first bytes and the full length")?;
            }
            let listed = storage.list().await?;
            let is_named = matches!(&listed[..], [only] if only.name() == key);
            require(is_named, "`list` must give each key once, as it was written")?;
            let is_current = listed[0].revision().is_none_or(|listed| *listed == revision);
            require(is_current, "a revision in `list` must be the one that `read` gives")?;
            earlier = Some(revision);
        }
        storage.delete(key).await?;
        let is_gone = storage.read(key).await?.is_none() && !is_listed(storage, key).await?;
        require(is_gone, "a deleted key must be neither read nor listed")?;
    }
    Ok(())
}

async fn conditions(storage: &impl Storage) -> Checked {
    let write = |bytes: &'static [u8], condition| {
        storage.write("key", bytes, WriteOptions::new().with_condition(condition))
    };
    let stale = put(storage, "key", b"stale").await?;
    let current = put(storage, "key", b"current").await?;
    for condition in [Condition::Absent, Condition::Unchanged(&stale)] {
        let is_refused = write(b"wrong", condition).await?.is_none();
        let is_untouched = holds(storage, "key", b"current").await?;
        require(is_refused && is_untouched, "a write whose condition fails must change nothing")?;
    }

    let unchanged = Condition::Unchanged(&current);
    let (first, second) = zip(write(b"first", unchanged), write(b"second", unchanged)).await;
    let is_one_ahead = first?.is_some() != second?.is_some();
    require(is_one_ahead, "of two writes on one revision, exactly one must go ahead")?;

    storage.delete("key").await?;
    let is_refused = write(b"wrong", unchanged).await?.is_none();
    require(is_refused, "`Unchanged` must fail for a key that is absent")?;
    let is_written = write(b"new", Condition::Absent).await?.is_some();
    require(is_written, "`Absent` must hold for a key that is absent")?;
    Ok(storage.delete("key").await?)
}

async fn backups(storage: &impl Storage) -> Checked {
    let options = WriteOptions::new().with_backup("backup");
    put(storage, "backup", b"old").await?;
    storage.write("key", b"one", options).await?;
    let is_left = holds(storage, "backup", b"old").await?;
    require(is_left, "a write to an absent key must leave the backup alone")?;
    storage.write("key", b"two", options).await?;
    let is_moved = holds(storage, "backup", b"one").await? && holds(storage, "key", b"two").await?;
    require(is_moved, "a write must give what it replaces to the backup key")?;
    storage.write("key", b"three", options.with_condition(Condition::Absent)).await?;
    let is_left = holds(storage, "backup", b"one").await?;
    require(is_left, "a write whose condition fails must leave the backup alone")?;
    storage.delete("backup").await?;
    Ok(storage.delete("key").await?)
}

async fn copies_and_renames(storage: &impl Storage) -> Checked {
    let _lock = storage.lock().await?;
    put(storage, "from", b"one").await?;
    storage.copy("from", "to").await?;
    put(storage, "from", b"two").await?;
    require(holds(storage, "to", b"one").await?, "a copy must not change with its original")?;
    let refusal = storage.copy("from", "to").await.err().map(|error| error.kind());
    let is_refused = refusal == Some(std::io::ErrorKind::AlreadyExists);
    require(is_refused, "`copy` to a key that is taken must fail with `AlreadyExists`")?;

    storage.rename("from", "to").await?;
    let is_moved = holds(storage, "to", b"two").await? && !is_listed(storage, "from").await?;
    require(is_moved, "`rename` must move the content, in place of any other")?;
    storage.rename("to", "To").await?;
    let is_respelled = holds(storage, "To", b"two").await? && !is_listed(storage, "to").await?;
    require(is_respelled, "`rename` must be able to change letter case alone")?;
    Ok(storage.delete("To").await?)
}

async fn subfolders(storage: &impl Storage) -> Checked {
    let inner = storage.subfolder("outer").subfolder("inner");
    require(inner.list().await?.is_empty(), "a subfolder that is not there must list as empty")?;
    put(&inner, "key", b"inner").await?;
    let again = storage.subfolder("outer").subfolder("inner");
    require(holds(&again, "key", b"inner").await?, "one name must always give one subfolder")?;
    let is_apart = storage.read("key").await?.is_none()
        && storage.subfolder("outer").read("key").await?.is_none()
        && storage.subfolder("out").list().await?.is_empty();
    require(is_apart, "the keys of a subfolder must be apart from all others")?;
    let is_named = matches!(&storage.list().await?[..], [only] if only.name() == "outer");
    require(is_named, "`list` must name a subfolder that has a key below it, and not that key")?;
    Ok(inner.delete("key").await?)
}

async fn slots(storage: &impl Storage) -> Checked {
    let slots = Slots::new(storage.subfolder("slots"));
    let slots = slots.nonblocking();
    let mut game = SaveGame::new();
    for label in ["one", "two"] {
        game.metadata_mut().label = Some(label.into());
        slots.write("Slot", &game).await?;
    }
    storage.subfolder("slots").write("Slot.pulse", b"", WriteOptions::new()).await?;
    let label = slots.read_latest().await?.and_then(|read| read.game().metadata().label.clone());
    require(label.as_deref() == Some("one"), "Continue must find the backup of a damaged slot")?;
    Ok(slots.delete_all().await?)
}
