//! Carries out a script, through the keyboard and the mouse.

use std::{collections::VecDeque, fs, path::PathBuf};

use bevy::{
    prelude::*,
    render::view::screenshot::{Screenshot, save_to_disk},
};

use super::state;
use crate::buttons::Action;

/// A step that takes more frames than this has failed.
const PATIENCE: u32 = 1200;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Frames(u32),
    Tap(KeyCode),
    /// Holds a key down for this many frames.
    Hold(KeyCode, u32),
    /// Points at the button for this, and clicks.
    Click(Action),
    /// Walks to this x and z.
    WalkTo(f32, f32),
    /// Stops or starts the game's clock, so that a save or a load takes no game time.
    Freeze(bool),
    /// Turns the cameras on or off. Without a graphics card, drawing is most of the time taken.
    Draw(bool),
    /// Waits for news that begins with this text.
    Hear(&'static str),
    Until(&'static str, fn(&mut World) -> bool),
    Expect(&'static str, fn(&mut World) -> bool),
    /// Writes a description of the world to the file of this name.
    Record(&'static str, fn(&mut World) -> String),
    /// Fails unless the description is as recorded.
    Compare(&'static str, fn(&mut World) -> String),
    Photo(&'static str),
}

#[derive(Resource)]
pub struct Script {
    steps: VecDeque<Step>,
    folder: PathBuf,
    /// How many frames the first step has had.
    frames: u32,
}

/// The news that no step has waited for yet.
#[derive(Resource, Default)]
pub struct Heard(pub VecDeque<String>);

impl Script {
    pub fn new(steps: VecDeque<Step>, folder: PathBuf) -> Self {
        Self { steps, folder, frames: 0 }
    }

    /// Answers whether the step is done.
    fn perform(&self, step: Step, world: &mut World) -> Result<bool> {
        let file = |name, extension| self.folder.join(name).with_extension(extension);
        match step {
            _ if self.frames > PATIENCE => return Err("it never finished".into()),
            Step::Frames(count) => return Ok(self.frames >= count),
            Step::Tap(key) => world.resource_mut::<ButtonInput<KeyCode>>().press(key),
            Step::Hold(key, frames) => {
                world.resource_mut::<ButtonInput<KeyCode>>().press(key);
                return Ok(self.frames >= frames);
            }
            Step::Click(action) => return click(world, action),
            Step::WalkTo(x, z) => return Ok(walk_towards(world, vec2(x, z))),
            Step::Freeze(true) => world.resource_mut::<Time<Virtual>>().pause(),
            Step::Freeze(false) => world.resource_mut::<Time<Virtual>>().unpause(),
            Step::Draw(on) => {
                let mut cameras = world.query::<&mut Camera>();
                cameras.iter_mut(world).for_each(|mut camera| camera.is_active = on);
                // The renderer is a few frames behind.
                return Ok(!on || self.frames > 3);
            }
            Step::Hear(expected) => match world.resource_mut::<Heard>().0.pop_front() {
                Some(news) if news.starts_with(expected) => {}
                Some(news) => return Err(format!("the news is {news:?}").into()),
                None => return Ok(false),
            },
            Step::Until(_, holds) => return Ok(holds(world)),
            Step::Expect(_, holds) if holds(world) => {}
            Step::Expect(..) => return Err(format!("not so in\n{}", state::all(world)).into()),
            Step::Record(name, describe) => fs::write(file(name, "txt"), describe(world))?,
            Step::Compare(name, describe) => {
                let then = fs::read_to_string(file(name, "txt"))?;
                let now = describe(world);
                if then != now {
                    let lost = only_in(&then, &now);
                    let new = only_in(&now, &then);
                    return Err(format!("expected\n{lost}\nbut found\n{new}").into());
                }
                println!("{name}: all {} lines are the same", now.lines().count());
            }
            Step::Photo(name) => {
                let path = file(name, "png");
                if self.frames == 0 {
                    world.spawn(Screenshot::primary_window()).observe(save_to_disk(path.clone()));
                }
                return Ok(path.exists());
            }
        }
        Ok(true)
    }
}

/// Gives the first step a frame.
pub fn direct(world: &mut World) {
    world.resource_mut::<ButtonInput<KeyCode>>().reset_all();
    world.resource_mut::<ButtonInput<MouseButton>>().reset_all();
    world.resource_scope(|world, mut script: Mut<Script>| {
        let Some(&step) = script.steps.front() else {
            world.write_message(AppExit::Success);
            return;
        };
        match script.perform(step, world) {
            Ok(true) => {
                script.steps.pop_front();
                script.frames = 0;
            }
            Ok(false) => script.frames += 1,
            Err(error) => {
                eprintln!("the check failed at {}: {error}", step.name());
                world.write_message(AppExit::error());
            }
        }
    });
}

impl Step {
    fn name(self) -> String {
        match self {
            Self::Until(name, _) | Self::Expect(name, _) | Self::Compare(name, _) => {
                format!("{name:?}")
            }
            other => format!("{other:?}"),
        }
    }
}

/// Answers whether the button has been laid out, so that it could be clicked.
fn click(world: &mut World, action: Action) -> Result<bool> {
    let mut buttons = world.query::<(&Action, &ComputedNode, &UiGlobalTransform)>();
    let button = buttons.iter(world).find(|(it, node, _)| **it == action && !node.is_empty());
    let Some(middle) = button.map(|(.., place)| place.translation) else { return Ok(false) };
    let mut window = world.query::<&mut Window>().single_mut(world)?;
    window.set_physical_cursor_position(Some(middle.as_dvec2()));
    world.resource_mut::<ButtonInput<MouseButton>>().press(MouseButton::Left);
    Ok(true)
}

/// Answers whether the player has arrived.
fn walk_towards(world: &mut World, goal: Vec2) -> bool {
    let way = goal - state::position(world, "player").xz();
    let pulls = [-way.x, way.x, -way.y, way.y];
    let keys = [KeyCode::KeyA, KeyCode::KeyD, KeyCode::KeyW, KeyCode::KeyS];
    let mut input = world.resource_mut::<ButtonInput<KeyCode>>();
    for (key, _) in keys.into_iter().zip(pulls).filter(|&(_, pull)| pull > 0.3) {
        input.press(key);
    }
    input.get_pressed().len() == 0
}

fn only_in(text: &str, other: &str) -> String {
    let lines = text.lines().filter(|line| other.lines().all(|known| known != *line));
    lines.collect::<Vec<_>>().join("\n")
}
