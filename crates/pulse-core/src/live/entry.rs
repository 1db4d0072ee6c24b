//! What is known of one live object.

use std::sync::Arc;

use pulse_format::SaveId;

use crate::base::{Host, Saveable};

/// The place of an entry in the table of objects. It may pass to another once its object has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(pub(super) u32);

impl Key {
    /// For tables that hold something for each entry.
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Numbers the waves in which records are given to objects. A load begins a new one, and so every
/// object that has an earlier generation is out of step with it, without being visited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Generation(pub(super) u32);

/// Numbers the times that the manager has found a change in the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Look(pub(super) u32);

/// How an object relates to its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It is as its level or spawner has made it. It may have a record that it has not been given.
    Fresh,
    /// It is being given its record.
    Loading,
    /// It has been given its record, or there was none. Only such an object is captured.
    InStep,
    /// The game has moved it during a load, or played it in a half-loaded world.
    Disturbed,
    /// It has a record, and waits for a collector to return it.
    Uncollected,
    /// It cannot take its record, which is kept as it is.
    Held,
}

/// A fact about an object that most objects lack.
#[derive(Clone, Copy, Debug)]
#[repr(u16)]
pub(crate) enum Mark {
    /// It is no longer in the world, and what that means has not been judged yet.
    Vanished = 1,
    /// Pulse is about to despawn it.
    Doomed = 1 << 1,
    /// It has been captured because its level is being taken down.
    Leaving = 1 << 2,
    /// Pulse has had it made, by a spawner or a rebuild.
    Remade = 1 << 3,
    /// It came together with its scope.
    CameWithLevel = 1 << 4,
    /// Its id is that of another object, which is away.
    Clashes = 1 << 5,
    /// It is an inner object whose owner has gone for good.
    Ownerless = 1 << 6,
    /// Its record has parts that this build lacks, which each capture has to carry along.
    CarriesParts = 1 << 7,
    /// It goes on with the class of its record, whatever the factories say.
    KeepsClass = 1 << 8,
    /// A new game has found it in the world, and had no way to make it afresh.
    Leftover = 1 << 9,
    /// A load hook has spawned it, so the load does not remove it for lacking a record.
    MadeByHook = 1 << 10,
    /// It had been played when it was last given a record.
    WasPlayed = 1 << 11,
    /// Its spawner has made it for the wave that is giving it its record.
    JustSpawned = 1 << 12,
}

pub(crate) struct Entry<H: Host> {
    pub(super) saveable: Saveable,
    object: H::Object,
    generation: Generation,
    arrived: Look,
    /// Its place in the list of its scope's members, or of its owner's inner objects.
    pub(super) member_at: u32,
    marks: u16,
    standing: Standing,
}

impl<H: Host> Entry<H> {
    #[inline]
    pub(super) fn new(object: H::Object, saveable: Saveable, arrived: Look) -> Self {
        let generation = Generation::default();
        let standing = Standing::Fresh;
        Self { saveable, object, generation, arrived, member_at: 0, marks: 0, standing }
    }

    #[inline]
    pub(crate) fn id(&self) -> SaveId {
        self.saveable.id()
    }

    /// As of the last look.
    #[inline]
    pub(crate) fn saveable(&self) -> &Saveable {
        &self.saveable
    }

    #[inline]
    pub(crate) fn object(&self) -> H::Object {
        self.object
    }

    /// When the manager first saw it.
    pub(crate) fn arrived(&self) -> Look {
        self.arrived
    }

    #[inline]
    pub(crate) fn standing(&self) -> Standing {
        self.standing
    }

    /// The wave that has last decided on it.
    #[inline]
    pub(crate) fn generation(&self) -> Generation {
        self.generation
    }

    #[inline]
    pub(crate) fn set_standing(&mut self, standing: Standing) {
        self.standing = standing;
    }

    #[inline]
    pub(crate) fn decide(&mut self, standing: Standing, generation: Generation) {
        self.standing = standing;
        self.generation = generation;
    }

    /// Whether the two have one placement and the same marks, and both or neither are roots.
    #[inline]
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.saveable.placement(), other.saveable.placement())
            && self.marks == other.marks
            && self.saveable.is_scope_root() == other.saveable.is_scope_root()
    }

    #[inline]
    pub(crate) fn is(&self, mark: Mark) -> bool {
        self.marks & mark as u16 != 0
    }

    #[inline]
    pub(crate) fn set(&mut self, mark: Mark, is_set: bool) {
        self.marks = self.marks & !(mark as u16) | if is_set { mark as u16 } else { 0 };
    }
}
