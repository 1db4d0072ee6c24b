//! One whole run.

use std::path::Path;

use crate::checkpoints::{self, Checkpoints};
use crate::contestant::{MIGRATING, MOONSHINE, ONE_BY_ONE};
use crate::frames::{self, Frames};
use crate::game::PerSetup;
use crate::growth::{self, Growth};
use crate::on_bevy::BevyGame;
use crate::on_hecs::{HecsWithJournal, PlainHecs};
use crate::one_struct::{self, OneStruct};
use crate::quickload::{self, Quickload};
use crate::race::Race;
use crate::stalls::{self, Stalls};
use crate::streaming::{self, Streaming};
use crate::tiles::{self, Tiles};
use crate::village::Village;
use crate::{Plan, Result, Workload, lifts, listing, mova};

/// What a run measured. It prints as Markdown tables.
#[derive(Debug, Default)]
pub struct Results {
    pub(crate) objects: usize,
    pub(crate) sizes: [usize; 3],
    pub(crate) races: Vec<Race>,
    pub(crate) stalls: Option<PerSetup<Stalls>>,
    pub(crate) frames: Option<PerSetup<Frames>>,
    pub(crate) streaming: Option<PerSetup<Streaming>>,
    pub(crate) quickload: Option<PerSetup<Quickload>>,
    pub(crate) checkpoints: Option<PerSetup<Checkpoints>>,
    /// On hecs and on Bevy.
    pub(crate) tiles: Option<[Tiles; 2]>,
    pub(crate) growth: Option<PerSetup<Vec<Growth>>>,
    /// The small world, and the large one.
    pub(crate) one_struct: Option<[OneStruct; 2]>,
    /// Each with the large case first.
    pub(crate) listing: Option<[f64; 2]>,
    pub(crate) mova: Option<[f64; 2]>,
    pub(crate) lifts: Option<lifts::Starts>,
}

/// Calls the `measure` of a workload's module for each kind of game.
macro_rules! per_setup {
    ($workload:ident, $($argument:expr),+) => {
        Some(PerSetup {
            plain_hecs: $workload::measure::<PlainHecs>($($argument),+)?,
            hecs_with_journal: $workload::measure::<HecsWithJournal>($($argument),+)?,
            bevy: $workload::measure::<BevyGame>($($argument),+)?,
        })
    };
}

impl Results {
    /// Runs a plan, with its files in a temporary folder inside `parent`.
    pub fn measure(plan: &Plan, parent: &Path) -> Result<Self> {
        let mut this = Self { objects: plan.objects, sizes: plan.sizes(), ..Self::default() };
        for &workload in &plan.workloads {
            eprintln!("running {workload:?}");
            this.add(workload, plan, tempfile::tempdir_in(parent)?.path())?;
        }
        Ok(this)
    }

    fn add(&mut self, workload: Workload, plan: &Plan, folder: &Path) -> Result {
        let Plan { objects, rounds, .. } = *plan;
        let [small, _, large] = self.sizes;
        match workload {
            Workload::Race => self.races = races(plan, folder)?,
            Workload::Stalls => self.stalls = per_setup!(stalls, objects, folder, rounds),
            Workload::Frames => self.frames = per_setup!(frames, self.sizes, rounds),
            Workload::Streaming => self.streaming = per_setup!(streaming, [small, large], rounds),
            Workload::Quickload => self.quickload = per_setup!(quickload, objects, folder, rounds),
            Workload::Checkpoints => self.checkpoints = per_setup!(checkpoints, objects),
            Workload::Tiles => self.tiles = Some(tiles::measure(objects * 160, folder, rounds)?),
            Workload::Growth => self.growth = per_setup!(growth, objects, rounds),
            Workload::Listing => {
                self.listing = Some(listing::measure([objects, 10], folder, rounds * 5)?);
            }
            Workload::Mova => {
                self.mova = Some(mova::measure([objects, objects / 100], rounds * 5)?);
                self.lifts = Some(lifts::measure(rounds * 5)?);
            }
            Workload::OneStruct => {
                let small = one_struct::measure(objects * 10, folder, rounds * 5)?;
                let large = one_struct::measure(objects * 1000, folder, rounds)?;
                self.one_struct = Some([small, large]);
            }
        }
        Ok(())
    }

    pub(crate) fn race(&self, objects: usize) -> Option<&Race> {
        self.races.iter().find(|race| race.objects == objects)
    }
}

fn races(plan: &Plan, parent: &Path) -> Result<Vec<Race>> {
    let Plan { objects, rounds, ref only, .. } = *plan;
    let sizes = if only.is_some() { vec![objects] } else { plan.sizes().to_vec() };
    let mut races = Vec::new();
    for size in sizes {
        let rounds = |name: &str| match name {
            _ if only.as_ref().is_some_and(|only| !name.contains(only)) => 0,
            _ if size != objects && (name == MIGRATING || ONE_BY_ONE.contains(&name)) => 0,
            // It would take minutes and gigabytes.
            MOONSHINE if size > objects => 0,
            _ if size > objects || name == MOONSHINE => rounds.div_ceil(3),
            _ => rounds,
        };
        races.push(Race::run(&Village::new(size), tempfile::tempdir_in(parent)?.path(), rounds)?);
    }
    Ok(races)
}
