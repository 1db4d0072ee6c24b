//! Components that a save could get wrong without a word: unregistered, required or unreadable ones.

use crate::game::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "parts.Mana")]
struct Mana(u32);

fn save_a_wizard(app: &mut App) -> Report {
    app.spawn((Saveable::named("wizard"), Mana(900)));
    app.save("a")
}

#[test]
fn the_first_save_names_a_component_that_was_never_registered_and_the_line_to_add() {
    let report = save_a_wizard(&mut game(&Slots::in_memory()));
    let [problem] = report.problems() else { panic!("{report}") };
    assert_eq!(problem.class(), Some("parts.Mana"));
    for line in [".save_component::<", ".unsaved::<"] {
        assert!(problem.message().contains(line), "{}", problem.message());
    }
}

#[test]
fn a_component_that_is_said_to_be_unsaved_is_neither_reported_nor_loaded() {
    let mut app = game(&Slots::in_memory());
    assert_eq!(save_a_wizard(app.unsaved::<Mana>()).problems(), []);
    app.edit("wizard").insert(Mana(1));
    app.load("a");
    assert_eq!(app.get("wizard"), Some(Mana(1)));
}

#[test]
fn a_resource_that_was_never_registered_is_named_unless_it_is_said_to_be_unsaved() {
    let launch = || {
        let mut app = game(&Slots::in_memory());
        app.insert_resource(Coins(900)).spawn(Saveable::named("miser"));
        app
    };
    let report = launch().save("a");
    let [problem] = report.problems() else { panic!("{report}") };
    assert_eq!(problem.class(), Some("test.Coins"));
    assert!(problem.message().contains(".save_resource::<"), "{}", problem.message());

    assert_eq!(launch().unsaved::<Coins>().save("a").problems(), []);
    assert_eq!(launch().save_resource::<Coins>().save("a").problems(), []);
}

#[test]
fn a_component_that_was_removed_stays_so_although_another_requires_it() {
    #[derive(Component, Clone, Serialize, Deserialize, SaveData)]
    #[require(Health(1))]
    #[save(class = "parts.Undead")]
    struct Undead;

    let slots = Slots::in_memory();
    let launch = || {
        let mut app = game(&slots);
        app.save_component::<Undead>().spawn(Saveable::named("lich"));
        app
    };
    let mut app = launch();
    app.edit("lich").insert(Undead).remove::<Health>();
    app.save("a");

    for starts_with_health in [true, false] {
        let mut app = launch();
        if starts_with_health {
            app.edit("lich").insert(Health(10));
        }
        app.load("a");
        assert!(app.edit("lich").contains::<Undead>());
        assert_eq!(app.get::<Health>("lich"), None);
    }
}

#[test]
fn the_placeholder_entity_is_saved_as_it_is() {
    let mut app = game(&Slots::in_memory());
    app.spawn((Saveable::named("wolf"), Hunts(Entity::PLACEHOLDER)));
    app.save("a");
    app.edit("wolf").remove::<Hunts>();
    app.load("a");
    assert_eq!(app.get("wolf"), Some(Hunts(Entity::PLACEHOLDER)));
    assert_eq!(app.journal().problems, []);
}

#[test]
fn an_undeclared_entity_beside_a_skipped_field_fails_the_save() {
    #[derive(Component, Clone, Serialize, Deserialize, SaveData)]
    #[save(class = "parts.Aim")]
    struct Aim {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        target: Option<Entity>,
    }

    let mut app = game(&Slots::in_memory());
    app.save_component::<Aim>();
    let deer = app.spawn((Saveable::named("deer"), Aim { target: None }));
    app.spawn((Saveable::named("archer"), Aim { target: Some(deer) }));
    let (kind, message) = app.ask(SaveRequest::save("a")).unwrap_err();
    assert_eq!(kind, SaveErrorKind::Unwritable);
    assert!(message.contains("#[entities]"), "{message}");
}

#[test]
fn a_value_that_would_not_load_fails_every_save_although_it_changes_no_more() {
    #[derive(Component, Clone, Serialize, Deserialize, SaveData)]
    #[serde(try_from = "u8")]
    #[save(class = "parts.Charge")]
    struct Charge(u8);

    impl TryFrom<u8> for Charge {
        type Error = &'static str;

        fn try_from(percent: u8) -> Result<Self, Self::Error> {
            if percent <= 100 { Ok(Self(percent)) } else { Err("it is over 100") }
        }
    }

    let mut app = game(&Slots::in_memory());
    app.save_component::<Charge>();
    app.spawn((Saveable::named("guard"), Charge(50)));
    app.spawn((Saveable::named("hero"), Charge(50)));
    app.save("a");
    app.edit("guard").insert(Charge(60));
    app.edit("hero").insert(Charge(120));
    for _ in 0..3 {
        let (kind, message) = app.ask(SaveRequest::save("a")).unwrap_err();
        assert_eq!(kind, SaveErrorKind::Unwritable);
        assert!(message.contains("it is over 100"), "{message}");
    }

    app.edit("hero").insert(Charge(99));
    app.save("a");
    app.load("a");
    assert_eq!(["guard", "hero"].map(|name| app.get::<Charge>(name).unwrap().0), [60, 99]);
}
