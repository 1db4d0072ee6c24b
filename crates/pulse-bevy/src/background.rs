//! Giving the result of a call in the background to a system.

use bevy_ecs::prelude::*;
use pulse_core::{Background, StoreError};

#[derive(Resource, Default)]
pub(crate) struct Awaited(Vec<Deliver>);

/// Returns whether the result has come, and been delivered.
type Deliver = Box<dyn FnMut(&mut World) -> bool + Send + Sync>;

/// Adds [`when_done`](Self::when_done) to `Commands`.
pub trait BackgroundCommandsExt: crate::sealed::Sealed {
    /// Runs `system` once, with the result of a call on the slots, in the frame in which that comes.
    ///
    /// ```
    /// # use {bevy_ecs::prelude::*, pulse_bevy::prelude::*};
    /// fn delete(mut commands: Commands, saves: Res<Saves>) {
    ///     let Some(slots) = saves.slots() else { return };
    ///     let deleting = slots.in_background(async |slots| slots.delete("Slot1").await);
    ///     commands.when_done(deleting, |In(result): In<Result<bool, StoreError>>| {
    ///         if let Err(error) = result {
    ///             println!("{error}");
    ///         }
    ///     });
    /// }
    /// ```
    fn when_done<T, E, M>(
        &mut self,
        call: Background<T, E>,
        system: impl IntoSystem<In<Result<T, E>>, (), M>,
    ) where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static;
}

impl BackgroundCommandsExt for Commands<'_, '_> {
    fn when_done<T, E, M>(
        &mut self,
        mut call: Background<T, E>,
        system: impl IntoSystem<In<Result<T, E>>, (), M>,
    ) where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
    {
        let mut system = IntoSystem::into_system(system);
        let deliver = move |world: &mut World| {
            let Some(result) = call.take() else { return false };
            system.initialize(world);
            if let Err(error) = system.run(result, world) {
                tracing::error!("the system given to `when_done` could not run: {error}");
            }
            true
        };
        self.queue(|world: &mut World| {
            world.get_resource_or_init::<Awaited>().0.push(Box::new(deliver));
        });
    }
}

pub(crate) fn deliver(world: &mut World) {
    let Some(mut awaited) = world.get_resource_mut::<Awaited>() else { return };
    let mut calls = std::mem::take(&mut awaited.0);
    calls.retain_mut(|deliver| !deliver(world));
    // The systems may have started further calls.
    world.get_resource_or_init::<Awaited>().0.splice(..0, calls);
}
