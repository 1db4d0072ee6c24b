//! A Bevy world as Mova sees it.

use std::{any::Any, collections::BTreeSet, fmt, mem, ops::Deref, thread};

use bevy_camera::visibility::Visibility;
use bevy_ecs::{
    change_detection::Tick, component::Mutable, entity::EntityHashMap, prelude::*,
    world::CommandQueue,
};
use bevy_math::Quat;
use bevy_transform::components::Transform;
use mova_interact::{Contact, Contacts, Pose, Runtime, SaveId, Stage, SubsystemUse};

use crate::{Carriable, CarriedBy, Obstacle, Rider, carry, nearby::Nearby, shape::Sensors};

/// Shapes this close, in metres, count as touching, so a crate that rests on a platform is on it.
const TOUCHING: f32 = 0.01;

/// What every interactive is doing, for systems to read.
///
/// ```
/// # use {bevy_ecs::prelude::*, mova_bevy::prelude::*};
/// fn prompt(interactives: Res<Interactives>, door: Single<Entity, With<Interactive>>) {
///     if let Some(group) = interactives.next_group(*door, "Use") {
///         println!("Press E to {group}");
///     }
/// }
/// # bevy_ecs::system::assert_is_system(prompt);
/// ```
#[derive(Resource, Debug, Default)]
pub struct Interactives(Runtime<Entity>);

impl Deref for Interactives {
    type Target = Runtime<Entity>;

    fn deref(&self) -> &Runtime<Entity> {
        &self.0
    }
}

fn usage(world: &dyn Any) -> SubsystemUse {
    let interactives = world.downcast_ref::<World>().and_then(World::get_resource::<Interactives>);
    interactives.map_or(SubsystemUse::Unused, |interactives| interactives.usage())
}

mova_interact::subsystem!(mova_interact::as_subsystem(usage));

/// Gives a `World` its [`BevyStage`].
pub trait MovaWorldExt: crate::sealed::Sealed {
    /// The world as a stage, for the save calls and the methods of [`Mova`](mova_interact::Mova).
    fn mova(&mut self) -> BevyStage<'_>;
}

impl MovaWorldExt for World {
    fn mova(&mut self) -> BevyStage<'_> {
        BevyStage {
            world: self,
            put_off: CommandQueue::default(),
            simulating: EntityHashMap::default(),
            cargo: Nearby::new(Sensors::Count),
            obstacles: Nearby::new(Sensors::AreLeftOut),
        }
    }
}

/// The index of cargo that one of Mova's commands leaves for the next.
#[derive(Resource)]
struct SharedIndex {
    /// It is taken out while a command runs.
    cargo: Option<Nearby<Carriable>>,
    /// The index knows of no change after this tick.
    current_at: Tick,
    /// The world's tick at the end of that command. It stays the same until a system runs.
    left_at: Tick,
}

/// Runs one of Mova's commands. Those that follow each other share an index, so that a system can start a
/// thousand lifts for the price of one search of the world.
pub(crate) fn run_command<T>(
    world: &mut World,
    command: impl FnOnce(&mut BevyStage<'_>) -> T,
) -> T {
    let now = world.change_tick();
    let shared = world.get_resource_mut::<SharedIndex>().and_then(|mut shared| {
        let cargo = shared.cargo.take().filter(|_| shared.left_at == now)?;
        Some((cargo, shared.current_at))
    });
    let mut stage = world.mova();
    if let Some((mut cargo, current_at)) = shared {
        cargo.note_changes(stage.world, current_at);
        stage.cargo = cargo;
    }
    let result = command(&mut stage);
    if stage.cargo.has_index() {
        let cargo = Some(mem::replace(&mut stage.cargo, Nearby::new(Sensors::Count)));
        // What is changed from here on gets a later tick, by which the next command tells it apart.
        let current_at = stage.world.increment_change_tick();
        drop(stage);
        let left_at = world.change_tick();
        world.insert_resource(SharedIndex { cargo, current_at, left_at });
    }
    result
}

/// A Bevy world as a [`Stage`], from [`MovaWorldExt::mova`].
///
/// Picking an object up and letting it go add and remove components. That is put off until the
/// stage is dropped, so that observers never run in the middle of one of Mova's calls.
///
/// ```
/// # use {bevy_ecs::prelude::*, mova_bevy::prelude::*};
/// fn new_game(world: &mut World) {
///     world.mova().restore(Snapshot::default());
/// }
/// # new_game(&mut World::new());
/// ```
pub struct BevyStage<'w> {
    world: &'w mut World,
    /// Apart from the world's own queue, which any insert flushes.
    put_off: CommandQueue,
    /// What the commands that are put off will make of each object's physics.
    simulating: EntityHashMap<bool>,
    cargo: Nearby<Carriable>,
    obstacles: Nearby<Obstacle>,
}

