//! Title screens, loading screens and quitting: how saves and loads go with an app's states.

use std::time::Duration;

use crate::game::*;

#[derive(
    SubStates, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, SaveData,
)]
#[source(Screen = Screen::Playing)]
#[save(class = "states.Turn")]
enum Turn {
    #[default]
    Build,
    Fight,
}

#[derive(
    States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, SaveData,
)]
#[save(class = "states.Region")]
enum Region {
    #[default]
    Village,
    Cave,
}

/// Play and pause together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct InGame;

impl ComputedStates for InGame {
    type SourceStates = Screen;

    const ALLOW_SAME_STATE_TRANSITIONS: bool = false;

    fn compute(screen: Screen) -> Option<Self> {
        matches!(screen, Screen::Playing | Screen::Paused).then_some(Self)
    }
}

#[derive(Resource, Default)]
struct Diary(Vec<String>);

fn undeclared(slots: &Slots) -> PulsePlugin {
    PulsePlugin::new(slots.clone())
}

fn declared(slots: &Slots) -> PulsePlugin {
    undeclared(slots).playing_in(Screen::Playing)
}

/// A game whose hero is placed on entering play, and whose pets go with that too.
fn launch(plugin: PulsePlugin) -> App {
    let mut app = game_with(plugin);
    app.init_state::<Screen>()
        .init_resource::<Diary>()
        .save_resource::<Coins>()
        .add_spawner("pet", || DespawnOnExit(Screen::Playing))
        .add_systems(OnEnter(Screen::Playing), |mut commands: Commands| {
            commands.spawn((Saveable::named("hero"), Health(100), DespawnOnExit(Screen::Playing)));
            commands.insert_resource(Coins(1));
        });
    app
}

/// Leaves the hero with 42 health and 9 coins, and a pet with 7.
fn play(app: &mut App) {
    app.go(Screen::Playing);
    app.edit("hero").insert(Health(42));
    app.commands(|it| _ = it.spawn_saveable(Saveable::spawned(id("pet"), "pet")).insert(Health(7)));
    app.insert_resource(Coins(9));
    app.frames(2);
}

#[track_caller]
fn assert_is_as_played(app: &mut App) {
    assert_eq!(app.state(), Some(Screen::Playing));
    assert_eq!((app.healths(), app.world().resource()), (vec![7, 42], &Coins(9)));
    assert_eq!(app.journal().problems, []);
}

fn save_on_exit(app: &mut App) {
    app.add_systems(OnExit(Screen::Playing), SaveRequest::save("a").system());
}

#[test]
fn a_save_that_is_asked_for_on_leaving_play_holds_the_game_as_it_was_played() {
    for plugin in [undeclared, declared] {
        let slots = Slots::in_memory();
        let mut app = launch(plugin(&slots));
        save_on_exit(app.save_state::<Screen>());
        play(&mut app);
        app.go(Screen::Title);

        let mut app = launch(plugin(&slots));
        app.save_state::<Screen>().load("a");
        assert_is_as_played(&mut app);
    }
}

#[test]
fn a_button_that_saves_and_quits_saves_neither_the_menu_nor_what_it_resets() {
    let slots = Slots::in_memory();
    let launch = || {
        let mut app = launch(declared(&slots));
        app.init_state::<Region>().save_state::<Region>().save_state::<Screen>();
        app
    };
    let mut app = launch();
    play(&mut app);
    app.go(Region::Cave);
    app.add_systems(Update, |mut commands: Commands, screen: Res<State<Screen>>| {
        if *screen == Screen::Playing {
            commands.write_message(SaveRequest::new(Save::autosave("Auto", 3)));
            commands.write_message(SaveRequest::save("a"));
            commands.set_state(Screen::Title);
            commands.set_state(Region::Village);
        }
    });
    app.frames(4);

    let mut app = launch();
    app.ask(SaveRequest::new(Load::latest())).unwrap();
    assert_is_as_played(&mut app);
    assert_eq!(app.state(), Some(Region::Cave));
}

