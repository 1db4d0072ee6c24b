//! One run of a game whose whole progress is the player's gold, for the tests of slots.

use std::path::Path;

use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "player.Gold")]
struct Gold(u32);

pub(crate) struct Run {
    pub(crate) manager: SaveManager<Hecs>,
    pub(crate) world: hecs::World,
    pub(crate) slots: Slots,
}

impl Run {
    pub(crate) fn in_folder(folder: impl AsRef<Path>) -> Self {
        Self::on(Slots::open(folder).unwrap())
    }

    pub(crate) fn on(slots: Slots) -> Self {
        Self::with(slots, SaveManager::builder())
    }

    pub(crate) fn with(slots: Slots, builder: ManagerBuilder<Hecs>) -> Self {
        let mut world = hecs::World::new();
        world.spawn((Saveable::named("player"), Gold(0)));
        let manager = builder.slots(slots.clone()).part::<Gold>().build().unwrap();
        Self { manager, world, slots }
    }

    pub(crate) fn gold(&mut self) -> u32 {
        self.world.query_mut::<&Gold>().into_iter().next().unwrap().0
    }

    pub(crate) fn save(&mut self, gold: u32, save: Save) -> Vec<ProblemKind> {
        self.world.query_mut::<&mut Gold>().into_iter().next().unwrap().0 = gold;
        let finished = self.manager.run(&mut self.world, save);
        assert!(finished.error().is_none(), "{:?}", finished.error());
        kinds_of_problem(&finished)
    }

    pub(crate) fn load(&mut self, load: Load) -> Finished {
        self.manager.run(&mut self.world, load)
    }

    /// The gold in each file of a slot that can be read: its own, its backup and those it has kept.
    pub(crate) fn gold_in_files(&mut self, slot: &str) -> Vec<u32> {
        let saves = saves_in(&self.slots, slot);
        Vec::from_iter(saves.iter().map(|save| {
            self.manager.load_game(&mut self.world, save).unwrap();
            self.gold()
        }))
    }
}

pub(crate) fn saves_in(slots: &Slots, slot: &str) -> Vec<SaveGame> {
    let mut all = vec![slots.read(slot), slots.read_backup(slot)];
    all.extend(slots.kept(slot).unwrap().iter().map(|file| slots.read_kept(file)));
    all.into_iter().flatten().flatten().collect()
}

/// Flips a bit in the body of a file, where no header shows it.
pub(crate) fn damage(file: impl AsRef<Path>) {
    let mut bytes = std::fs::read(&file).unwrap();
    let at = bytes.len() - 20;
    bytes[at] ^= 1;
    std::fs::write(file, bytes).unwrap();
}

pub(crate) fn kinds_of_problem(finished: &Finished) -> Vec<ProblemKind> {
    finished.report().problems().iter().map(|problem| problem.kind()).collect()
}
