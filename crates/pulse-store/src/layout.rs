//! Which keys a slot owns, and which slot a key belongs to.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use pulse_format::RandomId;

use crate::name::SlotName;
use crate::storage::{Listed, Revision};

const EXTENSION: &str = ".pulse";
const BACKUP: &str = ".bak";
/// Ends the name of a parting copy: a save that was written as the program was about to be ended.
const PARTING: &str = ".parting";
/// Ends the name of a profile's subfolder.
pub(crate) const PROFILE: &str = ".profile";
pub(crate) const OPTIONS: &str = "options";

/// Why a slot's content was set aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KeepReason {
    /// It failed its checks.
    Damaged,
    /// The storage could not give it, so it may well be sound.
    Unreadable,
    /// It was not a Pulse file.
    Foreign,
    /// A newer build wrote it.
    TooNew,
    /// It was larger or deeper than the limits allow.
    OverLimit,
    /// It was a sound file that the game would not load, such as one whose types do not match.
    Refused,
    /// It was the last save from before a patch.
    Migrated,
    /// It was sound, and an earlier file was restored over it.
    Replaced,
    /// It was the last save of another playthrough.
    Playthrough,
    /// The player went back to an earlier save, and played on from there.
    Abandoned,
    /// Another device had played on at the same time.
    Conflict,
}

impl KeepReason {
    const ALL: [Self; 11] = [
        Self::Damaged,
        Self::Unreadable,
        Self::Foreign,
        Self::TooNew,
        Self::OverLimit,
        Self::Refused,
        Self::Migrated,
        Self::Replaced,
        Self::Playthrough,
        Self::Abandoned,
        Self::Conflict,
    ];

    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.as_str() == word)
    }

    /// The word that ends the name of a file kept for this reason.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Damaged => "damaged",
            Self::Unreadable => "unreadable",
            Self::Foreign => "foreign",
            Self::TooNew => "too-new",
            Self::OverLimit => "over-limit",
            Self::Refused => "refused",
            Self::Migrated => "migrated",
            Self::Replaced => "replaced",
            Self::Playthrough => "playthrough",
            Self::Abandoned => "abandoned",
            Self::Conflict => "conflict",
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

    /// Its place among the kept files of its slot. The one that was set aside last has the highest.
    pub fn number(&self) -> u32 {
        self.number
    }

    fn from_key(key: &str) -> Option<Self> {
        let (rest, reason) = key.rsplit_once('.')?;
        let reason = KeepReason::from_word(reason)?;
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

    /// A key that no file has, for a parting copy of this slot.
    pub(crate) fn new_parting_key(&self) -> String {
        format!("{}.{:016x}{PARTING}", self.key, RandomId::new_random().0)
    }
}

pub(crate) fn is_parting_copy(key: &str) -> bool {
    key.ends_with(PARTING)
}

/// What a file is to its slot.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    Slot,
    Backup,
    Kept(KeptFile),
    /// The slot's file as a sync tool has renamed it, such as `A.pulse.conflict1`, or its parting copy.
    RenamedSlot,
    /// A backup or a kept file that a sync tool has renamed, such as `A.pulse (1).bak`.
    RenamedCopy,
}

impl Role {
    /// The slot that a key belongs to, and as what. Other files in the folder are not ours to touch.
    pub(crate) fn of(key: &str) -> Option<(Place, Self)> {
        if is_subfolder(key) {
            return None;
        }
        if let Some(place) = Place::from_key(key) {
            return Some((place, Self::Slot));
        }
        if let Some(place) = key.strip_suffix(BACKUP).and_then(Place::from_key) {
            return Some((place, Self::Backup));
        }
        let (stem, tail) = key.rsplit_once(EXTENSION)?;
        let place = Place::from_key(&slot_key(stem))?;
        if let Some(file) = KeptFile::from_key(key) {
            return Some((place, Self::Kept(file)));
        }
        if is_parting_copy(key) {
            return Some((place, Self::RenamedSlot));
        }
        // A tool adds its words before the last extension or after it.
        let has_our_word = tail.split('.').skip(1).any(|word| {
            word == "bak" || KeepReason::from_word(word).is_some_and(|_| is_numbered(tail))
        });
        let last = tail.rsplit('.').next()?;
        let ends_as_ours = last == "bak" || KeepReason::from_word(last).is_some();
        match (has_our_word, says_conflict(tail)) {
            (true, says_conflict) if ends_as_ours || says_conflict => {
                Some((place, Self::RenamedCopy))
            }
            (false, true) => Some((place, Self::RenamedSlot)),
            _ => None,
        }
    }
}

pub(crate) fn is_subfolder(name: &str) -> bool {
    name == OPTIONS || name.ends_with(PROFILE)
}

/// Whether what follows `.pulse` starts as in the name of a kept file.
fn is_numbered(tail: &str) -> bool {
    tail.strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Whether words that were added to a name are those of Dropbox, Nextcloud, Syncthing or rclone.
pub(crate) fn says_conflict(addition: &str) -> bool {
    addition.to_lowercase().contains("conflict")
}

/// The keys of a storage at one instant.
#[derive(Clone)]
pub(crate) struct Layout {
    keys: BTreeMap<String, Option<Revision>>,
}

impl Layout {
    pub(crate) fn new(listed: Vec<Listed>) -> Self {
        let keys = listed.iter().map(|it| (it.name().to_owned(), it.revision().cloned()));
        Self { keys: keys.collect() }
    }

    /// In the order of their bytes.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.keys.keys().map(String::as_str)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.keys.contains_key(key)
    }

    pub(crate) fn revision(&self, key: &str) -> Option<&Revision> {
        self.keys.get(key)?.as_ref()
    }

    pub(crate) fn add(&mut self, key: &str) {
        self.keys.insert(key.to_owned(), None);
    }

    /// Whether there is a slot at `place`, if only as a backup.
    pub(crate) fn has_slot(&self, place: &Place) -> bool {
        self.has(&place.key) || self.has(&place.backup_key())
    }

    /// Every slot, those included of which only the backup is left.
    pub(crate) fn slots(&self) -> Vec<Place> {
        let mut slots = Vec::from_iter(self.slot_files());
        // A backup that differs from a slot in case alone has no name of its own to be read by.
        let mut names = HashSet::<SlotName>::from_iter(slots.iter().map(|it| it.name.clone()));
        slots.extend(self.lone_backups().filter(|lone| names.insert(lone.name.clone())));
        slots
    }

    fn slot_files(&self) -> impl Iterator<Item = Place> {
        self.keys().filter_map(Place::from_key)
    }

    /// The places that have a backup and no file of their own.
    fn lone_backups(&self) -> impl Iterator<Item = Place> {
        let backed_up = self.keys().filter_map(|key| key.strip_suffix(BACKUP));
        backed_up.filter(|key| !self.has(key)).filter_map(Place::from_key)
    }

    /// The keys of the backups that a slot of this name could be recovered from, at `place` or
    /// under another letter case, as an interrupted rename leaves them.
    pub(crate) fn backups(&self, place: &Place) -> Vec<String> {
        let lone = self.lone_backups().filter(|it| it.name == place.name && it.key != place.key);
        lone.map(|lone| lone.backup_key()).chain([place.backup_key()]).collect()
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
        let all = self.keys().filter_map(KeptFile::from_key);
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
