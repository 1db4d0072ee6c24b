//! What each thing in the level is made of. How it moves is in `assets/*.mova.ron`.
//!
//! An interactive has the rigid body and its targets have the colliders, so that physics never
//! writes to a transform that Mova drives.

use std::f32::consts::TAU;

use avian3d::prelude::*;
use bevy::prelude::*;

use crate::{
    kit::{Kit, Paint::*, target},
    player::Switch,
};

pub fn door(kit: &Kit) -> impl Bundle {
    let leaf = children![
        kit.solid(Coral, [1.5, 2.2, 0.12], [0.75, 1.15, 0.0]),
        kit.disc(White, 0.6, 0.14, [0.75, 1.6, 0.0]),
        kit.disc(Trim, 0.46, 0.16, [0.75, 1.6, 0.0]),
        kit.ball(Gold, [0.16, 0.16, 0.36], [1.3, 1.05, 0.0]),
    ];
    let parts = children![
        kit.solid(Trim, [0.2, 2.3, 0.4], [-0.85, 1.15, 0.0]),
        kit.solid(Trim, [0.2, 2.3, 0.4], [0.85, 1.15, 0.0]),
        kit.block(Trim, [2.1, 0.2, 0.5], [0.0, 2.4, 0.0]),
        (target("Leaf", [-0.75, 0.0, 0.0]), leaf),
    ];
    (RigidBody::Kinematic, Switch("door"), parts)
}

pub fn gate(kit: &Kit) -> impl Bundle {
    let rods =
        [-0.75, -0.45, -0.15, 0.15, 0.45, 0.75].map(|x| kit.post(Iron, 0.09, 1.5, [x, 0.8, 0.0]));
    let rails = [0.25, 1.35].map(|y| kit.block(Coral, [1.8, 0.14, 0.14], [0.0, y, 0.0]));
    let solid = (Collider::cuboid(1.8, 1.5, 0.14), Transform::from_xyz(0.0, 0.8, 0.0));
    let bars = Children::spawn((SpawnIter(rods.into_iter().chain(rails)), Spawn(solid)));
    (RigidBody::Kinematic, children![(target("Bars", [0.0; 3]), bars)])
}

pub fn lever(kit: &Kit) -> impl Bundle {
    let handle = children![
        kit.post(White, 0.08, 0.7, [0.0, 0.35, 0.0]),
        kit.ball(Coral, [0.24; 3], [0.0, 0.75, 0.0]),
    ];
    let parts = children![
        kit.solid(Iron, [0.4, 0.5, 0.4], [0.0, 0.25, 0.0]),
        (target("Handle", [0.0, 0.45, 0.0]), handle),
    ];
    (RigidBody::Static, Switch("lever"), parts)
}

pub fn fan(kit: &Kit) -> impl Bundle {
    let blades = [0.0, 1.0, 2.0, 3.0, 4.0].map(|n| {
        let mut blade = kit.ball(White, [0.5, 1.15, 0.08], [0.0, 0.65, 0.0]);
        blade.2.rotate_around(Vec3::ZERO, Quat::from_rotation_z(n * TAU / 5.0));
        blade
    });
    let parts = children![
        kit.disc(Trim, 3.0, 0.16, [0.0, 2.7, 0.0]),
        kit.disc(Iron, 2.7, 0.2, [0.0, 2.7, 0.0]),
        kit.disc(Coral, 0.45, 0.6, [0.0, 2.7, 0.1]),
        (target("Blades", [0.0, 2.7, 0.25]), Children::spawn(SpawnIter(blades.into_iter()))),
        (kit.solid(Iron, [0.7, 0.9, 0.4], [0.0, 0.45, 0.2]), Switch("fan")),
        (Name::new("Lamp"), kit.ball(Glow, [0.26; 3], [0.0, 0.6, 0.4])),
    ];
    (RigidBody::Kinematic, parts)
}

