//! Levels and inputs made from a seed.

use std::time::Duration;

use fastrand::Rng;
use glam::DVec3;

use crate::{Action, Definition, Easing, Group, Pose, TargetState, ZERO};

/// The targets of every actor.
pub(super) const TARGETS: [&str; 4] = [".", "Arm", "Arm/Hand", "Flap"];
pub(super) const CYCLES: [&str; 2] = ["Use", "Kick"];
const GROUPS: [&str; 5] = ["One", "Two", "Three", "Four", "Five"];
const STATES: [&str; 3] = [ZERO, "Near", "Far"];
const EASINGS: [Easing; 6] = [
    Easing::Linear,
    Easing::SineInOut,
    Easing::ExpoIn,
    Easing::BackOut,
    Easing::ElasticOut,
    Easing::BounceInOut,
];

pub(super) struct Level {
    pub(super) actors: Vec<PlacedActor>,
    /// The pose of each crate, and whether it is simulating.
    pub(super) crates: Vec<(Pose, bool)>,
}

pub(super) struct PlacedActor {
    pub(super) definition: Definition,
    /// One for each of [`TARGETS`].
    pub(super) poses: [Pose; 4],
    /// Whether it stands on the last target of the actor before it.
    pub(super) mounted: bool,
}

/// One call into Mova. An actor is given by its place in the level.
#[derive(Clone, Copy, Debug)]
pub(super) enum Input {
    Tick(Duration),
    Press(usize, &'static str),
    Play(usize, &'static str),
    Stop(usize, &'static str),
    Pause(usize, &'static str),
    Resume(usize, &'static str),
    Scrub(usize, &'static str, Duration),
}

pub(super) fn level(rng: &mut Rng) -> Level {
    let actors = (0..rng.usize(1..4)).map(|_| PlacedActor {
        definition: definition(rng),
        poses: TARGETS.map(|_| pose(rng)),
        mounted: rng.u8(..4) == 0,
    });
    let actors = actors.collect();
    Level { actors, crates: (0..rng.usize(..5)).map(|_| (pose(rng), rng.bool())).collect() }
}

pub(super) fn inputs(rng: &mut Rng, level: &Level, count: usize) -> Vec<Input> {
    let input = |_| {
        let (actor, group) = (rng.usize(..level.actors.len()), pick(rng, &GROUPS));
        match rng.u8(..20) {
            0..3 => Input::Press(actor, pick(rng, &CYCLES)),
            3..6 => Input::Play(actor, group),
            6 => Input::Stop(actor, group),
            7..9 => Input::Pause(actor, group),
            9 => Input::Resume(actor, group),
            10 => Input::Scrub(actor, group, frame(rng)),
            _ => Input::Tick(frame(rng)),
        }
    };
    (0..count).map(input).collect()
}

/// Some frames are whole quarter seconds, as some actions are, so that saves fall exactly on events.
fn frame(rng: &mut Rng) -> Duration {
    match rng.u8(..12) {
        0 => Duration::ZERO,
        1 => Duration::from_nanos(1),
        2 => Duration::from_millis(rng.u64(..8000)),
        3..7 => Duration::from_millis(250),
        _ => Duration::from_nanos(rng.u64(..200_000_000)),
    }
}

fn definition(rng: &mut Rng) -> Definition {
    let mut builder = Definition::builder();
    for target in TARGETS {
        for name in &STATES[1..] {
            builder = builder.state(target, name, state(rng));
        }
    }
    for name in GROUPS {
        builder = builder.group(name, group(rng));
        if rng.u8(..6) == 0 {
            builder = builder.autoplay(name);
        }
    }
    for name in CYCLES {
        builder = builder.cycle(name, (0..rng.usize(1..5)).map(|_| pick(rng, &GROUPS)));
    }
    builder.build().unwrap()
}

fn state(rng: &mut Rng) -> TargetState {
    let mut state = if rng.bool() { TargetState::absolute() } else { TargetState::relative() };
    if rng.bool() {
        state = state.position(vector(rng, 2.0));
    }
    if rng.bool() {
        state = state.degrees(angles(rng));
    }
    if rng.u8(..4) == 0 {
        state = state.scale(factors(rng));
    }
    state
}

fn group(rng: &mut Rng) -> Group {
    let mut group = match rng.u8(..4) {
        0 => Group::looping().with(Action::wait(0.25)),
        1 => Group::back_and_forth().with(Action::wait(0.25)),
        _ => Group::once(),
    };
    for _ in 0..rng.usize(..6) {
        group = group.with(action(rng).at(seconds(rng)));
    }
    if rng.u8(..3) == 0 { group.carry(pick(rng, &TARGETS)) } else { group }
}

fn action(rng: &mut Rng) -> Action {
    let target = pick(rng, &TARGETS);
    let eased = match rng.u8(..11) {
        0 => return Action::show(target),
        1 => return Action::hide(target),
        2..4 => return Action::send(pick(rng, &["click", "clang"])),
        4 => return Action::spin(target, angles(rng)).over(seconds(rng)),
        5 => Action::move_by(target, vector(rng, 2.0)),
        6 => Action::turn_by(target, angles(rng)),
        7 => Action::scale_by(target, factors(rng)),
        _ => Action::go_to(target, pick(rng, &STATES)),
    };
    eased.over(seconds(rng)).ease(pick(rng, &EASINGS))
}

fn seconds(rng: &mut Rng) -> f64 {
    if rng.bool() { f64::from(rng.u8(..4)) / 4.0 } else { rng.f64() * 1.5 }
}

fn pose(rng: &mut Rng) -> Pose {
    let mut pose = Pose { translation: vector(rng, 1.0), ..Pose::IDENTITY };
    if rng.bool() {
        pose.turn(DVec3::from(angles(rng).map(f64::from)));
    }
    if rng.u8(..4) == 0 {
        pose.scale = factors(rng);
    }
    pose
}

/// Mostly about one axis, and often by more than half a circle.
fn angles(rng: &mut Rng) -> [f32; 3] {
    let [x, y, z] = vector(rng, 500.0);
    if rng.u8(..3) == 0 { [x, y, z] } else { [0.0, y, 0.0] }
}

fn factors(rng: &mut Rng) -> [f32; 3] {
    vector(rng, 0.4).map(|offset| 1.0 + offset)
}

fn vector(rng: &mut Rng, reach: f32) -> [f32; 3] {
    [(); 3].map(|()| (rng.f32() * 2.0 - 1.0) * reach)
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
