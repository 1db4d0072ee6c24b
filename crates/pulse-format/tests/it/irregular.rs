use std::collections::{HashMap, HashSet};

use pulse_format::{
    ColumnWriter, DataErrorKind, Limits, Role, SaveData, SaveGame, SaveId, ShapeNode,
};

use crate::changes::mismatch;
use crate::{class, plain, reload};

/// Checks the values alone and together, since a conflict may only show between two of them.
#[track_caller]
fn round_trips<T: SaveData + PartialEq + std::fmt::Debug>(values: &[T]) {
    let limits = Limits::default();
    let mut writer = ColumnWriter::new(Role::Part, &limits);
    for value in values {
        assert_eq!(&reload::<T, T>(value).unwrap(), value);
        writer.push(0, value, &[]).unwrap();
    }
    let column = writer.finish();
    assert!(column.layout().shape().nodes().any(|node| node == ShapeNode::Any));
    let loaded: Vec<T> =
        column.iter().map(|(_, payload)| payload.decode(&limits).unwrap()).collect();
    assert_eq!(loaded, values);
}

plain! {
    enum Mood { Calm, Angry(u8), Asleep { hours: u8 } }
    struct Stats { hp: u32, mood: Mood, done: Result<(), u8>, friend: Option<SaveId>, id: uuid::Uuid }
}

fn stats(mood: Mood) -> Stats {
    Stats { hp: 3, mood, done: Ok(()), friend: Some(SaveId::from_name("a")), id: uuid::Uuid::max() }
}

#[test]
fn skip_serializing_if_round_trips() {
    class! { "c" 1
        struct Sparse {
            #[serde(skip_serializing_if = "Option::is_none")]
            a: Option<u8>,
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            b: Vec<u128>,
        }
    }
    round_trips(&[
        Sparse { a: Some(1), b: vec![] },
        Sparse { a: None, b: vec![u128::MAX] },
        Sparse { a: None, b: vec![] },
    ]);
}

#[test]
fn flatten_round_trips() {
    class! { "c" 1
        struct Flat {
            name: String,
            #[serde(flatten)]
            stats: Stats,
            #[serde(flatten)]
            rest: HashMap<String, HashSet<i8>>,
        }
    }
    let rest = HashMap::from([("x".into(), (-9..9).collect()), ("y".into(), [].into())]);
    let flat = |mood| Flat { name: "n".into(), stats: stats(mood), rest: rest.clone() };
    round_trips(&[flat(Mood::Calm), flat(Mood::Angry(1)), flat(Mood::Asleep { hours: 2 })]);
}

