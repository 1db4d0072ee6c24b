//! What a game pays for Mova, counted rather than timed.

use std::cell::Cell;
use std::process::Command;

use hecs::{Entity, World};
use mova_hecs::interact::{self, Runtime, Stage};
use mova_hecs::prelude::*;

use crate::level::{REST, at, door, lift, millis, spawn_actor, spawn_crate};

/// Counts every call into the engine.
struct Counting<'w>(HecsStage<'w>, Cell<usize>);

macro_rules! counted {
    ([$($access:tt)+] $name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {
        fn $name($($access)+ self, $($argument: $type),*) -> $result {
            self.1.set(self.1.get() + 1);
            self.0.$name($($argument),*)
        }
    };
}

impl Stage for Counting<'_> {
    type Node = Entity;

    counted!([&mut] runtime_mut() -> &mut Runtime<Entity>);
    counted!([&] find_child(parent: Entity, name: &str) -> Option<Entity>);
    counted!([&] child_names(parent: Entity) -> Vec<String>);
    counted!([&] parent(node: Entity) -> Option<Entity>);
    counted!([&] pose(node: Entity) -> Option<interact::Pose>);
    counted!([&mut] set_pose(node: Entity, pose: interact::Pose) -> ());
    counted!([&] visible(node: Entity) -> Option<bool>);
    counted!([&mut] set_visible(node: Entity, visible: bool) -> ());
    counted!([&mut] overlaps(target: Entity) -> Vec<(SaveId, Entity)>);
    counted!([&mut] find_carriable(id: SaveId) -> Option<Entity>);
    counted!([&mut] attach(object: Entity, target: Entity) -> ());
    counted!([&mut] detach(object: Entity) -> ());
    counted!([&mut] park_physics(object: Entity) -> bool);
    counted!([&mut] resume_physics(object: Entity, simulating: bool) -> ());
}

/// Every door has been used before, so one that is never taken off a list would count.
fn calls_in_a_tick(doors: usize, moving: usize) -> usize {
    let (mut world, door) = (World::new(), door());
    let actors: Vec<_> = (0..doors).map(|_| spawn_actor(&mut world, REST)[0]).collect();
    let mut stage = Counting(HecsStage::new(&mut world), Cell::new(0));
    for (index, &actor) in actors.iter().enumerate() {
        stage.begin_play(actor, SaveId::from_name(&index.to_string()), &door).unwrap();
        stage.press(actor).unwrap();
    }
    stage.tick(millis(1000));
    for &actor in &actors[..moving] {
        stage.press(actor).unwrap();
    }
    stage.1.set(0);
    stage.tick(millis(16));
    stage.1.get()
}

#[test]
fn a_tick_visits_only_the_interactives_that_are_moving() {
    assert_eq!(calls_in_a_tick(2000, 10), calls_in_a_tick(10, 10));
    assert!(calls_in_a_tick(20, 20) > calls_in_a_tick(20, 10));
}

fn calls_to_start_lifts(count: u16) -> usize {
    let (mut world, lift) = (World::new(), lift());
    let mut actors = Vec::new();
    for number in 0..count {
        let x = 5.0 * f32::from(number);
        actors.push(spawn_actor(&mut world, at(x, 0.0))[0]);
        spawn_crate(&mut world, &format!("crate {number}"), at(x, 1.0), true);
    }
    let mut stage = Counting(HecsStage::new(&mut world), Cell::new(0));
    for (index, &actor) in actors.iter().enumerate() {
        stage.begin_play(actor, SaveId::from_name(&index.to_string()), &lift).unwrap();
    }
    stage.1.set(0);
    for &actor in &actors {
        stage.press(actor).unwrap();
    }
    let calls = stage.1.get();
    assert!(actors.iter().all(|&actor| stage.runtime().carried(actor).count() == 1));
    calls
}

#[test]
fn starting_a_lift_costs_the_same_however_many_are_under_way() {
    assert_eq!(calls_to_start_lifts(200), 10 * calls_to_start_lifts(20));
}

#[test]
fn a_stage_without_contacts_refuses_a_definition_that_needs_them() {
    let mut world = World::new();
    let [actor, ..] = spawn_actor(&mut world, REST);
    let mut stage = Counting(HecsStage::new(&mut world), Cell::new(0));
    let platform = presets::hinged_door("Part", 90.0, 1.0).platform("Part");
    for definition in [platform, crate::pressing::timed_door()] {
        let began =
            stage.begin_play(actor, SaveId::from_name("door"), &definition.build().unwrap());
        assert!(matches!(began, Err(interact::PlayError::NoContacts { .. })), "{began:?}");
    }
}

#[test]
fn mova_alone_does_not_depend_on_the_save_manager() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["tree", "--offline", "--package", "mova-hecs", "--edges", "no-dev"]);
    let output = cargo.output().unwrap();
    let tree = String::from_utf8_lossy(&output.stdout);
    assert!(tree.contains("mova-interact"), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(!tree.contains("pulse-core"), "{tree}");
}
