//! Random play, compared with a simple reference whenever the manager is idle.
//!
//! The play acts between the ticks of saves and loads too, and several times in one frame. Nothing
//! is loaded for the sake of a comparison, so damage that a load would wipe out is still seen.
//!
//! | File | Holds |
//! | --- | --- |
//! | `reference` | the true game: every object, in the world or not |
//! | `level` | what the game builds, and how it sets up its manager |
//! | `play` | one run: its frames, and the comparison |
//! | `objects`, `streaming`, `requests` | what the game does |

mod level;
mod objects;
mod play;
mod reference;
mod requests;
mod streaming;

use std::ops::Range;

use super::Rig;
use play::Play;

/// `PULSE_SEEDS` in the environment sets the number of games, and `PULSE_SEED` picks one.
pub fn random_play_never_differs_from_a_simple_reference<R: Rig>() {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    match number("PULSE_SEED") {
        Some(seed) => check_seeds::<R>(seed..seed + 1),
        None => check_seeds::<R>(0..number("PULSE_SEEDS").unwrap_or(60)),
    }
}

/// Plays one game for each seed.
pub fn check_seeds<R: Rig>(seeds: Range<u64>) {
    for seed in seeds {
        let mut play = Play::<R>::new(seed);
        for _ in 0..120 {
            play.step();
        }
        play.wind_down();
    }
}
