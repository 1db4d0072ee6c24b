//! How long the game thread is held by a save or a load that runs over frames.

use std::path::Path;
use std::time::{Duration, Instant};

use pulse_core::{Host, Load, Phase, Request, Save, SaveManager, Status};

use crate::Result;
use crate::contestant::Engine;
use crate::meter::{median, percentile};
use crate::on_bevy::OnBevy;
use crate::on_hecs::OnHecs;
use crate::pulse::{Pulse, SLOT, all_without_problems};
use crate::village::Village;

/// The manager's default.
pub(crate) const BUDGET: f64 = 0.002;

/// Stands for the rest of a frame.
const BETWEEN_TICKS: Duration = Duration::from_millis(2);

/// Ticks, in seconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticks {
    /// The longest of a manager's first save.
    pub(crate) first_save: f64,
    /// The longest of the next save, once one object in a hundred has moved.
    pub(crate) autosave: f64,
    /// The 99th percentile of the ticks in which a load changes the world.
    pub(crate) load: f64,
}

impl Ticks {
    fn median(rounds: &[Self]) -> Self {
        Self {
            first_save: median(rounds.iter().map(|it| it.first_save)),
            autosave: median(rounds.iter().map(|it| it.autosave)),
            load: median(rounds.iter().map(|it| it.load)),
        }
    }
}

/// The medians on hecs and on Bevy, which take turns.
pub(crate) fn measure(objects: usize, parent: &Path, rounds: usize) -> Result<[Ticks; 2]> {
    let village = Village::new(objects);
    let mut on_hecs = player::<OnHecs>(&village, &parent.join("hecs"))?;
    let mut on_bevy = player::<OnBevy>(&village, &parent.join("bevy"))?;
    let mut ticks = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        ticks[0].push(on_hecs()?);
        ticks[1].push(on_bevy()?);
    }
    Ok(ticks.map(|rounds| Ticks::median(&rounds)))
}

/// Gives a function that plays one round.
fn player<E: Engine>(
    village: &Village,
    folder: &Path,
) -> Result<impl FnMut() -> Result<Ticks> + use<E>> {
    let mut game = Pulse::<E>::new(village, folder)?;
    Ok(move || {
        let longest = |ticks: Vec<f64>| percentile(ticks, 100);
        let mut manager = E::start(game.slots.clone())?.1;
        // A game ticks in every frame, so its manager has seen the world before it saves.
        drop(manager.tick(&mut game.world));
        let first_save = longest(play(&mut *manager, &mut game.world, Save::slot(SLOT))?);
        E::stir(&mut game.world);
        let autosave = longest(play(&mut *manager, &mut game.world, Save::slot(SLOT))?);

        let (mut world, mut manager) = E::start(game.slots.clone())?;
        let load = percentile(play(&mut *manager, &mut world, Load::slot(SLOT))?, 99);
        Village::of(E::pulse_objects(&mut game.world)).check(E::pulse_objects(&mut world))?;
        Ok(Ticks { first_save, autosave, load })
    })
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
