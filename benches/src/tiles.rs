//! Two parts that are each one long list of numbers: a tile map and a height map.

use std::hint::black_box;
use std::path::Path;

use bevy_app::App;
use bevy_ecs::component::Component;
use fastrand::Rng;
use pulse_bevy::prelude::{Bevy, PulsePlugin, SaveAppExt, Saves};
use pulse_core::{Access, Load, Save, SaveData, SaveManager, Saveable, Slots};
use pulse_hecs::Hecs;
use serde::{Deserialize, Serialize};

use crate::meter::{median, timing};
use crate::pulse::without_problems;
use crate::stalls::{longest, play};
use crate::{Result, by_hand};

const SLOT: &str = "Tiles";
const ID: &str = "terrain";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, SaveData, Component)]
#[save(class = "terrain.Ground")]
struct Ground(Vec<u8>);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, SaveData, Component)]
#[save(class = "terrain.Heights")]
struct Heights(Vec<f32>);

type Terrain = (Ground, Heights);

/// Median seconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiles {
    /// Plain postcard's encoding, with no compression and no file.
    pub(crate) postcard: f64,
    pub(crate) floor_save: f64,
    pub(crate) floor_load: f64,
    pub(crate) save: f64,
    pub(crate) load: f64,
    /// The longest tick of a save over frames.
    pub(crate) longest_tick: f64,
}

impl Tiles {
    pub(crate) fn vs_floor(&self) -> f64 {
        (self.save + self.load) / (self.floor_save + self.floor_load)
    }

    pub(crate) fn stall_vs_postcard(&self) -> f64 {
        self.longest_tick / self.postcard
    }
}

/// Measures this many tiles and a quarter as many heights, on hecs and on Bevy.
pub(crate) fn measure(tiles: usize, folder: &Path, rounds: usize) -> Result<[Tiles; 2]> {
    let terrain = terrain(tiles);
    Ok([
        race(&terrain, &folder.join("hecs"), rounds, on_hecs)?,
        race(&terrain, &folder.join("bevy"), rounds, on_bevy)?,
    ])
}

/// Ground in patches of one sort, and heights that wander.
fn terrain(tiles: usize) -> Terrain {
    let mut rng = Rng::with_seed(0x7469_6c65);
    let mut ground = Vec::with_capacity(tiles);
    while ground.len() < tiles {
        ground.resize(tiles.min(ground.len() + rng.usize(1..32)), rng.u8(..12));
    }
    let mut height = 0.0;
    let heights = (0..tiles / 4).map(|_| {
        height += rng.f32() - 0.5;
        height
    });
    (Ground(ground), Heights(heights.collect()))
}

/// A world with one object, and a new manager.
struct Game<H: pulse_core::Host, M> {
    world: H::World,
    object: H::Object,
    manager: M,
}

fn on_hecs(slots: Slots, (ground, heights): Terrain) -> Result<Game<Hecs, Box<SaveManager<Hecs>>>> {
    let mut world = hecs::World::new();
    let object = world.spawn((Saveable::named(ID), ground, heights));
    let builder = SaveManager::<Hecs>::builder().slots(slots).part::<Ground>().part::<Heights>();
    Ok(Game { world, object, manager: builder.build()?.into() })
}

fn on_bevy(slots: Slots, terrain: Terrain) -> Result<Game<Bevy, Saves>> {
    let mut app = App::new();
    app.add_plugins(PulsePlugin::new(slots));
    app.save_component::<Ground>().save_component::<Heights>().build_saves()?;
    let mut world = std::mem::take(app.world_mut());
    let manager = world.remove_resource().ok_or("the app has no manager")?;
    let object = world.spawn((pulse_bevy::Saveable::named(ID), terrain)).id();
    Ok(Game { world, object, manager })
}

fn race<H, M>(
    terrain: &Terrain,
    folder: &Path,
    rounds: usize,
    start: fn(Slots, Terrain) -> Result<Game<H, M>>,
) -> Result<Tiles>
where
    H: Access<Ground> + Access<Heights>,
    M: std::ops::DerefMut<Target = SaveManager<H>>,
{
    let slots = Slots::open(folder)?;
    let file = folder.join("floor.bin");
    let room = postcard::to_allocvec(terrain)?.len();
    let mut samples = Vec::new();
    for round in 0..=rounds {
        let mut times = [0.0; 6];
        let [postcard, floor_save, floor_load, save, load, longest_tick] = &mut times;
        // Each round starts with another, since a turn inherits the state of heap and disk.
        for turn in round..round + 4 {
            match turn % 4 {
                0 => drop(black_box(timing(postcard, || by_hand::encode(terrain, room))?)),
                1 => {
                    timing(floor_save, || by_hand::save(terrain, room, &file))?;
                    let (ground, heights) = timing(floor_load, || by_hand::load::<Terrain>(&file))?;
                    check(terrain, Some(&ground), Some(&heights))?;
                }
                2 => {
                    let mut game = start(slots.clone(), terrain.clone())?;
                    let report = timing(save, || game.manager.save_slot(&mut game.world, SLOT))?;
                    without_problems(&report)?;
                    drop(game);
                    let Game { mut world, object, mut manager } =
                        start(slots.clone(), Terrain::default())?;
                    let loaded = timing(load, || manager.run(&mut world, Load::slot(SLOT)));
                    without_problems(&loaded.into_result()?)?;
                    let ground = <H as Access<Ground>>::get(&world, object);
                    let heights = <H as Access<Heights>>::get(&world, object);
                    check(terrain, ground.as_deref(), heights.as_deref())?;
                }
                _ => {
                    let mut game = start(slots.clone(), terrain.clone())?;
                    let ticks = play(&mut *game.manager, &mut game.world, Save::slot(SLOT))?;
                    *longest_tick = longest(&ticks);
                }
            }
        }
        // The first round only warms up.
        if round > 0 {
            samples.push(times);
        }
    }
    let [postcard, floor_save, floor_load, save, load, longest_tick] =
        std::array::from_fn(|figure| median(samples.iter().map(|times| times[figure])));
    Ok(Tiles { postcard, floor_save, floor_load, save, load, longest_tick })
}

fn check(saved: &Terrain, ground: Option<&Ground>, heights: Option<&Heights>) -> Result {
    if ground == Some(&saved.0) && heights == Some(&saved.1) {
        return Ok(());
    }
    Err("the loaded terrain differs".into())
}
