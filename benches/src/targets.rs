//! The ratios that Pulse is held to.

use std::fmt;

use crate::Results;
use crate::contestant::{FLOOR, MIGRATING, MOONSHINE, PULSE};
use crate::game::PerSetup;
use crate::one_struct::OneStruct;
use crate::race::Standing;
use crate::stalls::BUDGET;

#[derive(Clone, Copy, Debug)]
enum Bound {
    AtMost(f64),
    AtLeast(f64),
}

/// One ratio. It prints as a row under [`HEADING`](Self::HEADING).
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Its name in the JSON.
    pub key: &'static str,
    /// `None` if the run left out something that it needs.
    pub measured: Option<f64>,
    bound: Bound,
}

impl Target {
    /// The top of their table.
    pub const HEADING: &str = "\
        | Key                      | measured | target      |        |\n\
        | ------------------------ | -------: | ----------- | ------ |";
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bound, holds) = match self.bound {
            Bound::AtMost(most) => (format!("at most {most}"), self.measured.map(|it| it <= most)),
            Bound::AtLeast(least) => {
                (format!("at least {least}"), self.measured.map(|it| it >= least))
            }
        };
        let measured = self.measured.map_or("not run".into(), |it| format!("{it:.2}"));
        let verdict = holds.map_or("", |holds| if holds { "holds" } else { "missed" });
        write!(f, "| {:<24} | {measured:>8} | {bound:<11} | {verdict:<6} |", self.key)
    }
}

/// Every target. Where both engines have a figure, it is the worse of the two.
pub fn targets(results: &Results) -> Vec<Target> {
    use Bound::{AtLeast, AtMost};
    type Figure = fn(&Standing) -> f64;
    let save: Figure = |it| it.save.seconds;
    let load: Figure = |it| it.load.seconds;
    let both: Figure = |it| it.save.seconds + it.load.seconds;
    let heap: Figure = |it| it.save.heap.max(it.load.heap);

    let at = |objects, name, figure: Figure| results.race(objects)?.of(name).map(figure);
    let of = |name, figure| at(results.objects, name, figure);
    let ratio = |over, under, figure| Some(of(over, figure)? / of(under, figure)?);
    let worse = |on: &dyn Fn(usize) -> Option<f64>| Some(on(0)?.max(on(1)?));
    let vs_floor = |figure| worse(&|engine| ratio(PULSE[engine], FLOOR[engine], figure));
    let ticks = results.stalls;
    let stall = worse(&|engine| Some(ticks?[engine].first_save / of(FLOOR[engine], save)?));
    let scale = worse(&|engine| {
        Some(at(results.objects * 10, PULSE[engine], both)? / of(PULSE[engine], both)?)
    });
    let frames = results.frames.as_ref();
    let churn = frames.map(|frames| worse_with_events(frames.map(|it| it.churn_growth())));
    let churn_vs_query = frames.map(|frames| frames.plain_hecs.churn_vs_query());
    let streaming = results.streaming.as_ref();
    let scope = streaming.map(|streaming| worse_with_events(streaming.map(|it| it.growth())));
    let quickload = results.quickload.as_ref().map(|quickload| {
        worse_with_events(quickload.map(|it| it.tick)).max(quickload.plain_hecs.tick) / BUDGET
    });
    let one_struct = |figure: fn(&OneStruct) -> f64| {
        results.one_struct.map(|[small, large]| figure(&small).max(figure(&large)))
    };
    [
        ("churn_1m_vs_10k", churn, AtMost(3.0)),
        ("churn_vs_query", churn_vs_query, AtMost(5.0)),
        ("scope_1m_vs_10k", scope, AtMost(3.0)),
        ("quickload_tick_vs_budget", quickload, AtMost(1.5)),
        ("save_vs_floor", vs_floor(save), AtMost(1.5)),
        ("load_vs_floor", vs_floor(load), AtMost(1.5)),
        ("size_vs_floor", vs_floor(|it| it.file_bytes), AtMost(1.0)),
        ("save_speedup_moonshine", ratio(MOONSHINE, PULSE[1], save), AtLeast(20.0)),
        ("load_speedup_moonshine", ratio(MOONSHINE, PULSE[1], load), AtLeast(20.0)),
        ("stall_vs_floor", stall, AtMost(0.5)),
        ("autosave_stall_vs_full", ticks.map(|[_, it]| it.autosave / it.first_save), AtMost(0.1)),
        ("load_tick_vs_budget", worse(&|engine| Some(ticks?[engine].load / BUDGET)), AtMost(1.5)),
        ("scale_1m_vs_100k", scale, AtMost(12.0)),
        ("memory_vs_floor", vs_floor(heap), AtMost(2.0)),
        ("migrated_load_vs_plain", ratio(MIGRATING, PULSE[0], load), AtMost(1.5)),
        ("list_big_vs_small", results.listing.map(|[big, small]| big / small), AtMost(1.5)),
        ("mova_idle_100k_vs_1k", results.mova.map(|[big, small]| big / small), AtMost(2.0)),
        ("struct_stall_vs_clone", one_struct(OneStruct::stall_vs_clone), AtMost(1.2)),
        ("struct_vs_floor", one_struct(OneStruct::vs_floor), AtMost(2.0)),
    ]
    .map(|(key, measured, bound)| Target { key, measured, bound })
    .into()
}

fn worse_with_events(figures: PerSetup<f64>) -> f64 {
    figures.hecs_with_journal.max(figures.bevy)
}
