//! The scripted player. Its input is a function of the seed and the tick, and of nothing in the world.

use pulse_hecs::prelude::SaveId;

use crate::mechanisms::{BARN_DOOR, INN_DOOR, LEVER, LIFT, WINDMILL};
use crate::{Level, crates};

/// The ticks of one walk: east to the quarry, west to the forest, and home.
const ROUND: u64 = 240;

pub(crate) struct Input {
    /// Metres to the east and to the south.
    pub(crate) walk: [f32; 2],
    pub(crate) action: Option<Action>,
}

pub(crate) enum Action {
    Press(&'static str),
    Haul(u8),
    LootChest,
    PickUpRelic,
    TrackFox,
}

pub(crate) fn input(level: Level, tick: u64) -> Input {
    let mut dice = level.dice(SaveId::from_name("script"), tick);
    let hour = tick % ROUND;
    let east = if (61..=180).contains(&hour) { -0.5 } else { 0.5 };
    let walk = [east, (dice.f32() - 0.5) * 0.2];
    let habit = match hour {
        20 | 92 | 175 => Some(Action::Press(LEVER)),
        129 | 200 => Some(Action::Press(INN_DOOR)),
        40 | 70 => Some(Action::Press(WINDMILL)),
        60 | 182 => Some(Action::PickUpRelic),
        // Late, so that the gate is still swinging when its cell is left.
        100 => Some(Action::Press("quarry/gate")),
        215 => Some(Action::Press("forest/gate")),
        108 => Some(Action::TrackFox),
        109 => Some(Action::Press(LIFT)),
        190 => Some(Action::Haul(dice.u8(..crates::COUNT))),
        _ => None,
    };
    let whim = match dice.u8(..60) {
        0..6 => Some(Action::LootChest),
        6 => Some(Action::Press(BARN_DOOR)),
        _ => None,
    };
    Input { walk, action: habit.or(whim) }
}
