//! The storage of one device. The simulation can look into it, change it and cut its power.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};
use std::{fmt, io};

use pulse_store::{Listed, MemoryStorage, Revision, SaveGame, Storage, WriteOptions};
use xxhash_rust::xxh3::xxh3_64;

use crate::device::number_of;

pub(crate) type Files = BTreeMap<String, File>;

thread_local! {
    /// A sync carries them as mere bytes, which no longer tell their save.
    static DAMAGED: RefCell<HashMap<Revision, File>> = RefCell::default();
}

#[derive(Clone)]
pub(crate) struct File {
    bytes: Arc<[u8]>,
    revision: Revision,
    /// The number of the save that it holds, or held until it was damaged.
    pub(crate) save: usize,
    pub(crate) is_sound: bool,
}

impl File {
    fn new(bytes: &[u8], save: usize, is_sound: bool) -> Self {
        let revision = Revision::new(&xxh3_64(bytes).to_string());
        Self { bytes: bytes.into(), revision, save, is_sound }
    }

    /// The file with these bytes, which are a sound save unless the simulation has damaged them.
    pub(crate) fn of(bytes: &[u8]) -> Self {
        let new = Self::new(bytes, 0, true);
        DAMAGED.with_borrow(|damaged| damaged.get(&new.revision).cloned()).unwrap_or_else(|| {
            let game = SaveGame::from_bytes(bytes).expect("only sound saves are written");
            Self { save: number_of(&game), ..new }
        })
    }

    pub(crate) fn damaged(&self, rng: &mut fastrand::Rng) -> Self {
        let mut bytes = self.bytes.to_vec();
        let len = bytes.len();
        match rng.u8(..4) {
            0 => bytes.truncate(rng.usize(..len)),
            1 => bytes.fill(0),
            2 => bytes[rng.usize(..len)] ^= 0x10,
            // This leaves the header sound, so that only a read of the whole file shows it.
            _ => bytes[len - 1] ^= 0x10,
        }
        let damaged = Self::new(&bytes, self.save, false);
        DAMAGED.with_borrow_mut(|all| all.insert(damaged.revision.clone(), damaged.clone()));
        damaged
    }
}

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        self.revision == other.revision
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}{}", self.save, if self.is_sound { "" } else { " damaged" })
    }
}

/// Clones share their content.
#[derive(Clone, Default)]
pub(crate) struct Folder {
    files: Arc<Mutex<Files>>,
    /// The ledger of a sync, which is no save.
    ledger: MemoryStorage,
    power: Arc<Mutex<Power>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Power {
    #[default]
    On,
    FailsAfter(u32),
    Off,
}

impl Folder {
    pub(crate) fn files(&self) -> MutexGuard<'_, Files> {
        self.files.lock().unwrap()
    }

    /// Lets this many more changes through. No change after those has any effect.
    pub(crate) fn crash_after(&self, changes: u32) {
        *self.power.lock().unwrap() = Power::FailsAfter(changes);
    }

    /// Turns the power back on, and tells whether it had failed.
    pub(crate) fn restore_power(&self) -> bool {
        std::mem::take(&mut *self.power.lock().unwrap()) == Power::Off
    }

    fn begin_change(&self) -> io::Result<()> {
        let mut power = self.power.lock().unwrap();
        *power = match *power {
            Power::On => Power::On,
            Power::FailsAfter(0) | Power::Off => Power::Off,
            Power::FailsAfter(changes) => Power::FailsAfter(changes - 1),
        };
        if *power == Power::Off { Err(io::Error::other("the power has failed")) } else { Ok(()) }
    }
}

impl Storage for Folder {
    async fn list(&self) -> io::Result<Vec<Listed>> {
        let files = self.files();
        let listed =
            files.iter().map(|(key, file)| Listed::new(key).with_revision(file.revision.clone()));
        Ok(listed.collect())
    }

    async fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Revision)>> {
        if key.ends_with(".ledger") {
            return self.ledger.read(key).await;
        }
        Ok(self.files().get(key).map(|file| (file.bytes.to_vec(), file.revision.clone())))
    }

    async fn peek(&self, key: &str, len: usize) -> io::Result<Option<(Vec<u8>, u64)>> {
        let Some(file) = self.files().get(key).cloned() else { return Ok(None) };
        let start = &file.bytes[..len.min(file.bytes.len())];
        Ok(Some((start.to_vec(), file.bytes.len() as u64)))
    }

    async fn write(
        &self,
        key: &str,
        bytes: &[u8],
        options: WriteOptions<'_>,
    ) -> io::Result<Option<Revision>> {
        if key.ends_with(".ledger") {
            self.begin_change()?;
            return self.ledger.write(key, bytes, options).await;
        }
        let mut files = self.files();
        if !options.condition().allows(files.get(key).map(|file| &file.revision)) {
            return Ok(None);
        }
        let file = File::of(bytes);
        let revision = file.revision.clone();

        // As on a disk, a crash can come between the slot and its backup, or after both.
        self.begin_change()?;
        let replaced = files.insert(key.to_owned(), file);
        if let Some((backup, replaced)) = options.backup().zip(replaced) {
            self.begin_change()?;
            files.insert(backup.to_owned(), replaced);
        }
        self.begin_change()?;
        Ok(Some(revision))
    }

    async fn copy(&self, from: &str, to: &str) -> io::Result<()> {
        let mut files = self.files();
        let file = files.get(from).cloned().ok_or(io::ErrorKind::NotFound)?;
        if files.contains_key(to) {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        self.begin_change()?;
        files.insert(to.to_owned(), file);
        Ok(())
    }

    async fn delete(&self, key: &str) -> io::Result<()> {
        self.begin_change()?;
        self.files().remove(key);
        Ok(())
    }

    fn subfolder(&self, _name: &str) -> Self {
        unreachable!("the simulated game has no profiles and no options")
    }
}
