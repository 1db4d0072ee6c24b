//! The scripted player really does all that the other tests count on.

use std::collections::BTreeSet;

use pulse_demo::view::{Detail, Motion, View};
use pulse_demo::{Game, Level};
use pulse_hecs::prelude::*;

/// The world after each of the first 480 ticks, from tick 0 on.
fn playthrough() -> Vec<View> {
    let mut game = Game::new(Level { seed: 5, objects: 4 }, Slots::in_memory()).unwrap();
    let step = |_| {
        let view = game.view();
        game.play(1).unwrap();
        view
    };
    (0..=480).map(step).collect()
}

fn motion<'v>(view: &'v View, name: &str) -> &'v Motion {
    match &view.object(name).unwrap().detail {
        Some(Detail::Mechanism(motion)) => motion,
        other => panic!("{name} is {other:?}"),
    }
}

#[test]
fn cells_stream_and_keep_what_happened_in_them() {
    let views = playthrough();
    let moves = views.windows(2).filter(|pair| pair[0].whereabouts != pair[1].whereabouts);
    let moves = Vec::from_iter(moves.map(|pair| (pair[1].tick, pair[1].whereabouts)).take(5));
    let expected =
        [(9, "quarry"), (112, "village"), (129, "forest"), (232, "village"), (249, "quarry")];
    assert_eq!(moves, expected);

    let relic = &views[249].quests.relics_found[0];
    assert!(views[9].object(relic).is_some() && views[249].object(relic).is_none());
    let swinging = |view| motion(view, "quarry/gate").running[0].1;
    assert_eq!(swinging(&views[249]), swinging(&views[111]) + 50_000_000);
}

#[test]
fn references_form_cycles_and_reach_into_a_cell_that_is_away() {
    let views = playthrough();
    let follows = |tick: usize| views[tick].object("player").unwrap().follows.clone().unwrap();
    assert_eq!(follows(137), "away");
    assert_eq!(follows(249), follows(111));

    let foxes = Vec::from_iter(views[15].objects.iter().filter(|object| object.name == "red_fox"));
    assert_eq!(foxes[0].follows, Some(foxes[1].id.to_string()));
    assert_eq!(foxes[1].follows, Some(foxes[0].id.to_string()));
}

#[test]
fn every_mechanism_is_worked() {
    let views = playthrough();
    for (name, groups) in [
        ("inn/door", &["Close", "Open"][..]),
        ("barn/door", &["Close", "Open"]),
        ("windmill", &["Spin", "Stop"]),
        ("sluice/lever", &["Notch0", "Notch1", "Notch2"]),
        ("granary/lift", &["Floor0", "Floor1"]),
    ] {
        let running = views.iter().flat_map(|view| &motion(view, name).running);
        let played = BTreeSet::from_iter(running.map(|(group, _)| group.as_str()));
        assert_eq!(Vec::from_iter(played), groups, "{name}");
    }
}

#[test]
fn the_lift_carries_the_crates_that_are_on_it() {
    let views = playthrough();
    let riders = |tick: usize| motion(&views[tick], "granary/lift").carrying.len();
    assert_eq!([108, 109, 167, 168, 349].map(riders), [0, 3, 3, 0, 2]);

    let falling = |detail: &Option<Detail>| match detail {
        Some(Detail::Crate { falling_speed, .. }) => *falling_speed > 0.0,
        _ => false,
    };
    assert_eq!(views[195].objects.iter().filter(|object| falling(&object.detail)).count(), 1);
}
