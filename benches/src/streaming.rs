//! Entering and leaving one cell, in a small world and in a large one.

use crate::Result;
use crate::cells::{CELL, Cells, Visit};
use crate::game::Game;
use crate::meter::median;

const VISITS_PER_ROUND: usize = 20;

/// The median visit in each world.
#[derive(Debug)]
pub(crate) struct Streaming {
    pub(crate) small: Visit,
    pub(crate) large: Visit,
}

impl Streaming {
    pub(crate) fn growth(&self) -> f64 {
        self.large.total() / self.small.total()
    }
}

/// `objects` has the number of other objects in each world, of which half are away.
pub(crate) fn measure<G: Game>(objects: [usize; 2], rounds: usize) -> Result<Streaming> {
    let mut worlds = [Traveller::<G>::new(objects[0])?, Traveller::new(objects[1])?];
    for _ in 0..rounds {
        for traveller in &mut worlds {
            traveller.play_round()?;
        }
    }
    let [small, large] = worlds.map(|Traveller { visits, .. }| Visit {
        enter: median(visits.iter().map(|visit| visit.enter)),
        leave: median(visits.iter().map(|visit| visit.leave)),
    });
    Ok(Streaming { small, large })
}

/// Returns to the cells that are away, one after another. Going back to the same one each time
/// would find its records in the processor's cache, however large the world is.
struct Traveller<G> {
    cells: Cells<G>,
    away: usize,
    visits: Vec<Visit>,
}

impl<G: Game> Traveller<G> {
    fn new(objects: usize) -> Result<Self> {
        let present = objects / CELL / 2;
        // The one more is the cell that is being visited.
        let away = present + 1;
        let mut cells = Cells::<G>::new(away + present, CELL)?;
        for number in 0..away {
            cells.visit(number)?;
        }
        for number in away..away + present {
            cells.build(number);
        }
        cells.game.tick()?;
        Ok(Self { cells, away, visits: Vec::new() })
    }

    fn play_round(&mut self) -> Result {
        for _ in 0..VISITS_PER_ROUND {
            let visit = self.cells.visit(self.visits.len() % self.away)?;
            self.visits.push(visit);
        }
        Ok(())
    }
}