#[test]
fn a_checkpoint_at_a_change_of_region_holds_the_new_region() {
    for has_loading_screen in [false, true] {
        let slots = Slots::in_memory();
        let launch = |plugin| {
            let mut app = launch(plugin);
            app.init_state::<Region>().save_state::<Region>();
            app
        };
        let mut app = launch(declared(&slots).loading_in(Screen::Loading));
        app.add_systems(OnExit(Region::Village), |mut requests: MessageWriter<SaveRequest>| {
            requests.write(SaveRequest::save("a"));
        });
        play(&mut app);
        if has_loading_screen {
            app.insert_resource(NextState::Pending(Screen::Loading));
        }
        app.go(Region::Cave);

        let mut app = launch(declared(&slots));
        app.load("a");
        assert_is_as_played(&mut app);
        assert_eq!(app.state(), Some(Region::Cave));
    }
}

#[test]
fn nothing_is_saved_outside_play() {
    let mut app = launch(declared(&Slots::in_memory()).loading_in(Screen::Loading));
    for screen in [Screen::Title, Screen::Loading, Screen::Playing, Screen::Title] {
        app.go(screen);
        let refusal = app.ask(SaveRequest::save("a")).err().map(|(kind, _)| kind);
        assert_eq!(refusal, (screen != Screen::Playing).then_some(SaveErrorKind::SavingBlocked));
    }
}

#[test]
fn a_load_goes_in_one_order_whatever_the_budget_and_says_what_has_entered() {
    #[derive(Resource)]
    struct LevelAssets;

    for (plugin, budget) in [undeclared, declared]
        .into_iter()
        .flat_map(|plugin| [None, Some(Duration::ZERO)].map(|budget| (plugin, budget)))
    {
        let slots = Slots::in_memory();
        let launch = || {
            let mut app = launch(plugin(&slots));
            app.save_state::<Screen>()
                .configure_saves(|it| it.frame_budget(budget))
                .add_spawner("bat", |_: Res<LevelAssets>, mut diary: ResMut<Diary>| {
                    diary.0.push("spawner".into());
                })
                .add_systems(
                    OnEnter(Screen::Playing),
                    |mut commands: Commands,
                     by: Res<EnteredBy>,
                     coins: Res<Coins>,
                     mut diary: ResMut<Diary>| {
                        diary.0.push(format!("{:?} enters with {}", *by, coins.0));
                        commands.insert_resource(LevelAssets);
                    },
                )
                .add_observer(|_: On<Loaded>, mut diary: ResMut<Diary>| {
                    diary.0.push("loaded".into())
                });
            app
        };
        let mut app = launch();
        play(&mut app);
        app.spawn(Saveable::spawned(id("bat"), "bat"));
        app.save("a");

        let mut app = launch();
        app.load("a");
        assert_is_as_played(&mut app);
        app.go(Screen::Title);
        app.go(Screen::Playing);
        let expected = ["Load enters with 9", "spawner", "loaded", "Game enters with 9"];
        assert_eq!(app.world().resource::<Diary>().0, expected);
    }
}

#[test]
fn no_system_of_the_game_sees_a_level_that_lacks_its_saved_state() {
    let slots = Slots::in_memory();
    let mut app = launch(declared(&slots));
    play(&mut app);
    app.save("a");

    for loads_over_frames in [false, true] {
        let plugin = declared(&slots);
        let mut app = launch(if loads_over_frames { plugin.loading_over_frames() } else { plugin });
        let look = |all: Query<&Health>| assert_eq!(all.iter().map(|it| it.0).sum::<u32>(), 49);
        app.configure_saves(|it| it.frame_budget(Some(Duration::ZERO)));
        match loads_over_frames {
            true => app.add_systems(Update, look.run_if(in_play)),
            false => app.add_systems(Update, look.run_if(in_state(Screen::Playing))),
        };
        app.load("a");
        app.frames(2);
        assert_is_as_played(&mut app);
    }
}

#[test]
fn a_load_waits_on_the_loading_screen_and_fails_if_that_is_cancelled() {
    let slots = Slots::in_memory();
    let mut app = launch(declared(&slots).loading_in(Screen::Loading));
    play(&mut app);
    app.save("a");

    for next in [Screen::Title, Screen::Playing] {
        app.journal().ends.clear();
        app.journal().problems.clear();
        app.world_mut().write_message(SaveRequest::load("a"));
        app.frames(20);
        assert_eq!((app.state(), app.journal().ends.len()), (Some(Screen::Loading), 0));
        app.go(next);
        assert_eq!(app.journal().ends[0].is_ok(), next == Screen::Playing);
    }
    assert_is_as_played(&mut app);
}

