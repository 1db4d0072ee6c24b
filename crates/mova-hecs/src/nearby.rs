//! Finding the entities whose volumes are near a target.
//!
//! hecs does not say what has moved, so an index can be trusted only while one stage borrows the world.
//! Building it costs as much as many plain passes, and so a stage makes its first searches with those.

use std::{marker::PhantomData, mem};

use glam::{Quat, Vec3};
use hecs::{Entity, Or, Query, World};
use mova_interact::{
    Contact, Rider,
    space::{Bounds, BoundsIndex, OrientedBox},
};
use pulse_scene::{Children, Parent, Pose, world_pose};

use crate::{Carriable, Obstacle, Volume};

const PASSES_BEFORE_INDEX: usize = 16;

/// An index that has gone unused for this many moves is dropped. A game may keep one stage for hours.
const MAX_MOVES: usize = 1 << 16;

pub(crate) type Cargo = Nearby<&'static Carriable>;
pub(crate) type RidersAndObstacles = Nearby<Or<&'static Rider, &'static Obstacle>>;

/// Searches the entities that have a volume and match `Q`.
pub(crate) struct Nearby<Q> {
    passes: usize,
    index: Option<BoundsIndex<Entity>>,
    /// The entities that the stage has moved since the index was last used.
    moved: Vec<Entity>,
    filter: PhantomData<fn() -> Q>,
}

impl<Q: Query> Nearby<Q> {
    pub(crate) fn new() -> Self {
        Self { passes: 0, index: None, moved: Vec::new(), filter: PhantomData }
    }

    pub(crate) fn note_move(&mut self, entity: Entity) {
        if self.moved.len() >= MAX_MOVES {
            *self = Self::new();
        } else if self.index.is_some() {
            self.moved.push(entity);
        }
    }

    /// Each entity that may be in range of `target`, with the gap between them and its direction.
    pub(crate) fn around(&mut self, world: &World, target: Entity) -> Vec<Contact<Entity>> {
        let Some(own) = placed(world, target) else { return Vec::new() };
        let candidates = if self.passes < PASSES_BEFORE_INDEX {
            self.passes += 1;
            Self::pass_over_all(world, own.bounds())
        } else {
            self.current_index(world).meeting(own.bounds())
        };
        let contacts = candidates.into_iter().filter(|&it| it != target).filter_map(|object| {
            let (gap, normal) = own.gap_to(&placed(world, object)?);
            let rider = world.get::<&Rider>(object).ok().map(|rider| *rider);
            Some(Contact { object, rider, gap, normal })
        });
        contacts.filter(|contact| contact.gap <= range(contact.rider.as_ref())).collect()
    }

    /// Compares spheres, which takes a few multiplications for each entity.
    fn pass_over_all(world: &World, zone: Bounds) -> Vec<Entity> {
        let min = Vec3::from(zone.min);
        let max = Vec3::from(zone.max);
        let mut found = Vec::new();
        let mut last_parent = (Entity::DANGLING, Pose::IDENTITY);
        let mut all = world
            .query::<(Entity, &Volume, Option<&Pose>, Option<&Parent>, Option<&Rider>)>()
            .with::<Q>();
        for (entity, volume, pose, parent, rider) in &mut all {
            let pose = pose.unwrap_or(&Pose::IDENTITY);
            let mut origin = Vec3::from(pose.translation);
            let mut scale = Vec3::from(pose.scale);
            if let Some(parent) = parent.map(Parent::entity) {
                if last_parent.0 != parent {
                    last_parent = (parent, world_pose(world, parent).unwrap_or_default());
                }
                let above = &last_parent.1;
                let offset = Quat::from_array(above.rotation) * (Vec3::from(above.scale) * origin);
                origin = Vec3::from(above.translation) + offset;
                scale *= Vec3::from(above.scale);
            }
            // Twice the range leaves room for rounding, which here differs from that of the exact test.
            let reach = volume.radius() * scale.abs().max_element() + 2.0 * range(rider);
            if origin.distance_squared(origin.max(min).min(max)) <= reach * reach {
                found.push(entity);
            }
        }
        found
    }

    fn current_index(&mut self, world: &World) -> &BoundsIndex<Entity> {
        let index = self.index.get_or_insert_with(|| {
            let mut all = world.query::<Entity>().with::<Q>();
            BoundsIndex::new(all.iter().filter_map(|it| Some((it, bounds(world, it)?))))
        });
        // Whatever is under an entity has moved with it.
        let mut moved = mem::take(&mut self.moved);
        while let Some(entity) = moved.pop() {
            if world.satisfies::<Q>(entity) {
                index.set(entity, bounds(world, entity));
            }
            if let Ok(children) = world.get::<&Children>(entity) {
                moved.extend(children.iter());
            }
        }
        index
    }
}

fn range(rider: Option<&Rider>) -> f32 {
    rider.map_or(Contact::<Entity>::RANGE, Rider::range)
}

fn placed(world: &World, entity: Entity) -> Option<OrientedBox> {
    Some(world.get::<&Volume>(entity).ok()?.at(&world_pose(world, entity)?))
}

fn bounds(world: &World, entity: Entity) -> Option<Bounds> {
    let rider = world.get::<&Rider>(entity).ok();
    Some(placed(world, entity)?.bounds().grown(2.0 * range(rider.as_deref())))
}