impl BevyStage<'_> {
    fn named_children(&self, parent: Entity) -> impl Iterator<Item = (Entity, &str)> {
        let children = self.world.get::<Children>(parent).into_iter().flatten();
        children.filter_map(|&child| Some((child, self.world.get::<Name>(child)?.as_str())))
    }

    fn write<T: Component<Mutability = Mutable>>(&mut self, entity: Entity, value: T) {
        if let Some(mut present) = self.world.get_mut(entity) {
            *present = value;
        } else if let Ok(mut entity) = self.world.get_entity_mut(entity) {
            entity.insert(value);
        }
    }

    fn note_move(&mut self, entity: Entity) {
        self.cargo.note_move(entity);
        self.obstacles.note_move(entity);
    }

    fn later(&mut self, entity: Entity, change: impl FnOnce(EntityWorldMut<'_>) + Send + 'static) {
        Commands::new(&mut self.put_off, self.world).entity(entity).queue_silenced(change);
    }
}

impl Drop for BevyStage<'_> {
    fn drop(&mut self) {
        if !thread::panicking() {
            self.put_off.apply(self.world);
        }
    }
}

impl fmt::Debug for BevyStage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BevyStage").finish_non_exhaustive()
    }
}

impl Stage for BevyStage<'_> {
    type Node = Entity;

    fn runtime_mut(&mut self) -> &mut Runtime<Entity> {
        &mut self.world.get_resource_or_init::<Interactives>().into_inner().0
    }

    fn find_child(&self, parent: Entity, name: &str) -> Option<Entity> {
        self.named_children(parent).find_map(|(child, own)| (own == name).then_some(child))
    }

    fn child_names(&self, parent: Entity) -> Vec<String> {
        self.named_children(parent).map(|(_, name)| name.to_owned()).collect()
    }

    fn parent(&self, node: Entity) -> Option<Entity> {
        self.world.get::<ChildOf>(node).map(ChildOf::parent)
    }

    fn pose(&self, node: Entity) -> Option<Pose> {
        pose(self.world, node)
    }

    fn set_pose(&mut self, node: Entity, pose: Pose) {
        self.write(node, transform(pose));
        self.note_move(node);
    }

    fn visible(&self, node: Entity) -> Option<bool> {
        visible(self.world, node)
    }

    fn set_visible(&mut self, node: Entity, visible: bool) {
        // `Visible` would show the target even when its level is hidden.
        self.write(node, if visible { Visibility::Inherited } else { Visibility::Hidden });
    }

    fn overlaps(&mut self, target: Entity) -> Vec<(SaveId, Entity)> {
        let touching = TOUCHING * metre(self.world);
        let mut near = self.cargo.around(self.world, target, touching);
        near.retain(|contact| contact.gap <= touching);
        near.dedup_by_key(|contact| contact.object);
        let objects = near.into_iter().map(|contact| contact.object);
        objects.filter_map(|it| Some((self.world.get::<Carriable>(it)?.id(), it))).collect()
    }

    fn find_carriable(&mut self, id: SaveId) -> Option<Entity> {
        let mut all = self.world.query::<(Entity, &Carriable)>();
        all.iter(self.world).find_map(|(entity, own)| (own.id() == id).then_some(entity))
    }

    fn find_carriables(&mut self, ids: &BTreeSet<SaveId>) -> Vec<(SaveId, Entity)> {
        let mut all = self.world.query::<(Entity, &Carriable)>();
        let all = all.iter(self.world).map(|(entity, own)| (own.id(), entity));
        all.filter(|(id, _)| ids.contains(id)).collect()
    }

    fn attach(&mut self, object: Entity, target: Entity) {
        self.later(object, move |mut object| {
            object.insert(CarriedBy(target));
        });
    }

    fn detach(&mut self, object: Entity) {
        self.later(object, |mut object| {
            object.remove::<CarriedBy>();
        });
    }

    fn park_physics(&mut self, object: Entity) -> bool {
        let Ok(now) = self.world.get_entity(object).map(carry::is_simulating) else { return false };
        self.later(object, carry::park);
        self.simulating.insert(object, false).unwrap_or(now)
    }

    fn resume_physics(&mut self, object: Entity, simulating: bool) {
        self.later(object, move |object| carry::resume(object, simulating));
        self.simulating.insert(object, simulating);
    }

    fn contacts(&mut self) -> Option<&mut dyn Contacts<Entity>> {
        Some(self)
    }

    #[cfg(feature = "pulse")]
    fn record_id(&self, node: Entity) -> Option<SaveId> {
        Some(self.world.get::<pulse_bevy::Saveable>(node)?.id())
    }
}

