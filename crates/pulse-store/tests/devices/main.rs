//! Three devices with wrong clocks share their saves through a sync tool, and much goes wrong.
//!
//! | File | Holds |
//! | --- | --- |
//! | `folder` | one device's storage, which can crash and be damaged |
//! | `cloud` | the sync tool |
//! | `bucket` | in place of a tool, Pulse's own sync over a network that fails |
//! | `device` | a game that loads and saves |
//! | `history` | what really happened, known without the lineage that Pulse writes |
//! | `world` | all of those together, and each thing that can happen to them |
//! | `story` | the order in which things happen |
//! | `loss`, `agreement`, `bounds` | the three promises |
//! | `tally` | proof that each kind of event has occurred |
//! | `lost_saves` | two cases that the random stories do not judge |
//!
//! `PULSE_SEEDS` in the environment sets the number of stories, and `PULSE_SEED` picks one. A story
//! that fails prints all that has happened in it.

mod agreement;
mod bounds;
mod bucket;
mod cloud;
mod device;
mod folder;
mod history;
mod loss;
mod lost_saves;
mod story;
mod tally;
mod world;

use tally::Tally;
use world::World;

const DEFAULT_SEEDS: u64 = 14;

#[test]
fn three_devices_lose_nothing_agree_and_keep_few_files() {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let seeds = match number("PULSE_SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..number("PULSE_SEEDS").unwrap_or(DEFAULT_SEEDS),
    };
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let mut world = World::new(seed);
        world.play_story();
        tally.add(&world.tally);
    }
    println!("{tally}");
    if seeds.end - seeds.start >= DEFAULT_SEEDS {
        tally.assert_complete();
    }
}
