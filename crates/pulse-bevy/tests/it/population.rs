//! Levels that spawn entities which have only the marker, and no id of their own.

use crate::game::*;

#[derive(Component, Serialize, Deserialize, SaveData)]
#[save(class = "population.Goblin")]
#[require(SpawnedSaveable, Transform)]
struct Goblin;

#[derive(Component, Serialize, Deserialize, SaveData)]
#[save(class = "population.Boss")]
#[require(SpawnedSaveable, Transform)]
struct Boss;

fn launch(slots: &Slots) -> App {
    let mut app = game(slots);
    app.save_component::<Goblin>().save_component::<Boss>().update();
    app.spawn(Saveable::named("player"));
    app
}

/// The goblins have a health of 1, 2 and so on. A boss comes ahead of them, and has 100.
fn build_cave(app: &mut App, goblins: u32, has_boss: bool) -> Entity {
    let root = app.level("cave", &[]);
    if has_boss {
        app.spawn((Boss, Health(100), ChildOf(root)));
    }
    for health in 1..=goblins {
        app.spawn((Goblin, Health(health), ChildOf(root)));
    }
    root
}

fn enter_cave(app: &mut App, goblins: u32, has_boss: bool) -> Entity {
    let root = build_cave(app, goblins, has_boss);
    app.frames(2);
    root
}

fn leave(app: &mut App, root: Entity) {
    app.world_mut().despawn(root);
    app.frames(2);
    assert_eq!(app.healths(), [0; 0]);
}

fn kill(app: &mut App, health: u32) {
    let world = app.world_mut();
    let mut living = world.query::<(Entity, &Health)>();
    let (victim, _) = living.iter(world).find(|(_, it)| it.0 == health).unwrap();
    world.despawn(victim);
    app.update();
}

#[test]
fn a_visit_adds_no_copies_and_brings_back_none_of_the_dead() {
    let mut app = launch(&Slots::in_memory());
    let mut root = enter_cave(&mut app, 3, false);
    for (victim, survivors) in [(2, &[1, 3][..]), (1, &[3]), (3, &[])] {
        kill(&mut app, victim);
        leave(&mut app, root);
        root = enter_cave(&mut app, 3, false);
        assert_eq!(app.healths(), survivors);
    }
    assert_eq!(app.journal().problems, []);
}

#[test]
fn what_a_later_visit_has_more_of_is_added_once() {
    let mut app = launch(&Slots::in_memory());
    let mut root = enter_cave(&mut app, 2, false);
    kill(&mut app, 1);
    for _ in 0..2 {
        leave(&mut app, root);
        root = enter_cave(&mut app, 3, true);
        assert_eq!(app.healths(), [2, 3, 100]);
    }
}

#[test]
fn what_play_has_spawned_in_a_level_does_not_count_as_the_levels() {
    let mut app = launch(&Slots::in_memory());
    let root = enter_cave(&mut app, 1, false);
    app.spawn((Goblin, Health(50), ChildOf(root)));
    app.update();
    leave(&mut app, root);
    enter_cave(&mut app, 2, false);
    assert_eq!(app.healths(), [1, 2, 50]);
}

#[test]
fn a_load_gives_the_same_goblins_whether_the_level_is_built_before_it_or_after() {
    let slots = Slots::in_memory();
    let mut app = launch(&slots);
    enter_cave(&mut app, 3, false);
    kill(&mut app, 2);
    app.save("Slot");

    for is_built_before in [true, false] {
        let mut app = launch(&slots);
        let early = is_built_before.then(|| build_cave(&mut app, 3, false));
        app.load("Slot");
        app.frames(2);
        let root = early.unwrap_or_else(|| enter_cave(&mut app, 3, false));
        assert_eq!(app.healths(), [1, 3]);

        leave(&mut app, root);
        enter_cave(&mut app, 3, false);
        assert_eq!(app.healths(), [1, 3]);
        assert_eq!(app.journal().problems, []);
    }
}

#[test]
fn a_boss_who_is_undone_by_a_quickload_comes_at_the_next_visit() {
    let mut app = launch(&Slots::in_memory());
    let root = enter_cave(&mut app, 1, false);
    app.save("Quick");
    leave(&mut app, root);
    let root = enter_cave(&mut app, 1, true);
    app.load("Quick");
    assert_eq!(app.healths(), [1]);

    leave(&mut app, root);
    enter_cave(&mut app, 1, true);
    assert_eq!(app.healths(), [1, 100]);
}

#[test]
fn a_new_game_has_all_its_goblins_again() {
    let mut app = launch(&Slots::in_memory());
    let root = enter_cave(&mut app, 2, false);
    kill(&mut app, 1);
    leave(&mut app, root);
    app.ask(SaveRequest::new(Load::new_game())).unwrap();
    enter_cave(&mut app, 2, false);
    assert_eq!(app.healths(), [1, 2]);
}

/// `tests/golden/population.pulse` is of a cave with three goblins and a boss, after the second
/// goblin has died.
#[test]
fn the_golden_save_knows_what_its_level_has_spawned() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/population.pulse");
    let slots = Slots::in_memory();
    slots.import_file("Slot", std::fs::read(path).unwrap()).unwrap();
    let mut app = launch(&slots);
    app.load("Slot");
    app.frames(2);
    enter_cave(&mut app, 3, true);
    assert_eq!(app.healths(), [1, 3, 100]);
}
