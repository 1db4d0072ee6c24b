//! Saves that were made with an earlier definition.

use mova_hecs::interact::{Restored, SkippedKind};
use mova_hecs::prelude::*;

use crate::level::{Level, REST, at, door, lift};

fn patched(before: &mut Level, text: &str) -> (Level, Restored) {
    let mut level = Level::new(REST, &Definition::from_ron(text).unwrap());
    let report = level.load(&before.save());
    assert_eq!(report.restored(), 1);
    (level, report)
}

fn skipped(report: &Restored) -> Vec<(SkippedKind, &str)> {
    report.skipped().iter().map(|skipped| (skipped.kind(), skipped.name())).collect()
}

#[test]
fn a_removed_target_is_reported_and_the_rest_plays_on() {
    let mut before = Level::new(REST, &door());
    before.press_and_wait(400);
    let (mut level, report) = patched(
        &mut before,
        r#"(
            targets: { "Part": { "Open": Relative(degrees: (0, 100, 0), position: (0.1, 0, 0)) } },
            groups: { "Open": (actions: [GoTo(target: "Part", state: "Open", over: 1)]) },
            cycles: { "Use": ["Open", "Open"] },
        )"#,
    );
    assert_eq!(skipped(&report), [(SkippedKind::Target, "Lamp")]);
    assert!(report.skipped()[0].to_string().contains("target `Lamp`"));
    assert_eq!(level.wait(300), before.wait(300));
    assert_eq!(level.pose(), before.pose());
}

#[test]
fn a_removed_state_group_or_cycle_is_reported_and_the_pose_is_kept() {
    let bare = r#"(targets: { "Part": {}, "Lamp": {} })"#;
    for (time, gone) in [(1000, SkippedKind::State), (400, SkippedKind::Group)] {
        let mut before = Level::new(REST, &door());
        before.press_and_wait(time);
        let (level, report) = patched(&mut before, bare);
        let skipped = skipped(&report);
        assert_eq!(skipped.len(), 2);
        assert!(
            skipped.contains(&(gone, "Open")) && skipped.contains(&(SkippedKind::Cycle, "Use"))
        );
        assert_eq!((level.pose(), level.is_lit(), level.state()), (before.pose(), true, None));
    }
}

#[test]
fn a_cycle_that_has_shrunk_gets_a_valid_position() {
    let lever = |notches| presets::lever("Part", notches, 0.5).build().unwrap();
    let mut before = Level::new(Pose::IDENTITY, &lever(&[0.0, 30.0, 60.0, 90.0]));
    before.press_and_wait(500);
    before.press_and_wait(500);

    let mut level = Level::new(Pose::IDENTITY, &lever(&[0.0, 30.0]));
    let report = level.load(&before.save());
    assert!(skipped(&report).contains(&(SkippedKind::CyclePosition, "Use")));
    assert_eq!(level.press_and_wait(500), ["Notch1", "."]);
}

#[test]
fn a_group_that_is_shorter_now_finishes_on_the_next_tick() {
    let door = |seconds| presets::hinged_door("Part", 90.0, seconds).build().unwrap();
    let mut before = Level::new(Pose::IDENTITY, &door(5.0));
    before.press_and_wait(4000);
    let mut level = Level::new(Pose::IDENTITY, &door(1.0));
    level.load(&before.save());
    assert_eq!(level.wait(1), ["."]);
    assert_eq!(level.state().as_deref(), Some("Open"));
}

#[test]
fn a_target_added_to_a_running_group_joins_in() {
    let leaf = |name| Action::move_by(name, [4.0, 0.0, 0.0]).over(1.0);
    let single = Definition::builder().target("Part").group("Go", Group::once().with(leaf("Part")));
    let mut before = Level::new(Pose::IDENTITY, &single.autoplay("Go").build().unwrap());
    before.wait(500);

    let mut level = Level::playing(Group::once().with(leaf("Part")).with(leaf("Lamp")));
    level.load(&before.save());
    level.wait(500);
    assert_eq!([level.pose(), level.pose_of(level.lamp)], [at(4.0, 0.0); 2]);
}

#[test]
fn a_fan_that_a_patch_adds_starts_by_itself() {
    let mut before = Level::new(REST, &Definition::builder().target("Lamp").build().unwrap());
    let fan = presets::fan("Part", [0.0, 100.0, 0.0], 0.0).target("Lamp").build().unwrap();
    let mut level = Level::new(REST, &fan);
    level.load(&before.save());
    assert_eq!(level.running(), ["Spin"]);
}

#[test]
fn a_crate_whose_ride_was_removed_is_set_down_with_its_physics() {
    let mut before = Level::new(Pose::IDENTITY, &lift());
    before.add_crate("cargo", at(0.0, 1.0), true);
    before.press_and_wait(1000);

    let mut level = Level::new(REST, &Definition::builder().target("Part").build().unwrap());
    let cargo = level.add_crate("cargo", at(9.0, 0.0), false);
    level.load(&before.save());
    assert_eq!((level.pose_of(cargo), level.is_simulating(cargo)), (at(0.0, 5.0), true));
}

#[test]
fn a_saved_pose_that_is_not_finite_is_skipped() {
    let mut before = Level::new(REST, &door());
    before.world.insert_one(before.part, at(f32::NAN, 0.0)).unwrap();
    let mut level = Level::new(REST, &door());
    assert_eq!(skipped(&level.load(&before.save())), [(SkippedKind::Pose, "Part")]);
    assert_eq!(level.pose(), REST);
}

#[test]
fn a_cycle_that_has_gained_or_lost_a_step_goes_on_with_the_group_that_was_next() {
    let with_steps = |steps: &[&str]| {
        let groups = ["Unlock", "Open", "Close"].into_iter();
        let all = groups.fold(Definition::builder(), |all, name| all.group(name, Group::once()));
        all.cycle("Use", steps.iter().copied()).build().unwrap()
    };
    let short = ["Open", "Close"].as_slice();
    let long = ["Unlock", "Open", "Close"].as_slice();
    let twice = ["Close", "Open", "Open", "Unlock", "Close"].as_slice();
    for (old, presses, new, position) in
        [(short, 1, long, 2), (long, 2, short, 1), (twice, 4, twice, 4)]
    {
        let mut before = Level::new(REST, &with_steps(old));
        (0..presses).for_each(|_| _ = before.press_and_wait(1));
        let mut level = Level::new(REST, &with_steps(new));
        assert_eq!(skipped(&level.load(&before.save())), []);
        let actor = level.actor;
        assert_eq!(level.stage().runtime().cycle_position(actor, "Use"), Some(position));
    }
}
