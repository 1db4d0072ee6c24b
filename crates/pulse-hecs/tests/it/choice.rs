//! How an object gets its model class.

use std::any::Any;

use hecs::World;
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::{Chooser, Hook, ManagerBuilder, STOCK_CLASS};
use serde::{Deserialize, Serialize};

use crate::game::*;

const SETTINGS: &str = r#"
default_model_class = "play.Coffer"

[default_model_factory]
name = "last data"
rules = [{ tags = "last data", model = "play.Vault" }]

[[save_model_factories]]
name = "early data"
rules = [{ tags = "early data", model = "play.Coffer" }]

[[save_model_factories]]
name = "late data"
rules = [
    { tags = "late data", model = "play.Urn" },
    { kind = "safe", tags = ["iron", "locked"], model = "play.Vault" },
    { scope = "crypt", model = "play.Urn" },
]
"#;

fn bare() -> ManagerBuilder<Hecs> {
    SaveManager::builder().without_linked()
}

fn with_file(text: &str) -> ManagerBuilder<Hecs> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("pulse.toml"), text).unwrap();
    let builder = bare().model::<Coffer>().model::<Urn>().model::<Vault>();
    builder.settings_file(folder.path().join("pulse.toml"))
}

#[test]
fn each_step_of_the_choice_beats_all_that_follow() {
    let (coffer, urn, vault) =
        (ModelClass::of::<Coffer>(), ModelClass::of::<Urn>(), ModelClass::of::<Vault>());
    let mut manager = with_file(SETTINGS)
        .default_factory(Gives("last code", urn, |cx| cx.saveable().has_tag("last code")))
        .factory(Gives("early", vault, |cx| cx.saveable().has_tag("early")))
        .factory(Gives("late", coffer, |cx| cx.saveable().has_tag("late")))
        .build()
        .unwrap();
    manager.register_factory(Gives("in play", urn, |cx| cx.saveable().has_tag("in play"))).unwrap();
    let factory = |name: &str| Chooser::Factory(name.into());
    let steps = [
        ("own", Chooser::Object, "play.Vault"),
        ("in play", factory("in play"), "play.Urn"),
        ("late", factory("late"), "play.Coffer"),
        ("early", factory("early"), "play.Vault"),
        ("late data", factory("late data"), "play.Urn"),
        ("early data", factory("early data"), "play.Coffer"),
        ("posed", factory("pulse.Actors"), "pulse.hecs.Actor"),
        ("last data", Chooser::DefaultDataFactory("last data".into()), "play.Vault"),
        ("last code", Chooser::DefaultCodeFactory("last code".into()), "play.Urn"),
        ("anything", Chooser::DefaultClass, "play.Coffer"),
    ];

    let mut world = World::new();
    for (at, (name, chooser, class)) in steps.iter().enumerate() {
        // This step and every later one would answer for it.
        let tagged = steps[at..].iter().fold(Saveable::named(name), |it, step| it.with_tag(step.0));
        let posed = tagged.has_tag("posed");
        let object =
            world.spawn((if at == 0 { tagged.with_model::<Vault>() } else { tagged }, Purse(1)));
        if posed {
            world.insert_one(object, Pose::IDENTITY).unwrap();
        }

        let (cached, walk) =
            (manager.cached_model_count(), manager.explain(&world, object).unwrap());
        assert_eq!(walk.answered(), chooser);
        assert!(walk.declined().iter().eq(steps[..at].iter().map(|step| &step.1)), "{walk}");
        assert_eq!(manager.resolve_model_class(&world, object).unwrap().name(), *class);
        assert_eq!(manager.cached_model_count(), cached, "resolving creates no model");

        let save = manager.save_game(&mut world).unwrap();
        let created = save.objects().get(id(name)).unwrap().model().unwrap();
        assert_eq!(created.layout().class().as_str(), *class);
    }
}

