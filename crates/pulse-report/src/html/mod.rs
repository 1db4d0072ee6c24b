//! Reports as one HTML page. The templates escape every value, and the page has no script.

mod figures;
mod panel;
mod trend;

use askama::Template;
use pulse_text::Escaped;

use crate::{Outcome, Report};
use panel::Panel;
use trend::Trend;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    /// The newest first.
    panels: Vec<Panel<'a>>,
    trend: Option<Trend>,
}

/// One self-contained HTML page, in light and dark, of reports given oldest first. With more than
/// one, it starts with their trend.
///
/// ```
/// use pulse_report::{Operation, Outcome, Report};
///
/// let mut builder = Report::builder(Operation::Save, std::time::SystemTime::now());
/// builder.slot("<b>Slot1</b>");
/// let page = pulse_report::to_html(&[builder.finish(Outcome::Succeeded)]);
/// assert!(page.contains("Slot1") && !page.contains("<b>Slot1"));
/// ```
pub fn to_html(reports: &[Report]) -> String {
    let panels = reports.iter().enumerate().rev().map(|(at, report)| Panel::new(at + 1, report));
    let trend = (reports.len() > 1).then(|| Trend::new(reports));
    let page = Page { panels: panels.collect(), trend }.to_string();
    // Control codes are no markup, but a page may be printed to a terminal.
    Vec::from_iter(page.lines().map(|line| Escaped(line).to_string())).join("\n")
}

/// The outcome as one word, which is also its class in the style sheet.
fn outcome(report: &Report) -> &'static str {
    match report.outcome() {
        Outcome::Succeeded => "succeeded",
        Outcome::Failed(_) => "failed",
        Outcome::Aborted => "aborted",
    }
}
