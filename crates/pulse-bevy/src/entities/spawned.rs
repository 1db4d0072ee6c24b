//! The marker for an entity that was spawned in play, and is no more than its saved components.

use bevy_ecs::{
    entity_disabling::Disabled, lifecycle::HookContext, prelude::*, query::Allow,
    world::DeferredWorld,
};
use bevy_reflect::{Reflect, std_traits::ReflectDefault};
use pulse_core::{SaveId, SpawnBatch};

use super::Arrivals;
use super::hierarchy::{ancestors, owner_above, with_descendants};
use crate::{InnerSaveable, Saveable, Saves, autosave::SavesEntities, lifecycle::Traffic};

/// The kind of these entities. Saves hold this name.
pub(super) const KIND: &str = "pulse.Entity";

/// Saves an entity that was spawned in play, with no id, kind or spawner.
///
/// A load makes it again from its saved components and what those require. If it needs more, such as
/// a mesh, add that in an observer, or give it a [spawner](crate::SaveAppExt::add_spawner) instead.
///
/// ```
/// # use {bevy_ecs::prelude::*, bevy_transform::prelude::*, pulse_bevy::prelude::*};
/// # use serde::{Deserialize, Serialize};
/// #[derive(Component, Clone, Serialize, Deserialize, SaveData)]
/// #[save(class = "game.Dart")]
/// #[require(SpawnedSaveable, Transform)]
/// struct Dart {
///     speed: f32,
/// }
///
/// fn shoot(mut commands: Commands) {
///     commands.spawn(Dart { speed: 40.0 });
/// }
/// # fn main() {}
/// ```
///
/// While it hangs under a saveable entity, it is in the scope of that one. What a level spawns under
/// its root, in the same frame, is spawned once and not again at each visit. The marker does nothing
/// on an entity that is given a [`Saveable`] or an [`InnerSaveable`].
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[component(on_add = identify_soon)]
#[reflect(Component, Clone, Default)]
pub struct SpawnedSaveable;

pub(super) fn spawn_all(world: &mut World, batch: SpawnBatch) -> Vec<Entity> {
    world.spawn_batch(batch.map(|saveable| (Saveable(saveable), SpawnedSaveable))).collect()
}

/// An id from the manager's own source, which a game can make repeatable.
pub(super) fn new_id(world: &mut World) -> SaveId {
    let mut saves = world.get_resource_mut::<Saves>();
    let manager = saves.as_mut().and_then(|saves| saves.bypass_change_detection().0.as_mut());
    manager.map_or_else(SaveId::random, |manager| manager.new_id())
}

/// A blocking save may follow the spawn at once, so this cannot wait for a system.
fn identify_soon(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    // A scene asset is a world with no plugin. An id given there would be shared by all its copies.
    if world.get::<Saveable>(entity).is_none() && world.contains_resource::<Traffic>() {
        world.commands().queue(move |world: &mut World| identify(world, entity));
    }
}

type Waiting = (With<SpawnedSaveable>, Without<Saveable>, Without<InnerSaveable>, Allow<Disabled>);

/// For the entities that were spawned before the plugin was added.
pub(super) fn identify_waiting(world: &mut World, waiting: &mut QueryState<Entity, Waiting>) {
    for entity in Vec::from_iter(waiting.iter(world)) {
        identify(world, entity);
    }
}

fn identify(world: &mut World, entity: Entity) {
    let Ok(found) = world.get_entity(entity) else { return };
    if found.contains::<Saveable>() || found.contains::<InnerSaveable>() {
        return;
    }
    let mut saveable = Saveable::spawned(new_id(world), KIND);
    if let Some(scope) = owner_above(world, entity).and_then(|(_, owner)| owner.scope()) {
        saveable = saveable.in_scope(scope.clone());
    }
    if !world.contains_resource::<SavesEntities>() {
        world.insert_resource(SavesEntities);
    }
    world.get_resource_or_init::<Arrivals>().add_marked(entity);
    if let Ok(mut found) = world.get_entity_mut(entity) {
        found.insert(saveable);
    }
}

type Moved = (Or<(Changed<ChildOf>, Changed<Saveable>)>, Allow<Disabled>);

/// Keeps each of these entities in the scope of what it hangs under. Otherwise it would be despawned
/// with a level that it is not in, and so be lost for good.
pub(super) fn follow_parents(world: &mut World, moved: &mut QueryState<Entity, Moved>) -> Result {
    let is_in_a_family =
        |entity: &Entity| world.get::<ChildOf>(*entity).is_some() || has_children(world, *entity);
    let moved = Vec::from_iter(moved.iter(world).filter(is_in_a_family));
    for entity in with_descendants(world, moved) {
        let Some(saveable) = world.get::<Saveable>(entity).filter(|it| follows(it)) else {
            continue;
        };
        let Some((_, leader)) = leader_of(world, entity) else { continue };
        if leader.scope() != saveable.scope() {
            let scope = leader.scope().cloned();
            let mut entity = world.entity_mut(entity);
            entity.modify_component(|it: &mut Saveable| it.0.move_to_scope(scope)).transpose()?;
        }
    }
    Ok(())
}

fn has_children(world: &World, entity: Entity) -> bool {
    world.get::<Children>(entity).is_some()
}

fn follows(saveable: &Saveable) -> bool {
    saveable.kind().is_some_and(|kind| kind.as_str() == KIND)
}

/// The ancestor whose scope counts. It looks past those that follow too, since they may be about to
/// move.
pub(super) fn leader_of(world: &World, entity: Entity) -> Option<(Entity, &Saveable)> {
    let mut leader = None;
    for ancestor in ancestors(world, entity) {
        if let Some(saveable) = world.get::<Saveable>(ancestor).filter(|it| !it.is_inner()) {
            leader = Some((ancestor, saveable));
            if !follows(saveable) {
                break;
            }
        }
    }
    leader
}
