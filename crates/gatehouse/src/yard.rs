//! The game: a keeper, some coins, and a slow gate.

use bevy::ecs::system::SystemParam;
use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use mova_bevy::prelude::*;
use pulse_bevy::prelude::*;
use serde::{Deserialize, Serialize};

const CENTER: Vec2 = vec2(-200.0, 0.0);
const HALF_SIZE: Vec2 = vec2(250.0, 190.0);
const KEEPER_SIZE: f32 = 24.0;
const SPEED: f32 = 160.0;

/// How far the gate slides, and how long that takes. There is time to save in the middle of it.
const GATE_WIDTH: f32 = 120.0;
const GATE_SECONDS: f64 = 12.0;

const COINS: [[f32; 2]; 6] = [
    [-120.0, -110.0],
    [-340.0, -70.0],
    [-30.0, -60.0],
    [-330.0, 120.0],
    [-200.0, 130.0],
    [-70.0, 120.0],
];

pub const GOLD: Color = Color::srgb(1.0, 0.8, 0.25);

pub fn plugin(app: &mut App) {
    let play = (walk, collect, work_gate.run_if(input_just_pressed(KeyCode::KeyE)));
    app.init_resource::<Purse>()
        .insert_resource(ClearColor(Color::srgb_u8(24, 29, 43)))
        .add_systems(Startup, build)
        .add_systems(Update, play.chain().run_if(in_play));
}

#[derive(Resource, Default, Serialize, Deserialize, SaveData)]
#[save(class = "gatehouse.Purse")]
pub struct Purse {
    gold: u32,
}

#[derive(Component)]
struct Keeper;

#[derive(Component)]
struct Coin;

#[derive(Component)]
struct Bars;

/// The keeper cannot walk through its sprite.
#[derive(Component)]
struct Solid;

/// What there is to say about a game.
#[derive(SystemParam)]
pub struct Summary<'w, 's> {
    purse: Res<'w, Purse>,
    bars: Query<'w, 's, &'static Transform, With<Bars>>,
}

impl Summary<'_, '_> {
    pub fn text(&self) -> String {
        let opened = self.bars.single().map_or(0.0, |bars| bars.translation.x / GATE_WIDTH);
        format!("{} gold, gate {:.1}% open", self.purse.gold, opened * 100.0)
    }
}

pub fn coin() -> impl Bundle {
    (Coin, Sprite::from_color(GOLD, Vec2::splat(14.0)))
}

fn build(mut commands: Commands, mut definitions: ResMut<Assets<DefinitionAsset>>) -> Result {
    commands.spawn(Camera2d);
    let block = |color, size: Vec2, at: Vec2, depth| {
        (Sprite::from_color(color, size), Transform::from_translation((CENTER + at).extend(depth)))
    };
    commands.spawn(block(Color::srgb_u8(70, 104, 76), HALF_SIZE * 2.0, Vec2::ZERO, -2.0));
    let wall_size = vec2(HALF_SIZE.x - GATE_WIDTH / 2.0, 28.0);
    for side in [-1.0, 1.0] {
        let at = vec2(side * (HALF_SIZE.x - wall_size.x / 2.0), 30.0);
        commands.spawn((Solid, block(Color::srgb_u8(160, 164, 176), wall_size, at, 1.0)));
    }

    let slide = presets::sliding_door("Bars", [0.0; 3], [GATE_WIDTH, 0.0, 0.0], GATE_SECONDS);
    let gate = Saveable::named("gate");
    let bars = Sprite::from_color(Color::srgb_u8(201, 120, 62), vec2(GATE_WIDTH, 16.0));
    commands.spawn((
        Interactive::new(gate.id(), definitions.add(slide.build()?)),
        gate,
        Transform::from_xyz(CENTER.x, 30.0, 0.0),
        Visibility::default(),
        children![(Name::new("Bars"), Bars, Solid, bars)],
    ));

    let keeper = block(Color::WHITE, Vec2::splat(KEEPER_SIZE), vec2(0.0, -110.0), 2.0);
    commands.spawn((Saveable::named("keeper"), Keeper, keeper));
    for (number, [x, y]) in COINS.into_iter().enumerate() {
        let saveable = Saveable::named(&format!("coin/{number}")).with_kind("coin");
        commands.spawn((saveable, Transform::from_xyz(x, y, -1.0), coin()));
    }
    Ok(())
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut keeper: Single<&mut Transform, With<Keeper>>,
    solids: Query<(&Sprite, &GlobalTransform), With<Solid>>,
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let direction = vec2(axis(KeyCode::KeyA, KeyCode::KeyD), axis(KeyCode::KeyS, KeyCode::KeyW));
    let from = keeper.translation.truncate();
    let reach = HALF_SIZE - KEEPER_SIZE / 2.0;
    let step = direction.normalize_or_zero() * SPEED * time.delta_secs();
    let to = (from + step).clamp(CENTER - reach, CENTER + reach);

    // The gate may close on the keeper, who can then still walk out.
    let is_in_the_way = |(sprite, place): (&Sprite, &GlobalTransform)| {
        let size = sprite.custom_size.unwrap_or_default() + KEEPER_SIZE;
        let area = Rect::from_center_size(place.translation().truncate(), size);
        area.contains(to) && !area.contains(from)
    };
    if to != from && !solids.iter().any(is_in_the_way) {
        keeper.translation = to.extend(keeper.translation.z);
    }
}

fn collect(
    mut commands: Commands,
    keeper: Single<&Transform, With<Keeper>>,
    coins: Query<(Entity, &Transform), With<Coin>>,
    mut purse: ResMut<Purse>,
) {
    for (coin, place) in &coins {
        if place.translation.truncate().distance(keeper.translation.truncate()) < KEEPER_SIZE {
            commands.entity(coin).destroy();
            purse.gold += 1;
        }
    }
}

fn work_gate(mut commands: Commands, gate: Single<Entity, With<Interactive>>) {
    commands.entity(*gate).press();
}
