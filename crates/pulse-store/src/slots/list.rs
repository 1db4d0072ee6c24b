//! What a save menu asks, answered from headers alone: the list, the latest slot, the autosave ring.

use std::cmp::Reverse;
use std::time::SystemTime;

use pulse_format::{Header, Metadata};

use super::read::is_lost;
use super::{Slots, on_slot};
use crate::error::{Cause, StoreError, StoreErrorKind};
use crate::layout::{Layout, Place};
use crate::name::SlotName;

/// One row of a save menu.
///
/// Only the header and the length of the file were checked. Damage further in shows when the slot
/// is read.
#[derive(Debug)]
pub struct SlotInfo {
    name: SlotName,
    header: Result<Header, StoreError>,
    has_backup: bool,
}

impl SlotInfo {
    /// The slot's name.
    pub fn name(&self) -> &SlotName {
        &self.name
    }

    /// Time, play time, label, thumbnail and the rest, or what is wrong with the file.
    pub fn metadata(&self) -> Result<&Metadata, &StoreError> {
        self.header.as_ref().map(Header::metadata)
    }

    /// The length of the file in bytes, unless it is bad.
    pub fn size(&self) -> Option<u64> {
        self.header.as_ref().ok().map(Header::file_len)
    }

    /// Whether there is a backup file to try.
    pub fn has_backup(&self) -> bool {
        self.has_backup
    }
}

/// Later saves are greater. The clock only settles ties, as between saves from two machines.
fn age(header: &Header) -> (Option<u64>, Option<SystemTime>) {
    (header.metadata().sequence, header.metadata().saved_at)
}

impl Slots {
    /// Every slot, the last written first, and bad files at the end.
    ///
    /// A slot of which only the backup is left counts as bad, with an error of kind
    /// [`Missing`](StoreErrorKind::Missing).
    pub fn list(&self) -> Result<Vec<SlotInfo>, StoreError> {
        let layout =
            self.layout().map_err(|error| StoreError::new("list the slots", None, error))?;
        let mut slots: Vec<_> =
            layout.slots().filter_map(|at| self.describe(&layout, at)).collect();
        slots.sort_by_key(|slot| Reverse(slot.header.as_ref().ok().map(age)));
        Ok(slots)
    }

    /// One slot as [`list`](Self::list) would show it, or `None` if it has neither file nor backup.
    pub fn info(&self, name: impl AsRef<str>) -> Result<Option<SlotInfo>, StoreError> {
        on_slot("look at", name.as_ref(), |name| {
            let layout = self.layout()?;
            Ok(self.describe(&layout, layout.place(name)))
        })
    }

    /// The slot for a Continue button: the last one written, whatever the clock said.
    ///
    /// Load it with [`read_or_recover`](Self::read_or_recover), since a slot that is missing or
    /// has a damaged header counts as old as its backup.
    ///
    /// Only headers are read. A slot is passed over if its header shows it to be too new or over a
    /// limit. Where only the body does, as with zstd in a build without it, the read fails.
    pub fn latest(&self) -> Result<Option<SlotName>, StoreError> {
        Ok(self.latest_first()?.into_iter().next())
    }

    /// All the slots that [`latest`](Self::latest) chooses from, in the order of its choice.
    pub fn latest_first(&self) -> Result<Vec<SlotName>, StoreError> {
        let layout =
            self.layout().map_err(|error| StoreError::new("find the latest slot", None, error))?;
        let dated = layout.slots().filter_map(|at| {
            let header = best_header(&at, |key| self.header_for_game(&at, key))?;
            Some((age(&header), at.name))
        });
        let mut dated = Vec::from_iter(dated);
        dated.sort_by_key(|(age, _)| Reverse(*age));
        Ok(dated.into_iter().map(|(_, name)| name).collect())
    }

    /// The slot to write next in a ring of `len` autosaves, called `<prefix>1` to `<prefix><len>`.
    ///
    /// That is the first one missing, else a bad one (which the write sets aside), else the one
    /// written longest ago. A `len` of zero counts as one.
    pub fn next_autosave(&self, prefix: &str, len: usize) -> Result<SlotName, StoreError> {
        let layout = self
            .layout()
            .map_err(|error| StoreError::new("find the next autosave", None, error))?;
        let mut ring = Vec::new();
        for number in 1..=len.max(1) {
            let place = layout.place(&SlotName::new(&format!("{prefix}{number}"))?);
            match self.header(&place.key) {
                Ok(None) => return Ok(place.name),
                Ok(Some(header)) => ring.push((false, Some(age(&header)), place.name)),
                // One that cannot be opened may not be writable either, and would stop the ring.
                Err(cause) => ring.push((cause.kind() == StoreErrorKind::Io, None, place.name)),
            }
        }
        ring.sort_by_key(|(unreadable, age, _)| (*unreadable, *age));
        Ok(ring.swap_remove(0).2)
    }

    fn header_for_game(&self, place: &Place, key: &str) -> Result<Option<Header>, Cause> {
        self.header(key).map_err(|cause| self.unread(&place.name, cause))
    }

    fn describe(&self, layout: &Layout, place: Place) -> Option<SlotInfo> {
        let has_backup = layout.has(&place.backup_key());
        let missing = || has_backup.then_some(Err(Cause::Missing("file for it, only a backup")));
        let header = self.header_for_game(&place, &place.key).transpose().or_else(missing)?;
        Some(SlotInfo {
            header: header
                .map_err(|cause| StoreError::new("read", Some(place.name.as_str()), cause)),
            has_backup,
            name: place.name,
        })
    }
}

/// The header of what `read_or_recover` would try to give.
pub(super) fn best_header(
    place: &Place,
    header: impl Fn(&str) -> Result<Option<Header>, Cause>,
) -> Option<Header> {
    match header(&place.key) {
        Ok(Some(header)) => Some(header),
        Err(cause) if !is_lost(cause.kind()) => None,
        _ => header(&place.backup_key()).ok()?,
    }
}
