//! Libraries that keep state of their own in a game, and can save it with or without a manager.

use std::any::Any;

/// A library that keeps state of its own in a world, and has a plugin that saves it as a static model.
///
/// A manager that lacks that model then tells the game what to add, and does not erase what the
/// library has written to a slot by itself. Register one with [`subsystem!`](crate::subsystem!).
///
/// ```
/// use std::any::Any;
/// use pulse_format::{Subsystem, SubsystemUse};
///
/// struct World {
///     storms: Vec<u32>,
/// }
///
/// fn usage(world: &dyn Any) -> SubsystemUse {
///     match world.downcast_ref::<World>() {
///         Some(world) if !world.storms.is_empty() => SubsystemUse::Unsaved,
///         _ => SubsystemUse::Unused,
///     }
/// }
///
/// pulse_format::subsystem!(Subsystem::new("storms", usage, "add `WeatherPlugin` to save the storms"));
/// assert!(Subsystem::all().any(|subsystem| subsystem.key() == "storms"));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Subsystem {
    key: &'static str,
    usage: fn(&dyn Any) -> SubsystemUse,
    advice: &'static str,
}

/// How a game uses a [`Subsystem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SubsystemUse {
    /// It has no state in this world, or another manager saves that.
    Unused,
    /// The game saves its state through the library's own calls.
    SavesItself,
    /// It has state, which nothing has saved.
    Unsaved,
}

inventory::collect!(Subsystem);

impl Subsystem {
    /// `usage` is given the world of any engine, and answers [`Unused`](SubsystemUse::Unused) for
    /// one that it does not know.
    pub const fn new(
        key: &'static str,
        usage: fn(&dyn Any) -> SubsystemUse,
        advice: &'static str,
    ) -> Self {
        Self { key, usage, advice }
    }

    /// Every one in this program, in no particular order.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        crate::linked()
    }

    /// The key of its value in a save, and of its static model.
    pub fn key(&self) -> &'static str {
        self.key
    }

    /// How it is used in an engine's world.
    pub fn usage(&self, world: &dyn Any) -> SubsystemUse {
        (self.usage)(world)
    }

    /// What a manager's report says of it while it is [unsaved](SubsystemUse::Unsaved).
    pub fn advice(&self) -> &'static str {
        self.advice
    }
}

/// Registers a constant [`Subsystem`] at link time.
#[macro_export]
macro_rules! subsystem {
    ($subsystem:expr) => {
        $crate::__private::inventory::submit! { $subsystem }
    };
}
