//! The forest and the quarry, which are in the world only while the player is near. Each is a scope.

use hecs::World;
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::Scope;

use crate::chests::Chest;
use crate::level::{Level, placed};
use crate::{Result, mechanisms, player};

pub(crate) struct Cell {
    pub(crate) name: &'static str,
    /// Where its middle is along the road.
    pub(crate) x: f32,
    relics: [&'static str; 3],
}

const CELLS: [Cell; 2] = [
    Cell { name: "forest", x: -28.0, relics: ["antler", "flute", "amber"] },
    Cell { name: "quarry", x: 28.0, relics: ["lantern", "geode", "helmet"] },
];

/// How near to a cell's middle the player has to be.
const SIGHT: f32 = 24.0;

/// Something that the player picks up for good.
pub(crate) struct Relic;

/// Brings in the cells that the player can see, and takes out the others.
pub(crate) fn stream(world: &mut World, manager: &mut SaveManager<Hecs>, level: Level) -> Result {
    let [x, ..] = player::position(world);
    for cell in &CELLS {
        match ((cell.x - x).abs() < SIGHT, cell.is_in(world)) {
            (true, false) => {
                // Build it as it was on the first day, and Pulse makes it as it was left.
                cell.build(world, level);
                manager.enter_scope(world, cell.name);
            }
            (false, true) => _ = manager.leave_scope(world, cell.name)?,
            _ => {}
        }
    }
    Ok(())
}

pub(crate) fn rebuild(world: &mut World, level: Level, scope: &Scope) {
    if let Some(cell) = CELLS.iter().find(|cell| cell.name == scope.as_str()) {
        cell.build(world, level);
    }
}

pub(crate) fn build_all(world: &mut World, level: Level) {
    for cell in &CELLS {
        cell.build(world, level);
    }
}

/// The cell that is in the world. They are too far apart for both to be.
pub(crate) fn present(world: &World) -> Option<&'static Cell> {
    CELLS.iter().find(|cell| cell.is_in(world))
}

pub(crate) fn whereabouts(world: &World) -> &'static str {
    present(world).map_or("village", |cell| cell.name)
}

/// Marks the root of a cell.
struct Root(&'static str);

impl Cell {
    fn is_in(&self, world: &World) -> bool {
        world.query::<&Root>().iter().any(|root| root.0 == self.name)
    }

    fn build(&self, world: &mut World, level: Level) {
        world.spawn((Saveable::scope_root(self.name), Root(self.name)));
        let mut place = |name: &str| {
            let (saveable, label) = placed(&format!("{}/{name}", self.name));
            let mut dice = level.dice(saveable.id(), 0);
            let spot = [self.x + dice.f32() * 8.0 - 4.0, 0.0, dice.f32() * 8.0 - 4.0];
            world.spawn((saveable.in_scope(self.name), label, Pose::from_translation(spot)))
        };
        let relics = self.relics.map(&mut place);
        let hoard = place("hoard");
        let gate = place("gate");

        let just_spawned = "the entity was spawned above";
        relics.into_iter().for_each(|relic| world.insert_one(relic, Relic).expect(just_spawned));
        world.insert_one(hoard, Chest::holding(500)).expect(just_spawned);
        mechanisms::make_gate(world, gate);
    }
}
