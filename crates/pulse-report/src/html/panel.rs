//! What the page shows of one report.

use std::cmp::Reverse;
use std::time::Duration;

use super::figures::{count, percent, size, time};
use crate::text::utc;
use crate::{Outcome, Phase, Report};

pub(super) struct Panel<'a> {
    pub(super) number: usize,
    pub(super) report: &'a Report,
    pub(super) outcome: &'static str,
    pub(super) error: Option<&'a str>,
    pub(super) started: String,
    /// The headline figures, each with its label.
    pub(super) figures: Vec<(String, String)>,
    pub(super) timeline: Vec<Span>,
    pub(super) classes: Vec<ClassBar<'a>>,
    pub(super) models: Vec<ModelBar<'a>>,
}

pub(super) struct Span {
    pub(super) phase: Phase,
    pub(super) start: String,
    pub(super) width: String,
    pub(super) time: String,
}

pub(super) struct ClassBar<'a> {
    pub(super) class: &'a str,
    pub(super) width: String,
    pub(super) size: String,
    pub(super) records: String,
    pub(super) time: String,
}

pub(super) struct ModelBar<'a> {
    pub(super) class: &'a str,
    pub(super) object: &'a str,
    pub(super) width: String,
    pub(super) time: String,
}

impl<'a> Panel<'a> {
    pub(super) fn new(number: usize, report: &'a Report) -> Self {
        let mut figures = vec![(time(report.total_time()), "of work".to_owned())];
        figures.extend(report.file_size().map(|bytes| (size(bytes), "file".to_owned())));
        let groups = report.objects.iter().filter(|(_, objects)| **objects > 0);
        figures.extend(groups.map(|(group, objects)| (count(*objects), group.to_string())));
        Self {
            number,
            report,
            outcome: super::outcome(report),
            error: match report.outcome() {
                Outcome::Failed(message) => Some(message),
                _ => None,
            },
            started: utc(report.started_unix_ms / 1000),
            figures,
            timeline: timeline(report),
            classes: classes(report),
            models: models(report),
        }
    }
}

fn timeline(report: &Report) -> Vec<Span> {
    let total = report.total_time().as_secs_f64();
    let mut start = 0.0;
    let span = |(phase, length): (Phase, Duration)| {
        let width = percent(length.as_secs_f64(), total);
        let span = Span { phase, start: percent(start, total), width, time: time(length) };
        start += length.as_secs_f64();
        span
    };
    report.phases().map(span).collect()
}

fn classes(report: &Report) -> Vec<ClassBar<'_>> {
    let mut costs = Vec::from_iter(report.classes());
    costs.sort_by_key(|cost| Reverse(cost.bytes()));
    let largest = costs.first().map_or(0, |cost| cost.bytes());
    let bars = costs.into_iter().map(|cost| ClassBar {
        class: cost.class(),
        width: percent(cost.bytes() as f64, largest as f64),
        size: size(cost.bytes()),
        records: count(cost.records()),
        time: time(cost.time()),
    });
    bars.collect()
}

fn models(report: &Report) -> Vec<ModelBar<'_>> {
    let slowest = report.slowest_models().iter().map(|model| model.time()).max();
    let bars = report.slowest_models().iter().map(|model| ModelBar {
        class: model.class(),
        object: model.object(),
        width: percent(model.time().as_secs_f64(), slowest.unwrap_or_default().as_secs_f64()),
        time: time(model.time()),
    });
    bars.collect()
}
