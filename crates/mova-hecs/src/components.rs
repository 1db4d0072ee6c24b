use hecs::Entity;
use mova_interact::{SaveData, SaveId};
use serde::{Deserialize, Serialize};

/// What a target's path calls this entity. It need only differ from its siblings' names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(String);

impl Name {
    /// A name. A path cannot lead through one that has a `/` in it.
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Lets a group pick this entity up when its [`Volume`](crate::Volume) overlaps the group's target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Carriable(SaveId);

impl Carriable {
    /// `id` is how a save finds the entity again, so it must be unique and the same in every run.
    pub fn new(id: SaveId) -> Self {
        Self(id)
    }

    /// The id.
    pub fn id(&self) -> SaveId {
        self.0
    }
}

/// Puts this entity's [`Volume`](crate::Volume) in the way of the groups that
/// [look for obstacles](mova_interact::Group::when_blocked). A [`Rider`](crate::Rider) is one already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Obstacle;

/// Is on an entity for as long as it is being carried. The entity keeps its own parent.
#[derive(Debug, PartialEq, Eq)]
pub struct CarriedBy(pub(crate) Entity);

impl CarriedBy {
    /// The target that holds it.
    pub fn holder(&self) -> Entity {
        self.0
    }
}

/// The switch between Mova and a game's physics, which should move an entity only while
/// [`is_simulating`](Self::is_simulating).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, SaveData)]
#[save(class = "mova.Body", version = 1)]
pub struct Body {
    simulating: bool,
    /// Apart from `simulating` and unsaved, so that a body saved mid-ride is not frozen for good
    /// if its lift is never seen again.
    #[serde(skip)]
    pub(crate) parked: bool,
}

impl Body {
    /// A body that physics moves, or one that it leaves alone.
    pub fn new(simulating: bool) -> Self {
        Self { simulating, parked: false }
    }

    /// Whether physics should move it now. Never while it is carried.
    pub fn is_simulating(&self) -> bool {
        self.simulating && !self.parked
    }

    /// Turns physics on or off. The end of a carry puts back what was set before it began.
    pub fn set_simulating(&mut self, simulating: bool) {
        self.simulating = simulating;
    }
}
