//! Ending reports, logging them, and writing their files.

use foldhash::HashSet;
use pulse_report::{Operation, Outcome, Problem, ProblemKind, Report, ReportBuilder, ReportFolder};
use pulse_text::{Escaped, EscapedLines};

use super::SaveManager;
use super::drive::Pace;
use crate::base::{Budget, Host, Job, SaveError, SaveErrorKind};

pub(super) struct Reporter {
    folder: Option<ReportFolder>,
    writing: Option<Job<()>>,
    /// The losses that a tick has reported, and that the next save reports again.
    for_next_save: Vec<Problem>,
    /// The problems of checkpoints and rewinds that have been told, by their messages.
    told: HashSet<String>,
}

impl Reporter {
    pub(super) fn new(folder: Option<ReportFolder>) -> Self {
        Self { folder, writing: None, for_next_save: Vec::new(), told: HashSet::default() }
    }

    /// Whether a report has a problem that none of its sort has had. Some come ten times a second.
    fn has_news(&mut self, report: &Report) -> bool {
        const MOST_REMEMBERED: usize = 1000;
        if self.told.len() >= MOST_REMEMBERED {
            self.told.clear();
        }
        let known = self.told.len();
        self.told.extend(report.problems().iter().map(|problem| problem.message().to_owned()));
        self.told.len() > known
    }

    pub(super) fn take_for_next_save(&mut self) -> Vec<Problem> {
        std::mem::take(&mut self.for_next_save)
    }

    /// Writes the last report now if the worker has dropped that task.
    pub(super) fn poll(&mut self, budget: &mut Budget) {
        self.writing.take_if(|job| job.poll(budget).is_some());
    }

    pub(super) fn wait(&mut self) {
        if let Some(job) = self.writing.take() {
            job.wait();
        }
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        self.wait();
    }
}

impl<H: Host> SaveManager<H> {
    pub(super) fn report(&self, operation: Operation) -> ReportBuilder {
        Report::builder(operation, self.tables.time.date())
    }

    /// Puts what the looks at the world have found lost into a report. While a load is about to
    /// replace that world, nobody needs to know.
    pub(super) fn report_losses(&mut self, report: &mut ReportBuilder) {
        const MOST_KEPT: usize = 1000;
        if self.is_replacing_game() {
            return;
        }
        for loss in self.lookout.take_losses() {
            if self.reporter.for_next_save.len() < MOST_KEPT {
                self.reporter.for_next_save.push(loss.clone());
            }
            report.add_problem(loss);
        }
    }

    pub(super) fn close(
        &mut self,
        report: ReportBuilder,
        error: Option<&SaveError>,
        blocking: bool,
    ) -> Report {
        let report = conclude(report, error);
        // Streaming would otherwise crowd out the reports of saves and loads.
        let is_worth_telling = match report.operation() {
            Operation::Arrival | Operation::Capture => !report.problems().is_empty(),
            Operation::Checkpoint | Operation::Rewind => self.reporter.has_news(&report),
            _ => true,
        };
        // A Continue button meets the one on every first run, and a timer the other on a title screen.
        let is_no_fault = |error: &&SaveError| {
            matches!(error.kind(), SaveErrorKind::NoSave | SaveErrorKind::NotBegun)
        };
        if let Some(error) = error.filter(is_no_fault) {
            tracing::info!("{error}");
        } else if is_worth_telling {
            log(&report);
            self.write(&report, blocking);
        }
        report
    }

    fn write(&mut self, report: &Report, blocking: bool) {
        let settings = &self.tables.setup.settings;
        let folder =
            self.reporter.folder.as_ref().filter(|_| settings.report_mode().should_write(report));
        let Some(folder) = folder.cloned() else { return };
        let report = report.clone();
        let most = settings.max_stored_reports();
        let earlier = self.reporter.writing.take();
        let write = async move {
            if let Some(earlier) = earlier {
                earlier.wait();
            }
            if let Err(error) = folder.write(&report, most) {
                tracing::warn!(%error, "a report could not be written");
            }
        };
        let pace = if blocking { Pace::Blocking } else { Pace::Tick };
        self.reporter.writing = Some(Job::start(self.job_options(pace, false), write));
        if blocking {
            self.reporter.wait();
        }
    }
}

pub(super) fn conclude(mut report: ReportBuilder, error: Option<&SaveError>) -> Report {
    let outcome = match error {
        None => Outcome::Succeeded,
        Some(error) if error.kind() == SaveErrorKind::Aborted => Outcome::Aborted,
        Some(error) => {
            report.add_problem(error.to_problem());
            Outcome::Failed(error.to_string())
        }
    };
    report.finish(outcome)
}

fn log(report: &Report) {
    let operation = report.operation();
    let slot = report.slot();
    let time = report.total_time();
    match report.outcome() {
        Outcome::Succeeded => tracing::info!(slot, ?time, "{operation} succeeded"),
        Outcome::Failed(error) => {
            return tracing::error!(slot, "{operation} failed: {}", EscapedLines(error));
        }
        _ => tracing::info!(slot, "{operation} was aborted"),
    }
    for problem in report.problems() {
        // Only a mismatch offers code to paste, so a line break in any other message is part of a name.
        let message = match problem.kind() {
            ProblemKind::Mismatch => EscapedLines(problem.message()).to_string(),
            _ => Escaped(problem.message()).to_string(),
        };
        let object = problem.objects().first().map(String::as_str);
        tracing::warn!(kind = %problem.kind(), class = problem.class(), object, "{message}");
    }
}
