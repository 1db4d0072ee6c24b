//! Long lists of numbers are written, checked and read in bulk, which must follow the same rules.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt::Debug;
use std::num::NonZeroU16;
use std::sync::Mutex;

use proptest::prelude::*;
use pulse_format::__codec::count_handles;
use pulse_format::{
    ColumnWriter, DataErrorKind, Decoder, Encoded, HandleType, Limits, Role, SaveData,
    are_saved_alike, copy_by_serde,
};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{class, plain, reload, seeded};

/// Enough bytes for the encoder to cut a list short when it reads the value back.
const HUGE: usize = 40_000;

fn postcard_of(value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, Vec::new()).unwrap()
}

/// The first values of a column are written and read in the usual way, and later ones by a plan.
fn assert_stored_as_by_postcard<T: SaveData + Debug + PartialEq>(value: &T) {
    let limits = Limits::default();
    let mut writer = ColumnWriter::new(Role::Part, &limits);
    for row in 0..4 {
        writer.push(row, value, &[]).unwrap();
    }
    let column = writer.finish();
    let mut decoder = Decoder::<T>::new(column.layout(), &limits).unwrap();
    for (_, payload) in column.iter() {
        assert_eq!(payload.bytes(), postcard_of(value));
        assert_eq!(decoder.decode(payload.bytes()).unwrap(), *value);
    }
    assert_eq!(copy_by_serde(value).unwrap(), *value);
}

plain! { struct Block(u16); }

type Lists<A, B, C, D, E> = (Vec<A>, Vec<B>, Vec<C>, Vec<D>, Vec<E>);

class!("numbers.All" 1 struct All {
    unsigned: Lists<u8, u16, u32, u64, u128>,
    signed: Lists<i8, i16, i32, i64, i128>,
    floats: (Vec<f32>, Vec<f64>, Vec<[f32; 3]>),
    flags: Vec<bool>,
    keys: Vec<[u8; 32]>,
    pairs: Vec<(u8, i32)>,
    blocks: Vec<Block>,
    boxed: Box<[u8]>,
    queue: VecDeque<f32>,
    rows: Vec<Vec<u16>>,
});

