//! A report that nobody reads.

use std::time::UNIX_EPOCH;

use pulse_report::{Operation, Report, ReportBuilder};

/// For work that has to be given a report, in a call that returns none or that has reported the
/// same things already.
pub(crate) fn unused_report() -> ReportBuilder {
    Report::builder(Operation::Capture, UNIX_EPOCH)
}
