//! `dump` and then `pack` gives the same file, byte for byte.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use proptest::collection::{btree_map, btree_set, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::strategy::LazyJust;
use proptest::test_runner::{Config, RngSeed};
use pulse_format::*;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::sandbox::Sandbox;

/// A type that no game has, which is how the command sees every type.
#[derive(Clone, Debug)]
enum Type {
    Leaf(ShapeNode),
    Option(Box<Type>),
    List(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Tuple(Vec<Type>),
    Struct(Vec<(String, Type)>),
    Enum(Vec<(String, Type)>),
    Any(Box<Type>),
}

/// Often a name that the notation itself uses.
fn name() -> BoxedStrategy<String> {
    let marks = prop::sample::select(&["$some", "$any", "$order", "$$", "$f32", "$map", "NaN", ""]);
    prop_oneof![marks.prop_map(String::from), "[a-c]", "(?s).{0,5}"].boxed()
}

fn id() -> impl Strategy<Value = SaveId> {
    any::<u128>().prop_map(SaveId::from_u128)
}

fn any_type() -> impl Strategy<Value = Type> {
    use ShapeNode as N;
    let ints = [N::U8, N::U16, N::U32, N::U64, N::U128, N::I8, N::I16, N::I32, N::I64, N::I128];
    let others = [N::Unit, N::Bool, N::F32, N::F64, N::Char, N::String, N::Bytes, N::Id];
    let leaf = prop::sample::select([&ints[..], &others, &others].concat()).prop_map(Type::Leaf);
    leaf.prop_recursive(4, 24, 4, |inner| {
        let named =
            || btree_map(name(), inner.clone(), 1..4).prop_map(Vec::from_iter).prop_shuffle();
        let boxed = || inner.clone().prop_map(Box::new);
        prop_oneof![
            boxed().prop_map(Type::Option),
            boxed().prop_map(|inner| Type::Option(Type::Option(inner).into())),
            boxed().prop_map(Type::List),
            boxed().prop_map(|value| Type::Map(Type::Leaf(N::String).into(), value)),
            (boxed(), boxed()).prop_map(|(key, value)| Type::Map(key, value)),
            vec(inner.clone(), 0..4).prop_map(Type::Tuple),
            named().prop_map(Type::Struct),
            named().prop_map(Type::Enum),
            boxed().prop_map(Type::Any),
        ]
    })
}

fn leaf_value(leaf: &ShapeNode) -> BoxedStrategy<Value> {
    macro_rules! int {
        ($type:ty) => {
            prop_oneof![any::<$type>(), 0..100 as $type, Just(<$type>::MIN), Just(<$type>::MAX)]
                .prop_map(Value::from)
                .boxed()
        };
    }
    macro_rules! float {
        ($type:ident $bits:ty) => {{
            let nan =
                any::<$bits>().prop_map(|bits| $type::from_bits(bits | $type::INFINITY.to_bits()));
            let edges =
                prop::sample::select(&[$type::NAN, $type::INFINITY, -$type::INFINITY, -0.0, 1.0]);
            prop_oneof![any::<$bits>().prop_map($type::from_bits), nan, edges, -9.0..9.0 as $type]
                .prop_map(Value::from)
                .boxed()
        }};
    }
    match leaf {
        ShapeNode::Bool => any::<bool>().prop_map(Value::Bool).boxed(),
        ShapeNode::U8 => int!(u8),
        ShapeNode::U16 => int!(u16),
        ShapeNode::U32 => int!(u32),
        ShapeNode::U64 => int!(u64),
        ShapeNode::U128 => int!(u128),
        ShapeNode::I8 => int!(i8),
        ShapeNode::I16 => int!(i16),
        ShapeNode::I32 => int!(i32),
        ShapeNode::I64 => int!(i64),
        ShapeNode::I128 => int!(i128),
        ShapeNode::F32 => float!(f32 u32),
        ShapeNode::F64 => float!(f64 u64),
        ShapeNode::Char => any::<char>().prop_map(Value::Char).boxed(),
        ShapeNode::String => name().prop_map(Value::String).boxed(),
        ShapeNode::Bytes => vec(any::<u8>(), 0..6).prop_map(Value::Bytes).boxed(),
        ShapeNode::Id => id().prop_map(Value::Id).boxed(),
        _ => Just(Value::Unit).boxed(),
    }
}

impl Type {
    fn value(&self) -> BoxedStrategy<Value> {
        let named = |all: &[(String, Type)]| {
            Vec::from_iter(all.iter().map(|(name, inner)| (Just(name.clone()), inner.value())))
        };
        match self {
            Self::Leaf(leaf) => leaf_value(leaf),
            Self::Any(inner) => inner.value(),
            Self::Option(x) => {
                option::of(x.value().prop_map(Box::new)).prop_map(Value::Option).boxed()
            }
            Self::List(item) => vec(item.value(), 0..3).prop_map(Value::from).boxed(),
            Self::Map(k, v) => vec((k.value(), v.value()), 0..4).prop_map(Value::Map).boxed(),
            Self::Tuple(all) => {
                Vec::from_iter(all.iter().map(Self::value)).prop_map(Value::from).boxed()
            }
            Self::Struct(all) => {
                named(all).prop_map(|x| Value::Struct(x.into_iter().collect())).boxed()
            }
            Self::Enum(all) => prop::strategy::Union::new(named(all))
                .prop_map(|(name, content)| Value::Variant(name.into(), content.into()))
                .boxed(),
        }
    }

