use std::time::Duration;

use mova_hecs::prelude::*;

use crate::level::{Level, REST, assert_near, at, door, id, millis, spawn_actor, yawed};

fn slide() -> Action {
    Action::move_by("Part", [4.0, 0.0, 0.0]).over(1.0)
}

#[test]
fn moves_turns_and_scalings_add_up() {
    let mut level = Level::playing(
        Group::once()
            .with(slide())
            .with(Action::move_by("Part", [0.0, 2.0, 0.0]).at(0.25).over(0.5).ease(Easing::QuadIn))
            .with(Action::turn_by("Part", [0.0, 90.0, 0.0]).over(1.0))
            .with(Action::scale_by("Part", [3.0; 3]).over(1.0)),
    );
    level.wait(500);
    assert_near(
        level.pose(),
        Pose { translation: [2.0, 0.5, 0.0], scale: [2.0; 3], ..yawed(45.0) },
    );
    assert_eq!(level.wait(500), ["."]);
    assert_near(
        level.pose(),
        Pose { translation: [4.0, 2.0, 0.0], scale: [3.0; 3], ..yawed(90.0) },
    );
}

#[test]
fn a_relative_state_follows_the_placed_pose_and_an_absolute_one_does_not() {
    for (state, wanted) in
        [(TargetState::relative(), [5.0, 0.0, -1.0]), (TargetState::absolute(), [1.0, 0.0, 0.0])]
    {
        let builder = Definition::builder().state("Part", "Out", state.position([1.0, 0.0, 0.0]));
        let builder = builder.group("Go", Group::once().with(Action::go_to("Part", "Out")));
        let placed = Pose { translation: [5.0, 0.0, 0.0], ..yawed(90.0) };
        let mut level = Level::new(placed, &builder.build().unwrap());
        level.play("Go");
        assert_near(level.pose(), Pose { translation: wanted, ..placed });
    }
}

#[test]
fn a_target_is_in_no_state_on_the_way_between_two() {
    let mut level = Level::new(REST, &door());
    assert_eq!((level.state().as_deref(), level.is_lit()), (Some(ZERO), false));
    level.press_and_wait(999);
    assert_eq!((level.state(), level.is_lit()), (None, true));
    level.wait(1);
    assert_eq!(level.state().as_deref(), Some("Open"));
}

#[test]
fn the_frame_rate_changes_no_bit_and_no_event() {
    let play = |frame: u64| {
        let swing = Action::turn_by("Part", [10.0, 200.0, 0.0]).over(0.7).ease(Easing::BackInOut);
        let group = Group::back_and_forth().with(swing).with(Action::send("tick").at(0.3));
        let mut level = Level::playing(group.with(Action::send("tock")));
        let events: Vec<_> = (0..6000 / frame).flat_map(|_| level.wait(frame)).collect();
        (level.pose(), events)
    };
    assert_eq!(play(6000).1.len(), 14);
    for frame in [1, 16, 300] {
        assert_eq!(play(frame), play(6000));
    }
}

#[test]
fn a_long_frame_gives_the_events_of_all_actors_in_order_of_time() {
    let mut level = Level::new(REST, &door());
    let [other, ..] = spawn_actor(&mut level.world, REST);
    level.stage().begin_play(other, SaveId::from_name("other"), &door()).unwrap();
    level.play("Close");
    level.wait(100);
    level.stage().play_group(other, "Close").unwrap();

    let events = level.stage().tick(millis(5000));
    let sent = events.iter().filter(|event| event.kind() != EventKind::Finished);
    let sent: Vec<_> = sent.map(|event| (event.actor(), event.ago().as_millis())).collect();
    assert_eq!(sent, [(level.actor, 4900), (other, 4800), (level.actor, 4100), (other, 4000)]);
}

#[test]
fn a_loop_starts_over_and_a_back_and_forth_returns() {
    for (group, x) in [(Group::looping(), 1.0), (Group::back_and_forth(), 3.0)] {
        let mut level = Level::playing(group.with(slide()));
        assert!(level.wait(1250).is_empty());
        assert_eq!(level.pose(), at(x, 0.0));
    }
}

#[test]
fn a_fan_that_has_spun_for_a_year_is_as_smooth_as_a_new_one() {
    let mut level = Level::playing(Group::once().with(Action::spin("Part", [0.0, 1000.0, 0.0])));
    // This is a whole number of turns.
    level.stage().tick(Duration::from_secs(365 * 24 * 3600));
    for step in 1..500 {
        level.wait(1);
        assert_near(level.pose(), yawed(step as f32));
    }
}

#[test]
fn a_fan_gets_up_to_speed_and_coasts_to_a_halt() {
    let fan = presets::fan("Part", [0.0, 100.0, 0.0], 1.0).build().unwrap();
    let mut level = Level::new(Pose::IDENTITY, &fan);
    for (time, degrees) in [(500, 12.5), (500, 50.0), (1000, 150.0)] {
        level.wait(time);
        assert_near(level.pose(), yawed(degrees));
    }
    assert_eq!(level.press_and_wait(5000), ["Stop", "."]);
    assert_near(level.pose(), yawed(200.0));
}

