//! One actor's event playing a group of another.

use std::time::Duration;

use hecs::{Entity, World};
use mova_hecs::interact::DefinitionBuilder;
use mova_hecs::prelude::*;

use crate::level::{at, millis, spawn_actor};
use crate::pressing::timed_door;

/// Sends `pulled` 0.2 s after a press.
fn lever() -> DefinitionBuilder {
    let pull = Group::once().with(Action::send("pulled").at(0.2));
    Definition::builder().group("Pull", pull).cycle("Use", ["Pull"])
}

fn door_lever() -> DefinitionBuilder {
    lever().link(Link::new("pulled", "door", "Open").after(0.3))
}

#[derive(Default)]
struct Room(World);

impl Room {
    /// Returns the actor and its target.
    fn add(&mut self, name: &str, definition: DefinitionBuilder) -> [Entity; 2] {
        let [actor, part, _] = spawn_actor(&mut self.0, Pose::IDENTITY);
        let definition = definition.build().unwrap();
        self.stage().begin_play(actor, SaveId::from_name(name), &definition).unwrap();
        [actor, part]
    }

    fn pull(&mut self, definition: DefinitionBuilder) -> Entity {
        let [lever, _] = self.add("lever", definition);
        self.stage().press(lever).unwrap();
        lever
    }

    fn stage(&mut self) -> HecsStage<'_> {
        HecsStage::new(&mut self.0)
    }

    fn wait(&mut self, time: u64) -> Vec<String> {
        self.stage().tick(millis(time)).iter().map(|it| format!("{:?}", it.kind())).collect()
    }

    fn pose(&self, entity: Entity) -> Pose {
        *self.0.get::<&Pose>(entity).unwrap()
    }
}

#[test]
fn a_lever_opens_its_door_at_the_same_moment_whatever_the_frame_rate() {
    for frame in [1000, 250, 8] {
        let mut room = Room::default();
        let [door, leaf] = room.add("door", timed_door().locked());
        room.pull(door_lever());
        for _ in 0..1000 / frame {
            room.wait(frame);
        }
        assert_eq!(room.pose(leaf), at(0.5, 0.0), "frames of {frame} ms");
        assert_eq!(room.stage().runtime().next_group(door, "Use"), Some("Close"));
    }
}

#[test]
fn a_link_starts_a_lift_with_its_cargo_and_its_rider() {
    let mut room = Room::default();
    room.add("lift", presets::lift("Part", &[[0.0; 3], [0.0, 8.0, 0.0]], 2.0));
    let cargo = crate::level::spawn_crate(&mut room.0, "crate", at(-0.5, 1.0), true);
    let rider = (at(0.5, 1.0), Volume::new([0.5; 3]), Rider::new(SaveId::from_name("player")));
    let rider = room.0.spawn(rider);
    room.pull(lever().link(Link::new("pulled", "lift", "Floor1")));
    room.wait(1200);
    assert_eq!([room.pose(cargo), room.pose(rider)], [at(-0.5, 5.0), at(0.5, 5.0)]);
}

#[test]
fn a_signal_in_every_frame_holds_a_timed_door_open() {
    let mut room = Room::default();
    let [_, leaf] = room.add("door", timed_door());
    let mut events = Vec::new();
    for _ in 0..100 {
        room.stage().signal(SaveId::from_name("door"), "Open", Duration::ZERO);
        events.extend(room.wait(100));
    }
    assert_eq!(events, ["Finished"]);
    room.wait(3400);
    assert_eq!(room.pose(leaf), at(0.5, 0.0));
}

#[test]
fn signals_do_not_pile_up_while_the_game_is_paused() {
    let mut room = Room::default();
    for _ in 0..100 {
        room.stage().signal(SaveId::from_name("door"), "Open", Duration::ZERO);
        room.wait(0);
    }
    let snapshot = serde_json::to_value(room.stage().snapshot()).unwrap();
    assert_eq!(snapshot["signals"].as_array().unwrap().len(), 1);
}

#[test]
fn one_definition_serves_levers_with_different_doors() {
    let mut room = Room::default();
    let leaves = ["east", "west"].map(|name| room.add(name, timed_door())[1]);
    let shared = door_lever().build().unwrap();
    let [lever, ..] = spawn_actor(&mut room.0, Pose::IDENTITY);
    let own = shared.linked_to("door", SaveId::from_name("west")).unwrap();
    room.stage().begin_play(lever, SaveId::from_name("lever"), &own).unwrap();
    room.stage().press(lever).unwrap();
    room.wait(2000);
    assert_eq!(leaves.map(|leaf| room.pose(leaf)), [Pose::IDENTITY, at(1.0, 0.0)]);

    let error = shared.linked_to("dor", SaveId::from_name("west")).unwrap_err();
    assert!(error.to_string().ends_with("did you mean `door`?"), "{error}");
}

