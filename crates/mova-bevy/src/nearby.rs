//! Finding the objects near a target, without a look at all the others.
//!
//! Avian's index knows the world as of its last step, which a load, a teleport or Mova itself may have
//! overtaken. So it answers only for the bodies that have not moved since. The other objects go into an
//! index that a stage builds when it is first asked.

use std::{marker::PhantomData, mem};

use bevy_ecs::{change_detection::Tick, entity::EntityHashSet, prelude::*};
use bevy_transform::components::Transform;
use mova_interact::{
    Contact,
    space::{Bounds, BoundsIndex},
};

use crate::{
    Rider,
    shape::{Sensors, Shape, lineage},
};

/// An index that has gone unused for this many moves is dropped. A game may keep one stage for hours.
const MAX_MOVES: usize = 1 << 16;

/// Searches the entities that have the component `M`.
pub(crate) struct Nearby<M> {
    sensors: Sensors,
    index: Option<Index>,
    /// The entities that have moved since the index was last used.
    moved: Vec<Entity>,
    marker: PhantomData<fn() -> M>,
}

struct Index {
    bounds: BoundsIndex<Entity>,
    /// Whether it leaves out the bodies that avian's index has right.
    relies_on_avian: bool,
    /// The entities that objects are under.
    ancestors: EntityHashSet,
}

impl<M: Component> Nearby<M> {
    pub(crate) fn new(sensors: Sensors) -> Self {
        Self { sensors, index: None, moved: Vec::new(), marker: PhantomData }
    }

    pub(crate) fn has_index(&self) -> bool {
        self.index.is_some()
    }

    pub(crate) fn note_move(&mut self, entity: Entity) {
        if self.moved.len() >= MAX_MOVES {
            *self = Self::new(self.sensors);
        } else if self.has_index() {
            self.moved.push(entity);
        }
    }

    /// Notes the objects that others have added, moved or given a parent after the tick `since`.
    pub(crate) fn note_changes(&mut self, world: &mut World, since: Tick) {
        let Some(index) = &self.index else { return };
        let now = world.change_tick();
        let mut objects = world.query::<(Entity, Ref<M>, Ref<Transform>, Option<Ref<ChildOf>>)>();
        for (object, marker, transform, parent) in objects.iter(world) {
            let is_new = |tick: Tick| tick.is_newer_than(since, now);
            if is_new(marker.last_changed())
                || is_new(transform.last_changed())
                || parent.is_some_and(|parent| is_new(parent.last_changed()))
            {
                self.moved.push(object);
            }
        }
        self.moved.extend(index.ancestors.iter().filter(|&&it| has_moved(world, it, since, now)));
    }

    /// The gaps of at most `range` between `target` and the objects. A rider has a range of its own.
    pub(crate) fn around(
        &mut self,
        world: &mut World,
        target: Entity,
        range: f32,
    ) -> Vec<Contact<Entity>> {
        let own = Shape::of(world, target, self.sensors);
        let Some(zone) = own.bounds().map(|bounds| bounds.grown(range)) else { return Vec::new() };
        let mut candidates = self.candidates(world, &own, zone);
        candidates.sort_unstable();
        candidates.dedup();

        let mut contacts = Vec::new();
        for object in candidates {
            if object == target || world.get::<M>(object).is_none() {
                continue;
            }
            let rider = world.get::<Rider>(object).map(|rider| **rider);
            let range = rider.map_or(range, |rider| rider.range().max(range));
            for (gap, normal) in own.gaps_to(&Shape::of(world, object, self.sensors), range) {
                contacts.push(Contact { object, rider, gap, normal });
            }
        }
        contacts
    }

