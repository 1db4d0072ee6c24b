//! `docs/format.md` is true: a reader that follows it finds what the crate finds.

use std::time::SystemTime;

use pulse_format::{Content, Limits, Lineage, Origin, Payload, Record, SaveGame, SaveId, Value};
use xxhash_rust::xxh3::xxh3_128;

use crate::by_the_page::{self as page, Seen};
use crate::golden;

fn names() -> impl Iterator<Item = &'static str> {
    golden::FULL.iter().copied().chain(["empty", "long", "lineage"])
}

#[test]
fn the_page_explains_every_byte_of_the_golden_saves() {
    let mut seen = Seen::default();
    for file in names().map(golden::bytes) {
        assert_eq!(page::read(&file, &mut seen), save(&SaveGame::from_bytes(&file).unwrap()));
    }
    assert_eq!(Vec::from_iter(seen.sections), [1, 3, 5, 7]);
    let methods = [(0, false), (1, false), (1, true), (2, false)];
    assert_eq!(Vec::from_iter(seen.methods), methods[..3 + usize::from(cfg!(feature = "zstd"))]);
    assert_eq!(seen.nodes, (0..=17).chain(32..=39).collect());
    assert!(seen.longest_section > 262_144);
}

#[test]
fn the_page_explains_every_byte_that_is_written_today() {
    for name in names() {
        let game = SaveGame::from_bytes(&golden::bytes(name)).unwrap();
        assert_eq!(page::read(&game.to_bytes().unwrap(), &mut Seen::default()), save(&game));
    }
}

#[test]
#[cfg(feature = "encryption")]
fn the_page_explains_every_byte_of_an_encrypted_save() {
    let key = golden::key();
    assert_eq!(page::decrypt(&golden::bytes("encrypted"), key), golden::bytes("lineage"));

    let encryption = pulse_format::Encryption::new(pulse_format::Key::new(key));
    for plain in names().map(golden::bytes) {
        assert!(page::decrypt(&encryption.encrypt(&plain).unwrap(), key) == plain);
    }
}

#[test]
fn ids_are_the_hashes_that_the_page_gives() {
    let chest = SaveId::from_name("cellar/chest");
    assert_eq!(chest.to_string(), "550c8bd0-d4d4-1bda-003c-032cf954d8ce");
    assert_eq!(chest.as_u128(), xxh3_128(b"cellar/chest"));
    let lid = [&[0xff][..], &chest.as_u128().to_be_bytes(), b"lid"].concat();
    assert_eq!(chest.child("lid").as_u128(), xxh3_128(&lid));
}

fn save(game: &SaveGame) -> page::Save {
    let metadata = game.metadata().clone();
    let since_1970 = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap();
    page::Save {
        metadata: page::Metadata {
            saved_at: metadata.saved_at.map(since_1970),
            sequence: metadata.sequence,
            play_time: metadata.play_time,
            game_version: metadata.game_version,
            label: metadata.label,
            custom: metadata.custom.into_iter().collect(),
            thumbnail: metadata.thumbnail,
            lineage: metadata.lineage.map(lineage),
        },
        objects: game.objects().iter().map(object).collect(),
        values: game.keys().map(|key| (key.into(), data(game.payload(key).unwrap()))).collect(),
        nested: game
            .nested_keys()
            .map(|key| (key.into(), save(game.nested(key).unwrap())))
            .collect(),
    }
}

fn lineage(ours: Lineage) -> page::Lineage {
    page::Lineage {
        playthrough: ours.playthrough.0.0,
        device: ours.device.0,
        device_name: ours.device_name,
        slot: ours.slot,
        content: match ours.content {
            Content::Game => "a whole game",
            Content::NotBegun => "a game that has not begun",
            Content::Part => "single objects",
        },
        build: ours.build.map(|build| build.0),
        patches: ours.patches,
        depth: ours.depth,
        branches: ours.branches.iter().map(|branch| (branch.id.0, branch.saves)).collect(),
        seen: ours.seen.devices.iter().map(|(device, last)| (device.0, *last)).collect(),
        seen_of_others: ours.seen.others,
    }
}

fn object(record: Record) -> page::Object {
    let placement = record.placement();
    page::Object {
        id: record.id().as_u128(),
        placement: page::Placement {
            origin: match placement.origin {
                Origin::Placed => page::Origin::Placed,
                Origin::Spawned => page::Origin::Spawned,
                Origin::Inner(outer) => page::Origin::MadeWith(outer.as_u128()),
                other => panic!("the page has no origin {other:?}"),
            },
            kind: placement.kind.as_ref().map(ToString::to_string),
            scope: placement.scope.as_ref().map(ToString::to_string),
            home: placement.home.as_ref().map(ToString::to_string),
            model: placement.model.as_ref().map(ToString::to_string),
            tags: placement.tags.iter().map(ToString::to_string).collect(),
        },
        known_parts: record.known_parts().iter().map(ToString::to_string).collect(),
        destroyed: record.is_destroyed(),
        model: record.model().map(data),
        parts: record.parts().map(data).collect(),
    }
}

fn data(payload: Payload) -> page::Data {
    let layout = payload.layout();
    page::Data {
        class: layout.class().to_string(),
        version: layout.version(),
        nested: layout.nested().map(|(class, version)| (class.to_string(), version)).collect(),
        references: payload.references().iter().map(|id| id.as_u128()).collect(),
        value: value(&payload.to_value(&Limits::default()).unwrap()),
    }
}

fn value(ours: &Value) -> page::Value {
    use page::Value as Page;
    match ours {
        Value::Unit => Page::Unit,
        Value::Bool(flag) => Page::Bool(*flag),
        Value::Int(int) => Page::int(*int),
        Value::BigInt(int) => Page::Unsigned(*int),
        Value::F32(float) => Page::F32(float.to_bits()),
        Value::F64(float) => Page::F64(float.to_bits()),
        Value::Char(letter) => Page::Char(*letter),
        Value::String(text) => Page::Text(text.clone()),
        Value::Bytes(bytes) => Page::Bytes(bytes.clone()),
        Value::Id(id) => Page::Id(id.as_u128()),
        Value::Option(inner) => Page::Option(inner.as_ref().map(|it| value(it).into())),
        Value::List(items) => Page::List(items.iter().map(value).collect()),
        Value::Map(all) => Page::Map(all.iter().map(|(key, it)| (value(key), value(it))).collect()),
        Value::Struct(all) => {
            Page::Struct(all.iter().map(|(name, it)| (name.into(), value(it))).collect())
        }
        Value::Variant(name, content) => Page::Variant(name.to_string(), value(content).into()),
        other => panic!("the page has no value {other:?}"),
    }
}
