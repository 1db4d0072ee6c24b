//! Riding and obstruction, which rest on the stage's [`Contacts`](crate::Contacts).

use std::time::Duration;

use glam::DVec3;

use super::{Rig, at};
use crate::{
    Action, Definition, DefinitionBuilder, EventKind, Group, Mova, Pose, SaveId, Slots, Stage,
    WhenBlocked,
};

pub(super) fn run<R: Rig>() {
    a_rider_steps_on_walks_and_jumps_off::<R>();
    only_what_stands_on_a_platform_rides::<R>();
    a_rider_turns_with_a_carousel::<R>();
    a_rider_is_back_on_its_lift_after_a_load::<R>();
    a_door_waits_for_whoever_stands_in_it::<R>();
    a_door_goes_back::<R>();
    a_door_goes_on_and_tells_the_game::<R>();
    a_door_may_move_along_and_away_from_an_obstacle::<R>();
    a_rider_does_not_block_its_own_lift::<R>();
}

/// An actor whose target `Part` is a slab from -2 to 2, with its top at 0.5, and a rider of side one.
struct Room<R: Rig> {
    rig: R,
    actor: R::Node,
    part: R::Node,
    rider: R::Node,
}

impl<R: Rig> Room<R> {
    fn new(definition: DefinitionBuilder, rider_at: [f32; 3]) -> Self {
        let mut rig = R::default();
        let actor = rig.spawn(None, "actor", Pose::IDENTITY);
        let part = rig.spawn(Some(actor), "Part", Pose::IDENTITY);
        rig.add_box(part, [2.0, 0.5, 2.0]);
        let rider = rig.spawn(None, "rider", at(rider_at));
        rig.add_box(rider, [0.5; 3]);
        rig.make_rider(rider, SaveId::from_name("rider"));
        let definition = definition.build().unwrap();
        rig.stage().begin_play(actor, SaveId::from_name("actor"), &definition).unwrap();
        Self { rig, actor, part, rider }
    }

    /// Returns what was in the way.
    fn wait(&mut self, millis: u64) -> Vec<R::Node> {
        let events = self.rig.stage().tick(Duration::from_millis(millis));
        let blocked = events.iter().filter(|event| event.kind() == EventKind::Blocked);
        blocked.map(|event| event.obstacle().unwrap()).collect()
    }

    fn put_rider(&mut self, position: [f32; 3]) {
        self.rig.stage().set_pose(self.rider, at(position));
    }

    fn position(&mut self, node: R::Node) -> DVec3 {
        self.rig.stage().pose(node).unwrap().position()
    }

    #[track_caller]
    fn assert_at(&mut self, node: R::Node, expected: [f64; 3]) {
        let position = self.position(node);
        assert!(position.distance(expected.into()) < 1e-4, "{position} is not {expected:?}");
    }
}

fn playing(group: Group) -> DefinitionBuilder {
    Definition::builder().target("Part").group("Go", group).autoplay("Go")
}

/// Goes one unit a second along this direction, for ten seconds.
fn travel(direction: [f32; 3]) -> Group {
    Group::once().with(Action::move_by("Part", direction.map(|it| it * 10.0)).over(10.0))
}

fn lift() -> DefinitionBuilder {
    playing(travel([0.0, 1.0, 0.0])).platform("Part")
}

fn a_rider_steps_on_walks_and_jumps_off<R: Rig>() {
    let mut room = Room::<R>::new(lift(), [5.0, 1.0, 0.0]);
    room.wait(1000);
    room.assert_at(room.rider, [5.0, 1.0, 0.0]);

    room.put_rider([1.5, 2.0, 0.0]);
    room.wait(1000);
    room.assert_at(room.rider, [1.5, 3.0, 0.0]);
    assert_eq!(room.rig.attached_to(room.rider), None);

    room.put_rider([-1.0, 3.0, 1.0]);
    room.wait(1000);
    room.assert_at(room.rider, [-1.0, 4.0, 1.0]);

    room.put_rider([-1.0, 4.5, 1.0]);
    room.wait(100);
    room.assert_at(room.rider, [-1.0, 4.5, 1.0]);
}

