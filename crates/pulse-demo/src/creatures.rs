//! Foxes are spawned in play, in pairs that refer to each other, and are gone when their time is up.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::level::{Label, Level};
use crate::space::step_towards;
use crate::{Result, cells, player};

pub(crate) const KIND: &str = "red_fox";
const TICKS_BETWEEN_LITTERS: u64 = 15;

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "village.Creature")]
pub(crate) struct Creature {
    pub(crate) ticks_left: u16,
}

/// A reference to another object. Pulse stores its id, and finds the new `Entity` after a load, or
/// when the other's cell comes back.
#[derive(Clone, Copy, Serialize, Deserialize, SaveData)]
#[save(class = "village.Follows")]
pub(crate) struct Follows(pub(crate) Entity);

/// The spawner. Both play and loads make foxes with it, and a load then fills in what was saved.
pub(crate) fn spawn(world: &mut World, saveable: Saveable) -> Entity {
    world.spawn((saveable, Label(KIND.into()), Pose::IDENTITY, Creature::default()))
}

pub(crate) fn live(world: &mut World, level: Level, now: u64) -> Result {
    if now.is_multiple_of(TICKS_BETWEEN_LITTERS) {
        let vixen = bear(world, level, now, "vixen")?;
        let dog = bear(world, level, now, "dog")?;
        world.insert_one(vixen, Follows(dog))?;
        world.insert_one(dog, Follows(vixen))?;
    }
    chase(world)?;
    age(world)
}

fn bear(world: &mut World, level: Level, now: u64, which: &str) -> Result<Entity> {
    // Most games take `SaveManager::new_id`, which is random. This one has to replay exactly, and
    // no tick comes twice in a playthrough.
    let id = SaveId::from_name(&format!("fox/{now}/{which}"));
    let mut saveable = Saveable::spawned(id, KIND);
    if let Some(cell) = cells::present(world) {
        saveable = saveable.in_scope(cell.name);
    }
    let (mut dice, [x, y, z]) = (level.dice(id, now), player::position(world));
    let pose = Pose::from_translation([x + dice.f32() * 6.0, y, z + dice.f32() * 12.0 - 6.0]);
    let fox = spawn(world, saveable);
    world.insert(fox, (pose, Creature { ticks_left: dice.u16(20..70) }))?;
    Ok(fox)
}

fn chase(world: &mut World) -> Result {
    // All look before any moves, so that the order does not matter.
    let place_of = |entity| world.get::<&Pose>(entity).ok().map(|pose| pose.translation);
    let goals: Vec<_> = (world.query::<(Entity, &Follows)>().with::<&Creature>().iter())
        .filter_map(|(fox, follows)| Some((fox, place_of(follows.0)?)))
        .collect();
    for (fox, goal) in goals {
        step_towards(world.query_one_mut::<&mut Pose>(fox)?, goal, 0.05);
    }
    Ok(())
}

fn age(world: &mut World) -> Result {
    let mut gone = Vec::new();
    for (fox, creature) in world.query_mut::<(Entity, &mut Creature)>() {
        creature.ticks_left = creature.ticks_left.saturating_sub(1);
        gone.extend((creature.ticks_left == 0).then_some(fox));
    }
    let bereft: Vec<_> = (world.query::<(Entity, &Follows)>().iter())
        .filter_map(|(entity, follows)| gone.contains(&follows.0).then_some(entity))
        .collect();
    for entity in bereft {
        world.remove_one::<Follows>(entity)?;
    }
    // A plain despawn is enough: Pulse forgets a spawned object that vanishes.
    Ok(gone.into_iter().try_for_each(|fox| world.despawn(fox))?)
}
