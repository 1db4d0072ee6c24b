//! Resources as static models.

use std::{any::TypeId, collections::BTreeSet, marker::PhantomData};

use bevy_ecs::prelude::*;
use pulse_core::{
    ResettingAdapter, StaticAdapter, VisitHandles,
    format::{are_saved_alike, copy_of},
    prelude::*,
};
use serde::{Deserialize, Serialize};

use crate::{
    Bevy, StandIn, changes,
    stand_in::{replace_original, stands_for, visit_stand_in},
    visit_entities,
};

/// What can be done with a saved resource, whatever its type.
#[derive(Clone, Copy)]
struct Handling {
    class: &'static str,
    type_id: TypeId,
    exists: fn(&World) -> bool,
    has_changed: fn(&World) -> bool,
    remove: fn(&mut World),
    note_first_value: fn(&mut World),
}

#[derive(Resource, Default)]
struct SavedResources {
    all: Vec<Handling>,
    has_first_values: bool,
    /// Those that the loaded save was made without.
    absent: BTreeSet<String>,
}

/// One of the ways in which a resource is stored.
pub(crate) trait ResourceAdapter: ResettingAdapter<Host = Bevy> {
    type Resource: Resource;

    fn data_of(resource: &Self::Resource) -> Result<Self::Data, ModelError>;
}

/// What a resource was when the app had started, and so is in a new game, or why that is not known.
#[derive(Resource)]
struct FirstValue<Data: Send + Sync + 'static>(Result<Data, String>);

fn first_value<Data: SaveData + Send + Sync>(world: &World) -> Result<Option<Data>, ModelError> {
    let Some(FirstValue(first)) = world.get_resource::<FirstValue<Data>>() else { return Ok(None) };
    Ok(Some(copy_of(first.as_ref().map_err(ModelError::new)?)?))
}

pub(crate) fn register<A: ResourceAdapter>(world: &mut World) {
    world.get_resource_or_init::<SavedResources>().all.push(Handling {
        class: A::Data::CLASS,
        type_id: TypeId::of::<A::Resource>(),
        exists: World::contains_resource::<A::Resource>,
        has_changed: |world| {
            let ticks = world.get_resource_change_ticks::<A::Resource>();
            ticks.is_some_and(|ticks| ticks.changed != ticks.added)
        },
        remove: |world| _ = world.remove_resource::<A::Resource>(),
        note_first_value: |world| {
            if let Some(first) = world.get_resource().map(A::data_of) {
                world.insert_resource(FirstValue(first.map_err(|error| error.to_string())));
            }
        },
    });
}

/// The entity on which Bevy keeps a resource.
fn holder_of<R: Resource>(world: &World) -> Result<Entity, ModelError> {
    world.component_id::<R>().and_then(|id| world.resource_entities().get(id)).ok_or_else(has_gone)
}

/// Runs after `Startup`, or ahead of a load that comes sooner.
pub(crate) fn note_first_values(world: &mut World) {
    let mut saved = world.get_resource_or_init::<SavedResources>();
    if !std::mem::replace(&mut saved.has_first_values, true) {
        for resource in saved.all.clone() {
            (resource.note_first_value)(world);
        }
    }
}

/// Whether the game has written to a saved resource since that was inserted.
pub(crate) fn has_any_changed(world: &World) -> bool {
    all(world).any(|resource| (resource.has_changed)(world))
}

/// Whether the app saves the resource of this type, as it is or through a stand-in.
pub(crate) fn is_saved(world: &World, type_id: TypeId) -> bool {
    all(world).any(|resource| resource.type_id == type_id)
}

fn all(world: &World) -> impl Iterator<Item = Handling> {
    world.get_resource::<SavedResources>().into_iter().flat_map(|saved| saved.all.iter().copied())
}

fn is_absent(world: &World, class: &str) -> bool {
    world.get_resource::<SavedResources>().is_some_and(|saved| saved.absent.contains(class))
}

/// The classes of the saved resources that the world lacked. With no record alone, a resource could
/// as well have been added by a patch.
#[derive(Serialize, Deserialize, SaveData, Default)]
#[save(class = "pulse.bevy.AbsentResources")]
pub(crate) struct AbsentResources(BTreeSet<String>);

