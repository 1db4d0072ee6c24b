//! What takes part in a race, and what it needs of an engine.

use std::ops::DerefMut;
use std::path::Path;

use pulse_core::{Host, SaveManager, Slots};

use crate::Result;
use crate::floor::{Floor, Rows, View};
use crate::meter::Cost;
use crate::on_bevy::OnBevy;
use crate::on_hecs::{Migrating, OnHecs};
use crate::pulse::Pulse;
use crate::village::{Object, Village};

pub(crate) const FLOOR: [&str; 2] = ["floor, hecs", "floor, Bevy"];
pub(crate) const PULSE: [&str; 2] = ["Pulse, hecs", "Pulse, Bevy"];
pub(crate) const ONE_BY_ONE: [&str; 2] = ["Pulse, hecs, no batches", "Pulse, Bevy, no batches"];
pub(crate) const MIGRATING: &str = "Pulse, hecs, migrating";
pub(crate) const MOONSHINE: &str = "moonshine-save, Bevy";
pub(crate) const SAVEFILE: &str = "savefile, no world";

/// One way to save and load the village.
pub(crate) trait Contestant {
    /// Saves its world, over its last save.
    fn save(&mut self) -> Result<Cost>;

    /// Loads its last save into an empty world, and gives what that then holds.
    fn load(&mut self) -> Result<(Cost, Vec<Object>)>;

    /// Where it saves.
    fn file(&self) -> &Path;
}

/// How a game's spawners make its objects.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spawning {
    InBatches,
    OneByOne,
}

/// The village as a game on one engine has it, with both ways to save it.
pub(crate) trait Engine: 'static {
    type Host: Host<World: Default>;
    type Manager: DerefMut<Target = SaveManager<Self::Host>>;

    fn floor_world(village: &Village) -> World<Self>;
    fn floor_objects(world: &mut World<Self>) -> Vec<Object>;
    fn gather(world: &mut World<Self>) -> View<'_>;
    fn scatter(rows: Rows, world: &mut World<Self>) -> Result;

    fn pulse_world(village: &Village) -> Result<World<Self>>;
    fn pulse_objects(world: &mut World<Self>) -> Vec<Object>;

    /// An empty world and a manager, as the game has them when it starts.
    fn start(slots: Slots, spawning: Spawning) -> Result<(World<Self>, Self::Manager)>;
}

pub(crate) type World<E> = <<E as Engine>::Host as Host>::World;

type Enter = fn(&Village, &Path) -> Result<Box<dyn Contestant>>;

/// Each contestant whose name is `wanted`, with a world of its own and a folder in `parent`.
pub(crate) fn contestants(
    village: &Village,
    parent: &Path,
    wanted: impl Fn(&str) -> bool,
) -> Result<Vec<(&'static str, Box<dyn Contestant>)>> {
    let all: &[(&str, Enter)] = &[
        (FLOOR[0], |village, folder| Ok(Box::new(Floor::<OnHecs>::new(village, folder)))),
        (PULSE[0], |village, folder| pulse::<OnHecs>(village, folder, Spawning::InBatches)),
        (ONE_BY_ONE[0], |village, folder| pulse::<OnHecs>(village, folder, Spawning::OneByOne)),
        (MIGRATING, |village, folder| Ok(Box::new(Migrating::new(village, folder)?))),
        (FLOOR[1], |village, folder| Ok(Box::new(Floor::<OnBevy>::new(village, folder)))),
        (PULSE[1], |village, folder| pulse::<OnBevy>(village, folder, Spawning::InBatches)),
        (ONE_BY_ONE[1], |village, folder| pulse::<OnBevy>(village, folder, Spawning::OneByOne)),
        #[cfg(feature = "peers")]
        (MOONSHINE, |village, folder| Ok(Box::new(crate::peers::Moonshine::new(village, folder)))),
        #[cfg(feature = "peers")]
        (SAVEFILE, |village, folder| Ok(Box::new(crate::peers::Savefile::new(village, folder)?))),
    ];
    let entered = all.iter().filter(|(name, _)| wanted(name)).map(|&(name, enter)| {
        let folder = parent.join(name);
        std::fs::create_dir_all(&folder)?;
        Ok((name, enter(village, &folder)?))
    });
    entered.collect()
}

fn pulse<E: Engine>(
    village: &Village,
    folder: &Path,
    spawning: Spawning,
) -> Result<Box<dyn Contestant>> {
    Ok(Box::new(Pulse::<E>::new(village, folder, spawning)?))
}
