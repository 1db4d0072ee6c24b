//! A hecs world as a host.

use std::any::TypeId;
use std::ops::Deref;

use hecs::{Component, Entity, World};
use pulse_core::{Access, AccessMut, BuiltInFactory, Host, Journal, Saveable};
use pulse_scene::{AwaitsParent, Children, Parent};

use crate::actor::ActorFactory;
use crate::{changes, journal, order};

/// The most entities in one batch of a query. No batch spans two archetypes.
const BATCH: u32 = 1 << 20;

/// The [`Host`] for a [`hecs::World`], as in `SaveManager<Hecs>`.
#[derive(Debug)]
pub enum Hecs {}

impl Host for Hecs {
    type World = World;
    type Object = Entity;

    const OBJECT_IS_OWN_TYPE: bool = true;
    const HOW_TO_SHOW_CHANGES: &'static str = "call `pulse_hecs::note` after such a write";

    #[inline]
    fn index(object: Entity) -> u32 {
        object.id()
    }

    #[inline]
    fn placeholder(index: u32) -> Entity {
        // An entity would have to be despawned four billion times to reach this generation.
        Entity::from_bits(u64::from(u32::MAX) << 32 | u64::from(index)).unwrap_or(Entity::DANGLING)
    }

    #[inline]
    fn is_nothing(object: Entity) -> bool {
        object == Self::placeholder(0) || object == Entity::DANGLING
    }

    fn handle_from_bits(bits: u64) -> Option<Entity> {
        Entity::from_bits(bits)
    }

    fn handle_to_bits(object: Entity) -> Option<u64> {
        Some(object.to_bits().get())
    }

    #[inline]
    fn contains(world: &World, object: Entity) -> bool {
        world.contains(object)
    }

    fn each_saveable(world: &World, mut visit: impl FnMut(Entity, &Saveable)) {
        // This runs in every tick, and the loop over a batch is tighter than that over a query.
        for batch in world.query::<(Entity, &Saveable)>().iter_batched(BATCH) {
            for (entity, saveable) in batch {
                visit(entity, saveable);
            }
        }
    }

    #[inline]
    fn saveable(world: &World, object: Entity) -> Option<impl Deref<Target = Saveable>> {
        world.get::<&Saveable>(object).ok()
    }

    #[inline]
    fn each_saveable_of(
        world: &World,
        objects: &[Entity],
        mut visit: impl FnMut(Option<&Saveable>),
    ) {
        if is_worth_a_view(world, objects) {
            let view = world.view::<&Saveable>();
            objects.iter().for_each(|entity| visit(view.get(*entity)));
        } else {
            objects.iter().for_each(|entity| visit(Self::saveable(world, *entity).as_deref()));
        }
    }

    fn set_saveable(world: &mut World, object: Entity, saveable: Saveable) {
        Self::insert(world, object, saveable);
    }

    fn despawn(world: &mut World, object: Entity) {
        pulse_scene::despawn_recursive(world, object);
    }

    fn each_with_archetype(world: &World, mut visit: impl FnMut(Entity, Option<u32>)) {
        // A query gives the entities of one archetype after another, and archetypes are never removed.
        let mut query = world.query::<Entity>().with::<&Saveable>();
        let mut batches = query.iter_batched(BATCH);
        for (archetype, number) in
            world.archetypes().zip(0..).filter(|(it, _)| it.has::<Saveable>())
        {
            for batch in batches.by_ref().take(archetype.len().div_ceil(BATCH) as usize) {
                batch.for_each(|entity| visit(entity, Some(number)));
            }
        }
    }

    fn arrange(world: &mut World, objects: &[Entity]) {
        order::arrange(world, objects);
        changes::start_over(world);
    }

    fn change_mark(world: &mut World) -> Option<u64> {
        changes::mark(world)
    }

    fn built_in_factory() -> Option<BuiltInFactory<Self>> {
        Some(ActorFactory.into())
    }

    fn journal(world: &World) -> Option<impl Deref<Target = Journal<Entity>>> {
        journal::of(world)
    }

