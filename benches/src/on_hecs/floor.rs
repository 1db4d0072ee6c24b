//! The floor's way into and out of a hecs world: whole columns at a time.

use hecs::{Archetype, BatchWriter, Bundle, ColumnBatchBuilder, ColumnBatchType, Entity, World};
use pulse_hecs::scene::{Pose, Visibility};

use super::{Everything, Friend, Merchant, components, stance};
use crate::Result;
use crate::floor::{Body, Gatherer, Rows, View};
use crate::village::{Activity, Called, Health, Id, Inventory, Mark};

/// The rows of a world that was built with [`Id`].
pub(super) fn gather(world: &mut World) -> View<'_> {
    let count = |has: fn(&Archetype) -> bool| -> usize {
        world.archetypes().filter(|it| has(it)).map(|it| it.len() as usize).sum()
    };
    let (merchants, villagers) = (count(|it| it.has::<Merchant>()), count(|it| it.has::<Friend>()));
    let all = world.len() as usize;
    let mut rows = Gatherer::new(all, [all - merchants - villagers, merchants, villagers]);
    let index = |friend: Option<Entity>| friend.map(|it| it.id());
    let query = world.query_mut::<(Entity, &Id, Everything)>().into_iter();
    query.for_each(|(entity, id, (pose, visibility, merchant, villager))| {
        rows.add(
            (entity.id(), id.id(), stance(pose, visibility)),
            merchant.map(|it| (it.person.parts(), index(it.friend))),
            villager.map(|(parts, friend)| (parts, index(friend.0))),
        );
    });
    rows.finish()
}

pub(super) fn scatter(rows: Rows, world: &mut World) -> Result {
    let [of_merchants, of_villagers] = rows.friends();
    let mut entities = Vec::new();

    let batch = new_batch::<()>(rows.props.len());
    rows.props.into_iter().for_each(bodies(&batch)?);
    entities.extend(world.spawn_column_batch(batch.build()?));

    let batch = new_batch::<(Merchant,)>(rows.merchants.len());
    let mut push_body = bodies(&batch)?;
    let mut merchants = column(&batch)?;
    for (body, person) in rows.merchants.into_iter().map(|it| it.split()) {
        push_body(body);
        _ = merchants.push(Merchant { person, friend: None });
    }
    drop((push_body, merchants));
    entities.extend(world.spawn_column_batch(batch.build()?));

    let batch = new_batch::<(Called, Health, Activity, Inventory, Friend)>(rows.villagers.len());
    let (mut push_body, mut names, mut healths) =
        (bodies(&batch)?, column(&batch)?, column(&batch)?);
    let (mut activities, mut items, mut friends) =
        (column(&batch)?, column(&batch)?, column(&batch)?);
    for (body, person) in rows.villagers.into_iter().map(|it| it.split()) {
        push_body(body);
        _ = (names.push(person.name), healths.push(person.health), friends.push(Friend(None)));
        _ = (activities.push(person.activity), items.push(person.inventory));
    }
    drop((push_body, names, healths, activities, items, friends));
    entities.extend(world.spawn_column_batch(batch.build()?));

    // An archetype keeps the order in which it was filled.
    let link = |row: Option<u32>| entities.get(row? as usize).copied();
    let merchants = world.query_mut::<&mut Merchant>().into_iter();
    merchants.zip(of_merchants).for_each(|(merchant, row)| merchant.friend = link(row));
    let villagers = world.query_mut::<&mut Friend>().into_iter();
    villagers.zip(of_villagers).for_each(|(friend, row)| friend.0 = link(row));
    Ok(())
}

fn new_batch<B: Bundle>(len: usize) -> ColumnBatchBuilder {
    let mut columns = ColumnBatchType::new();
    columns.add_bundle::<(Id, Pose, Visibility)>().add_bundle::<B>();
    columns.into_batch(len as u32)
}

fn column<T: hecs::Component>(batch: &ColumnBatchBuilder) -> Result<BatchWriter<'_, T>> {
    Ok(batch.writer().ok_or("the batch lacks a column")?)
}

/// Fills the columns that every object has. A batch that is not exactly full fails to build.
fn bodies(batch: &ColumnBatchBuilder) -> Result<impl FnMut(Body)> {
    let mut ids = column(batch)?;
    let mut poses = column(batch)?;
    let mut visibilities = column(batch)?;
    Ok(move |body: Body| {
        let (id, (pose, visibility)) =
            (Id::from(u128::from_le_bytes(body.id)), components(body.stance));
        _ = (ids.push(id), poses.push(pose), visibilities.push(visibility));
    })
}
