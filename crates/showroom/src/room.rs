//! What never changes, and so is not saved: walls, light and camera.

use avian3d::prelude::*;
use bevy::{light::CascadeShadowConfigBuilder, prelude::*};

use crate::kit::{Kit, Paint::*};

pub fn plugin(app: &mut App) {
    app.init_resource::<Kit>()
        .insert_resource(ClearColor(Color::srgb_u8(24, 29, 43)))
        .insert_resource(GlobalAmbientLight { brightness: 380.0, ..default() })
        .add_systems(Startup, (light_and_camera, walls));
}

pub fn camera() -> impl Bundle {
    (
        Camera3d::default(),
        Projection::from(PerspectiveProjection { fov: 0.5, ..default() }),
        Transform::from_xyz(5.0, 16.5, 23.0).looking_at(vec3(-0.75, 0.7, 0.0), Vec3::Y),
    )
}

fn light_and_camera(mut commands: Commands) {
    commands.spawn((camera(), IsDefaultUiCamera));
    let color = Color::srgb(1.0, 0.95, 0.86);
    commands.spawn((
        DirectionalLight { color, illuminance: 5600.0, shadow_maps_enabled: true, ..default() },
        Transform::from_xyz(4.0, 11.0, 8.0).looking_at(Vec3::ZERO, Vec3::Y),
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 38.0, ..default() }.build(),
    ));
}

fn walls(mut commands: Commands, kit: Res<Kit>) {
    let solids = [
        (Floor, [16.0, 0.2, 10.0], [0.0, -0.1, 0.0]),
        (Trim, [16.8, 0.7, 10.8], [0.0, -0.4, 0.0]),
        (Wall, [16.8, 4.6, 0.4], [0.0, 2.25, -5.2]),
        (Wall, [0.4, 4.6, 10.4], [-8.2, 2.25, 0.2]),
        (Trim, [16.9, 0.2, 0.5], [0.0, 4.65, -5.2]),
        (Trim, [0.5, 0.2, 10.4], [-8.2, 4.65, 0.25]),
        // The vault.
        (White, [1.6, 1.3, 0.3], [-7.2, 0.65, -1.0]),
        (White, [1.6, 1.3, 0.3], [-3.8, 0.65, -1.0]),
        (White, [0.3, 1.3, 3.85], [-3.15, 0.65, -3.075]),
        // The yard.
        (White, [1.7, 1.3, 0.3], [-2.15, 0.65, -1.9]),
        (White, [1.1, 1.3, 0.3], [1.05, 0.65, -1.9]),
        (White, [0.3, 1.3, 2.95], [1.45, 0.65, -3.525]),
        // The balcony.
        (White, [3.5, 2.3, 3.5], [6.25, 1.15, -3.25]),
        (Wood, [3.5, 0.2, 3.6], [6.25, 2.4, -3.2]),
    ];
    let body = (RigidBody::Static, Transform::IDENTITY, Visibility::default());
    commands.spawn(body).with_children(|room| {
        for (paint, size, at) in solids {
            room.spawn(kit.solid(paint, size, at));
        }
        // Unseen walls close the two open sides.
        room.spawn((Collider::cuboid(18.0, 12.0, 1.0), Transform::from_xyz(0.0, 5.0, 5.5)));
        room.spawn((Collider::cuboid(1.0, 12.0, 12.0), Transform::from_xyz(8.5, 5.0, 0.0)));

        let squares = (0..8).flat_map(|x| (0..5).map(move |z| (x, z)));
        for (x, z) in squares.filter(|(x, z)| (x + z) % 2 == 0) {
            let at = [2.0 * x as f32 - 7.0, 0.0, 2.0 * z as f32 - 4.0];
            room.spawn(kit.block(Tile, [2.0, 0.01, 2.0], at));
        }
        for [x, z] in [[-7.2, 4.2], [7.2, -0.6], [-2.4, -4.4]] {
            room.spawn((kit.post(Coral, 0.7, 0.6, [x, 0.3, z]), Collider::cylinder(0.5, 1.0)));
            room.spawn(kit.ball(Leaf, [1.0, 1.1, 1.0], [x, 1.05, z]));
            room.spawn(kit.ball(Leaf, [0.65; 3], [x + 0.1, 1.65, z]));
        }
    });
}
