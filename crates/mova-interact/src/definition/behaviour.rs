//! What an interactive does by itself: about obstacles, about presses, and to other actors.

use serde::Deserialize;

/// What a [`Group`](crate::Group) does when one of its targets is about to hit a rider or an
/// obstacle. Each choice sends [`EventKind::Blocked`](crate::EventKind::Blocked).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub enum WhenBlocked {
    /// It stands still until the way is clear.
    Wait,
    /// It runs back to where it started. If that way is blocked too, it waits.
    GoBack,
    /// It moves on. The event comes in each tick in which it pushes, for the game to deal damage.
    GoOn,
}

/// What a press does while the motion of an earlier one is under way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub enum WhileMoving {
    /// It plays the next group at once, from where the targets are.
    #[default]
    PlayNext,
    /// It turns the motion round.
    Reverse,
    /// It plays the next group once the motion has ended. A further press meanwhile is refused.
    Queue,
    /// It is refused.
    Refuse,
}

/// Has an event of one actor play a group of another.
///
/// ```
/// use mova_interact::{Link, presets};
///
/// let lever = presets::lever("Handle", &[0.0, 60.0], 0.3)
///     .link(Link::new("Notch1", "vault/door", "Open").after(0.5))
///     .build()?;
/// # Ok::<(), mova_interact::DefinitionError>(())
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Link {
    pub(super) on: String,
    pub(super) actor: String,
    pub(super) play: String,
    #[serde(default)]
    pub(super) after: f64,
}

impl Link {
    /// When this definition sends `event`, the other `actor` plays `group`.
    ///
    /// `actor` is the name that [`SaveId::from_name`](crate::SaveId::from_name) makes its id of, or
    /// `.` for the sender itself. [`Definition::linked_to`](crate::Definition::linked_to) gives that
    /// name another id.
    pub fn new(event: &str, actor: &str, group: &str) -> Self {
        Self { on: event.to_owned(), actor: actor.to_owned(), play: group.to_owned(), after: 0.0 }
    }

    /// Sets a delay.
    pub fn after(self, seconds: f64) -> Self {
        Self { after: seconds, ..self }
    }
}

/// The group that follows another by itself, as it is written.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Returns {
    pub(super) play: String,
    #[serde(default)]
    pub(super) after: f64,
}
