//! The player, and what each input does.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;

use crate::cells::Relic;
use crate::chests::{self, Chest};
use crate::creatures::{Creature, Follows};
use crate::inventory::{Item, Purse, Satchel};
use crate::level::{Label, placed};
use crate::quests::QuestLog;
use crate::script::{Action, Input};
use crate::space::nearest;
use crate::{Result, crates, mechanisms};

struct Player;

pub(crate) fn place(world: &mut World) {
    let (saveable, label) = placed("player");
    world.spawn((saveable, label, Player, Pose::IDENTITY, Purse::default(), Satchel::default()));
}

pub(crate) fn position(world: &World) -> [f32; 3] {
    world.query::<&Pose>().with::<&Player>().iter().next().map_or([0.0; 3], |it| it.translation)
}

pub(crate) fn obey(world: &mut World, manager: &mut SaveManager<Hecs>, input: Input) -> Result {
    let players = world.query_mut::<(Entity, &mut Pose)>().with::<&Player>();
    let (player, pose) = players.into_iter().next().ok_or("the village has lost its player")?;
    pose.translation[0] += input.walk[0];
    pose.translation[2] += input.walk[1];
    let here = pose.translation;

    match input.action {
        Some(Action::Press(name)) => mechanisms::press(world, name)?,
        Some(Action::Haul(number)) => crates::haul(world, number)?,
        Some(Action::LootChest) => {
            if let Some(chest) = nearest::<Chest>(world, here) {
                let (coins, was_shut) = chests::loot(world, chest)?;
                world.get::<&mut Purse>(player)?.coins += coins;
                QuestLog::update(world, |log| log.chests_opened += u64::from(was_shut));
            }
        }
        Some(Action::PickUpRelic) => {
            if let Some(relic) = nearest::<Relic>(world, here) {
                let name = world.get::<&Label>(relic)?.0.clone();
                // Its cell will place it again, so saves have to say that it is gone.
                manager.destroy(world, relic)?;
                world.get::<&mut Satchel>(player)?.add(Item::Relic);
                QuestLog::update(world, |log| log.relics_found.push(name));
            }
        }
        Some(Action::TrackFox) => {
            if let Some(fox) = nearest::<Creature>(world, here) {
                world.insert_one(player, Follows(fox))?;
            }
        }
        None => {}
    }
    Ok(())
}
