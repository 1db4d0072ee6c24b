//! Despawns of which the manager hears only through the hooks of `Saveable`.

use crate::game::*;

fn running_game(slots: &Slots) -> App {
    let mut app = game(slots);
    app.update();
    app
}

#[test]
fn cargo_from_another_level_is_kept_when_its_boat_is_despawned_with_the_lake() {
    let mut app = running_game(&Slots::in_memory());
    app.level("shore", &[]);
    let lake = app.level("lake", &["boat"]);
    let boat = app.the("boat");
    let rat = Saveable::spawned(id("rat"), "rat").in_scope("shore");
    app.spawn((rat, Transform::IDENTITY, Health(5), ChildOf(boat)));
    app.update();
    app.edit("rat").insert(Health(2));

    app.world_mut().despawn(lake);
    app.update();
    app.level("lake", &["boat"]);
    app.update();
    assert_eq!(app.get("rat"), Some(Health(2)));
    assert_eq!(app.get("rat"), Some(ChildOf(app.the("boat"))));
    assert_eq!(app.journal().problems, []);
}

#[test]
fn a_captured_level_that_is_despawned_over_several_frames_comes_back_whole() {
    let mut app = running_game(&Slots::in_memory());
    let root = app.level("cave", &["bat", "gem"]);
    app.update();
    app.edit("bat").insert(Health(2));
    app.world_mut().resource_scope(|world, mut saves: Mut<Saves>| {
        saves.capture_scope(world, "cave").unwrap();
    });
    for entity in [app.the("bat"), app.the("gem"), root] {
        app.world_mut().despawn(entity);
        app.update();
    }

    app.level("cave", &["bat", "gem"]);
    app.update();
    assert_eq!(["bat", "gem"].map(|name| app.get(name)), [Some(Health(2)), Some(Health(10))]);
    assert_eq!(app.journal().problems, []);
}

#[test]
fn a_level_in_no_scope_that_is_despawned_with_no_call_keeps_its_last_state() {
    let build = |app: &mut App| {
        ["chest", "barrel"].map(|name| app.spawn((Saveable::named(name), Health(10))))
    };
    let mut app = running_game(&Slots::in_memory());
    let cellar = build(&mut app);
    app.update();
    app.edit("chest").insert(Health(2));
    for entity in cellar {
        app.world_mut().despawn(entity);
    }
    app.spawn(Saveable::named("well"));
    app.save("a");

    build(&mut app);
    app.update();
    assert_eq!(app.get("chest"), Some(Health(2)));
    assert_eq!(app.journal().problems, []);
}

#[test]
fn a_key_in_no_scope_that_was_despawned_before_the_save_is_absent_after_a_restart() {
    let slots = Slots::in_memory();
    let launch = || {
        let mut app = game(&slots);
        app.spawn((Saveable::named("hero"), Health(10)));
        app.spawn((Saveable::named("key"), Transform::IDENTITY));
        app.update();
        app
    };
    let mut app = launch();
    app.edit("key").despawn();
    for _ in 0..2 {
        app.save("a");
        app = launch();
        assert_eq!(app.load("a").problems(), []);
        assert!(app.has("hero") && !app.has("key"));
    }
}

#[test]
fn an_entity_that_is_despawned_in_any_frame_of_a_load_is_as_saved() {
    for frames in 1.. {
        let mut app = game(&Slots::in_memory());
        app.configure_saves(|builder| builder.frame_budget(Some(std::time::Duration::ZERO)));
        app.level("cave", &["bat"]);
        app.spawn((Saveable::spawned(id("rat"), "rat").in_scope("cave"), Health(2)));
        let rat = app.the("rat");
        app.edit("bat").insert(Hunts(rat));
        app.save("a");
        app.edit("rat").insert(Health(9));

        let is_loading = |app: &App| app.world().resource::<Saves>().status() == Status::Loading;
        app.world_mut().write_message(SaveRequest::load("a"));
        for _ in 0..frames {
            app.update();
        }
        if !is_loading(&app) {
            assert!(frames > 2, "the load is too short to be disturbed");
            break;
        }
        app.edit("rat").despawn();
        while is_loading(&app) {
            app.update();
        }
        assert_eq!(app.get("rat"), Some(Health(2)), "after {frames} frames");
        assert_eq!(app.get("bat"), Some(Hunts(app.the("rat"))), "after {frames} frames");
    }
}

#[test]
fn a_level_that_goes_twice_in_one_frame_leaves_nothing_behind() {
    let mut app = game(&Slots::in_memory());
    let first = app.level("cave", &["bat"]);
    app.update();
    app.world_mut().despawn(first);
    let second = app.level("cave", &["bat"]);
    app.edit("bat").remove::<ChildOf>();
    app.world_mut().despawn(second);
    assert!(!app.has("bat"));
}

#[test]
fn a_level_has_its_saved_state_before_the_next_system_if_the_game_asks() {
    let mut app = running_game(&Slots::in_memory());
    let root = app.level("cave", &["coin", "chest"]);
    app.update();
    app.edit("coin").despawn();
    app.edit("chest").insert(Health(2));
    app.update();
    app.world_mut().despawn(root);
    app.update();

    app.level("cave", &["coin", "chest"]);
    app.world_mut().commands().apply_saved_state();
    app.world_mut().flush();
    assert_eq!(app.healths(), [2]);
}
