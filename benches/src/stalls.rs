//! How long the game thread is held by a save or a load that runs over frames.

use std::path::Path;
use std::time::{Duration, Instant};

use fastrand::Rng;
use pulse_core::{Host, Load, Phase, Request, Save, SaveManager, Slots, Status};

use crate::Result;
use crate::game::Game;
use crate::meter::{median, percentile};
use crate::pulse::{SLOT, all_without_problems};
use crate::village::Village;

/// The manager's default.
pub(crate) const BUDGET: f64 = 0.002;

/// Stands for the rest of a frame.
const BETWEEN_TICKS: Duration = Duration::from_millis(2);

/// The seconds of each tick of some requests.
#[derive(Clone, Debug)]
pub(crate) struct Round {
    /// A gradual one.
    pub(crate) first_save: Vec<f64>,
    /// In its place, one that holds the world of its first tick.
    pub(crate) first_save_at_once: Vec<f64>,
    /// The next save, once one object in a hundred has changed.
    pub(crate) autosave: Vec<f64>,
    /// Into an empty world.
    pub(crate) load: Vec<f64>,
}

#[derive(Debug)]
pub(crate) struct Stalls(Vec<Round>);

impl Stalls {
    fn median(&self, figure: fn(&Round) -> f64) -> f64 {
        median(self.0.iter().map(figure))
    }

    pub(crate) fn first_save(&self) -> f64 {
        self.median(|round| longest(&round.first_save))
    }

    pub(crate) fn first_save_at_once(&self) -> f64 {
        self.median(|round| longest(&round.first_save_at_once))
    }

    pub(crate) fn autosave(&self) -> f64 {
        self.median(|round| longest(&round.autosave))
    }

    /// The 99th percentile.
    pub(crate) fn load_tick(&self) -> f64 {
        self.median(|round| percentile(round.load.iter().copied(), 99))
    }

    pub(crate) fn all_load_ticks(&self) -> f64 {
        self.median(|round| round.load.iter().sum())
    }

    /// The round whose first save has the median stall.
    pub(crate) fn typical(&self) -> Option<&Round> {
        self.0.iter().find(|round| longest(&round.first_save) == self.first_save())
    }
}

pub(crate) fn longest(ticks: &[f64]) -> f64 {
    percentile(ticks.iter().copied(), 100)
}

pub(crate) fn measure<G: Game>(objects: usize, folder: &Path, rounds: usize) -> Result<Stalls> {
    let village = Village::new(objects);
    let mut rng = Rng::with_seed(2);
    let mut all = Vec::new();
    for _ in 0..rounds {
        // A game ticks in every frame, so its manager has seen the world before it saves.
        let (mut game, _) = G::in_village(&village, Slots::open(folder)?)?;
        let first_save_at_once = game.play(Save::slot(SLOT))?;
        drop(game);

        let (mut game, mut entities) = G::in_village(&village, Slots::open(folder)?)?;
        let first_save = game.play(Save::slot(SLOT).gradually())?;
        game.stir(&mut entities, &mut rng)?;
        let autosave = game.play(Save::slot(SLOT))?;
        let saved = Village::of(game.objects());
        drop(game);

        let mut next_run = G::start(Slots::open(folder)?)?;
        let load = next_run.play(Load::slot(SLOT))?;
        saved.check(next_run.objects())?;
        all.push(Round { first_save, first_save_at_once, autosave, load });
    }
    Ok(Stalls(all))
}

/// Runs a request, and gives the seconds of each tick but those in which a load only waits for its
/// file. They would make its percentiles look better than they are.
pub(crate) fn play<H: Host>(
    manager: &mut SaveManager<H>,
    world: &mut H::World,
    request: impl Into<Request>,
) -> Result<Vec<f64>> {
    let mut ticks = Vec::new();
    manager.start(request);
    while manager.status() != Status::Idle {
        let start = Instant::now();
        let finished = manager.tick(world);
        let seconds = start.elapsed().as_secs_f64();
        if manager.progress().is_none_or(|progress| progress.phase != Phase::Read) {
            ticks.push(seconds);
        }
        all_without_problems(finished)?;
        std::thread::sleep(BETWEEN_TICKS);
    }
    Ok(ticks)
}
