//! What the slots have to tell the player after a read or a write.

use pulse_report::{Problem, ProblemKind, ReportBuilder};
use pulse_store::{Conflict, KeepReason, SlotRead, SlotWritten, StoreError};

#[derive(Clone, Debug, Default)]
pub(crate) struct Notices {
    pub(crate) passed_over: Vec<StoreError>,
    pub(crate) conflicts: Vec<Conflict>,
}

impl Notices {
    /// Also puts them in the report.
    pub(super) fn of_read(read: &SlotRead, report: &mut ReportBuilder) -> Self {
        if let Some(error) = read.recovered_from() {
            let message = format!("{:?} was loaded in its place: {error}", read.file_name());
            report.add_problem(Problem::new(ProblemKind::Recovered, message));
        }
        // The error that led to the backup is among those passed over too. A `StoreError` cannot be
        // compared, so it is known by its message.
        let is_reported = |error: &&StoreError| {
            read.recovered_from().is_some_and(|it| it.to_string() == error.to_string())
        };
        for error in read.passed_over().iter().filter(|error| !is_reported(error)) {
            let message = format!("a save that may be newer was passed over: {error}");
            report.add_problem(Problem::new(ProblemKind::PassedOver, message));
        }
        report_conflicts(read.conflicts(), report);
        Self { passed_over: read.passed_over().to_vec(), conflicts: read.conflicts().to_vec() }
    }

    /// Also puts them in the report.
    pub(super) fn of_write(written: &SlotWritten, report: &mut ReportBuilder) -> Self {
        // To start a new game, or to play on from an earlier save, is everyday play and no problem.
        let is_routine = |reason| matches!(reason, KeepReason::Playthrough | KeepReason::Abandoned);
        for kept in written.all_kept().iter().filter(|it| !is_routine(it.reason())) {
            let message = format!("an earlier file was set aside as {:?}", kept.file_name());
            report.add_problem(Problem::new(ProblemKind::SetAside, message));
        }
        for dropped in written.dropped() {
            let message = format!(
                "the kept file {:?} was deleted to stay within the limit, and no other file has its \
                 progress; raise the limit with `with_kept_limit`",
                dropped.file().file_name()
            );
            report.add_problem(Problem::new(ProblemKind::SetAside, message));
        }
        report_conflicts(written.conflicts(), report);
        Self { passed_over: Vec::new(), conflicts: written.conflicts().to_vec() }
    }
}

fn report_conflicts(conflicts: &[Conflict], report: &mut ReportBuilder) {
    for conflict in conflicts {
        let sides = conflict.sides().iter();
        let sides = sides.map(|side| format!("{:?} on {:?}", side.file_name(), side.device_name()));
        let sides = Vec::from_iter(sides).join(", and ");
        let message = format!("two devices have both played on: {sides}");
        report.add_problem(Problem::new(ProblemKind::Conflict, message));
    }
}
