//! Random chains of releases of a random game, checked against a simple reference.
//!
//! Each release first leaves out some of its redirects, discards, migrations and patches, and adds
//! only those that the schema lock asks for. Once the lock passes, every earlier save has to load with
//! what the reference predicts.
//!
//! | File | Holds |
//! | --- | --- |
//! | `classes` | the pool of types for parts and static models |
//! | `design` | what one release of the game consists of |
//! | `changes` | what a release may change |
//! | `lines` | what a developer adds to the builder for that |
//! | `advice` | reading what the lock suggests |
//! | `reference` | what the player has achieved |
//! | `session` | a running game beside its reference |
//! | `play` | what the player does |

mod advice;
mod changes;
mod classes;
mod design;
mod lines;
mod play;
mod reference;
mod session;

use std::collections::BTreeMap;
use std::path::Path;

use fastrand::Rng;
use pulse_hecs::prelude::*;

use advice::Advice;
use changes::{CHANGES, Draft, Patch};
use design::{Design, Sort};
use lines::Line;
use reference::Reference;
use session::Session;

const RELEASES: usize = 5;
const CHANGES_IN_A_RELEASE: usize = 7;
const DEFAULT_SEEDS: u64 = 6;

/// How often each thing has happened, so that the test cannot pass by leaving one out.
type Tally = BTreeMap<&'static str, u32>;

/// `PULSE_SEEDS` in the environment sets the number of games, and `PULSE_SEED` picks one.
#[test]
fn whenever_the_lock_passes_every_earlier_save_loads_whole() {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let seeds = match number("PULSE_SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..number("PULSE_SEEDS").unwrap_or(DEFAULT_SEEDS),
    };
    let mut tally = Tally::new();
    for seed in seeds.clone() {
        run_chain(seed, &mut tally);
    }
    println!("{tally:#?}");
    if seeds.end - seeds.start >= DEFAULT_SEEDS {
        let changes = CHANGES.iter().map(|(name, _)| *name);
        let others = [changes::REUSE, lines::IN_SETTINGS].into_iter().chain(advice::FORMS);
        for name in changes.chain(others).chain(session::LOADS) {
            assert!(tally.contains_key(name), "no game had this: {name}");
        }
    }
}

/// What has happened in one game, which is printed if that fails.
struct Story(Vec<String>);

impl Drop for Story {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.0.join("\n"));
        }
    }
}

fn run_chain(seed: u64, tally: &mut Tally) {
    let rng = &mut Rng::with_seed(seed);
    let mut story = Story(vec![format!("PULSE_SEED={seed}")]);
    let folder = tempfile::tempdir().unwrap();
    let lock = folder.path().join("schema.lock");
    let mut design = Design::random(rng);
    let mut lines = Vec::new();
    // Drawing from a deck lets a few games have every change, and one game have some twice.
    let mut deck = [CHANGES, CHANGES].concat();
    rng.shuffle(&mut deck);
    // A save stays as it was written, while its reference is changed by every release.
    let mut saves = Vec::<(SaveGame, Reference)>::new();

    for release in 0..RELEASES {
        let mut draft = Draft::new(&mut design, rng);
        if release > 0 {
            for (name, change) in deck.drain(..CHANGES_IN_A_RELEASE) {
                draft.try_change(name, change);
            }
        }
        let patch = draft.finish();
        story.0.push(format!("release {release}: {:?}", patch.names));
        for name in &patch.names {
            *tally.entry(name).or_default() += 1;
        }
        for (_, reference) in &mut saves {
            for effect in &patch.effects {
                effect(reference);
            }
        }
        let added = satisfy_lock(&lock, &design, &lines, &patch, rng, tally);
        story.0.extend(added.iter().map(|line| format!("    {line:?}")));
        lines.extend(added);

        for (number, (save, reference)) in saves.iter().enumerate() {
            let mut session = Session::start(&design, &lines, rng);
            let way = session.load_somehow(save, reference, rng);
            story.0.push(format!("  save {number}: {way}"));
            *tally.entry(way).or_default() += 1;
            session.check();
            let (again, reference) = session.save();
            session.tour();

            story.0.push("    saved and loaded again".into());
            let mut session = Session::start(&design, &lines, rng);
            session.load(&again, &reference, Load::game);
            session.tour();
        }

        if release == 0 || rng.u8(..4) > 0 {
            story.0.push(format!("  the player goes on to save {}", saves.len()));
            let mut session = Session::start(&design, &lines, rng);
            if let Some((save, reference)) = saves.last() {
                session.load(save, reference, Load::game);
            }
            session.play(30, rng);
            session.check();
            saves.push(session.save());
        }
    }
}

/// Gives the new lines that the release ships with: those that the developer has thought of, and
/// those that the lock has asked for.
fn satisfy_lock(
    path: &Path,
    design: &Design,
    shipped: &[Line],
    patch: &Patch,
    rng: &mut Rng,
    tally: &mut Tally,
) -> Vec<Line> {
    let mut wanted = patch.lines.clone();
    // Only a line that the lock can miss is left out. No lock can know of the others.
    let mut is_written = Vec::from_iter(wanted.iter().map(|(_, it)| it.is_none() || rng.bool()));
    for class in &patch.unused {
        let advice = Advice::new(advice::DISCARD, "class", class);
        wanted.push((Line::Discard(Sort::Class, class.to_string()), Some(advice)));
        is_written.push(false);
    }
    loop {
        let written = wanted.iter().zip(&is_written).filter(|(_, is_written)| **is_written);
        let written = Vec::from_iter(written.map(|((line, _), _)| line.clone()));
        let lock = match session::schema_lock(design, &[shipped, &written].concat()) {
            Ok(lock) => lock,
            Err(error) => {
                // A class that a redirect leads to is missed before there is a lock to ask.
                assert!(error.to_string().contains("leads to none"), "{error}");
                let missing = is_written[..patch.lines.len()].iter_mut().find(|it| !**it);
                *missing.unwrap_or_else(|| panic!("{error}")) = true;
                continue;
            }
        };
        let Err(error) = lock.update(path) else {
            lock.check(path).unwrap();
            for ((line, _), is_written) in patch.lines.iter().zip(is_written) {
                assert!(is_written, "the lock passes without {line:?}, with {written:?}");
            }
            return written;
        };

        let offered = advice::read(&error.to_string());
        let mut has_helped = false;
        for ((_, advice), is_written) in wanted.iter().zip(&mut is_written) {
            let Some(advice) = advice else { continue };
            if !*is_written && offered.contains(advice) {
                *tally.entry(advice.form).or_default() += 1;
                *is_written = true;
                has_helped = true;
            }
        }
        assert!(has_helped, "{error}\nWith {written:?}, that suggests nothing of {wanted:?}");
    }
}
