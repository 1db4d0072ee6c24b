//! What the headers of two saves tell: whether one carries the other on, and whether it knew of it.

use std::collections::BTreeMap;
use std::time::SystemTime;

use pulse_format::{Branch, Content, Header, Lineage, Metadata, PlaythroughId, RandomId, Seen};

/// A bound on the devices in a lineage, which keeps a header small. Past it, a conflict can be missed,
/// but only with the device that has been idle longest.
const MAX_DEVICES: usize = 32;

/// All that is known of a save without reading its body.
#[derive(Debug)]
pub(crate) struct Stamp {
    header: Header,
    /// The length of the file in storage, which encryption adds to.
    pub(crate) size: u64,
    pub(crate) lineage: Lineage,
}

impl Stamp {
    pub(crate) fn new(header: Header, size: u64) -> Self {
        let lineage = header.metadata().lineage.clone().unwrap_or_else(|| assumed(&header));
        Self { header, size, lineage }
    }

    pub(crate) fn metadata(&self) -> &Metadata {
        self.header.metadata()
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        self.header.fingerprint()
    }

    /// Saves of release 0.1 have none, nor do imported ones, nor files that a game writes by itself.
    pub(crate) fn has_lineage(&self) -> bool {
        self.metadata().lineage.is_some()
    }

    pub(crate) fn is_game(&self) -> bool {
        self.lineage.content == Content::Game
    }

    pub(crate) fn sequence(&self) -> u64 {
        self.metadata().sequence.unwrap_or(0)
    }

    /// Later saves are greater. The clock only settles ties.
    pub(crate) fn age(&self) -> (u64, Option<SystemTime>) {
        (self.sequence(), self.metadata().saved_at)
    }

    /// Whether both are copies of one save.
    pub(crate) fn is_same_save(&self, other: &Self) -> bool {
        self.descends_from(other) && other.descends_from(self)
    }

    /// Whether a player would have nothing to choose between the two.
    pub(crate) fn has_same_content(&self, other: &Self) -> bool {
        self.header.body_digest() == other.header.body_digest()
            && self.metadata().label == other.metadata().label
            && self.metadata().custom == other.metadata().custom
    }

    /// Whether the game went through `other` on its way to this save, or this is that save.
    pub(crate) fn descends_from(&self, other: &Self) -> bool {
        self.lineage.playthrough == other.lineage.playthrough
            && passes_through(&self.lineage.branches, &other.lineage.branches)
    }

    /// Whether this has all the progress of `other`. Across a patch nobody can tell, since a
    /// migration may have a bug.
    pub(crate) fn carries_on(&self, other: &Self) -> bool {
        self.is_game() && self.descends_from(other) && self.lineage.patches == other.lineage.patches
    }

    /// Whether `other` had reached this save's device when its game was loaded.
    pub(crate) fn has_seen(&self, other: &Self) -> bool {
        last_seen(&self.lineage.seen, other.lineage.device) >= other.sequence()
            || self.descends_from(other)
    }

    /// Whether two devices made these, each without knowing of the other.
    pub(crate) fn is_concurrent_with(&self, other: &Self) -> bool {
        self.has_lineage()
            && other.has_lineage()
            && self.lineage.device != other.lineage.device
            && !self.has_seen(other)
            && !other.has_seen(self)
    }

    /// Adds this save, and all that it had seen.
    pub(crate) fn add_to(&self, seen: &mut Seen) {
        add_lineage(seen, &self.lineage, self.sequence());
    }
}

/// Whether `way` goes through the save that `other` ends in.
pub(crate) fn passes_through(way: &[Branch], other: &[Branch]) -> bool {
    let Some(end) = other.last() else { return false };
    way.iter().any(|branch| branch.id == end.id && branch.saves >= end.saves)
}

pub(crate) fn add_lineage(seen: &mut Seen, lineage: &Lineage, sequence: u64) {
    seen.others = seen.others.max(lineage.seen.others);
    for (device, last) in &lineage.seen.devices {
        note_save(seen, *device, *last);
    }
    note_save(seen, lineage.device, sequence);
}

pub(crate) fn note_save(seen: &mut Seen, device: RandomId, sequence: u64) {
    let last = seen.devices.entry(device).or_default();
    *last = sequence.max(*last);
    if seen.devices.len() > MAX_DEVICES
        && let Some((&idlest, &last)) = seen.devices.iter().min_by_key(|(_, last)| **last)
    {
        seen.devices.remove(&idlest);
        seen.others = seen.others.max(last);
    }
}

pub(crate) fn last_seen(seen: &Seen, device: RandomId) -> u64 {
    seen.devices.get(&device).copied().unwrap_or(seen.others)
}

/// A save with no lineage counts as the start of a playthrough, the same one on every device.
fn assumed(header: &Header) -> Lineage {
    let id = RandomId(header.fingerprint());
    let earlier_saves = header.metadata().sequence.unwrap_or(0).saturating_sub(1);
    Lineage {
        playthrough: PlaythroughId(id),
        device: RandomId(0),
        device_name: String::new(),
        slot: String::new(),
        content: Content::Game,
        build: None,
        patches: 0,
        depth: 1,
        branches: vec![Branch { id, saves: 1 }],
        seen: Seen { devices: BTreeMap::new(), others: earlier_saves },
    }
}
