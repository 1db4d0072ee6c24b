//! Everything that play can change, as it is at the start of a game.

use bevy::prelude::*;
use mova_bevy::prelude::*;
use pulse_bevy::prelude::*;

use crate::{
    kit::Kit,
    loot::{self, Chest},
    player::Player,
    props,
};

const SCOPE: &str = "showroom";

const CHESTS: [(&str, [f32; 3], u32); 3] = [
    ("chest/hall", [-5.2, 0.0, 3.3], 10),
    ("chest/vault", [-4.3, 0.0, -4.1], 25),
    ("chest/balcony", [6.6, 2.5, -3.9], 50),
];

const LEVERS: [(&str, [f32; 3]); 2] =
    [("lever/hall", [-1.9, 0.0, -0.6]), ("lever/yard", [-2.2, 0.0, -3.0])];

const CRATES: [(&str, [f32; 3]); 4] = [
    ("crate/lift", [3.2, 0.48, -3.7]),
    ("crate/left", [5.4, 0.45, 2.6]),
    ("crate/right", [6.5, 0.45, 2.4]),
    ("crate/top", [5.9, 1.35, 2.5]),
];

const COINS: [[f32; 3]; 8] = [
    [-3.0, 0.6, 3.6],
    [-1.0, 0.6, 3.6],
    [1.0, 0.6, 3.6],
    [3.0, 0.6, 3.6],
    [-0.2, 0.6, -3.4],
    [-7.3, 0.6, -2.6],
    [5.8, 3.1, -2.4],
    [7.2, 3.1, -2.4],
];

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn);
}

fn spawn(mut commands: Commands, kit: Res<Kit>, assets: Res<AssetServer>) {
    // One name gives an entity its id, for Pulse and for Mova.
    let saveable = |name: &str| Saveable::named(name).in_scope(SCOPE);
    let placed = |name, at: [f32; 3]| (saveable(name), Transform::from_translation(at.into()));
    let interactive = |name, file| Interactive::new(SaveId::from_name(name), assets.load(file));
    let carriable = |name| Carriable::new(SaveId::from_name(name));

    let root = (Saveable::scope_root(SCOPE), Transform::IDENTITY, Visibility::default());
    commands.spawn(root).with_children(|level| {
        let door = (interactive("door", "door.mova.ron"), props::door(&kit));
        level.spawn((placed("door", [-5.5, 0.0, -1.0]), door));
        let fan = (interactive("fan", "fan.mova.ron"), props::fan(&kit));
        level.spawn((placed("fan", [-0.2, 0.0, -4.95]), fan));
        let lift = (interactive("lift", "lift.mova.ron"), props::lift(&kit));
        level.spawn((placed("lift", [3.2, 0.0, -3.25]), lift));
        let gate = (interactive("gate", "gate.mova.ron"), props::gate(&kit));
        level.spawn((placed("gate", [-0.4, 0.0, -1.65]), gate));
        let player = (Player, Rider::new(SaveId::from_name("player")), props::robot(&kit));
        level.spawn((placed("player", [0.0, 0.7, 2.0]), player));

        for (name, at) in LEVERS {
            level.spawn((
                placed(name, at),
                interactive(name, "lever.mova.ron"),
                props::lever(&kit),
            ));
        }
        for (name, at, gold) in CHESTS {
            let chest = (Chest { gold }, interactive(name, "chest.mova.ron"), props::chest(&kit));
            level.spawn((placed(name, at), chest));
        }
        for (name, at) in CRATES {
            level.spawn((placed(name, at), carriable(name), Obstacle, props::wooden_crate(&kit)));
        }
        for (number, at) in COINS.into_iter().enumerate() {
            let coin = saveable(&format!("coin/{number}")).with_kind("coin");
            level.spawn((coin, Transform::from_translation(at.into()), loot::coin(&kit)));
        }
    });
}
