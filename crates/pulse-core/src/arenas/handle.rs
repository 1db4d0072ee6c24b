//! The name of an item in any arena of a world.

use std::fmt::{self, Debug};

use serde::{Deserialize, Serialize};

use crate::HandleType;

/// Where an item is in its arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// A small number that no two live items of the arena share.
    pub slot: u32,
    /// Tells the item from those that had its slot before.
    pub generation: u32,
}

/// An item in any arena of a world: the [`Object`](crate::Host::Object) of an
/// [`arena_host!`](crate::arena_host). The default is the handle of no object.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Handle(Target);

// Saves hold only placeholders, so a patch of the game is free to reorder its arenas.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Target {
    Placeholder(u32),
    Item { arena: u32, place: Place },
}

impl Handle {
    /// The handle of what is at `place` in the arena with this number.
    pub fn new(arena: u32, place: Place) -> Self {
        Self(Target::Item { arena, place })
    }

    /// See [`Host::placeholder`](crate::Host::placeholder).
    pub fn placeholder(number: u32) -> Self {
        Self(Target::Placeholder(number))
    }

    /// The number that it was made with, if it is a placeholder.
    pub fn placeholder_number(self) -> Option<u32> {
        match self.0 {
            Target::Placeholder(number) => Some(number),
            Target::Item { .. } => None,
        }
    }

    /// The number of its arena and its place there, unless it is a placeholder.
    pub fn location(self) -> Option<(u32, Place)> {
        match self.0 {
            Target::Placeholder(_) => None,
            Target::Item { arena, place } => Some((arena, place)),
        }
    }

    /// Its place, if it belongs to the arena with this number.
    pub fn place_in(self, arena: u32) -> Option<Place> {
        let (own_arena, place) = self.location()?;
        (own_arena == arena).then_some(place)
    }

    /// The types by which serde shows one. What it holds is shown even where its own type is not, as
    /// under `transparent`.
    #[doc(hidden)]
    pub fn types() -> [HandleType; 2] {
        [HandleType::of::<Self>(), HandleType::of::<Target>()]
    }

    /// Its [`Host::index`](crate::Host::index) in a world with this many arenas.
    pub fn index(self, arena_count: u32) -> u32 {
        match self.0 {
            Target::Placeholder(number) => number,
            // A key from a damaged file can have any slot, and must not cause a panic.
            Target::Item { arena, place } => {
                place.slot.wrapping_mul(arena_count).wrapping_add(arena)
            }
        }
    }
}

impl Default for Handle {
    fn default() -> Self {
        Self::placeholder(0)
    }
}

// Errors name objects in this form, so it is kept short.
impl Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Target::Placeholder(number) => write!(f, "Handle(placeholder {number})"),
            Target::Item { arena, place } => {
                write!(f, "Handle(arena {arena}, {}v{})", place.slot, place.generation)
            }
        }
    }
}
