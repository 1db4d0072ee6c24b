//! A game on one device, which uses the slots as a game with no manager does.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use pulse_store::{SaveData, SaveGame, Slots};
use serde::{Deserialize, Serialize};

use crate::folder::Folder;

pub(crate) const DEVICES: usize = 3;

/// Tells the simulation which save it has before it.
#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "devices.Number")]
struct Number(u32);

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "devices.Hero", version = 1)]
struct OldHero(u8);

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "devices.Hero", version = 2)]
struct NewHero(u16);

pub(crate) fn number_of(game: &SaveGame) -> usize {
    let number = game.get::<Number>("number").unwrap().expect("every save has a number");
    number.0 as usize
}

/// The release of the game that a device has installed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Release {
    pub(crate) version: u32,
    pub(crate) has_new_hero: bool,
}

/// A game that is being played.
#[derive(Default)]
pub(crate) struct Session {
    /// The save that was last loaded or made. A new game has none.
    pub(crate) last_save: Option<usize>,
    /// The saves that were in the folder at the load.
    pub(crate) saves_at_load: BTreeSet<usize>,
    /// Some games change the save that they have loaded and write it back. Others build a new one.
    pub(crate) loaded: Option<SaveGame>,
}

pub(crate) struct Device {
    name: String,
    kept_limit: usize,
    /// In seconds since 1970.
    clock: Arc<AtomicU64>,
    pub(crate) folder: Folder,
    pub(crate) slots: Slots,
    pub(crate) session: Option<Session>,
    pub(crate) release: Release,
    pub(crate) is_online: bool,
}

impl Device {
    pub(crate) fn new(index: usize, kept_limit: usize) -> Self {
        let mut device = Self {
            name: index.to_string(),
            kept_limit,
            clock: Arc::default(),
            folder: Folder::default(),
            slots: Slots::in_memory(),
            session: None,
            release: Release::default(),
            is_online: true,
        };
        device.restart();
        device
    }

    /// The slots as a process sees them that has just started.
    pub(crate) fn open(&self) -> Slots {
        let clock = self.clock.clone();
        let now = move || Duration::from_secs(clock.fetch_add(1, Ordering::Relaxed));
        Slots::new(self.folder.clone())
            .with_device_id(&self.name)
            .with_device_name(&self.name)
            .with_kept_limit(self.kept_limit)
            .with_clock(move || SystemTime::UNIX_EPOCH + now())
    }

    pub(crate) fn restart(&mut self) {
        self.slots = self.open();
        self.session = None;
    }

    /// Sets the clock to any time between 1970 and 2100.
    pub(crate) fn set_wrong_time(&self, rng: &mut fastrand::Rng) {
        self.clock.store(rng.u64(..4_100_000_000), Ordering::Relaxed);
    }

    /// The running game as the save with this number.
    pub(crate) fn capture(&self, number: usize, play_time: Duration) -> SaveGame {
        let loaded = self.session.as_ref().and_then(|session| session.loaded.clone());
        let mut game = loaded.unwrap_or_default();
        game.insert("number", &Number(number as u32)).unwrap();
        if self.release.has_new_hero {
            game.insert("hero", &NewHero(2)).unwrap();
        } else {
            game.insert("hero", &OldHero(1)).unwrap();
        }
        game.metadata_mut().game_version = Some(self.release.version.to_string());
        game.metadata_mut().play_time = Some(play_time);
        game
    }
}
