//! A part that a subsystem keeps beside the entities.

use std::collections::BTreeMap;

use crate::game::*;

#[derive(Resource, Default)]
struct Poisoned(BTreeMap<Entity, u32>);

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "test.Dose")]
struct Dose(u32);

struct Doses;

impl PartAdapter for Doses {
    type Host = Bevy;
    type Data = Dose;

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        world.resource::<Poisoned>().0.keys().copied().for_each(visit);
    }

    fn save(&self, cx: &mut SaveContext<Bevy>) -> Result<Option<Dose>, ModelError> {
        Ok(cx.world().resource::<Poisoned>().0.get(&cx.object()).copied().map(Dose))
    }

    fn load(&self, data: Option<Dose>, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        let entity = cx.object();
        let mut poisoned = cx.world_mut().resource_mut::<Poisoned>();
        match data {
            Some(Dose(dose)) => poisoned.0.insert(entity, dose),
            None => poisoned.0.remove(&entity),
        };
        Ok(())
    }
}

fn poisoned(app: &mut App) -> &mut BTreeMap<Entity, u32> {
    &mut app.world_mut().resource_mut::<Poisoned>().into_inner().0
}

fn with_a_poisoned_rat() -> (App, Entity) {
    let mut app = game(&Slots::in_memory());
    app.init_resource::<Poisoned>().configure_saves(|it| it.part_adapter(Doses));
    let rat = app.spawn((Saveable::named("rat"), Transform::IDENTITY));
    poisoned(&mut app).insert(rat, 7);
    (app, rat)
}

#[test]
fn an_entity_that_loses_the_part_and_changes_in_nothing_else_is_saved_without_it() {
    let (mut app, rat) = with_a_poisoned_rat();
    app.save("Ill");
    poisoned(&mut app).clear();
    app.save("Well");
    assert_eq!(app.save("Well").objects(ObjectCount::Captured), 0);
    for (slot, dose) in [("Ill", Some(&7)), ("Well", None)] {
        app.load(slot);
        assert_eq!(poisoned(&mut app).get(&rat), dose);
    }
}

#[test]
fn the_part_of_a_despawned_entity_is_not_saved_for_the_next_with_its_index() {
    let (mut app, rat) = with_a_poisoned_rat();
    app.world_mut().despawn(rat);
    // Bevy hands out freed indexes in batches.
    let heir = loop {
        let entity = app.spawn(());
        if entity.index() == rat.index() {
            break entity;
        }
        app.world_mut().despawn(entity);
    };
    app.world_mut().entity_mut(heir).insert(Saveable::named("heir"));
    app.save("Slot");
    app.load("Slot");
    assert_eq!(poisoned(&mut app).get(&heir), None);
}
