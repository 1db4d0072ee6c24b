use std::collections::{BTreeMap, BTreeSet};

use pulse_format::{DataErrorKind, FileError, FileOptions, Limits, SaveData, SaveGame, Value};

use crate::{class, plain, reload};

class! { "test.Chain" 1 struct Chain { next: Option<Box<Chain>> } }
class! { "test.Blob" 1 struct Blob(Vec<u8>); }

fn chain(links: u32) -> Chain {
    (1..links).fold(Chain { next: None }, |next, _| Chain { next: Some(next.into()) })
}

#[test]
fn what_can_be_written_can_be_read_and_one_level_more_cannot_be_written() {
    assert_eq!(reload::<_, Chain>(&chain(128)).unwrap(), chain(128));
    let error = SaveGame::new().insert("chain", &chain(129)).unwrap_err();
    assert_eq!(error.kind(), DataErrorKind::TooDeep);
}

#[test]
fn the_depth_is_adjustable_and_holds_on_reading_and_writing() {
    let deep = Limits::default().with_max_depth(150);
    let mut game = SaveGame::with_limits(deep);
    game.insert("chain", &chain(140)).unwrap();
    let bytes = game.to_bytes().unwrap();

    assert_eq!(
        SaveGame::from_bytes_with(&bytes, &deep).unwrap().get("chain").unwrap(),
        Some(chain(140))
    );
    let error = SaveGame::from_bytes(&bytes).unwrap().get::<Chain>("chain").unwrap_err();
    assert_eq!(error.kind(), DataErrorKind::TooDeep);
    assert!(matches!(game.to_bytes_with(&FileOptions::default()), Err(FileError::OverLimit(_))));
}

#[test]
fn the_size_limit_is_the_same_for_reading_and_writing() {
    let mut game = SaveGame::new();
    game.insert("blob", &Blob(vec![0; 1000])).unwrap();
    game.insert_nested("copy", game.clone());
    let bytes = game.to_bytes().unwrap();

    let fits: Vec<bool> = (2900..3400)
        .map(|most| {
            let limits = Limits::default().with_max_bytes(most);
            let written = game.to_bytes_with(&FileOptions::default().with_limits(limits)).map(drop);
            assert_eq!(written, SaveGame::from_bytes_with(&bytes, &limits).map(drop));
            assert!(matches!(written, Ok(()) | Err(FileError::OverLimit(_))));
            written.is_ok()
        })
        .collect();
    assert_eq!((fits.first(), fits.last()), (Some(&false), Some(&true)));
}

#[test]
fn a_long_honest_list_of_empty_items_round_trips() {
    class! { "test.Units" 1 struct Units(Vec<()>); }
    assert_eq!(reload::<_, Units>(&Units(vec![(); 10_000])).unwrap().0.len(), 10_000);
}

#[test]
fn saves_cannot_be_nested_without_end() {
    let nest = |depth| {
        (0..depth).fold(SaveGame::new(), |inner, _| {
            let mut outer = SaveGame::new();
            outer.insert_nested("inner", inner);
            outer
        })
    };
    SaveGame::from_bytes(&nest(8).to_bytes().unwrap()).unwrap();
    assert!(matches!(nest(9).to_bytes(), Err(FileError::OverLimit(_))));
}

#[test]
fn a_long_honest_payload_of_either_form_is_read_without_its_type() {
    type Item = (Option<String>, Result<(), f32>, BTreeMap<u8, Chain>);
    class! { "test.Shaped" 1 struct Shaped(Vec<Item>); }
    class! { "test.Free" 1 struct Free(Vec<Item>, serde_json::Value); }
    let items: [Item; 2] =
        [(Some("mill".into()), Ok(()), [(1, chain(2))].into()), (None, Err(0.5), [].into())];
    let items: Vec<_> = items.into_iter().cycle().take(4000).collect();
    let free = Free(items.clone(), serde_json::json!([1, "two"]));

    let mut game = SaveGame::new();
    game.insert("shaped", &Shaped(items.clone())).unwrap();
    game.insert("free", &free).unwrap();
    let value = |key| game.payload(key).unwrap().to_value(&Limits::default()).unwrap();
    assert_eq!(value("shaped"), Value::of(&items).unwrap());
    assert_eq!(value("free").to::<Free>().unwrap(), free);
}

/// Checks that a value is refused, in writing and in reading, under a limit a little below the memory
/// that it really takes, and is taken under one of a few times that.
#[track_caller]
fn assert_counted<T: SaveData + PartialEq>(value: &T, real_size: u64) {
    let mut game = SaveGame::new();
    game.insert("key", value).unwrap();
    let payload = game.payload("key").unwrap();

    let tight = Limits::default().with_max_memory(real_size * 3 / 4);
    let error = payload.decode::<T>(&tight).err().expect("it is read");
    assert_eq!(error.kind(), DataErrorKind::OverLimit);
    assert!(error.to_string().contains("`Limits::with_max_memory`"), "{error}");
    let error = SaveGame::with_limits(tight).insert("key", value).unwrap_err();
    assert_eq!(error.kind(), DataErrorKind::OverLimit);

    let ample = Limits::default().with_max_memory(real_size * 4);
    assert!(payload.decode::<T>(&ample).unwrap() == *value);
}

