//! The slots in a folder, those included of which only the backup is left.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pulse_store::{SlotName, Slots};

use crate::access::Access;
use crate::failure::Failure;
use crate::location;

const BACKUP: &str = ".bak";

pub(crate) struct Folder {
    pub(crate) store: Slots,
    /// Sorted by file name.
    pub(crate) slots: Vec<Slot>,
    /// Those of all its files and subfolders.
    pub(crate) names: BTreeSet<String>,
}

#[derive(Clone)]
pub(crate) struct Slot {
    pub(crate) name: SlotName,
    pub(crate) path: PathBuf,
}

impl Folder {
    /// Unlike `Slots::open`, it fails if the folder is missing.
    pub(crate) fn open(path: &Path, access: &Access) -> Result<Self, Failure> {
        let names = location::names_in(path).map_err(Failure::cannot("list", path))?;
        let names = BTreeSet::from_iter(names);
        let is_there = |slot: &Slot| {
            slot.path.file_name().and_then(|it| it.to_str()).is_some_and(|it| names.contains(it))
        };
        let files =
            BTreeSet::from_iter(names.iter().map(|name| name.strip_suffix(BACKUP).unwrap_or(name)));
        let mut slots = Vec::from_iter(files.into_iter().filter_map(|x| Slot::at(&path.join(x))));
        // A backup that differs from a slot in case alone has no name of its own to be restored by.
        let whole =
            BTreeSet::from_iter(slots.iter().filter(|x| is_there(x)).map(|x| x.name.clone()));
        slots.retain(|slot| is_there(slot) || !whole.contains(&slot.name));
        let mut store = Self::store_without_key(path, access)?;
        if let Some(encryption) = &access.encryption {
            store = store.with_encryption(encryption.clone());
        }
        Ok(Self { store, slots, names })
    }

    pub(crate) fn store_without_key(path: &Path, access: &Access) -> Result<Slots, Failure> {
        Ok(location::slots_in(path)?.with_limits(access.limits))
    }
}

impl Slot {
    /// The slot that a file is, if it has a slot's name.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        let name = SlotName::from_file_name(path.file_name()?.to_str()?)?;
        Some(Self { name, path: path.into() })
    }

    pub(crate) fn backup(&self) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(BACKUP);
        path.into()
    }
}
