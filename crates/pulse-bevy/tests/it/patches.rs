//! Patches to a game on Bevy: its components, its resources and its levels.

use crate::game::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "test.Mind")]
struct Mind {
    #[entities]
    prey: Entity,
    #[entities]
    leader: Entity,
}

#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "test.Pennies")]
struct Pennies(u32);

#[test]
fn components_with_entities_are_merged_and_a_resource_is_replaced() {
    let slots = Slots::in_memory();
    let mut first = game(&slots);
    first.save_resource::<Coins>().insert_resource(Coins(9));
    first.level("wood", &["wolf", "hare", "alpha"]);
    let (hare, alpha) = (first.the("hare"), first.the("alpha"));
    first.edit("wolf").insert((Hunts(hare), Follows(alpha)));
    first.save("a");

    let merge = SavePatch::part("merge", |hunts: Hunts, object| {
        let follows = object.take::<Follows>()?.ok_or("it follows no one")?;
        Ok(object.insert(&Mind { prey: hunts.0, leader: follows.0 })?)
    });
    let mint = SavePatch::static_model("mint", Coins::CLASS, |coins: Coins, statics| {
        Ok(statics.insert(Pennies::CLASS, &Pennies(coins.0 * 100))?)
    });
    let mut second = game(&slots);
    second.save_component::<Mind>().save_resource::<Pennies>();
    second.configure_saves(|it| it.patch(merge).patch(mint));
    second.level("wood", &["wolf", "hare", "alpha"]);
    assert_eq!(second.load("a").problems(), []);

    let expected = Mind { prey: second.the("hare"), leader: second.the("alpha") };
    assert_eq!((second.get("wolf"), second.get::<Hunts>("wolf")), (Some(expected), None));
    assert_eq!(second.world().resource::<Pennies>(), &Pennies(900));
}

fn vault(slots: &Slots, x: f32, health: u32) -> App {
    let mut app = game(slots);
    app.follows_level::<ActorModel>().follows_level::<Health>();
    app.spawn(Saveable::scope_root("vault"));
    for name in ["untouched", "hurt"] {
        let place = Transform::from_xyz(x, 0.0, 0.0);
        app.spawn((Saveable::named(name).in_scope("vault"), place, Health(health)));
    }
    app.frames(1);
    app
}

#[test]
fn what_is_untouched_follows_the_level() {
    let slots = Slots::in_memory();
    let mut first = vault(&slots, 1.0, 10);
    // The second save reads only what has changed.
    first.save("a");
    first.edit("hurt").insert(Health(3));
    first.save("a");

    for (x, health) in [(2.0, 20), (3.0, 30)] {
        let mut next = vault(&slots, x, health);
        assert_eq!(next.load("a").problems(), []);
        assert_eq!(next.healths(), [3, health]);
        assert_eq!(next.get::<Transform>("hurt").unwrap().translation.x, x);
        next.save("a");
    }
}

#[test]
fn an_object_follows_the_level_although_an_earlier_sibling_has_been_picked_up() {
    let slots = Slots::in_memory();
    let [mut first, mut patched] = [12.0, 14.0].map(|x| {
        let mut app = game(&slots);
        app.follows_level::<ActorModel>();
        app.level("cave", &["coin", "chest", "barrel"]);
        for name in ["chest", "barrel"] {
            app.edit(name).insert(Transform::from_xyz(x, 0.0, 0.0));
        }
        app.frames(1);
        app
    });
    first.edit("coin").despawn();
    first.edit("barrel").insert(Transform::from_xyz(3.0, 0.0, 0.0));
    first.save("a");

    patched.load("a");
    let x = ["chest", "barrel"].map(|it| patched.get::<Transform>(it).unwrap().translation.x);
    assert_eq!(x, [14.0, 3.0]);
}

#[test]
fn the_lock_notices_a_component_or_a_resource_that_is_no_longer_saved() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("schema.lock");
    let lock_of = |register: fn(&mut App) -> &mut App| {
        let mut app = game(&Slots::in_memory());
        register(app.configure_saves(|it| it.without_linked())).build_saves().unwrap();
        app.world().resource::<Saves>().schema_lock()
    };
    lock_of(|app| app.save_component::<Mind>().save_resource::<Coins>()).update(&file).unwrap();
    let error = lock_of(|app| app).check(&file).unwrap_err().to_string();
    assert!(error.contains(r#".discard(SavedName::class("test.Mind"))"#), "{error}");
    assert!(error.contains(r#".discard(SavedName::key("test.Coins"))"#), "{error}");
    lock_of(|app| {
        app.configure_saves(|it| it.discard("test.Mind").discard("test.Coins"))
            .save_resource::<Pennies>()
    })
    .update(&file)
    .unwrap();
}
