//! After a load, every tick is bit for bit what it would have been without the interruption.

use std::time::Duration;

use fastrand::Rng;

use super::{
    Rig, at, has_contacts,
    random::{self, CYCLES, GROUPS, Input, Level, TARGETS},
};
use crate::{Mova, Pose, Refusal, Runtime, SaveId, Slots, Stage, frame::Frame, presets};

pub(super) fn check<R: Rig>(seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let level = random::level(rng, has_contacts::<R>());
    let [before, after, detour] =
        [rng.usize(..40), 30, 15].map(|count| random::inputs(rng, &level, count));
    let forwards = || 0..level.actors.len();

    // This world never loads, so it shows what should happen.
    let mut straight = Run::<R>::new(&level);
    straight.begin(forwards());
    straight.open_side_door();
    straight.play(&before);
    let expected = straight.play(&after);

    let mut original = Run::<R>::new(&level);
    original.begin(forwards());
    original.open_side_door();
    original.play(&before);
    let save = original.save();
    let compare = |run: &mut Run<R>, how: &str| {
        for (tick, (seen, wanted)) in run.play(&after).iter().zip(&expected).enumerate() {
            let context = format!("seed {seed}, tick {tick} after {how}");
            assert_eq!(seen.events, wanted.events, "{context}");
            assert_eq!(seen.actors, wanted.actors, "{context}");
            for (index, (seen, wanted)) in seen.nodes.iter().zip(&wanted.nodes).enumerate() {
                assert_eq!(seen, wanted, "{context}, node {index}");
            }
        }
    };
    compare(&mut original, "saving");

    original.play(&detour);
    original.load(&save);
    compare(&mut original, "a quickload");

    let mut fresh = Run::<R>::new(&level);
    fresh.begin(forwards().rev());
    fresh.load(&save);
    let second_hand = fresh.save();
    compare(&mut fresh, "loading into a fresh level");

    let mut late = Run::<R>::new(&level);
    late.load(&second_hand);
    late.begin(forwards().rev());
    compare(&mut late, "saving again, and loading that before play begins");
}

fn actor_id(index: usize) -> SaveId {
    SaveId::from_name(&format!("actor {index}"))
}

fn rider_id(index: usize) -> SaveId {
    SaveId::from_name(&format!("rider {index}"))
}

struct Run<'a, R: Rig> {
    level: &'a Level,
    rig: R,
    actors: Vec<R::Node>,
    /// An actor that changes before the save and never again, as most do in a real level.
    side_door: R::Node,
    crates: Vec<R::Node>,
    riders: Vec<R::Node>,
    /// Every node, in an order that is the same in every run.
    nodes: Vec<R::Node>,
}

struct Save {
    slots: Slots,
    /// The pose of each crate, and then each rider, that Mova was not moving.
    free: Vec<Option<Pose>>,
}

/// All that a game can see after a tick.
struct Picture {
    events: Vec<String>,
    actors: Vec<ActorView>,
    nodes: Vec<NodeView>,
}

#[derive(Debug, PartialEq)]
struct ActorView {
    states: [Option<String>; 4],
    cycles: [Option<usize>; 2],
    refusals: [Option<Refusal>; 2],
    /// Name, time, and whether it is paused, reversed and blocked.
    running: Vec<(String, Option<Duration>, [bool; 3])>,
    /// The speed of each group, and how soon it plays by itself.
    groups: [(Option<f64>, Option<Duration>); 5],
}

#[derive(Debug, PartialEq)]
struct NodeView {
    pose_bits: Vec<u32>,
    visible: Option<bool>,
    holder: Option<usize>,
    simulating: bool,
}

impl<'a, R: Rig> Run<'a, R> {
    fn new(level: &'a Level) -> Self {
        let mut rig = R::default();
        let mut actors = vec![];
        let mut crates = vec![];
        let mut nodes = vec![];
        for placed in &level.actors {
            let [own, arm, hand, flap] = placed.poses;
            let ground = nodes.last().copied().filter(|_| placed.mounted);
            let actor = rig.spawn(ground, &format!("actor {}", actors.len()), own);
            let arm = rig.spawn(Some(actor), "Arm", arm);
            let hand = rig.spawn(Some(arm), "Hand", hand);
            let flap = rig.spawn(Some(actor), "Flap", flap);
            for target in [actor, arm, hand, flap] {
                rig.add_box(target, [1.0; 3]);
                nodes.push(target);
            }
            actors.push(actor);
        }
        let cellar = rig.spawn(None, "Cellar", at([0.1, -0.3, 0.2]));
        for (index, &(pose, simulating)) in level.crates.iter().enumerate() {
            let name = format!("crate {index}");
            let node = rig.spawn((index % 2 == 1).then_some(cellar), &name, pose);
            rig.add_box(node, [0.5; 3]);
            rig.make_carriable(node, SaveId::from_name(&name), simulating);
            if level.has_contacts && index >= 2 {
                rig.make_obstacle(node);
            }
            crates.push(node);
        }
        let mut riders = Vec::new();
        for (index, &pose) in level.riders.iter().enumerate() {
            let node = rig.spawn(None, &format!("rider {index}"), pose);
            rig.add_box(node, [0.3; 3]);
            rig.make_rider(node, rider_id(index));
            riders.push(node);
        }
        let side_door = rig.spawn(None, "side door", Pose::IDENTITY);
        nodes.push(rig.spawn(Some(side_door), "Leaf", Pose::IDENTITY));
        nodes.extend(crates.iter().chain(&riders));
        Self { level, rig, actors, side_door, crates, riders, nodes }
    }

