use std::{sync::Arc, time::Duration};

use pulse_format::SaveId;

use crate::Refusal;

/// Something that happened during a [tick](crate::Mova::tick).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event<N> {
    pub(crate) actor: N,
    pub(crate) id: SaveId,
    pub(crate) group: Arc<str>,
    pub(crate) what: What,
    pub(crate) obstacle: Option<N>,
    pub(crate) ago: Duration,
}

/// An [`EventKind`] that owns its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum What {
    Sent(Arc<str>),
    Finished,
    BackAtStart,
    Blocked,
    Refused(Refusal),
    Unreached(Arc<str>),
    UnknownGroup,
}

/// What an [`Event`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind<'a> {
    /// The group passed an action that sends the event of this name.
    Sent(&'a str),
    /// The group played to its end. One that is stopped or taken over does not finish.
    Finished,
    /// The group was reversed, and has run all the way back.
    BackAtStart,
    /// [Something](Event::obstacle) is in the group's way.
    Blocked,
    /// A press since the last tick did not play the group.
    Refused(Refusal),
    /// The group set off a link to the actor of this name, which is not in play. If that actor ever
    /// begins play, it gets the signal then.
    Unreached(&'a str),
    /// A link or a signal asked this actor for [a group](Event::group) that it does not have.
    UnknownGroup,
}

impl<N: Copy> Event<N> {
    /// What happened.
    pub fn kind(&self) -> EventKind<'_> {
        match &self.what {
            What::Sent(name) => EventKind::Sent(name),
            What::Finished => EventKind::Finished,
            What::BackAtStart => EventKind::BackAtStart,
            What::Blocked => EventKind::Blocked,
            What::Refused(refusal) => EventKind::Refused(*refusal),
            What::Unreached(name) => EventKind::Unreached(name),
            What::UnknownGroup => EventKind::UnknownGroup,
        }
    }

    /// The interactive that it happened to.
    pub fn actor(&self) -> N {
        self.actor
    }

    /// The id of that interactive.
    pub fn id(&self) -> SaveId {
        self.id
    }

    /// The group that it happened in.
    pub fn group(&self) -> &str {
        &self.group
    }

    /// What is in the way, for [`EventKind::Blocked`].
    pub fn obstacle(&self) -> Option<N> {
        self.obstacle
    }

    /// How long before the end of the tick it happened: how far in to start a sound.
    pub fn ago(&self) -> Duration {
        self.ago
    }
}
