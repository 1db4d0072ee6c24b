use mova_hecs::prelude::*;

use crate::level::{Level, assert_near, at, lift, spawn_actor, yawed};

#[test]
fn a_lift_carries_what_touches_it_and_gives_each_its_physics_back() {
    let mut level = Level::new(Pose::IDENTITY, &lift());
    let loose = level.add_crate("loose", at(0.5, 1.0), true);
    let asleep = level.add_crate("asleep", at(-0.5, 1.0), false);
    let beside = level.add_crate("beside", at(1.6, 1.0), true);

    level.press_and_wait(1000);
    assert_eq!(level.pose_of(loose), at(0.5, 5.0));
    assert_eq!([loose, asleep, beside].map(|e| level.is_carried(e)), [true, true, false]);
    assert_eq!([loose, asleep, beside].map(|e| level.is_simulating(e)), [false, false, true]);

    level.wait(5000);
    assert_eq!([loose, beside].map(|e| level.pose_of(e)), [at(0.5, 9.0), at(1.6, 1.0)]);
    assert_eq!([loose, asleep].map(|e| level.is_carried(e)), [false; 2]);
    assert_eq!([loose, asleep].map(|e| level.is_simulating(e)), [true, false]);
}

#[test]
fn turned_boxes_overlap_by_their_real_shape() {
    for (degrees, touches) in [(0.0, false), (45.0, true)] {
        let mut level = Level::new(Pose::IDENTITY, &lift());
        let pose = Pose { translation: [1.6, 0.0, 0.0], ..yawed(degrees) };
        let side = level.add_crate("side", pose, true);
        // The box around this one would touch the corner of the platform.
        let pose = Pose { translation: [1.6, 0.0, 1.6], ..yawed(degrees) };
        let corner = level.add_crate("corner", pose, true);
        level.press_and_wait(1);
        assert_eq!([side, corner].map(|e| level.is_carried(e)), [touches, false]);
    }
}

#[test]
fn a_turntable_swings_a_crate_round_whatever_its_parent() {
    let turn = Action::turn_by("Part", [0.0, 90.0, 0.0]).over(1.0);
    let table = Definition::builder().target("Part");
    let table = table.group("Go", Group::once().with(turn).carry("Part")).build().unwrap();
    let mut level = Level::new(Pose::IDENTITY, &table);
    let room = level.world.spawn((Pose { scale: [2.0; 3], ..at(-9.0, 0.0) },));
    let cargo = level.add_crate("cargo", at(5.0, 0.5), true);
    set_parent(&mut level.world, cargo, Some(room)).unwrap();

    level.play("Go");
    level.wait(1000);
    let wanted = Pose { translation: [0.0, 1.0, -1.0], scale: [2.0; 3], ..yawed(90.0) };
    assert_near(world_pose(&level.world, cargo).unwrap(), wanted);
}

#[test]
fn a_lift_sent_back_halfway_keeps_its_load() {
    let mut level = Level::new(Pose::IDENTITY, &lift());
    let cargo = level.add_crate("cargo", at(0.0, 1.0), true);
    level.press_and_wait(1000);
    level.press_and_wait(1000);
    assert!(level.is_carried(cargo));
    level.wait(1000);
    assert_eq!((level.pose_of(cargo), level.is_simulating(cargo)), (at(0.0, 1.0), true));
}

#[test]
fn a_pause_holds_on_and_a_stop_lets_go() {
    let mut level = Level::new(Pose::IDENTITY, &lift());
    let (actor, cargo) = (level.actor, level.add_crate("cargo", at(0.0, 1.0), true));
    level.press_and_wait(1000);
    level.stage().pause_group(actor, "Floor1").unwrap();
    level.wait(5000);
    assert!(!level.is_simulating(cargo));
    level.stage().stop_group(actor, "Floor1").unwrap();
    assert_eq!((level.pose_of(cargo), level.is_simulating(cargo)), (at(0.0, 5.0), true));
}

#[test]
fn a_crate_on_a_cart_on_a_lift_does_not_lag() {
    let mut level = Level::new(Pose::IDENTITY, &lift());
    let [cart, ..] = spawn_actor(&mut level.world, at(0.0, 2.0));
    let id = SaveId::from_name("cart");
    level.world.insert(cart, (Carriable::new(id), Volume::new([0.5; 3]))).unwrap();
    let tip = presets::lift("Part", &[[0.0, 2.0, 0.0], [2.0, 2.0, 0.0]], 2.0).build().unwrap();
    level.stage().begin_play(cart, id, &tip).unwrap();
    let cargo = level.add_crate("cargo", at(0.0, 3.0), true);

    level.stage().press(cart).unwrap();
    level.press_and_wait(1000);
    assert_near(level.pose_of(cargo), at(1.0, 7.0));
}

#[test]
fn a_despawned_lift_drops_its_crate_for_good() {
    let mut level = Level::new(Pose::IDENTITY, &lift());
    let cargo = level.add_crate("cargo", at(0.0, 1.0), true);
    level.press_and_wait(1000);
    despawn_recursive(&mut level.world, level.actor);
    level.wait(1);
    assert!(level.is_simulating(cargo) && !level.is_carried(cargo));

    [level.actor, level.part, level.lamp] = spawn_actor(&mut level.world, Pose::IDENTITY);
    level.begin(&lift());
    assert!(!level.is_carried(cargo));
}

#[test]
fn a_crate_can_be_taken_off_mid_ride() {
    let mut level = Level::new(Pose::IDENTITY, &lift());
    let [taken, other] = ["taken", "other"].map(|name| level.add_crate(name, at(0.0, 1.0), true));
    level.press_and_wait(1000);
    assert!(level.stage().let_go(taken) && !level.stage().let_go(taken));
    assert!(level.is_simulating(taken));
    level.wait(1000);
    assert_eq!([taken, other].map(|e| level.pose_of(e)), [at(0.0, 5.0), at(0.0, 9.0)]);
}

#[test]
fn a_quickload_lets_go_of_what_was_picked_up_since() {
    let mut level = Level::new(Pose::IDENTITY, &lift());
    let cargo = level.add_crate("cargo", at(0.0, 1.0), true);
    let slots = level.save();
    level.press_and_wait(1000);
    level.load(&slots);
    assert!(level.is_simulating(cargo) && !level.is_carried(cargo));
}

#[test]
fn a_crate_that_spawns_late_finds_its_place_on_the_lift() {
    let mut before = Level::new(Pose::IDENTITY, &lift());
    before.add_crate("cargo", at(0.5, 1.0), true);
    before.press_and_wait(500);
    let mut without = Level::new(Pose::IDENTITY, &lift());
    without.load(&before.save());

    for (wait, height, is_riding) in [(499, 5.0, true), (9000, 9.0, false)] {
        let mut level = Level::new(Pose::IDENTITY, &lift());
        level.load(&without.save());
        level.wait(wait);
        let cargo = level.add_crate("cargo", at(30.0, 0.0), false);
        level.wait(1);
        assert_eq!((level.pose_of(cargo), level.is_carried(cargo)), (at(0.5, height), is_riding));
        level.wait(1000);
        assert!(level.is_simulating(cargo));
    }
}
