//! The saves in `tests/golden`, and all that they hold. Neither they nor these types may change.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use pulse_format::{
    Branch, Content, FileError, Header, Limits, Lineage, Metadata, Origin, Payload, Placement,
    PlaythroughId, RandomId, SaveData, SaveGame, SaveId, Seen,
};
use uuid::Uuid;

use crate::{class, plain};

/// The same save under each compression.
pub(crate) const FULL: &[&str] = &[
    "uncompressed",
    "lz4",
    #[cfg(feature = "zstd")]
    "zstd",
];

pub(crate) fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/golden/{name}.pulse", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn open(name: &str) -> SaveGame {
    SaveGame::from_bytes(&bytes(name)).unwrap()
}

fn decode<T: SaveData>(payload: Option<Payload>) -> T {
    payload.unwrap().decode(&Limits::default()).unwrap()
}

class! { "golden.Leaves" 1
    struct Leaves {
        unit: (),
        flag: bool,
        unsigned: (u8, u16, u32, u64, u128),
        signed: (i8, i16, i32, i64, i128),
        floats: (f32, f64),
        letter: char,
        text: String,
        bytes: Uuid,
        id: SaveId,
    }
}
class! { "golden.Compounds" 3
    struct Compounds {
        options: Vec<Option<Option<u8>>>,
        by_name: BTreeMap<String, Coins>,
        by_cell: BTreeMap<(i8, i8), bool>,
        plans: Vec<Plan>,
        never_filled: Vec<String>,
        #[serde(rename = "$item")]
        item: Item,
    }
}
class! { "golden.Loose" 1
    struct Loose {
        mixed: Vec<Mixed>,
        leaves: Leaves,
        compounds: Compounds,
        #[serde(flatten)]
        rest: BTreeMap<String, u8>,
    }
}
class! { "golden.Item" 2 struct Item { name: String } }
class! { "golden.Floats" 1 struct Floats([f32; 5]); }
class! { "golden.Chest" 1 struct OldChest(u8); }
class! { "golden.Chest" 2 struct Chest { gold: u32, item: Item } }
class! { "golden.Health" 1 struct Health(u16); }
class! { "golden.Knows" 1 struct Knows(Vec<u32>); }
class! { "golden.Map" 1 struct Map(String); }
class! { "golden.Spot" 1 struct Spot([f32; 3]); }
plain! {
    struct Coins(u32);
    enum Plan { Idle, NeverWritten(bool), Wait(u8), Both(Box<Plan>, Box<Plan>), Walk { to: [i16; 2] } }
    #[serde(untagged)]
    enum Mixed { Number(i64), Text(String) }
}

const CHEST: SaveId = SaveId::from_u128(0x550c8bd0_d4d4_1bda_003c_032cf954d8ce);
const CART: SaveId = SaveId::from_u128(7);

fn item(name: &str) -> Item {
    Item { name: name.into() }
}

fn leaves() -> Leaves {
    Leaves {
        unit: (),
        flag: true,
        unsigned: (200, 300, 70_000, u64::MAX, u128::MAX),
        signed: (-100, 300, -70_000, i64::MIN, i128::MIN),
        floats: (0.8, -2.0),
        letter: '🗝',
        text: "Été \"1\"\n".into(),
        bytes: Uuid::from_u128(0x00112233_4455_6677_8899_aabbccddeeff),
        id: CHEST,
    }
}

fn compounds() -> Compounds {
    let both = Plan::Both(Plan::Wait(3).into(), Plan::Walk { to: [-1, 64] }.into());
    Compounds {
        options: vec![None, Some(None), Some(Some(9))],
        by_name: [("gold".into(), Coins(30)), ("tin".into(), Coins(128))].into(),
        by_cell: [((-1, 2), true), ((0, 0), false)].into(),
        plans: vec![Plan::Idle, both],
        never_filled: Vec::new(),
        item: item("lamp"),
    }
}

fn loose() -> Loose {
    let mixed = vec![Mixed::Number(-5), Mixed::Text("five".into())];
    Loose { mixed, leaves: leaves(), compounds: compounds(), rest: [("extra".into(), 1)].into() }
}

/// Both infinities, a negative zero and two NaNs.
const FLOAT_BITS: [u32; 5] = [0x7f80_0000, 0xff80_0000, 0x8000_0000, 0x7fc0_0000, 0xffc0_0001];

fn metadata() -> Metadata {
    let mut metadata = Metadata::default();
    metadata.saved_at = Some(SystemTime::UNIX_EPOCH + Duration::new(1_798_196_400, 123_456_700));
    metadata.sequence = Some(258);
    metadata.play_time = Some(Duration::new(4000, 500_000_000));
    metadata.game_version = Some("1.0.3".into());
    metadata.label = Some("Le vieux moulin, été".into());
    metadata.custom = [("act".into(), "2".into()), ("difficulty".into(), "hard".into())].into();
    metadata.thumbnail = Some(b"P5 2 2 255\n\x00\x55\xaa\xff".to_vec());
    metadata
}

