//! The folder of reports in `tests/golden`, which has every key and every word.

use std::time::{Duration, SystemTime};

use pulse_report::*;
use serde_json::{Map, Value};

use crate::sample;

fn every_word() -> ReportBuilder {
    use {ObjectCount as O, Phase as P, ProblemKind as K};
    let mut builder = Report::builder(Operation::Save, SystemTime::UNIX_EPOCH);
    let phases =
        [P::Collect, P::Capture, P::Compress, P::Write, P::Read, P::Decode, P::Spawn, P::Apply];
    for (phase, nanos) in phases.into_iter().zip(1..) {
        builder.add_time(phase, Duration::from_nanos(nanos));
    }
    let groups = [O::Captured, O::Carried, O::Applied, O::Spawned, O::Despawned, O::Waiting];
    for (group, count) in groups.into_iter().zip(1..) {
        builder.add_objects(group, count);
    }
    #[rustfmt::skip]
    let kinds = [
        K::UnknownClass, K::UnknownKind, K::UnknownStatic, K::DanglingReference, K::ScopeVanished,
        K::ScopeWithoutRoot, K::NotReset, K::Mismatch, K::HookFailed, K::Timeout, K::Recovered,
        K::SetAside, K::Other,
    ];
    for (kind, count) in kinds.into_iter().zip(1..) {
        builder.add_problem(Problem::new(kind, "why").with_count(count));
    }
    builder
        .add_change(
            "game.Chest",
            Change::Redirect { from: "game.Box".into(), to: "game.Chest".into() },
            1,
        )
        .add_change("game.Chest", Change::Fallback { name: "KeepOldModel".into() }, 2)
        .add_change("game.Chest", Change::FilledField { field: "trap".into() }, 3);
    builder
}

/// These kinds need no later version.
fn load_with_later_problem_kinds() -> ReportBuilder {
    let mut builder = Report::builder(Operation::Load, SystemTime::UNIX_EPOCH);
    for kind in [ProblemKind::NotPlaced, ProblemKind::PassedOver, ProblemKind::Conflict] {
        builder.add_problem(Problem::new(kind, "why"));
    }
    builder
}

fn patched_load() -> ReportBuilder {
    let mut builder = Report::builder(Operation::Load, SystemTime::UNIX_EPOCH);
    builder.add_change(
        "pulse.Patches",
        Change::Patch { name: r#"redirect kind "wolf""#.into() },
        4,
    );
    builder
}

/// In the order of the files' numbers.
fn reports() -> [Report; 9] {
    let bare = |operation| Report::builder(operation, SystemTime::UNIX_EPOCH);
    [
        sample::full(""),
        every_word().finish(Outcome::Succeeded),
        bare(Operation::Arrival).finish(Outcome::Succeeded),
        bare(Operation::Capture).finish(Outcome::Succeeded),
        bare(Operation::NewGame).finish(Outcome::Aborted),
        load_with_later_problem_kinds().finish(Outcome::Succeeded),
        bare(Operation::Checkpoint).finish(Outcome::Succeeded),
        bare(Operation::Rewind).finish(Outcome::Succeeded),
        patched_load().finish(Outcome::Succeeded),
    ]
}

fn text(number: u32) -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden");
    std::fs::read_to_string(format!("{folder}/pulse-report-{number:06}.json")).unwrap()
}

#[test]
fn every_key_and_word_is_read() {
    for (report, number) in reports().into_iter().zip(1..) {
        assert_eq!(Report::from_json(&text(number)).unwrap(), report);
    }
}

#[test]
fn every_key_is_still_written_for_the_scripts_that_read_it() {
    for (report, number) in reports().into_iter().zip(1..) {
        let today: Value = serde_json::from_str(&report.to_json()).unwrap();
        for (key, value) in serde_json::from_str::<Map<_, _>>(&text(number)).unwrap() {
            assert_eq!(today[&key], value, "{key}");
        }
    }
}
