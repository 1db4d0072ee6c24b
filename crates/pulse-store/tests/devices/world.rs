//! The devices, the sync tool and the history together, and each thing that can happen to them.

use std::fmt::Display;
use std::time::Duration;

use pulse_cloud::testing::TestBucket;
use pulse_store::{Side, SlotRead, SlotWritten, Slots, StoreError};

use crate::cloud::{Cloud, Tool, Transfer};
use crate::device::{DEVICES, Device, Session, number_of};
use crate::history::{History, Save, sound_saves};
use crate::tally::Tally;

pub(crate) const MANUAL_SLOTS: [&str; 2] = ["Castle", "Quick"];
pub(crate) const RING_LEN: usize = 3;

pub(crate) struct World {
    seed: u64,
    pub(crate) rng: fastrand::Rng,
    pub(crate) kept_limit: usize,
    pub(crate) devices: [Device; DEVICES],
    pub(crate) cloud: Cloud,
    pub(crate) bucket: TestBucket,
    pub(crate) history: History,
    /// Whether a device may have been robbed of its own last save since all were last at rest.
    pub(crate) has_lost_track: bool,
    pub(crate) tally: Tally,
    log: Vec<String>,
}

impl World {
    pub(crate) fn new(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        // A low limit is reached often. A high one excuses few losses.
        let kept_limit = [1, 2, 4, 20][seed as usize % 4];
        let devices = std::array::from_fn(|index| Device::new(index, kept_limit));
        for device in &devices {
            device.set_wrong_time(&mut rng);
        }
        Self {
            seed,
            rng,
            kept_limit,
            devices,
            cloud: Cloud::new(Tool::ALL[seed as usize % Tool::ALL.len()]),
            bucket: TestBucket::new(),
            history: History::default(),
            has_lost_track: false,
            tally: Tally::default(),
            log: Vec::new(),
        }
    }

    pub(crate) fn note(&mut self, device: usize, event: &str, details: impl Display) {
        self.tally.count(event);
        self.log.push(format!("device {device}: {event} {details}"));
    }

    pub(crate) fn restart(&mut self, device: usize) {
        self.devices[device].restart();
        self.note(device, "restarted", "");
    }

    pub(crate) fn begin_new_game(&mut self, device: usize) {
        self.devices[device].slots.begin_new_game();
        self.devices[device].session = Some(Session::default());
        self.note(device, "began a new game", "");
    }

    pub(crate) fn continue_game(&mut self, device: usize) {
        match self.devices[device].slots.read_latest() {
            Ok(Some(read)) => self.start_playing(device, read, "continued"),
            Ok(None) | Err(_) => self.begin_new_game(device),
        }
    }

    pub(crate) fn load_any_slot(&mut self, device: usize) {
        let slots = &self.devices[device].slots;
        let list = slots.list().unwrap();
        // A bad slot is rare, and its recovery would otherwise seldom be tried.
        let bad = list.iter().find(|slot| slot.metadata().is_err());
        let Some(slot) = bad.or(self.rng.choice(&list)) else { return };
        if let Ok(Some(read)) = slots.read_or_recover(slot.name()) {
            self.start_playing(device, read, "loaded a slot");
        }
    }

    fn start_playing(&mut self, device: usize, read: SlotRead, event: &str) {
        let number = number_of(read.game());
        self.note(device, event, format_args!("#{number} from {}", read.file_name()));
        if read.recovered_from().is_some() {
            self.tally.count("recovered from a backup");
        }
        let files = self.devices[device].folder.files().clone();
        self.history.hear(device, files.values());
        self.devices[device].session = Some(Session {
            last_save: Some(number),
            saves_at_load: sound_saves(files.values()),
            loaded: self.rng.bool().then(|| read.into_game()),
        });
    }

    /// Plays a while and saves. Returns the number of the save, if it was reported as saved.
    pub(crate) fn save(&mut self, device: usize) -> Option<usize> {
        if self.rng.bool() {
            let slot = self.rng.choice(MANUAL_SLOTS).unwrap();
            return self.save_to(device, slot, "saved");
        }
        let slot = self.devices[device].slots.next_autosave("Auto", RING_LEN).unwrap();
        self.save_to(device, slot.as_str(), "autosaved")
    }

