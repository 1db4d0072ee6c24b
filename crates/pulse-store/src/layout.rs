//! Which keys a slot owns, and which slot a key belongs to.

use std::fmt;

use crate::name::SlotName;

const EXTENSION: &str = ".pulse";
const BACKUP: &str = ".bak";

/// Why a slot's content was set aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KeepReason {
    /// It failed its checks, or could not be read at all.
    Damaged,
    /// It was not a Pulse file.
    Foreign,
    /// A newer build wrote it.
    TooNew,
    /// It was larger or deeper than the limits allow.
    OverLimit,
    /// It was a sound file that the game would not load, such as one whose types do not match.
    Refused,
    /// It was loaded through a migration, and this is the original.
    Migrated,
    /// It was sound, and an earlier file was restored over it. Or it was the backup of a missing
    /// slot, and a new save took that slot.
    Replaced,
}

impl KeepReason {
    const ALL: [Self; 7] = [
        Self::Damaged,
        Self::Foreign,
        Self::TooNew,
        Self::OverLimit,
        Self::Refused,
        Self::Migrated,
        Self::Replaced,
    ];

    /// The word that ends the name of a file kept for this reason.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Damaged => "damaged",
            Self::Foreign => "foreign",
            Self::TooNew => "too-new",
            Self::OverLimit => "over-limit",
            Self::Refused => "refused",
            Self::Migrated => "migrated",
            Self::Replaced => "replaced",
        }
    }
}

impl fmt::Display for KeepReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// An earlier content of a slot, set aside so that no later save replaces it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptFile {
    slot: SlotName,
    number: u32,
    reason: KeepReason,
    file_name: String,
}

impl KeptFile {
    /// The slot that it came from.
    pub fn slot(&self) -> &SlotName {
        &self.slot
    }

    /// Why it was set aside.
    pub fn reason(&self) -> KeepReason {
        self.reason
    }

    /// Its name in the folder, such as `Slot1.pulse.1.damaged`.
    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    fn from_key(key: &str) -> Option<Self> {
        let (rest, reason) = key.rsplit_once('.')?;
        let reason = KeepReason::ALL.into_iter().find(|known| known.as_str() == reason)?;
        let (rest, number) = rest.rsplit_once('.')?;
        let slot = Place::from_key(rest)?.name;
        Some(Self { slot, number: number.parse().ok()?, reason, file_name: key.to_owned() })
    }
}

pub(crate) fn slot_key(stem: &str) -> String {
    format!("{stem}{EXTENSION}")
}

/// A slot together with the spelling that its files have in storage.
#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) name: SlotName,
    pub(crate) key: String,
}

impl Place {
    pub(crate) fn new(name: &SlotName) -> Self {
        Self { name: name.clone(), key: name.file_name() }
    }

    pub(crate) fn from_key(key: &str) -> Option<Self> {
        // macOS puts a hidden `._Slot1.pulse` beside each file on some volumes.
        let stem = key.strip_suffix(EXTENSION).filter(|_| !key.starts_with('.'))?;
        Some(Self { name: SlotName::from_stem(stem), key: key.to_owned() })
    }

    pub(crate) fn backup_key(&self) -> String {
        format!("{}{BACKUP}", self.key)
    }
}

/// The keys of a storage at one instant.
pub(crate) struct Layout {
    sorted_keys: Vec<String>,
}

impl Layout {
    pub(crate) fn new(mut keys: Vec<String>) -> Self {
        keys.sort_unstable();
        Self { sorted_keys: keys }
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.sorted_keys.binary_search_by(|known| known.as_str().cmp(key)).is_ok()
    }

    /// Whether there is a slot at `place`, if only as a backup.
    pub(crate) fn has_slot(&self, place: &Place) -> bool {
        self.has(&place.key) || self.has(&place.backup_key())
    }

    /// Every slot, those included of which only the backup is left.
    pub(crate) fn slots(&self) -> impl Iterator<Item = Place> {
        // A backup that differs from a slot in case alone has no name of its own to be read by.
        let lone = self.lone_backups().filter(|lone| self.place(&lone.name).key == lone.key);
        self.slot_files().chain(lone)
    }

    fn slot_files(&self) -> impl Iterator<Item = Place> {
        self.sorted_keys.iter().filter_map(|key| Place::from_key(key))
    }

    /// The places that have a backup and no file of their own.
    pub(crate) fn lone_backups(&self) -> impl Iterator<Item = Place> {
        let backed_up = self.sorted_keys.iter().filter_map(|key| key.strip_suffix(BACKUP));
        backed_up.filter(|key| !self.has(key)).filter_map(Place::from_key)
    }

    /// Where the slot is, or else its backup, or else where a new one would go.
    ///
    /// Files copied by hand can differ in case alone. The exact spelling wins, so that each of them
    /// stays within reach.
    pub(crate) fn place(&self, name: &SlotName) -> Place {
        let exact = Place::new(name);
        if self.has(&exact.key) {
            return exact;
        }
        let mut known = self.slot_files().chain(self.lone_backups());
        known.find(|place| place.name == *name).unwrap_or(exact)
    }

    /// The files set aside from a slot, oldest first.
    pub(crate) fn kept(&self, name: &SlotName) -> Vec<KeptFile> {
        let all = self.sorted_keys.iter().filter_map(|key| KeptFile::from_key(key));
        let mut kept: Vec<_> = all.filter(|file| file.slot == *name).collect();
        kept.sort_by_key(|file| file.number);
        kept
    }

    /// A kept file of this slot that does not exist yet.
    pub(crate) fn next_kept(&self, place: &Place, reason: KeepReason) -> KeptFile {
        let taken: Vec<_> = self.kept(&place.name).iter().map(|file| file.number).collect();
        let mut number = taken.last().map_or(1, |last| last.wrapping_add(1));
        while taken.contains(&number) {
            number += 1;
        }
        let file_name = format!("{}.{number}.{reason}", place.key);
        KeptFile { slot: place.name.clone(), number, reason, file_name }
    }
}
