//! Reversing, speed, timers, and what a press does.

use mova_hecs::interact::{DefinitionBuilder, PlayError};
use mova_hecs::prelude::*;

use crate::level::{Level, REST, assert_near, at, door, millis};

fn slide(state: &str) -> Group {
    Group::once().with(Action::go_to("Part", state).over(1.0))
}

/// Slides by one along x in a second.
fn sliding(open: Group, close: Group) -> DefinitionBuilder {
    Definition::builder()
        .state("Part", "Open", TargetState::relative().position([1.0, 0.0, 0.0]))
        .group("Open", open)
        .group("Close", close)
        .cycle("Use", ["Open", "Close"])
}

fn plain_door() -> DefinitionBuilder {
    sliding(slide("Open"), slide(ZERO))
}

/// Closes three seconds after it has opened, and goes back for whoever is in the way.
pub(crate) fn timed_door() -> DefinitionBuilder {
    sliding(slide("Open").returns("Close", 3.0), slide(ZERO).when_blocked(WhenBlocked::GoBack))
}

fn level(definition: DefinitionBuilder) -> Level {
    Level::new(Pose::IDENTITY, &definition.build().unwrap())
}

fn next_group(level: &Level) -> String {
    mova_hecs::runtime(&level.world).unwrap().next_group(level.actor, "Use").unwrap().to_owned()
}

#[test]
fn a_reversed_group_goes_back_to_the_very_pose_and_sends_nothing_on_the_way() {
    let mut level = Level::new(REST, &door());
    let actor = level.actor;
    level.press_and_wait(1000);
    let open = level.pose();
    assert_eq!(level.press_and_wait(600), ["creak"]);
    assert!(!level.is_lit());

    assert_eq!(level.stage().reverse_group(actor, "Close"), Ok(true));
    assert_eq!(level.wait(599), [""; 0]);
    assert_eq!(level.wait(1), ["BackAtStart"]);
    assert_eq!((level.pose(), level.state().as_deref()), (open, Some("Open")));
    assert!(level.is_lit());
    assert_eq!(next_group(&level), "Close");
    assert_eq!(level.stage().reverse_group(actor, "Close"), Ok(false));
}

#[test]
fn a_speed_applies_at_once_and_to_later_plays_whatever_the_frame_rate() {
    let poses = [1, 300].map(|frames| {
        let mut level = level(plain_door());
        let actor = level.actor;
        level.stage().set_speed(actor, "Open", 1.0 / 3.0).unwrap();
        level.press_and_wait(0);
        for _ in 0..frames {
            level.stage().tick(std::time::Duration::from_nanos(1_500_000_300 / frames));
        }
        level.stage().set_speed(actor, "Open", 2.0).unwrap();
        level.wait(100);
        level.pose()
    });
    assert_eq!(poses[0], poses[1]);
    assert_near(poses[0], at(0.7, 0.0));
}

#[test]
fn an_event_of_a_fast_group_is_dated_in_the_games_time() {
    let mut level = level(plain_door());
    let actor = level.actor;
    level.stage().set_speed(actor, "Open", 4.0).unwrap();
    level.play("Open");
    assert_eq!(level.stage().tick(millis(1000))[0].ago(), millis(750));
}

#[test]
fn a_speed_that_is_no_speed_is_refused() {
    let mut level = level(plain_door());
    let actor = level.actor;
    for factor in [-1.0, f64::NAN, f64::INFINITY, 1001.0] {
        let error = level.stage().set_speed(actor, "Open", factor).unwrap_err();
        assert!(matches!(error, PlayError::InvalidSpeed { .. }), "{error}");
    }
    assert_eq!(level.stage().runtime().speed(actor, "Open"), Some(1.0));
}

#[test]
fn a_timed_door_closes_at_the_same_moment_whatever_the_frame_rate() {
    for frame in [4500, 900, 12] {
        let mut level = level(timed_door());
        level.press_and_wait(0);
        for _ in 0..4500 / frame {
            level.wait(frame);
        }
        assert_eq!(level.pose(), at(0.5, 0.0), "frames of {frame} ms");
        assert_eq!(next_group(&level), "Open");
    }
}

#[test]
fn closing_a_timed_door_by_hand_or_stopping_its_return_calls_the_timer_off() {
    let mut level = level(timed_door());
    let actor = level.actor;
    level.press_and_wait(2000);
    assert_eq!(level.stage().runtime().due_in(actor, "Close"), Some(millis(2000)));
    assert_eq!(level.press_and_wait(9000), ["."]);

    level.press_and_wait(2000);
    assert_eq!(level.stage().stop_group(actor, "Close"), Ok(true));
    level.wait(9000);
    assert_eq!(level.state().as_deref(), Some("Open"));
}

