//! Games that change level by clearing their world.

use mova_hecs::prelude::*;

use crate::level::{Level, REST, ajar, door, id, spawn_actor};

impl Level {
    /// Clears the world, and builds a level with another door in it.
    fn go_to_the_tower(&mut self) {
        self.world.clear();
        let [actor, ..] = spawn_actor(&mut self.world, REST);
        self.stage().begin_play(actor, tower(), &door()).unwrap();
    }

    /// Clears the world, and builds the first level again.
    fn go_back(&mut self) {
        self.world.clear();
        [self.actor, self.part, self.lamp] = spawn_actor(&mut self.world, REST);
        self.begin(&door());
    }
}

fn tower() -> SaveId {
    SaveId::from_name("tower")
}

/// Saves in both ways, which have to agree.
fn save_again(level: &mut Level, slots: &Slots) -> Vec<SaveId> {
    let mut saving = start_interactive_save(&mut level.stage(), slots, None);
    slots.finish_background();
    saving.take().unwrap().unwrap();
    let from_background = Snapshot::read(slots, None).unwrap().unwrap();
    slots.restore_backup(mova_interact::DEFAULT_SLOT).unwrap();

    save_interactive_game(&mut level.stage(), slots, None).unwrap();
    let saved = Snapshot::read(slots, None).unwrap().unwrap();
    assert_eq!(from_background, saved);
    saved.ids().collect()
}

#[test]
fn a_door_that_the_two_calls_have_saved_stays_saved() {
    let mut level = ajar();
    let slots = level.save();
    for _ in 0..2 {
        level.go_to_the_tower();
        assert_eq!(save_again(&mut level, &slots).len(), 2);
    }
    level.go_back();
    level.load(&slots);
    assert_eq!(level.pose(), ajar().pose());
}

#[test]
fn a_save_in_the_background_holds_the_door_as_it_was_at_the_call() {
    let mut level = ajar();
    let slots = Slots::in_memory();
    drop(start_interactive_save(&mut level.stage(), &slots, None));
    let mut loading = start_interactive_load(&slots, None);
    level.go_back();
    slots.finish_background();
    assert_eq!(level.pose(), REST);
    loading.take().unwrap().unwrap().unwrap().restore(&mut level.stage());
    assert_eq!(level.pose(), ajar().pose());
}

#[test]
fn a_door_that_is_built_again_is_saved_as_it_is_now() {
    let mut level = ajar();
    let slots = level.save();
    level.go_back();
    save_again(&mut level, &slots);
    level.load(&slots);
    assert_eq!(level.pose(), REST);
}

#[test]
fn a_door_that_is_forgotten_or_of_another_game_does_not_stay_saved() {
    let ways: [fn(&mut Level); 3] = [
        |level| _ = level.stage().forget(id()),
        |level| _ = level.stage().restore(Snapshot::default()),
        |level| {
            // This world has never been saved, so the slot holds another playthrough.
            *level = ajar();
            level.go_to_the_tower();
        },
    ];
    for drop_the_door in ways {
        let mut level = ajar();
        let slots = level.save();
        level.go_to_the_tower();
        drop_the_door(&mut level);
        assert_eq!(save_again(&mut level, &slots), [tower()]);
    }
}

#[cfg(feature = "pulse")]
mod with_a_manager {
    use std::time::Duration;

    use pulse_hecs::prelude::*;

    use super::*;
    use crate::manager::{builder, manager, next_run};

    #[test]
    fn a_door_that_the_manager_has_seen_is_in_every_later_save() {
        let mut level = Level::new(REST, &door());
        let mut manager = manager();
        manager.tick(&mut level.world);
        level.press_and_wait(400);
        level.go_to_the_tower();
        manager.tick(&mut level.world);
        level.world.clear();
        next_run(&mut level, &mut manager);
        level.begin(&door());
        assert_eq!(level.pose(), ajar().pose());
        assert!(level.stage().runtime().waiting().eq([tower()]));
    }

    #[test]
    fn a_door_stays_saved_when_its_world_is_put_aside_for_another() {
        let mut hall = Level::new(REST, &door());
        let mut manager = manager();
        manager.tick(&mut hall.world);
        hall.press_and_wait(400);
        manager.save_game(&mut hall.world).unwrap();
        let mut level = Level::placed(REST);
        next_run(&mut level, &mut manager);
        level.begin(&door());
        assert_eq!(level.pose(), ajar().pose());
    }

    #[test]
    fn a_door_that_is_built_again_gets_its_state_unless_the_player_was_quicker() {
        for is_pressed in [false, true] {
            let mut level = ajar();
            let mut manager = manager();
            manager.tick(&mut level.world);
            level.go_back();
            if is_pressed {
                level.press_and_wait(100);
            }
            manager.tick(&mut level.world);
            let actor = level.actor;
            let elapsed = level.stage().runtime().elapsed(actor, "Open").unwrap();
            assert_eq!(elapsed.as_millis(), if is_pressed { 100 } else { 400 });
        }
    }

    #[test]
    fn no_door_of_a_cleared_world_enters_a_new_game() {
        for by_the_manager in [false, true] {
            let mut level = ajar();
            let mut manager = manager();
            manager.tick(&mut level.world);
            level.go_back();
            if by_the_manager {
                manager.run(&mut level.world, Load::new_game()).into_result().unwrap();
            } else {
                level.stage().restore(Snapshot::default());
            }
            manager.tick(&mut level.world);
            assert_eq!(level.pose(), REST);
        }
    }

    #[test]
    fn the_save_wins_whenever_the_world_is_cleared_during_its_load() {
        let game = manager().save_game(&mut ajar().world).unwrap();
        for timing in 0.. {
            let manager = builder().frame_budget(Some(Duration::ZERO));
            let mut manager = manager.worker(pulse_hecs::pulse_core::Task::run).build().unwrap();
            let mut level = Level::placed(REST);
            level.go_to_the_tower();
            manager.start(Load::game(game.clone()));
            for _ in 0..timing {
                manager.tick(&mut level.world);
            }
            let has_ended = manager.status() == Status::Idle;
            level.go_back();
            manager.tick(&mut level.world);
            manager.finish(&mut level.world);
            assert_eq!(level.pose(), ajar().pose(), "at tick {timing}");
            if has_ended {
                assert!(timing > 5);
                break;
            }
        }
    }
}
