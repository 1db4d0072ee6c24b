//! Spreading the work on a file over several cores.

use std::thread;

use pulse_format::{Cores, FileOptions, Limits, SaveData, SaveGame};
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "cores.Map")]
struct Map(Vec<u8>);

const ALL: [Cores; 4] = [
    Cores::new(|work| thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(work)))),
    // A pool that is busy gets to its calls one after another, or in the end to none.
    Cores::new(|work| (0..3).for_each(|_| work())),
    Cores::new(|_| {}),
    Cores::ONE,
];

#[test]
fn a_file_is_the_same_on_any_cores() {
    let noise = |at: u32| (at.wrapping_mul(at).wrapping_mul(2_654_435_761) >> 30) as u8;
    // Noise and runs take turns, so that later chunks are ready before earlier ones.
    let tiles = (0..3_000_000_u32).map(|at| if at / 300_000 % 2 == 0 { noise(at) } else { 7 });
    let map = Map(tiles.collect());
    let mut game = SaveGame::new();
    game.insert("map", &map).unwrap();
    let file = game.to_bytes().unwrap();
    for cores in ALL {
        assert!(game.to_bytes_on(cores, &FileOptions::default()).unwrap() == file);
        let read = SaveGame::from_bytes_on(cores, &file, &Limits::default()).unwrap();
        assert!(read.payload("map") == game.payload("map"));
    }
}

#[test]
fn results_come_in_the_order_of_their_items() {
    for cores in ALL {
        assert!(cores.map((0..100).collect(), |item| item * 2).into_iter().eq((0..200).step_by(2)));
    }
}
