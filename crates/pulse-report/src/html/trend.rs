//! How time and size develop from one report to the next.

use std::collections::BTreeSet;
use std::time::Duration;

use super::figures::{count, percent, size, time};
use crate::text::utc;
use crate::{Operation, Outcome, Phase, Report};

pub(super) struct Trend {
    pub(super) period: String,
    /// The headline figures, each with its label.
    pub(super) figures: Vec<(String, String)>,
    pub(super) phases: BTreeSet<Phase>,
    pub(super) charts: Vec<Chart>,
}

pub(super) struct Chart {
    pub(super) title: &'static str,
    /// The labels at the top and the middle of the scale.
    pub(super) scale: [String; 2],
    pub(super) columns: Vec<Column>,
}

pub(super) struct Column {
    /// The report that it links to.
    pub(super) number: usize,
    pub(super) label: String,
    pub(super) outcome: &'static str,
    /// The style and height of each piece, from the bottom.
    pub(super) pieces: Vec<(String, String)>,
}

impl Trend {
    pub(super) fn new(reports: &[Report]) -> Self {
        let started = || reports.iter().map(|report| report.started_unix_ms / 1000);
        let [first, last] = [started().min(), started().max()].map(|at| utc(at.unwrap_or(0)));
        Self {
            period: if first == last { first } else { format!("{first} to {last}") },
            figures: figures(reports),
            phases: reports.iter().flat_map(Report::phases).map(|(phase, _)| phase).collect(),
            charts: [Some(times(reports)), sizes(reports)].into_iter().flatten().collect(),
        }
    }
}

fn figures(reports: &[Report]) -> Vec<(String, String)> {
    let mut figures = Vec::new();
    for (operation, label) in [(Operation::Save, "median save"), (Operation::Load, "median load")] {
        let mut times = Vec::from_iter(done(reports, operation).map(Report::total_time));
        times.sort_unstable();
        figures.extend(times.get(times.len() / 2).map(|median| (time(*median), label.into())));
    }
    let sizes = Vec::from_iter(done(reports, Operation::Save).filter_map(Report::file_size));
    if let [first, .., last] = sizes[..] {
        let growth = (last as f64 / first.max(1) as f64 - 1.0) * 100.0;
        figures.push((size(last), format!("last save, {growth:+.0}% on the first")));
    }
    let failed = reports.iter().filter(|report| matches!(report.outcome(), Outcome::Failed(_)));
    figures.push((count(failed.count() as u64), "failed".into()));
    let troubled = reports.iter().filter(|report| !report.problems().is_empty());
    figures.push((count(troubled.count() as u64), "with problems".into()));
    figures
}

fn done(reports: &[Report], operation: Operation) -> impl Iterator<Item = &Report> {
    let succeeded = reports.iter().filter(|report| *report.outcome() == Outcome::Succeeded);
    succeeded.filter(move |report| report.operation() == operation)
}

fn times(reports: &[Report]) -> Chart {
    let top = reports.iter().map(Report::total_time).max().unwrap_or_default();
    let piece = |(phase, time): (Phase, Duration)| {
        (phase.to_string(), percent(time.as_secs_f64(), top.as_secs_f64()))
    };
    let columns = reports.iter().enumerate().map(|(at, report)| {
        column(at, report, &time(report.total_time()), report.phases().map(piece).collect())
    });
    let scale = [time(top), time(top / 2)];
    Chart { title: "Time per operation", scale, columns: columns.collect() }
}

fn sizes(reports: &[Report]) -> Option<Chart> {
    let saves = || {
        let saves = reports.iter().enumerate().filter(|(_, x)| x.operation() == Operation::Save);
        saves.filter_map(|(at, report)| Some((at, report, report.file_size()?)))
    };
    let top = saves().map(|(.., bytes)| bytes).max()?;
    let columns = saves().map(|(at, report, bytes)| {
        column(at, report, &size(bytes), vec![("size".into(), percent(bytes as f64, top as f64))])
    });
    let scale = [size(top), size(top / 2)];
    Some(Chart { title: "File size per save", scale, columns: columns.collect() })
}

fn column(at: usize, report: &Report, figure: &str, pieces: Vec<(String, String)>) -> Column {
    let number = at + 1;
    let outcome = super::outcome(report);
    let slot = report.slot().map(|slot| format!(" {slot}")).unwrap_or_default();
    let label = format!("#{number} {}{slot}: {figure}, {outcome}", report.operation());
    Column { number, label, outcome, pieces }
}
