//! No save is lost that was reported as saved, and that no descendant has replaced. A descendant
//! from after a patch does not count.
//!
//! The exceptions are the saves whose progress was in a file that
//!
//! - the simulation has damaged;
//! - the player has deleted, as a slot or that slot's backup;
//! - a write has dropped to stay within the kept limit, and has said so;
//! - a sync tool has overwritten with no conflicted copy, which nothing on a device can prevent.
//!
//! Those hold even while other copies are left, since a sync carries damage and deletions to them.
//! The check of a single write is stricter: it allows only what that very write says it has dropped.

use pulse_store::KeptInfo;

use crate::device::number_of;
use crate::folder::Files;
use crate::history::sound_saves;
use crate::world::World;

impl World {
    /// Notes that an exception holds for a file with this save.
    pub(crate) fn excuse(&mut self, save: usize) {
        for save in self.history.progress_in([save]) {
            self.history.saves[save].may_be_lost = true;
        }
    }

    /// All progress that was in a device's folder is still there, whether or not the write crashed.
    pub(crate) fn check_write_lost_nothing(
        &mut self,
        device: usize,
        before: &Files,
        dropped: &[KeptInfo],
    ) {
        let mut accounted_for = sound_saves(self.devices[device].folder.files().values());
        for info in dropped {
            // A file can be set aside and dropped by one write, so its name may be new. No two
            // saves have the same play time.
            let Ok(metadata) = info.metadata() else { continue };
            let mut saves = self.history.saves.iter();
            let save = saves.position(|save| Some(save.play_time) == metadata.play_time).unwrap();
            accounted_for.insert(save);
            self.excuse(save);
        }
        let progress = self.history.progress_in(accounted_for);
        for (key, file) in before.iter().filter(|(_, file)| file.is_sound) {
            assert!(progress.contains(&file.save), "a write has destroyed {file:?} in {key}");
        }
    }

    /// Each save is on some device or on the server. This finds two devices that each delete a
    /// file because of the one that the other deletes.
    pub(crate) fn check_nothing_is_lost(&self) {
        let mut saves = sound_saves(self.cloud.files.values());
        for device in &self.devices {
            saves.extend(sound_saves(device.folder.files().values()));
        }
        self.check_all_progress_is_in(saves, "is in no file");
    }

    /// A file is of no use to the player unless a menu can load it.
    pub(crate) fn check_menu_reaches_all_progress(&self) {
        let slots = self.devices[0].open();
        let mut games = Vec::new();
        for slot in slots.list().unwrap() {
            games.push(slots.read(slot.name()));
            games.push(slots.read_backup(slot.name()));
        }
        for info in slots.list_kept().unwrap() {
            games.push(slots.read_kept(info.file()));
        }
        let saves = games.iter().flatten().flatten().map(number_of);
        self.check_all_progress_is_in(saves, "cannot be reached from a menu");
    }

    fn check_all_progress_is_in(&self, saves: impl IntoIterator<Item = usize>, complaint: &str) {
        let progress = self.history.progress_in(saves);
        for (number, save) in self.history.saves.iter().enumerate() {
            if save.is_promised && !save.may_be_lost {
                assert!(progress.contains(&number), "the progress of #{number} {complaint}");
            }
        }
    }
}
