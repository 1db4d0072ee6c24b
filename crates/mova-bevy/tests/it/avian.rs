use avian3d::prelude::*;
use bevy_app::App;
use bevy_asset::AssetPlugin;
use bevy_camera::primitives::Aabb;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_transform::prelude::*;
use mova_bevy::prelude::*;

use crate::{
    conformance::{self, Rig},
    game::{Game, Thing},
};

#[derive(Default)]
struct Avian;

impl conformance::Physics for Avian {
    fn add_box(entity: &mut EntityWorldMut<'_>, half_extents: Vec3) {
        let size = 2.0 * half_extents;
        entity.insert(Collider::cuboid(size.x, size.y, size.z));
    }

    fn add_body(entity: &mut EntityWorldMut<'_>, simulating: bool) {
        entity.insert(if simulating { RigidBody::Dynamic } else { RigidBody::Kinematic });
    }

    fn is_simulating(entity: EntityRef<'_>) -> bool {
        entity.get() == Some(&RigidBody::Dynamic) && !entity.contains::<RigidBodyDisabled>()
    }
}

#[test]
fn the_stage_conforms_with_colliders_and_rigid_bodies() {
    mova_interact::conformance::run::<Rig<Avian>>();
}

/// A game with gravity, and a floor whose top is at 0.5.
pub(crate) fn physical(more: impl FnOnce(&mut App)) -> Game {
    let mut game = Game::with(AssetPlugin::default(), MovaPlugin::default(), |app| {
        more(app.add_plugins(PhysicsPlugins::default()));
    });
    game.world().spawn((RigidBody::Static, Collider::cuboid(40.0, 1.0, 40.0), Transform::IDENTITY));
    game
}

pub(crate) fn body(game: &mut Game, name: &str, x: f32) -> Entity {
    let cargo = game.cargo(name, x);
    let body = (RigidBody::Dynamic, Collider::cuboid(1.0, 1.0, 1.0));
    game.world().entity_mut(cargo).remove::<(Simulating, Aabb)>().insert(body).id()
}

/// A lift with no floor, so that what it lets go of falls.
pub(crate) fn crane(game: &mut Game) -> Thing {
    let crane = game.lift();
    game.world().entity_mut(crane.target).insert((Collider::cuboid(2.0, 1.0, 2.0), Sensor));
    crane
}

pub(crate) fn platform(game: &mut Game) -> Thing {
    let lift = game.lift();
    game.world().entity_mut(lift.actor).insert(RigidBody::Kinematic);
    game.world().entity_mut(lift.target).insert(Collider::cuboid(2.0, 1.0, 2.0));
    lift
}

#[track_caller]
pub(crate) fn assert_height(game: &Game, entity: Entity, expected: f32) {
    let height = game.transform(entity).translation.y;
    assert!((height - expected).abs() < 0.03, "it is at {height}, not {expected}");
}

#[test]
fn a_crate_saved_mid_ride_rides_on_and_falls_when_let_go() {
    let level = || {
        let mut game = physical(|_| {});
        let things = (crane(&mut game), body(&mut game, "rider", 0.0));
        game.run(60);
        (game, things)
    };
    let ((mut before, (crane, old)), slots) = (level(), Slots::in_memory());
    assert!(before.has::<Sleeping>(old));
    before.press(crane);
    before.run(50);
    before.save(&slots);

    let (mut after, (_, new)) = level();
    after.load(&slots);
    assert_height(&after, new, 5.0);
    for _ in 0..50 {
        before.run(1);
        after.run(1);
        assert_eq!(after.transform(new), before.transform(old));
    }
    assert_height(&after, new, 9.0);

    // Half a second of free fall is 1.2 m.
    after.run(25);
    assert!((7.6..7.9).contains(&after.transform(new).translation.y));
    after.run(150);
    assert_height(&after, new, 1.0);
}

#[test]
fn a_crate_stays_on_a_solid_platform_up_and_down() {
    let mut game = physical(|_| {});
    let (lift, cargo) = (platform(&mut game), body(&mut game, "cargo", 0.0));
    for height in [9.0, 1.0, 9.0] {
        game.run(60);
        game.press(lift);
        game.run(160);
        assert_eq!(game.world().get(cargo), Some(&RigidBody::Dynamic));
        assert_height(&game, cargo, height);
    }
}

#[test]
fn a_carried_crate_is_solid_and_wakes_when_let_go_after_a_long_halt() {
    let mut game = physical(|_| {});
    let (crane, cargo) = (crane(&mut game), body(&mut game, "cargo", 0.0));
    game.press(crane);
    game.run(50);
    game.order(crane.actor, |crane| _ = crane.pause_group("Floor1"));
    let above = body(&mut game, "above", 0.0);
    game.world().entity_mut(above).insert(Transform::from_xyz(0.0, 6.5, 0.0));
    game.run(150);
    assert_height(&game, above, 6.0);

    game.order(crane.actor, |crane| _ = crane.stop_group("Floor1"));
    game.run(150);
    assert_height(&game, cargo, 1.0);
}

#[test]
fn colliders_decide_what_is_picked_up_and_not_their_bounds() {
    let mut game = physical(|_| {});
    let crane = game.lift();
    game.world().entity_mut(crane.target).insert((Collider::cylinder(1.0, 1.0), Sensor));
    let [inside, in_the_corner] = [0.0, -1.4].map(|offset| {
        let cargo = game.cargo(&offset.to_string(), 0.0);
        let shape = (Collider::cuboid(1.0, 1.0, 1.0), Transform::from_xyz(offset, 1.0, offset));
        game.world().entity_mut(cargo).insert(shape).id()
    });
    game.press(crane);
    assert!(game.has::<CarriedBy>(inside) && !game.has::<CarriedBy>(in_the_corner));
}

#[test]
fn a_body_that_was_not_simulating_is_given_back_as_it_was() {
    let mut game = physical(|_| {});
    let crane = crane(&mut game);
    let (fixed, disabled) = (body(&mut game, "fixed", -0.6), body(&mut game, "disabled", 0.6));
    game.world().entity_mut(fixed).insert(RigidBody::Static);
    game.world().entity_mut(disabled).insert(RigidBodyDisabled);
    game.press(crane);
    game.run(130);
    for (cargo, kind) in [(fixed, RigidBody::Static), (disabled, RigidBody::Dynamic)] {
        assert_height(&game, cargo, 9.0);
        assert_eq!(game.world().get(cargo), Some(&kind));
        assert_eq!(game.has::<RigidBodyDisabled>(cargo), cargo == disabled);
    }
}

#[test]
fn a_quickload_during_a_ride_that_began_after_the_save_frees_the_crate() {
    let (mut game, slots) = (physical(|_| {}), Slots::in_memory());
    let (crane, cargo) = (crane(&mut game), body(&mut game, "cargo", 0.0));
    game.run(1);
    game.save(&slots);
    game.press(crane);
    game.run(50);
    game.load(&slots);
    game.run(150);
    assert_height(&game, cargo, 1.0);
}
