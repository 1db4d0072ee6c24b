//! Villagers walk from errand to errand. They have no model of their own, only parts.

use hecs::World;
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::inventory::{Item, Purse, Satchel};
use crate::level::{Level, placed};
use crate::space::step_towards;

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "village.Villager")]
pub(crate) struct Villager {
    pub(crate) errand: Errand,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Errand {
    Walking { to: [f32; 3] },
    Resting { ticks_left: u8 },
}

pub(crate) fn place(world: &mut World, level: Level, number: u32) {
    let (saveable, label) = placed(&format!("villager/{number}"));
    let mut dice = level.dice(saveable.id(), 0);
    let pose = Pose::from_translation(level.somewhere(&mut dice));
    let villager = Villager { errand: Errand::Resting { ticks_left: dice.u8(..10) } };
    world.spawn((saveable, label, pose, villager, Purse::default(), Satchel::default()));
}

pub(crate) fn wander(world: &mut World, level: Level, now: u64) {
    for (saveable, pose, villager, purse, satchel) in
        world.query_mut::<(&Saveable, &mut Pose, &mut Villager, &mut Purse, &mut Satchel)>()
    {
        match &mut villager.errand {
            Errand::Resting { ticks_left: 0 } => {
                let to = level.somewhere(&mut level.dice(saveable.id(), now));
                villager.errand = Errand::Walking { to };
            }
            Errand::Resting { ticks_left } => *ticks_left -= 1,
            Errand::Walking { to } => {
                if step_towards(pose, *to, 0.25) {
                    let mut dice = level.dice(saveable.id(), now);
                    match dice.u8(..4) {
                        0 => satchel.add(Item::Apple),
                        1 => satchel.add(Item::Bread),
                        2 => satchel.add(Item::Wool),
                        _ => purse.coins += dice.u64(1..5),
                    }
                    villager.errand = Errand::Resting { ticks_left: dice.u8(5..30) };
                }
            }
        }
    }
}
