//! Numbered saves, and devices to make them on.

use futures_lite::future::block_on;
use pulse_cloud::testing::TestBucket;
use pulse_store::{SaveData, SaveGame, Slots, Storage, Synced};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "test.Progress")]
pub(crate) struct Progress(pub(crate) u32);

pub(crate) fn game(number: u32) -> SaveGame {
    let mut game = SaveGame::new();
    game.insert("progress", &Progress(number)).unwrap();
    game
}

pub(crate) fn number(game: &SaveGame) -> u32 {
    game.get::<Progress>("progress").unwrap().unwrap().0
}

pub(crate) fn latest(slots: &Slots) -> Option<u32> {
    slots.read_latest().unwrap().map(|read| number(read.game()))
}

pub(crate) fn keys(bucket: &TestBucket) -> Vec<String> {
    let listed = block_on(bucket.connect_again().storage().list()).unwrap();
    Vec::from_iter(listed.iter().map(|it| it.name().to_owned()))
}

/// A real folder, and a connection of its own.
pub(crate) struct Device {
    pub(crate) folder: TempDir,
    pub(crate) slots: Slots,
    pub(crate) line: TestBucket,
}

impl Device {
    pub(crate) fn new(bucket: &TestBucket) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { slots: Slots::open(&folder).unwrap(), folder, line: bucket.connect_again() }
    }

    pub(crate) fn save(&self, slot: &str, number: u32) {
        self.slots.write(slot, &game(number)).unwrap();
    }

    pub(crate) fn sync(&self) -> Synced {
        self.slots.sync_with(&self.line.storage()).unwrap()
    }
}

/// Two devices that have both loaded save 1, which is in slot `A`.
pub(crate) fn in_step() -> (TestBucket, Device, Device) {
    let bucket = TestBucket::new();
    let [first, second] = [(); 2].map(|()| Device::new(&bucket));
    first.save("A", 1);
    first.sync();
    second.sync();
    assert_eq!(latest(&second.slots), Some(1));
    (bucket, first, second)
}
