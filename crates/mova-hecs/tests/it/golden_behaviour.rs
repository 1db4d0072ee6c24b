//! `behaviour.mova.ron` and `behaviour.pulse` in `tests/golden`. The save holds each thing that a room with
//! links, timers, locks and riders adds to one.

use std::path::PathBuf;

use hecs::{Entity, World};
use mova_hecs::interact::SaveGame;
use mova_hecs::prelude::*;

use crate::level::{assert_near, at, millis, spawn_actor};

fn golden(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "golden", name].iter().collect()
}

/// The world, the actors with their targets, and the player.
fn room() -> (World, [[Entity; 3]; 5], Entity) {
    let mut world = World::new();
    let definition = Definition::from_ron_file(golden("behaviour.mova.ron")).unwrap();
    let mut x = 0.0;
    let actors = ["lever", "open", "lift", "blocked", "far"].map(|name| {
        x += 10.0;
        let nodes = spawn_actor(&mut world, at(x, 0.0));
        let mut stage = HecsStage::new(&mut world);
        stage.begin_play(nodes[0], SaveId::from_name(name), &definition).unwrap();
        nodes
    });
    world.spawn((at(40.0, 1.5), Volume::new([0.5; 3]), Obstacle));
    let player = (at(30.0, 1.0), Volume::new([0.5; 3]), Rider::new(SaveId::from_name("player")));
    let player = world.spawn(player);
    (world, actors, player)
}

#[test]
fn a_save_with_timers_signals_and_riders_plays_on() {
    let (mut world, [lever, open, lift, blocked, far], player) = room();
    let slots = Slots::in_memory();
    let game = SaveGame::from_bytes(&std::fs::read(golden("behaviour.pulse")).unwrap()).unwrap();
    slots.write("Slot1", &game).unwrap();
    let mut stage = HecsStage::new(&mut world);
    assert_eq!(load_interactive_game(&mut stage, &slots, "Slot1").unwrap().unwrap().skipped(), []);

    let runtime = stage.runtime();
    assert_eq!(runtime.refusal(lever[0], "Pull"), Some(Refusal::Used));
    assert_eq!(runtime.refusal(far[0], "Use"), Some(Refusal::Locked));
    assert_eq!(runtime.due_in(open[0], "Sink"), Some(millis(2000)));
    assert!(runtime.is_reversed(lift[0], "Rise") && runtime.is_blocked(blocked[0], "Rise"));

    let events = stage.tick(millis(1000));
    let refused = events.iter().filter(|event| matches!(event.kind(), EventKind::Refused(_)));
    assert_eq!(refused.count(), 2);
    let pose = |entity| *world.get::<&Pose>(entity).unwrap();
    assert_near(pose(far[1]), at(50.0, 1.0));
    assert_near(pose(lift[1]), at(30.0, 0.5));
    assert_near(pose(player), at(30.0, 1.5));
}