/// The key of `encrypted.pulse`: the bytes 0 to 31.
#[cfg(feature = "encryption")]
pub(crate) fn key() -> [u8; 32] {
    std::array::from_fn(|index| index as u8)
}

pub(crate) fn lineage() -> Lineage {
    let deck = RandomId(0x1111_2222_3333_4444);
    let desktop = RandomId(0xff);
    Lineage {
        playthrough: PlaythroughId(RandomId(0x0123_4567_89ab_cdef)),
        device: deck,
        device_name: "Zoë's Deck".into(),
        slot: "Act 2: the mill".into(),
        content: Content::Game,
        build: Some(RandomId(0xfedc_ba98_7654_3210)),
        patches: 2,
        depth: 203,
        branches: vec![
            Branch { id: RandomId(u64::MAX), saves: 200 },
            Branch { id: RandomId(7), saves: 3 },
        ],
        seen: Seen { devices: [(desktop, 250), (deck, 257)].into(), others: 12 },
    }
}

/// A lineage with as little in it as there can be.
fn first_lineage(content: Content) -> Lineage {
    Lineage {
        device_name: String::new(),
        content,
        build: None,
        patches: 0,
        depth: 1,
        branches: vec![Branch { id: RandomId(7), saves: 1 }],
        seen: Seen::default(),
        ..lineage()
    }
}

/// The chest, a barrel and a box that are placed, a dog that has moved, a vase that is destroyed,
/// a cart that is spawned, and its wheel.
fn objects() -> [(SaveId, Placement); 7] {
    let place = |origin, kind: Option<&str>, scope: Option<&str>, home: Option<&str>| {
        let mut placement = Placement::default();
        (placement.origin, placement.kind) = (origin, kind.map(Into::into));
        (placement.scope, placement.home) = (scope.map(Into::into), home.map(Into::into));
        placement
    };
    let (cellar, yard) = (Some("cellar"), Some("yard"));
    let mut chest = place(Origin::Placed, Some("chest"), cellar, cellar);
    chest.model = Some("golden.Chest".into());
    chest.tags = ["iron".into(), "locked".into()].into();
    [
        (CHEST, chest),
        (SaveId::from_name("cellar/barrel"), place(Origin::Placed, None, cellar, cellar)),
        (SaveId::from_name("box"), place(Origin::Placed, None, None, None)),
        (SaveId::from_name("yard/dog"), place(Origin::Placed, Some("dog"), cellar, yard)),
        (SaveId::from_name("cellar/vase"), place(Origin::Placed, None, cellar, cellar)),
        (CART, place(Origin::Spawned, Some("cart"), yard, None)),
        (CART.child("wheel"), place(Origin::Inner(CART), None, yard, None)),
    ]
}

/// Longer than a chunk.
fn map() -> Map {
    Map("~~^^..#".repeat(40_000))
}

fn crowd() -> impl Iterator<Item = (SaveId, Spot)> {
    let spot = |number: u16| Spot([f32::from(number) * 0.37, 1.0, -f32::from(number)]);
    (0..1500).map(move |number| (SaveId::from_u128(number.into()), spot(number)))
}

#[test]
fn every_metadata_field_and_every_sort_of_value_is_read() {
    for game in FULL.iter().copied().map(open) {
        assert_eq!(game.metadata(), &metadata());
        assert_eq!(
            Vec::from_iter(game.keys()),
            ["compounds", "floats", "knows", "leaves", "loose"]
        );
        assert_eq!(game.get("leaves").unwrap(), Some(leaves()));
        assert_eq!(game.get("compounds").unwrap(), Some(compounds()));
        assert_eq!(game.get("loose").unwrap(), Some(loose()));
        assert_eq!(decode::<Floats>(game.payload("floats")).0.map(f32::to_bits), FLOAT_BITS);
        assert_eq!(game.get("knows").unwrap(), Some(Knows(vec![1])));
        assert_eq!(game.payload("knows").unwrap().references(), [CART]);

        let layout = |key| game.payload(key).unwrap().layout();
        assert!(layout("loose").shape().is_self_describing());
        assert!(!layout("compounds").shape().is_self_describing());
        assert_eq!(Vec::from_iter(layout("compounds").nested()), [(&"golden.Item".into(), 2)]);
    }
}

