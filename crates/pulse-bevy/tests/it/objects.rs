//! Entities and levels that come and go, with nothing but Bevy's own spawns and despawns.

use crate::game::*;

#[test]
fn a_spawner_rebuilds_what_is_not_saved_and_its_own_child_is_there_once() {
    let slots = Slots::in_memory();
    let start = || {
        let mut app = game(&slots);
        app.add_spawner("tank", || {
            let barrel = (InnerSaveable::new("barrel"), Health(1));
            (Fur, children![(Fur, children![(InnerSaveable::new("turret"), children![barrel])])])
        });
        app
    };
    let barrel = |tank| id(tank).child("turret").child("barrel");
    let mut first = start();
    for (tank, health) in [("left", 7), ("right", 8)] {
        first.commands(|it| _ = it.spawn_saveable(Saveable::spawned(id(tank), "tank")));
        let barrel = first.all(barrel(tank))[0];
        first.world_mut().entity_mut(barrel).insert(Health(health));
    }
    first.save("Slot");

    let mut second = start();
    second.load("Slot");
    second.load("Slot");
    for (tank, health) in [("left", 7), ("right", 8)] {
        assert!(second.edit(tank).contains::<Fur>());
        let [barrel] = second.all(barrel(tank))[..] else { panic!("not one barrel") };
        assert_eq!(second.world().get(barrel), Some(&Health(health)));
    }
}

#[test]
fn a_batch_spawner_serves_play_and_runs_once_for_a_whole_load() {
    #[derive(Resource, Default)]
    struct Runs(u32);

    let slots = Slots::in_memory();
    let start = || {
        let mut app = game(&slots);
        app.init_resource::<Runs>().add_batch_spawner("ant", |mut runs: ResMut<Runs>| {
            runs.0 += 1;
            (Fur, Health(0))
        });
        app
    };
    let ants = Vec::from_iter((0..100).map(|number| (format!("ant {number}"), Health(number))));
    let mut first = start();
    for (name, health) in ants.clone() {
        let ant = Saveable::spawned(id(&name), "ant");
        first.commands(|it| _ = it.spawn_saveable(ant).insert(health));
        assert!(first.edit(&name).contains::<Fur>());
    }
    first.save("Slot");

    let mut second = start();
    second.load("Slot");
    assert_eq!(second.world().resource::<Runs>().0, 1);
    for (name, health) in ants {
        assert!(second.edit(&name).contains::<Fur>());
        assert_eq!(second.get(&name), Some(health));
    }
}

#[test]
fn a_piece_that_is_attached_later_gets_its_id_then() {
    let mut app = game(&Slots::in_memory());
    let lid = app.spawn(InnerSaveable::new("lid"));
    app.update();
    app.spawn(Saveable::named("chest"));
    app.edit("chest").add_child(lid);
    app.update();
    assert_eq!(app.all(id("chest").child("lid")), [lid]);
}

#[test]
fn a_spawner_that_cannot_run_fails_the_load_and_nothing_is_saved_over_it() {
    #[derive(Resource)]
    struct Meshes;

    let slots = Slots::in_memory();
    let mut app = game(&slots);
    app.add_spawner("owl", |_: Res<Meshes>| Fur).spawn(Saveable::spawned(id("owl"), "owl"));
    app.save("Slot");
    app.edit("owl").despawn();
    assert!(app.ask(SaveRequest::load("Slot")).unwrap_err().1.contains("owl"));
    assert_eq!(app.ask(SaveRequest::save("Slot")).unwrap_err().0, SaveErrorKind::HalfLoaded);
    app.insert_resource(Meshes).load("Slot");
    assert!(app.edit("owl").contains::<Fur>());
}

/// Kills the orc, hurts the bat, and drops a rat that hangs under nothing.
fn raid(app: &mut App) {
    app.edit("orc").despawn();
    app.update();
    app.edit("bat").insert(Health(3));
    let rat = Saveable::spawned(id("rat"), "rat").in_scope("cave");
    app.commands(|it| _ = it.spawn_saveable(rat).insert(Health(1)));
}

fn assert_raided(app: &mut App) {
    assert!(!app.has("orc"));
    assert_eq!([app.get("bat"), app.get("rat")], [Some(Health(3)), Some(Health(1))]);
    assert_eq!(app.journal().problems, []);
}

