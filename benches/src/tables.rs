//! What a run measured, as Markdown tables.

use std::fmt;

use crate::Results;
use crate::checkpoints::Checkpoints;
use crate::contestant::{MOONSHINE, SAVEFILE};
use crate::frames::{Frame, Frames};
use crate::game::PerSetup;
use crate::growth::Growth;
use crate::one_struct::OneStruct;
use crate::quickload::Quickload;
use crate::race::{Race, Standing};
use crate::stalls::Stalls;
use crate::streaming::Streaming;
use crate::tiles::Tiles;

const MILLI: f64 = 1e3;
const MICRO: f64 = 1e6;

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tables = Vec::from_iter(self.races.iter().map(race));
        tables.extend(self.stalls.as_ref().map(stalls));
        tables.extend(self.frames.as_ref().map(|it| frames(it, self.sizes)));
        tables.extend(self.streaming.as_ref().map(|it| streaming(it, self.sizes)));
        tables.extend(self.quickload.as_ref().map(quickload));
        tables.extend(self.checkpoints.as_ref().map(checkpoints));
        tables.extend(self.tiles.map(tiles));
        tables.extend(self.growth.iter().flat_map(PerSetup::named).map(growth));
        tables.extend(self.one_struct.map(one_struct));
        for table in tables {
            writeln!(f, "{table}")?;
        }

        let objects = self.objects;
        if let Some([big, small]) = self.listing.map(|times| times.map(|it| it * MILLI)) {
            writeln!(
                f,
                "Listing 100 slots: {big:.2} ms with {objects} objects each, {small:.2} ms with 10"
            )?;
        }
        if let Some([big, small]) = self.mova.map(|times| times.map(|it| it * MICRO)) {
            let few = objects / 100;
            writeln!(
                f,
                "Ticking 100 doors: {big:.1} µs among {objects}, {small:.1} µs among {few}"
            )?;
        }
        if let Some(starts) = self.lifts {
            let [many, few] = crate::lifts::COUNTS;
            let ways = [
                ("hecs", starts.hecs),
                ("hecs, a stage for each", starts.hecs_apart),
                ("Bevy", starts.bevy),
            ];
            for (way, times) in ways {
                let [long, short] = times.map(|it| it * MICRO);
                writeln!(
                    f,
                    "Starting lifts on {way}: {long:.0} µs for {many}, {short:.0} µs for {few}"
                )?;
            }
        }
        Ok(())
    }
}

fn race(race: &Race) -> Table {
    let columns = [
        "save, ms",
        "load, ms",
        "save CPU, ms",
        "load CPU, ms",
        "file, MB",
        "save heap, MB",
        "load heap, MB",
    ];
    let mut table = Table::new(format!("{} objects", race.objects), columns);
    for standing in &race.standings {
        let note = if [MOONSHINE, SAVEFILE].contains(&standing.name) { ", no sync" } else { "" };
        let Standing { save, load, .. } = standing;
        let times = [save.seconds, load.seconds, save.cpu, load.cpu].map(|seconds| seconds * MILLI);
        let bytes = [standing.file_bytes, save.heap, load.heap];
        let megabytes = bytes.map(|bytes| bytes / 1e6);
        table.add(format!("{}{note}", standing.name), times.into_iter().chain(megabytes));
    }
    table
}

fn stalls(setups: &PerSetup<Stalls>) -> Table {
    let columns = [
        "first save, at once",
        "gradually",
        "1% changed",
        "load, 99th percentile",
        "load, all ticks",
    ];
    let mut table = Table::new("Tick, ms", columns);
    for (name, it) in setups.named() {
        let times = [
            it.first_save_at_once(),
            it.first_save(),
            it.autosave(),
            it.load_tick(),
            it.all_load_ticks(),
        ];
        table.add(name, times.map(|seconds| seconds * MILLI));
    }
    table
}

fn frames(setups: &PerSetup<Frames>, sizes: [usize; 3]) -> Table {
    let mut table = Table::new("Frame, µs", sizes.map(|size| format!("{size} objects")));
    let mut add = |name: String, Frames(frames): &Frames, figure: fn(Frame) -> f64| {
        table.add(name, frames.map(|frame| figure(frame) * MICRO));
    };
    for (name, frames) in setups.named() {
        add(format!("{name}, idle"), frames, |frame| frame.idle);
        add(format!("{name}, a spawn and a despawn"), frames, |frame| frame.churn);
        add(format!("{name}, a bare query"), frames, |frame| frame.query);
    }
    table
}

