//! Numbered saves, and a real folder to put them in.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use futures_lite::future::block_on;
use pulse_store::{
    KeepReason, SaveData, SaveGame, Slots, Storage, StoreError, StoreErrorKind, WriteOptions,
};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "test.Progress")]
pub(crate) struct Progress {
    pub(crate) number: u32,
}

pub(crate) fn game(number: u32) -> SaveGame {
    let mut game = SaveGame::new();
    game.insert("progress", &Progress { number }).unwrap();
    game
}

pub(crate) fn number(game: &SaveGame) -> u32 {
    game.get::<Progress>("progress").unwrap().unwrap().number
}

/// The number in a slot that must not be bad.
pub(crate) fn read(slots: &Slots, name: &str) -> Option<u32> {
    slots.read(name).unwrap().as_ref().map(number)
}

pub(crate) fn backup(slots: &Slots, name: &str) -> Option<u32> {
    slots.read_backup(name).unwrap().as_ref().map(number)
}

pub(crate) fn listed(slots: &Slots) -> Vec<String> {
    slots.list().unwrap().iter().map(|slot| slot.name().to_string()).collect()
}

/// Writes these saves to one slot, one after the other.
pub(crate) fn save(slots: &Slots, name: &str, numbers: impl IntoIterator<Item = u32>) {
    for number in numbers {
        slots.write(name, &game(number)).unwrap();
    }
}

/// The number that Continue gives.
pub(crate) fn latest(slots: &Slots) -> Option<u32> {
    slots.read_latest().unwrap().map(|loaded| number(loaded.game()))
}

/// The reason and number of each of a slot's kept files that can be read, oldest first.
pub(crate) fn kept(slots: &Slots, name: &str) -> Vec<(KeepReason, u32)> {
    let mut found = Vec::new();
    for file in slots.kept(name).unwrap() {
        if let Ok(Some(game)) = slots.read_kept(&file) {
            found.push((file.reason(), number(&game)));
        }
    }
    found
}

pub(crate) fn kinds(errors: &[StoreError]) -> Vec<StoreErrorKind> {
    errors.iter().map(StoreError::kind).collect()
}

pub(crate) fn at(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
}

/// Changes a file behind the back of the slots.
pub(crate) fn put(storage: &impl Storage, key: &str, bytes: &[u8]) {
    block_on(storage.write(key, bytes, WriteOptions::new())).unwrap();
}

pub(crate) fn get(storage: &impl Storage, key: &str) -> Option<Vec<u8>> {
    block_on(storage.read(key)).unwrap().map(|(bytes, _)| bytes)
}

/// Damage that the header does not show.
#[expect(clippy::ptr_arg, reason = "used among harms that change a file's length")]
pub(crate) fn damage_body(file: &mut Vec<u8>) {
    *file.last_mut().unwrap() ^= 1;
}

/// Wine 8 reports such a rename as done, and leaves the name as it was.
pub(crate) fn system_ignores_a_change_of_case() -> bool {
    let folder = Folder::saved_twice();
    fs::rename(folder.file("A.pulse"), folder.file("a.pulse")).unwrap();
    folder.files().contains(&"A.pulse".to_owned())
}

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder whose slot `A` holds save 2, with save 1 as its backup.
    pub(crate) fn saved_twice() -> Self {
        let folder = Self::new();
        save(&folder.slots(), "A", [1, 2]);
        folder
    }

    /// The slots as a new process sees them.
    pub(crate) fn slots(&self) -> Slots {
        Slots::open(self.file("")).unwrap()
    }

    /// The slots of a new process in which the player has pressed Continue.
    pub(crate) fn continued(&self) -> Slots {
        let slots = self.slots();
        slots.read_latest().unwrap();
        slots
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.0.path().join("saves").join(name)
    }

    pub(crate) fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.file(name)).unwrap()
    }

    /// Rewrites a file in place, and returns its new content.
    pub(crate) fn edit(&self, name: &str, change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut bytes = self.bytes(name);
        change(&mut bytes);
        fs::write(self.file(name), &bytes).unwrap();
        bytes
    }

    pub(crate) fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.file("")).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}
