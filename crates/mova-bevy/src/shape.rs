//! The shape of a target or an object, and the gaps between two of them.

use std::iter;

use bevy_camera::primitives::Aabb;
use bevy_ecs::prelude::*;
use bevy_math::{Affine3A, Vec3A};
use bevy_transform::components::Transform;
use mova_interact::space::{Bounds, OrientedBox};

#[cfg(feature = "avian")]
use crate::avian::Colliders;
use crate::{Carriable, Rider};

/// Bounds every walk of the hierarchy, in which Bevy does not rule out a loop.
const MAX_DEPTH: usize = 1024;

/// Which colliders are part of a shape.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sensors {
    Count,
    AreLeftOut,
}

/// The boxes and colliders of an entity and its descendants, where their transforms put them.
pub(crate) struct Shape {
    boxes: Vec<OrientedBox>,
    #[cfg(feature = "avian")]
    pub(crate) colliders: Option<Colliders>,
}

impl Shape {
    #[cfg_attr(not(feature = "avian"), expect(unused_variables))]
    pub(crate) fn of(world: &World, entity: Entity, sensors: Sensors) -> Self {
        let parts = parts(world, entity);
        let boxes = parts.iter().filter_map(|(part, place)| {
            let aabb = part.get::<Aabb>()?;
            let axes = Vec3A::AXES.map(|axis| (place.matrix3 * axis).into());
            let center = place.transform_point3a(aabb.center);
            Some(OrientedBox::new(center.into(), axes, aabb.half_extents.into()))
        });
        Self {
            boxes: boxes.collect(),
            #[cfg(feature = "avian")]
            colliders: Colliders::of(&parts, sensors),
        }
    }

    /// `None` if the entity has no shape.
    pub(crate) fn bounds(&self) -> Option<Bounds> {
        let all = self.boxes.iter().map(OrientedBox::bounds);
        #[cfg(feature = "avian")]
        let all = all.chain(self.colliders.iter().flat_map(Colliders::bounds));
        all.reduce(Bounds::union)
    }

    /// Each gap of at most `range` between a part of this and a part of `other`, with its direction.
    /// Colliders decide if both have some.
    pub(crate) fn gaps_to(&self, other: &Self, range: f32) -> Vec<(f32, [f32; 3])> {
        #[cfg(feature = "avian")]
        if let (Some(own), Some(others)) = (&self.colliders, &other.colliders) {
            return own.gaps_to(others, range);
        }
        let pairs = self.boxes.iter().flat_map(|own| other.boxes.iter().map(|it| own.gap_to(it)));
        pairs.filter(|&(gap, _)| gap <= range).collect()
    }
}

/// `entity`, and then its ancestors.
pub(crate) fn lineage(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    iter::successors(Some(entity), |&it| world.get::<ChildOf>(it).map(ChildOf::parent))
        .take(MAX_DEPTH)
}

/// `root` and its descendants, each with its place in the world. A descendant that can be carried or
/// that rides is an object of its own, and is left out.
///
/// `GlobalTransform` would not do: it lags a frame behind a spawn, a tick or a load.
fn parts(world: &World, root: Entity) -> Vec<(EntityRef<'_>, Affine3A)> {
    let local = |e| world.get::<Transform>(e).map_or(Affine3A::IDENTITY, Transform::compute_affine);
    let place = lineage(world, root).fold(Affine3A::IDENTITY, |below, it| local(it) * below);

    let mut found = Vec::new();
    let mut unvisited = vec![(root, place)];
    while let Some((entity, place)) = unvisited.pop() {
        let Ok(part) = world.get_entity(entity) else { continue };
        if entity != root && (part.contains::<Carriable>() || part.contains::<Rider>()) {
            continue;
        }
        found.push((part, place));
        let children = part.get::<Children>().into_iter().flatten().filter(|&&it| it != root);
        unvisited.extend(children.map(|&child| (child, place * local(child))));
    }
    found
}