#[test]
fn a_signal_waits_through_a_save_for_a_door_that_has_not_spawned() {
    let mut room = Room::default();
    let lever = room.pull(door_lever());
    assert_eq!(room.wait(300), ["Sent(\"pulled\")", "Finished", "Unreached(\"door\")"]);
    despawn_recursive(&mut room.0, lever);
    room.wait(9000);
    let slots = Slots::in_memory();
    save_interactive_game(&mut room.stage(), &slots, None).unwrap();

    let mut room = Room::default();
    load_interactive_game(&mut room.stage(), &slots, None).unwrap();
    room.wait(9000);
    let [_, leaf] = room.add("door", timed_door());
    room.wait(500);
    assert_eq!(room.pose(leaf), at(0.5, 0.0));
}

#[test]
fn a_signal_to_an_earlier_level_survives_saves_from_a_cleared_world_and_is_played_once() {
    let (mut room, slots) = (Room::default(), Slots::in_memory());
    room.pull(door_lever());
    room.wait(1000);
    save_interactive_game(&mut room.stage(), &slots, None).unwrap();
    room.0.clear();
    for _ in 0..2 {
        save_interactive_game(&mut room.stage(), &slots, None).unwrap();
    }
    room.add("door", timed_door());
    assert_eq!(room.wait(9000), ["Finished", "Finished"]);
    save_interactive_game(&mut room.stage(), &slots, None).unwrap();
    load_interactive_game(&mut room.stage(), &slots, None).unwrap();
    assert_eq!(room.wait(9000), [""; 0]);
}

#[test]
fn a_new_game_drops_the_signals_that_are_on_their_way() {
    let mut room = Room::default();
    room.add("door", timed_door());
    room.pull(door_lever());
    room.wait(300);
    room.stage().restore(Snapshot::default());
    assert_eq!(room.wait(9000), [""; 0]);
}

#[test]
fn a_link_to_nothing_is_reported() {
    let mut room = Room::default();
    room.add("door", timed_door());
    let links = [("dor", "Open"), ("door", "open"), ("door", "Close")];
    let links = links.map(|(actor, group)| Link::new("pulled", actor, group));
    room.pull(links.into_iter().fold(lever(), DefinitionBuilder::link));

    let broken = room.stage().runtime().broken_links();
    assert_eq!(broken.len(), 2);
    assert!(broken[0].to_string().contains("`dor`, which is not in play"), "{}", broken[0]);
    assert!(broken[1].to_string().ends_with("did you mean `Open`?"), "{}", broken[1]);
    assert_eq!(room.wait(200)[2..], ["Unreached(\"dor\")", "UnknownGroup"]);
}

fn relay(receivers: &[&str]) -> DefinitionBuilder {
    let relay = Definition::builder().group("Go", Group::once().with(Action::send("go")));
    receivers.iter().fold(relay, |relay, name| relay.link(Link::new("go", name, "Go")))
}

#[test]
fn a_loop_of_links_that_branches_does_a_bounded_amount_of_work_in_every_tick() {
    let mut room = Room::default();
    for name in ["a", "b", "c"] {
        room.add(name, relay(&["a", "b", "c", "."]).autoplay("Go"));
    }
    for _ in 0..50 {
        assert!((6..=72).contains(&room.wait(16).len()));
    }
    let snapshot = serde_json::to_value(room.stage().snapshot()).unwrap();
    assert_eq!(snapshot["signals"].as_array().unwrap().len(), 3);
    assert!(room.stage().tick(Duration::MAX).len() < 7000);
}

#[test]
fn a_long_chain_is_no_loop_and_falls_in_one_tick() {
    let mut room = Room::default();
    for number in 0..200 {
        room.add(&number.to_string(), relay(&[&(number + 1).to_string()]));
    }
    room.stage().signal(SaveId::from_name("0"), "Go", Duration::ZERO);
    assert_eq!(room.wait(16).iter().filter(|event| *event == "Finished").count(), 200);
}

#[cfg(feature = "pulse")]
#[test]
fn a_door_in_a_scope_that_is_away_opens_from_its_saved_state_when_it_returns() {
    use pulse_hecs::prelude::*;

    let build_cellar = |room: &mut Room| {
        room.0.spawn((Saveable::scope_root("cellar"),));
        let [door, leaf] = room.add("door", timed_door());
        room.0.insert_one(door, Saveable::named("door").in_scope("cellar")).unwrap();
        [door, leaf]
    };
    // The game may tick Mova before the manager has given the door its record.
    for mova_ticks_first in [false, true] {
        let (mut room, mut manager) = (Room::default(), crate::manager::manager());
        let [door, _] = build_cellar(&mut room);
        room.stage().set_speed(door, "Open", 0.5).unwrap();
        manager.tick(&mut room.0);
        manager.leave_scope(&mut room.0, "cellar").unwrap();
        room.pull(door_lever());
        room.wait(1000);
        let game = manager.save_game(&mut room.0).unwrap();

        let (mut room, mut manager) = (Room::default(), crate::manager::manager());
        manager.load_game(&mut room.0, &game).unwrap();
        let [_, leaf] = build_cellar(&mut room);
        if mova_ticks_first {
            room.wait(16);
        }
        manager.tick(&mut room.0);
        room.wait(1000);
        assert_eq!(room.pose(leaf), at(0.5, 0.0));
    }
}
