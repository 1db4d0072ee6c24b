//! A walk past the lever, the timed gate, the door and the lift, whose behaviour is all in `assets`.

use bevy::{input::keyboard::KeyCode::*, prelude::*};
use mova_bevy::prelude::*;

use super::{
    director::{Step, Step::*},
    state::{self, ask, is_moving, is_riding, position},
};

/// Saves, plays on a little, loads, and must then see the same happen again.
#[rustfmt::skip]
fn save_and_load(photo: &'static str) -> Vec<Step> {
    vec![
        Freeze(true), Draw(true), Tap(F5), Hear("Saved"), Draw(false), Record("step", state::all),
        Freeze(false), Frames(4), Freeze(true), Record("after the step", state::driven),
        Tap(F9), Hear("Loaded"), Until("the level is in play", state::is_ready),
        Compare("step", state::all), Draw(true), Photo(photo), Draw(false),
        Freeze(false), Frames(4), Freeze(true), Compare("after the step", state::driven), Freeze(false),
    ]
}

fn gate_is(world: &mut World, question: fn(&Interactives, Entity) -> bool) -> bool {
    ask(world, "gate", question)
}

#[rustfmt::skip]
pub fn script() -> Vec<Step> {
    [
        vec![
            Draw(false), Until("the level is in play", state::is_ready),
            Expect("no link is broken", |world| world.resource::<Interactives>().broken_links().is_empty()),
            WalkTo(-0.8, 0.0), Tap(KeyE), Frames(8),
            Expect("the lever is down, and the gate has yet to hear of it", |world| {
                ask(world, "lever/hall", |mova, lever| mova.refusal(lever, "Use").is_some())
                    && !is_moving(world, "gate")
            }),
        ],
        save_and_load("tour-1-lever"),
        vec![Until("the gate is open", |world| gate_is(world, |mova, gate| mova.due_in(gate, "Close").is_some()))],
        save_and_load("tour-2-gate-open"),
        vec![
            WalkTo(-0.2, -1.7),
            Until("the gate goes back", |world| gate_is(world, |mova, gate| mova.is_reversed(gate, "Close"))),
        ],
        save_and_load("tour-3-gate-goes-back"),
        vec![
            WalkTo(-0.2, 0.6),
            Until("the gate has closed by itself", |world| {
                gate_is(world, |mova, gate| mova.state(gate, "Bars") == Some(ZERO))
            }),

            WalkTo(-5.4, 0.6), WalkTo(-5.4, 0.0), Tap(KeyE),
            Until("the door stops for the player", |world| {
                ask(world, "door", |mova, door| mova.is_blocked(door, "Open"))
            }),
            Frames(20),
        ],
        save_and_load("tour-4-door-waits"),
        vec![
            Expect("the door is still waiting", |world| is_moving(world, "door")),
            WalkTo(-3.8, 1.0),
            Until("the door opens", |world| ask(world, "door", |mova, door| mova.state(door, "Leaf") == Some("Open"))),

            WalkTo(3.6, 0.8), WalkTo(3.6, -1.3), Tap(KeyE), WalkTo(3.6, -2.8),
            Until("the lift is on its way", |world| position(world, "crate/lift").y > 1.0),
            Expect("the player rides it", is_riding),
        ],
        save_and_load("tour-5-lift"),
        vec![
            WalkTo(2.4, -2.6), Frames(2),
            Expect("the player has walked on it", |world| is_riding(world) && position(world, "player").x < 2.8),
        ],
        save_and_load("tour-6-walked-on-the-lift"),
        vec![
            Until("the lift arrives", |world| !is_moving(world, "lift")), WalkTo(5.2, -2.6), Frames(5),
            Expect("the player is on the balcony", |world| (position(world, "player").y - 3.2).abs() < 0.03),
        ],
        save_and_load("tour-7-balcony"),
    ]
    .concat()
}
