//! Riding and obstruction with real physics.

use avian3d::prelude::*;
use bevy_app::{FixedUpdate, PostUpdate};
use bevy_asset::AssetPlugin;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_transform::prelude::*;
use mova_bevy::prelude::*;

use crate::{
    avian::{assert_height, body, physical, platform},
    game::{Game, Thing},
};

/// A capsule whose middle is half a unit above its feet.
fn player(game: &mut Game, at: Vec3) -> Entity {
    let slippery = Friction::ZERO.with_combine_rule(CoefficientCombine::Min);
    let body = (RigidBody::Dynamic, Collider::capsule(0.3, 0.4), LockedAxes::ROTATION_LOCKED);
    let rider = Rider::new(SaveId::from_name("player"));
    game.world().spawn((rider, body, slippery, Transform::from_translation(at))).id()
}

fn velocity(game: &mut Game, player: Entity) -> Mut<'_, LinearVelocity> {
    game.world().get_mut(player).unwrap()
}

fn height_above(game: &Game, player: Entity, lift: Thing) -> f32 {
    game.transform(player).translation.y - game.transform(lift.target).translation.y - 1.0
}

#[test]
fn a_character_steps_onto_a_moving_lift_walks_on_it_and_jumps_off() {
    for (is_fixed, is_eased) in [(false, false), (false, true), (true, false), (true, true)] {
        let mova =
            if is_fixed { MovaPlugin::new(FixedUpdate) } else { MovaPlugin::new(PostUpdate) };
        let context = format!("fixed steps: {is_fixed}, eased: {is_eased}");
        let mut game = Game::with(AssetPlugin::default(), mova, |app| {
            _ = app.add_plugins(PhysicsPlugins::default())
        });
        // It goes down and sideways, from which mere contact would not keep the player on it.
        let travel = Group::once().with(Action::move_by("Part", [0.0, -20.0, 10.0]).over(10.0));
        let definition = Definition::builder().target("Part").group("Go", travel).autoplay("Go");
        let lift = game.thing("lift", definition.platform("Part").build().unwrap());
        game.world().entity_mut(lift.actor).insert(RigidBody::Kinematic);
        game.world().entity_mut(lift.target).insert(Collider::cuboid(4.0, 1.0, 4.0));
        let player = player(&mut game, Vec3::new(-1.0, 1.3, 0.0));
        if is_eased {
            game.world().entity_mut(player).insert(TransformInterpolation);
        }
        game.run(60);

        let aboard = |game: &Game| {
            game.transform(player).translation - game.transform(lift.target).translation
        };
        let landed_at = aboard(&game);
        for _ in 0..50 {
            velocity(&mut game, player).x = 2.0;
            game.run(1);
            // An eased transform is up to a step behind, in which the lift goes 0.03.
            assert!(height_above(&game, player, lift).abs() < 0.05, "{context}");
        }
        let walked = aboard(&game) - landed_at;
        assert!(walked.distance(Vec3::X * 2.0) < 0.06, "{context}: walked {walked}");

        velocity(&mut game, player).0 = Vec3::new(3.0, 4.0, 0.0);
        game.run(20);
        assert!(height_above(&game, player, lift) > 1.0, "{context}");
        assert_eq!(game.interactives().platform_under(SaveId::from_name("player")), None);
    }
}

#[test]
fn a_sleeping_rider_goes_up_and_down_and_is_back_on_the_lift_after_a_load() {
    let level = |x| {
        let mut game = physical(|_| {});
        let things = (platform(&mut game), player(&mut game, Vec3::new(x, 1.0, 0.0)));
        game.run(80);
        (game, things)
    };
    let ((mut before, (lift, old)), slots) = (level(0.0), Slots::in_memory());
    assert!(before.has::<Sleeping>(old));
    before.press(lift);
    before.run(50);
    before.save(&slots);

    let (mut after, (lift, new)) = level(10.0);
    after.load(&slots);
    assert_eq!(after.transform(new), before.transform(old));
    for frame in 0..250 {
        if frame == 120 {
            after.press(lift);
        }
        after.run(1);
        assert!(height_above(&after, new, lift).abs() < 0.02, "frame {frame}");
    }
    assert_height(&after, new, 1.0);
}

/// A panel that slides from 0 to 6 along x in three seconds.
fn panel(game: &mut Game) -> Thing {
    let slide = Group::once().with(Action::move_by("Part", [6.0, 0.0, 0.0]).over(3.0));
    let definition = Definition::builder().target("Part").cycle("Use", ["Go"]);
    let definition = definition.group("Go", slide.when_blocked(WhenBlocked::Wait));
    let panel = game.thing("panel", definition.build().unwrap());
    game.world().entity_mut(panel.actor).insert(RigidBody::Kinematic);
    game.world().entity_mut(panel.target).insert(Collider::cuboid(1.0, 4.0, 2.0));
    panel
}

#[test]
fn a_door_stops_short_of_a_player_without_pushing_and_ignores_sensors() {
    let mut game = physical(|_| {});
    let (panel, player) = (panel(&mut game), player(&mut game, Vec3::new(4.0, 1.0, 0.0)));
    game.world().spawn((
        Obstacle,
        Sensor,
        Collider::sphere(0.5),
        Transform::from_xyz(2.0, 1.0, 0.0),
    ));
    game.press(panel);
    game.run(200);
    assert!(game.interactives().is_blocked(panel.actor, "Go"));
    assert!((game.transform(panel.target).translation.x - 3.19).abs() < 0.005);
    assert!((game.transform(player).translation.x - 4.0).abs() < 1e-3);

    velocity(&mut game, player).z = 3.0;
    game.run(200);
    assert_eq!(game.transform(panel.target).translation.x, 6.0);
}

#[test]
fn a_sleeping_crate_is_found_in_avians_index_and_a_teleported_one_before_avian_knows() {
    for is_teleported in [false, true] {
        let mut game = physical(|_| {});
        let (panel, cargo) =
            (panel(&mut game), body(&mut game, "crate", if is_teleported { 15.0 } else { 4.0 }));
        game.world().entity_mut(cargo).insert(Obstacle);
        game.run(80);
        assert!(game.has::<Sleeping>(cargo));
        if is_teleported {
            game.world().get_mut::<Transform>(cargo).unwrap().translation.x = 4.0;
        }
        game.press(panel);
        let events = game.world().mova().tick(std::time::Duration::from_secs(3));
        assert_eq!(Vec::from_iter(events.iter().map(|it| it.obstacle())), [Some(cargo)]);
    }
}