#[test]
fn despawning_a_level_captures_it_and_spawning_it_brings_all_back() {
    let slots = Slots::in_memory();
    let mut first = game(&slots);
    let cave = first.level("cave", &["orc", "bat"]);
    first.update();
    raid(&mut first);
    first.world_mut().despawn(cave);
    assert!(!first.has("rat"));
    first.save("Elsewhere");

    let mut second = game(&slots);
    second.load("Elsewhere");
    assert_eq!(second.world().resource::<Saves>().waiting_records(), 3);
    for app in [&mut first, &mut second] {
        app.level("cave", &["orc", "bat"]);
        app.update();
        assert_raided(app);
        assert_eq!(app.world().resource::<Saves>().waiting_records(), 0);
    }
}

#[test]
fn a_level_that_is_despawned_and_spawned_in_one_frame_keeps_its_state() {
    let mut app = game(&Slots::in_memory());
    let cave = app.level("cave", &["orc", "bat"]);
    app.update();
    raid(&mut app);
    app.world_mut().despawn(cave);
    app.level("cave", &["orc", "bat"]);
    app.update();
    assert_raided(&mut app);
}

#[test]
fn a_level_that_goes_with_a_plain_container_comes_back_under_the_next() {
    let mut app = game(&Slots::in_memory());
    let build = |app: &mut App| {
        let holder = app.spawn(Transform::from_xyz(100.0, 0.0, 0.0));
        (holder, app.spawn((Saveable::scope_root("cave"), Transform::IDENTITY, ChildOf(holder))))
    };
    let (holder, _) = build(&mut app);
    app.update();
    app.world_mut().despawn(holder);
    app.update();
    let (holder, root) = build(&mut app);
    app.update();
    assert_eq!(app.world().get(root), Some(&ChildOf(holder)));
}

#[test]
fn a_whole_grid_of_levels_that_is_built_again_in_one_frame_keeps_its_state() {
    let mut app = game(&Slots::in_memory());
    let cells = Vec::from_iter((0..16 * 16).map(|cell| cell.to_string()));
    let build = |app: &mut App| Vec::from_iter(cells.iter().map(|it| app.level(it, &[it])));
    let roots = build(&mut app);
    app.update();
    cells.iter().for_each(|cell| _ = app.edit(cell).insert(Health(1)));
    roots.into_iter().for_each(|root| _ = app.world_mut().despawn(root));
    build(&mut app);
    app.save("Slot");
    assert!(cells.iter().all(|cell| app.get(cell) == Some(Health(1))));
}

#[test]
fn a_change_of_state_may_take_a_level_apart_in_any_order() {
    #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
    enum Place {
        #[default]
        Cave,
        Town,
    }

    let mut app = game(&Slots::in_memory());
    app.init_state::<Place>();
    app.add_systems(OnEnter(Place::Cave), |world: &mut World| {
        build_level(world, "cave", &["orc", "bat"]);
        build_level(world, "pit", &["worm"]);
    });
    app.add_systems(
        OnExit(Place::Cave),
        |mut commands: Commands, all: Query<(Entity, &Saveable)>| {
            let mut all = Vec::from_iter(all);
            all.sort_by_key(|(_, saveable)| saveable.is_scope_root());
            all.into_iter().for_each(|(entity, _)| commands.entity(entity).try_despawn());
        },
    );
    app.update();
    raid(&mut app);
    app.edit("worm").insert(Health(4));
    for place in [Place::Town, Place::Cave] {
        app.insert_resource(NextState::Pending(place)).update();
    }
    assert_raided(&mut app);
    assert_eq!(app.get("worm"), Some(Health(4)));
}

#[test]
fn clearing_the_world_in_any_order_loses_nothing() {
    let mut app = game(&Slots::in_memory());
    let roots = [app.level("cave", &["orc", "bat"]), app.level("pit", &["worm"])];
    app.edit("orc").insert(Health(2));
    app.save("Slot");
    app.edit("bat").insert(Health(3));
    app.edit("worm").insert(Health(4));
    app.edit("orc").despawn();
    app.edit("worm").despawn();
    roots.into_iter().for_each(|root| _ = app.world_mut().despawn(root));
    app.update();
    assert_eq!(app.journal().problems, []);

    app.level("cave", &["orc", "bat"]);
    app.level("pit", &["worm"]);
    app.update();
    let health = ["orc", "bat", "worm"].map(|name| app.get::<Health>(name).unwrap().0);
    assert_eq!(health, [2, 3, 4]);
}

