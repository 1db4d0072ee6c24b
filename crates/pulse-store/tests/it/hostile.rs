//! Files with valid checksums that are built to exhaust a reader. Each is read from a slot by a
//! process of its own, which has 256 MiB of address space.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use pulse_format::{ColumnWriter, Decoder, RecordsBuilder, Role};
use pulse_store::{Limits, SaveData, SaveGame, SaveId, Slots};
use serde::{Deserialize, Serialize};

use crate::forge::{self, Chunk};

const MIB: usize = 1 << 20;
const CHUNK: usize = 256 << 10;

const OBJECTS: u16 = 1;
const VALUE: u16 = 5;
const NESTED: u16 = 7;

const UNIT: u8 = 0;
const OPTION: u8 = 32;
const LIST: u8 = 33;
const TUPLE: u8 = 35;
const ANY: u8 = 39;

/// Writes `file` to a slot, and runs the calling test again under the cap, where `check` gets it.
fn capped(file: impl FnOnce() -> Vec<u8>, check: impl FnOnce(Slots)) {
    let prepare = |folder: &Path| fs::write(folder.join("A.pulse"), file()).unwrap();
    capped::run(256, prepare, |folder| check(Slots::open(folder).unwrap()));
}

/// A type that takes any structure, and that serde reads through its own buffer.
#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "x")]
#[serde(untagged)]
enum Anything {
    Unit,
    List(Vec<Anything>),
}

/// Neither the slot's value `k` without its type nor as [`Anything`] loads, for this reason.
fn refused(reason: &str, file: impl FnOnce() -> Vec<u8>) {
    capped(file, |slots| {
        let errors: Vec<Box<dyn Error>> = match slots.read("A") {
            Err(error) => vec![error.into()],
            Ok(game) => {
                let (game, limits) = (game.unwrap(), slots.limits());
                let payload = game.payload("k").unwrap();
                assert!(payload.layout().shape().to_string().len() < 4096);
                let errors =
                    [payload.to_value(limits).err(), payload.decode::<Anything>(limits).err()];
                errors.map(|error| error.expect("it loads").into()).into()
            }
        };
        for message in errors.iter().map(ToString::to_string) {
            assert!(message.contains(reason), "{message}");
        }
    });
}

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

/// The start of a value section, up to its shape: the key, and class `x` at version 1.
fn value_start(key: u8) -> Vec<u8> {
    vec![1, key, 1, b'x', 1, 0]
}

/// The start of the value `k`, up to its payload.
fn value_head(nodes: &[&[u8]]) -> Vec<u8> {
    [value_start(b'k'), varint(nodes.len() as u64), nodes.concat(), vec![0]].concat()
}

/// An lz4 chunk of `len` zeros: one literal, one long match, and the five literals that end a block.
fn zeros(tag: u16, len: usize) -> Chunk {
    let run = len - 25;
    let length = [vec![255; run / 255], vec![(run % 255) as u8]].concat();
    let data = [&[0x1f, 0, 1, 0], &length[..], &[0x50, 0, 0, 0, 0, 0]].concat();
    Chunk { tag, last: false, method: 1, raw_len: len as u32, data }
}

/// A section of `head` and then `len` zeros.
fn section(tag: u16, head: &[u8], len: usize) -> Vec<Chunk> {
    let stored = head.chunks(CHUNK).map(|raw| Chunk { last: false, ..Chunk::stored(tag, raw) });
    let padding = (0..len).step_by(CHUNK).map(|at| zeros(tag, CHUNK.min(len - at)));
    let mut chunks: Vec<_> = stored.chain(padding).collect();
    chunks.last_mut().unwrap().last = true;
    chunks
}

fn file(tag: u16, head: &[u8], zeros: usize) -> Vec<u8> {
    forge::file(&[], &section(tag, head, zeros))
}

fn value(nodes: &[&[u8]], payload: &[u8], zeros: usize) -> Vec<u8> {
    file(VALUE, &[&value_head(nodes), payload].concat(), zeros)
}

/// Sixty tuples that each hold the next one twice, which makes 2^60 units.
fn doubling(zeros: usize) -> Vec<u8> {
    let tuples: Vec<_> = (1..=60).map(|next| [TUPLE, 2, next, next]).collect();
    let nodes: Vec<&[u8]> = tuples.iter().map(|node| &node[..]).chain([&[UNIT][..]]).collect();
    value(&nodes, &[], zeros)
}

macro_rules! refusals {
    ($($name:ident: $reason:literal, $file:expr;)*) => {$(
        #[test]
        fn $name() {
            refused($reason, || $file);
        }
    )*};
}

