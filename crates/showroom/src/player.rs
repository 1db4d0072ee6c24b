//! Walking about and using things.

use avian3d::prelude::*;
use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use mova_bevy::prelude::*;
use pulse_bevy::prelude::*;

use crate::menu::Screen;

const SPEED: f32 = 4.5;
const REACH: f32 = 2.0;

pub fn plugin(app: &mut App) {
    let controls = (walk, look_around, use_it.run_if(input_just_pressed(KeyCode::KeyE)));
    app.init_resource::<InReach>().add_systems(
        Update,
        controls.chain().run_if(in_state(Screen::Playing)).run_if(not(is_loading)),
    );
}

#[derive(Component)]
pub struct Player;

/// A place from which to use the interactive that it is part of, and what to call that.
#[derive(Component)]
pub struct Switch(pub &'static str);

/// The nearest interactive that the player can use, and what it is called.
#[derive(Resource, Default)]
pub struct InReach(pub Option<(Entity, &'static str)>);

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    player: Single<(&Transform, &mut LinearVelocity, &mut AngularVelocity), With<Player>>,
) {
    use KeyCode::*;
    let held = |either| f32::from(keys.any_pressed(either));
    let right = held([KeyD, ArrowRight]) - held([KeyA, ArrowLeft]);
    let down = held([KeyS, ArrowDown]) - held([KeyW, ArrowUp]);
    let heading = vec3(right, 0.0, down).normalize_or_zero();

    let (transform, mut linear, mut angular) = player.into_inner();
    linear.0 = (heading * SPEED).with_y(linear.y);
    let turn = heading.xz().try_normalize().map(|heading| heading.angle_to(transform.back().xz()));
    angular.y = 12.0 * turn.unwrap_or(0.0);
}

fn look_around(
    player: Single<&GlobalTransform, With<Player>>,
    switches: Query<(Entity, &Switch, &GlobalTransform)>,
    parents: Query<&ChildOf>,
    interactives: Res<Interactives>,
    mut in_reach: ResMut<InReach>,
) {
    let distance = |place: &GlobalTransform| place.translation().distance(player.translation());
    let near = switches.iter().filter(|(.., place)| distance(place) < REACH);
    let nearest = near.min_by(|a, b| distance(a.2).total_cmp(&distance(b.2)));
    in_reach.0 = nearest.and_then(|(entity, switch, _)| {
        let mut lineage = [entity].into_iter().chain(parents.iter_ancestors(entity));
        Some((lineage.find(|&entity| interactives.id(entity).is_some())?, switch.0))
    });
}

fn use_it(mut commands: Commands, in_reach: Res<InReach>) {
    if let Some((interactive, _)) = in_reach.0 {
        commands.entity(interactive).press();
    }
}
