//! What the check sees of the world. It reads the live components, not a save.

use avian3d::prelude::*;
use bevy::prelude::*;
use mova_bevy::prelude::*;
use pulse_bevy::prelude::*;

use crate::loot::{Chest, Coin, Purse};

/// Everything that a load has to bring back, with exact numbers.
pub fn all(world: &mut World) -> String {
    format!("{:?}\n{}", world.resource::<Purse>(), describe(world, |_| true))
}

/// What has to go on in the same way after a load: all but the bodies that physics moves.
pub fn driven(world: &mut World) -> String {
    describe(world, |entity| entity.get() != Some(&RigidBody::Dynamic))
}

fn describe(world: &World, wanted: fn(EntityRef<'_>) -> bool) -> String {
    let interactives = world.resource::<Interactives>();
    let mut lines = Vec::new();
    for entity in world.iter_entities().filter(|&entity| wanted(entity)) {
        let (Some(path), Some(transform)) = (path(world, entity.id()), entity.get::<Transform>())
        else {
            continue;
        };
        let actor = entity.id();
        let running = interactives.running(actor).map(|group| {
            let flags =
                [interactives.is_reversed(actor, group), interactives.is_blocked(actor, group)];
            (group, interactives.elapsed(actor, group), flags)
        });
        let timers = ["Close", "Release"].map(|group| interactives.due_in(actor, group));
        let mova = (Vec::from_iter(running), timers, interactives.next_group(actor, "Use"));
        let holder = entity.get::<CarriedBy>().and_then(|by| self::path(world, by.holder()));
        let velocity = (entity.get::<LinearVelocity>(), entity.get::<AngularVelocity>());
        let physics = (entity.get::<RigidBody>(), velocity, holder);
        let rest = (entity.get::<Visibility>(), entity.get::<Chest>());
        lines.push(format!("{path}: {transform:?} {mova:?} {physics:?} {rest:?}\n"));
    }
    lines.sort();
    lines.concat()
}

/// What an object or a target is called in every process.
fn path(world: &World, entity: Entity) -> Option<String> {
    if let Some(saveable) = world.get::<Saveable>(entity) {
        return Some(saveable.id().to_string());
    }
    let name = world.get::<Name>(entity)?;
    let child = world.get::<ChildOf>(entity)?;
    Some(format!("{}/{name}", path(world, child.parent())?))
}

pub fn is_ready(world: &mut World) -> bool {
    count::<Interactive>(world) > 0 && count::<AwaitingPlay>(world) == 0
}

pub fn is_idle(world: &mut World) -> bool {
    world.resource::<Saves>().status() == Status::Idle
}

pub fn coins(world: &mut World) -> usize {
    count::<Coin>(world)
}

pub fn gold(world: &World) -> u32 {
    world.resource::<Purse>().gold
}

pub fn count<T: Component>(world: &mut World) -> usize {
    world.query_filtered::<(), With<T>>().iter(world).count()
}

pub fn is_moving(world: &mut World, name: &str) -> bool {
    let entity = named(world, name);
    entity.is_some_and(|entity| world.resource::<Interactives>().running(entity).count() > 0)
}

/// Asks Mova about the interactive of this name.
pub fn ask(world: &mut World, name: &str, question: fn(&Interactives, Entity) -> bool) -> bool {
    named(world, name).is_some_and(|entity| question(world.resource(), entity))
}

/// Whether the player is moving with the lift, and is as high above it as the crate on it says.
pub fn is_riding(world: &mut World) -> bool {
    let height = position(world, "player").y - position(world, "crate/lift").y;
    let platform = world.resource::<Interactives>().platform_under(SaveId::from_name("player"));
    platform.is_some() && (height - 0.25).abs() < 0.03
}

pub fn position(world: &mut World, name: &str) -> Vec3 {
    let transform = named(world, name).and_then(|entity| world.get::<Transform>(entity));
    transform.map_or(Vec3::NAN, |transform| transform.translation)
}

fn named(world: &mut World, name: &str) -> Option<Entity> {
    let mut all = world.query::<(Entity, &Saveable)>();
    all.iter(world)
        .find_map(|(entity, own)| (own.id() == SaveId::from_name(name)).then_some(entity))
}