#[test]
fn memory_is_counted_however_few_bytes_stand_for_it() {
    const LEN: u64 = 10_000;
    plain! {
        #[expect(clippy::large_enum_variant, reason = "one stored byte is to stand for much memory")]
        enum Rare { Nothing, Large([u64; 31]) }
    }
    class! { "test.Texts" 1 struct Texts(Vec<String>); }
    class! { "test.Inline" 1 struct Inline(Vec<Rare>); }
    class! { "test.Boxed" 1 struct Boxed(Vec<Option<Box<Rare>>>); }
    class! { "test.Maps" 1 struct Maps(Vec<BTreeMap<u8, Rare>>); }
    class! { "test.Sets" 1 struct Sets(Vec<BTreeSet<u128>>); }

    let len = LEN as usize;
    assert_counted(&Texts(vec![String::new(); len]), LEN * 24);
    assert_counted(&Texts(vec!["a".repeat(500); len]), LEN * 524);
    assert_counted(&Inline(vec![Rare::Nothing; len]), LEN * 256);
    assert_counted(&Boxed(vec![Some(Rare::Nothing.into()); len]), LEN * 264);
    // The smallest node of a tree has eleven places.
    assert_counted(&Maps(vec![[(1, Rare::Nothing)].into(); len]), LEN * 11 * 257);
    assert_counted(&Sets(vec![[1].into(); len]), LEN * 11 * 16);
}

#[test]
fn serdes_buffer_counts_only_while_it_is_there() {
    plain! {
        #[serde(tag = "kind")]
        enum Tagged { Soil { x: u8, y: u8 } }
        #[serde(untagged)]
        enum Whole { Tiles(Vec<(u8, u8)>) }
    }
    class! { "test.OneByOne" 1 struct OneByOne(Vec<Tagged>); }
    class! { "test.AtOnce" 1 struct AtOnce(Whole); }

    let limits = Limits::default().with_max_memory(2 << 20);
    let tiles = OneByOne(vec![Tagged::Soil { x: 1, y: 2 }; 10_000]);
    SaveGame::with_limits(limits).insert("key", &tiles).unwrap();
    assert_counted(&AtOnce(Whole::Tiles(vec![(1, 2); 10_000])), 10_000 * 112);
}

#[test]
fn the_limit_on_objects_is_the_same_for_reading_and_writing_and_counts_nested_saves() {
    let mut records = pulse_format::RecordsBuilder::new();
    for name in ["a", "b", "c"] {
        records.add(
            pulse_format::SaveId::from_name(name),
            &Default::default(),
            &Default::default(),
        );
    }
    let mut game = SaveGame::new();
    game.set_objects(records.finish().unwrap());
    game.insert_nested("copy", game.clone());
    let bytes = game.to_bytes().unwrap();

    let six = Limits::default().with_max_objects(6);
    SaveGame::from_bytes_with(&bytes, &six).unwrap();
    let five = six.with_max_objects(5);
    let error = SaveGame::from_bytes_with(&bytes, &five).unwrap_err();
    assert!(matches!(&error, FileError::OverLimit(why) if why.contains("with_max_objects")));
    assert_eq!(game.to_bytes_with(&FileOptions::default().with_limits(five)), Err(error));
}

#[test]
fn a_packed_list_is_like_any_other() {
    class! { "test.Rows" 1 struct Rows(Vec<Vec<(Option<String>, i16)>>); }
    let row = Vec::from_iter((-150..150).map(|x| ((x % 2 == 0).then(|| x.to_string()), x)));
    let mut game = SaveGame::new();
    game.insert("rows", &Rows(vec![row.clone(); 300])).unwrap();
    // Unpacked, it would take some megabytes.
    let limits = Limits::default().with_max_memory(1 << 20);
    let packed = game.payload("rows").unwrap().to_value(&limits).unwrap();

    let item = |(text, x): &(Option<String>, i16)| {
        Value::from(vec![Value::Option(text.clone().map(|it| Value::from(it).into())), (*x).into()])
    };
    let plain = Value::from(vec![Value::List(row.iter().map(item).collect()); 300]);
    assert!(packed == plain);
    assert!(format!("{packed:?}") == format!("{plain:?}"));

    let Value::List(mut rows) = packed else { panic!("it was saved as a list") };
    assert_eq!(rows[299], Value::of(&row).unwrap());
    rows.push(Value::Unit);
    assert_eq!((rows.len(), rows.into_iter().last()), (301, Some(Value::Unit)));
}
