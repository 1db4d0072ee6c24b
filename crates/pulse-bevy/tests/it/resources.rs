//! Resources and states.

use std::time::Duration;

use bevy_ecs::entity::MapEntities;
use bevy_time::{Time, Virtual};
use pulse_core::save_migration;

use crate::game::*;

#[derive(
    Resource, MapEntities, Clone, Debug, Default, PartialEq, Serialize, Deserialize, SaveData,
)]
#[component(map_entities)]
#[save(class = "test.Quests")]
struct Quests {
    done: Vec<String>,
    #[entities]
    giver: Option<Entity>,
    #[serde(skip)]
    scroll: u32,
}

fn quests(app: &mut App) -> Mut<'_, Quests> {
    app.world_mut().resource_mut()
}

#[test]
fn a_resource_comes_back_with_its_entities_and_keeps_its_unsaved_fields() {
    let folder = tempfile::tempdir().unwrap();
    let slots = Slots::open(&folder).unwrap();
    let mut first = game(&slots);
    let giver = Some(first.save_resource::<Quests>().spawn(Saveable::named("elder")));
    *quests(&mut first) = Quests { done: vec!["rats".into()], giver, scroll: 1 };
    first.save("Slot");

    let mut second = game(&slots);
    quests(second.save_resource::<Quests>()).scroll = 9;
    second.load("Slot");
    second.save("Slot");
    second.load("Slot");
    second.spawn(());
    let giver = Some(second.spawn(Saveable::named("elder")));
    second.update();
    assert_eq!(*quests(&mut second), Quests { done: vec!["rats".into()], giver, scroll: 9 });
}

#[test]
fn nothing_of_a_resource_outlives_the_load_of_a_save_without_it_or_a_new_game() {
    let slots = Slots::in_memory();
    game(&slots).save("Old");
    let mut app = game(&slots);
    app.save_resource::<Quests>().update();
    for request in [Load::slot("Old"), Load::new_game()] {
        quests(&mut app).done.push("rats".into());
        app.save("New");
        app.ask(SaveRequest::new(request)).unwrap();
        assert_eq!(*quests(&mut app), Quests::default());
    }
}

#[derive(Resource, Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "test.Purse", version = 1)]
struct PurseV1(u32);

#[derive(Resource, Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "test.Purse", version = 2)]
struct Purse {
    pennies: u32,
}

#[save_migration]
fn to_pennies(old: PurseV1) -> Purse {
    Purse { pennies: old.0 * 100 }
}

#[test]
fn a_resource_takes_the_migrations_of_its_own_type() {
    let slots = Slots::in_memory();
    game(&slots).insert_resource(PurseV1(3)).save_resource::<PurseV1>().save("Slot");
    let mut patched = game(&slots);
    patched.save_resource::<Purse>().load("Slot");
    assert_eq!(patched.world().resource::<Purse>().pennies, 300);
}

#[test]
fn an_undeclared_entity_in_a_resource_fails_the_save() {
    #[derive(Resource, Clone, Default, Serialize, Deserialize, SaveData)]
    #[save(class = "test.Selected")]
    struct Selected(Option<Entity>);

    let mut app = game(&Slots::in_memory());
    let unit = app.save_resource::<Selected>().spawn(Saveable::named("unit"));
    let end = app.insert_resource(Selected(Some(unit))).ask(SaveRequest::save("Slot"));
    assert_eq!(end.unwrap_err().0, SaveErrorKind::Unwritable);
}

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "test.Pace")]
struct Pace(Option<Duration>);

impl StandIn for Pace {
    type For = Time<Virtual>;

    fn save(time: &Time<Virtual>) -> Result<Self, ModelError> {
        Ok(Self(Some(time.max_delta())))
    }

    fn load(self, current: Option<&Self::For>, _: &World) -> Result<Self::For, ModelError> {
        let mut time = current.copied().unwrap_or_default();
        time.set_max_delta(self.0.unwrap_or(FRAME));
        Ok(time)
    }
}

