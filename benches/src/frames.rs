//! Frames with no save in them: idle, and with one spawn and one despawn.

use std::hint::black_box;

use fastrand::Rng;
use pulse_core::{Saveable, Slots};

use crate::Result;
use crate::game::{Entity, Game};
use crate::meter::{median, timed};
use crate::village::{Kind, Mark, Village};

/// A tick can be too short for the clock, so this many are timed together.
const TICKS_PER_ROUND: u32 = 100;

/// Seconds in a world of one size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub(crate) idle: f64,
    /// A spawn, a despawn and a tick.
    pub(crate) churn: f64,
    /// A bare query that reads each `Saveable`.
    pub(crate) query: f64,
}

/// The medians in the small, the middle and the large world.
#[derive(Debug)]
pub(crate) struct Frames(pub(crate) [Frame; 3]);

impl Frames {
    pub(crate) fn churn_growth(&self) -> f64 {
        let [small, _, large] = self.0;
        large.churn / small.churn
    }

    pub(crate) fn churn_vs_query(&self) -> f64 {
        let [_, middle, _] = self.0;
        middle.churn / middle.query
    }
}

pub(crate) fn measure<G: Game>(objects: [usize; 3], rounds: usize) -> Result<Frames> {
    let mut worlds =
        [Churn::<G>::new(objects[0])?, Churn::new(objects[1])?, Churn::new(objects[2])?];
    let mut frames = [Vec::new(), Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (world, frames) in worlds.iter_mut().zip(&mut frames) {
            frames.push(world.play_round()?);
        }
    }
    Ok(Frames(frames.map(|frames| Frame {
        idle: median(frames.iter().map(|frame| frame.idle)),
        churn: median(frames.iter().map(|frame| frame.churn)),
        query: median(frames.iter().map(|frame| frame.query)),
    })))
}

/// A village in which new objects take the place of random old ones.
pub(crate) struct Churn<G: Game> {
    game: G,
    entities: Vec<Entity<G>>,
    rng: Rng,
}

impl<G: Game> Churn<G> {
    /// The game has saved once, so that an object which goes has a record to be dropped.
    pub(crate) fn new(objects: usize) -> Result<Self> {
        let (mut game, entities) = G::in_village(&Village::new(objects), Slots::in_memory())?;
        game.with_manager(|manager, world| manager.save_game(world))?;
        Ok(Self { game, entities, rng: Rng::with_seed(1) })
    }

    /// The seconds that a spawn, a despawn and a tick take.
    pub(crate) fn time_churn(&mut self) -> Result<f64> {
        mean_time(|| {
            let new = self.game.spawn(Saveable::new(self.rng.u128(..), Kind::Prop));
            let place = self.rng.usize(..self.entities.len());
            let old = std::mem::replace(&mut self.entities[place], new);
            self.game.despawn(old)?;
            self.game.tick()
        })
    }

    fn play_round(&mut self) -> Result<Frame> {
        let idle = mean_time(|| self.game.tick())?;
        let churn = self.time_churn()?;
        let query = mean_time(|| {
            black_box(self.game.read_saveables());
            Ok(())
        })?;
        Ok(Frame { idle, churn, query })
    }
}

fn mean_time(mut work: impl FnMut() -> Result) -> Result<f64> {
    let total = timed(|| (0..TICKS_PER_ROUND).try_for_each(|_| work()))?;
    Ok(total / f64::from(TICKS_PER_ROUND))
}
