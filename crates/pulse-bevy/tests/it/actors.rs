//! Transforms beside models of the game's own, and children whose parent is away.

use pulse_bevy::AwaitsParent;

use crate::game::*;

#[derive(Component, Clone, Debug, PartialEq)]
struct Fuel(u32);

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "actors.Tank")]
struct Tank(u32);

impl SaveModel for Tank {
    type Host = Bevy;

    fn save(&mut self, cx: &mut SaveContext<Bevy>) -> ModelResult {
        self.0 = cx.get::<Fuel>()?.0;
        Ok(Step::Done)
    }

    fn load(&mut self, cx: &mut LoadContext<Bevy>) -> ModelResult {
        cx.insert(Fuel(self.0));
        Ok(Step::Done)
    }

    fn reads() -> Option<Reads<Bevy>> {
        Some(Reads::nothing().component::<Fuel>())
    }
}

fn at(x: f32) -> Transform {
    Transform::from_xyz(x, 0.0, 0.0)
}

#[test]
fn an_entity_with_a_model_of_its_own_keeps_its_transform_also_if_only_that_has_changed() {
    let slots = Slots::in_memory();
    let launch = |fuel| {
        let mut app = game(&slots);
        app.configure_saves(|builder| builder.model::<Tank>());
        app.spawn((Saveable::named("car").with_model::<Tank>(), at(0.0), Fuel(fuel)));
        app
    };
    let mut app = launch(5);
    app.save("a");
    app.save("a");
    app.edit("car").insert(at(7.0));
    app.save("a");

    let mut app = launch(0);
    assert_eq!(app.load("a").problems(), []);
    assert_eq!((app.get("car"), app.get("car")), (Some(Fuel(5)), Some(at(7.0))));
}

/// The hero is on a boat when its harbour is left. Gives where he is once that has returned, and
/// whether he is on the boat: after a deed and then no load, a quickload or a restart.
fn places_after(deed: fn(&mut EntityWorldMut)) -> [(Transform, bool); 3] {
    [(false, false), (true, false), (true, true)].map(|(loads, restarts)| {
        let slots = Slots::in_memory();
        let launch = || {
            let mut app = game(&slots);
            app.spawn((Saveable::named("hero"), at(1.0)));
            app.build_saves().unwrap().update();
            app
        };
        let mut app = launch();
        app.level("harbour", &["boat"]);
        let boat = app.the("boat");
        app.edit("hero").insert(ChildOf(boat));
        app.update();
        app.world_mut().resource_scope(|world, mut saves: Mut<Saves>| {
            saves.leave_scope(world, "harbour").unwrap();
        });
        assert!(app.edit("hero").contains::<AwaitsParent>());

        deed(&mut app.edit("hero"));
        if loads {
            app.save("a");
            if restarts {
                app = launch();
            }
            app.load("a");
        }
        app.level("harbour", &["boat"]);
        app.update();
        assert_eq!(app.journal().problems, []);
        assert!(!app.edit("hero").contains::<AwaitsParent>());
        (app.get("hero").unwrap(), app.edit("hero").contains::<ChildOf>())
    })
}

#[test]
fn a_child_that_is_left_alone_goes_back_under_its_parent() {
    assert_eq!(places_after(|_| {}), [(at(1.0), true); 3]);
}

#[test]
fn a_child_that_is_moved_while_its_parent_is_away_stays_where_it_is() {
    assert_eq!(places_after(|hero| _ = hero.insert(at(7.0))), [(at(7.0), false); 3]);
}

#[test]
fn removing_the_mark_ends_the_wait_for_a_parent_that_is_away() {
    assert_eq!(places_after(|hero| _ = hero.remove::<AwaitsParent>()), [(at(1.0), false); 3]);
}

#[test]
fn an_entity_with_no_transform_keeps_its_parent_also_if_only_that_has_changed() {
    let slots = Slots::in_memory();
    let launch = || {
        let mut app = game(&slots);
        let [hero, chest, ring, coin] =
            ["hero", "chest", "ring", "coin"].map(|name| app.spawn(Saveable::named(name)));
        app.world_mut().entity_mut(chest).add_children(&[ring, coin]);
        (app, hero)
    };
    let (mut app, hero) = launch();
    app.save("a");
    app.save("a");
    app.edit("ring").insert(ChildOf(hero));
    app.edit("coin").remove::<ChildOf>();
    app.save("a");

    let (mut app, hero) = launch();
    assert_eq!(app.load("a").problems(), []);
    assert_eq!((app.get("ring"), app.get::<ChildOf>("coin")), (Some(ChildOf(hero)), None));
}

#[test]
fn a_chain_of_parents_that_would_overflow_the_stack_is_cut_and_stays_in_the_save() {
    const LINKS: u32 = 10_000;
    let slots = Slots::in_memory();
    let mut app = game(&slots);
    let mut last = app.spawn((Saveable::spawned(id("0"), "rat"), at(0.0)));
    for link in 1..LINKS {
        let saveable = Saveable::spawned(id(&link.to_string()), "rat");
        last = app.spawn((saveable, at(1.0), Health(1), ChildOf(last)));
    }
    app.save("long");

    let mut app = game(&slots);
    assert!(app.load("long").to_string().contains("`Limits::with_max_depth`"));
    app.save("again");
    let root = app.the("0");
    app.world_mut().despawn(root);
    assert_eq!(app.healths().len() as u32, LINKS - 512);

    let mut app = game(&slots.with_limits(pulse_core::Limits::default().with_max_depth(LINKS)));
    assert_eq!(app.load("again").problems(), []);
    let world = app.world_mut();
    assert_eq!(world.query::<&ChildOf>().iter(world).count() as u32, LINKS - 1);
}