    fn note(world: &mut World, object: Entity) {
        journal::note(world, object);
    }

    fn saveable_count(world: &World) -> Option<usize> {
        let archetypes = world.archetypes().filter(|archetype| archetype.has::<Saveable>());
        Some(archetypes.map(|archetype| archetype.len() as usize).sum())
    }

    fn each_component_type(world: &World, object: Entity, visit: impl FnMut(TypeId)) {
        if let Ok(entity) = world.entity(object) {
            entity.component_types().for_each(visit);
        }
    }

    #[inline]
    fn parent(world: &World, object: Entity) -> Option<Entity> {
        world.get::<&Parent>(object).ok().map(|parent| parent.entity())
    }

    fn children(world: &World, object: Entity) -> Vec<Entity> {
        let Ok(children) = world.get::<&Children>(object) else { return Vec::new() };
        children.iter().copied().filter(|child| world.contains(*child)).collect()
    }

    fn set_parent(world: &mut World, child: Entity, parent: Option<Entity>) {
        // It refuses only a dead entity or a cycle, and Pulse has ruled out both.
        let _ = pulse_scene::set_parent(world, child, parent);
    }

    fn sort_children(world: &mut World, parent: Entity, place: impl Fn(Entity) -> usize) {
        pulse_scene::sort_children_by_key(world, parent, |_, child| place(child));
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
        AwaitsParent::holds_for(world, child)
    }
}

impl<T: Component> Access<T> for Hecs {
    type Ref<'w> = hecs::Ref<'w, T>;

    #[inline]
    fn get(world: &World, object: Entity) -> Option<hecs::Ref<'_, T>> {
        world.entity(object).ok()?.get::<&T>()
    }

    #[inline]
    fn has(world: &World, object: Entity) -> bool {
        world.entity(object).is_ok_and(|entity| entity.has::<T>())
    }

    #[inline]
    fn each(world: &World, mut visit: impl FnMut(Entity, &T)) {
        world
            .query::<(Entity, &T)>()
            .iter()
            .for_each(|(entity, component)| visit(entity, component));
    }

    fn each_changed(world: &World, since: u64, mut visit: impl FnMut(Entity)) {
        if !changes::each_since(world, since, &mut visit) {
            // The numbers of archetypes are another world's too, so none shows a lost component.
            Self::each_saveable(world, |entity, _| visit(entity));
        }
    }

    #[inline]
    fn insert(world: &mut World, object: Entity, component: T) {
        // An entity that is gone needs nothing.
        let _ = world.insert_one(object, component);
        changes::note(world, object);
    }

    #[inline]
    fn remove(world: &mut World, object: Entity) {
        if <Self as Access<T>>::has(world, object) {
            let _ = world.remove_one::<T>(object);
        }
    }

    #[inline]
    fn modify(world: &mut World, object: Entity, change: impl FnOnce(&mut T)) -> bool {
        Self::get_mut(world, object).map(change).is_some()
    }

    #[inline]
    fn modify_each(world: &mut World, objects: &[Entity], mut change: impl FnMut(usize, &mut T)) {
        if is_worth_a_view(world, objects) {
            let mut view = world.view_mut::<&mut T>();
            for (place, entity) in objects.iter().enumerate() {
                if let Some(component) = view.get_mut(*entity) {
                    change(place, component);
                }
            }
        } else {
            for (place, entity) in objects.iter().enumerate() {
                Self::modify(world, *entity, |component| change(place, component));
            }
        }
    }
}

impl<T: Component> AccessMut<T> for Hecs {
    type Mut<'w> = &'w mut T;

    #[inline]
    fn get_mut(world: &mut World, object: Entity) -> Option<&mut T> {
        changes::note(world, object);
        world.query_one_mut::<&mut T>(object).ok()
    }
}

/// A view makes each lookup several times as fast, and takes a pass over all archetypes to set up.
pub(crate) fn is_worth_a_view(world: &World, objects: &[Entity]) -> bool {
    objects.len() * 4 >= world.archetypes().len()
}