    fn open_side_door(&mut self) {
        self.rig.stage().press(self.side_door).unwrap();
        self.rig.stage().tick(Duration::from_millis(10));
    }

    fn begin(&mut self, order: impl Iterator<Item = usize>) {
        for index in order {
            let definition = &self.level.actors[index].definition;
            self.rig.stage().begin_play(self.actors[index], actor_id(index), definition).unwrap();
        }
        let door = presets::hinged_door("Leaf", 90.0, 0.01).build().unwrap();
        self.rig.stage().begin_play(self.side_door, SaveId::from_name("side door"), &door).unwrap();
    }

    fn save(&mut self) -> Save {
        let slots = Slots::in_memory();
        self.rig.save(&slots);
        let mut stage = self.rig.stage();
        let mut free = Vec::new();
        for &node in &self.crates {
            free.push(stage.pose(node).filter(|_| stage.runtime().holder(node).is_none()));
        }
        for (index, &node) in self.riders.iter().enumerate() {
            let is_riding = stage.runtime().platform_under(rider_id(index)).is_some();
            free.push(stage.pose(node).filter(|_| !is_riding));
        }
        Save { slots, free }
    }

    fn load(&mut self, save: &Save) {
        if !R::SAVES_FREE_OBJECTS {
            for (&node, pose) in self.crates.iter().chain(&self.riders).zip(&save.free) {
                // What was carried or riding is Mova's to bring back, from however far away.
                self.rig.stage().set_pose(node, pose.unwrap_or(at([50.0; 3])));
            }
        }
        self.rig.load(&save.slots);
    }

    fn play(&mut self, inputs: &[Input]) -> Vec<Picture> {
        let mut pictures = Vec::new();
        for &input in inputs {
            if let Some(events) = self.give(input) {
                let actors = (0..self.actors.len()).map(|index| self.view_actor(index)).collect();
                let nodes = (0..self.nodes.len()).map(|index| self.view_node(index)).collect();
                pictures.push(Picture { events, actors, nodes });
            }
        }
        pictures
    }

    /// Returns the events, if the input is a tick.
    fn give(&mut self, input: Input) -> Option<Vec<String>> {
        let mut stage = self.rig.stage();
        let actors = &self.actors;
        match input {
            Input::Tick(delta) => {
                let events = stage.tick(delta).into_iter();
                let events = events.map(|event| {
                    let obstacle = self.nodes.iter().position(|&it| Some(it) == event.obstacle());
                    format!(
                        "{:?}",
                        (event.id(), event.group(), event.kind(), obstacle, event.ago())
                    )
                });
                return Some(events.collect());
            }
            Input::Press(actor, cycle) => stage.press_cycle(actors[actor], cycle),
            Input::Play(actor, group) => stage.play_group(actors[actor], group),
            Input::Stop(actor, group) => stage.stop_group(actors[actor], group).map(drop),
            Input::Pause(actor, group) => stage.pause_group(actors[actor], group).map(drop),
            Input::Resume(actor, group) => stage.resume_group(actors[actor], group).map(drop),
            Input::Scrub(actor, group, time) => {
                stage.scrub_group(actors[actor], group, time).map(drop)
            }
            Input::Reverse(actor, group) => stage.reverse_group(actors[actor], group).map(drop),
            Input::Speed(actor, group, factor) => stage.set_speed(actors[actor], group, factor),
            Input::Lock(actor, locked) => stage.set_locked(actors[actor], locked),
            Input::Signal(actor, group, delay) => {
                stage.signal(actor_id(actor), group, delay);
                Ok(())
            }
            Input::Walk(rider, by) => {
                let mut pose = stage.pose(self.riders[rider]).unwrap();
                pose.set_position(pose.position() + at(by).position());
                stage.set_pose(self.riders[rider], pose);
                Ok(())
            }
            Input::StepOn(rider, actor, target) => {
                let target = self.nodes[actor * TARGETS.len() + target];
                let mut place = Frame::of(&stage, target).unwrap();
                place.origin.y += 1.3;
                stage.set_pose(self.riders[rider], place.onto(Pose::IDENTITY));
                Ok(())
            }
        }
        .unwrap();
        None
    }

    fn view_actor(&mut self, index: usize) -> ActorView {
        let mut stage = self.rig.stage();
        let actor = self.actors[index];
        let runtime = stage.runtime();
        let running = runtime.running(actor).map(|group| {
            let flags = [Runtime::is_paused, Runtime::is_reversed, Runtime::is_blocked];
            let flags = flags.map(|is| is(runtime, actor, group));
            (group.to_owned(), runtime.elapsed(actor, group), flags)
        });
        ActorView {
            states: TARGETS.map(|target| runtime.state(actor, target).map(str::to_owned)),
            cycles: CYCLES.map(|cycle| runtime.cycle_position(actor, cycle)),
            refusals: CYCLES.map(|cycle| runtime.refusal(actor, cycle)),
            running: running.collect(),
            groups: GROUPS.map(|it| (runtime.speed(actor, it), runtime.due_in(actor, it))),
        }
    }

    fn view_node(&mut self, index: usize) -> NodeView {
        let node = self.nodes[index];
        let holder = self.rig.attached_to(node);
        let simulating = self.crates.contains(&node) && self.rig.is_simulating(node);
        let stage = self.rig.stage();
        let Pose { translation, rotation, scale } = stage.pose(node).unwrap();
        let numbers = translation.into_iter().chain(rotation).chain(scale);
        NodeView {
            pose_bits: numbers.map(f32::to_bits).collect(),
            visible: stage.visible(node),
            holder: self.nodes.iter().position(|&other| Some(other) == holder),
            simulating,
        }
    }
}
