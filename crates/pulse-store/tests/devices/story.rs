//! The order of events. Stretches in which anything can happen take turns with scenes whose right
//! outcome is plain to see.

use crate::cloud::Tool;
use crate::device::DEVICES;
use crate::world::{MANUAL_SLOTS, World};

const CHAPTERS: usize = 3;
const STEPS_OF_CHAOS: usize = 60;
const STEPS_ALONE: usize = 12;

impl World {
    pub(crate) fn play_story(&mut self) {
        for _ in 0..CHAPTERS {
            let is_destructive = self.rng.bool();
            for _ in 0..STEPS_OF_CHAOS {
                self.do_anything(is_destructive);
                self.check_nothing_is_lost();
            }
            self.sync_all();
            self.check_agreement();
            self.check_unheard_saves_are_in_conflict();
            self.come_to_rest();
            self.play_on_one_device_at_a_time();
            self.play_on_several_devices();
        }
        self.come_to_rest();
        self.check_menu_reaches_all_progress();
    }

    fn do_anything(&mut self, is_destructive: bool) {
        let device = self.rng.usize(..DEVICES);
        self.tally.count("step");
        match self.rng.u8(..100) {
            0..32 => _ = self.save(device),
            32..38 => _ = self.save_and_crash(device),
            38..42 => self.restart(device),
            42..45 => self.continue_game(device),
            45..50 => self.load_any_slot(device),
            50..53 => self.begin_new_game(device),
            53..55 => self.patch(device),
            55..58 => _ = self.resolve_any_conflict(device),
            58..59 => self.restore_any_kept_file(device),
            59..62 => self.make_clock_jump(device),
            62..67 if is_destructive => self.damage_any_file(device),
            67..69 if is_destructive => self.delete_any_slot(device),
            69..73 => {
                self.devices[device].is_online ^= true;
                let is_online = self.devices[device].is_online;
                self.note(device, if is_online { "back online" } else { "outage" }, "");
            }
            _ if self.devices[device].is_online => self.sync_some_or_all(device),
            _ => {}
        }
        self.check_conflicts_are_real(device);
    }

    fn make_clock_jump(&mut self, device: usize) {
        self.devices[device].set_wrong_time(&mut self.rng);
        self.note(device, "clock jumped", "");
    }

    fn sync_some_or_all(&mut self, device: usize) {
        let most_files = if self.rng.bool() { self.rng.usize(1..4) } else { usize::MAX };
        self.sync(device, most_files);
    }

    /// The player quits everywhere, settles all conflicts on one device, and saves there.
    fn come_to_rest(&mut self) {
        self.sync_all();
        for device in &mut self.devices {
            device.restart();
            device.is_online = true;
        }
        let device = self.rng.usize(..DEVICES);
        if let Some(chosen) = self.resolve_any_conflict(device) {
            self.sync_all();
            self.check_continue_gives(chosen);
        }
        // Two sides that have lost to another game are still in conflict with each other.
        let conflicts = self.devices[device].slots.conflicts().unwrap();
        for _ in conflicts.iter().flat_map(|conflict| conflict.sides()) {
            self.resolve_any_conflict(device);
        }
        let last = self.save(device).unwrap();
        self.sync_all();
        self.check_no_conflict();
        self.check_continue_gives(last);
        self.has_lost_track = false;
    }

    /// The player moves from device to device, and lets them sync in between.
    fn play_on_one_device_at_a_time(&mut self) {
        let first_save = self.history.saves.len();
        for _ in 0..2 {
            let device = self.rng.usize(..DEVICES);
            self.continue_game(device);
            for _ in 0..STEPS_ALONE {
                self.tally.count("step");
                match self.rng.u8(..12) {
                    0..4 => _ = self.save(device),
                    4 => _ = self.save_and_crash(device),
                    5 => self.load_any_slot(device),
                    6 => self.begin_new_game(device),
                    7 => self.patch(device),
                    8 => self.make_clock_jump(device),
                    _ => {
                        let any_device = self.rng.usize(..DEVICES);
                        self.sync_some_or_all(any_device);
                        self.check_no_conflict_since(first_save, any_device);
                    }
                }
                self.check_no_conflict_since(first_save, device);
            }
            let last = self.save(device).unwrap();
            self.sync_all();
            self.check_agreement();
            self.check_no_conflict_since(first_save, device);
            self.check_continue_gives(last);
            self.tally.count("checked play by one device");
        }
    }

    /// Two or three devices go on from one save, and sync only afterwards.
    fn play_on_several_devices(&mut self) {
        let mut players = Vec::from_iter(0..DEVICES);
        self.rng.shuffle(&mut players);
        players.truncate(self.rng.usize(2..=DEVICES));
        // A tool that overwrites leaves both sides only if they are in different slots.
        let needs_own_slots = self.cloud.tool == Tool::LastWriterWins;
        if needs_own_slots {
            players.truncate(MANUAL_SLOTS.len());
        }

        let mut last_saves = Vec::new();
        for (index, device) in players.into_iter().enumerate() {
            self.continue_game(device);
            let mut last = None;
            for _ in 0..self.rng.usize(1..4) {
                self.tally.count("step");
                last = if needs_own_slots {
                    self.save_to(device, MANUAL_SLOTS[index], "saved")
                } else {
                    self.save(device)
                };
            }
            last_saves.extend(last);
        }
        self.sync_all();
        self.check_conflict_between(&last_saves);
        let longest = last_saves.iter().max_by_key(|save| self.history.saves[**save].play_time);
        self.check_continue_gives(*longest.unwrap());
        self.tally.count("checked play by several devices");
    }
}
