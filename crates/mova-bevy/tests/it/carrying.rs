use std::f32::consts::FRAC_PI_4;

use bevy_camera::primitives::Aabb;
use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec3};
use bevy_transform::prelude::*;
use mova_bevy::prelude::*;

use crate::game::{Game, bounds};

#[test]
fn the_meshes_under_a_target_make_up_its_turned_and_scaled_shape() {
    let mut game = Game::new();
    let lift = game.lift();
    game.world().entity_mut(lift.target).remove::<Aabb>();
    let diagonal = Transform::from_rotation(Quat::from_rotation_y(FRAC_PI_4));
    let plank = game.part(lift.target, "Mesh", diagonal.with_scale(Vec3::new(10.0, 1.0, 1.0)));
    game.world().entity_mut(plank).insert(bounds(Vec3::splat(0.5)));

    let places = [[3.0, 1.0, -3.0], [3.0, 1.0, 3.0], [3.0, 1.1, -3.0], [5.0, 1.0, -5.0]];
    let crates = places.map(|place| {
        let cargo = game.cargo(&format!("{place:?}"), 0.0);
        game.world().entity_mut(cargo).insert(Transform::from_translation(place.into())).id()
    });
    game.press(lift);
    assert_eq!(crates.map(|cargo| game.has::<CarriedBy>(cargo)), [true, false, false, false]);
}

#[test]
fn an_observer_of_a_pick_up_can_read_and_play_interactives() {
    let mut game = Game::new();
    let (lift, door) = (game.lift(), game.door());
    let cargo = game.cargo("cargo", 0.0);
    game.run(1);
    game.world().add_observer(
        move |_: On<Add<CarriedBy>>, interactives: Res<Interactives>, mut commands: Commands| {
            assert_eq!(interactives.holder(cargo), Some(lift.target));
            commands.entity(door.actor).press();
        },
    );
    game.press(lift);
    assert!(game.interactives().running(door.actor).eq(["Open"]));
}

#[test]
fn a_crate_that_is_let_go_and_taken_again_on_one_stage_keeps_its_physics() {
    let mut game = Game::new();
    let (lift, cargo) = (game.lift(), game.cargo("cargo", 0.0));
    game.press(lift);
    {
        let mut stage = game.world().mova();
        stage.stop_group(lift.actor, "Floor1").unwrap();
        stage.play_group(lift.actor, "Floor1").unwrap();
    }
    assert!(!game.has::<Simulating>(cargo));
    game.run(100);
    assert!(game.has::<Simulating>(cargo));
}

#[test]
fn despawning_a_lift_lets_go_of_its_crate() {
    let mut game = Game::new();
    let (lift, cargo) = (game.lift(), game.cargo("cargo", 0.0));
    game.press(lift);
    game.run(10);
    game.world().despawn(lift.actor);
    game.run(1);
    assert!(game.has::<Simulating>(cargo) && !game.has::<CarriedBy>(cargo));
}

#[test]
fn a_lift_and_its_crate_that_are_unloaded_together_ride_on_whichever_goes_first() {
    for lift_first in [true, false] {
        let mut game = Game::new();
        let (lift, cargo) = (game.lift(), game.cargo("cargo", 0.0));
        let both = if lift_first { [lift.actor, cargo] } else { [cargo, lift.actor] };
        let level = game.world().spawn(Transform::IDENTITY).add_children(&both).id();
        game.press(lift);
        game.run(50);
        game.world().despawn(level);
        game.run(5);

        let (_, cargo) = (game.lift(), game.cargo("cargo", 0.0));
        game.run(50);
        assert_eq!(game.transform(cargo).translation.y, 9.0);
    }
}

#[test]
fn an_observer_of_a_pick_up_does_not_run_when_a_target_is_given_a_visibility() {
    let mut game = Game::new();
    let vanish = Group::once().carry("Part").with(Action::hide("Part")).with(Action::wait(1.0));
    let definition = Definition::builder().target("Part").group("Go", vanish).cycle("Use", ["Go"]);
    let lift = game.thing("lift", definition.build().unwrap());
    game.world().entity_mut(lift.target).insert(bounds(Vec3::splat(0.5)));
    let cargo = game.cargo("cargo", 0.0);
    game.world().add_observer(move |_: On<Add<CarriedBy>>, interactives: Res<Interactives>| {
        assert_eq!(interactives.holder(cargo), Some(lift.target));
    });
    game.press(lift);
    assert!(game.has::<CarriedBy>(cargo));
}

#[test]
fn a_crate_that_is_taken_off_stays_behind() {
    let mut game = Game::new();
    let (lift, cargo) = (game.lift(), game.cargo("cargo", 0.0));
    game.press(lift);
    game.run(50);
    game.order(cargo, |cargo| _ = cargo.let_go());
    game.run(50);
    assert!(game.has::<Simulating>(cargo));
    assert_eq!(game.transform(cargo).translation.y, 5.0);
}
