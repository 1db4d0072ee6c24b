//! The ratios that Pulse is held to.

use std::fmt;

use crate::Results;
use crate::contestant::{FLOOR, MIGRATING, MOONSHINE, ONE_BY_ONE, PULSE, SAVEFILE};
use crate::game::PerSetup;
use crate::lifts::Starts;
use crate::one_struct::OneStruct;
use crate::race::Standing;
use crate::stalls::{BUDGET, Stalls};
use crate::tiles::Tiles;

/// One ratio. It prints as a row under [`HEADING`](Self::HEADING).
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Its name in the JSON.
    pub key: &'static str,
    /// The worse of hecs and Bevy. It is `None` if the run left out something that it needs.
    pub measured: Option<f64>,
    /// The same for a game that follows none of the advice on speed, where that makes a difference.
    untuned: Option<f64>,
    /// It is `None` for a ratio that is only reported.
    most: Option<f64>,
}

impl Target {
    /// The top of their table.
    pub const HEADING: &str = "\
        | Key                      | measured | at most |        | untuned |\n\
        | ------------------------ | -------: | ------: | ------ | ------: |";

    fn new(key: &'static str, most: f64, measured: Option<f64>) -> Self {
        Self { most: Some(most), ..Self::reported(key, measured) }
    }

    fn reported(key: &'static str, measured: Option<f64>) -> Self {
        Self { key, measured, untuned: None, most: None }
    }

    fn untuned(self, untuned: Option<f64>) -> Self {
        Self { untuned, ..self }
    }

    /// For a figure that each kind of game has. Plain hecs is the untuned one.
    fn per_setup(key: &'static str, most: f64, figures: Option<PerSetup<f64>>) -> Self {
        let measured = figures.as_ref().map(|it| it.hecs_with_journal.max(it.bevy));
        Self::new(key, most, measured).untuned(figures.map(|it| it.plain_hecs))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figure = |it: f64| if it < 0.2 { format!("{it:.3}") } else { format!("{it:.2}") };
        let measured = self.measured.map_or("not run".into(), figure);
        let untuned = self.untuned.map(figure).unwrap_or_default();
        let most = self.most.map(|most| most.to_string()).unwrap_or_default();
        let verdict = match self.measured.zip(self.most) {
            Some((measured, most)) if measured <= most => "holds",
            Some(_) => "missed",
            None => "",
        };
        write!(f, "| {:<24} | {measured:>8} | {most:>7} | {verdict:<6} | {untuned:>7} |", self.key)
    }
}

type Figure = fn(&Standing) -> f64;

const SAVE: Figure = |it| it.save.seconds;
const LOAD: Figure = |it| it.load.seconds;
const BOTH: Figure = |it| it.save.seconds + it.load.seconds;

/// Every target.
pub fn targets(results: &Results) -> Vec<Target> {
    [of_the_race(results), of_ticks(results), of_the_rest(results)].concat()
}

impl Results {
    fn figure(&self, name: &str, figure: Figure) -> Option<f64> {
        self.race(self.objects)?.of(name).map(figure)
    }

    fn ratio(&self, over: &str, under: &str, figure: Figure) -> Option<f64> {
        Some(self.figure(over, figure)? / self.figure(under, figure)?)
    }

    /// How much longer a save and a load take at ten times the size.
    fn growth_of(&self, name: &str) -> Option<f64> {
        Some(BOTH(self.race(self.objects * 10)?.of(name)?) / self.figure(name, BOTH)?)
    }

    /// A figure of each game's ticks, over one of the contestant on the same engine.
    fn ticks_over(
        &self,
        ticks: fn(&Stalls) -> f64,
        [on_hecs, on_bevy]: [&str; 2],
        figure: Figure,
    ) -> Option<PerSetup<f64>> {
        let PerSetup { plain_hecs, hecs_with_journal, bevy } = self.stalls.as_ref()?.map(ticks);
        let on_hecs = self.figure(on_hecs, figure)?;
        Some(PerSetup {
            plain_hecs: plain_hecs / on_hecs,
            hecs_with_journal: hecs_with_journal / on_hecs,
            bevy: bevy / self.figure(on_bevy, figure)?,
        })
    }
}

/// `on` is given 0 for hecs, and 1 for Bevy.
fn worse(on: impl Fn(usize) -> Option<f64>) -> Option<f64> {
    Some(on(0)?.max(on(1)?))
}

