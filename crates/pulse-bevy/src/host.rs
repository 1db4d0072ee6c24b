//! A Bevy world as a host.

use std::{any::TypeId, ops::Deref};

use bevy_ecs::{
    component::Mutable,
    entity::{EntityGeneration, EntityIndex, EntityMapper},
    entity_disabling::DefaultQueryFilters,
    prelude::*,
};
use pulse_core::{Access, AccessMut, BuiltInFactory, Host, Journal};

use crate::{
    AwaitsParent, SaveProgress, Saveable, actor::ActorFactory, changes, lifecycle::Traffic,
};

/// The [`Host`] for a Bevy [`World`], as in `SaveContext<Bevy>`.
///
/// Unlike a query, it sees disabled entities. It needs no `App`:
///
/// ```
/// # use {bevy_ecs::prelude::*, pulse_bevy::prelude::*};
/// let mut world = World::new();
/// world.spawn(Saveable::named("well"));
/// let game = SaveManager::<Bevy>::builder().build()?.save_game(&mut world)?;
/// # Ok::<(), SaveError>(())
/// ```
#[derive(Debug)]
pub enum Bevy {}

impl Host for Bevy {
    type World = World;
    type Object = Entity;

    const OBJECT_IS_OWN_TYPE: bool = true;
    const HOW_TO_DECLARE_HANDLES: &'static str = "mark the field with `#[entities]`, or map it in \
        `map_entities`; on a builder of your own, also call `references` with `visit_entities`";

    const PART_CALL: &'static str = "save_component";
    const RESOURCE_CALL: &'static str = "save_resource";
    const SHOWS_WRITES: bool = true;
    const RECURSES_INTO_CHILDREN: bool = true;
    const JOURNAL_IS_COMPLETE: bool = true;
    const HOW_TO_SHOW_CHANGES: &'static str = "call `set_changed` after a write through \
        `bypass_change_detection`, or through a lock that serde does not show";

    // Shifted by one, so that Pulse's "nothing" is Bevy's own `Entity::PLACEHOLDER`.
    #[inline]
    fn index(object: Entity) -> u32 {
        if object.index() == Entity::PLACEHOLDER.index() { 0 } else { object.index_u32() + 1 }
    }

    #[inline]
    fn placeholder(index: u32) -> Entity {
        // An entity would have to be despawned four billion times to reach this generation.
        let never = EntityGeneration::from_bits(u32::MAX);
        let index = index.checked_sub(1).and_then(EntityIndex::from_raw_u32);
        index.map_or(Entity::PLACEHOLDER, |it| Entity::from_index_and_generation(it, never))
    }

    fn handle_from_bits(bits: u64) -> Option<Entity> {
        Entity::try_from_bits(bits)
    }

    fn handle_to_bits(object: Entity) -> Option<u64> {
        Some(object.to_bits())
    }

    #[inline]
    fn contains(world: &World, object: Entity) -> bool {
        world.entities().contains_spawned(object)
    }

    fn each_saveable(world: &World, mut visit: impl FnMut(Entity, &pulse_core::Saveable)) {
        each_ref(world, |entity, saveable: Ref<Saveable>| visit(entity, &saveable));
    }

    #[inline]
    fn saveable(
        world: &World,
        object: Entity,
    ) -> Option<impl Deref<Target = pulse_core::Saveable>> {
        world.get::<Saveable>(object).map(Deref::deref)
    }

    fn set_saveable(world: &mut World, object: Entity, saveable: pulse_core::Saveable) {
        Self::insert(world, object, Saveable::from(saveable));
    }

    fn despawn(world: &mut World, object: Entity) {
        // An entity that is gone needs nothing.
        let _ = world.try_despawn(object);
    }

    fn arrange(world: &mut World, objects: &[Entity]) {
        #[derive(Component)]
        struct Waiting;

        // An entity that comes to a table goes to its end. So all leave, and come back in order.
        for &entity in objects {
            Self::insert(world, entity, Waiting);
        }
        for &entity in objects {
            <Self as Access<Waiting>>::remove(world, entity);
        }
    }