#[test]
fn untagged_round_trips() {
    class! { "c" 1 #[serde(untagged)] enum Loose { Int(i64), Real(f64), Text(String), Many(Vec<Loose>), Full(Stats), Nil } }
    round_trips(&[
        Loose::Int(-1),
        Loose::Int(2),
        Loose::Real(0.5),
        Loose::Many(vec![Loose::Text("a".into()), Loose::Nil]),
        Loose::Full(stats(Mood::Calm)),
    ]);
}

#[test]
fn internal_and_adjacent_tags_round_trip() {
    class! { "c" 1 #[serde(tag = "type")] enum Inner { Unit, Named { x: f32 }, Full(Stats) } }
    class! { "c" 1 #[serde(tag = "t", content = "c")] enum Beside { Unit, Pair(u8, u8), One(u128), Named { x: f32 } } }
    round_trips(&[Inner::Named { x: 0.1 }, Inner::Unit, Inner::Full(stats(Mood::Angry(2)))]);
    round_trips(&[
        Beside::Unit,
        Beside::Pair(1, 2),
        Beside::One(u128::MAX),
        Beside::Named { x: 0.1 },
    ]);
}

#[test]
fn json_values_round_trip() {
    class! { "c" 1 struct Json(serde_json::Value); }
    round_trips(&[
        Json(serde_json::json!({"a": [1, -2, 0.5, null, "x"], "b": {"c": true}})),
        Json(7.into()),
    ]);
}

#[test]
fn what_serde_cannot_read_back_is_refused_when_saving() {
    class! { "game.Wide" 1 #[serde(tag = "type")] enum Wide { Fine { x: u8 }, Huge { x: u128 } } }
    class! { "game.Greedy" 1 #[serde(untagged)] enum Greedy { Less { a: u8 }, More { a: u8, b: u8 } } }
    class! { "game.OneWay" 1 struct OneWay { #[serde(skip_serializing)] a: u8 } }

    let mut game = SaveGame::new();
    game.insert("key", &Wide::Fine { x: 1 }).unwrap();
    for error in [
        game.insert("key", &Wide::Huge { x: 1 }),
        game.insert("key", &Greedy::More { a: 1, b: 2 }),
        game.insert("key", &OneWay { a: 1 }),
    ] {
        let error = error.unwrap_err();
        assert_eq!(error.kind(), DataErrorKind::Unwritable);
        assert!(error.to_string().starts_with("cannot save `game."), "{error}");
    }
    assert_eq!(game.get("key").unwrap(), Some(Wide::Fine { x: 1 }));
}

#[test]
fn a_refused_value_leaves_its_column_whole() {
    class! { "c" 1 #[serde(tag = "type")] enum Wide { Fine { x: u8 }, Huge { x: u128 } } }
    let limits = Limits::default();
    let mut writer = ColumnWriter::new(Role::Part, &limits);
    writer.push(0, &Wide::Fine { x: 1 }, &[]).unwrap();
    writer.push(1, &Wide::Huge { x: 2 }, &[]).unwrap_err();
    writer.push(2, &Wide::Fine { x: 3 }, &[]).unwrap();
    let column = writer.finish();
    let loaded: Vec<_> =
        column.iter().map(|(row, x)| (row, x.decode::<Wide>(&limits).unwrap())).collect();
    assert_eq!(loaded, [(0, Wide::Fine { x: 1 }), (2, Wide::Fine { x: 3 })]);
}

#[test]
fn a_field_dropped_inside_serdes_buffer_is_still_a_mismatch() {
    plain! {
        #[serde(tag = "type")] enum Was { Sword { edge: u8, rust: u8 } }
        #[serde(tag = "type")] enum Is { Sword { edge: u8 } }
        struct Two { a: u8, b: String }
        struct One { a: u8 }
    }
    class! { "c" 1 struct Old { items: Vec<Was> } }
    class! { "c" 1 struct New { items: Vec<Is> } }
    class! { "c" 1 struct OldFlat { #[serde(flatten)] inner: Two } }
    class! { "c" 1 struct NewFlat { #[serde(flatten)] inner: One } }
    let kind = DataErrorKind::UnknownField;
    mismatch::<_, New>(
        &Old { items: vec![Was::Sword { edge: 1, rust: 2 }] },
        kind,
        "items[0].rust",
    );
    let long = Old { items: vec![Was::Sword { edge: 1, rust: 2 }; 1000] };
    mismatch::<_, New>(&long, kind, "items[0].rust");
    mismatch::<_, NewFlat>(&OldFlat { inner: Two { a: 1, b: "x".into() } }, kind, "b");
}

#[test]
fn an_alias_or_a_skipped_default_inside_serdes_buffer_is_no_mismatch() {
    class! { "c" 1 #[serde(tag = "type")] enum Old { Sword { edge: u8, runes: Vec<u8> } } }
    class! { "c" 1
        #[serde(tag = "type")]
        enum New {
            Sword {
                #[serde(alias = "edge")]
                sharpness: u8,
                #[serde(default, skip_serializing_if = "Vec::is_empty")]
                runes: Vec<u8>,
            },
        }
    }
    let loaded: New = reload(&Old::Sword { edge: 4, runes: vec![] }).unwrap();
    assert_eq!(loaded, New::Sword { sharpness: 4, runes: vec![] });
}

#[test]
fn a_number_is_not_rounded_inside_serdes_buffer() {
    class! { "c" 1 #[serde(tag = "type")] enum Old { A { x: f64 } } }
    class! { "c" 1 #[serde(tag = "type")] enum New { A { x: f32 } } }
    mismatch::<_, New>(&Old::A { x: 0.1 }, DataErrorKind::DoesNotFit, "x");
    assert_eq!(reload::<_, New>(&Old::A { x: 0.5 }).unwrap(), New::A { x: 0.5 });
}

#[test]
fn fields_can_move_into_and_out_of_a_flattened_struct() {
    plain! { struct Part { b: String } }
    class! { "c" 1 struct Plain { a: u8, b: String } }
    class! { "c" 1 struct Flat { a: u8, #[serde(flatten)] part: Part } }
    let (plain, flat) =
        (Plain { a: 1, b: "x".into() }, Flat { a: 1, part: Part { b: "x".into() } });
    assert_eq!(reload::<_, Flat>(&plain).unwrap(), flat);
    assert_eq!(reload::<_, Plain>(&flat).unwrap(), plain);
}

#[test]
fn a_newtype_whose_field_is_skipped_leaves_the_next_field_whole() {
    plain! { struct Cache(#[serde(skip)] u8); }
    class! { "c" 1 struct Holder(Cache, Cache, u8); }
    let loaded: Holder = reload(&Holder(Cache(1), Cache(2), 3)).unwrap();
    assert_eq!(loaded, Holder(Cache(0), Cache(0), 3));
}

#[test]
fn a_later_value_of_the_same_shape_is_read_back_too() {
    #[track_caller]
    fn refuses_the_second<T: SaveData>(first: T, second: T) {
        let limits = Limits::default();
        let mut writer = ColumnWriter::new(Role::Part, &limits);
        writer.push(0, &first, &[]).unwrap();
        assert_eq!(writer.push(1, &second, &[]).unwrap_err().kind(), DataErrorKind::Unwritable);
        writer.finish().get(0).unwrap().decode::<T>(&limits).unwrap();
    }
    class! { "c" 1 #[serde(untagged)] enum Number { Real(f32), Whole(u32) } }
    refuses_the_second(Number::Whole(1), Number::Whole(16_777_217));

    class! { "c" 1 struct Open { a: u8, #[serde(flatten)] rest: HashMap<String, u8> } }
    let open = |rest| Open { a: 1, rest };
    refuses_the_second(open([].into()), open([("a".into(), 2)].into()));
}
