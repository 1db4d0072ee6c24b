//! Random play in which the features meet: Bevy's states, streamed levels, Mova's links and timers,
//! checkpoints, a patch, encryption with a change of key, storage that cannot block, and two devices that
//! sync and come into conflict. After each step the world is compared with a plain reference.
//!
//! `PULSE_SEEDS` in the environment sets the number of games, and `PULSE_SEED` picks one.

mod device;
mod game;
mod reference;
mod storage;

use device::Device;
use fastrand::Rng;
use pulse_store::MemoryStorage;
use reference::Reference;

/// What the two devices share, and what the test knows of both.
#[derive(Default)]
struct Household {
    cloud: MemoryStorage,
    is_encrypted: bool,
    /// Every save that has been asked for, by its number.
    saves: Vec<Asked>,
    has_patched_device: bool,
    log: Vec<String>,
    tally: Tally,
}

struct Asked {
    device: usize,
    game: Reference,
    is_patched: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    saves: u64,
    loads: u64,
    patched_loads: u64,
    rewinds: u64,
    conflicts: u64,
    refusals: u64,
}

/// A failed check shows how the game came to it.
impl Drop for Household {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.log.join("\n"));
        }
    }
}

fn play(seed: u64, tally: Tally) -> Tally {
    let mut rng = Rng::with_seed(seed);
    let mut home = Household::default();
    home.is_encrypted = rng.bool();
    home.tally = tally;
    home.log.push(format!("PULSE_SEED={seed}"));
    let mut devices = [0, 1].map(|number| Device::new(number, rng.fork(), &home));
    for _ in 0..12 {
        let device = &mut devices[rng.usize(..2)];
        for _ in 0..15 {
            device.step(&mut home);
        }
    }
    for device in &mut devices {
        device.visit_every_level(&mut home);
    }
    home.tally
}

#[test]
fn random_play_with_every_feature_never_differs_from_a_simple_reference() {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    if let Some(seed) = number("PULSE_SEED") {
        play(seed, Tally::default());
        return;
    }
    let seeds = 0..number("PULSE_SEEDS").unwrap_or(12);
    let tally = seeds.fold(Tally::default(), |tally, seed| play(seed, tally));
    println!("{tally:?}");
    let Tally { saves, loads, patched_loads, rewinds, conflicts, refusals } = tally;
    assert!(![saves, loads, patched_loads, rewinds, conflicts, refusals].contains(&0), "{tally:?}");
}