    #[cfg_attr(not(feature = "avian"), expect(unused_variables))]
    fn candidates(&mut self, world: &mut World, target: &Shape, zone: Bounds) -> Vec<Entity> {
        // A target with no collider is compared with meshes, of which avian knows nothing.
        #[cfg(feature = "avian")]
        if target.colliders.is_some() {
            let index = self.current_index(world, true);
            let mut found = index.bounds.meeting(zone);
            if index.relies_on_avian {
                for collider in crate::avian::colliders_meeting(world, zone) {
                    found.extend(
                        lineage(world, collider).filter(|&it| world.get::<M>(it).is_some()),
                    );
                }
            }
            return found;
        }
        self.current_index(world, false).bounds.meeting(zone)
    }

    fn current_index(&mut self, world: &mut World, may_rely_on_avian: bool) -> &Index {
        self.index.take_if(|index| index.relies_on_avian && !may_rely_on_avian);
        let sensors = self.sensors;
        let index =
            self.index.get_or_insert_with(|| Index::new::<M>(world, sensors, may_rely_on_avian));

        let mut affected = EntityHashSet::new();
        let mut unvisited = mem::take(&mut self.moved);
        // An entity is part of the shape of the objects above it, and takes those below it along.
        let above = Vec::from_iter(unvisited.iter().flat_map(|&it| lineage(world, it).skip(1)));
        while let Some(entity) = unvisited.pop() {
            if affected.insert(entity) {
                unvisited.extend(world.get::<Children>(entity).into_iter().flatten());
            }
        }
        affected.extend(above);
        for object in affected.into_iter().filter(|&it| world.get::<M>(it).is_some()) {
            index.bounds.set(object, bounds(world, object, sensors));
            index.ancestors.extend(lineage(world, object).skip(1));
        }
        index
    }
}

impl Index {
    fn new<M: Component>(world: &mut World, sensors: Sensors, may_rely_on_avian: bool) -> Self {
        let last_step = last_physics_step(world).filter(|_| may_rely_on_avian);
        let now = world.change_tick();
        let mut ancestors = EntityHashSet::new();
        // The parent of the object before, and whether that has moved since avian's step.
        let mut last_parent = None;
        let mut objects = Vec::new();
        let mut all = world.query_filtered::<(EntityRef<'_>, Option<&ChildOf>), With<M>>();
        for (object, parent) in all.iter(world) {
            let parent = parent.map(ChildOf::parent);
            if let Some(parent) = parent
                && last_parent.is_none_or(|(last, _)| last != parent)
            {
                ancestors.extend(lineage(world, parent));
                let is_stale =
                    |step| lineage(world, parent).any(|it| has_moved(world, it, step, now));
                last_parent = Some((parent, last_step.is_none_or(is_stale)));
            }
            let has_parent_moved = parent.is_some() && last_parent.is_some_and(|(_, moved)| moved);
            let is_known_to_avian = last_step.is_some_and(|step| {
                !has_parent_moved && !has_moved(world, object.id(), step, now) && is_indexed(object)
            });
            if !is_known_to_avian {
                objects.extend(bounds(world, object.id(), sensors).map(|it| (object.id(), it)));
            }
        }
        Self { bounds: BoundsIndex::new(objects), relies_on_avian: last_step.is_some(), ancestors }
    }
}

fn has_moved(world: &World, entity: Entity, since: Tick, now: Tick) -> bool {
    world.get_entity(entity).is_ok_and(|entity| {
        let ticks = [entity.get_change_ticks::<Transform>(), entity.get_change_ticks::<ChildOf>()];
        ticks.into_iter().flatten().any(|ticks| ticks.is_changed(since, now))
    })
}

fn bounds(world: &World, object: Entity, sensors: Sensors) -> Option<Bounds> {
    let range = world.get::<Rider>(object).map_or(0.0, |rider| rider.range());
    Some(Shape::of(world, object, sensors).bounds()?.grown(range))
}

#[cfg(feature = "avian")]
use crate::avian::{is_indexed, last_physics_step};

#[cfg(not(feature = "avian"))]
fn last_physics_step(_: &World) -> Option<Tick> {
    None
}

#[cfg(not(feature = "avian"))]
fn is_indexed(_: EntityRef<'_>) -> bool {
    false
}
