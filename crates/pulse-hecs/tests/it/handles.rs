//! Entities inside parts: one that is not declared, and one that stands for nothing.

use std::collections::BTreeMap;

use hecs::Entity;
use pulse_hecs::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::game::*;

/// A part that holds anything.
#[derive(Clone, Serialize, Deserialize)]
struct Holder<T> {
    inside: T,
}

impl<T: Serialize + DeserializeOwned + 'static> SaveData for Holder<T> {
    const CLASS: &'static str = "handles.Holder";
}

/// Saves an object whose part has no entity, and then with it another whose part has one.
#[track_caller]
fn assert_is_found<T>(without: T, with: impl FnOnce(Entity) -> T)
where
    T: Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let mut game = Game::with(|builder| builder.part::<Holder<T>>());
    let deer = game.world.spawn((Saveable::named("deer"), Holder { inside: without }));
    game.save("a");
    let before = game.disk.bytes("a.pulse");

    game.world.spawn((Saveable::named("archer"), Holder { inside: with(deer) }));
    let error = game.run(Save::slot("a")).unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Unwritable);
    assert_says(error, &["handles.Holder", "`references`"]);
    assert_eq!(game.disk.bytes("a.pulse"), before);
}

#[derive(Default, Serialize, Deserialize)]
struct Aim {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    target: Option<Entity>,
}

fn aim_at(entity: Entity) -> Aim {
    Aim { target: Some(entity) }
}

#[test]
fn an_undeclared_entity_beside_a_skipped_field_fails_the_save() {
    assert_is_found(Aim::default(), aim_at);
    assert_is_found(vec![], |entity| vec![Aim::default(), aim_at(entity)]);
}

#[test]
fn an_undeclared_entity_in_a_map_fails_the_save() {
    assert_is_found(BTreeMap::new(), |entity| BTreeMap::from([(entity, 1)]));
    assert_is_found(BTreeMap::new(), |entity| BTreeMap::from([(1, Box::new(entity))]));
}

#[test]
fn an_undeclared_entity_fails_the_save_where_serde_hides_its_type() {
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    struct Transparent(Entity);

    #[derive(Serialize, Deserialize)]
    struct Flattened {
        #[serde(flatten)]
        aim: Aim,
    }

    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Name(String),
        Target(Entity),
    }

    #[derive(Serialize, Deserialize)]
    #[serde(tag = "order")]
    enum Tagged {
        Rest,
        Hunt { prey: Entity },
    }

    assert_is_found(None, |entity| Some(Transparent(entity)));
    assert_is_found(Flattened { aim: Aim::default() }, |entity| Flattened { aim: aim_at(entity) });
    assert_is_found(Untagged::Name("nobody".into()), Untagged::Target);
    assert_is_found(Tagged::Rest, |prey| Tagged::Hunt { prey });
}

#[test]
fn a_number_that_looks_like_a_live_entity_is_not_taken_for_one() {
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Score {
        Points(u64),
    }

    let mut game = Game::with(|builder| builder.part::<Holder<Score>>());
    let hero = game.world.spawn((Saveable::named("hero"),));
    let inside = Score::Points(hero.to_bits().get());
    game.world.insert_one(hero, Holder { inside }).unwrap();
    assert_eq!(game.save("a").problems(), []);
}

#[test]
fn the_dangling_entity_is_saved_as_it_is_beside_a_real_one() {
    type Pair = Holder<[Entity; 2]>;
    let mut game = Game::with(|builder| {
        builder.part::<Pair>().references::<Pair>(|it, visit| it.inside.iter_mut().for_each(visit))
    });
    let wolf = game.world.spawn((Saveable::named("wolf"),));
    let inside = [Entity::DANGLING, wolf];
    game.world.insert_one(wolf, Holder { inside }).unwrap();
    for _ in 0..2 {
        assert_eq!(game.save("a").problems(), []);
        game.world.remove_one::<Pair>(wolf).unwrap();
        assert_eq!(game.load("a").problems(), []);
        assert_eq!(game.world.get::<&Pair>(wolf).unwrap().inside, inside);
    }
}
