//! A tick of Mova with a hundred doors swinging among many that stand still.

use std::time::{Duration, Instant};

use hecs::{Entity, World};
use mova_hecs::prelude::*;

use crate::Result;
use crate::meter::median;

const RUNNING: usize = 100;
const TICKS: u32 = 100;

/// The seconds that a tick takes among this many doors.
pub(crate) fn measure(doors: [usize; 2], rounds: usize) -> Result<[f64; 2]> {
    let mut levels = [level(doors[0])?, level(doors[1])?];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for ((world, swinging), times) in levels.iter_mut().zip(&mut times) {
            let mut stage = HecsStage::new(world);
            let start = Instant::now();
            (0..TICKS).for_each(|_| _ = stage.tick(Duration::from_millis(16)));
            times.push((start.elapsed() / TICKS).as_secs_f64());
            if swinging.iter().any(|door| stage.runtime().running(*door).next().is_none()) {
                return Err("a door has stopped swinging".into());
            }
        }
    }
    Ok(times.map(median))
}

/// The world, and its swinging doors, which are spread evenly among the others.
fn level(count: usize) -> Result<(World, Vec<Entity>)> {
    let mut world = World::new();
    let mut doors = Vec::new();
    let definition = presets::hinged_door("Leaf", 90.0, 3600.0).build()?;
    for number in 0..count {
        let door = world.spawn((Pose::IDENTITY,));
        let leaf = world.spawn((Name::new("Leaf"), Pose::IDENTITY));
        set_parent(&mut world, leaf, Some(door))?;
        let id = SaveId::from_name(&format!("door {number}"));
        HecsStage::new(&mut world).begin_play(door, id, &definition)?;
        doors.push(door);
    }
    let step = (count / RUNNING).max(1);
    let swinging = Vec::from_iter(doors.into_iter().step_by(step).take(RUNNING));
    swinging.iter().try_for_each(|door| HecsStage::new(&mut world).press(*door))?;
    Ok((world, swinging))
}