#[test]
fn every_sort_of_record_is_read() {
    for game in FULL.iter().copied().map(open) {
        let records = objects().map(|(id, placement)| {
            let record = game.objects().get(id).unwrap();
            assert_eq!(**record.placement(), placement);
            record
        });
        assert_eq!(game.objects().len(), 7);
        assert_eq!(records.map(|it| u8::from(it.is_destroyed())), [0, 0, 0, 0, 1, 0, 0]);
        assert_eq!(records.map(|it| it.known_parts().len()), [2, 1, 1, 2, 0, 2, 2]);
        assert_eq!(records.map(|it| it.payloads().count()), [1, 1, 1, 2, 0, 1, 1]);

        let [chest, barrel, crate_, dog, _, cart, wheel] = records;
        let known = chest.known_parts().iter().map(|class| class.as_str());
        assert_eq!(Vec::from_iter(known), ["golden.Health", "golden.Knows"]);
        assert_eq!(decode::<Chest>(chest.model()), Chest { gold: 30, item: item("rope") });
        assert_eq!(decode::<Chest>(barrel.model()), Chest { gold: 4, item: item("ale") });
        assert_ne!(barrel.model().unwrap().layout(), chest.model().unwrap().layout());
        assert_eq!(decode::<OldChest>(crate_.model()), OldChest(12));
        assert_eq!(decode::<Health>(dog.parts().next()), Health(900));
        assert_eq!(decode::<Knows>(dog.parts().nth(1)), Knows(vec![2, 0, 1]));
        assert_eq!(dog.parts().nth(1).unwrap().references(), [CHEST, CART]);
        assert_eq!(decode::<Knows>(cart.parts().next()), Knows(Vec::new()));
        assert_eq!(cart.parts().next().unwrap().references(), []);
        assert_eq!(decode::<Health>(wheel.parts().next()), Health(1));
    }
}

#[test]
fn saves_inside_saves_are_read() {
    for game in FULL.iter().copied().map(open) {
        assert_eq!(Vec::from_iter(game.nested_keys()), ["empty", "mod"]);
        let inner = game.nested("mod").unwrap();
        assert_eq!(inner.metadata().label.as_deref(), Some("Pets"));
        assert_eq!(decode::<Health>(inner.objects().get(CART).unwrap().model()), Health(5));
        assert_eq!(inner.nested("deeper").unwrap().get("item").unwrap(), Some(item("bone")));
    }
}

plain! { #[serde(untagged)] enum Peer { Address(std::net::IpAddr) } }
class! { "golden.Lobby" 1
    struct Lobby { id: Uuid, goals: Vec<Mixed>, host: Peer, #[serde(skip_deserializing)] ping: u8 }
}

#[test]
fn self_describing_places_inside_a_shape_are_read() {
    let goals = vec![Mixed::Number(-5), Mixed::Text("five".into())];
    let host = Peer::Address([192, 0, 2, 7].into());
    let lobby = Lobby { id: Uuid::max(), goals, host, ping: 0 };
    let game = open("mixed");
    assert_eq!(game.get("lobby").unwrap(), Some(lobby));
    let shape = game.payload("lobby").unwrap().layout().shape();
    assert_eq!(shape.to_string(), "{id: bytes, goals: [any], host: any, ping: u8}");

    use crate::by_the_page::{self as page, Value};
    let by_the_page = page::read(&bytes("mixed"), &mut page::Seen::default());
    let Value::Struct(fields) = &by_the_page.values[0].1.value else { panic!("it is no struct") };
    assert_eq!(fields[1].1, Value::List(vec![Value::int(-5), Value::Text("five".into())]));
    assert_eq!(fields[2].1, Value::Text("192.0.2.7".into()));
    assert_eq!(fields[3].1, Value::int(40));
}

#[test]
fn a_save_with_nothing_in_it_is_read() {
    let game = open("empty");
    assert_eq!(game.metadata(), &Metadata::default());
    assert_eq!((game.keys().len(), game.objects().len(), game.nested_keys().len()), (0, 0, 0));
}

#[test]
fn long_sections_are_read() {
    let game = open("long");
    assert!(game.get("map").unwrap() == Some(map()));
    assert!(game.objects().iter().map(|it| (it.id(), decode::<Spot>(it.model()))).eq(crowd()));
}

#[test]
#[cfg(not(feature = "zstd"))]
fn without_its_feature_zstd_is_too_new_and_not_damaged() {
    let error = SaveGame::from_bytes(&bytes("zstd")).unwrap_err();
    assert!(matches!(error, FileError::TooNew(_)), "{error}");
}

#[test]
fn every_field_of_a_lineage_is_read() {
    let game = open("lineage");
    let mut expected = metadata();
    expected.lineage = Some(lineage());
    assert_eq!(game.metadata(), &expected);
    assert_eq!(game.get("item").unwrap(), Some(item("lamp")));
    for (key, content) in [("not begun", Content::NotBegun), ("part", Content::Part)] {
        assert_eq!(game.nested(key).unwrap().metadata().lineage, Some(first_lineage(content)));
    }
}

#[test]
#[cfg(feature = "encryption")]
fn the_encrypted_save_is_the_one_with_a_lineage() {
    let encryption = pulse_format::Encryption::new(pulse_format::Key::new(key()));
    assert_eq!(encryption.decrypt(bytes("encrypted")).unwrap(), bytes("lineage"));
}

#[test]
fn with_or_without_the_feature_an_encrypted_save_asks_for_a_key() {
    assert_eq!(SaveGame::from_bytes(&bytes("encrypted")).unwrap_err(), FileError::NoKey);
    assert_eq!(Header::parse(&bytes("encrypted")).unwrap_err(), FileError::NoKey);
}
