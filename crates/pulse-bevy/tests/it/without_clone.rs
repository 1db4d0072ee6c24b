//! Nothing that is saved has to be `Clone`.

use crate::game::*;

#[derive(Component, Serialize, Deserialize, SaveData)]
#[save(class = "test.Guards")]
struct Guards(#[entities] Entity);

#[derive(Component, Serialize, Deserialize, SaveData)]
#[relationship(relationship_target = Pupils)]
#[save(class = "test.LearnsFrom")]
struct LearnsFrom(Entity);

#[derive(Component)]
#[relationship_target(relationship = LearnsFrom)]
struct Pupils(Vec<Entity>);

#[derive(Resource, Serialize, Deserialize, SaveData)]
#[save(class = "test.Diary")]
struct Diary(String);

/// It does not declare its entity, and its channel is not saved.
#[derive(Component)]
struct Radio {
    listener: Entity,
    channel: Option<Box<u8>>,
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "test.Radio")]
struct SavedRadio(Entity);

impl StandIn for SavedRadio {
    type For = Radio;

    fn save(radio: &Radio) -> Result<Self, ModelError> {
        Ok(Self(radio.listener))
    }

    fn load(self, _: Option<&Radio>, _: &World) -> Result<Radio, ModelError> {
        Ok(Radio { listener: self.0, channel: None })
    }

    fn map_entities(&mut self, mapper: &mut impl EntityMapper) {
        self.0 = mapper.get_mapped(self.0);
    }

    fn keep_unsaved_of(loaded: &mut Radio, previous: &mut Radio) {
        loaded.channel = previous.channel.take();
    }
}

#[test]
fn components_relationships_and_stand_ins_find_a_late_target_without_clone() {
    let slots = Slots::in_memory();
    let start = || {
        let mut app = game(&slots);
        app.save_component::<Guards>().save_relationship::<LearnsFrom>();
        app.save_component_as::<SavedRadio>();
        let radio = Radio { listener: Entity::PLACEHOLDER, channel: Some(Box::new(9)) };
        app.spawn((Saveable::named("hero"), radio));
        app
    };
    let mut first = start();
    first.level("hall", &["sage"]);
    let sage = first.the("sage");
    let radio = Radio { listener: sage, channel: None };
    first.edit("hero").insert((Guards(sage), LearnsFrom(sage), radio));
    first.save("Slot");

    let mut second = start();
    second.load("Slot");
    second.level("hall", &["sage"]);
    second.update();
    let sage = second.the("sage");
    let hero = second.edit("hero");
    assert_eq!(hero.get::<Guards>().unwrap().0, sage);
    assert_eq!(hero.get::<LearnsFrom>().unwrap().0, sage);
    assert_eq!(hero.get::<Radio>().unwrap().listener, sage);
    assert_eq!(hero.get::<Radio>().unwrap().channel, Some(Box::new(9)));
}

#[test]
fn a_resource_is_loaded_and_reset_without_clone() {
    let mut app = game(&Slots::in_memory());
    app.insert_resource(Diary("blank".into())).save_resource::<Diary>().update();
    app.insert_resource(Diary("day one".into())).save("Slot");
    app.ask(SaveRequest::new(Load::new_game())).unwrap();
    assert_eq!(app.world().resource::<Diary>().0, "blank");
    app.load("Slot");
    assert_eq!(app.world().resource::<Diary>().0, "day one");
}
