use serde::Deserialize;

use super::{
    Definition, DefinitionError, Link, Named, WhenBlocked, WhileMoving, behaviour::Returns, compile,
};
use crate::Easing;

/// A [`Definition`] being written. Mistakes are reported by [`build`](Self::build).
///
/// ```
/// use mova_interact::{Action, Definition, Group, TargetState};
///
/// let hatch = Definition::builder()
///     .state("Lid", "Open", TargetState::relative().degrees([-110.0, 0.0, 0.0]))
///     .group("Open", Group::once().with(Action::go_to("Lid", "Open").over(0.8)))
///     .build()?;
/// # Ok::<(), mova_interact::DefinitionError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DefinitionBuilder {
    pub(super) targets: Named<Named<TargetState>>,
    pub(super) groups: Named<Group>,
    pub(super) cycles: Named<Vec<String>>,
    pub(super) autoplay: Vec<String>,
    pub(super) platforms: Vec<String>,
    pub(super) while_moving: WhileMoving,
    pub(super) locked: bool,
    pub(super) single_use: bool,
    pub(super) cool_down: f64,
    pub(super) links: Vec<Link>,
}

impl DefinitionBuilder {
    /// Declares a target: the names that lead to it from the actor, such as `Frame/Leaf`, or `.`
    /// for the actor itself.
    pub fn target(mut self, path: &str) -> Self {
        self.declare(path);
        self
    }

    /// Names a pose of `target`, and declares the target if it is new.
    pub fn state(mut self, target: &str, name: &str, state: TargetState) -> Self {
        self.declare(target).push(name, state);
        self
    }

    /// Adds a timeline that can be played by name.
    pub fn group(mut self, name: &str, group: Group) -> Self {
        self.groups.push(name, group);
        self
    }

    /// Adds a list of groups that presses step through, starting over after the last.
    pub fn cycle(mut self, name: &str, groups: impl IntoIterator<Item: Into<String>>) -> Self {
        self.cycles.push(name, groups.into_iter().map(Into::into).collect());
        self
    }

    /// Plays `group` when play begins, unless a save says what the actor is doing.
    pub fn autoplay(mut self, group: &str) -> Self {
        self.autoplay.push(group.to_owned());
        self
    }

    /// Has `target` take along the [riders](crate::Rider) that stand on it. A target that a group
    /// [carries with](Group::carry) is a platform already.
    pub fn platform(mut self, target: &str) -> Self {
        self.platforms.push(target.to_owned());
        self
    }

    /// Sets what a press does while the motion of an earlier one is under way.
    pub fn while_moving(self, while_moving: WhileMoving) -> Self {
        Self { while_moving, ..self }
    }

    /// Refuses presses until the game [unlocks](crate::Mova::set_locked) the actor. Links still
    /// play it.
    pub fn locked(self) -> Self {
        Self { locked: true, ..self }
    }

    /// Refuses every press after the first.
    pub fn single_use(self) -> Self {
        Self { single_use: true, ..self }
    }

    /// Refuses presses for this long after each one that it has accepted.
    pub fn cool_down(self, seconds: f64) -> Self {
        Self { cool_down: seconds, ..self }
    }

    /// Has an event of this definition play a group of another actor.
    pub fn link(mut self, link: Link) -> Self {
        self.links.push(link);
        self
    }

    /// Checks every name and number.
    ///
    /// # Errors
    ///
    /// On the first mistake, with its place and, for an unknown name, the nearest known one.
    pub fn build(self) -> Result<Definition, DefinitionError> {
        compile::definition(&self)
    }

    fn declare(&mut self, path: &str) -> &mut Named<TargetState> {
        let index = self.targets.find(path).unwrap_or_else(|| {
            self.targets.push(path, Named::default());
            self.targets.len() - 1
        });
        &mut self.targets[index]
    }
}

/// A pose that a target can go to. Whatever it leaves out is as in the rest pose.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct TargetState {
    pub(crate) absolute: bool,
    pub(crate) position: Option<[f32; 3]>,
    pub(crate) degrees: Option<[f32; 3]>,
    pub(crate) scale: Option<[f32; 3]>,
}

impl TargetState {
    /// A change from the rest pose, along and about the axes that the target has at rest.
    pub fn relative() -> Self {
        Self { absolute: false, position: None, degrees: None, scale: None }
    }

    /// A pose in the space of the target's parent.
    ///
    /// Only such a state can be recognised in a level: a relative one moves with the rest pose.
    pub fn absolute() -> Self {
        Self { absolute: true, ..Self::relative() }
    }

    /// Sets the position.
    pub fn position(self, position: [f32; 3]) -> Self {
        Self { position: Some(position), ..self }
    }

    /// Sets the angles about x, y and z, applied in the order y, x, z.
    ///
    /// Sign and size count: 270 is reached the long way round, and 720 by two whole turns.
    pub fn degrees(self, degrees: [f32; 3]) -> Self {
        Self { degrees: Some(degrees), ..self }
    }