fn streaming(setups: &PerSetup<Streaming>, [small, _, large]: [usize; 3]) -> Table {
    let columns = [
        format!("enter, among {small}"),
        "leave".to_owned(),
        format!("enter, among {large}"),
        "leave".to_owned(),
        "ratio".to_owned(),
    ];
    let mut table = Table::new("A cell, µs", columns);
    for (name, streaming) in setups.named() {
        let Streaming { small, large } = streaming;
        let times = [small.enter, small.leave, large.enter, large.leave].map(|it| it * MICRO);
        table.add(name, times.into_iter().chain([streaming.growth()]));
    }
    table
}

fn quickload(setups: &PerSetup<Quickload>) -> Table {
    let mut table = Table::new("Quickload, ms", ["tick, 99th percentile", "all ticks"]);
    for (name, quickload) in setups.named() {
        table.add(name, [quickload.tick * MILLI, quickload.all_ticks * MILLI]);
    }
    table
}

fn checkpoints(setups: &PerSetup<Checkpoints>) -> Table {
    let columns = ["one, MB", "sixty, MB", "longest tick, ms", "a step back, ms"];
    let mut table = Table::new("Checkpoints", columns);
    for (name, it) in setups.named() {
        let figures =
            [it.heap_of_one / 1e6, it.heap_of_all / 1e6, it.tick * MILLI, it.rewind * MILLI];
        table.add(name, figures);
    }
    table
}

fn tiles(engines: [Tiles; 2]) -> Table {
    let columns =
        ["postcard alone", "floor's save", "floor's load", "save", "load", "longest tick"];
    let mut table = Table::new("Tiles, ms", columns);
    for (name, tiles) in ["hecs", "Bevy"].into_iter().zip(engines) {
        let Tiles { postcard, floor_save, floor_load, save, load, longest_tick } = tiles;
        let times = [postcard, floor_save, floor_load, save, load, longest_tick];
        table.add(name, times.map(|it| it * MILLI));
    }
    table
}

fn growth((name, tasks): (&str, &Vec<Growth>)) -> Table {
    let mut table = Table::new(format!("On {name}, µs"), ["as stated", "ten times that", "ratio"]);
    for Growth { task, small, large } in tasks {
        table.add(task, [small * MICRO, large * MICRO, large / small]);
    }
    table
}

fn one_struct(sizes: [OneStruct; 2]) -> Table {
    let columns = ["floor's save", "floor's load", "save", "load", "clone", "longest frame"];
    let mut table = Table::new("One struct, ms", columns);
    for OneStruct { bytes, floor_save, floor_load, save, load, clone, longest_frame } in sizes {
        let times = [floor_save, floor_load, save, load, clone, longest_frame];
        table.add(format!("{:.1} MB", bytes as f64 / 1e6), times.map(|it| it * MILLI));
    }
    table
}

/// Rows that each have a name and some figures. The first row is the heading.
struct Table(Vec<Vec<String>>);

impl Table {
    fn new(title: impl Into<String>, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        let heading = [title.into()].into_iter().chain(columns.into_iter().map(Into::into));
        Self(vec![heading.collect()])
    }

    fn add(&mut self, name: impl Into<String>, figures: impl IntoIterator<Item = f64>) {
        let figures = figures.into_iter().map(|figure| match figure {
            ..10.0 => format!("{figure:.2}"),
            ..100.0 => format!("{figure:.1}"),
            _ => format!("{figure:.0}"),
        });
        self.0.push([name.into()].into_iter().chain(figures).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(rows) = self;
        let width_of = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
        let widths = Vec::from_iter((0..rows[0].len()).filter_map(width_of));
        let mut rule = Vec::from_iter(widths.iter().map(|width| "-".repeat(width - 1) + ":"));
        rule[0] = "-".repeat(widths[0]);

        for row in [&rows[0], &rule].into_iter().chain(&rows[1..]) {
            write!(f, "| {:<1$} |", row[0], widths[0])?;
            for (cell, width) in row.iter().zip(&widths).skip(1) {
                write!(f, " {cell:>width$} |")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