refusals! {
    a_huge_declared_file: "was written with 1152921504606846976", {
        let mut file = value(&[&[UNIT]], &[], 0);
        forge::edit_prefix(&mut file, 16, &(1u64 << 60).to_le_bytes());
        file
    };
    a_huge_declared_header: "metadata and thumbnail take", {
        let mut file = value(&[&[UNIT]], &[], 0);
        forge::edit_prefix(&mut file, 12, &u32::MAX.to_le_bytes());
        file
    };
    a_huge_declared_chunk: "is malformed",
        forge::file(&[], &[Chunk { raw_len: u32::MAX, ..Chunk::stored(VALUE, &[0]) }]);
    a_huge_declared_text: "end too soon", value(&[&[15]], &varint(1 << 60), 0);
    a_huge_declared_count_of_objects: "count of objects",
        file(OBJECTS, &[vec![0, 0], varint(u32::MAX.into())].concat(), 0);
    more_objects_than_the_limit: "more than 4000000 objects",
        file(OBJECTS, &[vec![0, 0], varint(4_000_001)].concat(), 4_000_001 * 18);
    twenty_million_objects: "more than 4000000 objects",
        file(OBJECTS, &[vec![0, 0], varint(20_000_000)].concat(), 20_000_000 * 18);
    a_header_of_millions_of_fields: "custom fields", {
        let keys = (0..5u32 << 19).map(|n| [n, n >> 6, n >> 12, n >> 18].map(|n| n as u8 & 63));
        let fields = keys.flat_map(|[a, b, c, d]| [4, a, b, c, d, 0]);
        let custom: Vec<u8> = varint(5 << 19).into_iter().chain(fields).collect();
        forge::file(&[vec![12], varint(custom.len() as u64), custom].concat(), &[])
    };

    a_list_of_2_to_the_60_empty_items: "more values than",
        value(&[&[LIST, 1], &[UNIT]], &varint(1 << 60), 0);
    a_list_of_millions_of_empty_items_before_padding: "left over",
        value(&[&[LIST, 1], &[UNIT]], &varint(1 << 20), MIB);

    deeply_nested_lists: "nested too deeply", value(&[&[LIST, 0]], &[1; MIB], 0);
    deeply_nested_options: "nested too deeply", value(&[&[OPTION, 0]], &[1; MIB], 0);
    deeply_nested_self_describing_lists: "nested too deeply",
        value(&[&[ANY]], &[LIST, 1].repeat(MIB), 0);
    deeply_nested_saves: "more than 8 deep", (0..1000).fold(forge::file(&[], &[]), |inner, _| {
        file(NESTED, &[&[1, b'k'], &inner[..]].concat(), 0)
    });

    a_bomb_over_the_limit: "more than 1073741824 bytes", value(&[&[UNIT]], &[], 2048 * MIB);
    a_bomb_within_the_limit: "not fit in memory", value(&[&[UNIT]], &[], 1000 * MIB);
    a_bomb_that_fits_in_memory_once: "left over", value(&[&[UNIT]], &[], 150 * MIB);
    a_bomb_as_a_key: "longer than the file", file(VALUE, &varint(150 << 20), 150 * MIB);
    a_bomb_as_a_tuple: "longer than the file",
        file(VALUE, &[value_start(b'k'), vec![1, TUPLE], varint(64 << 20)].concat(), 64 * MIB);
    a_bomb_of_many_shapes: "longer than the file", {
        let keys = (1..128).flat_map(|first| [[2, first, b'a'], [2, first, b'b']]);
        let heads = keys.map(|key| [&key[..], &value_start(0)[2..], &varint(1 << 16)].concat());
        let chunks: Vec<_> = heads.flat_map(|head| section(VALUE, &head, (1 << 16) + 1)).collect();
        forge::file(&[], &chunks)
    };

    a_shape_that_doubles_sixty_times: "more values than", doubling(0);
    a_shape_that_doubles_sixty_times_before_padding: "do not fit in memory", doubling(64 * MIB);
    a_shape_that_contains_itself: "nested too deeply", value(&[&[TUPLE, 2, 0, 0]], &[], MIB);
}

#[derive(Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "test.Villager")]
struct Villager {
    position: [f32; 3],
    gold: u32,
    name: String,
}

fn villager(number: u32) -> Villager {
    let x = number as f32;
    Villager {
        position: [x / 3.0, 0.5, x.sqrt()],
        gold: number,
        name: format!("Villager {number}"),
    }
}

#[test]
fn an_honest_save_of_a_million_objects_loads() {
    const COUNT: u32 = 1_000_000;
    let id = |number: u32| SaveId::from_u128(u128::from(number) << 96);
    let million = || {
        let (mut records, placement, known) =
            (RecordsBuilder::new(), Arc::default(), Arc::default());
        let mut models = ColumnWriter::new(Role::Model, &Limits::default());
        for number in 0..COUNT {
            let row = records.add(id(number), &placement, &known);
            models.push(row, &villager(number), &[id(number / 2)]).unwrap();
        }
        records.add_column(models.finish());
        let mut game = SaveGame::new();
        game.set_objects(records.finish().unwrap());
        game.to_bytes().unwrap()
    };
    capped(million, |slots| {
        let game = slots.read("A").unwrap().unwrap();
        let [models] = game.objects().columns() else { panic!("it was saved with one column") };
        let mut decoder = Decoder::<Villager>::new(models.layout(), slots.limits()).unwrap();
        assert_eq!(models.iter().len(), COUNT as usize);
        for (row, model) in models.iter() {
            assert_eq!(game.objects().at(row).unwrap().id(), id(row));
            assert_eq!(decoder.decode(model.bytes()).unwrap(), villager(row));
            assert_eq!(model.references(), [id(row / 2)]);
        }
    });
}
