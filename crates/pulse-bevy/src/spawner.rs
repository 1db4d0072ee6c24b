//! Systems that give the bundle of a kind, for play and for loads alike.

use std::sync::{Arc, Mutex, TryLockError};

use bevy_ecs::{bundle::NoBundleEffect, prelude::*};
use pulse_core::Kind;

use crate::{Saveable, autosave::SavesEntities, sealed::Sealed};

/// A spawner's system, which play and loads share.
pub(crate) struct Spawner<S> {
    kind: Kind,
    system: Mutex<S>,
}

/// Gives an entity that exists its `Saveable` and the bundle of its kind.
type Furnish = Arc<dyn Fn(&mut World, Saveable, Entity) -> Result + Send + Sync>;

#[derive(Resource, Default)]
struct Spawners(std::collections::HashMap<Kind, Furnish>);

impl<S: System<In = (), Out: Bundle>> Spawner<S> {
    /// Lets [`SaveCommandsExt::spawn_saveable`] use it.
    pub(crate) fn register(world: &mut World, kind: Kind, mut system: S) -> Arc<Self> {
        system.initialize(world);
        world.insert_resource(SavesEntities);
        let this = Arc::new(Self { kind: kind.clone(), system: Mutex::new(system) });
        let spawner = this.clone();
        let furnish: Furnish = Arc::new(move |world, saveable, entity| {
            let bundle = spawner.bundle(world)?;
            world.get_entity_mut(entity)?.insert((saveable, bundle));
            Ok(())
        });
        world.get_resource_or_init::<Spawners>().0.insert(kind, furnish);
        this
    }

    #[inline]
    pub(crate) fn bundle(&self, world: &mut World) -> Result<S::Out> {
        let kind = &self.kind;
        let mut system = match self.system.try_lock() {
            Ok(system) => system,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => Err(format!("the spawner for {kind:?} calls itself"))?,
        };
        let bundle = system.run((), world);
        Ok(bundle.map_err(|why| format!("the spawner for {kind:?} cannot run: {why}"))?)
    }
}

/// Has the table of a bundle take this many more entities without being moved.
pub(crate) fn make_room<B: Bundle<Effect: NoBundleEffect>>(world: &mut World, entities: usize) {
    /// A smaller table is moved in no time.
    const MANY: usize = 4096;
    if entities >= MANY {
        // Bevy has no call for that, but a batch makes room for as many as it may have.
        world.spawn_batch((0..entities).map_while(|_| None::<B>));
    }
}

/// Spawns entities, and gives them their state, in the way that a load does.
pub trait SaveCommandsExt: Sealed {
    /// Spawns `saveable` with the bundle that the [spawner](crate::SaveAppExt::add_spawner) of its
    /// kind gives. If there is none, the error goes to the app's error handler.
    ///
    /// ```
    /// # use {bevy_ecs::prelude::*, bevy_transform::prelude::*, pulse_bevy::prelude::*};
    /// fn drop_coin(mut commands: Commands) {
    ///     let coin = Saveable::spawned(SaveId::random(), "coin");
    ///     commands.spawn_saveable(coin).insert(Transform::from_xyz(2.0, 0.0, 1.0));
    /// }
    /// ```
    fn spawn_saveable(&mut self, saveable: Saveable) -> EntityCommands<'_>;

    /// Gives what has been spawned so far its saved state, and removes what was destroyed.
    ///
    /// Call it after building a level during play. Pulse does the same later in the frame, but until then the
    /// game's systems would see the level as new, and could pick its coins up a second time.
    fn apply_saved_state(&mut self);
}

impl SaveCommandsExt for Commands<'_, '_> {
    fn spawn_saveable(&mut self, saveable: Saveable) -> EntityCommands<'_> {
        let entity = self.spawn_empty().id();
        self.queue(move |world: &mut World| -> Result {
            let Some(kind) = saveable.kind() else {
                Err(format!(
                    "cannot spawn {saveable}: it has no kind; give it one with `with_kind`"
                ))?
            };
            let spawner = world.get_resource::<Spawners>().and_then(|it| it.0.get(kind)).cloned();
            let spawner = spawner.ok_or_else(|| {
                format!(
                    "cannot spawn {saveable}: the kind {kind:?} has no spawner; call `add_spawner`"
                )
            })?;
            spawner(world, saveable, entity)
        });
        self.entity(entity)
    }

    fn apply_saved_state(&mut self) {
        // Without the plugin there is no such schedule, and no saved state.
        self.queue(|world: &mut World| _ = world.try_run_schedule(crate::plugin::ApplySavedState));
    }
}