#[test]
fn what_is_destroyed_as_its_level_goes_stays_destroyed() {
    let mut app = game(&Slots::in_memory());
    let cave = app.level("cave", &["gem"]);
    app.update();
    let gem = app.the("gem");
    app.commands(|commands| {
        commands.entity(gem).destroy();
        commands.entity(gem).destroy();
        commands.entity(cave).despawn();
    });
    app.update();
    app.level("cave", &["gem"]);
    app.update();
    assert_eq!((app.has("gem"), &app.journal().problems[..]), (false, &[][..]));
}

#[test]
fn a_coin_that_is_taken_in_the_frame_that_placed_it_stays_taken() {
    let mut app = game(&Slots::in_memory());
    app.update();
    let cave = app.level("cave", &["coin"]);
    app.edit("coin").despawn();
    app.update();
    app.world_mut().despawn(cave);
    app.level("cave", &["coin"]);
    app.update();
    assert!(!app.has("coin"));
}

#[test]
fn a_sword_carried_to_another_cell_is_there_and_not_at_home() {
    let mut app = game(&Slots::in_memory());
    let forge = |app: &mut App| {
        let root = app.level("forge", &[]);
        let sword = Saveable::named("sword").in_scope("forge").with_kind("rat");
        (root, app.spawn((sword, ChildOf(root), Transform::IDENTITY)))
    };
    let ((root, sword), hall) = (forge(&mut app), app.level("hall", &[]));
    app.update();
    app.commands(|it| {
        _ = it.entity(sword).move_to_scope(Some("hall".into())).insert(ChildOf(hall))
    });
    app.world_mut().despawn(root);
    app.update();
    forge(&mut app);
    app.update();
    assert_eq!(app.the("sword"), sword);

    app.world_mut().despawn(hall);
    app.update();
    assert!(!app.has("sword"));
    let hall = app.level("hall", &[]);
    app.update();
    assert_eq!(app.get("sword"), Some(ChildOf(hall)));
}

#[test]
fn a_quickload_puts_the_key_back_on_the_floor_or_fails_untouched() {
    for can_rebuild in [true, false] {
        let mut app = game(&Slots::in_memory());
        if can_rebuild {
            app.rebuild_scopes(|In(scope): In<Scope>, world: &mut World| {
                build_level(world, scope.as_str(), &["key", "door"]);
            });
        }
        app.level("cell", &["key", "door"]);
        app.edit("key").insert(Health(4));
        app.save("Quick");
        app.edit("key").despawn();
        app.edit("door").insert(Health(0));
        app.commands(|it| _ = it.spawn_saveable(Saveable::spawned(id("rat"), "rat")));

        let end = app.ask(SaveRequest::load("Quick"));
        if can_rebuild {
            assert_eq!([app.get("key"), app.get("door")], [Some(Health(4)), Some(Health(10))]);
            assert_eq!((app.has("rat"), &app.journal().problems[..]), (false, &[][..]));
        } else {
            assert_eq!(end.unwrap_err().0, SaveErrorKind::CannotRestore);
            assert_eq!((app.has("rat"), app.get("door")), (true, Some(Health(0))));
        }
    }
}

#[test]
fn an_entity_that_appears_frames_after_the_load_has_its_state_before_it_is_drawn() {
    let slots = Slots::in_memory();
    let mut first = game(&slots);
    first.spawn((Saveable::named("statue"), Transform::from_xyz(4.0, 0.0, 0.0)));
    first.save("Slot");

    let mut second = game(&slots);
    second.add_plugins((TaskPoolPlugin::default(), TransformPlugin)).load("Slot");
    second.update();
    assert_eq!(second.world().resource::<Saves>().waiting_records(), 1);
    let appear = |mut it: Commands| _ = it.spawn((Saveable::named("statue"), Transform::IDENTITY));
    second.add_systems(Update, appear).update();
    assert_eq!(second.get::<GlobalTransform>("statue").unwrap().translation().x, 4.0);
}
