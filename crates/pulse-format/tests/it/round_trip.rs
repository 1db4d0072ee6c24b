use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::IpAddr;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use pulse_format::{ColumnWriter, Decoder, Limits, Role, SaveData, SaveGame, SaveId, Value};
use serde::{Deserialize, Serialize, Serializer};

use crate::{class, plain, reload, seeded};

class! { "test.Tree" 1
    pub(crate) enum Tree {
        Pair(Box<Tree>, Box<Tree>),
        Nothing,
        Flag(bool),
        Small(u8, i8, u16, i16),
        Wide { unsigned: u128, signed: i128, long: i64 },
        Letter(char),
        Text(String),
        Maybe(Option<Box<Tree>>),
        Twice(Option<Option<u32>>),
        List(Vec<Tree>),
        Keyed(BTreeMap<(i32, String), Tree>),
        Units(Vec<()>),
        Id(SaveId),
    }
}

pub(crate) fn tree() -> impl Strategy<Value = Tree> {
    let leaf = prop_oneof![
        Just(Tree::Nothing),
        any::<bool>().prop_map(Tree::Flag),
        any::<(u8, i8, u16, i16)>().prop_map(|(a, b, c, d)| Tree::Small(a, b, c, d)),
        any::<(u128, i128, i64)>().prop_map(|(unsigned, signed, long)| Tree::Wide {
            unsigned,
            signed,
            long
        }),
        any::<char>().prop_map(Tree::Letter),
        any::<String>().prop_map(Tree::Text),
        any::<Option<Option<u32>>>().prop_map(Tree::Twice),
        vec(Just(()), 0..90).prop_map(Tree::Units),
        any::<u128>().prop_map(|id| Tree::Id(SaveId::from_u128(id))),
    ];
    leaf.prop_recursive(5, 40, 4, |inner| {
        prop_oneof![
            (inner.clone(), inner.clone()).prop_map(|(a, b)| Tree::Pair(a.into(), b.into())),
            proptest::option::of(inner.clone().prop_map(Box::new)).prop_map(Tree::Maybe),
            vec(inner.clone(), 0..4).prop_map(Tree::List),
            btree_map(any::<(i32, String)>(), inner, 0..3).prop_map(Tree::Keyed),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn arbitrary_nested_data_round_trips(tree in tree()) {
        prop_assert_eq!(&reload::<_, Tree>(&tree).unwrap(), &tree);
        prop_assert_eq!(&Value::of(&tree).unwrap().to::<Tree>().unwrap(), &tree);
    }

    #[test]
    fn later_records_fill_the_holes_that_earlier_ones_left(trees in vec(tree(), 1..8)) {
        let limits = Limits::default();
        let mut writer = ColumnWriter::new(Role::Part, &limits);
        for tree in &trees {
            writer.push(0, tree, &[]).unwrap();
        }
        let column = writer.finish();
        let mut decoder = Decoder::<Tree>::new(column.layout(), &limits).unwrap();
        prop_assert_eq!(column.iter().len(), trees.len());
        for ((_, payload), tree) in column.iter().zip(&trees) {
            prop_assert_eq!(&decoder.decode(payload.bytes()).unwrap(), tree);
            prop_assert_eq!(payload.to_value(&limits).unwrap(), Value::of(tree).unwrap());
        }
    }

    #[test]
    fn floats_keep_every_bit(narrow: u32, wide: u64) {
        class! { "test.Floats" 1 struct Floats(f32, f64, f32, f64); }
        let saved = Floats(f32::from_bits(narrow), f64::from_bits(wide), f32::NAN, -0.0);
        let Floats(a, b, c, d) = reload(&saved).unwrap();
        prop_assert_eq!((a.to_bits(), b.to_bits()), (narrow, wide));
        prop_assert!(c.is_nan() && d.is_sign_negative());
    }
}

#[test]
fn foreign_types_need_only_serde() {
    plain! {
        #[derive(Eq, Hash)]
        enum Key { Plain, Numbered(u8) }
        struct Empty {}
        struct Unit;
    }
    class! { "test.Foreign" 1
        struct Foreign {
            id: uuid::Uuid,
            place: glam::Vec3,
            turn: glam::Quat,
            matrix: glam::Mat4,
            address: IpAddr,
            wait: std::time::Duration,
            outcome: Result<(), String>,
            keyed: HashMap<Key, HashSet<u64>>,
            nothing: (Empty, Unit, [u8; 0]),
        }
    }
    let saved = Foreign {
        id: uuid::Uuid::from_u128(u128::MAX - 5),
        place: glam::vec3(1.0, -2.0, 3.5),
        turn: glam::Quat::from_rotation_y(1.0),
        matrix: glam::Mat4::from_rotation_x(0.3),
        address: IpAddr::from([127, 0, 0, 1]),
        wait: std::time::Duration::from_millis(1500),
        outcome: Ok(()),
        keyed: [(Key::Plain, [1, 2].into()), (Key::Numbered(3), [].into())].into(),
        nothing: (Empty {}, Unit, []),
    };
    assert_eq!(reload::<_, Foreign>(&saved).unwrap(), saved);
}

#[test]
fn a_sequence_of_unknown_length_round_trips() {
    fn evens<S: Serializer>(all: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(all.iter().filter(|number| *number % 2 == 0))
    }
    class! { "test.Evens" 1 struct Evens(#[serde(serialize_with = "evens")] Vec<u32>, u8); }
    let loaded: Evens = reload(&Evens((0..600).collect(), 9)).unwrap();
    assert_eq!(loaded, Evens((0..300).map(|half| half * 2).collect(), 9));
}

#[test]
fn a_record_becomes_a_value_without_its_type() {
    let mut game = SaveGame::new();
    let saved =
        Tree::List(vec![Tree::Wide { unsigned: u128::MAX, signed: -1, long: 2 }, Tree::Nothing]);
    game.insert("tree", &saved).unwrap();
    let payload = game.payload("tree").unwrap();

    let variant = |name: &str, content| Value::Variant(name.into(), Box::new(content));
    let wide = [
        ("unsigned", Value::BigInt(u128::MAX)),
        ("signed", Value::Int(-1)),
        ("long", Value::Int(2)),
    ];
    let items = vec![
        variant("Wide", Value::Struct(wide.into_iter().collect())),
        variant("Nothing", Value::Unit),
    ];
    assert_eq!(payload.to_value(game.limits()).unwrap(), variant("List", Value::from(items)));
    assert_eq!(
        payload.layout().shape().to_string(),
        "enum {List: [enum {Nothing, Wide: {unsigned: u128, signed: i128, long: i64}}]}"
    );
}

#[test]
fn a_missing_key_is_not_an_error() {
    assert_eq!(SaveGame::new().get::<Tree>("tree").unwrap(), None);
}

#[test]
fn unsaved_fields_are_kept_also_inside_another_class() {
    #[derive(Default, Serialize, Deserialize, SaveData)]
    #[save(class = "test.Inner")]
    struct Inner {
        #[serde(skip)]
        handle: u32,
    }
    #[derive(Default, Serialize, Deserialize, SaveData)]
    #[save(class = "test.Outer")]
    struct Outer {
        gold: u32,
        #[serde(skip)]
        uses: u32,
        inner: Inner,
    }
    let mut loaded = Outer { gold: 5, ..Outer::default() };
    loaded.keep_unsaved(&mut Outer { gold: 1, uses: 2, inner: Inner { handle: 3 } });
    assert_eq!((loaded.gold, loaded.uses, loaded.inner.handle), (5, 2, 3));
}