fn of_the_race(results: &Results) -> Vec<Target> {
    let vs_floor = |key, most, figure: Figure| {
        let of = |names: [&str; 2]| worse(|on| results.ratio(names[on], FLOOR[on], figure));
        Target::new(key, most, of(PULSE)).untuned(of(ONE_BY_ONE))
    };
    let growth = worse(|on| Some(results.growth_of(PULSE[on])? / results.growth_of(FLOOR[on])?));
    let heap = |names: [&str; 2]| {
        let bytes = worse(|on| results.figure(names[on], |it| it.save.heap.max(it.load.heap)));
        Some(bytes? / results.objects as f64)
    };
    let savefile = |figure| worse(|on| results.ratio(PULSE[on], SAVEFILE, figure));
    vec![
        vs_floor("save_vs_floor", 1.0, SAVE),
        vs_floor("load_vs_floor", 1.5, LOAD),
        vs_floor("cpu_vs_floor", 2.0, |it| it.save.cpu + it.load.cpu),
        vs_floor("size_vs_floor", 1.0, |it| it.file_bytes),
        Target::new("growth_vs_floor", 1.2, growth),
        Target::new("heap_per_object", 200.0, heap(PULSE)).untuned(heap(ONE_BY_ONE)),
        Target::new("migrated_load_vs_plain", 1.5, results.ratio(MIGRATING, PULSE[0], LOAD)),
        Target::reported("save_speedup_moonshine", results.ratio(MOONSHINE, PULSE[1], SAVE)),
        Target::reported("load_speedup_moonshine", results.ratio(MOONSHINE, PULSE[1], LOAD)),
        Target::reported("save_vs_savefile", savefile(SAVE)),
        Target::reported("load_vs_savefile", savefile(LOAD)),
    ]
}

fn of_ticks(results: &Results) -> Vec<Target> {
    let stall = results.ticks_over(Stalls::first_save, FLOOR, SAVE);
    let at_once = results.ticks_over(Stalls::first_save_at_once, FLOOR, SAVE);
    let autosave = results.ticks_over(Stalls::autosave, FLOOR, SAVE);
    let sliced = results.ticks_over(Stalls::all_load_ticks, PULSE, LOAD);
    let load = results.stalls.as_ref().map(|all| all.map(|it| it.load_tick() / BUDGET));
    let quickload = results.quickload.as_ref().map(|all| all.map(|it| it.tick / BUDGET));
    let frames = results.frames.as_ref();
    let churn = frames.map(|all| all.map(|it| it.churn_growth()));
    let scope = results.streaming.as_ref().map(|all| all.map(|it| it.growth()));
    vec![
        Target::per_setup("stall_vs_floor", 0.25, stall)
            .untuned(at_once.map(|it| it.plain_hecs.max(it.bevy))),
        Target::new("autosave_stall_vs_floor", 0.03, autosave.as_ref().map(|it| it.bevy))
            .untuned(autosave.map(|it| it.plain_hecs)),
        Target::per_setup("load_tick_vs_budget", 1.5, load),
        Target::per_setup("sliced_load_vs_blocking", 1.5, sliced),
        Target::per_setup("quickload_tick_vs_budget", 1.5, quickload),
        Target::per_setup("churn_1m_vs_10k", 3.0, churn),
        Target::new("churn_vs_query", 5.0, frames.map(|it| it.plain_hecs.churn_vs_query())),
        Target::per_setup("scope_1m_vs_10k", 3.0, scope),
    ]
}

fn of_the_rest(results: &Results) -> Vec<Target> {
    let tiles = |figure: fn(&Tiles) -> f64| worse(|on| Some(figure(&results.tiles?[on])));
    let one_struct = |figure: fn(&OneStruct) -> f64| {
        results.one_struct.map(|[small, large]| figure(&small).max(figure(&large)))
    };
    let checkpoints = results.checkpoints.as_ref();
    let heap = checkpoints.map(|all| all.map(|it| it.heap_of_all / it.heap_of_one));
    let rewind = || Some(checkpoints?.bevy.rewind / results.figure(PULSE[1], LOAD)?);
    let plain_rewind = || Some(checkpoints?.plain_hecs.rewind / results.figure(PULSE[0], LOAD)?);
    vec![
        Target::per_setup("checkpoints_heap_vs_one", 2.5, heap),
        Target::new("rewind_vs_load", 0.1, rewind()).untuned(plain_rewind()),
        Target::new("tiles_vs_floor", 2.0, tiles(Tiles::vs_floor)),
        Target::new("tiles_stall_vs_postcard", 1.5, tiles(Tiles::stall_vs_postcard)),
        Target::new("list_big_vs_small", 1.5, results.listing.map(|[big, small]| big / small)),
        Target::new("mova_idle_100k_vs_1k", 2.0, results.mova.map(|[big, small]| big / small)),
        Target::new("mova_start_1k_vs_100", 20.0, results.lifts.map(Starts::growth)),
        Target::new("struct_stall_vs_clone", 1.2, one_struct(OneStruct::stall_vs_clone)),
        Target::new("struct_vs_floor", 2.0, one_struct(OneStruct::vs_floor)),
    ]
}
