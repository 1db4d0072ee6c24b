//! Levels and inputs made from a seed.

use std::time::Duration;

use fastrand::Rng;
use glam::DVec3;

use crate::{
    Action, Definition, Easing, Group, Link, Pose, TargetState, WhenBlocked, WhileMoving, ZERO,
};

/// The targets of every actor.
pub(super) const TARGETS: [&str; 4] = [".", "Arm", "Arm/Hand", "Flap"];
pub(super) const CYCLES: [&str; 2] = ["Use", "Kick"];
pub(super) const GROUPS: [&str; 5] = ["One", "Two", "Three", "Four", "Five"];
const EVENTS: [&str; 2] = ["click", "clang"];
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
    pub(super) riders: Vec<Pose>,
    /// Whether it uses what needs [`Stage::contacts`](crate::Stage::contacts).
    pub(super) has_contacts: bool,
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
    Reverse(usize, &'static str),
    Speed(usize, &'static str, f64),
    Lock(usize, bool),
    Signal(usize, &'static str, Duration),
    /// Moves a rider by this much.
    Walk(usize, [f32; 3]),
    /// Puts a rider on top of a target of an actor.
    StepOn(usize, usize, usize),
}

pub(super) fn level(rng: &mut Rng, has_contacts: bool) -> Level {
    let count = rng.usize(1..4);
    let actors = Vec::from_iter((0..count).map(|_| PlacedActor {
        definition: definition(rng, count, has_contacts),
        poses: TARGETS.map(|_| pose(rng)),
        mounted: rng.u8(..4) == 0,
    }));
    let crates = Vec::from_iter((0..rng.usize(..5)).map(|_| (pose(rng), rng.bool())));
    let riders = if has_contacts { rng.usize(1..3) } else { 0 };
    Level { actors, crates, riders: (0..riders).map(|_| pose(rng)).collect(), has_contacts }
}

pub(super) fn inputs(rng: &mut Rng, level: &Level, count: usize) -> Vec<Input> {
    let input = |_| {
        let actor = rng.usize(..level.actors.len());
        let group = pick(rng, &GROUPS);
        let rider = rng.choice(0..level.riders.len());
        match (rng.u8(..34), rider) {
            (0..5, _) => Input::Press(actor, pick(rng, &CYCLES)),
            (5..8, _) => Input::Play(actor, group),
            (8, _) => Input::Stop(actor, group),
            (9, _) => Input::Pause(actor, group),
            (10, _) => Input::Resume(actor, group),
            (11, _) => Input::Scrub(actor, group, frame(rng)),
            (12..14, _) => Input::Reverse(actor, group),
            (14, _) => Input::Speed(actor, group, pick(rng, &[0.0, 0.333_333, 1.0, 2.7])),
            (15, _) => Input::Lock(actor, rng.u8(..3) == 0),
            (16, _) => Input::Signal(actor, group, frame(rng)),
            (17, Some(rider)) => Input::Walk(rider, vector(rng, 0.5)),
            (18..21, Some(rider)) => Input::StepOn(rider, actor, rng.usize(..TARGETS.len())),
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

fn definition(rng: &mut Rng, actors: usize, has_contacts: bool) -> Definition {
    // A link needs an event that some group sends.
    let announce = EVENTS.map(Action::send).into_iter().fold(Group::once(), Group::with);
    let mut builder = Definition::builder().group("Announce", announce);
    for target in TARGETS {
        for name in &STATES[1..] {
            builder = builder.state(target, name, state(rng));
        }
        if has_contacts && rng.bool() {
            builder = builder.platform(target);
        }
    }
    for name in GROUPS {
        builder = builder.group(name, group(rng, has_contacts));
        if rng.u8(..6) == 0 {
            builder = builder.autoplay(name);
        }
    }
    for name in CYCLES {
        builder = builder.cycle(name, (0..rng.usize(1..5)).map(|_| pick(rng, &GROUPS)));
    }
    for _ in 0..rng.usize(..4) {
        // One name in the range belongs to no actor, and no actor has the group `Six`.
        let actor = format!("actor {}", rng.usize(..=actors));
        let group = if rng.u8(..10) == 0 { "Six" } else { pick(rng, &GROUPS) };
        builder = builder.link(Link::new(pick(rng, &EVENTS), &actor, group).after(seconds(rng)));
    }
    builder = match rng.u8(..8) {
        0 => builder.locked(),
        1 => builder.single_use(),
        2..4 => builder.cool_down(seconds(rng)),
        _ => builder,
    };
    let choices =
        [WhileMoving::PlayNext, WhileMoving::Reverse, WhileMoving::Queue, WhileMoving::Refuse];
    builder.while_moving(pick(rng, &choices)).build().unwrap()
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

fn group(rng: &mut Rng, has_contacts: bool) -> Group {
    let kind = rng.u8(..6);
    let mut group = match kind {
        0 => Group::looping().with(Action::wait(0.25)),
        1 => Group::back_and_forth().with(Action::wait(0.25)),
        _ => Group::once(),
    };
    let may_be_endless = kind < 3;
    for _ in 0..rng.usize(..6) {
        group = group.with(action(rng, may_be_endless).at(seconds(rng)));
    }
    if !may_be_endless && rng.bool() {
        group = group.returns(pick(rng, &GROUPS), seconds(rng));
    }
    if has_contacts && rng.u8(..3) == 0 {
        let reactions = [WhenBlocked::Wait, WhenBlocked::GoOn, WhenBlocked::GoBack];
        let reaction = pick(rng, if may_be_endless { &reactions[..2] } else { &reactions });
        let motion = Action::move_by(pick(rng, &TARGETS), vector(rng, 3.0)).over(1.0);
        group = group.with(motion).when_blocked(reaction);
    }
    if rng.u8(..3) == 0 { group.carry(pick(rng, &TARGETS)) } else { group }
}

fn action(rng: &mut Rng, may_spin: bool) -> Action {
    let target = pick(rng, &TARGETS);
    let eased = match rng.u8(..11) {
        0 => return Action::show(target),
        1 => return Action::hide(target),
        2..4 => return Action::send(pick(rng, &EVENTS)),
        4 if may_spin => return Action::spin(target, angles(rng)).over(seconds(rng)),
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
