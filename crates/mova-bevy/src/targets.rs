//! Finding an interactive's targets again after they were despawned, as by a scene that reloads.

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};

use crate::{AwaitingPlay, Interactive, Interactives, interactive::begin};

/// Is on a target, and lists the interactives that have taken it for one.
#[derive(Component, Default)]
#[component(storage = "SparseSet", clone_behavior = Ignore, on_despawn = note_loss)]
struct TargetOf(Vec<Entity>);

/// Is on an interactive that has lost a target. It plays on with the others, since the game may have
/// removed that one for good.
#[derive(Component)]
#[component(storage = "SparseSet", clone_behavior = Ignore)]
pub(crate) struct LacksTarget;

/// Marks the targets of an interactive that has just begun play.
pub(crate) fn watch(world: &mut World, actor: Entity) {
    for target in Vec::from_iter(world.resource::<Interactives>().targets(actor)) {
        let Ok(mut target) = world.get_entity_mut(target) else { continue };
        let mut actors = target.entry::<TargetOf>().or_default().into_mut();
        if !actors.0.contains(&actor) {
            actors.0.push(actor);
        }
    }
}

fn note_loss(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let actors = world.get::<TargetOf>(entity).map(|actors| actors.0.clone());
    for actor in actors.unwrap_or_default() {
        world.commands().entity(actor).try_insert(LacksTarget);
    }
}

pub(crate) fn find_again(
    mut commands: Commands,
    lacking: Query<(Entity, &Interactive, Has<AwaitingPlay>), With<LacksTarget>>,
) {
    let lacking = lacking.iter().filter(|(.., is_awaiting)| !is_awaiting);
    let mut lacking = Vec::from_iter(lacking.map(|(entity, own, _)| (own.id(), entity)));
    lacking.sort_unstable();
    for (_, entity) in lacking {
        // A failure only says that the target is still missing.
        commands.queue(move |world: &mut World| _ = begin(world, entity));
    }
}
