//! Gathers a report while its operation runs.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::{Duration, SystemTime};

use crate::json::{Format, Nanos, Version};
use crate::problem::ProblemList;
use crate::{
    AppliedClass, Change, ClassChange, ClassCost, ModelTime, ObjectCount, Operation, Outcome,
    Phase, Problem, Report,
};

const MAX_SLOWEST_MODELS: usize = 10;

/// Gathers a [`Report`]; made by [`Report::builder`].
///
/// It reads no clock. The `add_` methods accumulate, so they can be called once a frame or once an
/// object.
#[derive(Clone, Debug)]
pub struct ReportBuilder {
    report: Report,
    changes: BTreeMap<(String, Change), u64>,
    problems: ProblemList,
}

impl ReportBuilder {
    pub(crate) fn new(operation: Operation, started_at: SystemTime) -> Self {
        let since_epoch = started_at.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let report = Report {
            format: Format::PulseReport,
            version: Version::FIRST,
            operation,
            outcome: Outcome::Aborted,
            slot: None,
            started_unix_ms: since_epoch.as_millis().try_into().unwrap_or(u64::MAX),
            phases_ns: BTreeMap::new(),
            file_size: None,
            objects: BTreeMap::new(),
            classes: Vec::new(),
            slowest_models: Vec::new(),
            changes: Vec::new(),
            problems: Vec::new(),
            partly_applied: Vec::new(),
        };
        Self { report, changes: BTreeMap::new(), problems: ProblemList::default() }
    }

    /// Names the slot.
    pub fn slot(&mut self, name: impl Into<String>) -> &mut Self {
        self.report.slot = Some(name.into());
        self
    }

    /// Gives the size of the file.
    pub fn file_size(&mut self, bytes: u64) -> &mut Self {
        self.report.file_size = Some(bytes);
        self
    }

    /// Adds to the time of a phase.
    pub fn add_time(&mut self, phase: Phase, time: Duration) -> &mut Self {
        self.report.phases_ns.entry(phase).or_default().add(time);
        self
    }

    /// Adds to the number of objects in a group.
    pub fn add_objects(&mut self, group: ObjectCount, count: u64) -> &mut Self {
        add(self.report.objects.entry(group).or_default(), count);
        self
    }

    /// Adds to the totals of a class. It allocates only the first time that it sees the class.
    pub fn add_class(
        &mut self,
        class: &str,
        records: u64,
        bytes: u64,
        time: Duration,
    ) -> &mut Self {
        let classes = &mut self.report.classes;
        match classes.binary_search_by(|cost| cost.class().cmp(class)) {
            Ok(index) => {
                let cost = &mut classes[index];
                add(&mut cost.records, records);
                add(&mut cost.bytes, bytes);
                cost.time_ns.add(time);
            }
            Err(index) => {
                let class = class.to_owned();
                let time_ns = time.into();
                classes.insert(index, ClassCost { class, records, bytes, time_ns });
            }
        }
        self
    }

    /// Offers one model's whole time for the list of the slowest. The totals of its class do not
    /// change, and `object` is formatted only if the model gets on the list.
    pub fn model_time(&mut self, class: &str, object: impl Display, time: Duration) -> &mut Self {
        let slowest = &mut self.report.slowest_models;
        let time_ns = Nanos::from(time);
        let place = slowest.partition_point(|model| model.time_ns >= time_ns);
        if place < MAX_SLOWEST_MODELS {
            let class = class.to_owned();
            let object = object.to_string();
            slowest.insert(place, ModelTime { class, object, time_ns });
            slowest.truncate(MAX_SLOWEST_MODELS);
        }
        self
    }

    /// Notes that `change` was made `count` times to records of `class`. Equal changes are merged,
    /// so leave list indices and map keys out of field paths.
    pub fn add_change(&mut self, class: &str, change: Change, count: u64) -> &mut Self {
        add(self.changes.entry((class.to_owned(), change)).or_default(), count);
        self
    }

    /// Notes a problem. After 100 different ones of a kind and class, the rest share one entry.
    pub fn add_problem(&mut self, problem: Problem) -> &mut Self {
        self.problems.add(problem);
        self
    }

    /// Says how far a stopped load got. Give every object that it meant to apply, in any order, as
    /// its class, its id and whether it was applied. [`AppliedClass`] tells what is kept of that.
    pub fn partly_applied<'a>(
        &mut self,
        objects: impl IntoIterator<Item = (&'a str, impl Display, bool)>,
    ) -> &mut Self {
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for (class, id, applied) in objects {
            classes.entry(class).or_default().push((id.to_string(), applied));
        }
        self.report.partly_applied =
            classes.into_iter().map(|(class, ids)| AppliedClass::new(class.into(), ids)).collect();
        self
    }

    /// Ends the report.
    pub fn finish(self, outcome: Outcome) -> Report {
        let changes = self.changes.into_iter();
        let changes = changes.map(|((class, change), count)| ClassChange { class, change, count });
        let problems = self.problems.into_vec();
        let mut report = Report { outcome, changes: changes.collect(), problems, ..self.report };
        report.version = Version::needed_for(&report);
        report
    }
}

fn add(total: &mut u64, amount: u64) {
    *total = total.saturating_add(amount);
}
