//! What a game's observers and change detection see of a load.

use bevy_time::{Fixed, Time, Virtual};

use crate::game::*;

#[derive(Component, Clone)]
struct Enemy;

#[derive(Resource, Default)]
struct Seen(Vec<String>);

#[test]
fn an_observer_of_a_new_entity_sees_its_saved_transform_and_components() {
    let slots = Slots::in_memory();
    let launch = || {
        let mut app = game(&slots);
        app.init_resource::<Seen>().add_batch_spawner("mole", || (Fur, Health(1))).add_observer(
            |add: On<Add<Health>>,
             all: Query<(Option<&Transform>, &Health)>,
             mut seen: ResMut<Seen>| {
                let (transform, health) = all.get(add.entity).unwrap();
                seen.0.push(format!("{:?} {}", transform.map(|it| it.translation.x), health.0));
            },
        );
        app
    };
    let mut app = launch();
    app.level("cave", &[]);
    let rat = |name| Saveable::spawned(id(name), "rat");
    app.spawn((rat("near"), Transform::from_xyz(8.0, 0.0, 0.0), Health(2)));
    app.spawn((rat("far").in_scope("cave"), Transform::from_xyz(9.0, 0.0, 0.0), Health(3)));
    app.spawn((Saveable::spawned(id("mole"), "mole"), Health(4)));
    app.save("a");

    let mut app = launch();
    app.load("a");
    app.level("cave", &[]);
    app.update();
    app.world_mut().resource_mut::<Seen>().0.sort();
    assert_eq!(app.world().resource::<Seen>().0, ["None 4", "Some(8.0) 2", "Some(9.0) 3"]);
}

#[test]
fn the_guard_against_loads_covers_all_that_pulse_removes() {
    let slots = Slots::in_memory();
    let launch = || {
        let mut app = game(&slots);
        let pay = |_: On<Remove<Enemy>>, mut coins: ResMut<Coins>| coins.0 += 10;
        app.save_resource::<Coins>().add_observer(pay.run_if(not(is_loading)));
        app
    };
    let build = |app: &mut App| {
        let root = app.level("cave", &[]);
        for name in ["orc", "troll"] {
            app.spawn((Saveable::named(name).in_scope("cave"), Enemy));
        }
        app.update();
        root
    };
    let mut app = launch();
    build(&mut app);
    app.edit("orc").despawn();
    app.save("a");

    let mut app = launch();
    app.load("a");
    let root = build(&mut app);
    assert!(!app.has("orc"));
    app.world_mut().despawn(root);
    assert!(!app.has("troll"));
    assert_eq!(app.world().resource::<Coins>(), &Coins(10));
}

#[test]
fn a_quickload_changes_only_what_differs_from_the_save() {
    type Touched = Or<(Changed<Health>, Changed<Transform>, Changed<Follows>, Changed<ChildOf>)>;

    let mut app = game(&Slots::in_memory());
    app.init_resource::<Seen>().save_resource::<Coins>().add_systems(
        Last,
        |touched: Query<(&Saveable, Ref<Health>), Touched>,
         coins: Res<Coins>,
         mut seen: ResMut<Seen>| {
            let names =
                touched.iter().map(|(it, health)| format!("{} {}", it.id(), health.is_added()));
            seen.0.extend(names.chain(coins.is_changed().then(|| "coins".to_owned())));
        },
    );
    app.level("cave", &["orc", "troll"]);
    let orc = app.the("orc");
    app.edit("troll").insert(Follows(orc));
    app.save("a");
    app.edit("orc").insert(Health(1));
    app.update();

    app.insert_resource(Seen::default());
    app.load("a");
    assert_eq!(app.world().resource::<Seen>().0, [format!("{} false", id("orc"))]);
}

#[test]
fn two_values_that_skip_different_fields_are_not_taken_for_the_same() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
    #[save(class = "observers.Hands")]
    struct Hands {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        left: Option<u32>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        right: Option<u32>,
    }

    let saved = Hands { left: Some(1), right: None };
    let mut app = game(&Slots::in_memory());
    app.save_component::<Hands>().spawn((Saveable::named("hero"), saved.clone()));
    app.save("a");
    app.edit("hero").insert(Hands { left: None, right: Some(1) });
    app.load("a");
    assert_eq!(app.get("hero"), Some(saved));
}

#[test]
fn a_resource_is_absent_if_it_was_and_a_new_game_gets_it_as_the_app_began() {
    /// It has no `Default`.
    #[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
    #[save(class = "observers.Boss")]
    struct Boss(u32);

    let mut app = game(&Slots::in_memory());
    app.insert_resource(Coins(3)).save_resource::<Coins>().save_resource::<Boss>().update();
    app.world_mut().remove_resource::<Coins>();
    app.insert_resource(Boss(5)).save("a");
    let both = |app: &App| {
        (app.world().get_resource::<Coins>().cloned(), app.world().get_resource::<Boss>().cloned())
    };

    app.ask(SaveRequest::new(Load::new_game())).unwrap();
    assert_eq!(both(&app), (Some(Coins(3)), None));
    app.load("a");
    assert_eq!(both(&app), (None, Some(Boss(5))));
}

#[test]
fn the_clocks_go_on_from_where_they_were_saved() {
    let slots = Slots::in_memory();
    let clocks = |app: &App| {
        let fixed = app.world().resource::<Time<Fixed>>();
        (app.world().resource::<Time<Virtual>>().elapsed(), fixed.elapsed(), fixed.overstep())
    };
    let mut app = game(&slots);
    app.save_clocks().frames(7);
    app.save("a");
    let saved = clocks(&app);
    app.frames(30);
    app.load("a");
    assert_eq!(clocks(&app), saved);
    app.update();
    assert_eq!(clocks(&app).0, saved.0 + FRAME);
}
