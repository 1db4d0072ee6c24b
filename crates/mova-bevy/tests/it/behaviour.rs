//! Links, locks and searches through Bevy's commands.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_transform::prelude::*;
use mova_bevy::prelude::*;

use crate::game::{Game, bounds};

#[test]
fn a_lever_plays_the_lift_that_its_entity_is_linked_to() {
    let mut game = Game::new();
    let lift = game.lift();
    let lever =
        presets::lever("Part", &[0.0, 60.0], 0.1).link(Link::new("Notch1", "other", "Floor1"));
    let lever = Interactive::new(SaveId::from_name("lever"), game.define(lever.build().unwrap()));
    let lever = game.world().spawn(lever.linked_to("other", SaveId::from_name("lift"))).id();
    game.part(lever, "Part", Transform::IDENTITY);
    game.order(lift.actor, |lift| _ = lift.set_locked(true).press().set_speed("Floor1", 2.0));
    game.order(lever, |lever| _ = lever.press());
    assert_eq!(game.run(51), ["Notch1", "Floor1"]);
    assert_eq!(game.transform(lift.target).translation.y, 8.0);

    game.order(lift.actor, |lift| _ = lift.signal("Floor0", Duration::from_millis(100)));
    assert_eq!(game.run(10), ["Floor0"]);
    game.order(lift.actor, |lift| _ = lift.reverse_group("Floor0"));
    game.run(5);
    assert_eq!(game.transform(lift.target).translation.y, 8.0);
}

#[test]
fn commands_that_share_an_index_see_what_other_commands_do_between_them() {
    let mut game = Game::new();
    let definition = presets::lift("Part", &[[0.0; 3], [0.0, 8.0, 0.0]], 2.0).build().unwrap();
    let lifts = [0.0, 10.0, 20.0, 30.0].map(|x| {
        let lift = game.thing(&x.to_string(), definition.clone());
        game.world().entity_mut(lift.actor).insert(Transform::from_xyz(x, 0.0, 0.0));
        game.world().entity_mut(lift.target).insert(bounds(Vec3::new(1.0, 0.5, 1.0)));
        lift
    });
    let [moved, on_cart] = ["moved", "on cart"].map(|name| game.cargo(name, 100.0));
    let cart = game.world().spawn(Transform::IDENTITY).add_child(on_cart).id();
    game.run(1);

    let mut commands = game.world().commands();
    commands.entity(lifts[0].actor).press();
    commands.entity(moved).insert(Transform::from_xyz(10.0, 1.0, 0.0));
    commands.entity(lifts[1].actor).press();
    commands.entity(cart).insert(Transform::from_xyz(-80.0, 0.0, 0.0));
    commands.entity(lifts[2].actor).press();
    let new = (Carriable::new(SaveId::from_name("new")), Transform::from_xyz(30.0, 1.0, 0.0));
    let new = commands.spawn((new, children![bounds(Vec3::splat(0.5))])).id();
    commands.entity(lifts[3].actor).press();
    game.world().flush();

    for (lift, cargo) in lifts[1..].iter().zip([moved, on_cart, new]) {
        assert_eq!(game.interactives().holder(cargo), Some(lift.target));
    }
}
