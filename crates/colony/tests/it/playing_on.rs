//! A game that is saved and loaded plays on exactly as one that has never stopped.

use colony::{World, open_saver};
use pulse_core::prelude::*;

/// Plays two games from each seed until they die. One of them often quits and continues.
fn compare(save: fn(&mut Saver<World>, World), load: fn(&mut Saver<World>) -> World) {
    for seed in 0..3 {
        let folder = tempfile::tempdir().unwrap();
        let mut saver = open_saver(folder.path()).unwrap();
        let mut steady = World::new(seed, 64);
        let mut stopping = World::new(seed, 64);
        while steady.population() > 0 {
            if steady.day().is_multiple_of(17) {
                save(&mut saver, stopping);
                drop(saver);
                saver = open_saver(folder.path()).unwrap();
                stopping = load(&mut saver);
            }
            steady.play_day();
            stopping.play_day();
            assert_eq!(stopping.census(), steady.census(), "seed {seed}");
        }
        assert!(steady.day() > 100, "seed {seed} dies too soon to show much");
    }
}

#[test]
fn after_blocking_saves_and_loads() {
    compare(
        |saver, world| drop(saver.save_slot("Colony", &world).unwrap()),
        |saver| saver.load_slot("Colony").unwrap().unwrap(),
    );
}

#[test]
fn after_saves_and_loads_in_the_background() {
    fn load(saver: &mut Saver<World>) -> World {
        saver.start_load(Load::latest());
        loop {
            if let Some(ended) = saver.tick().pop() {
                return ended.into_value().unwrap().unwrap();
            }
            std::thread::yield_now();
        }
    }
    compare(|saver, world| _ = saver.autosave(world), load);
}