impl StaticAdapter for AbsentResources {
    type Host = Bevy;
    type Data = Self;

    fn exists(world: &World) -> bool {
        all(world).any(|resource| !(resource.exists)(world))
    }

    fn save(cx: &mut SaveContext<Bevy>) -> Result<Self, ModelError> {
        let absent = all(cx.world()).filter(|resource| !(resource.exists)(cx.world()));
        Ok(Self(absent.map(|resource| resource.class.to_owned()).collect()))
    }

    fn load(Self(absent): Self, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        let world = cx.world_mut();
        for resource in Vec::from_iter(all(world).filter(|it| absent.contains(it.class))) {
            (resource.remove)(world);
        }
        world.get_resource_or_init::<SavedResources>().absent = absent;
        Ok(())
    }
}

pub(crate) struct Itself<R>(PhantomData<R>);

impl<R: Resource + SaveData> StaticAdapter for Itself<R> {
    type Host = Bevy;
    type Data = R;

    const HANDLES: Option<VisitHandles<Bevy, R>> = Some(visit_entities);

    fn exists(world: &World) -> bool {
        world.contains_resource::<R>()
    }

    fn save(cx: &mut SaveContext<Bevy>) -> Result<R, ModelError> {
        Self::data_of(cx.world().get_resource().ok_or_else(has_gone)?)
    }

    fn load(mut data: R, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        match cx.world().get_resource::<R>() {
            Some(current) if are_saved_alike(current, &data) => {}
            Some(_) => {
                let world = cx.world_mut();
                changes::replace(world, holder_of::<R>(world)?, |current: &mut R| {
                    data.keep_unsaved(current);
                    *current = data;
                });
            }
            None => cx.world_mut().insert_resource(data),
        }
        Ok(())
    }
}

impl<R: Resource + SaveData> ResettingAdapter for Itself<R> {
    fn reset(cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        let first = first_value::<R>(cx.world())?;
        match first.filter(|_| !is_absent(cx.world(), R::CLASS)) {
            Some(first) => Self::load(first, cx)?,
            None => _ = cx.world_mut().remove_resource::<R>(),
        }
        Ok(())
    }
}

impl<R: Resource + SaveData> ResourceAdapter for Itself<R> {
    type Resource = R;

    fn data_of(resource: &R) -> Result<R, ModelError> {
        Ok(copy_of(resource)?)
    }
}

pub(crate) struct ByStandIn<S>(PhantomData<S>);

impl<S: StandIn<For: Resource>> StaticAdapter for ByStandIn<S> {
    type Host = Bevy;
    type Data = S;

    const HANDLES: Option<VisitHandles<Bevy, S>> = Some(visit_stand_in);

    fn exists(world: &World) -> bool {
        world.contains_resource::<S::For>()
    }

    fn save(cx: &mut SaveContext<Bevy>) -> Result<S, ModelError> {
        S::save(cx.world().get_resource().ok_or_else(has_gone)?)
    }

    fn load(data: S, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        let current = cx.world().get_resource::<S::For>();
        if stands_for(&data, current) {
            return Ok(());
        }
        let has_one = current.is_some();
        let resource = data.load(current, cx.world())?;
        let world = cx.world_mut();
        if has_one {
            replace_original::<S>(world, holder_of::<S::For>(world)?, resource);
        } else {
            world.insert_resource(resource);
        }
        Ok(())
    }
}

impl<S: StandIn<For: Resource>> ResettingAdapter for ByStandIn<S> {
    fn reset(cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        let first = first_value::<S>(cx.world())?.or_else(S::default_if_any);
        match first.filter(|_| !is_absent(cx.world(), S::CLASS)) {
            Some(first) => Self::load(first, cx)?,
            None => _ = cx.world_mut().remove_resource::<S::For>(),
        }
        Ok(())
    }
}

impl<S: StandIn<For: Resource>> ResourceAdapter for ByStandIn<S> {
    type Resource = S::For;

    fn data_of(resource: &S::For) -> Result<S, ModelError> {
        S::save(resource)
    }
}

fn has_gone() -> ModelError {
    ModelError::new("the resource is not in the world")
}
