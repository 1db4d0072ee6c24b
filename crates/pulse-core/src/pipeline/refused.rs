//! Keeping a save that this build has refused from being overwritten.

use pulse_format::DataError;
use pulse_report::{Problem, ProblemKind};
use pulse_store::{KeepReason, Slots, StoreErrorKind};

use crate::base::{SaveError, SaveErrorKind};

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
        SaveErrorKind::Store(StoreErrorKind::Damaged) => {
            error.cause_as::<DataError>().map(|_| KeepReason::Damaged)
        }
        SaveErrorKind::TooNew => Some(KeepReason::TooNew),
        _ => None,
    }
}

/// Copies a save that this build cannot load, so that the player finds it after the next patch. If
/// the copy fails, the slots still make one before another game replaces the file.
pub(crate) async fn keep_refused(
    slots: &Slots,
    file_name: &str,
    reason: KeepReason,
) -> Option<Problem> {
    let kept = slots.nonblocking().keep_file(file_name, reason).await.ok()??;
    let message = format!("a copy of the refused save is kept as {:?}", kept.file_name());
    Some(Problem::new(ProblemKind::SetAside, message))
}