#[test]
fn a_resource_of_another_crate_is_saved_by_its_stand_in() {
    let slots = Slots::in_memory();
    let mut first = game(&slots);
    first.insert_resource(Time::from_max_delta(7 * FRAME)).save_resource_as::<Pace>().save("Slot");
    let mut second = game(&slots);
    second.save_resource_as::<Pace>().load("Slot");
    assert_eq!(second.world().resource::<Time<Virtual>>().max_delta(), 7 * FRAME);
}

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, SaveData)]
#[save(class = "test.Place")]
enum Place {
    #[default]
    Town,
    Cave,
}

#[test]
fn a_load_enters_the_saved_state_once_and_its_level_gets_its_records() {
    let slots = Slots::in_memory();
    let start = || {
        let mut app = game(&slots);
        app.init_state::<Place>().save_state::<Place>();
        app.add_systems(OnEnter(Place::Cave), |world: &mut World| {
            build_level(world, "cave", &["bat"]);
        });
        app
    };
    let mut first = start();
    first.insert_resource(NextState::Pending(Place::Cave)).update();
    first.edit("bat").insert(Health(2));
    first.save("Slot");

    let mut second = start();
    second.add_systems(Update, |bats: Query<&Health>| assert!(bats.iter().all(|it| it.0 == 2)));
    for _ in 0..2 {
        second.load("Slot");
        second.update();
        assert_eq!(*second.world().resource::<State<Place>>(), Place::Cave);
        assert_eq!(second.get("bat"), Some(Health(2)));
    }
}

#[test]
fn a_player_that_the_saved_state_spawns_again_has_its_record_and_what_it_held() {
    let slots = Slots::in_memory();
    let start = |budget| {
        let mut app = game(&slots);
        app.configure_saves(|it| it.frame_budget(budget));
        app.init_state::<Place>().save_state::<Place>();
        for place in [Place::Town, Place::Cave] {
            app.add_systems(OnEnter(place.clone()), move |mut commands: Commands| {
                let player = (Saveable::named("player"), Transform::IDENTITY, Health(10));
                commands.spawn((player, DespawnOnExit(place.clone())));
            });
        }
        app.update();
        app
    };
    let mut first = start(None);
    first.insert_resource(NextState::Pending(Place::Cave)).update();
    let player = first.edit("player").insert(Health(2)).id();
    first.spawn((Saveable::spawned(id("pet"), "rat"), Transform::IDENTITY, ChildOf(player)));
    first.save("Slot");

    for budget in [None, Some(Duration::ZERO)] {
        let mut second = start(budget);
        second.load("Slot");
        second.update();
        assert_eq!(second.get("player"), Some(Health(2)));
        assert_eq!(second.get("pet"), Some(ChildOf(second.the("player"))));
        second.insert_resource(NextState::Pending(Place::Town)).update();
        let now = (second.get("player"), second.has("pet"));
        assert_eq!(now, (Some(Health(2)), false), "he keeps his state from one level to the next");
    }
}

#[test]
fn the_saved_state_is_entered_after_the_resources_are_loaded_however_small_the_budget() {
    let slots = Slots::in_memory();
    let start = |pennies| {
        let mut app = game(&slots);
        app.configure_saves(|it| it.frame_budget(Some(Duration::ZERO)));
        app.init_state::<Place>().save_state::<Place>();
        app.insert_resource(Purse { pennies }).save_resource::<Purse>();
        app.add_systems(OnEnter(Place::Cave), |purse: Res<Purse>| assert_eq!(purse.pennies, 7));
        app
    };
    start(7).insert_resource(NextState::Pending(Place::Cave)).save("Slot");
    let mut second = start(0);
    second.load("Slot");
    assert_eq!(*second.world().resource::<State<Place>>(), Place::Cave);
}

#[derive(Resource, Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "test.Gold")]
struct Gold(u32);

#[derive(Resource, Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "test.Wealth")]
struct Wealth(u32);

#[test]
fn a_resource_whose_class_is_redirected_keeps_its_value() {
    let slots = Slots::in_memory();
    game(&slots).insert_resource(Gold(30)).save_resource::<Gold>().save("Slot");
    let mut patched = game(&slots);
    patched.configure_saves(|it| it.redirect("test.Gold", "test.Wealth"));
    assert_eq!(patched.save_resource::<Wealth>().load("Slot").problems(), []);
    assert_eq!(patched.world().resource::<Wealth>().0, 30);
    patched.save("Slot");
    assert!(slots.read("Slot").unwrap().unwrap().keys().eq(["test.Wealth"]));
}
