//! The game loop, and the calls behind the Save and Load buttons.

use hecs::World;
use pulse_hecs::prelude::*;

use crate::calendar::{Calendar, TICK};
use crate::view::View;
use crate::{
    Level, Result, cells, crates, creatures, mechanisms, player, saving, script, villagers,
};

/// One run of the game: a world, and the manager that saves it.
pub struct Game {
    pub(crate) level: Level,
    pub(crate) world: World,
    pub(crate) manager: SaveManager<Hecs>,
}

impl Game {
    /// A new game in a freshly built level.
    pub fn new(level: Level, slots: Slots) -> Result<Self> {
        let mut manager = saving::manager(level, slots)?;
        let mut world = level.build();
        manager.sync(&mut world);
        Ok(Self { level, world, manager })
    }

    /// Lets the scripted player play on.
    pub fn play(&mut self, ticks: u64) -> Result {
        (0..ticks).try_for_each(|_| self.tick())
    }

    /// hecs visits entities in another order after a load, so no system may depend on that order.
    fn tick(&mut self) -> Result {
        let Self { level, world, manager } = self;
        let now = Calendar::advance(world);
        player::obey(world, manager, script::input(*level, now))?;
        cells::stream(world, manager, *level)?;
        villagers::wander(world, *level, now);
        creatures::live(world, *level, now)?;
        mechanisms::run(world);
        crates::fall(world);
        for finished in manager.tick(world) {
            finished.into_result()?;
        }
        Ok(())
    }

    /// Saves to a slot, with what a menu shows of it.
    pub fn save(&mut self, slot: &str) -> Result<Report> {
        let mut metadata = Metadata::default();
        metadata.game_version = Some("4".into());
        metadata.label = Some(cells::whereabouts(&self.world).into());
        metadata.play_time = u32::try_from(Calendar::now(&self.world)).ok().map(|now| TICK * now);
        let request = Save::slot(slot).with_metadata(metadata);
        Ok(self.manager.run(&mut self.world, request).into_result()?)
    }

    /// Loads a save, into a new game or into one that has played on.
    pub fn load(&mut self, request: Load) -> Result<Report> {
        let report = self.manager.run(&mut self.world, request).into_result()?;
        // Only now is it known where the player stands. A cell gets its saved state as it comes in.
        cells::stream(&mut self.world, &mut self.manager, self.level)?;
        Ok(report)
    }

    /// The world as it is now.
    pub fn view(&self) -> View {
        View::of(&self.world)
    }

    /// The names of all that the level places, in the village and in every cell, for the schema lock.
    pub fn placed_names(&self) -> Vec<SavedName> {
        let mut world = self.level.build();
        cells::build_all(&mut world, self.level);
        self.manager.names_in(&world)
    }

    /// The manager, to ask what it holds.
    pub fn manager(&self) -> &SaveManager<Hecs> {
        &self.manager
    }
}

impl std::fmt::Debug for Game {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Game").field("level", &self.level).finish_non_exhaustive()
    }
}
