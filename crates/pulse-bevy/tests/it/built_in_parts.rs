//! `Name` and `Disabled`, which are saved with no stand-in.

use bevy_ecs::entity_disabling::Disabled;

use crate::game::*;

fn village(mut app: App, dogs_name: &'static str) -> App {
    app.spawn((Saveable::named("dog"), Name::new(dogs_name)));
    app.spawn(Saveable::named("cat"));
    app.frames(2);
    app
}

fn name(app: &mut App, id: &str) -> Option<String> {
    app.get::<Name>(id).map(|name| name.to_string())
}

#[test]
fn a_disabled_entity_stays_disabled_and_an_enabled_one_enabled() {
    let slots = Slots::in_memory();
    let mut app = village(game(&slots), "Dog");
    app.spawn((Saveable::spawned(id("rat"), "rat"), Disabled));
    app.save("Slot");

    let mut app = village(game(&slots), "Dog");
    app.edit("dog").insert(Disabled);
    app.load("Slot");
    assert!(app.edit("rat").contains::<Disabled>());
    assert!(!app.edit("dog").contains::<Disabled>());
}

#[test]
fn names_from_play_are_saved_and_a_quickload_takes_them_back() {
    let slots = Slots::in_memory();
    let mut app = village(game(&slots), "Dog");
    app.save("Before");
    app.edit("dog").get_mut::<Name>().unwrap().set("Rex");
    app.edit("cat").insert(Name::new("Tom"));
    app.spawn((Saveable::spawned(id("rat"), "rat"), Name::new("Remy")));
    app.save("After");
    app.load("Before");
    assert_eq!([name(&mut app, "dog"), name(&mut app, "cat")], [Some("Dog".into()), None]);

    // The second run saves again what it has loaded.
    for _ in 0..2 {
        let mut app = village(game(&slots), "Dog");
        app.load("After");
        let names = ["dog", "cat", "rat"].map(|it| name(&mut app, it).unwrap());
        assert_eq!(names, ["Rex", "Tom", "Remy"]);
        app.save("After");
    }
}

#[test]
fn a_name_that_was_removed_stays_removed() {
    let slots = Slots::in_memory();
    let mut app = village(game(&slots), "Dog");
    app.save("Slot");
    app.edit("dog").remove::<Name>();
    app.save("Slot");

    let mut app = village(game(&slots), "Dog");
    app.load("Slot");
    assert_eq!(name(&mut app, "dog"), None);
}

#[test]
fn a_save_does_not_undo_a_patch_that_renames_a_placed_entity() {
    let slots = Slots::in_memory();
    village(game(&slots), "Dgo").save("Slot");
    let mut app = village(game(&slots), "Dog");
    app.load("Slot");
    assert_eq!(name(&mut app, "dog").unwrap(), "Dog");
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "test.LoudName")]
struct LoudName(String);

impl StandIn for LoudName {
    type For = Name;

    fn save(name: &Name) -> Result<Self, ModelError> {
        Ok(Self(name.to_uppercase()))
    }

    fn load(self, _: Option<&Name>, _: &World) -> Result<Name, ModelError> {
        Ok(Name::new(self.0))
    }
}

#[test]
fn a_games_own_stand_in_wins() {
    let slots = Slots::in_memory();
    let loud = || {
        let mut app = game(&slots);
        app.save_component_as::<LoudName>();
        village(app, "Dog")
    };
    let mut app = loud();
    app.edit("dog").insert(Name::new("Rex"));
    app.save("Slot");
    let save = slots.read("Slot").unwrap().unwrap();
    let columns = save.objects().columns();
    assert!(columns.iter().all(|it| it.layout().class().as_str() != "pulse.bevy.Name"));

    let mut app = loud();
    app.load("Slot");
    assert_eq!(name(&mut app, "dog").unwrap(), "REX");
}

#[test]
fn a_save_from_before_these_parts_quickloads_with_no_problem_and_no_rebuild() {
    let mut app = App::new();
    app.add_plugins(PulsePlugin::new(Slots::in_memory()))
        .rebuild_unscoped(|| -> () { panic!("the level was rebuilt") });
    let mut app = village(app, "Dog");
    app.edit("cat").insert(Disabled);

    // A manager that is built by hand has no built-in parts, as that of the first release had none.
    let mut old = SaveManager::<Bevy>::builder().build().unwrap();
    let save = old.save_game(app.world_mut()).unwrap();
    let report = app
        .world_mut()
        .resource_scope(|world, mut saves: Mut<Saves>| saves.load_game(world, &save));
    assert_eq!(report.unwrap().problems(), []);
    assert_eq!(name(&mut app, "dog").unwrap(), "Dog");
    assert!(app.edit("cat").contains::<Disabled>());
}

#[test]
fn a_schema_lock_from_before_these_parts_still_holds() {
    let mut app = App::new();
    app.configure_saves(|it| it.without_linked()).build_saves().unwrap();
    let lock = app.world().resource::<Saves>().schema_lock();
    lock.check(concat!(env!("CARGO_MANIFEST_DIR"), "/schema.lock")).unwrap();
}
