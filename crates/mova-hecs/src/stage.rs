use std::{any::Any, collections::BTreeSet, fmt, ops::Deref};

use hecs::{Component, Entity, Or, Without, World};
use mova_interact::{Contact, Contacts, Rider, Runtime, SaveId, Stage, SubsystemUse};
use pulse_scene::{Children, Parent, Pose, Visibility};

use crate::{Body, Carriable, CarriedBy, Name, Obstacle, nearby};

/// Boxes this close count as touching, so a crate that rests on a platform is on it.
const TOUCHING: f32 = 1e-3;

/// A hecs world as a [`Stage`]. Make one wherever it is needed, and call the methods of
/// [`Mova`](mova_interact::Mova) on it. To start many lifts at once use one stage for all, since it
/// indexes what they can carry.
///
/// The [`Runtime`] lives in the world, on an entity of its own that is spawned on first use.
/// Clearing the world drops it, but does not start a new game: saves keep the actors that it knew.
pub struct HecsStage<'w> {
    world: &'w mut World,
    cargo: nearby::Cargo,
    riders_and_obstacles: nearby::RidersAndObstacles,
}

impl<'w> HecsStage<'w> {
    /// Wraps `world`, at no cost.
    pub fn new(world: &'w mut World) -> Self {
        Self {
            world,
            cargo: nearby::Cargo::new(),
            riders_and_obstacles: nearby::RidersAndObstacles::new(),
        }
    }

    fn named_children(
        &self,
        parent: Entity,
    ) -> impl Iterator<Item = (Entity, hecs::Ref<'_, Name>)> {
        let children = self.world.get::<&Children>(parent).ok();
        (0..)
            .map_while(move |index| children.as_ref()?.get(index).copied())
            .filter_map(|child| Some((child, self.world.get::<&Name>(child).ok()?)))
    }

    fn write<T: Component>(&mut self, entity: Entity, value: T) {
        match self.world.query_one_mut::<&mut T>(entity) {
            Ok(slot) => *slot = value,
            // Inserting fails only if the entity is gone, and then there is nothing to do.
            Err(_) => drop(self.world.insert_one(entity, value)),
        }
        // The game does not know what Mova has moved, and so could not tell a world that tracks changes.
        #[cfg(feature = "pulse")]
        pulse_hecs::note(self.world, entity);
    }
}

impl fmt::Debug for HecsStage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HecsStage").finish_non_exhaustive()
    }
}

/// The state of the world's interactives, for code that may only read the world. `None` if Mova
/// has not been used on it.
pub fn runtime(world: &World) -> Option<impl Deref<Target = Runtime<Entity>>> {
    world.get::<&Runtime<Entity>>(runtime_entity(world)?).ok()
}

/// An entity without a [`Pose`] or a [`Visibility`] has the default one.
pub(crate) fn look(world: &World, entity: Entity) -> Option<(mova_interact::Pose, bool)> {
    let entity = world.entity(entity).ok()?;
    let Pose { translation, rotation, scale } =
        entity.get::<&Pose>().map_or(Pose::IDENTITY, |p| *p);
    let visible = entity.get::<&Visibility>().is_none_or(|own| *own == Visibility::Visible);
    Some((mova_interact::Pose { translation, rotation, scale }, visible))
}

fn runtime_entity(world: &World) -> Option<Entity> {
    world.query::<Entity>().with::<&Runtime<Entity>>().iter().next()
}

/// Marks the entity of a runtime that the game saves by itself.
struct SavesItself;

/// A world keeps its archetypes when it is cleared, so the mark outlasts the entity that had it.
fn has_saved_itself(world: &World) -> bool {
    world.archetypes().any(|archetype| archetype.has::<SavesItself>())
}

fn spawn_runtime(world: &mut World) -> Entity {
    let runtime = if has_saved_itself(world) {
        Runtime::<Entity>::after_clearing()
    } else {
        Runtime::default()
    };
    world.spawn((runtime,))
}

fn usage(world: &dyn Any) -> SubsystemUse {
    let Some(world) = world.downcast_ref::<World>() else { return SubsystemUse::Unused };
    match runtime(world) {
        Some(runtime) => runtime.usage(),
        None if has_saved_itself(world) => SubsystemUse::SavesItself,
        None => SubsystemUse::Unused,
    }
}

mova_interact::subsystem!(mova_interact::as_subsystem(usage));

