//! Libraries that keep state of their own in a game, and can save it with or without a manager.

use std::any::Any;

/// Such a library, registered at link time. A manager that has no static model under its key can
/// then tell the game what to add, and does not erase what the library has written to a slot.
#[derive(Debug)]
pub struct Subsystem {
    /// The key of its value in a save.
    pub key: &'static str,
    /// Says how it is used in an engine's world.
    pub usage: fn(&dyn Any) -> SubsystemUse,
    /// What a manager's report says of it while it is [unsaved](SubsystemUse::Unsaved).
    pub advice: &'static str,
}

/// How a game uses a [`Subsystem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubsystemUse {
    /// Not in this world.
    Unused,
    /// It has state, which the game saves through the library's own calls.
    SavesItself,
    /// It has state, which nothing has saved.
    Unsaved,
}

inventory::collect!(Subsystem);

impl Subsystem {
    /// Every one in this program, in no particular order.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        inventory::iter::<Self>.into_iter()
    }
}
