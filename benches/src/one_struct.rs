//! A game whose world is one struct: the colony, saved by a `Saver` and by hand.

use std::hint::black_box;
use std::path::Path;
use std::thread;
use std::time::Duration;

use colony::{World, open_saver};
use pulse_core::Saver;

use crate::meter::{median, timing};
use crate::{Result, by_hand};

/// What a tile and its share of the colonists take in postcard's form.
const BYTES_PER_TILE: f64 = 3.96;
/// The game's own work between two ticks.
const FRAME: Duration = Duration::from_millis(2);

/// The median seconds for a world of one size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OneStruct {
    /// The world's size in postcard's form.
    pub(crate) bytes: usize,
    pub(crate) floor_save: f64,
    pub(crate) floor_load: f64,
    pub(crate) save: f64,
    pub(crate) load: f64,
    /// A clone with no save after it.
    pub(crate) clone: f64,
    /// The longest frame of a background save, with the clone that it needs.
    pub(crate) longest_frame: f64,
}

impl OneStruct {
    pub(crate) fn vs_floor(&self) -> f64 {
        (self.save + self.load) / (self.floor_save + self.floor_load)
    }

    pub(crate) fn stall_vs_clone(&self) -> f64 {
        self.longest_frame / self.clone
    }
}

/// Measures a world of about this many bytes.
pub(crate) fn measure(bytes: usize, parent: &Path, rounds: usize) -> Result<OneStruct> {
    let mut world = World::new(7, (bytes as f64 / BYTES_PER_TILE).sqrt().ceil() as u32);
    for _ in 0..30 {
        world.play_day();
    }
    let census = world.census();
    let check = |loaded: World| -> Result {
        if loaded.census() == census { Ok(()) } else { Err("the loaded colony differs".into()) }
    };
    let folder = parent.join(bytes.to_string());
    let mut saver = open_saver(&folder)?;
    let file = parent.join("floor.bin");
    let bytes = postcard::to_allocvec(&world)?.len();

    let mut samples = Vec::new();
    for round in 0..=rounds {
        let mut times = [0.0; 6];
        let [floor_save, floor_load, save, load, clone, longest_frame] = &mut times;
        // Each round starts with another, since a turn inherits the state of heap and disk.
        for turn in round..round + 4 {
            match turn % 4 {
                0 => {
                    timing(floor_save, || by_hand::save(&world, bytes, &file))?;
                    check(timing(floor_load, || by_hand::load(&file))?)?;
                }
                1 => {
                    timing(save, || saver.save_slot("Colony", &world))?;
                    let loaded = timing(load, || saver.load_slot("Colony"))?;
                    check(loaded.ok_or("the colony's slot is missing")?)?;
                }
                2 => {
                    warm_up(&world);
                    drop(timing(clone, || black_box(world.clone())));
                }
                _ => {
                    warm_up(&world);
                    *longest_frame = save_in_background(&mut saver, &world)?;
                    check(saver.load_latest()?.ok_or("the colony's autosave is missing")?)?;
                }
            }
        }
        // The first round only warms up.
        if round > 0 {
            samples.push(times);
        }
    }
    let [floor_save, floor_load, save, load, clone, longest_frame] =
        std::array::from_fn(|figure| median(samples.iter().map(|times| times[figure])));
    Ok(OneStruct { bytes, floor_save, floor_load, save, load, clone, longest_frame })
}

/// Both timed clones follow one that is not timed, so that they meet the same cache and heap.
fn warm_up(world: &World) {
    drop(black_box(world.clone()));
}

/// Gives the seconds of its longest frame.
fn save_in_background(saver: &mut Saver<World>, world: &World) -> Result<f64> {
    let mut longest = 0.0;
    timing(&mut longest, || saver.autosave(world.clone()));
    loop {
        thread::sleep(FRAME);
        let mut frame = 0.0;
        let ended = timing(&mut frame, || saver.tick().pop().map(|ended| ended.into_value()));
        longest = longest.max(frame);
        if let Some(result) = ended {
            result?;
            return Ok(longest);
        }
    }
}
