//! The poses of avian's rigid bodies in Pulse's saves.
//!
//! A body has two: its `Transform`, which Pulse saves, and avian's own. A load has to set both, since
//! avian does not always follow a `Transform`, as before its first step. And with interpolation it
//! is avian's that is true, while the `Transform` is up to a step behind.

use avian3d::prelude::{
    LinearVelocity, Position, RigidBody, Rotation, RotationExtrapolation, RotationInterpolation,
    TranslationExtrapolation, TranslationInterpolation,
};
use bevy_ecs::prelude::*;
use bevy_math::Quat;
use bevy_time::{Fixed, Time};
use bevy_transform::prelude::*;
use pulse_bevy::{prelude::*, pulse_core::Access};
use serde::{Deserialize, Serialize};

/// Avian's pose relative to the parent, for a body whose `Transform` is eased.
#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "mova.avian.Pose", crate = pulse_bevy)]
pub(crate) struct BodyPose {
    translation: [f32; 3],
    rotation: [f32; 4],
}

pub(crate) struct BodyPoses;

impl PartAdapter for BodyPoses {
    type Host = Bevy;
    type Data = BodyPose;

    const AFTER_MODELS: bool = true;

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        Bevy::each(world, |entity, _: &RigidBody| {
            if is_eased_body(world, entity) {
                visit(entity);
            }
        });
    }

    fn is_holder(&self, world: &World, entity: Entity) -> Option<bool> {
        Some(is_eased_body(world, entity))
    }

    fn save(&self, cx: &mut SaveContext<Bevy>) -> Result<Option<BodyPose>, ModelError> {
        let simulated = simulated_pose(cx.world(), cx.object());
        Ok(simulated.map(|it| BodyPose {
            translation: it.translation.into(),
            rotation: it.rotation.into(),
        }))
    }

    fn load(&self, saved: Option<BodyPose>, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        let body = cx.object();
        let world = cx.world_mut();
        if let Some(BodyPose { translation, rotation }) = saved
            && let Some(mut transform) = world.get_mut::<Transform>(body)
        {
            let rotation = Quat::from_array(rotation);
            let simulated = Transform { translation: translation.into(), rotation, ..*transform };
            if simulated.is_finite() && rotation.is_normalized() {
                transform.set_if_neq(simulated);
            }
        }
        tell_avian(world, body);
        Ok(())
    }

    fn reads(&self) -> Option<Reads<Bevy>> {
        let body = Reads::nothing().component::<RigidBody>().component::<Transform>();
        Some(body.component::<Position>().component::<Rotation>())
    }
}

/// Gives avian the pose that a body's `Transform` says.
pub(crate) fn tell_avian(world: &mut World, body: Entity) {
    let pose = pose_in_world(world, body);
    if !pose.is_finite() {
        return;
    }
    if let Some(mut position) = world.get_mut::<Position>(body) {
        position.set_if_neq(Position(pose.translation));
    }
    if let Some(mut rotation) = world.get_mut::<Rotation>(body) {
        rotation.set_if_neq(Rotation(pose.rotation));
    }
}

fn is_eased_body(world: &World, entity: Entity) -> bool {
    let Ok(entity) = world.get_entity(entity) else { return false };
    let is_eased = entity.contains::<TranslationInterpolation>()
        || entity.contains::<RotationInterpolation>()
        || entity.contains::<TranslationExtrapolation>()
        || entity.contains::<RotationExtrapolation>();
    is_eased && entity.contains::<RigidBody>()
}

/// It is `None` if the game has just set the `Transform`, which is then the truth.
fn simulated_pose(world: &World, body: Entity) -> Option<Transform> {
    let entity = world.get_entity(body).ok()?;
    let position = entity.get::<Position>()?.0;
    let step = world.get_resource::<Time<Fixed>>()?.timestep().as_secs_f32();
    // Easing keeps within a step's way. The margin is for a body that has slowed down in that step.
    let farthest = 2.0 * step * entity.get::<LinearVelocity>()?.length() + 1e-4;
    if pose_in_world(world, body).translation.distance(position) > farthest {
        return None;
    }
    let simulated =
        Transform::from_translation(position).with_rotation(entity.get::<Rotation>()?.0);
    Some(match entity.get::<ChildOf>() {
        Some(child_of) => {
            let parent = GlobalTransform::from(pose_in_world(world, child_of.parent()));
            GlobalTransform::from(simulated).reparented_to(&parent)
        }
        None => simulated,
    })
}

/// A `GlobalTransform` is that of the last frame, so this goes by the `Transform`s.
fn pose_in_world(world: &World, entity: Entity) -> Transform {
    let lineage =
        std::iter::successors(Some(entity), |it| Some(world.get::<ChildOf>(*it)?.parent()));
    // Bevy does not rule out a cycle of parents.
    let lineage = lineage.take(world.entities().len() as usize);
    let transforms = lineage.map_while(|link| world.get::<Transform>(link).copied());
    transforms.reduce(|inner, outer| outer * inner).unwrap_or_default()
}