impl Stage for HecsStage<'_> {
    type Node = Entity;

    fn runtime_mut(&mut self) -> &mut Runtime<Entity> {
        let entity = runtime_entity(self.world).unwrap_or_else(|| spawn_runtime(self.world));
        let unmarked = self.world.query_one_mut::<Without<&Runtime<Entity>, &SavesItself>>(entity);
        if unmarked.is_ok_and(|runtime| runtime.usage() == SubsystemUse::SavesItself) {
            self.write(entity, SavesItself);
        }
        let runtime = self.world.query_one_mut::<&mut Runtime<Entity>>(entity);
        runtime.expect("the entity was just found by this component, or spawned with it")
    }

    fn find_child(&self, parent: Entity, name: &str) -> Option<Entity> {
        self.named_children(parent).find(|(_, own)| own.as_str() == name).map(|(child, _)| child)
    }

    fn child_names(&self, parent: Entity) -> Vec<String> {
        self.named_children(parent).map(|(_, name)| name.as_str().to_owned()).collect()
    }

    fn parent(&self, node: Entity) -> Option<Entity> {
        let parent = self.world.get::<&Parent>(node).ok()?.entity();
        self.world.contains(parent).then_some(parent)
    }

    fn pose(&self, node: Entity) -> Option<mova_interact::Pose> {
        look(self.world, node).map(|(pose, _)| pose)
    }

    fn set_pose(&mut self, node: Entity, pose: mova_interact::Pose) {
        let mova_interact::Pose { translation, rotation, scale } = pose;
        self.write(node, Pose { translation, rotation, scale });
        self.cargo.note_move(node);
        self.riders_and_obstacles.note_move(node);
    }

    fn visible(&self, node: Entity) -> Option<bool> {
        look(self.world, node).map(|(_, visible)| visible)
    }

    fn set_visible(&mut self, node: Entity, visible: bool) {
        self.write(node, if visible { Visibility::Visible } else { Visibility::Hidden });
    }

    fn overlaps(&mut self, target: Entity) -> Vec<(SaveId, Entity)> {
        let near = self.cargo.around(self.world, target).into_iter();
        let touching = near.filter(|contact| contact.gap <= TOUCHING).map(|contact| contact.object);
        touching.filter_map(|it| Some((self.world.get::<&Carriable>(it).ok()?.id(), it))).collect()
    }

    fn find_carriable(&mut self, id: SaveId) -> Option<Entity> {
        let mut all = self.world.query_mut::<(Entity, &Carriable)>().into_iter();
        all.find(|(_, carriable)| carriable.id() == id).map(|(entity, _)| entity)
    }

    fn find_carriables(&mut self, ids: &BTreeSet<SaveId>) -> Vec<(SaveId, Entity)> {
        let all = self.world.query_mut::<(Entity, &Carriable)>().into_iter();
        all.map(|(entity, own)| (own.id(), entity)).filter(|(id, _)| ids.contains(id)).collect()
    }

    fn attach(&mut self, object: Entity, target: Entity) {
        self.write(object, CarriedBy(target));
    }

    fn detach(&mut self, object: Entity) {
        let _ = self.world.remove_one::<CarriedBy>(object);
    }

    fn park_physics(&mut self, object: Entity) -> bool {
        self.world.query_one_mut::<&mut Body>(object).is_ok_and(|body| {
            let was_simulating = body.is_simulating();
            body.parked = true;
            was_simulating
        })
    }

    fn resume_physics(&mut self, object: Entity, simulating: bool) {
        if let Ok(body) = self.world.query_one_mut::<&mut Body>(object) {
            *body = Body::new(simulating);
        }
    }

    fn contacts(&mut self) -> Option<&mut dyn Contacts<Entity>> {
        Some(self)
    }

    #[cfg(feature = "pulse")]
    fn record_id(&self, node: Entity) -> Option<SaveId> {
        Some(self.world.get::<&pulse_hecs::prelude::Saveable>(node).ok()?.id())
    }
}

impl Contacts<Entity> for HecsStage<'_> {
    fn has_riders_or_obstacles(&mut self) -> bool {
        self.world.query_mut::<Or<&Rider, &Obstacle>>().into_iter().next().is_some()
    }

    fn near(&mut self, target: Entity) -> Vec<Contact<Entity>> {
        self.riders_and_obstacles.around(self.world, target)
    }

    fn find_riders(&mut self, ids: &BTreeSet<SaveId>) -> Vec<(SaveId, Entity)> {
        let all = self.world.query_mut::<(Entity, &Rider)>().into_iter();
        all.map(|(entity, own)| (own.id(), entity)).filter(|(id, _)| ids.contains(id)).collect()
    }

    fn move_rider(&mut self, rider: Entity, pose: mova_interact::Pose) {
        self.set_pose(rider, pose);
    }
}