    pub(crate) fn save_to(&mut self, device: usize, slot: &str, event: &str) -> Option<usize> {
        if self.devices[device].session.is_none() {
            self.continue_game(device);
        }
        let number = self.history.saves.len();
        let news = self.history.hear(device, self.devices[device].folder.files().values());
        let release = self.devices[device].release;
        let session = self.devices[device].session.as_mut().unwrap();
        let parent = session.last_save.replace(number);
        let played = parent.map_or(Duration::ZERO, |parent| self.history.saves[parent].play_time);
        let play_time = played + Duration::from_micros(self.rng.u64(1..600_000_000));
        self.history.saves.push(Save {
            parent,
            device,
            release,
            play_time,
            saves_at_load: session.saves_at_load.clone(),
            news,
            is_promised: false,
            is_rewritten: false,
            may_be_lost: false,
        });

        self.note(device, event, format_args!("#{number} to {slot}"));
        let game = self.devices[device].capture(number, play_time);
        let is_saved = self.write(device, |slots| slots.write(slot, &game));
        self.history.saves[number].is_promised = is_saved;
        let files = self.devices[device].folder.files().clone();
        self.history.hear(device, files.values());
        match (is_saved, sound_saves(files.values()).contains(&number)) {
            (true, has_landed) => assert!(has_landed, "#{number} is saved, and in no file"),
            (false, true) => self.note(device, "crashed after the save landed", ""),
            (false, false) => self.note(device, "crashed before the save landed", ""),
        }
        is_saved.then_some(number)
    }

    pub(crate) fn save_and_crash(&mut self, device: usize) -> Option<usize> {
        self.devices[device].folder.crash_after(self.rng.u32(..5));
        self.save(device)
    }

    /// Makes a call that writes a slot, and checks what it has done. Returns `false` after a crash.
    fn write(
        &mut self,
        device: usize,
        call: impl FnOnce(&Slots) -> Result<SlotWritten, StoreError>,
    ) -> bool {
        let before = self.devices[device].folder.files().clone();
        let result = call(&self.devices[device].slots);
        let has_crashed = self.devices[device].folder.restore_power();
        let mut dropped = Vec::new();
        if let Ok(written) = &result {
            for file in written.all_kept() {
                self.note(device, &format!("kept as {}", file.reason()), file.file_name());
            }
            for info in written.dropped() {
                self.note(device, "dropped a kept file", info.file().file_name());
                dropped.push(info.clone());
            }
        }
        self.check_write_lost_nothing(device, &before, &dropped);
        if has_crashed {
            self.devices[device].restart();
            return false;
        }
        self.check_bounds(device, &result.expect("a write fails only in a crash"));
        true
    }

    /// Has the player choose a side of a conflict, if there is one. Returns the save chosen.
    pub(crate) fn resolve_any_conflict(&mut self, device: usize) -> Option<usize> {
        let conflict = self.rng.choice(self.devices[device].slots.conflicts().unwrap())?;
        let files = self.devices[device].folder.files().clone();
        let is_sound = |side: &&Side| files[side.file_name()].is_sound;
        let side = self.rng.choice(Vec::from_iter(conflict.sides().iter().filter(is_sound)))?;
        self.rewrite(device, side.file_name(), "resolved a conflict", |slots| slots.resolve(side));
        Some(files[side.file_name()].save)
    }

    pub(crate) fn restore_any_kept_file(&mut self, device: usize) {
        let kept = self.devices[device].slots.list_kept().unwrap();
        let Some(info) = self.rng.choice(kept) else { return };
        let key = info.file().file_name();
        if self.devices[device].folder.files()[key].is_sound {
            self.rewrite(device, key, "restored a kept file", |it| it.restore_kept(info.file()));
        }
    }

