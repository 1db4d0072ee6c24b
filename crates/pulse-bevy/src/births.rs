//! Giving a spawner's entity its saved state before any observer sees it.
//!
//! Bevy runs the hooks of a new entity ahead of its observers. So the hook of `Saveable` can still
//! overwrite what the spawner has given, and an index that `On<Add<T>>` keeps gets the saved values.

use bevy_ecs::{
    component::ComponentMutability,
    lifecycle::{ADD, HookContext},
    prelude::*,
    world::DeferredWorld,
};
use bevy_transform::components::Transform;
use pulse_core::{Births, SaveData, SaveId};

use crate::{ActorModel, Saveable};

type Overwrite = fn(EntityMut, SaveId, &mut Births);

#[derive(Resource, Default)]
struct Expected {
    births: Option<Births>,
    /// One for each saved component.
    overwrites: Vec<Overwrite>,
}

pub(crate) fn register<T: Component + SaveData>(world: &mut World) {
    world.get_resource_or_init::<Expected>().overwrites.push(overwrite::<T>);
}

/// With no observer of new components, nothing could tell when an entity has got its state.
pub(crate) fn are_observed(world: &World) -> bool {
    world.observers().try_get_observers(ADD).is_some_and(|observers| {
        !observers.global_observers().is_empty() || !observers.component_observers().is_empty()
    })
}

pub(crate) fn expect(world: &mut World, births: Option<Births>) {
    world.get_resource_or_init::<Expected>().births = births;
}

pub(crate) fn give_state(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(mut expected) = world.get_resource_mut::<Expected>() else { return };
    let Some(mut births) = expected.births.take() else { return };
    let overwrites = std::mem::take(&mut expected.overwrites);
    if let Some(id) = world.get::<Saveable>(entity).map(|saveable| saveable.id()) {
        if let Some(saved) = births.take::<ActorModel>(id).map(|actor| actor.transform()) {
            match world.get_mut::<Transform>(entity) {
                Some(mut transform) => *transform = saved,
                // The observers of its other parts, which come next, expect it.
                None => _ = world.commands().entity(entity).try_insert(saved),
            }
        }
        for overwrite in &overwrites {
            overwrite(world.entity_mut(entity), id, &mut births);
        }
    }
    *world.resource_mut::<Expected>() = Expected { births: Some(births), overwrites };
}

#[allow(unsafe_code)]
fn overwrite<T: Component + SaveData>(mut entity: EntityMut, id: SaveId, births: &mut Births) {
    if !T::Mutability::MUTABLE {
        return;
    }
    // SAFETY: The one condition is that `T` is mutable, which the lines above have checked. Bevy has
    // no safe call that does so at run time.
    if let Some(mut component) = unsafe { entity.get_mut_assume_mutable::<T>() }
        && let Some(mut saved) = births.take::<T>(id)
    {
        saved.keep_unsaved(&mut component);
        *component = saved;
    }
}
