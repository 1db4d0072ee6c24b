use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use mova_bevy::prelude::*;
use mova_interact::{Pose, Stage, conformance};

use crate::game::bounds;

/// The components that give an entity its shape and its body.
pub(crate) trait Physics: Default {
    fn add_box(entity: &mut EntityWorldMut<'_>, half_extents: Vec3);
    fn add_body(entity: &mut EntityWorldMut<'_>, simulating: bool);
    fn is_simulating(entity: EntityRef<'_>) -> bool;
}

#[derive(Default)]
pub(crate) struct Rig<P>(World, PhantomData<P>);

impl<P: Physics> conformance::Rig for Rig<P> {
    type Node = Entity;

    fn stage(&mut self) -> impl Stage<Node = Entity> {
        self.0.mova()
    }

    fn spawn(&mut self, parent: Option<Entity>, name: &str, pose: Pose) -> Entity {
        let mut entity = self.0.spawn(Name::new(name.to_owned()));
        if let Some(parent) = parent {
            entity.insert(ChildOf(parent));
        }
        let entity = entity.id();
        self.0.mova().set_pose(entity, pose);
        entity
    }

    fn despawn(&mut self, node: Entity) {
        self.0.despawn(node);
    }

    fn add_box(&mut self, node: Entity, half_extents: [f32; 3]) {
        P::add_box(&mut self.0.entity_mut(node), half_extents.into());
    }

    fn make_carriable(&mut self, node: Entity, id: SaveId, simulating: bool) {
        P::add_body(self.0.entity_mut(node).insert(Carriable::new(id)), simulating);
    }

    fn make_rider(&mut self, node: Entity, id: SaveId) {
        self.0.entity_mut(node).insert(Rider::new(id));
    }

    fn make_obstacle(&mut self, node: Entity) {
        self.0.entity_mut(node).insert(Obstacle);
    }

    fn is_simulating(&mut self, node: Entity) -> bool {
        P::is_simulating(self.0.entity(node))
    }

    fn attached_to(&mut self, node: Entity) -> Option<Entity> {
        self.0.get::<CarriedBy>(node).map(CarriedBy::holder)
    }
}

#[derive(Default)]
struct OwnPhysics;

impl Physics for OwnPhysics {
    fn add_box(entity: &mut EntityWorldMut<'_>, half_extents: Vec3) {
        entity.insert(bounds(half_extents));
    }

    fn add_body(entity: &mut EntityWorldMut<'_>, simulating: bool) {
        if simulating {
            entity.insert(Simulating);
        }
    }

    fn is_simulating(entity: EntityRef<'_>) -> bool {
        entity.contains::<Simulating>()
    }
}

#[test]
fn the_stage_conforms() {
    conformance::run::<Rig<OwnPhysics>>();
}

#[test]
fn a_load_changes_no_later_tick_in_random_rooms() {
    conformance::check_law::<Rig<OwnPhysics>>(900..940);
}
