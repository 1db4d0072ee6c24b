use pulse_format::SaveId;
use pulse_text::Escaped;

use crate::suggestion::Hint;

/// Why a call of [`Mova`](crate::Mova) was refused. It has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlayError {
    /// The actor has been despawned.
    #[error("cannot begin play for {id}: {node} is not in the world")]
    #[non_exhaustive]
    NoSuchActor {
        /// The id that it was to have.
        id: SaveId,
        /// The engine's name for the actor.
        node: String,
    },
    /// The definition has a target that the actor lacks, perhaps because it is still loading.
    #[error(
        "cannot begin play for {id}: the path `{}` meets no child called `{}`{}",
        Escaped(path),
        Escaped(step),
        Hint(nearest)
    )]
    #[non_exhaustive]
    MissingTarget {
        /// The actor.
        id: SaveId,
        /// The target's whole path.
        path: String,
        /// The first name on it that was not found.
        step: String,
        /// The most similar name at that point.
        nearest: Option<String>,
    },
    /// Another actor in the world has the id.
    #[error("cannot begin play for {node}: {other} already has the id {id}; give each its own")]
    #[non_exhaustive]
    DuplicateId {
        /// The id.
        id: SaveId,
        /// The engine's name for the newcomer.
        node: String,
        /// The engine's name for the actor that has the id.
        other: String,
    },
    /// The actor is in play under another id.
    #[error("cannot begin play for {node} as {id}: it is in play as {current}; end that first")]
    #[non_exhaustive]
    ChangedId {
        /// The id that it was to have.
        id: SaveId,
        /// The engine's name for the actor.
        node: String,
        /// The id that it has.
        current: SaveId,
    },
    /// The node is not an actor in play.
    #[error("{node} is not an interactive; call `begin_play`, and pass the actor, not a target")]
    #[non_exhaustive]
    NotInteractive {
        /// The engine's name for it.
        node: String,
    },
    /// The actor's definition has no such group.
    #[error("interactive {id} has no group `{}`{}", Escaped(name), Hint(nearest))]
    #[non_exhaustive]
    UnknownGroup {
        /// The actor.
        id: SaveId,
        /// What was asked for.
        name: String,
        /// The most similar group.
        nearest: Option<String>,
    },
    /// The actor's definition has no such cycle.
    #[error("interactive {id} has no cycle `{}`{}", Escaped(name), Hint(nearest))]
    #[non_exhaustive]
    UnknownCycle {
        /// The actor.
        id: SaveId,
        /// What was asked for.
        name: String,
        /// The most similar cycle.
        nearest: Option<String>,
    },
    /// The definition has no link to an actor of this name.
    #[error("the definition has no link to an actor called `{}`{}", Escaped(name), Hint(nearest))]
    #[non_exhaustive]
    UnknownLink {
        /// What was asked for.
        name: String,
        /// The most similar name.
        nearest: Option<String>,
    },
    /// The speed is negative, too high or not a number.
    #[error(
        "cannot play interactive {id} at speed {factor}; give a factor from 0 to 1000, and use \
         `reverse_group` to go backwards"
    )]
    #[non_exhaustive]
    InvalidSpeed {
        /// The actor.
        id: SaveId,
        /// What was asked for, as text.
        factor: String,
    },
    /// The definition has platforms or reacts to obstacles, and the engine cannot find either.
    #[error(
        "cannot begin play for {id}: `platforms` and `when_blocked` need a stage that implements \
         `Stage::contacts`"
    )]
    #[non_exhaustive]
    NoContacts {
        /// The actor.
        id: SaveId,
    },
    /// The actor's definition has no cycle at all.
    #[error("cannot press interactive {id}: it has no cycle; add one, or play a group by name")]
    #[non_exhaustive]
    NoCycle {
        /// The actor.
        id: SaveId,
    },
}