    fn built_in_factory() -> Option<BuiltInFactory<Self>> {
        Some(ActorFactory.into())
    }

    #[inline]
    fn parent(world: &World, object: Entity) -> Option<Entity> {
        world.get::<ChildOf>(object).map(ChildOf::parent)
    }

    fn children(world: &World, object: Entity) -> Vec<Entity> {
        world.get::<Children>(object).map_or_else(Vec::new, |children| children.to_vec())
    }

    fn set_parent(world: &mut World, child: Entity, parent: Option<Entity>) {
        if world.get::<AwaitsParent>(child).is_some() {
            Self::set_awaits_parent(world, child, false);
        }
        match parent {
            Some(parent) => Self::insert(world, child, ChildOf(parent)),
            None => <Self as Access<ChildOf>>::remove(world, child),
        }
    }

    fn sort_children(world: &mut World, parent: Entity, place: impl Fn(Entity) -> usize) {
        if let Some(mut children) = world.get_mut::<Children>(parent) {
            children.sort_by_cached_key(|child| place(*child));
        }
    }

    fn each_parent(world: &World, mut visit: impl FnMut(Entity, &[Entity])) {
        Self::each(world, |parent, children: &Children| visit(parent, children));
    }

    fn set_awaits_parent(world: &mut World, child: Entity, awaits: bool) {
        if awaits {
            Self::insert(world, child, AwaitsParent::new(world, child));
        } else {
            <Self as Access<AwaitsParent>>::remove(world, child);
        }
    }

    fn awaits_parent(world: &World, child: Entity) -> bool {
        world.get(child) == Some(&AwaitsParent::new(world, child))
    }

    fn journal(world: &World) -> Option<impl Deref<Target = Journal<Entity>>> {
        world.get_resource().map(Traffic::journal)
    }

    fn set_restoring(world: &mut World, is_restoring: bool) {
        if let Some(mut progress) = world.get_resource_mut::<SaveProgress>() {
            progress.bypass_change_detection().set_restoring(is_restoring);
        }
    }

    fn saveable_count(world: &World) -> Option<usize> {
        let Some(saveable) = world.component_id::<Saveable>() else { return Some(0) };
        let archetypes = world.archetypes().iter().filter(|it| it.contains(saveable));
        Some(archetypes.map(|archetype| archetype.len() as usize).sum())
    }

    fn each_component_type(world: &World, object: Entity, visit: impl FnMut(TypeId)) {
        if let Ok(components) = world.inspect_entity(object) {
            components.filter_map(|(_, component)| component.type_id()).for_each(visit);
        }
    }

    fn each_unsaved_resource_type(world: &World, visit: impl FnMut(TypeId)) {
        let types = world.iter_resources().filter_map(|(_, resource, _)| resource.type_id());
        types.filter(|it| !crate::resource::is_saved(world, *it)).for_each(visit);
    }

    fn change_mark(world: &mut World) -> Option<u64> {
        Some(changes::mark(world))
    }

    fn each_with_archetype(world: &World, mut visit: impl FnMut(Entity, Option<u32>)) {
        let Some(saveable) = world.component_id::<Saveable>() else { return };
        for archetype in world.archetypes().iter().filter(|it| it.contains(saveable)) {
            let number = Some(archetype.id().index() as u32);
            archetype.entities().iter().for_each(|entity| visit(entity.id(), number));
        }
    }
}

impl<T: Component> Access<T> for Bevy {
    type Ref<'w> = &'w T;

    #[inline]
    fn get(world: &World, object: Entity) -> Option<&T> {
        world.get(object)
    }

    #[inline]
    fn each(world: &World, mut visit: impl FnMut(Entity, &T)) {
        each_ref(world, |entity, component: Ref<T>| visit(entity, &component));
    }

