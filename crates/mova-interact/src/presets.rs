//! Ready-made definitions.
//!
//! Each returns a builder, so that more can be added before [`build`](DefinitionBuilder::build).
//! Each has one cycle, [`CYCLE`], and every group sends an event of its own name as it starts.
//!
//! The states are absolute, which is how a door that was placed open is known to be open. So give
//! the moving part a parent that stands still, and place and turn that parent in the level.

use crate::{Action, Definition, DefinitionBuilder, Easing, Group, TargetState};

/// The name of every preset's cycle.
pub const CYCLE: &str = "Use";

/// A leaf that swings `degrees` about y. It is shut when unturned.
///
/// The states are `Closed` and `Open`, and the groups `Open` and `Close`.
pub fn hinged_door(leaf: &str, degrees: f32, seconds: f64) -> DefinitionBuilder {
    let turned = |degrees| TargetState::absolute().degrees([0.0, degrees, 0.0]);
    door(leaf, turned(0.0), turned(degrees), seconds)
}

/// A panel, drawer or portcullis that slides between two positions.
///
/// The states are `Closed` and `Open`, and the groups `Open` and `Close`.
pub fn sliding_door(
    panel: &str,
    closed: [f32; 3],
    open: [f32; 3],
    seconds: f64,
) -> DefinitionBuilder {
    door(
        panel,
        TargetState::absolute().position(closed),
        TargetState::absolute().position(open),
        seconds,
    )
}

/// Blades that spin from the start of play, and take `seconds` to get up to speed or to coast to a
/// halt.
///
/// The groups are `Stop` and `Spin`.
pub fn fan(blades: &str, degrees_per_second: [f32; 3], seconds: f64) -> DefinitionBuilder {
    // Slowing evenly from full speed covers half of what full speed would.
    let coast = degrees_per_second.map(|speed| speed * seconds as f32 / 2.0);
    let stop = Action::turn_by(blades, coast).over(seconds).ease(Easing::QuadOut);
    let spin = Action::spin(blades, degrees_per_second).over(seconds);
    Definition::builder()
        .target(blades)
        .group("Spin", announced("Spin", spin))
        .group("Stop", announced("Stop", stop))
        .cycle(CYCLE, ["Stop", "Spin"])
        .autoplay("Spin")
}

/// A handle that steps through angles about x, and from the last back to the first.
///
/// The states and the groups that go to them are `Notch0`, `Notch1` and so on.
pub fn lever(handle: &str, degrees: &[f32], seconds: f64) -> DefinitionBuilder {
    let notches = degrees.iter().map(|&angle| TargetState::absolute().degrees([angle, 0.0, 0.0]));
    stops(handle, "Notch", notches, seconds, |group| group)
}

/// A platform that steps through positions, and from the last back to the first, carrying what
/// is on it.
///
/// The states and the groups that go to them are `Floor0`, `Floor1` and so on.
pub fn lift(platform: &str, floors: &[[f32; 3]], seconds: f64) -> DefinitionBuilder {
    let floors = floors.iter().map(|&floor| TargetState::absolute().position(floor));
    stops(platform, "Floor", floors, seconds, |group| group.carry(platform))
}

fn door(target: &str, closed: TargetState, open: TargetState, seconds: f64) -> DefinitionBuilder {
    Definition::builder()
        .state(target, "Closed", closed)
        .state(target, "Open", open)
        .group("Open", announced("Open", glide(target, "Open", seconds)))
        .group("Close", announced("Close", glide(target, "Closed", seconds)))
        .cycle(CYCLE, ["Open", "Close"])
}

fn stops(
    target: &str,
    prefix: &str,
    states: impl Iterator<Item = TargetState>,
    seconds: f64,
    finish: impl Fn(Group) -> Group,
) -> DefinitionBuilder {
    let mut builder = Definition::builder();
    let mut names = Vec::new();
    for (number, state) in states.enumerate() {
        let name = format!("{prefix}{number}");
        let group = finish(announced(&name, glide(target, &name, seconds)));
        builder = builder.state(target, &name, state).group(&name, group);
        names.push(name);
    }
    // The first press leaves stop 0, so going there comes last.
    let first = names.len().min(1);
    names.rotate_left(first);
    builder.cycle(CYCLE, names)
}

fn glide(target: &str, state: &str, seconds: f64) -> Action {
    Action::go_to(target, state).over(seconds).ease(Easing::SineInOut)
}

fn announced(name: &str, action: Action) -> Group {
    Group::once().with(action).with(Action::send(name))
}
