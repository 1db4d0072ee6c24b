//! Telling the manager about entities that come and go, while there is still time.

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use pulse_core::{Host, Journal, SaveManager, Scope};

use crate::{
    Bevy, SavePool, Saveable, Saves,
    entities::Arrivals,
    sealed::Sealed,
    states::{self, Transition},
};

/// What the hooks of [`Saveable`] keep track of.
#[derive(Resource, Default)]
pub(crate) struct Traffic {
    journal: Journal<Entity>,
    /// Whether the manager is out of the world for the `destroy` command.
    destroying: bool,
}

impl Traffic {
    pub(crate) fn journal(&self) -> &Journal<Entity> {
        &self.journal
    }
}

/// Whether a despawn is the manager's way to unload something, and not an event of the game.
pub(crate) fn is_unloading(world: &World) -> bool {
    !world.contains_resource::<Saves>()
        && world.get_resource::<Traffic>().is_some_and(|traffic| !traffic.destroying)
}

pub(crate) fn note(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut traffic) = world.get_resource_mut::<Traffic>() {
        traffic.journal.note(context.entity);
    }
}

pub(crate) fn note_insertion(mut world: DeferredWorld, context: HookContext) {
    let is_root = world.get::<Saveable>(context.entity).is_some_and(|it| it.is_scope_root());
    if is_root && let Some(mut arrivals) = world.get_resource_mut::<Arrivals>() {
        arrivals.add_root(context.entity);
    }
    note(world, context);
}

/// Runs while the entity and its children are still whole.
pub(crate) fn before_despawn(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    states::before_despawn(&mut world);
    let Some(saveable) = world.get::<Saveable>(entity) else { return };
    if saveable.is_spawned() && saveable.scope().is_none() {
        return;
    }
    let is_root = saveable.is_scope_root();
    let scope = saveable.scope().cloned();
    let is_first = !saveable.is_inner()
        && world.get_resource_mut::<Transition>().is_some_and(|mut it| it.is_first_of(&scope));

    // While a manager is at work it is out of the world, and the despawn is its own doing.
    each_manager(&mut world, |manager, world| {
        if is_first && !is_root {
            for other in manager.objects_in_scope(world, scope.as_ref()) {
                if world.get::<Saveable>(other).is_some_and(|it| !it.is_scope_root()) {
                    manager.before_despawn(world, other);
                }
            }
        }
        manager.before_despawn(world, entity);
    });

    let mut inside = Vec::new();
    if is_root {
        with_manager(&mut world, |it, world| inside = it.objects_in_scope(world, scope.as_ref()));
    }
    if !inside.is_empty() {
        world.commands().queue(move |world: &mut World| {
            // The game's own despawn takes the root's descendants, so these are Pulse's doing.
            Bevy::set_restoring(world, true);
            for entity in inside {
                Bevy::despawn(world, entity);
            }
            Bevy::set_restoring(world, false);
        });
    }
}

/// A hook cannot take a resource out of the world, so it borrows what is inside.
pub(crate) fn with_manager(
    world: &mut DeferredWorld,
    call: impl FnOnce(&mut SaveManager<Bevy>, &World),
) {
    if let Some(mut manager) = world.get_resource_mut::<Saves>().and_then(|mut it| it.0.take()) {
        call(&mut manager, world);
        world.resource_mut::<Saves>().0 = Some(manager);
    }
}

fn each_manager(world: &mut DeferredWorld, mut call: impl FnMut(&mut SaveManager<Bevy>, &World)) {
    with_manager(world, &mut call);
    if let Some(mut pool) = world.get_resource_mut::<SavePool>().and_then(|mut it| it.0.take()) {
        for (_, manager) in pool.iter_mut() {
            call(manager, world);
        }
        world.resource_mut::<SavePool>().0 = Some(pool);
    }
}

/// Commands for a [`Saveable`] entity. A mistake goes to the app's error handler.
///
/// ```
/// # use {bevy_ecs::prelude::*, pulse_bevy::prelude::*};
/// fn pick_up(commands: &mut Commands, sword: Entity, potion: Entity) {
///     commands.entity(sword).move_to_scope(None);
///     commands.entity(potion).destroy();
/// }
/// ```
pub trait SaveEntityCommandsExt: Sealed {
    /// Despawns it and its descendants for good: when the level is built again, Pulse removes it.
    ///
    /// In a scope that stays, a plain `despawn` does the same. A placed entity in no scope that is
    /// merely despawned is absent after a load too, but keeps its state in case the game brings it
    /// back.
    fn destroy(&mut self);

    /// Moves it to another scope, or with `None` out of every scope, as into the player's hands. A
    /// placed entity needs a [kind](Saveable::with_kind) for that.
    fn move_to_scope(&mut self, scope: Option<Scope>) -> &mut Self;
}

impl SaveEntityCommandsExt for EntityCommands<'_> {
    fn destroy(&mut self) {
        let entity = self.id();
        self.commands().queue(move |world: &mut World| -> Result {
            // Two systems may well pick up the same coin in one frame.
            if !Bevy::contains(world, entity) {
                return Ok(());
            }
            let done = world.try_resource_scope(|world, mut saves: Mut<Saves>| {
                world.get_resource_or_init::<Traffic>().destroying = true;
                let result = saves.destroy(world, entity);
                world.get_resource_or_init::<Traffic>().destroying = false;
                result
            });
            match done {
                Some(result) => result?,
                // A load is at work, and what its observers despawn is seen by the next tick.
                None => Bevy::despawn(world, entity),
            }
            Ok(())
        });
    }

    fn move_to_scope(&mut self, scope: Option<Scope>) -> &mut Self {
        self.queue(move |mut entity: EntityWorldMut| -> Result {
            let moved = entity.modify_component(|it: &mut Saveable| it.0.move_to_scope(scope));
            Ok(moved.ok_or("cannot move an entity to another scope: it has no `Saveable`")??)
        })
    }
}
