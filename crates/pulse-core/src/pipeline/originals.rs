//! Keeping a save that was refused or migrated from being overwritten.

use pulse_format::{Column, DataError, Records, SaveId};
use pulse_report::{Problem, ProblemKind};
use pulse_store::{KeepReason, Slots};

use crate::base::{SaveError, SaveErrorKind};
use crate::classes::Decoded;

/// Whether the last original that was set aside holds every record that had to be migrated. Away
/// records stay old through many saves, which must not each leave a copy.
pub(super) fn has_original(slots: &Slots, slot: &str, decoded: &Decoded) -> bool {
    let kept = slots.kept(slot).unwrap_or_default();
    let last = kept.iter().rfind(|file| file.reason() == KeepReason::Migrated);
    let Some(Ok(Some(original))) = last.map(|file| slots.read_kept(file)) else { return false };
    let original = original.objects();
    decoded.migrated_columns().all(|column| {
        let alike = |it: &&Column| (it.role(), it.layout()) == (column.role(), column.layout());
        original.columns().iter().find(alike).is_some_and(|kept| {
            // A file holds them in the order of their ids.
            let mut kept = cells(original, kept);
            cells(decoded.records(), column).all(|cell| kept.any(|it| it == cell))
        })
    })
}

fn cells<'a>(
    records: &'a Records,
    column: &'a Column,
) -> impl Iterator<Item = (Option<SaveId>, &'a [u8])> {
    column.iter().map(|(row, payload)| (records.at(row).map(|it| it.id()), payload.bytes()))
}

/// Why to set a slot aside after a load has failed with this error, if at all.
pub(crate) fn keep_reason(error: &SaveError) -> Option<KeepReason> {
    match error.kind() {
        // A patch may mend the code that failed, and the player will want this save then.
        SaveErrorKind::Mismatch
        | SaveErrorKind::Hook
        | SaveErrorKind::Panicked
        | SaveErrorKind::Timeout
        | SaveErrorKind::Setup
        | SaveErrorKind::Unwritable => Some(KeepReason::Refused),
        // The slots take it for sound, since its checksums are.
        SaveErrorKind::Store(_) => error.cause_as::<DataError>().map(|_| KeepReason::Damaged),
        SaveErrorKind::TooNew => Some(KeepReason::TooNew),
        _ => None,
    }
}

/// Copies a save that this build cannot load, so that no later save replaces it. If the copy fails,
/// the slots make it before they next write there.
pub(crate) fn keep_refused(slots: &Slots, slot: &str, reason: KeepReason) -> Option<Problem> {
    let kept = slots.keep(slot, reason).ok()??;
    let message = format!("a copy of the refused save is kept as {:?}", kept.file_name());
    Some(Problem::new(ProblemKind::SetAside, message))
}

/// Has the next write to a slot copy its save first, since that was migrated. It touches no file.
pub(crate) fn keep_before_overwrite(slots: &Slots, slot: &str) {
    // The name has just been read from, so it is valid.
    let _ = slots.keep_before_overwrite(slot, KeepReason::Migrated);
}
