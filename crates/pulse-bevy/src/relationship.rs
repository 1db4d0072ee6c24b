//! Relationships, which Bevy removes as soon as their target is not in the world.

use std::{collections::BTreeMap, marker::PhantomData};

use bevy_app::App;
use bevy_ecs::{
    entity::EntityIndexSet,
    lifecycle::HookContext,
    prelude::*,
    relationship::{Relationship, RelationshipSourceCollection},
    world::DeferredWorld,
};
use pulse_core::{
    Access, Host, VisitHandles,
    format::{are_saved_alike, copy_of},
    prelude::*,
};
use serde::{Deserialize, Serialize};

use crate::{Bevy, SaveAppExt, Saveable, changes, lifecycle::is_unloading, visit_entities};

pub(crate) fn register<R: Relationship + SaveData>(app: &mut App) {
    if !app.world().contains_resource::<Registered>() {
        app.init_resource::<Registered>().configure_saves(|it| it.part_adapter(OrderPart));
    }
    let targets = &mut app.world_mut().resource_mut::<Registered>().into_inner().0;
    if targets.insert(R::CLASS, Targets::of::<R::RelationshipTarget>()).is_none() {
        app.add_observer(wait_for_target::<R>).add_observer(stop_waiting::<R>);
        app.configure_saves(|builder| {
            builder
                .part_adapter(SourcePart::<R>(PhantomData))
                .references_by_copy::<Waiting<R>>(
                    |waiting| copy_of(&waiting.0).map(Waiting),
                    |waiting, visit| visit_relationship(&mut waiting.0, visit),
                )
                .references_by_copy::<R>(copy_of, visit_relationship)
        });
    }
}

fn visit_relationship<R: Relationship>(relationship: &mut R, visit: &mut dyn FnMut(&mut Entity)) {
    let mut target = relationship.get();
    visit_entities(relationship, visit);
    // A `Component` that is implemented by hand may not map its target.
    if relationship.get() == target {
        visit(&mut target);
        relationship.set_risky(target);
    }
}

/// A relationship whose target is away. The manager points it at the target when that appears.
#[derive(Component)]
#[component(immutable, on_insert = relate_if_present::<R>)]
struct Waiting<R: Relationship>(R);

fn relate_if_present<R: Relationship>(mut world: DeferredWorld, context: HookContext) {
    let target = world.get::<Waiting<R>>(context.entity).map(|waiting| waiting.0.get());
    if target.is_some_and(|target| Bevy::contains(&world, target)) {
        world.commands().entity(context.entity).queue_silenced(|mut source: EntityWorldMut| {
            if let Some(Waiting::<R>(relationship)) = source.take() {
                source.insert(relationship);
            }
        });
    }
}

/// A target that the game has chosen since is not to be replaced by the old one.
fn stop_waiting<R: Relationship>(inserted: On<Insert<R>>, mut world: DeferredWorld) {
    if world.get::<Waiting<R>>(inserted.entity).is_some() {
        world.commands().entity(inserted.entity).try_remove::<Waiting<R>>();
    }
}

fn wait_for_target<R: Relationship>(
    despawned: On<Despawn<R::RelationshipTarget>>,
    mut world: DeferredWorld,
) {
    let target = despawned.entity;
    let unloading = is_unloading(&world);
    let may_return =
        world.get::<Saveable>(target).is_some_and(|it| !it.is_spawned() || it.scope().is_some());
    // In play, linked sources go with their target. A load must not take along what its save holds.
    let is_linked = R::RelationshipTarget::LINKED_SPAWN;
    if !unloading && (is_linked || !may_return) {
        return;
    }
    let sources = world.get::<R::RelationshipTarget>(target).into_iter().flat_map(|it| it.iter());
    let (saved, others): (Vec<_>, Vec<_>) =
        sources.partition(|source| world.get::<Saveable>(*source).is_some());
    refill::<R::RelationshipTarget>(&mut world, target, others);
    for source in saved {
        world.commands().entity(source).queue_silenced(|mut source: EntityWorldMut| {
            if let Some(relationship) = source.take::<R>() {
                source.insert(Waiting(relationship));
            }
        });
    }
}

/// Sets a target's sources and runs no hook.
fn refill<T: RelationshipTarget>(world: &mut DeferredWorld, target: Entity, sources: Vec<Entity>) {
    if let Some(mut component) = world.get_mut::<T>(target) {
        let collection = component.collection_mut_risky();
        collection.clear();
        collection.extend_from_iter(sources);
    }
}

struct SourcePart<R>(PhantomData<fn() -> R>);

impl<R: Relationship + SaveData> PartAdapter for SourcePart<R> {
    type Host = Bevy;
    type Data = R;

