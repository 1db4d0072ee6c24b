//! Long lists are read in a way of their own, which must follow the same rules.

use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use pulse_format::{DataErrorKind, SaveGame};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{class, plain, reload, seeded};

plain! {
    enum Ground { Soil, Rock, Water }
    struct Height(i16);
    struct Tile { ground: Ground, height: Height, ore: Option<(u32, f32)>, is_lit: bool }
}
class!("lists.Map" 1 struct Map(Vec<Tile>););

fn tile((ground, height, ore, is_lit): (usize, i16, Option<u32>, bool)) -> Tile {
    let ground = [Ground::Soil, Ground::Rock, Ground::Water][ground].clone();
    Tile { ground, height: Height(height), ore: ore.map(|ore| (ore, 0.5)), is_lit }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn tiles_come_back_as_they_were(
        tiles in prop::collection::vec((0..3usize, any::<i16>(), any::<Option<u32>>(), any::<bool>()), 0..200),
    ) {
        let map = Map(tiles.into_iter().map(tile).collect());
        prop_assert_eq!(reload::<Map, Map>(&map).unwrap(), map);
    }
}

#[test]
fn a_changed_type_is_read_by_name_and_converted_to_the_last_item() {
    plain! {
        struct Old { ground: Ground, wet: u8, ore: Option<u16> }
        enum NewGround { Water, Lava, Soil, Rock }
        struct Retyped { ground: NewGround, wet: u8, ore: Option<i32> }
        struct Reordered { wet: u8, ground: Ground, ore: Option<u16> }
    }
    class!("lists.Changed" 1 struct Before(Vec<Old>););
    class!("lists.Changed" 1 struct WithOtherTypes(Vec<Retyped>););
    class!("lists.Changed" 1 struct InOtherOrder(Vec<Reordered>););

    // Only the last item shows that `ore` has another type.
    let mut before = Before(vec![Old { ground: Ground::Soil, wet: 1, ore: None }; 99]);
    before.0.push(Old { ground: Ground::Water, wet: 0, ore: Some(300) });

    let retyped: WithOtherTypes = reload(&before).unwrap();
    assert_eq!(retyped.0[98], Retyped { ground: NewGround::Soil, wet: 1, ore: None });
    assert_eq!(retyped.0[99], Retyped { ground: NewGround::Water, wet: 0, ore: Some(300) });
    let reordered: InOtherOrder = reload(&before).unwrap();
    assert_eq!(reordered.0[98], Reordered { wet: 1, ground: Ground::Soil, ore: None });
}

#[test]
fn an_error_names_its_item() {
    plain! { enum Dry { Soil, Rock } }
    class!("lists.Grounds" 1 struct Before(Vec<Ground>););
    class!("lists.Grounds" 1 struct After(Vec<Dry>););

    let mut before = Before(vec![Ground::Rock; 100]);
    before.0[70] = Ground::Water;
    let error = reload::<Before, After>(&before).unwrap_err();
    assert_eq!((error.kind(), error.path()), (DataErrorKind::UnknownVariant, "[70]".into()));
}

#[test]
fn a_type_that_swallows_errors_still_gets_its_converted_value() {
    #[derive(Clone, Debug, PartialEq, Serialize)]
    #[serde(transparent)]
    struct Lenient(u32);

    impl<'de> Deserialize<'de> for Lenient {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Ok(Self(u32::deserialize(deserializer).unwrap_or(0)))
        }
    }
    class!("lists.Numbers" 1 struct Before(Vec<u16>););
    class!("lists.Numbers" 1 struct After(Vec<Lenient>););

    assert_eq!(reload(&Before(vec![7; 100])).ok(), Some(After(vec![Lenient(7); 100])));
}

#[test]
fn an_old_class_is_refused_wherever_it_first_stands() {
    class!("lists.Ore" 1 enum OldOre { Iron });
    class!("lists.Ore" 2 enum Ore { Iron });
    class!("lists.Mine" 1 struct Before(Vec<Option<OldOre>>););
    class!("lists.Mine" 1 struct After(Vec<Option<Ore>>););

    let mut before = Before(vec![None; 100]);
    before.0[70] = Some(OldOre::Iron);
    assert_eq!(reload::<Before, After>(&before).unwrap_err().kind(), DataErrorKind::OlderVersion);
}

#[test]
fn an_irregular_field_costs_no_second_pass_over_those_before_it() {
    static PASSES: AtomicUsize = AtomicUsize::new(0);
    fn counting<S: Serializer>(tiles: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        PASSES.fetch_add(1, Ordering::Relaxed);
        tiles.serialize(serializer)
    }
    plain! {
        struct Event { #[serde(default, skip_serializing_if = "Option::is_none")] days: Option<u8> }
    }
    class!("lists.World" 1 struct World {
        #[serde(serialize_with = "counting")] tiles: Vec<u8>,
        events: Vec<Event>,
    });

    let events = vec![Event { days: None }, Event { days: Some(2) }];
    let world = World { tiles: vec![1; 100], events };
    let mut game = SaveGame::new();
    game.insert("world", &world).unwrap();
    assert_eq!(PASSES.load(Ordering::Relaxed), 1);
    assert_eq!(game.get("world").unwrap(), Some(world));
}
