//! Telling the manager about entities that come and go, while there is still time.

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use pulse_core::{Host, SaveId, SaveManager, Scope};

use crate::{Bevy, SavePool, Saveable, Saves, sealed::Sealed};

/// What the hooks of [`Saveable`] keep track of.
#[derive(Resource)]
pub(crate) struct Traffic {
    census: u64,
    /// During a change of state, the scopes that were captured in it.
    transition: Option<Vec<Scope>>,
    /// Whether the manager is out of the world for the `destroy` command.
    destroying: bool,
    /// Whether a load has asked for the next change of state.
    pub(crate) load_changes_state: bool,
}

impl Default for Traffic {
    fn default() -> Self {
        // A random start keeps two worlds from having the same count.
        Self {
            census: SaveId::random().as_u128() as u64,
            transition: None,
            destroying: false,
            load_changes_state: false,
        }
    }
}

impl Traffic {
    pub(crate) fn census(&self) -> u64 {
        self.census
    }
}

/// Whether a despawn is the manager's way to unload something, and not an event of the game.
pub(crate) fn is_unloading(world: &World) -> bool {
    !world.contains_resource::<Saves>()
        && world.get_resource::<Traffic>().is_some_and(|traffic| !traffic.destroying)
}

pub(crate) fn count(mut world: DeferredWorld, _: HookContext) {
    if let Some(mut traffic) = world.get_resource_mut::<Traffic>() {
        traffic.census = traffic.census.wrapping_add(1);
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
    // While the manager is at work it is out of the world, and the despawn is its own doing.
    let saveable = world.get::<Saveable>(entity).filter(|_| world.contains_resource::<Saves>());
    let Some(saveable) = saveable else { return };
    let (is_root, is_placed) = (saveable.is_scope_root(), !saveable.is_spawned());
    let scope = saveable.scope().cloned();

    if let Some(scope) = scope.as_ref().filter(|it| is_last_chance(&mut world, it, is_root)) {
        each_manager(&mut world, |manager, world| {
            manager.capture_vanishing_scope(world, scope.clone());
        });
    } else if is_placed {
        each_manager(&mut world, |manager, world| manager.notice(world, entity));
    }

    if let Some(scope) = scope.filter(|_| is_root) {
        let mut inside = Vec::new();
        Bevy::each_saveable(&world, |it, saveable| {
            inside.extend((saveable.scope() == Some(&scope)).then_some(it));
        });
        world.commands().queue(move |world: &mut World| {
            inside.into_iter().for_each(|it| Bevy::despawn(world, it));
        });
    }
}

/// Whether a scope must be captured now that one of its entities goes. `DespawnOnExit` and
/// `OnExit` systems take a level apart in any order, so there the first to go may be any of them.
fn is_last_chance(world: &mut DeferredWorld, scope: &Scope, is_root: bool) -> bool {
    let traffic = world.get_resource_mut::<Traffic>().map(Mut::into_inner);
    let Some(captured) = traffic.and_then(|it| it.transition.as_mut()) else { return is_root };
    let is_first = !captured.contains(scope);
    captured.extend(is_first.then(|| scope.clone()));
    is_first
}

/// A hook cannot take a resource out of the world, so it borrows what is inside.
fn each_manager(world: &mut DeferredWorld, mut call: impl FnMut(&mut SaveManager<Bevy>, &World)) {
    if let Some(mut manager) = world.get_resource_mut::<Saves>().and_then(|mut it| it.0.take()) {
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
    /// merely despawned counts as away.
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
