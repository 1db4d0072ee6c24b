//! A Bevy game with no window: two levels that stream in and out, each with a coin and a door.
//! `main` plays it by script. In a game, the `bevy_*` imports are all `use bevy::prelude::*`.

use std::time::Duration;

use bevy_time::{TimePlugin, TimeUpdateStrategy};
use serde::{Deserialize, Serialize};
use {bevy_app::prelude::*, bevy_asset::prelude::*, bevy_ecs::prelude::*};
use {bevy_transform::prelude::*, mova_bevy::prelude::*, pulse_bevy::prelude::*};

/// The level that the player is in. It is saved, so a load also chooses the level.
#[derive(Resource, Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "caves.Whereabouts")]
struct Whereabouts(Option<String>);

#[derive(Component)]
struct Level(String);

#[derive(Component)]
struct Coin;

fn build_level(
    In(scope): In<Scope>,
    mut commands: Commands,
    mut definitions: ResMut<Assets<DefinitionAsset>>,
) {
    let placed = |name| Saveable::named(&format!("{scope}/{name}")).in_scope(scope.clone());
    let (coin, door) = (placed("coin"), placed("door"));
    let hinge = presets::hinged_door("Leaf", 90.0, 2.0).build().expect("the preset is valid");
    let leaf = (Name::new("Leaf"), Transform::IDENTITY);
    commands.spawn((
        Level(scope.to_string()),
        Saveable::scope_root(scope),
        Transform::IDENTITY,
        children![
            (coin, Coin, Transform::from_xyz(1.0, 0.0, 3.0)),
            (Interactive::new(door.id(), definitions.add(hinge)), door, children![leaf]),
        ],
    ));
}

/// Keeps the player's level in the world, and no other.
fn stream(at: Res<Whereabouts>, levels: Query<(Entity, &Level)>, mut commands: Commands) {
    let mut missing = at.0.as_deref();
    for (root, level) in &levels {
        if missing.take_if(|wanted| *wanted == level.0).is_none() {
            commands.entity(root).despawn();
        }
    }
    if let Some(level) = missing {
        commands.run_system_cached_with(build_level, level.into());
        commands.apply_saved_state();
    }
}

fn launch(slots: &Slots) -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, AssetPlugin::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(20)))
        .add_plugins((PulsePlugin::new(slots.clone()), MovaPlugin::default(), MovaSavePlugin))
        .init_resource::<Whereabouts>()
        .save_resource::<Whereabouts>()
        .rebuild_scopes(build_level)
        .add_systems(Update, stream.run_if(not(is_loading)))
        .add_observer(|failed: On<SaveFailed>| println!("Not saved: {}", failed.error()))
        .add_observer(|failed: On<LoadFailed>| println!("Not loaded: {}", failed.error()));
    app.finish();
    app
}

fn take_coin_and_open_door(
    coin: Single<Entity, With<Coin>>,
    door: Single<Entity, With<Interactive>>,
    mut commands: Commands,
) {
    commands.entity(*coin).despawn();
    commands.entity(*door).press();
}

fn look(level: Single<&Level>, coins: Query<&Coin>, leaf: Single<&Transform, With<Name>>) {
    let degrees = leaf.rotation.to_axis_angle().1.to_degrees();
    println!("{}: {} coin(s), and the door is at {degrees:.0}°", level.0, coins.count());
}

/// Plays half a second, and then for as long as a save or load takes.
fn play(app: &mut App) -> Result {
    (0..25).for_each(|_| app.update());
    while app.world().resource::<Saves>().status() != Status::Idle {
        app.update();
    }
    Ok(app.world_mut().run_system_cached(look)?)
}

fn enter(app: &mut App, level: &str) -> Result {
    play(app.insert_resource(Whereabouts(Some(level.into()))))
}

fn main() -> Result {
    // A real game uses `Slots::for_game("Studio", "Title")`.
    let slots = Slots::in_memory();
    let app = &mut launch(&slots);
    enter(app, "hall")?;
    app.world_mut().run_system_cached(take_coin_and_open_door)?;
    play(app)?;
    enter(app, "cave")?;
    let mut metadata = Metadata::default();
    metadata.label = Some("Deep in the cave".into());
    app.world_mut().write_message(SaveRequest::new(Save::slot("Slot1").with_metadata(metadata)));
    play(app)?;

    // The next run shows its menu, and the player picks the first row.
    let app = &mut launch(&slots);
    let rows = slots.list()?;
    for row in &rows {
        println!("menu: {} {:?}", row.name(), row.metadata().map(|it| &it.label));
    }
    app.world_mut().write_message(SaveRequest::new(Load::slot(rows[0].name())));
    while app.world().resource::<Messages<Loaded>>().is_empty() {
        app.update();
    }
    play(app)?;

    // The hall was away when the game was saved. Its coin stays taken, and its door swings on.
    enter(app, "hall")
}