#[test]
fn a_turn_of_more_than_half_a_circle_goes_the_way_asked() {
    for degrees in [270.0, -270.0, 360.0, 900.0] {
        let turn = Action::turn_by("Part", [0.0, degrees, 0.0]).over(1.0);
        let mut level = Level::playing(Group::once().with(turn));
        level.wait(250);
        assert_near(level.pose(), yawed(degrees / 4.0));

        let door = presets::hinged_door("Part", degrees, 1.0).build().unwrap();
        let mut level = Level::new(Pose::IDENTITY, &door);
        level.press_and_wait(500);
        assert_near(level.pose(), yawed(degrees / 2.0));
        level.wait(500);
        level.press_and_wait(500);
        assert_near(level.pose(), yawed(degrees / 2.0));
    }
}

#[test]
fn a_new_group_takes_over_a_moving_target_without_a_jump() {
    let mut level = Level::new(REST, &door());
    level.press_and_wait(600);
    let ajar = level.pose();
    level.press_and_wait(0);
    assert_eq!((level.pose(), level.running()), (ajar, vec!["Close".to_owned()]));
    level.stage().tick(Duration::from_micros(1));
    assert_near(level.pose(), ajar);
    assert_eq!(level.wait(1000), ["creak", "slam", "."]);
    assert_eq!(level.pose(), REST);
}

#[test]
fn a_group_that_loses_one_target_plays_on_with_the_rest() {
    let rise = |target| Action::move_by(target, [0.0, 4.0, 0.0]).over(1.0);
    let definition = (Definition::builder().target("Part").target("Lamp"))
        .group("Both", Group::once().with(rise("Part")).with(rise("Lamp")))
        .group("Slide", Group::once().with(slide().over(0.1)));
    let mut level = Level::new(Pose::IDENTITY, &definition.build().unwrap());
    level.play("Both");
    level.wait(250);
    level.play("Slide");
    level.wait(750);
    assert_eq!((level.pose(), level.pose_of(level.lamp)), (at(4.0, 1.0), at(0.0, 4.0)));
}

#[test]
fn a_group_can_be_paused_resumed_and_stopped() {
    let mut level = Level::playing(Group::once().with(slide()));
    let actor = level.actor;
    level.wait(250);
    assert_eq!(level.stage().pause_group(actor, "Go"), Ok(true));
    level.wait(9000);
    assert_eq!(level.pose(), at(1.0, 0.0));
    assert_eq!(level.stage().resume_group(actor, "Go"), Ok(true));
    level.wait(250);
    assert_eq!(level.stage().stop_group(actor, "Go"), Ok(true));
    assert!(level.wait(9000).is_empty());
    assert_eq!(level.pose(), at(2.0, 0.0));
    assert_eq!(level.stage().pause_group(actor, "Go"), Ok(false));
}

#[test]
fn scrubbing_moves_at_once_and_sends_only_what_lies_ahead() {
    let group = Group::once().with(slide()).with(Action::send("early").at(0.4));
    let mut level = Level::playing(group.with(Action::send("late").at(0.8)));
    let actor = level.actor;
    level.stage().scrub_group(actor, "Go", millis(750)).unwrap();
    assert_eq!(level.pose(), at(3.0, 0.0));
    assert_eq!(level.wait(100), ["late"]);
    level.stage().scrub_group(actor, "Go", millis(250)).unwrap();
    assert_eq!(level.pose(), at(1.0, 0.0));
    assert_eq!(level.wait(200), ["early"]);
    level.stage().scrub_group(actor, "Go", Duration::MAX).unwrap();
    assert_eq!((level.pose(), level.wait(1)), (at(4.0, 0.0), vec![".".to_owned()]));
}

#[test]
fn a_wrong_call_is_refused_with_the_nearest_name() {
    let mut level = Level::new(REST, &door());
    let [actor, part] = [level.actor, level.part];
    let [twin, ..] = spawn_actor(&mut level.world, REST);
    let typo = presets::hinged_door("Prat/Leaf", 90.0, 1.0).build().unwrap();
    let mut stage = level.stage();
    for (result, wanted) in [
        (stage.play_group(actor, "open"), "no group `open`; did you mean `Open`?"),
        (stage.press_cycle(actor, "Usse"), "no cycle `Usse`; did you mean `Use`?"),
        (stage.press(part), "pass the actor, not a target"),
        (stage.begin_play(twin, id(), &door()).map(drop), "already has the id"),
        (stage.begin_play(actor, id().child("x"), &door()).map(drop), "it is in play as"),
        (stage.begin_play(actor, id(), &typo).map(drop), "`Prat`; did you mean `Part`?"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(wanted), "{message}");
    }
    assert_eq!(level.press_and_wait(1000), ["."], "the door still works");
}
