//! Rides whose lift leaves play, and whose cargo is in the world without it.

use hecs::Entity;
use mova_hecs::prelude::*;

use crate::level::{Level, at, id, lift, spawn_actor};

/// Where the cargo is at the top, if it has stayed on the lift.
const TOP: Pose = Pose::from_translation([0.0, 9.0, 0.0]);
const FAR_AWAY: Pose = Pose::from_translation([50.0, 0.0, 0.0]);

fn halfway_up() -> (Level, Entity) {
    let mut level = Level::new(Pose::IDENTITY, &lift());
    let cargo = level.add_crate("cargo", at(0.0, 1.0), true);
    level.press_and_wait(1000);
    (level, cargo)
}

fn unloaded_halfway_up() -> Level {
    let (mut level, cargo) = halfway_up();
    despawn_recursive(&mut level.world, level.actor);
    despawn_recursive(&mut level.world, cargo);
    level
}

impl Level {
    fn bring_the_lift_back(&mut self) {
        [self.actor, self.part, self.lamp] = spawn_actor(&mut self.world, Pose::IDENTITY);
        self.begin(&lift());
        self.wait(1000);
    }
}

#[test]
fn a_cargo_that_returns_first_rides_on_only_if_it_has_not_moved() {
    for (is_moved, restarts) in [(false, false), (true, false), (false, true), (true, true)] {
        let mut level = unloaded_halfway_up();
        if restarts {
            let slots = level.save();
            level = Level::placed(Pose::IDENTITY);
            level.load(&slots);
        }
        let cargo = level.add_crate("cargo", at(0.0, 1.0), true);
        level.wait(1);
        if is_moved {
            level.world.insert_one(cargo, FAR_AWAY).unwrap();
        }
        level.bring_the_lift_back();
        assert_eq!(level.pose(), at(0.0, 8.0));
        assert_eq!(level.pose_of(cargo), if is_moved { FAR_AWAY } else { TOP });
        assert!(level.is_simulating(cargo));
    }
}

#[test]
fn a_lift_that_was_out_of_play_does_not_pull_back_a_cargo_who_has_left() {
    let (mut level, cargo) = halfway_up();
    let actor = level.actor;
    level.stage().end_play(actor);
    level.world.insert_one(cargo, FAR_AWAY).unwrap();
    level.begin(&lift());
    level.wait(1000);
    assert_eq!(level.pose_of(cargo), FAR_AWAY);
}

#[test]
fn a_cargo_that_falls_while_its_lift_is_expected_rides_on() {
    let mut level = unloaded_halfway_up();
    let cargo = level.add_crate("cargo", at(0.0, 1.0), true);
    level.stage().expect_play(id());
    level.wait(1);
    level.world.insert_one(cargo, at(0.0, 0.5)).unwrap();
    level.bring_the_lift_back();
    assert_eq!(level.pose_of(cargo), TOP);
}

#[cfg(feature = "pulse")]
mod with_a_manager {
    use pulse_hecs::prelude::*;

    use super::*;
    use crate::manager::{add_cargo, build_cell, cell, manager, next_run};

    fn build_yard(level: &mut Level) -> Entity {
        level.world.spawn((Saveable::scope_root("yard"),));
        add_cargo(level, Saveable::named("cargo").in_scope("yard"))
    }

    #[test]
    fn a_cargo_of_another_scope_that_returns_first_rides_on_only_if_it_has_not_moved() {
        for case in 0..8 {
            let [is_moved, restarts_before, restarts_after] = [1, 2, 4].map(|bit| case & bit != 0);
            let mut level = cell(Pose::IDENTITY, &lift());
            let mut manager = manager();
            build_yard(&mut level);
            level.press_and_wait(1000);
            manager.leave_scope(&mut level.world, "cell").unwrap();
            manager.leave_scope(&mut level.world, "yard").unwrap();
            if restarts_before {
                next_run(&mut level, &mut manager);
            }

            // Mova sees the cargo where its level places it, before the manager has moved it.
            let mut cargo = build_yard(&mut level);
            level.wait(1);
            manager.tick(&mut level.world);
            if is_moved {
                level.world.insert_one(cargo, FAR_AWAY).unwrap();
            }
            if restarts_after {
                next_run(&mut level, &mut manager);
                cargo = build_yard(&mut level);
                manager.tick(&mut level.world);
            }

            build_cell(&mut level, Pose::IDENTITY, &lift());
            manager.tick(&mut level.world);
            level.wait(1000);
            assert_eq!(level.pose(), at(0.0, 8.0));
            assert_eq!(level.pose_of(cargo), if is_moved { FAR_AWAY } else { TOP }, "case {case}");
        }
    }
}
