//! The list of the components that the game has asked to have saved.

use std::{any::TypeId, collections::HashMap};

use bevy_camera::visibility::Visibility;
use bevy_ecs::{component::ComponentId, prelude::*};
use bevy_transform::components::Transform;

/// Each with the class that it is saved as.
#[derive(Resource, Default)]
pub(crate) struct SavedComponents(HashMap<TypeId, &'static str>);

impl SavedComponents {
    pub(crate) fn add<T: Component>(world: &mut World, class: &'static str) {
        world.get_resource_or_init::<Self>().0.insert(TypeId::of::<T>(), class);
    }

    pub(super) fn has<T: Component>(world: &World) -> bool {
        Self::class_of(world, TypeId::of::<T>()).is_some()
    }

    pub(super) fn class_of(world: &World, component: TypeId) -> Option<&'static str> {
        world.get_resource::<Self>()?.0.get(&component).copied()
    }

    /// Those that tell a thing with state from scenery, which has a name and a pose as well.
    pub(super) fn signs_of_state(world: &World) -> Vec<ComponentId> {
        let of_scenery =
            [TypeId::of::<Name>(), TypeId::of::<Transform>(), TypeId::of::<Visibility>()];
        let saved = world.get_resource::<Self>().into_iter().flat_map(|saved| saved.0.keys());
        let signs = saved.filter(|component| !of_scenery.contains(component));
        signs.filter_map(|component| world.components().get_id(*component)).collect()
    }
}
