//! Keeping a save that was refused or migrated from being overwritten.

use pulse_format::{Column, Records};
use pulse_report::{Problem, ProblemKind, ReportBuilder};
use pulse_store::KeepReason;

use super::decoded::Decoded;
use crate::{SaveError, SaveErrorKind, Slots};

/// Whether the last original that was set aside holds every record that had to be migrated. Away
/// records stay old through many saves, which must not each leave a copy.
pub(super) fn has_original(slots: &Slots, slot: &str, decoded: &Decoded) -> bool {
    let kept = slots.kept(slot).unwrap_or_default();
    let last = kept.iter().rfind(|file| file.reason() == KeepReason::Migrated);
    let Some(Ok(Some(original))) = last.map(|file| slots.read_kept(file)) else { return false };
    let (records, original) = (&*decoded.records, &**original.objects());
    decoded.changed.iter().map(|at| &records.columns()[*at as usize]).all(|column| {
        let alike = |it: &&Column| (it.role(), it.layout()) == (column.role(), column.layout());
        original.columns().iter().find(alike).is_some_and(|kept| {
            // A file holds them in the order of their ids.
            let mut kept = cells(original, kept);
            cells(records, column).all(|cell| kept.any(|it| it == cell))
        })
    })
}

fn cells<'a>(
    records: &'a Records,
    column: &'a Column,
) -> impl Iterator<Item = (Option<crate::SaveId>, &'a [u8])> {
    column.iter().map(|(row, payload)| (records.at(row).map(|it| it.id()), payload.bytes()))
}

/// Has a save that this build cannot load set aside, so that no later save replaces it.
pub(crate) fn keep_if_refused(
    slots: &Slots,
    slot: &str,
    error: &SaveError,
    report: &mut ReportBuilder,
) {
    let reason = match error.kind() {
        // A patch may mend the code that failed, and the player will want this save then.
        SaveErrorKind::Mismatch
        | SaveErrorKind::Hook
        | SaveErrorKind::Panicked
        | SaveErrorKind::Timeout
        | SaveErrorKind::Setup
        | SaveErrorKind::Unwritable => KeepReason::Refused,
        // The slots take it for sound, since its checksums are.
        SaveErrorKind::Store(_) if error.cause_as::<crate::DataError>().is_some() => {
            KeepReason::Damaged
        }
        SaveErrorKind::TooNew => KeepReason::TooNew,
        _ => return,
    };
    // If the copy fails, the slots make it before they next write there.
    if let Ok(Some(kept)) = slots.keep(slot, reason) {
        let message = format!("a copy of the refused save is kept as {:?}", kept.file_name());
        report.add_problem(Problem::new(ProblemKind::SetAside, message));
    }
}
