//! When two devices have both played on, and which side a load takes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pulse_format::{Metadata, PlaythroughId, RandomId};

use crate::name::SlotName;
use crate::stamp::Stamp;
use crate::survey::{Survey, Usable, unseen};

/// Which side of a [`Conflict`] a load takes. The others are kept under every policy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConflictPolicy {
    /// The one that has been played longest. Saves with no play time go by their clocks.
    #[default]
    LongestPlayTime,
    /// The one whose device's clock showed the latest time.
    MostRecent,
    /// The one that was made here, or else as by `LongestPlayTime`.
    ThisDevice,
    /// None. The load fails with [`Conflict`](crate::StoreErrorKind::Conflict) until the game calls
    /// [`resolve`](crate::Slots::resolve).
    Ask,
}

/// The last saves of devices that have each played on without knowing of the others.
#[derive(Clone, Debug)]
pub struct Conflict {
    sides: Vec<Side>,
}

impl Conflict {
    /// Two or more saves. The first is the one that the policy prefers.
    pub fn sides(&self) -> &[Side] {
        &self.sides
    }
}

/// One device's save in a [`Conflict`].
#[derive(Clone, Debug)]
pub struct Side {
    slot: SlotName,
    file_name: String,
    pub(crate) stamp: Arc<Stamp>,
    is_this_device: bool,
}

impl Side {
    /// The slot that it was saved to.
    pub fn slot(&self) -> &SlotName {
        &self.slot
    }

    /// The file that it is in now, which a sync tool may have named.
    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    /// Its time, play time, label and thumbnail.
    pub fn metadata(&self) -> &Metadata {
        self.stamp.metadata()
    }

    /// What the device that made it [is called](crate::Slots::with_device_name).
    pub fn device_name(&self) -> &str {
        &self.stamp.lineage.device_name
    }

    /// Whether it was made here.
    pub fn is_this_device(&self) -> bool {
        self.is_this_device
    }
}

impl Survey {
    /// The conflicts that no save has settled yet.
    pub(crate) fn conflicts(&self, policy: ConflictPolicy, device: RandomId) -> Vec<Conflict> {
        let conflicts = self.rival_groups().into_iter().map(|rivals| {
            let sides = rivals.iter().map(|file| Side {
                slot: file.entry.place.name.clone(),
                file_name: file.entry.key.clone(),
                stamp: file.stamp.clone(),
                is_this_device: file.stamp.lineage.device == device,
            });
            let mut sides = Vec::from_iter(sides);
            // A device can be there twice, with an old game and with the new one that it has begun since.
            // However long the old one was played, its player has moved on.
            let is_last_of_its_device = |side: &Side| {
                let stamps = rivals.iter().map(|file| file.stamp);
                let mut of_device =
                    stamps.filter(|it| it.lineage.device == side.stamp.lineage.device);
                of_device.all(|other| other.sequence() <= side.stamp.sequence())
            };
            sides.sort_by_key(|side| {
                Reverse((is_last_of_its_device(side), preference(side, policy)))
            });
            Conflict { sides }
        });
        conflicts.collect()
    }

    fn rival_groups(&self) -> Vec<Vec<Usable<'_>>> {
        let games = self.usable().filter(|file| file.stamp.has_lineage() && file.stamp.is_game());
        if BTreeSet::from_iter(games.clone().map(|file| file.stamp.lineage.device)).len() < 2 {
            return Vec::new();
        }
        let mut files = BTreeMap::<PlaythroughId, Vec<Usable<'_>>>::new();
        let mut slots = BTreeMap::<PlaythroughId, BTreeSet<&str>>::new();
        for file in games.clone() {
            let lineage = &file.stamp.lineage;
            files.entry(lineage.playthrough).or_default().push(file);
            slots.entry(lineage.playthrough).or_default().insert(&lineage.slot);
        }
        let are_rivals = |a: &Stamp, b: &Stamp| {
            if !a.is_concurrent_with(b) || a.has_same_content(b) {
                return false;
            }
            // Two playthroughs are rivals only where both have used one slot. Otherwise they are
            // just the games of two players. Any save that knows of both settles it, or two that
            // have lost to a third would stay in conflict with each other.
            a.lineage.playthrough == b.lineage.playthrough
                || !slots[&a.lineage.playthrough].is_disjoint(&slots[&b.lineage.playthrough])
                    && !games.clone().any(|it| it.stamp.has_seen(a) && it.stamp.has_seen(b))
        };

        let mut groups = Vec::<Vec<Usable<'_>>>::new();
        for tip in files.into_values().flat_map(unseen) {
            let has_rival = |group: &mut Vec<Usable<'_>>| {
                group.iter().any(|other| are_rivals(other.stamp, tip.stamp))
            };
            let mut joined = Vec::from_iter(groups.extract_if(.., has_rival).flatten());
            joined.push(tip);
            groups.push(joined);
        }
        // If every side has been set aside or deleted, the player has moved on.
        groups.retain(|group| group.len() > 1 && group.iter().any(|it| self.is_current(it.entry)));
        // The ids of playthroughs are random, and so is the order that they have given.
        groups.sort_by_key(|group| group.iter().map(|file| &file.entry.key).min());
        groups
    }
}

/// The greatest is preferred. It ends in the device's id, so that all devices break a tie alike.
fn preference(side: &Side, policy: ConflictPolicy) -> impl Ord + use<> {
    let metadata = side.metadata();
    let is_at_home = policy == ConflictPolicy::ThisDevice && side.is_this_device;
    let play_time = metadata.play_time.filter(|_| policy != ConflictPolicy::MostRecent);
    (is_at_home, play_time, metadata.saved_at, side.stamp.lineage.device)
}
