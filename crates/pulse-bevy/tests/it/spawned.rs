//! Entities that are saved by one marker, clones, and kinds with no spawner.

use crate::game::*;

#[derive(Component, Clone, Serialize, Deserialize, SaveData)]
#[save(class = "test.Dart")]
#[require(SpawnedSaveable, Transform, Health(1))]
struct Dart;

fn range(slots: &Slots) -> App {
    let mut app = game(slots);
    app.save_component::<Dart>()
        .add_spawner("cart", || (Health(20), children![(InnerSaveable::new("wheel"), Health(30))]));
    app.update();
    app
}

fn saveable(app: &App, entity: Entity) -> &Saveable {
    app.world().get(entity).unwrap()
}

fn scope(app: &App, entity: Entity) -> Option<&str> {
    saveable(app, entity).scope().map(Scope::as_str)
}

/// The healths that another run of the game has after it has loaded this one's save.
fn resumed(app: &mut App, slots: &Slots) -> Vec<u32> {
    assert_eq!(app.save("Slot").problems(), []);
    let mut next = range(slots);
    assert_eq!(next.load("Slot").problems(), []);
    next.healths()
}

#[test]
fn a_required_marker_saves_an_entity_with_no_id_kind_or_spawner() {
    let slots = Slots::in_memory();
    let mut app = range(&slots);
    app.spawn((Dart, Health(2)));
    app.spawn((Dart, Health(3)));
    assert_eq!(resumed(&mut app, &slots), [2, 3]);

    app.spawn(Dart);
    app.load("Slot");
    assert_eq!(app.healths(), [2, 3]);
}

#[test]
fn an_id_that_the_game_gives_wins_over_the_marker() {
    let mut app = range(&Slots::in_memory());
    let placed = app.spawn((Dart, Saveable::named("trap")));
    let piece = app.spawn((Dart, InnerSaveable::new("tip"), ChildOf(placed)));
    assert_eq!(saveable(&app, placed).id(), id("trap"));
    assert_eq!(saveable(&app, piece).id(), id("trap").child("tip"));
}

#[test]
fn a_marked_child_leaves_and_returns_with_its_level() {
    let mut app = range(&Slots::in_memory());
    let root = app.level("cave", &[]);
    app.spawn((Dart, Health(7), ChildOf(root)));
    app.update();
    app.world_mut().despawn(root);
    app.update();
    assert_eq!(app.healths(), [0; 0]);

    app.level("cave", &[]);
    app.update();
    assert_eq!(app.healths(), [7]);
}

#[test]
fn marked_entities_follow_what_they_hang_under_into_another_scope() {
    let mut app = range(&Slots::in_memory());
    let root = app.level("cave", &[]);
    let player = app.spawn(Saveable::named("player"));
    let quiver = app.spawn(Dart);
    let dart = app.spawn((Dart, ChildOf(quiver)));
    for (parent, expected) in [(root, Some("cave")), (player, None)] {
        app.world_mut().entity_mut(quiver).insert(ChildOf(parent));
        app.update();
        assert_eq!([scope(&app, quiver), scope(&app, dart)], [expected; 2]);
    }
}

#[test]
fn a_marker_in_a_scene_asset_gives_no_id_there() {
    let mut asset = World::new();
    let dart = asset.spawn(Dart).id();
    asset.flush();
    assert!(asset.get::<Saveable>(dart).is_none());
}

#[test]
fn a_clone_is_an_object_of_its_own() {
    let slots = Slots::in_memory();
    let mut app = range(&slots);
    let rat = app.spawn((Saveable::spawned(SaveId::random(), "rat"), Health(2)));
    let dart = app.spawn((Dart, Health(3)));
    let placed = app.spawn((Saveable::named("statue"), Health(4)));
    app.update();
    for original in [rat, dart, placed] {
        app.world_mut().entity_mut(original).clone_and_spawn();
    }
    // The other run has no level to place the statue, but it gets the statue's clone.
    assert_eq!(resumed(&mut app, &slots), [2, 2, 3, 3, 4]);
}

#[test]
fn the_pieces_of_a_clone_are_its_own_and_a_piece_cloned_alone_is_an_object() {
    let slots = Slots::in_memory();
    let mut app = range(&slots);
    app.commands(|it| _ = it.spawn_saveable(Saveable::spawned(id("cart"), "cart")));
    let copy = app.edit("cart").clone_and_spawn_with_opt_out(|it| _ = it.linked_cloning(true));
    app.update();
    let wheel = app.world().get::<Children>(copy).unwrap()[0];
    assert_eq!(saveable(&app, wheel).id(), saveable(&app, copy).id().child("wheel"));

    app.world_mut().entity_mut(wheel).insert(Health(31)).clone_and_spawn();
    assert_eq!(resumed(&mut app, &slots), [20, 20, 30, 31, 31]);
}

#[test]
fn a_saveable_that_is_moved_to_another_entity_keeps_its_id() {
    let mut app = range(&Slots::in_memory());
    let from = app.spawn(Saveable::named("soul"));
    let to = app.spawn(());
    app.world_mut().entity_mut(from).move_components::<Saveable>(to);
    assert_eq!(app.the("soul"), to);
}

#[test]
fn a_kind_with_no_spawner_is_reported_at_every_save() {
    let mut app = range(&Slots::in_memory());
    app.spawn((Saveable::spawned(SaveId::random(), "Rat"), Transform::IDENTITY));
    app.spawn(Saveable::named("well").with_kind("needs none"));
    for _ in 0..3 {
        let report = app.save("Slot");
        let [problem] = report.problems() else { panic!("{report}") };
        assert_eq!(problem.kind(), ProblemKind::UnknownKind);
        assert!(report.to_string().contains("\"Rat\""), "{report}");
    }
}

#[test]
fn a_game_whose_marked_entities_are_all_gone_is_not_autosaved() {
    let slots = Slots::in_memory();
    let mut app = App::new();
    app.add_plugins(PulsePlugin::new(slots.clone()))
        .save_resource::<Coins>()
        .insert_resource(Autosave::on_quit())
        .update();
    let hero = app.spawn(SpawnedSaveable);
    app.insert_resource(Coins(5)).update();
    app.world_mut().despawn(hero);
    app.world_mut().write_message(AppExit::Success);
    app.update();
    assert!(slots.list().unwrap().is_empty());
}
