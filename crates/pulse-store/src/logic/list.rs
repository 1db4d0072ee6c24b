//! What a save menu asks, answered from headers alone: the list and the autosave ring.

use std::cmp::Reverse;
use std::sync::Arc;

use pulse_format::{Content, Metadata};

use super::read::ONLY_A_BACKUP;
use super::{AsyncSlots, on_all, on_slot};
use crate::error::{StoreError, StoreErrorKind};
use crate::layout::{Place, Role};
use crate::name::SlotName;
use crate::stamp::Stamp;
use crate::survey::Survey;

/// One row of a save menu.
///
/// Only the header and the length of the file were checked. Damage further in shows when the slot
/// is read.
#[derive(Clone, Debug)]
pub struct SlotInfo {
    name: SlotName,
    stamp: Result<Arc<Stamp>, StoreError>,
    has_backup: bool,
}

impl SlotInfo {
    /// The slot's name.
    pub fn name(&self) -> &SlotName {
        &self.name
    }

    /// Time, play time, label, thumbnail and the rest, or what is wrong with the file.
    pub fn metadata(&self) -> Result<&Metadata, &StoreError> {
        self.stamp.as_ref().map(|stamp| stamp.metadata())
    }

    /// The length of the file in bytes, unless it is bad.
    pub fn size(&self) -> Option<u64> {
        self.stamp.as_ref().ok().map(|stamp| stamp.size)
    }

    /// Whether there is a backup file to try.
    pub fn has_backup(&self) -> bool {
        self.has_backup
    }
}

/// The slots of a ring are written in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum RingPlace<Age> {
    Damaged,
    /// Saves from a title screen take turns in one slot, and leave the others to the player's game.
    NotBegun,
    Sound(Age),
    /// It may hold more progress than any other, or not be writable at all.
    OutOfReach,
    /// A write to it would be refused.
    WrongKey,
}

impl AsyncSlots {
    /// See [`Slots::list`](crate::Slots::list).
    pub async fn list(&self) -> Result<Vec<SlotInfo>, StoreError> {
        let survey = self.survey_for_menu(|_, role| *role == Role::Slot);
        let survey = on_all("list the slots", survey).await?;
        self.note_unopened_slots(&survey);
        let places = survey.layout.slots().into_iter();
        let mut slots = Vec::from_iter(places.filter_map(|place| describe(&survey, place)));
        slots.sort_by_key(|slot| Reverse(slot.stamp.as_ref().ok().map(|stamp| stamp.age())));
        Ok(slots)
    }

    /// See [`Slots::info`](crate::Slots::info).
    pub async fn info(&self, name: &str) -> Result<Option<SlotInfo>, StoreError> {
        let name = &SlotName::new(name)?;
        let survey = self.survey_for_menu(|place, role| *role == Role::Slot && place.name == *name);
        let survey = on_slot("look at", name, survey).await?;
        self.note_unopened_slots(&survey);
        Ok(describe(&survey, survey.layout.place(name)))
    }

    /// See [`Slots::next_autosave`](crate::Slots::next_autosave).
    pub async fn next_autosave(&self, prefix: &str, len: usize) -> Result<SlotName, StoreError> {
        let start = SlotName::unchecked(prefix);
        let survey = self.survey_where(|place, role| {
            *role == Role::Slot && place.name.addition_to(&start).is_some()
        });
        let survey = match self.survey_if_cut_off() {
            Some(last) => last,
            None => on_all("find the next autosave", survey).await?,
        };
        let has_game = survey.usable().any(|file| {
            file.stamp.is_game() && file.entry.place.name.addition_to(&start).is_some()
        });
        let mut ring = Vec::new();
        for number in 1..=len.max(1) {
            let place = survey.layout.place(&SlotName::new(&format!("{prefix}{number}"))?);
            let Some(entry) = survey.get(&place.key) else { return Ok(place.name) };
            let order = match entry.stamp.as_ref().map_err(|cause| cause.kind()) {
                Ok(stamp) if has_game && stamp.lineage.content == Content::NotBegun => {
                    RingPlace::NotBegun
                }
                Ok(stamp) => RingPlace::Sound(stamp.age()),
                Err(StoreErrorKind::Damaged | StoreErrorKind::Foreign) => RingPlace::Damaged,
                Err(StoreErrorKind::WrongKey) => RingPlace::WrongKey,
                Err(_) => RingPlace::OutOfReach,
            };
            ring.push((order, place.name));
        }
        ring.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(ring.swap_remove(0).1)
    }
}

fn describe(survey: &Survey, place: Place) -> Option<SlotInfo> {
    let backup = place.backup_key();
    let has_backup = survey.layout.has(&backup) && !survey.deleted_keys.contains(&backup);
    let stamp = match survey.get(&place.key) {
        Some(entry) => entry.stamp.clone(),
        None if has_backup && !survey.deleted_keys.contains(&place.key) => Err(ONLY_A_BACKUP),
        None => return None,
    };
    let stamp = stamp.map_err(|cause| StoreError::new("read", Some(place.name.as_str()), cause));
    Some(SlotInfo { name: place.name, stamp, has_backup })
}
