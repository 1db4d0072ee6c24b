//! A patch moves, renames and removes the interactives of a level that a manager saves.

use hecs::World;
use mova_hecs::prelude::*;
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::ManagerBuilder;

use crate::level::{Level, REST, assert_near, at, door, lift, spawn_actor, yawed};
use crate::manager::builder;

/// Where an actor's state is saved.
#[derive(Clone, Copy, PartialEq)]
enum Kept {
    InRecord,
    WithTheOthers,
}

const BOTH: [Kept; 2] = [Kept::InRecord, Kept::WithTheOthers];

/// Shifted, turned and scaled from `REST`.
const MOVED: Pose =
    Pose { translation: [5.0, 0.0, -2.0], rotation: [0.0, 0.28, 0.0, 0.96], scale: [2.0; 3] };

fn following() -> ManagerBuilder<Hecs> {
    builder().follows_level::<ActorModel>()
}

struct Game {
    level: Level,
    manager: SaveManager<Hecs>,
}

impl Game {
    fn empty(builder: ManagerBuilder<Hecs>) -> Self {
        Self { level: Level::placed(REST), manager: builder.build().unwrap() }
    }

    fn new(builder: ManagerBuilder<Hecs>, kept: Kept, part: Pose, definition: &Definition) -> Self {
        let mut game = Self::empty(builder);
        game.place("actor", kept, [Pose::IDENTITY, part], definition);
        game
    }

    /// Builds the scope `cell`, with the poses of the actor and of its part.
    fn place(&mut self, name: &str, kept: Kept, poses: [Pose; 2], definition: &Definition) {
        let Self { level, manager } = self;
        level.world.spawn((Saveable::scope_root("cell"),));
        [level.actor, level.part, level.lamp] = spawn_actor(&mut level.world, poses[1]);
        level.world.insert_one(level.actor, poses[0]).unwrap();
        if kept == Kept::InRecord {
            level.world.insert_one(level.actor, Saveable::named(name).in_scope("cell")).unwrap();
        }
        let mut stage = HecsStage::new(&mut level.world);
        stage.begin_play(level.actor, SaveId::from_name(name), definition).unwrap();
        manager.enter_scope(&mut level.world, "cell");
    }

    fn save(&mut self) -> SaveGame {
        let bytes = self.manager.save_game(&mut self.level.world).unwrap().to_bytes().unwrap();
        SaveGame::from_bytes(&bytes).unwrap()
    }

    #[track_caller]
    fn load(&mut self, save: &SaveGame) {
        assert_eq!(self.manager.load_game(&mut self.level.world, save).unwrap().problems(), []);
    }

    fn actor_pose(&self) -> Pose {
        self.level.pose_of(self.level.actor)
    }

    /// Presses it and waits, if there is a time.
    fn played(mut self, time: Option<u64>) -> Self {
        if let Some(time) = time {
            self.level.press_and_wait(time);
        }
        self
    }
}

/// Never pressed, on its way open, and open.
const TIMES: [Option<u64>; 3] = [None, Some(400), Some(1000)];

#[test]
fn a_moved_target_is_as_if_the_game_had_been_played_in_the_new_level() {
    let hinged = presets::hinged_door("Part", 90.0, 1.0).build().unwrap();
    let fan = presets::fan("Part", [0.0, 0.0, 100.0], 0.5).build().unwrap();
    let cases = [(door(), REST, MOVED), (fan, REST, MOVED), (hinged, at(1.0, 0.0), at(4.0, 2.0))];
    for (definition, old, new) in cases {
        for (kept, time) in BOTH.into_iter().flat_map(|kept| TIMES.map(|time| (kept, time))) {
            // The entry has always held the rest pose, so the first release need not have followed.
            let save = Game::new(builder(), kept, old, &definition).played(time).save();
            let mut expected = Game::new(builder(), kept, new, &definition).played(time);
            let mut game = Game::new(following(), kept, new, &definition);
            game.load(&save);
            let again = game.save();
            game.load(&again);
            for _ in 0..3 {
                assert_near(game.level.pose(), expected.level.pose());
                assert_eq!(game.level.state(), expected.level.state());
                assert_eq!(game.level.is_lit(), expected.level.is_lit());
                assert_eq!(game.level.wait(300), expected.level.wait(300));
                assert_near(game.level.pose(), expected.level.pose());
                assert_eq!(game.level.press_and_wait(1000), expected.level.press_and_wait(1000));
            }
        }
    }
}

#[test]
fn a_game_that_has_not_chosen_it_keeps_the_saved_place() {
    for kept in BOTH {
        let mut game = Game::new(builder(), kept, MOVED, &door());
        game.load(&Game::new(following(), kept, REST, &door()).save());
        assert_eq!(game.level.pose(), REST);
    }
}

#[test]
fn a_gate_whose_actor_is_moved_while_it_is_away_stands_in_its_new_place() {
    let swings_itself = presets::hinged_door(".", 90.0, 1.0).build().unwrap();
    for definition in [door(), swings_itself] {
        for time in TIMES {
            let placed_at = |pose| {
                let mut game = Game::empty(following());
                game.place("gate", Kept::InRecord, [pose, REST], &definition);
                game.played(time)
            };
            let mut first = placed_at(at(1.0, 0.0));
            first.manager.leave_scope(&mut first.level.world, "cell").unwrap();

            let mut game = Game::empty(following());
            game.load(&first.save());
            game.place("gate", Kept::InRecord, [at(7.0, 0.0), REST], &definition);
            let expected = placed_at(at(7.0, 0.0));
            assert_near(game.actor_pose(), expected.actor_pose());
            assert_eq!(game.level.pose(), expected.level.pose());
        }
    }
}