#[test]
fn an_explanation_reads_as_a_list_of_who_was_asked() {
    let mut game = Game::new();
    let rock = game.world.spawn((Saveable::named("rock"), Pose::IDENTITY));
    let walk = game.manager.explain(&game.world, rock).unwrap();
    let asked = "the object itself declined\nthe factory `purses` declined\n";
    assert_says(walk, &[asked, "the factory `pulse.Actors` chose", "pulse.hecs.Actor"]);

    let unmarked = game.world.spawn((Purse(0),));
    let error = game.manager.explain(&game.world, unmarked).unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Misuse);
}

#[test]
fn a_rule_in_the_settings_file_matches_on_kind_tags_and_scope() {
    let (manager, mut world) = (with_file(SETTINGS).build().unwrap(), World::new());
    let mut class = |saveable: Saveable| {
        let object = world.spawn((saveable,));
        manager.resolve_model_class(&world, object).unwrap().name()
    };
    let iron = || Saveable::named("it").with_tag("iron");
    assert_eq!(class(iron().with_tag("locked").with_kind("safe")), "play.Vault");
    assert_eq!(class(iron().with_tag("locked").with_kind("door")), "play.Coffer");
    assert_eq!(class(iron().with_kind("safe")), "play.Coffer");
    assert_eq!(class(iron().in_scope("crypt")), "play.Urn");
    assert_eq!(class(iron().in_scope("attic")), "play.Coffer");
}

#[test]
fn a_class_that_does_not_exist_fails_the_build_with_file_line_and_nearest_name() {
    for text in [
        "\ndefault_model_class = 'play.Cofer'",
        "[default_model_factory]\nrules = [{ model = 'play.Cofer' }]",
    ] {
        let error = with_file(text).build().unwrap_err();
        assert_eq!(error.kind(), SaveErrorKind::Setup);
        assert_says(error, &["pulse.toml:2", "play.Cofer", "play.Coffer"]);
    }
}

#[test]
fn the_default_class_can_change_in_play_but_only_to_one_that_exists() {
    let mut game = Game::new();
    let rock = game.world.spawn((Saveable::named("rock"),));
    let mut choose = |class: &str| {
        let mut settings = game.manager.settings().clone();
        settings.set_default_model_class(Some(class.into())).unwrap();
        let changed = game.manager.set_settings(settings).is_ok();
        (changed, game.manager.resolve_model_class(&game.world, rock).unwrap().name())
    };
    assert_eq!(choose("play.Ghost"), (false, STOCK_CLASS));
    assert_eq!(choose("play.Urn"), (true, "play.Urn"));
}

#[test]
fn the_stock_class_has_no_data_and_the_parts_are_still_saved() {
    let mut game = Game::new();
    let rock = game.world.spawn((Saveable::named("rock"), Health(7)));
    assert_eq!(
        game.save("a").class(STOCK_CLASS).map(|it| (it.records(), it.bytes())),
        Some((1, 0))
    );
    game.world.insert_one(rock, Health(0)).unwrap();
    game.load("a");
    assert_eq!(game.world.get::<&Health>(rock).unwrap().0, 7);
}

#[test]
fn a_factory_prepares_a_new_model_from_object_world_settings_and_cache() {
    struct Copier;

    impl ModelFactory for Copier {
        type Host = Hecs;

        fn classes(&self) -> Vec<ModelClass<Hecs>> {
            vec![ModelClass::of::<Urn>()]
        }

        fn choose(&self, cx: &FactoryContext<Hecs>) -> Option<ModelClass<Hecs>> {
            cx.saveable().has_tag("copy").then(ModelClass::of::<Urn>)
        }

        fn prepare(
            &self,
            model: &mut dyn Any,
            cx: &FactoryContext<Hecs>,
        ) -> Result<(), ModelError> {
            let original = &cx.cached_model::<Coffer>(id("original")).unwrap().note;
            let (gold, most) = (cx.find::<Purse>().unwrap().0, cx.settings().max_stored_reports());
            model.downcast_mut::<Urn>().unwrap().note =
                format!("{gold} {} {most} {original}", cx.world().len());
            Ok(())
        }
    }

    let mut game = Game::with(|builder| builder.factory(Copier));
    let original = game.chest("original", 0);
    game.model(original).note = "oak".into();
    let copy = game.place(Saveable::named("copy").with_tag("copy"), 7);
    let model = game.manager.get_or_create_model::<Urn>(&game.world, copy).unwrap();
    assert_eq!(model.note, "7 2 50 oak");
    assert_says(game.manager.explain(&game.world, copy).unwrap(), &["`Copier` chose"]);
}