    const HANDLES: Option<VisitHandles<Bevy, R>> = Some(visit_relationship);

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        Bevy::each(world, |source, _: &R| visit(source));
        Bevy::each(world, |source, _: &Waiting<R>| {
            if world.get::<R>(source).is_none() {
                visit(source);
            }
        });
    }

    fn is_holder(&self, world: &World, entity: Entity) -> Option<bool> {
        Some(world.get::<R>(entity).is_some() || world.get::<Waiting<R>>(entity).is_some())
    }

    fn save(&self, cx: &mut SaveContext<Bevy>) -> Result<Option<R>, ModelError> {
        // A target that was destroyed has ended the relationship, which is no fault.
        let waiting = cx.find::<Waiting<R>>().filter(|it| cx.find_id(it.0.get()).is_some());
        Ok(cx.find::<R>().or(waiting.map(|it| &it.0)).map(copy_of).transpose()?)
    }

    fn load(&self, data: Option<R>, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        match data {
            Some(mut data) if Bevy::contains(cx.world(), data.get()) => match cx.find::<R>() {
                Some(current) if are_saved_alike(current, &data) => {}
                Some(_) => {
                    let source = cx.object();
                    changes::replace(cx.world_mut(), source, |current: &mut R| {
                        data.keep_unsaved(current);
                        *current = data;
                    });
                }
                None => cx.insert(data),
            },
            // Its target was not saved, so only the level or a spawner can say what it is.
            Some(data) if data.get() == Entity::PLACEHOLDER && has_unsaved_target::<R>(cx) => {}
            data => {
                cx.remove::<R>();
                match data.filter(|data| data.get() != Entity::PLACEHOLDER) {
                    Some(away) => cx.insert(Waiting(away)),
                    None => cx.remove::<Waiting<R>>(),
                }
            }
        }
        Ok(())
    }

    fn reads(&self) -> Option<Reads<Bevy>> {
        Some(Reads::nothing().component::<R>().component::<Waiting<R>>())
    }
}

fn has_unsaved_target<R: Relationship>(cx: &LoadContext<Bevy>) -> bool {
    cx.find::<R>().is_some_and(|it| cx.world().get::<Saveable>(it.get()).is_none())
}

/// The target side of each saved relationship, by the class of its source side.
#[derive(Resource, Default)]
struct Registered(BTreeMap<&'static str, Targets>);

type Visit<'a> = &'a mut dyn FnMut(Entity);

#[derive(Clone, Copy)]
struct Targets {
    each: fn(&World, Visit),
    is_one: fn(&World, Entity) -> bool,
    each_changed: fn(&World, u64, Visit),
    sources: fn(&World, Entity) -> Vec<Entity>,
    refill: fn(&mut DeferredWorld, Entity, Vec<Entity>),
}

impl Targets {
    fn of<T: RelationshipTarget>() -> Self {
        Self {
            each: |world, visit| Bevy::each(world, |target, _: &T| visit(target)),
            is_one: |world, entity| world.get::<T>(entity).is_some(),
            each_changed: |world, since, visit| {
                <Bevy as Access<T>>::each_changed(world, since, visit);
            },
            sources: |world, it| world.get::<T>(it).into_iter().flat_map(T::iter).collect(),
            refill: refill::<T>,
        }
    }

    fn all(world: &World) -> impl Iterator<Item = (&'static str, Self)> {
        let all = world.get_resource::<Registered>().into_iter().flat_map(|it| &it.0);
        all.map(|(class, targets)| (*class, *targets))
    }
}

/// The sources of an entity in their order, for each relationship in which it has several.
#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "pulse.bevy.Sources")]
struct Sources(BTreeMap<String, Vec<SaveId>>);

struct OrderPart;

impl PartAdapter for OrderPart {
    type Host = Bevy;
    type Data = Sources;

    const AFTER_MODELS: bool = true;

    fn each_holder(&self, world: &World, visit: Visit) {
        let mut holders = EntityIndexSet::new();
        for (_, targets) in Targets::all(world) {
            (targets.each)(world, &mut |target| {
                holders.insert(target);
            });
        }
        holders.into_iter().for_each(visit);
    }

    fn is_holder(&self, world: &World, entity: Entity) -> Option<bool> {
        Some(Targets::all(world).any(|(_, targets)| (targets.is_one)(world, entity)))
    }

    fn save(&self, cx: &mut SaveContext<Bevy>) -> Result<Option<Sources>, ModelError> {
        let mut all = BTreeMap::new();
        for (class, targets) in Targets::all(cx.world()) {
            let sources = (targets.sources)(cx.world(), cx.object());
            let ids = Vec::from_iter(sources.into_iter().filter_map(|it| cx.find_id(it)));
            all.extend((ids.len() > 1).then(|| (class.to_owned(), ids)));
        }
        Ok((!all.is_empty()).then_some(Sources(all)))
    }

    fn load(&self, data: Option<Sources>, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        let Some(Sources(all)) = data else { return Ok(()) };
        let target = cx.object();
        let world = cx.world_mut();
        for (class, targets) in Vec::from_iter(Targets::all(world)) {
            let Some(ids) = all.get(class) else { continue };
            let places = BTreeMap::from_iter(ids.iter().zip(0..));
            let mut sources = (targets.sources)(world, target);
            sources.sort_by_cached_key(|source| {
                let id = world.get::<Saveable>(*source).map(|it| it.id());
                id.and_then(|id| places.get(&id).copied()).unwrap_or(usize::MAX)
            });
            if sources != (targets.sources)(world, target) {
                (targets.refill)(&mut world.into(), target, sources);
            }
        }
        Ok(())
    }

    fn reads(&self) -> Option<Reads<Bevy>> {
        Some(Reads::nothing().watching(|world, since, visit| {
            for (_, targets) in Targets::all(world) {
                (targets.each_changed)(world, since, visit);
            }
        }))
    }
}
