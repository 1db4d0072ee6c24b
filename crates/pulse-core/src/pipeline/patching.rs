//! Making the changes to a save that its build did not know of, before any of it is decoded.

use pulse_format::SaveGame;
use pulse_migrate::__private::PatchTarget;
use pulse_migrate::Migrator;
use pulse_report::ReportBuilder;

use crate::base::SaveError;
use crate::classes::reported;
use crate::records::Absent;

/// Takes the list of absent objects out of the save. Also gives whether anything was changed.
pub(super) fn patch(
    game: &mut SaveGame,
    migrator: &Migrator,
    target: &PatchTarget,
    report: &mut ReportBuilder,
) -> Result<(Absent, bool), SaveError> {
    let patched = migrator.patch(game, target).map_err(|failure| match failure.object {
        Some(object) => SaveError::from(failure.error).on(object),
        None => SaveError::from(failure.error),
    })?;
    let absent = Absent::take_from(game)?;
    let has_changed = !patched.changes.is_empty();
    for ((class, change), count) in patched.changes {
        report.add_change(class.as_str(), reported(change), count);
    }
    Ok((absent, has_changed))
}
