//! A world in cells, which the game builds as the player comes near and unloads behind them.

use pulse_core::{SaveId, Saveable, Scope, Slots};

use crate::Result;
use crate::game::{Entity, Game};
use crate::meter::timed;
use crate::village::Village;

/// The number of objects in a cell, unless a task says otherwise.
pub(crate) const CELL: usize = 100;

/// The seconds that one visit to a cell takes, apart from the game's own work of building it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Visit {
    /// The tick that gives the new objects their state.
    pub(crate) enter: f64,
    /// Unloading the cell, and the next tick.
    pub(crate) leave: f64,
}

impl Visit {
    pub(crate) fn total(self) -> f64 {
        self.enter + self.leave
    }
}

/// A cell that is in the world.
pub(crate) struct Cell<G: Game> {
    scope: Scope,
    root: Entity<G>,
    objects: Vec<Entity<G>>,
}

/// Every cell is a small village of placed objects under one root.
pub(crate) struct Cells<G> {
    pub(crate) game: G,
    level: Village,
    /// For each cell that has been visited, where the player has left its first object.
    left_at: Vec<Option<f32>>,
}

impl<G: Game> Cells<G> {
    /// `count` cells of `size` objects each, none of which is in the world yet.
    pub(crate) fn new(count: usize, size: usize) -> Result<Self> {
        let game = G::start(Slots::in_memory())?;
        Ok(Self { game, level: Village::new(size), left_at: vec![None; count] })
    }

    pub(crate) fn build(&mut self, number: usize) -> Cell<G> {
        let name = format!("cell {number}");
        let cell_id = SaveId::from_name(&name).as_u128();
        let scope = Scope::from(name);
        let root = self.game.spawn(Saveable::scope_root(scope.clone()));
        let objects = self.game.populate(&self.level, |object| {
            Saveable::placed(SaveId::from_u128(cell_id ^ object.id)).in_scope(scope.clone())
        });
        for &object in &objects {
            self.game.set_parent(object, root);
        }
        Cell { scope, root, objects }
    }

    /// Enters a cell, checks that it is as it was left, moves something in it, and leaves it.
    pub(crate) fn visit(&mut self, number: usize) -> Result<Visit> {
        let Cell { scope, root, objects } = self.build(number);
        let enter = timed(|| self.game.tick())?;

        let x = self.game.x(objects[0])?;
        let has_its_state = self.left_at[number].is_none_or(|left_at| left_at == x);
        if !has_its_state || objects.iter().any(|object| self.game.parent(*object) != Some(root)) {
            return Err(format!("{scope} is not as it was left").into());
        }
        self.game.set_x(objects[0], x + 1.0)?;
        self.left_at[number] = Some(x + 1.0);

        let leave = timed(|| {
            self.game.leave(&scope, root)?;
            self.game.tick()
        })?;
        Ok(Visit { enter, leave })
    }
}
