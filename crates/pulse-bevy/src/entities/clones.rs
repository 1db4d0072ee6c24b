//! Making the clone of an entity an object of its own.

use bevy_ecs::{
    entity::{ComponentCloneCtx, EntityMapper, SourceComponent},
    prelude::*,
};

use super::{
    hierarchy::owner_above,
    scenes::Piece,
    spawned::{self, SpawnedSaveable},
};
use crate::{InnerSaveable, Saveable};

/// What Bevy's entity cloner does with a [`Saveable`].
pub(crate) fn clone_saveable(source: &SourceComponent, cx: &mut ComponentCloneCtx) {
    let Some(original) = source.read::<Saveable>().cloned() else { return };
    if cx.moving() {
        return cx.write_target_component(original);
    }
    let source = cx.source();
    let target = cx.target();
    // Bevy runs this before it gives the target its other components, so their hooks find the id.
    cx.queue_deferred(move |world, mapper| {
        let is_a_piece = original.is_inner() && comes_with_owner(world, source, mapper);
        if !is_a_piece && world.get::<Saveable>(target).is_none() {
            identify(world, &original, source, target);
        }
    });
}

/// Whether an inner object is cloned as a piece of an owner that has a spawner. That spawner makes
/// the piece in a load, so it has to get its id from the new owner, as the original did from the old.
fn comes_with_owner(world: &World, source: Entity, mapper: &mut dyn EntityMapper) -> bool {
    let Some((owner, saveable)) = owner_above(world, source) else { return false };
    let has_spawner = saveable.kind().is_some_and(|kind| kind.as_str() != spawned::KIND);
    if !has_spawner || mapper.get_mapped(owner) == owner {
        return false;
    }
    if world.get::<InnerSaveable>(source).is_none() && world.get::<Piece>(source).is_none() {
        tracing::warn!(
            "the clone of {source}, a piece of {saveable}, is not saved; mark the piece with \
             `InnerSaveable`, which gives each copy an id"
        );
    }
    true
}

/// No level places a clone, so it counts as spawned in play whatever the original is.
fn identify(world: &mut World, original: &Saveable, source: Entity, target: Entity) {
    let mut saveable = Saveable(original.spawned_copy(spawned::new_id(world)));
    if original.is_inner()
        && let Some(scope) = owner_above(world, source).and_then(|(_, owner)| owner.scope())
    {
        saveable = saveable.in_scope(scope.clone());
    }
    let Ok(mut target) = world.get_entity_mut(target) else { return };
    if saveable.kind().is_some() {
        target.insert(saveable);
    } else {
        target.insert((saveable.with_kind(spawned::KIND), SpawnedSaveable));
    }
}
