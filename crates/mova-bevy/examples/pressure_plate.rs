//! A pressure plate on avian's own sensors. A crate falls on it, and holds a timed door open until it is
//! taken away.

use std::time::Duration;

use avian3d::prelude::*;
use bevy_app::prelude::*;
use bevy_asset::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use mova_bevy::prelude::*;

const DOOR: &str = r#"(
    targets: { ".": { "Open": Relative(position: (0, 3, 0)) } },
    groups: {
        "Open": (actions: [GoTo(target: ".", state: "Open", over: 1)], returns: (play: "Close", after: 1)),
        "Close": (actions: [GoTo(target: ".", state: "@Zero", over: 1)], when_blocked: GoBack),
    },
)"#;

/// It has no state, so a save needs nothing of it.
#[derive(Component)]
#[require(Sensor, CollidingEntities)]
struct PressurePlate {
    door: Entity,
}

/// A signal does not start a moving door over, and keeps an open one from closing.
fn hold_doors_open(
    mut commands: Commands,
    plates: Query<(&PressurePlate, &CollidingEntities)>,
    weights: Query<(), With<Obstacle>>,
) {
    for (plate, touching) in &plates {
        if touching.iter().any(|&entity| weights.contains(entity)) {
            commands.entity(plate.door).signal("Open", Duration::ZERO);
        }
    }
}

fn main() -> Result {
    let mut app = App::new();
    app.add_plugins((
        TaskPoolPlugin::default(),
        TimePlugin,
        TransformPlugin,
        AssetPlugin::default(),
    ))
    .add_plugins((PhysicsPlugins::default(), MovaPlugin::default()))
    .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(20)))
    .add_systems(Update, hold_doors_open);
    app.finish();
    app.cleanup();

    let world = app.world_mut();
    let definition =
        world.resource_mut::<Assets<DefinitionAsset>>().add(Definition::from_ron(DOOR)?);
    let door = world.spawn(Interactive::new(SaveId::from_name("door"), definition)).id();
    world.spawn((RigidBody::Static, Collider::cuboid(20.0, 1.0, 20.0)));
    let plate = (Collider::cuboid(1.0, 0.2, 1.0), Transform::from_xyz(4.0, 0.6, 0.0));
    world.spawn((PressurePlate { door }, plate));
    let body = (RigidBody::Dynamic, Collider::cuboid(1.0, 1.0, 1.0));
    let weight = world.spawn((Obstacle, body, Transform::from_xyz(4.0, 2.0, 0.0))).id();

    let state = state_after_five_seconds(&mut app, door);
    println!("With the crate on the plate, the door is at {state}");
    assert_eq!(state, "Open");

    app.world_mut().despawn(weight);
    let state = state_after_five_seconds(&mut app, door);
    println!("Without it, the door is at {state}");
    assert_eq!(state, ZERO);
    Ok(())
}

fn state_after_five_seconds(app: &mut App, door: Entity) -> String {
    for _ in 0..250 {
        app.update();
    }
    app.world().resource::<Interactives>().state(door, ".").unwrap_or("no state").to_owned()
}
