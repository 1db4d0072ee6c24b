//! The whole game: its screens, its two levels, its buttons and its saves.

use std::time::Duration;

use pulse_bevy::prelude::*;
use serde::{Deserialize, Serialize};
use {
    bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_state::prelude::*, bevy_transform::prelude::*,
};

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Screen {
    #[default]
    Title,
    Loading,
    Playing,
    GameOver,
}

#[derive(SubStates, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[source(Screen = Screen::Playing)]
pub(crate) enum Pause {
    #[default]
    Off,
    On,
}

#[derive(
    States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, SaveData,
)]
#[save(class = "orchard.Level")]
pub(crate) enum Level {
    #[default]
    Meadow,
    Hill,
}

#[derive(Component, Clone, Serialize, Deserialize, SaveData)]
#[save(class = "orchard.Farmer")]
pub(crate) struct Farmer {
    pub(crate) hearts: u32,
}

#[derive(Resource, Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "orchard.Basket")]
pub(crate) struct Basket(pub(crate) u32);

#[derive(Component)]
pub(crate) struct Apple;

#[derive(Component)]
pub(crate) struct Sapling;

/// The frames that the level's assets still need. A real game asks its `AssetServer`.
#[derive(Resource, Default)]
pub(crate) struct AssetDelay(pub(crate) u32);

/// What the player can press. One that the screen does not show does nothing.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Button {
    Continue,
    NewGame,
    Walk,
    Pick,
    Plant,
    Stumble,
    Travel,
    Pause,
    QuickSave,
    QuickLoad,
    SaveAndQuit,
    Close,
}

pub(crate) const HEARTS: u32 = 3;
pub(crate) const APPLES: u32 = 4;

pub(crate) fn add_to(app: &mut App, slots: Slots) {
    app.init_state::<Screen>()
        .add_sub_state::<Pause>()
        .init_state::<Level>()
        .init_resource::<AssetDelay>()
        .add_message::<Button>()
        .add_systems(OnEnter(Screen::Playing), build_level)
        .add_systems(Update, wait_for_assets.run_if(in_state(Screen::Loading)))
        .add_systems(Update, (play.run_if(in_state(Pause::Off)), use_menus).chain());

    // This is all that the game says about saving.
    app.add_plugins(
        PulsePlugin::new(slots).playing_in(Screen::Playing).loading_in(Screen::Loading),
    )
    .insert_resource(Autosave::every(Duration::from_secs(300)).and_on_quit())
    .save_component::<Farmer>()
    .save_resource::<Basket>()
    .save_state::<Level>()
    .add_spawner("sapling", || Sapling);
}

fn scope_of(level: Level) -> Scope {
    format!("{level:?}").into()
}

fn build_level(mut commands: Commands, level: Res<State<Level>>) {
    let scope = scope_of(**level);
    commands.spawn((Saveable::scope_root(scope.clone()), DespawnOnExit(Screen::Playing)));
    for number in 0..APPLES {
        commands
            .spawn((Saveable::named(&format!("{scope}/{number}")).in_scope(scope.clone()), Apple));
    }
    commands.spawn((
        Saveable::named("farmer"),
        Farmer { hearts: HEARTS },
        Transform::IDENTITY,
        DespawnOnExit(Screen::Playing),
    ));
}

fn wait_for_assets(mut delay: ResMut<AssetDelay>, mut screen: ResMut<NextState<Screen>>) {
    match delay.0.checked_sub(1) {
        Some(left) => delay.0 = left,
        None => screen.set(Screen::Playing),
    }
}

fn play(
    mut commands: Commands,
    mut buttons: ResMut<Messages<Button>>,
    farmer: Single<(&mut Farmer, &mut Transform)>,
    apples: Query<Entity, With<Apple>>,
    mut basket: ResMut<Basket>,
    level: Res<State<Level>>,
) {
    let (mut farmer, mut transform) = farmer.into_inner();
    for button in Vec::from_iter(buttons.drain()) {
        match button {
            Button::Walk => transform.translation.x += 1.0,
            Button::Pick => {
                if let Some(apple) = apples.iter().next() {
                    commands.entity(apple).despawn();
                    basket.0 += 1;
                }
            }
            Button::Plant => {
                let sapling = Saveable::spawned(SaveId::random(), "sapling");
                commands.spawn_saveable(sapling.in_scope(scope_of(**level)));
            }
            Button::Stumble => {
                farmer.hearts -= 1;
                if farmer.hearts == 0 {
                    commands.set_state(Screen::GameOver);
                }
            }
            Button::Travel => {
                commands.set_state(if *level == Level::Meadow {
                    Level::Hill
                } else {
                    Level::Meadow
                });
                commands.set_state(Screen::Loading);
            }
            for_a_menu => _ = buttons.write(for_a_menu),
        }
    }
}

fn use_menus(
    mut commands: Commands,
    mut buttons: ResMut<Messages<Button>>,
    mut requests: MessageWriter<SaveRequest>,
    screen: Res<State<Screen>>,
    pause: Option<Res<State<Pause>>>,
) {
    let pause = pause.map(|pause| **pause);
    for button in buttons.drain() {
        match (button, **screen, pause) {
            (Button::Continue, Screen::Title | Screen::GameOver, _) => {
                requests.write(SaveRequest::new(Load::latest()));
            }
            (Button::NewGame, Screen::Title | Screen::GameOver, _) => {
                requests.write(SaveRequest::new(Load::new_game()));
            }
            (Button::Pause, _, Some(Pause::Off)) => commands.set_state(Pause::On),
            (Button::Pause, _, Some(Pause::On)) => commands.set_state(Pause::Off),
            (Button::QuickSave, Screen::Playing, _) => {
                _ = requests.write(SaveRequest::save("Quick"))
            }
            (Button::QuickLoad, Screen::Playing, _) => {
                _ = requests.write(SaveRequest::load("Quick"))
            }
            (Button::SaveAndQuit, _, Some(Pause::On)) => {
                requests.write(SaveRequest::save("Last"));
                commands.set_state(Screen::Title);
            }
            (Button::Close, ..) => _ = commands.write_message(AppExit::Success),
            _ => {}
        }
    }
}
