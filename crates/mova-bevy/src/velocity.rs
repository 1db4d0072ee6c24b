//! The velocities of avian's rigid bodies, as a part in Pulse's saves.

use avian3d::prelude::{AngularVelocity, LinearVelocity, PhysicsSystems, RigidBody};
use bevy_app::{App, FixedPostUpdate};
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use pulse_bevy::{prelude::*, pulse_core::Access};
use serde::{Deserialize, Serialize};

use crate::body_pose::{BodyPoses, tell_avian};

pub(crate) fn register(app: &mut App) {
    // Otherwise the bodies that a load reaches first would have moved on by its end.
    app.configure_sets(FixedPostUpdate, PhysicsSystems::StepSimulation.run_if(not(is_loading)))
        .configure_saves(|builder| builder.part_adapter(Velocities).part_adapter(BodyPoses));
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "mova.avian.Velocity", version = 1, crate = pulse_bevy)]
struct Velocity {
    linear: [f32; 3],
    angular: [f32; 3],
}

struct Velocities;

impl PartAdapter for Velocities {
    type Host = Bevy;
    type Data = Velocity;

    // Every body has this part, so it also passes on the pose that the models have set.
    const AFTER_MODELS: bool = true;

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        Bevy::each(world, |entity, _: &RigidBody| visit(entity));
    }

    fn is_holder(&self, world: &World, entity: Entity) -> Option<bool> {
        Some(world.get::<RigidBody>(entity).is_some())
    }

    fn save(&self, cx: &mut SaveContext<Bevy>) -> Result<Option<Velocity>, ModelError> {
        let both = cx.find::<LinearVelocity>().zip(cx.find::<AngularVelocity>());
        Ok(both.map(|(linear, angular)| Velocity {
            linear: linear.to_array(),
            angular: angular.to_array(),
        }))
    }

    fn load(&self, saved: Option<Velocity>, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        // A body requires both components, so one that was saved without them comes to rest.
        let both = saved.map_or([[0.0; 3]; 2], |saved| [saved.linear, saved.angular]);
        let [mut linear, mut angular] = both.map(Vec3::from);
        if !(linear.is_finite() && angular.is_finite()) {
            let message = "a rigid body's saved velocity is not finite, so it starts at rest";
            cx.report_problem(ProblemKind::Mismatch, message);
            (linear, angular) = (Vec3::ZERO, Vec3::ZERO);
        }
        cx.insert(LinearVelocity(linear));
        cx.insert(AngularVelocity(angular));
        let body = cx.object();
        tell_avian(cx.world_mut(), body);
        Ok(())
    }

    fn reads(&self) -> Option<Reads<Bevy>> {
        let body = Reads::nothing().component::<RigidBody>();
        Some(body.component::<LinearVelocity>().component::<AngularVelocity>())
    }
}
