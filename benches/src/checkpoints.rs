//! Sixty checkpoints, each after one object in a hundred has changed, and the way back through them.

use fastrand::Rng;
use pulse_core::{Load, Save, Slots};

use crate::Result;
use crate::game::{Entity, Game};
use crate::meter::{counting_heap, kept_by, median, timed};
use crate::pulse::without_problems;
use crate::stalls::longest;
use crate::village::Village;

const COUNT: usize = 60;

#[derive(Debug)]
pub(crate) struct Checkpoints {
    /// The bytes that the first one adds to the heap, and that all do together.
    pub(crate) heap_of_one: f64,
    pub(crate) heap_of_all: f64,
    /// The median seconds of the longest tick of one that is not the first.
    pub(crate) tick: f64,
    /// The median seconds of a blocking step back.
    pub(crate) rewind: f64,
}

pub(crate) fn measure<G: Game>(objects: usize) -> Result<Checkpoints> {
    let village = Village::new(objects);
    let (heap_of_one, heap_of_all) = counting_heap(|| heap::<G>(&village))?;

    let (mut game, mut entities) = G::in_village(&village, Slots::in_memory())?;
    let mut rng = Rng::with_seed(3);
    checkpoint(&mut game)?;
    let first = Village::of(game.objects());
    let mut ticks = Vec::new();
    for _ in 1..COUNT {
        game.stir(&mut entities, &mut rng)?;
        ticks.push(longest(&game.play(Save::checkpoint())?));
    }
    let mut rewinds = Vec::new();
    for _ in 1..COUNT {
        rewinds.push(timed(|| {
            let finished = game.with_manager(|manager, world| manager.run(world, Load::back(1)));
            without_problems(&finished.into_result()?)
        })?);
    }
    first.check(game.objects())?;
    Ok(Checkpoints { heap_of_one, heap_of_all, tick: median(ticks), rewind: median(rewinds) })
}

fn heap<G: Game>(village: &Village) -> Result<(f64, f64)> {
    let (mut game, mut entities): (G, Vec<Entity<G>>) = G::in_village(village, Slots::in_memory())?;
    let mut rng = Rng::with_seed(3);
    let one = kept_by(|| checkpoint(&mut game))?;
    let mut all = one;
    for _ in 1..COUNT {
        game.stir(&mut entities, &mut rng)?;
        all += kept_by(|| checkpoint(&mut game))?;
    }
    Ok((one, all))
}

fn checkpoint<G: Game>(game: &mut G) -> Result {
    let finished = game.with_manager(|manager, world| manager.run(world, Save::checkpoint()));
    without_problems(&finished.into_result()?)
}
