//! The village in a Bevy world.

mod floor;
mod game;
mod pulse;

use bevy_camera::visibility::Visibility;
use bevy_ecs::prelude::*;
use bevy_math::Quat;
use bevy_reflect::Reflect;
use bevy_transform::components::Transform;
use pulse_bevy::prelude::{Bevy, Saveable, Saves};
use pulse_core::{SaveData, Slots};
use serde::{Deserialize, Serialize};

pub(crate) use game::BevyGame;

use crate::Result;
use crate::contestant::{Engine, Spawning};
use crate::floor::{Rows, View};
use crate::village::{Id, Kind, Mark, Object, Parts, Person, Stance, Village};

#[derive(Clone, Default, Component, Reflect)]
#[reflect(Component)]
pub(crate) struct Merchant {
    person: Person,
    #[entities]
    friend: Option<Entity>,
}

#[derive(Clone, Default, Serialize, Deserialize, SaveData, Component, Reflect)]
#[save(class = "village.bevy.Friend")]
#[reflect(Component)]
pub(crate) struct Friend(#[entities] Option<Entity>);

type Everything<'a> =
    (&'a Transform, &'a Visibility, Option<&'a Merchant>, Option<(Parts<'a>, &'a Friend)>);

#[inline]
fn stance(transform: &Transform, visibility: &Visibility) -> Stance {
    Stance {
        translation: transform.translation.into(),
        rotation: transform.rotation.into(),
        scale: transform.scale.into(),
        hidden: u32::from(*visibility == Visibility::Hidden),
    }
}

#[inline]
fn components(Stance { translation, rotation, scale, hidden }: Stance) -> (Transform, Visibility) {
    let translation = translation.into();
    let scale = scale.into();
    let visibility = if hidden == 0 { Visibility::Inherited } else { Visibility::Hidden };
    (Transform { translation, rotation: Quat::from_array(rotation), scale }, visibility)
}

/// Spawns the village, with an `M` on every object.
pub(crate) fn build<M: Mark + Component>(village: &Village, mut world: World) -> World {
    populate(&mut world, village, |object| M::new(object.id, object.kind));
    world
}

/// Spawns the village with a `mark` on every object, and gives the entities in its order.
fn populate<M: Component>(
    world: &mut World,
    village: &Village,
    mark: impl Fn(&Object) -> M,
) -> Vec<Entity> {
    let entities = Vec::from_iter(village.objects().iter().map(|object| {
        let body = (mark(object), components(object.stance));
        match (object.kind, object.person.clone()) {
            (Kind::Merchant, Some(person)) => {
                world.spawn((body, Merchant { person, friend: None }))
            }
            (_, Some(Person { name, health, activity, inventory })) => {
                world.spawn((body, name, health, activity, inventory, Friend(None)))
            }
            (_, None) => world.spawn(body),
        }
        .id()
    }));
    for (at, friend) in village.friendships() {
        let mut entity = world.entity_mut(entities[at]);
        let link = Some(entities[friend]);
        entity.modify_component(|merchant: &mut Merchant| merchant.friend = link);
        entity.modify_component(|friend: &mut Friend| friend.0 = link);
    }
    entities
}

pub(crate) fn objects<M: Mark + Component>(world: &mut World) -> Vec<Object> {
    let mut all = world.query::<(&M, Everything)>();
    let objects = all.iter(world).map(|(mark, (transform, visibility, merchant, villager))| {
        let (kind, person, friend) = match (merchant, villager) {
            (Some(it), _) => (Kind::Merchant, Some(it.person.clone()), it.friend),
            (_, Some((parts, friend))) => (Kind::Villager, Some(Person::of(parts)), friend.0),
            _ => (Kind::Prop, None, None),
        };
        let friend = friend.map(|it| world.get::<M>(it).map_or(0, M::id));
        Object { id: mark.id(), kind, stance: stance(transform, visibility), person, friend }
    });
    objects.collect()
}

pub(crate) enum OnBevy {}

impl Engine for OnBevy {
    type Host = Bevy;
    type Manager = Saves;

    fn floor_world(village: &Village) -> World {
        build::<Id>(village, World::new())
    }

    fn floor_objects(world: &mut World) -> Vec<Object> {
        objects::<Id>(world)
    }

    fn gather(world: &mut World) -> View<'_> {
        floor::gather(world)
    }

    fn scatter(rows: Rows, world: &mut World) -> Result {
        floor::scatter(rows, world);
        Ok(())
    }

    fn pulse_world(village: &Village) -> Result<World> {
        Ok(build::<Saveable>(village, pulse::start(Slots::in_memory(), Spawning::InBatches)?.0))
    }

    fn pulse_objects(world: &mut World) -> Vec<Object> {
        objects::<Saveable>(world)
    }

    fn start(slots: Slots, spawning: Spawning) -> Result<(World, Saves)> {
        pulse::start(slots, spawning)
    }
}
