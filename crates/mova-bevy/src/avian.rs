//! Colliders and rigid bodies of `avian3d`.

use avian3d::{
    collider_tree::ColliderTrees,
    collision::collider::contact_query,
    prelude::{
        AngularVelocity, Collider, ColliderAabb, ColliderDisabled, LinearVelocity,
        PhysicsLengthUnit, RigidBody, RigidBodyColliders, RigidBodyDisabled, Sensor,
        SimpleCollider,
    },
    schedule::LastPhysicsTick,
};
use bevy_ecs::{change_detection::Tick, prelude::*};
use bevy_math::{Affine3A, Quat, Vec3};
use bevy_transform::components::Transform;
use bevy_transform_interpolation::{RotationEasingState, TranslationEasingState};
use mova_interact::space::Bounds;

use crate::{Rider, shape::Sensors};

/// How finely a round collider is cut up under an uneven scale. Avian uses the same number.
const SUBDIVISIONS: u32 = 10;

/// Marks a dynamic body that is kinematic for the length of a carry. A disabled body would be
/// simpler, but a player could not stand on it.
#[derive(Component)]
struct Parked;

pub(crate) fn is_body(object: EntityRef<'_>) -> bool {
    object.contains::<RigidBody>()
}

pub(crate) fn is_simulating(body: EntityRef<'_>) -> bool {
    body.get::<RigidBody>().is_some_and(RigidBody::is_dynamic)
        && !body.contains::<RigidBodyDisabled>()
}

pub(crate) fn park(mut body: EntityWorldMut<'_>) {
    if body.get::<RigidBody>().is_some_and(RigidBody::is_dynamic) {
        body.insert((Parked, RigidBody::Kinematic, LinearVelocity::ZERO, AngularVelocity::ZERO));
    }
}

pub(crate) fn resume(mut body: EntityWorldMut<'_>, simulating: bool) {
    let was_dynamic = body.take::<Parked>().is_some();
    if was_dynamic || simulating {
        body.insert(RigidBody::Dynamic);
    }
    if simulating {
        body.remove::<RigidBodyDisabled>();
    } else if was_dynamic {
        body.insert_if_new(RigidBodyDisabled);
    }
}

/// Moves a body that is between two steps of its interpolation, and answers whether it is one.
///
/// Its `Transform` is then up to a step behind. Setting that in the usual way would count as a teleport,
/// and take back a part of each step that the body has walked.
pub(crate) fn shift_eased(mut body: EntityWorldMut<'_>, to: Transform) -> bool {
    let Some(&from) = body.get::<Transform>() else { return false };
    let mut is_eased = false;
    if let Some(mut easing) = body.get_mut::<TranslationEasingState>()
        && let TranslationEasingState { start: Some(start), end: Some(end) } = &mut *easing
    {
        *start += to.translation - from.translation;
        *end += to.translation - from.translation;
        is_eased = true;
    }
    if let Some(mut easing) = body.get_mut::<RotationEasingState>()
        && let RotationEasingState { start: Some(start), end: Some(end) } = &mut *easing
    {
        if to.rotation != from.rotation {
            let turn = to.rotation * from.rotation.inverse();
            *start = (turn * *start).normalize();
            *end = (turn * *end).normalize();
        }
        is_eased = true;
    }
    if is_eased && let Some(mut transform) = body.get_mut::<Transform>() {
        // The easing has marked it as changed in this frame already.
        *transform.bypass_change_detection() = to;
    }
    is_eased
}

/// How many of the world's units make a metre.
pub(crate) fn metre(world: &World) -> f32 {
    world.get_resource::<PhysicsLengthUnit>().map_or(1.0, |unit| unit.0)
}

/// The change tick at which avian last brought its index up to date, if it ever has.
pub(crate) fn last_physics_step(world: &World) -> Option<Tick> {
    let tick = world.get_resource::<LastPhysicsTick>()?.0;
    (world.contains_resource::<ColliderTrees>() && tick.get() != 0).then_some(tick)
}

/// Whether avian's index finds this object from as far away as it counts as near, which for a rider can be
/// any distance.
pub(crate) fn is_indexed(object: EntityRef<'_>) -> bool {
    object.contains::<RigidBodyColliders>()
        && !object.contains::<ColliderDisabled>()
        && !object.contains::<Rider>()
}

/// The colliders that avian's index has in a zone.
pub(crate) fn colliders_meeting(world: &World, zone: Bounds) -> Vec<Entity> {
    let zone = ColliderAabb { min: zone.min.into(), max: zone.max.into() };
    let mut found = Vec::new();
    for tree in world.get_resource::<ColliderTrees>().into_iter().flat_map(|it| it.iter_trees()) {
        tree.aabb_traverse(zone.into(), |proxy| {
            found.extend(tree.get_proxy(proxy).map(|proxy| proxy.collider));
            true
        });
    }
    found
}

/// The colliders of a shape, each with its position and rotation in the world.
pub(crate) struct Colliders(Vec<(Collider, Vec3, Quat)>);

impl Colliders {
    /// `None` if no part has a collider, not even one that is left out.
    pub(crate) fn of(parts: &[(EntityRef<'_>, Affine3A)], sensors: Sensors) -> Option<Self> {
        let mut placed = None;
        for (part, place) in parts {
            let Some(collider) = part.get::<Collider>() else { continue };
            let placed = placed.get_or_insert_with(Vec::new);
            let is_solid = !part.contains::<Sensor>() && !part.contains::<ColliderDisabled>();
            let (scale, rotation, position) = place.to_scale_rotation_translation();
            if rotation.is_finite()
                && position.is_finite()
                && (is_solid || sensors == Sensors::Count)
            {
                let mut collider = collider.clone();
                collider.set_scale(scale, SUBDIVISIONS);
                placed.push((collider, position, rotation));
            }
        }
        placed.map(Self)
    }

    pub(crate) fn bounds(&self) -> impl Iterator<Item = Bounds> {
        self.0.iter().map(|(collider, position, rotation)| {
            let aabb = collider.aabb(*position, *rotation, 0.0);
            Bounds { min: aabb.min.into(), max: aabb.max.into() }
        })
    }

    pub(crate) fn gaps_to(&self, others: &Self, range: f32) -> Vec<(f32, [f32; 3])> {
        let mut gaps = Vec::new();
        for &(ref own, here, own_turn) in &self.0 {
            for &(ref other, there, other_turn) in &others.0 {
                match contact_query::contact(own, here, own_turn, other, there, other_turn, range) {
                    Ok(Some(contact)) => {
                        gaps.push((
                            -contact.penetration,
                            (own_turn * contact.local_normal1).into(),
                        ));
                    }
                    // Avian gives no contact for shapes that touch so exactly that it finds no normal.
                    _ => {
                        let gap =
                            contact_query::distance(own, here, own_turn, other, there, other_turn);
                        let direction = (there - here).normalize_or_zero().into();
                        gaps.extend(
                            gap.ok().filter(|&gap| gap <= range).map(|gap| (gap, direction)),
                        );
                    }
                }
            }
        }
        gaps
    }
}
