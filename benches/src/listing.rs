//! Listing a hundred slots, as a menu does.

use std::path::Path;
use std::time::Instant;

use pulse_core::Slots;

use crate::Result;
use crate::contestant::{Engine, Spawning};
use crate::meter::median;
use crate::on_hecs::OnHecs;
use crate::village::Village;

const SLOTS: usize = 100;

/// The seconds that it takes when each slot holds this many objects.
pub(crate) fn measure(objects: [usize; 2], parent: &Path, rounds: usize) -> Result<[f64; 2]> {
    let folders = [parent.join("first"), parent.join("second")];
    for (folder, objects) in folders.iter().zip(objects) {
        let mut world = OnHecs::pulse_world(&Village::new(objects))?;
        let slots = Slots::open(folder)?;
        let game = OnHecs::start(slots.clone(), Spawning::InBatches)?.1.save_game(&mut world)?;
        (0..SLOTS).try_for_each(|slot| slots.write(format!("Slot{slot}"), &game).map(drop))?;
    }
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (folder, times) in folders.iter().zip(&mut times) {
            let slots = Slots::open(folder)?;
            let start = Instant::now();
            let listed = slots.list()?;
            times.push(start.elapsed().as_secs_f64());
            if listed.iter().filter(|slot| slot.metadata().is_ok()).count() != SLOTS {
                return Err("the listing lacks some slots".into());
            }
        }
    }
    Ok(times.map(median))
}