#[test]
fn a_new_game_and_a_quickload_build_the_level_again() {
    let mut app = launch(declared(&Slots::in_memory()));
    app.add_systems(
        OnEnter(Screen::Playing),
        |mut commands: Commands, by: Res<EnteredBy>, mut diary: ResMut<Diary>| {
            commands.spawn((Saveable::named("key"), DespawnOnExit(Screen::Playing)));
            diary.0.push(format!("{:?}", *by));
        },
    );
    play(&mut app);
    app.save("a");
    let key = app.the("key");
    app.commands(|commands| commands.entity(key).destroy());
    app.load("a");
    assert_is_as_played(&mut app);
    assert!(app.has("key"));

    app.ask(SaveRequest::new(Load::new_game())).unwrap();
    assert_eq!((app.healths(), app.world().resource()), (vec![100], &Coins(1)));
    assert_eq!(app.journal().problems, []);
    assert_eq!(app.world().resource::<Diary>().0, ["Game", "Load", "NewGame"]);
}

#[test]
fn a_sub_state_is_set_when_its_source_is_entered() {
    let behind_a_screen = |slots: &Slots| declared(slots).loading_in(Screen::Loading);
    for plugin in [undeclared, behind_a_screen] {
        let slots = Slots::in_memory();
        let launch = || {
            let mut app = launch(plugin(&slots));
            app.add_sub_state::<Turn>().save_state::<Turn>();
            app
        };
        let mut app = launch();
        play(&mut app);
        app.go(Turn::Fight);
        app.save("a");

        let mut app = launch();
        app.world_mut().write_message(SaveRequest::load("a"));
        app.frames(5);
        app.go(Screen::Playing);
        assert_eq!(app.state(), Some(Turn::Fight));
        app.go(Screen::Title);
        app.go(Screen::Playing);
        assert_eq!(app.state(), Some(Turn::Build));
    }
}

#[test]
fn a_game_that_was_saved_in_its_pause_comes_back_by_way_of_play() {
    let slots = Slots::in_memory();
    let launch = || {
        let mut app = game_with(declared(&slots).also_playing_in(InGame));
        app.init_state::<Screen>().add_computed_state::<InGame>().save_state::<Screen>();
        app.add_systems(OnEnter(InGame), |mut commands: Commands| {
            commands.spawn((Saveable::named("hero"), Health(100), DespawnOnExit(InGame)));
        });
        app
    };
    let mut app = launch();
    app.go(Screen::Playing);
    app.edit("hero").insert(Health(42));
    app.go(Screen::Paused);
    app.save("a");

    let mut app = launch();
    app.add_systems(Update, |screen: Res<State<Screen>>| assert_ne!(**screen, Screen::Playing));
    assert_eq!(app.load("a").problems(), []);
    assert_eq!((app.state(), app.healths()), (Some(Screen::Paused), vec![42]));
}

#[test]
fn a_blocking_load_on_the_title_screen_enters_play_in_the_next_frame() {
    let slots = Slots::in_memory();
    let mut app = launch(declared(&slots));
    play(&mut app);
    app.save("a");

    let mut app = launch(declared(&slots));
    app.update();
    let load = |world: &mut World, mut saves: Mut<Saves>| saves.load_slot(world, "a");
    app.world_mut().resource_scope(load).unwrap();
    app.update();
    assert_eq!((app.state(), app.healths()), (Some(Screen::Playing), vec![7, 42]));
}

#[test]
fn play_time_counts_play_alone_and_goes_on_from_a_load() {
    let slots = Slots::in_memory();
    let play_time = || slots.read("a").unwrap().unwrap().metadata().play_time.unwrap();
    let mut app = launch(declared(&slots));
    app.frames(50);
    app.go(Screen::Playing);
    app.frames(7);
    app.save("a");
    assert_eq!(play_time(), FRAME * 10);

    let mut app = launch(declared(&slots));
    app.frames(50);
    app.load("a");
    app.save("a");
    assert_eq!(play_time(), FRAME * 12);
    app.ask(SaveRequest::new(Load::new_game())).unwrap();
    app.save("a");
    assert_eq!(play_time(), FRAME * 2);
}

#[test]
fn play_starts_afresh_after_a_game_over_but_not_after_a_loading_screen() {
    for (between, health) in [(Screen::Title, 100), (Screen::Loading, 42)] {
        let mut app = launch(declared(&Slots::in_memory()).loading_in(Screen::Loading));
        play(&mut app);
        app.go(between);
        app.go(Screen::Playing);
        assert_eq!(app.get("hero"), Some(Health(health)));
    }
}
