//! All devices agree once they have synced, and they report a conflict just when there is one.

use std::collections::BTreeSet;

use pulse_store::{Side, StoreErrorKind};

use crate::device::{DEVICES, number_of};
use crate::history::sound_saves;
use crate::world::World;

impl World {
    /// The saves that are the sides of each conflict, as the running game is told them.
    fn conflicts_on(&self, device: usize) -> Vec<Vec<usize>> {
        let device = &self.devices[device];
        let conflicts = device.slots.conflicts().unwrap();
        let files = device.folder.files();
        let save_of = |side: &Side| files[side.file_name()].save;
        conflicts.iter().map(|conflict| conflict.sides().iter().map(save_of).collect()).collect()
    }

    /// It asks another process, since a load would change what the running game carries on.
    fn continue_on(&self, device: usize) -> Result<Option<usize>, StoreErrorKind> {
        let read = self.devices[device].open().read_latest().map_err(|error| error.kind())?;
        Ok(read.map(|read| number_of(read.game())))
    }

    pub(crate) fn check_agreement(&mut self) {
        let latest = self.continue_on(0);
        let conflicts = self.conflicts_on(0);
        for device in 1..DEVICES {
            assert_eq!(self.continue_on(device), latest, "Continue differs");
            assert_eq!(self.conflicts_on(device), conflicts, "the conflicts differ");
        }
        self.tally.count("checked agreement");
    }

    pub(crate) fn check_continue_gives(&self, save: usize) {
        for device in 0..DEVICES {
            assert_eq!(self.continue_on(device), Ok(Some(save)), "Continue on device {device}");
        }
    }

    pub(crate) fn check_no_conflict(&self) {
        for device in 0..DEVICES {
            let conflicts = self.conflicts_on(device);
            assert!(conflicts.is_empty(), "device {device} has the conflicts {conflicts:?}");
        }
    }

    /// No save from this number on is in a conflict. A conflict between older saves of one game can
    /// come back, but only while every save that has settled it is gone from the folder.
    pub(crate) fn check_no_conflict_since(&mut self, first_save: usize, device: usize) {
        for sides in self.conflicts_on(device) {
            assert!(sides.iter().all(|side| *side < first_save), "{sides:?} are in conflict");
            let start_of = |save: usize| self.history.ancestry(save).last();
            let mut saves = sound_saves(self.devices[device].folder.files().values());
            saves.retain(|save| *save >= first_save && start_of(*save) == start_of(sides[0]));
            assert!(saves.is_empty(), "{saves:?} have not settled the conflict {sides:?}");
            self.tally.count("saw an old conflict come back");
        }
    }

    pub(crate) fn check_conflict_between(&self, saves: &[usize]) {
        for device in 0..DEVICES {
            let conflicts = self.conflicts_on(device);
            assert!(
                conflicts.iter().any(|sides| saves.iter().all(|save| sides.contains(save))),
                "device {device} has the conflicts {conflicts:?}, and none between {saves:?}"
            );
        }
    }

    /// Each side has a rival from another device, and neither of the two was made knowing the other.
    pub(crate) fn check_conflicts_are_real(&self, device: usize) {
        let saves = &self.history.saves;
        let knows = |a: usize, b: usize| {
            saves[a].saves_at_load.contains(&b) || self.history.ancestry(a).any(|it| it == b)
        };
        let are_rivals = |a: usize, b: usize| {
            // The content of a file does not show which device has written it again, or when.
            saves[a].is_rewritten
                || saves[b].is_rewritten
                || saves[a].device != saves[b].device && !knows(a, b) && !knows(b, a)
        };
        for sides in self.conflicts_on(device) {
            for side in &sides {
                let has_rival = sides.iter().any(|other| are_rivals(*side, *other));
                assert!(has_rival, "#{side} has no rival in the conflict {sides:?}");
            }
        }
    }

    /// Saves of one game that no other save can know of are in conflict, however they came about.
    pub(crate) fn check_unheard_saves_are_in_conflict(&mut self) {
        // A device that has lost its last save may give the next one the same place in the order.
        // To have seen the one then passes for having seen the other.
        if self.has_lost_track {
            return;
        }
        let mut unheard = sound_saves(self.devices[0].folder.files().values());
        unheard.retain(|save| self.history.is_unheard_of(*save));
        let start_of = |save: usize| self.history.ancestry(save).last();
        for start in BTreeSet::from_iter(unheard.iter().map(|save| start_of(*save))) {
            let rivals =
                Vec::from_iter(unheard.iter().copied().filter(|it| start_of(*it) == start));
            if rivals.len() > 1 {
                self.check_conflict_between(&rivals);
                self.tally.count("checked a conflict that came about by chance");
            }
        }
    }
}