#[test]
fn a_timed_door_that_has_gone_back_tries_again() {
    let mut level = level(timed_door());
    level.press_and_wait(1000);
    let player = level.world.spawn((at(-1.0, 0.0), Volume::new([0.5; 3]), Obstacle));
    assert_eq!(level.wait(4000), ["Blocked"]);
    assert_eq!(level.wait(1000), ["BackAtStart"]);
    assert_eq!(level.state().as_deref(), Some("Open"));

    level.world.despawn(player).unwrap();
    assert_eq!(level.wait(4000), ["."]);
    assert_eq!(level.pose(), Pose::IDENTITY);
}

#[test]
fn timers_that_start_each_other_at_once_do_not_hang_a_tick() {
    let definition = Definition::builder()
        .group("Tick", Group::once().returns("Tock", 0.0))
        .group("Tock", Group::once().returns("Tick", 0.0))
        .autoplay("Tick");
    let mut level = level(definition);
    for _ in 0..3 {
        assert!((8..=13).contains(&level.wait(16).len()));
    }
    assert!(level.stage().tick(std::time::Duration::MAX).len() <= 1025);
}

#[test]
fn a_press_in_mid_motion_does_what_the_definition_says() {
    // The door is pressed again after 0.4 s, and looked at 0.2 s and 1.1 s later.
    for (choice, soon, later) in [
        (WhileMoving::PlayNext, 0.32, 0.0),
        (WhileMoving::Reverse, 0.2, 0.0),
        (WhileMoving::Queue, 0.6, 0.5),
        (WhileMoving::Refuse, 0.6, 1.0),
    ] {
        let mut level = level(plain_door().while_moving(choice));
        level.press_and_wait(400);
        let events = level.press_and_wait(200);
        assert_eq!(events == ["Refused(Moving)"], choice == WhileMoving::Refuse, "{choice:?}");
        assert_near(level.pose(), at(soon, 0.0));
        level.wait(900);
        assert_near(level.pose(), at(later, 0.0));
    }
}

#[test]
fn only_one_press_is_queued_and_a_lock_drops_it() {
    let mut level = level(plain_door().while_moving(WhileMoving::Queue));
    let actor = level.actor;
    level.press_and_wait(100);
    assert_eq!(level.press_and_wait(100), [""; 0]);
    assert_eq!(level.press_and_wait(100), ["Refused(Moving)"]);
    level.stage().set_locked(actor, true).unwrap();
    level.wait(5000);
    assert_eq!(level.state().as_deref(), Some("Open"));
}

#[test]
fn a_fan_that_refuses_presses_in_motion_can_still_be_stopped() {
    let fan = presets::fan("Part", [0.0, 90.0, 0.0], 1.0).while_moving(WhileMoving::Refuse);
    let mut level = level(fan);
    level.wait(5000);
    assert_eq!(level.press_and_wait(500), ["Stop"]);
    assert_eq!(level.press_and_wait(0), ["Refused(Moving)"]);
}

#[test]
fn a_button_refuses_presses_until_it_has_sprung_back() {
    let button = Definition::builder()
        .state("Part", "In", TargetState::relative().position([0.1, 0.0, 0.0]))
        .group("Push", slide("In").returns("Release", 1.0))
        .group("Release", slide(ZERO))
        .cycle("Use", ["Push"])
        .while_moving(WhileMoving::Refuse);
    let mut level = level(button);
    level.press_and_wait(500);
    for _ in 0..3 {
        assert_eq!(level.press_and_wait(1000)[0], "Refused(Moving)");
    }
    assert_eq!(level.press_and_wait(1000), ["."]);
}

#[test]
fn a_lock_refuses_presses_with_an_event_also_while_the_game_is_paused() {
    let mut level = level(plain_door().locked());
    let actor = level.actor;
    assert_eq!(level.stage().runtime().refusal(actor, "Use"), Some(Refusal::Locked));
    assert_eq!(level.press_and_wait(0), ["Refused(Locked)"]);
    assert_eq!(level.wait(1000), [""; 0]);
    assert_eq!(next_group(&level), "Open");

    level.stage().set_locked(actor, false).unwrap();
    assert_eq!(level.press_and_wait(1000), ["."]);
    level.stage().restore(Snapshot::default());
    assert!(level.stage().runtime().is_locked(actor));
}

#[test]
fn a_patch_unlocks_a_door_unless_the_game_has_set_its_lock() {
    for is_set_by_the_game in [false, true] {
        let mut before = level(plain_door().locked());
        let actor = before.actor;
        if is_set_by_the_game {
            before.stage().set_locked(actor, true).unwrap();
        }
        let mut after = level(plain_door());
        after.load(&before.save());
        assert_eq!(after.stage().runtime().is_locked(actor), is_set_by_the_game);
    }
}

#[test]
fn one_use_and_a_cool_down_refuse_further_presses() {
    let mut once = level(plain_door().single_use());
    once.press_and_wait(9000);
    assert_eq!(once.press_and_wait(9000), ["Refused(Used)"]);

    let mut slow = level(plain_door().cool_down(2.0));
    slow.press_and_wait(1999);
    assert_eq!(slow.press_and_wait(1), ["Refused(CoolingDown)"]);
    assert_eq!(slow.press_and_wait(1000), ["."]);
}
