use hecs::{Entity, World};
use mova_hecs::interact::{self, Stage, conformance};
use mova_hecs::prelude::*;

#[derive(Default)]
pub(crate) struct HecsRig(pub(crate) World);

impl conformance::Rig for HecsRig {
    type Node = Entity;

    fn stage(&mut self) -> impl Stage<Node = Entity> {
        HecsStage::new(&mut self.0)
    }

    fn spawn(&mut self, parent: Option<Entity>, name: &str, pose: interact::Pose) -> Entity {
        let interact::Pose { translation, rotation, scale } = pose;
        let entity = self.0.spawn((Name::new(name), Pose { translation, rotation, scale }));
        set_parent(&mut self.0, entity, parent).unwrap();
        entity
    }

    fn despawn(&mut self, node: Entity) {
        despawn_recursive(&mut self.0, node);
    }

    fn add_box(&mut self, node: Entity, half_extents: [f32; 3]) {
        self.0.insert_one(node, Volume::new(half_extents)).unwrap();
    }

    fn make_carriable(&mut self, node: Entity, id: SaveId, simulating: bool) {
        self.0.insert(node, (Carriable::new(id), Body::new(simulating))).unwrap();
    }

    fn make_rider(&mut self, node: Entity, id: SaveId) {
        self.0.insert_one(node, Rider::new(id)).unwrap();
    }

    fn make_obstacle(&mut self, node: Entity) {
        self.0.insert_one(node, Obstacle).unwrap();
    }

    fn is_simulating(&mut self, node: Entity) -> bool {
        self.0.get::<&Body>(node).unwrap().is_simulating()
    }

    fn attached_to(&mut self, node: Entity) -> Option<Entity> {
        self.0.get::<&CarriedBy>(node).ok().map(|carried| carried.holder())
    }
}

#[test]
fn the_hecs_stage_conforms() {
    conformance::run::<HecsRig>();
}

#[test]
fn a_load_changes_no_later_tick_in_random_levels() {
    conformance::check_law::<HecsRig>(700..850);
    // Here two riders are in the way of one target, and equally near.
    conformance::check_law::<HecsRig>(1163..1164);
}

#[test]
#[ignore = "takes minutes"]
fn a_load_changes_no_later_tick_in_many_random_levels() {
    conformance::check_law::<HecsRig>(1000..6000);
}
