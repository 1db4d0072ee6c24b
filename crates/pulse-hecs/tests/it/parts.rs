//! Parts that the game has not registered, and parts that bring others with them.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::*;

#[derive(Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "parts.Mana")]
struct Mana(u32);

/// The report of saving two wizards who have mana.
fn save_wizards(builder: ManagerBuilder<Hecs>, make: fn(Saveable) -> Saveable) -> Report {
    let mut world = World::new();
    for name in ["red", "blue"] {
        world.spawn((make(Saveable::named(name)), Mana(900)));
    }
    builder.build().unwrap().run(&mut world, Save::memory()).into_result().unwrap()
}

#[test]
fn the_first_save_names_a_component_that_was_never_registered_and_the_line_to_add() {
    let report = save_wizards(SaveManager::builder(), |it| it);
    assert_eq!(problems(&report), [ProblemKind::UnknownClass]);
    assert_eq!(report.problems()[0].class(), Some("parts.Mana"));
    assert_says(report.problems()[0].message(), &[".part::<", ".unsaved::<", "Mana>()"]);
}

#[test]
fn leaving_a_scope_names_it_too_since_no_save_will_see_those_objects() {
    let mut manager = SaveManager::<Hecs>::builder().build().unwrap();
    let mut world = World::new();
    world.spawn((Saveable::scope_root("tower"),));
    world.spawn((Saveable::named("red").in_scope("tower"), Mana(900)));
    let report = manager.leave_scope(&mut world, "tower").unwrap();
    assert_eq!(problems(&report), [ProblemKind::UnknownClass]);
}

#[test]
fn a_component_that_is_a_part_or_is_said_to_be_unsaved_is_not_reported() {
    let builder = SaveManager::<Hecs>::builder;
    assert_eq!(save_wizards(builder().part::<Mana>(), |it| it).problems(), []);
    assert_eq!(save_wizards(builder().unsaved::<Mana>(), |it| it).problems(), []);
}

#[test]
fn a_component_that_is_said_to_be_unsaved_stays_out_of_saves_and_loads() {
    let mut manager = SaveManager::<Hecs>::builder().unsaved::<Mana>().build().unwrap();
    let mut world = World::new();
    let wizard = world.spawn((Saveable::named("red"), Mana(900)));
    let save = manager.save_game(&mut world).unwrap();
    assert_eq!(save.objects().get(id("red")).unwrap().parts().count(), 0);
    world.insert_one(wizard, Mana(1)).unwrap();
    assert_eq!(manager.load_game(&mut world, &save).unwrap().problems(), []);
    assert_eq!(world.get::<&Mana>(wizard).unwrap().0, 1);
}

#[test]
fn a_component_that_a_model_saves_is_not_reported() {
    #[derive(Default, Serialize, Deserialize, SaveData)]
    #[save(class = "parts.Wizard")]
    struct Wizard {
        mana: u32,
    }

    impl SaveModel for Wizard {
        type Host = Hecs;

        fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
            self.mana = cx.get::<Mana>()?.0;
            Ok(Step::Done)
        }

        fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
            cx.insert(Mana(self.mana));
            Ok(Step::Done)
        }
    }

    let report = save_wizards(SaveManager::builder(), Saveable::with_model::<Wizard>);
    assert_eq!(report.problems(), []);
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "parts.Undead")]
struct Undead;

/// Gives health with the part, as an engine does for a required component.
struct UndeadNeedHealth;

impl PartAdapter for UndeadNeedHealth {
    type Host = Hecs;
    type Data = Undead;

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        world.query::<Entity>().with::<&Undead>().iter().for_each(visit);
    }

    fn save(&self, _: &mut SaveContext<Hecs>) -> Result<Option<Undead>, ModelError> {
        Ok(Some(Undead))
    }

    fn load(&self, data: Option<Undead>, cx: &mut LoadContext<Hecs>) -> Result<(), ModelError> {
        if let Some(undead) = data {
            cx.insert(undead);
            cx.insert(Health(1));
        }
        Ok(())
    }
}

#[test]
fn a_part_that_was_removed_stays_so_although_another_brings_it_along() {
    let launch = |disk| Game::on(disk, |builder| builder.part_adapter(UndeadNeedHealth));
    let mut game = launch(Disk::default());
    game.world.spawn((Saveable::named("lich"), Undead));
    game.save("a");

    for starts_with_health in [true, false] {
        let mut game = launch(game.disk.clone());
        let lich = game.world.spawn((Saveable::named("lich"),));
        if starts_with_health {
            game.world.insert_one(lich, Health(10)).unwrap();
        }
        game.load("a");
        assert!(game.world.satisfies::<&Undead>(lich) && !game.world.satisfies::<&Health>(lich));
    }
}