    /// Sets the scale.
    pub fn scale(self, scale: [f32; 3]) -> Self {
        Self { scale: Some(scale), ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub(crate) enum Repeat {
    #[default]
    Once,
    Loop,
    BackAndForth,
}

/// A timeline of [`Action`]s. It is as long as its last action takes to end.
#[derive(Clone, Debug)]
#[must_use]
pub struct Group {
    pub(super) repeat: Repeat,
    pub(super) actions: Vec<Action>,
    pub(super) carry: Vec<String>,
    pub(super) when_blocked: Option<WhenBlocked>,
    pub(super) returns: Option<Returns>,
}

impl Group {
    /// A group that plays to its end and finishes.
    pub fn once() -> Self {
        Self {
            repeat: Repeat::Once,
            actions: Vec::new(),
            carry: Vec::new(),
            when_blocked: None,
            returns: None,
        }
    }

    /// A group that starts over at its end, until it is stopped.
    ///
    /// Each lap begins at the poses that the group started from. The exception is a target that
    /// goes to two or more states: it makes a circuit, and carries on from where the lap left it.
    pub fn looping() -> Self {
        Self { repeat: Repeat::Loop, ..Self::once() }
    }

    /// A group that plays forwards, then backwards, until it is stopped. Events are sent both ways.
    pub fn back_and_forth() -> Self {
        Self { repeat: Repeat::BackAndForth, ..Self::once() }
    }

    /// Adds an action, timed from the start of the group.
    pub fn with(mut self, action: Action) -> Self {
        self.actions.push(action);
        self
    }

    /// Adds an action, timed from the end of all those added so far.
    pub fn then(self, action: Action) -> Self {
        let end = self.actions.iter().map(|done| done.at + done.over).fold(0.0, f64::max);
        let at = end + action.at;
        self.with(action.at(at))
    }

    /// Picks up whatever overlaps `target` when the group starts, and lets go when it ends.
    pub fn carry(mut self, target: &str) -> Self {
        self.carry.push(target.to_owned());
        self
    }

    /// Sets what the group does when something is in the way. Without this it does not look.
    pub fn when_blocked(self, reaction: WhenBlocked) -> Self {
        Self { when_blocked: Some(reaction), ..self }
    }

    /// Plays `group` by itself, this long after this group has finished: a door that closes again.
    pub fn returns(self, group: &str, after_seconds: f64) -> Self {
        let returns = Returns { play: group.to_owned(), after: after_seconds };
        Self { returns: Some(returns), ..self }
    }
}

/// One thing that a [`Group`] does. It happens at once, at the start, unless told otherwise.
///
/// Moves, turns, scalings and spins of one target add up. Going to a state ends those that started
/// before it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Action {
    pub(super) verb: Verb,
    pub(super) at: f64,
    pub(super) over: f64,
    pub(super) ease: Easing,
}

#[derive(Clone, Debug)]
pub(super) enum Verb {
    GoTo { target: String, state: String },
    Move { target: String, by: [f32; 3] },
    Turn { target: String, degrees: [f32; 3] },
    Scale { target: String, by: [f32; 3] },
    Spin { target: String, degrees_per_second: [f32; 3] },
    SetVisible { target: String, visible: bool },
    Send { event: String },
    Wait,
}

impl Action {
    fn new(verb: Verb) -> Self {
        Self { verb, at: 0.0, over: 0.0, ease: Easing::Linear }
    }

    /// Takes `target` from wherever it is to one of its states, or to [`ZERO`](crate::ZERO).
    pub fn go_to(target: &str, state: &str) -> Self {
        Self::new(Verb::GoTo { target: target.into(), state: state.into() })
    }

    /// Moves `target` along the axes that it has at rest.
    pub fn move_by(target: &str, by: [f32; 3]) -> Self {
        Self::new(Verb::Move { target: target.into(), by })
    }

    /// Turns `target` about its own x, y and z, by any number of degrees.
    pub fn turn_by(target: &str, degrees: [f32; 3]) -> Self {
        Self::new(Verb::Turn { target: target.into(), degrees })
    }

    /// Multiplies the scale of `target`.
    pub fn scale_by(target: &str, by: [f32; 3]) -> Self {
        Self::new(Verb::Scale { target: target.into(), by })
    }

    /// Turns `target` without end. [`over`](Self::over) is the time it takes to get up to speed,
    /// which it does evenly.
    pub fn spin(target: &str, degrees_per_second: [f32; 3]) -> Self {
        Self::new(Verb::Spin { target: target.into(), degrees_per_second })
    }

    /// Makes `target` visible. This does not disturb another group that is moving it.
    pub fn show(target: &str) -> Self {
        Self::new(Verb::SetVisible { target: target.into(), visible: true })
    }

    /// Makes `target` invisible. This does not disturb another group that is moving it.
    pub fn hide(target: &str) -> Self {
        Self::new(Verb::SetVisible { target: target.into(), visible: false })
    }

    /// Sends an [`Event`](crate::Event) to the game, to play a sound, say.
    pub fn send(event: &str) -> Self {
        Self::new(Verb::Send { event: event.into() })
    }

    /// Does nothing for a while, which makes the group last longer.
    pub fn wait(seconds: f64) -> Self {
        Self::new(Verb::Wait).over(seconds)
    }

    /// Sets when the action starts.
    pub fn at(self, seconds: f64) -> Self {
        Self { at: seconds, ..self }
    }

    /// Sets how long the action takes.
    pub fn over(self, seconds: f64) -> Self {
        Self { over: seconds, ..self }
    }

    /// Sets the curve of a move, turn, scaling or change of state.
    pub fn ease(self, ease: Easing) -> Self {
        Self { ease, ..self }
    }
}