    fn add_to(&self, nodes: &mut Vec<ShapeNode>) -> u32 {
        let at = nodes.len();
        nodes.push(ShapeNode::Hole);
        let mut add = |inner: &Type| inner.add_to(nodes);
        nodes[at] = match self {
            Self::Leaf(leaf) => leaf.clone(),
            Self::Any(_) => ShapeNode::Any,
            Self::Option(inner) => ShapeNode::Option(add(inner)),
            Self::List(item) => ShapeNode::List(add(item)),
            Self::Map(key, value) => ShapeNode::Map(add(key), add(value)),
            Self::Tuple(all) => ShapeNode::Tuple(all.iter().map(add).collect()),
            Self::Struct(all) => {
                ShapeNode::Struct(all.iter().map(|(n, x)| (n.clone(), add(x))).collect())
            }
            Self::Enum(all) => ShapeNode::Enum(
                all.iter().zip(0..).map(|((n, x), i)| (i * 90, n.clone(), add(x))).collect(),
            ),
        };
        at as u32
    }
}

fn payload() -> impl Strategy<Value = Encoded> {
    let typed = (any_type(), any::<bool>()).prop_flat_map(|(inner, self_describing)| {
        let whole = if self_describing { Type::Any(inner.into()) } else { inner };
        (whole.value(), Just(whole))
    });
    let nested = vec((name().prop_map(ClassName::from), 1..4u32), 0..2);
    (name(), 1..3u32, nested, typed, vec(id(), 0..2)).prop_map(
        |(class, version, nested, (value, whole), references)| {
            let mut nodes = Vec::new();
            whole.add_to(&mut nodes);
            let layout = Layout::from_parts(class.into(), version, nested, nodes).unwrap();
            Encoded::with_layout(&layout.into(), &value, &references, &Limits::default()).unwrap()
        },
    )
}

fn placement() -> impl Strategy<Value = Placement> {
    let origin =
        prop_oneof![Just(Origin::Placed), Just(Origin::Spawned), id().prop_map(Origin::Inner)];
    let names = prop::array::uniform4(option::of(name()));
    (origin, names, vec(name(), 0..3)).prop_map(|(origin, [kind, scope, home, model], tags)| {
        let mut placement = Placement::default();
        (placement.origin, placement.kind) = (origin, kind.map(Into::into));
        (placement.scope, placement.home) = (scope.map(Into::into), home.map(Into::into));
        placement.model = model.map(Into::into);
        placement.tags = tags.into_iter().map(Into::into).collect();
        placement
    })
}

fn records() -> impl Strategy<Value = Records> {
    let known = option::weighted(0.8, btree_set(name().prop_map(ClassName::from), 0..3));
    let record = (placement(), known, option::of(payload()), vec(payload(), 0..3));
    btree_map(id(), record, 0..4).prop_map(|objects| {
        let mut records = RecordsBuilder::new();
        for (id, (placement, known, model, mut parts)) in objects {
            let row = match known {
                Some(known) => records.add(id, &placement.into(), &Arc::from_iter(known)),
                None => records.add_destroyed(id, &placement.into()),
            };
            parts.dedup_by_key(|part| part.payload().layout().class().clone());
            model.iter().for_each(|model| records.carry(row, Role::Model, model.payload()));
            parts.iter().for_each(|part| records.carry(row, Role::Part, part.payload()));
        }
        records.finish().unwrap()
    })
}

fn metadata() -> impl Strategy<Value = Metadata> {
    let time = || {
        let seconds = prop_oneof![0..2_000_000_000u64, 0..800_000_000_000u64];
        option::of((seconds, 0..1_000_000_000u32).prop_map(|(s, nanos)| Duration::new(s, nanos)))
    };
    let texts = (option::of(name()), option::of(name()), btree_map(name(), name(), 0..3));
    (time(), time(), any::<Option<u64>>(), texts, option::of(vec(any::<u8>(), 0..9))).prop_map(
        |(saved, played, sequence, (version, label, custom), thumbnail)| {
            let mut all = Metadata::default();
            all.saved_at = saved.map(|time| SystemTime::UNIX_EPOCH + time);
            (all.play_time, all.sequence, all.thumbnail) = (played, sequence, thumbnail);
            (all.game_version, all.label, all.custom) = (version, label, custom);
            all
        },
    )
}

fn save(depth: u32) -> BoxedStrategy<SaveGame> {
    let nested = match depth {
        0 => LazyJust::new(Vec::new).boxed(),
        _ => vec((name(), save(depth - 1)), 0..2).boxed(),
    };
    let parts = (metadata(), records(), vec((name(), payload()), 0..8), nested);
    let save = parts.prop_map(|(metadata, records, values, nested)| {
        let mut game = SaveGame::new();
        *game.metadata_mut() = metadata;
        game.set_objects(records);
        values.into_iter().for_each(|(key, value)| game.insert_encoded(&key, value));
        nested.into_iter().for_each(|(key, inner)| game.insert_nested(&key, inner));
        game
    });
    save.boxed()
}

/// As a careless editor saves it: keys in falling order, each number through a double, `1` for `1.0`.
fn resave(json: &Json) -> String {
    match json {
        Json::Number(number) => number.as_f64().unwrap().to_string(),
        Json::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(resave)).join(",")),
        Json::Object(entries) => {
            let mut entries = Vec::from_iter(
                entries.iter().map(|(k, v)| format!("{} :\t{}", Json::from(&**k), resave(v))),
            );
            entries.sort_by(|a, b| b.cmp(a));
            format!("{{\r\n{}\r\n}}", entries.join(",\r\n"))
        }
        other => other.to_string(),
    }
}