#[test]
fn a_factory_that_matches_on_changing_state_has_its_saves_loaded() {
    let rich = || Gives("rich", ModelClass::of::<Urn>(), |cx| cx.find::<Purse>().unwrap().0 > 9);
    let mut game = Game::with(|builder| builder.factory(rich()));
    game.chest("chest", 10);
    game.save("a");

    let mut game = Game::on(game.disk.clone(), |builder| builder.factory(rich()));
    let chest = game.chest("chest", 1);
    assert_eq!(problems(&game.run(Load::slot("a")).unwrap()), []);
    assert_eq!(game.gold(chest), 10);

    // A patch that takes the factory away leaves the record with no way to its object.
    let mut game = Game::on(game.disk.clone(), |builder| builder.model::<Urn>());
    let chest = game.chest("chest", 1);
    let error = game.run(Load::slot("a")).unwrap_err();
    assert_eq!((error.kind(), error.object()), (SaveErrorKind::Mismatch, Some(id("chest"))));
    assert_says(error, &["play.Urn", "play.Coffer", "the factories have changed"]);
    assert_eq!((game.gold(chest), game.calls(Hook::Initialize)), (1, vec![]));
}

#[test]
fn an_object_that_has_fallen_to_the_default_class_has_its_save_loaded() {
    let start = || {
        let mut world = World::new();
        let rock = world.spawn((Saveable::named("rock"), Pose::IDENTITY, Purse(0)));
        (with_file(SETTINGS).build().unwrap(), world, rock)
    };
    let (mut manager, mut world, rock) = start();
    world.remove_one::<Pose>(rock).unwrap();
    world.insert_one(rock, Purse(8)).unwrap();
    let save = manager.save_game(&mut world).unwrap();

    let (mut manager, mut world, rock) = start();
    manager.load_game(&mut world, &save).unwrap();
    assert_eq!(world.get::<&Purse>(rock).unwrap().0, 8);
}

#[test]
fn choosing_a_class_that_is_not_registered_says_how_to_register_it() {
    let mut world = World::new();
    world.spawn((Saveable::named("urn").with_model::<Urn>(), Purse(0)));
    let error = bare().build().unwrap().save_game(&mut world).unwrap_err();
    assert_says(error, &["play.Urn", ".model::<M>()"]);
    // The derive has registered it at link time, though no factory gives it.
    SaveManager::<Hecs>::builder().build().unwrap().save_game(&mut world).unwrap();
}

#[test]
fn two_factories_with_one_name_are_both_named_with_their_places() {
    let twin = || Gives("late data", ModelClass::stock(), |_| true);
    let (builder, first) = (bare().factory(twin()), format!("choice.rs:{}", line!()));
    let (builder, second) = (builder.factory(twin()), format!("choice.rs:{}", line!()));
    assert_says(builder.build().unwrap_err(), &["`late data`", &first, &second]);

    let mut manager = with_file(SETTINGS).build().unwrap();
    assert_says(manager.register_factory(twin()).unwrap_err(), &["pulse.toml:", "choice.rs:"]);
}

#[test]
fn two_types_with_one_class_and_version_are_both_named_with_their_places() {
    #[derive(Default, Serialize, Deserialize)]
    struct Impostor;

    impl SaveData for Impostor {
        const CLASS: &'static str = "play.Urn";
    }

    impl SaveModel for Impostor {
        type Host = Hecs;

        fn save(&mut self, _: &mut SaveContext<Hecs>) -> ModelResult {
            Ok(Step::Done)
        }

        fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
            Ok(Step::Done)
        }
    }

    let (builder, first) = (bare().model::<Urn>(), format!("choice.rs:{}", line!()));
    let (builder, second) = (builder.model::<Impostor>(), format!("choice.rs:{}", line!()));
    assert_says(builder.build().unwrap_err(), &["game::Urn", "Impostor", &first, &second]);
}
