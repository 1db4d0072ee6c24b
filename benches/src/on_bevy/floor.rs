//! The floor's way into and out of a Bevy world.

use bevy_ecs::prelude::*;

use super::{Everything, Friend, Merchant, components, stance};
use crate::floor::{Body, Gatherer, Rows, View};
use crate::village::{Id, Mark, Person};

pub(super) fn gather(world: &mut World) -> View<'_> {
    fn count<T: Component>(world: &mut World) -> usize {
        world.query::<&T>().iter(world).len()
    }
    let merchants = count::<Merchant>(world);
    let villagers = count::<Friend>(world);
    let props = count::<Id>(world) - merchants - villagers;
    let mut rows = Gatherer::new(world.entities().len() as usize, [props, merchants, villagers]);
    let index = |friend: Option<Entity>| friend.map(Entity::index_u32);
    let mut query = world.query::<(Entity, &Id, Everything)>();
    query.iter(world).for_each(|(entity, id, (transform, visibility, merchant, villager))| {
        rows.add(
            (entity.index_u32(), id.id(), stance(transform, visibility)),
            merchant.map(|it| (it.person.parts(), index(it.friend))),
            villager.map(|(parts, friend)| (parts, index(friend.0))),
        );
    });
    rows.finish()
}

pub(super) fn scatter(rows: Rows, world: &mut World) {
    let [of_merchants, of_villagers] = rows.friends();
    let body = |body: Body| (Id::from(u128::from_le_bytes(body.id)), components(body.stance));
    let mut entities = Vec::from_iter(world.spawn_batch(rows.props.into_iter().map(body)));
    let merchants = rows.merchants.into_iter().map(|it| it.split());
    let merchants = merchants.map(|(it, person)| (body(it), Merchant { person, friend: None }));
    entities.extend(world.spawn_batch(merchants));
    entities.extend(world.spawn_batch(rows.villagers.into_iter().map(|villager| {
        let (it, Person { name, health, activity, inventory }) = villager.split();
        (body(it), name, health, activity, inventory, Friend(None))
    })));

    // A table keeps the order in which it was filled.
    let link = |row: Option<u32>| entities.get(row? as usize).copied();
    let mut merchants = world.query::<&mut Merchant>();
    merchants.iter_mut(world).zip(of_merchants).for_each(|(mut it, row)| it.friend = link(row));
    let mut villagers = world.query::<&mut Friend>();
    villagers.iter_mut(world).zip(of_villagers).for_each(|(mut it, row)| it.0 = link(row));
}
