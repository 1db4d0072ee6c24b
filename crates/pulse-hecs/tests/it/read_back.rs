//! A save that succeeds, loads: values that their own type would refuse fail the save.

use hecs::Entity;
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::*;

/// Play can push it past 100, but it cannot be read then.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(try_from = "u8")]
struct Percent(u8);

impl TryFrom<u8> for Percent {
    type Error = String;

    fn try_from(number: u8) -> Result<Self, String> {
        if number > 100 {
            return Err(format!("{number} is no percentage"));
        }
        Ok(Self(number))
    }
}

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "read_back.Shield")]
struct Shield {
    charge: Percent,
}

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "read_back.Weather")]
struct Weather {
    cloud: Percent,
}

impl SaveModel for Weather {
    type Host = Hecs;

    fn save(&mut self, _: &mut SaveContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }

    fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }
}

const GUARDS: [&str; 3] = ["first", "second", "third"];

/// A saved game with three guards in a keep, whose shields are at 50.
fn keep() -> (Game, [Entity; 3]) {
    let mut game = Game::with(|it| it.part::<Shield>().static_model::<Weather>("weather"));
    game.world.spawn((Saveable::scope_root("keep"),));
    let guards = GUARDS.map(|name| game.world.spawn((Saveable::named(name).in_scope("keep"),)));
    for guard in guards {
        charge(&mut game, guard, 50);
    }
    game.save("a");
    (game, guards)
}

fn charge(game: &mut Game, guard: Entity, percent: u8) {
    game.world.insert_one(guard, Shield { charge: Percent(percent) }).unwrap();
}

#[test]
fn a_part_that_would_not_load_fails_every_save_with_its_path_until_it_is_mended() {
    for (place, name) in GUARDS.into_iter().enumerate() {
        let (mut game, guards) = keep();
        let before = game.disk.bytes("a.pulse");
        charge(&mut game, guards[place], 120);

        let ticket = game.manager.start(Save::slot("a"));
        let by_ticks = game.end_of(ticket);
        for result in [by_ticks, game.run(Save::slot("a")), game.run(Save::memory())] {
            let error = result.unwrap_err();
            assert_eq!((error.kind(), error.object()), (SaveErrorKind::Unwritable, Some(id(name))));
            assert_says(error, &["read_back.Shield", "charge", "120 is no percentage"]);
        }
        assert_eq!(game.disk.bytes("a.pulse"), before);

        charge(&mut game, guards[place], 99);
        game.save("a");
        charge(&mut game, guards[place], 0);
        game.load("a");
        assert_eq!(game.world.get::<&Shield>(guards[place]).unwrap().charge.0, 99);
    }
}

/// A blocking save of this many values reads them back on a second thread, while it compresses.
#[test]
fn one_value_among_thousands_that_would_not_load_leaves_the_slot_as_it_was() {
    let builder = SaveManager::<Hecs>::builder().without_linked().part::<Shield>();
    let mut manager = builder.slots(Slots::in_memory()).build().unwrap();
    let mut world = hecs::World::new();
    let army = Vec::from_iter((1..=5000).map(|number| {
        world.spawn((Saveable::placed(SaveId::from_u128(number)), Shield { charge: Percent(50) }))
    }));
    manager.save_slot(&mut world, "a").unwrap();

    world.get::<&mut Shield>(army[4321]).unwrap().charge = Percent(120);
    let error = manager.save_slot(&mut world, "a").unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Unwritable);
    assert_eq!(error.object(), Some(SaveId::from_u128(4322)));

    manager.load_slot(&mut world, "a").unwrap();
    assert_eq!(world.get::<&Shield>(army[4321]).unwrap().charge.0, 50);
}

#[test]
fn a_save_that_waits_behind_a_refused_one_does_not_write_the_value_either() {
    let (mut game, guards) = keep();
    charge(&mut game, guards[1], 120);
    let tickets = ["b", "c"].map(|slot| game.manager.start(Save::slot(slot)));
    let ended = game.frames(5);
    let kinds = ended.iter().map(|it| (it.ticket(), it.error().map(SaveError::kind)));
    assert_eq!(
        Vec::from_iter(kinds),
        tickets.map(|it| (Some(it), Some(SaveErrorKind::Unwritable)))
    );
}

#[test]
fn a_static_model_that_would_not_load_fails_the_save() {
    let (mut game, _) = keep();
    game.manager.static_model_mut::<Weather>("weather").unwrap().cloud = Percent(120);
    let error = game.run(Save::slot("a")).unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Unwritable);
    assert_says(error, &["read_back.Weather", "cloud"]);
    game.load("a");
    game.save("a");
}

#[test]
fn a_scope_is_not_left_with_a_value_that_could_not_come_back() {
    let (mut game, guards) = keep();
    charge(&mut game, guards[1], 120);
    let error = game.manager.leave_scope(&mut game.world, "keep").unwrap_err();
    assert_eq!((error.kind(), error.object()), (SaveErrorKind::Unwritable, Some(id("second"))));
    assert!(guards.iter().all(|guard| game.world.contains(*guard)));
}

#[test]
fn a_refused_value_whose_object_then_vanishes_does_not_block_later_saves() {
    for is_announced in [false, true] {
        let (mut game, guards) = keep();
        charge(&mut game, guards[1], 120);
        game.run(Save::slot("a")).unwrap_err();
        if is_announced {
            game.manager.before_despawn(&game.world, guards[1]);
        }
        game.world.clear();
        assert_ne!(game.save("a").problems(), []);

        game.world.spawn((Saveable::scope_root("keep"),));
        let guard = game.world.spawn((Saveable::named("second").in_scope("keep"),));
        game.load("a");
        assert_eq!(game.world.get::<&Shield>(guard).unwrap().charge.0, 50);
    }
}