impl Contacts<Entity> for BevyStage<'_> {
    fn has_riders_or_obstacles(&mut self) -> bool {
        self.world.query::<&Obstacle>().iter(self.world).next().is_some()
    }

    fn near(&mut self, target: Entity) -> Vec<Contact<Entity>> {
        self.obstacles.around(self.world, target, Contact::<Entity>::RANGE)
    }

    fn find_riders(&mut self, ids: &BTreeSet<SaveId>) -> Vec<(SaveId, Entity)> {
        let mut all = self.world.query::<(Entity, &Rider)>();
        let all = all.iter(self.world).map(|(entity, own)| (own.id(), entity));
        all.filter(|(id, _)| ids.contains(id)).collect()
    }

    fn move_rider(&mut self, rider: Entity, pose: Pose) {
        #[cfg(feature = "avian")]
        if let Ok(body) = self.world.get_entity_mut(rider)
            && crate::avian::shift_eased(body, transform(pose))
        {
            return self.note_move(rider);
        }
        self.set_pose(rider, pose);
    }
}

#[cfg(feature = "avian")]
use crate::avian::metre;

#[cfg(not(feature = "avian"))]
fn metre(_: &World) -> f32 {
    1.0
}

fn transform(pose: Pose) -> Transform {
    Transform {
        translation: pose.translation.into(),
        rotation: Quat::from_array(pose.rotation),
        scale: pose.scale.into(),
    }
}

/// What saving reads of a node, from a world that it may not change.
#[cfg(feature = "pulse")]
pub(crate) fn look(world: &World, node: Entity) -> Option<(Pose, bool)> {
    pose(world, node).zip(visible(world, node))
}

fn pose(world: &World, node: Entity) -> Option<Pose> {
    read(world, node).map(|Transform { translation, rotation, scale }| Pose {
        translation: translation.into(),
        rotation: rotation.into(),
        scale: scale.into(),
    })
}

fn visible(world: &World, node: Entity) -> Option<bool> {
    read::<Visibility>(world, node).map(|visibility| visibility != Visibility::Hidden)
}

/// An entity without the component has its default.
fn read<T: Component + Copy + Default>(world: &World, entity: Entity) -> Option<T> {
    Some(world.get_entity(entity).ok()?.get().copied().unwrap_or_default())
}