#[track_caller]
fn assert_lossless(game: &SaveGame) {
    let sandbox = Sandbox::new();
    let dump = sandbox.save("a", game).expect(0, "dump a").out;
    let resaved = format!("\u{feff}{}", resave(&serde_json::from_str(&dump).unwrap()));
    for text in [dump, resaved] {
        sandbox.write("a.json", &text).expect(0, "pack a.json -o b --force");
        assert!(sandbox.read("a") == sandbox.read("b"), "the files differ after\n{text}");
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 96,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        max_shrink_iters: 500,
        ..Config::default()
    })]

    #[test]
    fn any_save_survives_dump_an_editor_and_pack(game in save(2)) {
        assert_lossless(&game);
    }
}

#[test]
fn saves_of_real_types_survive_too() {
    assert_lossless(&crate::sample::sample());
    assert_lossless(&SaveGame::new());
}

#[test]
fn a_recursive_type_survives_at_the_depth_limit_and_beyond_if_asked() {
    #[derive(Serialize, Deserialize, SaveData)]
    #[save(class = "game.Chain")]
    struct Chain {
        next: Option<Box<Chain>>,
    }
    let sandbox = Sandbox::new();
    for (depth, flags) in [(128, ""), (200, "--max-depth 200")] {
        let chain =
            (1..depth).fold(Chain { next: None }, |next, _| Chain { next: Some(next.into()) });
        let mut game = SaveGame::with_limits(Limits::default().with_max_depth(depth));
        game.insert("chain", &chain).unwrap();
        sandbox.save("a", &game).expect(0, &format!("dump a -fo a.json {flags}"));
        sandbox.expect(0, &format!("pack a.json -fo b {flags}"));
        assert!(sandbox.read("a") == sandbox.read("b"));
    }
    assert!(sandbox.expect(1, "dump a").err.contains("--max-depth"));
    assert!(sandbox.expect(1, "pack a.json -o c").err.contains("--max-depth"));
    assert!(sandbox.expect(1, "verify a").out.contains("over-limit"));
}
