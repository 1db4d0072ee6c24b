//! Telling the manager about entities that come and go, while there is still time.

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use pulse_core::{Host, Journal, SaveManager, Scope};

use crate::{Bevy, SavePool, Saveable, Saves, sealed::Sealed};

/// What the hooks of [`Saveable`] keep track of.
#[derive(Resource, Default)]
pub(crate) struct Traffic {
    journal: Journal<Entity>,
    /// During a change of state, the levels that were captured in it.
    transition: Option<Vec<Option<Scope>>>,
    /// Whether the manager is out of the world for the `destroy` command.
    destroying: bool,
    /// Whether a load has asked for the next change of state.
    pub(crate) load_changes_state: bool,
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

pub(crate) fn begin_transition(mut traffic: ResMut<Traffic>, saves: Option<ResMut<Saves>>) {
    if std::mem::take(&mut traffic.load_changes_state) {
        saves.into_iter().for_each(|mut saves| saves.expect_rebuild());
    }
    traffic.transition = Some(Vec::new());
}

pub(crate) fn end_transition(mut traffic: ResMut<Traffic>) {
    traffic.transition = None;
}

/// Runs while the entity and its children are still whole.
pub(crate) fn before_despawn(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(saveable) = world.get::<Saveable>(entity) else { return };
    if saveable.is_spawned() && saveable.scope().is_none() {
        return;
    }
    let is_root = saveable.is_scope_root();
    let scope = saveable.scope().cloned();
    let is_first = !saveable.is_inner() && is_first_in_transition(&mut world, &scope);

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

    if is_root && let Some(mut manager) = take_manager(&mut world) {
        let inside = manager.objects_in_scope(&world, scope.as_ref());
        world.resource_mut::<Saves>().0 = Some(manager);
        world.commands().queue(move |world: &mut World| {
            for entity in inside {
                Bevy::despawn(world, entity);
            }
        });
    }
}

/// Whether this is the first entity of its level to go in a change of state. `DespawnOnExit` and
/// `OnExit` systems take a level apart in any order, and its entities refer to each other, so all
/// of it is captured then.
fn is_first_in_transition(world: &mut DeferredWorld, level: &Option<Scope>) -> bool {
    let traffic = world.get_resource_mut::<Traffic>().map(Mut::into_inner);
    let Some(captured) = traffic.and_then(|it| it.transition.as_mut()) else { return false };
    let is_first = !captured.contains(level);
    if is_first {
        captured.push(level.clone());
    }
    is_first
}

fn take_manager(world: &mut DeferredWorld) -> Option<Box<SaveManager<Bevy>>> {
    world.get_resource_mut::<Saves>()?.0.take()
}

/// A hook cannot take a resource out of the world, so it borrows what is inside.
fn each_manager(world: &mut DeferredWorld, mut call: impl FnMut(&mut SaveManager<Bevy>, &World)) {
    if let Some(mut manager) = take_manager(world) {
        call(&mut manager, world);
        world.resource_mut::<Saves>().0 = Some(manager);
    }
    if let Some(mut pool) = world.get_resource_mut::<SavePool>().and_then(|mut it| it.0.take()) {
        pool.iter_mut().for_each(|(_, manager)| call(manager, world));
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
    /// Despawns it and its descendants for good: the level may place it again, but Pulse removes it.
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
