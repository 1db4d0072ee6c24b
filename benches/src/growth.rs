//! Five tasks whose cost could grow faster than their work, each at one size and at ten times that.

use fastrand::Rng;
use pulse_core::{Host, Limits, SaveId, Saveable, Slots};

use crate::Result;
use crate::cells::{CELL, Cells};
use crate::frames::Churn;
use crate::game::{Game, HostOf};
use crate::meter::{median, timed};
use crate::pulse::without_problems;
use crate::village::{Kind, Mark, Village};

/// How one task did.
#[derive(Debug)]
pub(crate) struct Growth {
    /// What it is, at the small size.
    pub(crate) task: String,
    /// The median seconds at each size.
    pub(crate) small: f64,
    pub(crate) large: f64,
}

/// Plays one round of a task that has been set up, and gives its seconds.
type Round = Box<dyn FnMut() -> Result<f64>>;

pub(crate) fn measure<G: Game>(objects: usize, rounds: usize) -> Result<Vec<Growth>> {
    let compare = |task: String, set_up: fn(usize) -> Result<Round>, size: usize| {
        let mut small = set_up(size)?;
        let mut large = set_up(size * 10)?;
        let turns = (0..rounds).map(|_| Ok((small()?, large()?)));
        let (small, large): (Vec<_>, Vec<_>) = turns.collect::<Result<_>>()?;
        Ok(Growth { task, small: median(small), large: median(large) })
    };
    let cells = objects.div_ceil(500);
    let family = objects.div_ceil(100);
    [
        compare(format!("walk through {cells} cells of {CELL}"), walk::<G>, cells),
        compare(format!("leave a level of {family} children again"), leave_again::<G>, family),
        compare(format!("load a chain of {family} parents"), load_chain::<G>, family),
        compare(format!("spawn, despawn and tick among {objects}"), churn::<G>, objects),
        compare(format!("spawn and destroy 100 among {objects}"), destroy::<G>, objects),
    ]
    .into_iter()
    .collect()
}

/// A new game visits each cell once, so the records of those behind it pile up.
fn walk<G: Game>(count: usize) -> Result<Round> {
    Ok(Box::new(move || {
        let mut cells = Cells::<G>::new(count, CELL)?;
        (0..count).map(|number| Ok(cells.visit(number)?.total())).sum()
    }))
}

/// On the second visit it is Pulse that has put the children under their root.
fn leave_again<G: Game>(children: usize) -> Result<Round> {
    Ok(Box::new(move || {
        let mut level = Cells::<G>::new(1, children)?;
        level.visit(0)?;
        Ok(level.visit(0)?.leave)
    }))
}

/// Loads objects that each hang under the one before, as the links of a rope do.
fn load_chain<G: Game>(links: usize) -> Result<Round> {
    let mut game = G::start(Slots::in_memory())?;
    let mut rng = Rng::with_seed(1);
    let chain = (0..links).map(|_| game.spawn(Saveable::new(rng.u128(..), Kind::Prop)));
    for pair in Vec::from_iter(chain).windows(2) {
        game.set_parent(pair[1], pair[0]);
    }
    let save = game.with_manager(|manager, world| manager.save_game(world))?;

    Ok(Box::new(move || {
        // On Bevy, the default limit would cut so long a chain.
        let limits =
            Limits::default().with_max_depth((links as u32).max(Limits::default().max_depth()));
        let mut game = G::start(Slots::in_memory().with_limits(limits))?;
        let seconds = timed(|| {
            without_problems(&game.with_manager(|manager, world| manager.load_game(world, &save))?)
        })?;
        let mut parents = 0;
        HostOf::<G>::each_parent(game.world(), |_, _| parents += 1);
        if parents != links - 1 {
            return Err("the chain has come apart".into());
        }
        Ok(seconds)
    }))
}

fn churn<G: Game>(objects: usize) -> Result<Round> {
    let mut world = Churn::<G>::new(objects)?;
    Ok(Box::new(move || world.time_churn()))
}

/// Spawns and destroys a hundred objects in the scope that holds all the others, and then ticks.
fn destroy<G: Game>(objects: usize) -> Result<Round> {
    const SCOPE: &str = "valley";
    let mut game = G::start(Slots::in_memory())?;
    game.spawn(Saveable::scope_root(SCOPE));
    game.populate(&Village::new(objects), |object| {
        Saveable::placed(SaveId::from_u128(object.id)).in_scope(SCOPE)
    });
    game.tick()?;

    let mut rng = Rng::with_seed(1);
    Ok(Box::new(move || {
        timed(|| {
            for _ in 0..100 {
                let arrow = game.spawn(Saveable::new(rng.u128(..), Kind::Prop).in_scope(SCOPE));
                game.with_manager(|manager, world| manager.destroy(world, arrow))?;
            }
            game.tick()
        })
    }))
}