fn all(numbers: &[i128]) -> All {
    macro_rules! each {
        ($type:ty) => {
            each!(|number| number as $type)
        };
        ($make:expr) => {
            numbers.iter().copied().map($make).collect()
        };
    }
    let mut queue: VecDeque<f32> = each!(f32);
    queue.push_front(0.5);
    All {
        unsigned: (each!(u8), each!(u16), each!(u32), each!(u64), each!(u128)),
        signed: (each!(i8), each!(i16), each!(i32), each!(i64), each!(i128)),
        floats: (each!(f32), each!(f64), each!(|number| [number as f32, 1.0, -2.0])),
        flags: each!(|number| number % 2 == 0),
        keys: each!(|number| [number as u8; 32]),
        pairs: each!(|number| (number as u8, number as i32)),
        blocks: each!(|number| Block(number as u16)),
        boxed: each!(u8),
        queue,
        rows: each!(|number| vec![number as u16; number as usize % 40]),
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn numbers_of_every_type_and_size_have_the_bytes_of_postcard(
        numbers in prop::collection::vec((any::<i128>(), 0..128u32), 0..100),
    ) {
        let numbers = Vec::from_iter(numbers.into_iter().map(|(number, shift)| number >> shift));
        assert_stored_as_by_postcard(&all(&numbers));
    }
}

#[test]
fn lists_of_several_blocks_have_the_bytes_of_postcard() {
    class!("numbers.Terrain" 1 struct Terrain { tiles: Vec<u8>, heights: Vec<f32>, seed: u64 });
    for len in [4097, 4098, 16_385, 16_386, HUGE] {
        let tiles = (0..len).map(|at| (at % 251) as u8).collect();
        let heights = (0..len).map(|at| at as f32).collect();
        assert_stored_as_by_postcard(&Terrain { tiles, heights, seed: 7 });
    }
}

#[test]
fn an_iterator_that_lies_about_its_length_is_written_as_it_is() {
    struct Lying<I>(I, usize);

    impl<I: Iterator> Iterator for Lying<I> {
        type Item = I::Item;

        fn next(&mut self) -> Option<I::Item> {
            self.0.next()
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }
    fn lying<S: Serializer, T: Serialize, const CLAIM: usize>(
        items: &[T],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(Lying(items.iter(), CLAIM))
    }
    class!("numbers.Lies" 1 struct Lies {
        #[serde(serialize_with = "lying::<_, _, 40>")] too_few: Vec<u8>,
        #[serde(serialize_with = "lying::<_, _, { usize::MAX }>")] too_many: Vec<f32>,
        #[serde(serialize_with = "lying::<_, _, 200>")] varints: Vec<u16>,
    });

    let limits = Limits::default();
    let mut writer = ColumnWriter::new(Role::Part, &limits);
    let lens = [300, 0, 1, 40, 41, HUGE];
    let lies =
        |len| Lies { too_few: vec![1; len], too_many: vec![2.0; len], varints: vec![300; len] };
    for len in lens {
        writer.push(len as u32, &lies(len), &[]).unwrap();
    }
    for (len, payload) in writer.finish().iter() {
        let Lies { too_few, too_many, varints } = lies(len as usize);
        assert_eq!(payload.bytes(), postcard_of(&(too_few, too_many, varints)));
    }
}

#[test]
fn numbers_are_converted_after_a_patch_and_an_error_names_its_item() {
    class!("numbers.Patched" 1 struct Narrow(Vec<u8>, Vec<f32>););
    class!("numbers.Patched" 1 struct Wide(Vec<u16>, Vec<f64>););

    let mut wide: Wide = reload(&Narrow(vec![200; 100], vec![0.5; 100])).unwrap();
    assert_eq!(wide, Wide(vec![200; 100], vec![0.5; 100]));
    wide.0[70] = 256;
    let error = reload::<Wide, Narrow>(&wide).unwrap_err();
    assert_eq!((error.kind(), error.path()), (DataErrorKind::DoesNotFit, "[0][70]".into()));
}

#[test]
fn damaged_numbers_are_refused_with_their_place() {
    class!("numbers.Damaged" 1 struct Lists { heights: Vec<f32>, flags: Vec<bool>, ids: Vec<u16> });

    let limits = Limits::default();
    let lists = Lists { heights: vec![1.0; 50], flags: vec![true; 50], ids: vec![u16::MAX; 50] };
    let encoded = Encoded::new(&lists, &limits).unwrap();
    let bytes = encoded.payload().bytes();
    let changed = |at: usize, byte: u8| [&bytes[..at], &[byte], &bytes[at + 1..]].concat();
    let cases = [
        (bytes[..43].to_vec(), "heights[10]"),
        (changed(205, 2), "flags[3]"),
        (changed(bytes.len() - 1, 4), "ids[49]"),
        (changed(252, 51), "ids[50]"),
        ([&[0xff, 0xff, 0xff, 0x7f], bytes].concat(), "heights"),
        ([bytes, &[0]].concat(), ""),
    ];
    let mut decoder = Decoder::<Lists>::new(encoded.payload().layout(), &limits).unwrap();
    for (damaged, path) in cases.iter().cycle().take(2 * cases.len()) {
        let error = decoder.decode(damaged).unwrap_err();
        assert_eq!((error.kind(), &*error.path()), (DataErrorKind::Malformed, *path));
        assert_eq!(decoder.decode(bytes).unwrap(), lists);
    }
}

#[test]
fn the_limit_on_memory_holds_in_writing_and_in_reading() {
    class!("numbers.Large" 1 struct Large(Vec<u64>););

    let large = Large(vec![1; HUGE]);
    let tight = Limits::default().with_max_memory(8 * HUGE as u64);
    let enough = Limits::default().with_max_memory(8 * HUGE as u64 + 100);
    assert_eq!(Encoded::new(&large, &tight).unwrap_err().kind(), DataErrorKind::OverLimit);
    let encoded = Encoded::new(&large, &enough).unwrap();
    let mut decoder = Decoder::<Large>::new(encoded.payload().layout(), &tight).unwrap();
    for _ in 0..4 {
        assert_eq!(decoder.decode(&[1, 1]).unwrap(), Large(vec![1]));
        let error = decoder.decode(encoded.payload().bytes()).unwrap_err();
        assert_eq!(error.kind(), DataErrorKind::OverLimit);
    }
}

#[test]
fn a_large_value_is_written_without_reading_all_of_its_items_back() {
    thread_local!(static READ: Cell<usize> = const { Cell::new(0) });
    fn count() -> u8 {
        READ.set(READ.get() + 1);
        0
    }
    plain! {
        enum Ground { Soil, Rock }
        struct Colour(u8, u8);
        struct Tile {
            ground: Ground, block: Block, at: [i8; 2], tint: Option<Colour>,
            #[serde(skip, default = "count")] counted: u8,
        }
        struct Place { x: i32, y: i32 }
        enum Chunk { Empty, Full(Box<[Tile]>) }
    }
    class!("numbers.World" 1 struct World {
        name: String,
        near: Option<Box<(u8, VecDeque<Vec<Tile>>)>>,
        far: HashMap<[i32; 2], Chunk>,
        named: BTreeMap<String, (Place, Vec<Tile>)>,
    });

    let tint = Some(Colour(1, 2));
    let tile = Tile { ground: Ground::Soil, block: Block(1), at: [0; 2], tint, counted: 0 };
    let mut tiles = vec![tile; 2000];
    tiles[1500].ground = Ground::Rock;
    let world = World {
        name: "Vale".into(),
        near: Some(Box::new((1, [tiles.clone()].into()))),
        far: [([0, 0], Chunk::Empty), ([0, 1], Chunk::Full(tiles.clone().into()))].into(),
        named: [("cave".into(), (Place { x: 1, y: 2 }, tiles))].into(),
    };
    let encoded = Encoded::new(&world, &Limits::default()).unwrap();
    assert!(READ.get() < 20, "{} tiles were read", READ.get());
    assert_eq!(encoded.payload().decode::<World>(&Limits::default()).unwrap(), world);
}

fn with_a_late_zero() -> Vec<u8> {
    let mut bytes = vec![1; HUGE];
    bytes[HUGE - 1] = 0;
    bytes
}

fn assert_refused<T: SaveData>(value: &T) {
    let error = Encoded::new(value, &Limits::default()).unwrap_err();
    assert_eq!(error.kind(), DataErrorKind::Unwritable, "{error}");
}

fn without_zeros<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    let bytes = Vec::deserialize(deserializer)?;
    if bytes.contains(&0) { Err(D::Error::custom("it has a zero")) } else { Ok(bytes) }
}

#[test]
fn a_list_that_the_game_checks_is_read_back_whole() {
    plain! {
        struct Raw { bytes: Vec<u8> }
        #[serde(try_from = "Raw")]
        struct Checked { bytes: Vec<u8> }
        #[serde(remote = "Self")]
        struct ByHand { bytes: Vec<u8> }
    }
    impl TryFrom<Raw> for Checked {
        type Error = &'static str;

        fn try_from(Raw { bytes }: Raw) -> Result<Self, &'static str> {
            if bytes.contains(&0) { Err("it has a zero") } else { Ok(Self { bytes }) }
        }
    }
    impl Serialize for ByHand {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            Self::serialize(self, serializer)
        }
    }
    impl<'de> Deserialize<'de> for ByHand {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let value = Self::deserialize(deserializer)?;
            if value.bytes.contains(&0) {
                Err(D::Error::custom("it has a zero"))
            } else {
                Ok(value)
            }
        }
    }
    class!("numbers.Converted" 1 struct Converted(Option<Checked>););
    class!("numbers.Wrapped" 1 struct Wrapped(Box<ByHand>););
    class!("numbers.With" 1 struct With(#[serde(deserialize_with = "without_zeros")] Vec<u8>););
    class!("numbers.Shared" 1 struct Shared { free: Vec<u8>, checked: Checked });

    let checked = Checked { bytes: with_a_late_zero() };
    assert_refused(&Converted(Some(checked.clone())));
    assert_refused(&Wrapped(Box::new(ByHand { bytes: with_a_late_zero() })));
    assert_refused(&With(with_a_late_zero()));
    assert_refused(&Shared { free: with_a_late_zero(), checked });
}

#[test]
fn a_list_whose_items_can_be_refused_is_read_back_whole() {
    class!("numbers.Narrow" 1 struct Narrow(#[serde(serialize_with = "ending_in_256_and_0")] Vec<u8>););
    class!("numbers.NonZero" 1 struct NonZero(#[serde(serialize_with = "ending_in_256_and_0")] Vec<NonZeroU16>););
    fn ending_in_256_and_0<S: Serializer, T>(_: &[T], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(std::iter::repeat_n(1_u16, HUGE).chain([256, 0]))
    }
    assert_refused(&Narrow(Vec::new()));
    assert_refused(&NonZero(Vec::new()));

    plain! { enum Ground { Soil, #[serde(skip_deserializing)] Lava } }
    class!("numbers.Grounds" 1 struct Grounds(Vec<Ground>););
    let mut grounds = vec![Ground::Soil; HUGE];
    grounds.push(Ground::Lava);
    assert_refused(&Grounds(grounds));
}

#[test]
fn a_field_beside_a_huge_list_is_still_made_self_describing() {
    plain! {
        #[serde(untagged)]
        enum Server { At(std::net::IpAddr) }
    }
    class!("numbers.Hosted" 1 struct Hosted { tiles: Vec<u8>, server: Server });

    let hosted = Hosted { tiles: with_a_late_zero(), server: Server::At([10, 0, 0, 1].into()) };
    assert_eq!(reload::<Hosted, Hosted>(&hosted).unwrap(), hosted);
}

#[test]
fn a_cell_or_a_handle_is_found_in_the_last_item() {
    #[derive(Serialize, Deserialize, SaveData)]
    #[save(class = "numbers.Locked")]
    struct Locked(Vec<u8>, Vec<Door>);

    #[derive(Serialize, Deserialize)]
    enum Door {
        Open,
        Locked(Mutex<u8>),
    }

    let limits = Limits::default();
    for last in [Door::Open, Door::Locked(Mutex::new(1))] {
        let has_cell = matches!(last, Door::Locked(_));
        let locks = std::iter::repeat_with(|| Door::Open).take(100).chain([last]).collect();
        let mut writer = ColumnWriter::new(Role::Part, &limits);
        writer.push(0, &Locked(vec![0; 100], locks), &[]).unwrap();
        assert_eq!(writer.can_change_unseen(), has_cell);
    }

    let mut blocks = vec![None; 100];
    blocks.push(Some(Block(1)));
    assert_eq!(count_handles(&blocks, &[HandleType::of::<Block>()], &limits).unwrap().0, 1);
    let numbers = vec![7_u64; 100];
    assert_eq!(count_handles(&numbers, &[HandleType::of::<u64>()], &limits).unwrap().0, 100);
}

#[test]
fn lists_are_alike_only_if_every_number_is() {
    let lists = (vec![1_u8; 100], vec![f32::NAN; 100]);
    assert!(are_saved_alike(&lists, &lists.clone()));
    let mut other = lists.clone();
    other.0[99] = 2;
    assert!(!are_saved_alike(&lists, &other));
    assert!(!are_saved_alike(&vec![0.0_f32; 100], &vec![-0.0; 100]));
    assert!(!are_saved_alike(&vec![0_u8; 100], &vec![0; 101]));
}
