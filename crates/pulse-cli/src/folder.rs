//! The slots in a folder, those included of which only the backup is left.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use pulse_store::{SlotName, Slots};

use crate::access::Access;
use crate::failure::Failure;

const BACKUP: &str = ".bak";

pub(crate) struct Folder {
    pub(crate) store: Slots,
    /// Sorted by file name.
    pub(crate) slots: Vec<Slot>,
}

#[derive(Clone)]
pub(crate) struct Slot {
    pub(crate) name: SlotName,
    pub(crate) path: PathBuf,
}

impl Folder {
    /// Unlike `Slots::open`, it fails if the folder is missing.
    pub(crate) fn open(path: &Path, access: &Access) -> Result<Self, Failure> {
        let entries: Vec<_> = (fs::read_dir(path).and_then(Iterator::collect))
            .map_err(Failure::cannot("list", path))?;
        let names = entries.iter().filter_map(|entry: &fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            Some(name.strip_suffix(BACKUP).unwrap_or(&name).to_owned())
        });
        let slots = BTreeSet::from_iter(names).into_iter().filter_map(|x| Slot::at(&path.join(x)));
        let mut slots = Vec::from_iter(slots);
        // A backup that differs from a slot in case alone has no name of its own to be restored by.
        let whole =
            BTreeSet::from_iter(slots.iter().filter(|x| x.path.exists()).map(|x| x.name.clone()));
        slots.retain(|slot| slot.path.exists() || !whole.contains(&slot.name));
        let mut store = Self::store_without_key(path, access)?;
        if let Some(encryption) = &access.encryption {
            store = store.with_encryption(encryption.clone());
        }
        Ok(Self { store, slots })
    }

    pub(crate) fn store_without_key(path: &Path, access: &Access) -> Result<Slots, Failure> {
        Ok(Slots::open(path).map_err(Failure::wrong_call)?.with_limits(access.limits))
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
