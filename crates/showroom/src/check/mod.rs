//! Plays the showroom without a person, for `cargo xtask showroom --check`. A game needs none of it.
//!
//! One process plays and saves in mid-motion. A second one loads, and must see the same. A third walks
//! the room, and saves and loads at each step.

mod director;
mod state;
mod tour;

use std::{env, path::PathBuf, time::Duration};

use bevy::{
    input::InputSystems, input::keyboard::KeyCode::*, prelude::*, time::TimeUpdateStrategy,
};
use mova_bevy::prelude::*;

use crate::{buttons::Action, hud::News};
use director::{Heard, Script, Step, Step::*};
use state::{coins, count, gold, is_moving, position};

/// Every frame counts as this long, however slow the machine is.
const FRAME: Duration = Duration::from_micros(46_875);

pub struct Check {
    script: fn() -> Vec<Step>,
    folder: PathBuf,
}

impl Check {
    pub fn from_arguments() -> Result<Option<Self>> {
        let arguments: Vec<_> = env::args_os().skip(1).collect();
        let (script, folder): (fn() -> _, _) = match arguments.as_slice() {
            [] => return Ok(None),
            [flag, folder] if flag == "--check-save" => (play_and_save, folder),
            [flag, folder] if flag == "--check-load" => (load_and_compare, folder),
            [flag, folder] if flag == "--check-tour" => (tour::script, folder),
            _ => {
                return Err(
                    "usage: showroom [--check-save|--check-load|--check-tour FOLDER]".into()
                );
            }
        };
        Ok(Some(Self { script, folder: folder.into() }))
    }

    pub fn slots(&self) -> Result<Slots> {
        Ok(Slots::open(self.folder.join("saves"))?)
    }
}

impl Plugin for Check {
    fn build(&self, app: &mut App) {
        app.insert_resource(Script::new((self.script)().into(), self.folder.clone()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
            .init_resource::<Heard>()
            .add_observer(|news: On<News>, mut heard: ResMut<Heard>| {
                heard.0.push_back(news.0.clone());
            })
            .add_systems(PreUpdate, director::direct.after(InputSystems));
    }
}

#[rustfmt::skip]
fn play_and_save() -> Vec<Step> {
    vec![
        Draw(false), Until("the level is in play", state::is_ready),
        Tap(F9), Hear("There is no"),

        // A chest, a coin, and a save through the menu.
        WalkTo(-4.2, 2.3), Tap(KeyE), Until("the chest is emptied", |world| gold(world) == 10),
        WalkTo(-3.0, 3.6), Until("a coin is collected", |world| gold(world) == 11),
        Tap(Tab), Draw(true), Tap(ArrowRight), Tap(Space), Hear("Saved"), Draw(false), Tap(Tab),

        // A quicksave with the lift, the door, the fan and the player all on the move.
        WalkTo(1.8, 0.8), WalkTo(1.8, -0.8), Tap(KeyE), WalkTo(-0.5, 0.6), WalkTo(-4.4, 0.2), Tap(KeyE), Frames(12), WalkTo(-2.6, 0.9),
        Freeze(true),
        Expect("all is in mid-motion", |world| {
            ["lift", "door", "fan"].into_iter().all(|name| is_moving(world, name))
                && count::<CarriedBy>(world) == 1
        }),
        Draw(true), Tap(F5), Hear("Saved"), Record("saved", state::all), Photo("saved"), Draw(false),
        Freeze(false), Frames(10), Freeze(true), Record("later", state::driven), Freeze(false),

        // A quickload in a level that has played on.
        WalkTo(-1.0, 3.6), Until("another coin is collected", |world| coins(world) == 6),
        Until("the lift arrives", |world| !is_moving(world, "lift")),
        Freeze(true), Tap(F9), Hear("Loaded"), Until("the level is in play", state::is_ready),
        Expect("the coin is back", |world| coins(world) == 7 && gold(world) == 11),
        Compare("saved", state::all),

        // Time runs on, and is turned back as far as it goes, which is to the load.
        Freeze(false), WalkTo(-1.0, 3.6), Until("that coin is collected again", |world| coins(world) == 6),
        Until("the lift arrives", |world| !is_moving(world, "lift")),
        Freeze(true), Hold(KeyR, 400), Until("the last step back has ended", state::is_idle),
        Expect("the coin is back, and the lift on its way", |world| {
            coins(world) == 7 && gold(world) == 11 && is_moving(world, "lift")
        }),
        Freeze(false), Until("the lift arrives once more", |world| position(world, "crate/lift").y > 2.9),
    ]
}

#[rustfmt::skip]
fn load_and_compare() -> Vec<Step> {
    vec![
        Draw(false), Until("the level is in play", state::is_ready), Frames(5),
        Freeze(true), Tap(F9), Hear("Loaded"), Until("the level is in play", state::is_ready),
        Compare("saved", state::all), Draw(true), Photo("loaded"), Draw(false),
        Freeze(false), Frames(10), Freeze(true), Compare("later", state::driven), Freeze(false),

        Until("the lift arrives", |world| !is_moving(world, "lift")), Frames(20),
        Expect("the crate rests on the lift", |world| {
            count::<CarriedBy>(world) == 0 && (position(world, "crate/lift").y - 2.97).abs() < 0.05
        }),

        // The menu by mouse: a save, and a load of the one that the first process has made.
        Draw(true), Click(Action::Toggle), Click(Action::Save(2)), Hear("Saved Slot 2"), Frames(3),
        Photo("menu"), Click(Action::Load(1)), Hear("Loaded Slot 1"), Draw(false), Frames(20),
        Expect("the lift is back down", |world| position(world, "crate/lift").y < 0.5),
    ]
}
