//! The component that makes an entity an interactive, and how it comes into play and leaves it.

use std::{collections::HashSet, time::Duration};

use bevy_asset::{AssetEvent, Assets, Handle};
use bevy_camera::visibility::Visibility;
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_time::{Real, Time};
use bevy_transform::components::Transform;
use mova_interact::{Definition, Mova, PlayError, SaveId};

use crate::{
    DefinitionAsset, MovaWorldExt, PlayBegan,
    stage::run_command,
    targets::{self, LacksTarget},
};

/// A target may be part of a scene that is still loading, so its absence is not logged at once.
const PATIENCE: Duration = Duration::from_secs(5);

/// Makes an entity a door, fan, lift or switch.
///
/// It begins play once its definition has loaded and every target has spawned, and has
/// [`AwaitingPlay`] until then. When it is removed or despawned, its state is kept: that goes into
/// every save, and comes back with the next interactive of the same id.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
#[component(immutable, on_insert = await_play, on_remove = end_play)]
#[require(Transform, Visibility)]
pub struct Interactive {
    id: SaveId,
    definition: Handle<DefinitionAsset>,
    links: Vec<(String, SaveId)>,
}

impl Interactive {
    /// `id` is how a save finds the entity again, so it must be unique and the same in every run.
    pub fn new(id: SaveId, definition: Handle<DefinitionAsset>) -> Self {
        Self { id, definition, links: Vec::new() }
    }

    /// Has the definition's links to the actor called `name` lead to `id`. So one file serves every
    /// lever in a level, each with its own door.
    #[must_use]
    pub fn linked_to(mut self, name: impl Into<String>, id: SaveId) -> Self {
        self.links.push((name.into(), id));
        self
    }

    /// The id.
    pub fn id(&self) -> SaveId {
        self.id
    }

    /// The definition.
    pub fn definition(&self) -> &Handle<DefinitionAsset> {
        &self.definition
    }
}

/// Is on an [`Interactive`] that has yet to begin play with its present definition. A loading
/// screen can wait until no entity has it.
#[derive(Component, Debug)]
#[component(storage = "SparseSet", clone_behavior = Ignore)]
pub struct AwaitingPlay {
    problem: Option<PlayError>,
    /// When, in real time, the problem is to be logged. `None` once it has been.
    log_at: Option<Duration>,
}

impl AwaitingPlay {
    const NEW: Self = Self { problem: None, log_at: None };

    /// What stood in the way at the last try. `None` while the definition is loading.
    pub fn problem(&self) -> Option<&PlayError> {
        self.problem.as_ref()
    }

    fn note(&mut self, problem: PlayError, now: Duration) {
        if self.problem.as_ref() != Some(&problem) {
            let may_pass = matches!(problem, PlayError::MissingTarget { .. });
            self.log_at = Some(if may_pass { now + PATIENCE } else { now });
        }
        if self.log_at.take_if(|at| *at <= now).is_some() {
            tracing::error!("{problem}");
        }
        self.problem = Some(problem);
    }
}

fn await_play(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(id) = world.get(entity).map(Interactive::id) else { return };
    let mut commands = world.commands();
    commands.entity(entity).try_insert(AwaitingPlay::NEW);
    commands.queue(move |world: &mut World| world.mova().expect_play(id));
}

fn end_play(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let mut commands = world.commands();
    commands.entity(entity).try_remove::<AwaitingPlay>();
    commands.queue(move |world: &mut World| {
        // Whether its load is being unloaded too shows only after the despawns that follow, so a
        // carrier is left for the next tick to find.
        let is_despawned = world.get_entity(entity).is_err();
        let mut stage = world.mova();
        if !is_despawned || stage.runtime().carried(entity).next().is_none() {
            stage.end_play(entity);
        }
    });
}

pub(crate) fn reload_changed(
    mut commands: Commands,
    mut changes: MessageReader<AssetEvent<DefinitionAsset>>,
    interactives: Query<(Entity, &Interactive)>,
) {
    let changed = changes.read().filter_map(|change| match change {
        AssetEvent::Modified { id } => Some(*id),
        _ => None,
    });
    let changed: HashSet<_> = changed.collect();
    if changed.is_empty() {
        return;
    }
    for (entity, interactive) in &interactives {
        if changed.contains(&interactive.definition.id()) {
            commands.entity(entity).try_insert(AwaitingPlay::NEW);
        }
    }
}

pub(crate) fn begin_awaiting(
    mut commands: Commands,
    awaiting: Query<(Entity, &Interactive), With<AwaitingPlay>>,
) {
    // Beginning can pick objects up, and who gets one must not depend on spawn order.
    let mut awaiting: Vec<_> = awaiting.iter().map(|(entity, own)| (own.id, entity)).collect();
    awaiting.sort_unstable();
    for (_, entity) in awaiting {
        commands.queue(move |world: &mut World| try_to_begin(world, entity));
    }
}

/// Begins play for `entity`, if it is waiting to and can.
pub(crate) fn try_to_begin(world: &mut World, entity: Entity) {
    if world.get::<AwaitingPlay>(entity).is_none() {
        return;
    }
    let Err(problem) = begin(world, entity) else { return };
    let now = world.get_resource::<Time<Real>>().map_or(Duration::ZERO, Time::elapsed);
    if let Some(mut awaiting) = world.get_mut::<AwaitingPlay>(entity) {
        awaiting.note(problem, now);
    }
}

/// Begins play for `entity`, anew if it is in play. Does nothing while its definition is loading.
pub(crate) fn begin(world: &mut World, entity: Entity) -> Result<(), PlayError> {
    let Some(Interactive { id, definition, links }) = world.get(entity) else { return Ok(()) };
    let assets = world.get_resource::<Assets<DefinitionAsset>>();
    let Some(asset) = assets.and_then(|assets| assets.get(definition)) else { return Ok(()) };
    let id = *id;
    let mut definition = Definition::clone(asset);
    for (name, receiver) in links {
        definition = definition.linked_to(name, *receiver)?;
    }

    let how = run_command(world, |stage| {
        if stage.runtime().id(entity).is_some_and(|before| before != id) {
            stage.end_play(entity);
        }
        stage.begin_play(entity, id, &definition)
    })?;
    targets::watch(world, entity);
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.remove::<(AwaitingPlay, LacksTarget)>();
        entity.trigger(|entity| PlayBegan::new(entity, how));
    }
    Ok(())
}
