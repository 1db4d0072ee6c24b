//! When `Autosave` saves, and when it does not.

use std::time::Duration;

use crate::game::*;

fn launch(plugin: PulsePlugin, autosave: Autosave) -> App {
    let mut app = game_with(plugin);
    app.init_state::<Screen>().insert_resource(autosave).add_systems(
        OnEnter(Screen::Playing),
        |mut commands: Commands| {
            commands.spawn((Saveable::named("hero"), Health(100), DespawnOnExit(Screen::Playing)));
        },
    );
    app
}

fn declared(slots: &Slots) -> PulsePlugin {
    PulsePlugin::new(slots.clone()).playing_in(Screen::Playing)
}

fn continued(slots: &Slots) -> Option<Vec<u32>> {
    let mut app = launch(declared(slots), Autosave::every(Duration::MAX));
    app.ask(SaveRequest::new(Load::latest())).ok().map(|_| app.healths())
}

#[test]
fn the_title_screen_is_never_saved() {
    for plugin in [declared, |slots: &Slots| PulsePlugin::new(slots.clone())] {
        let slots = Slots::in_memory();
        let mut app = launch(plugin(&slots), Autosave::every(FRAME * 3).and_on_quit());
        app.frames(20);
        assert!(slots.list().unwrap().is_empty());

        app.go(Screen::Playing);
        app.edit("hero").insert(Health(42));
        app.frames(6);
        app.go(Screen::Title);
        let written = app.journal().ends.len();
        app.frames(20);
        app.world_mut().write_message(AppExit::Success);
        app.update();
        assert_eq!(app.journal().ends.len(), written);
        assert_eq!(continued(&slots), Some(vec![42]));
    }
}

#[test]
fn closing_the_game_saves_it_in_play_and_between_two_levels() {
    for screen in [Screen::Playing, Screen::Loading] {
        let slots = Slots::in_memory();
        let mut app = launch(declared(&slots).loading_in(Screen::Loading), Autosave::on_quit());
        app.go(Screen::Playing);
        app.edit("hero").insert(Health(42));
        app.insert_resource(NextState::PendingIfDifferent(screen));
        app.frames(3);
        app.world_mut().write_message(AppExit::Success);
        app.update();
        assert_eq!(continued(&slots), Some(vec![42]));
    }
}

#[test]
fn closing_the_game_in_a_pause_saves_it_or_says_that_the_pause_is_not_play() {
    for is_pause_named in [true, false] {
        let slots = Slots::in_memory();
        let mut plugin = declared(&slots);
        if is_pause_named {
            plugin = plugin.also_playing_in(Screen::Paused);
        }
        let mut app = game_with(plugin);
        app.init_state::<Screen>().insert_resource(Autosave::on_quit());
        app.go(Screen::Playing);
        app.spawn((Saveable::named("hero"), Health(42)));
        app.go(Screen::Paused);
        app.world_mut().write_message(AppExit::Success);
        app.update();

        let refusal = app.journal().ends.pop().unwrap().err().map(|(kind, _)| kind);
        assert_eq!(refusal, (!is_pause_named).then_some(SaveErrorKind::SavingBlocked));
        assert_eq!(continued(&slots), is_pause_named.then(|| vec![42]));
    }
}

#[test]
fn a_game_that_is_closed_with_no_word_is_saved_from_its_standby() {
    for (last_screen, expected) in [(Screen::Playing, Some(vec![42])), (Screen::Title, None)] {
        let slots = Slots::in_memory();
        let mut app = launch(declared(&slots), Autosave::on_quit().with_standby(Duration::ZERO));
        app.add_systems(Last, |progress: Res<SaveProgress>| {
            assert_eq!(progress.status(), Status::Idle);
        });
        app.go(Screen::Playing);
        app.edit("hero").insert(Health(42));
        app.insert_resource(NextState::PendingIfDifferent(last_screen));
        app.frames(3);
        assert!(app.journal().ends.is_empty() && slots.list().unwrap().is_empty());

        // This is all that Bevy's window runner does on Cmd+Q.
        app.world_mut().clear_all();
        assert_eq!(continued(&slots), expected);
    }
}