#[test]
fn a_door_that_the_level_now_places_open_is_open_unless_play_has_left_it_otherwise() {
    let hinged = presets::hinged_door("Part", 90.0, 1.0).build().unwrap();
    let loaded = |first: &mut Game| {
        let mut game = Game::new(following(), Kept::InRecord, yawed(90.0), &hinged);
        game.load(&first.save());
        game.level
    };
    let mut first = Game::new(following(), Kept::InRecord, Pose::IDENTITY, &hinged);
    let mut untouched = loaded(&mut first);
    assert_eq!((untouched.pose(), untouched.state().as_deref()), (yawed(90.0), Some("Open")));
    assert_eq!(untouched.press_and_wait(1000), ["Close", "."]);

    first.level.press_and_wait(500);
    assert_near(loaded(&mut first).pose(), yawed(45.0));
}

#[test]
fn a_pressed_cycle_counts_as_touched_although_nothing_has_moved() {
    let bell = Definition::builder().target("Part").cycle("Use", ["Ding", "Dong"]);
    let ring = |name| Group::once().with(Action::send(name));
    let bell = bell.group("Ding", ring("ding")).group("Dong", ring("dong")).build().unwrap();
    let mut game = Game::new(following(), Kept::InRecord, MOVED, &bell);
    game.load(&Game::new(following(), Kept::InRecord, REST, &bell).played(Some(1)).save());
    assert_near(game.level.pose(), MOVED);
    assert_eq!(game.level.press_and_wait(1), ["dong", "."]);
}

#[test]
fn a_spawned_gate_stays_where_it_was_saved() {
    fn spawn(world: &mut World, saveable: Saveable, pose: Pose) -> hecs::Entity {
        let id = saveable.id();
        let gate = world.spawn((saveable, pose));
        let definition = presets::hinged_door(".", 90.0, 1.0).build().unwrap();
        HecsStage::new(world).begin_play(gate, id, &definition).unwrap();
        gate
    }
    let start = || {
        Game::empty(following().spawner("gate", |world, it| Ok(spawn(world, it, Pose::IDENTITY))))
    };
    let id = SaveId::from_name("built");
    let mut first = start();
    spawn(&mut first.level.world, Saveable::spawned(id, "gate"), at(6.0, 0.0));
    let mut game = start();
    game.load(&first.save());
    let gate = mova_hecs::runtime(&game.level.world).unwrap().actor(id).unwrap();
    assert_eq!(game.level.pose_of(gate), at(6.0, 0.0));
}

/// A save in which the lift `actor` has carried the crate `cargo` halfway up.
fn mid_ride(kept: Kept, is_away: bool) -> SaveGame {
    let mut game = Game::new(builder(), kept, Pose::IDENTITY, &lift());
    let cargo = game.level.add_crate("cargo", at(0.0, 1.0), true);
    game.level.world.insert_one(cargo, Saveable::named("cargo").in_scope("cell")).unwrap();
    game.level.press_and_wait(1000);
    if is_away {
        game.manager.leave_scope(&mut game.level.world, "cell").unwrap();
    }
    game.save()
}

const RIDES: [(Kept, bool); 3] =
    [(Kept::InRecord, false), (Kept::InRecord, true), (Kept::WithTheOthers, false)];

/// Whether Mova's state in a save has this id anywhere.
fn mentions(save: &SaveGame, name: &str) -> bool {
    let id = SaveId::from_name(name).as_u128().to_be_bytes();
    let parts = save.objects().iter().flat_map(|record| record.parts());
    let mut payloads = parts.chain(save.payload("mova.interactives"));
    payloads.any(|payload| payload.bytes().windows(id.len()).any(|bytes| bytes == id))
}

#[test]
fn a_ride_goes_on_when_the_lift_and_its_rider_are_renamed() {
    for (kept, is_away) in RIDES {
        let renamed = builder().redirect(SavedName::object("actor"), "hoist");
        let mut game = Game::empty(renamed.redirect(SavedName::object("cargo"), "barrel"));
        game.load(&mid_ride(kept, is_away));
        let save = game.save();
        assert!(!mentions(&save, "actor") && !mentions(&save, "cargo"));

        let barrel = game.level.add_crate("barrel", at(0.0, 1.0), true);
        game.level.world.insert_one(barrel, Saveable::named("barrel").in_scope("cell")).unwrap();
        game.place("hoist", kept, [Pose::IDENTITY; 2], &lift());
        game.level.wait(1000);
        assert_eq!(game.level.pose_of(barrel), at(0.0, 9.0));
    }
}

#[test]
fn a_lift_no_longer_waits_for_a_rider_that_is_discarded() {
    for (kept, is_away) in RIDES {
        let save = mid_ride(kept, is_away);
        assert!(mentions(&save, "cargo"));
        let mut game = Game::empty(builder().discard(SavedName::object("cargo")));
        game.load(&save);
        assert!(!mentions(&game.save(), "cargo"));

        game.place("actor", kept, [Pose::IDENTITY; 2], &lift());
        assert_eq!(game.level.pose(), at(0.0, 4.0));
    }
}

#[test]
fn a_discarded_lift_leaves_nothing_and_starts_afresh_once() {
    for (kept, is_away) in RIDES {
        let mut game = Game::empty(builder().discard(SavedName::object("actor")));
        game.load(&mid_ride(kept, is_away));
        let save = game.save();
        assert!(!mentions(&save, "actor") && !mentions(&save, "cargo"));

        game.place("actor", kept, [Pose::IDENTITY; 2], &lift());
        assert_eq!(game.level.pose(), Pose::IDENTITY);
        game.level.press_and_wait(1000);
        let save = game.save();
        game.load(&save);
        assert_eq!(game.level.pose(), at(0.0, 4.0));
    }
}