fn only_what_stands_on_a_platform_rides<R: Rig>() {
    for beside_or_below in [[2.5, 0.0, 0.0], [0.0, -1.0, 0.0]] {
        let mut room = Room::<R>::new(lift(), beside_or_below);
        room.wait(100);
        room.assert_at(room.rider, beside_or_below.map(f64::from));
    }
}

fn a_rider_turns_with_a_carousel<R: Rig>() {
    let spin = Group::once().with(Action::spin("Part", [0.0, 90.0, 0.0]));
    let mut room = Room::<R>::new(playing(spin).platform("Part"), [1.5, 1.0, 0.0]);
    for _ in 0..10 {
        room.wait(100);
    }
    room.assert_at(room.rider, [0.0, 1.0, -1.5]);
    let facing = room.rig.stage().pose(room.rider).unwrap().orientation() * DVec3::X;
    assert!(facing.distance(DVec3::NEG_Z) < 1e-4, "it faces {facing}");
}

fn a_rider_is_back_on_its_lift_after_a_load<R: Rig>() {
    let mut before = Room::<R>::new(lift(), [1.0, 1.0, 0.0]);
    before.wait(3000);
    let slots = Slots::in_memory();
    before.rig.save(&slots);

    let mut after = Room::<R>::new(lift(), [9.0, 1.0, 0.0]);
    after.rig.load(&slots);
    after.assert_at(after.rider, [1.0, 4.0, 0.0]);
    after.wait(1000);
    after.assert_at(after.rider, [1.0, 5.0, 0.0]);
}

/// It slides towards a rider that is two units away.
fn door<R: Rig>(reaction: WhenBlocked) -> Room<R> {
    Room::new(playing(travel([1.0, 0.0, 0.0]).when_blocked(reaction)), [4.5, 0.0, 0.0])
}

fn a_door_waits_for_whoever_stands_in_it<R: Rig>() {
    let mut room = door::<R>(WhenBlocked::Wait);
    // At the end of this tick the door would be past the rider.
    assert_eq!(room.wait(9000), [room.rider]);
    let stopped = room.position(room.part);
    assert!((1.989..1.991).contains(&stopped.x), "it stopped at {stopped}");
    assert_eq!(room.wait(1000), []);
    assert_eq!(room.position(room.part), stopped);

    room.put_rider([4.5, 0.0, 9.0]);
    room.wait(1000);
    room.assert_at(room.part, [stopped.x + 1.0, 0.0, 0.0]);
}

fn a_door_goes_back<R: Rig>() {
    let mut room = door::<R>(WhenBlocked::GoBack);
    let wall = room.rig.spawn(None, "Wall", at([3.0, 0.0, 0.0]));
    room.rig.add_box(wall, [0.5; 3]);
    let barrel = room.rig.spawn(None, "Barrel", at([3.5, 0.0, 1.0]));
    room.rig.add_box(barrel, [0.5; 3]);
    room.rig.make_obstacle(barrel);
    assert_eq!(room.wait(3000), [barrel]);
    room.wait(3000);
    assert_eq!(room.rig.stage().pose(room.part), Some(Pose::IDENTITY));
    assert_eq!(room.rig.stage().runtime().running(room.actor).count(), 0);
}

fn a_door_goes_on_and_tells_the_game<R: Rig>() {
    let mut room = door::<R>(WhenBlocked::GoOn);
    assert_eq!(room.wait(1900), []);
    assert_eq!(room.wait(200), [room.rider]);
    assert_eq!(room.wait(200), [room.rider]);
    room.assert_at(room.part, [2.3, 0.0, 0.0]);
}

fn a_door_may_move_along_and_away_from_an_obstacle<R: Rig>() {
    for leaning in [[0.5, 0.0, 2.499], [-2.49, 0.0, 0.0]] {
        let mut room = door::<R>(WhenBlocked::Wait);
        room.put_rider(leaning);
        assert_eq!(room.wait(1000), []);
        room.assert_at(room.part, [1.0, 0.0, 0.0]);
    }
}

fn a_rider_does_not_block_its_own_lift<R: Rig>() {
    let careful = playing(travel([0.0, 1.0, 0.0]).when_blocked(WhenBlocked::Wait));
    let mut room = Room::<R>::new(careful.platform("Part"), [0.0, 1.0, 0.0]);
    assert_eq!(room.wait(5000), []);
    room.assert_at(room.rider, [0.0, 6.0, 0.0]);
}
