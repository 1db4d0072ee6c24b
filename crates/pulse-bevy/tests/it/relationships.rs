//! Relationships other than `ChildOf`.

use crate::game::*;

fn followers(app: &mut App, name: &str) -> Vec<Entity> {
    app.edit(name).get::<Followers>().into_iter().flat_map(|it| it.iter()).collect()
}

#[test]
fn both_sides_come_back_with_the_sources_in_their_order() {
    let (slots, names) = (Slots::in_memory(), ["king", "a", "b", "c", "d", "stray"]);
    let mut first = game(&slots);
    first.level("court", &names);
    let king = first.the("king");
    ["c", "a", "d", "b"].into_iter().for_each(|it| _ = first.edit(it).insert(Follows(king)));
    first.save("Slot");

    let mut second = game(&slots);
    second.spawn(());
    second.level("court", &names);
    let king = second.the("king");
    second.edit("stray").insert(Follows(king));
    second.load("Slot");
    assert_eq!(followers(&mut second, "king"), ["c", "a", "d", "b"].map(|it| second.the(it)));
    assert_eq!(second.get::<Follows>("stray"), None);
}

#[test]
fn a_companion_knows_its_home_after_two_saves_without_it() {
    let slots = Slots::in_memory();
    let mut first = game(&slots);
    let village = first.level("village", &["home"]);
    let home = first.the("home");
    first.spawn((Saveable::named("dog"), Follows(home), Hunts(home)));
    first.update();
    first.world_mut().despawn(village);
    assert_eq!(first.get::<Follows>("dog"), None);
    first.save("One");

    let mut second = game(&slots);
    second.spawn(Saveable::named("dog"));
    second.load("One");
    second.save("Two");
    second.load("Two");
    for app in [&mut first, &mut second] {
        app.level("village", &["home"]);
        app.update();
        let (home, dog) = (app.the("home"), app.the("dog"));
        assert_eq!((app.get("dog"), app.get("dog")), (Some(Follows(home)), Some(Hunts(home))));
        assert_eq!(followers(app, "home"), [dog]);
        assert_eq!(app.journal().problems, []);
    }
}

#[test]
fn a_target_chosen_while_the_old_one_was_away_is_kept() {
    let mut app = game(&Slots::in_memory());
    let village = app.level("village", &["home"]);
    let (home, player) = (app.the("home"), app.spawn(Saveable::named("player")));
    app.spawn((Saveable::named("dog"), Follows(home)));
    app.update();
    app.world_mut().despawn(village);
    app.edit("dog").insert(Follows(player));
    app.update();
    app.level("village", &["home"]);
    app.update();
    assert_eq!(app.get("dog"), Some(Follows(player)));
}

#[test]
fn the_death_of_a_target_ends_the_relationship_without_a_complaint() {
    let mut app = game(&Slots::in_memory());
    app.level("court", &["king", "knight"]);
    let king = app.the("king");
    app.edit("knight").insert(Follows(king));
    app.save("Slot");
    app.edit("king").despawn();
    app.save("Slot");
    app.load("Slot");
    assert_eq!((app.get::<Follows>("knight"), &app.journal().problems[..]), (None, &[][..]));
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[relationship(relationship_target = Contents)]
#[save(class = "test.Inside")]
struct Inside(Entity);

#[derive(Component)]
#[relationship_target(relationship = Inside, linked_spawn)]
struct Contents(Vec<Entity>);

#[test]
fn a_linked_source_dies_with_its_target_in_play_but_not_in_a_load() {
    let mut app = game(&Slots::in_memory());
    app.save_relationship::<Inside>();
    app.spawn(Saveable::named("gem"));
    app.save("Slot");
    let pack = |app: &mut App| {
        let bag = app.spawn(Saveable::spawned(id("bag"), "rat"));
        app.edit("gem").insert(Inside(bag));
        bag
    };
    pack(&mut app);
    app.load("Slot");
    assert_eq!((app.has("bag"), app.get::<Inside>("gem")), (false, None));

    let bag = pack(&mut app);
    app.commands(|commands| commands.entity(bag).destroy());
    assert!(!app.has("gem"));
}

#[test]
#[should_panic = "save_relationship"]
fn a_relationship_is_refused_as_a_plain_component() {
    App::new().save_component::<Follows>();
}

#[test]
fn another_entity_in_a_relationship_follows_its_id_too() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
    #[relationship(relationship_target = Escorts)]
    #[save(class = "test.Escorting")]
    struct Escorting {
        #[relationship]
        ward: Entity,
        #[entities]
        bound_for: Option<Entity>,
    }

    #[derive(Component)]
    #[relationship_target(relationship = Escorting)]
    struct Escorts(Vec<Entity>);

    let slots = Slots::in_memory();
    let mut first = game(&slots);
    first.save_relationship::<Escorting>();
    let [ward, inn] = ["ward", "inn"].map(|name| first.spawn(Saveable::named(name)));
    first.spawn((Saveable::named("guard"), Escorting { ward, bound_for: Some(inn) }));
    first.save("Slot");

    let mut second = game(&slots);
    second.save_relationship::<Escorting>();
    let [_, _, ward] = ["guard", "stranger", "ward"].map(|it| second.spawn(Saveable::named(it)));
    second.load("Slot");
    let bound_for = Some(second.spawn(Saveable::named("inn")));
    second.update();
    assert_eq!(second.get("guard"), Some(Escorting { ward, bound_for }));
}