    fn each_changed(world: &World, since: u64, mut visit: impl FnMut(Entity)) {
        let is_newer = changes::after(world, since);
        let mut query = world.try_query::<(Entity, Ref<T>)>();
        let Some(Ok(tables)) = query.as_mut().map(|query| query.contiguous_iter(world)) else {
            return each_ref(world, |entity, component: Ref<T>| {
                if is_newer(component.last_changed()) {
                    visit(entity);
                }
            });
        };
        const AT_ONCE: usize = 16;
        for (entities, components) in tables {
            let ticks = components.changed_ticks_slice();
            for (entities, ticks) in entities.chunks(AT_ONCE).zip(ticks.chunks(AT_ONCE)) {
                // Few have changed, and a test with no early exit takes many at once.
                if ticks.iter().fold(false, |any, tick| any | is_newer(*tick)) {
                    let changed = entities.iter().zip(ticks).filter(|(_, tick)| is_newer(**tick));
                    changed.for_each(|(entity, _)| visit(*entity));
                }
            }
        }
        each_disabled(world, |entity, component: Ref<T>| {
            if is_newer(component.last_changed()) {
                visit(entity);
            }
        });
    }

    #[inline]
    fn insert(world: &mut World, object: Entity, component: T) {
        if let Ok(mut entity) = world.get_entity_mut(object) {
            entity.insert(component);
        }
    }

    #[inline]
    fn remove(world: &mut World, object: Entity) {
        if let Ok(mut entity) = world.get_entity_mut(object) {
            entity.remove::<T>();
        }
    }

    #[inline]
    fn modify(world: &mut World, object: Entity, change: impl FnOnce(&mut T)) -> bool {
        changes::replace(world, object, change)
    }
}

impl<T: Component<Mutability = Mutable>> AccessMut<T> for Bevy {
    type Mut<'w> = Mut<'w, T>;

    #[inline]
    fn get_mut(world: &mut World, object: Entity) -> Option<Mut<'_, T>> {
        world.get_mut(object)
    }
}

/// Visits every `T`, also those that a disabling component hides from queries.
#[inline]
fn each_ref<T: Component>(world: &World, mut visit: impl FnMut(Entity, Ref<T>)) {
    let Some(query) = world.try_query::<(Entity, Ref<T>)>() else { return };
    query.iter_manual(world).for_each(|(entity, component)| visit(entity, component));
    each_disabled(world, visit);
}

/// Visits only those.
#[inline]
fn each_disabled<T: Component>(world: &World, mut visit: impl FnMut(Entity, Ref<T>)) {
    let Some(id) = world.component_id::<T>() else { return };
    let Some(filters) = world.get_resource::<DefaultQueryFilters>() else { return };
    let hidden = world.archetypes().iter().filter(|archetype| {
        archetype.contains(id)
            && filters.disabling_ids().any(|it| it != id && archetype.contains(it))
    });
    for entity in hidden.flat_map(|archetype| archetype.entities()).map(|it| it.id()) {
        if let Some(component) = world.get_entity(entity).ok().and_then(|it| it.get_ref()) {
            visit(entity, component);
        }
    }
}

/// Visits the entities that a component declares with `#[entities]` or
/// `#[component(map_entities)]`.
///
/// [`SaveAppExt`](crate::SaveAppExt) does this by itself. It is for a builder of your own, as in
/// `builder.part::<Hunts>().references::<Hunts>(visit_entities)`.
#[inline]
pub fn visit_entities<T: Component>(component: &mut T, visit: &mut dyn FnMut(&mut Entity)) {
    T::map_entities(component, &mut Visitor(visit));
}

pub(crate) struct Visitor<'a>(pub(crate) &'a mut dyn FnMut(&mut Entity));

impl EntityMapper for Visitor<'_> {
    fn get_mapped(&mut self, mut source: Entity) -> Entity {
        (self.0)(&mut source);
        source
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
