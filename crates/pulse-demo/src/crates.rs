//! Crates ride the lift, and fall when they are pushed off it.

use hecs::World;
use mova_hecs::prelude::*;
use pulse_hecs::prelude::SaveData;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::calendar::TICK;
use crate::level::placed;
use crate::mechanisms::{self, LIFT, LIFT_FOOT, Mechanism};

pub(crate) const COUNT: u8 = 3;
const HALF_SIZE: f32 = 0.4;
const GRAVITY: f32 = 9.8;

/// How far a crate that is off the lift stands from it.
const ASIDE: f32 = 3.0;

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "village.Crate")]
pub(crate) struct Crate {
    pub(crate) falling_speed: f32,
}

/// Which crate it is.
struct Number(u8);

pub(crate) fn place(world: &mut World) {
    for number in 0..COUNT {
        let (saveable, label) = placed(&format!("crate/{number}"));
        let [x, y, z] = LIFT_FOOT;
        let pose = Pose::from_translation([x + f32::from(number) - 1.0, y + HALF_SIZE, z]);
        let cargo = (Carriable::new(saveable.id()), Volume::new([HALF_SIZE; 3]), Body::new(true));
        let entity = world.spawn((saveable, label, pose, Number(number), Crate::default()));
        world.insert(entity, cargo).expect("the entity was spawned above");
    }
}

/// Pushes a crate off the platform, or heaves it back on. One that is riding stays where it is.
pub(crate) fn haul(world: &mut World, which: u8) -> Result {
    let platform = platform_height(world).ok_or("the village has lost its lift")?;
    for (number, body, pose) in world.query_mut::<(&Number, &Body, &mut Pose)>() {
        if number.0 == which && body.is_simulating() {
            let [x, y, _] = pose.translation;
            pose.translation = match is_over_lift(pose) {
                true => [x, y, LIFT_FOOT[2] + ASIDE],
                false => [x, platform + HALF_SIZE, LIFT_FOOT[2]],
            };
        }
    }
    Ok(())
}

/// All the physics that the village has. Mova switches it off for a crate that is being carried.
pub(crate) fn fall(world: &mut World) {
    let platform = platform_height(world).unwrap_or_default();
    let seconds = TICK.as_secs_f32();
    for (cargo, body, pose) in world.query_mut::<(&mut Crate, &Body, &mut Pose)>() {
        if body.is_simulating() {
            let floor = HALF_SIZE + if is_over_lift(pose) { platform } else { 0.0 };
            let speed = cargo.falling_speed + GRAVITY * seconds;
            let height = pose.translation[1] - speed * seconds;
            (pose.translation[1], cargo.falling_speed) =
                if height > floor { (height, speed) } else { (floor, 0.0) };
        }
    }
}

fn is_over_lift(pose: &Pose) -> bool {
    (pose.translation[2] - LIFT_FOOT[2]).abs() < ASIDE / 2.0
}

fn platform_height(world: &World) -> Option<f32> {
    let platform = world.get::<&Mechanism>(mechanisms::find(world, LIFT)?).ok()?.part;
    Some(world_pose(world, platform)?.translation[1])
}
