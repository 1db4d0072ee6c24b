//! A load over frames, into the world that was saved and has played on since.

use std::path::Path;

use fastrand::Rng;
use pulse_core::{Load, Saveable, Slots};

use crate::Result;
use crate::contestant::Engine;
use crate::game::{Entity, Game};
use crate::meter::{median, percentile};
use crate::pulse::{SLOT, without_problems};
use crate::village::{Kind, Mark, Village};

/// Seconds, of the ticks in which the load checks or changes the world.
#[derive(Debug)]
pub(crate) struct Quickload {
    /// The 99th percentile.
    pub(crate) tick: f64,
    pub(crate) all_ticks: f64,
}

pub(crate) fn measure<G: Game>(objects: usize, folder: &Path, rounds: usize) -> Result<Quickload> {
    let village = Village::new(objects);
    let mut loads = Vec::new();
    for _ in 0..rounds {
        let (mut game, entities) = G::in_village(&village, Slots::open(folder)?)?;
        without_problems(&game.with_manager(|manager, world| manager.save_slot(world, SLOT))?)?;
        play_on(&mut game, &entities)?;
        loads.push(game.play(Load::slot(SLOT))?);
        village.check(G::Engine::pulse_objects(game.world()))?;
    }
    Ok(Quickload {
        tick: median(loads.iter().map(|ticks| percentile(ticks.iter().copied(), 99))),
        all_ticks: median(loads.iter().map(|ticks| ticks.iter().sum())),
    })
}

/// Moves every object, despawns one in a hundred, and spawns as many new ones.
fn play_on<G: Game>(game: &mut G, entities: &[Entity<G>]) -> Result {
    for &entity in entities {
        let x = game.x(entity)?;
        game.set_x(entity, x + 1.0)?;
    }
    let mut rng = Rng::with_seed(1);
    for &entity in entities.iter().step_by(100) {
        game.despawn(entity)?;
        game.spawn(Saveable::new(rng.u128(..), Kind::Prop));
    }
    game.tick()
}