pub fn lift(kit: &Kit) -> impl Bundle {
    // The column keeps anything from getting under the platform.
    let platform = children![
        kit.solid(Coral, [2.5, 0.2, 2.5], [0.0, -0.08, 0.0]),
        kit.block(Iron, [2.1, 0.2, 2.1], [0.0, -0.075, 0.0]),
        kit.solid(Trim, [2.3, 2.5, 2.3], [0.0, -1.4, 0.0]),
    ];
    let parts = children![
        (target("Platform", [0.0; 3]), platform),
        kit.block(Iron, [0.16, 4.2, 0.16], [-0.9, 2.1, -1.3]),
        kit.block(Iron, [0.16, 4.2, 0.16], [0.9, 2.1, -1.3]),
        kit.block(Coral, [2.3, 0.24, 0.3], [0.0, 4.2, -1.3]),
        call_button(kit, [-0.6, 0.0, 1.6]),
        call_button(kit, [1.55, 2.5, 1.4]),
    ];
    (RigidBody::Kinematic, parts)
}

fn call_button(kit: &Kit, at: [f32; 3]) -> impl Bundle {
    let parts = children![
        kit.post(Iron, 0.12, 0.9, [0.0, 0.45, 0.0]),
        kit.ball(Glow, [0.26; 3], [0.0, 0.95, 0.0]),
    ];
    (Switch("lift"), Transform::from_translation(at.into()), Visibility::default(), parts)
}

pub fn chest(kit: &Kit) -> impl Bundle {
    let lid = children![
        kit.block(DarkWood, [1.2, 0.24, 0.8], [0.0, 0.12, 0.4]),
        kit.block(Gold, [0.12, 0.26, 0.83], [-0.38, 0.125, 0.4]),
        kit.block(Gold, [0.12, 0.26, 0.83], [0.38, 0.125, 0.4]),
        kit.block(Gold, [0.18, 0.26, 0.06], [0.0, 0.0, 0.82]),
    ];
    let parts = children![
        kit.solid(DarkWood, [1.2, 0.55, 0.8], [0.0, 0.275, 0.0]),
        kit.block(Iron, [1.04, 0.02, 0.64], [0.0, 0.55, 0.0]),
        (Name::new("Gold"), kit.ball(Gold, [0.95, 0.36, 0.58], [0.0, 0.55, 0.0])),
        (target("Lid", [0.0, 0.55, -0.4]), lid),
    ];
    (RigidBody::Static, Switch("chest"), parts)
}

pub fn wooden_crate(kit: &Kit) -> impl Bundle {
    let parts = children![
        kit.block(Wood, [0.86; 3], [0.0; 3]),
        kit.block(DarkWood, [0.9, 0.9, 0.12], [0.0, 0.0, -0.26]),
        kit.block(DarkWood, [0.9, 0.9, 0.12], [0.0, 0.0, 0.26]),
        kit.block(DarkWood, [0.12, 0.89, 0.9], [0.0; 3]),
    ];
    (RigidBody::Dynamic, Collider::cuboid(0.9, 0.9, 0.9), Visibility::default(), parts)
}

pub fn robot(kit: &Kit) -> impl Bundle {
    let parts = children![
        kit.ball(White, [0.8, 0.9, 0.8], [0.0, -0.25, 0.0]),
        kit.post(Coral, 0.56, 0.12, [0.0, 0.14, 0.0]),
        kit.ball(White, [0.66, 0.56, 0.62], [0.0, 0.42, 0.0]),
        kit.ball(Iron, [0.5, 0.28, 0.3], [0.0, 0.44, 0.2]),
        kit.ball(Glow, [0.09; 3], [-0.1, 0.46, 0.32]),
        kit.ball(Glow, [0.09; 3], [0.1, 0.46, 0.32]),
        kit.ball(Coral, [0.14; 3], [0.0, 0.78, 0.0]),
    ];
    let slippery = Friction::ZERO.with_combine_rule(CoefficientCombine::Min);
    let upright = LockedAxes::new().lock_rotation_x().lock_rotation_z();
    let body = (RigidBody::Dynamic, Collider::capsule(0.4, 0.6), upright, slippery);
    (body, Visibility::default(), parts)
}
