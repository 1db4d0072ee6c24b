//! A save that uses every part of the format, and what must hold for any save that is accepted.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use pulse_format::{
    ClassName, ColumnWriter, Encoded, Limits, Origin, Payload, Placement, RecordsBuilder, Role,
    SaveData, SaveGame, SaveId, Value,
};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "Plain", crate = pulse_format)]
#[serde(default)]
struct Plain {
    small: (bool, u8, i8, u16, i16, char),
    wide: (u32, i32, u64, i64, u128, i128),
    floats: ([f32; 2], f64),
    #[serde(alias = "title")]
    name: Option<String>,
    id: Option<SaveId>,
    units: Vec<()>,
    trees: BTreeMap<(u8, String), Tree>,
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "Tree", crate = pulse_format)]
enum Tree {
    Leaf,
    Maybe(Option<Option<Box<Tree>>>),
    Pair(u8, Box<Tree>),
    Fork { branches: Vec<Tree> },
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "Irregular", crate = pulse_format)]
#[serde(tag = "type")]
enum Irregular {
    Flat {
        #[serde(flatten)]
        rest: BTreeMap<String, Untagged>,
    },
    Json {
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        values: Vec<serde_json::Value>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Number(i32),
    Point { x: f32, y: Option<u8> },
    Tree(Tree),
}

/// A list that is long enough to be read the short way, and to be packed in a `Value`.
#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "Tiles", crate = pulse_format)]
struct Tiles(Vec<Tile>);

#[derive(Clone, Serialize, Deserialize)]
struct Tile {
    ground: Result<(), ()>,
    ore: Option<(u16, bool)>,
}

fn tree() -> Tree {
    let pair = Tree::Pair(7, Tree::Leaf.into());
    Tree::Fork { branches: vec![Tree::Maybe(Some(Some(pair.into()))), Tree::Maybe(None)] }
}

fn holding(value: &impl SaveData) -> SaveGame {
    let mut game = SaveGame::new();
    game.insert("key", value).unwrap();
    game
}

fn world() -> SaveGame {
    let ids = ["a", "b", "c"].map(SaveId::from_name);
    let known: Arc<[ClassName]> = ["Tree".into()].into();
    let mut inner = Placement::default();
    (inner.origin, inner.kind) = (Origin::Inner(ids[0]), Some("chest".into()));
    inner.tags.insert("boss".into());

    let mut records = RecordsBuilder::new();
    let rows = [(ids[0], Placement::default()), (ids[1], inner)]
        .map(|(id, placement)| records.add(id, &placement.into(), &known));
    records.add_destroyed(ids[2], &Arc::default());
    for role in [Role::Model, Role::Part] {
        let mut column = ColumnWriter::new(role, &Limits::default());
        column.push(rows[0], &Tree::Leaf, &[]).unwrap();
        column.push(rows[1], &tree(), if role == Role::Part { &ids[..1] } else { &[] }).unwrap();
        records.add_column(column.finish());
    }
    let mut game = SaveGame::new();
    game.set_objects(records.finish().unwrap());
    game
}

/// Small saves that together reach every section, field and kind of value.
pub fn samples() -> Vec<SaveGame> {
    let plain = Plain {
        name: Some("mill mill mill mill mill mill".into()),
        id: Some(SaveId::from_name("a")),
        units: vec![(); 3],
        trees: [((1, "oak".into()), tree())].into(),
        ..Plain::default()
    };
    let rest =
        [Untagged::Number(-1), Untagged::Point { x: 0.5, y: Some(1) }, Untagged::Tree(tree())];
    let flat =
        Irregular::Flat { rest: ["a", "b", "c"].map(String::from).into_iter().zip(rest).collect() };
    let json = Irregular::Json { values: vec![serde_json::json!({ "a": [1, -2.5, null, "b"] })] };

    let mut menu = SaveGame::new();
    menu.insert_nested("inner", holding(&Tree::Leaf));
    let metadata = menu.metadata_mut();
    metadata.saved_at = Some(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 31));
    (metadata.sequence, metadata.play_time) = (Some(3), Some(Duration::from_millis(1500)));
    (metadata.label, metadata.game_version) = (Some("Mill".into()), Some("1.2".into()));
    metadata.custom.insert("chapter".into(), "2".into());
    metadata.thumbnail = Some(vec![1, 2, 3]);

    let mut tiles = vec![Tile { ground: Ok(()), ore: None }; 256];
    tiles.push(Tile { ground: Err(()), ore: Some((300, true)) });
    let tiles = holding(&Tiles(tiles));
    vec![holding(&plain), holding(&tree()), holding(&flat), holding(&json), world(), menu, tiles]
}

/// Decodes all of a save, and checks that writing it again changes none of it.
pub fn check(game: &SaveGame) {
    let again = SaveGame::from_bytes(&game.to_bytes().unwrap()).unwrap();
    assert_same(game, &again);
}

fn assert_same(game: &SaveGame, again: &SaveGame) {
    assert_eq!(game.metadata(), again.metadata());
    let content = |game: &SaveGame| {
        let values =
            game.keys().map(|key| (key.to_owned(), game.payload(key).unwrap().to_encoded()));
        let records = game.objects().iter().map(|record| {
            let payloads = record.payloads().map(|(role, payload)| (role, payload.to_encoded()));
            let mut payloads: Vec<_> = payloads.collect();
            payloads.sort_by_key(|(role, encoded)| (*role, encoded.payload().layout().clone()));
            (format!("{record:?} {:?}", record.known_parts()), payloads)
        });
        (values.collect::<Vec<_>>(), records.collect::<Vec<_>>())
    };
    let (values, records) = content(game);
    let of_records = records.iter().flat_map(|(_, payloads)| payloads).map(|(_, encoded)| encoded);
    values.iter().map(|(_, encoded)| encoded).chain(of_records).for_each(|x| decode(x.payload()));
    assert_eq!((values, records), content(again));

    assert!(game.nested_keys().eq(again.nested_keys()));
    for key in game.nested_keys() {
        assert_same(game.nested(key).unwrap(), again.nested(key).unwrap());
    }
}

fn decode(payload: Payload<'_>) {
    payload.layout().shape().to_string();
    let untyped = payload.to_value(&Limits::default()).map_err(|error| error.to_string());
    if let Ok(Value::List(items)) = &untyped {
        assert!(items.values().map(Cow::into_owned).eq(items.iter().cloned()));
        assert_eq!(items.len(), items.iter().len());
    }
    // The self-describing form is never read the short way, so the two readers check each other.
    if let (Ok(untyped), Ok(short)) = (untyped, payload.decode::<Tiles>(&Limits::default()))
        && let Ok(usual) = untyped.to::<Tiles>()
    {
        assert_eq!(Value::of(&short).unwrap(), Value::of(&usual).unwrap());
    }
    decode_as::<Plain>(payload);
    decode_as::<Tree>(payload);
    decode_as::<Irregular>(payload);
}

/// What loads and is saved again must load as the same.
fn decode_as<T: SaveData>(payload: Payload<'_>) {
    let limits = Limits::default();
    let Ok(value) = payload.decode::<T>(&limits).map_err(|error| error.to_string()) else { return };
    let Ok(encoded) = Encoded::new(&value, &limits) else { return };
    let again: T = encoded.payload().decode(&limits).unwrap();
    assert_eq!(Value::of(&value).unwrap(), Value::of(&again).unwrap());
}
