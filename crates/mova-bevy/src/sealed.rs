//! Keeps other crates from implementing the extension traits, so that those can gain methods.

pub trait Sealed {}

impl Sealed for bevy_ecs::system::EntityCommands<'_> {}
impl Sealed for bevy_ecs::world::World {}
