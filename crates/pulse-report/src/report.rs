//! The finished report.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::json::{Format, Nanos, Version};
use crate::{
    AppliedClass, ClassChange, ClassCost, ModelTime, ObjectCount, Operation, Outcome, Phase,
    Problem, ReportBuilder,
};

/// What one operation did. `Display` prints it for people, with control codes in the data escaped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    // Comes first, because a folder knows its own files by how they begin.
    pub(crate) format: Format,
    pub(crate) version: Version,
    pub(crate) operation: Operation,
    pub(crate) outcome: Outcome,
    pub(crate) slot: Option<String>,
    pub(crate) started_unix_ms: u64,
    pub(crate) phases_ns: BTreeMap<Phase, Nanos>,
    pub(crate) file_size: Option<u64>,
    pub(crate) objects: BTreeMap<ObjectCount, u64>,
    pub(crate) classes: Vec<ClassCost>,
    pub(crate) slowest_models: Vec<ModelTime>,
    pub(crate) changes: Vec<ClassChange>,
    pub(crate) problems: Vec<Problem>,
    pub(crate) partly_applied: Vec<AppliedClass>,
}

impl Report {
    /// The newest `version` of the JSON that this release reads and writes. Each report has the
    /// lowest version that can hold it, so that earlier releases read all that they can.
    pub const FORMAT_VERSION: u32 = 2;

    /// Starts the report of an operation.
    pub fn builder(operation: Operation, started_at: SystemTime) -> ReportBuilder {
        ReportBuilder::new(operation, started_at)
    }

    /// What was being done.
    pub fn operation(&self) -> Operation {
        self.operation
    }

    /// How it ended.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// The slot, if the operation had one.
    pub fn slot(&self) -> Option<&str> {
        self.slot.as_deref()
    }

    /// When it began, to the millisecond. A clock that was set before 1970 reads as 1970.
    pub fn started_at(&self) -> SystemTime {
        let epoch = SystemTime::UNIX_EPOCH;
        epoch.checked_add(Duration::from_millis(self.started_unix_ms)).unwrap_or(epoch)
    }

    /// The phases that ran, in order, each with its time.
    pub fn phases(&self) -> impl Iterator<Item = (Phase, Duration)> {
        self.phases_ns.iter().map(|(phase, time)| (*phase, (*time).into()))
    }

    /// The time spent in one phase; zero if it did not run.
    pub fn time(&self, phase: Phase) -> Duration {
        self.phases_ns.get(&phase).copied().unwrap_or_default().into()
    }

    /// The time spent in all phases. The frames in between do not count.
    pub fn total_time(&self) -> Duration {
        self.phases().map(|(_, time)| time).sum()
    }

    /// The size in bytes of the file that was written or read.
    pub fn file_size(&self) -> Option<u64> {
        self.file_size
    }

    /// How many objects were in one group.
    pub fn objects(&self, group: ObjectCount) -> u64 {
        self.objects.get(&group).copied().unwrap_or(0)
    }

    /// The totals of each class, by name.
    pub fn classes(&self) -> &[ClassCost] {
        &self.classes
    }

    /// The totals of one class.
    pub fn class(&self, name: &str) -> Option<&ClassCost> {
        self.classes.iter().find(|cost| cost.class == name)
    }

    /// The totals of each class, the slowest first, and of equally slow ones the largest.
    pub fn slowest_classes(&self) -> Vec<&ClassCost> {
        let mut classes = Vec::from_iter(&self.classes);
        classes.sort_by_key(|cost| Reverse((cost.time_ns, cost.bytes)));
        classes
    }

    /// The ten slowest single models, the slowest first.
    pub fn slowest_models(&self) -> &[ModelTime] {
        &self.slowest_models
    }

    /// Each redirect, migration and fallback used, and each field dropped or filled, by class.
    pub fn changes(&self) -> &[ClassChange] {
        &self.changes
    }

    /// What went wrong, by kind and class.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// For a load that stopped after it had touched the world, which objects it applied, by class.
    /// Otherwise empty.
    pub fn partly_applied(&self) -> &[AppliedClass] {
        &self.partly_applied
    }
}