    fn rewrite(
        &mut self,
        device: usize,
        key: &str,
        event: &str,
        call: impl FnOnce(&Slots) -> Result<SlotWritten, StoreError>,
    ) {
        let files = self.devices[device].folder.files().clone();
        let number = files[key].save;
        self.note(device, event, format_args!("#{number} from {key}"));
        let news = self.history.hear(device, files.values());
        self.history.note_rewritten(number, &news);
        self.write(device, call);
        // The player does this in a menu, and then loads.
        self.devices[device].session = None;
    }

    pub(crate) fn patch(&mut self, device: usize) {
        let release = &mut self.devices[device].release;
        if self.rng.bool() {
            release.version += 1;
            self.note(device, "patched the game's version", "");
        } else {
            release.has_new_hero ^= true;
            self.note(device, "patched a class", "");
        }
        self.devices[device].restart();
    }

    pub(crate) fn damage_any_file(&mut self, device: usize) {
        let folder = self.devices[device].folder.clone();
        let mut files = folder.files();
        // Most files are old ones, and damage to a slot does the most harm.
        let suffix = if self.rng.bool() { ".pulse" } else { "" };
        let targets = files.iter_mut().filter(|(key, file)| file.is_sound && key.ends_with(suffix));
        let sound = Vec::from_iter(targets);
        let Some((key, file)) = self.rng.choice(sound) else { return };
        self.excuse(file.save);
        *file = file.damaged(&mut self.rng);
        self.has_lost_track = true;
        self.note(device, "damaged a file", format_args!("#{} in {key}", file.save));
    }

    pub(crate) fn delete_any_slot(&mut self, device: usize) {
        let Some(slot) = self.rng.choice(self.devices[device].slots.list().unwrap()) else {
            return;
        };
        let name = slot.name();
        let mut files = self.devices[device].folder.files().clone();
        for key in [format!("{name}.pulse"), format!("{name}.pulse.bak")] {
            if let Some(file) = files.remove(&key) {
                self.excuse(file.save);
            }
        }
        self.note(device, "deleted a slot", name);
        self.devices[device].slots.delete(name).unwrap();
        self.has_lost_track = true;
        self.check_write_lost_nothing(device, &files, &[]);
    }

    /// Syncs up to this many files, in any order. Returns whether there was any to sync.
    pub(crate) fn sync(&mut self, device: usize, most_files: usize) -> bool {
        if self.cloud.tool == Tool::Bucket {
            return self.sync_with_bucket(device, most_files != usize::MAX);
        }
        let folder = self.devices[device].folder.clone();
        let mut keys = self.cloud.pending(device, &folder.files());
        self.rng.shuffle(&mut keys);
        if keys.len() > most_files {
            keys.truncate(most_files);
            self.note(device, "partial sync", "");
        }
        for key in &keys {
            let transfer = self.cloud.sync_file(device, &mut folder.files(), key);
            let event = match transfer {
                Transfer::Copied => "tool copied a file",
                Transfer::Deleted => "tool carried a deletion over",
                Transfer::RenamedOurs => "tool renamed a loser",
                Transfer::RenamedTheirs => {
                    self.has_lost_track = true;
                    "tool renamed a loser"
                }
                Transfer::Overwrote(loser) => {
                    self.excuse(loser.save);
                    self.has_lost_track = true;
                    "tool overwrote a loser"
                }
            };
            self.note(device, event, format_args!("{key} {:?}", folder.files().get(key)));
        }
        !keys.is_empty()
    }

    /// Syncs until all devices have the same files.
    pub(crate) fn sync_all(&mut self) {
        let mut has_changed = true;
        while has_changed {
            has_changed = false;
            for device in 0..DEVICES {
                has_changed |= self.sync(device, usize::MAX);
            }
        }
        self.check_nothing_is_lost();
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("{}", self.log.join("\n"));
            for (index, device) in self.devices.iter().enumerate() {
                println!("device {index} has {:?}", device.folder.files());
            }
            println!("the tool is {:?} and the kept limit {}", self.cloud.tool, self.kept_limit);
            println!("PULSE_SEED={} repeats this", self.seed);
        }
    }
}
