//! The village in a hecs world.

mod floor;
mod game;
mod pulse;

use hecs::{Component, Entity, EntityBuilder, World};
use pulse_core::{SaveData, SaveManager, Saveable, Slots};
use pulse_hecs::Hecs;
use pulse_hecs::scene::{Pose, Visibility};
use serde::{Deserialize, Serialize};

pub(crate) use game::{HecsWithJournal, PlainHecs};
pub(crate) use pulse::Migrating;

use crate::Result;
use crate::contestant::{Engine, Spawning};
use crate::floor::{Rows, View};
use crate::village::{Id, Kind, Mark, Object, Parts, Person, Stance, Village};

#[derive(Default)]
struct Merchant {
    person: Person,
    friend: Option<Entity>,
}

#[derive(Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "village.hecs.Friend")]
struct Friend(Option<Entity>);

type Everything<'a> =
    (&'a Pose, &'a Visibility, Option<&'a Merchant>, Option<(Parts<'a>, &'a Friend)>);

#[inline]
fn stance(pose: &Pose, visibility: &Visibility) -> Stance {
    let Pose { translation, rotation, scale } = *pose;
    Stance { translation, rotation, scale, hidden: u32::from(*visibility == Visibility::Hidden) }
}

#[inline]
fn components(Stance { translation, rotation, scale, hidden }: Stance) -> (Pose, Visibility) {
    let visibility = if hidden == 0 { Visibility::Visible } else { Visibility::Hidden };
    (Pose { translation, rotation, scale }, visibility)
}

/// A world that holds the village, with an `M` on every object.
fn build<M: Mark>(village: &Village) -> World {
    let mut world = World::new();
    populate(&mut world, village, |object| M::new(object.id, object.kind));
    world
}

/// Spawns the village with a `mark` on every object, and gives the entities in its order.
fn populate<M: Component>(
    world: &mut World,
    village: &Village,
    mark: impl Fn(&Object) -> M,
) -> Vec<Entity> {
    let mut entity = EntityBuilder::new();
    let entities = Vec::from_iter(village.objects().iter().map(|object| {
        entity.add(mark(object)).add_bundle(components(object.stance));
        match (object.kind, object.person.clone()) {
            (Kind::Merchant, Some(person)) => _ = entity.add(Merchant { person, friend: None }),
            (_, Some(Person { name, health, activity, inventory })) => {
                entity.add_bundle((name, health, activity, inventory, Friend(None)));
            }
            (_, None) => {}
        }
        world.spawn(entity.build())
    }));
    for (at, friend) in village.friendships() {
        match world.query_one_mut::<(Option<&mut Merchant>, Option<&mut Friend>)>(entities[at]) {
            Ok((Some(Merchant { friend: link, .. }), _) | (_, Some(Friend(link)))) => {
                *link = Some(entities[friend]);
            }
            _ => unreachable!("only merchants and villagers have friends"),
        }
    }
    entities
}

fn objects<M: Mark>(world: &World) -> Vec<Object> {
    let mut all = world.query::<(&M, Everything)>();
    let objects = all.iter().map(|(mark, (pose, visibility, merchant, villager))| {
        let (kind, person, friend) = match (merchant, villager) {
            (Some(it), _) => (Kind::Merchant, Some(it.person.clone()), it.friend),
            (_, Some((parts, friend))) => (Kind::Villager, Some(Person::of(parts)), friend.0),
            _ => (Kind::Prop, None, None),
        };
        let friend = friend.map(|it| world.get::<&M>(it).map_or(0, |mark| mark.id()));
        Object { id: mark.id(), kind, stance: stance(pose, visibility), person, friend }
    });
    objects.collect()
}

pub(crate) enum OnHecs {}

impl Engine for OnHecs {
    type Host = Hecs;
    type Manager = Box<SaveManager<Hecs>>;

    fn floor_world(village: &Village) -> World {
        build::<Id>(village)
    }

    fn floor_objects(world: &mut World) -> Vec<Object> {
        objects::<Id>(world)
    }

    fn gather(world: &mut World) -> View<'_> {
        floor::gather(world)
    }

    fn scatter(rows: Rows, world: &mut World) -> Result {
        floor::scatter(rows, world)
    }

    fn pulse_world(village: &Village) -> Result<World> {
        Ok(build::<Saveable>(village))
    }

    fn pulse_objects(world: &mut World) -> Vec<Object> {
        objects::<Saveable>(world)
    }

    fn start(slots: Slots, spawning: Spawning) -> Result<(World, Self::Manager)> {
        Ok((World::new(), pulse::builder(spawning).slots(slots).build()?.into()))
    }
}
