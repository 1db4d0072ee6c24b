//! The number of files stays bounded. A sync can add any number, so this holds after each write.

use std::collections::{BTreeSet, HashMap};

use pulse_store::SlotWritten;

use crate::cloud::Tool;
use crate::device::DEVICES;
use crate::world::{MANUAL_SLOTS, RING_LEN, World};

impl World {
    /// Each file is a slot, a backup, a side of an open conflict, one of a slot's few kept files of
    /// one reason, or a conflicted copy of the last save of another device.
    pub(crate) fn check_bounds(&self, device: usize, written: &SlotWritten) {
        let device = &self.devices[device];
        let mut others = BTreeSet::from_iter(device.folder.files().keys().cloned());
        let ring = (1..=RING_LEN).map(|number| format!("Auto{number}"));
        for slot in ring.chain(MANUAL_SLOTS.map(str::to_owned)) {
            others.remove(&format!("{slot}.pulse"));
            others.remove(&format!("{slot}.pulse.bak"));
        }
        for side in written.conflicts().iter().flat_map(|conflict| conflict.sides()) {
            others.remove(side.file_name());
        }

        let mut kept = HashMap::<_, usize>::new();
        for info in device.slots.list_kept().unwrap() {
            let file = info.file();
            if others.remove(file.file_name()) {
                *kept.entry((file.slot().clone(), file.reason())).or_default() += 1;
            }
        }
        for ((slot, reason), count) in kept {
            assert!(count <= self.kept_limit, "{slot} has {count} files kept as {reason}");
        }

        // A copy whose name does not say that it is one can pass for a slot of the player's.
        if self.cloud.tool == Tool::OneDrive {
            for slot in device.slots.list().unwrap() {
                others.remove(&format!("{}.pulse", slot.name()));
                others.remove(&format!("{}.pulse.bak", slot.name()));
            }
        }
        assert!(others.len() < DEVICES, "conflicted copies are left: {others:?}");
    }
}
