//! Checkpoints and rewinds in an app.

use std::time::Duration;

use crate::game::*;

#[derive(Resource, Default)]
struct Heard {
    entries: u32,
    checkpoints: u32,
    rewinds: u32,
}

/// A game in play, with a hero from its level and a rat that is spawned in play.
fn playing(slots: &Slots) -> App {
    let mut app = game_with(PulsePlugin::new(slots.clone()).playing_in(Screen::Playing));
    app.init_state::<Screen>()
        .init_resource::<Heard>()
        .save_resource::<Coins>()
        .add_spawner("pet", || (Health(0), DespawnOnExit(Screen::Playing)))
        .add_observer(|_: On<Checkpointed>, mut heard: ResMut<Heard>| heard.checkpoints += 1)
        .add_observer(|_: On<Rewound>, mut heard: ResMut<Heard>| heard.rewinds += 1)
        .add_systems(
            OnEnter(Screen::Playing),
            |mut commands: Commands, mut heard: ResMut<Heard>| {
                heard.entries += 1;
                commands.spawn((
                    Saveable::named("hero"),
                    Health(10),
                    DespawnOnExit(Screen::Playing),
                ));
            },
        );
    app.go(Screen::Playing);
    app.spawn((Saveable::spawned(id("pet"), "pet"), Health(3), DespawnOnExit(Screen::Playing)));
    app
}

fn request(app: &mut App, request: SaveRequest) {
    app.world_mut().write_message(request);
    app.frames(5);
    assert!(app.journal().ends.is_empty(), "{:?}", app.journal().ends);
}

fn heard(app: &App) -> [u32; 3] {
    let heard = app.world().resource::<Heard>();
    [heard.entries, heard.checkpoints, heard.rewinds]
}

#[test]
fn a_rewind_in_play_leaves_the_level_standing_and_writes_only_what_differs() {
    let mut app = playing(&Slots::in_memory());
    request(&mut app, SaveRequest::new(Save::checkpoint()));
    app.edit("hero").insert(Health(1));
    app.insert_resource(Coins(5));
    let hero = app.the("hero");
    let written = app.edit("pet").get_change_ticks::<Health>().unwrap().changed;

    request(&mut app, SaveRequest::new(Load::back(0)));
    assert_eq!((app.healths(), app.the("hero")), (vec![3, 10], hero));
    assert_eq!(*app.world().resource::<Coins>(), Coins(0));
    assert_eq!(app.edit("pet").get_change_ticks::<Health>().unwrap().changed, written);
    assert_eq!(heard(&app), [1, 1, 1]);
}

#[test]
fn a_retry_from_outside_play_enters_it_again() {
    let mut app = playing(&Slots::in_memory());
    app.edit("hero").insert(Health(7));
    request(&mut app, SaveRequest::new(Save::checkpoint()));
    app.go(Screen::Title);
    assert!(app.healths().is_empty());

    request(&mut app, SaveRequest::new(Load::back(0)));
    assert_eq!((app.state(), app.healths()), (Some(Screen::Playing), vec![3, 7]));
    assert_eq!(heard(&app), [2, 1, 1]);
}

#[test]
fn a_checkpoint_in_every_frame_keeps_no_autosave_from_being_made() {
    let slots = Slots::in_memory();
    let mut app = playing(&slots);
    app.insert_resource(Autosave::every(Duration::from_secs(1)))
        .add_systems(Update, SaveRequest::new(Save::checkpoint()).system());
    app.frames(15);
    assert_eq!(app.journal().ends.len(), 1);
    assert_eq!(slots.list().unwrap().len(), 1);
    assert_eq!(heard(&app)[1], 15);
}
